/*
 * ordering.c
 *	  Putting what an encoder met in an order that does not depend on the order of the rows.
 */
#include "postgres.h"

#include <math.h>

#include "encode/ordering.h"
#include "base/encoding.h"
#include "base/notices.h"

typedef struct SortedLevel
{
	const Level *level;
	const char *utf8_key;
	const char *spelling; /* the commonest */
	double weight;
} SortedLevel;

typedef struct Settler
{
	const Encoder *encoder;
	const Spec *spec;
	bool gives_notices;
} Settler;

/* Negative class first.  A lone 1 might be the first of 1 and 2, so it implies nothing. */
static const char *const known_pairs[][2] = {{"false", "true"}, {"no", "yes"}, {"0", "1"}};

static bool
notice_wanted(const Settler *settler, NoticeKind kind)
{
	return settler->gives_notices && notice_count(kind, 1);
}

static SortedLevel
summarize_level(const Settler *settler, const Variable *variable, const Level *level)
{
	const Spelling *commonest = level->spellings;
	const Spelling *runner_up = NULL;
	SortedLevel sorted = {.level = level, .utf8_key = portable_text(level->key)};

	sorted.weight = commonest->weight;
	for (const Spelling *spelling = commonest->next; spelling; spelling = spelling->next)
	{
		const Spelling *loser = spelling;

		sorted.weight += spelling->weight;
		if (spelling->count > commonest->count ||
			(spelling->count == commonest->count && strcmp(spelling->text, commonest->text) < 0))
		{
			loser = commonest;
			commonest = spelling;
		}
		if (!runner_up || loser->count > runner_up->count)
			runner_up = loser;
	}
	sorted.spelling = commonest->text;

	if (runner_up && notice_wanted(settler, NOTICE_MERGED_SPELLINGS))
		notice_detail(NOTICE_MERGED_SPELLINGS,
					  psprintf("In column \"%s\", \"%s\" is taken as \"%s\".", variable->name,
							   runner_up->text, commonest->text));
	return sorted;
}

static int
compare_levels(const void *a, const void *b)
{
	const SortedLevel *left = a;
	const SortedLevel *right = b;
	double order = left->level->order;

	if (order != right->level->order)
		return order < right->level->order ? -1 : 1;

	/* Bigints too close for a double to tell apart have keys of one length and sign. */
	if (order < 0 && left->utf8_key[0] == '-')
		return strcmp(right->utf8_key, left->utf8_key);
	return strcmp(left->utf8_key, right->utf8_key);
}

static SortedLevel *
sort_levels(const Settler *settler, int v)
{
	const List *levels = settler->encoder->dictionary.levels[v];
	SortedLevel *sorted = palloc(list_length(levels) * sizeof(SortedLevel));

	for (int i = 0; i < list_length(levels); i++)
		sorted[i] =
			summarize_level(settler, &settler->spec->formula.variables[v], list_nth(levels, i));
	qsort(sorted, list_length(levels), sizeof(SortedLevel), compare_levels);
	return sorted;
}

/* How a level that an option names would be spelled in the data. */
static const char *
named_spelling(const char *name, const Variable *variable)
{
	Category category = category_parse(name, (int) strlen(name), variable);
	double order;

	return category_spelling(&category, variable, &order);
}

static int
find_named_level(const Settler *settler, int v, const SortedLevel *sorted, const char *name)
{
	const char *key = level_key(named_spelling(name, &settler->spec->formula.variables[v]),
								&settler->spec->options.text);

	for (int i = 0; i < list_length(settler->encoder->dictionary.levels[v]); i++)
	{
		if (strcmp(sorted[i].level->key, key) == 0)
			return i;
	}
	return -1;
}

static int
choose_reference(const Settler *settler, int v, const SortedLevel *sorted)
{
	const Variable *variable = &settler->spec->formula.variables[v];
	int reference =
		variable->reference ? find_named_level(settler, v, sorted, variable->reference) : 0;

	if (reference < 0 && notice_wanted(settler, NOTICE_ABSENT_REFERENCE))
		notice_detail(NOTICE_ABSENT_REFERENCE, psprintf("Column \"%s\" has no level \"%s\".",
														variable->name, variable->reference));
	return Max(reference, 0);
}

