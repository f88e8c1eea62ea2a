/*
 * effects.h
 *	  What a curve, a category or a pair adds to the score, point by point.
 */
#ifndef PGFIT_EFFECTS_H
#define PGFIT_EFFECTS_H

#include "infer/importance.h"

/* A curve's knot, a category's level or a pair's cell.  NaN stands for SQL's NULL. */
typedef struct EffectPoint
{
	const char *level; /* NULL at a knot, unless the curve is of a time */
	double value;	   /* the knot's place; NaN for any other point */
	double effect;
	double std_err;
	bool separated; /* the effect is only where the solver stopped */
} EffectPoint;

/* The points are in the order of the positions, or cells, that encode/design.h describes. */
typedef struct EffectTable
{
	int nrows;
	EffectPoint *rows;
} EffectTable;

extern PartTable parts_with_effects(const Model *model, const char *variable);
extern EffectTable effect_table(const Model *model, const NamedPart *part);

#endif
