# Lasso, elastic-net and multinomial fits against glmnet, nnet and their optimality conditions.
source("test/r/common.R")

FIELDS <- "SELECT (model).status, (model).coef, (model).std_err FROM fit"

# Correlated columns on different scales, of which only the first few matter.
random_features <- function(n, p) {
    z <- matrix(rnorm(n * p), n) + 0.5 * rnorm(n)
    x <- sweep(z + rep(rnorm(p), each = n), 2, exp(rnorm(p, sd = 0.7)), "*")
    colnames(x) <- paste0("x", seq_len(p))
    list(x = x, signal = z[, 1:3])
}

# At the optimum, the pull of the data on a term equals l1, or is less if the term is zero.
# `beta` has the intercept first; `scale` takes the others to the units that are penalised.
expect_optimal <- function(x, w, residual, beta, scale, l1, l2) {
    beta <- beta[-1] * scale
    pull <- drop(crossprod(scale(x, scale = scale), w * residual)) - l2 * beta
    excess <- ifelse(beta == 0, pmax(abs(pull) - l1, 0), pull - l1 * sign(beta))
    expect_close("optimality", c(sum(w * residual), excess) / sum(w), rep(0, length(beta) + 1), 1e-8, 1)
}

for (seed in 1:80) {
    set.seed(seed)
    logistic <- seed %% 2 == 0
    n <- sample(100:300, 1)
    features <- random_features(n, sample(c(5, 12, 40), 1))
    x <- features$x
    d <- data.frame(x, w = if (runif(1) < 0.4) sample(3, n, TRUE) else 1)
    eta <- drop(features$signal %*% c(1, -0.7, 0.4))
    d$y <- if (logistic) rbinom(n, 1, plogis(eta)) else eta + rnorm(n)

    # glmnet scales a linear label to SD 1 before it applies the L2 penalty.
    if (!logistic)
        d$y <- d$y / weighted_sd(d$y, d$w)

    alpha <- sample(c(1, 1, 0.5, 0.1), 1)
    lambda <- 10^runif(1, -2.7, -1)
    options <- list(l1 = sum(d$w) * lambda * alpha, l2 = sum(d$w) * lambda * (1 - alpha),
                    standardize = runif(1) < 0.5, weights = "w")

    # With every level of a category kept, only an L2 penalty makes the optimum unique.
    if (alpha < 1) {
        d$g <- sample(letters[1:3], n, TRUE)
        x <- cbind(x, model.matrix(~ g - 1, d))
    }
    call <- fit_call(logistic, "y ~ .", options)

    test(paste("seed", seed, call), {
        got <- ask(d, call, FIELDS)[[1]]
        beta <- got$coef[[1]]
        want <- as.numeric(coef(glmnet::glmnet(
            x, d$y, if (logistic) "binomial" else "gaussian", weights = d$w, alpha = alpha,
            lambda = lambda, standardize = options$standardize, thresh = 1e-22, maxit = 1e7)))
        eta <- drop(cbind(1, x) %*% beta)
        scale <- if (options$standardize) apply(x, 2, weighted_sd, d$w) else rep(1, ncol(x))

        expect_same("status", got$status, "converged")
        expect_close("coefficients", beta, want, 1e-5, floor = 0.1)
        expect_same("zeros", beta == 0, want == 0)
        expect_optimal(x, d$w, d$y - if (logistic) plogis(eta) else eta, beta, scale,
                       options$l1, options$l2)
    })
}

softmax <- function(eta) exp(eta) / rowSums(exp(eta))

