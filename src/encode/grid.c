/*
 * grid.c
 *	  The bins into which a pair merges the positions of its two predictors.
 */
#include "postgres.h"

#include "base/datums.h"
#include "encode/smooth.h"
#include "input/members.h"

/* The bins on each side of a pair that the formula names.  Its terms are their square. */
#define USUAL_BINS 12

/*
 * Two curves may be a map, which needs more detail.  They get as many bins as leave about so many
 * rows for each cell, up to a limit that keeps one pair to about a thousand terms.
 */
#define ROWS_PER_CELL 16
#define MOST_BINS 32

/* A level and its rows, for ranking. */
typedef struct RankedLevel
{
	int position;
	double rows;
} RankedLevel;

/*
 * Return the rows that each of "most" bins would get, if every knot that has more than that took
 * one bin by itself.  There must be more knots than bins.
 */
static double
find_fair_share(const Learned *learned, const double *rows_at, int most)
{
	double share = INFINITY;

	for (;;)
	{
		double rows = 0;
		int nbins = most;

		for (int k = 0; k < learned->nknots; k++)
		{
			if (rows_at[k] > share)
				nbins--;
			else
				rows += rows_at[k];
		}
		if (nbins <= 0 || rows / nbins >= share)
			return share;
		share = rows / nbins;
	}
}

/*
 * Divide the knots into runs with about equal rows.  A knot counts for no more than a fair share,
 * so that a very common value, wherever it lies, leaves the other bins to the rest.
 */
static void
bin_knots(Bins *bins, const Learned *learned, const double *rows_at, int most)
{
	double share = learned->nknots > most ? find_fair_share(learned, rows_at, most) : 0;
	double unbinned = 0; /* the rows in the last bin so far, and in the knots after it */
	double filled = 0;	 /* those in the last bin */

	for (int k = 0; k < learned->nknots; k++)
		unbinned += Min(rows_at[k], share);
	for (int k = 0; k < learned->nknots; k++)
	{
		double rows = Min(rows_at[k], share);
		int nleft = most - bins->count;

		if (k == 0 || (nleft > 0 && (Max(rows_at[k - 1], rows) >= share ||
									 filled + rows / 2 > unbinned / (nleft + 1))))
		{
			bins->count++;
			unbinned -= filled;
			filled = 0;
		}
		filled += rows;
		bins->of_position[k] = bins->count - 1;
	}
	bins->nranges = bins->count;
	if (learned->has_missing)
		bins->of_position[learned->nknots] = bins->count++;
}

static int
compare_commonness(const void *a, const void *b)
{
	const RankedLevel *left = a;
	const RankedLevel *right = b;

	if (left->rows != right->rows)
		return left->rows > right->rows ? -1 : 1;
	return left->position - right->position;
}

/* Give each of the commonest levels a bin, in the levels' order, and the last bin to the rest. */
static void
bin_levels(Bins *bins, const Learned *learned, const double *rows_at, int most)
{
	RankedLevel *ranked = palloc(learned->nlevels * sizeof(RankedLevel));
	int nsingle = learned->nlevels > most ? most - 1 : learned->nlevels;
	int next = 0;

	for (int i = 0; i < learned->nlevels; i++)
		ranked[i] = (RankedLevel){i, rows_at[i]};
	qsort(ranked, learned->nlevels, sizeof(RankedLevel), compare_commonness);
	for (int i = nsingle; i < learned->nlevels; i++)
		bins->of_position[ranked[i].position] = nsingle;
	for (int i = 0; i < learned->nlevels; i++)
	{
		if (bins->of_position[i] == 0)
			bins->of_position[i] = next++;
	}
	bins->count = Min(learned->nlevels, most);
	pfree(ranked);
}

/*
 * In training, merge a smooth predictor's positions into at most "most" bins, which must be 2 or
 * more.  A curve's missing values get one more.  "rows_at" has the rows at each position, or any
 * other measure of its weight.  The result is in the current memory context.
 */
Bins
bins_choose(const Design *design, int variable, const double *rows_at, int most)
{
	Bins bins = {.of_position = palloc0(count_positions(design, variable) * sizeof(int))};

	Assert(most >= 2);
	if (design->spec->formula.variables[variable].categorical)
		bin_levels(&bins, &design->learned[variable], rows_at, most);
	else
		bin_knots(&bins, &design->learned[variable], rows_at, most);
	return bins;
}

