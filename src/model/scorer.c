/*
 * scorer.c
 *	  Applying a model to a row.
 */
#include "postgres.h"

#include <float.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/datums.h"
#include "model/scorer.h"
#include "base/notices.h"

/* New spellings of known levels are remembered up to this many, beyond two for each level. */
#define EXTRA_SPELLINGS 1000

/* One term's part in a slot: the slot's weight is the sum of share times coefficient. */
typedef void (*TermVisitor)(int term, double share, void *argument);

typedef double Pair __attribute__((vector_size(2 * sizeof(double))));

/* How to read an argument of this type. */
Input *
input_describe(Oid type, MemoryContext query_context)
{
	Input *input = MemoryContextAllocZero(query_context, sizeof(Input));

	input->column = column_of_type(ARRAY_FORM_FEATURES, type, 0);
	input->query_context = query_context;
	if (type_is_rowtype(type))
		input->form = INPUT_ROW;
	else if (input->column.read_as == JSONBOID)
		input->form = INPUT_JSON;
	else
		input->form = input->column.kind == KIND_TEXT ? INPUT_TEXT : INPUT_ARRAY;
	return input;
}

static void
check_input(Scorer *scorer)
{
	const Input *input = scorer->input;
	bool array_form = scorer->model->design.spec->array_form;
	Column literal = column_of_type(ARRAY_FORM_FEATURES, FLOAT8ARRAYOID, 0);

	if (array_form && input->form == INPUT_ROW)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the model was trained on arrays, and cannot score a row"),
				errhint("Pass an array of the same features."));
	if (!array_form && input->form == INPUT_ARRAY)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the model was trained on rows, and cannot score an array"),
				errhint("Pass a row, as in t.*, or a jsonb object."));
	if (array_form && input->form != INPUT_JSON)
		reader_bind(scorer->reader, 0, input->form == INPUT_ARRAY ? &input->column : &literal);
}

static void
add_levels(Scorer *scorer, int variable, const char *const *labels, int count)
{
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		scorer->spelling_limit += 2;
		if (dictionary_add_level(scorer->dictionary, variable, labels[i], 0)->code != i)
			report_malformed_model(psprintf("It has the level or class \"%s\" twice.", labels[i]));
	}
}

static inline double
coefficient(const Model *model, int score, int term)
{
	double value = model->coef[(Size) score * model->design.nterms + term];

	return isnan(value) ? 0 : value;
}

static void
tabulate_numbers(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Design *design = &model->design;
	const Formula *formula = &design->spec->formula;

	scorer->weights = palloc0((Size) model->nscores * scorer->nslots * sizeof(double));
	scorer->intercepts = palloc(model->nscores * sizeof(double));

	for (int k = 0; k < model->nscores; k++)
	{
		double *weights = scorer->weights + (Size) k * scorer->nslots;

		scorer->intercepts[k] = coefficient(model, k, 0);
		scorer->nnumbers = 0;
		for (int e = 0; e < formula->neffects; e++)
		{
			for (int term = design->first_term[e];
				 term < design->first_term[e + 1] && formula->effects[e].ncategorical == 0; term++)
				weights[scorer->nnumbers++] = coefficient(model, k, term);
		}
	}
}

static void
tabulate_main_effects(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Formula *formula = &model->design.spec->formula;

	scorer->level_weights = palloc0(formula->ncategorical_effects * sizeof(double *));
	for (int i = 0; i < formula->ncategorical_effects; i++)
	{
		int e = formula->categorical_effects[i];
		int v = formula->effects[e].variables[0];
		int nlevels = model->design.domains[v].nlevels;
		double *next;

		if (formula->effects[e].order > 1)
			continue;
		next = scorer->level_weights[i] = palloc((Size) nlevels * model->nscores * sizeof(double));
		for (scorer->levels[v] = 0; scorer->levels[v] < nlevels; scorer->levels[v]++)
		{
			for (int k = 0; k < model->nscores; k++)
				*next++ = cell_weight(model, k, e, scorer->levels, 0);
		}
	}
}

