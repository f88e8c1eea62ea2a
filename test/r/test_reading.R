# Reading a model: tail probabilities and intervals at their extremes, importance, and effective df.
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

draw_mixed <- function(n, logistic) {
    set.seed(n)
    d <- data.frame(a = rnorm(n, 50, 10), b = rexp(n), g = sample(letters[1:4], n, TRUE), w = sample(5, n, TRUE))
    score <- with(d, (a - 50) / 10 - b * (g == "b") + (g > "b"))
    transform(d, y = if (logistic) runif(n) < plogis(score) else score + rnorm(n))
}

read_model <- function(d, logistic, formula, options)
    ask(d, fit_call(logistic, formula, options),
        gsub("P_", if (logistic) "logreg_" else "linreg_",
             c(parts = "SELECT i.* FROM fit, P_importance(model) i",
               statistics = "SELECT s.* FROM fit, P_statistics(model) s",
               scores = "SELECT P_predict(model, t.*) AS fitted FROM fit, t")))

for (logistic in c(FALSE, TRUE)) {
    family <- if (logistic) binomial() else gaussian()

    test(paste("importance is the weighted SD of each of R's terms,", family$family), {
        d <- draw_mixed(400, logistic)
        for (formula in c("y ~ a + b * g", "y ~ poly(a, 3) + log(b) + g")) {
            want <- glm(as.formula(formula), family, d, weights = w, control = list(epsilon = 1e-14))
            terms <- predict(want, type = "terms")
            got <- read_model(d, logistic, formula, list(weights = "w"))$parts
            sds <- sort(sqrt(diag(cov.wt(terms, d$w, method = "ML")$cov)), decreasing = TRUE)
            expect_same("order", got$variable, names(sds))
            expect_close("importance", got$importance, sds, 1e-7)
            expect_close("df", got$df, tabulate(attr(model.matrix(want), "assign"))[match(names(sds), colnames(terms))], 0)
        }
    })

    # The df are the trace of the hat matrix.  The penalty is on each term times its SD.
    test(paste("a standardised ridge fit's df and AIC,", family$family), {
        d <- draw_mixed(120, logistic)
        got <- read_model(d, logistic, "y ~ a + b + a:b", list(l2 = 20))
        x <- model.matrix(~ a + b + a:b, d)
        fitted <- got$scores$fitted
        hessian <- crossprod(x, x * family$variance(fitted))
        df <- diag(solve(hessian + diag(20 * diag(cov.wt(x, method = "ML")$cov)), hessian))
        expect_close("df", got$parts$df, df[got$parts$variable], 1e-7)
        expect_close("AIC", got$statistics$aic,
                     family$aic(d$y, 1, fitted, rep(1, 120), sum((d$y - fitted)^2)) + 2 * sum(df), 1e-7)
    })
}

# 300 levels are more terms than a plain model keeps a covariance for.
test("intervals and AIC's df of a model with s() are those of its posterior", {
    set.seed(2)
    d <- data.frame(id = 1:1500, x = rnorm(1500), g = sprintf("g%03d", c(1:300, sample(300, 1200, TRUE))))
    d$y <- d$x + rnorm(300)[factor(d$g)] + rnorm(1500)
    reml <- lme4::lmer(y ~ x + (1 | g), d)
    x <- cbind(1, d$x, model.matrix(~ 0 + g, d))
    inverse <- solve(crossprod(x) + diag(c(0, 0, rep(lme4::getME(reml, "theta")^-2, 300))))
    leverage <- rowSums(x %*% inverse * x)
    got <- ask(d, fit_call(FALSE, "y ~ x + s(g)"),
               bounds = "SELECT i.* FROM fit, t, linreg_interval(model, t.*, 0.9, 'confidence') i ORDER BY id",
               new = "SELECT i.* FROM fit, linreg_interval(model, jsonb_build_object('x', 0, 'g', 'new')) i",
               statistics = "SELECT s.* FROM fit, linreg_statistics(model) s")
    expect_close("df", with(got$statistics, aic / 2 + log_likelihood), sum(leverage) + 1, 1e-4)
    expect_close("bounds", got$bounds,
                 fitted(reml) + outer(sigma(reml) * sqrt(leverage), c(0, -1, 1) * qt(0.95, 1500 - sum(leverage))),
                 1e-4, floor = 1)
    expect_close("a new level's bounds", got$new,
                 lme4::fixef(reml)[1] + c(0, -1, 1) * qt(0.975, 1500 - sum(leverage)) *
                     sqrt(vcov(reml)[1, 1] + lme4::VarCorr(reml)$g[1] + sigma(reml)^2),
                 1e-4, floor = 1)
})

done()
