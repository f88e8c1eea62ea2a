/*
 * complement.c
 *	  The members' equations once the groups are eliminated, as a sparse matrix.
 *
 * crossing.h says what groups and members are.  With D for the groups' block of the levels'
 * products, M for the members' and B for the block between them, the matrix is the Schur complement
 * M - B' D^-1 B.  It has an element for each two members that share a group.  Where members meet
 * few others, conjugate gradients take hundreds of steps, but the matrix is then far smaller than
 * the rows, and worth forming.
 */
#include "solve/absorb/complement.h"

/* About the nanoseconds that it takes to add to one element. */
#define ELEMENT_COST 1.5

/* A matrix that has more elements than this share of the rows' members would save too little. */
#define LARGEST_SHARE 0.25

/* A group that has at least this many members takes long enough to check for interrupts in. */
#define MANY_MEMBERS 256

/* With at most this many members, the matrix is summed in a square that fits in the cache. */
#define FEW_MEMBERS 256

/*
 * With more, each row of the matrix is summed in a hash table of its elements before the diagonal.
 * Its size is a power of two, and it is at most half full.
 */
typedef struct Element
{
	int column; /* plus 1, so that 0 marks a free place */
	double value;
} Element;

typedef struct RowTable
{
	Element *elements;
	uint32_t mask;
	uint32_t count;
} RowTable;

typedef struct Builder
{
	int order;
	double *square; /* if not NULL, an element is the sum of its two mirror images here */
	RowTable *tables;
	double *diagonal;
	size_t count;

	/* The members of one group, and by member the sum of their rows' multipliers. */
	int nmet;
	int *met;
	double *sums;
} Builder;

/* The elements before the diagonal, by rows. */
struct Complement
{
	int order;
	size_t *starts;
	int *columns;
	double *values;
	double *diagonal;
};

/* About the nanoseconds that complement_create() would take.  The rows must be in memory. */
double
complement_cost(const Crossing *crossing)
{
	double count = (double) crossing->starts[crossing->ngroups] * crossing->width * crossing->width;

	for (int g = 0; g < crossing->ngroups; g++)
	{
		double nmet = (double) (crossing->starts[g + 1] - crossing->starts[g]) * crossing->width;

		count += LESSER(nmet, crossing->nmembers) * LESSER(nmet, crossing->nmembers) / 2;
	}
	return ELEMENT_COST * count;
}

/* The element of a row that has this column, or the free place where it belongs. */
static inline Element *
find_place(const RowTable *table, int column)
{
	uint32_t place = (uint32_t) column + ((uint32_t) column >> 3) * 0x9E3779B8U;

	for (;; place += 9)
	{
		Element *element = &table->elements[place & table->mask];

		if (element->column == column + 1 || element->column == 0)
			return element;
	}
}

static __attribute__((noinline)) Element *
add_element(Builder *builder, RowTable *table, int column)
{
	Element *element;

	if (2 * (table->count + 1) > table->mask)
	{
		RowTable old = *table;

		table->mask = 2 * old.mask + 1;
		table->elements = ALLOCATE(Element, table->mask + 1);
		for (uint32_t i = 0; i <= old.mask; i++)
		{
			if (old.elements[i].column != 0)
				*find_place(table, old.elements[i].column - 1) = old.elements[i];
		}
		host_free(old.elements);
	}
	element = find_place(table, column);
	element->column = column + 1;
	table->count++;
	builder->count++;
	return element;
}

static inline void
add_to_tables(Builder *builder, int row, int column, double value)
{
	Element *element = find_place(&builder->tables[row], column);

	if (__builtin_expect(element->column == 0, false))
		element = add_element(builder, &builder->tables[row], column);
	element->value += value;
}

/*
 * Add to the element of two different members.  "square" is builder->square, passed separately so
 * that the test of it can be compiled away.
 */
static inline void
increase(Builder *builder, double *square, int member, int other, double value)
{
	if (square)
		square[member * builder->order + other] += value;
	else
		add_to_tables(builder, GREATER(member, other), LESSER(member, other), value);
}

/* Add the products of one group's rows, and total their multipliers by member. */
static inline __attribute__((always_inline)) void
add_rows(Builder *builder, double *restrict square, const Crossing *crossing, int g)
{
	double *restrict sums = builder->sums;
	int width = crossing->width;

	for (size_t i = crossing->starts[g], end = crossing->starts[g + 1]; i < end; i++)
	{
		const int *members = crossing->members + i * width;
		double multiplier = crossing_multiplier(crossing, i);

		for (int j = 0; j < width && multiplier > 0; j++)
		{
			if (sums[members[j]] == 0)
				builder->met[builder->nmet++] = members[j];
			sums[members[j]] += multiplier;
			for (int k = 0; k < j; k++)
				increase(builder, square, members[j], members[k], multiplier);
		}
	}
}

