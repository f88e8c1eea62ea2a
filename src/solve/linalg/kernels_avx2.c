/*
 * kernels_avx2.c
 *	  The kernels for x86-64 with AVX2 and FMA.
 */
#include "solve/linalg/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS kernels_avx2
#define KERNELS_NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))
#define LANES 4
#define BAND_ROWS 4
#define PRECISE_VECTORS 1
#define FUSED(a, b, c) _mm256_fmadd_pd(a, b, c)
#define MULTIPLY_ADD(a, b, c) FUSED(a, b, c)
#define SPLAT(x) _mm256_set1_pd(x)
#define NONZERO_LANES(v) _mm256_movemask_pd(_mm256_cmp_pd(v, _mm256_setzero_pd(), _CMP_NEQ_UQ))
#define SUM_LANES(v) (((v)[0] + (v)[2]) + ((v)[1] + (v)[3]))
#include "solve/linalg/kernels_template.h"
#endif
