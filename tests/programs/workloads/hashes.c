/* Splits JSON with jsmn and hashes the pieces with xxHash, whose small functions are inlined many times over. */
#include <stdio.h>

#define XXH_IMPLEMENTATION
#define XXH_STATIC_LINKING_ONLY
#define XXH_VECTOR 0
#include <jsmn.h>
#include <xxhash.h>

static const char text[] =
	"{\"name\": \"a \\\"quoted\\\" \\u00e9\", \"sizes\": [1, -2.5, true, null, {\"deep\": [[], {}]}],\n"
	"\t\"more\": {\"x\": false, \"y\": \"\"}}";

static unsigned long long hash(const char *bytes, size_t size)
{
	XXH32_state_t small;
	XXH64_state_t large;
	XXH3_state_t newer = { 0 };

	XXH32_reset(&small, 1);
	XXH64_reset(&large, 2);
	XXH3_64bits_reset_withSeed(&newer, size % 3);
	for (size_t done = 0, step = 1; done + step <= size; done += step, step = 2 * step + 1) {
		XXH32_update(&small, bytes + done, step);
		XXH64_update(&large, bytes + done, step);
		XXH3_64bits_update(&newer, bytes + done, step);
	}
	return XXH32_digest(&small) + XXH64_digest(&large) + XXH3_64bits_digest(&newer) + XXH32(bytes, size, 3) +
	       XXH64(bytes, size, 4) + XXH3_64bits_withSeed(bytes, size, size % 2) + XXH3_128bits(bytes, size).low64;
}

int main(void)
{
	static char bytes[3000];
	unsigned long long sum = 0;
	jsmntok_t tokens[20];
	jsmn_parser parser;

	for (size_t size = 1; size < sizeof(text); size += 3) {
		jsmn_init(&parser);
		sum += jsmn_parse(&parser, text, size, size % 5 ? tokens : NULL, 20);
	}
	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = text[i % sizeof(text)];
	for (size_t size = 0; size < sizeof(bytes); size += 1 + size / 4)
		sum += hash(bytes, size);
	printf("%llu\n", sum);
}
