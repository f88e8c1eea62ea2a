/*
 * fingerprint.c
 *	  Recognising a model's SQL value without decoding it.
 *
 * Neither a value's address nor get_fn_expr_arg_stable() shows that it is unchanged, so a value is
 * compared with a copy of its bytes.  It is compared in the form in which it arrives: a TOAST
 * pointer or compressed bytes are never expanded.  In a plain value, the bulky fields that do not
 * affect scores are passed over.
 *
 * A TOAST pointer does not identify a value for ever.  Its value id is an OID, which is free again
 * once the value has been vacuumed or truncated away, and is given out again when the OID counter
 * wraps around.  So a pointer's fingerprint also says which command wrote the value.  Looking that
 * up takes one probe of the TOAST table's index, whatever the size of the value.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/toast_internals.h"
#include "access/xact.h"
#include "storage/proc.h"
#include "utils/expandedrecord.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "base/compat.h"
#include "base/mix.h"
#include "model/fingerprint.h"

/* This much of the start of every field is compared, since it holds an array's size and shape. */
#define FIELD_HEAD 32

/* Passing over fewer bytes than this would not pay for another call of memcmp(). */
#define LEAST_GAP 512

/* A value of up to this size is hashed whole.  For a larger one, finding its coefficients pays. */
#define HASHED_BYTES 1024

/* The fields that can be large, and of which scoring checks at most the shape.  In field order. */
static const ModelField bulky_fields[] = {FIELD_TERMS, FIELD_STD_ERR, FIELD_LOSS_HISTORY,
										  FIELD_COVARIANCE};

/* Some consecutive bytes of a value. */
typedef struct Stretch
{
	uint32 start;
	uint32 length;
} Stretch;

/*
 * The command that wrote a toasted value.  The transaction alone is not enough, since CLUSTER keeps
 * a value's id, and the same transaction can then truncate the table and draw that id again.
 */
typedef struct Origin
{
	TransactionId transaction;
	CommandId command;
} Origin;

/*
 * Where this process is in its work.  While none of these changes, it holds back the same xmin, so
 * others cannot remove a value that it has seen, and it has run no command that could do so itself.
 * A TOAST pointer therefore keeps its meaning, and its Origin need not be looked up for each row.
 */
typedef struct Moment
{
	TimestampTz statement_start;
	LocalTransactionId transaction;
	CommandId command;
	TransactionId xmin;
} Moment;

struct Fingerprint
{
	/* The model's type, and its tupDesc_identifier when the type was found to be unaltered. */
	const TypeCacheEntry *type;
	uint64 type_version;

	/* For a TOAST pointer: who wrote its value, and when that was last confirmed. */
	Origin origin;
	Moment confirmed;

	Size size; /* of the subject */
	int nstretches;
	Stretch stretches[lengthof(bulky_fields) + 1];
	char bytes[FLEXIBLE_ARRAY_MEMBER]; /* the stretches, end to end */
};

/*
 * Return the form of a model's datum that the other functions here take as their "subject".  That
 * is the datum itself, unless it points to something else in memory.  The result may be palloc'd.
 */
struct varlena *
fingerprint_subject(Datum model)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(model);

	if (likely(!VARATT_IS_EXTERNAL(value)) || VARATT_IS_EXTERNAL_ONDISK(value))
		return value;
	if (VARATT_IS_EXTERNAL_EXPANDED(value))
	{
		/*
		 * This is a PL/pgSQL variable.  Unless a field has been assigned, it still holds the flat
		 * value that it was given, which saves making another.
		 */
		ExpandedRecordHeader *record = (ExpandedRecordHeader *) DatumGetEOHP(model);

		if ((record->flags & (ER_FLAG_FVALUE_VALID | ER_FLAG_HAVE_EXTERNAL)) ==
				ER_FLAG_FVALUE_VALID &&
			HeapTupleHeaderGetDatumLength(record->fvalue->t_data) == record->fvalue->t_len &&
			HeapTupleHeaderGetTypeId(record->fvalue->t_data) == record->er_typeid &&
			VARATT_IS_4B_U(record->fvalue->t_data))
			return (struct varlena *) record->fvalue->t_data;
	}
	return detoast_attr(value);
}

/*
 * Hash a subject, for a table of fingerprints.  Large models of one design may start alike, so
 * their coefficients are hashed too.  A plain value with a NULL field or an altered type may be an
 * error.
 */
uint32
fingerprint_hash(const struct varlena *subject)
{
	uint64 hash = mix_bytes(0, subject, Min(VARSIZE_ANY(subject), HASHED_BYTES));
	const void *rest = subject;
	ModelFields fields;

	if (VARSIZE_ANY(subject) <= HASHED_BYTES)
		return (uint32) hash;
	if (VARATT_IS_4B_U(subject))
	{
		model_take_apart((HeapTupleHeader) subject, &fields);
		rest = DatumGetPointer(fields.values[FIELD_COEF]);
	}
	return (uint32) mix_bytes(hash, rest, VARSIZE_ANY(rest));
}

static inline Moment
present_moment(void)
{
	return (Moment){GetCurrentStatementStartTimestamp(), MY_LOCAL_TRANSACTION_ID,
					GetCurrentCommandId(false), TransactionXmin};
}

