# The hard cases of the _evaluate aggregates, and logreg_curve, against the same worked out in R.
source("test/r/common.R")
set.seed(2)

fields <- function(prefix, columns, from = "t, fit", call = "(model, t.*)")
    sprintf("SELECT %s FROM (SELECT part, %s_evaluate%s AS e FROM %s GROUP BY part) p ORDER BY part",
            toString(paste0("(e).", columns)), prefix, call, from)

# Compares each of the measures of each part.
expect_measures <- function(got, parts, measures) {
    want <- sapply(parts, measures)
    for (name in rownames(want))
        expect_close(name, got[[name]], want[name, ], 1e-10, 0)
}

auc <- function(y, p) (mean(rank(p)[y == 1]) - (sum(y) + 1) / 2) / sum(1 - y)

n <- 4000
d <- data.frame(id = 1:n, x = round(rnorm(n), 2), z = rnorm(n), part = sample(3, n, TRUE))
d$y <- rbinom(n, 1, plogis(d$x - 1))
scores <- "SELECT id, part, y, logreg_predict(model, t.*) AS p FROM t, fit ORDER BY id"

test("the array form, with the confusion counts", {
    counts <- c("auc", "true_positives", "false_positives", "true_negatives", "false_negatives")
    got <- ask(d, "logreg_train(y, ARRAY[x])",
               measures = fields("logreg", counts, call = "(model, y, ARRAY[x])"),
               scores = sub("t.*", "ARRAY[x]", scores, fixed = TRUE))
    expect_measures(got$measures, split(got$scores, d$part), function(s)
        with(s, setNames(c(auc(y, p), sum(y & p >= 0.5), sum(!y & p >= 0.5), sum(!y & p < 0.5),
                           sum(y & p < 0.5)), counts)))
})

test("each point of the curve", {
    got <- ask(d, fit_call(TRUE, "y ~ x"), scores = scores,
               curve = "SELECT * FROM logreg_curve((SELECT logreg_evaluate(model, t.*) FROM t, fit))")
    y <- got$scores$y
    p <- got$scores$p
    bounds <- c(Inf, got$curve$threshold)
    stopifnot(nrow(got$curve) >= 100, nrow(got$curve) <= 300, min(bounds) == min(p))
    expect_measures(got$curve, seq_len(nrow(got$curve)), function(i) {
        above <- p >= bounds[i + 1]
        band <- above & p < bounds[i]
        c(percentile = (100 * sum(p >= bounds[i])) %/% n + 1, n = sum(band),
          positives = sum(y[band]), predicted = mean(p[band]), observed = mean(y[band]),
          share = mean(above), true_positive_rate = mean(above[y == 1]),
          false_positive_rate = mean(above[y == 0]), precision = mean(y[above]),
          lift = mean(y[above]) / mean(y))
    })
})

test("a running window", {
    got <- ask(d[1:300, ], fit_call(TRUE, "y ~ x"), scores = scores,
               running = "SELECT (logreg_evaluate(model, t.*) OVER (ORDER BY id)).auc FROM t, fit")
    expect_close("auc", got$running$auc[30:300],
                 sapply(30:300, function(i) with(got$scores[1:i, ], auc(y, p))), 1e-10, 0)
})

test("a model for each part, evaluated together", {
    from <- "t JOIN (SELECT part, logreg_train(t.*, 'y ~ x') AS model FROM t GROUP BY part) fit USING (part)"
    got <- ask(d, "count(*)", all = paste("SELECT (logreg_evaluate(model, t.*)).auc FROM", from),
               scores = sub("t, fit", from, scores, fixed = TRUE))
    expect_close("auc", got$all$auc, with(got$scores, auc(y, p)), 1e-10, 0)
})

test("the log loss of scores far beyond a probability's range", {
    got <- ask(d, fit_call(TRUE, "y ~ x"), coef = "SELECT unnest((model).coef) FROM fit",
               measures = fields("logreg", "log_loss", "(SELECT part, y, 1e4 * x AS x FROM t) t, fit"))
    score <- got$coef$unnest[1] + got$coef$unnest[2] * 1e4 * d$x
    expect_close("log loss", got$measures$log_loss,
                 tapply(-plogis((2 * d$y - 1) * score, log.p = TRUE), d$part, mean), 1e-10, 0)
})

