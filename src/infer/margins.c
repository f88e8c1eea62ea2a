/*
 * margins.c
 *	  Average marginal effects on the scale of the response, with errors by the delta method.
 *
 * A row with the terms x has the score s = b'x and the mean m(s).  Let dx and ds be the derivatives
 * of x and s by a column, and let x1 and x0 be the row with a category set to a level and to the
 * reference.  The row's effects, and their gradients by the coefficients b, are
 *
 *	  slope		 m'(s) ds		   m''(s) ds x + m'(s) dx
 *	  contrast	 m(s1) - m(s0)	   m'(s1) x1 - m'(s0) x0
 *
 * Both are averaged over the rows.  The average effect has the variance of the combination of the
 * coefficients whose weights are the average gradient.
 *
 * For a plain number, ds and dx are the same in every row.  So all such slopes follow from the sums
 * of m'(s) and of m''(s) x, and a row costs one pass over its terms rather than one for each slope.
 * A category's contrasts are found all together, so that vector instructions can work on them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "infer/combination.h"
#include "infer/focus.h"
#include "infer/margins.h"
#include "solve/linalg/kernels.h"
#include "transform/curves.h"

/* By the time that a fit stops, each separated row has a slope far below this. */
#define SEPARATED_SLOPE 1e-4

/*
 * The sums are an array of doubles, so those of two sets of rows merge by addition.  They form
 * records with these fields.  The first record has the sums that plain numbers share, and then
 * each margin has one.  The records of one focus's contrasts are interleaved: all their weights
 * come first, then all their effects, and so on.
 */
enum
{
	SUM_WEIGHT,
	SUM_EFFECT,
	SUM_GRADIENT
};

/* Some of a row's terms, with their values or with the derivatives of those. */
typedef struct TermList
{
	TermValue *items;
	int count;
	const double *values; /* those of the effect whose cells are being visited */
	int width;
} TermList;

/* The terms that a focus would give a row at each contrasted level, and last at the reference. */
typedef struct LevelTerms
{
	TermList list;
	int *starts;	/* by level, and one more: where its terms start in the list */
	double *scores; /* by level: what they add to the score */
	bool is_listed;
} LevelTerms;

struct MarginPlan
{
	const Model *model;
	const Link *link;
	List *focuses;
	int nmargins;
	int ngradient;	   /* the length of a gradient; 0 if the model has no covariance */
	bool needs_terms;  /* the link is not linear, so gradients depend on all of a row's terms */
	bool is_all_plain; /* every focus is of plain numbers */

	/* By focus.  Those of a plain one are listed only once, and the others share their room. */
	LevelTerms *level_terms;
	bool has_contrasts;

	/* Room for the work on one row.  Each of these has an element for each term. */
	double *terms;
	bool *is_in_focus;
	double *values;
	double *derivatives;
	TermList list;

	/* These have one for each level of a focus, and are padded. */
	double *scores;
	double *means;
	double *slopes;
};

/* The row that is being added. */
typedef struct MarginRow
{
	Scorer *scorer;
	double weight;
	RowTerms terms; /* only if the plan needs them, and has contrasts */
	double score;
	double slope; /* m'(s) */
	double bend;  /* m''(s) */
	bool is_separated;
} MarginRow;

static inline Size
record_length(const MarginPlan *plan)
{
	return SUM_GRADIENT + plan->ngradient;
}

static inline bool
shares_sums(const Focus *focus)
{
	return focus->is_plain && focus->kind == FOCUS_NUMBERS;
}

