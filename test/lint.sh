#!/bin/bash
# Run the linters, one line of TAP for each.  Warnings and types are checked in source, not tests.
set -uo pipefail

checks=0
check() {
	local name=$1
	shift
	if "$@" >&2; then printf ok; else printf 'not ok'; fi
	echo " $((++checks)) - $name"
}

# Runs a command on the files that match some patterns and that git does not ignore.
on_files() {
	local patterns
	read -ra patterns <<<"$1"
	shift
	git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0r "$@"
}

read -ra flags <<<"-Isrc -D_GNU_SOURCE -isystem $("$PG_CONFIG" --includedir-server) \
	$(pkg-config --cflags openblas | sed 's/-I/-isystem /g')"

# The server fixes the arguments of callbacks and SQL functions, whether or not they are needed.
warnings=(-O2 -Wall -Wextra -Wmissing-prototypes -Wno-unused-parameter -Werror)

check clang-format on_files '*.c *.h' clang-format --dry-run --Werror
check includes perl test/includes.pl
check 'compiler warnings' on_files 'src/*.c' -n 1 gcc "${flags[@]}" "${warnings[@]}" -S -o /dev/null
check arm64 on_files 'src/*.c' aarch64-linux-gnu-gcc "${flags[@]}" "${warnings[@]}" -fsyntax-only
check clang-tidy on_files '*.c' -P 2 -I {} clang-tidy --quiet {} -- "${flags[@]}" -fno-caret-diagnostics
check shellcheck on_files '*.sh .ci/run scripts test/elsewhere test/with-database :!*.mk' shellcheck -x
check 'ruff check' scripts/with-python ruff check --quiet
check 'ruff format' scripts/with-python ruff format --quiet --diff bench
check mypy scripts/with-python mypy --no-error-summary
echo "1..$checks"
