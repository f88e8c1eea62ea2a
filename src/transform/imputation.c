/*
 * imputation.c
 *	  The transform that puts the training mean in place of a missing number.
 *
 * Each element of an array has its own mean.  The means are weighted, and are 0 for a value that
 * was never present.  Missing categories are not imputed here: they become a level of their own.
 */
#include "postgres.h"

#include "base/datums.h"
#include "input/members.h"
#include "input/sql_values.h"
#include "transform/transform.h"

/* The sums of weight * value and of weight, over the rows in which one element was present. */
typedef struct RunningMean
{
	DD sum;
	double weight;
} RunningMean;

static bool
is_imputed(const Variable *variable, const Options *options)
{
	return options->nulls == NULLS_IMPUTE && !variable->categorical && !variable->smooth;
}

static void
learn(Coder *coder, const Step *step, double weight)
{
	for (int i = 0; i < step->count; i++)
	{
		Learned *learned = &coder->learned[step->predictors[i]];
		Elements elements = reader_elements(coder->reader, step->predictors[i]);

		if (elements.count > 0 && !learned->running)
			learned->running =
				key_table_allocate(&coder->dictionary->table, learned->width * sizeof(RunningMean));
		Assert(elements.count == 0 || elements.count == learned->width);
		for (int j = 0; j < elements.count; j++)
		{
			RunningMean *mean = &learned->running[j];

			if (isnan(elements.values[j]))
				continue;
			mean->sum = dd_add(mean->sum, dd_from(weight * elements.values[j]));
			mean->weight += weight;
		}
	}
}

static void
conclude(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
	{
		Learned *learned = &coder->learned[step->predictors[i]];

		learned->means = palloc0(learned->width * sizeof(double));
		for (int j = 0; learned->running && j < learned->width; j++)
		{
			if (learned->running[j].weight > 0)
				learned->means[j] =
					dd_div(learned->running[j].sum, dd_from(learned->running[j].weight)).hi;
		}
	}
}

/* The reader's elements may lie in the user's row, so the completed array is a copy. */
static Elements
complete_array(Elements given, const Learned *learned)
{
	double *values = palloc(learned->width * sizeof(double));

	for (int j = 0; j < learned->width; j++)
		values[j] = !given.values || isnan(given.values[j]) ? learned->means[j] : given.values[j];
	return (Elements){values, learned->width};
}

static bool
apply(Coder *coder, const Step *step)
{
	Reader *reader = coder->reader;

	for (int i = 0; reader->nmissing > 0 && i < step->count; i++)
	{
		int v = step->predictors[i];

		if (!reader->missing[v])
			continue;
		if (coder->variables[v].kind == KIND_ARRAY)
			reader->arrays[v] = complete_array(reader->arrays[v], &coder->learned[v]);
		else
			reader->numbers[v] = coder->learned[v].means[0];
	}
	return true;
}

static void
to_sql(PredictorSql *sql)
{
	for (int j = 0; j < sql->learned->width; j++)
		sql->values[j] =
			psprintf("COALESCE(%s, %s)", sql->values[j], sql_constant(sql->learned->means[j]));
}

static void
write_json(StringInfo json, const Learned *learned)
{
	json_numbers(json, "means", learned->means, learned->width);
}

static void
read_json(JsonbContainer *object, const Options *options pg_attribute_unused(), Learned *learned)
{
	learned->means = member_numbers(object, "means", learned->width);
}

const Transform imputation_transform = {.is_implied = is_imputed,
										.needs_all_rows = true,
										.learn = learn,
										.conclude = conclude,
										.apply = apply,
										.to_sql = to_sql,
										.write = write_json,
										.read = read_json};

/*
 * The terms of poly() and ns() do not reveal their number's mean, which a model needs in order to
 * impute later; see model/averages.h.  So it is learned even if nothing is imputed yet.
 */
static bool
hides_mean(const Variable *variable, const Options *options)
{
	return variable->width > 0 && !is_imputed(variable, options);
}

static bool
leave_alone(Coder *coder pg_attribute_unused(), const Step *step pg_attribute_unused())
{
	return true;
}

const Transform mean_transform = {.is_implied = hides_mean,
								  .needs_all_rows = true,
								  .learn = learn,
								  .conclude = conclude,
								  .apply = leave_alone};