/* Make room for the contrasts.  No term belongs to two levels, so "room" terms are enough. */
static void
prepare_contrasts(MarginPlan *plan, Size room)
{
	TermValue *shared = palloc(room * sizeof(TermValue));
	ListCell *cell;

	plan->level_terms = palloc0(list_length(plan->focuses) * sizeof(LevelTerms));
	foreach (cell, plan->focuses)
	{
		const Focus *focus = lfirst(cell);
		LevelTerms *levels = &plan->level_terms[foreach_current_index(cell)];
		int nlevels = focus->nmargins + 1;

		if (focus->kind == FOCUS_NUMBERS)
			continue;
		plan->has_contrasts = true;
		levels->list.items = focus->is_plain ? palloc(nlevels * sizeof(TermValue)) : shared;
		levels->starts = palloc0((nlevels + 1) * sizeof(int));
		levels->scores = palloc(nlevels * sizeof(double));
	}
	plan->scores = palloc0(padded(plan->nmargins + 1) * sizeof(double));
	plan->means = palloc(padded(plan->nmargins + 1) * sizeof(double));
	plan->slopes = palloc(padded(plan->nmargins + 1) * sizeof(double));
}

/*
 * Create a plan in the current memory context, for a model that has been read whole.  It is an
 * error if the model has no marginal effects, or if one set of sums would exceed pgfit.work_mem.
 */
MarginPlan *
margin_plan_create(const Model *model)
{
	MarginPlan *plan = palloc0(sizeof(MarginPlan));
	Size nterms = model->design.nterms;
	Size room =
		nterms + (Size) terms_count_values(&model->design, model->design.spec->formula.neffects);
	ListCell *cell;

	plan->model = model;
	plan->link = model_family(model)->link;
	plan->focuses = model_focuses(model);
	plan->ngradient = model->center ? design_unabsorbed_terms(&model->design) : 0;
	plan->needs_terms = plan->ngradient > 0 && plan->link != &link_identity;
	plan->is_all_plain = true;
	foreach (cell, plan->focuses)
	{
		plan->nmargins += ((Focus *) lfirst(cell))->nmargins;
		plan->is_all_plain &= shares_sums(lfirst(cell));
	}
	if (margin_plan_count_sums(plan) * sizeof(double) > (Size) pgfit_work_mem * 1024)
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("the model's %d marginal effects need more memory than pgfit.work_mem",
					   plan->nmargins),
				errhint("Raise pgfit.work_mem to %zu kB.",
						margin_plan_count_sums(plan) * sizeof(double) / 1024 + 1));

	plan->terms = palloc(nterms * sizeof(double));
	plan->is_in_focus = palloc0(nterms * sizeof(bool));
	plan->values = palloc(room * sizeof(double));
	plan->derivatives = palloc(room * sizeof(double));
	plan->list.items = palloc(room * sizeof(TermValue));
	prepare_contrasts(plan, room);
	return plan;
}

/* Return how many doubles a set of sums has.  They start as zeros. */
Size
margin_plan_count_sums(const MarginPlan *plan)
{
	return (1 + (Size) plan->nmargins) * record_length(plan);
}

/*
 * An aliased coefficient counts as 0 if the model's free directions will show whether that matters.
 * Otherwise it stays NaN, and so does any effect that needs it.
 */
static inline double
coefficient(const Model *model, int term)
{
	return model->nfree > 0 ? term_coefficient(model, 0, term) : model->coef[term];
}

static inline void
list_term(TermList *list, int term, double value)
{
	if (value != 0)
		list->items[list->count++] = (TermValue){term, value};
}

static void
list_cell(int first, double share, void *argument)
{
	TermList *list = argument;

	for (int i = 0; i < list->width; i++)
		list_term(list, first + i, share * list->values[i]);
}

/* Add to a list the terms of a route's effects, for the values that the coder now holds. */
static void
list_terms(MarginPlan *plan, Coder *coder, const Route *route, TermList *list)
{
	const Design *design = &plan->model->design;
	ListCell *cell;

	list->values = plan->values;
	foreach (cell, route->effects)
	{
		int e = lfirst_int(cell);
		const Effect *effect = &design->spec->formula.effects[e];

		/* A category by itself is common, and has at most one term. */
		if (effect->order == 1 && effect->ncategorical == 1 &&
			coder->levels[route->input] != LEVEL_AVERAGE)
		{
			int term = cell_first_term(design, e, coder->levels);

			list_term(list, term, term >= 0);
			continue;
		}
		list->width = effect_values(coder->reader, effect, plan->values);
		cells_visit(design, e, coder->levels, list_cell, list);
	}
}

