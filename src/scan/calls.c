/*
 * calls.c
 *	  Recognising the training aggregates in a query that is being planned.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "plan/trainers.h"
#include "scan/calls.h"

/* The positions of the arguments.  The row and the formula take the place of the first two. */
#define ARG_LABEL 0
#define ARG_FEATURES 1
#define ARG_ROW 0
#define ARG_FORMULA 1
#define ARG_OPTIONS 2
#define ARG_WEIGHT 3

/* Returns NULL if the call is of any other aggregate. */
static const Trainer *
identify(const Aggref *call, char **library)
{
	const Trainer *trainer;
	FormData_pg_aggregate aggregate;
	HeapTuple tuple;

	if (call->aggtranstype != INTERNALOID)
		return NULL;
	tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	aggregate = *(Form_pg_aggregate) GETSTRUCT(tuple);
	ReleaseSysCache(tuple);

	trainer = trainer_of(aggregate.aggtransfn);
	if (!trainer || !OidIsValid(aggregate.aggfinalfn))
		return NULL;
	return strcmp(own_symbol(aggregate.aggfinalfn, library), trainer->final) == 0 ? trainer : NULL;
}

static Expr *
argument(const Aggref *call, int position)
{
	return list_nth_node(TargetEntry, call->args, position)->expr;
}

/*
 * Set *options to the call's options, or to NULL for none.  Returns false if they are not
 * constant.
 */
static bool
find_options(const Aggref *call, Const **options)
{
	Expr *given = list_length(call->args) > ARG_OPTIONS ? argument(call, ARG_OPTIONS) : NULL;

	if (given && !IsA(given, Const))
		return false;
	*options = given && !((Const *) given)->constisnull ? (Const *) given : NULL;
	return true;
}

/* Might this formula, which need not be constant, need all the rows in one place? */
static bool
formula_argument_may_need_rows(const Expr *formula)
{
	const Const *constant = (const Const *) formula;

	return !IsA(formula, Const) ||
		   (!constant->constisnull &&
			formula_may_need_rows(TextDatumGetCString(constant->constvalue)));
}

/* Is this a training call whose formula or options may keep its states from being combined? */
bool
training_call_may_need_rows(const Aggref *call)
{
	const Trainer *aggregate;
	char *library;
	Const *options;

	aggregate = identify(call, &library);
	if (!aggregate || aggregate->returns_partial)
		return false;
	if (!aggregate->array_form && formula_argument_may_need_rows(argument(call, ARG_FORMULA)))
		return true;
	return !find_options(call, &options) ||
		   (options && options_may_need_rows(DatumGetJsonbP(options->constvalue)));
}

/* Note a column that the aggregate would be given, and add its expression to a list. */
static List *
add_column(JobFit *fit, List *expressions, const char *name, Expr *expression)
{
	fit->column_names = lappend(fit->column_names, makeString(pstrdup(name)));
	fit->column_types = lappend_oid(fit->column_types, exprType((Node *) expression));
	return lappend(expressions, expression);
}

/* The expressions of the array form's columns, or NIL if the aggregate had better see them. */
static List *
array_form_columns(const Aggref *call, JobFit *fit)
{
	Expr *features = argument(call, ARG_FEATURES);
	List *columns = NIL;

	if (column_of_type(ARRAY_FORM_FEATURES, exprType((Node *) features), 0).kind != KIND_ARRAY ||
		exprType((Node *) argument(call, ARG_LABEL)) == UNKNOWNOID)
		return NIL;
	columns = add_column(fit, columns, ARRAY_FORM_FEATURES, features);
	columns = add_column(fit, columns, ARRAY_FORM_LABEL, argument(call, ARG_LABEL));
	if (list_length(call->args) > ARG_WEIGHT)
		columns = add_column(fit, columns, ARRAY_FORM_WEIGHT, argument(call, ARG_WEIGHT));
	return columns;
}

/*
 * The expressions of a row's columns, or NIL if it cannot be taken apart.  A table's t.* is a Var,
 * and that of a view or subquery has become a ROW() by now.
 */
