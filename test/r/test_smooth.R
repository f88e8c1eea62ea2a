# Terms that tune themselves, against mgcv, lme4 and the truth behind seeded data.
source("test/r/common.R")
suppressPackageStartupMessages({ library(mgcv); library(lme4) })
set.seed(16)

prefix <- function(logistic) if (logistic) "logreg" else "linreg"
expect_at_most <- function(what, got, bound)
    if (!isTRUE(all(got <= bound))) stop(sprintf("%s is %s, above %s", what, toString(got), toString(bound)))

# The model's effects, importance, plain coefficients and statistics, and the rows' scores.
smooth_fit <- function(d, formula, logistic = FALSE, ...) {
    queries <- c(effects = "SELECT e.* FROM fit, P_effects(model) e",
                 parts = "SELECT i.* FROM fit, P_importance(model) i",
                 plain = "SELECT c.* FROM fit, P_coefficients(model) c",
                 statistics = "SELECT (model).status, P_summary(model) AS summary, s.* FROM fit, P_statistics(model) s",
                 scores = "SELECT P_predict(model, t.*) AS fitted FROM t, fit ORDER BY id")
    ask(cbind(d, id = seq_len(nrow(d))), fit_call(logistic, formula, list(...)),
        setNames(gsub("P_", paste0(prefix(logistic), "_"), queries, fixed = TRUE), names(queries)))
}

# One fit for each value of the column "run", and each one's rows of a function of the model.
in_runs <- function(d, formula, reading, logistic = FALSE, ...)
    ask(d, "1", rows = sprintf(
        "SELECT run, r.* FROM (SELECT run, %s AS model FROM t GROUP BY run) fits, %s_%s(model) r",
        fit_call(logistic, formula, list(...)), prefix(logistic), reading))$rows

draw_runs <- function(runs, n, truth, logistic = FALSE, x = runif) {
    d <- data.frame(run = rep(seq_len(runs), each = n), x = x(runs * n))
    d$y <- if (logistic) runif(runs * n) < plogis(truth(d$x)) else truth(d$x) + rnorm(runs * n)
    d
}

for (spread in c("runif", "rnorm", "rexp"))
    test(paste("a line is found in linear data from", spread), {
        d <- draw_runs(20, 1000, function(x) 3 * x, x = get(spread))
        expect_at_most("the median df", median(in_runs(d, "y ~ s(x)", "importance")$df), 1.5)
    })

for (logistic in c(FALSE, TRUE))
    test(paste("nothing is found in noise by", prefix(logistic)), {
        parts <- in_runs(draw_runs(40, 1000, function(x) 0 * x, logistic), "y ~ s(x)", "importance", logistic)
        expect_at_most("the median df", median(parts$df), 0.2)
        expect_at_most("the mean importance", mean(parts$importance), if (logistic) 0.04 else 0.02)
    })

curves <- list(wave = function(x) 2 * sin(2 * pi * x), rise = function(x) exp(2 * x) - 3,
               bumps = function(x) (0.2 * x^11 * (10 * (1 - x))^6 + 10 * (10 * x)^3 * (1 - x)^10) / 2 - 2)
for (name in names(curves))
    for (logistic in c(FALSE, TRUE))
        test(paste("the", name, "is recovered as well as by mgcv, and its bands cover it, in", prefix(logistic)), {
            truth <- curves[[name]]
            d <- draw_runs(30, if (logistic) 1500 else 400, truth, logistic)
            effects <- in_runs(d, "y ~ s(x)", "effects", logistic)
            errors <- sapply(split(d, d$run), function(rows) {
                ours <- effects[effects$run == rows$run[1], ]
                theirs <- bam(y ~ s(x, k = 20, bs = "cr"), if (logistic) binomial else gaussian, rows)
                centred <- truth(rows$x) - mean(truth(rows$x))
                at_rows <- function(values) approx(ours$value, values, rows$x)$y
                c(ours = mean((at_rows(ours$effect) - centred)^2),
                  theirs = mean((predict(theirs, type = "terms") - centred)^2),
                  covered = mean(abs(at_rows(ours$effect) - centred) <= 1.96 * at_rows(ours$std_err)))
            })
            means <- rowMeans(errors)
            message(sprintf("# error %.3f times mgcv's, coverage %.3f", sqrt(means[1] / means[2]), means[3]))
            expect_at_most("the error beside mgcv's", sqrt(means["ours"] / means["theirs"]), 1.2)
            expect_at_most("the coverage's distance from 95%", abs(means["covered"] - 0.95), 0.04)
        })

