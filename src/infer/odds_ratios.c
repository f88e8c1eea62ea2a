/*
 * odds_ratios.c
 *	  The odds ratios of a model's terms, or the ratios that its link has in their place.
 *
 * Without a penalty, reference levels and the base class have no coefficients, so the others are
 * already measured from them.  A penalised model has a coefficient for every level and class, and
 * only their differences mean anything.  Its coefficients are therefore restated in the coding of
 * an unpenalised model that makes the same predictions.  For y ~ x*g, with the reference level a:
 *
 *	  (Intercept)  becomes  (Intercept) + g=a
 *	  x            becomes  x + x:g=a
 *	  g=b          becomes  g=b - g=a
 *	  x:g=b        becomes  x:g=b - x:g=a
 *
 * In general, the effects that multiply the same numbers are "peers": together they give that
 * product one slope for each combination of levels.  The effects that have only categories are the
 * intercept's peers.  A term is restated as a difference of such slopes, between its own levels and
 * the reference levels, while the categories that it does not name stay at their reference levels.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "infer/odds_ratios.h"
#include "model/scorer.h"

/* Some of an effect's variables: bit i stands for the one at position i. */
typedef uint32 Positions;

/* How to restate the terms of one effect. */
typedef struct Restatement
{
	const Effect *effect;

	/* The numbers of the peers that do not cancel in the difference, including this effect's. */
	List *peers;

	/*
	 * The categories that are each measured from their own reference level.  With several, the
	 * result is a difference of differences.
	 */
	Positions separately;

	/* If "separately" is empty, one difference is taken, with all of these at their references. */
	Positions jointly;
} Restatement;

static Positions
categorical_positions(const Formula *formula, const Effect *effect)
{
	Positions positions = 0;

	for (int i = 0; i < effect->order; i++)
		positions |= (Positions) formula->variables[effect->variables[i]].categorical << i;
	return positions;
}

/* Return the positions, in "effect", of the variables that "other" also has. */
static Positions
shared_positions(const Effect *effect, const Effect *other)
{
	Positions positions = 0;

	for (int i = 0; i < effect->order; i++)
	{
		for (int j = 0; j < other->order; j++)
			positions |= (Positions) (effect->variables[i] == other->variables[j]) << i;
	}
	return positions;
}

/* Do two effects have exactly the same numeric predictors?  A smooth effect has no peers. */
static bool
are_peers(const Formula *formula, const Effect *effect, const Effect *other)
{
	int nnumbers = effect->order - effect->ncategorical;

	return !other->smooth && !effect_is_set(formula, other) &&
		   other->order - other->ncategorical == nnumbers &&
		   pg_popcount32(shared_positions(effect, other) &
						 ~categorical_positions(formula, effect)) == nnumbers;
}

/*
 * Decide which differences restate the terms of effect number "e".
 *
 * As in choose_coding() of formula.c, a category is measured from its reference level if an earlier
 * peer has all the effect's other predictors.  The intercept counts as such a peer even in a model
 * that has none, so that a level still gets a ratio rather than its own odds.  With no earlier
 * peer, as for x:g without x, each term is the whole slope within its levels, and stays as it is.
 */
static Restatement
plan_restatement(const Formula *formula, int e)
{
	const Effect *effect = &formula->effects[e];
	Positions categories = categorical_positions(formula, effect);
	bool follows_peer = effect->ncategorical == effect->order;
	Restatement plan = {.effect = effect};

	for (int earlier = 0; earlier < e && categories != 0; earlier++)
	{
		Positions uncovered;

		if (!are_peers(formula, effect, &formula->effects[earlier]))
			continue;
		follows_peer = true;
		uncovered = categories & ~shared_positions(effect, &formula->effects[earlier]);
		if (pg_popcount32(uncovered) == 1)
			plan.separately |= uncovered;
	}
	if (follows_peer && plan.separately == 0)
		plan.jointly = categories;

	for (int peer = 0; peer < formula->neffects; peer++)
	{
		const Effect *other = &formula->effects[peer];
		Positions shared = shared_positions(effect, other);

		if ((shared & plan.separately) == plan.separately &&
			(plan.jointly == 0 || (shared & plan.jointly) != 0) &&
			are_peers(formula, effect, other))
			plan.peers = lappend_int(plan.peers, peer);
	}
	return plan;
}

/*
 * The term that is being restated: one value of one cell, in one score.  "levels" is by predictor.
 */
typedef struct Cursor
{
	const Model *model;
	int *levels;
	int score;
	int value;
} Cursor;

/*
 * Return a peer's coefficient in the cursor's cell, except that the effect's categories in "reset"
 * are at their reference levels.
 */
