/*
 * parcel.c
 *	  Sending a partial aggregate's state, of any size, to the node that combines it.
 *
 * A serialized state is one bytea, which cannot reach 1 GB and is copied several times on its way.
 * So a parcel holds its contents itself only if they are small.  Otherwise they are appended to the
 * writer's temporary file, and the parcel says where to find them.  Either way it makes sense only
 * within the query that wrote it, so its numbers are in the machine's own format.
 *
 * A parallel worker exits before the leader has read its parcels, so the file belongs to a FileSet,
 * which lasts until someone deletes it.  (A SharedFileSet would go when its worker detached, and an
 * aggregate has no place in the query's shared memory where the leader could make one beforehand.)
 * The leader may never see a parcel, because of an error or a LIMIT.  So all its workers use one
 * set that is named after the leader, and the leader deletes that set when its query's memory is
 * freed.  The server always waits for the workers to exit before it frees that memory.
 *
 * Reading a parcel does not use it up, since a rescan may deliver the same one again.
 */
#include "postgres.h"

#include <fcntl.h>

#include "access/parallel.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "storage/fileset.h"
#include "storage/proc.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "base/compat.h"
#include "rows/parcel.h"

/*
 * Contents of this size go to the file, which is written and read in pieces of this size.  It is
 * that of a worker's tuple queue, which a larger parcel would fill, making the worker wait.
 */
#define PARCEL_BYTES (64 * 1024)

/* The number of the workers' set.  FileSetInit() gives only numbers below INT_MAX. */
#define WORKERS_SET_NUMBER PG_UINT32_MAX

/* A parcel's first byte says what follows it. */
#define HOLDS_CONTENTS 'c'
#define HOLDS_ADDRESS 'a'

/* Where a parcel's contents are. */
typedef struct Address
{
	FileSet set;
	char name[NAMEDATALEN];
	off_t start;
	off_t end;
} Address;

struct ParcelWriter
{
	EState *query;
	File file;		 /* -1 until the first write */
	Address address; /* of what has been written of the current parcel */
	int buffered;	 /* the bytes in "buffer", which come after those */
	char buffer[PARCEL_BYTES];
};

struct ParcelReader
{
	File file;		 /* -1 if the parcel holds its contents */
	Address address; /* of what has not been read from the file */
	char *buffer;
	const char *next; /* the bytes at hand, in the buffer or in the parcel */
	Size left;
};

/*
 * The leader's parallel queries whose memory has not been freed, and their workers' sets.  A query
 * that runs inside another shares its set, so nothing is deleted until both have ended.  There is
 * more than one set only if they differ in temp_tablespaces.
 */
static int nparallel_queries;
static List *workers_sets;

static void
init_workers_set(FileSet *set, pid_t leader)
{
	memset(set, 0, sizeof(FileSet));
	FileSetInit(set);
	set->creator_pid = leader;
	set->number = WORKERS_SET_NUMBER;
}

/* This runs in reset callbacks, so it must not raise the error for a pending cancel. */
static void
delete_set(void *set)
{
	HOLD_INTERRUPTS();
	FileSetDeleteAll(set);
	RESUME_INTERRUPTS();
}

/* Arrange a call for when the query's memory is freed, whether it has succeeded or failed. */
static void
call_at_end(EState *query, MemoryContextCallbackFunction function, void *argument)
{
	MemoryContextCallback *callback =
		MemoryContextAlloc(query->es_query_cxt, sizeof(MemoryContextCallback));

	*callback = (MemoryContextCallback){.func = function, .arg = argument};
	MemoryContextRegisterResetCallback(query->es_query_cxt, callback);
}

static void
end_parallel_query(void *argument pg_attribute_unused())
{
	ListCell *cell;

	Assert(nparallel_queries > 0);
	if (--nparallel_queries > 0)
		return;
	foreach (cell, workers_sets)
		delete_set(lfirst(cell));
	list_free_deep(workers_sets);
	workers_sets = NIL;
}

/*
 * Make sure that the files of a query's workers will be deleted.  The leader must call this before
 * it runs a parallel plan.  If the workers write none, the cost is one stat() for each tablespace.
 */
void
parcels_expect(EState *query)
{
	MemoryContext caller;
	FileSet set;
	ListCell *cell;

	call_at_end(query, end_parallel_query, NULL);
	nparallel_queries++;

	init_workers_set(&set, MyProcPid);
	foreach (cell, workers_sets)
	{
		if (memcmp(lfirst(cell), &set, sizeof(FileSet)) == 0)
			return;
	}
	caller = MemoryContextSwitchTo(TopMemoryContext);
	workers_sets = lappend(workers_sets, memcpy(palloc(sizeof(FileSet)), &set, sizeof(FileSet)));
	MemoryContextSwitchTo(caller);
}

/* Create a writer of one parcel after another.  It and its parcels last as long as the query. */
ParcelWriter *
parcel_writer_create(EState *query)
{
	ParcelWriter *writer = MemoryContextAlloc(query->es_query_cxt, sizeof(ParcelWriter));

	memset(writer, 0, offsetof(ParcelWriter, buffer));
	writer->query = query;
	writer->file = -1;
	return writer;
}

static void
close_file(Datum file)
{
	FileClose(DatumGetInt32(file));
}

