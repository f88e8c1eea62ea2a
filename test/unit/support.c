/*
 * support.c
 *	  What the test programs share: TAP output, a host, random numbers, and tables as blocks.
 */
#include "support.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "solve/data/sums.h"
#include "solve/linalg/kernels.h"
#include "solve/pass/local.h"
#include "solve/runtime/blas.h"

#define BLOCK_ROWS 700
#define BATCH_BLOCKS 16
#define MAX_CLASSES 8

typedef struct TableReader
{
	BlockReader base;
	const RowBlock **blocks;
	int nblocks;
	int next;
} TableReader;

const char *const storage_names[] = {"dense", "sparse", "mixed"};
jmp_buf interrupt_target;
long interrupt_countdown;

static uint64_t random_state;
static int nchecks;
static int nfailures;
static pthread_t main_thread;
static void **allocations;
static size_t nallocations;

static __attribute__((constructor)) void
start(void)
{
	main_thread = pthread_self();
	kernels = kernels_find(KERNELS_BEST);
	openblas_set_num_threads(1);
}

static void
report(bool passed, const char *format, va_list arguments)
{
	nfailures += !passed;
	printf("%s %d - ", passed ? "ok" : "not ok", ++nchecks);
	vprintf(format, arguments);
	puts("");
}

void
check(bool passed, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(passed, format, arguments);
	va_end(arguments);
}

void
check_error(double error, double limit, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report(error <= limit, format, arguments);
	va_end(arguments);
	if (!(error <= limit))
		printf("# the error is %g, and may be %g\n", error, limit);
}

int
done_testing(void)
{
	host_free_all();
	printf("1..%d\n", nchecks);
	return nfailures > 0;
}

void
track_error(double *worst, Quad got, Quad expected, double scale)
{
	double error = got == expected ? 0 : fabs((double) (got - expected)) / scale;

	if (error > *worst || isnan(error))
		*worst = error;
}

static void
require(bool condition, const char *rule)
{
	if (condition)
		return;
	printf("Bail out! %s\n", rule);
	exit(1);
}

static void
require_main_thread(void)
{
	require(pthread_equal(pthread_self(), main_thread), "only the main thread may call the host");
}

void *
host_alloc(size_t size)
{
	require_main_thread();
	if ((nallocations & (nallocations + 1)) == 0)
	{
		void **larger = realloc(allocations, 2 * (nallocations + 1) * sizeof(void *));

		require(larger, "out of memory");
		allocations = larger;
	}
	allocations[nallocations] = calloc(1, size);
	require(allocations[nallocations], "out of memory");
	return allocations[nallocations++];
}

void
host_free(void *pointer)
{
	size_t at = nallocations;

	require_main_thread();
	while (at > 0 && allocations[at - 1] != pointer)
		at--;
	require(at > 0, "only what the host allocated may be freed");
	allocations[at - 1] = allocations[--nallocations];
	free(pointer);
}

void
host_free_all(void)
{
	while (nallocations > 0)
		free(allocations[--nallocations]);
}

const Blas *
host_blas(void)
{
	static const Blas blas = {cblas_dgemm, cblas_dsyrk, cblas_dtrsm,
							  cblas_dspmv, cblas_dnrm2, true};

	require_main_thread();
	return &blas;
}

int thread_limit = 1;

int
host_thread_limit(void)
{
	return thread_limit;
}

void
host_check_interrupts(void)
{
	require_main_thread();
	if (interrupt_countdown > 0 && --interrupt_countdown == 0)
		longjmp(interrupt_target, 1);
}

void
host_progress(const char *phase, int iteration, double loss)
{
	require_main_thread();
}

void
host_search_progress(SearchPlace place)
{
	require_main_thread();
}

void
seed_uniform(uint64_t seed)
{
	random_state = seed * 0xD1342543DE82EF95;
}

/* SplitMix64. */
double
uniform(void)
{
	uint64_t bits = random_state += 0x9E3779B97F4A7C15;

	bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
	bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
	return (double) ((bits ^ bits >> 31) >> 11) * 0x1p-52 - 1;
}

/* The padding is there, and is not zero. */
double *
uniforms(int count)
{
	double *values = ALLOCATE(double, padded(count));

	for (int i = 0; i < padded(count); i++)
		values[i] = uniform();
	return values;
}

Table
table_create(int nrows, int nterms)
{
	Table table = {nrows, nterms, ALLOCATE(double, ((size_t) nrows * nterms)),
				   ALLOCATE(double, nrows), ALLOCATE(double, nrows)};

	for (int i = 0; i < nrows; i++)
		X(&table, i, 0) = table.weights[i] = 1;
	return table;
}

/* In turn, terms that are dense, rarely 1, rarely something else, far from zero, and often 1. */
Table
table_random(int nrows, int nterms)
{
	Table table = table_create(nrows, nterms);

	for (int i = 0; i < nrows; i++)
	{
		for (int j = 1; j < nterms; j++)
		{
			double u = uniform();
			double kinds[] = {u > -0.6, u, u > 0.8, u > 0.8 ? 3 * uniform() : 0, 100 + u};

			X(&table, i, j) = kinds[j % COUNT(kinds)];
		}
		table.y[i] = uniform();
	}
	return table;
}

