/*
 * partial_states.c
 *	  What the aggregates that score rows need in order to be split among processes.
 *
 * Their serial functions write each group's state to a parcel, and their combine functions read it.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "nodes/execnodes.h"

#include "base/notices.h"
#include "call/partial_states.h"

/* Is a transition function making partial states in a parallel worker? */
bool
aggregate_sends_to_leader(FunctionCallInfo fcinfo)
{
	const Aggref *aggregate = AggGetAggref(fcinfo);

	return IsParallelWorker() && aggregate && DO_AGGSPLIT_SERIALIZE(aggregate->aggsplit);
}

/* Return the writer for a serial function's parcels, which is kept in fn_extra. */
ParcelWriter *
aggregate_parcel_writer(FunctionCallInfo fcinfo)
{
	if (!fcinfo->flinfo->fn_extra)
		fcinfo->flinfo->fn_extra =
			parcel_writer_create(castNode(AggState, fcinfo->context)->ss.ps.state);
	return fcinfo->flinfo->fn_extra;
}

/*
 * Move the count of rows with unseen levels from this process's notices to a group, whose state is
 * in "context".  Call this after each row that had no score.
 */
void
unseen_rows_keep(UnseenRows *unseen, MemoryContext context)
{
	const char *detail;

	unseen->count += notice_withdraw(NOTICE_UNSEEN_LEVEL, &detail);
	if (unseen->count > 0 && !unseen->detail)
		unseen->detail = MemoryContextStrdup(context, detail);
}

void
unseen_rows_send(const UnseenRows *unseen, ParcelWriter *parcel)
{
	parcel_put(parcel, &unseen->count, sizeof(int64));
	parcel_put_text(parcel, unseen->detail);
}

/* Count what unseen_rows_send() wrote among this process's notices. */
void
unseen_rows_receive(ParcelReader *parcel)
{
	int64 count;
	const char *detail;

	parcel_get(parcel, &count, sizeof(count));
	detail = parcel_get_text(parcel);
	if (notice_count(NOTICE_UNSEEN_LEVEL, count))
		notice_detail(NOTICE_UNSEEN_LEVEL, detail);
}
