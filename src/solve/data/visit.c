/*
 * visit.c
 *	  Reading all the rows of a BlockReader, a block or a span at a time.
 *
 * These check for interrupts before each block, so they are for the main thread only.
 */
#include "solve/data/visit.h"

#include "solve/linalg/kernels.h"

typedef struct SpanVisit
{
	SpanVisitor visit;
	void *argument;
} SpanVisit;

/* Call "visit" for each block, in order.  The block is valid only during the call. */
void
visit_blocks(BlockReader *reader, BlockVisitor visit, void *argument)
{
	const RowBlock *const *batch;
	int nblocks;

	reader->rewind(reader, 1);
	while ((nblocks = reader->next(reader, &batch)) > 0)
	{
		for (int b = 0; b < nblocks; b++)
		{
			host_check_interrupts();
			visit(batch[b], argument);
		}
	}
}

static void
cut_into_spans(const RowBlock *block, void *argument)
{
	const SpanVisit *spans = argument;

	for (Span span = {.block = block}; span.first < (int) block->nrows; span.first += span.count)
	{
		span.count = LESSER(MAX_SPAN_ROWS, (int) block->nrows - span.first);
		spans->visit(&span, spans->argument);
	}
}

/* Call "visit" for each span.  The spans are the same each time, and have no position or number. */
void
visit_spans(BlockReader *reader, SpanVisitor visit, void *argument)
{
	visit_blocks(reader, cut_into_spans, &(SpanVisit){visit, argument});
}
