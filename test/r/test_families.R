# Every family and link of glm_fit, against R's glm, MASS's glm.nb, statmod's tweedie, sandwich
# and glmnet.
source("test/r/common.R")
suppressPackageStartupMessages({ library(MASS); library(sandwich); library(statmod) })

draw_tweedie <- function(mean, power) {
    counts <- rpois(length(mean), mean^(2 - power) / (2 - power))
    rgamma(length(mean), counts * (2 - power) / (power - 1), scale = (power - 1) * mean^(power - 1))
}

FIXED_DISPERSION <- c("poisson", "binomial", "negative_binomial")

# Each case has its options, R's family, and a way to draw responses of given means and weights.
case <- function(options, family, draw, level = 0.5) list(options = options, family = family, draw = draw, level = level)
counts <- function(mean, w) rpois(length(mean), mean)
spread_counts <- function(mean, w) rnbinom(length(mean), size = 2, mu = mean)
amounts <- function(mean, w) rgamma(length(mean), 2, scale = mean / 2)
proportions <- function(mean, w) rbinom(length(mean), w, mean) / w
normal <- function(mean, w) mean + rnorm(length(mean)) / sqrt(w)
cases <- c(
    list(case(list(family = "poisson"), poisson(), counts),
         case(list(family = "quasipoisson"), quasipoisson(), spread_counts),
         case(list(family = "negative_binomial", theta = 2.5), negative.binomial(2.5), spread_counts, 1.5),
         case(list(family = "negative_binomial"), list(linkinv = exp), spread_counts, 1.5),
         case(list(family = "gamma"), Gamma("log"), amounts, 6),
         case(list(family = "gamma", link = "inverse"), Gamma("inverse"), amounts, 3),
         case(list(family = "tweedie"), tweedie(1.5, 0), function(mean, w) draw_tweedie(mean, 1.5)),
         case(list(family = "tweedie", power = 1.1), tweedie(1.1, 0), function(mean, w) draw_tweedie(mean, 1.1)),
         case(list(family = "gaussian"), gaussian(), normal),
         case(list(family = "gaussian", link = "log"), gaussian("log"), normal, 1)),
    unlist(lapply(c("binomial", "quasibinomial"), function(name) lapply(c("logit", "probit", "cloglog"), function(link)
        case(list(family = name, link = link), get(name)(link), proportions, -0.5))), recursive = FALSE))

draw <- function(case, n, weighted) {
    d <- data.frame(a = runif(n), b = rnorm(n, 50, 10), g = sample(letters[1:4], n, TRUE), o = runif(n, 0, 0.5),
                    w = if (weighted) 1 + rpois(n, 3) else 1, site = sample(25, n, TRUE), id = seq_len(n))
    d$mean <- case$family$linkinv(with(d, case$level + a - (b - 50) / 40 + (g == "b") / 2 + o))
    d$y <- as.numeric(case$draw(d$mean, d$w))
    d
}

# R needs starting values for some of these.  Its errors are from its last iteration but one, so the
# fit is repeated from its own solution.
fit_in_r <- function(case, formula, d) {
    d$g <- as_levels(d$g)
    control <- glm.control(1e-14, 200)
    refit <- function(family, means)
        suppressWarnings(do.call(glm, list(formula, family, d, d$w, mustart = means, control = control)))
    if (is.null(case$family$family))
        return(suppressWarnings(do.call(glm.nb, list(formula, d, d$w, control = glm.control(1e-12, 200)))))
    refit(case$family, fitted(refit(case$family, fitted(refit(case$family, d$mean)))))
}

for (case in cases)
    for (seed in 1:6)
        test(paste(json(case$options), "is as in R with seed", seed), {
            set.seed(seed)
            weighted <- seed %% 2 == 0
            d <- draw(case, c(120, 400, 3000)[1 + seed %% 3], weighted)
            formula <- paste("y ~", c("a + b + g", "a * g + b + offset(o)", "0 + g + a + b")[1 + seed %/% 2 %% 3])
            want <- fit_in_r(case, as.formula(formula), d)
            options <- c(case$options, if (weighted) list(weights = "w"))
            call <- function(...) sprintf("glm_fit(t.*, '%s', '%s')", formula, json(c(options, list(...))))
            errors <- function(...) sprintf("SELECT unnest((%s).std_err) FROM t", call(...))
            got <- ask(d, call(), terms = "SELECT c.* FROM fit, glm_coefficients(model) c",
                       statistics = "SELECT (model).status, s.* FROM fit, glm_statistics(model) s",
                       scores = "SELECT glm_predict(model, t.*) FROM t, fit ORDER BY id",
                       hc0 = errors(errors = "hc0"), hc3 = errors(errors = "hc3"), clustered = errors(cluster = "site"))
            is_fixed <- case$options$family %in% FIXED_DISPERSION
            table <- summary(want, dispersion = if (is_fixed) 1)
            order <- match(got$terms$term, names(coef(want)))
            close <- function(what, got, want) expect_close(what, got, want, 1e-6)

            expect_same("the status", got$statistics$status, "converged")
            close("the estimates", got$terms$estimate, coef(want)[order])
            close("the errors", got$terms$std_err, table$coefficients[order, 2])
            expect_close("the p-values", got$terms$p_value, table$coefficients[order, 4], 1e-5)
            close("the means", got$scores, fitted(want))
            close("the dispersion", got$statistics$dispersion, table$dispersion)
            close("the deviance", got$statistics$deviance, deviance(want))
            close("the null deviance", got$statistics$null_deviance, want$null.deviance)
            if (is.null(case$options$theta))
                close("AIC", got$statistics$aic, AIC(want))
            else
                close("the log-likelihood", got$statistics$log_likelihood,
                      sum(d$w * dnbinom(d$y, case$options$theta, mu = fitted(want), log = TRUE)))
            if (!is.null(want$theta))
                expect_close("theta", got$statistics[c("theta", "theta_std_err")], c(want$theta, want$SE.theta), 1e-4)
            close("HC0", got$hc0, sqrt(diag(vcovHC(want, "HC0")))[order])
            close("HC3", got$hc3, sqrt(diag(vcovHC(want, "HC3")))[order])
            close("clusters", got$clustered, sqrt(diag(vcovCL(want, d$site, type = "HC0")))[order])
        })