draw_table <- function(runs, n, logistic, together = 0) {
    size <- runs * n
    d <- data.frame(run = rep(seq_len(runs), each = n), a = runif(size), b = rnorm(size),
                    c = as.numeric(rpois(size, 4)), g = sample(letters[1:8], size, TRUE),
                    h = sample(c("u", "v"), size, TRUE))
    eta <- with(d, sin(6 * a) + b / 2 - (c - 4)^2 / 10 + (g < "d") - (h == "u") / 2 + together * (a - 0.5) * (h == "u"))
    d$y <- if (logistic) runif(size) < plogis(eta) else eta + rnorm(size)
    d
}

for (logistic in c(FALSE, TRUE)) {
    test(paste("no pair is added to additive data by", prefix(logistic)), {
        parts <- in_runs(draw_table(10, 3000, logistic), "y ~ s(.) - run", "importance", logistic, pairs = "auto")
        expect_same("the parts", sort(unique(parts$variable)), c("s(a)", "s(b)", "s(c)", "s(g)", "s(h)"))
    })
    test(paste("no pair is added to additive data that has fewer rows than a pair has cells by", prefix(logistic)), {
        parts <- in_runs(draw_table(20, 100, logistic), "y ~ s(.) - run", "importance", logistic, pairs = "auto")
        expect_same("the parts", sort(unique(parts$variable)), c("s(a)", "s(b)", "s(c)", "s(g)", "s(h)"))
    })
    test(paste("a true pair is found by", prefix(logistic)), {
        parts <- in_runs(draw_table(5, 3000, logistic, 4), "y ~ s(.) - run", "importance", logistic, pairs = "auto")
        expect_same("the pairs", grep(",", parts$variable, value = TRUE), rep("s(a, h)", 5))
    })
}

test("a zigzag on top of a line is found", {
    d <- data.frame(x = 1:3000 %% 60)
    truth <- d$x / 20 + 3 * (d$x %% 2)
    got <- smooth_fit(cbind(d, y = truth + rnorm(3000, sd = 0.1)), "y ~ s(x)")
    expect_at_most("the error", sqrt(mean((got$scores$fitted - truth)^2)), 0.03)
})

for (formula in c("y ~ s(b, h)", "y ~ s(b) + s(h)"))
    test(paste("a pair leaves its sides their own effects in", formula), {
        d <- draw_table(1, 2000, FALSE)
        d$y <- with(d, ifelse(h == "u", 40 + b, -b) + 3 * b + rnorm(2000, sd = 0.1))
        parts <- smooth_fit(d, formula, pairs = "auto")$parts
        expect_close("the importance", parts$importance[match(c("s(h)", "s(b)", "s(b, h)"), parts$variable)],
                     c(20, 3, 1), 0.15)
    })

test("twenty rows and five curves are fitted, and a constant column has no effect", {
    for (logistic in c(FALSE, TRUE)) {
        d <- transform(draw_table(30, 20, logistic), same = 7)
        parts <- in_runs(d, "y ~ s(.) - run", "importance", logistic)
        stopifnot(is.finite(parts$importance), parts$importance < 20, tapply(parts$df, parts$run, sum) < 19)
        expect_close("the constant's df", parts$df[parts$variable == "s(same)"], rep(0, 30), 1e-9)
    }
})

test("a threshold that separates the classes gives a finite curve", {
    got <- smooth_fit(data.frame(x = 1:200, y = 1:200 > 80), "y ~ s(x)", TRUE)
    expect_same("the status", got$statistics$status, "converged")
    expect_same("the classes", got$scores$fitted > 0.5, 1:200 > 80)
})

for (code in c(-1, 99999, 1e15))
    test(paste("the code", code, "does not spoil the curve beside it"), {
        x <- ifelse(runif(5000) < 0.2, code, 20 + 60 * runif(5000))
        truth <- ifelse(x == code, 5, sin(x / 10))
        got <- smooth_fit(data.frame(x, y = truth + rnorm(5000)), "y ~ s(x)")
        expect_at_most("the error", sqrt(mean((got$scores$fitted - truth)^2)), 0.1)
    })

