#!/bin/bash
# Upgrade a database from 0.1.0, both in place and by dump and restore.  Compare it with itself
# before and with a fresh install, and run the examples of 0.1.0's manual.
#
# The database has the declarations of 0.1.0 and today's library, as a user's has between
# "make install" and ALTER EXTENSION.  Declaring a C function looks its symbol up, so this also
# fails if the library has lost one that 0.1.0 names.
set -euo pipefail

cd "$(dirname "$0")"
folder=$(mktemp -d -p "$PGFIT_TMP")
fresh=fresh_$$
upgraded=upgraded_$$
restored=restored_$$
install -m 644 stored/pgfit--0.1.0.sql "$(pg_config --sharedir)/extension"

sql() {
	psql -XAtq -v ON_ERROR_STOP=1 "$@"
}

# Usage: create DATABASE [CLAUSE]
create() {
	createdb "$1"
	sql -d "$1" -c "CREATE SCHEMA IF NOT EXISTS \"$schema\"" \
		-c "GRANT USAGE ON SCHEMA \"$schema\" TO PUBLIC" \
		-c "CREATE EXTENSION pgfit SCHEMA \"$schema\" ${2:-}" -f upgrade/objects.sql
}

# The members that a user's object could depend on, which must be altered in place, never dropped.
# Functions named pgfit_* are internal.
public_members() {
	sql -d "$1" -c "
		SELECT objid, identity FROM pg_depend, pg_identify_object(classid, objid, 0)
		WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pgfit')
		  AND (type, identity ~ '\.pgfit_\w+\(') <> ('function', true)" | sort
}

# A dump for pg_upgrade spells out every member of an extension, with its comments and privileges.
# It leaves out dependencies, and has OIDs, transaction ids and a random key, which may differ.
catalog() {
	pg_dump --binary-upgrade --schema-only "$1" |
		grep -Ev 'binary_upgrade_set_next_|relfrozenxid|^WHERE oid = .[0-9]+.;|^\\(un)?restrict '
	sql -d "$1" -c "
		SELECT pg_describe_object(classid, objid, objsubid), deptype,
		       pg_describe_object(refclassid, refobjid, refobjsubid)
		FROM pg_depend" | grep -v pg_toast_ | sort
}

# One example writes a file, which lands in the scratch folder.
run_manual() {
	(cd "$folder" && sql -d "$1" -f -) <stored/manual_0.1.0.sql
}

# Usage: check NAME COMMAND...      passes if the command succeeds and prints nothing
check() {
	local name=$1 output
	shift
	if ! output=$("$@") || [[ $output ]]; then
		echo "$output" >&2
		printf 'not '
	fi
	echo "ok - $name, in schema $schema"
}

for schema in public 'Far away'; do
	export PGOPTIONS="-c client_min_messages=error -c search_path=public,\"${schema// /\\ }\""

	create "$upgraded" "VERSION '0.1.0'"
	check "0.1.0's results before the upgrade" sql -d "$upgraded" -f upgrade/changes.sql
	sql -d "$upgraded" -f upgrade/results.sql >"$folder/results before"
	public_members "$upgraded" >"$folder/members before"

	# A dump names no version, so restoring it installs the current one.
	createdb "$restored"
	pg_dump "$upgraded" | sql -d "$restored" >/dev/null
	sql -d "$restored" -f upgrade/results.sql >"$folder/results"
	check 'the same results after dump and restore' diff "$folder/results before" "$folder/results"

	sql -d "$upgraded" -c "SET search_path = ''" -c 'ALTER EXTENSION pgfit UPDATE'
	check "0.1.0's results after the upgrade" sql -d "$upgraded" -f upgrade/changes.sql
	sql -d "$upgraded" -f upgrade/results.sql >"$folder/results"
	check 'the same results as before' diff "$folder/results before" "$folder/results"
	public_members "$upgraded" >"$folder/members"
	check 'no public member is dropped' comm -23 "$folder/members before" "$folder/members"

	create "$fresh"
	catalog "$fresh" >"$folder/fresh"
	catalog "$upgraded" >"$folder/upgraded"
	check 'the catalog of a fresh install' diff -u "$folder/fresh" "$folder/upgraded"

	run_manual "$fresh" >"$folder/fresh"
	run_manual "$upgraded" >"$folder/upgraded"
	check "0.1.0's manual runs as in a fresh install" diff "$folder/fresh" "$folder/upgraded"

	dropdb "$fresh"
	dropdb "$restored"
	dropdb "$upgraded"
done
echo 1..14
