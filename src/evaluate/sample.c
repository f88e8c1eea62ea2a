/*
 * sample.c
 *	  A bounded sample of a linear model's rows, which does not depend on their order.
 *
 * The sample is the SAMPLE_POINTS distinct points that have the smallest hashes.  Repeating a row
 * does not change it, and so it ignores weights too.  Candidates are kept in a row store, so that
 * the samples of many groups together keep to the budget.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "evaluate/sample.h"

/*
 * When there are this many candidates, those outside the sample are dropped.  Waiting for twice the
 * sample spreads the cost of each sort over at least SAMPLE_POINTS new points.
 */
#define MAX_CANDIDATES (2 * SAMPLE_POINTS)

typedef struct Candidate
{
	uint64 hash;
	SamplePoint point;
} Candidate;

static inline int
compare_candidates(const Candidate *a, const Candidate *b)
{
	return (a->hash > b->hash) - (a->hash < b->hash);
}

#define ST_SORT sort_candidates
#define ST_ELEMENT_TYPE Candidate
#define ST_COMPARE(a, b) compare_candidates(a, b)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static inline uint64
hash_point(const SamplePoint *point)
{
	return hash_bytes_extended((const unsigned char *) point, sizeof(SamplePoint), 0);
}

/* Initialise an empty sample.  The struct must stay in place for as long as the pool lasts. */
void
sample_init(Sample *sample, Pool *pool)
{
	store_init(&sample->candidates, pool, (RecordFields){0});
	sample->cutoff = PG_UINT64_MAX;
}

static void
store_point(RowStore *store, const SamplePoint *point)
{
	static const Feature features[] = {FIRST_STORED_FEATURE, FIRST_STORED_FEATURE + 1};
	double dense[] = {point->fitted, point->predictor};
	Row row = {.response = point->observed, .dense = dense};

	if (!store_append(store, &row))
		store_append_to_new_block(store, &(Layout){features, lengthof(features), false}, &row);
}

static inline SamplePoint
stored_point(const Row *row)
{
	return (SamplePoint){row->response, row->dense[0], row->dense[1]};
}

static void
collect_candidate(const RowBlock *block pg_attribute_unused(), const Row *row, void *argument)
{
	Candidate **next = argument;
	SamplePoint point = stored_point(row);

	*(*next)++ = (Candidate){hash_point(&point), point};
}

/*
 * Return the sample so far, in order of hash and in the current memory context, and set *count to
 * its size.  More points may be added afterwards.
 */
SamplePoint *
sample_points(Sample *sample, int *count)
{
	int ncandidates = (int) sample->candidates.nrows;
	Candidate *candidates = palloc(ncandidates * sizeof(Candidate));
	Candidate *next = candidates;
	SamplePoint *points = palloc(Min(ncandidates, SAMPLE_POINTS) * sizeof(SamplePoint));

	store_visit(&sample->candidates, collect_candidate, &next);
	Assert(next == candidates + ncandidates);
	sort_candidates(candidates, ncandidates);
	*count = 0;
	for (int i = 0; i < ncandidates && *count < SAMPLE_POINTS; i++)
	{
		if (i == 0 || candidates[i].hash != candidates[i - 1].hash)
			points[(*count)++] = candidates[i].point;
	}
	pfree(candidates);
	return points;
}

/* Drop the candidates that are not in the sample, and lower the cutoff if the sample is full. */
static pg_noinline void
thin(Sample *sample)
{
	int count;
	SamplePoint *points = sample_points(sample, &count);

	store_clear(&sample->candidates);
	for (int i = 0; i < count; i++)
		store_point(&sample->candidates, &points[i]);
	if (count == SAMPLE_POINTS)
		sample->cutoff = Min(sample->cutoff, hash_point(&points[count - 1]));
	pfree(points);
}

/* Offer a point to the sample, which copies it if it may be needed. */
void
sample_add(Sample *sample, const SamplePoint *point)
{
	if (hash_point(point) > sample->cutoff)
		return;
	store_point(&sample->candidates, point);
	if (sample->candidates.nrows == MAX_CANDIDATES)
		thin(sample);
}

static void
put_point(const RowBlock *block pg_attribute_unused(), const Row *row, void *parcel)
{
	SamplePoint point = stored_point(row);

	parcel_put(parcel, &point, sizeof(point));
}

/* Write the candidates to a parcel, for sample_merge(). */
void
sample_send(Sample *sample, ParcelWriter *parcel)
{
	parcel_put(parcel, &sample->cutoff, sizeof(uint64));
	parcel_put(parcel, &sample->candidates.nrows, sizeof(int64));
	store_visit(&sample->candidates, put_point, parcel);
}

/* Add the candidates that sample_send() wrote, which gives the sample of both sets of rows. */
void
sample_merge(Sample *sample, ParcelReader *parcel)
{
	uint64 cutoff;
	int64 count;
	SamplePoint point;

	parcel_get(parcel, &cutoff, sizeof(cutoff));
	parcel_get(parcel, &count, sizeof(count));
	sample->cutoff = Min(sample->cutoff, cutoff);
	for (int64 i = 0; i < count; i++)
	{
		parcel_get(parcel, &point, sizeof(point));
		sample_add(sample, &point);
	}
}
