# Tail probabilities, quantiles and intervals at their extremes.
source("test/r/common.R")

# One row of `result` for each row of t, from the model with the fields that `edits` gives.
ask_edited <- function(cases, edits, result)
    ask(cbind(cases, i = seq_len(nrow(cases))), "linreg_fit(i, ARRAY[sqrt(i)])",
        rows = sprintf("SELECT r.* FROM t, fit,
                               jsonb_populate_record(model, jsonb_build_object(%s)) edited, %s r
                        ORDER BY i", edits, result))$rows

slope <- function(cases)
    ask_edited(cases,
               "'coef', ARRAY[0, value], 'std_err', ARRAY[1, 1],
                'statistics', ARRAY[9, 2, df, df, 0, 1, 2]",
               "LATERAL (SELECT * FROM linreg_coefficients(edited.*, level) OFFSET 1)")

dfs <- c(0.05, 0.5, 1, 2, 2.5, 7, 31, 33, 100, 1e3, 1e5, 1e7, 1e9, 1e12, Inf)

test("t and normal p-values down to 1e-300", {
    cases <- expand.grid(value = c(0, 1e-200, 1e-9, 0.3, 1, 1.7, 1.8, -3, 8, 20, -37, 10^(2:300)),
                         df = dfs, level = 0.95)
    want <- 2 * pt(-abs(cases$value), cases$df)
    expect_close("p", slope(cases[want >= 1e-300, ])$p_value, want[want >= 1e-300], 1e-11, floor = 0)
})

test("t and normal quantiles", {
    cases <- expand.grid(value = 0, df = dfs, level = c(0.01, 0.5, 0.9, 0.95, 0.999, 1 - 2^-20))
    expect_close("quantile", slope(cases)$conf_high,
                 qt((1 - cases$level) / 2, cases$df, lower.tail = FALSE), 1e-8, floor = 0)
})

test("t and normal quantiles at extreme levels", {
    cases <- expand.grid(value = 0, df = dfs[-1], level = c(1e-6, 1 - 2^-30, 1 - 2^-53))
    expect_close("tail", 2 * pt(-slope(cases)$conf_high, cases$df), 1 - cases$level, 1e-11, floor = 0)
})

test("F p-values down to 1e-300", {
    cases <- expand.grid(f = c(1e-6, 0.2, 0.9, 1, 1.01, 1.1, 1.5, 3, 10, 50, 10^seq(2, 280, 7)),
                         df1 = c(1, 2, 5, 40, 511, 20000), df2 = dfs[is.finite(dfs)])
    got <- ask_edited(cases, "'statistics', ARRAY[9, df1 + 1, df2, df2, 0, df2, df2 + f * df1]",
                      "linreg_statistics(edited.*)")
    want <- pf(got$f_statistic, cases$df1, cases$df2, lower.tail = FALSE)
    expect_close("p", got$f_p_value[want >= 1e-300], want[want >= 1e-300], 1e-10, floor = 0)
})

# R aliases the slope of raw epoch values, so it is given the seconds since the first.
test("intervals on a minute of epoch timestamps", {
    set.seed(1)
    d <- data.frame(s = 0:59 + 0, y = 0:59 / 10 + rnorm(60), b = runif(60) < plogis(-30:29 / 15))
    d$epoch <- 1.7e9 + d$s
    interval <- function(logistic, formula, call)
        ask(d, fit_call(logistic, formula), r = sprintf("SELECT r.* FROM fit, t, %s r ORDER BY s", call))$r

    for (kind in c("prediction", "confidence"))
        expect_close(kind,
                     interval(FALSE, "y ~ epoch", sprintf("linreg_interval(model, t.*, 0.9, '%s')", kind)),
                     predict(lm(y ~ s, d), d, interval = kind, level = 0.9), 1e-6, floor = 1)

    link <- predict(glm(b ~ s, binomial, d, control = list(epsilon = 1e-14)), d, se.fit = TRUE)
    expect_close("probability", interval(TRUE, "b ~ epoch", "logreg_interval(model, t.*)"),
                 plogis(link$fit + outer(link$se.fit, c(0, -1, 1) * qnorm(0.975))), 1e-6)
})

done()
