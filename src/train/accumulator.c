/*
 * accumulator.c
 *	  All that one group's fit keeps while its rows arrive.
 *
 * A row is first learned from: it is checked, counted, and shown to the transforms.  Then it is
 * encoded and stored.  Either part can be put off by keeping the row in a backlog.  Learning is put
 * off to save memory when there are many groups, and encoding when a transform must see every row.
 */
#include "postgres.h"

#include "base/mix.h"
#include "encode/labels.h"
#include "encode/limits.h"
#include "input/stencil.h"
#include "rows/sort.h"
#include "solve/data/sums.h"
#include "solve/pass/local.h"
#include "train/accumulator.h"
#include "train/backlog.h"
#include "train/late_steps.h"
#include "transform/survey.h"

/*
 * The first groups in a pool learn from their rows at once, and never use a backlog to save memory.
 * This many are enough for a query that has a few fits and no GROUP BY.
 */
#define EARLY_GROUPS 4

/*
 * A waiting group whose backlog passes this size is likely to be large.  If it can condense its
 * rows, it stops waiting, since its dictionary and cross-products will then be the smaller cost.
 */
#define LONG_BACKLOG_BYTES (256 * 1024)

/*
 * The first bytes of each group's dictionary and cross-products do not count as pinned.  A group
 * has about that much from its first rows on, so a hash aggregation sees it when it decides how
 * many groups fit in work_mem.
 */
#define SMALL_GROUP_BYTES 4096

/*
 * Set up zeroed memory as an accumulator without rows or a spec.  What it keeps is released when
 * "context" is reset.  "started" is the time from which progress notices count.
 */
void
accumulator_init(Accumulator *accumulator, MemoryContext context, TimestampTz started)
{
	accumulator->started = started;
	accumulator->context = context;
	accumulator->pool = pool_for(context);
	accumulator->is_early = accumulator->pool->ngroups++ < EARLY_GROUPS;
}

/* Allocate an accumulator in "context", and set it up with accumulator_init(). */
Accumulator *
accumulator_create(MemoryContext context, TimestampTz started)
{
	Accumulator *accumulator = MemoryContextAllocZero(context, sizeof(Accumulator));

	accumulator_init(accumulator, context, started);
	return accumulator;
}

/*
 * Say what is to be fitted.  Call this once, before any rows are added.  The spec is not copied,
 * and must last as long as the accumulator.
 */
void
accumulator_set_spec(Accumulator *accumulator, const Spec *spec)
{
	Assert(!accumulator->spec);
	accumulator->spec = spec;
	accumulator->encoder = encoder_create(spec, accumulator->context);

	/* Cross-products cannot become rows again, should later levels call for a sparse fit. */
	accumulator->condenses =
		spec_can_condense(spec) && !(options_allow_sparse(&spec->options) &&
									 spec->formula.nnumeric_effects < spec->formula.neffects);
	accumulator->waits =
		!accumulator->is_early && (spec->formula.ncategorical + spec->formula.nsets > 0 ||
								   family_scores_each_class(spec->options.fit.family));
}

/*
 * Say that the accumulator, which has its spec, must yield cross-products whatever its penalty.
 * All its terms then count against pgfit.max_terms, and it is an error if they are already more.
 */
void
accumulator_require_products(Accumulator *accumulator)
{
	Encoder *encoder = accumulator->encoder;

	if (encoder->seen.needs_products)
		return;
	encoder->seen.needs_products = true;
	accumulator->condenses = spec_can_condense(accumulator->spec);
	if (encoder->nfeatures > 0)
		check_limits(&encoder->seen, &encoder->dictionary);
}

/*
 * Charge the budget for the dictionary, and for the cross-products of so many features.  An early
 * group's cross-products are not pinned, since fitting it would take matrices of that size anyway.
 */