/* A stored formula has only the inputs and the label.  Make a copy that has a weight too. */
static const Formula *
formula_with_weight(const Formula *stored, const char *name)
{
	Formula *formula = palloc(sizeof(Formula));

	*formula = *stored;
	formula->weight = formula->nvariables++;
	formula->variables = palloc(formula->nvariables * sizeof(Variable));
	memcpy(formula->variables, stored->variables, stored->nvariables * sizeof(Variable));
	formula->variables[formula->weight] = (Variable){.name = name, .kind = KIND_NUMBER};
	return formula;
}

/* Set up the parts that depend only on the design and the classes. */
static void
prepare_reading(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Spec *spec = model->design.spec;
	bool weighted = scorer->input->with_weight && spec->options.weights;
	const Formula *formula =
		weighted ? formula_with_weight(&spec->formula, spec->options.weights) : &spec->formula;

	scorer->reader = reader_create(formula, &spec->options.text);
	scorer->reader->weight_is_optional = weighted;
	scorer->reader->nvariables =
		formula->ninputs + (scorer->input->with_label && !spec->array_form);
	check_input(scorer);
	for (int e = 0; e < formula->neffects; e++)
		scorer->nslots += (int) design_effect_width(&model->design, &formula->effects[e]);
	scorer->buffer = palloc((scorer->nslots + 1) * sizeof(double));
	scorer->levels = palloc(formula->npredictors * sizeof(int));
	scorer->spellings = palloc(formula->npredictors * sizeof(Spelling *));
	scorer->probabilities = palloc0(Max(model->nclasses, 2) * sizeof(double));

	scorer->dictionary = palloc(sizeof(Dictionary));
	dictionary_init(scorer->dictionary, formula, &spec->options.text, CurrentMemoryContext);
	scorer->spelling_limit = EXTRA_SPELLINGS;
	for (int i = 0; i < formula->ncategorical; i++)
	{
		const Domain *domain = &model->design.domains[formula->categorical[i]];

		add_levels(scorer, formula->categorical[i], domain->levels, domain->nlevels);
	}
	add_levels(scorer, formula->ninputs, model->classes, model->nclasses);
}

/*
 * The scorer lives in the current memory context, and refers to the model and the input.  If it has
 * a sibling, whose model has the same design and classes, they share the means of reading a row.
 */
Scorer *
scorer_create(const Model *model, const Input *input, const Scorer *sibling)
{
	Scorer *scorer = palloc(sizeof(Scorer));

	*scorer = sibling ? *sibling : (Scorer){.input = input};
	scorer->model = model;
	if (!sibling)
		prepare_reading(scorer);
	scorer->can_score =
		model_has_estimates(model) || (model->status == FIT_ONE_CLASS && !isnan(model->certainty));
	scorer->takes_float8s =
		scorer->can_score && input->form == INPUT_ARRAY && input->column.read_as == FLOAT8OID;
	tabulate_numbers(scorer);
	tabulate_main_effects(scorer);
	return scorer;
}

static void
read_json(Scorer *scorer, Jsonb *json)
{
	JsonbValue array = {.type = jbvBinary, .val.binary = {(int) VARSIZE(json), &json->root}};

	if (!scorer->model->design.spec->array_form)
		reader_read_object(scorer->reader, json);
	else
		reader_read_json(scorer->reader, 0, &array);
}

static pg_noinline void
read_literal(Scorer *scorer, const char *literal)
{
	if (scorer->model->design.spec->array_form && literal[strspn(literal, " \t\r\n")] != '[')
		reader_read_datum(scorer->reader, 0,
						  OidInputFunctionCall(F_ARRAY_IN, (char *) literal, FLOAT8OID, -1), false);
	else
		read_json(scorer, json_parse(literal));
}

