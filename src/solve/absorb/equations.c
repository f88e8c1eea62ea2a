/*
 * equations.c
 *	  Solving for the effects of the eliminated levels.
 *
 * The equations are A u = b, for the levels' products A.  The groups are eliminated exactly, and
 * the members are found by conjugate gradients, scaled by their diagonal of A.  With more than one
 * category A is singular, but the equations are consistent, and any solution will do.
 *
 * Each step takes a sweep of the rows.  Once the steps that remain would cost more than forming the
 * sweep's matrix, that is tried.
 */
#include "solve/absorb/equations.h"

#include <string.h>

#include "solve/absorb/complement.h"

/* The rate of convergence is judged over this many steps.  A solution seldom takes fewer. */
#define JUDGED_STEPS 4

/* In exact arithmetic, one step for each member is enough.  Rounding may call for more. */
#define STEPS_PER_MEMBER 10
#define SPARE_STEPS 100

struct Equations
{
	Crossing *crossing;
	Complement *complement; /* NULL unless it has been formed from the present multipliers */
	double forming_cost;	/* in sweeps; infinite if it cannot be formed */
	bool has_paid;			/* forming it was worth while for earlier multipliers */

	Twin *by_group;

	/* By member. */
	double *reciprocals; /* of the diagonal, or 0 */
	Twin *solution;
	Twin *residual;
	Twin *direction;
	Twin *product;
};

/* The result lasts as long as the crossing.  Call equations_update() before solving. */
Equations *
equations_create(Crossing *crossing)
{
	Equations *equations = ALLOCATE(Equations, 1);
	size_t count = crossing->nmembers;

	equations->crossing = crossing;
	equations->forming_cost =
		crossing->starts ? complement_cost(crossing) / crossing_cost(crossing) : INFINITY;
	equations->by_group = ALLOCATE(Twin, crossing->ngroups);
	equations->reciprocals = ALLOCATE(double, count);
	equations->solution = ALLOCATE(Twin, 4 * count);
	equations->residual = equations->solution + count;
	equations->direction = equations->residual + count;
	equations->product = equations->direction + count;
	return equations;
}

static void
invert(const double *diagonal, size_t stride, double lambda, const int *features, int count,
	   double *reciprocals)
{
	for (int i = 0; i < count; i++)
	{
		double sum = diagonal[features[i] * stride] + lambda;

		reciprocals[i] = sum > 0 ? 1 / sum : 0;
	}
}

/*
 * Take on new multipliers, which a pass has put in the crossing.  "diagonal" has A's by feature,
 * "stride" apart.  Lambda is added to it, and must be 0 if there are members.
 */
void
equations_update(Equations *equations, const double *diagonal, int stride, double lambda)
{
	Crossing *crossing = equations->crossing;

	invert(diagonal, stride, lambda, crossing->group_features, crossing->ngroups,
		   crossing->reciprocals);
	invert(diagonal, stride, 0, crossing->member_features, crossing->nmembers,
		   equations->reciprocals);
	if (equations->complement)
		complement_free(equations->complement);
	equations->complement = NULL;
}

static inline Twin *
twin_at(TwinColumns columns, int feature)
{
	return (Twin *) (columns.first + (size_t) feature * columns.stride);
}

/* Solve for the groups at the members' present solution, and set the members' residuals. */
static void
complete_solution(Equations *equations, TwinColumns right)
{
	Crossing *crossing = equations->crossing;

	for (int g = 0; g < crossing->ngroups; g++)
		equations->by_group[g] = *twin_at(right, crossing->group_features[g]);
	crossing_sweep(crossing, equations->solution, equations->by_group, equations->product);
	for (int m = 0; m < crossing->nmembers; m++)
		equations->residual[m] =
			*twin_at(right, crossing->member_features[m]) - equations->product[m];
}

/* Form the complement if that costs less than so many sweeps. */
static void
consider_forming(Equations *equations, double nsweeps)
{
	if (equations->complement || !(equations->has_paid || equations->forming_cost < nsweeps))
		return;
	equations->complement = complement_create(equations->crossing);
	equations->has_paid = equations->complement != NULL;
	if (!equations->complement)
		equations->forming_cost = INFINITY;
}

