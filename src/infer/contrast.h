/*
 * contrast.h
 *	  A weighted sum of coefficients that the user names.
 */
#ifndef PGFIT_CONTRAST_H
#define PGFIT_CONTRAST_H

#include "infer/coefficients.h"

extern Coefficient model_contrast(const Model *model, Jsonb *weights, double level);

#endif
