/*
 * impute.h
 *	  Putting the mean in place of missing numbers.
 */
#ifndef PGFIT_IMPUTE_H
#define PGFIT_IMPUTE_H

#include "train/accumulator.h"

extern void impute_keep_row(State *state, RecordFields fields, const Reader *reader,
							Spelling *const *spellings, Row *row);
extern State *impute_complete(State *raw);

#endif
