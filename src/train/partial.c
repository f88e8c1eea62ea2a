/*
 * partial.c
 *	  An accumulator as portable bytes, to be merged with others.
 *
 * A partial is a spec followed by the accumulator's contents; see contents.c.  The same bytes pass
 * between parallel workers, come back from shards and sit in users' tables.
 */
#include "postgres.h"

#include <limits.h>

#include "access/htup_details.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "base/datums.h"
#include "solve/family/table.h"
#include "train/contents.h"
#include "train/partial.h"

struct Merger
{
	const Family *family;
	MemoryContext context;
	List *known; /* of KnownSpec, the most recent last */
};

typedef struct KnownSpec
{
	const Spec *spec;
	int length;
	char bytes[FLEXIBLE_ARRAY_MEMBER];
} KnownSpec;

/* A query that merges more distinct specs than this parses some of them again. */
#define KNOWN_SPECS 64

/* Raise an error if the formula or an option needs the rows.  "function" is named in it. */
void
partial_require_options(const Spec *spec, const char *function)
{
	const char *option = spec_needing_rows(spec);

	if (option)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				spec->formula.nabsorbed > 0
					? errmsg("absorbed effects cannot be used in %s", function)
				: spec_function_needing_rows(spec)
					? errmsg("%s() cannot be used in %s", option, function)
					: errmsg("option \"%s\" cannot be used this way in %s", option, function),
				errdetail("It needs all the rows in one place."),
				errhint("Use logreg_train, linreg_fit or glm_fit."));
}

static void
write_spec(StringInfo message, const Spec *spec)
{
	StringInfoData section;

	initStringInfo(&section);
	if (spec)
	{
		pq_sendint32(&section, family_number(spec->options.fit.family));
		pq_sendint32(&section, spec->array_form);
		wire_put_text(&section, spec->text);
		wire_put_text(&section, spec->given ? JsonbToCString(NULL, &spec->given->root, 0) : "{}");
		pq_sendint32(&section, spec->columns.count);
		for (int i = 0; i < spec->columns.count; i++)
		{
			wire_put_text(&section, spec->columns.items[i].name);
			pq_sendint8(&section, spec->columns.items[i].variant);
			pq_sendint8(&section, spec->columns.items[i].element_kind);
			pq_sendint8(&section, spec->columns.items[i].set);
			pq_sendint8(&section, spec->columns.items[i].kind);
		}
	}
	pq_sendint32(message, section.len);
	pq_sendbytes(message, section.data, section.len);
}

/* Read the four bytes that describe a column's type.  In format 1 all but the last are 0. */
static void
read_kinds(Column *column, StringInfo section)
{
	const uint8 *bytes = (const uint8 *) wire_get_bytes(section, 4);

	wire_require(bytes[0] < NUM_VARIANTS &&
					 (bytes[0] == VARIANT_NONE || variant_kind(bytes[0]) == bytes[3]) &&
					 bytes[1] <= KIND_OTHER && bytes[1] != KIND_ARRAY &&
					 bytes[2] <= SET_OF_LEXEMES && bytes[3] <= KIND_OTHER,
				 "A column in it is of an unknown kind.");
	column->variant = bytes[0];
	column->element_kind = bytes[1];
	column->set = bytes[2];
	column->kind = bytes[3];
}

static const Spec *
read_spec(const Merger *merger, StringInfo section)
{
	const Family *family = family_numbered(wire_get_int(section, 0, family_count() - 1));
	bool array_form = wire_get_int(section, 0, 1);
	const char *text = wire_get_text(section);
	Jsonb *given = json_parse(wire_get_text(section));
	Columns columns = {.count = wire_get_int(section, 0, MaxTupleAttributeNumber)};
	const Spec *spec;

	wire_require(family == merger->family, "It is of another kind of fit.");
	columns.items = palloc0(columns.count * sizeof(Column));
	for (int i = 0; i < columns.count; i++)
	{
		columns.items[i].name = wire_get_text(section);
		read_kinds(&columns.items[i], section);
		wire_require(strlen(columns.items[i].name) < (Size) NAMEDATALEN * MAX_CONVERSION_GROWTH,
					 "A column's name is too long.");
	}
	wire_close(section);

	spec = spec_create(family, array_form ? NULL : text, given, columns);
	wire_require(!array_form || spec->formula.numbers_are_array, "It has no array.");
	wire_require(!spec_needing_rows(spec), "Its options need the rows.");
	return spec;
}