static inline void
charge_memory(Accumulator *accumulator, int nfeatures)
{
	const Encoder *encoder = accumulator->encoder;
	Size levels = encoder->dictionary.table.bytes;
	Size sums = condensed_bytes(nfeatures);
	Size pinnable = accumulator->is_early ? levels : levels + sums;

	if (levels + sums != accumulator->holding.bytes)
		pool_hold(accumulator->pool, &accumulator->holding, levels + sums,
				  Max(pinnable, SMALL_GROUP_BYTES) - SMALL_GROUP_BYTES,
				  encoder->last_grown && 2 * levels > pinnable ? encoder->last_grown->name : NULL);
}

/* Bring the budget up to date with the dictionary.  It is an error if that does not fit. */
void
accumulator_charge_memory(Accumulator *accumulator)
{
	charge_memory(accumulator, accumulator->condensed.products.order);
}

/* Extend the cross-products to all the features so far.  It is an error if they do not fit. */
void
accumulator_make_room(Accumulator *accumulator)
{
	charge_memory(accumulator, accumulator->encoder->nfeatures);
	condensed_grow(&accumulator->condensed, accumulator->encoder->nfeatures, accumulator->context);
}

/*
 * Is there memory for the cross-products of all the features so far?  If not, the group keeps its
 * rows, because rows can go to a temporary file and cross-products cannot.
 */
static bool
has_room_to_condense(const Accumulator *accumulator)
{
	Size needed = condensed_bytes(accumulator->encoder->nfeatures);
	Size held = condensed_bytes(accumulator->condensed.products.order);

	return accumulator->is_early || needed <= Max(held, SMALL_GROUP_BYTES) ||
		   budget_can_pin(needed - held);
}

static void
condense_if_room(Accumulator *accumulator)
{
	if (!has_room_to_condense(accumulator))
		return;
	accumulator_make_room(accumulator);
	condensed_absorb(&accumulator->condensed, &accumulator->rows.store);
}

/*
 * Hash the row's inputs and label.  Levels enter by their text rather than their codes, so the hash
 * does not depend on the order of the rows.  The weight is left out, so that a row with a count
 * sorts where its repetitions would.
 */
static uint64
hash_row(const Formula *formula, const Coder *coder)
{
	const Reader *reader = coder->reader;
	uint64 hash = mix_bytes(0, reader->numbers,
							(formula->ninputs + 1 + formula->has_counts) * sizeof(double));

	for (int i = 0; i < formula->narrays; i++)
	{
		const Elements *array = &reader->arrays[formula->arrays[i]];

		if (array->values)
			hash = mix_bytes(hash, array->values, array->count * sizeof(double));
	}
	for (int i = 0; i < formula->ncategorical; i++)
	{
		int v = formula->categorical[i];

		if (!coder->learned[v].is_idle)
			hash = mix_word(hash, coder->spellings[v]->level->hash);
	}
	for (int i = 0; i < formula->nsets; i++)
	{
		Members members = coder->members[formula->sets[i]];
		uint64 sum = 0;

		for (int k = 0; k < members.count; k++)
			sum += mix_word(members.spellings[k]->level->hash, 0);
		hash = mix_word(hash, sum);
	}
	if (formula_label(formula)->categorical)
		hash = mix_word(hash, coder->spellings[formula->ninputs]->level->hash);
	return mix_word(hash, 0);
}

/*
 * Set *row to the coder's row, all but its features: the response, weight, offset and keys.  The
 * keys identify the row's clusters.  For cross-validation the one key is its hash, by which the
 * rows are sorted before the fit.
 */
