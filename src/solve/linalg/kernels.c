/*
 * kernels.c
 *	  Choosing a set of kernels, and the plain set that runs on any processor.
 */
#include "solve/linalg/kernels.h"

#define KERNELS kernels_plain
#define KERNELS_NAME "plain"
#define TARGET
#define LANES 2
#define BAND_ROWS 4
#define PRECISE_VECTORS 1
#ifdef FP_FAST_FMA
#define FUSED(a, b, c) ((Vector){fma((a)[0], (b)[0], (c)[0]), fma((a)[1], (b)[1], (c)[1])})
#define MULTIPLY_ADD(a, b, c) FUSED(a, b, c)
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif
#define SPLAT(x) ((Vector){(x), (x)})
#define NONZERO_LANES(v) (((v)[0] != 0) | ((v)[1] != 0) << 1)
#define SUM_LANES(v) ((v)[0] + (v)[1])
#include "solve/linalg/kernels_template.h"

const Kernels *kernels = &kernels_plain;

const double span_ones[MAX_SPAN_ROWS] = {[0 ... MAX_SPAN_ROWS - 1] = 1};

/* The given set of kernels, or NULL if this processor cannot run it.  KERNELS_BEST never fails. */
const Kernels *
kernels_find(KernelSet set)
{
	bool best = set == KERNELS_BEST;

#ifdef __x86_64__
	if ((best || set == KERNELS_AVX512) && __builtin_cpu_supports("avx512f") &&
		__builtin_cpu_supports("avx512dq"))
		return &kernels_avx512;
	if ((best || set == KERNELS_AVX2) && __builtin_cpu_supports("avx2") &&
		__builtin_cpu_supports("fma"))
		return &kernels_avx2;
#endif
	return best || set == KERNELS_PLAIN ? &kernels_plain : NULL;
}
