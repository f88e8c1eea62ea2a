# Inference where careless arithmetic loses every digit.
source("test/r/common.R")
set.seed(1)

# R would drop the raw timestamps as collinear, so it gets the seconds since the first one.
seconds <- rep(0:59, 5) + 0
for (logistic in c(FALSE, TRUE)) {
    test(paste("intervals on a minute of epoch timestamps,", if (logistic) "logistic" else "linear"), {
        y <- if (logistic) rbinom(300, 1, plogis(seconds / 20 - 1.5)) else seconds / 10 + rnorm(300)
        got <- ask(data.frame(id = 1:300, y, at = 1.7e9 + seconds), fit_call(logistic, "y ~ at"),
                   sprintf("SELECT i.fit, low, high FROM fit, t, %s_interval(model, t.*) i ORDER BY id",
                           if (logistic) "logreg" else "linreg"))[[1]]
        if (logistic) {
            p <- predict(glm(y ~ seconds, binomial, epsilon = 1e-14), se.fit = TRUE)
            want <- plogis(p$fit + outer(p$se.fit, qnorm(c(0.5, 0.025, 0.975))))
        } else
            want <- predict(lm(y ~ seconds), data.frame(seconds), interval = "prediction")
        expect_close("interval", got[c("fit", "low", "high")], want, 1e-5, floor = 0.1)
    })
}

# Enough rows and columns that sums are taken in float8 wherever that is safe.
for (kind in c("tame", "nearly collinear", "collinear", "collinear in the later rows")) {
    test(sprintf("a linear fit on 130 columns that are %s", kind), {
        x <- matrix(rnorm(6000 * 130), 6000)
        rows <- if (kind == "collinear in the later rows") 3001:6000 else 1:6000
        if (kind != "tame")
            x[rows, 130] <- x[rows, 1] + x[rows, 2] + (kind == "nearly collinear") * 1e-5 * x[rows, 130]
        data <- data.frame(y = drop(x %*% rnorm(130)) + rnorm(6000), x)
        got <- ask(data, fit_call(FALSE, "y"), "SELECT estimate, std_err FROM fit, linreg_coefficients(model)")[[1]]
        want <- lm(y ~ ., data)
        expect_close("coef", got$estimate, coef(want), 1e-9, floor = 0.1)
        expect_close("std_err", got$std_err, sqrt(diag(vcov(want))), 1e-9)
    })
}

# Firth's objective for each row, minimised from a start by plain iteration with short steps.
firth <- function(x, y, beta) {
    for (i in 1:3000) {
        p <- plogis(drop(x %*% beta))
        q <- qr(sqrt(dlogis(drop(x %*% beta))) * x, tol = 1e-14)
        step <- chol2inv(qr.R(q)) %*% crossprod(x, y - p + rowSums(qr.Q(q)^2) * (0.5 - p))
        beta <- beta + drop(step) / 2 / max(1, abs(step))
        if (max(abs(step)) < 1e-10)
            break
    }
    list(beta = beta, loss = -(sum(plogis((2 * y - 1) * drop(x %*% beta), log.p = TRUE)) +
                               sum(log(abs(diag(qr.R(q)))))) / length(y))
}
FIT <- "SELECT (model).status, (model).coef, (model).std_err, (model).loss FROM fit"

# Each code makes a minimum that holds its row near even odds, and one that lets it go.
for (n in c(1000, 5000, 60000)) for (slopes in list(c(1, 1), c(1, 0.5 / sqrt(n)), c(0.5, 0.5) / sqrt(n))) {
    test(sprintf("Firth's lowest minimum on %d rows with slopes %s", n, toString(signif(slopes, 2))), {
        x <- cbind(1, matrix(rnorm(2 * n), n))
        y <- rbinom(n, 1, plogis(x[, -1] %*% slopes))
        clean <- unname(coef(glm(y ~ x - 1, binomial)))
        x[n, 2] <- x[n - 1, 3] <- if (n == 5000) 1e55 else 9999999
        y[c(n, n - 1)] <- as.integer(clean[-1] > 0)
        minima <- lapply(list(c(1, 1, 1), c(1, 0, 1), c(1, 1, 0), c(1, 0, 0)),
                         function(free) firth(x, y, clean * free))
        want <- minima[[which.min(sapply(minima, `[[`, "loss"))]]
        got <- ask(data.frame(x[, -1], y), fit_call(TRUE, "y", list(firth = TRUE)), FIT)[[1]]
        expect_same("status", got$status, "converged")
        expect_close("loss", got$loss, want$loss, 1e-9)
        expect_close("coef", got$coef, want$beta, 1e-6)
    })
}

