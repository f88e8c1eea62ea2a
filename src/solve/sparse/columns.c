/*
 * columns.c
 *	  The terms that the sparse solver works on: those that are free, and each only once.
 *
 * Most words of a text occur in one row, and so all such words of a row are equal terms.  Under an
 * L2 penalty, m equal terms have equal coefficients.  They act as one column, whose coefficient is
 * their sum and whose L2 penalty is an m-th of theirs.  Under an L1 penalty alone any split is as
 * good as another, and the first term gets it all, as it does in optimize/lasso.c.
 *
 * Terms are compared by their "signatures", which are their elements of X' W X u for some random
 * vectors u.  Two terms have the same element for every u only if they are equal.
 */
#include "solve/sparse/columns.h"

#include <string.h>

/* With two numbers in a signature, a chance match among millions of terms has odds below 1e-15. */
#define SIGNATURE_LENGTH 2

/* Columns are ordered by the power of two of their density, down to this many. */
#define DENSITY_CLASSES 32

/* How many terms ahead a slot of the hash table is fetched. */
#define LOOKAHEAD 16

typedef struct Signature
{
	uint64_t bits[SIGNATURE_LENGTH];
} Signature;

/* The finaliser of SplitMix64 (Steele, Lea and Flood 2014). */
static inline uint64_t
scramble(uint64_t x)
{
	x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
	x = (x ^ x >> 27) * 0x94D049BB133111EB;
	return x ^ x >> 31;
}

/* Each u is scaled by the terms' reach, so that no one term drowns the others in rounding. */
static Signature *
take_signatures(const Problem *problem)
{
	Source *source = problem->data->source;
	Signature *signatures = ALLOCATE(Signature, problem->nterms);
	double *u = ALLOCATE(double, problem->nterms);
	uint64_t counter = 0;

	for (int k = 0; k < SIGNATURE_LENGTH; k++)
	{
		Pass pass = problem_pass(problem, PASS_DESIGN_TIMES, u);
		PassResult result;

		for (int term = 0; term < problem->nterms; term++)
		{
			double random = (double) (int64_t) scramble(counter += 0x9E3779B97F4A7C15) * 0x1p-63;

			u[term] = problem->reach[term] > 0 ? random / problem->reach[term] : 0;
		}
		source->run(source, &pass, &result);
		for (int term = 0; term < problem->nterms; term++)
			memcpy(&signatures[term].bits[k], &result.gradient[term], sizeof(double));
	}
	host_free(u);
	return signatures;
}

/* Set first_equal[term] to the first free term that equals it and has its penalty. */
static void
find_equal_terms(const Problem *problem, int *first_equal)
{
	Signature *signatures = take_signatures(problem);
	size_t mask = 1;
	int *slots;

	while (mask < 3 * (size_t) problem->nterms / 2)
		mask = 2 * mask + 1;
	slots = ALLOCATE(int, mask + 1);
	for (int term = 1; term < problem->nterms; term++)
	{
		size_t at = scramble(signatures[term].bits[0]) & mask;

		if (term + LOOKAHEAD < problem->nterms)
			__builtin_prefetch(&slots[scramble(signatures[term + LOOKAHEAD].bits[0]) & mask]);
		if (problem->fixed[term])
			continue;
		while (slots[at] != 0 &&
			   (memcmp(&signatures[slots[at]], &signatures[term], sizeof(Signature)) != 0 ||
				problem->center[slots[at]] != problem->center[term] ||
				problem_scale(problem, slots[at]) != problem_scale(problem, term)))
			at = (at + 1) & mask;
		if (slots[at] == 0)
			slots[at] = term;
		first_equal[term] = slots[at];
	}
	host_free(slots);
	host_free(signatures);
}

/*
 * 0 for a centred term, and otherwise more the rarer it is.  For a term that is 0 or 1, the ratio
 * below is one over the share of the rows that have it.
 */
static int
density_class(const Problem *problem, int term)
{
	double ratio = problem->sd[term] / problem->mean[term];

	if (problem->center[term] != 0)
		return 0;
	return 1 + LESSER(ilogb(1 + ratio * ratio), DENSITY_CLASSES - 2);
}

/*
 * Choose the columns of a problem whose terms have been described.  The commonest come first, so
 * that the parts of a vector that most rows touch stay in the cache.
 */
Columns
columns_choose(const Problem *problem)
{
	int *first_equal = ALLOCATE(int, problem->nterms);
	Columns columns = {.count = 1, .column_of = ALLOCATE(int, problem->nterms)};
	int next[DENSITY_CLASSES] = {0};

	find_equal_terms(problem, first_equal);
	for (int term = 1; term < problem->nterms; term++)
	{
		if (first_equal[term] == term)
			next[density_class(problem, term)]++;
	}
	columns.ncentered = next[0];
	for (int i = 0; i < DENSITY_CLASSES; i++)
	{
		int count = next[i];

		next[i] = columns.count;
		columns.count += count;
	}

	columns.terms = ALLOCATE(int, columns.count);
	columns.ncopies = ALLOCATE(int, columns.count);
	columns.ncopies[0] = 1;
	for (int term = 1; term < problem->nterms; term++)
	{
		int column = -1;

		if (first_equal[term] == term)
		{
			column = next[density_class(problem, term)]++;
			columns.terms[column] = term;
		}
		else if (!problem->fixed[term])
			column = columns.column_of[first_equal[term]];
		columns.column_of[term] = column;
		if (column >= 0)
			columns.ncopies[column]++;
	}
	host_free(first_equal);
	return columns;
}

/* Set a vector over the columns to what gives the same scores as the parameters. */
void
columns_gather(const Columns *columns, const Problem *problem, const double *parameters,
			   double *by_column)
{
	size_t nscores = problem->nscores;

	memset(by_column, 0, nscores * columns->count * sizeof(double));
	for (size_t k = 0; k < nscores; k++, parameters += problem->nterms)
	{
		for (int term = 0; term < problem->nterms; term++)
		{
			if (parameters[term] != 0 && columns->column_of[term] >= 0)
				by_column[columns->column_of[term] * nscores + k] += parameters[term];
		}
	}
}

/* The reverse of columns_gather(), with each sum split as the problem's present penalty prefers. */
void
columns_spread(const Columns *columns, const Problem *problem, const double *by_column,
			   double *parameters)
{
	size_t nscores = problem->nscores;

	for (size_t k = 0; k < nscores; k++, parameters += problem->nterms)
	{
		for (int term = 0; term < problem->nterms; term++)
		{
			int column = columns->column_of[term];
			double sum = column < 0 ? 0 : by_column[column * nscores + k];

			if (sum == 0)
				parameters[term] = 0;
			else if (problem->l2[term] > 0)
				parameters[term] = sum / columns->ncopies[column];
			else
				parameters[term] = columns->terms[column] == term ? sum : 0;
		}
	}
}
