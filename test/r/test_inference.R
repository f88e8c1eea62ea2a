# Tests, comparisons, contrasts, covariances and inflation factors, against car, sandwich and anova().
source("test/r/common.R")
suppressPackageStartupMessages({ library(car); library(sandwich) })
set.seed(19)

draw <- function(n, nlevels = 4) {
    d <- data.frame(x = 50 + rnorm(n), u = rexp(n), g = as_levels(sprintf("k%03d", sample(rep_len(1:nlevels, n)))),
                    h = as_levels(sample(c("a", "b", "c"), n, TRUE)), w = as.numeric(sample(4, n, TRUE)),
                    site = sample(40, n, TRUE))
    d$v <- d$x / 2 + rnorm(n)
    score <- 0.3 * (d$x - 50) - 0.2 * d$u + 0.3 * (d$h == "=b") * (d$x - 49) + rnorm(40)[d$site] / 4
    cbind(d, y = score + rnorm(n), z = runif(n) < plogis(score), count = rnbinom(n, mu = exp(score + 1), size = 3),
          amount = rgamma(n, 3, 3 / exp(score)))
}

family_of <- function(label, family, name, ...)
    list(label = label, prefix = "glm", train = "glm_fit", family = family, options = list(family = name, ...))
families <- list(
    linear = list(label = "y", prefix = "linreg", train = "linreg_fit"),
    logistic = list(label = "z", prefix = "logreg", train = "logreg_train", family = binomial()),
    probit = family_of("z", binomial("probit"), "binomial", link = "probit"),
    poisson = family_of("count", poisson(), "poisson"),
    quasipoisson = family_of("count", quasipoisson(), "quasipoisson"),
    gamma = family_of("amount", Gamma("log"), "gamma"))
linear <- families$linear

# Each way of fitting, with R's covariance.  Clusters have their own residual degrees of freedom.
ways <- list(
    classical = list(covariance = vcov),
    weighted = list(options = list(weights = "w"), covariance = vcov),
    robust = list(options = list(errors = "hc3", weights = "w"), covariance = function(fit) vcovHC(fit, "HC3")),
    clustered = list(options = list(cluster = "site"), df = 39, covariance = function(fit) vcovCL(fit, d$site)))

call_of <- function(kind, terms, options = NULL) {
    options <- c(kind$options, options)
    sprintf("%s(t.*, '%s ~ %s', '%s')", kind$train, kind$label, terms, if (length(options)) json(options) else "{}")
}

# glm() takes its covariance from the iteration before the last, so it starts again at the solution.
fit_in_r <- function(kind, terms, options = NULL) {
    arguments <- list(as.formula(paste(kind$label, "~", terms)), data = d, weights = if (!is.null(options$weights)) d$w)
    if (is.null(kind$family))
        return(do.call(lm, arguments))
    arguments <- c(arguments, list(family = kind$family, control = glm.control(1e-14, 100)))
    do.call(glm, c(arguments, list(start = coef(do.call(glm, arguments)))))
}

from <- function(kind, name, arguments = "model")
    sprintf("SELECT r.* FROM fit, %s_%s(%s) r", kind$prefix, name, arguments)
versus <- function(kind, smaller) from(kind, "compare", sprintf("(SELECT %s FROM t), model", smaller))

test_df <- function(fit, way)
    if (!is.null(way$df)) way$df else if (family(fit)$family %in% c("binomial", "poisson")) Inf else df.residual(fit)

expect_tests <- function(got, chi_square, df, df_residual) {
    expect_same("test", unique(got$test), if (is.finite(df_residual)) "F" else "chi-square")
    expect_close("df", got$df, df, 0)
    expect_close("statistic", got$statistic, if (is.finite(df_residual)) chi_square / df else chi_square, 1e-6)
    expect_close("p", got$p_value, pf(chi_square / df, df, df_residual, lower.tail = FALSE), 1e-4, 1e-300)
}

expect_anova <- function(got, fit, way) {
    want <- car:::Anova.default(fit, vcov. = way$covariance(fit), test.statistic = "Chisq")
    want <- want[!is.na(want$Chisq), ]
    expect_same("variables", got$variable, rownames(want))
    expect_tests(got, want$Chisq, want$Df, test_df(fit, way))
}

