/*
 * search.h
 *	  Choosing a penalty by cross-validation.
 */
#ifndef PGFIT_SOLVE_SEARCH_H
#define PGFIT_SOLVE_SEARCH_H

#include "solve/optimize/newton.h"

extern void search_penalty(Newton *newton);

#endif
