# The targets that set up all that they need, and so cannot rely on PGXS being installed.
#
#   make demo [DATA=folder] [OUT=folder]   train and report on generated, census or Adult data
#   make test [SUITES='regress unit']      the suites that test/run lists
#   make lint                              the linters
#   make ci                                the linters and the tests
#   make bench [ONLY='section workload']   the benchmark; see bench/__main__.py

SUITES = regress unit tap
OUT = build/demo

# Folder names reach the shell as variables, so that no character in them is syntax.
unexport DATA OUT
demo: export data := $(value DATA)
demo: export out := $(value OUT)

.PHONY: demo test lint ci bench

test:
	@scripts/install-packages $(SUITES)
	@scripts/with-server test/run $(SUITES)

lint: SUITES = lint
ci: SUITES += lint
lint ci: test
