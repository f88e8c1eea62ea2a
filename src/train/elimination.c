/*
 * elimination.c
 *	  Which of a design's categories are kept out of the fit's square matrices.
 *
 * Absorbed effects always are.  The largest category in s() is if it must be, or if that is faster
 * and the model would not keep its covariance anyway.  solve/absorb then makes the fit.
 */
#include "postgres.h"

#include "base/settings.h"
#include "encode/terms.h"
#include "rows/pool.h"
#include "solve/absorb/absorb.h"
#include "solve/smooth/tune.h"
#include "train/elimination.h"

/* Below this many levels, a square matrix takes only some tens of milliseconds. */
#define MANY_LEVELS 1000

/* The levels' sums may always take this much, as a square matrix of 3,000 terms would. */
#define LEAST_SUMS_BYTES ((Size) 64 << 20)

static Part *
choose_shrunk_part(const Design *design, Parts parts)
{
	const Options *options = &design->spec->options;
	Part *largest = NULL;

	for (Part *part = parts.items; part < parts.items + parts.count; part++)
	{
		if (part->kind == PART_LEVELS && (!largest || part->count > largest->count))
			largest = part;
	}
	if (!largest || terms_count(design) > pgfit_max_terms)
		return largest;
	return largest->count >= MANY_LEVELS && design->nterms - largest->count <= FEW_SMOOTH_TERMS &&
				   terms_count(design) > design_covariance_terms(design) && options->pairs == 0 &&
				   options->fit.errors != ERRORS_HC3
			   ? largest
			   : NULL;
}

static void
check_eliminable(const Design *design, const char *name, int nlevels)
{
	const Options *options = &design->spec->options;
	int nothers = design->nterms - nlevels;
	Size bytes = absorb_bytes(nlevels, nothers);

	if (options->pairs > 0 || options->fit.errors == ERRORS_HC3)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s cannot be used with the %d levels of \"%s\"",
					   options->pairs > 0 ? "option \"pairs\"" : "\"hc3\"", nlevels, name),
				errhint("Leave that out, or set the option \"min_count\" to have fewer levels."));
	if (bytes > Max(budget_limit(), LEAST_SUMS_BYTES))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%d levels beside %d other terms do not fit in pgfit.work_mem", nlevels,
					   nothers - 1),
				errdetail("They need %zu MB. The most levels are those of \"%s\".",
						  (bytes >> 20) + 1, name),
				errhint("Raise pgfit.work_mem, or use fewer terms."));
}

/*
 * Mark the parts that are to be eliminated, and return how many terms they have.  It is an error if
 * the options or the memory do not allow that.
 */
int
elimination_choose(const Design *design, Parts parts)
{
	const Part *shrunk = choose_shrunk_part(design, parts);
	int largest = -1;
	int count = 0;

	for (int p = 0; p < parts.count; p++)
	{
		Part *part = &parts.items[p];

		part->is_eliminated = part->kind == PART_ABSORBED || part == shrunk;
		if (!part->is_eliminated)
			continue;
		count += part->count;
		if (largest < 0 || part->count > parts.items[largest].count)
			largest = p;
	}
	if (count > 0)
		check_eliminable(design, effect_name(design, parts.effects[largest]), count);
	return count;
}

/*
 * If every cluster column is also absorbed, fixest does not look at the rows for nested categories.
 * It counts a category as nested only if it is a cluster column, or a combination that has one.  In
 * that case return whether each absorbed category counts, and otherwise return NULL.
 */
bool *
elimination_nested_by_name(const Formula *formula)
{
	const Variable *absorbed = formula->variables + formula->npredictors - formula->nabsorbed;
	bool *is_nested;

	if (formula->nabsorbed == 0 || formula->nclusters == 0)
		return NULL;
	is_nested = palloc0(formula->nabsorbed * sizeof(bool));
	for (int v = formula_first_cluster(formula); v < formula->nvariables; v++)
	{
		bool is_absorbed = false;

		for (int category = 0; category < formula->nabsorbed; category++)
		{
			if (!variable_reads_column(&absorbed[category], formula->variables[v].name))
				continue;
			is_nested[category] = true;
			is_absorbed |= !absorbed[category].expression;
		}
		if (!is_absorbed)
			return NULL;
	}
	return is_nested;
}
