/*
 * anova.c
 *	  A type II Wald test of each part of a model, as in R's car::Anova().
 *
 * A part is tested as if the interactions that contain it were zero.  Where terms are aliased, the
 * test covers what the data determine, so for least squares it still equals the comparison of the
 * models with and without the part.
 *
 * A smooth part's statistic is b' V^-1 b, with its Bayesian covariance V.  If the part has no
 * effect, that is a sum of squared normals, each weighted by what the penalty leaves of it.  The
 * weights add up to the effective degrees of freedom, on which the part is therefore tested.
 *
 * A model that is to have no covariance makes its tests while it is new, and stores them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "infer/anova.h"
#include "infer/coefficients.h"
#include "infer/combination.h"
#include "infer/distributions.h"

/* The most floating-point operations that a fit spends on tests: about a tenth of a second's. */
#define MOST_STORED_WORK 5e8

/* What it costs to make one element of a combination, in the same units. */
#define WORK_PER_ELEMENT 20

/*
 * Return the test that has this statistic.  It is an F test if the residual degrees of freedom are
 * finite.  A smooth term may have less than one degree of freedom, and is then tested on one, since
 * even a tiny statistic is extreme on nearly none.
 */
JointTest
joint_test(double chi_square, double df, double df_residual)
{
	double f = chi_square / Max(df, 1);
	double p_value = f_upper_tail(f, Max(df, 1), df_residual);

	if (isnan(p_value))
		return missing_test(df, "singular covariance");
	if (isinf(df_residual))
		return (JointTest){"chi-square", chi_square, df, NAN, p_value, NULL};
	return (JointTest){"F", f, df, df_residual, p_value, NULL};
}

JointTest
missing_test(double df, const char *note)
{
	return (JointTest){NULL, NAN, df, NAN, NAN, note};
}

/* Is "outer" a plain interaction of all the variables of "inner", and of others? */
static bool
effect_contains(const Effect *outer, const Effect *inner)
{
	int nshared = 0;

	if (outer->order <= inner->order || outer->smooth || inner->smooth)
		return false;
	for (int i = 0; i < inner->order; i++)
	{
		for (int j = 0; j < outer->order; j++)
			nshared += inner->variables[i] == outer->variables[j];
	}
	return nshared == inner->order;
}

/* List the terms of the interactions that contain an effect, and return how many there are. */
static int
list_containing_terms(const Design *design, int effect, int *terms)
{
	const Formula *formula = &design->spec->formula;
	int count = 0;

	CHECK_FOR_INTERRUPTS();
	for (int e = 0; e < formula->neffects; e++)
	{
		if (!effect_contains(&formula->effects[e], &formula->effects[effect]))
			continue;
		for (int term = design->first_term[e]; term < design->first_term[e + 1]; term++)
			terms[count++] = term;
	}
	return count;
}

/* Estimate the floating-point operations of all the tests; see combinations_test(). */
static double
work_of_tests(const Design *design)
{
	Parts parts = design_parts(design);
	int nterms = design_unabsorbed_terms(design);
	int *terms = palloc(nterms * sizeof(int));
	double work = 0;

	for (int p = 0; p < parts.count && parts.items[p].kind != PART_ABSORBED; p++)
	{
		double count =
			parts.items[p].count + list_containing_terms(design, parts.effects[p], terms);
		double nothers = Max(nterms - parts.items[p].first - count, 0);

		work += 2 * count * count * nothers + WORK_PER_ELEMENT * count * nterms;
	}
	return work;
}

/*
 * Does a model of this design store its tests?  It does if they add little to the fit, and it is to
 * have no covariance although the user has not turned that off.
 */
bool
anova_is_stored(const Design *design)
{
	const Options *options = &design->spec->options;
	const FitOptions *fit = &options->fit;

	if (!fit_is_exact(fit) || fit->errors == ERRORS_NONE || options->covariance_terms < 0)
		return false;
	if (family_scores_each_class(fit->family))
		return true;
	if (design_keeps_covariance(design) || design_covariance_terms(design) != COVARIANCE_TERMS)
		return false;
	if (fit_has_robust_errors(fit) && design_unabsorbed_terms(design) >= LARGE_SANDWICH_TERMS)
		return false;
	return work_of_tests(design) <= MOST_STORED_WORK;
}

