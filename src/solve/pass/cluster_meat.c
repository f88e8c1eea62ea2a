/*
 * cluster_meat.c
 *	  The meat of a clustered covariance, from rows in any order and in bounded memory.
 *
 * A row has a key for each cluster column.  Any set of those columns is a "grouping", whose
 * clusters are the rows that agree in all of them, and whose meat is the sum of g g' over those
 * clusters' gradients g.  The whole meat adds the groupings that have an odd number of columns, and
 * subtracts the others (Cameron, Gelbach and Miller 2011).
 *
 * The gradients are summed in hash tables.  One reading of the rows sums those of the finest
 * grouping, which has all the columns, and the other groupings' are sums of these.  If they do not
 * fit in memory, each grouping has readings of its own, and each reading takes only the clusters
 * whose hashes lie in some range.
 *
 * The tables grow as the rows come, so all this runs on the main thread.
 */
#include "solve/pass/cluster_meat.h"

#include "solve/data/keyed_sums.h"
#include "solve/pass/border.h"

/* A table of at most this size has few enough records to number them in 32 bits. */
#define MOST_TABLE_BYTES ((size_t) 1 << 31)

/* Loops over records check for interrupts once in so many. */
#define CHECK_SPACING 256

/* The gradients of those clusters of one grouping whose hashes lie in a range. */
typedef struct Gradients
{
	int grouping; /* a bit for each of its columns */
	uint64_t first_hash;
	uint64_t last_hash;

	/*
	 * The clusters' keys are 0 for the columns that the grouping lacks.  Their sums are by term or,
	 * if the gradients are sparse, by hot column; see gram.c.  Sparse gradients also have a cell
	 * for each cold column that is not zero.
	 */
	KeyedSums clusters;
	KeyedSums cells;
} Gradients;

/* What identifies a cluster in a grouping. */
typedef struct ClusterId
{
	uint64_t keys[MAX_KEYS];
	uint64_t hash;
} ClusterId;

struct ClusterMeat
{
	int nkeys;
	bool is_sparse;
	int width;						  /* of a cluster's sums */
	bool is_negated;				  /* the share's products hold minus the meat so far */
	Gradients read;					  /* from the present reading */
	ClusterId *ids;					  /* of the span's rows */
	int64_t *numbers;				  /* of their clusters, from find_cluster() */
	int64_t nclusters[1 << MAX_KEYS]; /* by grouping */
};

static Gradients
create_gradients(const ClusterMeat *meat, int grouping, uint64_t first_hash, uint64_t last_hash)
{
	return (Gradients){grouping, first_hash, last_hash, keyed_sums_create(meat->nkeys, meat->width),
					   keyed_sums_create(1, 1)};
}

static void
free_gradients(Gradients *gradients)
{
	keyed_sums_free(&gradients->clusters);
	keyed_sums_free(&gradients->cells);
}

/* Identify a cluster from the keys of a record, in a block or in another table. */
static inline void
identify(const Gradients *gradients, const double *fields, ClusterId *id)
{
	for (int k = 0; k < gradients->clusters.nkeys; k++)
	{
		memcpy(&id->keys[k], fields + k, sizeof(uint64_t));
		id->keys[k] *= gradients->grouping >> k & 1;
	}
	id->hash = keyed_sums_hash(&gradients->clusters, id->keys);
}

/* The number of a cluster, which is added if it is new; or -1 if it is out of range. */
static inline int64_t
find_cluster(Gradients *gradients, const ClusterId *id)
{
	if (id->hash < gradients->first_hash || id->hash > gradients->last_hash)
		return -1;
	return keyed_sums_find(&gradients->clusters, id->keys, id->hash);
}

/* The same, for the cluster that takes in one of another table's. */
static inline int64_t
find_enclosing(Gradients *gradients, const Gradients *finer, uint32_t cluster)
{
	ClusterId id = {0};

	identify(gradients, keyed_sums_record(&finer->clusters, cluster), &id);
	return find_cluster(gradients, &id);
}

