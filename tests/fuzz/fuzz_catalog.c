/* Any catalog that is accepted can decode, pair and print any hit, and is accepted again once it is written back. */
#include "internal/report/calls.h"
#include "target.h"

#include <assert.h>

enum { ARGUMENTS = 12, MAX_SITES = 4 };

/* The input serves as the payload too. */
static void run_hit(const struct lp_catalog_event *event, size_t site, struct lp_calls *calls, struct lp_bytes input)
{
	LP_SCOPED(lp_arena) arena = { 0 };
	LP_SCOPED(lp_text) out = { 0 };
	struct lp_cursor cursor = { .rest = input };
	struct lp_fetched arguments[ARGUMENTS];
	struct lp_raw_hit hit = {
		.event = event, .runtime_address = site, .arguments = arguments, .argument_count = ARGUMENTS
	};

	for (size_t i = 0; i < ARGUMENTS; i++) {
		arguments[i].number = lp_read_uleb(&cursor);
		arguments[i].bytes = lp_read_bytes(&cursor, arguments[i].number % 40);
	}
	arguments[ARGUMENTS - 1].number = site;
	lp_calls_take_sample(calls, &(struct lp_origin){ 0 }, &hit);
	lp_raw_hit_verdict(&hit, &arena);

	struct lp_value fields = lp_raw_hit_fields(&hit, &arena), copy = lp_value_copy(&arena, &fields);

	assert(lp_value_compare(&fields, &copy) == 0);
	lp_value_text(&out, &copy);
	lp_value_json(&out, NULL, &copy);
	lp_value_key(&out, &copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lp_bytes input = { data, size };
	LP_SCOPED(lp_catalog) catalog = { 0 };
	LP_SCOPED(lp_catalog) again = { 0 };
	LP_SCOPED(lp_text) written = { 0 };
	LP_SCOPED(lp_calls) *calls = lp_calls_new(0);
	LP_SCOPED(lp_error) *refusal = lp_catalog_decode(input, &catalog);

	if (refusal)
		return 0;
	for (size_t i = catalog.events.count; i--;) /* helpers come last, and their hits first */
		for (size_t site = 0; site < MAX_SITES; site++)
			run_hit(catalog.events.items[i], site, calls, input);
	lp_catalog_encode(&catalog, &written);

	LP_SCOPED(lp_error) *err =
		lp_catalog_decode((struct lp_bytes){ (uint8_t *)written.data, written.size }, &again);

	assert(!err);
	return 0;
}
