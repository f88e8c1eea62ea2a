EXTENSION = pgfit
EXTVERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" pgfit.control)

MODULE_big = pgfit
OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/*.c src/*/*.c src/*/*/*.c)))
UPGRADES = $(notdir $(wildcard src/upgrade/*.sql))
DATA_built = pgfit--$(EXTVERSION).sql $(UPGRADES)
REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --load-extension=pgfit --encoding=UTF8 --no-locale
EXTRA_CLEAN = $(OBJS:.o=.d) pg_config.stamp

BLAS_CFLAGS ?= $(patsubst -I%,-isystem %,$(shell pkg-config --cflags openblas))

# Compensated sums and reproducible scores both rely on the compiler fusing nothing by itself.
PG_CFLAGS = -ffp-contract=off -fno-math-errno -ftree-vectorize -pthread -MMD -MP
PG_CPPFLAGS = -Isrc $(BLAS_CFLAGS) $(if $(BLAS_LIBRARY),-DBLAS_LIBRARY='"$(BLAS_LIBRARY)"')
PG_CPPFLAGS += $(if $(findstring --enable-cassert,$(shell $(PG_CONFIG) --configure)),-DCHECK_INVARIANTS)
SHLIB_LINK = -pthread -ldl -lm

# The JIT has nothing to gain from inlining these functions.
override with_llvm = no

ifneq ($(filter demo test lint ci bench dist deb,$(MAKECMDGOALS)),)
include scripts/dev.mk
else
# Without "override", PGXS would install the folder of "make demo DATA=folder".
override DATA =

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# Each file of entry points has its declarations beside it.
TEMPLATES = src/pgfit.sql $(sort $(wildcard src/entry/*.sql))
pgfit--$(EXTVERSION).sql: src/expand-sql.awk $(TEMPLATES)
	awk -f $^ >$@
$(UPGRADES): %: src/expand-sql.awk $(TEMPLATES) src/upgrade/%
	awk -v upgrade=src/upgrade/$@ -f $^ >$@

# Before PostgreSQL 16 a module exports every name, and ours could clash with another's.
$(filter-out src/pgfit.o src/entry/%,$(OBJS)): override CFLAGS += -fvisibility=hidden

# The solver's loops over rows are not vectorised without these.  Neither changes any result.
$(filter src/solve/%,$(OBJS)): override CFLAGS += -fstrict-aliasing -fno-trapping-math

# Ubuntu's flag would prefer the stand-ins in src/pgfit.c to the server's own functions.
comma = ,
override LDFLAGS := $(filter-out -Wl$(comma)-Bsymbolic-functions,$(LDFLAGS))

# Objects that were built for one installation would crash another.
$(OBJS): pg_config.stamp
pg_config.stamp: FORCE
	@$(PG_CONFIG) | cmp -s - $@ || $(PG_CONFIG) >$@
.PHONY: FORCE

-include $(OBJS:.o=.d)
endif
