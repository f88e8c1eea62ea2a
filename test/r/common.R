# What the comparisons with R share: a way to ask the server, and TAP.

options(warn = 1)

json <- function(value) jsonlite::toJSON(value, auto_unbox = TRUE, digits = I(17))

weighted_sd <- function(x, w) sqrt(weighted.mean((x - weighted.mean(x, w))^2, w))

# glm's errors are from its last iteration but one, so the fit is repeated from its own solution.
converged_glm <- function(formula, family, d) {
    refit <- function(means) suppressWarnings(do.call(glm, list(
        as.formula(formula), family, d, d$w, mustart = means, control = glm.control(1e-14, 200))))
    refit(fitted(refit(fitted(refit(d$mean)))))
}

sql_type <- function(column)
    switch(class(column), numeric = "float8", integer = "int", logical = "boolean", "text")

# Loads the data frame as the table t, and the model that `call` fits to it as fit (model).
# Returns the rows of each query as a data frame.  Every float8 travels with all its digits.
ask <- function(data, call, ...) {
    text <- lapply(data, function(x)
        ifelse(is.na(x), "\\N", if (is.double(x)) sprintf("%.17g", x) else as.character(x)))
    queries <- c(...)
    script <- c(
        "SET client_min_messages = error;",
        sprintf("CREATE TEMP TABLE t (%s);", toString(paste(names(data), sapply(data, sql_type)))),
        "COPY t FROM STDIN;", do.call(paste, c(text, sep = "\t")), "\\.",
        sprintf("CREATE TEMP TABLE fit AS SELECT %s AS model FROM t;", call),
        sprintf("SELECT jsonb_agg(q) FROM (%s) q;", queries))
    output <- suppressWarnings(system2("psql", "-XqAt -v ON_ERROR_STOP=1", input = script,
                                       stdout = TRUE, stderr = TRUE))
    if (!is.null(attr(output, "status")))
        stop(paste(output, collapse = "\n"))
    setNames(lapply(output, jsonlite::fromJSON), names(queries))
}

fit_call <- function(logistic, formula, options = list())
    sprintf("%s(t.*, '%s', '%s')", if (logistic) "logreg_train" else "linreg_fit", formula,
            if (length(options)) json(options) else "{}")

# Names a factor's levels so that R spells its terms as pgfit does: "g=a", not "ga".
as_levels <- function(x) factor(x, labels = paste0("=", sort(unique(x))))

# Agreement is relative, but absolute for values below `floor`.  NA agrees with NA alone.
expect_close <- function(what, got, want, tolerance, floor = 1e-3) {
    got <- as.numeric(unlist(got))
    want <- as.numeric(unlist(want))
    if (length(got) != length(want) || any(is.na(got) != is.na(want)) ||
        any(abs(got - want) > tolerance * pmax(abs(want), floor), na.rm = TRUE))
        stop(sprintf("%s\n     got %s\nexpected %s", what, toString(got), toString(want)))
}

expect_same <- function(what, got, want) {
    if (!identical(unname(unlist(got)), unname(unlist(want))))
        stop(sprintf("%s\n     got %s\nexpected %s", what, toString(got), toString(want)))
}

tests <- 0

# One line of TAP: the code passes unless it stops.
test <- function(name, code) {
    tests <<- tests + 1
    problem <- tryCatch({ code; NULL }, error = conditionMessage)
    cat(if (is.null(problem)) "ok" else "not ok", tests, "-", name, "\n")
    if (!is.null(problem))
        message(gsub("(^|\n)", "\\1# ", paste0(name, ": ", problem)))
}

done <- function() cat(sprintf("1..%d\n", tests))
