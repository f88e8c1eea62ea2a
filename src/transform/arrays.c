/*
 * arrays.c
 *	  The transform that gives an array predictor one value for each element.
 *
 * The first array that training meets fixes the length, and every later one must have it.
 */
#include "postgres.h"

#include "base/settings.h"
#include "input/members.h"
#include "input/sql_values.h"
#include "transform/arrays.h"

static bool
is_array(const Variable *variable, const Options *options pg_attribute_unused())
{
	return variable->kind == KIND_ARRAY;
}

static void
check_length(const Variable *variable, int length, int expected)
{
	if (unlikely(length != expected))
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("array \"%s\" has length %d, not %d", variable->name, length, expected),
				errhint("All of a model's arrays must have the same length."));
}

/*
 * Record the length of a predictor's arrays, as found in a row or a partial.  The first call fixes
 * it and sets coder->grown.  It is an error if the length differs from an earlier one, or from the
 * number of names in the option "names".
 */
void
array_learn_width(Coder *coder, int variable, int width)
{
	const List *names = coder->options->names;
	Learned *learned = &coder->learned[variable];

	if (likely(learned->has_width))
	{
		check_length(&coder->variables[variable], width, learned->width);
		return;
	}
	if (names != NIL && list_length(names) != width)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"names\" has length %d, but the array has length %d",
					   list_length(names), width),
				errhint("Give one name for each element, and none for the intercept."));
	learned->width = width;
	learned->has_width = true;
	coder->grown = &coder->variables[variable];
}

/* Learn the arrays' lengths.  A NULL array, which is here only to be imputed, has none. */
static void
learn(Coder *coder, const Step *step, double weight pg_attribute_unused())
{
	for (int i = 0; i < step->count; i++)
	{
		const Elements *array = &coder->reader->arrays[step->predictors[i]];

		if (array->values)
			array_learn_width(coder, step->predictors[i], array->count);
	}
}

static bool
apply(Coder *coder, const Step *step)
{
	for (int i = 0; i < step->count; i++)
	{
		int v = step->predictors[i];

		if (coder->reader->arrays[v].values)
			check_length(&coder->variables[v], coder->reader->arrays[v].count,
						 coder->learned[v].width);
	}
	return true;
}

static void
to_sql(PredictorSql *sql)
{
	const char *length = sql_array_length(sql->variable);

	sql->refused = psprintf("%s <> %d", length, sql->learned->width);
	sql->refusal = sql_error(psprintf("array \"%s\" must have %d elements, not ",
									  sql->variable->name, sql->learned->width),
							 length);
}

static void
write_json(StringInfo json, const Learned *learned)
{
	appendStringInfo(json, ",\"length\":%d", learned->width);
}

static void
read_json(JsonbContainer *object, const Options *options pg_attribute_unused(), Learned *learned)
{
	learned->width = as_integer(member_find(object, "length"), "length", 0, MAX_TERMS_LIMIT);
}

const Transform array_transform = {.is_implied = is_array,
								   .only_checks = true,
								   .learn = learn,
								   .apply = apply,
								   .to_sql = to_sql,
								   .write = write_json,
								   .read = read_json};
