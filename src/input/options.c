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

#include "utils/builtins.h"

#include "base/datums.h"
#include "input/given.h"
#include "input/options.h"
#include "solve/data/block.h"
#include "solve/family/table.h"

/* Each fold costs a fit for every penalty that is tried, and 5 or 10 folds are usual. */
#define MAX_FOLDS 100

/*
 * The most pairs that "auto" adds, and that can be asked for.  Beyond AUTO_PAIRS, more pairs seldom
 * improve the predictions, and they make the model hard to read.
 */
#define AUTO_PAIRS 16
#define MAX_PAIRS 100

/* A penalty is multiplied by sums of weights and squares, and those products must not overflow. */
#define MAX_PENALTY 1e100

/* Nearer to 1 or 2 than this, Tweedie's deviance would lose too many digits. */
#define POWER_MARGIN 0.001
#define DEFAULT_POWER 1.5

/* The values of the options that make a choice, each list in the order of its enum. */
const char *const solver_names[] = {"auto", "gd", "adagrad", NULL};
const char *const error_kind_names[] = {"classical", "hc0", "hc1", "hc3", "none", NULL};
static const char *const null_rule_names[] = {"skip", "error", "impute", NULL};
static const char *const unseen_rule_names[] = {"null", "error", "average", NULL};
static const char *const weight_type_names[] = {"precision", "frequency", "sampling", NULL};

/* Return the option "l1" or "l2".  If it is "cv", set fit->search and return 0. */
static double
get_penalty(const Given given, Key key, FitOptions *fit)
{
	static const char *const search[] = {"cv", NULL};
	double penalty = given_number(given, key, 0);

	if (find_option_name(search, &given[key]) == 0)
	{
		if (fit->search != SEARCH_NONE)
			report_bad_option(key, "a number, since only one penalty can be \"cv\"");
		fit->search = key == KEY_L1 ? SEARCH_L1 : SEARCH_L2;
		return 0;
	}
	if (!(penalty >= 0 && penalty <= MAX_PENALTY))
		report_bad_option(key, "a number from 0 to 1e100, or \"cv\"");
	return penalty;
}

static int
get_pairs(const Given given)
{
	static const char *const automatic[] = {"auto", NULL};
	double count = given_number(given, KEY_PAIRS, 0);

	if (find_option_name(automatic, &given[KEY_PAIRS]) == 0)
		return AUTO_PAIRS;
	if (!(count >= 0 && count <= MAX_PAIRS) || count != rint(count))
		report_bad_option(KEY_PAIRS,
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
				errdetail("It must be %s.", list_option_names(names, " or ")),
				errhint("For counts, pass '{\"family\": \"poisson\"}' as the options."));
	name = names[given_choice(given, KEY_FAMILY, names, 0)];
	link = is_given(given, KEY_LINK) ? find_option_name(list_choices(name), &given[KEY_LINK]) : 0;
	if (link < 0)
		report_bad_option(KEY_LINK, psprintf("%s %s", list_option_names(list_choices(name), " or "),
											 describe_fit("in", family_named(name))));
	return family_numbered(family_number(family_named(name)) + link);
}

/* Return FitOptions.shape. */
static double
get_shape(const Given given, const Family *family)
{
	double power = given_number(given, KEY_POWER, DEFAULT_POWER);
	double theta = given_number(given, KEY_THETA, 0);

	if (!(power >= 1 + POWER_MARGIN && power <= 2 - POWER_MARGIN))
		report_bad_option(
			KEY_POWER,
			"from 1.001 to 1.999. For 1 use the family \"quasipoisson\", and for 2 \"gamma\"");
	if (is_given(given, KEY_THETA) && !(theta >= 1e-8 && theta <= 1e30))
		report_bad_option(KEY_THETA, "a number from 1e-8 to 1e30");
	return family->shape == SHAPE_POWER ? power : theta;
}

static void
parse_solver(Options *options, const Given given)
{
	FitOptions *fit = &options->fit;
	bool exact;

	fit->solver = given_choice(given, KEY_SOLVER, solver_names, SOLVER_AUTO);
	exact = fit->solver == SOLVER_AUTO;
	fit->max_iter =
		given_integer(given, KEY_MAX_ITER, exact ? DEFAULT_MAX_ITER : 1000, 1, MAX_ITERATIONS);
	fit->learning_rate = given_number(given, KEY_LEARNING_RATE, 0.01);
	if (!(fit->learning_rate > 0 && isfinite(fit->learning_rate)))
		report_bad_option(KEY_LEARNING_RATE, "a number above 0");
	fit->tol = given_number(given, KEY_TOL, exact ? 0 : 1e-6);
	if (!(fit->tol >= 0 && isfinite(fit->tol)))
		report_bad_option(KEY_TOL, "a number, 0 or above");
}

static List *
get_clusters(const Given given)
{
	const char *expected =
		"the name of a column, or an array of 1 to " CppAsString2(MAX_KEYS) " names";
	List *names = given_texts(given, KEY_CLUSTER, NULL, expected);

	if (is_given(given, KEY_CLUSTER) && (names == NIL || list_length(names) > MAX_KEYS))
		report_bad_option(KEY_CLUSTER, expected);
	return names;
}

