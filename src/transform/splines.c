/*
 * splines.c
 *	  The transform for ns(): natural cubic splines, with R's knots.
 *
 * A model stores the splines as polynomial pieces, so scoring and SQL export need nothing but a
 * search among the knots and Horner's rule.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/datums.h"
#include "input/members.h"
#include "transform/curves.h"
#include "transform/spline_basis.h"
#include "transform/sql_tables.h"
#include "transform/survey.h"

/* R moves a knot that falls on a boundary by this share of the way to the next knot. */
#define SHOVE 0.125

/* Until there is a survey of two or more distinct values, every spline is 0. */
static void
conclude(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
	{
		Learned *learned = &coder->learned[step->predictors[i]];

		if (learned->nbasis > 0)
			continue;
		learned->nbasis = coder->variables[step->predictors[i]].width;
		learned->nknots = 2;
		learned->knots = palloc0(2 * sizeof(double));
		learned->knots[1] = 1;
		learned->pieces = palloc0((Size) 3 * learned->nbasis * CUBIC * sizeof(double));
	}
}

/* Return the "count" quantiles that divide the rows into equal parts, by R's default rule. */
static double *
find_quantiles(const Survey *survey, int count)
{
	double *quantiles = palloc(count * sizeof(double));
	SpoolReader *ties = spool_open(survey->ties);
	double previous = survey->least;
	int64 before = 0; /* the rows that are below this tie */
	int found = 0;
	Tie tie;

	while (survey_next(ties, &tie))
	{
		CHECK_FOR_INTERRUPTS();
		for (; found < count; found++)
		{
			/* The quantile's rank, from 0, may lie between the previous tie's and this one's. */
			double rank = (double) ((survey->nrows - 1) * (found + 1)) / (count + 1);
			double shortfall = Max((double) before - rank, 0);

			if (rank > (double) (before + tie.count - 1))
				break;
			quantiles[found] = Max(tie.value - shortfall * (tie.value - previous), previous);
		}
		before += tie.count;
		previous = tie.value;
	}
	Assert(found == count);
	return quantiles;
}

/* Move the knots that fall on a boundary inwards, as R has done since version 4.3. */
static void
shove_knots(double *knots, int count, double least, double greatest)
{
	int first = 0, last = count - 1;

	while (first < count && knots[first] == least)
		first++;
	for (int i = 0; i < first; i++)
		knots[i] += SHOVE * ((first < count ? knots[first] : greatest) - least);
	while (last >= 0 && knots[last] == greatest)
		last--;
	for (int i = last + 1; i < count; i++)
		knots[i] -= SHOVE * (greatest - (last >= 0 ? knots[last] : least));
}

static void
take_survey(const Variable *variable, Learned *learned, const Survey *survey)
{
	double *quantiles = NULL;

	if (survey->ndistinct < 2)
		return;
	if (!variable->knots)
	{
		quantiles = find_quantiles(survey, learned->nbasis - 1);
		shove_knots(quantiles, learned->nbasis - 1, survey->least, survey->greatest);
	}
	spline_basis_build(learned, variable->knots ? variable->knots : quantiles, survey->least,
					   survey->greatest);
}

static inline int
find_piece(const Learned *learned, double x)
{
	return find_knot(learned, x) + (x >= learned->knots[0]);
}

static bool
apply(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
	{
		int v = step->predictors[i];
		const Learned *learned = &coder->learned[v];
		double x = coder->reader->numbers[v];
		int piece = find_piece(learned, x);
		double t = (x - piece_origin(learned, piece)) / piece_span(learned, piece);
		double *values = palloc(learned->nbasis * sizeof(double));

		for (int spline = 0; spline < learned->nbasis; spline++)
		{
			const double *cubic = piece_cubic(learned, piece, spline);

			values[spline] = cubic[0] + t * (cubic[1] + t * (cubic[2] + t * cubic[3]));
		}
		coder->reader->arrays[v] = (Elements){values, learned->nbasis};
	}
	return true;
}

static void
find_slopes(const Learned *learned, double x, double *slopes)
{
	int piece = find_piece(learned, x);
	double span = piece_span(learned, piece);
	double t = (x - piece_origin(learned, piece)) / span;

	for (int spline = 0; spline < learned->nbasis; spline++)
	{
		const double *cubic = piece_cubic(learned, piece, spline);

		slopes[spline] = (cubic[1] + t * (2 * cubic[2] + t * 3 * cubic[3])) / span;
	}
}

static void
to_sql(PredictorSql *sql)
{
	const Learned *learned = sql->learned;
	int npieces = learned->nknots + 1;
	const char *piece = sql_bucket(sql->values[0], learned->knots, learned->nknots);
	double *origins = palloc(npieces * sizeof(double));
	double *spans = palloc(npieces * sizeof(double));
	double *coefficients = palloc(npieces * sizeof(double));
	const char *t;

	for (int p = 0; p < npieces; p++)
	{
		origins[p] = piece_origin(learned, p);
		spans[p] = piece_span(learned, p);
	}
	t = psprintf("((%s - %s) / %s)", sql->values[0], sql_table(origins, npieces, piece),
				 sql_table(spans, npieces, piece));
	sql->values = palloc(learned->nbasis * sizeof(char *));
	for (int spline = 0; spline < learned->nbasis; spline++)
	{
		const char *cubic[CUBIC];

		for (int power = 0; power < CUBIC; power++)
		{
			for (int p = 0; p < npieces; p++)
				coefficients[p] = piece_cubic(learned, p, spline)[power];
			cubic[power] = sql_table(coefficients, npieces, piece);
		}
		sql->values[spline] = psprintf("(%s + %s * (%s + %s * (%s + %s * %s)))", cubic[0], t,
									   cubic[1], t, cubic[2], t, cubic[3]);
	}
}

static void
write_json(StringInfo json, const Learned *learned)
{
	json_numbers(json, "knots", learned->knots, learned->nknots);
	json_numbers(json, "pieces", learned->pieces, (learned->nknots + 1) * learned->nbasis * CUBIC);
}

static void
read_json(JsonbContainer *object, const Options *options pg_attribute_unused(), Learned *learned)
{
	learned->nbasis = as_integer(member_find(object, "df"), "df", 1, MAX_TERMS_LIMIT);
	read_knots(object, learned, 2, learned->nbasis + 1);
	learned->pieces =
		member_numbers(object, "pieces", (learned->nknots + 1) * learned->nbasis * CUBIC);
}

const Transform spline_transform = {.function = "ns",
									.needs_all_rows = true,
									.conclude = conclude,
									.survey = take_survey,
									.apply = apply,
									.slopes = find_slopes,
									.to_sql = to_sql,
									.write = write_json,
									.read = read_json};
