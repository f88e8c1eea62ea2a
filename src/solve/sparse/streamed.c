/*
 * streamed.c
 *	  A sparse loss that makes a pass for everything.
 *
 * It keeps nothing for any row, so the rows may be in a file or in other processes.
 */
#include "solve/sparse/streamed.h"

#include <string.h>

typedef struct Streamed
{
	SparseLoss loss;
	Likelihood *likelihood;
	const Columns *columns;
	const int *chosen;
	int nchosen;

	/* These are by parameter. */
	double *point; /* where the loss was last evaluated */
	double *scratch;
} Streamed;

/* Copy from a vector over the chosen columns, or over all if "chosen" is NULL, to parameters. */
static void
to_parameters(const Streamed *streamed, const int *chosen, int count, const double *by_column,
			  double *parameters)
{
	const Problem *problem = streamed->likelihood->problem;

	memset(parameters, 0, problem->nparameters * sizeof(double));
	for (int j = 0; j < count; j++)
	{
		for (int i = streamed->columns->terms[chosen ? chosen[j] : j]; i < problem->nparameters;
			 i += problem->nterms)
			parameters[i] = *by_column++;
	}
}

/* The reverse, with each element multiplied by "scale". */
static void
to_columns(const Streamed *streamed, const int *chosen, int count, const double *parameters,
		   double scale, double *by_column)
{
	const Problem *problem = streamed->likelihood->problem;

	for (int j = 0; j < count; j++)
	{
		for (int i = streamed->columns->terms[chosen ? chosen[j] : j]; i < problem->nparameters;
			 i += problem->nterms)
			*by_column++ = scale * parameters[i];
	}
}

static double
evaluate(SparseLoss *loss, const double *parameters, double *gradient)
{
	Streamed *streamed = (Streamed *) loss;
	Objective *objective = &streamed->likelihood->objective;
	double value;

	to_parameters(streamed, NULL, streamed->columns->count, parameters, streamed->point);
	value = objective->evaluate(objective, streamed->point, streamed->scratch, NULL);
	to_columns(streamed, NULL, streamed->columns->count, streamed->scratch, 1, gradient);
	return value;
}

/* Make a pass at the point, and return what scales its sums up to the weight of all the rows. */
static double
run_pass(const Streamed *streamed, PassKind kind, PassResult *result)
{
	const FitData *data = streamed->likelihood->problem->data;
	Pass pass = likelihood_pass(streamed->likelihood, kind, streamed->point, false);

	pass.step = streamed->scratch;
	data->source->run(data->source, &pass, result);
	return pass.nfolds > 0 ? data->weight / result->weight : 1;
}

static void
focus(SparseLoss *loss, const int *chosen, int nchosen, double *diagonal)
{
	Streamed *streamed = (Streamed *) loss;
	PassResult result;
	double scale = run_pass(streamed, PASS_DIAGONAL, &result);

	streamed->chosen = chosen;
	streamed->nchosen = nchosen;
	diagonal[0] = scale * result.sums[0];
	for (int j = 1; j < nchosen; j++)
		diagonal[j] = scale * result.squares[streamed->columns->terms[chosen[j]]];
}

static void
multiply(SparseLoss *loss, const double *vector, double *product)
{
	Streamed *streamed = (Streamed *) loss;
	PassResult result;
	double scale;

	to_parameters(streamed, streamed->chosen, streamed->nchosen, vector, streamed->scratch);
	scale = run_pass(streamed, PASS_HESSIAN_TIMES, &result);
	to_columns(streamed, streamed->chosen, streamed->nchosen, result.gradient, scale, product);
}

/* The likelihood's loss over these columns.  Both must outlast it. */
SparseLoss *
streamed_loss(Likelihood *likelihood, const Columns *columns)
{
	Streamed *streamed = ALLOCATE(Streamed, 1);

	streamed->loss = (SparseLoss){evaluate, focus, multiply};
	streamed->likelihood = likelihood;
	streamed->columns = columns;
	streamed->point = ALLOCATE(double, likelihood->problem->nparameters);
	streamed->scratch = ALLOCATE(double, likelihood->problem->nparameters);
	return &streamed->loss;
}
