/*
 * joint.h
 *	  Fitting a model to rows that stay in the processes that read them.
 */
#ifndef PGFIT_JOINT_H
#define PGFIT_JOINT_H

#include "scan/groups.h"
#include "scan/work.h"
#include "train/finish.h"

extern bool joint_makes_passes(const Work *work);
extern bool joint_is_outgrown(const Work *work, const FitGroup *group);
extern bool joint_agree(const Work *work, FitGroup *group);
extern void joint_gather(const Work *work, FitGroup *group);
extern Datum joint_fit(Team *team, int fit, Accumulator *accumulator, ModelWriter *writer,
					   Usage *usage);
extern void joint_serve(const Work *work, FitGroup *group);

#endif
