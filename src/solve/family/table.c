/*
 * table.c
 *	  The list of families.
 */
#include "solve/family/table.h"

#include <string.h>

/*
 * Partials and requests to shards hold a family's position here, so add new ones at the end.  Those
 * of glm_fit that have one name must stand together, with the default link first.
 */
static const Family *const families[] = {
	&family_linear,
	&family_logistic,
	&family_multinomial,
	&family_poisson,
	&family_quasipoisson,
	&family_negative_binomial,
	&family_gamma_log,
	&family_gamma_inverse,
	&family_tweedie,
	&family_binomial_logit,
	&family_binomial_probit,
	&family_binomial_cloglog,
	&family_quasibinomial_logit,
	&family_quasibinomial_probit,
	&family_quasibinomial_cloglog,
	&family_gaussian_identity,
	&family_gaussian_log,
	&family_logistic_counts,
};

/* Families are numbered from 0 to one less than this. */
int
family_count(void)
{
	return sizeof(families) / sizeof(families[0]);
}

/* The number must be in range. */
const Family *
family_numbered(int number)
{
	INVARIANT(number >= 0 && number < family_count());
	return families[number];
}

/* The number by which messages refer to a family, which must be in the table. */
int
family_number(const Family *family)
{
	int number = 0;

	while (number < family_count() - 1 && families[number] != family)
		number++;
	INVARIANT(families[number] == family);
	return number;
}

/* The family with exactly this name and its default link, or NULL if there is none. */
const Family *
family_named(const char *name)
{
	for (int i = 0; i < family_count(); i++)
	{
		if (strcmp(families[i]->name, name) == 0)
			return families[i];
	}
	return NULL;
}