static void
create_file(ParcelWriter *writer)
{
	static uint32 nfiles;
	EState *query = writer->query;
	Address *address = &writer->address;

	/*
	 * Only a worker's share of the leader's plan has the query's shared memory.  Any other plan,
	 * such as one that a function runs in a worker, combines its parcels in this process.
	 */
	if (IsParallelWorker() && query->es_query_dsa)
		init_workers_set(&address->set, MyProc->lockGroupLeader->pid);
	else
	{
		FileSetInit(&address->set);
		call_at_end(query, delete_set, &address->set);
	}

	/* A later worker of the same leader could have the same process ID. */
	snprintf(address->name, sizeof(address->name), "pgfit.%d." INT64_FORMAT ".%u", MyProcPid,
			 (int64) MyStartTimestamp, nfiles++);
	writer->file = FileSetCreate(&address->set, address->name);

	/*
	 * The file counts against temp_file_limit while it is open.  This callback is skipped after an
	 * error, when the resource owner closes the file.
	 */
	RegisterExprContextCallback(CreateExprContext(query), close_file, Int32GetDatum(writer->file));
}

static void
flush(ParcelWriter *writer)
{
	if (writer->file < 0)
		create_file(writer);
	CHECK_FOR_INTERRUPTS();
	if (FileWrite(writer->file, writer->buffer, writer->buffered, writer->address.end,
				  WAIT_EVENT_BUFFILE_WRITE) != writer->buffered)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not write to file \"%s\": %m", FilePathName(writer->file)));
	writer->address.end += writer->buffered;
	writer->buffered = 0;
}

/* Append bytes to the current parcel.  A failure to write the file is an error. */
void
parcel_put(ParcelWriter *writer, const void *data, Size size)
{
	for (Size done = 0, taken; done < size; done += taken)
	{
		if (writer->buffered == PARCEL_BYTES)
			flush(writer);
		taken = Min(size - done, (Size) (PARCEL_BYTES - writer->buffered));
		memcpy(writer->buffer + writer->buffered, (const char *) data + done, taken);
		writer->buffered += (int) taken;
	}
}

/* Append a string, which may be NULL. */
void
parcel_put_text(ParcelWriter *writer, const char *text)
{
	uint32 size = text ? (uint32) strlen(text) + 1 : 0;

	parcel_put(writer, &size, sizeof(size));
	parcel_put(writer, text, size);
}

static bytea *
wrap(char kind, const void *data, Size size)
{
	bytea *parcel = palloc(VARHDRSZ + 1 + size);

	SET_VARSIZE(parcel, VARHDRSZ + 1 + size);
	*VARDATA(parcel) = kind;
	memcpy(VARDATA(parcel) + 1, data, size);
	return parcel;
}

/* Return the current parcel, in the current memory context, and start the next. */
bytea *
parcel_end(ParcelWriter *writer)
{
	Address *address = &writer->address;
	bytea *parcel;

	if (address->start == address->end)
		parcel = wrap(HOLDS_CONTENTS, writer->buffer, writer->buffered);
	else
	{
		flush(writer);
		parcel = wrap(HOLDS_ADDRESS, address, sizeof(Address));
	}
	address->start = address->end;
	writer->buffered = 0;
	return parcel;
}

/*
 * Start reading a detoasted parcel, which must stay valid meanwhile, with a reader in the current
 * memory context.  The parcel is trusted: it must have come from the executor, never from a user.
 */
ParcelReader *
parcel_open(const bytea *parcel)
{
	ParcelReader *reader = palloc(sizeof(ParcelReader));
	const char *bytes = VARDATA_ANY(parcel);

	*reader = (ParcelReader){.file = -1, .next = bytes + 1, .left = VARSIZE_ANY_EXHDR(parcel) - 1};
	if (bytes[0] == HOLDS_CONTENTS)
		return reader;

	Assert(bytes[0] == HOLDS_ADDRESS && reader->left == sizeof(Address));
	memcpy(&reader->address, reader->next, sizeof(Address));
	reader->left = 0;
	reader->buffer = palloc(PARCEL_BYTES);
	reader->file = FileSetOpen(&reader->address.set, reader->address.name, O_RDONLY);
	if (reader->file < 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not open temporary file \"%s\": %m", reader->address.name));
	return reader;
}

static void
refill(ParcelReader *reader)
{
	int size = (int) Min(reader->address.end - reader->address.start, PARCEL_BYTES);

	if (size == 0)
		elog(ERROR, "unexpected end of a partial aggregate's state");
	CHECK_FOR_INTERRUPTS();
	errno = EIO; /* for a short read */
	if (FileRead(reader->file, reader->buffer, size, reader->address.start,
				 WAIT_EVENT_BUFFILE_READ) != size)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not read file \"%s\": %m", FilePathName(reader->file)));
	reader->address.start += size;
	reader->next = reader->buffer;
	reader->left = size;
}

/* Copy out the next bytes.  The sizes need not match those of the calls of parcel_put(). */
void
parcel_get(ParcelReader *reader, void *data, Size size)
{
	for (Size done = 0, taken; done < size; done += taken)
	{
		if (reader->left == 0)
			refill(reader);
		taken = Min(size - done, reader->left);
		memcpy((char *) data + done, reader->next, taken);
		reader->next += taken;
		reader->left -= taken;
	}
}

/* Read what parcel_put_text() wrote, as a palloc'd string or NULL. */
char *
parcel_get_text(ParcelReader *reader)
{
	uint32 size;
	char *text;

	parcel_get(reader, &size, sizeof(size));
	text = size > 0 ? palloc(size) : NULL;
	parcel_get(reader, text, size);
	return text;
}

/* Finish with a parcel, all of which must have been read. */
void
parcel_close(ParcelReader *reader)
{
	Assert(reader->left == 0 && reader->address.start == reader->address.end);
	if (reader->file >= 0)
		FileClose(reader->file);
}
