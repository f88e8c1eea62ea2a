/*
 * options.c
 *	  The options of a fit.
 *
 * Models and partials store their options as given and parse them again here, so an option that
 * has been released can never be removed or change its default.
 */
#include "postgres.h"

#include <limits.h>
#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "input/columns.h"
#include "input/options.h"
#include "solve/family/table.h"

/* A number that names a level may have this many decimals, which is enough for any float8. */
#define MAX_DECIMALS 400

/* Each fold costs a fit for every penalty that is tried, and 5 or 10 folds are usual. */
#define MAX_FOLDS 100

/*
 * The most pairs that "auto" adds, and that can be asked for.  Beyond the first, more pairs seldom
 * improve the predictions, and they make the model hard to read.
 */
#define AUTO_PAIRS 16
#define MAX_PAIRS 100

/* A penalty is multiplied by sums of weights and squares, and those products must not overflow. */
#define MAX_PENALTY 1e100

/* Nearer to 1 or 2 than this, Tweedie's deviance would lose too many digits. */
#define POWER_MARGIN 0.001
#define DEFAULT_POWER 1.5

typedef enum Key
{
	KEY_L2,
	KEY_L1,
	KEY_FOLDS,
	KEY_STANDARDIZE,
	KEY_SOLVER,
	KEY_LEARNING_RATE,
	KEY_MAX_ITER,
	KEY_TOL,
	KEY_INTERCEPT,
	KEY_NAMES,
	KEY_WEIGHTS,
	KEY_WEIGHT_TYPE,
	KEY_POSITIVE,
	KEY_REFERENCE,
	KEY_MULTINOMIAL,
	KEY_FIRTH,
	KEY_ERRORS,
	KEY_CLUSTER,
	KEY_COVARIANCE,
	KEY_MISSING,
	KEY_NULLS,
	KEY_UNSEEN,
	KEY_EXACT_TEXT,
	KEY_PAIRS,
	KEY_FAMILY,
	KEY_LINK,
	KEY_POWER,
	KEY_THETA,
	NUM_KEYS
} Key;

static const char *const key_names[NUM_KEYS + 1] = {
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
};

/* The values of the options that make a choice, each list in the order of its enum. */
const char *const solver_names[] = {"auto", "gd", "adagrad", NULL};
const char *const error_kind_names[] = {"classical", "hc0", "hc1", "hc3", "none", NULL};
static const char *const null_rule_names[] = {"skip", "error", "impute", NULL};
static const char *const unseen_rule_names[] = {"null", "error", "average", NULL};
static const char *const weight_type_names[] = {"precision", "frequency", "sampling", NULL};

/* The value that was given for each key, or jbvNull.  A JSON null counts as not given. */
typedef JsonbValue Given[NUM_KEYS];

static bool
is_given(const Given given, Key key)
{
	return given[key].type != jbvNull;
}

/* Return the position of a JSON string in a NULL-terminated list of names, or -1. */
static int
find_name(const char *const *names, const JsonbValue *string)
{
	for (int i = 0; string->type == jbvString && names[i]; i++)
	{
		if (names_match_loosely(names[i], string->val.string.val, string->val.string.len))
			return i;
	}
	return -1;
}

/* Return the names in double quotes, with commas between them and a conjunction before the last. */
static char *
list_names(const char *const *names, const char *conjunction)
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
		int other_length = (int) strlen(key_names[i]);
		int distance =
			varstr_levenshtein(lowered, length, key_names[i], other_length, 1, 1, 2, true);

		/*
		 * A substitution costs 2, so the distance counts the letters that the two names do not
		 * share.  If that is over a third of all their letters, this is no misspelling.
		 */
		if (distance < least && 3 * distance <= length + other_length)
		{
			least = distance;
			nearest = key_names[i];
		}
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized option \"%s\"", name),
			nearest ? errhint("Perhaps you meant \"%s\".", nearest)
					: errhint("The options are %s.", list_names(key_names, " and ")));
}

