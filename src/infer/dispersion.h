/*
 * dispersion.h
 *	  Whether a model's labels vary more, or less, than its family supposes.
 */
#ifndef PGFIT_DISPERSION_H
#define PGFIT_DISPERSION_H

#include "model/diagnosis.h"

extern double model_theta(const Model *model);
extern bool theta_is_infinite(const Model *model);
extern Diagnosis diagnose_dispersion(const Model *model);

#endif
