/*
 * encoder.c
 *	  One group's training rows, as vectors over features.
 */
#include "postgres.h"

#include <float.h>

#include "utils/builtins.h"

#include "encode/encoder.h"
#include "base/settings.h"
#include "solve/kernels.h"

/*
 * A text column is taken for numbers that were loaded as text if more than NUMERIC_TEXT_LEVELS of
 * its levels are numbers, and there are so few others that they look like markers such as "N/A".
 * Fewer numbers than that are often codes.
 */
#define NUMERIC_TEXT_LEVELS 20
#define NUMBERS_PER_MARKER 5

/* Reference levels are features too, and cross-products grow with the square of them all. */
#define LEAST_FEATURE_LIMIT 4096

/* The row being encoded.  Untouched pages of these cost nothing. */
static double row_numbers[MAX_TERMS_LIMIT + 1];
static double row_values[MAX_FEATURES];
static Feature row_valued[MAX_FEATURES];
static Feature row_ones[MAX_FEATURES];

void
encoder_init(Encoder *encoder, const Spec *spec, MemoryContext context)
{
	const Formula *formula = &spec->formula;

	*encoder = (Encoder){.seen.spec = spec};
	encoder->seen.domains = MemoryContextAllocZero(context, formula->npredictors * sizeof(Domain));
	for (int v = 0; v < formula->npredictors; v++)
		encoder->seen.domains[v].width = formula->variables[v].kind == KIND_ARRAY ? 0 : 1;
	dictionary_init(&encoder->dictionary, formula, &spec->options.text, context);
}

/* Is this trimmed text a number as a spreadsheet might show it, such as 1,250, $3.50 or 12%? */
static bool
looks_like_number(const char *text, int length)
{
	char *bare = palloc(length + 1);
	int count = 0;
	double number;
	bool found;

	for (int i = 0; i < length; i++)
	{
		if (!strchr(",$%", text[i]))
			bare[count++] = text[i];
	}
	bare[count] = '\0';
	found = text_is_number(bare, &number);
	pfree(bare);
	return found;
}

/* Refuse a text column that should have been loaded as numbers. */
void
encoder_check_text(const Encoder *encoder, int variable)
{
	const Variable *column = &encoder->seen.spec->formula.variables[variable];
	const List *levels = encoder->dictionary.levels[variable];
	const char *name = quote_identifier(column->name);
	const char *marker = NULL;
	const char *formatted = NULL;
	int nnumbers = 0;
	int nmarkers = 0;
	ListCell *cell;

	if (column->kind != KIND_TEXT || column->in_factor ||
		list_length(levels) <= NUMERIC_TEXT_LEVELS)
		return;
	foreach (cell, levels)
	{
		const char *text = ((Level *) lfirst(cell))->spellings->text;
		int length = (int) strlen(text);

		text_trim(&text, &length);
		if (looks_like_number(text, length))
		{
			nnumbers++;
			if (!formatted && strpbrk(text, ",$%"))
				formatted = pnstrdup(text, length);
		}
		else if (length > 0 && nmarkers++ == 0)
			marker = pnstrdup(text, length);
	}
	if (nnumbers <= NUMERIC_TEXT_LEVELS || nmarkers * NUMBERS_PER_MARKER > nnumbers)
		return;
	ereport(
		ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
		marker ? errmsg("text column \"%s\" holds numbers, apart from \"%s\"%s", column->name,
						marker, nmarkers > 1 ? psprintf(" and %d more", nmarkers - 1) : "")
			   : errmsg("text column \"%s\" holds only numbers", column->name),
		formatted ? errdetail("Some are formatted, like \"%s\".", formatted) : 0,
		errhint("Convert it in a subquery, %s, or write factor(%s) to keep each value as a level.",
				formatted ? "with to_number() or replace()"
						  : psprintf("as in NULLIF(trim(%s), %s)::float8", name,
									 quote_literal_cstr(marker ? marker : "")),
				name));
}

static const char *
advise_fewer_terms(const Spec *spec, int variable)
{
	if (variable == spec->formula.ninputs)
		return "Use a label with fewer classes, or linreg_fit if it is a quantity";
	if (spec->array_form)
		return "Pass a shorter array";
	return psprintf("%s%s", advise_leaving_out(&spec->formula.variables[variable]),
					spec->formula.variables[variable].categorical ? ", or group its values" : "");
}

static NORETURN void
report_too_many_terms(const Encoder *encoder)
{
	const Formula *formula = &encoder->seen.spec->formula;
	int largest = formula->ninputs;
	int most = list_length(encoder->dictionary.levels[largest]) - 2;

	for (int v = 0; v < formula->npredictors; v++)
	{
		int size = Max(encoder->seen.domains[v].nlevels, encoder->seen.domains[v].width);

		if (size > most)
		{
			most = size;
			largest = v;
		}
	}
	if (largest < formula->ninputs)
		encoder_check_text(encoder, largest);
	else
		most += 2;
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("column \"%s\" gives the model more than %d terms",
				   formula->variables[largest].name, pgfit_max_terms),
			formula->variables[largest].categorical ? errdetail("It has at least %d levels.", most)
													: 0,
			errhint("%s. A superuser can raise pgfit.max_terms.",
					advise_fewer_terms(encoder->seen.spec, largest)));
}

