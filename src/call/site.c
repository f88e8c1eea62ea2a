/*
 * site.c
 *	  One call of a training aggregate in a query: its arguments, parsed once for all its groups.
 *
 * The transition function's arguments are the state, then a row and a formula or a label and an
 * array, then perhaps options, then in the array form perhaps a weight.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/encoding.h"
#include "call/calls.h"
#include "call/site.h"
#include "host/progress.h"

/* The positions of the transition function's arguments. */
#define ARG_ROW 1
#define ARG_FORMULA 2
#define ARG_LABEL 1
#define ARG_FEATURES 2
#define ARG_OPTIONS 3
#define ARG_WEIGHT 4

/*
 * Reading the clock for every row would slow a narrow fit, and progress notices are seconds apart.
 */
#define ROWS_BETWEEN_CLOCK_READINGS 4096

/* The arguments that must not change within a group, and the type of its rows. */
typedef struct Request
{
	const text *formula;  /* NULL in the array form */
	const Jsonb *options; /* NULL if there are none */
	const Family *family;
	Oid row_type;
	int32 row_typmod;
} Request;

/* A request, parsed, with a coder for its rows.  All the groups that make the request share it. */
typedef struct Setup
{
	Request request;
	const Spec *spec;
	Coder *coder;
} Setup;

/* An entry of Site.other_setups: the setups whose formula and options have one hash. */
typedef struct SetupEntry
{
	uint32 hash;
	List *setups;
} SetupEntry;

/* What one call of an aggregate keeps for all its groups. */
typedef struct Site
{
	MemoryContext context;	   /* the query's */
	bool constant;			   /* the formula and the options are the same in every row */
	bool features_are_literal; /* the array is a quoted literal, which arrives as a C string */
	Window *window;			   /* NULL unless the aggregate is a window function */
	TimestampTz started;
	int64 nrows;		/* read so far, for progress notices */
	Setup *first_setup; /* nearly always the only one */
	HTAB *other_setups; /* of SetupEntry; NULL until it is needed */
} Site;

static Site *
create_site(FunctionCallInfo fcinfo, const SiteKind *kind)
{
	MemoryContext context = aggregate_query_context(fcinfo);
	Site *site = MemoryContextAllocZero(context, sizeof(Site));

	site->context = context;
	site->constant =
		(kind->array_form || aggregate_argument_is_constant(fcinfo, ARG_FORMULA)) &&
		(PG_NARGS() <= ARG_OPTIONS || aggregate_argument_is_constant(fcinfo, ARG_OPTIONS));
	site->features_are_literal =
		kind->array_form && call_argument_type(fcinfo->flinfo, ARG_FEATURES) == UNKNOWNOID;
	site->window = window_create(fcinfo);
	site->started = GetCurrentTimestamp();
	return site;
}

/*
 * Return the call's site, creating it on first use, and cache it in fn_extra.  The groups' states
 * point to its setups, so it must last as long as the query, which fn_mcxt may not: see calls.c.
 */
static pg_noinline Site *
find_site(FunctionCallInfo fcinfo, const SiteKind *kind)
{
	void **site = aggregate_cache(fcinfo);

	if (!*site)
		*site = create_site(fcinfo, kind);
	return fcinfo->flinfo->fn_extra = *site;
}

/*
 * Return the declared type of the row argument, for a NULL row, which does not carry its type.
 * That is RECORDOID if the type is anonymous, or if the caller does not tell it.
 */
static Oid
type_of_null_row(FunctionCallInfo fcinfo)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, ARG_ROW);

	return OidIsValid(type) ? getBaseType(type) : RECORDOID;
}

/*
 * Return the request in the current arguments, to which it points.  "row" is the row argument; it
 * is NULL for a NULL row, and in the array form.
 */
static Request
read_request(FunctionCallInfo fcinfo, const SiteKind *kind, HeapTupleHeader row)
{
	Request request = {.family = kind->family};

	if (PG_NARGS() > ARG_OPTIONS && !PG_ARGISNULL(ARG_OPTIONS))
		request.options = PG_GETARG_JSONB_P(ARG_OPTIONS);
	if (kind->array_form)
		return request;

	if (PG_ARGISNULL(ARG_FORMULA))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("formula must not be NULL"),
				errhint("Write it as in 'label ~ a + b'."));
	request.formula = PG_GETARG_TEXT_PP(ARG_FORMULA);
	request.row_type = row ? HeapTupleHeaderGetTypeId(row) : type_of_null_row(fcinfo);
	request.row_typmod = row ? HeapTupleHeaderGetTypMod(row) : -1;
	return request;
}

/* Do two detoasted values, either of which may be NULL, have the same bytes? */
static bool
same_contents(const void *a, const void *b)
{
	if (!a || !b)
		return a == b;
	return VARSIZE_ANY_EXHDR(a) == VARSIZE_ANY_EXHDR(b) &&
		   memcmp(VARDATA_ANY(a), VARDATA_ANY(b), VARSIZE_ANY_EXHDR(a)) == 0;
}

