/*
 * relay.h
 *	  Passing rows from the workers that read them to a leader that needs them all.
 */
#ifndef PGFIT_RELAY_H
#define PGFIT_RELAY_H

#include "scan/groups.h"
#include "scan/work.h"

typedef struct Relay Relay;

extern bool relay_is_needed(const Work *work);
extern Relay *relay_create(const Work *work);
extern void relay_add(Relay *relay, int fit, Batch batch);
extern void relay_add_sheet(Relay *relay, int fit, const Sheet *sheet);
extern void relay_finish(Relay *relay);
extern void relay_receive(const Work *work, FitGroup *group);

#endif
