/* Looking for a few 32-bit words, at any alignment, in hundreds of megabytes. */
#pragma once

#include "internal/base/bytes.h"

enum { LP_MAX_SCAN_WORDS = 8 };

struct lp_scan_words {
	uint32_t items[LP_MAX_SCAN_WORDS];
	size_t count;
};

/* The offset of the first of the words in the bytes, or bytes.size. It uses AVX2 where the processor has it. */
size_t lp_scan(struct lp_bytes bytes, const struct lp_scan_words *words);
size_t lp_scan_portable(struct lp_bytes bytes, const struct lp_scan_words *words);
