/*
 * accumulator.c
 *	  The state of one group's fit, while its rows arrive.
 *
 * Every state starts as rows, since a few rows are smaller than their cross-products.  A logistic
 * fit must keep them.  A linear fit folds them away from time to time, unless an option needs them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/mix.h"
#include "base/notices.h"
#include "solve/kernels.h"
#include "solve/sums.h"
#include "train/backlog.h"
#include "train/impute.h"
#include "train/accumulator.h"

/* A fold has a fixed cost, and rows that wait for one should stay in cache. */
#define FOLD_LEAST_BYTES 3072
#define FOLD_USUAL_BYTES (500 * 1024)
#define FOLD_CACHE_BYTES (4 * 1024 * 1024)
#define FOLD_CROWDED_BYTES ((Size) 16 * 1024 * 1024)

/* This many groups never wait, so that a query with a few fits and no GROUP BY loses no time. */
#define EARLY_GROUPS 4

/* A backlog of this size is worth encoding, since its group is likely to be a large one. */
#define LONG_BACKLOG_BYTES (256 * 1024)

/*
 * This much of a group's memory is not pinned.  It is there from the group's first rows, so the
 * server sees it and keeps the number of groups within work_mem.
 */
#define SMALL_GROUP_BYTES 4096

State *
state_create(MemoryContext context, TimestampTz started)
{
	State *state = MemoryContextAllocZero(context, sizeof(State));

	state->started = started;
	state->context = context;
	state->pool = pool_for(context);
	state->is_early = state->pool->ngroups++ < EARLY_GROUPS;
	return state;
}

void
state_set_spec(State *state, const Spec *spec)
{
	state->spec = spec;
	state->folds =
		spec->options.fit.family == FAMILY_LINEAR && !options_needing_rows(&spec->options);
	state->waits = !state->is_early && (spec->formula.ncategorical > 0 ||
										spec->options.fit.family == FAMILY_MULTINOMIAL);
	encoder_init(&state->encoder, spec, state->context);
}

static inline Size
products_bytes(int order)
{
	return (2 * triangle(order) + order) * sizeof(double);
}

/*
 * Charge for the dictionary, and for cross-products of this order.  An early group's cross-products
 * are not pinned, since fitting it would take matrices of that size anyway.
 */
static void
charge_memory(State *state, int order)
{
	Size levels = state->encoder.dictionary.bytes;
	Size sums = products_bytes(order);
	Size pinned = Max(levels + (state->is_early ? 0 : sums), SMALL_GROUP_BYTES) - SMALL_GROUP_BYTES;
	int64 growth = (int64) (pinned - state->pinned_bytes);

	pool_charge(state->pool, (int64) (levels + sums - state->charged_bytes));
	state->charged_bytes = levels + sums;
	state->pinned_bytes = pinned;
	if (growth > 0)
		pool_pin(state->pool, growth,
				 (state->is_early || levels > sums) && state->encoder.last_grown
					 ? state->encoder.last_grown->name
					 : NULL);
}

/* To be called when the dictionary may have grown.  Raises an error if it does not fit. */
void
state_charge_memory(State *state)
{
	if (state->encoder.dictionary.bytes + products_bytes(state->products.order) !=
		state->charged_bytes)
		charge_memory(state, state->products.order);
}

static double *
extend(State *state, double *old, Size old_count, Size count)
{
	MemoryContext caller = MemoryContextSwitchTo(state->context);
	double *values = ALLOCATE(double, count);

	MemoryContextSwitchTo(caller);
	if (old)
	{
		memcpy(values, old, old_count * sizeof(double));
		pfree(old);
	}
	return values;
}

/* Make room in the cross-products for all the features so far. */
void
state_grow_products(State *state)
{
	Symmetric *products = &state->products;
	int order = state->encoder.nfeatures;

	if (order == products->order)
		return;
	charge_memory(state, order);
	products->hi = extend(state, products->hi, triangle(products->order), triangle(order));
	products->lo = extend(state, products->lo, triangle(products->order), triangle(order));
	state->peaks = extend(state, state->peaks, products->order, order);
	products->order = order;
}

static void
add_unfolded(State *state, const int *column_of, Symmetric *products, double *peaks)
{
	if (state->rows.store.nrows > 0)
		sums_add_rows(store_reader(&state->rows.store), state->encoder.nfeatures, column_of,
					  products, peaks, &state->needs_precision);
}

/*
 * Add the cross-products of all the rows, folded or not, with each feature going to the column
 * given.  NULL keeps them by feature.
 */
void
state_add_products(State *state, const int *column_of, Symmetric *products, double *peaks)
{
	symmetric_add(products, &state->products, column_of);
	for (int feature = 0; feature < state->products.order; feature++)
	{
		int column = column_of ? column_of[feature] : feature;

		if (column >= 0)
			peaks[column] = state->peaks[feature];
	}
	add_unfolded(state, column_of, products, peaks);
}

