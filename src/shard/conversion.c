/*
 * conversion.c
 *	  Reading a shard's column as the type that the coordinator declares for it.
 *
 * A foreign table's column need not have the type of the column behind it.  When postgres_fdw
 * fetches a value, the shard writes it with its type's output function, and the coordinator reads
 * that text with the declared type's input function, under its own settings.  A sharded fit must
 * see the same values, so its shards take both steps.  A cast would not do: it gives "true" where
 * the output function gives "t", and makes the real 0.1 into 0.10000000149.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "parser/parse_type.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "input/value.h"
#include "shard/conversion.h"

/* The settings on which the input functions of dates, timestamps and intervals depend. */
static const char *const time_settings[] = {"TimeZone", "DateStyle", "IntervalStyle",
											"timezone_abbreviations"};

#define NUM_TIME_SETTINGS ((int) lengthof(time_settings))

struct Conversion
{
	const char *column;
	FmgrInfo output;
	FmgrInfo input;
	Oid input_parameter;
	int32 typmod;

	/* The coordinator's value of each of time_settings, where it matters and differs from ours. */
	const char *settings[NUM_TIME_SETTINGS];
	bool has_settings;
};

/* Only these types are sure to exist, and to mean the same, on every server. */
bool
type_is_built_in(Oid type)
{
	return type < FirstGenbkiObjectId;
}

/*
 * On the coordinator, describe a column's type as a list of strings.  The first names a built-in
 * type that a fit reads in the same way.  For a type that may hold a date or a time, the values of
 * time_settings follow.  Returns NIL if no built-in type will do, as for an enum.
 */
List *
conversion_describe(Oid type, int32 typmod)
{
	Oid read_as;
	ValueKind kind = value_kind_of(type, &read_as);
	List *description;
	bool may_hold_time;

	type = getBaseTypeAndTypmod(type, &typmod);
	if (!type_is_built_in(type))
		return kind == KIND_TEXT ? list_make1(pstrdup("pg_catalog.text")) : NIL;

	description = list_make1(
		format_type_extended(type, typmod, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
	may_hold_time = kind_is_time(kind) || kind == KIND_OTHER;
	for (int i = 0; may_hold_time && i < NUM_TIME_SETTINGS; i++)
		description = lappend(description, GetConfigOptionByName(time_settings[i], NULL, false));
	return description;
}

/*
 * On a shard, prepare to convert a column of type *type, with this typmod, to the type that
 * conversion_describe() described, and set *type to the latter.  Returns NULL if the values need no
 * conversion.  The result is in the current memory context, and points to "column" and to the
 * description's strings.
 */
Conversion *
conversion_create(const char *column, const List *description, Oid *type, int32 typmod)
{
	Oid stored = getBaseTypeAndTypmod(*type, &typmod);
	Conversion *conversion = palloc0(sizeof(Conversion));
	Oid function;
	bool is_varlena;

	parseTypeString(linitial(description), type, &conversion->typmod, 0);
	if (!type_is_built_in(*type) || get_typtype(*type) == TYPTYPE_PSEUDO)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot read column \"%s\" as type %s", column, format_type_be(*type)));
	if (conversion->typmod < 0 ? IsBinaryCoercible(stored, *type)
							   : stored == *type && typmod == conversion->typmod)
		return NULL;

	conversion->column = column;
	getTypeOutputInfo(stored, &function, &is_varlena);
	fmgr_info(function, &conversion->output);
	getTypeInputInfo(*type, &function, &conversion->input_parameter);
	fmgr_info(function, &conversion->input);

	for (int i = 0; i < Min(list_length(description) - 1, NUM_TIME_SETTINGS); i++)
	{
		const char *value = list_nth(description, i + 1);

		if (strcmp(value, GetConfigOptionByName(time_settings[i], NULL, false)) == 0)
			continue;
		conversion->settings[i] = value;
		conversion->has_settings = true;
	}
	return conversion;
}

static void
report_column(void *argument)
{
	errcontext("column \"%s\" of a shard, read as the type that the coordinator declares",
			   ((const Conversion *) argument)->column);
}

/*
 * Adopt the coordinator's settings, as a function's SET clause would.  Returns the nesting level to
 * pass to AtEOXact_GUC() to restore ours.
 */
static int
enter_settings(const Conversion *conversion)
{
	int level = NewGUCNestLevel();

	for (int i = 0; i < NUM_TIME_SETTINGS; i++)
	{
		if (conversion->settings[i])
			set_config_option(time_settings[i], conversion->settings[i], PGC_USERSET, PGC_S_SESSION,
							  GUC_ACTION_SAVE, true, 0, false);
	}
	return level;
}

/*
 * Convert a value that is not NULL, in the current memory context.  It is an error if the declared
 * type does not accept it.
 */
Datum
conversion_apply(Conversion *conversion, Datum value)
{
	ErrorContextCallback callback = {
		.previous = error_context_stack, .callback = report_column, .arg = conversion};
	char *text = OutputFunctionCall(&conversion->output, value);
	int level;

	error_context_stack = &callback;
	level = conversion->has_settings ? enter_settings(conversion) : 0;
	value = InputFunctionCall(&conversion->input, text, conversion->input_parameter,
							  conversion->typmod);
	if (conversion->has_settings)
		AtEOXact_GUC(true, level);
	error_context_stack = callback.previous;
	return value;
}
