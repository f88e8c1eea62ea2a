/*
 * term_names.h
 *	  Parsing the name of a term, such as "sex=Male:log(age)".
 */
#ifndef PGFIT_TERM_NAMES_H
#define PGFIT_TERM_NAMES_H

#include "formula/formula.h"

/* One of the things that a term multiplies. */
typedef struct TermFactor
{
	Variable variable;
	const char *level; /* NULL unless it is a category */
	int element;	   /* from 0; it is 0 unless this is an array */
} TermFactor;

typedef struct TermName
{
	int order; /* 0 for the intercept */
	TermFactor *factors;
	bool is_offset; /* the one factor is in offset() */
} TermName;

extern TermName term_name_parse(const char *name);
extern NORETURN void report_bad_term(const char *name, const char *hint);

#endif