/* Fill in "given" from an object, or NULL.  An unknown or repeated key is an error. */
static void
collect(Given given, Jsonb *object)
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
		key = find_name(key_names, &value);
		if (key < 0)
			report_unrecognized_key(&value);
		if (is_given(given, key))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("option \"%s\" is given twice", key_names[key]),
					errhint("The case of an option's name does not matter."));
	}
}

static NORETURN void
report_bad_value(Key key, const char *expected)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid value for option \"%s\"", key_names[key]),
			errhint("It must be %s.", expected));
}

static bool
get_boolean(const Given given, Key key, bool otherwise)
{
	if (!is_given(given, key))
		return otherwise;
	if (given[key].type != jbvBool)
		report_bad_value(key, "true or false");
	return given[key].val.boolean;
}

/* Return an option's number, "otherwise" if it is not given, or NaN if it is not a number. */
static double
get_number(const Given given, Key key, double otherwise)
{
	if (!is_given(given, key))
		return otherwise;
	return given[key].type == jbvNumeric
			   ? numeric_to_double(NumericGetDatum(given[key].val.numeric))
			   : NAN;
}

static int
get_integer(const Given given, Key key, int otherwise, int least, int most)
{
	double number = get_number(given, key, otherwise);

	if (!(number >= least && number <= most) || number != rint(number))
		report_bad_value(key, psprintf("a whole number from %d to %d", least, most));
	return (int) number;
}

static int
get_choice(const Given given, Key key, const char *const *names, int otherwise)
{
	int choice = is_given(given, key) ? find_name(names, &given[key]) : otherwise;

	if (choice < 0)
		report_bad_value(key, list_names(names, " or "));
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
static char *
scalar_text(const JsonbValue *value, Key key, const char *expected)
{
	if (value->type == jbvString)
		return pnstrdup(value->val.string.val, value->val.string.len);
	if (value->type == jbvNumeric && prints_short(value->val.numeric))
		return numeric_normalize(value->val.numeric);
	if (value->type == jbvBool)
		return pstrdup(value->val.boolean ? "true" : "false");
	report_bad_value(key, expected);
}

static char *
get_text(const Given given, Key key, const char *expected)
{
	return is_given(given, key) ? scalar_text(&given[key], key, expected) : NULL;
}

/*
 * Return the elements of an array as a list of strings; a lone scalar counts as an array of one.
 * If "keys" is not NULL, expect an object instead: return its values, and append its keys to *keys.
 */
static List *
get_texts(const Given given, Key key, List **keys, const char *expected)
{
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue value;
	List *texts = NIL;

	if (!is_given(given, key))
		return NIL;
	if (given[key].type != jbvBinary && !keys)
		return list_make1(get_text(given, key, expected));
	if (given[key].type != jbvBinary ||
		JsonContainerIsObject(given[key].val.binary.data) != (keys != NULL))
		report_bad_value(key, expected);

	iterator = JsonbIteratorInit(given[key].val.binary.data);
	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY && keys)
			*keys = lappend(*keys, scalar_text(&value, key, expected));
		else if (token == WJB_VALUE || token == WJB_ELEM)
			texts = lappend(texts, scalar_text(&value, key, expected));
	}
	return texts;
}

/* Return the option "l1" or "l2".  If it is "cv", set fit->search and return 0. */
static double
get_penalty(const Given given, Key key, FitOptions *fit)
{
	static const char *const search[] = {"cv", NULL};
	double penalty = get_number(given, key, 0);

	if (find_name(search, &given[key]) == 0)
	{
		if (fit->search != SEARCH_NONE)
			report_bad_value(key, "a number, since only one penalty can be \"cv\"");
		fit->search = key == KEY_L1 ? SEARCH_L1 : SEARCH_L2;
		return 0;
	}
	if (!(penalty >= 0 && penalty <= MAX_PENALTY))
		report_bad_value(key, "a number from 0 to 1e100, or \"cv\"");
	return penalty;
}

