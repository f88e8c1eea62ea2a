/*
 * focus.h
 *	  The columns whose marginal effects a model has, and the ways by which each reaches the score.
 */
#ifndef PGFIT_FOCUS_H
#define PGFIT_FOCUS_H

#include "model/model.h"

typedef enum FocusKind
{
	FOCUS_NUMBERS, /* a slope for a number, or for each element of an array */
	FOCUS_BOOLEAN, /* true against false */
	FOCUS_CATEGORY /* each level against the reference */
} FocusKind;

/* A predictor or an offset that reads a column. */
typedef struct Route
{
	int input;		   /* its number among the formula's variables */
	int operand;	   /* if it is computed: which of its operands the column is */
	int first_operand; /* and where those start in Reader.operands */
	List *effects;	   /* of int: those that it is in.  An offset has none */
} Route;

/* A column that is varied while the others keep their values. */
typedef struct Focus
{
	const char *name;
	FocusKind kind;
	List *routes; /* of Route.  Only FOCUS_NUMBERS can have more than one */
	int nmargins;

	/* It is one effect by itself, with no function, so it moves the score alike in every row. */
	bool is_plain;
} Focus;

extern List *model_focuses(const Model *model);

static inline const Route *
focus_route(const Focus *focus)
{
	return linitial(focus->routes);
}

#endif