/* Return what the listed terms add to the score, from the one at "start" on. */
static inline double
sum_list(const Model *model, const TermList *list, int start)
{
	double sum = 0;

	for (int i = start; i < list->count; i++)
		sum += list->items[i].value * coefficient(model, list->items[i].term);
	return sum;
}

static inline void
add_to_gradient(const MarginPlan *plan, const TermList *list, double multiple, double *record)
{
	for (int i = 0; i < list->count && plan->ngradient > 0; i++)
		record[SUM_GRADIENT + list->items[i].term] += multiple * list->items[i].value;
}

/* List the derivatives of a curve's terms by a column, given its predictor's, which is "rate". */
static void
list_curve_derivatives(MarginPlan *plan, const Coder *coder, const Route *route, double rate)
{
	const Design *design = &plan->model->design;
	CurveSlope slope =
		curve_slope(&design->learned[route->input], coder->reader->numbers[route->input]);

	plan->list.count = 0;
	for (int i = 0; i < slope.count && route->effects != NIL; i++)
		list_term(&plan->list, design->first_term[linitial_int(route->effects)] + slope.first + i,
				  rate * slope.weights[i]);
}

/*
 * Likewise for any other predictor, by one element if it is an array.  A term is a product that has
 * the predictor once, so putting the predictor's derivative in its place gives the term's.
 */
static void
list_derivatives(MarginPlan *plan, Coder *coder, const Route *route, int element, double rate)
{
	int v = route->input;
	const Variable *variable = &coder->variables[v];
	Reader *reader = coder->reader;
	double number = reader->numbers[v];
	Elements array = reader->arrays[v];

	if (variable->width > 0)
	{
		variable->function->slopes(&coder->learned[v], number, plan->derivatives);
		for (int i = 0; i < array.count; i++)
			plan->derivatives[i] *= rate;
	}
	else
	{
		for (int i = 0; i < array.count; i++)
			plan->derivatives[i] = i == element;
	}
	reader->numbers[v] = rate;
	reader->arrays[v].values = plan->derivatives;
	plan->list.count = 0;
	list_terms(plan, coder, route, &plan->list);
	reader->numbers[v] = number;
	reader->arrays[v] = array;
}

/* A row that lacks a number has no slope in it.  An array's missing elements have their means. */
static bool
has_slope(const Reader *reader, const Focus *focus)
{
	ListCell *cell;

	foreach (cell, focus->routes)
	{
		int v = ((const Route *) lfirst(cell))->input;

		if (reader->missing[v] && reader->variables[v].kind != KIND_ARRAY)
			return false;
	}
	return true;
}

static void
add_slope(MarginPlan *plan, const MarginRow *row, const Focus *focus, int element, double *record)
{
	Coder *coder = row->scorer->coder;
	double score_slope = 0;
	ListCell *cell;

	foreach (cell, focus->routes)
	{
		const Route *route = lfirst(cell);
		const Variable *variable = &coder->variables[route->input];
		double rate = 1;

		if (variable->expression)
			rate = expression_slope(
				variable, coder->reader->operands->numbers + route->first_operand, route->operand);
		if (route->input >= row->scorer->formula->npredictors)
		{
			score_slope += rate;
			continue;
		}
		if (variable->smooth)
			list_curve_derivatives(plan, coder, route, rate);
		else
			list_derivatives(plan, coder, route, element, rate);
		score_slope += sum_list(plan->model, &plan->list, 0);
		add_to_gradient(plan, &plan->list, row->weight * row->slope, record);
	}
	record[SUM_WEIGHT] += row->weight;
	record[SUM_EFFECT] += row->weight * row->slope * score_slope;
	if (plan->needs_terms && !isnan(score_slope))
		kernels->axpy(plan->ngradient, row->weight * row->bend * score_slope, plan->terms,
					  record + SUM_GRADIENT);
}

