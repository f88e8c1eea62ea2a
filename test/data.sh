#!/bin/bash
# Run test/data/NAME.sql on the files of $PGFIT_DATA/NAME.
set -euo pipefail

name=$(basename "$1" .sql)
if [[ ! ${PGFIT_DATA:-} || ! -d $PGFIT_DATA/$name ]]; then
	echo "1..0 # SKIP set PGFIT_DATA to a folder that holds $name/"
	exit
fi

files=$(mktemp -d -p "$PGFIT_TMP")
scripts/unpack "$PGFIT_DATA/$name" "$files"
test/with-database psql -XqAt -v ON_ERROR_STOP=1 -v data="$files" \
	-f test/checks.sql -f "$1" -c "SELECT '1..' || currval('checks')"
rm -r "$files"
