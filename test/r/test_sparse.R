# Fits of the sparse solver against glmnet.  With so low a limit on square matrices, no other applies.
source("test/r/common.R")
Sys.setenv(PGOPTIONS = paste(Sys.getenv("PGOPTIONS"), "-c pgfit.max_terms=20"))

# Each has glmnet's name for the family, the aggregate, its options, and a response at a score.
FAMILIES <- list(
    list("gaussian", "linreg_fit", list(), function(eta) eta + rnorm(length(eta))),
    list("binomial", "logreg_train", list(), function(eta) rbinom(length(eta), 1, plogis(eta))),
    list("poisson", "glm_fit", list(family = "poisson"), function(eta) rpois(length(eta), exp(eta / 2))),
    list("multinomial", "logreg_train", list(multinomial = TRUE),
         function(eta) findInterval(eta + rlogis(length(eta)), c(-1, 1))))

for (seed in 1:24) {
    set.seed(seed)
    family <- setNames(FAMILIES[[1 + seed %% 4]], c("name", "aggregate", "options", "draw"))
    n <- 600
    g <- sample(150, n, TRUE, prob = 1 / (1:150))
    h <- sample(40, n, TRUE)
    d <- data.frame(a = rnorm(n), b = 20 + rexp(n), g = sprintf("g%03d", g), h = sprintf("h%02d", h),
                    w = if (runif(1) < 0.5) sample(3, n, TRUE) else 1, shift = 0)
    if (family$name != "multinomial" && runif(1) < 0.5)
        d$shift <- runif(n)
    d$y <- family$draw(d$a - (d$b - 21) / 2 + rnorm(150)[g] + rnorm(40)[h] / 2 + d$shift)

    # glmnet scales a linear label, less its offset, to SD 1 before it applies the L2 penalty.
    if (family$name == "gaussian")
        d[c("y", "shift")] <- d[c("y", "shift")] / weighted_sd(d$y - d$shift, d$w)

    # With every level of a category kept, only an L2 penalty makes the optimum unique.
    alpha <- sample(c(0, 0.3, 0.9), 1)
    lambda <- 10^runif(1, -2.5, -1.5)
    options <- c(family$options, list(l1 = sum(d$w) * lambda * alpha, l2 = sum(d$w) * lambda * (1 - alpha),
                                      standardize = runif(1) < 0.5, weights = "w"))
    has_offset <- any(d$shift != 0)
    call <- sprintf("%s(t.*, 'y ~ a + b + g + h%s', '%s')", family$aggregate,
                    if (has_offset) " + offset(shift)" else "", json(options))

    test(paste("seed", seed, call), {
        got <- ask(d, call, "SELECT (model).status, (model).coef FROM fit")[[1]]
        x <- cbind(d$a, d$b, model.matrix(~ g - 1, d), model.matrix(~ h - 1, d))
        m <- glmnet::glmnet(x, d$y, family$name, weights = d$w, offset = if (has_offset) d$shift,
                            alpha = alpha, lambda = lambda * c(4, 2, 1), standardize = options$standardize,
                            thresh = 1e-20, maxit = 1e5)
        want <- if (is.list(coef(m))) t(sapply(coef(m), function(path) path[, 3])) else coef(m)[, 3]
        want <- unname(want)

        expect_same("status", got$status, "converged")
        expect_close("coefficients", got$coef[[1]], want, 1e-6, floor = 1)
        expect_same("zeros", c(got$coef[[1]] == 0), c(want == 0))
    })
}
done()
