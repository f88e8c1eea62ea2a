/*
 * window.h
 *	  What a training aggregate keeps from one frame to the next, when it is a window function.
 */
#ifndef PGFIT_WINDOW_H
#define PGFIT_WINDOW_H

#include "fmgr.h"

#include "train/frame.h"
#include "train/warm_start.h"

/* One call of an aggregate in a window.  It lasts for the query, and has one state at a time. */
typedef struct Window
{
	Frame *frame;	  /* has the state's rows; NULL if they are in its accumulator */
	int64 nrows;	  /* in the state */
	int64 ncondensed; /* nrows when its accumulator was last condensed */
	bool is_moving;	  /* the last state ended because a row left it, so the next needs a frame */
	int64 step;		  /* the last frame's frame_step() */
	Merger *merger;	  /* NULL until a frame needs it */
	WarmStart start;
} Window;

/*
 * Count a row that is about to be added.  Returns the frame to which it must go, or NULL if it goes
 * to the state's accumulator.  "window" may be NULL.
 */
static inline Frame *
window_admit_row(Window *window)
{
	if (likely(!window))
		return NULL;
	window->nrows++;
	return window->frame;
}

extern Window *window_create(FunctionCallInfo fcinfo);
extern Window *window_begin_state(Window *window);
extern void window_begin_rows(Window *window, Accumulator *accumulator, Coder *coder);
extern void window_begin_partials(Window *window, const Accumulator *accumulator, Merger *merger);
extern bool window_remove_row(Window *window);
extern Accumulator *window_accumulator(Window *window, Accumulator *accumulator);
extern WarmStart *window_warm_start(Window *window, FunctionCallInfo fcinfo);

#endif
