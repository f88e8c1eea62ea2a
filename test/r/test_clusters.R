# Clustered errors on one to four columns, against sandwich, and against fixest if it is installed.
source("test/r/fixest.R")
source("test/r/common.R")
suppressPackageStartupMessages(library(sandwich))

# Clusters of uneven sizes, with ids of several types.  Each column adds to x and to the noise.
draw <- function(n, sizes, nlevels = 3) {
    ids <- lapply(sizes, function(size) as.integer(ceiling(size * runif(n)^1.5)))
    shock <- function() Reduce(`+`, Map(function(id, size) rnorm(size)[id], ids, sizes)) / 3
    d <- data.frame(x = 5 + rnorm(n) + shock(), v = rexp(n), g = as_levels(sprintf("k%03d", sample(nlevels, n, TRUE))),
                    w = as.numeric(sample(4, n, TRUE)))
    score <- 0.4 * (d$x - 5) - 0.3 * d$v + shock()
    cbind(d, y = score + rnorm(n), z = runif(n) < plogis(score), count = rpois(n, exp(score)),
          a = paste("Firm", ids[[1]]), b = ids[[2]], c = ids[[3]] + 0.5, e = ids[[4]] %% 2 == 0)
}

# vcovCL takes minutes on many terms or clusters.  This is the same for one or two columns of ids.
large_vcovCL <- function(fit, clusters) {
    scores <- estfun(fit)
    ids <- lapply(clusters, function(id) match(id, id))
    meat <- function(id) crossprod(rowsum(scores, id, reorder = FALSE))
    total <- meat(ids[[1]])
    if (length(ids) == 2)
        total <- total + meat(ids[[2]]) - meat(ids[[1]] + as.numeric(nobs(fit)) * ids[[2]])
    inverse <- bread(fit) / nobs(fit)
    covariance <- inverse %*% total %*% inverse
    if (length(ids) == 2)
        covariance[] <- with(eigen(covariance, TRUE), vectors %*% (pmax(values, 0) * t(vectors)))
    covariance
}

# sandwich would give each grouping its own G / (G - 1), where fixest gives all the smallest.
covariance_in_r <- function(fit, clusters, fix = TRUE) {
    fewest <- min(sapply(clusters, function(id) length(unique(id))))
    correction <- if (inherits(fit, "glm")) 1 else (nobs(fit) - 1) / df.residual(fit)
    covariance <- if (nobs(fit) < 5000) vcovCL(fit, clusters, type = "HC0", cadjust = FALSE, multi0 = FALSE, fix = fix)
                  else large_vcovCL(fit, clusters)
    structure(covariance * correction * fewest / (fewest - 1), df = fewest - 1)
}

needs_repair <- function(fit, clusters) {
    covariance <- covariance_in_r(fit, clusters, FALSE)
    scales <- sqrt(abs(diag(covariance)))
    min(eigen(covariance / outer(scales, scales))$values) < -1e-3
}

families <- list(
    linear = list(label = "y", prefix = "linreg", train = "linreg_fit"),
    logistic = list(label = "z", prefix = "logreg", train = "logreg_train", family = binomial()),
    poisson = list(label = "count", prefix = "glm", train = "glm_fit", family = poisson(),
                   options = list(family = "poisson")))

fit_in_r <- function(kind, terms, d) {
    formula <- as.formula(paste(kind$label, "~", terms))
    if (is.null(kind$family))
        return(lm(formula, d, weights = w))

    # The second fit starts at the optimum, so its working weights are those of the estimates.
    first <- glm(formula, kind$family, d, weights = w, epsilon = 1e-13)
    glm(formula, kind$family, d, weights = w, start = coef(first))
}

fit_in_sql <- function(kind, terms, d, columns, ...) {
    options <- c(kind$options, list(cluster = I(columns)), if (any(d$w != 1)) list(weights = "w"))
    ask(transform(d, g = sub("=", "", g)), sprintf("%s(t.*, '%s ~ %s', '%s')", kind$train, kind$label, terms, json(options)),
        terms = sprintf("SELECT c.* FROM fit, %s_coefficients(model) c", kind$prefix),
        statistics = sprintf("SELECT s.* FROM fit, %s_statistics(model) s", kind$prefix), ...)
}

# Compares the errors and the tests, and for a linear fit the F test.  Returns R's fit.
compare <- function(kind, terms, d, columns, tolerance = 1e-7) {
    want <- fit_in_r(kind, terms, d)
    covariance <- covariance_in_r(want, d[columns], length(columns) > 1)
    got <- fit_in_sql(kind, terms, d, columns)
    order <- match(got$terms$term, names(coef(want)))
    errors <- sqrt(diag(covariance))

    expect_close("the errors", got$terms$std_err, errors[order], tolerance, 0)
    expect_close("the p-values", got$terms$p_value,
                 2 * pt(-abs(coef(want) / errors), attr(covariance, "df"))[order], 100 * tolerance)
    tested <- names(errors) != "(Intercept)"
    if (is.null(kind$family) && rcond(cov2cor(covariance)) > 1e-9)
        expect_close("F", got$statistics$f_statistic,
                     coef(want)[tested] %*% solve(covariance[tested, tested], coef(want)[tested]) / sum(tested),
                     100 * tolerance)
    invisible(want)
}

