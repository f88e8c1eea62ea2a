# Absorbed effects on seeded panels, against R's fits with dummies and against fixest.
source("test/r/fixest.R")
source("test/r/common.R")

# Each layout gives the rows their workers and firms, and says what is absorbed.
layouts <- list(
    one_way = function(n) list(worker = sample(n / 8, n, TRUE, rexp(n / 8)), firm = sample(12, n, TRUE), absorbed = "worker"),
    unbalanced = function(n) list(worker = sample(n / 8, n, TRUE, rexp(n / 8)), firm = sample(15, n, TRUE, rexp(15)^2),
                                  absorbed = c("worker", "firm", "year")),
    nested = function(n) {
        worker <- sample(n / 8, n, TRUE)
        list(worker = worker, firm = worker %% 13, absorbed = c("firm", "worker", "year"))
    },
    disconnected = function(n) {
        worker <- sample(n / 8, n, TRUE)
        list(worker = worker, firm = 10 * (worker %% 3) + sample(4, n, TRUE), absorbed = c("worker", "firm"))
    },
    combined = function(n) list(worker = sample(n / 12, n, TRUE), firm = sample(11, n, TRUE), absorbed = c("worker", "firm:year")))

# "bounds" are the labels at which a level that has no others gets an infinite effect.
kind <- function(prefix, options, family, draw, bounds = NULL)
    list(prefix = prefix, fit = if (prefix == "logreg") "logreg_train" else paste0(prefix, "_fit"),
         options = options, family = family, draw = draw, bounds = bounds)
coin <- function(p) as.numeric(runif(length(p)) < p)
counts <- function(eta) as.numeric(rpois(length(eta), exp(eta - 0.5)))
kinds <- list(
    linear = kind("linreg", list(), gaussian(), function(eta) eta + rnorm(length(eta))),
    logistic = kind("logreg", list(), binomial(), function(eta) coin(plogis(eta)), 0:1),
    poisson = kind("glm", list(family = "poisson"), poisson(), counts, 0),
    quasipoisson = kind("glm", list(family = "quasipoisson"), quasipoisson(), counts, 0),
    probit = kind("glm", list(family = "binomial", link = "probit"), binomial("probit"), function(eta) coin(pnorm(eta / 2)), 0:1),
    gamma = kind("glm", list(family = "gamma"), Gamma("log"), function(eta) rgamma(length(eta), 4, 4 / exp(eta))))

draw <- function(layout, kind, n = 640) {
    levels <- layout(n)
    d <- data.frame(id = seq_len(n), worker = as.integer(levels$worker), firm = paste0("f", levels$firm),
                    year = sample(2001:2004, n, TRUE), g = sample(letters[1:3], n, TRUE), o = runif(n, -0.3, 0.3),
                    w = 1 + rpois(n, 1), site = sample(20, n, TRUE))

    # Two workers are singletons.
    d$worker[1:2] <- 1000L + 1:2
    ability <- rnorm(1002, 0, 0.4)[d$worker]
    d$a <- rnorm(n) + ability
    d$b <- rnorm(n, 50, 10)
    d$y <- kind$draw(with(d, a / 2 - (b - 50) / 40 + (g == "b") / 3 + o + ability + (year - 2002) / 8))
    structure(d, absorbed = levels$absorbed)
}

categories <- function(d)
    setNames(lapply(strsplit(attr(d, "absorbed"), ":"), function(columns) do.call(paste, d[columns])),
             paste0("fe", seq_along(attr(d, "absorbed"))))

# The rows that are left once singletons and levels without a finite effect have gone.
usable <- function(d, kind) {
    kept <- rep(TRUE, nrow(d))
    repeat {
        before <- sum(kept)
        for (level in categories(d))
            kept[kept] <- as.logical(ave(d$y[kept], level[kept], FUN = function(y)
                length(y) > 1 && !(all(y == y[1]) && y[1] %in% kind$bounds)))
        if (sum(kept) == before)
            return(kept)
    }
}

# Independent columns that span the dummies of all the categories.
dummies <- function(levels) {
    all <- do.call(cbind, lapply(levels, function(level) outer(level, unique(level), "==") + 0))
    decomposition <- qr(all)
    all[, decomposition$pivot[seq_len(decomposition$rank)]]
}