static void
check_size(const Encoder *encoder)
{
	const Spec *spec = encoder->seen.spec;
	double count = design_count_terms(&encoder->seen);

	if (spec->options.fit.family == FAMILY_MULTINOMIAL)
		count =
			Max(count, 1) * Max(list_length(encoder->dictionary.levels[spec->formula.ninputs]), 1);
	if (count > pgfit_max_terms)
		report_too_many_terms(encoder);
}

void
encoder_set_width(Encoder *encoder, int variable, int width)
{
	const Spec *spec = encoder->seen.spec;
	Domain *domain = &encoder->seen.domains[variable];

	if (domain->has_width)
	{
		if (width != domain->width)
			report_array_length(&spec->formula.variables[variable], width, domain->width);
		return;
	}
	if (spec->options.names != NIL && list_length(spec->options.names) != width)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("option \"names\" has length %d, but the array has length %d",
					   list_length(spec->options.names), width),
				errhint("Give one name for each element, and none for the intercept."));
	domain->width = width;
	domain->has_width = true;
	check_size(encoder);
}

static void
check_classes(const Encoder *encoder)
{
	const Spec *spec = encoder->seen.spec;
	const List *classes = encoder->dictionary.levels[spec->formula.ninputs];

	if (list_length(classes) <= 2 || spec->options.fit.family == FAMILY_MULTINOMIAL)
		return;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("label \"%s\" has more than two classes", formula_label(&spec->formula)->name),
			errdetail("They include \"%s\", \"%s\" and \"%s\".",
					  ((Level *) linitial(classes))->spellings->text,
					  ((Level *) lsecond(classes))->spellings->text,
					  ((Level *) lthird(classes))->spellings->text),
			errhint("Make a label of two classes in a subquery%s.",
					spec->options.fit.firth || spec->options.positive ||
							fit_has_robust_errors(&spec->options.fit) ||
							spec->formula.ninputs > spec->formula.npredictors
						? ""
						: ", or set the option \"multinomial\""));
}

/* As dictionary_add(), within the limits on terms and classes. */
Spelling *
encoder_add_spelling(Encoder *encoder, int variable, const Category *category, const char *spelling,
					 double order)
{
	int known = list_length(encoder->dictionary.levels[variable]);
	Spelling *entry = dictionary_add(&encoder->dictionary, variable, category, spelling, order);

	encoder->last_grown = &encoder->seen.spec->formula.variables[variable];
	check_name_bytes(encoder->dictionary.text_bytes, encoder->last_grown);
	if (entry->code < known)
		return entry;
	if (variable == encoder->seen.spec->formula.ninputs)
		check_classes(encoder);
	else if (++encoder->seen.domains[variable].nlevels > pgfit_max_terms + 1)
		report_too_many_terms(encoder);
	check_size(encoder);
	return entry;
}

/* Find the spellings, by variable, of the row's categories; this completes reader->missing. */
void
encoder_look_up(Encoder *encoder, Reader *reader, Spelling **spellings)
{
	const Formula *formula = reader->formula;
	int label = formula->ninputs;

	dictionary_look_up_all(&encoder->dictionary, reader, spellings);
	if (!formula->variables[label].categorical)
		return;
	spellings[label] = category_is_binary(&reader->categories[label])
						   ? encoder->binary_labels[reader->categories[label].integer]
						   : NULL;
	if (!spellings[label])
		spellings[label] = dictionary_look_up(&encoder->dictionary, reader, label);
}

static pg_noinline Spelling *
admit_new_spelling(Encoder *encoder, const Reader *reader, int v)
{
	const Variable *variable = &reader->formula->variables[v];
	const Category *category = &reader->categories[v];
	bool is_label = v == reader->formula->ninputs;
	const char *spelling;
	Spelling *entry;
	double order;

	if (reader->missing[v])
		return encoder_add_spelling(encoder, v, NULL, MISSING_LEVEL, DBL_MAX);

	/* A text may be as long as a gigabyte, so check before making any copy. */
	if (category->form == CATEGORY_TEXT)
		check_name_bytes(encoder->dictionary.text_bytes + category->length, variable);
	spelling = category_spelling(category, variable, &order);
	if (is_label && category->form == CATEGORY_REAL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("label \"%s\" contains %s, which is not a whole number", variable->name,
					   spelling),
				errhint("Compare it with a threshold in a subquery, or use linreg_fit."));
	entry = encoder_add_spelling(encoder, v, category, spelling, order);
	if (is_label && category_is_binary(category))
		encoder->binary_labels[category->integer] = entry;
	return entry;
}

static inline void
admit_category(Encoder *encoder, const Reader *reader, int v, Spelling **spellings, double weight)
{
	if (unlikely(!spellings[v]))
		spellings[v] = admit_new_spelling(encoder, reader, v);
	spellings[v]->count++;
	spellings[v]->weight += weight;
}

