# Random designs against lm, glm and sandwich.
#
# Where pgfit differs from R on purpose, R is asked the equivalent question: rows with counts as
# weights are repeated, booleans are numbers, and a linear offset is taken off the label.
#
# To look into some designs alone: Rscript test/r/test_designs.R SEED...
source("test/r/common.R")

chance <- function(p) runif(1) < p

random_rows <- function(n, logistic) {
    d <- data.frame(
        id = seq_len(n), x1 = rnorm(n), x2 = rnorm(n, 50, 10), x3 = rpois(n, 3), b = runif(n) < 0.4,
        g = sample(letters[1:sample(2:4, 1)], n, TRUE), h = sample(c("u", "v", "w"), n, TRUE),
        k = sample(c(2L, 10L, 30L), n, TRUE), o = runif(n, -0.5, 0.5), site = sample(12, n, TRUE))
    d <- transform(d, total = x1 + x2, twin = toupper(g), constant = 7)
    eta <- with(d, 0.6 * x1 - 0.03 * (x2 - 50) + 0.5 * b - 0.5 * (g == "b") + o)
    d$y <- if (logistic) rbinom(n, 1, plogis(eta)) else 3 + eta + rnorm(n, sd = 1 + d$b)
    if (chance(0.4))
        for (column in sample(c("y", "x1", "x3", "b", "g", "h", "o"), 3))
            d[sample(n, 4), column] <- NA
    d
}

random_design <- function(logistic) {
    terms <- c(sample(c("x1", "x2", "x3", "b", "g", "h", "factor(k)"), sample(1:5, 1)),
               sample(c("x1:x2", "x1:g", "h:x3", "x2*h", "g*h", "g:h", "b*x1"), sample(0:2, 1)),
               if (chance(0.3)) sample(c("x1 + x2 + total", "g + twin", "constant"), 1))
    design <- list(logistic = logistic, data = random_rows(sample(120:400, 1), logistic),
                   intercept = chance(0.8), offset = chance(0.25), options = list())
    design$terms <- paste0(paste(sample(terms), collapse = " + "), if (!design$intercept) " - 1")
    design$formula <- paste0("y ~ ", design$terms, if (design$offset) " + offset(o)")

    design$counts <- chance(if (logistic) 0.6 else 0.3)
    n <- nrow(design$data)
    design$data$w <- 1
    if (chance(0.4)) {
        design$data$w <- if (design$counts) sample(0:3, n, TRUE) else rexp(n) * (runif(n) > 0.05)
        design$options$weights <- "w"
        if (design$counts)
            design$options$weight_type <- "frequency"
        design$sampling <- logistic && !design$counts
    }
    if (chance(0.2)) {
        design$options$cluster <- "site"
        if (chance(0.5))
            design$options$errors <- sample(c("hc0", "hc1"), 1)
    } else if (chance(0.4))
        design$options$errors <- sample(c("hc0", "hc1", "hc3"), 1)
    # Whole numbers are counts in a logistic fit by default, except to robust errors.
    else if (logistic)
        design$options$weight_type <- NULL
    design
}

# R's fit, on the columns that lm would keep: glm loses its rank test when converged tightly.
r_fit <- function(design) {
    used <- all.vars(as.formula(design$formula))
    d <- subset(design$data[complete.cases(design$data[used]), ], w > 0)
    if (design$counts)
        d <- transform(d[rep(seq_len(nrow(d)), d$w), ], w = 1)
    d$b <- as.numeric(d$b)
    for (column in intersect(used, c("g", "h", "k", "twin")))
        d[[column]] <- as_levels(d[[column]])
    if (!design$offset)
        d$o <- 0

    full <- model.matrix(as.formula(paste("~", sub("factor(k)", "k", design$terms, fixed = TRUE))), d)
    kept <- with(qr(full), seq_len(ncol(full)) %in% pivot[seq_len(rank)])
    x <- full[, kept, drop = FALSE]
    if (design$logistic) {
        tight <- function(...) glm(d$y ~ x - 1, binomial, weights = d$w, offset = d$o, epsilon = 1e-14, ...)
        # glm's covariance is that of its last iteration but one, so start again from the optimum.
        model <- suppressWarnings(tight(start = coef(tight())))
    } else if (design$intercept && ncol(x) > 1)
        model <- lm(d$y - d$o ~ x[, -1], weights = d$w)
    else
        model <- lm(d$y - d$o ~ x - 1, weights = d$w)
    list(model = model, data = d, x = x, kept = kept, terms = colnames(full))
}

# Separation and a leverage of 1 have tests of their own; R has no answer for them.
well_posed <- function(design, r)
    ncol(r$x) > 1 && max(hatvalues(r$model)) < 0.99 &&
        (!design$logistic || max(abs(r$model$linear.predictors)) < 10)

# The covariance that the options call for, and the degrees of freedom of tests on it.
r_covariance <- function(design, r) {
    errors <- design$options$errors
    df <- if (design$logistic) Inf else df.residual(r$model)
    if (!is.null(design$options$cluster))
        list(matrix = sandwich::vcovCL(r$model, r$data$site, if (length(errors)) toupper(errors)),
             df = length(unique(r$data$site)) - 1)
    else if (length(errors) || isTRUE(design$sampling))
        list(matrix = sandwich::vcovHC(r$model, toupper(c(errors, "hc0")[1])), df = df)
    else
        list(matrix = vcov(r$model), df = df)
}

