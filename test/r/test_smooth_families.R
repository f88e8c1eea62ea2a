# s() terms in the families of glm_fit, against mgcv and the truth behind seeded data.
source("test/r/common.R")
suppressPackageStartupMessages(library(mgcv))

RUNS <- 16
ROWS <- 600

# Each case has its options, mgcv's family, and a way to draw responses of given means.
case <- function(options, family, draw, level = 0) list(options = options, family = family, draw = draw, level = level)
cases <- list(
    case(list(family = "poisson"), poisson, function(mean) rpois(length(mean), mean)),
    case(list(family = "quasipoisson"), quasipoisson, function(mean) 50 * rpois(length(mean), mean / 50), 5),
    case(list(family = "negative_binomial"), nb, function(mean) rnbinom(length(mean), 1.5, mu = mean), 2),
    case(list(family = "gamma"), function() Gamma("log"), function(mean) mean * rexp(length(mean)), 12),
    case(list(family = "tweedie"), function() Tweedie(1.5), function(mean) rTweedie(mean, 1.5, 40), 6),
    case(list(family = "quasibinomial"), quasibinomial, function(mean) rbinom(length(mean), 10, mean) / 10),
    case(list(family = "gaussian", link = "log"), function() gaussian("log"),
         function(mean) mean + rnorm(length(mean), sd = 1e-5), -11))

# For each run, the rows of each of these functions of its model.
in_runs <- function(d, case, formula, readings, ...)
    ask(d, "1", setNames(sprintf(
        "SELECT run, r.* FROM (SELECT run, glm_fit(t.*, '%s', '%s') AS model FROM t GROUP BY run) fits, glm_%s(model) r",
        formula, json(c(case$options, list(...))), readings), readings))

mean_at <- function(case, score) (if (case$options$family == "quasibinomial") plogis else exp)(case$level + score)

for (case in cases) {
    name <- json(case$options)
    set.seed(17)

    test(paste(name, "recovers a curve as well as mgcv, and its bands cover it"), {
        d <- data.frame(run = rep(seq_len(RUNS), each = ROWS), x = runif(RUNS * ROWS))
        truth <- function(x) sin(2 * pi * x)
        d$mean <- mean_at(case, truth(d$x))
        d$y <- as.numeric(case$draw(d$mean))
        got <- in_runs(d, case, "y ~ s(x)", c("effects", "statistics"))
        means <- rowMeans(sapply(split(d, d$run), function(rows) {
            ours <- got$effects[got$effects$run == rows$run[1], ]
            statistics <- got$statistics[got$statistics$run == rows$run[1], ]
            theirs <- do.call(gam, list(y ~ s(x, k = 20, bs = "cr"), case$family(), rows, method = "REML",
                                        mustart = rows$mean, control = list(scale.est = "pearson")))
            centred <- truth(rows$x) - mean(truth(rows$x))
            at_rows <- function(values) approx(ours$value, values, rows$x)$y
            c(ours = mean((at_rows(ours$effect) - centred)^2),
              theirs = mean((predict(theirs, type = "terms") - centred)^2),
              covered = mean(abs(at_rows(ours$effect) - centred) <= 1.96 * at_rows(ours$std_err)),
              spread = if (is.null(theirs$family$getTheta)) statistics$dispersion / theirs$sig2
                       else statistics$theta / theirs$family$getTheta(TRUE))
        }))
        message(sprintf("# error %.3f times mgcv's, coverage %.3f, dispersion or theta %.3f times mgcv's",
                        sqrt(means[1] / means[2]), means[3], means[4]))
        stopifnot(sqrt(means["ours"] / means["theirs"]) <= 1.2, abs(means["covered"] - 0.95) <= 0.04,
                  abs(means["spread"] - 1) <= 0.03)
    })

    for (together in c(0, 2))
        test(paste(name, if (together) "finds a true pair" else "adds no pair to additive data"), {
            d <- data.frame(run = rep(1:4, each = 3000), a = runif(12000), b = rnorm(12000),
                            g = sample(letters[1:8], 12000, TRUE), h = sample(c("u", "v"), 12000, TRUE))
            score <- with(d, sin(6 * a) / 2 + b / 4 + (g < "d") / 2 + together * (a - 0.5) * (h == "u"))
            d$y <- as.numeric(case$draw(mean_at(case, score)))
            parts <- in_runs(d, case, "y ~ s(.) - run", "importance", pairs = "auto")$importance
            expect_same("the pairs", grep(",", parts$variable, value = TRUE), rep("s(a, h)", if (together) 4 else 0))
        })
}

done()
