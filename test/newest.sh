#!/bin/bash
# Run pg_regress on the newest PostgreSQL, and load this server's dumps there.
set -euo pipefail

# Other suites are using this build.
copy=$(mktemp -d -p "$PGFIT_TMP")
cp -R Makefile pgfit.control expected scripts sql src test "$copy"
cd "$copy"

test/dump.sh save .
PGFIT_KEEP='' scripts/with-postgres 18 scripts/with-server sh -c 'test/dump.sh load . && test/regress.sh' |
	awk '!/^1\.\./ { sub(/ok [0-9]+/, "ok"); print; tests++ } END { print "1.." tests }'
