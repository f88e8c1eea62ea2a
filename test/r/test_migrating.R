# The conversions from glmnet's penalties that docs/migrating.md gives.
source("test/r/common.R")

COEF <- "SELECT (model).coef FROM fit"

glmnet_coef <- function(...) as.numeric(coef(glmnet::glmnet(..., thresh = 1e-22, maxit = 1e7)))

# The label's mean is far from 0, so that its SD and its root mean square differ severalfold.
random_rows <- function(n = 150) {
    d <- data.frame(a = rnorm(n, 3, 2), b = rnorm(n, -1, 0.5), g = sample(letters[1:3], n, TRUE))
    d$y <- 8 + d$a + 2 * d$b + (d$g == "b") + rnorm(n)
    d
}

cases <- expand.grid(logistic = c(FALSE, TRUE), intercept = c(FALSE, TRUE), standardize = c(FALSE, TRUE),
                     weighted = c(FALSE, TRUE), alpha = c(0, 0.5, 1))
for (seed in seq_len(nrow(cases))) with(cases[seed, ], {
    set.seed(seed)
    d <- random_rows()
    d$w <- if (weighted) sample(3, nrow(d), TRUE) else 1
    if (logistic)
        d$y <- rbinom(nrow(d), 1, plogis((d$y - 9) / 2))

    lambda <- if (logistic) 0.02 else 0.3
    centre <- if (intercept) weighted.mean(d$y, d$w) else 0
    s <- if (logistic) 1 else sqrt(weighted.mean((d$y - centre)^2, d$w))
    call <- fit_call(logistic, "y ~ a + b", list(
        l1 = sum(d$w) * lambda * alpha, l2 = sum(d$w) * lambda * (1 - alpha) / s,
        intercept = intercept, standardize = standardize, weights = "w"))

    test(paste("seed", seed, call), {
        want <- glmnet_coef(cbind(d$a, d$b), d$y, if (logistic) "binomial" else "gaussian", weights = d$w,
                            alpha = alpha, lambda = lambda, intercept = intercept, standardize = standardize)
        expect_close("coefficients", ask(d, call, COEF), if (intercept) want else want[-1], 1e-6, floor = 0.1)
    })
})

set.seed(1)
d <- random_rows()
ridge <- list(l2 = nrow(d) * 0.3 / sqrt(mean((d$y - mean(d$y))^2)))

test("a category is makeX's columns", {
    expect_close("coefficients", ask(d, fit_call(FALSE, "y ~ a + g", ridge), COEF),
                 glmnet_coef(glmnet::makeX(d[c("a", "g")]), d$y, alpha = 0, lambda = 0.3), 1e-6)
})

test("booleans are model.matrix's columns", {
    flags <- transform(d, is_b = g == "b", is_c = g == "c")
    expect_close("coefficients", ask(flags, fit_call(FALSE, "y ~ a + is_b + is_c", ridge), COEF),
                 glmnet_coef(model.matrix(~ a + g, d)[, -1], d$y, alpha = 0, lambda = 0.3), 1e-6)
})

done()