/* The code of a category whose spelling is new to the dictionary, or -1; *spelling says which. */
int
scorer_find_spelling(Scorer *scorer, int v, const char **spelling)
{
	const Category *category = &scorer->reader->categories[v];
	double order;
	const Level *level;

	*spelling = category_spelling(category, &scorer->reader->formula->variables[v], &order);
	level = dictionary_find_level(scorer->dictionary, v, *spelling);
	if (level && scorer->dictionary->nspellings < scorer->spelling_limit)
		dictionary_add(scorer->dictionary, v, category, *spelling, order);
	return level ? level->code : -1;
}

/* Set the level of a category that is missing or newly spelled.  Returns false to score NULL. */
static pg_noinline bool
settle_level(Scorer *scorer, int v)
{
	const char *name = scorer->reader->formula->variables[v].name;
	UnseenRule rule = model_options(scorer->model)->unseen;
	const char *spelling;

	if (scorer->reader->missing[v])
	{
		const Level *level = dictionary_find_level(scorer->dictionary, v, MISSING_LEVEL);

		scorer->levels[v] = level ? level->code : LEVEL_AVERAGE;
		return true;
	}
	scorer->levels[v] = scorer_find_spelling(scorer, v, &spelling);
	if (scorer->levels[v] != LEVEL_AVERAGE || rule == UNSEEN_AVERAGE)
		return true;

	if (rule == UNSEEN_ERROR)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("column \"%s\" has the level \"%s\", which training never saw", name, spelling),
			errhint(
				"Filter such rows out, or train with the option \"unseen\" set to \"average\"."));
	if (notice_count(NOTICE_UNSEEN_LEVEL, 1))
		notice_detail(NOTICE_UNSEEN_LEVEL,
					  psprintf("Column \"%s\" has the level \"%s\".", name, spelling));
	return false;
}

static void
impute_numbers(Scorer *scorer, int v)
{
	Reader *reader = scorer->reader;
	const Domain *domain = &scorer->model->design.domains[v];
	Elements given = reader->arrays[v];
	double *values;

	if (reader->formula->variables[v].kind != KIND_ARRAY)
	{
		reader->numbers[v] = domain->means[0];
		return;
	}
	if (given.values && given.count != domain->width)
		return;
	values = palloc(domain->width * sizeof(double));
	reader->arrays[v] = (Elements){values, domain->width};
	for (int i = 0; i < domain->width; i++)
		values[i] = !given.values || isnan(given.values[i]) ? domain->means[i] : given.values[i];
}

/* Apply the rule for missing values to the inputs.  Returns false to score NULL. */
static pg_noinline bool
settle_missing(Scorer *scorer)
{
	const Formula *formula = scorer->reader->formula;
	NullRule rule = model_options(scorer->model)->nulls;

	for (int v = 0; v < formula->ninputs; v++)
	{
		if (!scorer->reader->missing[v])
			continue;
		if (rule == NULLS_ERROR)
			report_missing(scorer->reader, v);
		if (rule == NULLS_SKIP || v >= formula->npredictors)
			return false;
		if (!formula->variables[v].categorical)
			impute_numbers(scorer, v);
	}
	return true;
}

/*
 * Returns false if the row's weight is 0 or missing.  Training passed over such rows, so their
 * levels may be unknown, and must not be looked up.
 */
static pg_noinline bool
settle_weight(const Scorer *scorer)
{
	const Reader *reader = scorer->reader;
	int weight = reader->formula->weight;

	if (reader->missing[weight] && model_options(scorer->model)->nulls == NULLS_ERROR)
		report_missing(reader, weight);
	return !reader->missing[weight] && reader->numbers[weight] != 0;
}

