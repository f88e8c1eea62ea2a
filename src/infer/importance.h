/*
 * importance.h
 *	  A model's parts, with their names and with how much each one matters.
 */
#ifndef PGFIT_IMPORTANCE_H
#define PGFIT_IMPORTANCE_H

#include "model/model.h"

typedef struct NamedPart
{
	const char *name; /* as in a formula: "age:sex" or "s(age)" */
	const Effect *effect;
	int effect_number;
	Part terms;
	PartFit fit; /* all NaN if the model does not record it */
} NamedPart;

typedef struct PartTable
{
	int nrows;
	NamedPart *rows;
} PartTable;

extern PartTable part_table(const Model *model);
extern void sort_by_importance(PartTable *table);
extern PartTable importance_table(const Model *model);
extern int compare_descending(double a, double b);

#endif
