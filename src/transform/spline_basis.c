/*
 * spline_basis.c
 *	  R's basis of natural cubic splines, as polynomial pieces.
 *
 * Any basis would give the same predictions, but only R's gives R's coefficients.  It starts from
 * the cubic B-splines on the knots, less the first, which the intercept stands in for.  A natural
 * spline has no curvature at either boundary.  Two Householder reflections turn the B-splines so
 * that only the first two have any, and those are dropped.  Beyond a boundary each spline goes on
 * in a straight line.
 */
#include "postgres.h"

#include "transform/spline_basis.h"

/* The B-splines that are not 0 between two neighbouring knots, as cubics in a t from 0 to 1. */
typedef struct Segment
{
	int first; /* the number of the first, not counting the one that is left out; so at least -1 */
	double cubics[CUBIC][CUBIC];
} Segment;

/* Add (constant + slope * t) * from to a cubic.  "from" is at most quadratic. */
static void
add_product(double *to, double constant, double slope, const double *from)
{
	for (int power = 0; power < CUBIC; power++)
		to[power] += constant * from[power] + (power > 0 ? slope * from[power - 1] : 0);
}

/* Apply the recurrence of Cox and de Boor between knots[i] and knots[i + 1], which differ. */
static Segment
make_segment(const double *knots, int i)
{
	Segment segment = {.first = i - CUBIC, .cubics = {{1}}};
	double span = knots[i + 1] - knots[i];

	for (int degree = 1; degree < CUBIC; degree++)
	{
		double raised[CUBIC][CUBIC] = {{0}};

		for (int j = 0; j < degree; j++)
		{
			double start = knots[i + j + 1 - degree];
			double end = knots[i + j + 1];
			double slope = span / (end - start);

			add_product(raised[j], (end - knots[i]) / (end - start), -slope, segment.cubics[j]);
			add_product(raised[j + 1], (knots[i] - start) / (end - start), slope,
						segment.cubics[j]);
		}
		memcpy(segment.cubics, raised, sizeof(raised));
	}
	return segment;
}

/*
 * Turn elements "first" to count - 1 of a vector into the reflection that would zero all but the
 * first of them.  The signs and the scaling are those of LINPACK's dqrdc, which R uses.
 */
static void
make_reflection(double *vector, int first, int count)
{
	double norm = 0;

	for (int i = first; i < count; i++)
		norm += vector[i] * vector[i];
	norm = vector[first] < 0 ? -sqrt(norm) : sqrt(norm);
	for (int i = first; i < count && norm != 0; i++)
		vector[i] /= norm;
	vector[first] += 1;
}

static void
reflect(const double *reflection, int first, int count, double *vector)
{
	double product = 0;

	for (int i = first; i < count; i++)
		product += reflection[i] * vector[i];
	for (int i = first; i < count; i++)
		vector[i] -= product / reflection[first] * reflection[i];
}

/*
 * Return the curvature of each of "count" B-splines at the start (t = 0) or the end (t = 1) of the
 * segment at a boundary.  One of its four has none, and must be exactly 0, since the sign of a
 * rounding error could choose a different reflection.
 */
static double *
find_curvatures(const Segment *segment, int t, int count)
{
	double *curvatures = palloc0(count * sizeof(double));

	for (int j = t; j < t + CUBIC - 1; j++)
	{
		if (segment->first + j >= 0)
			curvatures[segment->first + j] = segment->cubics[j][2] + 3 * t * segment->cubics[j][3];
	}
	return curvatures;
}

/* Fill in the pieces between the knots.  segments[s] is piece s + 1. */
static void
make_natural(Learned *learned, const Segment *segments, int nsegments)
{
	int count = learned->nbasis + 2;
	double *left = find_curvatures(&segments[0], 0, count);
	double *right = find_curvatures(&segments[nsegments - 1], 1, count);
	double *vector = palloc(count * sizeof(double));

	make_reflection(left, 0, count);
	reflect(left, 0, count, right);
	make_reflection(right, 1, count);
	for (int s = 0; s < nsegments; s++)
	{
		for (int power = 0; power < CUBIC; power++)
		{
			memset(vector, 0, count * sizeof(double));
			for (int j = Max(-segments[s].first, 0); j < CUBIC; j++)
				vector[segments[s].first + j] = segments[s].cubics[j][power];
			reflect(left, 0, count, vector);
			reflect(right, 1, count, vector);
			for (int spline = 0; spline < learned->nbasis; spline++)
				piece_cubic(learned, s + 1, spline)[power] = vector[spline + 2];
		}
	}
}

/* Fill in the two outer pieces, with the height and the slope at the boundaries. */
static void
extend_straight(Learned *learned)
{
	for (int spline = 0; spline < learned->nbasis; spline++)
	{
		const double *first = piece_cubic(learned, 1, spline);
		const double *last = piece_cubic(learned, learned->nknots - 1, spline);
		double *beyond = piece_cubic(learned, learned->nknots, spline);

		memcpy(piece_cubic(learned, 0, spline), first, 2 * sizeof(double));
		beyond[0] = last[0] + last[1] + last[2] + last[3];
		beyond[1] = last[1] + 2 * last[2] + 3 * last[3];
	}
}

/* Return the inner knots and four copies of each boundary, in ascending order. */
static double *
merge_knots(const double *inner, int ninner, double least, double greatest)
{
	double *knots = palloc((ninner + 2 * CUBIC) * sizeof(double));
	int taken = 0, count = 0;

	for (int copy = 0; copy < 2 * CUBIC; copy++)
	{
		double boundary = copy < CUBIC ? least : greatest;

		while (taken < ninner && inner[taken] < boundary)
			knots[count++] = inner[taken++];
		knots[count++] = boundary;
	}
	while (taken < ninner)
		knots[count++] = inner[taken++];
	return knots;
}

/*
 * Set the knots and the pieces of learned->nbasis splines, in the current memory context.  There is
 * one inner knot fewer than that.  They are in ascending order, and may repeat or lie outside the
 * boundaries, which must differ.  learned->knots gets the distinct ones that do not lie outside.
 */
void
spline_basis_build(Learned *learned, const double *inner, double least, double greatest)
{
	int ninner = learned->nbasis - 1;
	const double *knots = merge_knots(inner, ninner, least, greatest);
	Segment *segments = palloc((ninner + 1) * sizeof(Segment));
	int nsegments = 0;

	Assert(least < greatest);
	learned->knots = palloc((ninner + 2) * sizeof(double));
	for (int i = 0; knots[i] < greatest; i++)
	{
		if (knots[i] < least || knots[i] == knots[i + 1])
			continue;
		learned->knots[nsegments] = knots[i];
		segments[nsegments++] = make_segment(knots, i);
	}
	learned->knots[nsegments] = greatest;
	learned->nknots = nsegments + 1;
	learned->pieces =
		palloc0((Size) (learned->nknots + 1) * learned->nbasis * CUBIC * sizeof(double));
	make_natural(learned, segments, nsegments);
	extend_straight(learned);
}
