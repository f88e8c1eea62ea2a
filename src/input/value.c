/*
 * value.c
 *	  Single SQL values as numbers and as categories.
 *
 * Scoring is immutable, so nothing here depends on a locale, a time zone or a date style.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "input/expression.h"
#include "input/money.h"
#include "input/times.h"
#include "input/value.h"
#include "solve/linalg/kernels.h"

/*
 * Return the kind of an SQL type, and set *read_as to the type as which its datums can be read.
 * That is the base type of a domain, TEXTOID for anything stored like text, ANYENUMOID for an enum,
 * and the element's type for an array of numbers or booleans.
 */
ValueKind
value_kind_of(Oid type, Oid *read_as)
{
	Oid element;

	*read_as = type = getBaseType(type);
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case FLOAT4OID:
		case FLOAT8OID:
		case NUMERICOID:
			return KIND_NUMBER;
		case BOOLOID:
			return KIND_BOOLEAN;
		case DATEOID:
			return KIND_DATE;
		case TIMESTAMPOID:
			return KIND_TIMESTAMP;
		case TIMESTAMPTZOID:
			return KIND_TIMESTAMPTZ;
		case INTERVALOID:
			return KIND_INTERVAL;
		case BPCHAROID:
		case NAMEOID:
		case CHAROID:
		case UNKNOWNOID:
			return KIND_TEXT;
		default:
			break;
	}

	if (type_is_enum(type))
	{
		*read_as = ANYENUMOID;
		return KIND_ENUM;
	}
	if (IsBinaryCoercible(type, TEXTOID))
	{
		*read_as = TEXTOID;
		return KIND_TEXT;
	}
	element = get_element_type(type);
	if (OidIsValid(element) && value_kind_of(element, read_as) <= KIND_BOOLEAN)
		return KIND_ARRAY;
	*read_as = type;
	return KIND_OTHER;
}

/*
 * Convert a number, a boolean, money or a time to a double.  "type" is a read_as type from
 * value_kind_of().  The result may be NaN or infinite.
 */
double
value_number(Datum datum, Oid type)
{
	switch (type)
	{
		case FLOAT8OID:
			return DatumGetFloat8(datum);
		case FLOAT4OID:
			return DatumGetFloat4(datum);
		case INT2OID:
			return DatumGetInt16(datum);
		case INT4OID:
			return DatumGetInt32(datum);
		case INT8OID:
			return (double) DatumGetInt64(datum);
		case BOOLOID:
			return DatumGetBool(datum);
		case NUMERICOID:
			return numeric_to_double(datum);
		case MONEYOID:
			return money_number(datum);
		default:
			return time_number(datum, type);
	}
}

/*
 * If this trimmed text is a number in decimal notation, set *number and return true.  The other
 * forms that strtod() accepts, such as "nan", "inf" and hexadecimal, are refused.
 */
bool
text_is_number(const char *text, double *number)
{
	char *end;

	if (text[strspn(text, "0123456789+-.eE")] != '\0')
		return false;
	*number = strtod(text, &end);
	return end != text && *end == '\0';
}

/* Raise the error for a column that holds NaN, an infinity or a number too large to fit with. */
void
report_out_of_range(const char *name, double value)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("column \"%s\" contains %s", name, double_to_shortest_decimal(value)),
			isfinite(value)
				? errhint("Rescale it: a fit takes magnitudes up to %g.", LARGEST_MAGNITUDE)
				: errhint("Filter such rows out, or turn the value into NULL with NULLIF."));
}

/* Raise the error for a column whose values are all too near 0 to fit with. */
void
report_too_small(const char *name)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("column \"%s\" has no magnitude above %g", name, SMALLEST_MAGNITUDE),
			errhint("Rescale it."));
}

/*
 * Return advice on taking a predictor out of the formula: a sentence for a hint, without its stop.
 */
char *
advise_leaving_out(const Variable *variable)
{
	const char *name = variable->expression ? variable->name : quote_identifier(variable->name);

	if (variable->absorbed)
		return psprintf("Take %s out of the formula", name);

	/* A number is a category only inside factor(), and "- x" would not remove factor(x). */
	if (variable->categorical && !kind_is_text(variable->kind))
		name = psprintf("factor(%s)", name);
	if (variable->title)
		name = variable->title;
	return psprintf("Leave it out with \"- %s\" in the formula", name);
}

