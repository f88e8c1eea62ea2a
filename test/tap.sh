#!/bin/bash
# Run one PostgreSQL::Test::Cluster script.
#
# It starts servers of its own, so it cannot run as root, and the user it runs as may be unable to
# read the checkout.  It gets a copy of test/ as its current folder.
set -euo pipefail

# The pg_config in PATH is that of with-server's copy, which every user can read.
pgxs_tests=$(dirname "$(pg_config --pgxs)")/../test
if [[ ! -d $pgxs_tests/perl ]]; then
	echo "1..0 # SKIP this PostgreSQL was built without the TAP modules"
	exit
fi

folder=$(mktemp -d -p "$PGFIT_TMP")
cp -R test/. "$folder"
export TESTDIR=$folder TESTDATADIR=$folder/tmp_check TESTLOGDIR=$folder/tmp_check/log
export PG_REGRESS=$pgxs_tests/regress/pg_regress

scripts/unprivileged "$folder" perl -I "$pgxs_tests/perl" -I t "${1#test/}" && exit

mkdir -p log
cp "$TESTLOGDIR"/* log
echo "# the logs of $1 are in log/" >&2
exit 1