static void
visit_cell(const Design *design, int e, int *levels, int from, double share, TermVisitor visit,
		   void *argument)
{
	const Effect *effect = &design->spec->formula.effects[e];
	int term;

	for (int i = from; i < effect->order; i++)
	{
		int v = effect->variables[i];

		if (!design->spec->formula.variables[v].categorical || levels[v] != LEVEL_AVERAGE)
			continue;
		for (levels[v] = 0; levels[v] < design->domains[v].nlevels; levels[v]++)
			visit_cell(design, e, levels, i + 1, share * design->domains[v].shares[levels[v]],
					   visit, argument);
		levels[v] = LEVEL_AVERAGE;
		return;
	}
	term = design_cell_term(design, e, levels);
	if (term >= 0)
		visit(term, share, argument);
}

/* Visit the first term of each cell that these levels stand for. */
static void
visit_cells(const Design *design, int e, int *levels, TermVisitor visit, void *argument)
{
	if (design->first_term[e] < design->first_term[e + 1])
		visit_cell(design, e, levels, 0, 1, visit, argument);
}

typedef struct WeightSum
{
	const Model *model;
	int score;
	int element;
	double sum;
} WeightSum;

static void
add_weight(int term, double share, void *argument)
{
	WeightSum *weight = argument;

	weight->sum += share * coefficient(weight->model, weight->score, term + weight->element);
}

/* The weight of one of an effect's slots, given levels by predictor; any may be LEVEL_AVERAGE. */
double
cell_weight(const Model *model, int score, int effect, int *levels, int element)
{
	WeightSum weight = {model, score, element, 0};

	visit_cells(&model->design, effect, levels, add_weight, &weight);
	return weight.sum;
}

static void
fill_categorical_slots(Scorer *scorer)
{
	const Model *model = scorer->model;
	const Formula *formula = scorer->reader->formula;
	int slot = scorer->nnumbers;

	if (scorer->values != scorer->buffer)
		memcpy(scorer->buffer, scorer->values, scorer->nnumbers * sizeof(double));
	scorer->values = scorer->buffer;
	for (int i = 0; i < formula->ncategorical_effects; i++)
	{
		int e = formula->categorical_effects[i];
		const Effect *effect = &formula->effects[e];
		int level = effect->order == 1 ? scorer->levels[effect->variables[0]] : LEVEL_AVERAGE;
		int count;

		if (level != LEVEL_AVERAGE)
		{
			const double *by_score = scorer->level_weights[i] + (Size) level * model->nscores;

			scorer->weights[slot] = by_score[0];
			for (int k = 1; k < model->nscores; k++)
				scorer->weights[(Size) k * scorer->nslots + slot] = by_score[k];
			scorer->buffer[slot++] = 1;
			continue;
		}
		count = reader_effect_values(scorer->reader, effect, scorer->buffer + slot);
		for (int element = 0; element < count; element++, slot++)
		{
			for (int k = 0; k < model->nscores; k++)
				scorer->weights[(Size) k * scorer->nslots + slot] =
					cell_weight(model, k, e, scorer->levels, element);
		}
	}
}

static pg_noinline bool
read_any_input(Scorer *scorer, Datum x)
{
	Reader *reader = scorer->reader;
	const Formula *formula = reader->formula;

	reader_begin(reader);
	if (scorer->input->form == INPUT_ARRAY)
		reader_read_datum(reader, 0, x, false);
	else if (scorer->input->form == INPUT_ROW)
		reader_read_row(reader, DatumGetHeapTupleHeader(x));
	else if (scorer->input->form == INPUT_JSON)
		read_json(scorer, DatumGetJsonbP(x));
	else
		read_literal(scorer, TextDatumGetCString(x));
	if (!scorer->can_score || (reader->has_weight && !settle_weight(scorer)))
		return false;

	if (formula->ncategorical > 0)
		dictionary_look_up_all(scorer->dictionary, reader, scorer->spellings);
	if (unlikely(reader->nmissing > 0) && !settle_missing(scorer))
		return false;
	for (int i = 0; i < formula->narrays; i++)
	{
		int v = formula->arrays[i];

		if (reader->arrays[v].count != scorer->model->design.domains[v].width)
			report_array_length(&formula->variables[v], reader->arrays[v].count,
								scorer->model->design.domains[v].width);
	}
	for (int i = 0; i < formula->ncategorical; i++)
	{
		int v = formula->categorical[i];

		if (likely(scorer->spellings[v]))
			scorer->levels[v] = scorer->spellings[v]->code;
		else if (!settle_level(scorer, v))
			return false;
	}

	scorer->values = reader_numbers(reader, scorer->buffer);
	if (formula->ncategorical_effects > 0)
		fill_categorical_slots(scorer);
	return true;
}

