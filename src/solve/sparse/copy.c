/*
 * copy.c
 *	  Copying a fit's rows into chunks in memory.
 *
 * The copy has the solver's own columns in place of features, so it lacks the terms that equal
 * others.  A centred column is stored in every row.  That at most doubles its entries, since a term
 * is centred only if it is zero in less than half of the weight.
 */
#include "solve/sparse/copy.h"

#include "solve/data/visit.h"
#include "solve/pass/folds.h"
#include "solve/pass/local_pass.h"

/* Spans are put in allocations of up to this size, which is enough to get huge pages. */
#define ARENA_BYTES ((size_t) 4 * 1024 * 1024)

/* The first field of each allocation, so that they can all be freed. */
typedef struct Arena
{
	struct Arena *previous;
} Arena;

typedef struct Copier
{
	Copy *copy;
	const Problem *problem;
	const Columns *columns;
	int *column_of; /* by feature; negative if it is not copied */
	int span_capacity;

	/* The span in hand, before its size is known. */
	Chunk draft;
	size_t draft_bytes;
	int nones;
	int nvalued;

	Arena *arena;
	char *free_space;
	size_t free_bytes;
	size_t used_bytes; /* in all the arenas */
	bool is_full;
} Copier;

/* Zeroed memory for a span, or NULL if the copy has outgrown what the fit may use. */
static char *
allocate(Copier *copier, size_t bytes)
{
	size_t limit = copier->problem->data->spare_bytes;
	char *memory;

	if (bytes > copier->free_bytes)
	{
		size_t size = LESSER(GREATER(8 * bytes, 4 * copier->used_bytes), ARENA_BYTES);
		Arena *arena;

		size = LESSER(GREATER(size, bytes), limit - copier->used_bytes);
		if (size < bytes)
			return NULL;
		arena = host_alloc(sizeof(double) + size);
		arena->previous = copier->arena;
		copier->arena = arena;
		copier->free_space = (char *) arena + sizeof(double);
		copier->free_bytes = size;
		copier->used_bytes += size;
	}
	memory = copier->free_space;
	copier->free_space += bytes;
	copier->free_bytes -= bytes;
	return memory;
}

/* Make the draft large enough for the span.  Returns false if that alone would be too large. */
static bool
prepare_draft(Copier *copier, const Span *span)
{
	size_t most = (size_t) span->count * (span->block->ndense + copier->columns->ncentered);
	void *memory = copier->draft.curvatures;
	size_t bytes;

	for (int i = span->first; i < span->first + span->count; i++)
	{
		EntryReference reference = record_reference(span->block, block_record(span->block, i));

		most += reference.nvalued + reference.nones;
	}
	bytes = chunk_bytes(span->count, (int) most, (int) most, 1);
	if (bytes > copier->problem->data->spare_bytes)
		return false;
	if (bytes > copier->draft_bytes)
	{
		if (memory)
			host_free(memory);
		copier->draft_bytes = bytes + bytes / 4;
		memory = host_alloc(copier->draft_bytes);
	}
	copier->draft = chunk_lay_out(memory, span->count, (int) most, (int) most, 1);
	copier->draft.one_starts[0] = copier->draft.valued_starts[0] = 0;
	copier->nones = copier->nvalued = 0;
	return true;
}

/* Add a value to the row in hand, whose centred columns are the first of its valued ones. */
static inline void
add_value(Copier *copier, int row, Feature feature, double value)
{
	Chunk *draft = &copier->draft;
	int column = copier->column_of[feature];

	if (column < 0 || value == 0)
		return;
	if (column <= copier->columns->ncentered)
		draft->values[draft->valued_starts[row] + column - 1] += value;
	else if (value == 1)
		draft->ones[copier->nones++] = column;
	else
	{
		draft->valued[copier->nvalued] = column;
		draft->values[copier->nvalued++] = value;
	}
}

static void
draft_row(Copier *copier, const RowBlock *block, const double *record, int row)
{
	Chunk *draft = &copier->draft;
	Entries entries = record_entries(block, record);
	int ncentered = copier->columns->ncentered;
	int nones;

	for (int column = 1; column <= ncentered; column++)
	{
		draft->valued[copier->nvalued] = column;
		draft->values[copier->nvalued++] = -copier->problem->center[copier->columns->terms[column]];
	}
	for (int j = 0; j < block->ndense; j++)
		add_value(copier, row, block->dense_features[j], record[block->dense_at + j]);
	for (int j = 0; j < entries.nvalued; j++)
		add_value(copier, row, entries.valued[j], entries.values[j]);

	/* Whether a word is copied cannot be predicted, so this loop does not branch on that. */
	nones = copier->nones;
	for (int j = 0; j < entries.nones; j++)
	{
		int column = copier->column_of[entries.ones[j]];

		draft->ones[nones] = column;
		nones += column > ncentered;
		if ((unsigned) column <= (unsigned) ncentered)
			add_value(copier, row, entries.ones[j], 1);
	}
	draft->one_starts[row + 1] = copier->nones = nones;
	draft->valued_starts[row + 1] = copier->nvalued;
}

/* Copy one field of the span's records to *space, and advance that.  Returns the copy. */
static double *
copy_field(const Span *span, int field, char **space)
{
	double *values = (double *) *space;

	for (int i = 0; i < span->count; i++)
		values[i] = block_record(span->block, span->first + i)[field];
	*space += span->count * sizeof(double);
	return values;
}

