/*
 * trainers.h
 *	  The training aggregates, as the planner knows them.
 */
#ifndef PGFIT_TRAINERS_H
#define PGFIT_TRAINERS_H

#include "solve/family/family.h"

typedef struct Trainer
{
	/* The C symbols of the aggregate's functions. */
	const char *transition;
	const char *final;

	const Family *family; /* unless the options choose another */
	bool array_form;
	bool returns_partial;
} Trainer;

extern const char *own_symbol(Oid function, char **library);
extern const Trainer *trainer_of(Oid transition);

#endif
