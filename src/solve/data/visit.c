/*
 * visit.c
 *	  Reading all the rows of a BlockReader, a block or a span at a time.
 *
 * These check for interrupts, so only the main thread may call them.
 */
#include "solve/data/visit.h"

#include "solve/linalg/kernels.h"
#include "solve/runtime/threads.h"

/* Threads take turns of so many rows, and get so many blocks between checks for interrupts. */
#define TURN_ROWS 4096
#define ROUND_BLOCKS 16

typedef struct SpanVisit
{
	SpanVisitor visit;
	void *argument;
} SpanVisit;

typedef struct SharedVisit
{
	SharedVisitor visit;
	void *argument;

	/* The blocks of this round, and the number of their first row. */
	const RowBlock *const *blocks;
	int nblocks;
	int64_t number;
} SharedVisit;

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

static void
visit_share(void *argument, int share, int nshares)
{
	const SharedVisit *round = argument;
	Span span = {.number = round->number};

	for (int b = 0; b < round->nblocks; b++)
	{
		span.block = round->blocks[b];
		for (span.first = 0; span.first < (int) span.block->nrows; span.first += span.count)
		{
			span.count = LESSER(TURN_ROWS - (int) (span.number % TURN_ROWS),
								(int) span.block->nrows - span.first);
			if (span.number / TURN_ROWS % nshares == share)
				round->visit(&span, share, round->argument);
			span.number += span.count;
		}
	}
}

/*
 * Call "visit" for all the rows, in nshares threads, so it may not call the host.  A row's share
 * depends only on its number, so it is the same in every visit.  A span may have thousands of rows.
 */
void
visit_in_shares(BlockReader *reader, int nshares, SharedVisitor visit, void *argument)
{
	SharedVisit round = {visit, argument, NULL, 0, 0};
	const RowBlock *const *batch;
	int nblocks;

	reader->rewind(reader, 1);
	while ((nblocks = reader->next(reader, &batch)) > 0)
	{
		for (int first = 0; first < nblocks; first += ROUND_BLOCKS)
		{
			host_check_interrupts();
			round.blocks = batch + first;
			round.nblocks = LESSER(nblocks - first, ROUND_BLOCKS);
			threads_run(nshares, visit_share, &round);
			for (int b = 0; b < round.nblocks; b++)
				round.number += round.blocks[b]->nrows;
		}
	}
}
