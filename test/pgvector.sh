#!/bin/bash
# Run the pg_regress files in test/pgvector, on a server that has the real pgvector.
set -euo pipefail

if ! command -v micromamba >/dev/null ||
	! micromamba search --override-channels --channel conda-forge pgvector 2>/dev/null |
	grep -w Version >/dev/null; then
	echo '1..0 # SKIP pgvector cannot be had, since micromamba is absent or does not find it'
	exit
fi

test/elsewhere scripts/with-postgres 17+pgvector scripts/with-server \
	sh -c 'cp -R test/pgvector/. . && MAKEFLAGS=REGRESS=pgvector test/regress.sh'
