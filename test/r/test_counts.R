# cbind(successes, failures) in glm_fit and logreg_train, against R's glm and sandwich.
source("test/r/common.R")
suppressPackageStartupMessages(library(sandwich))

case <- function(prefix, fit, options, family) list(prefix = prefix, fit = fit, options = options, family = family)
cases <- c(
    list(case("logreg", "logreg_train", list(covariance = TRUE), binomial())),
    unlist(lapply(c("binomial", "quasibinomial"), function(name) lapply(c("logit", "probit", "cloglog"), function(link)
        case("glm", "glm_fit", list(family = name, link = link), get(name)(link)))), recursive = FALSE))

draw <- function(n, family, trials) {
    d <- data.frame(a = runif(n), b = rnorm(n, 50, 10), g = sample(letters[1:4], n, TRUE), o = runif(n, 0, 0.5),
                    w = 1 + rpois(n, 2), site = sample(25, n, TRUE), games = as.numeric(rpois(n, trials)))
    d$wins <- as.numeric(rbinom(n, d$games, family$linkinv(with(d, a - 1 - (b - 50) / 40 + (g == "b") / 2 + o))))
    d$id <- seq_len(n)
    d
}

# R's errors are from its last iteration but one, so the fit is repeated from its own solution.
fit_in_r <- function(formula, family, d, weights = NULL) {
    d$g <- as_levels(d$g)
    refit <- function(start) suppressWarnings(
        do.call(glm, list(as.formula(formula), family, d, weights, start = start, control = glm.control(1e-14, 200))))
    refit(coef(refit(coef(refit(NULL)))))
}

close <- function(what, got, want) expect_close(what, got, want, 1e-6)

for (case in cases)
    for (seed in 1:6)
        test(paste(case$fit, json(case$options), "is as in R with seed", seed), {
            set.seed(seed)
            weighted <- seed %% 2 == 0
            d <- draw(c(120, 400, 3000)[1 + seed %% 3], case$family, c(2, 2, 30, 30, 1e6, 4)[seed])
            formula <- paste("cbind(wins, games - wins) ~",
                             c("a + b + g", "a * g + b + offset(o)", "0 + g + a + b")[1 + seed %/% 2 %% 3])

            # sandwich would count the rows that have no trials among the observations.
            used <- d[d$games > 0, ]
            want <- fit_in_r(formula, case$family, used, if (weighted) used$w)
            options <- c(case$options, if (weighted) list(weights = "w"))
            call <- function(...) sprintf("%s(t.*, '%s', '%s')", case$fit, formula, json(c(options, list(...))))
            errors <- function(...) sprintf("SELECT unnest((%s).std_err) FROM t", call(...))
            got <- ask(d, call(), terms = sprintf("SELECT c.* FROM fit, %s_coefficients(model) c", case$prefix),
                       statistics = sprintf("SELECT (model).status, (model).n AS used, s.* FROM fit, %s_statistics(model) s", case$prefix),
                       scores = sprintf("SELECT %s_predict(model, t.*) FROM t, fit WHERE games > 0 ORDER BY id", case$prefix),
                       hc0 = errors(errors = "hc0"), hc1 = errors(errors = "hc1"), hc3 = errors(errors = "hc3"),
                       clustered = errors(cluster = "site"))
            table <- summary(want)
            order <- match(got$terms$term, names(coef(want)))

            expect_same("the status", got$statistics$status, "converged")
            close("the rows", got$statistics$used, nrow(used))
            close("the residual df", got$statistics$df_residual, want$df.residual)
            close("the estimates", got$terms$estimate, coef(want)[order])
            expect_close("the errors", got$terms$std_err, table$coefficients[order, 2], 1e-6, 0)
            close("the means", got$scores, fitted(want))
            close("the deviance", got$statistics$deviance, deviance(want))
            close("the null deviance", got$statistics$null_deviance, want$null.deviance)
            close("AIC", got$statistics$aic, AIC(want))
            close("BIC", got$statistics$bic, BIC(want))
            if (case$prefix == "glm")
                close("the dispersion", got$statistics$dispersion, table$dispersion)
            for (kind in c("hc0", "hc1", "hc3"))
                close(kind, got[[kind]], sqrt(diag(vcovHC(want, toupper(kind))))[order])
            close("clusters", got$clustered, sqrt(diag(vcovCL(want, used$site, type = "HC0")))[order])
        })

for (case in cases[1:2])
    test(paste(case$fit, "has R's errors when there is a term for each row"), {
        d <- data.frame(g = c("a", "b"), wins = c(12, 30), losses = c(88, 70))
        want <- fit_in_r("cbind(wins, losses) ~ g", binomial(), d)
        got <- ask(d, sprintf("%s(t.*, 'cbind(wins, losses) ~ g', '%s')", case$fit, json(case$options)),
                   terms = sprintf("SELECT c.* FROM fit, %s_coefficients(model) c", case$prefix),
                   statistics = sprintf("SELECT (model).status, s.* FROM fit, %s_statistics(model) s", case$prefix))

        expect_same("the status", got$statistics$status, "converged")
        close("the table", got$terms[c("estimate", "std_err", "p_value")], summary(want)$coefficients[, c(1, 2, 4)])
        close("AIC", got$statistics$aic, AIC(want))
    })

done()
