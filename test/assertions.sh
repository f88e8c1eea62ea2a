#!/bin/bash
# Run the upgrade and pg_regress on a build that checks our assertions.  The server need not check
# its own.
set -euo pipefail

COPT='-DUSE_ASSERT_CHECKING -DCHECK_INVARIANTS' test/elsewhere scripts/with-server \
	sh -c 'test/upgrade.sh && test/regress.sh'
