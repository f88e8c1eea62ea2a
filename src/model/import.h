/*
 * import.h
 *	  A model from the names and coefficients of its terms.
 */
#ifndef PGFIT_IMPORT_H
#define PGFIT_IMPORT_H

#include "model/model.h"

extern Model *model_import(Jsonb *coefficients, Jsonb *options, const Family *type_family);

#endif
