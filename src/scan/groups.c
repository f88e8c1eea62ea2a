/*
 * groups.c
 *	  The groups of a fit node, found by their keys.
 *
 * This is a hash table like the one in the server's HashAggregate, which would take longer to find
 * a row's group than a small fit takes for the row.  The commonest key is one integer, which is
 * hashed and compared here without a function call.  A job without keys has one group.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "executor/nodeHash.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "scan/groups.h"

/* The memory is measured once in this many new groups, since that walks the memory contexts. */
#define GROUPS_BETWEEN_MEASUREMENTS 256

typedef struct GroupTarget
{
	int16 length;
	bool by_value;

	/* For a key. */
	Oid collation;
	FmgrInfo hash;
	FmgrInfo equal;
} GroupTarget;

struct Groups
{
	const Job *job;
	Slice slice;
	MemoryContext context;
	TimestampTz started;
	GroupTarget *targets;
	bool has_integer_key; /* there is one key, whose values are equal just when their datums are */
	struct group_table_hash *table;
	FitGroup *null_group; /* with an integer key, the group in which it is NULL */
	List *list;			  /* in order of arrival */
	bool overflowed;
	Holding holding;

	/* The row being looked up. */
	const Datum *values;
	const bool *nulls;
};

typedef struct GroupEntry
{
	Datum key; /* the integer key; otherwise the group, or 0 for the row being looked up */
	FitGroup *group;
	uint32 hash;
	char status;
} GroupEntry;

static bool row_is_in_group(const Groups *groups, const FitGroup *group);

#define SH_PREFIX group_table
#define SH_ELEMENT_TYPE GroupEntry
#define SH_KEY_TYPE Datum
#define SH_KEY key
#define SH_HASH_KEY(table, key) 0 /* each call passes the hash */
#define SH_EQUAL(table, a, b) \
	(((const Groups *) (table)->private_data)->has_integer_key \
		 ? (a) == (b) \
		 : row_is_in_group((table)->private_data, (const FitGroup *) DatumGetPointer((a) | (b))))
#define SH_STORE_HASH
#define SH_GET_HASH(table, entry) (entry)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/*
 * Return the memory that the groups may take, not counting their rows.  It is at least what a
 * HashAggregate may take.
 */
Size
groups_memory_limit(void)
{
	return Max(get_hash_memory_limit(), budget_limit() / 4);
}

static bool
compares_datums(Oid function)
{
	return function == F_INT2EQ || function == F_INT4EQ || function == F_INT8EQ ||
		   function == F_DATE_EQ || function == F_TIMESTAMP_EQ || function == F_TIMESTAMPTZ_EQ ||
		   function == F_BOOLEQ;
}

/* An empty table for one slice of the job's groups.  "targets" is the scan's list. */
Groups *
groups_create(const Job *job, const List *targets, Slice slice)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit groups", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Groups *groups = palloc(sizeof(Groups));

	*groups = (Groups){.job = job,
					   .slice = slice,
					   .context = context,
					   .started = GetCurrentTimestamp(),
					   .targets = palloc(job->ngroup_targets * sizeof(GroupTarget)),
					   .table = group_table_create(context, 16, groups)};
	for (int i = 0; i < job->ngroup_targets; i++)
	{
		const Node *expression = (const Node *) list_nth_node(TargetEntry, targets, i)->expr;
		GroupTarget *target = &groups->targets[i];
		Oid equality, hash;

		get_typlenbyval(exprType(expression), &target->length, &target->by_value);
		if (i >= list_length(job->key_operators))
			continue;
		equality = list_nth_oid(job->key_operators, i);
		if (!get_op_hash_functions(equality, &hash, NULL))
			elog(ERROR, "could not find hash function for hash operator %u", equality);
		target->collation = exprCollation(expression);
		fmgr_info(hash, &target->hash);
		fmgr_info(get_opcode(equality), &target->equal);
		groups->has_integer_key = list_length(job->key_operators) == 1 && target->by_value &&
								  compares_datums(target->equal.fn_oid);
	}
	MemoryContextSwitchTo(caller);
	return groups;
}

/* As in GROUP BY, NULL equals NULL. */
static bool
row_is_in_group(const Groups *groups, const FitGroup *group)
{
	for (int i = 0; i < list_length(groups->job->key_operators); i++)
	{
		GroupTarget *key = &groups->targets[i];

		if (groups->nulls[i] != group->nulls[i] ||
			(!groups->nulls[i] &&
			 !DatumGetBool(FunctionCall2Coll(&key->equal, key->collation, groups->values[i],
											 group->values[i]))))
			return false;
	}
	return true;
}

