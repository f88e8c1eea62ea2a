/*
 * cache.c
 *	  Decoding a model once for a call site, rather than once for each row.
 *
 * Neither a value's address nor get_fn_expr_arg_stable() shows that it is unchanged, so unless the
 * argument is a Const, it is compared with a copy.  It is compared as it arrives: a TOAST pointer
 * or compressed bytes are never expanded, and in a plain value the bulky fields that do not affect
 * scores are passed over.  A join may alternate among many models, so all are kept, up to a limit.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/htup_details.h"
#include "utils/expandedrecord.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "base/mix.h"
#include "base/settings.h"
#include "model/cache.h"

/* The part of a field that is always compared, which holds its size and shape. */
#define FIELD_HEAD 32

/* Passing over less than this would not pay for another call of memcmp(). */
#define LEAST_GAP 512

#define HASHED_BYTES 1024

typedef struct Stretch
{
	uint32 start;
	uint32 length;
} Stretch;

typedef struct Cached
{
	Scorer *scorer;
	Size size;
	int nstretches;
	Stretch stretches[5];
	char bytes[FLEXIBLE_ARRAY_MEMBER]; /* the stretches, end to end */
} Cached;

typedef struct Slot
{
	uint32 hash;
	char status;
	Cached *cached;
} Slot;

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE uint32
#define SH_KEY hash
#define SH_HASH_KEY(table, key) (key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

struct ScorerCache
{
	const Input *input;
	bool whole;
	bool constant;
	MemoryContext context;
	MemoryContext overflow; /* for the one model that is not kept */
	slots_hash *models;
	slots_hash *designs;
	Cached *last;
	uint64 enum_changes; /* as of when it was last empty */
};

/*
 * A scorer remembers an enum's level by its OID, and PL/pgSQL keeps a call site for a whole
 * transaction, in which a label may be renamed.  So caches start afresh after a change to pg_enum.
 */
static uint64 enum_changes;

static void
count_enum_change(Datum argument, int catalog_cache, uint32 hash)
{
	enum_changes++;
}

static pg_noinline void
start_afresh(ScorerCache *cache)
{
	cache->last = NULL;
	MemoryContextReset(cache->context);
	cache->overflow =
		AllocSetContextCreate(cache->context, "pgfit model", ALLOCSET_START_SMALL_SIZES);
	cache->models = slots_create(cache->context, 4, NULL);
	cache->designs = slots_create(cache->context, 4, NULL);
	cache->enum_changes = enum_changes;
}

/*
 * Create a cache for one call site, in the input's query context.  "constant" promises that every
 * call passes the same model.  "whole" asks for all of each model's fields, and not only those that
 * scoring needs.
 */
ScorerCache *
scorer_cache_create(const Input *input, bool constant, bool whole)
{
	static bool watching_enums;
	ScorerCache *cache = MemoryContextAllocZero(input->query_context, sizeof(ScorerCache));

	if (!watching_enums)
		CacheRegisterSyscacheCallback(ENUMOID, count_enum_change, 0);
	watching_enums = true;

	cache->input = input;
	cache->whole = whole;
	cache->constant = constant;
	cache->context =
		AllocSetContextCreate(input->query_context, "pgfit models", ALLOCSET_DEFAULT_SIZES);
	start_afresh(cache);
	return cache;
}