static inline void
begin_row(Accumulator *accumulator, const Coder *coder, double weight, Row *row)
{
	const Spec *spec = accumulator->spec;
	const Formula *formula = &spec->formula;
	const Reader *reader = coder->reader;
	int label = formula->ninputs;

	row->weight = weight;
	row->offset = row_offset(formula, reader);
	if (formula->variables[label].categorical)
		row->response = coder->spellings[label]->code;
	else if (formula->has_counts)
		row->response = counts_proportion(counts_read(formula, reader));
	else
		row->response = reader->numbers[label] - (spec_stores_offsets(spec) ? 0 : row->offset);
	if (unlikely(!(fabs(row->response) + fabs(row->offset) <= LARGEST_MAGNITUDE)))
		reader_check_range(reader, LARGEST_MAGNITUDE);
	if (!formula->variables[label].categorical && !formula->has_counts &&
		unlikely(!family_accepts_response(spec->options.fit.family, reader->numbers[label])))
		report_bad_response(spec, reader);

	for (int k = 0; k < formula->nclusters; k++)
		cluster_keys(&accumulator->cluster_ids, accumulator->pool, accumulator->is_early, spec, k,
					 &reader->categories[formula_first_cluster(formula) + k], 1, &row->keys[k]);
	if (formula->nclusters == 0 &&
		(accumulator->keeps_checksum || spec->options.fit.search != SEARCH_NONE))
	{
		row->keys[0] = hash_row(formula, coder);
		accumulator->totals.checksum += mix_bytes(row->keys[0], &weight, sizeof(weight));
	}
}

/* Set up the store.  This waits for the first row, which tells the lengths of the arrays. */
static pg_noinline void
begin_storing(Accumulator *accumulator)
{
	const Spec *spec = accumulator->spec;
	const Formula *formula = &spec->formula;
	RecordFields fields = {.weight = formula_weighs_rows(formula),
						   .offset = spec_stores_offsets(spec),
						   .nkeys =
							   spec->options.fit.search != SEARCH_NONE ? 1 : formula->nclusters};

	encoder_count_numbers(accumulator->encoder);
	if (terms_count(&accumulator->encoder->seen) > pgfit_max_terms)
		accumulator->condenses = false;
	packer_init(&accumulator->rows, accumulator->pool, fields, accumulator->encoder->nnumbers,
				formula->nnumeric_effects < formula->neffects);
}

/* Call this before encoding rows for the store.  It condenses the earlier ones if that is due. */
void
accumulator_prepare_store(Accumulator *accumulator)
{
	RowStore *store = &accumulator->rows.store;

	if (unlikely(!store->pool))
		begin_storing(accumulator);
	if (accumulator->condenses && condensing_is_due(store, accumulator->encoder->nfeatures))
		condense_if_room(accumulator);
}

/* Encode and keep a row that has passed through all its transforms. */
static inline void
store_row(Accumulator *accumulator, const Coder *coder, Row *row)
{
	accumulator_prepare_store(accumulator);
	encoder_encode(accumulator->encoder, coder, row);
	packer_append(&accumulator->rows, row);
}

/* The weight that the option "weights" gives the reader's row. */
static inline double
given_weight(const Formula *formula, const Reader *reader)
{
	return formula->weight < 0 ? 1 : reader_weight(reader);
}

/* The weight with which the reader's row is stored.  Under cbind() that includes its trials. */
static inline double
row_weight(const Formula *formula, const Reader *reader)
{
	double weight = given_weight(formula, reader);

	return formula->has_counts && weight > 0 ? weight * counts_trials(counts_read(formula, reader))
											 : weight;
}

/*
 * Look up the row's categories, and return its weight.  Returns 0 if the row is not to be used,
 * because its weight is 0 or because it is skipped for a missing value.
 */
static inline double
admit_row(Accumulator *accumulator, Coder *coder)
{
	const Formula *formula = &accumulator->spec->formula;
	Reader *reader = coder->reader;

	encoder_look_up(accumulator->encoder, coder);
	for (int v = formula_first_cluster(formula); v < formula->nvariables; v++)
	{
		if (!reader->missing[v] &&
			category_is_missing(&reader->categories[v], &formula->variables[v], reader->rules))
			reader_set_missing(reader, v);
	}
	if (unlikely(reader->nmissing > 0) &&
		!coder_accepts_missing(coder, formula->npredictors, formula->nvariables))
	{
		totals_skip_row(&accumulator->totals, accumulator->encoder, reader);
		return 0;
	}
	return row_weight(formula, reader);
}

