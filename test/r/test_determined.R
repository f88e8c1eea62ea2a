# Intervals exist for exactly the rows that the data determine, and those agree with R's.
source("test/r/common.R")

# The bounds for the rows that are not marked for training, from a model of those that are.
bounds <- function(d, logistic, formula, options = list()) {
    call <- if (logistic) "logreg_interval(model, t.*)" else "linreg_interval(model, t.*, 0.95, 'confidence')"
    d$i <- seq_len(nrow(d))
    ask(d, paste(fit_call(logistic, formula, options), "FILTER (WHERE train)"),
        r = sprintf("SELECT low, high FROM fit, t, %s r WHERE NOT train ORDER BY i", call))$r
}

# Is each row of `new` a combination of the rows of x?
in_row_space <- function(x, new) apply(new, 1, function(row) qr(rbind(x, row))$rank == qr(x)$rank)

for (seed in 1:20)
    test(sprintf("aliased terms, seed %d", seed), {
        set.seed(seed)
        n <- 160
        d <- data.frame(train = seq_len(n) <= 100, a = rnorm(n), b = rnorm(n, 5), law = 0,
                        g = sample(c("p", "q", "r"), n, TRUE), h = sample(c("u", "v"), n, TRUE))
        d$h[d$train & d$g == "r"] <- "u"
        d$total <- d$a + 3 * d$b + (!d$train & runif(n) < 0.2) * 0.01
        d$law[!d$train & runif(n) < 0.2] <- 1
        d$y <- d$a + rnorm(n)
        x <- model.matrix(~ a + b + total + law + g * h, d)
        determined <- in_row_space(x[d$train, ], x[!d$train, ])
        stopifnot(any(determined), !all(determined))

        want <- suppressWarnings(predict(lm(y ~ a + b + total + law + g * h, d[d$train, ]), d[!d$train, ],
                                         interval = "confidence"))[, -1]
        want[!determined, ] <- NA
        formula <- "y ~ a + b + total + law + g * h"
        expect_close("linear", bounds(d, FALSE, formula), want, 1e-7)
        expect_same("robust", is.na(bounds(d, FALSE, formula, list(errors = "hc1"))$low), !determined)
        expect_same("logistic", is.na(bounds(transform(d, y = y > a), TRUE, formula)$low), !determined)
    })

test("a duration beside its start and end, as epoch seconds", {
    set.seed(1)
    d <- data.frame(train = 1:130 <= 100, opened = 1.7e9 + runif(130, 0, 3e7), y = rnorm(130))
    d$closed <- d$opened + runif(130, 0, 5000)
    d$duration <- d$closed - d$opened + 60 * (1:130 > 115)
    expect_same("NULL bounds", is.na(bounds(d, FALSE, "y ~ opened + closed + duration")$low), 101:130 > 115)
})

for (seed in 1:10)
    test(sprintf("separated levels, seed %d", seed), {
        set.seed(seed)
        n <- 300
        d <- data.frame(train = seq_len(n) <= 250, x = rnorm(n, 10), g = sample(letters[1:4], n, TRUE))
        pure <- letters[1 + seed %% 4]
        d$y <- d$g == pure | runif(n) < plogis(d$x - 10)

        # The limit of the fit is the fit to the other levels.
        m <- glm(y ~ x + g, binomial, subset(d, train & g != pure), epsilon = 1e-14)
        m <- update(m, start = coef(m))
        new <- subset(d, !train)
        link <- predict(m, transform(new, g = ifelse(g == pure, NA, g)), se.fit = TRUE)
        expect_close("bounds", bounds(d, TRUE, "y ~ x + g"),
                     plogis(link$fit + outer(link$se.fit, c(-1, 1) * qnorm(0.975))), 1e-6)
    })

done()