/* The model in a form whose bytes identify it. */
static inline struct varlena *
comparable_form(Datum model)
{
	struct varlena *value = (struct varlena *) DatumGetPointer(model);

	if (likely(!VARATT_IS_EXTERNAL(value)) || VARATT_IS_EXTERNAL_ONDISK(value))
		return value;
	if (VARATT_IS_EXTERNAL_EXPANDED(value))
	{
		/* A PL/pgSQL variable, which usually still has the value that it was assigned. */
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

static inline bool
matches(const Cached *cached, const struct varlena *value)
{
	const char *kept = cached->bytes;

	if (VARSIZE_ANY(value) != cached->size)
		return false;
	for (int i = 0; i < cached->nstretches; kept += cached->stretches[i++].length)
	{
		if (memcmp(kept, (const char *) value + cached->stretches[i].start,
				   cached->stretches[i].length) != 0)
			return false;
	}
	return true;
}

/* Large models of one design may differ only in fields that lie past their start. */
static uint32
hash_value(const struct varlena *value)
{
	uint64 hash = mix_bytes(0, value, Min(VARSIZE_ANY(value), HASHED_BYTES));
	ModelFields fields;

	if (VARSIZE_ANY(value) <= HASHED_BYTES)
		return (uint32) hash;
	if (VARATT_IS_4B_U(value))
	{
		model_take_apart((HeapTupleHeader) value, &fields);
		value = (const struct varlena *) DatumGetPointer(fields.values[FIELD_COEF]);
	}
	return (uint32) mix_bytes(hash, value, VARSIZE_ANY(value));
}

/* Choose what to compare; "fields" is NULL to compare everything. */
static Cached *
keep_value(const struct varlena *value, const ModelFields *fields)
{
	static const ModelField passed_over[] = {FIELD_TERMS, FIELD_STD_ERR, FIELD_LOSS_HISTORY,
											 FIELD_COVARIANCE};
	Cached plan = {.size = VARSIZE_ANY(value), .nstretches = 1};
	Stretch *stretch = plan.stretches;
	Size kept = plan.size;
	Cached *cached;
	char *next;

	for (size_t i = 0; fields && i < lengthof(passed_over); i++)
	{
		const char *field = DatumGetPointer(fields->values[passed_over[i]]);
		Size size = VARSIZE_ANY(field);

		if (size < FIELD_HEAD + LEAST_GAP)
			continue;
		stretch->length = (uint32) (field + FIELD_HEAD - (const char *) value) - stretch->start;
		(++stretch)->start = (uint32) (field + size - (const char *) value);
		plan.nstretches++;
		kept -= size - FIELD_HEAD;
	}
	stretch->length = (uint32) plan.size - stretch->start;

	cached = palloc(sizeof(Cached) + kept);
	*cached = plan;
	next = cached->bytes;
	for (int i = 0; i < plan.nstretches; next += plan.stretches[i++].length)
		memcpy(next, (const char *) value + plan.stretches[i].start, plan.stretches[i].length);
	return cached;
}

/* Models of one design and the same classes can share all that reads a row. */
static Cached *
keep_design(const ModelFields *fields)
{
	const void *design = DatumGetPointer(fields->values[FIELD_DESIGN]);
	const void *classes =
		fields->has_classes ? DatumGetPointer(fields->values[FIELD_CLASSES]) : NULL;
	Size classes_size = classes ? VARSIZE_ANY(classes) : 0;
	Cached *cached = palloc0(sizeof(Cached) + VARSIZE_ANY(design) + classes_size);

	cached->size = VARSIZE_ANY(design) + classes_size;
	memcpy(cached->bytes, design, VARSIZE_ANY(design));
	if (classes)
		memcpy(cached->bytes + VARSIZE_ANY(design), classes, classes_size);
	return cached;
}

static Scorer *
create_scorer(ScorerCache *cache, const ModelFields *fields, bool lasting)
{
	Cached *design = keep_design(fields);
	uint32 hash = (uint32) mix_bytes(0, design->bytes, design->size);
	const Slot *slot = slots_lookup(cache->designs, hash);
	bool found;

	if (slot && slot->cached->size == design->size &&
		memcmp(slot->cached->bytes, design->bytes, design->size) == 0)
	{
		const Scorer *sibling = slot->cached->scorer;

		pfree(design);
		return scorer_create(model_read_fields(fields, cache->whole, &sibling->model->design),
							 cache->input, sibling);
	}
	design->scorer =
		scorer_create(model_read_fields(fields, cache->whole, NULL), cache->input, NULL);
	if (lasting)
		slots_insert(cache->designs, hash, &found)->cached = design;
	return design->scorer;
}

/* A full cache keeps what it has, since evicting would miss every time when models take turns. */
static Cached *
decode(ScorerCache *cache, struct varlena *value, uint32 hash)
{
	bool lasting = MemoryContextMemAllocated(cache->context, false) < (Size) pgfit_work_mem * 1024;
	ModelFields fields;
	MemoryContext caller;
	Cached *cached;
	bool found;

	model_take_apart(DatumGetHeapTupleHeader(PointerGetDatum(value)), &fields);
	cache->last = NULL;
	MemoryContextReset(cache->overflow);

	caller = MemoryContextSwitchTo(lasting ? cache->context : cache->overflow);
	cached = keep_value(value, VARATT_IS_4B_U(value) && !cache->whole ? &fields : NULL);
	cached->scorer = create_scorer(cache, &fields, lasting);
	if (lasting)
		slots_insert(cache->models, hash, &found)->cached = cached;
	MemoryContextSwitchTo(caller);
	return cached;
}

static pg_noinline Cached *
find_or_decode(ScorerCache *cache, struct varlena *value)
{
	uint32 hash = hash_value(value);
	Slot *slot = slots_lookup(cache->models, hash);

	return slot && matches(slot->cached, value) ? slot->cached : decode(cache, value, hash);
}

/*
 * Return a scorer for the model, which may be toasted but not NULL.  The scorer is valid until the
 * next call.  A malformed model, or one that cannot take the cache's input, is an error.
 */
Scorer *
scorer_cache_get(ScorerCache *cache, Datum model)
{
	if (unlikely(cache->enum_changes != enum_changes))
		start_afresh(cache);
	if (!cache->last || !cache->constant)
	{
		struct varlena *value = comparable_form(model);

		if (!cache->last || !matches(cache->last, value))
			cache->last = find_or_decode(cache, value);
	}
	return cache->last->scorer;
}
