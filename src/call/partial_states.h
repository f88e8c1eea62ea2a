/*
 * partial_states.h
 *	  What the aggregates that score rows need in order to be split among processes.
 */
#ifndef PGFIT_PARTIAL_STATES_H
#define PGFIT_PARTIAL_STATES_H

#include "fmgr.h"

#include "rows/parcel.h"

/*
 * In a parallel worker, a group's rows that had a level which training never saw.  They travel with
 * the group's state, so that the leader gives one warning for all the processes.  Initialise this
 * to zeros.
 */
typedef struct UnseenRows
{
	int64 count;
	const char *detail; /* for the warning; NULL while the count is 0 */
} UnseenRows;

extern bool aggregate_sends_to_leader(FunctionCallInfo fcinfo);
extern ParcelWriter *aggregate_parcel_writer(FunctionCallInfo fcinfo);

extern void unseen_rows_keep(UnseenRows *unseen, MemoryContext context);
extern void unseen_rows_send(const UnseenRows *unseen, ParcelWriter *parcel);
extern void unseen_rows_receive(ParcelReader *parcel);

#endif
