/*
 * spool.c
 *	  A stream of bytes that keeps to the memory budget, as rows do.
 *
 * The bytes lie in a row store whose records are single eight-byte words, so they spill along with
 * all the other rows.  Each write is padded to whole words, so reads must use the same sizes as the
 * writes did.
 */
#include "postgres.h"

#include "rows/spool.h"

#define WORD sizeof(double)

struct SpoolReader
{
	BlockReader *blocks;
	const RowBlock *const *batch;
	int nblocks; /* blocks left in "batch" */
	const char *next;
	Size left; /* bytes left in the current block, from "next" on */
};

/* Create an empty spool, which lasts as long as the pool. */
Spool *
spool_create(Pool *pool)
{
	Spool *spool = MemoryContextAlloc(pool->owner, sizeof(Spool));

	store_init(&spool->words, pool, (RecordFields){0});
	return spool;
}

/* Copy bytes to the end of the spool.  This may spill blocks of any store. */
void
spool_write(Spool *spool, const void *data, Size size)
{
	static const Feature none[1];
	RowStore *store = &spool->words;
	const char *next = data;

	while (size > 0)
	{
		Size nwords = store->open ? Min((Size) block_room(store->open), size / WORD) : 0;
		Size taken = nwords * WORD;

		if (nwords > 0)
		{
			memcpy((double *) block_record(store->open, store->open->nrows), next, taken);
			store->open->nrows += nwords;
			store->nrows += (int64) nwords;
		}
		else
		{
			/*
			 * No block has room, or less than a word is left.  Add one zero-padded word as an
			 * ordinary row, which lets the store grow.
			 */
			Row row = {0};

			taken = Min(size, WORD);
			memcpy(&row.response, next, taken);
			if (!store_append(store, &row))
				store_append_to_new_block(store, &(Layout){.dense = none}, &row);
		}
		next += taken;
		size -= taken;
	}
}

/*
 * Start reading a spool, with a reader in the current memory context.  The spool cannot spill until
 * spool_read() has returned false, so read it to the end.
 */
SpoolReader *
spool_open(Spool *spool)
{
	SpoolReader *reader = palloc0(sizeof(SpoolReader));

	reader->blocks = store_reader(&spool->words);
	reader->blocks->rewind(reader->blocks, 1);
	return reader;
}

/*
 * Copy out the bytes of the next write, which had this size.  At the end, free the reader and
 * return false.
 */
bool
spool_read(SpoolReader *reader, void *data, Size size)
{
	char *to = data;

	while (size > 0)
	{
		Size taken;

		if (reader->left == 0)
		{
			if (reader->nblocks == 0)
				reader->nblocks = reader->blocks->next(reader->blocks, &reader->batch);
			if (reader->nblocks == 0)
			{
				store_reader_free(reader->blocks);
				pfree(reader);
				return false;
			}
			reader->next = (const char *) block_record(*reader->batch, 0);
			reader->left = (*reader->batch)->nrows * WORD;
			reader->batch++;
			reader->nblocks--;
		}
		taken = Min(size, reader->left);
		memcpy(to, reader->next, taken);
		to += taken;
		size -= taken;
		reader->next += round_to_double(taken);
		reader->left -= round_to_double(taken);
	}
	return true;
}
