#!/bin/bash
# Run pg_regress and the upgrade on the newest PostgreSQL, and move this server's databases there
# by dump and restore and by pg_upgrade.
set -euo pipefail

dumps=$(mktemp -d -p "$PGFIT_TMP")
test/dump.sh save "$dumps"
old_bin=$(pg_config --bindir)
test/elsewhere scripts/with-postgres 18 scripts/with-server sh -c "
	test/dump.sh load '$dumps' && test/pg_upgrade.sh '$old_bin' && test/upgrade.sh && test/regress.sh"