# R's errors are from its last iteration but one, so the fit is repeated from its own solution.
fit_dummies <- function(x, y, weights, offset, family) {
    refit <- function(start) suppressWarnings(glm.fit(x, y, weights, start, offset = offset, family = family,
                                                      control = glm.control(1e-13, 200), intercept = FALSE))
    refit(coef(refit(coef(refit(NULL)))))
}

call_of <- function(kind, terms, d, ...)
    sprintf("%s(t.*, 'y ~ %s | %s', '%s')", kind$fit, terms, paste(attr(d, "absorbed"), collapse = " + "),
            json(c(kind$options, list(nulls = "error", ...))))
query <- function(kind, text) gsub("PREFIX", kind$prefix, text)
TERMS <- "SELECT c.* FROM fit, PREFIX_coefficients(model) c"
FACTS <- "SELECT (model).status, (model).n_skipped, s.* FROM fit, PREFIX_statistics(model) s"
SCORES <- "SELECT PREFIX_predict(model, t.*) FROM t, fit ORDER BY id"
close <- function(what, got, want, tolerance = 1e-6) expect_close(what, got, want, tolerance)

against_dummies <- function(d, kind, case) {
    kept <- usable(d, kind)
    used <- d[kept, ]
    levels <- lapply(categories(d), `[`, kept)
    x <- cbind(model.matrix(~ a + b + g, used)[, -1], dummies(levels))
    weights <- if (case$weighted) used$w else rep(1, nrow(used))
    want <- fit_dummies(x, used$y, weights, if (case$offset) used$o, kind$family)
    call <- function(...) do.call(call_of, c(list(kind, case$terms, d, ...), case$options))
    got <- ask(d, call(), terms = query(kind, TERMS), facts = query(kind, FACTS), scores = query(kind, SCORES),
               robust = sprintf("SELECT unnest((%s).std_err[:4]) FROM t", call(errors = "hc0")))

    expect_same("status", got$facts$status, "converged")
    expect_same("terms", got$terms$term, c("a", "b", "g=b", "g=c"))
    close("rows", got$facts[c("n", "n_skipped")], c(sum(kept), sum(!kept)))
    close("coefficients", got$terms$estimate, coef(want)[1:4])
    close("scores", got$scores[kept, ], fitted(want))
    known <- Reduce(`&`, Map(`%in%`, categories(d), levels))
    expect_same("rows without a score", is.na(got$scores[[1]]), !known)

    bread <- solve(crossprod(x * sqrt(want$weights)))
    close("HC0 errors", got$robust, sqrt(diag(bread %*% crossprod(x * want$weights * want$residuals) %*% bread))[1:4])

    # The degrees of freedom are fixest's, which take no notice of how the levels are connected.
    df <- sum(kept) - 4 - 1 - sum(lengths(lapply(levels, unique)) - 1)
    variance <- if (kind$family$family %in% c("binomial", "poisson")) 1 else sum(want$weights * want$residuals^2) / df
    close("degrees of freedom", got$facts$df_residual, df)
    close("errors", got$terms$std_err,
          sqrt(diag(bread)[1:4] * variance * if (kind$prefix == "linreg") 1 else (sum(kept) - 1) / df))
}