/* Fill in a predictor's levels, and return the position of each code among them. */
static int *
settle_levels(const Settler *settler, int v, Design *design)
{
	Domain *domain = &design->domains[v];
	const SortedLevel *sorted = sort_levels(settler, v);
	int *position_of = palloc(domain->nlevels * sizeof(int));
	double total = 0;

	encoder_check_text(settler->encoder, v);
	domain->levels = palloc(domain->nlevels * sizeof(char *));
	domain->reference = choose_reference(settler, v, sorted);
	for (int i = 0; i < domain->nlevels; i++)
	{
		domain->levels[i] = level_label(sorted[i].spelling, &settler->spec->options.text);
		position_of[sorted[i].level->code] = i;
		total += sorted[i].weight;
	}
	if (design_averages_levels(design))
	{
		domain->shares = palloc(domain->nlevels * sizeof(double));
		for (int i = 0; i < domain->nlevels; i++)
			domain->shares[i] = sorted[i].weight / total;
	}
	return position_of;
}

static int *
map_features(const Encoder *encoder, const Design *design, int *const *position_of)
{
	const Formula *formula = &design->spec->formula;
	int *term_of = palloc(Max(encoder->nfeatures, FIRST_STORED_FEATURE) * sizeof(int));
	int *levels = palloc(formula->npredictors * sizeof(int));
	int feature = FIRST_STORED_FEATURE;
	ListCell *item;

	term_of[FEATURE_CONSTANT] = 0;
	term_of[FEATURE_RESPONSE] = -1;
	for (int e = 0; e < formula->neffects && encoder->nfeatures > 0; e++)
	{
		for (int term = design->first_term[e];
			 term < design->first_term[e + 1] && formula->effects[e].ncategorical == 0; term++)
			term_of[feature++] = term;
	}
	foreach (item, encoder->cells)
	{
		const Cell *cell = lfirst(item);
		const Effect *effect = &formula->effects[cell->effect];
		const int *code = cell->codes;
		int term;

		for (int i = 0; i < effect->order; i++)
		{
			int v = effect->variables[i];

			if (formula->variables[v].categorical)
				levels[v] = position_of[v][*code++];
		}
		term = design_cell_term(design, cell->effect, levels);
		for (int i = 0; i < design_effect_width(design, effect); i++)
			term_of[cell->first_feature + i] = term < 0 ? -1 : term + i;
	}
	return term_of;
}

static bool
is_known_class(const char *spelling, const char *known)
{
	static const TextRules loosely = {0};

	return strcmp(level_key(spelling, &loosely), known) == 0;
}

/* The other half of the well-known pair that a class belongs to, and which half it is itself. */
static const char *
known_partner(const char *spelling, bool *is_positive)
{
	for (size_t i = 0; i < lengthof(known_pairs); i++)
	{
		*is_positive = is_known_class(spelling, known_pairs[i][1]);
		if (*is_positive || is_known_class(spelling, known_pairs[i][0]))
			return known_pairs[i][!*is_positive];
	}
	return NULL;
}

/*
 * Name the class that did not occur, and put the two in order, if it is known which one did.
 *
 * Usually there is then nothing to fit, since the intercept alone runs to infinity.  But a model
 * without an intercept, as for paired comparisons, or with Firth's penalty has an estimate.
 */
