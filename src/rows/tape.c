/*
 * tape.c
 *	  A sequence of byte strings that can be read in either direction, within the memory budget.
 *
 * Each string is padded to whole words, and has its size in the word before it and the word after.
 * The words are divided into pages.  When a page is full it stays in memory if the budget has room,
 * and otherwise goes to the pool's file for good.
 *
 * A spool is simpler to spill, but can be read only from its start to its end.
 */
#include "postgres.h"

#include "rows/tape.h"

/* A reader that jumps about reads a whole page from the file each time, so pages are small. */
#define PAGE_BYTES ((Size) 8192)

typedef struct TapePage
{
	char *memory; /* NULL if the page is in the file */
	off_t offset; /* there */
} TapePage;

struct Tape
{
	Pool *pool;
	TapePosition end;
	TapePage *pages; /* up to the one that holds "end", which is always in memory */
	int64 pages_allocated;

	char *cached; /* a copy of the page that was last read from the file; NULL until then */
	int64 cached_number;
};

/* Create an empty tape, which lasts as long as the pool. */
Tape *
tape_create(Pool *pool)
{
	Tape *tape = MemoryContextAllocZero(pool->owner, sizeof(Tape));

	tape->pool = pool;
	tape->pages_allocated = 8;
	tape->pages = pool_allocate(pool, tape->pages_allocated * sizeof(TapePage));
	tape->pages[0] = (TapePage){.memory = pool_allocate(pool, PAGE_BYTES)};
	return tape;
}

/* Return the position after the last string. */
TapePosition
tape_end(const Tape *tape)
{
	return tape->end;
}

/* Start a page, now that the last one is full. */
static void
turn_page(Tape *tape)
{
	Pool *pool = tape->pool;
	int64 number = tape->end / (int64) PAGE_BYTES;
	TapePage *full;

	if (number == tape->pages_allocated)
	{
		Size bytes = number * sizeof(TapePage);
		TapePage *pages = memcpy(pool_allocate(pool, 2 * bytes), tape->pages, bytes);

		pool_free(pool, tape->pages, bytes);
		tape->pages = pages;
		tape->pages_allocated *= 2;
	}

	/* Nothing can make a page spill later, so leave half of the budget to rows, which can. */
	full = &tape->pages[number - 1];
	if (budget_used() < budget_limit() / 2)
		full[1] = (TapePage){.memory = pool_allocate(pool, PAGE_BYTES)};
	else
	{
		full->offset = pool->file_size;
		pool_write(pool, full->offset, full->memory, PAGE_BYTES);
		full[1] = (TapePage){.memory = full->memory};
		full->memory = NULL;
	}
}

static void
put_bytes(Tape *tape, const void *data, Size size)
{
	const char *next = data;

	while (size > 0)
	{
		Size within = tape->end % PAGE_BYTES;
		Size taken = Min(size, PAGE_BYTES - within);

		memcpy(tape->pages[tape->end / PAGE_BYTES].memory + within, next, taken);
		tape->end += (int64) taken;
		next += taken;
		size -= taken;
		if (within + taken == PAGE_BYTES)
			turn_page(tape);
	}
}

/* Copy a string, which may be empty, to the end of the tape. */
void
tape_append(Tape *tape, const void *data, Size size)
{
	static const uint64 padding = 0;
	uint64 word = size;

	put_bytes(tape, &word, sizeof(word));
	put_bytes(tape, data, size);
	put_bytes(tape, &padding, TYPEALIGN(sizeof(word), size) - size);
	put_bytes(tape, &word, sizeof(word));
}

/* Return the address of a byte.  The rest of its page follows it, until the tape is next used. */
static const char *
find_byte(Tape *tape, TapePosition position)
{
	int64 number = position / (int64) PAGE_BYTES;
	const TapePage *page = &tape->pages[number];

	Assert(position >= 0 && position <= tape->end);
	if (likely(page->memory))
		return page->memory + position % PAGE_BYTES;
	if (!tape->cached || tape->cached_number != number)
	{
		if (!tape->cached)
			tape->cached = pool_allocate(tape->pool, PAGE_BYTES);
		pool_read(tape->pool, page->offset, tape->cached, PAGE_BYTES);
		tape->cached_number = number;
	}
	return tape->cached + position % PAGE_BYTES;
}

static Size
get_size(Tape *tape, TapePosition position)
{
	return *(const uint64 *) find_byte(tape, position);
}

static const void *
get_bytes(Tape *tape, TapePosition position, Size size)
{
	char *copy;

	if (position % PAGE_BYTES + size <= PAGE_BYTES)
		return find_byte(tape, position);
	copy = palloc(size);
	for (Size done = 0, taken; done < size; done += taken, position += (int64) taken)
	{
		taken = Min(size - done, PAGE_BYTES - position % PAGE_BYTES);
		memcpy(copy + done, find_byte(tape, position), taken);
	}
	return copy;
}

/* The bytes that a string takes on the tape. */
static inline int64
stored_bytes(Size size)
{
	return (int64) (TYPEALIGN(sizeof(uint64), size) + 2 * sizeof(uint64));
}

/*
 * Return the string after *position, set *size, and move *position past it.  The string is aligned
 * for a double.  It lasts until the tape is next used or the current memory context is reset.
 */
const void *
tape_read_forward(Tape *tape, TapePosition *position, Size *size)
{
	TapePosition start = *position;

	Assert(start < tape->end);
	*size = get_size(tape, start);
	*position += stored_bytes(*size);
	return get_bytes(tape, start + (int64) sizeof(uint64), *size);
}

/* As tape_read_forward(), but return the string before *position, and move back over it. */
const void *
tape_read_backward(Tape *tape, TapePosition *position, Size *size)
{
	Assert(*position > 0);
	*size = get_size(tape, *position - (int64) sizeof(uint64));
	*position -= stored_bytes(*size);
	return get_bytes(tape, *position + (int64) sizeof(uint64), *size);
}
