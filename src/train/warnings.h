/*
 * warnings.h
 *	  Telling the user what is wrong or doubtful about a model that has just been fitted.
 */
#ifndef PGFIT_WARNINGS_H
#define PGFIT_WARNINGS_H

#include "encode/encoder.h"
#include "model/model.h"

extern void warn_about_model(const Model *model, const Encoder *encoder, bool sharded);

#endif
