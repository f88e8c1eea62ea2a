/*
 * frame.h
 *	  The rows of a sliding window, from which a linear fit's sums come in constant time.
 */
#ifndef PGFIT_FRAME_H
#define PGFIT_FRAME_H

#include "train/partial.h"

typedef struct Frame Frame;

/*
 * What a frame's rows are.  They come either through a coder, or as the partials of linreg_merge.
 */
typedef struct FrameInput
{
	const Spec *spec;	 /* NULL for partials, which bring their own */
	Coder *coder;		 /* likewise */
	bool condenses;		 /* the fit needs only cross-products */
	Merger *merger;		 /* for the sums, if so */
	TimestampTz started; /* for progress notices */
	int64 step;			 /* about how many rows are expected to leave between two fits */
} FrameInput;

extern Frame *frame_create(Pool *pool, FrameInput input);
extern void frame_add_row(Frame *frame, Batch batch);
extern void frame_add_partial(Frame *frame, const bytea *partial);
extern bool frame_remove_row(Frame *frame);
extern int64 frame_step(const Frame *frame);
extern Accumulator *frame_accumulate(Frame *frame);

#endif
