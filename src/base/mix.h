/*
 * mix.h
 *	  A fast hash of bytes, for paths on which the server's own hashes take too long.
 */
#ifndef PGFIT_MIX_H
#define PGFIT_MIX_H

#include "solve/runtime/mix_word.h"

/*
 * Hash a string of bytes.  Four chains of mix_word() run side by side, so that the processor can
 * overlap their multiplications.  The result depends on byte order, so it must not be stored.
 */
static inline uint64
mix_bytes(uint64 seed, const void *data, Size size)
{
	uint64 chains[4] = {seed, size, 2, 3};
	uint64 words[4] = {0};
	const char *at = data;

	for (; size >= sizeof(words); size -= sizeof(words), at += sizeof(words))
	{
		for (int i = 0; i < 4; i++)
		{
			uint64 word;

			memcpy(&word, at + i * sizeof(word), sizeof(word));
			chains[i] = mix_word(chains[i], word);
		}
	}
	memcpy(words, at, size);
	for (int i = 0; i < 4; i++)
		seed = mix_word(seed, mix_word(chains[i], words[i]));
	return mix_word(seed, 0);
}

#endif
