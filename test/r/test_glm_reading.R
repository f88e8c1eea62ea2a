# Evaluations, intervals, ratios, explanations and effects of glm_fit's models, against R.
source("test/r/common.R")
suppressPackageStartupMessages({ library(MASS); library(statmod) })

case <- function(options, family, draw, level = 0.5) list(options = options, family = family, draw = draw, level = level)
counts <- function(mean, w) rnbinom(length(mean), size = 3, mu = mean)
amounts <- function(mean, w) rgamma(length(mean), 2, scale = mean / 2)
proportions <- function(mean, w) rbinom(length(mean), w, mean) / w
normal <- function(mean, w) mean + rnorm(length(mean))
cases <- list(
    case(list(family = "poisson"), poisson(), counts),
    case(list(family = "quasipoisson"), quasipoisson(), counts),
    case(list(family = "negative_binomial", theta = 2.5), negative.binomial(2.5), counts),
    case(list(family = "gamma"), Gamma("log"), amounts, 6),
    case(list(family = "gamma", link = "inverse"), Gamma("inverse"), amounts, 3),
    case(list(family = "tweedie", power = 1.3), tweedie(1.3, 0), function(mean, w) counts(mean, w) / 2),
    case(list(family = "gaussian"), gaussian(), normal),
    case(list(family = "gaussian", link = "log"), gaussian("log"), normal, 1),
    case(list(family = "binomial"), binomial(), proportions, -1),
    case(list(family = "binomial", link = "probit"), binomial("probit"), proportions, -1),
    case(list(family = "quasibinomial", link = "cloglog"), quasibinomial("cloglog"), proportions, -1.5))

# Rows of one rate are in the decile in which they start.
deciles_in_r <- function(rate, exposure, actual, predicted) {
    totals <- rowsum(cbind(exposure, actual, predicted), rank(rate, ties.method = "min"))
    before <- cumsum(totals[, 1]) - totals[, 1]
    totals <- rowsum(totals, 1 + floor(10 * before / sum(exposure) + 1e-11))
    cbind(as.numeric(rownames(totals)), totals, totals[, 2:3] / totals[, 1])
}

for (case in cases)
    for (seed in 1:4)
        test(paste(json(case$options), "reads as in R with seed", seed), {
            set.seed(seed)
            n <- 900
            weighted <- seed %% 2 == 0
            has_offset <- seed > 2

            # Few values of a make many rows share a rate, though not an offset.
            d <- data.frame(a = round(runif(n), c(6, 1, 1, 6)[seed]), g = sample(letters[1:3], n, TRUE),
                            o = has_offset * runif(n, -0.5, 0.5), w = if (weighted) 1 + rpois(n, 3) else 1,
                            id = seq_len(n))
            d$mean <- case$family$linkinv(with(d, case$level + a + (g == "b") / 2 + o))
            d$y <- as.numeric(case$draw(d$mean, d$w))
            formula <- paste("y ~ a + g", if (has_offset) "+ offset(o)")
            want <- converged_glm(as.formula(formula), case$family, d[1:600, ])
            held <- d[601:n, ]
            call <- sprintf("glm_fit(t.*, '%s', '%s') FILTER (WHERE id <= 600)", formula,
                            json(c(case$options, if (weighted) list(weights = "w"))))
            evaluation <- "(SELECT glm_evaluate(model, t.*) AS e FROM t, fit WHERE id > 600) evaluation"
            got <- ask(d, call,
                       measures = paste("SELECT (e).mean_deviance, (e).deviance_explained, (e).rmse, (e).mae FROM", evaluation),
                       deciles = sprintf("SELECT d.* FROM %s, glm_deciles(e) d", evaluation),
                       ratios = "SELECT coalesce(ratio, -1) FROM fit, glm_coefficients(model)",
                       intervals = "SELECT i.* FROM t, fit, glm_interval(model, t.*, 0.9) i WHERE id > 600 ORDER BY id",
                       scores = "SELECT sum(contribution) FROM t, fit, glm_explain(model, t.*) WHERE id > 600 GROUP BY id ORDER BY id",
                       effects = "SELECT effect FROM fit, glm_effects(model, 'g')",
                       importance = "SELECT importance FROM fit, glm_importance(model) WHERE variable = 'a'")
            close <- function(what, got, want) expect_close(what, got, want, 1e-6)

            is_fixed <- case$options$family %in% c("poisson", "binomial", "negative_binomial")
            score <- predict(want, held, se.fit = TRUE, dispersion = if (is_fixed) 1)
            mean <- case$family$linkinv(score$fit)
            deviance <- sum(case$family$dev.resids(held$y, mean, held$w))
            null <- deviance(converged_glm(y ~ offset(o), case$family, held))
            close("the measures", got$measures[c("mean_deviance", "deviance_explained", "rmse", "mae")],
                  c(deviance / sum(held$w), 1 - deviance / null, sqrt(weighted.mean((held$y - mean)^2, held$w)),
                    weighted.mean(abs(held$y - mean), held$w)))

            link <- if (case$options$family == "tweedie") "log" else case$family$link
            rate <- case$family$linkinv(predict(want, transform(held, o = 0)))
            close("the deciles", got$deciles[c("decile", "exposure", "actual", "predicted", "actual_rate", "predicted_rate")],
                  deciles_in_r(rate, held$w * if (link == "log") exp(held$o) else 1, held$w * held$y, held$w * mean))

            margin <- score$se.fit * qt(0.95, if (is_fixed) Inf else df.residual(want))
            ends <- lapply(c(-1, 1), function(side) case$family$linkinv(score$fit + side * margin))
            close("the intervals", got$intervals[c("fit", "low", "high")], c(mean, do.call(pmin, ends), do.call(pmax, ends)))
            close("the ratios", got$ratios, if (link %in% c("log", "logit", "cloglog")) exp(coef(want)) else rep(-1, 4))
            close("the explanations", got$scores, score$fit)
            close("the effects", got$effects, c(0, coef(want)[3:4]))
            close("the importance", got$importance,
                  abs(coef(want)[2]) * sqrt(cov.wt(d[1:600, "a", drop = FALSE], d$w[1:600], method = "ML")$cov))
        })

done()
