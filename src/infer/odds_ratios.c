/*
 * odds_ratios.c
 *	  The odds ratios of a logistic model's terms.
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
typedef struct Contrast
{
	const Effect *effect;
	List *peers; /* the numbers of those that do not cancel, which include the effect's own */

	/* Take the difference from the reference level of each of these categories in turn, */
	Positions separately;

	/* or, if there are none, a single difference from the reference levels of all of these. */
	Positions jointly;
} Contrast;

static Positions
categorical_positions(const Formula *formula, const Effect *effect)
{
	Positions positions = 0;

	for (int i = 0; i < effect->order; i++)
		positions |= (Positions) formula->variables[effect->variables[i]].categorical << i;
	return positions;
}

/* Those of the effect's variables that the other effect has too. */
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

static bool
are_peers(const Formula *formula, const Effect *effect, const Effect *other)
{
	int nnumbers = effect->order - effect->ncategorical;

	return other->order - other->ncategorical == nnumbers &&
		   pg_popcount32(shared_positions(effect, other) &
						 ~categorical_positions(formula, effect)) == nnumbers;
}

/*
 * As in choose_coding(), a category is measured from its reference level if an earlier peer covers
 * the rest of the effect.  The intercept counts as such a peer even in a model that has none, so
 * that a level still gets a ratio rather than its own odds.  With no earlier peer, as for x:g
 * without x, each term is the whole slope within its levels, and stays as it is.
 */
static Contrast
plan_contrast(const Formula *formula, int e)
{
	const Effect *effect = &formula->effects[e];
	Positions categories = categorical_positions(formula, effect);
	bool follows_peer = effect->ncategorical == effect->order;
	Contrast contrast = {.effect = effect};

	for (int earlier = 0; earlier < e && categories != 0; earlier++)
	{
		Positions uncovered;

		if (!are_peers(formula, effect, &formula->effects[earlier]))
			continue;
		follows_peer = true;
		uncovered = categories & ~shared_positions(effect, &formula->effects[earlier]);
		if (pg_popcount32(uncovered) == 1)
			contrast.separately |= uncovered;
	}
	if (follows_peer && contrast.separately == 0)
		contrast.jointly = categories;

	for (int peer = 0; peer < formula->neffects; peer++)
	{
		const Effect *other = &formula->effects[peer];
		Positions shared = shared_positions(effect, other);

		if ((shared & contrast.separately) == contrast.separately &&
			(contrast.jointly == 0 || (shared & contrast.jointly) != 0) &&
			are_peers(formula, effect, other))
			contrast.peers = lappend_int(contrast.peers, peer);
	}
	return contrast;
}

/* Work on one element of one cell, for one score.  "levels" is by predictor. */
typedef struct Cursor
{
	const Model *model;
	int *levels;
	int score;
	int element;
} Cursor;

/* A peer's coefficient at the cursor, with some of the effect's categories at their references. */
static double
coefficient_at_reference(const Cursor *at, const Effect *effect, int peer, Positions reset)
{
	int own[MAX_ORDER];
	double value;

	for (int i = 0; i < effect->order; i++)
	{
		int v = effect->variables[i];

		own[i] = at->levels[v];
		if (reset & (1U << i))
			at->levels[v] = at->model->design.learned[v].reference;
	}
	value = cell_coefficient(at->model, at->score, peer, at->levels, at->element);
	for (int i = 0; i < effect->order; i++)
		at->levels[effect->variables[i]] = own[i];
	return value;
}

/* The difference of differences over the categories in "rest", with those in "reset" held. */
static double
nested_difference(const Cursor *at, const Effect *effect, int peer, Positions rest, Positions reset)
{
	Positions first = rest & -rest;

	if (rest == 0)
		return coefficient_at_reference(at, effect, peer, reset);
	return nested_difference(at, effect, peer, rest - first, reset) -
		   nested_difference(at, effect, peer, rest - first, reset | first);
}

static double
restate_term(const Cursor *at, const Contrast *contrast)
{
	double sum = 0;
	ListCell *cell;

	foreach (cell, contrast->peers)
	{
		int peer = lfirst_int(cell);
		double part = nested_difference(at, contrast->effect, peer, contrast->separately, 0);

		CHECK_FOR_INTERRUPTS();
		if (contrast->jointly != 0)
			part -= coefficient_at_reference(at, contrast->effect, peer, contrast->jointly);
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

/* "levels" holds every category's reference level, before and after. */
static void
restate_effect(const Model *model, int e, int *levels, double *coef)
{
	const Design *design = &model->design;
	Contrast contrast = plan_contrast(&design->spec->formula, e);
	int width = (int) effect_width(design, contrast.effect);
	Cursor at = {.model = model, .levels = levels};

	do
	{
		int first = cell_first_term(design, e, levels);

		CHECK_FOR_INTERRUPTS();
		for (at.score = 0; at.score < model->nscores && first >= 0; at.score++)
		{
			for (at.element = 0; at.element < width; at.element++)
				coef[(Size) at.score * design->nterms + first + at.element] =
					restate_term(&at, &contrast);
		}
	} while (next_cell(design, contrast.effect, levels));
	list_free(contrast.peers);
}

/* Restate a copy of the model's coefficients against the reference levels. */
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

		if (design->first_term[e] == design->first_term[e + 1])
			continue;
		restate_effect(model, e, levels, coef);
		for (int k = 0; k < model->nscores && effect->ncategorical == effect->order; k++)
			coef[(Size) k * design->nterms] += cell_coefficient(model, k, e, levels, 0);
	}
}

/*
 * The odds ratio of each of a logistic model's coefficients, in their order; NaN where there is no
 * estimate.  A multinomial model's are for the odds of each class against the first.
 */
double *
model_odds_ratios(const Model *model)
{
	int nterms = model->design.nterms;
	Size count = (Size) model->nscores * nterms;
	bool penalized = fit_is_penalized(&model_options(model)->fit);
	bool from_first_class = penalized && family_scores_each_class(model_family(model));
	double *coef = memcpy(palloc(count * sizeof(double)), model->coef, count * sizeof(double));
	double *ratios = palloc(count * sizeof(double));

	if (penalized)
		restate_against_references(model, coef);
	for (Size i = 0; i < count; i++)
	{
		double base = from_first_class ? coef[i % nterms] : 0;

		ratios[i] = isnan(model->coef[i]) ? NAN : exp(coef[i] - base);
	}
	return ratios;
}
