# The fastest of some fits by fixest, or by lme4 if the formula has a random intercept.
#
# Usage: Rscript bench/panels.R FOLDER FORMULA FAMILY CLUSTERS THREADS
#
# FOLDER has rows.csv.  CLUSTERS is a formula such as ~a+b, or iid.
# "result" gets raw doubles: the seconds, then the first slope and its standard error.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
rows <- read.csv("rows.csv", na.strings = "", stringsAsFactors = TRUE)
formula <- as.formula(arguments[2])
is_mixed <- grepl("(1 |", arguments[2], fixed = TRUE)
errors <- if (arguments[4] == "iid") "iid" else as.formula(arguments[4])
threads <- as.integer(arguments[5])

fit <- function() {
    if (is_mixed)
        lme4::lmer(formula, rows, control = lme4::lmerControl(calc.derivs = FALSE))
    else if (arguments[3] == "gaussian")
        fixest::feols(formula, rows, errors, nthreads = threads, notes = FALSE)
    else
        fixest::feglm(formula, rows, arguments[3], errors, nthreads = threads, notes = FALSE)
}

# This is the rule of best() in timing.py.
invisible(loadNamespace(if (is_mixed) "lme4" else "fixest"))
seconds <- NULL
while (sum(seconds) < if (length(seconds) < 3) 8 else 2)
    seconds <- c(seconds, system.time(model <- fit())[["elapsed"]])
table <- if (is_mixed) coef(summary(model))[-1, , drop = FALSE] else fixest::coeftable(model)
writeBin(c(min(seconds), as.numeric(table[1, 1:2])), "result")
