/*
 * team.c
 *	  The parallel workers of a fit node, and the messages between them and their leader.
 *
 * The node starts its own workers, as CREATE INDEX does, rather than run under a Gather.  It must
 * talk with them between the solver's passes, and they have all ended before it returns a row.  So
 * it can also use them where the planner allows no Gather, as in INSERT ... SELECT or a cursor.
 *
 * The server does the rest: a worker's error or a cancel is raised in the leader when it next
 * checks for interrupts, and aborting a transaction or subtransaction ends the workers.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "storage/proc.h"
#include "storage/shm_mq.h"
#include "tcop/tcopprot.h"
#include "utils/backend_status.h"

#include "base/compat.h"
#include "host/cores.h"
#include "scan/team.h"

#define KEY_DESCRIPTION UINT64CONST(1)
#define KEY_QUEUES UINT64CONST(2)
#define KEY_QUERY UINT64CONST(3)

/* The pages of a queue are faulted in by both ends, so a larger one costs more than it saves. */
#define QUEUE_BYTES ((Size) 128 * 1024)

typedef struct Member
{
	shm_mq_handle *to;
	shm_mq_handle *from;
} Member;

struct Team
{
	ParallelContext *context; /* NULL in a worker */
	int size;
	Member members[FLEXIBLE_ARRAY_MEMBER];
};

/* Each worker has two queues: the first to it, and the second from it. */
static shm_mq *
queue_of(char *queues, int worker, bool to_worker)
{
	return (shm_mq *) (queues + (2 * worker + !to_worker) * QUEUE_BYTES);
}

static Member
attach(shm_mq *to, shm_mq *from, dsm_segment *segment, BackgroundWorkerHandle *worker)
{
	shm_mq_set_sender(to, MyProc);
	shm_mq_set_receiver(from, MyProc);
	return (Member){shm_mq_attach(to, segment, worker), shm_mq_attach(from, segment, worker)};
}

static void
publish_text(shm_toc *toc, uint64 key, const char *text)
{
	Size size = strlen(text) + 1;

	shm_toc_insert(toc, key, memcpy(shm_toc_allocate(toc, size), text, size));
}

/* The segment is detached however the team ends, so this also runs after an error. */
static void
take_back_cores(dsm_segment *segment, Datum argument)
{
	cores_lent = 0;
}

/*
 * Enter parallel mode and start up to "nworkers" workers, under the active snapshot.  There may be
 * fewer, or none.  Each loads the library and gets the description.  End with team_finish().
 */
Team *
team_launch(const char *library, int nworkers, const char *description)
{
	Team *team = palloc0(offsetof(Team, members) + nworkers * sizeof(Member));
	const char *query = debug_query_string ? debug_query_string : "";
	ParallelContext *context;
	char *queues;

	EnterParallelMode();
	context = team->context = CreateParallelContext(library, "pgfit_scan_worker", nworkers);
	shm_toc_estimate_chunk(&context->estimator, strlen(description) + 1);
	shm_toc_estimate_chunk(&context->estimator, strlen(query) + 1);
	shm_toc_estimate_chunk(&context->estimator, 2 * QUEUE_BYTES * nworkers);
	shm_toc_estimate_keys(&context->estimator, 3);
	InitializeParallelDSM(context);

	publish_text(context->toc, KEY_DESCRIPTION, description);
	publish_text(context->toc, KEY_QUERY, query);
	queues = shm_toc_allocate(context->toc, 2 * QUEUE_BYTES * nworkers);
	shm_toc_insert(context->toc, KEY_QUEUES, queues);
	for (int i = 0; i < 2 * nworkers; i++)
		shm_mq_create(queues + i * QUEUE_BYTES, QUEUE_BYTES);

	LaunchParallelWorkers(context);
	team->size = cores_lent = context->nworkers_launched;
	if (context->seg)
		on_dsm_detach(context->seg, take_back_cores, 0);
	for (int i = 0; i < team->size; i++)
		team->members[i] = attach(queue_of(queues, i, true), queue_of(queues, i, false),
								  context->seg, context->worker[i].bgwhandle);
	return team;
}

/* In a worker, connect to the leader, and set *description to what it gave team_launch(). */
Team *
team_join(dsm_segment *segment, shm_toc *toc, char **description)
{
	Team *team = palloc0(offsetof(Team, members) + sizeof(Member));
	char *queues = shm_toc_lookup(toc, KEY_QUEUES, false);

	*description = shm_toc_lookup(toc, KEY_DESCRIPTION, false);
	debug_query_string = shm_toc_lookup(toc, KEY_QUERY, false);
	pgstat_report_activity(STATE_RUNNING, debug_query_string);
	team->size = 1;
	team->members[0] = attach(queue_of(queues, ParallelWorkerNumber, false),
							  queue_of(queues, ParallelWorkerNumber, true), segment, NULL);
	return team;
}

/* How many members there are.  "team" may be NULL, for none. */
int
team_size(const Team *team)
{
	return team ? team->size : 0;
}

static void
detach_all(Team *team)
{
	for (int i = 0; i < team->size; i++)
	{
		shm_mq_detach(team->members[i].to);
		shm_mq_detach(team->members[i].from);
	}
}

/*
 * A member has gone.  A worker that failed has sent its error first, and that is the one to raise.
 * The other workers may be waiting for a message, so we must not wait for them to finish.
 */
static NORETURN void
report_lost_member(Team *team)
{
	CHECK_FOR_INTERRUPTS();
	if (team->context)
		WaitForParallelWorkersToAttach(team->context);
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("lost connection to a parallel process of a fit"));
}

/* Send a message, or an empty one for NULL.  This waits while the member's queue is full. */
void
team_send(Team *team, int member, const StringInfoData *message)
{
	if (shm_mq_send(team->members[member].to, message ? message->len : 0,
					message ? message->data : "", false, true) != SHM_MQ_SUCCESS)
		report_lost_member(team);
}

/* Send the same message to every member. */
void
team_broadcast(Team *team, const StringInfoData *message)
{
	for (int member = 0; member < team_size(team); member++)
		team_send(team, member, message);
}

/*
 * Wait for a member's next message, and return false if it is empty.  Its data are aligned and must
 * not be changed.  They last until the member's next message is asked for.
 */
bool
team_receive(Team *team, int member, StringInfo message)
{
	void *data;
	Size size;

	if (shm_mq_receive(team->members[member].from, &size, &data, false) != SHM_MQ_SUCCESS)
		report_lost_member(team);
	*message = (StringInfoData){.data = data, .len = (int) size};
	return size > 0;
}

/* In the leader, wait for the workers to end, and leave parallel mode. */
void
team_finish(Team *team)
{
	WaitForParallelWorkersToFinish(team->context);
	detach_all(team);
	DestroyParallelContext(team->context);
	ExitParallelMode();
}
