# The _evaluate aggregates, per group, against the same measures worked out in R.
source("test/r/common.R")
set.seed(1)

# Few distinct features give many tied scores.
n <- 3000
d <- data.frame(x = sample(8, n, TRUE), g = sample(letters[1:3], n, TRUE), part = sample(4, n, TRUE))
eta <- 0.5 * d$x - 2.4 + (d$g == "b")

by_part <- function(prefix, columns)
    sprintf("SELECT %s FROM (SELECT part, %s_evaluate(model, t.*) AS e FROM t, fit GROUP BY part) p
             ORDER BY part", toString(paste0("(e).", columns)), prefix)

# The scores are pgfit's own, so that the measures alone are compared.
check <- function(logistic, measures) {
    prefix <- if (logistic) "logreg" else "linreg"
    columns <- names(measures(c(0, 1), c(0.2, 0.8)))
    got <- ask(d, fit_call(logistic, "y ~ x + g"), measures = by_part(prefix, columns),
               scores = sprintf("SELECT part, y, %s_predict(model, t.*) AS score FROM t, fit", prefix))
    want <- sapply(split(got$scores, got$scores$part), function(p) measures(p$y, p$score))
    for (name in columns)
        test(paste(prefix, name), expect_close(name, got$measures[[name]], want[name, ], 1e-10, 0))
}

d$y <- rbinom(n, 1, plogis(eta))
check(TRUE, function(y, p) {
    called <- p >= 0.5
    c(n = length(y), accuracy = mean(called == y), precision = mean(y[called]),
      recall = mean(called[y == 1]), f1 = 2 * sum(y[called]) / (sum(called) + sum(y)),
      log_loss = -mean(dbinom(y, 1, p, log = TRUE)), brier = mean((y - p)^2),
      auc = unname(wilcox.test(p[y == 1], p[y == 0], exact = FALSE)$statistic) / sum(y) / sum(1 - y))
})

d$y <- eta + rnorm(n)
check(FALSE, function(y, fit)
    c(n = length(y), rmse = sqrt(mean((y - fit)^2)), mae = mean(abs(y - fit)),
      r2 = 1 - sum((y - fit)^2) / sum((y - mean(y))^2)))
done()