static inline bool
fold_is_due(const State *state)
{
	int64 bytes = store_bytes(&state->rows.store);
	int64 products = (int64) (2 * sizeof(double) * triangle(state->encoder.nfeatures));
	int64 usual = Max(Max(FOLD_USUAL_BYTES, 4 * products), Min(24 * products, FOLD_CACHE_BYTES));

	if (bytes < Max(2 * products, FOLD_LEAST_BYTES))
		return false;

	/* Rows can spill and cross-products cannot, so when those have no room the rows are kept. */
	if (!state->is_early && products > SMALL_GROUP_BYTES &&
		state->encoder.nfeatures > state->products.order &&
		!budget_can_pin(products_bytes(state->encoder.nfeatures) -
						products_bytes(state->products.order)))
		return false;

	/* Fold sooner if memory is short, or if other groups hold much of it. */
	return bytes >= usual ||
		   budget_used() > Min(FOLD_CROWDED_BYTES + (Size) (usual + products), budget_limit() / 2);
}

static void
fold(State *state)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit fold", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	state_grow_products(state);
	add_unfolded(state, NULL, &state->products, state->peaks);
	store_clear(&state->rows.store);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/*
 * A hash of the row's values, the same in any order of rows.  It leaves the weight out, so that a
 * row with a count sorts where its repetitions would.
 */
static uint64
hash_row(const Reader *reader, Spelling *const *spellings)
{
	const Formula *formula = reader->formula;
	uint64 hash = mix_bytes(0, reader->numbers, (formula->ninputs + 1) * sizeof(double));

	for (int i = 0; i < formula->narrays; i++)
	{
		const Elements *array = &reader->arrays[formula->arrays[i]];

		if (array->values)
			hash = mix_bytes(hash, array->values, array->count * sizeof(double));
	}
	for (int i = 0; i < formula->ncategorical; i++)
		hash = mix_word(hash, spellings[formula->categorical[i]]->level->hash);
	if (formula_label(formula)->categorical)
		hash = mix_word(hash, spellings[formula->ninputs]->level->hash);
	return mix_word(hash, 0);
}

/* Count skipped rows in which a variable was missing. */
void
state_count_missing(State *state, int variable, int64 count)
{
	if (!state->nmissing)
		state->nmissing = dictionary_allocate(&state->encoder.dictionary,
											  state->spec->formula.nvariables * sizeof(int64));
	state->nmissing[variable] += count;
}

/* Apply the rule for missing values.  Returns false if the row is to be skipped. */
static pg_noinline bool
accept_missing(State *state, const Reader *reader)
{
	const Formula *formula = reader->formula;
	NullRule rule = state->spec->options.nulls;
	int first = reader_first_missing(reader, rule == NULLS_IMPUTE ? formula->npredictors : 0);

	if (rule == NULLS_ERROR)
		report_missing(reader, first);
	if (first < 0)
		return true;
	state->nskipped++;
	for (int v = first; v < formula->nvariables; v++)
	{
		if (reader->missing[v])
			state_count_missing(state, v, 1);
	}
	return false;
}

static inline void
read_response(const Reader *reader, Spelling *const *spellings, Row *row)
{
	const Formula *formula = reader->formula;
	int label = formula->ninputs;

	row->offset = reader_offset(reader);
	if (formula->variables[label].categorical)
		row->response = spellings[label]->code;
	else
		row->response = reader->numbers[label] - row->offset;
	if (unlikely(!(fabs(row->response) + fabs(row->offset) <= LARGEST_MAGNITUDE)))
		reader_check_range(reader, LARGEST_MAGNITUDE);
}

static RecordFields
record_fields(const Spec *spec)
{
	const Formula *formula = &spec->formula;

	return (RecordFields){.weight = formula->weight >= 0,
						  .offset = formula->ninputs > formula->npredictors &&
									formula_label(formula)->categorical,
						  .key = formula->cluster >= 0 || spec->options.fit.search != SEARCH_NONE};
}

/* Keep a row that has no missing values and whose other fields are set. */
void
state_add_encoded(State *state, const Reader *reader, Spelling *const *spellings, Row *row)
{
	Encoder *encoder = &state->encoder;

	if (unlikely(!state->rows.store.pool))
	{
		encoder_count_numbers(encoder);
		packer_init(&state->rows, state->pool, record_fields(state->spec), encoder->nnumbers,
					reader->formula->ncategorical_effects > 0);
	}
	if (state->folds && fold_is_due(state))
		fold(state);
	encoder_encode(encoder, reader, spellings, row);
	packer_append(&state->rows, row);
}

/* Bring the counts up to date with the plain rows. */
static void
count_plain_rows(State *state)
{
	store_close_lane(&state->rows.store);
	for (int k = 0; k < 2; k++)
	{
		Spelling *label = state->encoder.binary_labels[k];

		state->nrows += state->uncounted[k];
		state->weight += (double) state->uncounted[k];
		if (label)
		{
			label->count += state->uncounted[k];
			label->weight += (double) state->uncounted[k];
		}
		state->uncounted[k] = 0;
	}
}

