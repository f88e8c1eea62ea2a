/*
 * frame.c
 *	  The rows of a sliding window, from which a linear fit's sums come in constant time.
 *
 * Subtracting a row that leaves would not do.  An outlier's rounding error would stay behind in the
 * sums, and a level's terms would stay in the model.  So each fit gets a new accumulator, to which
 * only the frame's present rows are ever added, most of them already summed up in a partial.
 *
 * The method is that of a queue made of two stacks.  The rows that are there at the first fit are
 * the "front", and the later ones are the "back".  Before that fit, the front is summed from its
 * last row to its first, and at intervals the sum so far is pushed on a stack.  As rows leave, the
 * stack is popped, so its top always sums all but the first few of the front's remaining rows.  The
 * back has one running sum, which lacks only its last few rows.  A frame is thus
 *
 *		a few rows + (the top of the stack + the sum of the back) + a few rows
 *
 * where the part in brackets, the "middle", is kept from one fit to the next.  When the front runs
 * out, the caller starts a new Frame with the remaining rows.  Each row is in at most two Frames.
 *
 * One tape holds the front's rows, then the stack, and then the back's rows.
 *
 * A fit that needs more than cross-products has no stack and no sums, and all its rows are added
 * singly.  That still takes a fraction of the time in which the executor would pass them again.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "input/snapshot.h"
#include "rows/tape.h"
#include "train/frame.h"

/*
 * The rows between two sums on the stack.  A fit adds about that many singly, and each interval
 * costs a few merges, of which each takes as long as adding a dozen rows.  For the partials of
 * linreg_merge, adding a row is itself a merge.
 */
#define USUAL_INTERVAL 24
#define INTERVAL_OF_PARTIALS 3

/*
 * When many rows leave at a time, sums in between would go unused, so the interval follows the
 * step. At this length the sums' cost no longer shows, and a wrong guess at the step is still
 * cheap.
 */
#define LONGEST_STEP 256

struct Frame
{
	FrameInput input;
	Pool *pool;
	Tape *tape;
	StringInfoData snapshot; /* of the row being added */
	MemoryContext scratch;	 /* holds the latest accumulator */
	MemoryContext per_row;

	int64 nfits;
	int64 nremoved;
	int64 nrecords; /* the rows that are not NULL */
	int64 interval;

	/* The front.  These are set at the first fit, but for "head". */
	TapePosition head; /* of the oldest row */
	TapePosition front_end;
	TapePosition stack_end; /* the stack lies between front_end and this */

	/* The back. */
	bytea *back;	   /* the sum of its rows before "tail"; NULL if there are none */
	TapePosition tail; /* of the first row that is not in that sum */
	int64 ntail;	   /* the rows from there on */

	/* The front's rows from middle_start on, and those in "back"; NULL if there are no sums yet. */
	bytea *middle;
	TapePosition middle_start;
};

/* Create a frame without rows, which lasts as long as the pool. */
Frame *
frame_create(Pool *pool, FrameInput input)
{
	MemoryContext caller = MemoryContextSwitchTo(pool->owner);
	Frame *frame = palloc0(sizeof(Frame));

	Assert(!input.spec == !input.coder);
	frame->input = input;
	frame->tape = tape_create(pool);
	initStringInfo(&frame->snapshot);
	frame->pool = pool;
	frame->scratch = AllocSetContextCreate(pool->owner, "pgfit frame", ALLOCSET_DEFAULT_SIZES);
	frame->per_row = AllocSetContextCreate(pool->owner, "pgfit frame row", ALLOCSET_DEFAULT_SIZES);
	MemoryContextSwitchTo(caller);
	return frame;
}

/* On the tape, a NULL is an empty string. */
static void
append(Frame *frame, const void *row, Size size)
{
	tape_append(frame->tape, row, size);
	frame->nrecords += size > 0;
	frame->ntail++;
}

/* Add the one row of a batch at the end of the frame.  An empty batch stands for a NULL record. */
void
frame_add_row(Frame *frame, Batch batch)
{
	Assert(frame->input.coder && batch.count <= 1);
	resetStringInfo(&frame->snapshot);
	if (batch.count > 0)
	{
		reader_begin(batch.coder->reader);
		batch.read(batch.argument, batch.coder->reader, 0);
		snapshot_take(&frame->snapshot, batch.coder->reader);
	}
	append(frame, frame->snapshot.data, frame->snapshot.len);
}

/* Add a detoasted partial, or NULL, at the end of the frame.  It is checked at the next fit. */
void
frame_add_partial(Frame *frame, const bytea *partial)
{
	Assert(!frame->input.coder);
	append(frame, partial, partial ? VARSIZE_ANY(partial) : 0);
}

/*
 * Remove the oldest row.  Returns false if the caller must start again with the remaining rows,
 * after which the frame is good only for frame_step().
 *
 * Besides at the end of the front, that happens when only NULLs would remain.  Those alone may not
 * tell the spec, and then the aggregate's result is NULL.
 */
bool
frame_remove_row(Frame *frame)
{
	Size size;

	if (frame->head == frame->front_end)
		return false;
	tape_read_forward(frame->tape, &frame->head, &size);
	frame->nremoved++;
	return size == 0 || --frame->nrecords > 0;
}

/* Return how many rows have left between two fits, on average. */
int64
frame_step(const Frame *frame)
{
	return frame->nremoved / Max(frame->nfits, 1);
}

/* Return an accumulator without rows.  The one that was returned before is destroyed. */
static Accumulator *
start_sum(Frame *frame)
{
	Accumulator *accumulator;

	MemoryContextReset(frame->scratch);
	accumulator = accumulator_create(frame->scratch, frame->input.started);
	if (frame->input.spec)
		accumulator_set_spec(accumulator, frame->input.spec);
	if (frame->input.spec && frame->input.condenses)
		accumulator_require_products(accumulator);
	return accumulator;
}

