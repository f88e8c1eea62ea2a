#!/bin/bash
# Run this build, as it is, in an early minor release of the same major version.
#
# A minor release may turn a macro into a function, which earlier ones lack: see src/pgfit.c.
set -euo pipefail

major=$("$PG_CONFIG" --version | grep -Po '^PostgreSQL \K\d+')
folder=$(mktemp -d -p "$PGFIT_TMP")
old=$folder/postgres
scripts/conda-install "$old" "postgresql=$major.1"

install -m 755 pgfit.so "$("$old/bin/pg_config" --pkglibdir)"
install -m 644 pgfit.control pgfit--*.sql "$("$old/bin/pg_config" --sharedir)/extension"
chmod -R a+rX "$folder"
mkdir "$folder/server"

as_server() {
	scripts/unprivileged "$folder/server" env PGDATA=data "$old/bin/$1" "${@:2}"
}

as_server initdb --no-locale --no-sync --auth=trust >/dev/null

# The line through (1, 3), (2, 5) and (3, 7) is at 21 when x is 10.
output=$(as_server postgres --single -c exit_on_error=on -c log_checkpoints=off postgres <<'EOF'
CREATE EXTENSION pgfit
CREATE TABLE t AS SELECT x, 1 + 2 * x AS y FROM generate_series(1, 3) x
SELECT linreg_predict(linreg_fit(t.*, 'y ~ x'), '{"x": 10}')::numeric(8, 6) FROM t
EOF
)
[[ $output == *'= "21.000000"'* ]] || printf 'not '
echo "ok - the library trains and scores in PostgreSQL $major.1"
echo 1..1
