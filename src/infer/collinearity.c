/*
 * collinearity.c
 *	  How the estimates of a model's coefficients vary together.
 *
 * A part's generalised variance inflation factor (Fox and Monette 1992) is the determinant of its
 * coefficients' covariance, over what that would be if all the others but the intercept were known.
 * It is what R's car::vif() gives.
 */
#include "postgres.h"

#include "infer/coefficients.h"
#include "infer/collinearity.h"

/*
 * Return a palloc'd array that has each plain coefficient as a combination, so as to give their
 * covariances.  As in R's vcov(), those are for the model without its aliased terms.
 */
Combination *
coefficient_combinations(const Model *model)
{
	int nplain = model_plain_terms(model);
	Combination *items = palloc0(nplain * sizeof(Combination));

	check_has_covariance(model, "calls of _vcov");

	/*
	 * The intercept of a model with smooth terms is left out.  Their means were moved into it after
	 * the fit, so the stored covariance does not describe it.
	 */
	for (int term = model_has_smooth_terms(model); term < nplain && model->center; term++)
	{
		items[term] = combination_of_term(model, term, -1);
		items[term].is_determined = !isnan(model->std_err[term]);
	}
	return items;
}

/* Return the parts that part_inflation() takes.  It is an error if the model can give none. */
PartTable
parts_with_inflation(const Model *model)
{
	PartTable table = part_table(model);

	for (const NamedPart *part = table.rows; part < table.rows + table.nrows; part++)
	{
		if (part->effect->smooth)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a model with \"%s\" has no variance inflation factors", part->name),
					errhint("Train it with plain terms in place of those in s()."));
	}
	check_knows_determined(model, "variance inflation factors");
	while (table.nrows > 0 && table.rows[table.nrows - 1].effect->absorbed)
		table.nrows--;
	return table;
}

/*
 * Return the joint test of those of a part's coefficients that are determined.  If "given_others"
 * is set, it supposes that the other parts' coefficients are known.
 */
static WaldTest
test_determined(const Model *model, const Part *part, bool given_others)
{
	int nterms = combination_length(model);
	Combination *items = palloc(nterms * sizeof(Combination));
	int nown = 0, count;
	WaldTest test;

	for (int term = part->first; term < part->first + part->count; term++)
	{
		items[nown] = combination_of_term(model, term, -1);
		if (items[nown].is_determined)
			nown++;
		else
			combination_free(&items[nown]);
	}
	count = nown;
	for (int term = 1; term < nterms && given_others; term++)
	{
		if (term < part->first || term >= part->first + part->count)
			items[count++] = combination_of_term(model, term, -1);
	}
	test = combinations_test(model, items, nown, count);
	pfree(items);
	return test;
}

/* A part with an aliased term has an infinite factor.  Separated terms are left out. */
Inflation
part_inflation(const Model *model, const Part *part)
{
	WaldTest alone, given_others;
	int nseparated = 0;

	if (!model->center)
		return (Inflation){NAN, NAN, "no standard errors"};
	for (int term = part->first; term < part->first + part->count; term++)
		nseparated += isnan(model->std_err[term]) && !isnan(model->coef[term]);
	alone = test_determined(model, part, false);
	if (alone.df + nseparated < part->count)
		return (Inflation){INFINITY, part->count, "aliased"};
	given_others = test_determined(model, part, true);
	if (isnan(given_others.chi_square))
		return (Inflation){NAN, alone.df, alone.df > 0 ? "singular covariance" : "separated"};
	return (Inflation){exp(alone.log_determinant - given_others.log_determinant), alone.df,
					   nseparated > 0 ? "separated" : NULL};
}
