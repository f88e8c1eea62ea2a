/*
 * mix.h
 *	  One step of a fast hash, for paths on which the server's own hashes take too long.
 */
#ifndef PGFIT_MIX_H
#define PGFIT_MIX_H

static inline uint64
mix_word(uint64 hash, uint64 word)
{
	hash = (hash ^ word) * UINT64CONST(0x9E3779B97F4A7C15);
	return hash ^ hash >> 32;
}

/* Four independent chains, so that the multiplications overlap.  The result is not portable. */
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
