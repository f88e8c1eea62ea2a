/*
 * comparison.c
 *	  The test of a model against a larger one on the same rows.
 *
 * As in R's anova(), the fall in deviance is a chi-square.  If the family has a dispersion, it is
 * divided by the larger model's to give an F.  Neither holds where errors need to be robust, so the
 * test is then Wald's, of the terms that only the larger model has.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "infer/coefficients.h"
#include "infer/combination.h"
#include "infer/comparison.h"
#include "infer/statistics.h"

/* Sums over the same rows, in any order and by any solver, agree to this share. */
#define SAME_SUM 1e-7

static bool
sums_differ(double a, double b)
{
	return fabs(a - b) > SAME_SUM * fmax(fabs(a), fabs(b));
}

static void
check_same_family(const Model *smaller, const Model *larger)
{
	const FitOptions *a = &model_options(smaller)->fit, *b = &model_options(larger)->fit;
	bool has_same_name = strcmp(a->family->name, b->family->name) == 0;

	if (!has_same_name || a->shape != b->shape)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the models are of different families"),
				has_same_name ? errdetail("Their options \"theta\" or \"power\" differ.")
							  : errdetail("The first is %s, and the second is %s.", a->family->name,
										  b->family->name),
				errhint("Train both with the same options, or compare their AICs."));
}

/* Would the models have the same null deviance, if they had the same labels and weights? */
static bool
share_null_model(const Model *smaller, const Model *larger)
{
	const Formula *a = &smaller->design.spec->formula, *b = &larger->design.spec->formula;
	const FitOptions *options = &model_options(smaller)->fit;
	int noffsets = a->ninputs - a->npredictors;

	if ((a->intercept || a->nabsorbed > 0) != (b->intercept || b->nabsorbed > 0) ||
		noffsets != b->ninputs - b->npredictors ||
		options->family->link != model_family(larger)->link || fit_estimates_shape(options) ||
		options->firth != model_options(larger)->fit.firth)
		return false;
	for (int i = 0; i < noffsets; i++)
	{
		if (strcmp(a->variables[a->npredictors + i].name, b->variables[b->npredictors + i].name) !=
			0)
			return false;
	}
	return true;
}

/* Return what shows that the models were fitted to different rows, or NULL if nothing does. */
static const char *
describe_different_rows(const Model *smaller, const Model *larger)
{
	const FitStatistics *a = &smaller->statistics, *b = &larger->statistics;
	const char *label = formula_label(&smaller->design.spec->formula)->name;
	const char *other_label = formula_label(&larger->design.spec->formula)->name;

	if (smaller->n != larger->n)
		return psprintf("The first used %lld rows, and the second %lld.", (long long) smaller->n,
						(long long) larger->n);
	if (sums_differ(a->observations, b->observations))
		return "Their weights differ.";
	if (share_null_model(smaller, larger))
		return sums_differ(a->null_deviance, b->null_deviance) ? "Their labels or weights differ."
															   : NULL;
	if (strcmp(label, other_label) != 0 &&
		smaller->design.spec->array_form == larger->design.spec->array_form)
		return psprintf("Their labels are \"%s\" and \"%s\".", label, other_label);
	return NULL;
}

/*
 * List the larger model's terms that the smaller lacks, and return how many there are.  Returns -1
 * unless their names show that it has all the smaller's.
 */
static int
list_added_terms(const Model *smaller, const Model *larger, int *added)
{
	int first = design_first_shown(&smaller->design);
	int nshared = smaller->design.nterms - first;
	const char **names = palloc(nshared * sizeof(char *));
	int nfound = 0, nadded = 0;

	memcpy((void *) names, (const void *) (smaller->terms + first), nshared * sizeof(char *));
	qsort((void *) names, nshared, sizeof(char *), pg_qsort_strcmp);
	for (int term = design_first_shown(&larger->design); term < larger->design.nterms; term++)
	{
		CHECK_FOR_INTERRUPTS();
		if (bsearch((const void *) &larger->terms[term], (const void *) names, nshared,
					sizeof(char *), pg_qsort_strcmp))
			nfound++;
		else
			added[nadded++] = term;
	}

	/* Absorbed effects take the place of an intercept. */
	nfound += first == 0 && larger->design.spec->formula.nabsorbed > 0;
	return nfound == nshared ? nadded : -1;
}

