# The targets that set up all that they need, and so cannot rely on PGXS being installed.
#
#   make demo [DATA=folder] [OUT=folder]   train and report on generated, census or Adult data
#   make test [SUITES='regress unit']      the suites of test/run, or single files of them
#   make lint                              the linters
#   make ci                                the tests, the linters, and the runs on other servers
#   make bench [ARGS='headline wide']      the benchmark; ARGS=--help tells more
#   make dist                              the last commit as a source archive, in build/
#   make deb                               a Debian package of that archive, in build/

SUITES = regress unit tap dump upgrade setup fuzz data r docs demo
OUT = build/demo
RELEASE = $(EXTENSION)-$(EXTVERSION)

# Folder names reach the shell as variables, so that no character in them is syntax.
unexport DATA OUT
demo: export data := $(value DATA)
demo: export out := $(value OUT)

.PHONY: demo test lint ci bench dist deb

demo:
	@scripts/install-packages server
	@scripts/with-server scripts/demo "$$data" "$$out"

# The tests create and drop databases and roles, so they stay out of a kept cluster.
test:
	@scripts/install-packages server $(SUITES)
	@PGFIT_KEEP= scripts/with-server test/run $(SUITES)

lint: SUITES = lint
ci: SUITES := lint assertions newest oldest pgvector $(SUITES)
lint ci: test

# These variables keep an old OpenBLAS off processors that it mistakes.  The server may need them,
# but they would slow the peers' current one.
bench:
	@scripts/install-packages server bench
	@scripts/with-server env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
		scripts/with-python python -m bench $(ARGS)

# Each file that states the version must agree with the control file.
dist:
	test $$(grep -cF '"version": "$(EXTVERSION)"' META.json) -ge 2
	grep -qxF '## $(EXTVERSION)' CHANGELOG.md
	grep -qF '$(EXTENSION) ($(EXTVERSION))' debian/changelog
	mkdir -p build
	git archive --prefix=$(RELEASE)/ --output=build/$(RELEASE).tar.gz HEAD

deb: dist
	@scripts/install-packages headers deb
	rm -rf build/$(RELEASE)
	tar -xzf build/$(RELEASE).tar.gz -C build
	cd build/$(RELEASE) && dpkg-buildpackage --build=binary --no-sign
