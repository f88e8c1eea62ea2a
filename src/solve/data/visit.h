/*
 * visit.h
 *	  Reading all the rows of a BlockReader, a block or a span at a time.
 */
#ifndef PGFIT_SOLVE_VISIT_H
#define PGFIT_SOLVE_VISIT_H

#include "solve/data/block.h"

typedef void (*BlockVisitor)(const RowBlock *block, void *argument);
typedef void (*SpanVisitor)(const Span *span, void *argument);
typedef void (*SharedVisitor)(const Span *span, int share, void *argument);

extern void visit_blocks(BlockReader *reader, BlockVisitor visit, void *argument);
extern void visit_spans(BlockReader *reader, SpanVisitor visit, void *argument);
extern void visit_in_shares(BlockReader *reader, int nshares, SharedVisitor visit, void *argument);

#endif