test("plain terms beside a curve are as in mgcv, aliased or separated where they should be", {
    d <- transform(draw_table(1, 4000, TRUE), twice = 2 * b)
    got <- smooth_fit(d, "y ~ b + h + twice + s(a) + s(c)", TRUE)$plain
    want <- summary(gam(y ~ b + h + s(a, k = 20) + s(c), binomial, d, method = "REML"))$p.table
    expect_close("estimates", got$estimate[1:3], want[, 1], 0.02, floor = 0.2)
    expect_close("errors", got$std_err[1:3], want[, 2], 0.01)
    expect_same("the note", got$note[4], "aliased")
    d$flag <- d$y & d$c == 7
    got <- smooth_fit(d, "y ~ b + flag + s(a) + s(c)", TRUE)
    expect_same("separation", c(got$statistics$status, got$plain$note), c("separated", NA, NA, "separated"))
})

test("counts are repeated rows, and the scale of other weights does not matter", {
    for (logistic in c(FALSE, TRUE)) {
        d <- transform(draw_table(1, 600, logistic), a = round(a, 2), w = 1 + rpois(600, 1))
        fit <- function(rows, ...) smooth_fit(rows, "y ~ b + s(a) + s(g)", logistic, ...)
        same <- function(what, one, other)
            expect_close(what, one$effects[c("effect", "std_err")], other$effects[c("effect", "std_err")], 5e-3, 0.1)
        same("counts", fit(d, weights = "w", weight_type = "frequency"), fit(d[rep(1:600, d$w), ]))
        same("scale", fit(d, weights = "w", weight_type = "sampling"),
             fit(transform(d, w = 1000 * w), weights = "w", weight_type = "sampling"))
    }
})

draw_crossed <- function(n, levels, sds) {
    d <- data.frame(x = rnorm(n), w = runif(n, 0.5, 2), o = runif(n))
    d$y <- 10 + 2 * d$x + d$o + rnorm(n) / sqrt(d$w)
    for (k in seq_along(levels)) {
        level <- sample(levels[k], n, TRUE, prob = rexp(levels[k]))
        d[[letters[k]]] <- level
        d$y <- d$y + rnorm(levels[k], sd = sds[k])[level]
    }
    transform(d, between = sin(a))
}

for (seed in 1:24)
    test(paste("crossed design", seed, "is as in lmer"), {
        set.seed(seed)
        count <- 1 + seed %% 3
        d <- draw_crossed(sample(c(80, 400, 2000), 1), c(sample(6:30, 2), 4 + 60 * seed %% 7)[1:count],
                          sample(c(0, 0.2, 1, 8), count, TRUE))
        weighted <- seed %% 2 == 0
        formula <- paste("y ~", c("x", "x + between", "x + offset(o)", "0 + x + between")[1 + seed %% 4],
                         paste0("+ (1 | ", letters[1:count], ")", collapse = " "))
        d$weight <- if (weighted) d$w else 1
        control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhobeg = 0.02, rhoend = 1e-10),
                               check.conv.singular = "ignore", calc.derivs = FALSE)
        # Without an intercept, any one category can take up the mean.  Each gives a local optimum,
        # which lmer finds from a start that favours it.
        starts <- c(list(rep(1, count)), if (grepl("0 +", formula, fixed = TRUE)) asplit(0.1 + 10 * diag(count), 1))
        fits <- lapply(starts, function(start)
            lmer(as.formula(formula), d, weights = weight, control = control, start = as.numeric(start)))
        got <- if (weighted) smooth_fit(d, formula, weights = "w") else smooth_fit(d, formula)
        want <- fits[[which.min(sapply(fits, function(fit) max(abs(fixef(fit) - got$plain$estimate))))]]
        expect_close("fixed effects", got$plain$estimate, fixef(want), 1e-4, floor = 0.1)
        expect_close("their errors", got$plain$std_err, sqrt(diag(as.matrix(vcov(want)))), 1e-4)
        expect_close("sigma", got$statistics$sigma, sigma(want), 1e-4)
        for (name in letters[1:count])
            expect_close(paste("the effects of", name), got$effects$effect[got$effects$variable == sprintf("s(%s)", name)],
                         ranef(want)[[name]], 1e-4, floor = 1)
    })