for (name in names(families)) for (nways in 1:4) for (seed in 1:2)
    test(sprintf("%s, %d ways, seed %d", name, nways, seed), {
        set.seed(10 * nways + seed)
        d <- draw(1500, c(120, 40, 25, 9))
        if (seed == 1)
            d$w <- 1
        compare(families[[name]], c("x + v + g", "0 + g + x * v")[seed], d, c("a", "b", "c", "e")[1:nways])
    })

for (name in names(families)) for (terms in c("x + v + g", "0 + x + g", "big + small + g"))
    test(sprintf("%s, %s: few clusters need a repair", name, terms), {
        set.seed(3)
        d <- draw(900, c(4, 5, 3, 2), nlevels = 7)
        fit <- compare(families[[name]], terms, transform(d, big = 100 * x, small = v / 100), c("a", "b"), 1e-6)
        stopifnot(needs_repair(fit, d[c("a", "b")]))
    })

test("a repaired covariance gives the intervals", {
    set.seed(3)
    d <- draw(900, c(4, 5, 3, 2), nlevels = 7)
    want <- fit_in_r(families$linear, "x + v + g", d)
    covariance <- covariance_in_r(want, d[c("a", "b")])
    rows <- model.matrix(want)
    got <- fit_in_sql(families$linear, "x + v + g", cbind(d, id = seq_len(nrow(d))), c("a", "b"),
                      intervals = "SELECT i.* FROM fit, t, linreg_interval(model, t.*, 0.95, 'confidence') i ORDER BY id")
    expect_close("the upper limits", got$intervals$high,
                 fitted(want) + qt(0.975, attr(covariance, "df")) * sqrt(rowSums(rows %*% covariance * rows)), 1e-7)
})

test("a column that is nested in another changes nothing", {
    set.seed(4)
    d <- transform(draw(900, c(4, 60, 3, 2), nlevels = 7), c = b %/% 10)
    want <- covariance_in_r(fit_in_r(families$linear, "x + v + g", d), d["c"], FALSE)
    expect_close("the errors", fit_in_sql(families$linear, "x + v + g", d, c("b", "c"))$terms$std_err,
                 sqrt(diag(want)), 1e-9)
})

# Forty levels make the gradients sparse.  With over 512 terms, the variances are quadratic forms.
for (case in list(list("linear", "x + v + g", 40, c("a", "b", "c")), list("poisson", "x + v * g", 40, "b"),
                  list("linear", "x + v + g", 530, "a"), list("linear", "0 + g + x", 530, "a"),
                  list("linear", "x + v + g", 530, "c"), list("linear", "x + g", 270, c("a", "b"))))
    test(sprintf("%s, %s with %d levels, by %s", case[[1]], case[[2]], case[[3]], toString(case[[4]])), {
        set.seed(5)
        compare(families[[case[[1]]]], case[[2]], draw(if (case[[3]] > 40) 5000 else 1500, c(2500, 90, 60, 2), case[[3]]), case[[4]])
    })

# The rows spill, and the gradients of the finer groupings take several readings.
Sys.setenv(PGOPTIONS = paste(Sys.getenv("PGOPTIONS"), "-c pgfit.work_mem=1MB"))
for (nlevels in c(20, 40))
    test(sprintf("more clusters than fit in memory, with %d levels", nlevels), {
        set.seed(6)
        compare(families$linear, "x + v + g", draw(if (nlevels == 20) 4e4 else 11e4, c(2e5, 300, 2, 2), nlevels),
                c("a", "b"))
    })

# A category that is nested in any cluster column takes no degrees of freedom from the correction.
for (columns in list(c("a", "b"), c("b", "c"), c("c", "region"), c("c", "b", "a")))
    test(paste("absorbed effects, by", toString(columns)), {
        set.seed(7)
        d <- draw(3000, c(90, 30, 25, 2))
        d$region <- as.integer(factor(d$a)) %/% 5L
        dummies <- lm(y ~ x + v + factor(a) + factor(b), d, weights = w)
        nested <- (length(unique(d$a)) - 1) * any(c("a", "region") %in% columns) +
                  (length(unique(d$b)) - 1) * ("b" %in% columns)
        want <- diag(covariance_in_r(dummies, d[columns], FALSE))[2:3] * df.residual(dummies) /
                (df.residual(dummies) + nested)
        errors <- function(kind) with(fit_in_sql(kind, "x + v | a + b", d, columns)$terms, std_err[term %in% c("x", "v")])

        expect_close("against dummies", errors(families$linear), sqrt(want), 1e-7)
        if (has_fixest)
            expect_close("against fixest", errors(families$linear),
                         fixest::se(fixest::feols(y ~ x + v | a + b, d, weights = ~w, cluster = d[columns])), 1e-6)
    })
note_if_fixest_is_absent()

done()
