/*
 * state.c
 *	  The state of one group's fit, while its rows arrive.
 *
 * Every state starts as rows, since a few rows are smaller than their cross-products.  A logistic
 * fit must keep them.  A linear fit folds them away from time to time, unless an option needs them.
 */
#include "postgres.h"

#include <limits.h>

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "server/mix.h"
#include "server/notices.h"
#include "solve/kernels.h"
#include "solve/sums.h"
#include "train/impute.h"
#include "train/state.h"

#define LARGEST_WEIGHT 1e30
#define SMALLEST_WEIGHT 1e-30

/* A fold has a fixed cost, and rows that wait for one should stay in cache. */
#define FOLD_LEAST_BYTES 3072
#define FOLD_USUAL_BYTES (500 * 1024)
#define FOLD_CACHE_BYTES (4 * 1024 * 1024)
#define FOLD_CROWDED_BYTES ((Size) 16 * 1024 * 1024)

State *
state_create(MemoryContext context, TimestampTz started)
{
	State *state = MemoryContextAllocZero(context, sizeof(State));

	state->started = started;
	state->context = context;
	state->pool = pool_for(context);
	state->first_missing = INT_MAX;
	return state;
}

void
state_set_spec(State *state, const Spec *spec)
{
	state->spec = spec;
	state->folds =
		spec->options.fit.family == FAMILY_LINEAR && !options_needing_rows(&spec->options);
	encoder_init(&state->encoder, spec, state->context);
}

void
state_charge_dictionary(State *state)
{
	pool_charge(state->pool, (int64) (state->encoder.dictionary.bytes - state->charged_bytes));
	state->charged_bytes = state->encoder.dictionary.bytes;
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
	pool_charge(state->pool, (int64) ((count - old_count) * sizeof(double)));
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

/* Clusters are told apart by 64 bits, so that any number of them takes no memory. */
static uint64
cluster_key(const Reader *reader)
{
	const Formula *formula = reader->formula;
	const Category *category = &reader->categories[formula->cluster];
	const char *key;

	if (category->form != CATEGORY_TEXT)
		return (uint64) category->integer;
	key = level_key(pnstrdup(category->text, category->length), reader->rules);
	return hash_bytes_extended((const unsigned char *) key, (int) strlen(key), 0);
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
	state->first_missing = Min(state->first_missing, first);
	return false;
}

static double
read_weight(const Reader *reader)
{
	const Formula *formula = reader->formula;
	double weight = reader->numbers[formula->weight];

	if (weight != 0 && !(weight >= SMALLEST_WEIGHT && weight <= LARGEST_WEIGHT))
		ereport(ERROR,
				errcode(weight < 0 ? ERRCODE_INVALID_PARAMETER_VALUE
								   : ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("column \"%s\" contains the weight %s",
					   formula->variables[formula->weight].name, double_text(weight)),
				errhint("A weight must be 0, or from %g to %g.", SMALLEST_WEIGHT, LARGEST_WEIGHT));
	return weight;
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
void
state_settle(State *state)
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

/* Take in the row just read.  "spellings" is scratch space, by variable. */
void
state_add_row(State *state, Reader *reader, Spelling **spellings)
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

	row.weight = formula->weight < 0 ? 1 : read_weight(reader);
	if (row.weight == 0)
		return;
	state->nrows++;
	state->weight += row.weight;
	if (row.weight != 1 && !spec->options.fit.frequency_weights)
		state->log_weights += log(row.weight);

	encoder_admit(&state->encoder, reader, spellings, row.weight);
	read_response(reader, spellings, &row);
	row.key = 0;
	if (formula->cluster >= 0)
		row.key = cluster_key(reader);
	else if (state->keeps_checksum || spec->options.fit.search != SEARCH_NONE)
	{
		row.key = hash_row(reader, spellings);
		state->checksum += mix_bytes(row.key, &row.weight, sizeof(row.weight));
	}

	if (spec->options.nulls == NULLS_IMPUTE)
		impute_keep_row(state, record_fields(spec), reader, spellings, &row);
	else
		state_add_encoded(state, reader, spellings, &row);
	if (unlikely(state->encoder.dictionary.bytes != state->charged_bytes))
		state_charge_dictionary(state);
	expect_plain_rows(state, reader);
}

void
state_report_skipped(const State *state, MemoryContext query_context)
{
	if (state->nskipped > 0 && notice_count(NOTICE_SKIPPED_ROWS, state->nskipped, query_context) &&
		state->first_missing != INT_MAX)
		notice_detail(NOTICE_SKIPPED_ROWS,
					  psprintf("Column \"%s\" is one that has missing values.",
							   state->spec->formula.variables[state->first_missing].name));
}