static bool
same_request(const Request *a, const Request *b)
{
	return a->family == b->family && a->row_type == b->row_type && a->row_typmod == b->row_typmod &&
		   same_contents(a->formula, b->formula) && same_contents(a->options, b->options);
}

static uint32
hash_contents(const void *value)
{
	return value ? hash_bytes((const unsigned char *) VARDATA_ANY(value),
							  (int) VARSIZE_ANY_EXHDR(value))
				 : 0;
}

/* Describe the array form's arguments as the columns of a row. */
static Columns
array_form_columns(FunctionCallInfo fcinfo, const Site *site)
{
	Columns columns = {PG_NARGS() > ARG_WEIGHT ? 3 : 2, palloc(3 * sizeof(Column))};
	Oid features = site->features_are_literal ? FLOAT8ARRAYOID
											  : call_argument_type(fcinfo->flinfo, ARG_FEATURES);

	/* In the order of the formula's variables. */
	columns.items[0] = column_of_type(ARRAY_FORM_FEATURES, features, ARG_FEATURES);
	columns.items[1] =
		column_of_type(ARRAY_FORM_LABEL, call_argument_type(fcinfo->flinfo, ARG_LABEL), ARG_LABEL);
	columns.items[2] = column_of_type(ARRAY_FORM_WEIGHT, FLOAT8OID, ARG_WEIGHT);
	if (columns.items[0].kind != KIND_ARRAY)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("features must be an array of numbers, not type %s", format_type_be(features)),
			errhint(
				"Pass a label and an array, as in (y, ARRAY[x]), or a row and a formula, as in (t.*, 'y ~ x')."));
	return columns;
}

/* Parse a request into a setup in the site's memory.  A bad formula or option is an error. */
static Setup *
create_setup(FunctionCallInfo fcinfo, const SiteKind *kind, const Request *request)
{
	const Site *site = fcinfo->flinfo->fn_extra;
	const char *formula = request->formula ? text_to_cstring(request->formula) : NULL;
	MemoryContext caller = MemoryContextSwitchTo(site->context);
	Setup *setup = palloc(sizeof(Setup));
	Columns columns = kind->array_form ? array_form_columns(fcinfo, site)
									   : columns_of_row(request->row_type, request->row_typmod);

	setup->request = *request;
	if (formula)
		setup->request.formula = cstring_to_text(formula);
	if (formula && kind->formula_is_utf8)
		formula = pg_any_to_server(formula, (int) strlen(formula), portable_encoding());
	setup->spec = spec_create(kind->family, formula, request->options, columns);
	if (request->options)
		setup->request.options = DatumGetJsonbPCopy(PointerGetDatum(request->options));
	setup->coder = spec_create_coder(setup->spec);
	for (int v = 0; kind->array_form && v < columns.count; v++)
		reader_bind(setup->coder->reader, v, &columns.items[v]);
	MemoryContextSwitchTo(caller);
	return setup;
}

/*
 * Return the setup for a request, creating it if it is new.  The groups nearly always share one,
 * but each may have its own formula or options.
 */
static Setup *
find_setup(FunctionCallInfo fcinfo, const SiteKind *kind, const Request *request)
{
	Site *site = fcinfo->flinfo->fn_extra;
	HASHCTL control = {
		.keysize = sizeof(uint32), .entrysize = sizeof(SetupEntry), .hcxt = site->context};
	MemoryContext caller;
	SetupEntry *entry;
	ListCell *cell;
	Setup *setup;
	uint32 hash;
	bool found;

	if (!site->first_setup)
		site->first_setup = create_setup(fcinfo, kind, request);
	if (same_request(&site->first_setup->request, request))
		return site->first_setup;

	if (!site->other_setups)
		site->other_setups =
			hash_create("pgfit setups", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	hash = hash_combine(hash_contents(request->formula), hash_contents(request->options));
	entry = hash_search(site->other_setups, &hash, HASH_ENTER, &found);
	if (!found)
		entry->setups = NIL;
	foreach (cell, entry->setups)
	{
		if (same_request(&((Setup *) lfirst(cell))->request, request))
			return lfirst(cell);
	}
	setup = create_setup(fcinfo, kind, request);
	caller = MemoryContextSwitchTo(site->context);
	entry->setups = lappend(entry->setups, setup);
	MemoryContextSwitchTo(caller);
	return setup;
}

/* Give a group its setup and its spec, if the current row tells enough to choose them. */
static pg_noinline void
start_group(Training *training, FunctionCallInfo fcinfo, const SiteKind *kind, HeapTupleHeader row)
{
	Request request = read_request(fcinfo, kind, row);

	/* A NULL of an anonymous row type tells nothing about its columns. */
	if (request.row_type == RECORDOID && !row)
		return;
	training->setup = find_setup(fcinfo, kind, &request);
	accumulator_set_spec(&training->accumulator, training->setup->spec);
	if (kind->start)
		kind->start(training, fcinfo);
	if (training->window)
		window_begin_rows(training->window, &training->accumulator, training->setup->coder);
}

/* Raise an error if the current row's formula or options differ from those of its group. */
static pg_noinline void
check_request(const Setup *setup, FunctionCallInfo fcinfo, const SiteKind *kind,
			  HeapTupleHeader row)
{
	Request request = read_request(fcinfo, kind, row);

	if (!same_contents(request.formula, setup->request.formula) ||
		!same_contents(request.options, setup->request.options))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("formula and options must be the same for all rows of a group"),
				errhint("Add them to GROUP BY."));
}

