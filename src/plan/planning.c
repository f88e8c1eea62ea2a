/*
 * planning.c
 *	  Telling the planner which linear fits it may split among processes.
 *
 * Cross-products combine, but kept rows ship badly, and the options decide which a state holds.
 * A combine function is all or nothing.  So the aggregates have one, and when the planner asks
 * for the cost of their transition function, just before it considers partial aggregation, we rule
 * that out as an aggregate without one would have.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "input/options.h"
#include "plan/planning.h"

/* After the row and the formula, or the label and the features. */
#define OPTIONS_POSITION 2

static bool
may_need_rows(const AggTransInfo *call)
{
	const Expr *options = list_nth_node(TargetEntry, call->args, OPTIONS_POSITION)->expr;

	if (!IsA(options, Const) || ((const Const *) options)->consttype != JSONBOID)
		return true;
	return !((const Const *) options)->constisnull &&
		   options_may_need_rows(DatumGetJsonbP(((const Const *) options)->constvalue));
}

void
planning_forbid_shipping_rows(PlannerInfo *root, Oid transition)
{
	ListCell *cell;

	foreach (cell, root->aggtransinfos)
	{
		const AggTransInfo *call = lfirst(cell);

		if (call->transfn_oid == transition && may_need_rows(call))
			root->hasNonPartialAggs = true;
	}
}