/* A cell's key has its cluster's number in the upper half, and its column in the lower. */
static inline void
add_to_cell(KeyedSums *cells, uint64_t cluster, uint32_t column, double value)
{
	uint64_t key = cluster << 32 | column;
	uint32_t cell = keyed_sums_find(cells, &key, keyed_sums_hash(cells, &key));

	*keyed_sums_of(cells, cell) += value;
}

/* Sum gradients into those of the same grouping or a coarser one, in a range of its hashes. */
static Gradients
regroup(const ClusterMeat *meat, const Gradients *from, int grouping, uint64_t first_hash,
		uint64_t last_hash)
{
	Gradients to = create_gradients(meat, grouping, first_hash, last_hash);

	for (uint32_t i = 0; i < from->clusters.count; i++)
	{
		int64_t cluster = find_enclosing(&to, from, i);

		if (i % CHECK_SPACING == 0)
			host_check_interrupts();
		if (cluster >= 0)
			kernels->axpy(meat->width, 1, keyed_sums_of(&from->clusters, i),
						  keyed_sums_of(&to.clusters, cluster));
	}
	for (uint32_t i = 0; i < from->cells.count; i++)
	{
		uint64_t key = keyed_sums_key(&from->cells, i, 0);
		int64_t cluster = find_enclosing(&to, from, key >> 32);

		if (i % CHECK_SPACING == 0)
			host_check_interrupts();
		if (cluster >= 0)
			add_to_cell(&to.cells, cluster, (uint32_t) key, *keyed_sums_of(&from->cells, i));
	}
	return to;
}

/*
 * If the reading's gradients take too much memory, leave half of its range to later readings.  A
 * table that has just doubled takes three times what is in use until the old one is freed.
 */
static void
shrink_if_full(ClusterMeat *meat, size_t memory)
{
	Gradients full = meat->read;

	if (keyed_sums_bytes(&full.clusters) + keyed_sums_bytes(&full.cells) <=
			LESSER(memory / 3, MOST_TABLE_BYTES) ||
		full.clusters.count == 1)
		return;
	meat->read = regroup(meat, &full, full.grouping, full.first_hash,
						 full.first_hash + (full.last_hash - full.first_hash) / 2);
	free_gradients(&full);
}

/* Move these features' cold values from share->by_term to a cluster's cells. */
static void
move_cold_values(Share *share, const Feature *features, int count, int64_t cluster)
{
	for (int j = 0; j < count; j++)
	{
		const Placement *place = &share->local->plan.places[features[j]];

		if (!place->cold || share->by_term[place->column] == 0)
			continue;
		add_to_cell(&share->cluster_meat->read.cells, cluster, place->column,
					share->by_term[place->column]);
		share->by_term[place->column] = 0;
	}
}

static void
add_sparse_row(Share *share, int row, double multiplier, int64_t cluster)
{
	const GramPlan *plan = &share->local->plan;
	const RowBlock *block = share->view.span.block;
	Entries entries = span_entries(&share->view, row);
	double *sums = keyed_sums_of(&share->cluster_meat->read.clusters, cluster);

	span_add_row(&share->view, row, multiplier, share->by_term);
	for (int j = 0; j < plan->nhot; j++)
	{
		sums[j] += share->by_term[plan->hot_column[j]];
		share->by_term[plan->hot_column[j]] = 0;
	}
	move_cold_values(share, block->dense_features, block->ndense, cluster);
	move_cold_values(share, entries.valued, entries.nvalued + entries.nones, cluster);
}

/* Add each of the span's rows times its multiplier to its cluster, unless that is -1. */
static void
add_rows(Share *share, const double *multipliers, const int64_t *clusters)
{
	ClusterMeat *meat = share->cluster_meat;

	for (int i = 0; i < share->rows.count; i++)
	{
		if (clusters[i] >= 0 && meat->is_sparse)
			add_sparse_row(share, i, multipliers[i], clusters[i]);
		else if (clusters[i] >= 0)
			span_add_row(&share->view, i, multipliers[i],
						 keyed_sums_of(&meat->read.clusters, clusters[i]));
	}
}

