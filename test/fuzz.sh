#!/bin/bash
# Build the extension under ASan and UBSan, and run a fuzzer against a server that loads it.
set -euo pipefail

build=build/fuzz/$("$PG_CONFIG" | cksum | cut -d ' ' -f 1)
make -s -j "$(nproc)" -f test/fuzz/build.mk BUILD="$build" >&2

install -m 755 -D -t "$PGFIT_TMP/sanitized" "$build"/*.so
FUZZ_PRELOAD="$("${CC:-cc}" -print-file-name=libasan.so) $PGFIT_TMP/sanitized/first.so" \
	FUZZ_LIBRARY=$PGFIT_TMP/sanitized/pgfit.so exec test/tap.sh "$1"
