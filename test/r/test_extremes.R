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
