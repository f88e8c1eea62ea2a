#!/bin/bash
# Run pg_regress and the upgrade on the newest PostgreSQL, and load this server's dumps there.
set -euo pipefail

dumps=$(mktemp -d -p "$PGFIT_TMP")
test/dump.sh save "$dumps"
test/elsewhere scripts/with-postgres 18 scripts/with-server \
	sh -c "test/dump.sh load '$dumps' && test/upgrade.sh && test/regress.sh"
