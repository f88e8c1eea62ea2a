# The odds ratios of penalised models, against the coefficients of R's treatment coding.
source("test/r/common.R")
set.seed(4)

n <- 900
d <- data.frame(id = 1:n, x = rnorm(n), z = rnorm(n), g = sample(letters[1:3], n, TRUE),
                h = sample(c("u", "v"), n, TRUE), k = sample(c("p", "q"), n, TRUE))
eta <- with(d, 0.5 * x + (g == "a") * (1 - x) - (h == "v") * (g == "c"))
d$y <- rbinom(n, 1, plogis(eta))
d$class <- as.character(cut(eta + rlogis(n), c(-Inf, -0.5, 1, Inf), c("l", "m", "n")))
coded <- transform(d, g = relevel(as_levels(g), "=b"), h = as_levels(h), k = as_levels(k))

fit <- function(formula, ..., scores = "SELECT 1")
    ask(d, fit_call(TRUE, formula, list(reference = list(g = "b"), ...)), scores = scores,
        table = "SELECT c.* FROM fit, logreg_coefficients(model) c")
log_odds <- "SELECT ln(logreg_predict(model, t.*, 1) / logreg_predict(model, t.*, 0)) AS eta FROM t, fit ORDER BY id"

# The terms that R has must agree, and those that it leaves out for being references must have 1.
expect_ratios <- function(table, want, tolerance = 1e-9) {
    stopifnot(names(want) %in% table$term)
    expect_close("odds ratios", table$odds_ratio,
                 ifelse(table$term %in% names(want), exp(want[table$term]), 1), tolerance)
}

# However strong the penalty, the ratios are the coefficients that give the model's own log odds.
for (terms in c("x + g", "g + h", "x*g", "g*h", "x*g*h", "g*h*k", "g + g:h", "x:g", "g + x:g",
                "x:g + x:h", "x*z*g", "x:g:h + z"))
    for (penalty in list(list(l2 = 0.05), list(l1 = 0.005)))
        test(paste(terms, "under", names(penalty)), {
            got <- do.call(fit, c(paste("y ~", terms), penalty, scores = log_odds))
            expect_ratios(got$table, coef(lm(paste("eta ~", terms), cbind(coded, got$scores))))
        })

test("a slight penalty gives the odds ratios of glm()", {
    expect_ratios(fit("y ~ x*g + h", l2 = 1e-9)$table, coef(glm(y ~ x*g + h, binomial, coded)), 1e-5)
})

test("without an intercept, a penalised level is still against the reference", {
    got <- fit("y ~ g + h + x - 1", l2 = 0.05, scores = log_odds)
    expect_ratios(got$table, coef(lm(eta ~ g + h + x, cbind(coded, got$scores)))[-1])
})

test("without main effects, a cell is against the cell of both references", {
    got <- fit("y ~ g:h", l2 = 0.05, scores = log_odds)
    cells <- relevel(factor(sprintf("g=%s:h=%s", d$g, d$h)), "g=b:h=u")
    expect_ratios(got$table, setNames(coef(lm(got$scores$eta ~ cells)), c("(Intercept)", levels(cells)[-1])))
})

test("without a penalty, a category that has all its levels is as in glm()", {
    expect_ratios(fit("y ~ g + x:g - 1")$table, coef(glm(y ~ g + x:g - 1, binomial, coded)), 1e-6)
})

test("a penalised multinomial model is against its first class, as multinom() is", {
    got <- fit("class ~ x*g", l2 = 1e-9, multinomial = TRUE)$table
    want <- coef(nnet::multinom(class ~ x*g, coded, trace = FALSE, reltol = 1e-14))
    expect_ratios(got[got$class == "l", ], want[1, ] * 0)
    for (class in c("m", "n"))
        expect_ratios(got[got$class == class, ], want[class, ], 1e-4)
})

test("the elements of an array are as separate numbers", {
    got <- ask(d, "count(*)", table = "SELECT * FROM logreg_coefficients((
        SELECT logreg_train(s.*, 'y ~ v*g', '{\"l2\": 1e-9, \"reference\": {\"g\": \"b\"}}')
        FROM (SELECT y, g, ARRAY[x, z] AS v FROM t) s))")
    want <- coef(glm(y ~ (x + z)*g, binomial, coded))
    expect_ratios(got$table, setNames(want, sub("^z", "v[2]", sub("^x", "v[1]", names(want)))), 1e-5)
})
done()
