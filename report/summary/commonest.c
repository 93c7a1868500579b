/* The commonest of some values, in bounded memory. */
#include "internal/report/commonest.h"

static int commonest_first(const void *first, const void *second)
{
	const struct lp_value_count *a = *(void *const *)first, *b = *(void *const *)second;

	return LP_COMPARE(b->count, a->count) ?: lp_value_compare(&a->value, &b->value);
}

struct lp_value_counts lp_commonest_sort(struct lp_commonest *commonest)
{
	LP_SORT(&commonest->counts.values, commonest_first);
	return (struct lp_value_counts){ (const void *)commonest->counts.values.items, commonest->counts.values.count };
}

static struct lp_value_count *count_of(struct lp_commonest *commonest, const struct lp_value *value)
{
	bool is_new;

	commonest->key.size = 0;
	lp_value_key(&commonest->key, value);
	if (value->kind == LP_VALUE_UNAVAILABLE)
		lp_text_bytes(&commonest->key, value->text, value->length);
	commonest->counts.value_size = sizeof(struct lp_value_count);

	struct lp_value_count *counted =
		lp_map_insert(&commonest->counts, commonest->key.data, commonest->key.size, &is_new);

	if (is_new) {
		counted->value = lp_value_copy(&commonest->counts.arena, value);
		counted->is_exact = !commonest->has_forgotten;
	}
	return counted;
}

static void forget_rarer_half(struct lp_commonest *commonest)
{
	struct lp_value_counts sorted = lp_commonest_sort(commonest);
	struct lp_map old = commonest->counts;

	commonest->counts = (struct lp_map){ 0 };
	commonest->has_forgotten = true;
	for (size_t i = 0; i < sorted.count / 2; i++) {
		struct lp_value_count *kept = count_of(commonest, &sorted.items[i]->value);

		kept->count = sorted.items[i]->count;
		kept->is_exact = sorted.items[i]->is_exact;
	}
	lp_map_release(&old);
}

void lp_commonest_add(struct lp_commonest *commonest, const struct lp_value *value)
{
	count_of(commonest, value)->count++;
	if (commonest->counts.values.count > commonest->limit)
		forget_rarer_half(commonest);
}

void lp_commonest_release(struct lp_commonest *commonest)
{
	lp_map_release(&commonest->counts);
	lp_text_release(&commonest->key);
}
