# Marginal effects against numerical differentiation, and influence against R's own measures.
source("test/r/common.R")
suppressPackageStartupMessages({ library(MASS); library(statmod); library(splines); library(sandwich) })

case <- function(prefix, options, family, draw, level = 0.5)
    list(prefix = prefix, options = options, family = family, draw = draw, level = level)
counts <- function(mean, w) rnbinom(length(mean), size = 3, mu = mean)
amounts <- function(mean, w) rgamma(length(mean), 4, scale = mean / 4)
proportions <- function(mean, w) rbinom(length(mean), w, mean) / w
normal <- function(mean, w) mean + rnorm(length(mean))
cases <- list(
    case("linreg", list(), gaussian(), normal),
    case("logreg", list(), binomial(), function(mean, w) rbinom(length(mean), 1, mean), -1),
    case("glm", list(family = "poisson"), poisson(), counts),
    case("glm", list(family = "quasipoisson"), quasipoisson(), counts),
    case("glm", list(family = "negative_binomial", theta = 2.5), negative.binomial(2.5), counts),
    case("glm", list(family = "gamma"), Gamma("log"), amounts, 6),
    case("glm", list(family = "gamma", link = "inverse"), Gamma("inverse"), amounts, 3),
    case("glm", list(family = "tweedie", power = 1.3), tweedie(1.3, 0), function(mean, w) counts(mean, w) / 2),
    case("glm", list(family = "gaussian", link = "log"), gaussian("log"), normal, 1),
    case("glm", list(family = "binomial", link = "probit"), binomial("probit"), proportions, -1),
    case("glm", list(family = "quasibinomial", link = "cloglog"), quasibinomial("cloglog"), proportions, -1.5))
formulas <- c("y ~ a + b + g + f",
              "y ~ a * g + I(a^2) + log(b) * f + sqrt(a + b)",
              "y ~ poly(a, 3) * f + ns(log(b), 3) + g + offset(b / 10)",
              "y ~ I(a / b) + exp(a):b + I(b^a) + log1p(a) + log2(b) + g * f")

draw_rows <- function(case, weighted, n = 400) {
    d <- data.frame(id = seq_len(n), a = runif(n, 0.1, 1), b = runif(n, 1, 3), g = sample(letters[1:3], n, TRUE),
                    f = runif(n) < 0.4, w = if (weighted) 1 + rpois(n, 3) else 1, site = sample(30, n, TRUE))
    d$mean <- case$family$linkinv(with(d, case$level + a + (g == "b") / 2 - f / 4))
    d$y <- as.numeric(case$draw(d$mean, d$w))
    d
}

train <- function(prefix, formula, options)
    sprintf("%s(t.*, '%s', '%s')", c(linreg = "linreg_fit", logreg = "logreg_train", glm = "glm_fit")[prefix],
            formula, if (length(options)) json(options) else "{}")
margins <- function(prefix)
    sprintf("SELECT * FROM unnest((SELECT %s_margins(model, t.*) FROM t, fit)) ORDER BY variable, level", prefix)
influences <- function(prefix) sprintf("SELECT i.* FROM t, fit, %s_influence(model, t.*) i ORDER BY id", prefix)

# The average change in the mean between two versions of the rows, and its error by the delta method.
change <- function(fit, covariance, high, low, step = 1) {
    at <- function(rows) {
        frame <- model.frame(terms(fit), rows, xlev = fit$xlevels)
        score <- predict(fit, rows)
        cbind(fit$family$linkinv(score), fit$family$mu.eta(score) * model.matrix(terms(fit), frame))
    }
    average <- colSums(high$w * (at(high) - at(low))) / sum(high$w) / step
    c(average[1], sqrt(average[-1] %*% covariance %*% average[-1]))
}

margins_in_r <- function(fit, covariance, d, h = 1e-5) rbind(
    change(fit, covariance, transform(d, a = a + h), transform(d, a = a - h), 2 * h),
    change(fit, covariance, transform(d, b = b + h), transform(d, b = b - h), 2 * h),
    change(fit, covariance, transform(d, f = TRUE), transform(d, f = FALSE)),
    change(fit, covariance, transform(d, g = "b"), transform(d, g = "a")),
    change(fit, covariance, transform(d, g = "c"), transform(d, g = "a")))

