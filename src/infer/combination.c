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
#include "solve/runtime/blas.h"

/*
 * A free direction is stored with rounding errors, whose effect on d'v grows with the weights.  So
 * the stored tolerance is widened by this share of the sum of the products' magnitudes.
 */
#define DIRECTION_ROUNDING 1e-11

/* A difference of two drifts that is a smaller share of them than this is only rounding. */
#define DRIFT_CANCELLATION 1e-8

/* A root of which other roots leave a smaller share than this depends on them. */
#define DEPENDENT_ROOT 1e-10

/* Taking several rows of U together saves storing and reloading each element of a root. */
#define ROWS_AT_ONCE 4

/* Each lane rounds as a scalar would, so a root has the same bits on every processor. */
typedef double Pair __attribute__((vector_size(2 * sizeof(double))));

static inline Pair
load_pair(const double *values)
{
	return (Pair){values[0], values[1]};
}

static NORETURN void
report_no_covariance(const char *purpose, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the model has no covariance, which %s need", purpose),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

/*
 * Raise an error if the model's options gave it no standard errors, and say what to change.
 * "purpose" is a plural noun for what needs them, such as "intervals".
 */
void
check_has_errors(const Model *model, const char *purpose)
{
	const Options *options = model_options(model);
	const Family *family = model_family(model);

	refuse_imported(model, "standard errors");
	if (fit_is_penalized(&options->fit))
		report_no_covariance(purpose, "A penalized fit has no valid standard errors.",
							 "Train it without the options \"l1\" and \"l2\".");
	if (!fit_is_exact(&options->fit))
		report_no_covariance(purpose, "A gradient solver computes no standard errors.",
							 "Train it without the option \"solver\".");
	if (options->lacks_robust_errors && !options->fit.firth)
		report_no_covariance(
			purpose,
			psprintf("A %s fit has no standard errors under sampling weights.", family->name),
			"If the weights are counts, train it with the option \"weight_type\" set to "
			"\"frequency\".");
	if (options->lacks_robust_errors)
		report_no_covariance(purpose, "A Firth fit has no standard errors under sampling weights.",
							 "Train it without the option \"firth\".");
	if (options->fit.errors == ERRORS_NONE)
		report_no_covariance(purpose, "Its option \"errors\" is \"none\".",
							 "Train it without that option.");
}

/*
 * As check_has_errors(), but the model must also be one that keeps its covariance.  A model that
 * lacks it because of its data passes, and none of its combinations is determined.
 */
void
check_has_covariance(const Model *model, const char *purpose)
{
	int nshown = design_unabsorbed_terms(&model->design) - design_first_shown(&model->design);
	int most_terms = design_covariance_terms(&model->design);

	check_has_errors(model, purpose);
	if (model->nscores > 1)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a multinomial model keeps no covariance, which %s need", purpose),
				errhint("Train a model of two classes."));
	if (nshown > most_terms)
		report_no_covariance(
			purpose,
			most_terms > 0
				? psprintf("It has %d terms, and by default the covariance is kept for up to %d.",
						   nshown, most_terms)
				: "Its option \"covariance\" is false.",
			"Train it with the option \"covariance\" set to true.");
}

/* Return d'v for one free direction, or 0 if that is within rounding. */
static double
drift_along(const Model *model, const double *direction, const double *weights, int length)
{
	double change = 0;
	double size = 0;

	for (int i = 0; i < length; i++)
	{
		double product = direction[i] * (weights[i] - weights[0] * model->center[i]);

		change += product;
		size += fabs(product);
	}
	return fabs(change) <= direction[length] * fabs(weights[0]) + DIRECTION_ROUNDING * size
			   ? 0
			   : change;
}

/* Add up to ROWS_AT_ONCE rows of U, from "first" on and in order, each times its element of v. */
static inline void
add_rows_to_root(const Model *model, const double *weights, int first, int length, double *root)
{
	const double *rows = model->covariance_root + (Size) first * length;
	int end = Min(first + ROWS_AT_ONCE, length);
	double v[ROWS_AT_ONCE] = {0};
	int j;

	for (int k = 0; first + k < end; k++)
	{
		v[k] = weights[first + k] - weights[0] * model->center[first + k];
		for (j = first + k; j < end; j++)
			root[j] += v[k] * rows[k * length + j];
	}
	if (v[0] == 0 && v[1] == 0 && v[2] == 0 && v[3] == 0)
		return;
	for (j = end; j + 2 <= length; j += 2)
	{
		const double *at = rows + j;
		Pair sum = load_pair(root + j) + v[0] * load_pair(at) + v[1] * load_pair(at + length) +
				   v[2] * load_pair(at + (Size) 2 * length) +
				   v[3] * load_pair(at + (Size) 3 * length);

		memcpy(root + j, &sum, sizeof(Pair));
	}
	for (int k = 0; j < length && k < ROWS_AT_ONCE; k++)
		root[j] += v[k] * rows[k * length + j];
}