/* A boolean's levels are 0 and 1. */
static inline int
reference_level(const Model *model, const Focus *focus)
{
	return focus->kind == FOCUS_BOOLEAN
			   ? 0
			   : model->design.learned[focus_route(focus)->input].reference;
}

/* Return the level of a focus's margin number i. */
static inline int
contrasted_level(const Model *model, const Focus *focus, int i)
{
	return i + (i >= reference_level(model, focus));
}

static void
list_level_terms(MarginPlan *plan, Coder *coder, const Focus *focus, LevelTerms *levels)
{
	const Route *route = focus_route(focus);
	int own_level = coder->levels[route->input];
	double own_number = coder->reader->numbers[route->input];

	levels->list.count = 0;
	for (int i = 0; i <= focus->nmargins; i++)
	{
		int level = i < focus->nmargins ? contrasted_level(plan->model, focus, i)
										: reference_level(plan->model, focus);

		CHECK_FOR_INTERRUPTS();
		coder->levels[route->input] = level;
		coder->reader->numbers[route->input] = level;
		list_terms(plan, coder, route, &levels->list);
		levels->starts[i + 1] = levels->list.count;
		levels->scores[i] = sum_list(plan->model, &levels->list, levels->starts[i]);
	}
	coder->levels[route->input] = own_level;
	coder->reader->numbers[route->input] = own_number;
	levels->is_listed = true;
}

/* Return the row's score without the focus's effects, whose terms are left in the plan's list. */
static double
score_without(MarginPlan *plan, const MarginRow *row, const Focus *focus)
{
	double score = row->score;

	plan->list.count = 0;
	list_terms(plan, row->scorer->coder, focus_route(focus), &plan->list);
	for (int i = 0; i < plan->list.count; i++)
	{
		const TermValue *own = &plan->list.items[i];

		score -= own->value * term_coefficient(plan->model, 0, own->term);
	}
	return score;
}

/* Find the means and their slopes at the first "count" of the plan's scores, which may be NaN. */
static void
find_means(MarginPlan *plan, const MarginRow *row, int count)
{
	const Link *link = plan->link;

	if (link->means)
		link->means(count, plan->scores, plan->means, plan->slopes);
	for (int i = 0; i < count; i++)
	{
		double score = plan->scores[i];
		double bend;

		if (!link->means || !(fabs(score) < EXPONENT_LIMIT))
		{
			plan->means[i] = isnan(score) ? NAN : link->mean(score);
			plan->slopes[i] = isnan(score) ? 0 : link->slope(score, &bend);
		}
		if (row->is_separated && fabs(plan->slopes[i]) < SEPARATED_SLOPE)
			plan->slopes[i] = 0;
	}
}

/* Add to the "count" interleaved gradients of a focus what its own terms give them. */
static void
add_level_terms(const MarginPlan *plan, const LevelTerms *levels, int count, double weight,
				double *gradients)
{
	const TermValue *item = levels->list.items;

	for (int i = 0; i < count; i++)
	{
		for (; item < levels->list.items + levels->starts[i + 1]; item++)
			gradients[(Size) item->term * count + i] += weight * plan->slopes[i] * item->value;
	}
	for (; item < levels->list.items + levels->list.count; item++)
	{
		for (int i = 0; i < count; i++)
			gradients[(Size) item->term * count + i] -= weight * plan->slopes[count] * item->value;
	}
}

/* Likewise for the row's other terms, after score_without().  This overwrites the slopes. */
static void
add_other_terms(MarginPlan *plan, const MarginRow *row, int count, double *gradients)
{
	for (int i = 0; i < count; i++)
		plan->slopes[i] -= plan->slopes[count];
	for (int i = 0; i < plan->list.count; i++)
		plan->is_in_focus[plan->list.items[i].term] = true;
	for (const TermValue *item = row->terms.items; item < row->terms.items + row->terms.count;
		 item++)
	{
		if (!plan->is_in_focus[item->term])
			kernels->axpy(count, row->weight * item->value, plan->slopes,
						  gradients + (Size) item->term * count);
	}
	for (int i = 0; i < plan->list.count; i++)
		plan->is_in_focus[plan->list.items[i].term] = false;
}

