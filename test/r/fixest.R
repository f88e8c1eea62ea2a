# Sets has_fixest.  If this R lacks it, the calling script is run again in one that has it, if that can be installed.
has_fixest <- requireNamespace("fixest", quietly = TRUE) && packageVersion("fixest") >= "0.14"
if (!has_fixest && length(commandArgs(TRUE)) == 0 && system2("scripts/with-fixest", "true") == 0) {
    script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
    quit(status = system2("scripts/with-fixest", c("Rscript", script, "again")))
}

note_if_fixest_is_absent <- function()
    if (!has_fixest)
        test("the comparisons with fixest # SKIP it is not installed, and micromamba could not install it", NULL)
