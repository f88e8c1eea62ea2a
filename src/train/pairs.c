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

/*
 * A pair has USUAL_BINS a side.  Its penalty ties neighbouring bins of a curve together, so it can
 * also use the evidence for a gradual change, which shows best in BROAD_BINS.  Two curves get
 * FINE_BINS if that has FINE_ADVANTAGE times the evidence, since so many terms take long to fit.
 */
#define BROAD_BINS 4
#define USUAL_BINS 12
#define FINE_BINS 32
#define FINE_ADVANTAGE 1.5

/*
 * Evidence is in the units of a log-likelihood, and every pair needs LEAST_EVIDENCE.  The first
 * needs a margin on top, which chance exceeds in a few additive tables out of a thousand: this
 * constant plus the logarithm of the number of candidates.  The more pairs are found, the likelier
 * it is that there are others, so the margin is then divided by their number.
 */
#define LEAST_EVIDENCE 1
#define CHANCE_MARGIN 4

/* An s() term by itself, which can be a side of a pair. */
typedef struct Side
{
	const Part *part;
	double df;
	int variable;
	Bins usual;

	/* These have no bins unless it is a curve whose knots make them differ from the usual ones. */
	Bins broad;
	Bins fine;
} Side;

typedef struct Candidate
{
	int variables[2];
	Grid grid;
	double evidence;
} Candidate;

static bool
can_be_side(const Part *part)
{
	return (part->kind == PART_CURVE || part->kind == PART_LEVELS) && part->count >= 2;
}

static int
count_sides(const Design *design)
{
	Parts parts = design_parts(design);
	int count = 0;

	for (int p = 0; p < parts.count; p++)
		count += can_be_side(&parts.items[p]);
	return count;
}

static List *
list_sides(const Design *design, const Tuned *tuned, const Residuals *residuals)
{
	Parts parts = design_parts(design);
	List *sides = NIL;

	for (int p = 0; p < parts.count; p++)
	{
		const Part *part = &parts.items[p];
		Side *side;
		double *weights;

		if (!can_be_side(part))
			continue;
		weights = palloc(part->count * sizeof(double));
		residuals_weigh_positions(residuals, part, weights);
		side = palloc0(sizeof(Side));
		side->part = part;
		side->df = tuned->problem->fit->parts[p].df;
		side->variable = design->spec->formula.effects[parts.effects[p]].variables[0];
		side->usual = bins_choose(design, side->variable, weights, USUAL_BINS);
		if (part->nknots > BROAD_BINS)
			side->broad = bins_choose(design, side->variable, weights, BROAD_BINS);
		if (part->nknots > USUAL_BINS)
			side->fine = bins_choose(design, side->variable, weights, FINE_BINS);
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

/* The evidence for a pair with these bins, or 0 if either side has none. */
static double
weigh_grid(const Residuals *residuals, const Side *a, Bins a_bins, const Side *b, Bins b_bins)
{
	if (a_bins.count == 0 || b_bins.count == 0)
		return 0;
	return residuals_evidence(residuals,
							  (PairSide){a->part, a->df, a_bins.count, a_bins.of_position},
							  (PairSide){b->part, b->df, b_bins.count, b_bins.of_position});
}

static Candidate
weigh_pair(const Residuals *residuals, const Side *a, const Side *b)
{
	double usual = fmax(fmax(weigh_grid(residuals, a, a->usual, b, b->usual),
							 weigh_grid(residuals, a, a->broad, b, b->broad)),
						fmax(weigh_grid(residuals, a, a->usual, b, b->broad),
							 weigh_grid(residuals, a, a->broad, b, b->usual)));
	double fine = weigh_grid(residuals, a, a->fine, b, b->fine);

	if (fine > FINE_ADVANTAGE * usual)
		return (Candidate){{a->variable, b->variable}, {{a->fine, b->fine}}, fine};
	return (Candidate){{a->variable, b->variable}, {{a->usual, b->usual}}, usual};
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

/*
 * Find up to "most" pairs with enough evidence, the best first, and return their number.  "nadded"
 * is how many the earlier rounds found.
 */
static int
find_best(const Design *design, const Tuned *tuned, int nadded, Candidate *best, int most)
{
	Residuals *residuals = residuals_take(tuned);
	const List *sides = list_sides(design, tuned, residuals);
	int nsides = list_length(sides);
	double margin = CHANCE_MARGIN + log(nsides * (nsides - 1.0) / 2);
	int count = 0;
	int nenough = 0;

	for (int later = 1; later < nsides; later++)
	{
		for (int earlier = 0; earlier < later; earlier++)
		{
			const Side *a = list_nth(sides, earlier);
			const Side *b = list_nth(sides, later);

			CHECK_FOR_INTERRUPTS();
			if (!has_pair(&design->spec->formula, a->variable, b->variable))
				count = keep_if_among_best(best, count, most, weigh_pair(residuals, a, b));
		}
	}
	residuals_free(residuals);

	while (nenough < count &&
		   best[nenough].evidence > LEAST_EVIDENCE + margin / Max(nadded + nenough, 1))
		nenough++;
	return nenough;
}

/* How many more terms may pairs add?  They never cost a model the covariance for its intervals. */
static int
count_room(const Design *design)
{
	int with_covariance = design_covariance_terms(design);
	int room = Min(pgfit_max_terms - (int) terms_count_square(design),
				   pgfit_max_sparse_terms - design->nterms);

	return design->nterms < with_covariance ? Min(with_covariance - design->nterms, room) : room;
}

/* Add up to "most" pairs, as far as there is room, and return their number. */
static int
add_best(Accumulator **accumulator, Ordering *ordering, const Tuned *tuned, int nadded, int most)
{
	Candidate best[PAIRS_AT_ONCE];
	int variables[PAIRS_AT_ONCE][2];
	Grid *grids = palloc(PAIRS_AT_ONCE * sizeof(Grid));
	int nfound = find_best(&ordering->design, tuned, nadded, best, most);
	int room = count_room(&ordering->design);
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
fit_roughly(Accumulator *accumulator, const Ordering *ordering, Remote *remote,
			const Tuned *earlier)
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
 * NULL if there is nothing to search.
 */
const Tuned *
pairs_search(Accumulator **accumulator, Ordering *ordering, Remote *remote)
{
	int limit = ordering->design.spec->options.pairs;
	const Tuned *tuned = NULL;

	if (count_sides(&ordering->design) < 2)
		return NULL;
	for (int nadded = 0; nadded < limit; nadded += PAIRS_AT_ONCE)
	{
		int most = Min(limit - nadded, PAIRS_AT_ONCE);

		tuned = fit_roughly(*accumulator, ordering, remote, tuned);
		if (!tuned || add_best(accumulator, ordering, tuned, nadded, most) < most)
			break;
	}
	return tuned;
}