/* NULL if the partial saw nothing but NULL records. */
static const Spec *
find_spec(Merger *merger, StringInfo message)
{
	StringInfoData section = {.len = wire_get_int(message, 0, INT_MAX)};
	MemoryContext caller;
	KnownSpec *known;
	ListCell *cell;

	section.data = (char *) wire_get_bytes(message, section.len);
	if (section.len == 0)
		return NULL;
	foreach (cell, merger->known)
	{
		known = lfirst(cell);
		if (known->length == section.len && memcmp(known->bytes, section.data, section.len) == 0)
			return known->spec;
	}

	caller = MemoryContextSwitchTo(merger->context);
	known = palloc(sizeof(KnownSpec) + section.len);
	known->length = section.len;
	memcpy(known->bytes, section.data, section.len);
	known->spec = read_spec(merger, &section);
	if (list_length(merger->known) == KNOWN_SPECS)
		merger->known = list_delete_first(merger->known);
	merger->known = lappend(merger->known, known);
	MemoryContextSwitchTo(caller);
	return known->spec;
}

static void
check_same_spec(const Spec *a, const Spec *b)
{
	if (a->array_form != b->array_form || !formula_equal(&a->formula, &b->formula))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot merge partials of different formulas"),
				strcmp(a->text, b->text) != 0
					? errdetail("One has \"%s\" and another \"%s\".", a->text, b->text)
					: errdetail("Both have \"%s\", but their columns differ.", a->text),
				errhint("Accumulate them all with the same formula, columns and options."));
	if (a->given && b->given ? compareJsonbContainers(&a->given->root, &b->given->root) != 0
							 : a->given != b->given)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot merge partials of different options"),
				errhint("Accumulate them all with the same formula, columns and options."));
}

/*
 * The accumulator's bytes; the accumulator stays as it was.  "is_result" says that they go to the
 * user, who is then told about skipped rows, rather than to another process that will merge them.
 */
bytea *
partial_write(Accumulator *accumulator, bool is_result)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit partial", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = CurrentMemoryContext;
	StringInfoData message;

	wire_begin(&message, WIRE_PARTIAL);
	MemoryContextSwitchTo(scratch);
	if (accumulator->spec)
		accumulator_require_products(accumulator);
	accumulator = accumulator_complete(accumulator);
	if (is_result)
		totals_report_skipped(&accumulator->totals, accumulator->spec);
	write_spec(&message, accumulator->spec);
	contents_write(&message, accumulator, true);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return wire_end(&message);
}

/* A merger that accepts partials of one family, and keeps their specs in the given context. */
Merger *
merger_create(const Family *family, MemoryContext context)
{
	Merger *merger = MemoryContextAllocZero(context, sizeof(Merger));

	merger->family = family;
	merger->context = context;
	return merger;
}

/* Add a partial to an accumulator that has had no rows of its own. */
void
partial_merge(Merger *merger, Accumulator *accumulator, const bytea *partial)
{
	StringInfoData message;
	const Spec *spec;
	int format = wire_open(&message, partial, WIRE_PARTIAL);

	spec = find_spec(merger, &message);
	if (spec && !accumulator->spec)
		accumulator_set_spec(accumulator, spec);
	else if (spec && spec != accumulator->spec)
		check_same_spec(accumulator->spec, spec);
	if (spec)
		accumulator_require_products(accumulator);
	contents_merge(&message, format, accumulator, spec != NULL, true);
	wire_close(&message);
}
