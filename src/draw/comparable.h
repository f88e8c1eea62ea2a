/*
 * comparable.h
 *	  Coefficients in units that let them share an axis.
 */
#ifndef PGFIT_COMPARABLE_H
#define PGFIT_COMPARABLE_H

#include "infer/coefficients.h"

extern bool coefficients_make_comparable(const Model *model, CoefficientTable *table);

#endif