glm_call <- function(case, formula, ...) sprintf("glm_fit(t.*, '%s', '%s')", formula, json(c(case$options, list(...))))
FIELDS <- "SELECT (model).status, (model).coef, (model).std_err, (model).extra->'cv' AS cv FROM fit"
FORMULA <- "y ~ a + b + g + offset(o)"
errors_in_r <- function(case, fit)
    sqrt(diag(summary(fit, dispersion = if (case$options$family %in% FIXED_DISPERSION) 1)$cov.scaled))
is_quasi <- function(case) startsWith(case$options$family, "quasi")

for (case in Filter(Negate(is_quasi), cases)) {
    name <- json(case$options)
    set.seed(7)

    # The sample is likely to miss the rare level.
    test(paste(name, "is as in R when it starts on a sample"), {
        d <- draw(case, 70000, TRUE)
        d$g[sample(nrow(d), 6)] <- "rare"
        want <- fit_in_r(case, as.formula(FORMULA), d)
        got <- ask(d[c("y", "a", "b", "g", "o", "w")], glm_call(case, FORMULA, weights = "w"), FIELDS)[[1]]
        expect_same("the status", got$status, "converged")
        expect_close("the estimates", got$coef, coef(want), 1e-6)
        expect_close("the errors", got$std_err, errors_in_r(case, want), 1e-6)
    })

    d <- transform(draw(case, 300, FALSE), k = 1 + rpois(300, 2))
    test(paste(name, "takes frequency weights as repeated rows"), {
        want <- fit_in_r(case, as.formula(FORMULA), d[rep(d$id, d$k), ])
        call <- function(...) glm_call(case, FORMULA, weights = "k", weight_type = "frequency", ...)
        got <- ask(d, call(), fit = FIELDS, statistics = "SELECT s.* FROM fit, glm_statistics(model) s",
                   hc0 = sprintf("SELECT unnest((%s).std_err) FROM t", call(errors = "hc0")))
        expect_close("the estimates", got$fit$coef, coef(want), 1e-6)
        expect_close("the errors", got$fit$std_err, errors_in_r(case, want), 1e-6)
        expect_close("HC0", got$hc0, sqrt(diag(vcovHC(want, "HC0"))), 1e-6)
        if (is.null(case$options$theta))
            expect_close("AIC", got$statistics$aic, AIC(want), 1e-6)
    })
    test(paste(name, "takes sampling weights on any scale, with robust errors"), {
        want <- fit_in_r(case, as.formula(FORMULA), transform(d, w = k))
        got <- ask(transform(d, k = k * 1e5), glm_call(case, FORMULA, weights = "k", weight_type = "sampling"), FIELDS)[[1]]
        expect_close("the estimates", got$coef, coef(want), 1e-6)
        expect_close("the errors", got$std_err, sqrt(diag(vcovHC(want, "HC0"))), 1e-6)
    })

    for (penalty in c("l1", "l2"))
        test(paste(name, "cross-validates", penalty), {
            d <- cbind(draw(case, 1500, FALSE), noise = matrix(rnorm(1500 * 8), 1500))
            names(d) <- sub(".", "", names(d), fixed = TRUE)
            formula <- paste(FORMULA, "+", paste0("noise", 1:8, collapse = " + "))
            fit <- function(value)
                ask(d, do.call(glm_call, c(list(case, formula), setNames(list(value), penalty))), FIELDS)[[1]]
            got <- fit("cv")
            want <- fit_in_r(case, as.formula(formula), d)
            expect_same("the status", got$status, "converged")
            expect_close("the choice", got$cv$chosen, got$cv$values[[1]][which.min(got$cv$loss[[1]])], 1e-12, 0)
            expect_close("the estimates", got$coef, fit(got$cv$chosen)$coef, 1e-6)

            # The best penalty moves a real effect by about its standard error.
            expect_close("the shrinkage", (got$coef[[1]][2:3] - coef(want)[2:3]) / errors_in_r(case, want)[2:3], c(0, 0), 4, 1)
        })
}

for (seed in 1:12)
    test(paste("a penalised Poisson fit is as glmnet's with seed", seed), {
        set.seed(seed)
        d <- transform(draw(cases[[1]], 300, seed %% 2 == 0), u = rnorm(300), v = rexp(300))
        alpha <- c(0, 0.5, 1)[1 + seed %% 3]
        lambda <- 10^runif(1, -2.5, -0.5)
        want <- glmnet::glmnet(as.matrix(d[c("a", "b", "u", "v")]), d$y, "poisson", weights = d$w, offset = d$o,
                               alpha = alpha, lambda = lambda, standardize = seed > 6, thresh = 1e-22, maxit = 1e7)
        got <- ask(d, glm_call(cases[[1]], "y ~ a + b + u + v + offset(o)", weights = "w", standardize = seed > 6,
                               l1 = alpha * lambda * sum(d$w), l2 = (1 - alpha) * lambda * sum(d$w)), FIELDS)[[1]]
        expect_close("the estimates", got$coef, as.numeric(coef(want)), 1e-6)
    })

done()