/*
 * Let each transform learn from the row, and count the row for its class.  The transforms are also
 * applied, up to the first that must see all the rows; encode_backlog() applies the others.
 */
static inline void
learn_row(Encoder *encoder, Coder *coder, double weight)
{
	bool can_apply = true;
	ListCell *cell;

	foreach (cell, encoder->seen.spec->formula.steps)
	{
		const Step *step = lfirst(cell);

		if (step->transform->learn)
			step->transform->learn(coder, step, weight);
		if (unlikely(coder->grown))
			encoder_check_growth(encoder, coder);
		can_apply &= !step->transform->needs_all_rows;
		if (can_apply && !step->transform->only_checks)
			step->transform->apply(coder, step);
	}
	encoder_learn_label(encoder, coder, weight);
	if (unlikely(coder->grown))
		encoder_check_growth(encoder, coder);
}

/*
 * Open the inlet for accumulator_add_plain_row(), if the formula allows plain rows and the row just
 * stored had a suitable label.
 */
static inline void
expect_plain_rows(Accumulator *accumulator, const Reader *reader)
{
	const Formula *formula = &accumulator->spec->formula;
	int label = formula->ninputs;

	if (!formula->has_plain_rows || accumulator->keeps_checksum ||
		(formula->variables[label].categorical && !category_is_binary(&reader->categories[label])))
		return;
	for (int k = 0; k < 2; k++)
	{
		const Spelling *spelling = accumulator->encoder->binary_labels[k];

		accumulator->plain_codes[k] = (int16) (spelling ? spelling->code : -1);
	}
	store_open_inlet(&accumulator->rows.store);
}

/* Append the coder's row to the backlog.  "is_learned" says that learn_row() has seen it. */
static void
add_to_backlog(Accumulator *accumulator, const Coder *coder, bool is_learned)
{
	if (!accumulator->backlog)
		accumulator->backlog =
			backlog_create(accumulator->pool, &accumulator->spec->formula, is_learned);
	backlog_add(accumulator->backlog, coder);
}

/* Learn from a row, and store it unless a transform must first see all the rows. */
static void
take_row(Accumulator *accumulator, Coder *coder)
{
	const Formula *formula = &accumulator->spec->formula;
	const FitOptions *options = &accumulator->spec->options.fit;
	double weight;

	store_close_inlet(&accumulator->rows.store);
	encoder_attach(accumulator->encoder, coder);
	weight = admit_row(accumulator, coder);
	if (weight == 0)
		return;
	if (formula->has_counts)
		totals_add_counts(&accumulator->totals, counts_read(formula, coder->reader),
						  given_weight(formula, coder->reader), options->family);
	else
		totals_add_row(&accumulator->totals, weight, options);
	learn_row(accumulator->encoder, coder, weight);

	if (formula->needs_all_rows)
	{
		reader_check_range(coder->reader, LARGEST_MAGNITUDE);
		add_to_backlog(accumulator, coder, true);
	}
	else
	{
		Row row;

		begin_row(accumulator, coder, weight, &row);
		store_row(accumulator, coder, &row);
		expect_plain_rows(accumulator, coder->reader);
	}
	accumulator_charge_memory(accumulator);
}

/* Learn from and store the rows that a waiting group has kept.  The backlog is left as it is. */
static void
take_backlog(Accumulator *accumulator, Backlog *backlog)
{
	Coder *coder = spec_create_coder(accumulator->spec);
	BacklogReader *rows = backlog_open(backlog, coder);

	while (backlog_next(rows))
		take_row(accumulator, coder);
}

