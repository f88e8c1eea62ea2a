/*
 * profile.h
 *	  A source in which the eliminated levels always have their best effects.
 */
#ifndef PGFIT_SOLVE_PROFILE_H
#define PGFIT_SOLVE_PROFILE_H

#include "solve/absorb/projection.h"
#include "solve/optimize/problem.h"

typedef struct Profile
{
	Source source; /* must be first */
	Projection *projection;

	/* The other terms with an intercept.  Its centres are those of every pass that is made. */
	Problem *whole;
	ResponseTotals totals;

	/* Their products: about those centres, and about zero. */
	Symmetric centered;
	Symmetric uncentered;
	double *level_weights; /* by feature */

	/*
	 * The levels' effects are the best for these centred coefficients and, if settled, this shape.
	 */
	double *coef;
	bool is_settled;
	double shape;

	/* Far from the solution, the effects may be left only near their best; see is_near_enough(). */
	bool may_be_rough;
	bool is_rough;

	double absorbed_deviance; /* see Fit */
	double dispersion;		  /* which the levels' penalty adds to the meat of robust errors */

	double *step;
	double *gradient;
} Profile;

extern Profile *profile_create(Levels *levels, const FitOptions *options, size_t memory);
extern Fit *profile_fit(Profile *profile, const FitOptions *options, double lambda,
						const Fit *earlier);
extern double profile_squared_effects(const Profile *profile);

#endif