/* Batch.read for the array form, where the batch's one row is the call's arguments. */
static inline void
read_arguments(void *call, Reader *reader, int row pg_attribute_unused())
{
	FunctionCallInfo fcinfo = call;
	const Site *site = fcinfo->flinfo->fn_extra;

	for (int v = 0; v < reader->nvariables; v++)
	{
		int position = reader->bindings[v].position;
		Datum value = PG_GETARG_DATUM(position);

		if (unlikely(site->features_are_literal) && v == 0 && !PG_ARGISNULL(position))
			value = OidInputFunctionCall(F_ARRAY_IN, DatumGetCString(value), FLOAT8OID, -1);
		reader_read_datum(reader, v, value, PG_ARGISNULL(position));
	}
}

/* Batch.read for the row form, where the batch's one row is a composite value. */
static inline void
read_record(void *record, Reader *reader, int row pg_attribute_unused())
{
	reader_read_row(reader, record);
}

/* Treat a NULL record as a row whose label is missing: skip it, or raise the error for that. */
static void
skip_null_row(Training *training)
{
	const Setup *setup = training->setup;
	Frame *frame = window_admit_row(training->window);

	if (setup && setup->spec->options.nulls == NULLS_ERROR)
		report_missing(setup->coder->reader, setup->spec->formula.ninputs);
	if (frame)
		frame_add_row(frame, (Batch){0});
	else
		training->accumulator.totals.nskipped++;
}

/* This is inlined so that the batch's "read" is too. */
static pg_attribute_always_inline void
add_batch(const Site *site, Training *training, Batch batch)
{
	Frame *frame = window_admit_row(site->window);

	if (frame)
		frame_add_row(frame, batch);
	else
		accumulator_add(&training->accumulator, training->setup->spec, batch);
}

/*
 * Allocate a group's state, without rows, in "context".  "size" is that of a Training, or of a
 * larger struct that starts with one; the rest of that is zeroed.
 */
Training *
training_create(Size size, MemoryContext context, TimestampTz started)
{
	Training *training = MemoryContextAllocZero(context, size);

	Assert(size >= sizeof(Training));
	accumulator_init(&training->accumulator, context, started);
	return training;
}

/* Return an accumulator that has the state's rows, for a final function. */
Accumulator *
training_accumulator(Training *training)
{
	return training->window ? window_accumulator(training->window, &training->accumulator)
							: &training->accumulator;
}

/*
 * Do the work of a training aggregate's transition function: add the row in the call's arguments to
 * its group.  Returns the group's state, which is created if argument 0 is NULL.  This takes
 * fn_extra for its own use.
 */
Training *
site_add_row(FunctionCallInfo fcinfo, const SiteKind *kind)
{
	Site *site = fcinfo->flinfo->fn_extra ? fcinfo->flinfo->fn_extra : find_site(fcinfo, kind);
	Training *training = (Training *) PG_GETARG_POINTER(0);
	HeapTupleHeader row =
		kind->array_form || PG_ARGISNULL(ARG_ROW) ? NULL : PG_GETARG_HEAPTUPLEHEADER(ARG_ROW);
	const Setup *setup;

	if (unlikely(PG_ARGISNULL(0)))
	{
		training = training_create(sizeof(Training), aggregate_context(fcinfo), site->started);
		training->window = window_begin_state(site->window);
	}
	if (unlikely(!training->setup))
		start_group(training, fcinfo, kind, row);
	else if (!site->constant)
		check_request(training->setup, fcinfo, kind, row);
	if (unlikely(++site->nrows % ROWS_BETWEEN_CLOCK_READINGS == 0))
		progress_reading(site->started, site->nrows);

	setup = training->setup;
	if (kind->array_form)
		add_batch(site, training, (Batch){setup->coder, 1, read_arguments, fcinfo, NULL});
	else if (row)
		add_batch(site, training, (Batch){setup->coder, 1, read_record, row, NULL});
	else
		skip_null_row(training);
	return training;
}
