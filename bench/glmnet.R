# One timed glmnet fit, which is cross-validated unless FOLDS is 0.
#
# Usage: Rscript bench/glmnet.R FOLDER FAMILY ALPHA THRESHOLD FOLDS
#
# FOLDER has vectors of raw doubles.  "result" gets the seconds, then each class's coefficients.
suppressPackageStartupMessages(library(glmnet))

arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
vector <- function(name) readBin(name, "double", file.size(name) / 8)

y <- vector("y")
x <- if (file.exists("p")) {
    sparseMatrix(i = vector("i"), p = vector("p"), x = vector("x"), index1 = FALSE,
                 dims = c(length(y), length(vector("p")) - 1))
} else
    matrix(vector("x"), length(y))
lambda <- vector("lambda")
family <- switch(arguments[2], linear = "gaussian", logistic = "binomial", "multinomial")

fit <- function(method, ...)
    method(x, y, family = family, lambda = lambda, alpha = as.numeric(arguments[3]),
           thresh = as.numeric(arguments[4]), standardize = FALSE, maxit = 1e7, ...)

# The first call loads methods that a session would have loaded already.
invisible(glmnet(x[1:50, ], seq_len(50), lambda = 1))
doParallel::registerDoParallel(cores = parallel::detectCores())

folds <- as.integer(arguments[5])
seconds <- system.time(
    model <- if (folds) fit(cv.glmnet, nfolds = folds, parallel = TRUE) else fit(glmnet))
coefficients <- lapply(c(coef(model, s = min(lambda))), as.numeric)
writeBin(c(seconds[["elapsed"]], unlist(coefficients, use.names = FALSE)), "result")
