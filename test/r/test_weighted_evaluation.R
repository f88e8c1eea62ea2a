# The _evaluate aggregates under weights that are not counts, against the same worked out in R.
source("test/r/common.R")
set.seed(3)

n <- 1500
d <- data.frame(id = 1:n, x = round(rnorm(n), 2))
d$yes <- rbinom(n, 1, plogis(d$x - 0.5))
d$class <- as.character(cut(d$x + rnorm(n), c(-Inf, -0.5, 0.5, Inf), letters[1:3]))
d$amount <- 1e9 + d$x + rnorm(n)

# The models are trained with weights of 1, so that each case differs only in the evaluation.
d$w <- 1
cases <- list(fractional = rexp(n), huge = round(runif(n) * 1e30), tiny = runif(n, 1, 9) * 1e-30,
              `of every magnitude` = 10^runif(n, -30, 30),
              `heavy for one class` = runif(n, 1, 9) * ifelse(d$yes == 1, 1e25, 1e-25))
rows <- "(SELECT x, yes, class, amount, v AS w FROM t) t, fit"
measures <- function(prefix) sprintf("SELECT (e).* FROM (SELECT %s_evaluate(model, t.*) AS e FROM %s) s", prefix, rows)

expect_measures <- function(got, want)
    for (name in names(want))
        expect_close(name, got[[name]], want[[name]], 1e-11, 0)

for (case in names(cases)) {
    w <- d$v <- cases[[case]]

    test(paste("two classes, with weights that are", case), {
        got <- ask(d, fit_call(TRUE, "yes ~ x", list(weights = "w")), measures = measures("logreg"),
                   scores = "SELECT logreg_predict(model, t.*) AS p FROM t, fit ORDER BY id",
                   curve = sprintf("SELECT * FROM logreg_curve((SELECT logreg_evaluate(model, t.*) FROM %s))", rows))
        y <- d$yes == 1
        p <- got$scores$p
        called <- p >= 0.5
        expect_measures(got$measures, list(
            n = n, accuracy = weighted.mean(called == y, w), precision = weighted.mean(y, w * called),
            recall = weighted.mean(called, w * y), f1 = 2 * sum(w[y & called]) / sum(w * (y + called)),
            log_loss = -weighted.mean(dbinom(y, 1, p, log = TRUE), w), brier = weighted.mean((y - p)^2, w),
            auc = weighted.mean((sign(outer(p[y], p[!y], "-")) + 1) / 2, outer(w[y], w[!y])),
            true_positives = NA, false_positives = NA, true_negatives = NA, false_negatives = NA,
            confusion = NA))

        bounds <- c(Inf, got$curve$threshold)
        stopifnot(min(bounds) == min(p))
        expect_measures(got$curve, data.frame(t(sapply(seq_len(nrow(got$curve)), function(i) {
            above <- p >= bounds[i + 1]
            band <- above & p < bounds[i]
            c(n = NA, positives = NA, percentile = min(floor(100 * weighted.mean(p >= bounds[i], w)) + 1, 100),
              predicted = weighted.mean(p, w * band), observed = weighted.mean(y, w * band),
              share = weighted.mean(above, w), true_positive_rate = weighted.mean(above, w * y),
              false_positive_rate = weighted.mean(above, w * !y), precision = weighted.mean(y, w * above),
              lift = weighted.mean(y, w * above) / weighted.mean(y, w))
        }))))
    })

    test(paste("three classes, with weights that are", case), {
        classes <- letters[1:3]
        got <- ask(d, fit_call(TRUE, "class ~ x", list(weights = "w", multinomial = TRUE)),
                   measures = measures("logreg"),
                   scores = sprintf("SELECT %s FROM t, fit ORDER BY id",
                                    toString(sprintf("logreg_predict(model, t.*, '%s') AS %1$s", classes))))
        p <- as.matrix(got$scores)
        actual <- outer(d$class, classes, "==")
        m <- xtabs(w ~ d$class + max.col(p, "first"))
        expect_measures(got$measures, list(
            n = n, confusion = NA, accuracy = sum(diag(m)) / sum(m), precision = mean(diag(m) / colSums(m)),
            recall = mean(diag(m) / rowSums(m)), f1 = mean(2 * diag(m) / (rowSums(m) + colSums(m))),
            log_loss = -weighted.mean(log(rowSums(p * actual)), w),
            brier = weighted.mean(rowSums((p - actual)^2), w)))
    })

    test(paste("linear, with weights that are", case), {
        got <- ask(d, fit_call(FALSE, "amount ~ x", list(weights = "w")), measures = measures("linreg"),
                   scores = "SELECT linreg_predict(model, t.*) AS fit FROM t, fit ORDER BY id")
        error <- d$amount - got$scores$fit
        y <- d$amount - 1e9
        expect_measures(got$measures, list(
            n = n, rmse = sqrt(weighted.mean(error^2, w)), mae = weighted.mean(abs(error), w),
            r2 = 1 - sum(w * error^2) / sum(w * (y - weighted.mean(y, w))^2)))
    })
}

test("R-squared is that of lm(), though the first row is far away and weighs next to nothing", {
    d <- data.frame(x = c(0, d$x), y = c(1e18, d$amount - 1e9), v = c(1e-30, cases$fractional * 1e10))
    d$w <- d$v * (d$y < 1e18)
    got <- ask(d, fit_call(FALSE, "y ~ x", list(weights = "w")),
               r2 = "SELECT (linreg_evaluate(model, t.*)).r2 FROM (SELECT x, y, v AS w FROM t) t, fit")
    expect_close("r2", got$r2$r2, summary(lm(y ~ x, d, weights = v))$r.squared, 1e-10, 0)
})
done()
