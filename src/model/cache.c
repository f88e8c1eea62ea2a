/*
 * cache.c
 *	  Decoding a model once for a session, rather than once for each row or each statement.
 *
 * A cache holds the scorers for one form of input, and finds them by their models' fingerprints.
 * It has many, because a join may alternate among many models.
 *
 * A scorer holds the row that it last read, so a cache serves one call site at a time.  When the
 * site's memory is freed, whether normally or by an error, the cache becomes idle, and the next
 * site that reads the same form of input takes it over.  So a prepared statement or a trigger gets
 * back the cache that it filled before.  Only idle caches are evicted, each as a whole, and so no
 * scorer is ever freed on behalf of another site.
 *
 * A model is found only by presenting its value.  A role therefore gets nothing from a cache that
 * another role filled, except for models that it could have decoded itself.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "base/mix.h"
#include "base/settings.h"
#include "model/cache.h"
#include "model/fingerprint.h"

/*
 * A scorer, and what it is found by.  The tables are keyed by a hash alone, so a newcomer displaces
 * an entry that has the same hash, and the key must be compared after each lookup.
 */
typedef struct Cached
{
	uint32 hash;
	char status; /* for simplehash.h */
	Scorer *scorer;
	union
	{
		Fingerprint *fingerprint; /* in the table of models */
		StringInfo design;		  /* in the table of designs; see design_key() */
	};
} Cached;

#define SH_PREFIX cached
#define SH_ELEMENT_TYPE Cached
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
	Input input; /* a copy, since the scorers outlive the site that asked for them */
	bool whole;

	/* The present call site. */
	bool constant;		  /* it passes the same model in every call */
	bool last_is_certain; /* so "last" is known to be that model */
	bool inherited;		  /* the cache may hold models that only earlier sites used */
	MemoryContextCallback site_ends;

	/* While the cache is idle: its place in idle_caches, and its share of idle_bytes. */
	dlist_node node;
	Size bytes;

	MemoryContext home;	   /* holds this struct, and is the parent of "context" */
	MemoryContext context; /* holds the tables and their scorers, and is the parent of "overflow" */
	MemoryContext overflow; /* holds one more scorer, when the cache is full */
	cached_hash *models;
	cached_hash *designs; /* a scorer of each design, to be the sibling of later ones */
	Cached last;		  /* the latest result; its scorer is NULL if there is none */
	uint64 enum_changes;  /* the count when the cache was last emptied */
};

/* The caches that no call site is using, the most recently used first, and their total size. */
static dlist_head idle_caches = DLIST_STATIC_INIT(idle_caches);
static Size idle_bytes;

/*
 * One idle cache, of a single model that is too large for the limit, is kept uncounted until the
 * transaction ends.  Otherwise a trigger would decode that model again for every row.
 */
static ScorerCache *oversized;

/*
 * A scorer remembers an enum's level by its OID, and the label of that OID can be renamed.  So
 * changes to pg_enum are counted, and a cache that has missed one is emptied before it is used.
 */
static uint64 enum_changes;

static void
count_enum_change(Datum argument, int catalog_cache, uint32 hash)
{
	enum_changes++;
}

/* Empty a cache.  If memory runs out half-way, it is left marked as needing to be emptied. */
static pg_noinline void
start_afresh(ScorerCache *cache)
{
	cache->enum_changes = enum_changes - 1;
	cache->last.scorer = NULL;
	cache->last_is_certain = cache->inherited = false;
	MemoryContextReset(cache->context);
	cache->overflow =
		AllocSetContextCreate(cache->context, "pgfit model", ALLOCSET_START_SMALL_SIZES);
	cache->models = cached_create(cache->context, 4, NULL);
	cache->designs = cached_create(cache->context, 4, NULL);
	cache->enum_changes = enum_changes;
}

static void
remove_from_idle(ScorerCache *cache)
{
	Assert(idle_bytes >= cache->bytes);
	dlist_delete(&cache->node);
	idle_bytes -= cache->bytes;
	if (cache == oversized)
		oversized = NULL;
}

