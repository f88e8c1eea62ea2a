# The extension under ASan and UBSan.  It is not optimised, since building takes longer than fuzzing.

OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/*.c src/*/*.c src/*/*/*.c))

SANITIZE = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
CFLAGS = -g1 -fPIC -ffp-contract=off -fno-strict-aliasing -pthread $(SANITIZE) \
	--param asan-instrumentation-with-call-threshold=0
CPPFLAGS := -Isrc -DCHECK_INVARIANTS -D_GNU_SOURCE -MMD -MP $(shell pkg-config --cflags openblas) \
	-isystem $(shell $(PG_CONFIG) --includedir-server)
LDLIBS := -ldl -lm

all: $(BUILD)/pgfit.so $(BUILD)/first.so

$(BUILD)/first.so: test/fuzz/first.c $(BUILD)/pgfit.so
	$(CC) -shared -fPIC -Wl,-z,initfirst -o $@ $<

$(BUILD)/pgfit.so: $(OBJECTS)
	$(CC) $(CFLAGS) -shared -o $@ $^ $(LDLIBS)

$(BUILD)/%.o: %.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(CPPFLAGS) $(if $(filter src/solve/%,$<),,-include test/fuzz/guard.h) -c -o $@ $<

-include $(OBJECTS:.o=.d)