against_fixest <- function(d, kind, case) {
    formula <- as.formula(paste("y ~", case$terms, "|", paste(sub(":", "^", attr(d, "absorbed")), collapse = " + ")))
    d$employer <- d$firm
    common <- list(formula, data = d, weights = if (case$weighted) d$w, fixef.tol = 1e-11, fixef.iter = 1e5, notes = FALSE)
    want <- if (kind$prefix == "linreg") do.call(fixest::feols, common)
            else do.call(fixest::feglm, c(common, list(family = kind$family, glm.tol = 1e-12, glm.iter = 200, warn = FALSE)))
    call <- function(...) do.call(call_of, c(list(kind, case$terms, d, ...), case$options))
    table <- function(...) query(kind, sprintf("SELECT c.* FROM PREFIX_coefficients((SELECT %s FROM t)) c", call(...)))
    got <- ask(d, call(), classical = table(), hetero = table(errors = "hc1"), site = table(cluster = "site"),
               worker = table(cluster = "worker"), firm = table(cluster = "firm"),
               employer = table(cluster = "employer"), both = table(cluster = c("worker", "year")),
               facts = query(kind, FACTS),
               within = "SELECT 1 - (model).statistics[6] / ((model).extra -> 'absorbed_deviance')::float8 FROM fit")

    # "employer" is a copy of "firm".  Only for the copy does fixest look for effects that are nested in it.
    errors <- list(classical = "iid", hetero = "hetero", site = ~site, worker = ~worker, firm = ~firm, employer = ~employer,
                   both = ~worker + year)

    close("rows", got$facts$n, nobs(want))
    for (name in names(errors)) {
        # With so few years, fixest often warns that it has repaired the two-way covariance.
        table <- suppressWarnings(fixest::coeftable(want, vcov = errors[[name]]))

        # fixest stops short of a probit's optimum, so estimates near 0 are judged by their errors.
        expect_close(paste(name, "estimates"), got[[name]]$estimate, table[, 1], 1e-5, floor = table[, 2])
        close(paste(name, "errors"), got[[name]]$std_err, table[, 2], 1e-5)
        close(paste(name, "p-values"), got[[name]]$p_value, table[, 4], 1e-4)
    }
    if (!case$weighted && kind$family$family %in% c("gaussian", "binomial", "poisson"))
        close("log-likelihood", got$facts$log_likelihood, logLik(want))
    if (kind$prefix != "linreg")
        return(close("deviance", got$facts$deviance, deviance(want)))
    close("F", got$facts[c("f_statistic", "f_p_value")], fixest::wald(want, vcov = "iid", print = FALSE)[c("stat", "p")])
    close("within R-squared", got$within, fixest::r2(want, "wr2"))
    if (!case$offset)
        close("R-squared", got$facts[c("r2", "adjusted_r2")], fixest::r2(want, c("r2", "ar2")))
}

seed <- 0
for (name in names(kinds))
    for (layout in names(layouts))
        for (weighted in c(FALSE, TRUE)) {
            set.seed(seed <- seed + 1)
            kind <- kinds[[name]]
            d <- draw(layouts[[layout]], kind)
            offset <- seed %% 3 == 0
            case <- list(weighted = weighted, offset = offset, terms = paste("a + b + g", if (offset) "+ offset(o)"),
                         options = if (weighted) list(weights = "w"))
            title <- paste("seed", seed, name, layout, if (weighted) "with weights")
            test(paste(title, "is as with dummies"), against_dummies(d, kind, case))
            if (has_fixest)
                test(paste(title, "is as in fixest"), against_fixest(d, kind, case))
        }
note_if_fixest_is_absent()

# A penalised fit must meet the conditions for a minimum, with no penalty on the levels.
for (name in c("linear", "logistic", "poisson"))
    for (penalty in list(list(l1 = 0, l2 = 30), list(l1 = 12, l2 = 0), list(l1 = 6, l2 = 10)))
        test(paste(name, json(penalty), "is at its minimum"), {
            set.seed(seed <- seed + 1)
            kind <- kinds[[name]]
            d <- draw(layouts$unbalanced, kind)
            kept <- usable(d, kind)
            call <- do.call(call_of, c(list(kind, "a + b + g + offset(o)", d, weights = "w", standardize = FALSE), penalty))
            got <- ask(d, call, terms = query(kind, TERMS), scores = query(kind, SCORES))
            residuals <- (d$w * (d$y - got$scores[[1]]))[kept]
            b <- got$terms$estimate
            slopes <- drop(crossprod(with(d[kept, ], cbind(a, b, outer(g, letters[1:3], "=="))), residuals)) - penalty$l2 * b
            expect_close("slopes of the terms", slopes, ifelse(b == 0, pmin(pmax(slopes, -penalty$l1), penalty$l1), penalty$l1 * sign(b)), 1e-5, 1)
            for (level in categories(d))
                expect_close("slopes of the levels", max(abs(rowsum(residuals, level[kept]))), 0, 1e-5, 1)
        })