/*
 * Add one group's part of the matrix.  Returns false, and leaves it unusable, if it passes "most".
 */
static bool
add_group(Builder *builder, const Crossing *crossing, int g, size_t most)
{
	if (builder->square)
		add_rows(builder, builder->square, crossing, g);
	else
		add_rows(builder, NULL, crossing, g);
	for (int j = 0; j < builder->nmet; j++)
	{
		int member = builder->met[j];
		double scaled = -builder->sums[member] * crossing->reciprocals[g];

		if (j >= MANY_MEMBERS)
			host_check_interrupts();
		if (builder->count > most)
			return false;
		builder->diagonal[member] += builder->sums[member] + scaled * builder->sums[member];
		for (int k = 0; k < j; k++)
			increase(builder, builder->square, member, builder->met[k],
					 scaled * builder->sums[builder->met[k]]);
	}
	for (; builder->nmet > 0; builder->nmet--)
		builder->sums[builder->met[builder->nmet - 1]] = 0;
	return true;
}

static void
move_square_to_tables(Builder *builder)
{
	for (int row = 0; row < builder->order; row++)
	{
		for (int column = 0; column < row; column++)
		{
			double value = builder->square[row * builder->order + column] +
						   builder->square[column * builder->order + row];

			if (value != 0)
				add_to_tables(builder, row, column, value);
		}
	}
	host_free(builder->square);
}

static Complement *
pack(const Builder *builder)
{
	int order = builder->order;
	Complement *complement = ALLOCATE(Complement, 1);
	size_t count = 0;

	*complement = (Complement){order, ALLOCATE(size_t, order + 1), ALLOCATE(int, builder->count),
							   ALLOCATE(double, builder->count), builder->diagonal};
	for (int row = 0; row < order; row++)
	{
		const RowTable *table = &builder->tables[row];

		host_check_interrupts();
		for (const Element *element = table->elements; element <= table->elements + table->mask;
			 element++)
		{
			if (element->column == 0)
				continue;
			complement->columns[count] = element->column - 1;
			complement->values[count++] = element->value;
		}
		complement->starts[row + 1] = count;
	}
	return complement;
}

/* Form the matrix from rows that are in memory.  Returns NULL if it is too large to be of use. */
Complement *
complement_create(const Crossing *crossing)
{
	int order = crossing->nmembers;
	size_t most = (size_t) (LARGEST_SHARE * crossing->starts[crossing->ngroups] * crossing->width);
	Builder builder = {.order = order,
					   .square =
						   order <= FEW_MEMBERS ? ALLOCATE(double, ((size_t) order * order)) : NULL,
					   .tables = ALLOCATE(RowTable, order),
					   .diagonal = ALLOCATE(double, order),
					   .met = ALLOCATE(int, order),
					   .sums = ALLOCATE(double, order)};
	Complement *complement = NULL;
	int g = 0;

	for (int row = 0; row < order; row++)
		builder.tables[row] = (RowTable){ALLOCATE(Element, 4), 3, 0};
	while (g < crossing->ngroups && add_group(&builder, crossing, g, most))
	{
		host_check_interrupts();
		g++;
	}
	if (builder.square)
		move_square_to_tables(&builder);
	if (g == crossing->ngroups)
		complement = pack(&builder);
	else
		host_free(builder.diagonal);

	for (int row = 0; row < order; row++)
		host_free(builder.tables[row].elements);
	host_free(builder.tables);
	host_free(builder.met);
	host_free(builder.sums);
	return complement;
}

void
complement_free(Complement *complement)
{
	host_free(complement->starts);
	host_free(complement->columns);
	host_free(complement->values);
	host_free(complement->diagonal);
	host_free(complement);
}

/*
 * Do what crossing_sweep() does without "by_group".  Each element serves for its mirror image too.
 */
void
complement_multiply(const Complement *complement, const Twin *by_member, Twin *sums)
{
	for (int row = 0; row < complement->order; row++)
	{
		Twin own = by_member[row];
		Twin sum = complement->diagonal[row] * own;

		if (row % MANY_MEMBERS == 0)
			host_check_interrupts();
		for (size_t i = complement->starts[row]; i < complement->starts[row + 1]; i++)
		{
			sum += complement->values[i] * by_member[complement->columns[i]];
			sums[complement->columns[i]] += complement->values[i] * own;
		}
		sums[row] = sum;
	}
}