# Whichever class is positive, most of these probabilities round to 0 or 1, or else to one half.
for (scale in c(1e4, 1e100, 1e-30, 1e-100)) for (positive in 0:1)
    test(sprintf("the ranking of log odds near %g, with class %d positive", scale, positive), {
        from <- sprintf("(SELECT part, y, %g * x AS x FROM t) t, fit", scale)
        got <- ask(d, fit_call(TRUE, "y ~ x - 1", list(positive = positive)),
                   measures = fields("logreg", "auc", from),
                   curve = sprintf("SELECT * FROM logreg_curve((SELECT logreg_evaluate(model, t.*) FROM %s))", from))
        expect_close("auc", got$measures$auc, sapply(split(d, d$part), with, auc(y, x)), 1e-12, 0)
        hit <- (d$y == positive)[order(d$x, decreasing = positive == 1)]
        stopifnot(nrow(got$curve) >= 100)
        expect_close("curve", got$curve$true_positive_rate, cumsum(hit)[cumsum(got$curve$n)] / sum(hit), 1e-12)
    })

test("log odds that differ in their last bit", {
    close <- data.frame(part = 1, x = c(-50, -1, 1, 50) %x% (1 + 0:7 * 2^-52), y = rbinom(32, 1, 0.5))
    got <- ask(close, fit_call(TRUE, "y ~ offset(x)"), auc = fields("logreg", "auc",
        "t, (SELECT jsonb_populate_record(model, '{\"coef\": [0]}') AS model FROM fit) fit"))
    expect_close("auc", got$auc$auc, with(close, auc(y, x)), 1e-12, 0)
})

# The last class is too rare ever to be predicted, and one part lacks it.
d$y <- as.character(cut(d$x + rnorm(n), c(-Inf, -0.5, 0.5, Inf), letters[1:3]))
d$y[d$part > 1 & d$id %% 100 == 0] <- "d"

test("multinomial measures", {
    classes <- letters[1:4]
    columns <- c("accuracy", "precision", "recall", "f1", "log_loss", "brier", "confusion")
    got <- ask(d, fit_call(TRUE, "y ~ x + z", list(multinomial = TRUE)),
               measures = fields("logreg", columns),
               scores = sprintf("SELECT %s FROM t, fit ORDER BY id",
                                toString(sprintf("logreg_predict(model, t.*, '%s') AS %1$s", classes))))
    confusion <- function(rows)
        table(factor(d$y[rows], classes), factor(max.col(got$scores[rows, ], "first"), 1:4))
    parts <- split(1:n, d$part)
    expect_measures(got$measures, parts, function(rows) {
        m <- confusion(rows)
        p <- as.matrix(got$scores[rows, ])
        actual <- outer(d$y[rows], classes, "==")
        macro <- function(x) sum(x, na.rm = TRUE) / sum(rowSums(m) + colSums(m) > 0)
        c(accuracy = sum(diag(m)) / sum(m), precision = macro(diag(m) / colSums(m)),
          recall = macro(diag(m) / rowSums(m)), f1 = macro(2 * diag(m) / (rowSums(m) + colSums(m))),
          log_loss = -mean(log(p[actual])), brier = mean(rowSums((p - actual)^2)))
    })
    expect_close("confusion", got$measures$confusion, lapply(parts, confusion), 0)
})

test("a multinomial model that is all but certain", {
    sure <- data.frame(part = 1, x = c(-1, 1) %x% c(40, 50), y = rep(c("a", "c"), each = 2))
    from <- sprintf("(VALUES %s) t (part, x, y), fit", toString(with(sure, sprintf("(1, %g, '%s')", x, y))))
    got <- ask(d[d$y != "d", ], fit_call(TRUE, "y ~ x", list(multinomial = TRUE)),
               coef = "SELECT unnest((model).coef) FROM fit",
               measures = fields("logreg", c("log_loss", "brier"), from))
    score <- cbind(1, sure$x) %*% matrix(got$coef$unnest, 2)
    odds <- exp(score - apply(score, 1, max)) * !outer(sure$y, letters[1:3], "==")
    stopifnot(all(odds < 1e-17))
    expect_close("measures", got$measures[c("log_loss", "brier")],
                 c(mean(rowSums(odds)), mean(rowSums(odds)^2 + rowSums(odds^2))), 1e-10, 0)
})

test("R-squared of labels near 1e12", {
    d$y <- 1e12 + d$x + rnorm(n)
    got <- ask(d, fit_call(FALSE, "y ~ x"), measures = fields("linreg", c("rmse", "r2")),
               scores = "SELECT linreg_predict(model, t.*) AS fit FROM t, fit ORDER BY id")
    expect_measures(got$measures, split(cbind(d, got$scores), d$part), function(s)
        with(s, c(rmse = sqrt(mean((y - fit)^2)),
                  r2 = 1 - sum((y - fit)^2) / (var(y - 1e12) * (length(y) - 1)))))
})
done()