static void
add_contrasts(MarginPlan *plan, const MarginRow *row, const Focus *focus, LevelTerms *levels,
			  double *records)
{
	int count = focus->nmargins;
	double *weights = records + (Size) SUM_WEIGHT * count;
	double *effects = records + (Size) SUM_EFFECT * count;
	double *gradients = records + (Size) SUM_GRADIENT * count;

	/* Under the identity link the rest of the score cancels, and would only cost digits. */
	double rest = plan->link == &link_identity ? 0 : score_without(plan, row, focus);

	CHECK_FOR_INTERRUPTS();
	if (!focus->is_plain || !levels->is_listed)
		list_level_terms(plan, row->scorer->coder, focus, levels);
	for (int i = 0; i <= count; i++)
		plan->scores[i] = rest + levels->scores[i];
	find_means(plan, row, count + 1);
	for (int i = 0; i < count; i++)
	{
		weights[i] += row->weight;
		effects[i] += row->weight * (plan->means[i] - plan->means[count]);
	}
	if (plan->ngradient > 0)
		add_level_terms(plan, levels, count, row->weight, gradients);
	if (plan->needs_terms)
		add_other_terms(plan, row, count, gradients);
}

/* Add the row to the records of one focus, unless the shared sums or an earlier row will do. */
static void
add_focus(MarginPlan *plan, const MarginRow *row, int number, double *records)
{
	const Focus *focus = list_nth(plan->focuses, number);
	const Reader *reader = row->scorer->reader;

	if (focus->kind != FOCUS_NUMBERS)
	{
		if (!focus->is_plain || plan->link != &link_identity || records[SUM_WEIGHT] == 0)
			add_contrasts(plan, row, focus, &plan->level_terms[number], records);
		return;
	}
	if (reader->nmissing > 0 ? !has_slope(reader, focus) : shares_sums(focus))
		return;
	for (int i = 0; i < focus->nmargins; i++)
	{
		CHECK_FOR_INTERRUPTS();
		add_slope(plan, row, focus, i, records + i * record_length(plan));
	}
}

/*
 * Is the row separated?  Its true score is then infinite and its true slope is 0, but the fit stops
 * at a finite score.  The tiny slope there would make every margin seem to be undetermined.
 */
static bool
is_separated(const MarginPlan *plan, const MarginRow *row)
{
	Combination score;

	if (plan->model->status != FIT_SEPARATED || !plan->needs_terms ||
		fabs(row->slope) >= SEPARATED_SLOPE)
		return false;
	score = combination_create(plan->model, plan->terms);
	combination_free(&score);
	return !score.is_determined;
}

/* Add the row that a scorer of the plan's model has read.  Its weight must be above 0. */
void
margins_add_row(MarginPlan *plan, Scorer *scorer, double weight, double *sums)
{
	MarginRow row = {.scorer = scorer, .weight = weight, .score = scorer_score(scorer, 0)};
	double *records = sums + record_length(plan);
	ListCell *cell;

	row.slope = plan->link->slope(row.score, &row.bend);
	if (plan->needs_terms && plan->has_contrasts)
		row.terms = scorer_spread_terms(scorer, plan->terms);
	else if (plan->needs_terms)
		scorer_term_values(scorer, plan->terms);
	row.is_separated = is_separated(plan, &row);
	if (row.is_separated)
		row.slope = row.bend = 0;

	/* Only a complete row has a slope in every number, and so may go into the shared sums. */
	if (scorer->reader->nmissing == 0)
	{
		sums[SUM_WEIGHT] += weight;
		sums[SUM_EFFECT] += weight * row.slope;
		if (plan->needs_terms)
			kernels->axpy(plan->ngradient, weight * row.bend, plan->terms, sums + SUM_GRADIENT);
		if (plan->is_all_plain)
			return;
	}
	foreach (cell, plan->focuses)
	{
		add_focus(plan, &row, foreach_current_index(cell), records);
		records += ((const Focus *) lfirst(cell))->nmargins * record_length(plan);
	}
}