/* Do the same with what the levels of a border leave of the rows. */
static void
add_projected_rows(Share *share, const double *multipliers, const int64_t *clusters)
{
	ClusterMeat *meat = share->cluster_meat;

	for (int first = 0, count; first < share->rows.count; first += count)
	{
		const double *values = share->border_tile;

		count = border_project_rows(share, first, multipliers);
		for (int i = first; i < first + count; i++, values += share->local->rows->border->width)
		{
			double *sums = keyed_sums_of(&meat->read.clusters, GREATER(clusters[i], 0));

			for (int k = 0; clusters[i] >= 0 && k < meat->width; k++)
				sums[k] += values[k];
		}
	}
}

/* Prepare for the first reading of the rows.  The share's products must have been begun. */
void
cluster_meat_begin(Share *share)
{
	const LocalPass *local = share->local;
	ClusterMeat *meat = share->cluster_meat = ALLOCATE(ClusterMeat, 1);

	meat->nkeys = local->pass.ncluster_columns;

	/* What the levels of a border leave of a term is not sparse, even if the term is. */
	meat->is_sparse = local->plan.nhot < local->plan.order && !local->rows->border;
	meat->width = meat->is_sparse ? local->plan.nhot : local->plan.order;
	meat->ids = ALLOCATE(ClusterId, LESSER(local->rows->reader->nrows, MAX_SPAN_ROWS));
	meat->numbers = ALLOCATE(int64_t, LESSER(local->rows->reader->nrows, MAX_SPAN_ROWS));
	meat->read = create_gradients(meat, (1 << meat->nkeys) - 1, 0, UINT64_MAX);
}

/* Add the span's rows to their clusters' gradients.  A row of weight 0 is in no cluster. */
void
cluster_meat_add_span(Share *share)
{
	ClusterMeat *meat = share->cluster_meat;
	const RowBlock *block = share->view.span.block;
	const double *keys = share->view.records + block->key_at;
	double *multipliers = share->rows.scratch;
	int64_t *clusters = meat->numbers;

	INVARIANT(block->nkeys == meat->nkeys);

	/*
	 * The table may be larger than the cache, so all the span's places in it are fetched at once.
	 */
	for (int i = 0; i < share->rows.count; i++, keys += block->stride)
	{
		identify(&meat->read, keys, &meat->ids[i]);
		keyed_sums_prefetch_slot(&meat->read.clusters, meat->ids[i].hash);
	}
	for (int i = 0; i < share->rows.count; i++)
		keyed_sums_prefetch_record(&meat->read.clusters, meat->ids[i].hash);
	for (int i = 0; i < share->rows.count; i++)
	{
		multipliers[i] = share->weights[i] * share->rows.residuals[0][i];
		clusters[i] = share->weights[i] == 0 ? -1 : find_cluster(&meat->read, &meat->ids[i]);
	}
	if (share->local->rows->border)
		add_projected_rows(share, multipliers, clusters);
	else
		add_rows(share, multipliers, clusters);
	shrink_if_full(meat, share->local->rows->cluster_bytes);
}

/* A Gram can only add.  So a grouping is subtracted by adding it while the products are negated. */
static void
set_negated(Share *share, bool is_negated)
{
	if (share->cluster_meat->is_negated == is_negated)
		return;
	share->cluster_meat->is_negated = is_negated;
	gram_end(share->grams[0]);
	symmetric_scale(&share->products[0], -1);
	share->grams[0] = gram_begin(&share->local->plan, &share->products[0], NULL,
								 share->local->rows->reader->nrows);
}