/*
 * Parse text, which need not be terminated or trimmed, as a value of a variable of numbers,
 * booleans or times.  Text that is no such value is an error that names the column.
 */
double
value_parse(const char *text, int length, const Variable *variable)
{
	const char *trimmed;
	double number;
	bool truth;

	text_trim(&text, &length);
	trimmed = pnstrdup(text, length);
	if (kind_is_time(variable->kind))
		return time_parse(trimmed, variable);
	if (text_is_number(trimmed, &number))
		return number;
	if (variable->variant == VARIANT_MONEY && money_parse(trimmed, &number))
		return number;
	if (variable->kind == KIND_BOOLEAN && parse_bool(trimmed, &truth))
		return truth;
	ereport(
		ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		errmsg("invalid %s for column \"%s\": \"%s\"",
			   variable->kind == KIND_BOOLEAN ? "boolean" : "number", variable->name, trimmed),
		errhint(
			"Write numbers with a decimal point and no other separator. The option \"missing\" names text that means no value."));
}

/* A whole number takes the integer form, so that 1 and 1.0 are the same category. */
static Category
category_of_number(double number, const Variable *variable)
{
	if (!isfinite(number))
		report_out_of_range(variable->name, number);
	if (fabs(number) < 0x1p63 && number == (double) (int64) number)
		return category_of_integer((int64) number);
	return (Category){.form = CATEGORY_REAL, .real = number};
}

/*
 * Convert text to a category of this variable.  For a variable of text, the result points at the
 * argument.  For one of numbers, booleans or times, the text is parsed as by value_parse().
 */
Category
category_parse(const char *text, int length, const Variable *variable)
{
	Category category;

	if (variable->kind >= KIND_TEXT)
		return category_of_text(text, length);
	category = category_of_number(value_parse(text, length, variable), variable);

	/* A double cannot hold every bigint, so parse plain digits again as an integer. */
	if (variable->kind == KIND_NUMBER && category.form == CATEGORY_INTEGER)
	{
		char *end;
		int64 integer = strtoi64(pnstrdup(text, length), &end, 10);

		if (*end == '\0')
			category.integer = integer;
	}
	return category;
}

static Category
category_of_string(const char *string, const Variable *variable)
{
	return category_parse(string, (int) strlen(string), variable);
}

/* From 2^53 on a double may have lost digits, so such a numeric is converted through its text. */
static Category
category_of_numeric(Datum numeric, const Variable *variable)
{
	double number = numeric_to_double(numeric);

	if (kind_is_text(variable->kind) || (fabs(number) >= 0x1p53 && isfinite(number)))
		return category_of_string(numeric_normalize(DatumGetNumeric(numeric)), variable);
	return category_of_number(number, variable);
}

/* Is the text of this type's values known to depend on no setting? */
static bool
has_fixed_output(Oid type)
{
	static const Oid types[] = {UUIDOID, NAMEOID,	 CHAROID,	  UNKNOWNOID, INETOID,
								CIDROID, MACADDROID, MACADDR8OID, TIMEOID,	  TIMETZOID,
								OIDOID,	 BITOID,	 VARBITOID,	  JSONOID,	  JSONBOID};

	for (size_t i = 0; i < lengthof(types); i++)
	{
		if (types[i] == type)
			return true;
	}
	return false;
}

/*
 * Return a value of any type as text that is the same in every session.  As postgres_fdw does, this
 * fixes the settings on which output functions depend while it calls one.
 */
