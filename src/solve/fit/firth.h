/*
 * firth.h
 *	  Minimising the loss with Firth's penalty, which may have several minima.
 */
#ifndef PGFIT_SOLVE_FIRTH_H
#define PGFIT_SOLVE_FIRTH_H

#include "solve/optimize/likelihood.h"
#include "solve/optimize/newton.h"

extern bool firth_correct(Newton *newton, Likelihood *likelihood);
extern NewtonOutcome firth_search(Newton *newton, Likelihood *likelihood);

#endif
