/*
 * options.h
 *	  The options of an evaluation.
 */
#ifndef PGFIT_EVALUATE_OPTIONS_H
#define PGFIT_EVALUATE_OPTIONS_H

#include "utils/jsonb.h"

typedef struct EvaluationOptions
{
	double threshold;
	bool has_threshold; /* it was given */
	bool is_unweighted; /* "weights" is null */
	NameData weights;	/* the column that "weights" names, or empty */
} EvaluationOptions;

extern EvaluationOptions evaluation_options_parse(Jsonb *object, bool has_classes);

#endif
