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

/* What precedes each id's text in the spool. */
typedef struct KeptId
{
	uint64 folded; /* the hash without case and padding */
	uint64 exact;
	int64 length;
} KeptId;

typedef struct SeenId
{
	uint64 folded;
	uint64 exact;
	char status;
} SeenId;

#define SH_PREFIX seen_ids
#define SH_ELEMENT_TYPE SeenId
#define SH_KEY_TYPE uint64
#define SH_KEY folded
#define SH_HASH_KEY(table, key) ((uint32) (key))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* The table of ids may take half of the budget, or this much if that is more. */
#define LEAST_TABLE_BYTES ((Size) 16 * 1024 * 1024)

static uint64
hash_text(const char *text, int length)
{
	return hash_bytes_extended((const unsigned char *) text, length, 0);
}

/* The key of the cluster of the row that the reader holds.  A text id may be added to "ids". */
uint64
cluster_key(ClusterIds *ids, Pool *pool, const Spec *spec, const Reader *reader)
{
	const Options *options = &spec->options;
	const Category *id = &reader->categories[spec->formula.cluster];
	const char *folded;
	KeptId kept;

	if (id->form != CATEGORY_TEXT)
		return (uint64) id->integer;
	kept = (KeptId){.exact = hash_text(id->text, id->length), .length = id->length};

	/* The text of another type, such as bytea, is not something that people type. */
	if (options->text.exact || reader->variables[spec->formula.cluster].kind != KIND_TEXT)
		return kept.exact;
	folded = level_key(pnstrdup(id->text, id->length), &options->text);
	kept.folded = hash_text(folded, (int) strlen(folded));

	if (!options->text_rules_given && (ids->count == 0 || kept.exact != ids->last))
	{
		if (!ids->spool)
			ids->spool = spool_create(pool);
		spool_write(ids->spool, &kept, sizeof(kept));
		spool_write(ids->spool, id->text, id->length);
		ids->count++;
		ids->last = kept.exact;
	}
	return kept.folded;
}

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
 * Compare the ids whose hashes leave this remainder.  Returns false, without having finished, if
 * there are too many different ones to hold.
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

		if ((id.folded >> 32) % nparts != part || table->members > most)
			continue;
		seen = seen_ids_insert(table, id.folded, &found);
		if (found && seen->exact != id.exact)
			report_ambiguous(ids, column, seen->exact, text.data);
		seen->exact = id.exact;
	}
	complete = table->members <= most;
	seen_ids_destroy(table);
	return complete;
}

/* Check the ids with one remainder, dividing them into two parts if they are too many. */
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