/* Prepare for state_add_plain_row(), if the row just added suggests that it would succeed. */
static void
expect_plain_rows(State *state, const Reader *reader)
{
	const Formula *formula = reader->formula;
	int label = formula->ninputs;

	if (formula->ncategorical > 0 || label > formula->npredictors || state->keeps_checksum ||
		!(formula->numbers_are_scalars || formula->numbers_are_array) ||
		(formula->variables[label].categorical && !category_is_binary(&reader->categories[label])))
		return;
	for (int k = 0; k < 2; k++)
	{
		const Spelling *spelling = state->encoder.binary_labels[k];

		state->binary_codes[k] = (int16) (spelling ? spelling->code : -1);
	}
	store_open_lane(&state->rows.store);
}

static void
encode_row(State *state, Reader *reader, Spelling **spellings)
{
	const Spec *spec = state->spec;
	const Formula *formula = &spec->formula;
	Row row;

	store_close_lane(&state->rows.store);
	encoder_look_up(&state->encoder, reader, spellings);
	if (formula->cluster >= 0 && !reader->missing[formula->cluster] &&
		category_is_missing(&reader->categories[formula->cluster],
							&formula->variables[formula->cluster], reader->rules))
		reader_set_missing(reader, formula->cluster);
	if (unlikely(reader->nmissing > 0) && !accept_missing(state, reader))
		return;

	row.weight = formula->weight < 0 ? 1 : reader_weight(reader);
	if (row.weight == 0)
		return;
	state->nrows++;
	state->weight += row.weight;
	if (row.weight != 1)
	{
		state->has_fractional_weights |= row.weight != rint(row.weight);
		if (!spec->options.fit.frequency_weights)
			state->log_weights += log(row.weight);
	}

	encoder_admit(&state->encoder, reader, spellings, row.weight);
	read_response(reader, spellings, &row);
	row.key = 0;
	if (formula->cluster >= 0)
		row.key = cluster_key(&state->cluster_ids, state->pool, reader, &spec->options);
	else if (state->keeps_checksum || spec->options.fit.search != SEARCH_NONE)
	{
		row.key = hash_row(reader, spellings);
		state->checksum += mix_bytes(row.key, &row.weight, sizeof(row.weight));
	}

	if (spec->options.nulls == NULLS_IMPUTE)
		impute_keep_row(state, record_fields(spec), reader, spellings, &row);
	else
		state_add_encoded(state, reader, spellings, &row);
	state_charge_memory(state);
	expect_plain_rows(state, reader);
}

typedef struct Replay
{
	State *state;
	Spelling **spellings;
} Replay;

static void
encode_replayed_row(Reader *reader, void *argument)
{
	Replay *replay = argument;

	encode_row(replay->state, reader, replay->spellings);
}

/* Encode the rows of a backlog into a state, which may be the backlog's own. */
static void
encode_backlog(State *state, Spool *backlog)
{
	const Spec *spec = state->spec;
	Replay replay = {state, palloc(spec->formula.nvariables * sizeof(Spelling *))};

	backlog_replay(backlog, reader_create(&spec->formula, &spec->options.text), encode_replayed_row,
				   &replay);
}

/* Take in the row just read.  "spellings" is scratch space, by variable. */
void
state_add_row(State *state, Reader *reader, Spelling **spellings)
{
	if (!state->waits)
	{
		encode_row(state, reader, spellings);
		return;
	}
	if (!state->backlog)
		state->backlog = spool_create(state->pool);
	backlog_add(state->backlog, reader);

	/* Only a fit that folds gains by encoding early: from then on it need not keep its rows. */
	if (state->folds && store_bytes(&state->backlog->words) > LONG_BACKLOG_BYTES &&
		budget_can_pin(0))
	{
		state->waits = false;
		encode_backlog(state, state->backlog);
		store_clear(&state->backlog->words);
	}
}

/*
 * A state that has encoded and counted all the group's rows.  This is the state itself or, if its
 * rows are waiting, a new one in the current memory context.
 */
State *
state_caught_up(State *state)
{
	if (state->waits && state->backlog)
	{
		State *waiting = state;

		state = state_create(CurrentMemoryContext, waiting->started);
		state_set_spec(state, waiting->spec);
		state->nskipped = waiting->nskipped;
		encode_backlog(state, waiting->backlog);
	}
	count_plain_rows(state);
	return state;
}

/* The variable that was missing in the most skipped rows, or -1 if only NULL records were skipped.
 */
static int
most_often_missing(const State *state)
{
	int most = 0;

	if (!state->nmissing)
		return -1;
	for (int v = 1; v < state->spec->formula.nvariables; v++)
	{
		if (state->nmissing[v] > state->nmissing[most])
			most = v;
	}
	return most;
}

/* Count the notice about skipped rows.  The state must have caught up. */
void
state_report_skipped(const State *state)
{
	int v = most_often_missing(state);

	if (state->nskipped == 0 || !notice_count(NOTICE_SKIPPED_ROWS, state->nskipped) || v < 0)
		return;
	notice_explain(
		NOTICE_SKIPPED_ROWS,
		psprintf("Column \"%s\" is missing most often.", state->spec->formula.variables[v].name),
		v < state->spec->formula.npredictors
			? "To use these rows, leave the column out, fill it in, or train with the option \"nulls\" set to \"impute\"."
			: "It is not a predictor, so it cannot be imputed. Fill it in, or filter these rows out.");
}
