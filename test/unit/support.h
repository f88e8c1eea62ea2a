/*
 * support.h
 *	  What the test programs share: TAP output, a host, random numbers, and tables as blocks.
 */
#ifndef PGFIT_TEST_SUPPORT_H
#define PGFIT_TEST_SUPPORT_H

#include <setjmp.h>

#include "solve/data/block.h"
#include "solve/family/table.h"
#include "solve/fit/fit.h"

#define COUNT(array) ((int) (sizeof(array) / sizeof((array)[0])))

/* Reference arithmetic, with 113 bits. */
#ifdef __SIZEOF_FLOAT128__
typedef __float128 Quad;
#else
typedef long double Quad;
#endif

extern void check(bool passed, const char *format, ...) __attribute__((format(printf, 2, 3)));
extern void check_error(double error, double limit, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
extern int done_testing(void);

/* Raise *worst to |got - expected| / scale.  A NaN sticks. */
extern void track_error(double *worst, Quad got, Quad expected, double scale);

/* The host leaves by this jump at its "interrupt_countdown"-th check, if that is above 0. */
extern jmp_buf interrupt_target;
extern long interrupt_countdown;
extern void host_free_all(void);
extern int thread_limit;

/* From -1 to 1, the same in every run. */
extern double uniform(void);
extern void seed_uniform(uint64_t seed);
extern double *uniforms(int count);

/* A design whose column 0 is the constant, with a response and a weight for each row. */
typedef struct Table
{
	int nrows;
	int nterms;
	double *x;
	double *y;
	double *weights;
} Table;

#define X(table, row, term) ((table)->x[(size_t) (row) * (table)->nterms + (term)])

typedef enum Storage
{
	STORE_DENSE,
	STORE_SPARSE,
	STORE_MIXED, /* each block has other features dense */
	NUM_STORAGES
} Storage;

extern const char *const storage_names[];

extern Table table_create(int nrows, int nterms);
extern Table table_random(int nrows, int nterms);
extern BlockReader *table_reader(const Table *table, Storage storage);
extern const Family *family_with_link(const char *name, const Link *link);
extern int *table_columns(const Table *table, bool with_response);
extern FitData table_data(const Table *table, const FitOptions *options, Storage storage);
extern Fit *table_fit(const Table *table, const FitOptions *options, Storage storage, int nthreads);

#endif
