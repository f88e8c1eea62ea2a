#!/bin/bash
# Run pg_regress and the upgrade with the server's assertions, and our own, turned on.
set -euo pipefail

# A failed assertion is reported in the server's log alone.
# shellcheck disable=SC2016  # The variables are those that with-server sets.
scripts/with-assertions test/elsewhere scripts/with-server bash -c '
	set -e
	trap "grep -A 3 ^TRAP: \"$PGHOST/log\" >&2 || true" EXIT
	[[ $(psql -XAtc "SHOW debug_assertions") == on ]]
	test/upgrade.sh
	test/regress.sh'