/* Replace *sum, which may be NULL, by the accumulator's partial. */
static void
keep_sum(Frame *frame, Accumulator *accumulator, bytea **sum)
{
	bytea *partial = partial_write(accumulator, false);

	if (*sum)
		pool_free(frame->pool, *sum, VARSIZE(*sum));
	*sum = memcpy(pool_allocate(frame->pool, VARSIZE(partial)), partial, VARSIZE(partial));
	pfree(partial);
}

static void
add_sum(Frame *frame, Accumulator *accumulator, const bytea *sum)
{
	if (sum)
		partial_merge(frame->input.merger, accumulator, sum);
}

static inline void
read_snapshot(void *snapshot, Reader *reader, int row pg_attribute_unused())
{
	snapshot_restore(snapshot, reader);
}

/* Add one of the tape's rows to an accumulator, and free what reading it has allocated. */
static void
add_row(Frame *frame, Accumulator *accumulator, const void *row, Size size)
{
	const FrameInput *input = &frame->input;

	Assert(CurrentMemoryContext == frame->per_row);
	CHECK_FOR_INTERRUPTS();
	if (!input->coder)
		add_sum(frame, accumulator, size > 0 ? row : NULL);
	else if (size > 0)
		accumulator_add(accumulator, input->spec,
						(Batch){input->coder, 1, read_snapshot, (void *) row, NULL});
	else
		accumulator->totals.nskipped++;
	MemoryContextReset(frame->per_row);
}

static void
add_rows(Frame *frame, Accumulator *accumulator, TapePosition position, TapePosition end)
{
	while (position < end)
	{
		Size size;
		const void *row = tape_read_forward(frame->tape, &position, &size);

		add_row(frame, accumulator, row, size);
	}
}

/*
 * Choose the rows between two sums of about the accumulator's size.  A sum grows with the square of
 * the features and a row only with their number, so at least that many rows go to each sum.  Then
 * the stack is about as large as the rows, and adding them singly takes no longer than solving.
 */
static int64
choose_interval(const Frame *frame, const Accumulator *accumulator)
{
	int64 step = Min(frame->input.step, LONGEST_STEP);

	if (!frame->input.coder)
		return Max(step, INTERVAL_OF_PARTIALS);
	return Max(Max(step, USUAL_INTERVAL), accumulator->encoder->nfeatures);
}

/*
 * Push the sums of the front, which must be all the rows so far.  An entry of the stack is two
 * strings: the sum, and then the position of its first row.  The lowest has no rows, and an empty
 * string.
 */
static void
build_stack(Frame *frame)
{
	Accumulator *accumulator = start_sum(frame);
	TapePosition position = frame->front_end;
	int64 count = 0;

	tape_append(frame->tape, NULL, 0);
	tape_append(frame->tape, &position, sizeof(position));
	while (position > 0)
	{
		Size size;
		const void *row = tape_read_backward(frame->tape, &position, &size);

		add_row(frame, accumulator, row, size);
		if (++count >= choose_interval(frame, accumulator))
		{
			bytea *sum;

			accumulator_condense(accumulator);
			sum = partial_write(accumulator, false);
			tape_append(frame->tape, sum, VARSIZE(sum));
			tape_append(frame->tape, &position, sizeof(position));
			count = 0;
		}
	}
	frame->interval = choose_interval(frame, accumulator);
	frame->stack_end = frame->tail = tape_end(frame->tape);
	frame->ntail = 0;
}

/* Pop the sums that include a row which has left.  Returns the top one, and sets middle_start. */
static const bytea *
find_front_sum(Frame *frame)
{
	for (;;)
	{
		TapePosition position = frame->stack_end;
		const bytea *sum;
		Size size;

		Assert(position > frame->front_end);
		frame->middle_start =
			*(const TapePosition *) tape_read_backward(frame->tape, &position, &size);
		sum = tape_read_backward(frame->tape, &position, &size);
		if (frame->middle_start >= frame->head)
			return size > 0 ? sum : NULL;
		frame->stack_end = position;
		MemoryContextReset(frame->per_row);
	}
}

/* Bring the sum of the back up to date, and make the middle from that and the top of the stack. */
static void
renew_middle(Frame *frame)
{
	Accumulator *accumulator = start_sum(frame);

	add_sum(frame, accumulator, frame->back);
	if (frame->ntail > 0)
	{
		add_rows(frame, accumulator, frame->tail, tape_end(frame->tape));
		accumulator_condense(accumulator);
		keep_sum(frame, accumulator, &frame->back);
		frame->tail = tape_end(frame->tape);
		frame->ntail = 0;
	}
	add_sum(frame, accumulator, find_front_sum(frame));
	keep_sum(frame, accumulator, &frame->middle);
}

/*
 * Return an accumulator that has just the frame's rows, and lasts until the next call.  Any error
 * that a row added since the last call deserves is raised now.
 */
Accumulator *
frame_accumulate(Frame *frame)
{
	MemoryContext caller = MemoryContextSwitchTo(frame->per_row);
	Accumulator *accumulator;

	if (frame->nfits++ == 0)
	{
		frame->front_end = frame->middle_start = frame->tail = tape_end(frame->tape);
		if (frame->input.condenses)
			build_stack(frame);
	}
	if (frame->input.condenses &&
		(!frame->middle || frame->head > frame->middle_start || frame->ntail > frame->interval))
		renew_middle(frame);

	accumulator = start_sum(frame);
	add_rows(frame, accumulator, frame->head, frame->middle_start);
	add_sum(frame, accumulator, frame->middle);
	add_rows(frame, accumulator, frame->tail, tape_end(frame->tape));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(frame->per_row);
	return accumulator;
}
