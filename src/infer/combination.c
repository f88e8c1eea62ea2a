/*
 * combination.c
 *	  Linear combinations of a model's coefficients: their estimates, covariance and joint test.
 *
 * The covariance is kept as an upper triangular root U, for terms that are taken about a centre c.
 * A sum with the weights w, of which w0 is the constant's, has the weights v = w - w0 c on those
 * terms.  Its "root" is U'v, and its variance is the square of that vector's length.
 *
 * Aliased and separated terms leave the coefficients free to move in some directions d.  The data
 * determine the sum only if d'v is zero for each of them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "infer/combination.h"
#include "solve/linalg/kernels.h"

/*
 * A free direction is stored with rounding errors, whose effect on d'v grows with the weights.  So
 * the stored tolerance is widened by this share of the sum of the products' magnitudes.
 */
#define DIRECTION_ROUNDING 1e-11

/* A difference of two drifts that is a smaller share of them than this is only rounding. */
#define DRIFT_CANCELLATION 1e-8

/*
 * A root of which other roots leave a smaller share than this depends on them.  Only a robust
 * covariance is ever truly singular, and its root may then keep just half of its digits.
 */
#define DEPENDENT_ROOT 1e-12
#define DEPENDENT_ROBUST_ROOT 1e-7

/* A reflection of up to this many elements is quicker in a plain loop than in a vector kernel. */
#define FEW_ELEMENTS 16

/*
 * A Householder reflection of "width" elements of the roots, from "first" on.  It moves the whole
 * of one combination's root into the last of them, which later reflections leave out.
 */
typedef struct Reflection
{
	int first;
	int width;
	double *mirror;
	double z; /* that combination's statistic */
} Reflection;

/* Return the number of weights in a combination. */
int
combination_length(const Model *model)
{
	return design_unabsorbed_terms(&model->design) * Max(model->nscores - 1, 1);
}

/* Return v[i]: the term's weight, less the constant's weight times the term's centre. */
static inline double
centered_weight(const Model *model, const double *weights, int i)
{
	return weights[i] - (weights[0] != 0 ? weights[0] * model->center[i] : 0);
}

/* Set d'v for each free direction, or 0 where that is within rounding. */
static void
measure_drifts(const Model *model, const double *weights, Combination *sum)
{
	const double *directions = model->free_directions;
	Size stride = sum->length + 1;
	double *sizes = palloc0(model->nfree * sizeof(double));

	for (int i = 0; i < sum->length; i++)
	{
		double centered = centered_weight(model, weights, i);

		CHECK_FOR_INTERRUPTS();
		for (int k = 0; k < model->nfree && centered != 0; k++)
		{
			sum->drifts[k] += directions[k * stride + i] * centered;
			sizes[k] += fabs(directions[k * stride + i] * centered);
		}
	}
	for (int k = 0; k < model->nfree; k++)
	{
		double tolerance = directions[k * stride + sum->length] * fabs(weights[0]);

		if (fabs(sum->drifts[k]) <= tolerance + DIRECTION_ROUNDING * sizes[k])
			sum->drifts[k] = 0;
		else
			sum->is_determined = false;
	}
	pfree(sizes);
}

/* Return a combination without its estimate.  The rows of U where v is zero are not read. */
static Combination
find_root(const Model *model, const double *weights)
{
	Combination sum = {.length = combination_length(model), .is_determined = model->center != NULL};
	UpperRows upper;

	if (!model->center)
		return sum;
	sum.root = palloc0((sum.length + model->nfree) * sizeof(double));
	sum.drifts = sum.root + sum.length;
	if (model->nfree > 0)
		measure_drifts(model, weights, &sum);

	upper.matrix = model->covariance_root;
	upper.order = sum.length;
	for (int i = 0; i < sum.length;)
	{
		int count = 0;

		CHECK_FOR_INTERRUPTS();
		for (; i < sum.length && count < MAX_UPPER_ROWS; i++)
		{
			double v = centered_weight(model, weights, i);

			if (v != 0)
			{
				upper.rows[count] = i;
				upper.multipliers[count++] = v;
			}
		}
		upper.count = count;
		kernels->add_upper_rows(&upper, sum.root);
	}
	return sum;
}

/*
 * Return the sum of a model's coefficients that has these weights, in the current memory context.
 * The model must have been read whole.
 *
 * There is a weight for each of the design_unabsorbed_terms(), starting with the constant.  With
 * absorbed effects the constant's weight must be 0, since the levels' errors are not known.  With
 * smooth terms, the weights of each s() must add up to the constant's, as those of any sum or
 * difference of rows do.
 *
 * A multinomial model has a covariance only while it is new.  It takes weights for each class after
 * the first, and those of the constants must be 0.
 */
Combination
combination_create(const Model *model, const double *weights)
{
	const double *coef = model->coef + (model->nscores > 1 ? model->design.nterms : 0);
	Combination sum = find_root(model, weights);

	for (int i = 0; i < sum.length; i++)
	{
		if (weights[i] != 0 && !isnan(coef[i]))
			sum.estimate += weights[i] * coef[i];
	}
	return sum;
}

/* Return the variance of the score of the row last read, or NaN if the data do not determine it. */
double
row_score_variance(const Scorer *scorer)
{
	double *values = palloc(scorer->model->design.nterms * sizeof(double));
	Combination score;
	double variance;

	scorer_term_values(scorer, values);
	score = find_root(scorer->model, values);
	variance = combination_variance(&score);
	combination_free(&score);
	pfree(values);
	return variance;
}