influence_in_r <- function(fit)
    list(fitted(fit), residuals(fit, "response"), rstandard(fit), hatvalues(fit), cooks.distance(fit))

for (case in cases)
    for (seed in seq_along(formulas))
        test(paste(case$prefix, json(case$options), formulas[seed]), {
            set.seed(seed)
            weighted <- seed %% 2 == 0
            d <- draw_rows(case, weighted)
            fit <- converged_glm(formulas[seed], case$family, d)

            # With this class, R takes the dispersion of a negative binomial to be 1.
            if (!is.null(case$options$theta)) {
                class(fit) <- c("negbin", class(fit))
                fit[c("theta", "SE.theta", "twologlik")] <- list(case$options$theta, 0, 0)
            }
            got <- ask(d, train(case$prefix, formulas[seed], c(case$options, if (weighted) list(weights = "w"))),
                       margins = margins(case$prefix), influence = influences(case$prefix))
            expect_same("variables", got$margins$variable, c("a", "b", "f", "g", "g"))
            expect_close("margins", got$margins[c("estimate", "std_err")], margins_in_r(fit, vcov(fit), d), 1e-6)
            expect_close("influence", got$influence[c("fitted", "residual", "standardized", "leverage", "cooks_distance")],
                         influence_in_r(fit), 1e-6, 1e-2)
        })

for (case in cases[1:3])
    for (clustered in c(FALSE, TRUE))
        test(paste(case$prefix, "margins with", if (clustered) "clustered" else "robust", "errors"), {
            set.seed(5)
            d <- draw_rows(case, TRUE)
            fit <- converged_glm(formulas[2], case$family, d)
            covariance <- if (clustered) vcovCL(fit, d$site, type = "HC0") else vcovHC(fit, "HC0")
            options <- c(case$options, list(weights = "w", errors = "hc0"), if (clustered) list(cluster = "site"))
            got <- ask(d, train(case$prefix, formulas[2], options), margins = margins(case$prefix))$margins
            expect_close("margins", got[c("estimate", "std_err")], margins_in_r(fit, covariance, d), 1e-6)
        })

test("a row with a frequency weight is measured as one of its copies", {
    set.seed(6)
    d <- draw_rows(cases[[1]], TRUE)
    copies <- rep(d$id, d$w)
    got <- ask(d, train("linreg", formulas[1], list(weights = "w", weight_type = "frequency")), i = influences("linreg"))$i
    expect_close("influence", got[copies, c("fitted", "residual", "standardized", "leverage", "cooks_distance")],
                 influence_in_r(lm(formulas[1], d[copies, ])), 1e-8)
})

for (prefix in c("logreg", "glm"))
    test(paste(prefix, "weighs successes and failures by their trials"), {
        set.seed(7)
        d <- transform(draw_rows(cases[[10]], TRUE), won = round(y * w), lost = round((1 - y) * w))
        fit <- converged_glm(formulas[1], binomial(), d)
        got <- ask(d, train(prefix, "cbind(won, lost) ~ a + b + g + f", if (prefix == "glm") list(family = "binomial")),
                   margins = margins(prefix), influence = influences(prefix))
        expect_close("margins", got$margins[c("estimate", "std_err")], margins_in_r(fit, vcov(fit), d), 1e-6)
        expect_close("influence", got$influence[c("fitted", "residual", "standardized", "leverage", "cooks_distance")],
                     influence_in_r(fit), 1e-6, 1e-2)
    })

test("absorbed effects give the margins of dummies", {
    set.seed(8)
    d <- draw_rows(cases[[1]], FALSE)
    fit <- converged_glm("y ~ a * g + I(a^2) + b + f + factor(site)", gaussian(), d)
    got <- ask(d, train("linreg", "y ~ a * g + I(a^2) + b + f | site", list()), margins = margins("linreg"))$margins
    expect_close("margins", got[c("estimate", "std_err")], margins_in_r(fit, vcov(fit), d), 1e-6)
})

done()