static char *
fixed_output(Datum datum, Oid type)
{
	static const char *const settings[][2] = {
		{"DateStyle", "ISO"},		   {"IntervalStyle", "postgres"},	{"TimeZone", "UTC0"},
		{"bytea_output", "hex"},	   {"extra_float_digits", "3"},		{"lc_monetary", "C"},
		{"search_path", "pg_catalog"}, {"quote_all_identifiers", "off"}};
	Oid output;
	bool is_varlena;
	char *string;
	int level;

	getTypeOutputInfo(type, &output, &is_varlena);
	if (has_fixed_output(type))
		return OidOutputFunctionCall(output, datum);
	level = NewGUCNestLevel();
	for (size_t i = 0; i < lengthof(settings); i++)
		set_config_option(settings[i][0], settings[i][1], PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
	string = OidOutputFunctionCall(output, datum);
	AtEOXact_GUC(true, level);
	return string;
}

/*
 * Convert a datum to a category of this variable; "type" is its read_as type.  Text is returned as
 * text, pointing into the datum, even if the variable is numeric.  The caller can then test whether
 * it means a missing value before parsing it.
 */
Category
value_category(Datum datum, Oid type, const Variable *variable)
{
	const char *string;

	switch (type)
	{
		case TEXTOID:
		case BPCHAROID:
		{
			text *value = DatumGetTextPP(datum);
			int length = (int) VARSIZE_ANY_EXHDR(value);

			return category_of_text(VARDATA_ANY(value),
									type == TEXTOID ? length
													: bpchartruelen(VARDATA_ANY(value), length));
		}
		case ANYENUMOID:
			return (Category){.form = CATEGORY_ENUM, .integer = DatumGetObjectId(datum)};
		case INT4OID:
			return category_of_integer(DatumGetInt32(datum));
		case INT8OID:
			return category_of_integer(DatumGetInt64(datum));
		case NUMERICOID:
			return category_of_numeric(datum, variable);
		case FLOAT4OID:
			/* Convert through text, so that the float4 0.1 is the level 0.1, not 0.10000000149. */
			if (isfinite(DatumGetFloat4(datum)) &&
				rintf(DatumGetFloat4(datum)) != DatumGetFloat4(datum))
				return category_of_string(float_to_shortest_decimal(DatumGetFloat4(datum)),
										  variable);
			return category_of_number(DatumGetFloat4(datum), variable);
		case BOOLOID:
			if (kind_is_text(variable->kind))
				return category_of_string(DatumGetBool(datum) ? "true" : "false", variable);
			return category_of_integer(DatumGetBool(datum));
		case INT2OID:
		case FLOAT8OID:
		case DATEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case INTERVALOID:
			return category_of_number(value_number(datum, type), variable);
		default:
			if ((type == MONEYOID || type == TIMEOID) && variable->kind != KIND_OTHER)
				return category_of_number(value_number(datum, type), variable);
			string = fixed_output(datum, type);
			return category_of_text(string, strlen(string));
	}
}

static char *
enum_spelling(Oid value, double *order)
{
	HeapTuple tuple = SearchSysCache1(ENUMOID, ObjectIdGetDatum(value));
	Form_pg_enum entry;
	char *spelling;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for enum value %u", value);
	entry = (Form_pg_enum) GETSTRUCT(tuple);
	spelling = pstrdup(NameStr(entry->enumlabel));
	*order = entry->enumsortorder;
	ReleaseSysCache(tuple);
	return spelling;
}

/*
 * Return a category's spelling, palloc'd, and set *order to the number by which its level sorts.
 * That is the value of a number or a time, the sort order of an enum's label, the position of an
 * interval of cut(), or 0 for text.  Levels of equal order sort by key.
 */
char *
category_spelling(const Category *category, const Variable *variable, double *order)
{
	char *digits;

	*order = 0;
	if (category->form == CATEGORY_TEXT)
	{
		char *spelling = pnstrdup(category->text, category->length);

		for (int i = 0; variable->expression && i < variable->expression->nbreaks - 1; i++)
		{
			if (strcmp(spelling, variable->expression->intervals[i]) == 0)
				*order = i;
		}
		return spelling;
	}
	if (category->form == CATEGORY_ENUM)
		return enum_spelling((Oid) category->integer, order);

	*order = category->form == CATEGORY_REAL ? category->real : (double) category->integer;
	if (variable->kind == KIND_BOOLEAN && (*order == 0 || *order == 1))
		return pstrdup(*order == 1 ? "true" : "false");
	if (kind_is_time(variable->kind))
		return time_spelling(*order, variable->kind);
	if (category->form == CATEGORY_REAL)
		return double_to_shortest_decimal(*order);
	digits = palloc(MAXINT8LEN + 1);
	pg_lltoa(category->integer, digits);
	return digits;
}

/* Does the spelling of a non-text category, such as an enum's label, mean a missing value? */
bool
category_spells_missing(const Category *category, const Variable *variable, const TextRules *rules)
{
	double order;
	const char *spelling = category_spelling(category, variable, &order);

	return text_is_missing(spelling, (int) strlen(spelling), rules);
}
