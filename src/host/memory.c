/*
 * memory.c
 *	  The numerical core's memory and interrupts, as the server provides them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/pages.h"
#include "solve/host.h"

/* Touching this much new memory takes a few milliseconds. */
#define CLEARING_STEP ((size_t) 8 * 1024 * 1024)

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

void
host_free(void *pointer)
{
	pfree(pointer);
}

void
host_check_interrupts(void)
{
	CHECK_FOR_INTERRUPTS();
}
