#!/bin/bash
# Run test/data/NAME.sql on the files of $PGFIT_DATA/NAME, or of the folders that it lists
# in a line such as "-- folders: adult classic".
set -euo pipefail

folders=$(sed -n 's/^-- folders: //p' "$1")
files=$(mktemp -d -p "$PGFIT_TMP")
for name in ${folders:-$(basename "$1" .sql)}; do
	if [[ ! ${PGFIT_DATA:-} || ! -d $PGFIT_DATA/$name ]]; then
		echo "1..0 # SKIP set PGFIT_DATA to a folder that holds $name/"
		exit
	fi
	scripts/unpack "$PGFIT_DATA/$name" "$files"
done
test/with-database psql -XqAt -v ON_ERROR_STOP=1 -v data="$files" \
	-f test/checks.sql -f "$1" -c "SELECT '1..' || currval('checks')"
rm -r "$files"
