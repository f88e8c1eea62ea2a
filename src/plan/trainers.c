/*
 * trainers.c
 *	  The training aggregates, as the planner knows them.
 *
 * The extension can be in any schema and its functions can be renamed, so an aggregate is known by
 * the C functions that implement it.  The Poisson family stands for all those of glm_fit, whose
 * options choose one.
 */
#include "postgres.h"

#include "fmgr.h"

#include "plan/trainers.h"
#include "solve/family/table.h"

static const Trainer trainers[] = {
	{"logreg_row_transition", "model_final", &family_logistic, false, false},
	{"logreg_array_transition", "model_final", &family_logistic, true, false},
	{"linreg_row_transition", "model_final", &family_linear, false, false},
	{"linreg_array_transition", "model_final", &family_linear, true, false},
	{"glm_row_transition", "model_final", &family_poisson, false, false},
	{"glm_array_transition", "model_final", &family_poisson, true, false},
	{"accumulate_row_transition", "accumulate_final", &family_linear, false, true},
	{"accumulate_array_transition", "accumulate_final", &family_linear, true, true},
};

/* The C symbol of a function in pgfit's library, whose path is put in *library; otherwise "". */
const char *
own_symbol(Oid function, char **library)
{
	const char *separator;
	char *symbol;

	fmgr_symbol(function, library, &symbol);
	if (!*library)
		return "";
	separator = last_dir_separator(*library);
	return strcmp(separator ? separator + 1 : *library, "pgfit") == 0 ? symbol : "";
}

/* The aggregate that has this transition function, or NULL if it is not one that trains. */
const Trainer *
trainer_of(Oid transition)
{
	char *library;
	const char *symbol = own_symbol(transition, &library);

	for (size_t i = 0; i < lengthof(trainers); i++)
	{
		if (strcmp(symbol, trainers[i].transition) == 0)
			return &trainers[i];
	}
	return NULL;
}
