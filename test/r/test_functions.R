# Functions in a formula against lm and glm: terms, estimates, and predictions beyond the training range.

source("test/r/common.R")
library(splines)

# "spread" widens every column, so that new rows lie on both sides of the training range.
make_rows <- function(n, spread) {
    rows <- data.frame(
        x = exp(runif(n, -spread, spread)), u = runif(n, -2 * spread, 2 * spread),
        age = as.integer(round(45 + spread * runif(n, -20, 20))),
        gain = ifelse(runif(n) < 0.6, 0, rexp(n, 1 / spread)), flag = runif(n) < 0.4,
        g = as_levels(sample(letters[1:3], n, TRUE)), h = as_levels(sample(c("p", "q"), n, TRUE)),
        w = sample(1:4, n, TRUE))
    rows$y <- with(rows, exp(0.4 * log(x) + 0.3 * sin(u) + 0.2 * (g == "=b") + rnorm(n, sd = 0.3)))
    rows$z <- with(rows, runif(n) < plogis(log(x) + sin(u)))
    rows
}

# R writes a level straight after its variable, and treats a boolean as a factor.
r_names <- function(fit)
    gsub("(^|:)(cut\\(.*?\\)\\))\\(", "\\1\\2=(", gsub("TRUE|(?<=,) (?=Inf\\])", "", names(coef(fit)), perl = TRUE),
         perl = TRUE)

compare <- function(formula, weighted = FALSE, names = TRUE, tolerance = 1e-7) {
    logistic <- !grepl("y.*~", formula)
    old <- make_rows(300, 1)
    new <- make_rows(40, 1.6)
    weights <- if (weighted) old$w
    fit <- if (logistic) glm(as.formula(formula), binomial, old, weights, control = list(epsilon = 1e-14))
           else lm(as.formula(formula), old, weights = weights)

    # glm's errors are those of its last iteration but one, so start it again at its solution.
    if (logistic)
        fit <- update(fit, start = coef(fit))
    want <- predict(fit, new, type = "response")

    rows <- cbind(rbind(old, new), id = seq_len(340))
    rows$g <- sub("=", "", rows$g)
    rows$h <- sub("=", "", rows$h)
    prefix <- if (logistic) "logreg" else "linreg"
    call <- fit_call(logistic, formula, if (weighted) list(weights = "w"))
    got <- ask(rows, paste(call, "FILTER (WHERE id <= 300)"),
               terms = sprintf("SELECT c.* FROM fit, %s_coefficients(model) c", prefix),
               new = sprintf("SELECT %1$s_predict(model, t.*) AS score, i.low, i.high
                              FROM fit, t, %1$s_interval(model, t.*, 0.95%2$s) i WHERE id > 300 ORDER BY id",
                             prefix, if (logistic) "" else ", 'confidence'"))

    if (names)
        expect_same("terms", got$terms$term, r_names(fit))
    expect_close("coefficients", got$terms$estimate, coef(fit), tolerance)
    expect_close("errors", got$terms$std_err, sqrt(diag(vcov(fit))), tolerance)
    expect_close("predictions", got$new$score, want, tolerance)
    link <- predict(fit, new, se.fit = TRUE)
    half <- link$se.fit * if (logistic) qnorm(0.975) else qt(0.975, fit$df.residual)
    expect_close("intervals", got$new[c("low", "high")],
                 family(fit)$linkinv(c(link$fit - half, link$fit + half)), tolerance)
}

right_sides <- c(
    "log(x)", "log1p(gain)", "log2(x)", "log10(age)", "sqrt(x) + sqrt(gain)", "exp(u)", "abs(u)",
    "log(x + 1) + sqrt(abs(u - 0.5)) + exp(-x)", "u + I(u^2) + I(u^3)", "I(u^2/x)", "I(x^-1.5) + I(2^u)",
    "I(-u^2 + 2 * (x - 1)/3) + I(x^2^0.5)", "I(x * flag) + I(age/1e+05)",
    "I(u > 0) + I(age <= 40) + I(gain == 0) + I(w != 2) + I(x >= 2) + I(u < -1)", "I((u > 0) * (x > 1))",
    "cut(age, c(0, 35, 50, Inf))", "cut(log(x), breaks = c(-Inf, -0.25, 0.3333, 1000)) * u",
    "poly(u, 1)", "poly(u, 3)", "poly(age, degree = 5)", "poly(log(x), 2) * g", "poly(u, 2):poly(x, 2)",
    "ns(u)", "ns(u, 2)", "ns(age, df = 6)", "ns(log(x), 4)", "ns(u, 3) * g", "ns(u, 3):x + ns(age, 2)",
    "ns(age, knots = c(50, 35))", "ns(u, knots = 0.5)", "ns(u, 3) - 1",
    "log(x):u", "log(x) * g", "log(x):g + sqrt(age):h", "(u + x + g)^2", "(u + log(x) + g + h)^3",
    "g/u", "g/h", "(g + h)/log(x)", "g/(u + x)", "g/h/u",
    "u + offset(log(x))", "g + offset(-u/2) + offset(sqrt(x))")

set.seed(1)
for (formula in c(paste("y ~", right_sides), paste("z ~", right_sides)))
    test(formula, compare(formula))

for (formula in c("log(y) ~ log(x) + g", "sqrt(y) ~ u", "log1p(y) ~ ns(u, 3) + offset(log(x))",
                  "I(y/x) ~ x + u", "I(y > 1) ~ u"))
    test(formula, compare(formula))

for (formula in c("y ~ poly(u, 3) + ns(age, 4)", "z ~ poly(u, 3) + ns(age, 4) + log(x)"))
    test(paste(formula, "with weights"), compare(formula, weighted = TRUE))

# R names these terms with "factor()" around the variable.
for (formula in c("y ~ factor(w > 2) + u", "z ~ factor(abs(w - 2))"))
    test(formula, compare(formula, names = FALSE))

test("a knot that falls on a boundary moves an eighth of the way to the next, as from R 4.3 on", {
    rows <- make_rows(300, 1)[c("y", "gain")]
    inner <- quantile(rows$gain, 2 / 3)
    stopifnot(quantile(rows$gain, 1 / 3) == 0, inner > 0)
    got <- ask(rows, fit_call(FALSE, "y ~ ns(gain, 3)"), "SELECT unnest((model).coef) FROM fit")
    expect_close("coefficients", got, coef(lm(y ~ ns(gain, knots = inner * c(1 / 8, 1)), rows)), 1e-7)
})

test("the functions are within rounding of R's for tiny and huge numbers", {
    rows <- data.frame(x = c(10^runif(300, -180, 180), 1 + 10^runif(100, -15, 0), 1 - 10^runif(100, -15, -1)),
                       u = runif(500, -130, 130), a = 1:500, y = 0)
    for (term in c("log(x)", "log1p(x)", "log2(x)", "log10(x)", "exp(u)", "I(x^0.3)", "I(1.7^u)", "I(u^-3)")) {
        # With a coefficient of 0 for "a", a model's score is its offset.
        got <- ask(rows, fit_call(FALSE, sprintf("y ~ a - 1 + offset(%s)", term)),
                   "SELECT linreg_predict(jsonb_populate_record(model, '{\"coef\": [0]}'), t.*) FROM fit, t ORDER BY a")
        expect_close(term, got, eval(str2lang(term), rows), 1e-14, floor = 0)
    }
})

done()
