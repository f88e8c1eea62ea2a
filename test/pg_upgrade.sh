#!/bin/bash
# Move a cluster from another installation to this one with pg_upgrade.
#
# Usage: test/pg_upgrade.sh OLD_BINDIR      of a private installation that has this checkout's build
#
# The cluster has one database that is still at 0.1.0, and one that holds today's stored format.
set -euo pipefail

old_bin=$1
new_bin=$(pg_config --bindir)
folder=$(mktemp -d -p "$PGFIT_TMP")
chmod a+x "$folder"
export PGHOST=$folder/server PGOPTIONS='-c client_min_messages=error'
mkdir "$PGHOST"
install -m 644 test/stored/pgfit--0.1.0.sql "$("$old_bin/pg_config" --sharedir)/extension"

as_server() {
	scripts/unprivileged "$PGHOST" "$@"
}

sql() {
	psql -XAtq -v ON_ERROR_STOP=1 "$@"
}

# Usage: create_cluster BINDIR NAME
create_cluster() {
	# The clusters must agree about checksums, whose default changed in PostgreSQL 18.
	as_server "$1/initdb" --pgdata="$2" --username="$PGUSER" --auth=trust --encoding=UTF8 --no-locale \
		--no-sync --data-checksums >/dev/null
}

# Usage: while_running BINDIR NAME COMMAND...
while_running() (
	pg_ctl=(as_server "$1/pg_ctl" --silent --pgdata="$2")
	"${pg_ctl[@]}" start --log=log --options="-c listen_addresses= -c fsync=off -k '$PGHOST'"
	trap '"${pg_ctl[@]}" stop' EXIT
	"${@:3}"
)

released_results() {
	sql -d released -f test/upgrade/results.sql
}

current_results() {
	sql -d current -c 'TABLE scores UNION ALL TABLE generalized_scores ORDER BY 1, 2' -c 'TABLE partials'
}

fill() {
	createdb released
	sql -d released -c "CREATE EXTENSION pgfit VERSION '0.1.0'" -f test/upgrade/objects.sql
	createdb current
	sql -d current -c 'CREATE EXTENSION pgfit' -f test/stored/format_1.sql -f test/stored/scores.sql \
		-f test/stored/format_2.sql
	released_results >"$folder/released_results"
	current_results >"$folder/current_results"
	grep -q 'Index Scan using by_score' "$folder/released_results"
}

# Usage: check FUNCTION NAME      passes if the function prints what it did in the old cluster
check() {
	"$1" | diff "$folder/$1" - >&2 || printf 'not '
	echo "ok - $2"
}

compare() {
	check current_results "today's models score the same bits after pg_upgrade"
	check released_results 'a database of 0.1.0 gives the same results after pg_upgrade'
	sql -d released -c 'ALTER EXTENSION pgfit UPDATE'
	check released_results 'and after ALTER EXTENSION in the new cluster'
}

create_cluster "$old_bin" old
create_cluster "$new_bin" new
while_running "$old_bin" old fill
as_server pg_upgrade --old-bindir="$old_bin" --old-datadir=old --new-datadir=new --no-sync >"$folder/log" || {
	cat "$folder/log" >&2
	exit 1
}
while_running "$new_bin" new compare
echo 1..3
