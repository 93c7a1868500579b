/* What a hit says of the call that it belongs to, and what is kept of a helper's for the later hits of that call. */
#include "evaluate.h"

uint64_t lp_raw_hit_number(const struct lp_raw_hit *hit, const struct lp_term *term, struct lp_arena *arena)
{
	struct lp_evaluation evaluation = { hit, lp_raw_hit_site(hit), arena, "" };
	uint64_t number;

	return term && lp_evaluate(&evaluation, term, &number) ? number : 0;
}

void lp_raw_hit_keep_arguments(const struct lp_raw_hit *hit, struct lp_text *out)
{
	uint32_t count = hit->argument_count;
	size_t offset = sizeof(count) + count * sizeof(struct lp_kept_argument);

	out->size = 0;
	lp_text_bytes(out, &count, sizeof(count));
	for (const struct lp_fetched *fetched = hit->arguments; count--; fetched++) {
		bool is_whole = !fetched->bytes.size || !lp_raw_hit_cut(hit, fetched->bytes);
		struct lp_kept_argument kept = { fetched->number, offset, is_whole ? fetched->bytes.size : 0 };

		lp_text_bytes(out, &kept, sizeof(kept));
		offset += fetched->bytes.size;
	}
	for (size_t i = 0; i < hit->argument_count; i++)
		lp_text_bytes(out, hit->arguments[i].bytes.data, hit->arguments[i].bytes.size);
	lp_text_bytes(out, &hit->context, sizeof(hit->context));
}