static int
get_pairs(const Given given)
{
	static const char *const automatic[] = {"auto", NULL};
	double count = get_number(given, KEY_PAIRS, 0);

	if (find_name(automatic, &given[KEY_PAIRS]) == 0)
		return AUTO_PAIRS;
	if (!(count >= 0 && count <= MAX_PAIRS) || count != rint(count))
		report_bad_value(KEY_PAIRS,
						 psprintf("\"auto\", or a whole number from 0 to %d", MAX_PAIRS));
	return (int) count;
}

/* Return the distinct names of glm_fit's families or, if a name is given, of that one's links. */
static const char **
list_choices(const char *name)
{
	const char **choices = palloc0((family_count() + 1) * sizeof(char *));
	int count = 0;

	for (int i = 0; i < family_count(); i++)
	{
		const Family *family = family_numbered(i);

		if (name ? strcmp(family->name, name) == 0
				 : family->is_generalized && family == family_named(family->name))
			choices[count++] = name ? family->link->name : family->name;
	}
	return choices;
}

/* Return the family that the options "family" and "link" choose. */
static const Family *
get_family(const Given given)
{
	const char **names = list_choices(NULL);
	const char *name;
	int link;

	if (!is_given(given, KEY_FAMILY))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"family\" is required"),
				errdetail("It must be %s.", list_names(names, " or ")),
				errhint("For counts, pass '{\"family\": \"poisson\"}' as the options."));
	name = names[get_choice(given, KEY_FAMILY, names, 0)];
	link = is_given(given, KEY_LINK) ? find_name(list_choices(name), &given[KEY_LINK]) : 0;
	if (link < 0)
		report_bad_value(KEY_LINK,
						 psprintf("%s in a %s fit", list_names(list_choices(name), " or "), name));
	return family_numbered(family_number(family_named(name)) + link);
}

/* Return FitOptions.shape. */
static double
get_shape(const Given given, const Family *family)
{
	double power = get_number(given, KEY_POWER, DEFAULT_POWER);
	double theta = get_number(given, KEY_THETA, 0);

	if (!(power >= 1 + POWER_MARGIN && power <= 2 - POWER_MARGIN))
		report_bad_value(
			KEY_POWER,
			"from 1.001 to 1.999. For 1 use the family \"quasipoisson\", and for 2 \"gamma\"");
	if (is_given(given, KEY_THETA) && !(theta >= 1e-8 && theta <= 1e30))
		report_bad_value(KEY_THETA, "a number from 1e-8 to 1e30");
	return family->shape == SHAPE_POWER ? power : theta;
}

static void
parse_solver(Options *options, const Given given)
{
	FitOptions *fit = &options->fit;
	bool exact;

	fit->solver = get_choice(given, KEY_SOLVER, solver_names, SOLVER_AUTO);
	exact = fit->solver == SOLVER_AUTO;
	fit->max_iter = get_integer(given, KEY_MAX_ITER, exact ? 200 : 1000, 1, MAX_ITERATIONS);
	fit->learning_rate = get_number(given, KEY_LEARNING_RATE, 0.01);
	if (!(fit->learning_rate > 0 && isfinite(fit->learning_rate)))
		report_bad_value(KEY_LEARNING_RATE, "a number above 0");
	fit->tol = get_number(given, KEY_TOL, exact ? 0 : 1e-6);
	if (!(fit->tol >= 0 && isfinite(fit->tol)))
		report_bad_value(KEY_TOL, "a number, 0 or above");
}