for (name in c("linear", "logistic", "poisson")) {
    kind <- kinds[[name]]
    COEF <- "SELECT unnest((model).coef[:2]) AS coef, unnest((model).std_err[:2]) AS std_err FROM fit"

    test(paste(name, "aliases a term that the effects determine"), {
        set.seed(seed <- seed + 1)
        d <- draw(layouts$unbalanced, kind)
        d$age <- d$year - 1950 - sqrt(d$worker)
        got <- ask(d, call_of(kind, "a + age + b", d), query(kind, TERMS))[[1]]
        expect_same("notes", got$note, c(NA, "aliased", NA))
        close("the others", got[-2, c("estimate", "std_err")], ask(d, call_of(kind, "a + b", d), COEF))
    })

    test(paste(name, "fits each group by itself"), {
        set.seed(seed <- seed + 1)
        d <- draw(layouts$disconnected, kind, 4000)
        d$part <- d$worker %% 7L
        got <- ask(d, "1", sprintf("SELECT part, (%s).coef[1] AS a FROM t GROUP BY part ORDER BY part", call_of(kind, "a + b", d)))[[1]]
        close("coefficients", got$a, sapply(split(d, d$part), function(part) {
            part <- structure(part, absorbed = attr(d, "absorbed"))
            kept <- usable(part, kind)
            x <- cbind(part$a[kept], part$b[kept], dummies(lapply(categories(part), `[`, kept)))
            coef(fit_dummies(x, part$y[kept], NULL, NULL, kind$family))[1]
        }))
    })

    test(paste(name, "is the same when its rows spill"), {
        set.seed(seed <- seed + 1)
        d <- draw(layouts$unbalanced, kind, 7200)
        call <- call_of(kind, "a + b", d, cluster = "site")
        in_memory <- ask(d, call, COEF)
        options <- Sys.getenv("PGOPTIONS")
        Sys.setenv(PGOPTIONS = paste(options, "-c pgfit.work_mem=64kB"))
        spilled <- tryCatch(ask(d, call, COEF), finally = Sys.setenv(PGOPTIONS = options))
        close("numbers", spilled, in_memory, 1e-8)
    })
}

# The other families must give what they give with dummies, which R checks elsewhere.
others <- list(
    list(label = "cbind(y, 40 - y)", options = list(family = "binomial")),
    list(label = "cbind(y, 40 - y)", options = list(family = "quasibinomial", link = "cloglog")),
    list(label = "y", options = list(family = "negative_binomial")),
    list(label = "y", options = list(family = "tweedie")),
    list(label = "y", options = list(family = "gaussian", link = "log")),
    list(label = "y", options = list(family = "poisson", weights = "w", weight_type = "frequency")))
for (other in others)
    test(paste(other$label, json(other$options), "is as with dummies on the rows that are kept"), {
        set.seed(seed <- seed + 1)
        kind <- kinds$poisson
        d <- structure(draw(layouts$combined, kind), absorbed = c("worker", "year"))
        d$y <- pmin(rnbinom(nrow(d), 3, mu = 3 * exp(d$a / 3)), 39) * (d$worker != 3)
        d$w[1:2] <- 1
        call <- function(terms) sprintf("glm_fit(t.*, '%s ~ a + b %s', '%s')", other$label, terms, json(other$options))
        facts <- "SELECT (model).coef[%s:%s], s.n, s.deviance, s.null_deviance, s.log_likelihood, s.aic, s.theta FROM fit, glm_statistics(model) s"
        close("numbers", ask(d, call("| worker + year"), sprintf(facts, 1, 2)),
              ask(d[usable(d, kind), ], call("+ factor(worker) + factor(year)"), sprintf(facts, 2, 3)))
    })

test("a term that singles out counts of 0 is separated, and the others are as without its rows", {
    set.seed(seed <- seed + 1)
    kind <- kinds$poisson
    d <- draw(layouts$unbalanced, kind)
    d$closed <- as.numeric(d$y == 0 & d$id %% 9 == 0)
    got <- ask(d, call_of(kind, "a + closed", d), terms = query(kind, TERMS), facts = query(kind, FACTS))
    open <- structure(d[d$closed == 0, ], absorbed = attr(d, "absorbed"))
    kept <- usable(open, kind)
    want <- fit_dummies(cbind(open$a[kept], dummies(lapply(categories(open), `[`, kept))), open$y[kept], NULL, NULL, poisson())
    expect_same("status", got$facts$status, "separated")
    expect_same("notes", got$terms$note, c(NA, "separated"))
    close("the other term", got$terms$estimate[1], coef(want)[1])
})

done()
