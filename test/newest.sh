#!/bin/bash
# Run pg_regress on the newest PostgreSQL, in a copy, since other suites are using this build.
set -euo pipefail

copy=$(mktemp -d -p "$PGFIT_TMP")
cp -R Makefile pgfit.control expected scripts sql src test "$copy"
cd "$copy"
PGFIT_KEEP='' scripts/with-postgres 18 scripts/with-server test/regress.sh
