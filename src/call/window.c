/*
 * window.c
 *	  What a training aggregate keeps from one frame to the next, when it is a window function.
 *
 * While a frame only grows, the executor adds its new rows to one state, and calls the final
 * function after each.  When a row leaves, it calls the inverse transition function.  If there is
 * none, or that returns NULL, the executor "restarts": it discards the state, and adds all the
 * frame's rows to a new one.
 *
 * A state begins as an ordinary accumulator, which is the fastest for a frame that never loses a
 * row, or that the executor restarts anyway.  The first row to leave causes a restart, and the
 * next state keeps its rows in a Frame.  That asks for another restart each time that it has lost
 * all the rows that it began with.
 */
#include "postgres.h"

#include "nodes/execnodes.h"
#include "utils/memutils.h"

#include "call/calls.h"
#include "call/window.h"

/* A frame of fewer rows than this is restarted in less time than a Frame would take. */
#define LEAST_FRAME_ROWS 10

/*
 * Each fit multiplies all the rows that have not been condensed, so a growing frame is condensed
 * after this many.  Doing so more often would cost more in setting up than it saved.
 */
#define MOST_LOOSE_ROWS 12

/* Return a Window in the query's memory, or NULL if the aggregate is not called in a window. */
Window *
window_create(FunctionCallInfo fcinfo)
{
	MemoryContext context = aggregate_query_context(fcinfo);
	Window *window;

	if (AggCheckCallContext(fcinfo, NULL) != AGG_CONTEXT_WINDOW)
		return NULL;
	window = MemoryContextAllocZero(context, sizeof(Window));
	window->start.context = context;
	return window;
}

/*
 * Note that a new state is being created, and so the last one's frame is gone with its memory.
 * Returns "window", which may be NULL.
 */
Window *
window_begin_state(Window *window)
{
	if (window)
	{
		window->frame = NULL;
		window->nrows = window->ncondensed = 0;
	}
	return window;
}

static void
begin_frame(Window *window, const Accumulator *accumulator, FrameInput input)
{
	Assert(!window->frame);
	input.started = accumulator->started;
	input.step = window->step;
	window->frame = frame_create(accumulator->pool, input);
	window->is_moving = false;
}

/*
 * Give the state a frame, if it should have one.  Call this when its accumulator has just got a
 * spec.  "coder" is the one that will read its rows.
 */
void
window_begin_rows(Window *window, Accumulator *accumulator, Coder *coder)
{
	const Spec *spec = accumulator->spec;

	/* Only sums let each of a window's fits take the same time, however many rows it has. */
	if (spec_can_condense(spec) && spec->formula.nsets == 0)
		accumulator_require_products(accumulator);
	if (!window->is_moving)
		return;
	if (!window->merger)
		window->merger = merger_create(spec->options.fit.family, GetMemoryChunkContext(window));
	begin_frame(window, accumulator,
				(FrameInput){.spec = spec,
							 .coder = coder,
							 .condenses = accumulator->condenses,
							 .merger = window->merger});

	/* NULL records may have come before any row told the spec. */
	for (int64 i = 0; i < accumulator->totals.nskipped; i++)
		frame_add_row(window->frame, (Batch){0});
}

/* Give a new state of linreg_merge a frame, if it should have one. */
void
window_begin_partials(Window *window, const Accumulator *accumulator, Merger *merger)
{
	if (window->is_moving)
		begin_frame(window, accumulator, (FrameInput){.condenses = true, .merger = merger});
}

/* Remove the state's oldest row.  Returns false if the executor must restart. */
bool
window_remove_row(Window *window)
{
	if (window->frame && frame_remove_row(window->frame))
	{
		window->nrows--;
		return true;
	}
	window->is_moving = window->nrows >= LEAST_FRAME_ROWS;
	if (window->frame)
		window->step = frame_step(window->frame);
	return false;
}

/*
 * Return an accumulator that has the frame's rows, for a final function.  "accumulator" is the
 * state's own.  The result lasts until the state is next used.
 */
Accumulator *
window_accumulator(Window *window, Accumulator *accumulator)
{
	if (window->frame)
		return frame_accumulate(window->frame);
	if (window->nrows - window->ncondensed >= MOST_LOOSE_ROWS)
	{
		accumulator_condense(accumulator);
		window->ncondensed = window->nrows;
	}
	return accumulator;
}

/* Return what the fit of the current frame may start from.  A partition's first starts afresh. */
WarmStart *
window_warm_start(Window *window, FunctionCallInfo fcinfo)
{
	if (castNode(WindowAggState, fcinfo->context)->currentpos == 0)
		window->start.spec = NULL;
	return &window->start;
}
