/*
 * pairs.c
 *	  Finding the pairs of s() terms that are worth adding, for the option "pairs".
 *
 * A rough fit shows the evidence for every pair at once; see solve/smooth/pairs.c.  The best few
 * are added, and the model is fitted roughly again, since they may have explained what made others
 * look good.  That goes on until too few pairs have enough evidence, or the option's limit is met.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/settings.h"
#include "encode/parts.h"
#include "encode/smooth.h"
#include "solve/smooth/pairs.h"
#include "train/pairs.h"

#define PAIRS_AT_ONCE 8

/* A pair has this many bins a side.  Two curves get the finer grid if it has the more evidence. */
#define COARSE_BINS 12
#define FINE_BINS 32

/*
 * The evidence that a pair needs if it is the only candidate.  It is in the units of a
 * log-likelihood, so the logarithm of the number of candidates is added to allow for chance.
 */
#define LEAST_EVIDENCE 1

/* An s() term by itself, which can be a side of a pair. */
typedef struct Side
{
	const Part *part;
	int variable;
	Bins coarse;
	Bins fine; /* has no bins unless it is a curve with more knots than the coarse ones */
} Side;

typedef struct Candidate
{
	int variables[2];
	Grid grid;
	double evidence;
} Candidate;

static List *
list_sides(const Design *design)
{
	Parts parts = design_parts(design);
	List *sides = NIL;

	for (int p = 0; p < parts.count; p++)
	{
		const Part *part = &parts.items[p];
		Side *side;

		if ((part->kind != PART_CURVE && part->kind != PART_LEVELS) || part->count < 2)
			continue;
		side = palloc0(sizeof(Side));
		side->part = part;
		side->variable = design->spec->formula.effects[parts.effects[p]].variables[0];
		side->coarse = bins_choose(design, side->variable, COARSE_BINS);
		if (part->nknots > COARSE_BINS)
			side->fine = bins_choose(design, side->variable, FINE_BINS);
		sides = lappend(sides, side);
	}
	return sides;
}

static bool
has_pair(const Formula *formula, int a, int b)
{
	for (int e = formula->neffects - 1; e >= 0 && formula->effects[e].smooth; e--)
	{
		const int *variables = formula->effects[e].variables;

		if (formula->effects[e].order == 2 && Min(variables[0], variables[1]) == Min(a, b) &&
			Max(variables[0], variables[1]) == Max(a, b))
			return true;
	}
	return false;
}

static Candidate
weigh_grid(const Residuals *residuals, const Side *a, const Side *b, Grid grid)
{
	PairSide earlier = {a->part, grid.sides[0].count, grid.sides[0].of_position};
	PairSide later = {b->part, grid.sides[1].count, grid.sides[1].of_position};

	return (Candidate){{a->variable, b->variable}, grid,
					   residuals_evidence(residuals, earlier, later)};
}

static Candidate
weigh_pair(const Residuals *residuals, const Side *a, const Side *b)
{
	Candidate coarse = weigh_grid(residuals, a, b, (Grid){{a->coarse, b->coarse}});
	Candidate fine = {0};

	if (a->fine.count > 0 && b->fine.count > 0)
		fine = weigh_grid(residuals, a, b, (Grid){{a->fine, b->fine}});
	return fine.evidence > coarse.evidence ? fine : coarse;
}

/* Put a candidate in its place among the best, which are in order and number at most "most". */
static int
keep_if_among_best(Candidate *best, int count, int most, Candidate candidate)
{
	int place = count;

	for (; place > 0 && best[place - 1].evidence < candidate.evidence; place--)
	{
		if (place < most)
			best[place] = best[place - 1];
	}
	if (place < most)
		best[place] = candidate;
	return Min(count + 1, most);
}

/* Find up to "most" pairs with enough evidence, the best first, and return their number. */
static int
find_best(const Design *design, const Tuned *tuned, Candidate *best, int most)
{
	const List *sides = list_sides(design);
	int nsides = list_length(sides);
	double least = LEAST_EVIDENCE + log(Max(nsides * (nsides - 1.0) / 2, 1));
	Residuals *residuals = residuals_take(tuned);
	int count = 0;

	for (int later = 1; later < nsides; later++)
	{
		for (int earlier = 0; earlier < later; earlier++)
		{
			const Side *a = list_nth(sides, earlier);
			const Side *b = list_nth(sides, later);
			Candidate candidate;

			CHECK_FOR_INTERRUPTS();
			if (has_pair(&design->spec->formula, a->variable, b->variable))
				continue;
			candidate = weigh_pair(residuals, a, b);
			if (candidate.evidence > least)
				count = keep_if_among_best(best, count, most, candidate);
		}
	}
	residuals_free(residuals);
	return count;
}

/* Add up to "most" pairs, as far as pgfit.max_terms has room, and return their number. */
static int
add_best(Accumulator **accumulator, Ordering *ordering, const Tuned *tuned, int most)
{
	Candidate best[PAIRS_AT_ONCE];
	int variables[PAIRS_AT_ONCE][2];
	Grid *grids = palloc(PAIRS_AT_ONCE * sizeof(Grid));
	int nfound = find_best(&ordering->design, tuned, best, most);
	int room = pgfit_max_terms - ordering->design.nterms;
	int count = 0;

	for (const Candidate *pair = best; pair < best + nfound; pair++)
	{
		int ncells = pair->grid.sides[0].count * pair->grid.sides[1].count;

		if (ncells > room)
			continue;
		room -= ncells;
		memcpy(variables[count], pair->variables, sizeof(pair->variables));
		grids[count++] = pair->grid;
	}
	if (count > 0)
	{
		*accumulator = accumulator_with_pairs(*accumulator, ordering, variables, grids, count);
		order_for_solving(ordering, *accumulator, false);
	}
	return count;
}

/* Make a rough fit in a memory context of its own, and delete that of the earlier one, if any. */
static const Tuned *
fit_roughly(Accumulator *accumulator, const Ordering *ordering, Remote *remote, const Tuned *earlier)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "pgfit rough fit", ALLOCSET_DEFAULT_SIZES));
	const Tuned *tuned = solve_design(accumulator, ordering, remote, true, earlier)->tuned;

	MemoryContextSwitchTo(caller);
	if (earlier)
		MemoryContextDelete(GetMemoryChunkContext((void *) earlier));
	return tuned;
}

/*
 * Replace a complete accumulator and its ordering by ones that have the pairs as well.  All the
 * rows must be the accumulator's own.  Returns a rough fit from which the last one can start, or
 * NULL if the design has no smooth terms after all.
 */
const Tuned *
pairs_search(Accumulator **accumulator, Ordering *ordering, Remote *remote)
{
	int left = ordering->design.spec->options.pairs;
	const Tuned *tuned = NULL;

	if (list_length(list_sides(&ordering->design)) < 2)
		return NULL;
	while (left > 0)
	{
		int most = Min(left, PAIRS_AT_ONCE);

		tuned = fit_roughly(*accumulator, ordering, remote, tuned);
		left = add_best(accumulator, ordering, tuned, most) < most ? 0 : left - most;
	}
	return tuned;
}
