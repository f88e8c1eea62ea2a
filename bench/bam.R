# One timed fit by mgcv's bam, with a spline for each number and random intercepts for each category.
#
# Usage: Rscript bench/bam.R FOLDER FAMILY THREADS
#
# FOLDER has train.csv and test.csv, whose label is y and whose categories' names begin with g.
# A column "exposure" is not a term: its logarithm is an offset.
# "result" gets raw doubles: the seconds, then the prediction for each test row.
suppressPackageStartupMessages(library(mgcv))

KNOTS <- 40

arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
train <- read.csv("train.csv", na.strings = "")
test <- read.csv("test.csv", na.strings = "")

terms <- if ("exposure" %in% names(train)) "offset(log(exposure))"
for (name in setdiff(names(train), c("y", "exposure"))) {
    if (startsWith(name, "g")) {
        levels <- union(train[[name]], test[[name]])
        train[[name]] <- factor(train[[name]], levels)
        test[[name]] <- factor(test[[name]], levels)
        terms <- c(terms, sprintf("s(%s, bs = 're')", name))
    } else {
        # bam would drop the rows that lack a number.
        middle <- median(train[[name]], na.rm = TRUE)
        train[[name]][is.na(train[[name]])] <- middle
        test[[name]][is.na(test[[name]])] <- middle
        knots <- min(KNOTS, length(unique(train[[name]])))
        terms <- c(terms, if (knots < 3) name else sprintf("s(%s, bs = 'cr', k = %d)", name, knots))
    }
}

seconds <- system.time(
    model <- bam(reformulate(terms, "y"), arguments[2], train, discrete = TRUE,
                 nthreads = as.integer(arguments[3]), drop.unused.levels = FALSE))
writeBin(c(seconds[["elapsed"]], as.numeric(predict(model, test, type = "response"))), "result")
