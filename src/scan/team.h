/*
 * team.h
 *	  The parallel workers of a fit node, and the messages between them and their leader.
 */
#ifndef PGFIT_TEAM_H
#define PGFIT_TEAM_H

#include "lib/stringinfo.h"
#include "storage/dsm.h"
#include "storage/shm_toc.h"

/* In the leader, this has a member for each worker.  In a worker, its one member is the leader. */
typedef struct Team Team;

extern Team *team_launch(const char *library, int nworkers, const char *description);
extern Team *team_join(dsm_segment *segment, shm_toc *toc, char **description);
extern int team_size(const Team *team);
extern void team_send(Team *team, int member, const StringInfoData *message);
extern void team_broadcast(Team *team, const StringInfoData *message);
extern bool team_receive(Team *team, int member, StringInfo message);
extern void team_finish(Team *team);

#endif
