/*
 * arrays.h
 *	  The transform that gives an array predictor one value for each element.
 */
#ifndef PGFIT_ARRAYS_H
#define PGFIT_ARRAYS_H

#include "transform/transform.h"

extern void array_learn_width(Coder *coder, int variable, int width);

#endif
