/*
 * partial.c
 *	  The aggregates that make and merge partials, and their use for parallel linear fits.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "call/calls.h"
#include "call/site.h"
#include "solve/family/table.h"
#include "train/partial.h"

PG_FUNCTION_INFO_V1(accumulate_row_transition);
PG_FUNCTION_INFO_V1(accumulate_array_transition);
PG_FUNCTION_INFO_V1(accumulate_final);
PG_FUNCTION_INFO_V1(merge_transition);
PG_FUNCTION_INFO_V1(partial_serialize);
PG_FUNCTION_INFO_V1(partial_deserialize);

/*
 * Refuse a fit that cross-products do not determine; "use" names the caller in the error.  Sharded
 * fits use partials too, but accept any family, since they can go back to the rows for passes.
 */
static void
require_cross_products(const Spec *spec, const char *use)
{
	const Family *family = spec->options.fit.family;

	if (!family->least_squares)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a %s fit cannot be used in %s", family->name, use),
				errdetail("It needs several passes over the rows."),
				errhint("Use linreg_fit, or linreg_fit_sharded if the rows are on shards."));
	partial_require_options(spec, use);
}

static void
start_accumulating(Training *training, FunctionCallInfo fcinfo pg_attribute_unused())
{
	require_cross_products(training->accumulator.spec, "linreg_accumulate");
	accumulator_require_products(&training->accumulator);
}

/* The transition function of linreg_accumulate(row, formula [, options]). */
Datum
accumulate_row_transition(PG_FUNCTION_ARGS)
{
	static const SiteKind kind = {.family = &family_linear, .start = start_accumulating};

	PG_RETURN_POINTER(site_add_row(fcinfo, &kind));
}

/* The transition function of linreg_accumulate(label, features [, options [, weight]]). */
Datum
accumulate_array_transition(PG_FUNCTION_ARGS)
{
	static const SiteKind kind = {
		.family = &family_linear, .array_form = true, .start = start_accumulating};

	PG_RETURN_POINTER(site_add_row(fcinfo, &kind));
}

/* The final function of linreg_accumulate.  Returns the partial, and leaves the state usable. */
Datum
accumulate_final(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(partial_write(training_accumulator((Training *) PG_GETARG_POINTER(0)), true));
}

/* The serial function, by which a parallel worker sends its state as a partial. */
Datum
partial_serialize(PG_FUNCTION_ARGS)
{
	Accumulator *accumulator = &((Training *) PG_GETARG_POINTER(0))->accumulator;

	/* We keep fits that need rows out of the server's parallel plans, but not an extension's. */
	if (accumulator->spec)
		require_cross_products(accumulator->spec, "partial aggregation");
	PG_RETURN_BYTEA_P(partial_write(accumulator, false));
}

/*
 * The deserial function.  It returns the partial itself, which merge_transition() takes: building a
 * state only to merge it would gain nothing.
 */
Datum
partial_deserialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_PP(0));
}

/* What one call of linreg_merge, or of the combine function, keeps for all its groups. */
typedef struct MergeSite
{
	Merger *merger;
	Window *window; /* NULL unless the aggregate is a window function */
} MergeSite;

/*
 * Return the call's site, creating it on first use.  The states point to the specs that its merger
 * has parsed, so it must last as long as the query.
 */
static MergeSite *
find_merge_site(FunctionCallInfo fcinfo)
{
	void **cache = aggregate_cache(fcinfo);

	if (!*cache)
	{
		MemoryContext context = aggregate_query_context(fcinfo);
		MergeSite *site = MemoryContextAlloc(context, sizeof(MergeSite));

		*site = (MergeSite){merger_create(&family_linear, context), window_create(fcinfo)};
		*cache = site;
	}
	return fcinfo->flinfo->fn_extra = *cache;
}

/*
 * The transition function of linreg_merge, which adds a partial to the state and ignores a NULL.
 * It is also the combine function, since a deserialized state is a partial.
 */
Datum
merge_transition(PG_FUNCTION_ARGS)
{
	MergeSite *site = fcinfo->flinfo->fn_extra ? fcinfo->flinfo->fn_extra : find_merge_site(fcinfo);
	Training *training = (Training *) PG_GETARG_POINTER(0);
	const bytea *partial = PG_ARGISNULL(1) ? NULL : PG_GETARG_BYTEA_PP(1);
	Frame *frame;

	if (PG_ARGISNULL(0))
	{
		training =
			training_create(sizeof(Training), aggregate_context(fcinfo), GetCurrentTimestamp());
		training->window = window_begin_state(site->window);
		if (site->window)
			window_begin_partials(site->window, &training->accumulator, site->merger);
	}
	frame = window_admit_row(site->window);
	if (frame)
		frame_add_partial(frame, partial);
	else if (partial)
		partial_merge(site->merger, &training->accumulator, partial);
	PG_RETURN_POINTER(training);
}