/* Return the term of a plain focus's number or element. */
static int
plain_term(const Model *model, const Focus *focus, int element)
{
	return model->design.first_term[linitial_int(focus_route(focus)->effects)] + element;
}

/* Add the shared sums to the record of the plain number that has this term. */
static void
add_shared_sums(const MarginPlan *plan, const double *shared, int term, double *record)
{
	double score_slope = coefficient(plan->model, term);

	record[SUM_WEIGHT] += shared[SUM_WEIGHT];
	record[SUM_EFFECT] += shared[SUM_EFFECT] * score_slope;
	if (plan->ngradient == 0)
		return;
	kernels->axpy(plan->ngradient, score_slope, shared + SUM_GRADIENT, record + SUM_GRADIENT);
	record[SUM_GRADIENT + term] += shared[SUM_EFFECT];
}

static Margin
name_margin(const Model *model, const Focus *focus, int i)
{
	static const char *const booleans[] = {"false", "true"};
	int v = focus_route(focus)->input;
	const char *const *levels =
		focus->kind == FOCUS_BOOLEAN ? booleans : model->design.learned[v].levels;

	if (focus->kind != FOCUS_NUMBERS)
		return (Margin){.variable = focus->name,
						.level = levels[contrasted_level(model, focus, i)],
						.reference = levels[reference_level(model, focus)]};
	if (model->design.spec->formula.variables[v].kind != KIND_ARRAY)
		return (Margin){.variable = focus->name};
	return (Margin){.variable = focus->is_plain ? model->terms[plain_term(model, focus, i)]
												: psprintf("%s[%d]", focus->name, i + 1)};
}

/* Set a margin's estimate and error from its record, which is overwritten. */
static void
average_record(const MarginPlan *plan, double *record, Margin *margin)
{
	Combination gradient;

	margin->estimate = record[SUM_WEIGHT] > 0 ? record[SUM_EFFECT] / record[SUM_WEIGHT] : NAN;
	margin->std_err = NAN;
	if (plan->ngradient == 0 || isnan(margin->estimate))
		return;
	for (int i = 0; i < plan->ngradient; i++)
		record[SUM_GRADIENT + i] /= record[SUM_WEIGHT];
	gradient = combination_create(plan->model, record + SUM_GRADIENT);
	margin->std_err = sqrt(combination_variance(&gradient));
	if (!gradient.is_determined)
		margin->estimate = NAN;
	combination_free(&gradient);
}

/* Copy the record of a focus's margin number i, from among that focus's records. */
static void
copy_record(const MarginPlan *plan, const Focus *focus, const double *records, int i,
			double *record)
{
	Size length = record_length(plan);

	for (Size field = 0; field < length; field++)
		record[field] = focus->kind == FOCUS_NUMBERS ? records[i * length + field]
													 : records[field * focus->nmargins + i];
}

/* Return a palloc'd array of the average effects, and set *count.  The sums are not changed. */
Margin *
margins_average(const MarginPlan *plan, const double *sums, int *count)
{
	Size length = record_length(plan);
	Margin *margins = palloc(plan->nmargins * sizeof(Margin));
	double *record = palloc(length * sizeof(double));
	ListCell *cell;

	*count = 0;
	foreach (cell, plan->focuses)
	{
		const Focus *focus = lfirst(cell);
		const double *records = sums + (1 + *count) * length;

		for (int i = 0; i < focus->nmargins; i++)
		{
			Margin *margin = &margins[(*count)++];

			CHECK_FOR_INTERRUPTS();
			copy_record(plan, focus, records, i, record);
			if (shares_sums(focus))
				add_shared_sums(plan, sums, plain_term(plan->model, focus, i), record);
			*margin = name_margin(plan->model, focus, i);
			average_record(plan, record, margin);
		}
	}
	return margins;
}
