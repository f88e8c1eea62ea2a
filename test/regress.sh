#!/bin/bash
# Run pg_regress and report in TAP, which it speaks by itself only from PostgreSQL 16 on.
set -uo pipefail

make -s installcheck | sed -En \
	-e 's/^test (\S+) +\.\.\. ok.*/ok - \1/p' \
	-e 's/^test (\S+) +\.\.\. FAILED.*/not ok - \1/p' \
	-e '/^(not )?ok [0-9]/p' |
	awk '{ print } END { print "1.." NR }' && exit

cat regression.diffs >&2
exit 1