/* Learn from a row that is going to be used, and fill in the spellings that were new. */
void
encoder_admit(Encoder *encoder, const Reader *reader, Spelling **spellings, double weight)
{
	const Formula *formula = reader->formula;

	for (int i = 0; i < formula->narrays; i++)
	{
		int v = formula->arrays[i];
		const Domain *domain = &encoder->seen.domains[v];

		if (unlikely(reader->arrays[v].count != domain->width || !domain->has_width) &&
			reader->arrays[v].values)
			encoder_set_width(encoder, v, reader->arrays[v].count);
	}
	for (int i = 0; i < formula->ncategorical; i++)
		admit_category(encoder, reader, formula->categorical[i], spellings, weight);
	if (formula_label(formula)->categorical)
		admit_category(encoder, reader, formula->ninputs, spellings, weight);
}

/* Give the numbers their features, once the lengths of the arrays are known. */
void
encoder_count_numbers(Encoder *encoder)
{
	const Formula *formula = &encoder->seen.spec->formula;

	if (encoder->nfeatures > 0)
		return;
	check_size(encoder);
	for (int e = 0; e < formula->neffects; e++)
	{
		if (formula->effects[e].ncategorical == 0)
			encoder->nnumbers += (int) design_effect_width(&encoder->seen, &formula->effects[e]);
	}
	encoder->nfeatures = FIRST_STORED_FEATURE + encoder->nnumbers;
}

/* The first feature of a cell, which is added if it is new. */
int
encoder_cell_feature(Encoder *encoder, int effect_number, const int *codes)
{
	const Effect *effect = &encoder->seen.spec->formula.effects[effect_number];
	int *feature =
		dictionary_cell(&encoder->dictionary, effect_number, codes, effect->ncategorical);

	if (unlikely(*feature == 0))
	{
		double width = design_effect_width(&encoder->seen, effect);
		MemoryContext caller;
		Cell *cell;

		if (encoder->nfeatures + width > Max(2 * pgfit_max_terms, LEAST_FEATURE_LIMIT))
			report_too_many_terms(encoder);
		caller = MemoryContextSwitchTo(encoder->dictionary.context);
		cell = dictionary_allocate(&encoder->dictionary,
								   sizeof(Cell) + effect->ncategorical * sizeof(int));
		cell->effect = effect_number;
		cell->first_feature = *feature = encoder->nfeatures;
		memcpy(cell->codes, codes, effect->ncategorical * sizeof(int));
		encoder->cells = lappend(encoder->cells, cell);
		encoder->nfeatures += (int) width;
		MemoryContextSwitchTo(caller);
	}
	return *feature;
}

static void
check_values(const Reader *reader, const double *values, int count)
{
	if (likely(kernels->in_range(values, count)))
		return;
	reader_check_range(reader, LARGEST_MAGNITUDE);
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("an interaction's product has a magnitude above %g", LARGEST_MAGNITUDE),
			errhint("Rescale its columns."));
}

static void
encode_interaction(Encoder *encoder, const Reader *reader, int e, Spelling *const *spellings,
				   Entries *entries)
{
	const Effect *effect = &reader->formula->effects[e];
	double *values = row_values + entries->nvalued;
	int codes[MAX_ORDER];
	int ncodes = 0;
	int feature, count;

	for (int i = 0; i < effect->order; i++)
	{
		if (reader->formula->variables[effect->variables[i]].categorical)
			codes[ncodes++] = spellings[effect->variables[i]]->code;
	}
	feature = encoder_cell_feature(encoder, e, codes);
	count = reader_effect_values(reader, effect, values);
	check_values(reader, values, count);
	for (int i = 0; i < count; i++)
	{
		if (values[i] == 1)
			row_ones[entries->nones++] = (Feature) (feature + i);
		else if (values[i] != 0)
		{
			row_values[entries->nvalued] = values[i];
			row_valued[entries->nvalued++] = (Feature) (feature + i);
		}
	}
}

/* Set the row's numbers and entries, which last until the next call. */
void
encoder_encode(Encoder *encoder, const Reader *reader, Spelling *const *spellings, Row *row)
{
	const Formula *formula = reader->formula;

	row->dense = reader_numbers(reader, row_numbers);
	check_values(reader, row->dense, encoder->nnumbers);
	row->entries = (Entries){0, 0, row_values, row_valued, row_ones};
	for (int i = 0; i < formula->ncategorical_effects; i++)
	{
		int e = formula->categorical_effects[i];
		Spelling *spelling;

		if (formula->effects[e].order > 1)
		{
			encode_interaction(encoder, reader, e, spellings, &row->entries);
			continue;
		}
		spelling = spellings[formula->effects[e].variables[0]];
		if (unlikely(spelling->feature == 0))
			spelling->feature = encoder_cell_feature(encoder, e, &spelling->code);
		row_ones[row->entries.nones++] = (Feature) spelling->feature;
	}
}
