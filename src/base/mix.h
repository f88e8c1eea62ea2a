/*
 * mix.h
 *	  One step of a fast hash, for paths on which the server's own hashes take too long.
 */
#ifndef PGFIT_MIX_H
#define PGFIT_MIX_H

/*
 * Return a hash updated with one more word.  The multiplier is 2^64 divided by the golden ratio.  A
 * multiplication carries bits only upwards, so the shift brings the high bits back down.
 */
static inline uint64
mix_word(uint64 hash, uint64 word)
{
	hash = (hash ^ word) * UINT64CONST(0x9E3779B97F4A7C15);
	return hash ^ hash >> 32;
}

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
