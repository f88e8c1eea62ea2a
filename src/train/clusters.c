/*
 * clusters.c
 *	  Telling clusters apart by their ids, in bounded memory however many there are.
 *
 * A row keeps 64 bits for each of its clusters: a number itself, or a hash of a text.  Ids such as
 * "aB" and "Ab" may be one cluster that was typed carelessly, or two clusters with case-sensitive
 * ids.  A wrong guess would change the standard errors without a sign, so unless the option
 * "exact_text" says which is meant, such a pair is an error.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "train/clusters.h"

/* The header that precedes each id's text in the spool. */
typedef struct KeptId
{
	KnownId hashes;
	int32 length;
	int32 column; /* its place among the cluster columns */
} KeptId;

/* An entry of the hash table that finds two ids with one normalized hash and two exact ones. */
typedef struct SeenId
{
	uint64 normalized;
	uint64 exact;
	char status; /* for simplehash.h */
} SeenId;

#define SH_PREFIX seen_ids
#define SH_ELEMENT_TYPE SeenId
#define SH_KEY_TYPE uint64
#define SH_KEY normalized
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* A smaller table than this would mean reading the ids or the rows too many times. */
#define LEAST_TABLE_BYTES ((Size) 16 * 1024 * 1024)

/*
 * An early group that has kept RECENT_AFTER ids gets a cache of recent ones.  Each id may be in
 * either place of one of its pairs.  Other groups do without, since there may be any number of
 * them.
 */
#define RECENT_AFTER 1024
#define RECENT_PAIRS 16384

/* The memory that a table of clusters may take, whether of their ids or of their gradients. */
Size
cluster_table_bytes(void)
{
	return Max(budget_limit() / 2, LEAST_TABLE_BYTES);
}

/* The column seeds the hash, so that the ids of all the columns can share the tables. */
static uint64
hash_text(const char *text, int length, int column)
{
	return hash_bytes_extended((const unsigned char *) text, length, column);
}

/* Normalize an id that was not met lately, and keep it unless the option "exact_text" is given. */
static pg_noinline KnownId
meet_id(ClusterIds *ids, Pool *pool, const Options *options, const Category *id, int column,
		uint64 exact)
{
	const char *normalized = level_key(pnstrdup(id->text, id->length), &options->text);
	KeptId kept = {
		{hash_text(normalized, (int) strlen(normalized), column), exact}, id->length, column};

	if (!options->text_rules_given)
	{
		if (!ids->spool)
			ids->spool = spool_create(pool);
		spool_write(ids->spool, &kept, sizeof(kept));
		spool_write(ids->spool, id->text, id->length);
	}
	ids->count++;
	return kept.hashes;
}

static inline KnownId *
recent_pair(const ClusterIds *ids, uint64 exact)
{
	return &ids->recent[exact % RECENT_PAIRS * 2];
}

static inline uint64
normalized_hash(ClusterIds *ids, Pool *pool, const Options *options, const Category *id, int column,
				uint64 exact)
{
	KnownId *known = ids->recent ? recent_pair(ids, exact) : &ids->last[column];

	/* A branch on which of a pair holds the id would often be mispredicted. */
	int place = ids->recent ? known[1].exact == exact : 0;

	if (likely(known[place].exact == exact))
		return known[place].normalized;
	if (ids->recent)
		known[1] = known[0];
	known[0] = meet_id(ids, pool, options, id, column, exact);
	return known[0].normalized;
}

/*
 * Set the 64 bits that stand for each of some values of one cluster column.  Text ids are also
 * added to "ids", in the pool's memory, for cluster_ids_check().  "is_early" is the accumulator's.
 */
