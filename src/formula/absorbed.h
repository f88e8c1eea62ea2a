/*
 * absorbed.h
 *	  Fixed effects that follow "|" in a formula, as in y ~ x | firm + region:month.
 *
 * Each is a predictor that is a category, and an effect that has a term for every level.  Those
 * effects follow all the others.  They take the place of the intercept.
 */
#ifndef PGFIT_ABSORBED_H
#define PGFIT_ABSORBED_H

#include "formula/formula.h"

extern void absorbed_adapt_options(const Formula *formula, Options *options);

#endif
