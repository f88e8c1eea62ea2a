# Models and scores from elsewhere: _from_coefficients, _evaluate's options and logreg_metrics.
source("test/r/common.R")
set.seed(19)

n <- 800
d <- data.frame(id = 1:n, x = round(rnorm(n), 1), price = rexp(n) + 1, g = sample(letters[1:3], n, TRUE),
                w = sample(1:3, n, TRUE))
d$yes <- rbinom(n, 1, plogis(d$x - (d$g == "b")))
d$count <- rpois(n, d$w * exp(d$x / 2))

# The recipe in docs/importing.md.
as_json <- function(fit) {
    b <- coef(fit)
    for (v in names(fit$xlevels)) b[paste0(v, fit$xlevels[[v]][1])] <- 0
    jsonlite::toJSON(as.list(b), auto_unbox = TRUE, digits = I(17), na = "null")
}
home <- transform(d, g = factor(g, labels = paste0("=", sort(unique(g)))))
cases <- list(
    list("linreg", lm(count ~ x * g + log(price) + I(x^2), home), "{}"),
    list("logreg", glm(yes ~ g * log(price) + x, binomial, home), "{}"),
    list("glm", glm(yes ~ g + x:price, binomial("probit"), home), '{"family": "binomial", "link": "probit"}'),
    list("glm", glm(count ~ 1 + g / x, poisson, home), '{"family": "poisson"}'))
for (case in cases)
    test(paste(case[[1]], "imports", deparse(formula(case[[2]]))), {
        got <- ask(d, sprintf("(SELECT %s_from_coefficients('%s', '%s'))", case[[1]], as_json(case[[2]]), case[[3]]),
                   scores = sprintf("SELECT %s_predict((SELECT model FROM fit LIMIT 1), t.*) FROM t ORDER BY id", case[[1]]))
        expect_close("scores", got$scores, fitted(case[[2]]), 1e-12)
    })

# DeLong's variance from its definition, by comparing every pair.
reference <- function(y, p, threshold) {
    wins <- (sign(outer(p[y], p[!y], "-")) + 1) / 2
    error <- sqrt(var(rowMeans(wins)) / sum(y) + var(colMeans(wins)) / sum(!y))
    list(ks = suppressWarnings(ks.test(p[y], p[!y]))$statistic, gini = 2 * mean(wins) - 1,
         average_precision = mean(sapply(p[y], function(at) mean(y[p >= at]))), auc_std_err = error,
         auc_low = mean(wins) - qnorm(0.95) * error, auc_high = mean(wins) + qnorm(0.95) * error,
         accuracy = mean((p >= threshold) == y), brier = mean((y - p)^2),
         log_loss = -mean(dbinom(y, 1, p, log = TRUE)))
}
d$p <- plogis(d$x)
calls <- list(list("yes, p", 1:n, 0.5), list("model, t.*, '{\"threshold\": 0.3}'", 1:n, 0.3),
              list("model, t.*, '{\"weights\": \"w\"}'", rep(1:n, d$w), 0.5))
for (call in calls)
    test(sprintf("the metrics of logreg_evaluate(%s)", call[[1]]), {
        got <- ask(d, "logreg_from_coefficients(jsonb_build_object('x', max(1)), '{\"label\": \"yes\"}')",
                   row = sprintf("SELECT m.*, (e).accuracy, (e).brier, (e).log_loss
                                  FROM (SELECT logreg_evaluate(%s) AS e FROM t, fit) s, logreg_metrics(e, 0.9) m", call[[1]]))
        want <- reference(d$yes[call[[2]]] == 1, d$p[call[[2]]], call[[3]])
        for (name in names(want))
            expect_close(name, got$row[[name]], want[[name]], 1e-11)
    })

done()