static void
settle_lone_class(const Settler *settler, Classes *classes, int named)
{
	const Options *options = &settler->spec->options;
	const char *seen = classes->names[0];
	bool has_estimate = options->fit.firth || !options->fit.intercept;
	bool is_positive;
	const char *partner = known_partner(seen, &is_positive);
	bool is_lone_one = partner && strcmp(partner, "0") == 0;

	if (options->positive)
		is_positive = named == 0;
	else if (!partner || is_lone_one)
		return;

	if (options->positive && !is_positive)
		partner = named_spelling(options->positive, formula_label(&settler->spec->formula));
	else if (has_estimate)
		partner = partner ? partner : psprintf("not %s", seen);
	else if (is_lone_one)
		partner = NULL;

	if (partner)
	{
		classes->count = 2;
		classes->names[is_positive] = seen;
		classes->names[!is_positive] = partner;
	}
	if (has_estimate)
	{
		classes->nfitted = 2;
		classes->class_of[0] = is_positive;
		classes->weights[is_positive] = classes->weights[0];
		classes->weights[!is_positive] = 0;
	}
	else
		classes->certainty = is_positive;
}

/* Make sure that the positive one of two classes is the second. */
static void
settle_pair(const Settler *settler, SortedLevel *sorted, int named)
{
	const char *positive = settler->spec->options.positive;
	const char *label = formula_label(&settler->spec->formula)->name;
	bool is_positive;
	const char *partner = known_partner(sorted[1].spelling, &is_positive);

	if (positive && named < 0)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("label \"%s\" has no class \"%s\"", label, positive),
			errdetail("Its classes are \"%s\" and \"%s\".", sorted[0].spelling, sorted[1].spelling),
			errhint("Set the option \"positive\" to one of them."));
	if (named == 0)
	{
		SortedLevel first = sorted[0];

		sorted[0] = sorted[1];
		sorted[1] = first;
	}
	if (!positive && !(partner && is_positive && is_known_class(sorted[0].spelling, partner)) &&
		notice_wanted(settler, NOTICE_POSITIVE_CLASS))
		notice_detail(NOTICE_POSITIVE_CLASS,
					  psprintf("For label \"%s\" that is \"%s\", rather than \"%s\".", label,
							   sorted[1].spelling, sorted[0].spelling));
}

static void
settle_classes(const Settler *settler, Classes *classes)
{
	const Options *options = &settler->spec->options;
	int label = settler->spec->formula.ninputs;
	int count = list_length(settler->encoder->dictionary.levels[label]);
	SortedLevel *sorted = sort_levels(settler, label);
	int named =
		options->positive ? find_named_level(settler, label, sorted, options->positive) : -1;
	bool binary = options->fit.family == FAMILY_LOGISTIC;

	if (binary && count == 2)
		settle_pair(settler, sorted, named);
	*classes = (Classes){.count = count,
						 .names = palloc((count + 1) * sizeof(char *)),
						 .weights = palloc((count + 1) * sizeof(double)),
						 .class_of = palloc(count * sizeof(int)),
						 .nfitted = count,
						 .certainty = binary ? NAN : 1};
	for (int k = 0; k < count; k++)
	{
		classes->names[k] = sorted[k].spelling;
		classes->weights[k] = sorted[k].weight;
		classes->class_of[sorted[k].level->code] = k;
	}
	if (binary && count == 1)
		settle_lone_class(settler, classes, named);
}

/* Sort the encoder's levels and classes, and give each of its features a term. */
void
ordering_settle(Ordering *ordering, const Encoder *encoder, bool gives_notices)
{
	Settler settler = {encoder, encoder->seen.spec, gives_notices};
	const Formula *formula = &settler.spec->formula;
	Design *design = &ordering->design;
	Size bytes = formula->npredictors * sizeof(Domain);
	int **position_of = palloc(formula->npredictors * sizeof(int *));

	*ordering = (Ordering){.design.spec = settler.spec};
	design->domains = memcpy(palloc(bytes), encoder->seen.domains, bytes);
	for (int i = 0; i < formula->ncategorical; i++)
		position_of[formula->categorical[i]] =
			settle_levels(&settler, formula->categorical[i], design);
	design_lay_out(design);
	ordering->term_of = map_features(encoder, design, position_of);
	if (formula_label(formula)->categorical)
		settle_classes(&settler, &ordering->classes);
}