static double
coefficient_at_reference(const Cursor *at, const Effect *effect, int peer, Positions reset)
{
	int own[MAX_ORDER];
	double coefficient;

	for (int i = 0; i < effect->order; i++)
	{
		int v = effect->variables[i];

		own[i] = at->levels[v];
		if (reset & (1U << i))
			at->levels[v] = at->model->design.learned[v].reference;
	}
	coefficient = cell_coefficient(at->model, at->score, peer, at->levels, at->value);
	for (int i = 0; i < effect->order; i++)
		at->levels[effect->variables[i]] = own[i];
	return coefficient;
}

/*
 * Return the difference of differences of a peer's coefficient.  Each category in "rest" is taken
 * at the cursor's level less its reference level, while those in "reset" stay at their reference
 * levels.
 */
static double
nested_difference(const Cursor *at, const Effect *effect, int peer, Positions rest, Positions reset)
{
	Positions first = rest & -rest;

	if (rest == 0)
		return coefficient_at_reference(at, effect, peer, reset);
	return nested_difference(at, effect, peer, rest - first, reset) -
		   nested_difference(at, effect, peer, rest - first, reset | first);
}

/* Return the restated coefficient of the cursor's term, which is a sum over the peers. */
static double
restate_term(const Cursor *at, const Restatement *plan)
{
	double sum = 0;
	ListCell *cell;

	foreach (cell, plan->peers)
	{
		int peer = lfirst_int(cell);
		double part = nested_difference(at, plan->effect, peer, plan->separately, 0);

		CHECK_FOR_INTERRUPTS();
		if (plan->jointly != 0)
			part -= coefficient_at_reference(at, plan->effect, peer, plan->jointly);
		sum += part;
	}
	return sum;
}

/*
 * Step to the effect's next combination of levels.  Each category cycles from its reference level,
 * so after the last combination all are back there, and this returns false.
 */
static bool
next_cell(const Design *design, const Effect *effect, int *levels)
{
	for (int i = 0; i < effect->order; i++)
	{
		int v = effect->variables[i];

		if (!design->spec->formula.variables[v].categorical)
			continue;
		levels[v] = (levels[v] + 1) % design->learned[v].nlevels;
		if (levels[v] != design->learned[v].reference)
			return true;
	}
	return false;
}

/*
 * Write the restated coefficients of effect number "e" into "coef".  "levels" must hold every
 * category's reference level, and does so again on return.
 */
static void
restate_effect(const Model *model, int e, int *levels, double *coef)
{
	const Design *design = &model->design;
	Restatement plan = plan_restatement(&design->spec->formula, e);
	int width = (int) effect_width(design, plan.effect);
	Cursor at = {.model = model, .levels = levels};

	do
	{
		int first = cell_first_term(design, e, levels);

		CHECK_FOR_INTERRUPTS();
		for (at.score = 0; at.score < model->nscores && first >= 0; at.score++)
		{
			for (at.value = 0; at.value < width; at.value++)
				coef[(Size) at.score * design->nterms + first + at.value] =
					restate_term(&at, &plan);
		}
	} while (next_cell(design, plan.effect, levels));
	list_free(plan.peers);
}

/* Restate "coef", which is a copy of the model's coefficients, against the reference levels. */
static void
restate_against_references(const Model *model, double *coef)
{
	const Design *design = &model->design;
	const Formula *formula = &design->spec->formula;
	int *levels = palloc(formula->npredictors * sizeof(int));

	for (int v = 0; v < formula->npredictors; v++)
		levels[v] = design->learned[v].reference;
	for (int e = 0; e < formula->neffects; e++)
	{
		const Effect *effect = &formula->effects[e];

		if (effect->smooth || effect->absorbed || effect_is_set(formula, effect) ||
			design->first_term[e] == design->first_term[e + 1])
			continue;
		restate_effect(model, e, levels, coef);

		/* An effect that has only categories also adds its reference cell to the intercept. */
		for (int k = 0; k < model->nscores && effect->ncategorical == effect->order; k++)
			coef[(Size) k * design->nterms] += cell_coefficient(model, k, e, levels, 0);
	}
}

/*
 * Return a palloc'd array of the odds ratio of each coefficient, indexed like Model.coef, with NaN
 * where there is no estimate.  They are all NaN if the link has no ratios.  A multinomial model's
 * ratios are for the odds of each class against the first.  Those of smooth terms are not restated.
 */
double *
model_odds_ratios(const Model *model)
{
	int nterms = model->design.nterms;
	Size count = (Size) model->nscores * nterms;
	bool penalized = fit_is_penalized(&model_options(model)->fit);
	bool has_ratios = model_family(model)->link->ratio_phrase != NULL;
	bool from_first_class = penalized && family_scores_each_class(model_family(model));
	double *coef = memcpy(palloc(count * sizeof(double)), model->coef, count * sizeof(double));
	double *ratios = palloc(count * sizeof(double));

	if (penalized)
		restate_against_references(model, coef);
	for (Size i = 0; i < count; i++)
	{
		double base = from_first_class ? coef[i % nterms] : 0;

		ratios[i] = !has_ratios || isnan(model->coef[i]) ? NAN : exp(coef[i] - base);
	}
	return ratios;
}