static JointTest
test_added_terms(const Model *larger, const int *added, int nadded, double df)
{
	Combination *items;
	WaldTest test;

	if (nadded <= 0 || added[nadded - 1] >= model_plain_terms(larger))
		return missing_test(
			df,
			"robust or clustered errors can test only terms that are added before any \"|\", and not in s()");
	check_knows_determined(larger, "robust tests");
	if (!larger->center)
		return missing_test(df, "no standard errors");
	items = palloc(nadded * sizeof(Combination));
	for (int i = 0; i < nadded; i++)
		items[i] = combination_of_term(larger, added[i], -1);
	test = combinations_test(larger, items, nadded, nadded);
	return joint_test(test.chi_square, test.df, larger->statistics.df_test);
}

static JointTest
test_deviance(const Model *smaller, const Model *larger, double df)
{
	const FitStatistics *a = &smaller->statistics, *b = &larger->statistics;
	const FitOptions *options = &model_options(larger)->fit;

	/* Deviances under different estimates of theta cannot be compared. */
	double before = fit_estimates_shape(options) ? -2 * a->log_likelihood : a->deviance;
	double after = fit_estimates_shape(options) ? -2 * b->log_likelihood : b->deviance;
	double fall = fmax(before - after, 0);
	double dispersion = model_dispersion(larger);

	if (after > before && sums_differ(before, after))
		return missing_test(df, "not nested");
	if (!options->family->has_dispersion)
		return joint_test(fall, df, INFINITY);
	if (!(dispersion > 0))
		return missing_test(df, "no residual variance");
	return joint_test(fall / dispersion, df, b->df_residual);
}

/* Return why a model's deviance is not the least that its terms allow, or NULL if it is. */
static const char *
describe_inexact_fit(const Model *model)
{
	const FitOptions *options = &model_options(model)->fit;

	if (fit_is_penalized(options) || options->firth)
		return "penalized";
	if (!model_has_estimates(model) || isnan(model->effective_rank))
		return "not estimated";
	if (!fit_is_exact(options) || model->status == FIT_ITERATION_LIMIT ||
		model->status == FIT_STALLED)
		return "not at the maximum likelihood";
	return NULL;
}

/*
 * Test whether the larger model fits better.  Both must have been read whole.  It is an error if
 * what they store shows that their families or their rows differ.
 */
JointTest
compare_models(const Model *smaller, const Model *larger)
{
	const Options *options = model_options(larger);
	const char *different_rows = describe_different_rows(smaller, larger);
	const char *inexact = describe_inexact_fit(smaller) ? describe_inexact_fit(smaller)
														: describe_inexact_fit(larger);
	double df = larger->effective_rank - smaller->effective_rank;
	int *added = palloc(larger->design.nterms * sizeof(int));
	int nadded = list_added_terms(smaller, larger, added);
	JointTest test;

	check_same_family(smaller, larger);
	if (different_rows)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the models were fitted to different rows"),
				errdetail_internal("%s", different_rows),
				errhint("Train both in one query, with the same label and weights, on the rows "
						"that have all the variables of both."));
	if (inexact)
		return missing_test(df, inexact);
	if (!(df > 0))
		return missing_test(df, "the second model is not the larger");
	if (model_family(smaller)->link != model_family(larger)->link)
		return missing_test(df, "not nested");
	if (options->lacks_robust_errors || options->weight_type == WEIGHTS_SAMPLING ||
		fit_has_robust_errors(&options->fit))
	{
		test = test_added_terms(larger, added, nadded, df);
		test.note = test.kind ? "Wald test" : test.note;
		return test;
	}
	test = test_deviance(smaller, larger, df);
	if (test.kind && (model_has_smooth_terms(smaller) || model_has_smooth_terms(larger)))
		test.note = "approximate";
	else if (test.kind && nadded < 0)
		test.note = "valid only if the models are nested";
	return test;
}