/* Parse the type of the weights and the kind of errors, whose default depends on that type. */
static void
parse_errors(Options *options, const Given given)
{
	FitOptions *fit = &options->fit;
	ErrorKind robust = fit->family->robust_errors;
	ErrorKind usual = ERRORS_CLASSICAL;

	options->weight_type =
		get_choice(given, KEY_WEIGHT_TYPE, weight_type_names,
				   fit->family->takes_precisions ? WEIGHTS_PRECISION : WEIGHTS_UNSTATED);
	fit->weights_repeat_rows = options->weight_type == WEIGHTS_FREQUENCY;
	fit->frequency_weights = fit->weights_repeat_rows || options->weight_type == WEIGHTS_UNSTATED;
	fit->sampling_weights = options->weight_type == WEIGHTS_SAMPLING;
	fit->clustered = is_given(given, KEY_CLUSTER);

	/*
	 * Clusters get robust errors even in a family that has none, so that check_combination()
	 * refuses them with the right message.
	 */
	if (fit->clustered)
		usual = robust == ERRORS_NONE ? ERRORS_HC0 : robust;
	else if (options->weight_type == WEIGHTS_SAMPLING && fit_is_exact(fit))
	{
		/* Classical errors would depend on the weights' scale, so it is better to have none. */
		usual = fit->firth ? ERRORS_NONE : robust;
		options->lacks_robust_errors = usual == ERRORS_NONE && !is_given(given, KEY_ERRORS);
	}
	fit->errors = get_choice(given, KEY_ERRORS, error_kind_names, usual);
}

static void
parse_fit(Options *options, const Given given, const Family *family)
{
	FitOptions *fit = &options->fit;

	fit->family = family->is_generalized ? get_family(given) : family;
	fit->shape = get_shape(given, fit->family);
	if (get_boolean(given, KEY_MULTINOMIAL, false) && family->for_many_classes)
		fit->family = family->for_many_classes;
	fit->intercept = get_boolean(given, KEY_INTERCEPT, true);
	fit->standardize = get_boolean(given, KEY_STANDARDIZE, true);
	fit->firth = get_boolean(given, KEY_FIRTH, false);
	fit->l1 = get_penalty(given, KEY_L1, fit);
	fit->l2 = get_penalty(given, KEY_L2, fit);
	fit->folds = get_integer(given, KEY_FOLDS, 5, 2, MAX_FOLDS);

	options->pairs = get_pairs(given);
	options->covariance_terms = COVARIANCE_TERMS;
	if (is_given(given, KEY_COVARIANCE))
		options->covariance_terms = get_boolean(given, KEY_COVARIANCE, true) ? INT_MAX : -1;
	parse_solver(options, given);
	parse_errors(options, given);
}

static void
parse_input(Options *options, const Given given)
{
	ListCell *cell;

	options->nulls = get_choice(given, KEY_NULLS, null_rule_names, NULLS_SKIP);
	options->unseen = get_choice(given, KEY_UNSEEN, unseen_rule_names, UNSEEN_NULL);
	options->weights = get_text(given, KEY_WEIGHTS, "the name of a column");
	options->cluster = get_text(given, KEY_CLUSTER, "the name of a column");
	options->positive = get_text(given, KEY_POSITIVE, "one of the classes");
	options->names = get_texts(given, KEY_NAMES, NULL, "an array of names");
	options->reference_levels = get_texts(given, KEY_REFERENCE, &options->reference_columns,
										  "an object such as {\"column\": \"level\"}");
	options->text.exact = get_boolean(given, KEY_EXACT_TEXT, false);
	options->text_rules_given = is_given(given, KEY_EXACT_TEXT);
	options->text.missing = get_texts(given, KEY_MISSING, NULL, "an array such as [\"?\", \"NA\"]");
	foreach (cell, options->text.missing)
		lfirst(cell) = level_key(lfirst(cell), &options->text);
}

/* If "clash" is set, raise the error that an option cannot be used; "with" says in what case. */
static void
refuse_if(bool clash, Key key, const char *with, const char *hint)
{
	if (clash)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"%s\" cannot be used %s", key_names[key], with),
				errhint("%s", hint));
}

/* As refuse_if(), for an option that does not suit the family.  The message names the family. */
static void
refuse_in_family(bool clash, Key key, const char *preposition, const Family *family,
				 const char *hint)
{
	if (clash)
		refuse_if(true, key, psprintf("%s a %s fit", preposition, family->name), hint);
}

