/*
 * elimination.h
 *	  Which of a design's categories are kept out of the fit's square matrices.
 */
#ifndef PGFIT_ELIMINATION_H
#define PGFIT_ELIMINATION_H

#include "encode/parts.h"

extern int elimination_choose(const Design *design, Parts parts);
extern bool *elimination_nested_by_name(const Formula *formula);

#endif
