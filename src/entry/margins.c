/*
 * margins.c
 *	  The aggregates that average a model's marginal effects.
 *
 * A final function gets only the state, so the state holds the model as well as the sums.  In a
 * parallel plan each process sends the leader both.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "call/calls.h"
#include "call/partial_states.h"
#include "call/results.h"
#include "evaluate/row_counts.h"
#include "infer/coefficients.h"
#include "infer/distributions.h"
#include "infer/margins.h"
#include "model/fingerprint.h"

PG_FUNCTION_INFO_V1(margins_transition);
PG_FUNCTION_INFO_V1(margins_serialize);
PG_FUNCTION_INFO_V1(margins_combine);
PG_FUNCTION_INFO_V1(margins_final);

#define ARG_MODEL 1
#define ARG_DATA 2

/* A model, decoded for the groups that use it. */
typedef struct HeldModel
{
	HeapTupleHeader value;
	Fingerprint *fingerprint;
	const Model *model;
	MarginPlan *plan;
	Scorer *scorer; /* NULL until a row is to be read */
} HeldModel;

/* What one call of an aggregate keeps for all its groups. */
typedef struct MarginsSite
{
	bool model_is_constant;
	bool sends_to_leader; /* this is a parallel worker, and the aggregate is partial */
	Oid data_type;
	HeldModel *first; /* nearly always the only one.  Any other lasts only as long as its group */
} MarginsSite;

/* The state of one group, from its first row that has a model. */
typedef struct MarginsState
{
	HeldModel *held;
	RowCounts rows;
	UnseenRows unseen;
	double sums[FLEXIBLE_ARRAY_MEMBER];
} MarginsState;

static MarginsSite *
find_site(FunctionCallInfo fcinfo)
{
	void **site = aggregate_cache(fcinfo);

	if (!*site)
		*site = MemoryContextAllocZero(aggregate_query_context(fcinfo), sizeof(MarginsSite));
	return *site;
}

static HeldModel *
hold_model(const struct varlena *subject, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	HeldModel *held = palloc0(sizeof(HeldModel));
	ModelFields fields;

	held->value = DatumGetHeapTupleHeaderCopy(PointerGetDatum(subject));
	model_take_apart(held->value, &fields);
	held->fingerprint = fingerprint_create(subject, held->value, &fields, true);
	held->model = model_read_fields(&fields, true, NULL);
	held->plan = margin_plan_create(held->model);
	MemoryContextSwitchTo(caller);
	return held;
}

static Size
sums_bytes(const HeldModel *held)
{
	return margin_plan_count_sums(held->plan) * sizeof(double);
}

static MarginsState *
create_state(FunctionCallInfo fcinfo, Datum model)
{
	MarginsSite *site = find_site(fcinfo);
	const struct varlena *subject = fingerprint_subject(model);
	MemoryContext context = aggregate_context(fcinfo);
	MarginsState *state;
	HeldModel *held;

	if (!site->first)
		held = site->first = hold_model(subject, aggregate_query_context(fcinfo));
	else if (site->model_is_constant || fingerprint_matches(site->first->fingerprint, subject))
		held = site->first;
	else
		held = hold_model(subject, context);
	state = MemoryContextAllocZero(context, offsetof(MarginsState, sums) + sums_bytes(held));
	state->held = held;
	return state;
}

/* A fingerprint may fail to match an equal model that is stored elsewhere, so compare those too. */
static void
check_same_model(const HeldModel *held, Datum model)
{
	const struct varlena *subject = fingerprint_subject(model);
	HeapTupleHeader value;

	if (fingerprint_matches(held->fingerprint, subject))
		return;
	value = DatumGetHeapTupleHeader(PointerGetDatum(subject));
	if (VARSIZE(value) != VARSIZE(held->value) || value->t_hoff != held->value->t_hoff ||
		memcmp((char *) value + value->t_hoff, (char *) held->value + value->t_hoff,
			   VARSIZE(value) - value->t_hoff) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the model must be the same for all rows of a group"),
				errhint("Add the key of the models to GROUP BY."));
}

/* Rows are weighed as in an evaluation, so under cbind() their counts are read too. */
static pg_noinline void
create_scorer(HeldModel *held, Oid type)
{
	MemoryContext context = GetMemoryChunkContext(held);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Input *input = input_describe(type, context);

	input->with_label = held->model->design.spec->formula.has_counts;
	input->with_weight = true;
	held->scorer = scorer_create(held->model, input, NULL);
	MemoryContextSwitchTo(caller);
}