/*
 * Refuse the options that do not suit the aggregate that was called, or the form of its arguments.
 */
static void
check_form(const Options *options, const Given given, const Family *family, bool array_form)
{
	static const Key class_keys[] = {KEY_POSITIVE, KEY_MULTINOMIAL, KEY_FIRTH};
	static const Key row_keys[] = {KEY_CLUSTER, KEY_REFERENCE, KEY_PAIRS};
	static const Key glm_keys[] = {KEY_FAMILY, KEY_LINK, KEY_POWER, KEY_THETA};

	for (size_t i = 0; i < lengthof(class_keys); i++)
		refuse_in_family(!family_has_classes(family) && is_given(given, class_keys[i]),
						 class_keys[i], "in", family, "It applies to logreg_train.");
	for (size_t i = 0; i < lengthof(glm_keys); i++)
		refuse_in_family(!family->is_generalized && is_given(given, glm_keys[i]), glm_keys[i], "in",
						 family, "It applies to glm_fit.");
	for (size_t i = 0; i < lengthof(row_keys); i++)
		refuse_if(array_form && is_given(given, row_keys[i]), row_keys[i], "with an array",
				  "Pass a row and a formula.");
	refuse_if(array_form && options->weights, KEY_WEIGHTS, "with an array",
			  "Pass the weight as the fourth argument.");
	refuse_if(!array_form && is_given(given, KEY_NAMES), KEY_NAMES, "with a formula",
			  "Terms are named after their columns.");
	refuse_in_family(!family->takes_precisions && options->weight_type == WEIGHTS_PRECISION,
					 KEY_WEIGHT_TYPE, "for precisions in", family,
					 "Set it to \"frequency\" or \"sampling\".");
}

/*
 * Return a palloc'd phrase for the fits that have no robust errors, such as "a multinomial or Firth
 * fit".  It names each family that has none.
 */
char *
describe_fits_without_robust_errors(void)
{
	StringInfoData names;

	initStringInfo(&names);
	for (int i = 0; i < family_count(); i++)
	{
		const Family *family = family_numbered(i);

		if (family->robust_errors == ERRORS_NONE)
			appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "", family->name);
	}
	return psprintf("a %s%sFirth fit", names.data, names.len > 0 ? " or " : "");
}

/* Refuse the options that contradict each other. */
static void
check_combination(const Options *options, const Given given)
{
	const char *use_exact_solver = "Leave out the options \"solver\" and \"learning_rate\".";
	const FitOptions *fit = &options->fit;
	bool descends = fit->solver != SOLVER_AUTO;
	const Family *family = fit->family;
	bool robust = fit_has_robust_errors(fit);
	Key errors = fit->clustered ? KEY_CLUSTER : KEY_ERRORS;

	refuse_if(!descends && is_given(given, KEY_LEARNING_RATE), KEY_LEARNING_RATE,
			  "with the exact solver", "Set \"solver\" to \"gd\" or \"adagrad\".");
	refuse_if(fit->search == SEARCH_NONE && is_given(given, KEY_FOLDS), KEY_FOLDS,
			  "without cross-validation", "Set \"l1\" or \"l2\" to \"cv\".");
	refuse_if(descends && (fit->l1 > 0 || fit->search == SEARCH_L1), KEY_L1,
			  "with a gradient solver", use_exact_solver);
	refuse_if(descends && fit->search == SEARCH_L2, KEY_L2, "for \"cv\" with a gradient solver",
			  use_exact_solver);
	refuse_in_family(is_given(given, KEY_POWER) && family->shape != SHAPE_POWER, KEY_POWER, "in",
					 family, "It applies to the family \"tweedie\".");
	refuse_in_family(is_given(given, KEY_THETA) && family->shape != SHAPE_THETA, KEY_THETA, "in",
					 family, "It applies to the family \"negative_binomial\".");
	refuse_if(descends && fit_estimates_shape(fit), KEY_SOLVER, "while theta is estimated",
			  "Set the option \"theta\", or leave out \"solver\".");
	refuse_if(fit->firth && fit_is_penalized(fit), KEY_FIRTH, "with a penalty",
			  "Either one alone gives finite estimates.");
	refuse_if(fit->firth && descends, KEY_FIRTH, "with a gradient solver", use_exact_solver);
	refuse_in_family(fit->firth && !family->takes_firth, KEY_FIRTH, "in", family,
					 "Use \"l2\" in its place for finite estimates.");
	refuse_in_family(options->positive && !family_has_positive_class(family), KEY_POSITIVE, "in",
					 family, "Pass the class to logreg_predict.");
	refuse_if(fit->clustered && fit->errors != ERRORS_HC0 && fit->errors != ERRORS_HC1, KEY_CLUSTER,
			  "with this kind of errors", "Set \"errors\" to \"hc0\" or \"hc1\", or leave it out.");
	refuse_if(robust && !fit_is_exact(fit), errors, "with a penalty or a gradient solver",
			  "Such fits have no standard errors.");
	if (robust && (family->robust_errors == ERRORS_NONE || fit->firth))
		refuse_if(true, errors, psprintf("in %s", describe_fits_without_robust_errors()),
				  "Such fits have classical standard errors only.");
}