/* Term j is feature j + 1.  The block is exactly full, so that a read past its slack is caught. */
static RowBlock *
pack_block(const Table *table, int first, Storage storage)
{
	int nterms = table->nterms;
	int end = LESSER(first + BLOCK_ROWS, table->nrows);
	size_t size =
		block_header_bytes(nterms) + BLOCK_SLACK + (size_t) (end - first) * (nterms + 4) * 10;
	RowBlock *roomy = host_alloc(size);
	RowBlock *block;
	Feature dense_features[nterms], valued[nterms], ones[nterms];
	double dense[nterms], values[nterms];
	int ndense = 0;

	for (int j = 1; j < nterms; j++)
	{
		if (storage == STORE_DENSE || (storage == STORE_MIXED && (j + first / BLOCK_ROWS) % 3 > 0))
			dense_features[ndense++] = (Feature) (j + 1);
	}
	block_init(roomy, round_to_double(size - 7), (RecordFields){.weight = true},
			   storage != STORE_DENSE, dense_features, ndense);
	for (int i = first; i < end; i++)
	{
		Row row = {table->y[i], table->weights[i], .dense = dense,
				   .entries = {0, 0, values, valued, ones}};

		for (int j = 1, slot = 0; j < nterms; j++)
		{
			double value = X(table, i, j);

			if (slot < ndense && dense_features[slot] == j + 1)
				dense[slot++] = value;
			else if (value == 1)
				ones[row.entries.nones++] = (Feature) (j + 1);
			else if (value != 0)
			{
				values[row.entries.nvalued] = value;
				valued[row.entries.nvalued++] = (Feature) (j + 1);
			}
		}
		require(block_append(roomy, &row), "a row must fit its block");
	}
	block = host_alloc(block_used_bytes(roomy));
	block_move(block, block_used_bytes(roomy), roomy);
	host_free(roomy);
	return block;
}

static void
rewind_table(BlockReader *base, int every)
{
	((TableReader *) base)->next = 0;
}

static int
next_batch(BlockReader *base, const RowBlock *const **batch)
{
	TableReader *reader = (TableReader *) base;
	int count = LESSER(BATCH_BLOCKS, reader->nblocks - reader->next);

	*batch = reader->blocks + reader->next;
	reader->next += count;
	return count;
}

BlockReader *
table_reader(const Table *table, Storage storage)
{
	TableReader *reader = ALLOCATE(TableReader, 1);

	reader->base = (BlockReader){.nrows = table->nrows, .rewind = rewind_table, .next = next_batch};
	reader->blocks = ALLOCATE(const RowBlock *, table->nrows / BLOCK_ROWS + 1);
	for (int first = 0; first < table->nrows; first += BLOCK_ROWS)
		reader->blocks[reader->nblocks++] = pack_block(table, first, storage);
	return &reader->base;
}

/* The family with this name and link, which must exist. */
const Family *
family_with_link(const char *name, const Link *link)
{
	int number = family_number(family_named(name));

	while (family_numbered(number)->link != link)
		number++;
	return family_numbered(number);
}

/* The column of each feature: its term, with the response last or left out. */
int *
table_columns(const Table *table, bool with_response)
{
	int *column_of = ALLOCATE(int, table->nterms + 1);

	column_of[FEATURE_RESPONSE] = with_response ? table->nterms : -1;
	for (int j = 1; j < table->nterms; j++)
		column_of[j + 1] = j;
	return column_of;
}

/* All that a fit needs.  The response of a logistic fit is the number of the class. */
FitData
table_data(const Table *table, const FitOptions *options, Storage storage)
{
	static const int class_of[MAX_CLASSES] = {0, 1, 2, 3, 4, 5, 6, 7};
	bool linear = options->family->least_squares;
	bool has_classes = family_has_classes(options->family);
	LocalRows rows = {.reader = table_reader(table, storage),
					  .nfeatures = table->nterms + 1,
					  .nterms = table->nterms,
					  .term_of = table_columns(table, false),
					  .class_of = has_classes ? class_of : NULL};
	double *class_weights = ALLOCATE(double, MAX_CLASSES);
	double *peaks = ALLOCATE(double, table->nterms + 1);
	Symmetric *products = ALLOCATE(Symmetric, 1);
	FitData data = {.nterms = table->nterms,
					.nrows = table->nrows,
					.nclasses = has_classes ? 2 : 0,
					.class_weights = class_weights,
					.source = local_source(&rows)};

	for (int i = 0; i < table->nrows; i++)
	{
		data.weight += table->weights[i];
		data.log_weights += log(table->weights[i]);
		if (!has_classes)
			continue;
		class_weights[(int) table->y[i]] += table->weights[i];
		data.nclasses = GREATER(data.nclasses, (int) table->y[i] + 1);
	}
	if (!linear)
		return data;

	*products = symmetric_create(table->nterms + 1, true);
	sums_add_rows(rows.reader, rows.nfeatures, table_columns(table, true), products, peaks,
				  &(Precision){.allowance = ALLOCATE(double, products->order)});
	data.products = products;
	data.peaks = peaks;
	return data;
}

Fit *
table_fit(const Table *table, const FitOptions *options, Storage storage, int nthreads)
{
	FitData data;

	thread_limit = nthreads;
	data = table_data(table, options, storage);
	return fit_run(options, &data);
}
