/*
 * contents.h
 *	  What an accumulator knows about its rows, as portable bytes that merge into another.
 */
#ifndef PGFIT_CONTENTS_H
#define PGFIT_CONTENTS_H

#include "base/wire.h"
#include "train/accumulator.h"

extern void contents_write(StringInfo message, Accumulator *accumulator, bool with_products);
extern void contents_merge(StringInfo message, int format, Accumulator *accumulator, bool has_spec,
						   bool with_products);
extern void contents_write_levels(StringInfo message, const Encoder *encoder);
extern int **contents_merge_levels(StringInfo message, Encoder *encoder);

#endif
