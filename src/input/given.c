/*
 * given.c
 *	  The options as they were given: a JSON value for each key.
 *
 * This file knows the options' names and the types of values.  options.c knows what they mean.
 */
#include "postgres.h"

#include <limits.h>
#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "input/columns.h"
#include "input/given.h"
#include "input/value.h"

/* A number that names a level may have this many decimals, which is enough for any float8. */
#define MAX_DECIMALS 400

const char *const option_names[NUM_KEYS + 1] = {
	[KEY_L2] = "l2",
	[KEY_L1] = "l1",
	[KEY_FOLDS] = "folds",
	[KEY_STANDARDIZE] = "standardize",
	[KEY_SOLVER] = "solver",
	[KEY_LEARNING_RATE] = "learning_rate",
	[KEY_MAX_ITER] = "max_iter",
	[KEY_TOL] = "tol",
	[KEY_INTERCEPT] = "intercept",
	[KEY_NAMES] = "names",
	[KEY_WEIGHTS] = "weights",
	[KEY_WEIGHT_TYPE] = "weight_type",
	[KEY_POSITIVE] = "positive",
	[KEY_REFERENCE] = "reference",
	[KEY_MULTINOMIAL] = "multinomial",
	[KEY_FIRTH] = "firth",
	[KEY_ERRORS] = "errors",
	[KEY_CLUSTER] = "cluster",
	[KEY_COVARIANCE] = "covariance",
	[KEY_MISSING] = "missing",
	[KEY_NULLS] = "nulls",
	[KEY_UNSEEN] = "unseen",
	[KEY_EXACT_TEXT] = "exact_text",
	[KEY_PAIRS] = "pairs",
	[KEY_FAMILY] = "family",
	[KEY_LINK] = "link",
	[KEY_POWER] = "power",
	[KEY_THETA] = "theta",
	[KEY_MIN_COUNT] = "min_count",
};

/* Return the position of a JSON string in a NULL-terminated list of names, or -1. */
int
find_option_name(const char *const *names, const JsonbValue *string)
{
	for (int i = 0; string->type == jbvString && names[i]; i++)
	{
		if (names_match_loosely(names[i], string->val.string.val, string->val.string.len))
			return i;
	}
	return -1;
}

/* Return the names in double quotes, with commas between them and a conjunction before the last. */
char *
list_option_names(const char *const *names, const char *conjunction)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; names[i]; i++)
		appendStringInfo(&list, "%s\"%s\"", i == 0 ? "" : (names[i + 1] ? ", " : conjunction),
						 names[i]);
	return list.data;
}

static NORETURN void
report_unrecognized_key(const JsonbValue *key)
{
	int length = key->val.string.len;
	const char *name = pnstrdup(key->val.string.val, length);
	const char *lowered = asc_tolower(name, length);
	const char *nearest = NULL;
	int least = INT_MAX;

	for (int i = 0; i < NUM_KEYS && length < NAMEDATALEN; i++)
	{
		int other_length = (int) strlen(option_names[i]);
		int distance =
			varstr_levenshtein(lowered, length, option_names[i], other_length, 1, 1, 2, true);

		/*
		 * A substitution costs 2, so the distance counts the letters that the two names do not
		 * share.  If that is over a third of all their letters, this is no misspelling.
		 */
		if (distance < least && 3 * distance <= length + other_length)
		{
			least = distance;
			nearest = option_names[i];
		}
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized option \"%s\"", name),
			nearest ? errhint("Perhaps you meant \"%s\".", nearest)
					: errhint("The options are %s.", list_option_names(option_names, " and ")));
}

static NORETURN void
report_given_twice(const char *option)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("option \"%s\" is given twice", option),
			errhint("The case of an option's name does not matter."));
}

/* Fill in "given" from an object, or NULL.  An unknown or repeated key is an error. */
void
given_collect(Given given, Jsonb *object)
{
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue value;
	int key = -1;

	for (int i = 0; i < NUM_KEYS; i++)
		given[i].type = jbvNull;
	if (!object)
		return;
	if (!JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("options must be a JSON object"),
				errhint("Write them as in '{\"l2\": 1}'."));

	iterator = JsonbIteratorInit(&object->root);
	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		if (token == WJB_VALUE)
			given[key] = value;
		if (token != WJB_KEY)
			continue;
		key = find_option_name(option_names, &value);
		if (key < 0)
			report_unrecognized_key(&value);
		if (is_given(given, key))
			report_given_twice(option_names[key]);
	}
}

/*
 * Raise an error unless this is an object whose keys are all among the names, each at most once.
 * "purpose" completes the message, as in "in an evaluation".  There may be up to 64 names.
 */
void
given_check_names(Jsonb *object, const char *const *names, const char *purpose)
{
	JsonbIterator *iterator = JsonbIteratorInit(&object->root);
	JsonbIteratorToken token;
	JsonbValue key;
	uint64 seen = 0;

	if (!JB_ROOT_IS_OBJECT(object))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("options must be a JSON object"),
				errhint("Its keys can be %s.", list_option_names(names, " and ")));
	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
	{
		int found;

		if (token != WJB_KEY)
			continue;
		found = find_option_name(names, &key);
		if (found < 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("option \"%.*s\" cannot be used %s", key.val.string.len,
						   key.val.string.val, purpose),
					errhint("The options are %s.", list_option_names(names, " and ")));
		if (seen & (UINT64CONST(1) << found))
			report_given_twice(names[found]);
		seen |= UINT64CONST(1) << found;
	}
}