/* The transition function.  A row that has no model, no score or no weight is skipped. */
Datum
margins_transition(PG_FUNCTION_ARGS)
{
	MarginsState *state = PG_ARGISNULL(0) ? NULL : (MarginsState *) PG_GETARG_POINTER(0);
	MarginsSite *site = fcinfo->flinfo->fn_extra;
	Scorer *scorer;

	if (unlikely(!site))
	{
		site = fcinfo->flinfo->fn_extra = find_site(fcinfo);
		site->model_is_constant = aggregate_argument_is_constant(fcinfo, ARG_MODEL);
		site->sends_to_leader = aggregate_sends_to_leader(fcinfo);
		site->data_type = call_argument_type(fcinfo->flinfo, ARG_DATA);
	}
	if (PG_ARGISNULL(ARG_MODEL) || PG_ARGISNULL(ARG_DATA))
	{
		fcinfo->isnull = !state;
		PG_RETURN_POINTER(state);
	}
	if (unlikely(!state))
		state = create_state(fcinfo, PG_GETARG_DATUM(ARG_MODEL));
	else if (!site->model_is_constant)
		check_same_model(state->held, PG_GETARG_DATUM(ARG_MODEL));
	if (unlikely(!state->held->scorer))
		create_scorer(state->held, site->data_type);

	scorer = state->held->scorer;
	if (model_has_estimates(scorer->model) && scorer_read(scorer, PG_GETARG_DATUM(ARG_DATA)) &&
		!(scorer->reads_counts && isnan(counts_trials(scorer->counts))))
		margins_add_row(state->held->plan, scorer, row_counts_measure(&state->rows, scorer),
						state->sums);
	else if (site->sends_to_leader)
		unseen_rows_keep(&state->unseen, GetMemoryChunkContext(state));
	PG_RETURN_POINTER(state);
}

/* The serial function: return a parcel of the model, the counts and the sums. */
Datum
margins_serialize(PG_FUNCTION_ARGS)
{
	const MarginsState *state = (MarginsState *) PG_GETARG_POINTER(0);
	ParcelWriter *parcel = aggregate_parcel_writer(fcinfo);
	Size model_size = VARSIZE(state->held->value);

	parcel_put(parcel, &model_size, sizeof(Size));
	parcel_put(parcel, state->held->value, model_size);
	parcel_put(parcel, &state->rows, sizeof(RowCounts));
	parcel_put(parcel, state->sums, sums_bytes(state->held));
	unseen_rows_send(&state->unseen, parcel);
	PG_RETURN_BYTEA_P(parcel_end(parcel));
}

/* Return a palloc'd copy of a parcel's next bytes. */
static void *
take_bytes(ParcelReader *parcel, Size size)
{
	void *bytes = palloc_extended(size, MCXT_ALLOC_HUGE);

	parcel_get(parcel, bytes, size);
	return bytes;
}

/* The combine function: add a parcel to the state.  It is NULL if its process had no rows. */
Datum
margins_combine(PG_FUNCTION_ARGS)
{
	MarginsState *state = PG_ARGISNULL(0) ? NULL : (MarginsState *) PG_GETARG_POINTER(0);
	ParcelReader *parcel;
	Size model_size;
	Datum model;
	const double *sums;

	if (PG_ARGISNULL(1))
	{
		fcinfo->isnull = !state;
		PG_RETURN_POINTER(state);
	}
	parcel = parcel_open((const bytea *) PG_GETARG_POINTER(1));
	parcel_get(parcel, &model_size, sizeof(Size));
	model = PointerGetDatum(take_bytes(parcel, model_size));
	if (state)
		check_same_model(state->held, model);
	else
		state = create_state(fcinfo, model);
	row_counts_merge(&state->rows, take_bytes(parcel, sizeof(RowCounts)));
	sums = take_bytes(parcel, sums_bytes(state->held));
	for (Size i = 0; i < margin_plan_count_sums(state->held->plan); i++)
		state->sums[i] += sums[i];
	unseen_rows_receive(parcel);
	parcel_close(parcel);
	PG_RETURN_POINTER(state);
}

static Datum
margin_as_datum(const Margin *margin, const Model *model, double critical_value,
				TupleDesc descriptor)
{
	Coefficient effect = {.estimate = margin->estimate, .std_err = margin->std_err};
	ResultRow row = {0};

	coefficient_test(&effect, model, critical_value);
	result_add_text(&row, margin->variable);
	result_add_text(&row, margin->level);
	result_add_text(&row, margin->reference);
	result_add_estimate(&row, &effect);
	return result_as_datum(&row, descriptor);
}

/* The final function: return an array of pgfit_margin, or NULL if no row had a score. */
Datum
margins_final(PG_FUNCTION_ARGS)
{
	const MarginsState *state = (MarginsState *) PG_GETARG_POINTER(0);
	Oid type = get_element_type(get_func_rettype(fcinfo->flinfo->fn_oid));
	const Model *model = state->held->model;
	double critical_value = t_critical_value(DEFAULT_CONFIDENCE_LEVEL, model->statistics.df_test);
	TupleDesc descriptor = lookup_rowtype_tupdesc_copy(type, -1);
	const Margin *margins;
	Datum *elements;
	int count;

	if (state->rows.measured == 0)
		PG_RETURN_NULL();
	margins = margins_average(state->held->plan, state->sums, &count);
	elements = palloc(count * sizeof(Datum));
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		elements[i] = margin_as_datum(&margins[i], model, critical_value, descriptor);
	}
	PG_RETURN_ARRAYTYPE_P(construct_array(elements, count, type, -1, false, TYPALIGN_DOUBLE));
}
