/*
 * pairs.h
 *	  Finding the pairs of s() terms that are worth adding, for the option "pairs".
 */
#ifndef PGFIT_TRAIN_PAIRS_H
#define PGFIT_TRAIN_PAIRS_H

#include "train/solving.h"

extern const struct Tuned *pairs_search(Accumulator **accumulator, Ordering *ordering,
										Remote *remote);

#endif
