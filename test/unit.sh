#!/bin/bash
# Build one test program of the numerical core under ASan and UBSan, and run it.
set -euo pipefail

program=build/unit/$(basename "$1" .c)
mkdir -p build/unit
# The programs share their objects, and the harness runs several at once.
flock build/unit make -s -j "$(nproc)" -f test/unit.mk "$program" >&2
UBSAN_OPTIONS=print_stacktrace=1 exec "$program"
