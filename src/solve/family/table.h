/*
 * table.h
 *	  The list of families.
 */
#ifndef PGFIT_SOLVE_TABLE_H
#define PGFIT_SOLVE_TABLE_H

#include "solve/family/family.h"

/* Only a SQL function that stands for one of these may name it. */
extern const Family family_linear;
extern const Family family_logistic;
extern const Family family_logistic_counts;
extern const Family family_multinomial;
extern const Family family_poisson; /* stands for glm_fit, whose options must name its family */

/* The rest are for the table alone.  Other code finds them by name or by number. */
extern const Family family_quasipoisson, family_negative_binomial, family_gamma_log,
	family_gamma_inverse, family_tweedie, family_binomial_logit, family_binomial_probit,
	family_binomial_cloglog, family_quasibinomial_logit, family_quasibinomial_probit,
	family_quasibinomial_cloglog, family_gaussian_identity, family_gaussian_log;

extern int family_count(void);
extern const Family *family_numbered(int number);
extern int family_number(const Family *family);
extern const Family *family_named(const char *name);

#endif
