/*
 * export.h
 *	  A model as a SQL expression that needs no extension.
 */
#ifndef PGFIT_EXPORT_H
#define PGFIT_EXPORT_H

#include "model/scorer.h"

extern char *export_sql(const Scorer *scorer, int class);

#endif
