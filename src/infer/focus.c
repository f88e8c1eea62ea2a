/*
 * focus.c
 *	  The columns whose marginal effects a model has, and the ways by which each reaches the score.
 *
 * A number is followed through every function that reads it.  But a cut() or a comparison has no
 * slope, and so counts as a column of its own.  Absorbed and shrunk levels have no reference to be
 * compared with, so each row keeps its own.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "infer/focus.h"

static NORETURN void
report_no_margins(const char *name, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot compute the marginal effect of \"%s\"", name), errdetail("%s", detail),
			errhint("%s", hint));
}

static void
check_model(const Model *model)
{
	const Formula *formula = &model->design.spec->formula;

	if (family_scores_each_class(model_family(model)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot compute the marginal effects of a multinomial model"),
				errhint("Train a model of one class against the rest."));
	if (formula->nabsorbed > 0 && model_family(model)->link != &link_identity)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot compute marginal effects with absorbed effects and the %s link",
					   model_family(model)->link->name),
				errdetail("They depend on the levels' effects, whose errors are not computed."),
				errhint("Train it with those categories as terms, before the \"|\"."));
	if (formula->nsets > 0)
		report_no_margins(formula->variables[formula->sets[0]].name,
						  "It is a set, which has no reference level.",
						  "Give the elements that matter boolean columns of their own.");
	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];

		if (effect->smooth && effect->order == 2 && effect->ncategorical < 2)
			report_no_margins(effect_name(&model->design, e),
							  "A pair changes in steps, and so has no slope.",
							  "Train the model without pairs, or with a product such as a:b.");
	}
}

static FocusKind
kind_of_focus(const Variable *variable)
{
	if (variable->categorical)
		return FOCUS_CATEGORY;
	return variable->kind == KIND_BOOLEAN && !variable->smooth && variable->width == 0
			   ? FOCUS_BOOLEAN
			   : FOCUS_NUMBERS;
}

/* A level cannot be set in one predictor while another goes on reading the row's own. */
static void
check_read_once(const Formula *formula, int v)
{
	const char *name = formula->variables[v].name;

	for (int other = 0; other < formula->ninputs; other++)
	{
		if (other != v && variable_reads_column(&formula->variables[other], name))
			report_no_margins(name, "It has levels, and the formula reads it in two ways.",
							  "Use it in one way only, and write its products as a:b.");
	}
}

static Route *
create_route(const Formula *formula, int v, int operand, int first_operand)
{
	Route *route = palloc(sizeof(Route));

	CHECK_FOR_INTERRUPTS();
	*route = (Route){v, operand, first_operand, NIL};
	for (int e = 0; e < formula->neffects; e++)
	{
		for (int i = 0; i < formula->effects[e].order; i++)
		{
			if (formula->effects[e].variables[i] == v)
				route->effects = lappend_int(route->effects, e);
		}
	}
	return route;
}

static Focus *
add_focus(List **focuses, const char *name, FocusKind kind, int nmargins)
{
	Focus *focus = palloc(sizeof(Focus));

	*focus = (Focus){.name = name, .kind = kind, .nmargins = nmargins};
	*focuses = lappend(*focuses, focus);
	return focus;
}

/* Add the route to the focus of its column of numbers.  A column only in offsets gets none. */
static void
add_number_route(List **focuses, const Design *design, Route *route)
{
	const Variable *variable = &design->spec->formula.variables[route->input];
	const char *name = variable_column(variable, route->operand);
	int count = variable->kind == KIND_ARRAY ? design->learned[route->input].width : 1;
	Focus *focus = NULL;
	ListCell *cell;

	foreach (cell, *focuses)
	{
		Focus *known = lfirst(cell);

		if (known->kind == FOCUS_NUMBERS && known->nmargins == count &&
			strcmp(known->name, name) == 0)
			focus = known;
	}
	if (!focus && route->effects == NIL)
		return;
	if (variable->expression && variable->expression->operands[route->operand].kind == KIND_BOOLEAN)
		report_no_margins(name, "It is a boolean inside a function.", "Write its products as a:b.");
	if (!focus)
		focus = add_focus(focuses, name, FOCUS_NUMBERS, count);
	focus->routes = lappend(focus->routes, route);
}

static bool
is_plain(const Formula *formula, const Focus *focus)
{
	const Route *route = focus_route(focus);
	const Variable *variable = &formula->variables[route->input];

	return list_length(focus->routes) == 1 && list_length(route->effects) == 1 &&
		   formula->effects[linitial_int(route->effects)].order == 1 &&
		   (focus->kind != FOCUS_NUMBERS ||
			(!variable->expression && !variable->smooth && variable->width == 0));
}

static int
first_effect(const Route *route)
{
	return route->effects != NIL ? linitial_int(route->effects) : 0;
}

static int
compare_focuses(const ListCell *left, const ListCell *right)
{
	const Route *a = focus_route(lfirst(left)), *b = focus_route(lfirst(right));

	if (first_effect(a) != first_effect(b))
		return first_effect(a) - first_effect(b);
	return a->input != b->input ? a->input - b->input : a->operand - b->operand;
}

/*
 * Return a list of the model's Focuses, in the order of its terms.  It is an error if the model
 * has a predictor whose marginal effect cannot be computed.
 */
List *
model_focuses(const Model *model)
{
	const Design *design = &model->design;
	const Formula *formula = &design->spec->formula;
	List *focuses = NIL;
	int first_operand = 0;
	ListCell *cell;

	check_model(model);
	for (int v = 0; v < formula->ninputs; v++)
	{
		const Variable *variable = &formula->variables[v];
		FocusKind kind = kind_of_focus(variable);

		if (kind == FOCUS_NUMBERS)
		{
			for (int i = 0; i < variable_ncolumns(variable); i++)
				add_number_route(&focuses, design, create_route(formula, v, i, first_operand));
		}
		else if (v < formula->npredictors && !variable->absorbed && !variable->smooth)
		{
			int count = kind == FOCUS_CATEGORY ? design->learned[v].nlevels - 1 : 1;

			if (!variable->expression)
				check_read_once(formula, v);
			if (count > 0)
				add_focus(&focuses, variable->name, kind, count)->routes =
					list_make1(create_route(formula, v, 0, first_operand));
		}
		first_operand += variable->expression ? variable->expression->noperands : 0;
	}
	foreach (cell, focuses)
		((Focus *) lfirst(cell))->is_plain = is_plain(formula, lfirst(cell));
	list_sort(focuses, compare_focuses);
	return focuses;
}
