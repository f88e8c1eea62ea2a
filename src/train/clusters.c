/*
 * clusters.c
 *	  Telling clusters apart by their ids, in bounded memory however many there are.
 *
 * A row keeps 64 bits for its cluster: a number itself, or a hash of a text.  Ids such as "aB" and
 * "Ab" may be one cluster that was typed carelessly, or two clusters with case-sensitive ids.  A
 * wrong guess would change the standard errors without a sign, so unless the option "exact_text"
 * says which is meant, such a pair is an error.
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
	uint64 normalized; /* the hash of the id without case and padding */
	uint64 exact;	   /* the hash of the id as it is written */
	int64 length;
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

/*
 * The table of ids may take half of the budget, or this much if that is more.  A smaller table
 * would mean reading the spool too many times.
 */
#define LEAST_TABLE_BYTES ((Size) 16 * 1024 * 1024)

static uint64
hash_text(const char *text, int length)
{
	return hash_bytes_extended((const unsigned char *) text, length, 0);
}

/*
 * Return the 64 bits that stand for the cluster of the reader's row.  Unless the option
 * "exact_text" is given, a text id is also added to "ids", in the pool's memory, for
 * cluster_ids_check().
 */
uint64
cluster_key(ClusterIds *ids, Pool *pool, const Spec *spec, const Reader *reader)
{
	const Options *options = &spec->options;
	const Category *id = &reader->categories[spec->formula.cluster];
	const char *normalized;
	KeptId kept;

	if (id->form != CATEGORY_TEXT)
		return (uint64) id->integer;
	kept = (KeptId){.exact = hash_text(id->text, id->length), .length = id->length};

	/* Ids of other types, such as bytea, are not typed by people, so they are compared exactly. */
	if (options->text.exact || reader->variables[spec->formula.cluster].kind != KIND_TEXT)
		return kept.exact;
	normalized = level_key(pnstrdup(id->text, id->length), &options->text);
	kept.normalized = hash_text(normalized, (int) strlen(normalized));

	/* Rows often come in order of cluster, so an id that repeats the last one is not kept again. */
	if (!options->text_rules_given && (ids->count == 0 || kept.exact != ids->last))
	{
		if (!ids->spool)
			ids->spool = spool_create(pool);
		spool_write(ids->spool, &kept, sizeof(kept));
		spool_write(ids->spool, id->text, id->length);
		ids->count++;
		ids->last = kept.exact;
	}
	return kept.normalized;
}

/* Read the next id from the spool into *id and "text".  Returns false at the end. */
static bool
read_id(SpoolReader *reader, KeptId *id, StringInfo text)
{
	if (!spool_read(reader, id, sizeof(KeptId)))
		return false;
	CHECK_FOR_INTERRUPTS();
	enlargeStringInfo(text, (int) id->length);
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
	while (read_id(reader, &id, &first) && id.exact != first_hash)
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
check_part(const ClusterIds *ids, const char *column, uint32 part, uint32 nparts)
{
	/* The table may be half empty, and while it grows the old one is there too. */
	Size most = Max(budget_limit() / 2, LEAST_TABLE_BYTES) / (4 * sizeof(SeenId));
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

		if ((id.normalized >> 32) % nparts != part || table->members > most)
			continue;
		seen = seen_ids_insert(table, id.normalized, &found);
		if (found && seen->exact != id.exact)
			report_ambiguous(ids, column, seen->exact, text.data);
		seen->exact = id.exact;
	}
	complete = table->members <= most;
	seen_ids_destroy(table);
	return complete;
}

/* Check one part of the ids.  If it is too large, split it in two and check each half. */
static void
check_parts(const ClusterIds *ids, const char *column, uint32 part, uint32 nparts)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "pgfit cluster ids", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool complete = check_part(ids, column, part, nparts);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	if (complete)
		return;
	check_parts(ids, column, part, 2 * nparts);
	check_parts(ids, column, part + nparts, 2 * nparts);
}

/* Raise an error, naming the column, if two of the ids differ only in case or padding. */
void
cluster_ids_check(const ClusterIds *ids, const char *column)
{
	if (ids->count > 1)
		check_parts(ids, column, 0, 1);
}
