/*
 * impute.c
 *	  Putting the mean in place of missing numbers.
 *
 * The mean is known only at the end, and may be multiplied into interactions.  So the state keeps
 * its rows raw: each predictor's values or level code, as entries whose "feature" is the variable,
 * with NaN for what is missing.  The final function encodes them into a state of its own.
 */
#include "postgres.h"

#include "solve/dd.h"
#include "solve/kernels.h"
#include "train/impute.h"

typedef struct Replay
{
	State *state;
	Reader *reader;
	Spelling **spellings;

	/* By variable, then element. */
	DD **sums;
	double **weights;
	double **completed;
} Replay;

void
impute_keep_row(State *state, RecordFields fields, const Reader *reader, Spelling *const *spellings,
				Row *row)
{
	static const Feature none[1];
	static const Layout layout = {none, 0, true};
	const Formula *formula = reader->formula;
	Size capacity = formula->npredictors;
	double *values;
	Feature *variables;
	int count = 0;

	reader_check_range(reader, LARGEST_MAGNITUDE);
	for (int i = 0; i < formula->narrays; i++)
		capacity += reader->arrays[formula->arrays[i]].count;
	if (capacity > MAX_FEATURES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a row has more than %d values", MAX_FEATURES),
				errhint("Use shorter arrays."));

	values = palloc(capacity * sizeof(double));
	variables = palloc(capacity * sizeof(Feature));
	for (int v = 0; v < formula->npredictors; v++)
	{
		Elements elements = reader_elements(reader, v);

		for (int i = 0; i < elements.count; i++, count++)
		{
			values[count] =
				formula->variables[v].categorical ? spellings[v]->code : elements.values[i];
			variables[count] = (Feature) v;
		}
	}
	row->entries = (Entries){count, 0, values, variables, NULL};

	if (!state->rows.store.pool)
		store_init(&state->rows.store, state->pool, fields);
	if (!store_append(&state->rows.store, row))
		store_append_to_new_block(&state->rows.store, &layout, row);
}

static void
add_to_means(const RowBlock *block pg_attribute_unused(), const Row *row, void *argument)
{
	Replay *replay = argument;
	const Entries *entries = &row->entries;

	for (int i = 0, element = 0; i < entries->nvalued; i++)
	{
		int v = entries->valued[i];

		element = i > 0 && entries->valued[i - 1] == v ? element + 1 : 0;
		if (isnan(entries->values[i]))
			continue;
		replay->sums[v][element] =
			dd_add(replay->sums[v][element], dd_from(row->weight * entries->values[i]));
		replay->weights[v][element] += row->weight;
	}
}

static void
encode_completed(const RowBlock *block pg_attribute_unused(), const Row *raw, void *argument)
{
	Replay *replay = argument;
	const Encoder *encoder = &replay->state->encoder;
	const Formula *formula = replay->reader->formula;
	const Entries *entries = &raw->entries;
	Row row = *raw;
	int next = 0;

	for (int v = 0; v < formula->npredictors; v++)
	{
		const Domain *domain = &encoder->seen.domains[v];
		bool present = next < entries->nvalued && entries->valued[next] == v;

		if (formula->variables[v].categorical)
		{
			Level *level = list_nth(encoder->dictionary.levels[v], (int) entries->values[next++]);

			replay->spellings[v] = level->spellings;
			continue;
		}
		for (int i = 0; i < domain->width; i++)
		{
			double value = present ? entries->values[next++] : NAN;

			replay->completed[v][i] = isnan(value) ? domain->means[i] : value;
		}
	}
	state_add_encoded(replay->state, replay->reader, replay->spellings, &row);
}

/* A state with the same counts and levels, but no rows yet. */
static State *
copy_without_rows(const State *raw)
{
	const Formula *formula = &raw->spec->formula;
	State *state = state_create(CurrentMemoryContext, raw->started);
	ListCell *cell;

	state_set_spec(state, raw->spec);
	state->nrows = raw->nrows;
	state->nskipped = raw->nskipped;
	state->weight = raw->weight;
	state->log_weights = raw->log_weights;
	memcpy(state->encoder.seen.domains, raw->encoder.seen.domains,
		   formula->npredictors * sizeof(Domain));
	for (int v = 0; v <= formula->ninputs; v++)
	{
		foreach (cell, raw->encoder.dictionary.levels[v])
		{
			const Level *level = lfirst(cell);

			for (const Spelling *old = level->spellings; old; old = old->next)
			{
				Spelling *copy =
					dictionary_add(&state->encoder.dictionary, v, NULL, old->text, level->order);

				copy->count += old->count;
				copy->weight += old->weight;
			}
		}
	}
	return state;
}

/* The state, in the current memory context, that the rows would have made had they been whole. */
State *
impute_complete(State *raw)
{
	const Formula *formula = &raw->spec->formula;
	Size count = formula->npredictors;
	Replay replay = {copy_without_rows(raw),
					 reader_create(formula, &raw->spec->options.text),
					 palloc(count * sizeof(Spelling *)),
					 palloc(count * sizeof(DD *)),
					 palloc(count * sizeof(double *)),
					 palloc(count * sizeof(double *))};
	Domain *domains = replay.state->encoder.seen.domains;

	for (Size v = 0; v < count; v++)
	{
		replay.sums[v] = palloc0(domains[v].width * sizeof(DD));
		replay.weights[v] = palloc0(domains[v].width * sizeof(double));
		replay.completed[v] = formula->variables[v].kind == KIND_ARRAY
								  ? palloc(domains[v].width * sizeof(double))
								  : &replay.reader->numbers[v];
		replay.reader->arrays[v] = (Elements){replay.completed[v], domains[v].width};
	}
	if (raw->nrows > 0)
		store_visit(&raw->rows.store, add_to_means, &replay);

	for (Size v = 0; v < count; v++)
	{
		if (formula->variables[v].categorical)
			continue;
		domains[v].means = palloc0(domains[v].width * sizeof(double));
		for (int i = 0; i < domains[v].width; i++)
		{
			if (replay.weights[v][i] > 0)
				domains[v].means[i] = dd_div(replay.sums[v][i], dd_from(replay.weights[v][i])).hi;
		}
	}
	if (raw->nrows > 0)
		store_visit(&raw->rows.store, encode_completed, &replay);
	return replay.state;
}