/* The steps still needed to reach the tolerances, at the rate since the sizes were "earlier". */
static double
count_steps_left(Twin earlier, Twin sizes, Twin tolerances)
{
	double most = 0;

	for (int k = 0; k < 2; k++)
	{
		if (sizes[k] > tolerances[k])
			most = fmax(most, JUDGED_STEPS * log(sizes[k] / tolerances[k]) /
								  fmax(log(earlier[k] / sizes[k]), 1e-3));
	}
	return most;
}

/* The ratios of two twins, but 0 for a system that has met its tolerance or can go no further. */
static Twin
divide_if(Twin numerators, Twin denominators, Twin sizes, Twin tolerances)
{
	Twin ratios = {0};

	for (int k = 0; k < 2; k++)
		ratios[k] =
			sizes[k] > tolerances[k] && denominators[k] > 0 ? numerators[k] / denominators[k] : 0;
	return ratios;
}

/* Returns false unless the residuals' sizes, r' diag(A)^-1 r, come within the tolerances. */
static bool
find_members(Equations *equations, Twin tolerances)
{
	int count = equations->crossing->nmembers;
	Twin sizes = {0}, before = {0}, earlier = {0};

	for (int m = 0; m < count; m++)
		sizes += equations->reciprocals[m] * equations->residual[m] * equations->residual[m];
	for (int64_t step = 0; sizes[0] > tolerances[0] || sizes[1] > tolerances[1]; step++)
	{
		Twin kept = divide_if(sizes, before, sizes, tolerances);
		Twin curvatures = {0}, lengths;

		if (step % JUDGED_STEPS == 0)
		{
			consider_forming(equations, step == 0 ? JUDGED_STEPS
												  : count_steps_left(earlier, sizes, tolerances));
			earlier = sizes;
		}
		for (int m = 0; m < count; m++)
			equations->direction[m] =
				equations->reciprocals[m] * equations->residual[m] + kept * equations->direction[m];
		if (equations->complement)
			complement_multiply(equations->complement, equations->direction, equations->product);
		else
			crossing_sweep(equations->crossing, equations->direction, NULL, equations->product);
		for (int m = 0; m < count; m++)
			curvatures += equations->direction[m] * equations->product[m];

		lengths = divide_if(sizes, curvatures, sizes, tolerances);
		if ((lengths[0] == 0 && lengths[1] == 0) ||
			step > (int64_t) STEPS_PER_MEMBER * count + SPARE_STEPS)
			return false;
		before = sizes;
		sizes = (Twin){0};
		for (int m = 0; m < count; m++)
		{
			equations->solution[m] += lengths * equations->direction[m];
			equations->residual[m] -= lengths * equations->product[m];
			sizes += equations->reciprocals[m] * equations->residual[m] * equations->residual[m];
		}
	}
	return true;
}

/*
 * Solve two systems.  Returns false if they have not converged; see find_members().
 *
 * Each member's right side b gains its residual.  For two solutions, the mean of u1' b2 and u2' b1
 * is then b1' A^-1 b2, with an error of only the product of the solutions' errors.
 */
bool
equations_solve(Equations *equations, TwinColumns right, TwinColumns solution, Twin tolerances)
{
	const Crossing *crossing = equations->crossing;
	bool converged = true;

	memset(equations->solution, 0, crossing->nmembers * sizeof(Twin));
	memset(equations->direction, 0, crossing->nmembers * sizeof(Twin));
	complete_solution(equations, right);
	if (crossing->nmembers > 0)
	{
		converged = find_members(equations, tolerances);
		complete_solution(equations, right);
	}
	for (int g = 0; g < crossing->ngroups; g++)
		*twin_at(solution, crossing->group_features[g]) = equations->by_group[g];
	for (int m = 0; m < crossing->nmembers; m++)
	{
		*twin_at(solution, crossing->member_features[m]) = equations->solution[m];
		*twin_at(right, crossing->member_features[m]) += equations->residual[m];
	}
	return converged;
}
