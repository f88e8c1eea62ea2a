/*
 * problem.h
 *	  What the solvers of one fit share: the terms' scales, the penalty and the objective.
 *
 * The solvers' parameters are the coefficients of x - center, score by score.  Only a term whose
 * mean exceeds its spread is centred: it is those that cancel, and the rest stay sparse.
 */
#ifndef PGFIT_SOLVE_PROBLEM_H
#define PGFIT_SOLVE_PROBLEM_H

#include "solve/linalg/factor.h"
#include "solve/optimize/fit_types.h"

/* The loss without its penalty, scaled to the weight of all rows whichever it reads. */
typedef struct Objective Objective;
struct Objective
{
	/* "hessian" may be NULL; if not, its old contents are freed. */
	double (*evaluate)(Objective *objective, const double *parameters, double *gradient,
					   Symmetric *hessian);

	/* Leave a fold out from now on, or none if nfolds is 0. */
	void (*hold_out)(Objective *objective, int fold, int nfolds);

	/* The most that a step changes the score of any row that matters.  Needed only if careful. */
	double (*measure_step)(Objective *objective, const double *parameters, const double *step);

	/* At the last parameters evaluated. */
	double held_out_loss;
	double held_out_weight;

	/* In nanoseconds, roughly. */
	double gradient_cost;
	double hessian_cost;

	bool careful;		  /* everything is summed in double-double; see newton.c */
	bool quadratic;		  /* the Hessian never changes */
	bool inexact_hessian; /* what passes for the Hessian only resembles it */

	/* A change in the loss, and one in a score, of a size that matters. */
	double loss_unit;
	double score_unit;
};

typedef struct Problem
{
	const FitOptions *options;
	const FitData *data;
	Fit *fit;
	int nterms;
	int nscores;
	int nparameters;

	/* By term, with one more for a linear fit's response. */
	double *mean;
	double *sd; /* exactly 0 for a constant */
	double *center;
	double *reach; /* about the largest |x - center| */
	double *norms; /* the root of the weighted sum of squares, uncentred */

	/* By parameter. */
	bool *fixed; /* at zero */
	double *l1;
	double *l2;
	bool has_l1;
} Problem;

extern Problem *problem_create(const FitOptions *options, const FitData *data, int nscores);
extern Pass problem_pass(const Problem *problem, PassKind kind, const double *parameters);
extern ResponseTotals problem_total_responses(const Problem *problem);
extern void problem_describe_products(Problem *problem);
extern void problem_describe_rows(Problem *problem, int every);
extern bool problem_measure_reach(Problem *problem);
extern void problem_uncenter(Problem *problem, double *parameters);
extern void problem_fix_constants(Problem *problem);
extern void problem_fix_dependent(Problem *problem, const Factor *factor);
extern double problem_scale(const Problem *problem, int term);
extern void problem_set_penalty(Problem *problem, double l1, double l2);
extern double problem_penalize(const Problem *problem, const double *parameters, double *gradient);
extern void problem_record_loss(Problem *problem, double objective);
extern void problem_report(Problem *problem, const double *parameters);

#endif
