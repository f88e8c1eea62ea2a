# The numerical core's test programs.  No server header is on the include path, on purpose.

MAINS = $(wildcard test/unit/test_*.c)
SHARED = $(filter-out $(MAINS),$(wildcard test/unit/*.c src/solve/*/*.c))

SANITIZE = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
CFLAGS = -O1 -g -ffp-contract=off -fstrict-aliasing -pthread $(SANITIZE)
CPPFLAGS := -Isrc -DCHECK_INVARIANTS -MMD -MP $(shell pkg-config --cflags openblas)
LDLIBS := $(shell pkg-config --libs openblas) -lm

build/unit/test_%: build/unit/test/unit/test_%.o $(SHARED:%.c=build/unit/%.o)
	$(CC) $(CFLAGS) -o $@ $^ $(LDLIBS)

build/unit/%.o: %.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) -c -o $@ $<

.SECONDARY:
-include $(patsubst %.c,build/unit/%.d,$(MAINS) $(SHARED))
