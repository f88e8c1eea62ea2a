/*
 * curves.c
 *	  The transform that places a number in s() among the knots of its curve.
 *
 * A curve is straight between its knots, and flat beyond the first and the last.  The knots are
 * values that occur in training.  There are many more than the shape needs, since the fit's penalty
 * decides how smooth it is.  A missing value has a position of its own, after the knots.
 */
#include "postgres.h"

#include <float.h>

#include "miscadmin.h"

#include "base/datums.h"
#include "input/members.h"
#include "solve/linalg/kernels.h"
#include "transform/curves.h"
#include "transform/survey.h"

/*
 * The knots are this many quantiles of the rows, and as many of the distinct values.  The latter
 * resolve the rest of a column that is mostly one value.  Half as many predict clearly worse on
 * census data, and four times as many no better.
 */
#define QUANTILES 64

/*
 * A quantile of the distinct values adds nothing if it is within this share of their usual spacing
 * from another knot.  Without ties, the two sets of quantiles are the same.
 */
#define CROWDED_SHARE 0.25

/*
 * A value that more than one in this many rows have is often a code, such as -1 for "unknown".  Its
 * neighbours become knots too, so that its effect need not spread to other values.
 */
#define HEAVY_ONE_IN 32

#define MAX_KNOTS (2 * QUANTILES + 2 * HEAVY_ONE_IN)

typedef struct Candidate
{
	double value;
	int64 rank; /* among the distinct values */
	bool is_required;
} Candidate;

static bool
is_curve(const Variable *variable, const Options *options pg_attribute_unused())
{
	return variable->smooth && !variable->categorical;
}

/* The rank, from 0, of quantile number i among "count" items.  The last is the greatest item's. */
static inline int64
quantile_rank(int i, int64 count)
{
	return (i * (count - 1) + (QUANTILES - 1) / 2) / (QUANTILES - 1);
}

/* List the values that may become knots, in ascending order, and return how many there are. */
static int
find_candidates(const Survey *survey, Candidate *candidates)
{
	SpoolReader *ties = spool_open(survey->ties);
	bool takes_all = survey->ndistinct <= 2 * QUANTILES;
	bool follows_heavy = false;
	int next_of_rows = 0, next_of_values = 0, count = 0;
	int64 rows = 0;
	double previous = 0;
	Tie tie;

	for (int64 rank = 0; survey_next(ties, &tie); rank++)
	{
		bool is_heavy = tie.count * HEAVY_ONE_IN > survey->nrows;
		bool is_required = takes_all || is_heavy || follows_heavy;
		bool is_wanted = rank == quantile_rank(next_of_values, survey->ndistinct);

		CHECK_FOR_INTERRUPTS();
		rows += tie.count;
		next_of_values += is_wanted;
		for (; next_of_rows < QUANTILES && quantile_rank(next_of_rows, survey->nrows) < rows;
			 next_of_rows++)
			is_required = true;
		if (is_heavy && rank > 0)
		{
			count -= candidates[count - 1].rank == rank - 1;
			candidates[count++] = (Candidate){previous, rank - 1, true};
		}
		if (is_required || is_wanted)
			candidates[count++] = (Candidate){tie.value, rank, is_required};
		Assert(count <= MAX_KNOTS);
		previous = tie.value;
		follows_heavy = is_heavy;
	}
	return count;
}

static void
choose_knots(Learned *learned, const Survey *survey)
{
	Candidate candidates[MAX_KNOTS];
	int count = find_candidates(survey, candidates);
	double crowded = CROWDED_SHARE * (double) survey->ndistinct / QUANTILES;

	learned->knots = palloc(count * sizeof(double));
	learned->nknots = 0;
	for (int i = 0; i < count; i++)
	{
		const Candidate *candidate = &candidates[i];

		/* The first and the last are required, so any other has two neighbours. */
		if (candidate->is_required || (double) Min(candidate->rank - candidate[-1].rank,
												   candidate[1].rank - candidate->rank) > crowded)
			learned->knots[learned->nknots++] = candidate->value;
	}
}

/* How far a value is along the way from this knot, which must not be the last, to the next. */
static inline double
fraction_past(const double *knot, double value)
{
	return (value - knot[0]) / (knot[1] - knot[0]);
}