d <- draw(600)
for (name in names(families)) for (how in names(ways)) test(paste(name, how), {
    kind <- families[[name]]
    way <- ways[[how]]
    terms <- "x * h + log(u) + poly(v, 2) + g + g:h"
    fit <- fit_in_r(kind, terms, way$options)
    smaller <- fit_in_r(kind, "x + h + log(u)", way$options)
    covariance <- way$covariance(fit)
    df <- test_df(fit, way)
    got <- ask(d, call_of(kind, terms, way$options), anova = from(kind, "anova"), vcov = from(kind, "vcov"),
               vif = from(kind, "vif"), compare = versus(kind, call_of(kind, "x + h + log(u)", way$options)),
               contrast = from(kind, "contrast", "model, '{\"(Intercept)\": 1, \"x\": 48, \"h==b\": -2, \"h==a\": 2}', 0.9"))
    expect_anova(got$anova, fit, way)
    expect_close("vcov", got$vcov$covariance / outer(sqrt(diag(covariance)), sqrt(diag(covariance))), cov2cor(covariance), 1e-6, 1)

    weights <- setNames(numeric(length(coef(fit))), names(coef(fit)))
    weights[c("(Intercept)", "x", "h=b")] <- c(1, 48, -2)
    estimate <- sum(weights * coef(fit))
    error <- sqrt(drop(weights %*% covariance %*% weights))
    expect_close("contrast", got$contrast[c("estimate", "std_err", "p_value", "conf_low", "conf_high")],
                 c(estimate, error, 2 * pt(-abs(estimate / error), df), estimate + c(-1, 1) * qt(0.95, df) * error), 1e-5)

    # car::vif() calls vcov(), so it is given a fit whose method returns this covariance.
    registerS3method("vcov", "given", function(object, ...) object$covariance)
    given <- structure(c(fit, list(covariance = covariance)), class = c("given", class(fit)))
    expect_close("vif", got$vif[c("vif", "df", "std_err_factor")], car:::vif.default(given), 1e-5)

    if (how %in% c("classical", "weighted")) {
        want <- anova(smaller, fit, test = if (is.finite(df)) "F" else "Chisq")[2, ]
        expect_tests(got$compare, if (is.finite(df)) want$F * want$Df else want$Deviance, want$Df, df)
    } else {
        added <- !names(coef(fit)) %in% names(coef(smaller))
        want <- linearHypothesis(fit, diag(length(added))[added, ], vcov. = covariance, test = "Chisq")[2, ]
        expect_tests(got$compare, want$Chisq, want$Df, df)
    }
    if (name != "gamma")
        expect_close("AIC", got$compare[c("aic_smaller", "aic_larger")], c(AIC(smaller), AIC(fit)), 1e-9)
})

for (terms in c("x * g * h", "g / x + u", "g + x - 1", "splines::ns(v, 3) * h")) test(terms, {
    got <- ask(d, call_of(linear, sub("splines::", "", terms)), from(linear, "anova"))[[1]]
    want <- head(Anova(fit_in_r(linear, terms)), -1)
    expect_tests(got, want$`F value` * want$Df, want$Df, df.residual(fit_in_r(linear, terms)))
})

test("an estimated theta", {
    kind <- family_of("count", NULL, "negative_binomial")
    got <- ask(d, call_of(kind, "x + h + u"), versus(kind, call_of(kind, "x")))[[1]]
    fits <- lapply(c(count ~ x, count ~ x + h + u), MASS::glm.nb, d, control = glm.control(1e-12, 100))
    expect_tests(got, anova(fits[[1]], fits[[2]])$`LR stat.`[2], 3, Inf)
    expect_close("AIC", got[c("aic_smaller", "aic_larger")], sapply(fits, AIC), 1e-8)
})

