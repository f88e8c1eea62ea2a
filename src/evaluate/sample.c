/*
 * sample.c
 *	  A bounded sample of a linear model's rows, which does not depend on their order.
 *
 * The sample has up to SAMPLE_POINTS distinct points.  It takes the EXTREME_POINTS with the lowest
 * residuals and as many with the highest, since a plot of residuals exists to show those.  The rest
 * are the other points that have the smallest hashes.  Repeating a row does not change it, and so
 * it ignores weights too.  Candidates are kept in a row store, so that the samples of many groups
 * together keep to the budget.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"

#include "evaluate/sample.h"

/*
 * When there are this many candidates, those outside the sample are dropped.  Waiting for twice the
 * sample spreads the cost of each sort over at least SAMPLE_POINTS new points.
 */
#define MAX_CANDIDATES (2 * SAMPLE_POINTS)

/* Enough to show the outliers at one end, and too few to distort the picture of the rest. */
#define EXTREME_POINTS 10

typedef struct Candidate
{
	uint64 hash;
	SamplePoint point;
	bool is_extreme;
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

static inline double
residual(const SamplePoint *point)
{
	return point->observed - point->fitted;
}

/* Initialise an empty sample.  The struct must stay in place for as long as the pool lasts. */
void
sample_init(Sample *sample, Pool *pool)
{
	store_init(&sample->candidates, pool, (RecordFields){0});
	sample->cutoff = PG_UINT64_MAX;
	sample->low = INFINITY;
	sample->high = -INFINITY;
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

	*(*next)++ = (Candidate){hash_point(&point), point, false};
}

/*
 * Mark the EXTREME_POINTS candidates whose residuals, times "sign", are greatest, and return the
 * residual of the least extreme of them.  There must be enough candidates.  Ties go to the first if
 * the sign is 1, and otherwise to the last, so that no candidate is extreme in both directions.
 */
static double
mark_extremes(Candidate *candidates, int count, double sign)
{
	Candidate *best[EXTREME_POINTS + 1]; /* the most extreme first */
	int nbest = 1;

	Assert(count >= EXTREME_POINTS);
	best[0] = &candidates[sign > 0 ? 0 : count - 1];
	for (int i = 1; i < count; i++)
	{
		Candidate *candidate = &candidates[sign > 0 ? i : count - 1 - i];
		double size = sign * residual(&candidate->point);
		int place = nbest;

		for (; place > 0 && size > sign * residual(&best[place - 1]->point); place--)
			best[place] = best[place - 1];
		best[place] = candidate;
		nbest = Min(nbest + 1, EXTREME_POINTS);
	}
	for (int i = 0; i < nbest; i++)
		best[i]->is_extreme = true;
	return residual(&best[nbest - 1]->point);
}

/*
 * Of more than SAMPLE_POINTS distinct candidates in order of hash, move those of the sample to the
 * front.  Also narrow the bounds on the points that may yet join it.
 */
static void
choose_candidates(Sample *sample, Candidate *candidates, int count)
{
	int room = SAMPLE_POINTS - 2 * EXTREME_POINTS;
	int kept = 0;

	sample->low = mark_extremes(candidates, count, -1);
	sample->high = mark_extremes(candidates, count, 1);
	for (int i = 0; i < count; i++)
	{
		if (!candidates[i].is_extreme && room == 0)
			continue;
		if (!candidates[i].is_extreme && --room == 0)
			sample->cutoff = candidates[i].hash;
		candidates[kept++] = candidates[i];
	}
	Assert(kept == SAMPLE_POINTS);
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
	int ndistinct = 0;

	store_visit(&sample->candidates, collect_candidate, &next);
	Assert(next == candidates + ncandidates);
	sort_candidates(candidates, ncandidates);
	for (int i = 0; i < ncandidates; i++)
	{
		if (i == 0 || candidates[i].hash != candidates[ndistinct - 1].hash)
			candidates[ndistinct++] = candidates[i];
	}
	if (ndistinct > SAMPLE_POINTS)
		choose_candidates(sample, candidates, ndistinct);
	*count = Min(ndistinct, SAMPLE_POINTS);
	for (int i = 0; i < *count; i++)
		points[i] = candidates[i].point;
	pfree(candidates);
	return points;
}

/* Drop the candidates that are not in the sample. */
static pg_noinline void
thin(Sample *sample)
{
	int count;
	SamplePoint *points = sample_points(sample, &count);

	store_clear(&sample->candidates);
	for (int i = 0; i < count; i++)
		store_point(&sample->candidates, &points[i]);
	pfree(points);
}

/* Offer a point to the sample, which copies it if it may be needed. */
void
sample_add(Sample *sample, const SamplePoint *point)
{
	if (residual(point) > sample->low && residual(point) < sample->high &&
		hash_point(point) > sample->cutoff)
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
	parcel_put(parcel, &sample->candidates.nrows, sizeof(int64));
	store_visit(&sample->candidates, put_point, parcel);
}

/* Add the candidates that sample_send() wrote, which gives the sample of both sets of rows. */
void
sample_merge(Sample *sample, ParcelReader *parcel)
{
	int64 count;
	SamplePoint point;

	parcel_get(parcel, &count, sizeof(count));
	for (int64 i = 0; i < count; i++)
	{
		parcel_get(parcel, &point, sizeof(point));
		sample_add(sample, &point);
	}
}
