# The option "min_count" against lm and glm on levels that are merged beforehand.

source("test/r/common.R")

# Levels in sorted order, then "(other)" for those that have too few rows in `old`.
merge_rare <- function(x, old, least) {
    common <- sort(names(which(table(old) >= least)), method = "radix")
    factor(ifelse(x %in% common, x, "(other)"), c(common, "(other)"), paste0("=", c(common, "(other)")))
}

compare <- function(formula, least) {
    logistic <- startsWith(formula, "z")
    n <- 1500
    rows <- data.frame(id = seq_len(n), x = rnorm(n), h = sample(c("p", "q"), n, TRUE),
                       g = paste0("g", floor(runif(n)^-1.2)), k = paste0("k", rgeom(n, 0.4)))
    rows$y <- with(rows, x + (g == "g2") - 0.5 * (k == "k1") + rnorm(n))
    rows$z <- runif(n) < plogis(rows$y / 2)
    old <- rows$id <= 1200

    merged <- transform(rows, g = merge_rare(g, g[old], least), k = merge_rare(k, k[old], least), h = as_levels(h))
    fit <- if (logistic) glm(as.formula(formula), binomial, merged[old, ], control = list(epsilon = 1e-14))
           else lm(as.formula(formula), merged[old, ])

    # glm's errors are those of its last iteration but one, so start it again at its solution.
    if (logistic)
        fit <- update(fit, start = coef(fit))
    prefix <- if (logistic) "logreg" else "linreg"
    got <- ask(rows, paste(fit_call(logistic, formula, list(min_count = least)), "FILTER (WHERE id <= 1200)"),
               terms = sprintf("SELECT c.* FROM fit, %s_coefficients(model) c", prefix),
               new = sprintf("SELECT %s_predict(model, t.*) AS score FROM fit, t WHERE id > 1200 ORDER BY id", prefix))

    stopifnot(!all(rows$g[!old] %in% rows$g[old]))
    expect_same("terms", got$terms$term, names(coef(fit)))
    expect_close("coefficients", got$terms$estimate, coef(fit), 1e-7)
    expect_close("errors", got$terms$std_err, sqrt(diag(vcov(fit))), 1e-7)
    expect_close("predictions", got$new$score, predict(fit, merged[!old, ], type = "response"), 1e-7)
}

set.seed(1)
for (label in c("y", "z"))
    for (terms in c("x + g", "g + k", "g * x", "g * h + k", "g - 1", "x:g + k"))
        for (least in c(30, 100))
            test(sprintf("%s ~ %s, at least %d", label, terms, least), compare(paste(label, "~", terms), least))
done()