/*
 * Fill in *options from a JSON object, or from NULL for the defaults.  "family" and "array_form"
 * describe the aggregate that was called.  Strings are copied into the current memory context.  An
 * invalid option or combination is an error.
 */
void
options_parse(Options *options, Jsonb *object, const Family *family, bool array_form)
{
	Given given;

	memset(options, 0, sizeof(Options));
	collect(given, object);
	parse_fit(options, given, family);
	parse_input(options, given);
	check_form(options, given, family->is_generalized ? options->fit.family : family, array_form);
	check_combination(options, given);
}

/* Return a copy of the options as given, which may be NULL, with "weight_type" as "sampling". */
Jsonb *
options_with_sampling_weights(const Jsonb *object)
{
	Datum addition = DirectFunctionCall1(
		jsonb_in, CStringGetDatum(psprintf("{\"%s\": \"%s\"}", key_names[KEY_WEIGHT_TYPE],
										   weight_type_names[WEIGHTS_SAMPLING])));

	return DatumGetJsonbP(
		object ? DirectFunctionCall2(jsonb_concat, PointerGetDatum(object), addition) : addition);
}

/*
 * Return the name of an option that needs all the rows in one place, or NULL if cross-products or
 * passes over shards are enough.
 */
const char *
options_needing_rows(const Options *options)
{
	if (options->fit.clustered)
		return key_names[KEY_CLUSTER];

	/*
	 * Robust errors take another pass over the rows.  A linear fit's partials have no rows.  The
	 * shards of a logistic fit can make that pass, unless it needs the leverages of HC3.
	 */
	if (fit_has_robust_errors(&options->fit) &&
		(options->fit.family->least_squares || options->fit.errors == ERRORS_HC3))
		return key_names[options->weight_type == WEIGHTS_SAMPLING ? KEY_WEIGHT_TYPE : KEY_ERRORS];
	if (options->fit.search != SEARCH_NONE)
		return key_names[options->fit.search == SEARCH_L1 ? KEY_L1 : KEY_L2];
	if (options->nulls == NULLS_IMPUTE)
		return key_names[KEY_NULLS];
	return options->fit.firth ? key_names[KEY_FIRTH] : NULL;
}

/*
 * Would linreg_fit with these options, as given, keep its rows and not just their cross-products?
 * This is for the planner, which has no spec.  An unknown option or an invalid value is an error.
 */
bool
options_may_need_rows(Jsonb *object)
{
	Options options = {0};
	Given given;

	collect(given, object);
	parse_fit(&options, given, &family_linear);
	parse_input(&options, given);
	return !options.fit.family->least_squares || options_needing_rows(&options) != NULL;
}
