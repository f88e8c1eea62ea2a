/*
 * complement.h
 *	  The members' equations once the groups are eliminated, as a sparse matrix.
 */
#ifndef PGFIT_SOLVE_COMPLEMENT_H
#define PGFIT_SOLVE_COMPLEMENT_H

#include "solve/absorb/crossing.h"

typedef struct Complement Complement;

extern double complement_cost(const Crossing *crossing);
extern Complement *complement_create(const Crossing *crossing);
extern void complement_free(Complement *complement);
extern void complement_multiply(const Complement *complement, const Twin *by_member, Twin *sums);

#endif
