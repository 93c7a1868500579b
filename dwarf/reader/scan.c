/* Looking for a few 32-bit words, at any alignment, in hundreds of megabytes. */
#include "scan.h"

static bool is_wanted(const uint8_t *at, const struct lp_scan_words *words)
{
	uint32_t word;

	memcpy(&word, at, sizeof(word));
	for (size_t i = 0; i < words->count; i++)
		if (word == words->items[i])
			return true;
	return false;
}

size_t lp_scan_portable(struct lp_bytes bytes, const struct lp_scan_words *words)
{
	bool starts_word[256] = { 0 };

	for (size_t i = 0; i < words->count; i++)
		starts_word[*(const uint8_t *)&words->items[i]] = true;
	for (size_t at = 0; at + sizeof(uint32_t) <= bytes.size; at++)
		if (starts_word[bytes.data[at]] && is_wanted(bytes.data + at, words))
			return at;
	return bytes.size;
}

#ifdef __x86_64__
#include <immintrin.h>

enum { STEP = sizeof(__m256i), PAGE = 4096 };

/* The offset of the first block in which a word starts, or else of the tail that is too short for a block. */
__attribute__((target("avx2"))) static size_t skip_blocks(struct lp_bytes bytes, const struct lp_scan_words *words)
{
	__m256i wanted[LP_MAX_SCAN_WORDS];
	size_t at = 0;

	for (size_t i = 0; i < words->count; i++)
		wanted[i] = _mm256_set1_epi32((int)words->items[i]);
	for (; at + STEP + 3 <= bytes.size; at += STEP) {
		__m256i found = _mm256_setzero_si256(), shifted[4];

		__builtin_prefetch(bytes.data + at + PAGE); /* the processor's own guesses stop at each page's end */

#pragma GCC unroll 4
		for (size_t shift = 0; shift < 4; shift++)
			shifted[shift] = _mm256_loadu_si256((const void *)(bytes.data + at + shift));
		for (size_t i = 0; i < words->count; i++)
#pragma GCC unroll 4
			for (size_t shift = 0; shift < 4; shift++)
				found = _mm256_or_si256(found, _mm256_cmpeq_epi32(shifted[shift], wanted[i]));
		if (_mm256_movemask_epi8(found))
			break;
	}
	return at;
}
#endif

size_t lp_scan(struct lp_bytes bytes, const struct lp_scan_words *words)
{
	struct lp_cursor cursor = { .rest = bytes };

#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		lp_read_bytes(&cursor, skip_blocks(bytes, words));
#endif
	return bytes.size - cursor.rest.size + lp_scan_portable(cursor.rest, words);
}