/* Does any score have a separated coefficient among these terms? */
static bool
has_separated_term(const Model *model, int first, int count)
{
	for (int score = model_has_base_class(model); score < model->nscores; score++)
	{
		Size start = (Size) score * model->design.nterms + first;

		for (Size i = start; i < start + count; i++)
		{
			if (isnan(model->std_err[i]) && !isnan(model->coef[i]))
				return true;
		}
	}
	return false;
}

/* Test one part.  A curve is tested for being flat, which is to say equal to its anchor. */
static WaldTest
test_part(const Model *model, const Part *part, int effect)
{
	int nterms = design_unabsorbed_terms(&model->design);
	int length = combination_length(model);
	int anchor = part->kind == PART_CURVE ? part->first + part->anchor : -1;
	int *terms;
	Combination *items;
	int nown = 0, nlisted, count = 0;
	bool is_testable = true;
	WaldTest test = {.chi_square = NAN, .df = NAN};

	if (!model->center || part->kind == PART_ABSORBED)
		return test;
	terms = palloc(nterms * sizeof(int));
	items = palloc(length * sizeof(Combination));
	for (int term = part->first; term < part->first + part->count; term++)
	{
		if (term != anchor)
			terms[nown++] = term;
	}
	nlisted = nown + list_containing_terms(&model->design, effect, terms + nown);

	/* A multinomial model has no free directions to show what separation leaves determined. */
	for (int i = 0; i < nlisted && model->nscores > 1; i++)
		is_testable &= !has_separated_term(model, terms[i], 1);
	for (int i = 0; i < nlisted && is_testable; i++)
	{
		for (int position = terms[i]; position < length; position += nterms)
			items[count++] = combination_of_term(model, position, anchor);
	}
	if (is_testable)
		test = combinations_test(model, items, nown * (length / nterms), count);
	pfree(terms);
	pfree(items);
	return test;
}

/* Make the tests of a new model, which still has its covariance. */
void
anova_store(Model *model)
{
	Parts parts = design_parts(&model->design);

	model->test_chi_squares = palloc(parts.count * sizeof(double));
	model->test_df = palloc(parts.count * sizeof(double));
	for (int p = 0; p < parts.count; p++)
	{
		WaldTest test = test_part(model, &parts.items[p], parts.effects[p]);

		model->test_chi_squares[p] = test.chi_square;
		model->test_df[p] = test.df;
	}
}

static JointTest
describe_test(const Model *model, const Part *part, int p, WaldTest wald)
{
	JointTest test = joint_test(wald.chi_square, wald.df, model->statistics.df_test);
	bool is_separated = model->status == FIT_SEPARATED;

	if (part->kind == PART_ABSORBED)
		return missing_test(model->parts ? model->parts[p].df : NAN, "absorbed");
	if (isnan(wald.df))
		return missing_test(NAN, is_separated ? "separated" : "no standard errors");
	if (part_is_smooth(part) && model->parts)
	{
		test = joint_test(wald.chi_square, model->parts[p].df, model->statistics.df_test);
		test.note = test.kind ? "approximate" : test.note;
	}
	else if (wald.df == 0 || (test.kind && wald.df < part->count * Max(model->nscores - 1, 1)))
		test.note = is_separated && has_separated_term(model, part->first, part->count)
						? "separated"
						: "aliased";
	return test;
}

/*
 * Return a palloc'd array of the tests of a model that has been read whole, in the order of
 * part_table().  It is an error if the model has neither stored them nor kept its covariance.
 */
JointTest *
anova_tests(const Model *model)
{
	Parts parts = model_has_estimates(model) ? design_parts(&model->design) : (Parts){0};
	JointTest *tests = palloc(parts.count * sizeof(JointTest));

	check_has_errors(model, "tests");
	if (parts.count > 0 && !model->test_df && model->nscores > 1)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the multinomial model does not record its tests"),
				errdetail("Either pgfit 0.1.0 wrote it, or its option \"covariance\" is false."),
				errhint("Train it again, without that option."));
	if (parts.count > 0 && !model->test_df)
		check_knows_determined(model, "tests");
	for (int p = 0; p < parts.count; p++)
	{
		const Part *part = &parts.items[p];
		WaldTest wald = model->test_df ? (WaldTest){.chi_square = model->test_chi_squares[p],
													.df = model->test_df[p]}
									   : test_part(model, part, parts.effects[p]);

		tests[p] = describe_test(model, part, p, wald);
	}
	return tests;
}