void
cluster_keys(ClusterIds *ids, Pool *pool, bool is_early, const Spec *spec, int column,
			 const Category *values, int count, uint64 *keys)
{
	const Formula *formula = &spec->formula;

	/* Ids of types such as bytea are not typed by people, so they are compared exactly. */
	bool is_exact = spec->options.text.exact ||
					formula->variables[formula_first_cluster(formula) + column].kind != KIND_TEXT;

	if (unlikely(!ids->recent && is_early && ids->count >= RECENT_AFTER))
		ids->recent = MemoryContextAllocZero(pool->owner, sizeof(KnownId) * 2 * RECENT_PAIRS);
	for (int i = 0; i < count; i++)
	{
		keys[i] = values[i].form == CATEGORY_TEXT
					  ? hash_text(values[i].text, values[i].length, column)
					  : (uint64) values[i].integer;
		if (ids->recent)
			__builtin_prefetch(recent_pair(ids, keys[i]));
	}
	for (int i = 0; i < count && !is_exact; i++)
	{
		if (values[i].form == CATEGORY_TEXT)
			keys[i] = normalized_hash(ids, pool, &spec->options, &values[i], column, keys[i]);
	}
}

/* Read the next id from the spool into *id and "text".  Returns false at the end. */
static bool
read_id(SpoolReader *reader, KeptId *id, StringInfo text)
{
	if (!spool_read(reader, id, sizeof(KeptId)))
		return false;
	CHECK_FOR_INTERRUPTS();
	enlargeStringInfo(text, id->length);
	spool_read(reader, text->data, id->length);
	text->data[id->length] = '\0';
	return true;
}

/*
 * Raise the error for two ids.  The table has only the first one's hash, so its text is looked up.
 */
static NORETURN void
report_ambiguous(const ClusterIds *ids, const char *column, uint64 first_hash, const char *second)
{
	SpoolReader *reader = spool_open(ids->spool);
	StringInfoData first;
	KeptId id;

	initStringInfo(&first);
	while (read_id(reader, &id, &first) && id.hashes.exact != first_hash)
		continue;
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("cluster ids \"%s\" and \"%s\" in column \"%s\" differ only in case or padding",
			   first.data, second, column),
		errhint(
			"Set the option \"exact_text\" to true if they are different clusters, or to false if they are one."));
}

/*
 * Compare the ids in one part: those whose normalized hash leaves the remainder "part" when its
 * upper half is divided by nparts.  Returns false if the part has too many different ids to hold.
 */
static bool
check_part(const ClusterIds *ids, const List *columns, uint32 part, uint32 nparts)
{
	/* The table may be half empty, and while it grows the old one is there too. */
	Size most = cluster_table_bytes() / (4 * sizeof(SeenId));
	seen_ids_hash *table = seen_ids_create(CurrentMemoryContext, 16, NULL);
	SpoolReader *reader = spool_open(ids->spool);
	StringInfoData text;
	KeptId id;
	bool complete;

	initStringInfo(&text);
	while (read_id(reader, &id, &text))
	{
		SeenId *seen;
		bool found;

		if ((id.hashes.normalized >> 32) % nparts != part || table->members > most)
			continue;
		seen = seen_ids_insert(table, id.hashes.normalized, &found);
		if (found && seen->exact != id.hashes.exact)
			report_ambiguous(ids, list_nth(columns, id.column), seen->exact, text.data);
		seen->exact = id.hashes.exact;
	}
	complete = table->members <= most;
	seen_ids_destroy(table);
	return complete;
}

/* Check one part of the ids.  If it is too large, split it in two and check each half. */
static void
check_parts(const ClusterIds *ids, const List *columns, uint32 part, uint32 nparts)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit cluster ids", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool complete = check_part(ids, columns, part, nparts);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	if (complete)
		return;
	check_parts(ids, columns, part, 2 * nparts);
	check_parts(ids, columns, part + nparts, 2 * nparts);
}

/* Raise an error, naming the column, if two of the ids differ only in case or padding. */
void
cluster_ids_check(const ClusterIds *ids, const List *columns)
{
	if (ids->spool && ids->count > 1)
		check_parts(ids, columns, 0, 1);
}
