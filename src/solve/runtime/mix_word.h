/*
 * mix_word.h
 *	  One step of a fast hash.
 */
#ifndef PGFIT_SOLVE_MIX_WORD_H
#define PGFIT_SOLVE_MIX_WORD_H

#include <stdint.h>

/*
 * Return a hash updated with one more word.  The multiplier is 2^64 divided by the golden ratio.  A
 * multiplication carries bits only upwards, so the shift brings the high bits back down.
 */
static inline uint64_t
mix_word(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
	return hash ^ hash >> 32;
}

#endif