/* Read a row, which must not be NULL.  Returns false if its score is NULL or it weighs nothing. */
bool
scorer_read(Scorer *scorer, Datum x)
{
	Reader *reader = scorer->reader;

	/* A plain array of the right length is so quick to fetch that reading it must cost nothing. */
	if (!scorer->takes_float8s || !reader_read_plain_array(reader, 0, DatumGetPointer(x)) ||
		reader->arrays[0].count != scorer->nslots)
		return read_any_input(scorer, x);
	reader_begin(reader);
	scorer->values = reader->arrays[0].values;
	return true;
}

static inline Pair
pair_product(const double *a, const double *b)
{
	Pair left, right;

	memcpy(&left, a, sizeof(Pair));
	memcpy(&right, b, sizeof(Pair));
	return left * right;
}

/* The products of up to two slots, of which "count" exist. */
static inline Pair
last_products(const double *a, const double *b, int count)
{
	return count >= 2 ? pair_product(a, b) : (Pair){count == 1 ? a[0] * b[0] : 0, 0};
}

static inline double
sum_in_lanes(const double *values, const double *weights, int count)
{
	Pair a = {0}, b = {0}, c = {0}, d = {0};

	for (; count >= SCORE_LANES;
		 count -= SCORE_LANES, values += SCORE_LANES, weights += SCORE_LANES)
	{
		a += pair_product(values, weights);
		b += pair_product(values + 2, weights + 2);
		c += pair_product(values + 4, weights + 4);
		d += pair_product(values + 6, weights + 6);
	}
	a += last_products(values, weights, count);
	b += last_products(values + 2, weights + 2, count - 2);
	c += last_products(values + 4, weights + 4, count - 4);
	d += last_products(values + 6, weights + 6, count - 6);
	a = (a + c) + (b + d);
	return a[0] + a[1];
}

/* The linear predictor for the row last read. */
double
scorer_score(const Scorer *scorer, int score)
{
	double sum = sum_in_lanes(scorer->values, scorer->weights + (Size) score * scorer->nslots,
							  scorer->nslots);

	sum = sum + scorer->intercepts[score] + reader_offset(scorer->reader);
	if (unlikely(!isfinite(sum)))
	{
		reader_check_range(scorer->reader, DBL_MAX);
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the row's score overflows"),
				errhint("Check that its values are in the units that the model was trained on."));
	}
	return sum;
}

typedef struct TermValues
{
	const double *slots;
	int width;
	double *by_term;
} TermValues;

static void
set_term_values(int term, double share, void *argument)
{
	const TermValues *values = argument;

	for (int element = 0; element < values->width; element++)
		values->by_term[term + element] = share * values->slots[element];
}

/* The value of each of the design's terms, for the row last read. */
void
scorer_term_values(const Scorer *scorer, double *by_term)
{
	const Design *design = &scorer->model->design;
	const Formula *formula = &design->spec->formula;
	const double *next[2] = {scorer->values, scorer->values + scorer->nnumbers};

	memset(by_term, 0, design->nterms * sizeof(double));
	by_term[0] = 1;
	for (int e = 0; e < formula->neffects; e++)
	{
		const double **slots = &next[formula->effects[e].ncategorical > 0];
		TermValues values = {*slots, (int) design_effect_width(design, &formula->effects[e]),
							 by_term};

		visit_cells(design, e, scorer->levels, set_term_values, &values);
		*slots += values.width;
	}
}