for (seed in 1:30) {
    set.seed(seed)
    n <- sample(300:500, 1)
    classes <- sample(3:5, 1)
    features <- random_features(n, sample(3:6, 1))
    x <- features$x
    chances <- softmax(features$signal %*% matrix(rnorm(3 * classes, sd = 0.5), 3))
    d <- data.frame(x, w = if (seed %% 2 == 0) sample(3, n, TRUE) else 1,
                    y = letters[apply(chances, 1, function(p) sample(classes, 1, prob = p))])
    residuals <- function(beta) model.matrix(~ y - 1, d) - softmax(cbind(1, x) %*% t(beta))

    test(paste("multinomial, seed", seed), {
        got <- ask(d, fit_call(TRUE, "y ~ .", list(multinomial = TRUE, weights = "w")), FIELDS)[[1]]
        beta <- got$coef[[1]]
        m <- nnet::multinom(y ~ x, d, w, reltol = 1e-16, maxit = 10000, Hess = TRUE, trace = FALSE)

        expect_same("status", got$status, "converged")
        expect_close("coefficients", beta, rbind(0, coef(m)), 1e-5, floor = 1)
        expect_close("std_err", got$std_err[[1]][-1, ], summary(m)$standard.errors, 1e-5, floor = 0)
        for (class in seq_len(classes))
            expect_optimal(x, d$w, residuals(beta)[, class], beta[class, ], rep(1, ncol(x)), 0, 0)
    })

    test(paste("multinomial elastic net, seed", seed), {
        penalty <- sum(d$w) * 0.01
        options <- list(multinomial = TRUE, weights = "w", l1 = penalty, l2 = penalty)
        beta <- ask(d, fit_call(TRUE, "y ~ .", options), FIELDS)[[1]]$coef[[1]]
        m <- glmnet::glmnet(x, d$y, "multinomial", weights = d$w, alpha = 0.5, lambda = 0.02,
                            thresh = 1e-22, maxit = 1e7)
        want <- t(sapply(coef(m), as.numeric))

        # Adding one number to every intercept changes nothing.
        expect_close("slopes", beta[, -1], want[, -1], 1e-5, floor = 0.1)
        expect_close("intercepts", diff(beta[, 1]), diff(want[, 1]), 1e-5, floor = 1)
        for (class in seq_len(classes))
            expect_optimal(x, d$w, residuals(beta)[, class], beta[class, ],
                           apply(x, 2, weighted_sd, d$w), penalty, penalty)
    })
}

set.seed(1)
features <- random_features(200, 10)
eta <- drop(features$signal %*% c(1, -0.7, 0.4))
for (logistic in c(FALSE, TRUE)) for (penalty in c("l1", "l2")) {
    d <- data.frame(features$x, y = if (logistic) rbinom(200, 1, plogis(eta)) else eta + rnorm(200))
    fit <- function(rows, value)
        ask(d[rows, ], fit_call(logistic, "y ~ .", setNames(list(value), penalty)),
            "SELECT (model).coef, (model).extra -> 'cv' AS cv FROM fit")[[1]]
    name <- paste(if (logistic) "logistic" else "linear", penalty, "by cross-validation:")

    test(paste(name, "the model is the fit at the best point of the curve"), {
        got <- fit(1:200, "cv")
        expect_close("chosen", got$cv$chosen, got$cv$values[[1]][which.min(got$cv$loss[[1]])], 1e-12, 0)
        expect_close("coefficients", got$coef, fit(1:200, got$cv$chosen)$coef, 1e-7)
    })
    test(paste(name, "row order does not matter"),
         expect_close("chosen", fit(sample(200), "cv")$cv$chosen, fit(1:200, "cv")$cv$chosen, 1e-9, 0))
    test(paste(name, "many duplicates call for a small penalty"), {
        cv <- fit(rep(1:200, 25), "cv")$cv
        stopifnot(cv$chosen < median(cv$values[[1]]))
    })
}

# With so little noise, the best penalty is next to none, far below the usual grid.
for (penalty in c("l1", "l2")) for (ratio in c(2e4, 1e9)) {
    test(sprintf("%s by cross-validation keeps an effect %g times smaller than another", penalty, ratio), {
        d <- data.frame(x = rnorm(200), z = rnorm(200))
        d$y <- ratio * d$x + d$z + 0.01 * rnorm(200)
        got <- ask(d, fit_call(FALSE, "y ~ .", setNames(list("cv"), penalty)), FIELDS)[[1]]
        expect_same("status", got$status, "converged")
        expect_close("difference from lm", got$coef[[1]] - coef(lm(y ~ ., d)), c(0, 0, 0), 0.005, floor = 1)
    })
}

# All the signal is in the difference of two columns, which any ordinary penalty hides.
for (penalty in c("l1", "l2")) for (logistic in c(FALSE, TRUE)) {
    test(sprintf("%s by cross-validation finds a small difference, %s", penalty,
                 if (logistic) "logistic" else "linear"), {
        signal <- rnorm(2000)
        d <- data.frame(a = rnorm(2000))
        d$b <- d$a + 2e-4 * signal
        d$y <- if (logistic) rbinom(2000, 1, plogis(d$a + 2 * signal)) else d$a + 2 * signal + rnorm(2000)
        got <- ask(d, fit_call(logistic, "y ~ .", setNames(list("cv"), penalty)), FIELDS)[[1]]
        want <- glm(y ~ ., if (logistic) binomial else gaussian, d)
        expect_close("slopes", got$coef[[1]][-1], coef(want)[-1], 0.05)
    })
}
done()
