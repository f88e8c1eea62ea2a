/*
 * link.h
 *	  How a row's score gives the mean of its response.
 */
#ifndef PGFIT_SOLVE_LINK_H
#define PGFIT_SOLVE_LINK_H

#include <stdbool.h>

typedef struct Link
{
	const char *name;		  /* the value of the option "link" */
	const char *score_phrase; /* put before the label's name, this says what a score measures */

	/* What the exponential of an effect is, as a title, and what it multiplies; or NULL. */
	const char *ratio_phrase;
	const char *multiplied;

	/* The mean is in proportion to the exponential of the offset. */
	bool offset_is_exposure;

	/* The score that gives a mean.  It is not finite if there is none. */
	double (*score)(double mean);

	/*
	 * The mean at a score.  This must give the same bits on every machine, so it may not call
	 * libm's exp() or log(); see portable.h.
	 */
	double (*mean)(double score);

	/* The same in SQL, as a format in which one %s stands for the score. */
	const char *mean_sql;

	/* The mean's first derivative by the score.  Sets *bend to the second. */
	double (*slope)(double score, double *bend);

	/*
	 * The means and first derivatives at many scores, or NULL if there is no quicker way than one
	 * at a time.  The arrays are padded.  The last bits may depend on the processor, and the
	 * results hold only for scores within EXPONENT_LIMIT either way.
	 */
	void (*means)(int count, const double *scores, double *means, double *slopes);

	/* A loss with this link can grow as the exponential of the score. */
	bool is_steep;

	/* Scores must be above zero, and are on the scale of the reciprocal of the response. */
	bool is_reciprocal;
} Link;

extern const Link link_identity;
extern const Link link_log;
extern const Link link_logit;
extern const Link link_probit;
extern const Link link_cloglog;
extern const Link link_inverse;

#endif
