/*
 * memory.c
 *	  The numerical core's memory and interrupts, as the server provides them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/pages.h"
#include "solve/runtime/host.h"

/* Bytes to zero between checks for interrupts.  Touching this much new memory takes a few ms. */
#define CLEARING_STEP ((size_t) 8 * 1024 * 1024)

/*
 * Allocate zeroed memory in the current memory context.  The size may exceed 1 GB.  This raises an
 * error if memory runs out or the query is cancelled.
 */
void *
host_alloc(size_t size)
{
	char *memory = palloc_extended(size, MCXT_ALLOC_HUGE);

	pages_prefer_huge(memory, size);

	for (size_t done = 0; done < size; done += CLEARING_STEP)
	{
		CHECK_FOR_INTERRUPTS();
		memset(memory + done, 0, Min(size - done, CLEARING_STEP));
	}
	return memory;
}

/* Free memory from host_alloc().  The pointer must not be NULL. */
void
host_free(void *pointer)
{
	pfree(pointer);
}

/* Raise an error if the query has been cancelled.  No helper thread may be at work. */
void
host_check_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
}