/*
 * Look up who wrote the value that a TOAST pointer refers to now.  The transaction is invalid if
 * there is no such value.  An id is not reused while any of its chunks remains, dead or alive, so
 * the first chunk found speaks for them all.
 */
static Origin
find_origin(const struct varlena *subject)
{
	struct varatt_external pointer;
	Origin origin = {InvalidTransactionId, InvalidCommandId};
	Relation table;
	Relation *indexes;
	int nindexes;
	int valid;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple chunk;

	VARATT_EXTERNAL_GET_POINTER(pointer, subject);
	table = table_open(pointer.va_toastrelid, AccessShareLock);
	valid = toast_open_indexes(table, AccessShareLock, &indexes, &nindexes);
	ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(pointer.va_valueid));
	scan = systable_beginscan_ordered(table, indexes[valid], SnapshotAny, 1, &key);
	chunk = systable_getnext_ordered(scan, ForwardScanDirection);
	if (chunk)
		origin = (Origin){HeapTupleHeaderGetRawXmin(chunk->t_data),
						  HeapTupleHeaderGetRawCommandId(chunk->t_data)};
	systable_endscan_ordered(scan);
	toast_close_indexes(indexes, nindexes, AccessShareLock);
	table_close(table, AccessShareLock);
	return origin;
}

/* Does a TOAST pointer, whose bytes are the fingerprint's, still refer to the same value? */
static bool
refers_to_same_value(Fingerprint *fingerprint, const struct varlena *subject)
{
	const Moment *then = &fingerprint->confirmed;
	Moment now = present_moment();
	Origin origin;

	if (likely(now.statement_start == then->statement_start &&
			   now.transaction == then->transaction && now.command == then->command &&
			   now.xmin == then->xmin))
		return true;
	origin = find_origin(subject);
	if (!TransactionIdIsValid(origin.transaction) ||
		origin.transaction != fingerprint->origin.transaction ||
		origin.command != fingerprint->origin.command)
		return false;
	fingerprint->confirmed = now;
	return true;
}

/* Cut the bulky fields of a plain value, all but their heads, out of the fingerprint's stretch. */
static void
pass_over_bulky_fields(Fingerprint *fingerprint, const char *value, const ModelFields *fields)
{
	for (size_t i = 0; i < lengthof(bulky_fields); i++)
	{
		const char *field = DatumGetPointer(fields->values[bulky_fields[i]]);
		Stretch *last = &fingerprint->stretches[fingerprint->nstretches - 1];
		uint32 start = (uint32) (field - value);
		uint32 end = start + VARSIZE_ANY(field);

		Assert(start >= last->start && end <= fingerprint->size);
		if (end - start < FIELD_HEAD + LEAST_GAP)
			continue;
		last->length = start + FIELD_HEAD - last->start;
		fingerprint->stretches[fingerprint->nstretches++] =
			(Stretch){end, (uint32) fingerprint->size - end};
	}
}

/*
 * Make a subject's fingerprint, as one allocation in the current memory context.  "value" is the
 * subject detoasted, and "fields" is that taken apart.  Unless "whole" is true, the fingerprint may
 * also match a model that differs only in what scoring does not read.
 */
Fingerprint *
fingerprint_create(const struct varlena *subject, HeapTupleHeader value, const ModelFields *fields,
				   bool whole)
{
	Fingerprint head = {.size = VARSIZE_ANY(subject), .nstretches = 1};
	Fingerprint *fingerprint;
	Size nbytes = 0;
	char *next;

	head.type = lookup_type_cache(HeapTupleHeaderGetTypeId(value), TYPECACHE_TUPDESC);
	head.type_version = head.type->tupDesc_identifier;
	head.stretches[0].length = (uint32) head.size;
	if (VARATT_IS_EXTERNAL(subject))
	{
		Assert(VARATT_IS_EXTERNAL_ONDISK(subject));
		head.origin = find_origin(subject);
		head.confirmed = present_moment();
	}
	else if (VARATT_IS_4B_U(subject) && !whole)
		pass_over_bulky_fields(&head, (const char *) subject, fields);

	for (int i = 0; i < head.nstretches; i++)
		nbytes += head.stretches[i].length;
	fingerprint = palloc(sizeof(Fingerprint) + nbytes);
	*fingerprint = head;
	next = fingerprint->bytes;
	for (int i = 0; i < head.nstretches; next += head.stretches[i++].length)
		memcpy(next, (const char *) subject + head.stretches[i].start, head.stretches[i].length);
	return fingerprint;
}

/*
 * Would decoding this subject now give the model that the fingerprint was made from?  The answer
 * can be a needless "no", as after CLUSTER has rewritten a toasted value, but never a wrong "yes".
 */
bool
fingerprint_matches(Fingerprint *fingerprint, const struct varlena *subject)
{
	const char *kept = fingerprint->bytes;

	if (VARSIZE_ANY(subject) != fingerprint->size ||
		fingerprint->type->tupDesc_identifier != fingerprint->type_version)
		return false;
	for (int i = 0; i < fingerprint->nstretches; kept += fingerprint->stretches[i++].length)
	{
		if (memcmp(kept, (const char *) subject + fingerprint->stretches[i].start,
				   fingerprint->stretches[i].length) != 0)
			return false;
	}
	return !VARATT_IS_EXTERNAL(subject) || refers_to_same_value(fingerprint, subject);
}
