/*
 * kernels_avx512.c
 *	  The kernels for x86-64 with AVX-512.
 */
#include "solve/linalg/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define KERNELS kernels_avx512
#define KERNELS_NAME "avx512"
#define TARGET __attribute__((target("avx512f,avx512dq,fma")))
#define LANES 8
#define BAND_ROWS 8
#define PRECISE_VECTORS 2
#define FUSED(a, b, c) _mm512_fmadd_pd(a, b, c)
#define MULTIPLY_ADD(a, b, c) FUSED(a, b, c)
#define SPLAT(x) _mm512_set1_pd(x)
#define NONZERO_LANES(v) _mm512_cmp_pd_mask(v, _mm512_setzero_pd(), _CMP_NEQ_UQ)
#define SUM_LANES(v) _mm512_reduce_add_pd(v)
#include "solve/linalg/kernels_template.h"
#endif