/* Have a waiting group take the rows in its backlog, and from now on each row as it comes. */
static void
stop_waiting_if_room(Accumulator *accumulator)
{
	Backlog *backlog = accumulator->backlog;

	Assert(accumulator->waits);
	if (!budget_can_pin(0))
		return;
	accumulator->waits = false;
	accumulator->backlog = NULL;
	take_backlog(accumulator, backlog);
	backlog_clear(backlog);
}

/*
 * Add the row that the coder's reader holds, whatever it contains.  accumulator_add() calls this
 * for each row that is not plain.  A bad value, or a model that grows too large, is an error.
 */
void
accumulator_add_general_row(Accumulator *accumulator, Coder *coder)
{
	if (likely(!accumulator->waits))
	{
		take_row(accumulator, coder);
		return;
	}
	add_to_backlog(accumulator, coder, false);

	/* Only a fit that condenses saves memory by ending its wait, since it can then drop rows. */
	if (accumulator->condenses && backlog_bytes(accumulator->backlog) > LONG_BACKLOG_BYTES)
		stop_waiting_if_room(accumulator);
}

/*
 * A batch's tuple "row" has just been added as a plain row.  Add those after it in the same way,
 * for as long as they are laid out alike and are plain too, and return how many that was.
 */
int
accumulator_add_alike_rows(Accumulator *accumulator, Batch batch, int row)
{
	Inlet *inlet = &accumulator->rows.store.inlet;
	int stride = 1 + inlet->ndense;
	int ncopied = stencil_copy(batch.coder->reader, batch.tuples + row,
							   Min(batch.count - row - 1, inlet->room), inlet->next, inlet->ndense);
	double *record = inlet->next;
	int count = 0;

	if (!kernels->in_range(record, ncopied * stride))
		return 0;
	for (; count < ncopied && accumulator_count_plain_row(accumulator, accumulator->spec, record);
		 count++)
		record += stride;
	inlet->next = record;
	inlet->room -= count;
	return count;
}

/*
 * Condense the rows now, if the fit allows that and there is room, though they may be too few to be
 * due.  This is for an accumulator that will be read again and again as it grows.
 */
void
accumulator_condense(Accumulator *accumulator)
{
	if (!accumulator->condenses)
		return;
	if (accumulator->backlog)
		stop_waiting_if_room(accumulator);
	store_close_inlet(&accumulator->rows.store);
	if (accumulator->rows.store.nrows > 0)
		condense_if_room(accumulator);
}

/* Bring the totals, and the counts of the classes, up to date with the plain rows. */
static void
count_plain_rows(Accumulator *accumulator)
{
	store_close_inlet(&accumulator->rows.store);
	for (int k = 0; k < 2 && accumulator->encoder; k++)
	{
		Spelling *label = accumulator->encoder->binary_labels[k];
		int64 count = accumulator->plain_rows[k];

		totals_add_unweighted(&accumulator->totals, count);
		if (label)
		{
			label->count += count;
			label->weight += (double) count;
		}
		accumulator->plain_rows[k] = 0;
	}
}

/* Return a new accumulator, in the current memory context, that has taken a waiting one's rows. */
static Accumulator *
end_wait(const Accumulator *waiting)
{
	Accumulator *accumulator = accumulator_create(CurrentMemoryContext, waiting->started);

	Assert(waiting->waits && waiting->totals.nrows == 0);
	accumulator_set_spec(accumulator, waiting->spec);
	if (waiting->encoder->seen.needs_products)
		accumulator_require_products(accumulator);
	accumulator->waits = false;
	accumulator->start = waiting->start;
	accumulator->totals.nskipped = waiting->totals.nskipped;
	take_backlog(accumulator, waiting->backlog);
	return accumulator;
}