/* Parse the type of the weights and the kind of errors, whose default depends on that type. */
static void
parse_errors(Options *options, const Given given)
{
	FitOptions *fit = &options->fit;
	ErrorKind robust = fit->family->robust_errors;
	ErrorKind usual = ERRORS_CLASSICAL;

	options->weight_type =
		given_choice(given, KEY_WEIGHT_TYPE, weight_type_names,
					 fit->family->takes_precisions ? WEIGHTS_PRECISION : WEIGHTS_UNSTATED);
	fit->weights_repeat_rows = options->weight_type == WEIGHTS_FREQUENCY;
	fit->frequency_weights = fit->weights_repeat_rows || options->weight_type == WEIGHTS_UNSTATED;
	fit->sampling_weights = options->weight_type == WEIGHTS_SAMPLING;
	options->clusters = get_clusters(given);
	fit->ncluster_columns = list_length(options->clusters);

	/*
	 * Clusters get robust errors even in a family that has none, so that refuse_clashes()
	 * refuses them with the right message.
	 */
	if (fit_is_clustered(fit))
		usual = robust == ERRORS_NONE ? ERRORS_HC0 : robust;
	else if (options->weight_type == WEIGHTS_SAMPLING && fit_is_exact(fit))
	{
		/* Classical errors would depend on the weights' scale, so it is better to have none. */
		usual = fit->firth ? ERRORS_NONE : robust;
		options->lacks_robust_errors = usual == ERRORS_NONE && !is_given(given, KEY_ERRORS);
	}
	options->errors_given = is_given(given, KEY_ERRORS);
	fit->errors = given_choice(given, KEY_ERRORS, error_kind_names, usual);
}

static void
parse_fit(Options *options, const Given given, const Family *family)
{
	FitOptions *fit = &options->fit;

	fit->family = family->is_generalized ? get_family(given) : family;
	fit->shape = get_shape(given, fit->family);
	if (given_boolean(given, KEY_MULTINOMIAL, false) && family->for_many_classes)
		fit->family = family->for_many_classes;
	fit->intercept = given_boolean(given, KEY_INTERCEPT, true);
	fit->standardize = given_boolean(given, KEY_STANDARDIZE, true);
	fit->firth = given_boolean(given, KEY_FIRTH, false);
	fit->l1 = get_penalty(given, KEY_L1, fit);
	fit->l2 = get_penalty(given, KEY_L2, fit);
	fit->folds = given_integer(given, KEY_FOLDS, 5, 2, MAX_FOLDS);

	options->pairs = get_pairs(given);
	options->covariance_terms = COVARIANCE_TERMS;
	if (is_given(given, KEY_COVARIANCE))
		options->covariance_terms = given_boolean(given, KEY_COVARIANCE, true) ? INT_MAX : -1;
	parse_solver(options, given);
	parse_errors(options, given);
}

static void
parse_input(Options *options, const Given given)
{
	ListCell *cell;

	options->nulls = given_choice(given, KEY_NULLS, null_rule_names, NULLS_SKIP);
	options->unseen = given_choice(given, KEY_UNSEEN, unseen_rule_names, UNSEEN_NULL);
	options->min_count = given_integer(given, KEY_MIN_COUNT, 1, 1, INT_MAX);
	options->weights = given_text(given, KEY_WEIGHTS, "the name of a column");
	options->positive = given_text(given, KEY_POSITIVE, "one of the classes");
	options->names = given_texts(given, KEY_NAMES, NULL, "an array of names");
	options->reference_levels = given_texts(given, KEY_REFERENCE, &options->reference_columns,
											"an object such as {\"column\": \"level\"}");
	options->text.exact = given_boolean(given, KEY_EXACT_TEXT, false);
	options->text_rules_given = is_given(given, KEY_EXACT_TEXT);
	options->text.missing =
		given_texts(given, KEY_MISSING, NULL, "an array such as [\"?\", \"NA\"]");
	foreach (cell, options->text.missing)
		lfirst(cell) = level_key(lfirst(cell), &options->text);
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
	given_collect(given, object);
	parse_fit(options, given, family);
	parse_input(options, given);
	refuse_clashes(options, given, family, array_form);
}

/* Return a copy of the options as given, which may be NULL, with "weight_type" as "sampling". */
Jsonb *
options_with_sampling_weights(const Jsonb *object)
{
	Datum addition = JsonbPGetDatum(json_parse(psprintf(
		"{\"%s\": \"%s\"}", option_names[KEY_WEIGHT_TYPE], weight_type_names[WEIGHTS_SAMPLING])));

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
	if (fit_is_clustered(&options->fit))
		return option_names[KEY_CLUSTER];

	/*
	 * Robust errors take another pass over the rows.  A linear fit's partials have no rows.  The
	 * shards of any other fit can make that pass, unless it needs the leverages of HC3.
	 */
	if (fit_has_robust_errors(&options->fit) &&
		(options->fit.family->least_squares || options->fit.errors == ERRORS_HC3))
		return option_names[options->weight_type == WEIGHTS_SAMPLING ? KEY_WEIGHT_TYPE
																	 : KEY_ERRORS];
	if (options->fit.search != SEARCH_NONE)
		return option_names[options->fit.search == SEARCH_L1 ? KEY_L1 : KEY_L2];
	if (options->nulls == NULLS_IMPUTE)
		return option_names[KEY_NULLS];
	if (options->min_count > 1)
		return option_names[KEY_MIN_COUNT];
	return options->fit.firth ? option_names[KEY_FIRTH] : NULL;
}

/* Can a fit with these options do without a square matrix, if it has its rows? */
bool
options_allow_sparse(const Options *options)
{
	return fit_is_penalized(&options->fit) && options->fit.solver == SOLVER_AUTO;
}

/*
 * Might linreg_fit with these options, as given, keep its rows and not just their cross-products?
 * This is for the planner, which has no spec.  An unknown option or an invalid value is an error.
 */
bool
options_may_need_rows(Jsonb *object)
{
	Options options = {0};
	Given given;

	given_collect(given, object);
	parse_fit(&options, given, &family_linear);
	parse_input(&options, given);
	return !options.fit.family->least_squares || options_needing_rows(&options) != NULL ||
		   options_allow_sparse(&options);
}