static void
evict(ScorerCache *cache)
{
	remove_from_idle(cache);
	MemoryContextDelete(cache->home);
}

static void
end_transaction(XactEvent event, void *argument)
{
	if (oversized)
		evict(oversized);
}

/* A cache that needs to be emptied has no models, and may not even have its tables. */
static bool
has_one_model(const ScorerCache *cache)
{
	return cache->enum_changes == enum_changes && cache->models->members == 1;
}

/*
 * Make a cache idle, because its call site's memory is being freed, and evict the least recently
 * used caches until the rest fit pgfit.model_cache_size.  A cache that could not fit even alone
 * goes first, so that it does not push out the others.  This runs during aborts, and cannot fail.
 */
static void
release(void *argument)
{
	ScorerCache *cache = argument;
	Size limit = (Size) pgfit_model_cache_size * 1024;

	cache->bytes = MemoryContextMemAllocated(cache->home, true);
	if (cache->bytes > limit && limit > 0 && IsTransactionState() && has_one_model(cache))
	{
		if (oversized)
			evict(oversized);
		oversized = cache;
		cache->bytes = 0;
	}
	idle_bytes += cache->bytes;
	if (cache->bytes > limit)
		dlist_push_tail(&idle_caches, &cache->node);
	else
		dlist_push_head(&idle_caches, &cache->node);

	while (idle_bytes > limit)
		evict(dlist_tail_element(ScorerCache, node, &idle_caches));
}

/* Take over the most recently used of the idle caches for this input, or return NULL. */
static ScorerCache *
take_idle_cache(const Input *input, bool whole)
{
	dlist_iter iterator;

	dlist_foreach (iterator, &idle_caches)
	{
		ScorerCache *cache = dlist_container(ScorerCache, node, iterator.cur);

		if (cache->whole == whole && inputs_are_alike(&cache->input, input))
		{
			remove_from_idle(cache);
			cache->inherited = true;
			return cache;
		}
	}
	return NULL;
}

static ScorerCache *
create_cache(const Input *input, bool whole)
{
	static bool has_callbacks;
	MemoryContext home;
	ScorerCache *cache;

	if (!has_callbacks)
	{
		RegisterXactCallback(end_transaction, NULL);
		CacheRegisterSyscacheCallback(ENUMOID, count_enum_change, 0);
		has_callbacks = true;
	}

	/* The cache becomes the session's only when it is complete, so that an error leaks nothing. */
	home = AllocSetContextCreate(CurrentMemoryContext, "pgfit model cache", ALLOCSET_SMALL_SIZES);
	cache = MemoryContextAllocZero(home, sizeof(ScorerCache));
	cache->input = *input;
	cache->input.query_context = NULL;
	cache->whole = whole;
	cache->home = home;
	cache->context = AllocSetContextCreate(home, "pgfit models", ALLOCSET_DEFAULT_SIZES);
	start_afresh(cache);
	MemoryContextSetParent(home, TopMemoryContext);
	return cache;
}

/*
 * Return a cache that is the calling site's alone, until the input's query context is reset or
 * deleted.  "constant" promises that every call passes the same model.  "whole" asks for all of
 * each model's fields, and not only those that scoring needs.
 */
ScorerCache *
scorer_cache_create(const Input *input, bool constant, bool whole)
{
	ScorerCache *cache = take_idle_cache(input, whole);

	if (!cache)
		cache = create_cache(input, whole);
	cache->constant = constant;
	cache->last_is_certain = false;
	cache->site_ends = (MemoryContextCallback){.func = release, .arg = cache};
	MemoryContextRegisterResetCallback(input->query_context, &cache->site_ends);
	return cache;
}

