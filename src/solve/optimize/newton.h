/*
 * newton.h
 *	  Minimising an objective and its penalty by Newton's method.
 */
#ifndef PGFIT_SOLVE_NEWTON_H
#define PGFIT_SOLVE_NEWTON_H

#include "solve/optimize/lasso.h"

/*
 * How many past steps correct a reused Hessian.  Each costs two vectors of memory and four vector
 * operations a step.
 */
#define NEWTON_MEMORY 12

/* The error to leave in a final answer, and in a starting point, in standard errors. */
#define NEWTON_EXACT 1e-9
#define NEWTON_ROUGH 1e-3

typedef struct Newton Newton;

typedef enum NewtonOutcome
{
	NEWTON_CONVERGED,
	NEWTON_OUT_OF_STEPS,
	NEWTON_IN_DOUBT /* the arithmetic in use can neither improve the answer nor vouch for it */
} NewtonOutcome;

typedef struct NewtonGoal
{
	double precision;	/* the error that may be left, in standard errors */
	int max_iter;		/* if recorded, including the iterations that the history already has */
	bool recorded;		/* the fit's history, and the user's tol, apply to this run */
	double fresh_drift; /* unless 0, the most drift since the final Hessian was taken */

	/*
	 * Called when the loss has stopped falling but an exact step, newton->step, is still long.
	 * Returns true to end the run there.  Without it, the run goes on.
	 */
	bool (*flattened)(Newton *newton, void *argument);
	void *argument;
} NewtonGoal;

/* The state of the method.  A run starts where the last one ended, and with its Hessian. */
struct Newton
{
	Problem *problem;
	Objective *objective;
	NewtonOutcome (*run)(Newton *newton, const NewtonGoal *goal); /* solve/sparse has another */
	double *parameters;
	double *gradient;
	double *step;
	double value;			  /* with the penalty */
	double held_out_at_start; /* the objective's held-out loss where the last run began */
	bool has_cut_step;		  /* some step of the last run overshot */

	Symmetric hessian;
	Factor *factor;
	Lasso *lasso;
	double *ridge;	 /* the L2 penalty and any damping */
	double rounding; /* in a careful run, the length of step that rounding alone explains */
	double *hessian_taken_at; /* the parameters */
	bool hessian_is_borrowed; /* from an earlier run, which may have read other rows */
	int hessian_age;		  /* in steps */

	/* The steps since then and the changes in the gradient, oldest first. */
	int npairs;
	double *steps[NEWTON_MEMORY];
	double *changes[NEWTON_MEMORY];

	/*
	 * The parameters being tried, and the gradient there.  Others may borrow these between steps.
	 */
	double *trial;
	double *trial_gradient;
};

extern Newton *newton_create(Problem *problem, Objective *objective);
extern void newton_record(Newton *newton, const NewtonGoal *goal, int iteration);
extern bool newton_meets_user_tolerance(const Newton *newton, const NewtonGoal *goal, double gain);
extern bool newton_is_flat(const Newton *newton, double gain);

/*
 * Minimise the objective and its penalty, starting from newton->parameters.  The answer is left
 * there, and its objective in newton->value.  A recorded run continues the fit's history.
 */
static inline NewtonOutcome
newton_run(Newton *newton, const NewtonGoal *goal)
{
	return newton->run(newton, goal);
}

#endif
