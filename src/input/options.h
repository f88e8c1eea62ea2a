/*
 * options.h
 *	  The options of a fit.
 */
#ifndef PGFIT_OPTIONS_H
#define PGFIT_OPTIONS_H

#include "utils/jsonb.h"

#include "input/value.h"
#include "solve/fit.h"

#define MAX_ITERATIONS 10000000

typedef enum NullRule
{
	NULLS_SKIP,
	NULLS_ERROR,
	NULLS_IMPUTE
} NullRule;

typedef enum UnseenRule
{
	UNSEEN_NULL,
	UNSEEN_ERROR,
	UNSEEN_AVERAGE
} UnseenRule;

typedef struct Options
{
	FitOptions fit;
	int covariance_terms; /* keep the covariance of a model with up to this many */
	bool runs_every_iteration;

	TextRules text;
	NullRule nulls;
	UnseenRule unseen;

	const char *weights;
	const char *cluster;
	const char *positive;
	List *names;
	List *reference_columns;
	List *reference_levels;
} Options;

extern const char *const solver_names[];
extern const char *const error_kind_names[];

extern void options_parse(Options *options, Jsonb *object, bool logistic, bool array_form);
extern const char *options_needing_rows(const Options *options);
extern bool options_may_need_rows(Jsonb *object);

#endif