/* Is each row to be surveyed as many times as its weight says?  Other weights move no knots. */
static bool
surveys_repetitions(const Accumulator *accumulator)
{
	return accumulator->spec->formula.weight >= 0 &&
		   accumulator->spec->options.fit.weights_repeat_rows &&
		   !accumulator->totals.has_fractional_weights &&
		   accumulator->totals.weight <= MAX_SURVEYED_ROWS;
}

/*
 * Return a new accumulator, in the current memory context, that has stored the rows in another's
 * backlog after applying the transforms that had to see them all.  Its encoder is a fork.
 */
static Accumulator *
encode_backlog(const Accumulator *learned)
{
	const Formula *formula = &learned->spec->formula;
	Accumulator *accumulator = accumulator_create(CurrentMemoryContext, learned->started);
	Coder *coder = spec_create_coder(learned->spec);
	const List *steps = find_steps_put_off(formula, false);
	BacklogReader *rows;

	Assert(formula->needs_all_rows && !learned->waits);
	accumulator->spec = learned->spec;
	accumulator->totals = learned->totals;
	accumulator->start = learned->start;
	encoder_conclude(learned->encoder, coder);
	survey_backlog(formula, learned->backlog, coder, surveys_repetitions(learned));
	accumulator->encoder = encoder_fork(learned->encoder, coder);

	rows = backlog_open(learned->backlog, coder);
	while (backlog_next(rows))
	{
		Row row;

		begin_row(accumulator, coder, row_weight(formula, coder->reader), &row);
		apply_steps(steps, coder);
		store_row(accumulator, coder, &row);
	}
	return accumulator;
}

/*
 * Return an accumulator whose totals, cross-products and stored rows cover all the group's rows.
 * That is the one given or, if it has a backlog, a new one in the current memory context.  The one
 * given can go on taking rows.
 */
Accumulator *
accumulator_complete(Accumulator *accumulator)
{
	if (accumulator->backlog && accumulator->waits)
		accumulator = end_wait(accumulator);
	if (accumulator->backlog)
		accumulator = encode_backlog(accumulator);
	count_plain_rows(accumulator);
	return accumulator;
}

/*
 * Add the cross-products of all the rows of a complete accumulator, condensed or not, to
 * "products", and set "peaks", which must start as zeros.  column_of is as for condensed_add_to().
 */
void
accumulator_add_products(Accumulator *accumulator, const int *column_of, Symmetric *products,
						 double *peaks)
{
	Precision precision = condensed_precision(&accumulator->condensed, column_of, products->order);

	Assert(!accumulator->backlog);
	condensed_add_to(&accumulator->condensed, column_of, products, peaks);
	if (accumulator->rows.store.nrows > 0)
	{
		BlockReader *rows = store_reader(&accumulator->rows.store);

		sums_add_rows(rows, accumulator->encoder->nfeatures, column_of, products, peaks,
					  &precision);
		store_reader_free(rows);
	}
}

/*
 * Return the stored rows of a complete accumulator, which must have some, for the solver.  Their
 * reader is in the current memory context.  For cross-validation it reads a copy that is sorted
 * by their keys.
 */
LocalRows
accumulator_rows(Accumulator *accumulator, const Ordering *ordering)
{
	RowStore *store = &accumulator->rows.store;
	bool has_folds = accumulator->spec->options.fit.search != SEARCH_NONE;

	Assert(store->nrows > 0);
	return (LocalRows){.reader =
						   store_reader(has_folds ? rows_sorted_by_key(&accumulator->rows) : store),
					   .has_offsets = store->fields.offset,
					   .nfeatures = accumulator->encoder->nfeatures,
					   .nterms = ordering->design.nterms,
					   .term_of = ordering->term_of,
					   .class_of = ordering->classes.class_of,
					   .cluster_bytes = cluster_table_bytes()};
}

/* Return a source, in the current memory context, that makes passes over those rows. */
Source *
accumulator_source(Accumulator *accumulator, const Ordering *ordering)
{
	LocalRows rows = accumulator_rows(accumulator, ordering);

	return local_source(&rows);
}
