/*
 * guard.h
 *	  Included before every server file of the fuzzer's build, so that ASan sees each palloc chunk.
 *
 * A chunk of more than 8 kB gets a malloc() block of its own.  So each is made at least that
 * large and its unused end is poisoned; free() and realloc() undo that, whoever calls them.
 */
#ifndef PGFIT_GUARD_H
#define PGFIT_GUARD_H

#include "postgres.h"

#include "utils/memutils.h"

extern void __asan_poison_memory_region(const volatile void *start, size_t size); /* NOLINT */

#define GUARDED(size, allocation) \
	({ \
		Size wanted_ = (size); \
		Size padded_ = Max(wanted_, ALLOCSET_SEPARATE_THRESHOLD + 1); \
		char *chunk_ = allocation; \
		if (chunk_) \
			__asan_poison_memory_region(chunk_ + wanted_, padded_ - wanted_); \
		(void *) chunk_; \
	})

#define palloc(size) GUARDED(size, palloc(padded_))
#define palloc0(size) GUARDED(size, palloc0(padded_))
#define palloc_extended(size, flags) GUARDED(size, palloc_extended(padded_, flags))
#define repalloc(chunk, size) GUARDED(size, repalloc(chunk, padded_))
#define MemoryContextAlloc(context, size) GUARDED(size, MemoryContextAlloc(context, padded_))
#define MemoryContextAllocZero(context, size) \
	GUARDED(size, MemoryContextAllocZero(context, padded_))
#define MemoryContextAllocExtended(context, size, flags) \
	GUARDED(size, MemoryContextAllocExtended(context, padded_, flags))

#endif
