/*
 * kernels_rows.h
 *	  The kernels that check, score, sum and unpack dense rows.
 *
 * This is a part of kernels_template.h, and is included only there.
 */

/*
 * How far ahead to fetch rows: one page, since processors do not prefetch across pages themselves.
 */
#define PREFETCH_BYTES 4096

/* Which lanes from position i on are in range?  They are also copied, unless "to" is NULL. */
INLINE Mask
check_vector(const double *from, double *to, int i)
{
	Vector value = load(from + i);

	if (to)
		store(to + i, value);
	return (Mask) (magnitude(value) <= SPLAT(LARGEST_MAGNITUDE));
}

/*
 * Are all n values in range?  They are also copied, unless "to" is NULL.  The last vector overlaps
 * the one before it, so nothing past the end is touched.
 */
INLINE bool
check_range(const double *from, double *to, int n)
{
	Mask inside;
	bool all = true;

	if (n < LANES)
	{
		for (int i = 0; i < n; i++)
		{
			all &= fabs(from[i]) <= LARGEST_MAGNITUDE;
			if (to)
				to[i] = from[i];
		}
		return all;
	}
	inside = check_vector(from, to, 0);
	for (int i = LANES; i + LANES < n; i += LANES)
		inside &= check_vector(from, to, i);
	inside &= check_vector(from, to, n - LANES);
	return NONZERO_LANES((Vector) ~inside) == 0;
}

static TARGET bool
in_range(const double *x, int n)
{
	return check_range(x, NULL, n);
}

static TARGET __attribute__((nonnull(1))) bool
copy_in_range(double *to, const double *from, int n)
{
	return check_range(from, to, n);
}

static TARGET int
find_nonzero(const double *x, int n, uint16_t *positions)
{
	int count = 0;

	for (int start = 0; start < n; start += 64)
	{
		int end = LESSER(n - start, 64);
		uint64_t bits = 0;
		int i = 0;

		for (; i + LANES <= end; i += LANES)
			bits |= (uint64_t) NONZERO_LANES(load(x + start + i)) << i;
		for (; i < end; i++)
			bits |= (uint64_t) (x[start + i] != 0) << i;
		for (; bits != 0; bits &= bits - 1)
			positions[count++] = (uint16_t) (start + __builtin_ctzll(bits));
	}
	return count;
}

/* Add to the scores of up to four rows, which share each load of the coefficients. */
INLINE void
score_rows(const DenseRows *rows, int first, int count, const double *coef, double *scores)
{
	/*
	 * Interleaving the rows keeps the processor from seeing that memory is read in order, so it
	 * does not prefetch by itself.
	 */
	const char *ahead = (const char *) (rows->x + (first + count) * rows->stride) + PREFETCH_BYTES;
	Vector sums[4] = {{0}};

	for (int j = 0; j < rows->width; j += LANES)
	{
		Mask inside = first_lanes(rows->width - j);

		UNROLLED
		for (int i = 0; i < count; i++)
		{
			__builtin_prefetch(ahead);
			ahead += sizeof(Vector);
			sums[i] =
				MULTIPLY_ADD(load_centered(rows, first + i, j, inside), load(coef + j), sums[i]);
		}
	}
	UNROLLED
	for (int i = 0; i < count; i++)
		scores[first + i] += SUM_LANES(sums[i]);
}

static TARGET void
dense_scores(const DenseRows *given, const double *coef, double *scores)
{
	DenseRows rows = *given;
	int i = 0;

	for (; i + 4 <= rows.nrows; i += 4)
		score_rows(&rows, i, 4, coef, scores);
	for (; i < rows.nrows; i++)
		score_rows(&rows, i, 1, coef, scores);
}

static TARGET void
dense_sums(const DenseRows *rows, const double *multipliers, double *sums)
{
	/* Scoring has brought these rows into the cache, so use the time to fetch the next span. */
	const char *ahead = (const char *) (rows->x + rows->nrows * rows->stride);

	for (int j = 0; j < rows->width; j += LANES)
	{
		Mask inside = first_lanes(rows->width - j);
		Vector partial[4] = {{0}};
		int i = 0;

		for (; i + 4 <= rows->nrows; i += 4)
		{
			UNROLLED
			for (int k = 0; k < 4; k++)
			{
				__builtin_prefetch(ahead, 0, 2);
				ahead += sizeof(Vector);
				partial[k] = MULTIPLY_ADD(load_centered(rows, i + k, j, inside),
										  SPLAT(multipliers[i + k]), partial[k]);
			}
		}
		for (; i < rows->nrows; i++)
			partial[0] += load_centered(rows, i, j, inside) * SPLAT(multipliers[i]);
		store(sums + j, load(sums + j) + ((partial[0] + partial[1]) + (partial[2] + partial[3])));
	}
}

static TARGET void
dense_squares(const DenseRows *rows, const double *weights, double *squares, double *peaks)
{
	for (int j = 0; j < rows->width; j += LANES)
	{
		Mask inside = first_lanes(rows->width - j);
		Vector sum[4] = {{0}};
		Vector peak[4] = {load(peaks + j)};

		/* Four rows at a time, since each comparison would otherwise wait for the one before. */
		for (int first = 0; first < rows->nrows; first += 4)
		{
#pragma GCC unroll 4
			for (int k = 0; k < 4; k++)
			{
				Vector value;

				if (first + k >= rows->nrows)
					break;
				value = magnitude(load_centered(rows, first + k, j, inside));
				sum[k] += value * value * SPLAT(weights[first + k]);
				peak[k] = choose((Mask) (value > peak[k]), value, peak[k]);
			}
		}
		for (int k = 1; k < 4; k++)
			peak[0] = choose((Mask) (peak[k] > peak[0]), peak[k], peak[0]);
		store(squares + j, load(squares + j) + ((sum[0] + sum[1]) + (sum[2] + sum[3])));
		store(peaks + j, peak[0]);
	}
}

static TARGET void
square_roots(int n, const double *restrict x, double *restrict roots)
{
	for (int i = 0; i < n; i++)
		roots[i] = sqrt(x[i]);
}

static TARGET void
dense_to_tile(const DenseRows *given, const double *scales, double *tile, int width)
{
	DenseRows rows = *given;

	for (int i = 0; i < rows.nrows; i++, tile += width, rows.x += rows.stride)
	{
		Vector scale = SPLAT(scales[i]);
		int j = 0;

		for (; j < rows.width; j += LANES)
		{
			Vector value = (Vector) ((Mask) load(rows.x + j) & first_lanes(rows.width - j));

			store(tile + j, (value - load(rows.center + j)) * scale);
		}
		for (; j < width; j += LANES)
			store(tile + j, -load(rows.center + j) * scale);
	}
}