for (formula in c("y ~ x + between + (1 | a)", "y ~ x + offset(o) + (1 | b) + (1 | a)"))
    test(paste(formula, "is as in lmer when the levels of a are eliminated"), {
        d <- draw_crossed(12000, c(4000, 12), c(0.7, 0.3 * grepl("| b", formula, fixed = TRUE)))
        want <- lmer(as.formula(formula), d, weights = w,
                     control = lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10), calc.derivs = FALSE))
        got <- smooth_fit(d, formula, weights = "w", covariance = FALSE)
        expect_close("fixed effects", got$plain$estimate, fixef(want), 1e-4, floor = 0.1)
        expect_close("their errors", got$plain$std_err, sqrt(diag(as.matrix(vcov(want)))), 1e-4)
        expect_close("the effects", got$effects$effect[got$effects$variable == "s(a)"], ranef(want)$a, 1e-4, floor = 1)
    })

test("eliminating levels changes neither a count model nor robust errors", {
    d <- draw_crossed(6000, 1800, 0.7)
    d <- transform(d, count = rpois(6000, exp((y - 10) / 4)), site = a %% 40)
    for (call in c("glm_fit(t.*, 'count ~ x + (1 | a)', '{\"family\": \"quasipoisson\", \"covariance\": %s}')",
                   "linreg_fit(t.*, 'y ~ x + (1 | a)', '{\"cluster\": \"site\", \"covariance\": %s}')")) {
        fit <- function(covariance)
            ask(d, sprintf(call, covariance), "SELECT (model).coef, (model).std_err[1:2] FROM fit")
        expect_close(call, fit("false"), fit("true"), 1e-3, floor = 0.01)
    }
})

test("importance is the SD of each part's contribution, with or without a penalty or a sample", {
    for (logistic in c(FALSE, TRUE))
        for (case in list(list(n = 500, "ns(a, 3) + b * h + g"), list(n = 500, "a + b * h + g", l2 = 5),
                          list(n = 70000, "a + b + g"), list(n = 70000, "poly(a, 2) + g"),
                          list(n = 2000, "b + s(a, h) + s(g)"))) {
            d <- draw_table(1, case$n, logistic, 2)
            d$id <- seq_len(case$n)
            got <- ask(d, fit_call(logistic, paste("y ~", case[[2]]), case[-(1:2)]),
                       parts = sprintf("SELECT i.* FROM fit, %s_importance(model) i ORDER BY variable COLLATE \"C\"", prefix(logistic)),
                       want = sprintf("SELECT sqrt(sum(c * c) / %d - (sum(c) / %1$d) ^ 2) AS sd FROM (
                           SELECT regexp_replace(term, '=[^:]*|(?<=\\))[0-9]+', '', 'g') AS part, sum(contribution) AS c
                           FROM t, fit, %s_explain(model, t.*) WHERE term <> '(Intercept)' GROUP BY id, 1) s
                           GROUP BY part ORDER BY part COLLATE \"C\"", case$n, prefix(logistic)))
            expect_close(case[[2]], got$parts$importance, got$want$sd, 1e-7)
        }
})

test("a ridge fit's AIC counts its effective degrees of freedom", {
    for (logistic in c(FALSE, TRUE)) {
        d <- transform(draw_table(1, 600, logistic), many = sprintf("m%03d", sample(150, 600, TRUE)))
        got <- smooth_fit(d, "y ~ a + b + many", logistic, l2 = 3, standardize = FALSE)
        x <- cbind(1, d$a, d$b, model.matrix(~ 0 + many, d))
        hessian <- crossprod(x, x * if (logistic) got$scores$fitted * (1 - got$scores$fitted) else 1)
        df <- sum(diag(solve(hessian + diag(c(0, rep(3, ncol(x) - 1))), hessian)))
        expect_close("the df in AIC", with(got$statistics, aic / 2 + log_likelihood), df + !logistic, 1e-7)
        expect_close("the parts' df", sum(got$parts$df), df - 1, 1e-7)
    }
})

done()