static CopiedSpan *
add_span(Copier *copier)
{
	Copy *copy = copier->copy;

	if (copy->nspans == copier->span_capacity)
	{
		CopiedSpan *old = copy->spans;

		copier->span_capacity *= 2;
		copy->spans = ALLOCATE(CopiedSpan, copier->span_capacity);
		memcpy(copy->spans, old, copy->nspans * sizeof(CopiedSpan));
		host_free(old);
	}
	return &copy->spans[copy->nspans++];
}

/* Move the draft to memory of its exact size.  Returns false if there is none. */
static bool
keep_draft(Copier *copier, const Span *span)
{
	const Problem *problem = copier->problem;
	const int *class_of = problem->data->source->local->class_of;
	const RowBlock *block = span->block;
	const Chunk *draft = &copier->draft;
	int nrows = span->count, nones = copier->nones, nvalued = copier->nvalued;
	bool searches = problem->options->search != SEARCH_NONE;
	size_t bytes = chunk_bytes(nrows, nones, nvalued, problem->nscores);
	size_t nfields = 1 + (block->weight_at > 0) + (block->offset_at > 0) + searches;
	char *space =
		allocate(copier, (1 + copier->copy->can_select) * bytes + nfields * nrows * sizeof(double));
	CopiedSpan *copied;

	if (!space)
		return false;
	copied = add_span(copier);
	copied->all = chunk_lay_out(space, nrows, nones, nvalued, problem->nscores);
	memcpy(copied->all.one_starts, draft->one_starts, (nrows + 1) * sizeof(int));
	memcpy(copied->all.valued_starts, draft->valued_starts, (nrows + 1) * sizeof(int));
	memcpy(copied->all.ones, draft->ones, nones * sizeof(int));
	memcpy(copied->all.valued, draft->valued, nvalued * sizeof(int));
	memcpy(copied->all.values, draft->values, nvalued * sizeof(double));
	space += bytes;
	if (copier->copy->can_select)
	{
		copied->selected = chunk_lay_out(space, nrows, nones, nvalued, problem->nscores);
		space += bytes;
	}

	copied->responses = copy_field(span, 0, &space);
	for (int i = 0; class_of && i < nrows; i++)
		copied->responses[i] = class_of[(int) copied->responses[i]];
	copied->weights = block->weight_at ? copy_field(span, block->weight_at, &space) : NULL;
	copied->offsets = block->offset_at ? copy_field(span, block->offset_at, &space) : NULL;
	copied->held_out = searches ? (double *) space : NULL;
	return true;
}

/* A reader cannot be stopped early, so once the copy is full this ignores the remaining spans. */
static void
copy_span(const Span *span, void *argument)
{
	Copier *copier = argument;

	copier->is_full = copier->is_full || !prepare_draft(copier, span);
	if (copier->is_full)
		return;
	for (int i = 0; i < span->count; i++)
		draft_row(copier, span->block, block_record(span->block, span->first + i), i);
	copier->is_full = !keep_draft(copier, span);
}

/*
 * Copy the rows of the problem's source.  Returns false, and keeps no memory, if they are not all
 * in this process, or if the copy would take more than FitData.spare_bytes.
 */
bool
copy_rows(Copy *copy, const Problem *problem, const Columns *columns)
{
	const LocalRows *rows = problem->data->source->local;
	Copier copier = {.copy = copy, .problem = problem, .columns = columns, .span_capacity = 16};

	if (!rows)
		return false;
	*copy = (Copy){.spans = ALLOCATE(CopiedSpan, copier.span_capacity),
				   .can_select = fit_has_l1(problem->options)};
	copier.column_of = ALLOCATE(int, rows->nfeatures);
	for (int feature = 0; feature < rows->nfeatures; feature++)
	{
		int term = rows->term_of[feature];
		int column = term > 0 ? columns->column_of[term] : -1;

		copier.column_of[feature] = column >= 0 && columns->terms[column] == term ? column : -1;
	}
	visit_spans(rows->reader, copy_span, &copier);

	host_free(copier.column_of);
	if (copier.draft.curvatures)
		host_free(copier.draft.curvatures);
	if (!copier.is_full)
		return true;
	host_free(copy->spans);
	while (copier.arena)
	{
		Arena *previous = copier.arena->previous;

		host_free(copier.arena);
		copier.arena = previous;
	}
	return false;
}

/* The state of dealing the rows to folds, as pass/folds.c does it. */
typedef struct Dealer
{
	const Pass *pass;
	CopiedSpan *next;
	double position;
	double weight;
} Dealer;

static void
deal_span(const Span *unplaced, void *argument)
{
	Dealer *dealer = argument;
	CopiedSpan *copied = dealer->next++;
	Span span = *unplaced;

	span.position = dealer->position;
	folds_held_out(dealer->pass, &span, copied->weights ? copied->weights : span_ones,
				   copied->held_out);
	dealer->position = folds_position_after(dealer->pass, &span);
	dealer->weight += kernels->dot(span.count, copied->held_out, span_ones);
}

/* Set each row's held-out weight for the pass's fold, and return their total. */
double
copy_hold_out(Copy *copy, const Problem *problem, const Pass *pass)
{
	Dealer dealer = {.pass = pass, .next = copy->spans};

	visit_spans(problem->data->source->local->reader, deal_span, &dealer);
	return dealer.weight;
}