/*
 * Return the sum of a model's coefficients that has these weights, in the current memory context.
 * The model must have been read whole, and have one score.
 *
 * There is a weight for each of the design_unabsorbed_terms(), starting with the constant.  With
 * absorbed effects the constant's weight must be 0, since the levels' errors are not known.  With
 * smooth terms, the weights of each s() must add up to the constant's, as those of any sum or
 * difference of rows do.
 */
Combination
combination_create(const Model *model, const double *weights)
{
	int length = design_unabsorbed_terms(&model->design);
	Combination sum = {.length = length, .is_determined = model->center != NULL};

	for (int i = 0; i < length; i++)
	{
		if (!isnan(model->coef[i]))
			sum.estimate += weights[i] * model->coef[i];
	}
	if (!model->center)
		return sum;

	sum.root = palloc0((length + model->nfree) * sizeof(double));
	sum.drifts = sum.root + length;
	for (int k = 0; k < model->nfree; k++)
	{
		CHECK_FOR_INTERRUPTS();
		sum.drifts[k] =
			drift_along(model, model->free_directions + (Size) k * (length + 1), weights, length);
		sum.is_determined &= sum.drifts[k] == 0;
	}
	for (int i = 0; i < length; i += ROWS_AT_ONCE)
	{
		CHECK_FOR_INTERRUPTS();
		add_rows_to_root(model, weights, i, length, sum.root);
	}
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
 * Take out of the other combinations what the last one predicts of them, and return its z
 * statistic. Only the elements from "first" to before "end" of its root count, and "norm" is their
 * length.
 *
 * A Householder reflection of all the roots moves that length into the last of those elements,
 * which the caller then leaves out.  The root of a late term starts late, so few elements take
 * part.
 */
static double
eliminate_root(Combination *items, int last, int first, int end, double norm)
{
	double *mirror = items[last].root + first;
	int width = end - first;
	double signed_norm = copysign(norm, mirror[width - 1]);
	double z = items[last].estimate / -signed_norm;

	for (int j = 0; j < width; j++)
		mirror[j] /= signed_norm;
	mirror[width - 1] += 1;
	for (int i = 0; i < last; i++)
	{
		double *root = items[i].root + first;

		kernels->axpy(width, -kernels->dot(width, root, mirror) / mirror[width - 1], mirror, root);
		items[i].estimate -= z * root[width - 1];
	}
	return z;
}

/*
 * Test that the first "ntested" of "count" combinations are zero, supposing that the rest are.  The
 * statistic is Wald's for all of them, less that for the rest.  Where the data do not determine
 * them all, it tests those sums of them that are determined.  The combinations must be linearly
 * independent, and are overwritten.
 */
WaldTest
combinations_test(const Model *model, Combination *items, int ntested, int count)
{
	WaldTest test = {0, 0};
	int end = count > 0 ? items[0].length : 0;
	int first = end;

	for (int last = count - 1; last >= 0 && model->center; last--)
	{
		const double *root = items[last].root;
		double whole, left;
		double z = NAN;

		CHECK_FOR_INTERRUPTS();
		if (eliminate_drift(model->nfree, items, last))
			continue;
		for (int j = 0; j < first; j++)
			first = root[j] != 0 ? j : first;
		whole = host_blas()->dnrm2(items[last].length, root, 1);
		left = host_blas()->dnrm2(end - first, root + first, 1);

		/* This is an aliased term of a model that has no free directions to show that. */
		if (whole == 0 && items[last].estimate == 0)
			continue;
		if (left > DEPENDENT_ROOT * whole)
			z = eliminate_root(items, last, first, end--, left);
		if (last < ntested || isnan(z))
			test.chi_square += z * z;
		test.df += last < ntested;
	}
	if (test.df == 0)
		test.chi_square = NAN;
	return test;
}