test("absorbed effects", {
    got <- ask(d, call_of(linear, "x * h + u | site", list(errors = "classical")), anova = from(linear, "anova"),
               vcov = from(linear, "vcov"), versus(linear, call_of(linear, "x")))
    fit <- fit_in_r(linear, "x * h + u + factor(site)")
    want <- Anova(fit)[c("x", "h", "u", "x:h"), ]
    expect_tests(got$anova[1:4, ], want$`F value` * want$Df, want$Df, df.residual(fit))
    plain <- !grepl("site|Intercept", names(coef(fit)))
    expect_close("vcov", got$vcov$covariance, vcov(fit)[plain, plain], 1e-8)
    want <- anova(fit_in_r(linear, "x"), fit)[2, ]
    expect_tests(got[[3]], want$F * want$Df, want$Df, df.residual(fit))
})

test("multinomial", {
    kind <- list(label = "h", prefix = "logreg", train = "logreg_train", options = list(multinomial = TRUE))
    got <- ask(d, call_of(kind, "y * g + u"), anova = from(kind, "anova"), compare = versus(kind, call_of(kind, "y")))
    fits <- lapply(c(h ~ y, h ~ y * g + u), function(formula)
        nnet::multinom(formula, d, trace = FALSE, reltol = 1e-16, maxit = 1000, Hess = TRUE))
    effect <- rep(attr(model.matrix(~ y * g + u, d), "assign"), 2)
    wald <- function(effects) {
        tested <- effect %in% effects
        b <- c(t(coef(fits[[2]])))[tested]
        drop(b %*% solve(vcov(fits[[2]])[tested, tested], b))
    }
    expect_close("anova", got$anova$statistic, c(wald(c(1, 4)) - wald(4), wald(c(2, 4)) - wald(4), wald(3), wald(4)), 1e-5)
    expect_close("df", got$anova$df, c(2, 6, 2, 6), 0)
    expect_tests(got$compare, deviance(fits[[1]]) - deviance(fits[[2]]), 14, Inf)
})

# With aliased terms, car::Anova() compares the models with and without each effect.
for (empty in list(c("=k001", "=a"), c("=k001", "=c"), c("=k003", "=b"))) test(paste("no rows at", toString(empty)), {
    rows <- transform(subset(d, g != empty[1] | h != empty[2]), twice = 2 * u + 1)
    got <- ask(rows, call_of(linear, "g * h + x + u + twice"), from(linear, "anova"))[[1]]
    want <- head(suppressMessages(Anova(lm(y ~ g * h + x + u + twice, rows))), -1)
    expect_close("df", got$df, want$Df, 0)
    expect_close("F", got$statistic, want$`F value`, 1e-7)
})

d <- draw(3000, 300)
for (case in list(c("linear", "classical"), c("linear", "robust"), c("quasipoisson", "weighted")))
    test(paste("more than 256 terms:", toString(case)), {
        kind <- families[[case[1]]]
        way <- ways[[case[2]]]
        got <- ask(d, call_of(kind, "g + x * h + u", way$options), from(kind, "anova"),
                   "SELECT cardinality((model).covariance) FROM fit")
        expect_same("kept", got[[2]], 0L)
        expect_anova(got[[1]], fit_in_r(kind, "g + x * h + u", way$options), way)
    })

test("smooth terms that matter have about mgcv's statistics", {
    rows <- transform(draw(2000), site = factor(paste0("s", site)))
    rows$y <- rows$y + sin(2 * rows$v)
    got <- ask(rows, call_of(linear, "h + s(v) + s(site)"), from(linear, "anova"))[[1]]
    want <- summary(mgcv::gam(y ~ h + s(v, k = 30, bs = "ps") + s(site, bs = "re"), data = rows, method = "REML"))
    expect_close("plain", got$statistic[1], want$pTerms.table[, "F"], 0.05)
    expect_close("smooth", (got$statistic * got$df)[2:3], want$chi.sq, 0.15)
})

test("smooth terms that do not matter are seldom significant", {
    n <- 200 * 150
    rows <- data.frame(run = rep(1:200, 150), y = rnorm(n), x = runif(n), g = sample(letters[1:12], n, TRUE))
    got <- ask(rows, "1", paste("SELECT variable, p_value FROM (SELECT linreg_fit(t.*, 'y ~ s(x) + s(g)') AS model",
                                "FROM t GROUP BY run) fits, linreg_anova(model)"))[[1]]
    rejected <- tapply(got$p_value < 0.05, got$variable, sum)
    stopifnot(length(rejected) == 2, rejected <= qbinom(0.99, 200, 0.05))
})

done()