static void
count_rows_at_knots(Learned *learned, const Survey *survey)
{
	SpoolReader *ties = spool_open(survey->ties);
	int knot = 0;
	Tie tie;

	learned->rows_at = palloc0((learned->nknots + 1) * sizeof(double));
	while (survey_next(ties, &tie))
	{
		CHECK_FOR_INTERRUPTS();
		while (knot + 1 < learned->nknots &&
			   fraction_past(&learned->knots[knot], tie.value) >= HALFWAY)
			knot++;
		learned->rows_at[knot] += (double) tie.count;
	}
	learned->rows_at[learned->nknots] = (double) survey->nmissing;
}

static void
take_survey(const Variable *variable pg_attribute_unused(), Learned *learned, const Survey *survey)
{
	choose_knots(learned, survey);
	count_rows_at_knots(learned, survey);
	learned->has_missing = survey->nmissing > 0;
}

/*
 * Return the least number that is nearer to the next knot than to this one.  Rounding can put that
 * many doubles away from the midpoint, so it is found by bisection.
 */
double
curve_halfway(const Learned *learned, int knot)
{
	int64 below = key_of_number(learned->knots[knot]);
	int64 above = key_of_number(learned->knots[knot + 1]);

	Assert(knot + 1 < learned->nknots);
	while (below + 1 < above)
	{
		int64 middle = below + (int64) (((uint64) above - (uint64) below) / 2);

		if (fraction_past(&learned->knots[knot], number_of_key(middle)) >= HALFWAY)
			above = middle;
		else
			below = middle;
	}
	return number_of_key(above);
}

/*
 * Return the slope of a curve at a value.  At a knot it is the mean of the slopes on the two sides.
 * At the first and the last it is the inner one, since the data say nothing about the outer.
 */
CurveSlope
curve_slope(const Learned *learned, double value)
{
	const double *knots = learned->knots;
	int last = learned->nknots - 1;
	double left, right;
	int knot;

	if (last < 1 || !(value >= knots[0] && value <= knots[last]))
		return (CurveSlope){0};
	knot = Min(find_knot(learned, value), last - 1);
	right = 1 / (knots[knot + 1] - knots[knot]);
	if (knot == 0 || value > knots[knot])
		return (CurveSlope){knot, 2, {-right, right}};
	left = 1 / (knots[knot] - knots[knot - 1]);
	return (CurveSlope){knot - 1, 3, {-left / 2, (left - right) / 2, right / 2}};
}

static bool
apply(Coder *coder, const Step *step)
{
	const Reader *reader = coder->reader;

	for (int i = 0; i < step->count; i++)
	{
		int v = step->predictors[i];
		const Learned *learned = &coder->learned[v];
		double value = reader->numbers[v];
		int knot;

		coder->fractions[v] = 0;
		if (unlikely(!isfinite(value) || learned->nknots == 0))
		{
			if (!reader->missing[v])
				reader_check_range(reader, DBL_MAX);
			coder->levels[v] =
				reader->missing[v] && learned->has_missing ? learned->nknots : NO_POSITION;
			continue;
		}
		knot = coder->levels[v] = find_knot(learned, value);
		if (value > learned->knots[knot] && knot + 1 < learned->nknots)
			coder->fractions[v] = fraction_past(&learned->knots[knot], value);
	}
	return true;
}

static void
write_json(StringInfo json, const Learned *learned)
{
	json_numbers(json, "knots", learned->knots, learned->nknots);
	if (learned->has_missing)
		appendStringInfoString(json, ",\"has_missing\":true");
}

/* Read and check the member "knots", of which there must be from "least" to "most". */
void
read_knots(JsonbContainer *object, Learned *learned, int least, int most)
{
	learned->nknots = (int) JsonContainerSize(as_array(member_find(object, "knots"), "knots"));
	if (learned->nknots < least || learned->nknots > most)
		report_malformed_model("A curve has too few or too many knots.");
	learned->knots = member_numbers(object, "knots", learned->nknots);
	for (int k = 0; k < learned->nknots; k++)
	{
		if (fabs(learned->knots[k]) > LARGEST_MAGNITUDE ||
			(k > 0 && learned->knots[k] <= learned->knots[k - 1]))
			report_malformed_model("A curve's knots are out of order or out of range.");
	}
}

static void
read_json(JsonbContainer *object, const Options *options pg_attribute_unused(), Learned *learned)
{
	read_knots(object, learned, 0, MAX_TERMS_LIMIT);
	learned->has_missing = member_flag(object, "has_missing");
}

const Transform curve_transform = {.is_implied = is_curve,
								   .needs_all_rows = true,
								   .survey = take_survey,
								   .apply = apply,
								   .write = write_json,
								   .read = read_json};