static uint32
hash_keys(const Groups *groups)
{
	uint32 hash = 0;

	for (int i = 0; i < list_length(groups->job->key_operators); i++)
	{
		GroupTarget *key = &groups->targets[i];

		hash = hash_combine(hash, groups->nulls[i]
									  ? 0
									  : DatumGetUInt32(FunctionCall1Coll(&key->hash, key->collation,
																		 groups->values[i])));
	}
	return murmurhash32(hash);
}

/*
 * Charge the groups to the budget, and note if they are too many.  A slice of one hash value cannot
 * be split, so it never has too many.
 */
static void
measure_groups(Groups *groups)
{
	Size bytes = MemoryContextMemAllocated(groups->context, true);

	pool_hold(pool_for(groups->context), &groups->holding, bytes, 0, NULL);
	groups->overflowed = bytes > groups_memory_limit() && groups->slice.first < groups->slice.last;
}

static pg_noinline FitGroup *
add_group(Groups *groups)
{
	const Job *job = groups->job;
	MemoryContext caller = MemoryContextSwitchTo(groups->context);
	Size size = offsetof(FitGroup, accumulators) + job->nfits * sizeof(Accumulator);
	FitGroup *group = palloc0(size + job->ngroup_targets * (sizeof(Datum) + sizeof(bool)));

	group->values = (Datum *) ((char *) group + size);
	group->nulls = (bool *) (group->values + job->ngroup_targets);
	for (int i = 0; i < job->ngroup_targets; i++)
	{
		const GroupTarget *target = &groups->targets[i];

		group->nulls[i] = groups->nulls[i];
		if (!groups->nulls[i])
			group->values[i] = datumCopy(groups->values[i], target->by_value, target->length);
	}
	for (int i = 0; i < job->nfits; i++)
		accumulator_init(&group->accumulators[i], groups->context, groups->started);
	groups->list = lappend(groups->list, group);
	MemoryContextSwitchTo(caller);

	if (list_length(groups->list) % GROUPS_BETWEEN_MEASUREMENTS == 0)
		measure_groups(groups);
	return group;
}

/*
 * The group of a row that has these values for the group targets, or NULL if it is outside the
 * slice.  Sets *is_new if the group has been added, and otherwise leaves that alone.
 */
FitGroup *
groups_find(Groups *groups, const Datum *values, const bool *nulls, bool *is_new)
{
	bool is_integer = groups->has_integer_key;
	GroupEntry *entry;
	uint32 hash;
	bool found;

	groups->values = values;
	groups->nulls = nulls;
	if (!job_has_keys(groups->job))
	{
		*is_new |= groups->list == NIL;
		return groups_only(groups);
	}
	if (is_integer)
		hash = nulls[0] ? 0 : murmurhash32((uint32) (values[0] ^ (uint64) values[0] >> 32));
	else
		hash = hash_keys(groups);
	if (hash - groups->slice.first > groups->slice.last - groups->slice.first)
		return NULL;

	if (unlikely(is_integer && nulls[0]))
	{
		*is_new |= !groups->null_group;
		return groups->null_group ? groups->null_group : (groups->null_group = add_group(groups));
	}
	entry = group_table_insert_hash(groups->table, is_integer ? values[0] : 0, hash, &found);
	if (unlikely(!found))
	{
		entry->group = add_group(groups);
		entry->key = is_integer ? values[0] : PointerGetDatum(entry->group);
		*is_new = true;
	}
	return entry->group;
}

/* The one group of a job without keys, which exists even if there are no rows. */
FitGroup *
groups_only(Groups *groups)
{
	Assert(!job_has_keys(groups->job));
	return groups->list ? linitial(groups->list) : add_group(groups);
}

/* Have the groups outgrown groups_memory_limit()?  The caller should then try a smaller slice. */
bool
groups_overflowed(const Groups *groups)
{
	return groups->overflowed;
}

/* Each FitGroup, in the order of their first rows. */
List *
groups_list(const Groups *groups)
{
	return groups->list;
}

/* Free the groups, with all their rows. */
void
groups_free(Groups *groups)
{
	MemoryContextDelete(groups->context);
}