check_coefficients <- function(design, r, got) {
    covariance <- r_covariance(design, r)$matrix
    df <- r_covariance(design, r)$df
    estimate <- std_err <- rep(NA, length(r$terms))
    estimate[r$kept] <- coef(r$model)
    std_err[r$kept] <- sqrt(diag(covariance))
    margin <- qt(0.95, df) * std_err

    expect_same("terms", got$term, r$terms)
    expect_close("estimate", got$estimate, estimate, 1e-7)
    expect_close("std_err", got$std_err, std_err, 1e-5, floor = 0)
    expect_close("statistic", got$statistic, estimate / std_err, 1e-5)
    expect_close("p_value", got$p_value, 2 * pt(-abs(estimate / std_err), df), 1e-5, floor = 1e-300)
    expect_close("conf_low", got$conf_low, estimate - margin, 1e-5)
    expect_close("conf_high", got$conf_high, estimate + margin, 1e-5)
}

check_statistics <- function(design, r, got, classical) {
    m <- r$model
    want <- list(n = length(unique(r$data$id)), rank = m$rank, df_residual = df.residual(m),
                 log_likelihood = logLik(m), aic = AIC(m), bic = BIC(m))
    if (design$logistic) {
        null <- deviance(suppressWarnings(
            glm(if (design$intercept) y ~ 1 else y ~ 0, binomial, r$data, w, offset = o)))
        # glm rounds the weights in its likelihood, though not in its deviance.
        if (isTRUE(design$sampling))
            want[c("log_likelihood", "aic", "bic")] <-
                deviance(m) * c(-0.5, 1, 1) + m$rank * c(0, 2, log(nrow(r$data)))
        want <- c(want, deviance = deviance(m), null_deviance = null,
                  pseudo_r2 = 1 - deviance(m) / null)
    } else {
        s <- summary(m)
        f <- unname(s$fstatistic)
        want <- c(want, r2 = s$r.squared, adjusted_r2 = s$adj.r.squared, sigma = s$sigma)
        if (!classical) {
            v <- r_covariance(design, r)
            tested <- if (design$intercept) -1 else TRUE
            b <- coef(m)[tested]
            regular <- is.null(design$options$cluster) || length(b) <= v$df
            f <- c(if (regular) b %*% solve(v$matrix[tested, tested], b) / length(b) else NA, length(b), v$df)
        }
        want <- c(want, f_statistic = f[1])
        expect_close("f_p_value", got$f_p_value, pf(f[1], f[2], f[3], lower.tail = FALSE), 1e-5,
                     floor = 1e-300)
    }
    for (name in names(want))
        expect_close(name, got[[name]], want[[name]], 1e-5)
}

# `got` has a row for each of the training rows numbered `rows`.
check_intervals <- function(design, r, rows, got) {
    p <- predict(r$model, se.fit = TRUE)
    se <- if (design$logistic) p$se.fit else sqrt(rowSums(r$x %*% vcov(r$model) * r$x))
    around <- function(centre, margin) cbind(centre, centre - margin, centre + margin)[rows, ]
    if (design$logistic)
        return(expect_close("interval", got$confidence, plogis(around(p$fit, qnorm(0.95) * se)), 1e-5))

    t <- qt(0.95, p$df)
    expect_close("confidence interval", got$confidence, around(p$fit + r$data$o, t * se), 1e-5)
    expect_close("prediction interval", got$prediction,
                 around(p$fit + r$data$o, t * sqrt(se^2 + p$residual.scale^2)), 1e-5)
}

seeds <- as.integer(commandArgs(trailingOnly = TRUE))
for (seed in if (length(seeds)) seeds else 1:400) {
    set.seed(seed)
    repeat {
        design <- random_design(logistic = seed %% 2 == 0)
        r <- r_fit(design)
        if (well_posed(design, r))
            break
    }
    call <- fit_call(design$logistic, design$formula, design$options)

    test(paste("seed", seed, call), {
        prefix <- if (design$logistic) "logreg" else "linreg"
        rows <- which(!duplicated(r$data$id))[1:3]
        scored <- function(columns)
            sprintf("SELECT %s FROM fit, t WHERE id IN (%s) ORDER BY id",
                    columns, toString(r$data$id[rows]))
        got <- ask(
            design$data, call,
            status = "SELECT (model).status FROM fit",
            coefficients = sprintf("SELECT c.* FROM fit, %s_coefficients(model, 0.9) c", prefix),
            statistics = sprintf("SELECT s.* FROM fit, %s_statistics(model) s", prefix),
            intervals = scored(
                if (design$logistic) "logreg_interval(model, t.*, 0.9) AS confidence"
                else "linreg_interval(model, t.*, 0.9, 'confidence') AS confidence,
                      linreg_interval(model, t.*, 0.9) AS prediction"))
        classical <- is.null(c(design$options$errors, design$options$cluster)) && !isTRUE(design$sampling)

        expect_same("status", got$status, "converged")
        check_coefficients(design, r, got$coefficients)
        check_statistics(design, r, got$statistics, classical)
        if (classical)
            check_intervals(design, r, rows, lapply(got$intervals, `[`, c("fit", "low", "high")))
    })
}
done()