/* Return the combination that is one coefficient, less another unless "subtracted" is negative. */
Combination
combination_of_term(const Model *model, int term, int subtracted)
{
	double *weights = palloc0(combination_length(model) * sizeof(double));
	Combination sum;

	weights[term] = 1;
	if (subtracted >= 0)
		weights[subtracted] = -1;
	sum = combination_create(model, weights);
	pfree(weights);
	return sum;
}

void
combination_free(Combination *combination)
{
	if (combination->root)
		pfree(combination->root);
}

/* Return NaN unless the data determine both combinations. */
double
combination_covariance(const Combination *a, const Combination *b)
{
	double covariance = 0;

	if (!a->is_determined || !b->is_determined)
		return NAN;
	for (int i = 0; i < a->length; i++)
		covariance += a->root[i] * b->root[i];
	return covariance;
}

/*
 * If the last of these combinations drifts, subtract multiples of it from the others so that they
 * do not drift in that direction, and return true.  It is then used up.
 */
static bool
eliminate_drift(int nfree, Combination *items, int last)
{
	const Combination *pivot = &items[last];
	int direction = 0;

	while (direction < nfree && pivot->drifts[direction] == 0)
		direction++;
	if (direction == nfree)
		return false;
	for (Combination *item = items; item < pivot; item++)
	{
		double multiple = item->drifts[direction] / pivot->drifts[direction];

		if (multiple == 0)
			continue;
		CHECK_FOR_INTERRUPTS();
		item->estimate -= multiple * pivot->estimate;
		kernels->axpy(pivot->length, -multiple, pivot->root, item->root);
		for (int k = direction; k < nfree; k++)
		{
			double left = item->drifts[k] - multiple * pivot->drifts[k];

			item->drifts[k] = fabs(left) > DRIFT_CANCELLATION * fabs(item->drifts[k]) ? left : 0;
		}
	}
	return true;
}

/*
 * Make the reflection of a combination whose root counts only from element "first" to before "end",
 * where its length is "norm".  The root of a late term starts late, so few elements take part.
 */
static Reflection
reflection_create(const Combination *item, int first, int end, double norm)
{
	int width = end - first;
	double signed_norm = copysign(norm, item->root[end - 1]);
	Reflection reflection = {first, width, palloc(width * sizeof(double)),
							 item->estimate / -signed_norm};

	for (int j = 0; j < width; j++)
		reflection.mirror[j] = item->root[first + j] / signed_norm;
	reflection.mirror[width - 1] += 1;
	return reflection;
}

/* Take out of a combination what the one that gave this reflection predicts of it. */
static void
reflection_apply(const Reflection *reflection, Combination *item)
{
	const double *mirror = reflection->mirror;
	double *root = item->root + reflection->first;
	int width = reflection->width;
	double multiple = 0;

	if (width > FEW_ELEMENTS)
		kernels->axpy(width, -kernels->dot(width, root, mirror) / mirror[width - 1], mirror, root);
	else
	{
		for (int j = 0; j < width; j++)
			multiple += root[j] * mirror[j];
		multiple *= 1 / mirror[width - 1];
		for (int j = 0; j < width; j++)
			root[j] -= multiple * mirror[j];
	}
	item->estimate -= reflection->z * root[width - 1];
}

/*
 * Test that the first "ntested" of "count" combinations are zero, supposing that the rest are.  The
 * statistic is Wald's for all of them, less that for the rest.  Where the data do not determine
 * them all, it tests those sums of them that are determined.  The combinations must be linearly
 * independent, and are freed.
 */
WaldTest
combinations_test(const Model *model, Combination *items, int ntested, int count)
{
	WaldTest test = {0};
	int end = count > 0 ? items[0].length : 0;
	int first = end;
	Reflection *reflections = palloc(count * sizeof(Reflection));
	int nreflections = 0;
	double least_share =
		fit_has_robust_errors(&model_options(model)->fit) ? DEPENDENT_ROBUST_ROOT : DEPENDENT_ROOT;

	for (int last = count - 1; last >= 0 && model->center; last--)
	{
		const double *root = items[last].root;
		double whole, left;
		double z = NAN;
		int start = 0;

		CHECK_FOR_INTERRUPTS();
		if (eliminate_drift(model->nfree, items, last))
			continue;
		while (start < first && root[start] == 0)
			start++;
		first = start;
		whole = sqrt(kernels->dot(items[last].length - first, root + first, root + first));
		for (int k = 0; k < nreflections; k++)
			reflection_apply(&reflections[k], &items[last]);
		left = sqrt(kernels->dot(end - first, root + first, root + first));

		/* This is an aliased term of a model that has no free directions to show that. */
		if (whole == 0 && items[last].estimate == 0)
			continue;
		if (left > least_share * whole)
		{
			reflections[nreflections] = reflection_create(&items[last], first, end--, left);
			z = reflections[nreflections++].z;
		}
		if (last < ntested || isnan(z))
			test.chi_square += z * z;
		if (last < ntested)
		{
			test.df++;
			test.log_determinant += 2 * log(left);
		}
	}
	for (int i = 0; i < count; i++)
		combination_free(&items[i]);
	for (int k = 0; k < nreflections; k++)
		pfree(reflections[k].mirror);
	pfree(reflections);
	if (test.df == 0)
		test.chi_square = NAN;
	return test;
}