test("Firth's estimate with a heavy tail and rare levels is no worse than a plain iteration's", {
    d <- data.frame(x = exp(2.5 * rnorm(3000)), g = letters[pmin(floor(runif(3000)^-0.6), 20)])
    d$y <- rbinom(3000, 1, plogis(d$x / 2 - 5))
    x <- model.matrix(~ x + g, d)
    got <- ask(d, fit_call(TRUE, "y", list(firth = TRUE)), FIT)[[1]]
    expect_same("status", got$status, "converged")
    expect_close("a minimum", got$coef, firth(x, d$y, got$coef[[1]])$beta, 1e-6, floor = 1)
    stopifnot(got$loss <= firth(x, d$y, numeric(ncol(x)))$loss + 1e-9)
})

for (gap in 10^-c(4, 7, 9)) {
    test(sprintf("columns %g apart, beside a code and a separated level", gap), {
        d <- data.frame(a = exp(rnorm(300)), z = c(99999, rnorm(299)), g = rep(c("a", "b"), c(295, 5)))
        d$b <- d$a + gap * rnorm(300)
        d$y <- pmax(rbinom(300, 1, plogis(d$a - 1 + d$z)), d$g == "b")
        want <- suppressWarnings(glm(y ~ a + I((b - a) / gap) + z, binomial, d[2:295, ], epsilon = 1e-14))
        got <- ask(d, fit_call(TRUE, "y ~ a + b + z + g"), FIT)[[1]]
        expect_same("status", got$status, "separated")
        expect_close("loss", got$loss, deviance(want) / 600, 1e-7)
        expect_close("coef", got$coef[[1]][3:4] * c(gap, 1), coef(want)[3:4], 1e-5, floor = 1)
        expect_close("std_err", got$std_err[[1]][3:5] * c(gap, 1, 1), c(sqrt(diag(vcov(want)))[3:4], NA), 1e-5)
    })
}

# A level has one row of each class, so it has a finite estimate: midway between their scores.
for (margin in c(15, 22, 33)) {
    test(sprintf("a term that only rows with log odds of %d determine", margin), {
        x <- rnorm(200)
        y <- rbinom(200, 1, plogis(x))
        rest <- coef(glm(y ~ x, binomial, epsilon = 1e-14))
        far <- (c(margin, -margin) - 3 - rest[1]) / rest[2]
        got <- ask(data.frame(x = c(x, far), g = rep(c("a", "b"), c(200, 2)), y = c(y, 1L, 0L)),
                   fit_call(TRUE, "y"), FIT)[[1]]
        expect_same("status", got$status, "converged")
        expect_close("coef", got$coef, c(rest, 3), 1e-4, floor = 1)
        expect_close("std_err", got$std_err[[1]][3], 1 / sqrt(2 * dlogis(margin)), 1e-4)
    })
}

p_value <- function(data, logistic, options = list())
    ask(data, fit_call(logistic, "y ~ x", options),
        sprintf("SELECT p_value FROM fit, %s_coefficients(model) WHERE term = 'x'",
                if (logistic) "logreg" else "linreg"))[[1]]

for (p in 10^-c(5, 20, 100, 200, 300)) {
    for (n in c(50, 2000)) {
        test(sprintf("a t test on %d rows with p near %g", n, p), {
            x <- rnorm(n)
            noise <- residuals(lm(rnorm(n) ~ x))
            y <- unname(noise - qt(p / 2, n - 2) * coef(summary(lm(noise ~ x)))[2, 2] * x)
            expect_close("p", p_value(data.frame(x, y), FALSE), coef(summary(lm(y ~ x)))[2, 4], 1e-5, 0)
        })
    }

    # In a 2 x 2 table with counts 2c, c, c, 2c the log odds ratio is log 4, with variance 3 / c.
    test(sprintf("a z test with p near %g", p), {
        count <- floor(3 * (qnorm(p / 2) / log(4))^2)
        table <- data.frame(x = c(0, 0, 1, 1), y = c(0L, 1L, 0L, 1L), w = count * c(2, 1, 1, 2))
        expect_close("p", p_value(table, TRUE, list(weights = "w")),
                     2 * pnorm(-log(4) / sqrt(3 / count)), 1e-5, 0)
    })
}
done()
