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

extern int family_count(void);
extern const Family *family_numbered(int number);
extern int family_number(const Family *family);
extern const Family *family_named(const char *name);

#endif