static int
choose_bin_count(const Design *design, const Effect *pair)
{
	const Variable *variables = design->spec->formula.variables;
	double rows = 0;

	if (variables[pair->variables[0]].categorical || variables[pair->variables[1]].categorical)
		return USUAL_BINS;
	for (int i = 0; i < count_positions(design, pair->variables[0]); i++)
		rows += design->learned[pair->variables[0]].rows_at[i];
	return (int) Min(Max(rint(sqrt(rows / ROWS_PER_CELL)), USUAL_BINS), MOST_BINS);
}

static Grid *
grid_to_fill(Design *design, int effect)
{
	if (!design->grids)
		design->grids = palloc0(design->spec->formula.neffects * sizeof(Grid));
	return &design->grids[effect];
}

/* Give each pair of a concluded design its grid, in the current memory context. */
void
grids_choose(Design *design)
{
	const Formula *formula = &design->spec->formula;

	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];

		for (int side = 0; side < 2 && effect->smooth && effect->order == 2; side++)
			grid_to_fill(design, e)->sides[side] = bins_choose(
				design, effect->variables[side], design->learned[effect->variables[side]].rows_at,
				choose_bin_count(design, effect));
	}
}

/* Return a bin's name: that of its only position, "17 to 25" for knots, or "(other)" for levels. */
const char *
bin_label(const Design *design, int effect, int side, int bin)
{
	int variable = design->spec->formula.effects[effect].variables[side];
	const Bins *bins = &design->grids[effect].sides[side];
	int first = 0;
	int last = count_positions(design, variable) - 1;

	Assert(bin >= 0 && bin < bins->count);
	while (bins->of_position[first] != bin)
		first++;
	while (bins->of_position[last] != bin)
		last--;
	if (first == last)
		return position_label(design, variable, first);
	if (bin >= bins->nranges)
		return "(other)";
	return psprintf("%s to %s", position_label(design, variable, first),
					position_label(design, variable, last));
}

/*
 * Add the member "bins" to a pair's JSON object, which the caller opens and closes.  For each side
 * it lists the bin of each position, counted from 1.
 */
void
grid_write(StringInfo json, const Design *design, int effect)
{
	json_key(json, "bins");
	appendStringInfoChar(json, '[');
	for (int side = 0; side < 2; side++)
	{
		int count = count_positions(design, design->spec->formula.effects[effect].variables[side]);

		json_separate(json);
		appendStringInfoChar(json, '[');
		for (int i = 0; i < count; i++)
			json_number(json, design->grids[effect].sides[side].of_position[i] + 1);
		appendStringInfoChar(json, ']');
	}
	appendStringInfoChar(json, ']');
}

static void
check_bins(bool are_valid)
{
	if (!are_valid)
		report_malformed_model("A pair's bins do not suit its predictors.");
}

/* Read one side's bins.  None may be empty, and a curve's must be as bin_knots() makes them. */
static Bins
read_bins(const Design *design, int variable, JsonbContainer *array)
{
	int count = count_positions(design, variable);
	int nknots = design->learned[variable].nknots;
	bool is_curve = !design->spec->formula.variables[variable].categorical;
	Bins bins = {.of_position = palloc(count * sizeof(int))};
	bool *is_used = palloc0(count * sizeof(bool));

	check_bins((int) JsonContainerSize(array) == count);
	for (int i = 0; i < count; i++)
	{
		int bin = as_integer(getIthJsonbValueFromContainer(array, i), "bins", 1, count) - 1;

		check_bins(!is_curve || bin == bins.count || (bin == bins.count - 1 && i < nknots));
		bins.of_position[i] = bin;
		bins.count = Max(bins.count, bin + 1);
		if (i < nknots)
			bins.nranges = bins.count;
		is_used[bin] = true;
	}
	check_bins(!memchr(is_used, false, bins.count));
	pfree(is_used);
	return bins;
}

/*
 * Read what grid_write() wrote into design->grids, which is allocated if it is NULL.  The design
 * must already have what its predictors learned.  Anything invalid is an error.
 */
void
grid_read(Design *design, int effect, JsonbContainer *object)
{
	JsonbContainer *sides = as_array(member_find(object, "bins"), "bins");

	check_bins(JsonContainerSize(sides) == 2);
	for (int side = 0; side < 2; side++)
		grid_to_fill(design, effect)->sides[side] =
			read_bins(design, design->spec->formula.effects[effect].variables[side],
					  as_array(getIthJsonbValueFromContainer(sides, side), "bins"));
}
