/* MD5, block by block. */
#include "internal/base/md5.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum { BLOCK_SIZE = 64, STEPS = 64 };

static void add_block(uint32_t state[4], const uint32_t sines[STEPS], const uint8_t *block)
{
	static const uint8_t shifts[4][4] = {
		{ 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 }
	};
	uint32_t a = state[0], b = state[1], c = state[2], d = state[3], words[BLOCK_SIZE / 4];

	memcpy(words, block, BLOCK_SIZE);
	for (unsigned int step = 0; step < STEPS; step++) {
		const uint32_t mixes[] = { (b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d) };
		const unsigned int picks[] = { step, 5 * step + 1, 3 * step + 5, 7 * step };
		unsigned int round = step / 16, shift = shifts[round][step % 4];
		uint32_t sum = a + mixes[round] + sines[step] + le32toh(words[picks[round] % 16]);

		a = d;
		d = c;
		c = b;
		b += sum << shift | sum >> (32 - shift);
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
}

void lp_md5(const void *bytes, size_t size, uint8_t digest[LP_MD5_SIZE])
{
	uint32_t state[4] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 }, sines[STEPS];
	uint64_t bits = htole64((uint64_t)size * 8);
	uint8_t tail[2 * BLOCK_SIZE] = { 0 };
	size_t rest = size % BLOCK_SIZE, tail_size = rest < BLOCK_SIZE - sizeof(bits) ? BLOCK_SIZE : 2 * BLOCK_SIZE;

	for (int step = 0; step < STEPS; step++)
		sines[step] = (uint32_t)ldexp(fabs(sin(step + 1)), 32);
	for (size_t at = 0; at < size - rest; at += BLOCK_SIZE)
		add_block(state, sines, (const uint8_t *)bytes + at);
	if (rest)
		memcpy(tail, (const uint8_t *)bytes + size - rest, rest);
	tail[rest] = 0x80;
	memcpy(tail + tail_size - sizeof(bits), &bits, sizeof(bits));
	for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
		add_block(state, sines, tail + at);
	for (int i = 0; i < LP_MD5_SIZE; i++)
		digest[i] = (uint8_t)(state[i / 4] >> (i % 4 * 8));
}
