/*
 * polynomials.c
 *	  The transform for poly(): polynomials that are orthonormal over the training rows, as in R.
 *
 * They follow from a recurrence that starts at q[-1] = 0 and q[0] = 1 / norm[0]:
 *
 *	  q[k + 1] = ((x - center[k]) * q[k] - norm[k] * q[k - 1]) / norm[k + 1]
 *
 * Stieltjes' procedure finds the constants in one pass for each degree: norm[k] gives q[k] a sum of
 * squares of 1, and center[k] is the mean of x with the weights q[k]^2.  With n distinct values
 * there is no polynomial of degree n or more.  Such a one has a norm of 0, and is 0 everywhere.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/datums.h"
#include "input/members.h"
#include "input/sql_values.h"
#include "transform/survey.h"
#include "transform/transform.h"

static inline double
reciprocal(double norm)
{
	return norm > 0 ? 1 / norm : 0;
}

/* Put q[1] to q[degree] at x in "values", and return the last, or q[0] if the degree is 0. */
static inline double
evaluate(const Learned *learned, int degree, double x, double *values)
{
	double before = 0;
	double last = reciprocal(learned->norms[0]);

	for (int k = 0; k < degree; k++)
	{
		values[k] = ((x - learned->centers[k]) * last - learned->norms[k] * before) *
					reciprocal(learned->norms[k + 1]);
		before = last;
		last = values[k];
	}
	return last;
}

/* Until there is a survey, every polynomial is 0. */
static void
conclude(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
	{
		Learned *learned = &coder->learned[step->predictors[i]];

		if (learned->nbasis > 0)
			continue;
		learned->nbasis = coder->variables[step->predictors[i]].width;
		learned->centers = palloc0((learned->nbasis + 1) * sizeof(double));
		learned->norms = palloc0((learned->nbasis + 1) * sizeof(double));
	}
}

static void
take_survey(const Variable *variable pg_attribute_unused(), Learned *learned, const Survey *survey)
{
	double *values = palloc(learned->nbasis * sizeof(double));

	for (int k = 0; k <= learned->nbasis && k < survey->ndistinct; k++)
	{
		SpoolReader *ties = spool_open(survey->ties);
		double origin = k > 0 ? learned->centers[0] : survey->least;
		DD squares = dd_from(0), moment = dd_from(0);
		Tie tie;

		/* A provisional norm of about the right size keeps the squares from underflowing. */
		learned->norms[k] = k > 0 ? survey->greatest - survey->least : 1;
		while (survey_next(ties, &tie))
		{
			double q = evaluate(learned, k, tie.value, values);
			double square = (double) tie.count * q * q;

			CHECK_FOR_INTERRUPTS();
			squares = dd_add(squares, dd_from(square));
			moment = dd_add(moment, dd_from(square * (tie.value - origin)));
		}
		if (!isnormal(learned->norms[k] * sqrt(squares.hi)))
		{
			learned->norms[k] = 0;
			break;
		}
		learned->norms[k] *= sqrt(squares.hi);
		learned->centers[k] = origin + moment.hi / squares.hi;
	}
}

static bool
apply(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
	{
		int v = step->predictors[i];
		const Learned *learned = &coder->learned[v];
		double *values = palloc(learned->nbasis * sizeof(double));

		evaluate(learned, learned->nbasis, coder->reader->numbers[v], values);
		coder->reader->arrays[v] = (Elements){values, learned->nbasis};
	}
	return true;
}

/* Differentiating the recurrence gives another, which adds q[k] at each step. */
static void
find_slopes(const Learned *learned, double x, double *slopes)
{
	double value = reciprocal(learned->norms[0]);
	double before = 0, last = 0;

	/* Each element holds its polynomial's value until its slope replaces that. */
	evaluate(learned, learned->nbasis, x, slopes);
	for (int k = 0; k < learned->nbasis; k++)
	{
		double slope = (value + (x - learned->centers[k]) * last - learned->norms[k] * before) *
					   reciprocal(learned->norms[k + 1]);

		value = slopes[k];
		before = last;
		last = slopes[k] = slope;
	}
}

/* Each degree repeats the text of the two before it, which is one reason to limit the degree. */
static void
to_sql(PredictorSql *sql)
{
	const Learned *learned = sql->learned;
	const char *x = sql->values[0];
	const char *before = sql_constant(0);
	const char *last = sql_constant(reciprocal(learned->norms[0]));

	sql->values = palloc(learned->nbasis * sizeof(char *));
	for (int k = 0; k < learned->nbasis; k++)
	{
		sql->values[k] =
			psprintf("(((%s - %s) * %s - %s * %s) * %s)", x, sql_constant(learned->centers[k]),
					 last, sql_constant(learned->norms[k]), before,
					 sql_constant(reciprocal(learned->norms[k + 1])));
		before = last;
		last = sql->values[k];
	}
}

static void
write_json(StringInfo json, const Learned *learned)
{
	json_numbers(json, "centers", learned->centers, learned->nbasis);
	json_numbers(json, "norms", learned->norms, learned->nbasis + 1);
}

static void
read_json(JsonbContainer *object, const Options *options pg_attribute_unused(), Learned *learned)
{
	learned->nbasis = as_integer(member_find(object, "df"), "df", 1, MAX_TERMS_LIMIT);
	learned->centers = member_numbers(object, "centers", learned->nbasis);
	learned->norms = member_numbers(object, "norms", learned->nbasis + 1);
}

const Transform polynomial_transform = {.function = "poly",
										.needs_all_rows = true,
										.conclude = conclude,
										.survey = take_survey,
										.apply = apply,
										.slopes = find_slopes,
										.to_sql = to_sql,
										.write = write_json,
										.read = read_json};