/* Return the bytes of a model's design and classes.  Models with equal keys can be siblings. */
static StringInfo
design_key(const ModelFields *fields)
{
	const char *design = DatumGetPointer(fields->values[FIELD_DESIGN]);
	StringInfo key = makeStringInfo();

	appendBinaryStringInfo(key, design, (int) VARSIZE_ANY(design));
	if (family_has_classes(fields->type_family))
	{
		const char *classes = DatumGetPointer(fields->values[FIELD_CLASSES]);

		appendBinaryStringInfo(key, classes, (int) VARSIZE_ANY(classes));
	}
	return key;
}

/* Add an entry to a table.  Its scorer must be complete, since the cache survives an error. */
static void
insert(cached_hash *table, Cached entry)
{
	bool found;
	Cached *place = cached_insert(table, entry.hash, &found);

	entry.status = place->status;
	*place = entry;
}

/*
 * Create a scorer in the current memory context, as the sibling of an earlier one if it can be.
 * "lasting" says that the context is the cache's own, so that later scorers may depend on this one.
 */
static Scorer *
create_scorer(ScorerCache *cache, const ModelFields *fields, bool lasting)
{
	StringInfo key = design_key(fields);
	uint32 hash = (uint32) mix_bytes(0, key->data, key->len);
	const Cached *known = cached_lookup(cache->designs, hash);
	Scorer *scorer;

	if (known && known->design->len == key->len &&
		memcmp(known->design->data, key->data, key->len) == 0)
	{
		pfree(key->data);
		pfree(key);
		return scorer_create(model_read_fields(fields, cache->whole, &known->scorer->model->design),
							 &cache->input, known->scorer);
	}
	scorer = scorer_create(model_read_fields(fields, cache->whole, NULL), &cache->input, NULL);
	if (lasting)
		insert(cache->designs, (Cached){.hash = hash, .scorer = scorer, .design = key});
	return scorer;
}

static bool
is_full(const ScorerCache *cache)
{
	return MemoryContextMemAllocated(cache->context, false) >= (Size) pgfit_work_mem * 1024;
}

/*
 * Decode a model, and keep it if there is room.  A cache that its present site has filled keeps
 * what it has, because evicting would cause a miss on every row when the models take turns.
 */
static Cached
decode(ScorerCache *cache, struct varlena *subject, uint32 hash)
{
	HeapTupleHeader value = DatumGetHeapTupleHeader(PointerGetDatum(subject));
	Cached entry = {.hash = hash};
	ModelFields fields;
	MemoryContext caller;
	bool lasting;

	model_take_apart(value, &fields);
	if (cache->inherited && is_full(cache))
		start_afresh(cache);
	lasting = !is_full(cache);
	cache->last.scorer = NULL;
	MemoryContextReset(cache->overflow);

	caller = MemoryContextSwitchTo(lasting ? cache->context : cache->overflow);
	entry.fingerprint = fingerprint_create(subject, value, &fields, cache->whole);
	entry.scorer = create_scorer(cache, &fields, lasting);
	if (lasting)
		insert(cache->models, entry);
	MemoryContextSwitchTo(caller);
	return entry;
}

static pg_noinline Cached
find_or_decode(ScorerCache *cache, struct varlena *subject)
{
	uint32 hash = fingerprint_hash(subject);
	const Cached *known = cached_lookup(cache->models, hash);

	if (known && fingerprint_matches(known->fingerprint, subject))
		return *known;
	return decode(cache, subject, hash);
}

/*
 * Return a scorer for the model, which may be toasted but not NULL.  The scorer is valid until the
 * next call with this cache.  A malformed model, or one that cannot take the cache's input, is an
 * error, after which the cache can still be used.
 */
Scorer *
scorer_cache_get(ScorerCache *cache, Datum model)
{
	if (unlikely(cache->enum_changes != enum_changes))
		start_afresh(cache);
	if (!cache->last_is_certain)
	{
		struct varlena *subject = fingerprint_subject(model);

		if (!cache->last.scorer || !fingerprint_matches(cache->last.fingerprint, subject))
			cache->last = find_or_decode(cache, subject);
		cache->last_is_certain = cache->constant;
	}
	return cache->last.scorer;
}
