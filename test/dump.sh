#!/bin/bash
# Check that models keep every bit through pg_dump and binary COPY.
#
# Usage: test/dump.sh [save|load FOLDER]      one half alone, so that two servers can take part
set -euo pipefail

folder=${2:-$(mktemp -d -p "$PGFIT_TMP")}
export PGOPTIONS='-c client_min_messages=error'

sql() {
	psql -XAtq -v ON_ERROR_STOP=1 "$@"
}

# Runs a function in an empty database.
in_database() (
	createdb "dump_$$"
	trap 'dropdb "dump_$$"' EXIT
	PGDATABASE=dump_$$ "$@"
)

create() {
	sql -c 'CREATE EXTENSION pgfit' -f test/stored/schema.sql
}

save() {
	create
	sql -f test/stored/report.sql >"$folder/report"
	grep -q 'Index Scan using by_score' "$folder/report"
	pg_dump --file="$folder/text"
	pg_dump --file="$folder/custom" --format=custom
	for table in linear logistic partials; do
		sql -c "COPY $table TO stdout (FORMAT binary)" >"$folder/$table"
	done
}

load_text() {
	sql -f "$folder/text" >/dev/null
}

load_custom() {
	pg_restore --exit-on-error --dbname="$PGDATABASE" "$folder/custom"
}

load_binary() {
	create
	for table in linear logistic partials; do
		sql -c "TRUNCATE $table" -c "COPY $table FROM stdin (FORMAT binary)" <"$folder/$table"
	done
}

check() {
	"load_$1"
	sql -f test/stored/report.sql | diff "$folder/report" - >&2 || printf 'not '
	echo "ok - the same bits after the $1 format"
}

if [[ ${1:-} != load ]]; then
	in_database save
fi
if [[ ${1:-} != save ]]; then
	for format in text custom binary; do
		in_database check $format
	done
	echo 1..3
fi
