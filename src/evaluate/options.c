/*
 * options.c
 *	  The options of an evaluation.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "evaluate/options.h"
#include "evaluate/ranking.h"
#include "input/given.h"
#include "input/value.h"

/*
 * Parse a JSON object, or NULL for the defaults.  Only a model that has classes takes a threshold.
 */
EvaluationOptions
evaluation_options_parse(Jsonb *object, bool has_classes)
{
	static const char *const names[] = {"threshold", "weights", NULL};
	EvaluationOptions options = {.threshold = DEFAULT_THRESHOLD};
	const JsonbValue *threshold, *weights;

	if (!object)
		return options;
	given_check_names(object, has_classes ? names : names + 1, "in this evaluation");
	threshold = given_take(&object, "threshold");
	weights = given_take(&object, "weights");

	options.has_threshold = threshold && threshold->type != jbvNull;
	if (options.has_threshold)
		options.threshold = threshold->type == jbvNumeric
								? numeric_to_double(NumericGetDatum(threshold->val.numeric))
								: NAN;
	if (!(options.threshold >= 0 && options.threshold <= 1))
		report_bad_value("threshold", "a probability, from 0 to 1");

	options.is_unweighted = weights && weights->type == jbvNull;
	if (!weights || options.is_unweighted)
		return options;
	if (weights->type != jbvString || weights->val.string.len == 0)
		report_bad_value("weights", "the name of a column, or null");
	memcpy(NameStr(options.weights), weights->val.string.val,
		   pg_mbcliplen(weights->val.string.val, weights->val.string.len, NAMEDATALEN - 1));
	return options;
}