static List *
row_columns(PlannerInfo *root, Expr *row, JobFit *fit)
{
	const RowExpr *built = IsA(row, RowExpr) ? (RowExpr *) row : NULL;
	const Var *whole = IsA(row, Var) ? (Var *) row : NULL;
	Oid type = exprType((Node *) row);
	List *columns = NIL;
	TupleDesc descriptor;

	if (built && type == RECORDOID)
	{
		for (int i = 0; i < list_length(built->colnames); i++)
			columns = add_column(fit, columns, strVal(list_nth(built->colnames, i)),
								 list_nth(built->args, i));
		return columns;
	}
	if (!built && !(whole && whole->varattno == InvalidAttrNumber && type != RECORDOID &&
					planner_rt_fetch(whole->varno, root)->rtekind == RTE_RELATION))
		return NIL;

	descriptor = lookup_rowtype_tupdesc_copy(type, -1);
	if (built && list_length(built->args) != descriptor->natts)
		return NIL;
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(descriptor, i);

		if (!column->attisdropped)
			columns = add_column(fit, columns, NameStr(column->attname),
								 built ? list_nth(built->args, i)
									   : (Expr *) makeVar(whole->varno, (AttrNumber) (i + 1),
														  column->atttypid, column->atttypmod,
														  column->attcollation, 0));
	}
	return columns;
}

/*
 * The position of an expression among the first "nshared" targets, or else as a new last target.
 * Two calls of random() must stay two.
 */
static int
find_target(List **targets, int nshared, Expr *expression)
{
	if (contain_volatile_functions((Node *) expression))
		nshared = 0;
	for (int i = 0; i < nshared; i++)
	{
		if (equal(list_nth(*targets, i), expression))
			return i;
	}
	*targets = lappend(*targets, expression);
	return list_length(*targets) - 1;
}

/*
 * Fill in a zeroed *fit and job->library from a call, and add the expressions that the fit reads to
 * the targets.  Returns false if the call is not one that a fit node can make.  An invalid formula
 * or option raises its error here, as any constant expression would while a query is planned.
 */
bool
describe_training_call(PlannerInfo *root, const Aggref *call, Job *job, JobFit *fit, List **targets)
{
	int nshared = list_length(*targets);
	const Trainer *aggregate;
	const Spec *spec;
	List *columns;
	List *names;
	char *library;

	aggregate = identify(call, &library);
	if (!aggregate || call->aggorder || call->aggdistinct || !find_options(call, &fit->options))
		return false;
	job->library = library;
	fit->family = aggregate->family;
	fit->result_type = call->aggtype;
	fit->returns_partial = aggregate->returns_partial;
	if (!aggregate->array_form)
	{
		fit->formula = (Const *) argument(call, ARG_FORMULA);
		if (!IsA(fit->formula, Const) || fit->formula->constisnull)
			return false;
	}
	columns = aggregate->array_form ? array_form_columns(call, fit)
									: row_columns(root, argument(call, ARG_ROW), fit);
	if (columns == NIL)
		return false;

	spec = job_fit_spec(fit);
	if (fit->returns_partial && !spec_can_condense(spec))
		return false;
	names = variables_columns(spec->formula.variables, spec->formula.nvariables);
	for (int i = 0; i < list_length(names); i++)
	{
		int found = columns_find(&spec->columns, list_nth(names, i), true);
		Expr *input = list_nth(columns, spec->columns.items[found].position);

		/*
		 * The node computes its targets even for rows that FILTER rejects.  An expression could
		 * fail on those, as 1 / x does under FILTER (WHERE x <> 0), so only plain columns are
		 * accepted.
		 */
		if (call->aggfilter && !IsA(input, Var))
			return false;
		fit->inputs = lappend_int(fit->inputs, find_target(targets, nshared, input));
	}
	fit->filter = call->aggfilter ? find_target(targets, nshared, call->aggfilter) : -1;
	return true;
}