/*
 * Return the value of the option that has this name in any letter case, or NULL if there is none.
 * *object, which must be an object, is replaced by a copy without that option.
 */
JsonbValue *
given_take(Jsonb **object, const char *name)
{
	JsonbContainer *root = &(*object)->root;
	JsonbIterator *iterator = JsonbIteratorInit(root);
	JsonbIteratorToken token;
	JsonbValue key;

	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
	{
		if (token != WJB_KEY || !names_match_loosely(name, key.val.string.val, key.val.string.len))
			continue;
		*object = DatumGetJsonbP(DirectFunctionCall2(
			jsonb_delete, PointerGetDatum(*object),
			PointerGetDatum(cstring_to_text_with_len(key.val.string.val, key.val.string.len))));
		return getKeyJsonValueFromContainer(root, key.val.string.val, key.val.string.len, NULL);
	}
	return NULL;
}

/* Raise the error for an option's value.  "expected" follows "It must be". */
void
report_bad_value(const char *option, const char *expected)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for option \"%s\"", option), errhint("It must be %s.", expected));
}

/* As report_bad_value(), for an option of a fit. */
void
report_bad_option(Key key, const char *expected)
{
	report_bad_value(option_names[key], expected);
}

/* Return an option's boolean, or "otherwise" if it is not given. */
bool
given_boolean(const Given given, Key key, bool otherwise)
{
	if (!is_given(given, key))
		return otherwise;
	if (given[key].type != jbvBool)
		report_bad_option(key, "true or false");
	return given[key].val.boolean;
}

/* Return an option's number, "otherwise" if it is not given, or NaN if it is not a number. */
double
given_number(const Given given, Key key, double otherwise)
{
	if (!is_given(given, key))
		return otherwise;
	return given[key].type == jbvNumeric
			   ? numeric_to_double(NumericGetDatum(given[key].val.numeric))
			   : NAN;
}

/* Return an option's whole number, which must be in this range, or "otherwise". */
int
given_integer(const Given given, Key key, int otherwise, int least, int most)
{
	double number = given_number(given, key, otherwise);

	if (!(number >= least && number <= most) || number != rint(number))
		report_bad_option(key, psprintf("a whole number from %d to %d", least, most));
	return (int) number;
}

/* Return the position of an option's value among these names, or "otherwise". */
int
given_choice(const Given given, Key key, const char *const *names, int otherwise)
{
	int choice = is_given(given, key) ? find_option_name(names, &given[key]) : otherwise;

	if (choice < 0)
		report_bad_option(key, list_option_names(names, " or "));
	return choice;
}

/*
 * Is a number safe to print?  A few bytes such as 1e131071 or 0e-16383 print as that many digits.
 */
static bool
prints_short(Numeric numeric)
{
	Datum number = NumericGetDatum(numeric);

	return isfinite(numeric_to_double(number)) &&
		   DatumGetInt32(DirectFunctionCall1(numeric_scale, number)) <= MAX_DECIMALS;
}

/* Return a string, number or boolean as text.  "expected" completes the hint for anything else. */
char *
given_scalar_text(const JsonbValue *value, const char *option, const char *expected)
{
	if (value->type == jbvString)
		return pnstrdup(value->val.string.val, value->val.string.len);
	if (value->type == jbvNumeric && prints_short(value->val.numeric))
		return numeric_normalize(value->val.numeric);
	if (value->type == jbvBool)
		return pstrdup(value->val.boolean ? "true" : "false");
	report_bad_value(option, expected);
}

/* Return an option's scalar as text, or NULL if it is not given. */
char *
given_text(const Given given, Key key, const char *expected)
{
	return is_given(given, key) ? given_scalar_text(&given[key], option_names[key], expected)
								: NULL;
}

/*
 * Return the elements of an array as a list of strings; a lone scalar counts as an array of one.
 * If "keys" is not NULL, expect an object instead: return its values, and append its keys to *keys.
 */
List *
given_texts(const Given given, Key key, List **keys, const char *expected)
{
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue value;
	List *texts = NIL;

	if (!is_given(given, key))
		return NIL;
	if (given[key].type != jbvBinary && !keys)
		return list_make1(given_text(given, key, expected));
	if (given[key].type != jbvBinary ||
		JsonContainerIsObject(given[key].val.binary.data) != (keys != NULL))
		report_bad_option(key, expected);

	iterator = JsonbIteratorInit(given[key].val.binary.data);
	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY && keys)
			*keys = lappend(*keys, given_scalar_text(&value, option_names[key], expected));
		else if (token == WJB_VALUE || token == WJB_ELEM)
			texts = lappend(texts, given_scalar_text(&value, option_names[key], expected));
	}
	return texts;
}
