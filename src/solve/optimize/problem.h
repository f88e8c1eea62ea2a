/*
 * problem.h
 *	  What the solvers of one fit share: the terms' scales, the penalty and the objective.
 *
 * The objective is
 *
 *	  sum(w L(y, score), over the rows) + sum(l1 |b| + l2 b^2 / 2, over the parameters b)
 *
 * and, in a smooth fit, the penalty of roughness.h.
 *
 * The parameters are the coefficients of x - center, by score and then by term.  A term is centred
 * only if its mean exceeds its standard deviation.  Those are the terms whose products would
 * cancel, and leaving the others alone keeps sparse ones sparse.
 */
#ifndef PGFIT_SOLVE_PROBLEM_H
#define PGFIT_SOLVE_PROBLEM_H

#include "solve/linalg/factor.h"
#include "solve/optimize/fit_types.h"
#include "solve/optimize/roughness.h"

/*
 * The loss, without the penalties.  If it reads only some of the rows, it is scaled up to
 * the weight of them all, so that a penalty always means the same.
 */
typedef struct Objective Objective;
struct Objective
{
	/*
	 * Return the loss and set its gradient.  Unless "hessian" is NULL, free what that holds and
	 * replace it with the Hessian.
	 */
	double (*evaluate)(Objective *objective, const double *parameters, double *gradient,
					   Symmetric *hessian);

	/* Leave a fold out from now on, or none if nfolds is 0. */
	void (*hold_out)(Objective *objective, int fold, int nfolds);

	/*
	 * The most that a step changes the score of any row that matters.  NULL where a short step
	 * alone proves convergence: for a quadratic, whose curvature never changes, and under Firth's
	 * penalty, which lets no margin grow without bound.
	 */
	double (*measure_step)(Objective *objective, const double *parameters, const double *step);

	/* The loss and the weight of the fold that is left out, at the parameters last evaluated. */
	double held_out_loss;
	double held_out_weight;

	/* Half of Pearson's statistic less the loss, if the last evaluation took that; else 0. */
	double pearson_excess;

	/* Rough nanoseconds for an evaluation, and what a Hessian adds to that. */
	double gradient_cost;
	double hessian_cost;

	bool careful;		  /* everything is summed in double-double; see newton.c */
	bool quadratic;		  /* the Hessian never changes */
	bool inexact_hessian; /* evaluate() gives only an approximation, as for Firth */
	bool is_steep;		  /* see Link */
	bool has_barrier;	  /* scores must stay above 0, and near 0 the Hessian changes greatly */

	/*
	 * The scales for convergence tests.  A step of one standard error changes the loss by about
	 * loss_unit, and a change of score_unit in a score is a large one.
	 */
	double loss_unit;
	double score_unit;
	double cancelled; /* the size of the terms that cancel in the loss, which sets its rounding */
};

/*
 * The scales of a loss, for a weight of 1.  They are all 1 for classes and for least squares.
 * Otherwise they depend on the units of the response, and come from the null model.
 */
typedef struct LossScales
{
	double deviance; /* of a row */
	double variance; /* a row's second derivative */
	double score;	 /* a large change in a score */
} LossScales;

typedef struct Problem
{
	const FitOptions *options;
	const FitData *data;
	Fit *fit;
	int nterms;
	int nplain; /* the terms before the first smooth one, with the constant */
	int nscores;
	int nparameters;
	double shape;		  /* the family's, as far as it is known */
	double mean_response; /* if the label is a number, and least squares does not fit it */
	LossScales scales;

	/* By term, with one more for a linear fit's response. */
	double *mean;
	double *sd; /* exactly 0 for a constant */
	double *center;
	double *reach;	   /* about the largest |x - center| */
	double *norms;	   /* the root of the weighted sum of squares, uncentred */
	bool *is_unscaled; /* see Part */

	/* By parameter. */
	bool *fixed; /* held at zero, because it is aliased or is an intercept that is not wanted */
	double *l1;
	double *l2;
	bool has_l1;

	Roughness *roughness;	/* NULL unless the fit is smooth and has been tuned */
	Symmetric *covariances; /* by part, for those that need them; see fit/parts.c */

	bool is_warm; /* the solver starts from FitData.start */
} Problem;

static inline bool
problem_is_smooth(const Problem *problem)
{
	return problem->nplain < problem->nterms;
}

extern Problem *problem_create(const FitOptions *options, const FitData *data, int nscores);
extern Pass problem_pass(const Problem *problem, PassKind kind, const double *parameters);
extern ResponseTotals problem_total_responses(const Problem *problem);
extern double problem_least_norm(const Problem *problem, int term);
extern void problem_describe_products(Problem *problem);
extern void problem_describe_rows(Problem *problem, int every);
extern void problem_take_moments(Problem *problem, const PassResult *result);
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