static void
multiply_sparse(Share *share, const Gradients *gradients)
{
	const KeyedSums *cells = &gradients->cells;
	int order = share->local->plan.order;
	ColdValues cold = {0, ALLOCATE(int, order), ALLOCATE(double, order)};

	/* Each cluster's cells are chained together, counted from 1 so that 0 can end a chain. */
	uint32_t *first = ALLOCATE(uint32_t, gradients->clusters.count);
	uint32_t *next = ALLOCATE(uint32_t, cells->count);

	for (uint32_t cell = cells->count; cell > 0; cell--)
	{
		uint64_t cluster = keyed_sums_key(cells, cell - 1, 0) >> 32;

		if (cell % CHECK_SPACING == 0)
			host_check_interrupts();
		next[cell - 1] = first[cluster];
		first[cluster] = cell;
	}
	for (uint32_t cluster = 0; cluster < gradients->clusters.count; cluster++)
	{
		cold.count = 0;
		for (uint32_t cell = first[cluster]; cell > 0; cell = next[cell - 1])
		{
			cold.columns[cold.count] = (int) (uint32_t) keyed_sums_key(cells, cell - 1, 0);
			cold.values[cold.count++] = *keyed_sums_of(cells, cell - 1);
		}
		gram_add_sparse(share->grams[0], keyed_sums_of(&gradients->clusters, cluster), &cold);
	}
	host_free(first);
	host_free(next);
	host_free(cold.columns);
	host_free(cold.values);
}

/* Add the products of complete gradients to the meat, or subtract them, and free the gradients. */
static void
multiply_gradients(Share *share, Gradients gradients)
{
	set_negated(share, __builtin_popcount(gradients.grouping) % 2 == 0);
	if (share->cluster_meat->is_sparse)
		multiply_sparse(share, &gradients);
	else
	{
		for (uint32_t cluster = 0; cluster < gradients.clusters.count; cluster++)
			gram_add_vector(share->grams[0], keyed_sums_of(&gradients.clusters, cluster));
	}
	share->cluster_meat->nclusters[gradients.grouping] += gradients.clusters.count;
	free_gradients(&gradients);
}

static void
finish(Share *share)
{
	ClusterMeat *meat = share->cluster_meat;
	int scarcest = 0;

	set_negated(share, false);
	for (int k = 1; k < meat->nkeys; k++)
	{
		if (meat->nclusters[1 << k] < meat->nclusters[1 << scarcest])
			scarcest = k;
	}
	share->sums.scarcest_column = scarcest;
	share->sums.nclusters = meat->nclusters[1 << scarcest];
	host_free(meat->ids);
	host_free(meat->numbers);
	host_free(meat);
	share->cluster_meat = NULL;
}

/* Call this after each reading of all the rows.  Returns true if they must be read again. */
bool
cluster_meat_end_reading(Share *share)
{
	ClusterMeat *meat = share->cluster_meat;
	Gradients read = meat->read;
	uint64_t length = read.last_hash - read.first_hash;
	bool is_whole = length == UINT64_MAX;

	for (int coarser = 1; is_whole && coarser < read.grouping; coarser++)
	{
		/* A grouping that has been counted was made from a finer one. */
		if ((coarser & ~read.grouping) == 0 && meat->nclusters[coarser] == 0)
			multiply_gradients(share, regroup(meat, &read, coarser, 0, UINT64_MAX));
	}
	multiply_gradients(share, read);

	/* A range is only ever halved, so further ranges of this length end exactly at UINT64_MAX. */
	if (read.last_hash < UINT64_MAX)
	{
		meat->read =
			create_gradients(meat, read.grouping, read.last_hash + 1, read.last_hash + 1 + length);
		return true;
	}
	for (int grouping = read.grouping - 1; grouping > 0; grouping--)
	{
		if (meat->nclusters[grouping] > 0)
			continue;
		meat->read = create_gradients(meat, grouping, 0, UINT64_MAX);
		return true;
	}
	finish(share);
	return false;
}
