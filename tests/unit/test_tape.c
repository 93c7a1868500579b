/* Tapes that end anywhere, and tapes that say anything. */
#include "unit.h"

#include "internal/dwarf/catalog.h"
#include "internal/dwarf/recipe.h"

enum { MAP = LP_TOKEN_FIRST_LABEL, TEXT, LIST, RUN, NUMBER, NAME, WIDE, FAILURE, LABEL_END };

static const struct lp_term zero = { .kind = LP_TERM_CONSTANT }, limit = { .kind = LP_TERM_CONSTANT, .number = 2 };
static const struct lp_term failure = { .kind = LP_TERM_UNKNOWN, .text = "bad" }, fetched = { .kind = LP_TERM_FETCHED };
static struct lp_recipe number = { LP_VALUE_SIGNED, .is_signed = true, .size = 2, .term = &zero };

static const char *text_of(struct lp_arena *arena, const void *tape, size_t size)
{
	struct lp_recipe labels[] = {
		{ LP_VALUE_STRUCT, .is_map = true },
		{ LP_VALUE_STRING, .size = 1, .extra = &limit },
		{ .kind = LP_VALUE_ARRAY },
		{ LP_VALUE_ARRAY, .size = 2, .extra = &limit, .items = &number, .count = 1 },
		number,
		{ LP_VALUE_UNSIGNED, .name = "n" },
		{ LP_VALUE_STRING, .size = 2, .extra = &limit },
		{ LP_VALUE_UNSIGNED, .term = &failure },
	};
	struct lp_recipe field = { LP_VALUE_ARRAY,	     "x", .is_walked = true, .term = &fetched, .items = labels,
				   .count = LP_COUNT(labels) };
	struct lp_recipes recipes = { .fields = { LP_VALUE_STRUCT, .items = &field, .count = 1 } };
	struct lp_catalog_event event = { .sites = &(struct lp_catalog_site){ .recipes = &recipes }, .site_count = 1 };
	struct lp_fetched argument = { .bytes = { tape, size } };
	struct lp_value fields =
		lp_raw_hit_fields(&(struct lp_raw_hit){ &event, .arguments = &argument, .argument_count = 1 }, arena);
	struct lp_value copy = lp_value_copy(arena, fields.items);
	LP_SCOPED(lp_text) text = { 0 };

	assert_int_equal(lp_value_compare(&copy, fields.items), 0);
	lp_value_json(&text, NULL, &copy);
	text.size = 0;
	lp_value_text(&text, &copy);
	return lp_arena_strdup(arena, lp_text_string(&text));
}

static void a_tape_that_ends_early_is_cut(void **state)
{
	static const uint16_t tape[] = { MAP,  TEXT,   2,      'a' | 'b' << 8, LIST,	    RUN, 6,
					 1,    0xfffe, 3,      LP_TOKEN_END,   TEXT,	    2,	 'c' | 'd' << 8,
					 WIDE, 4,      0xd83e, 0xdd5d,	       LP_TOKEN_END };
	LP_SCOPED(lp_arena) arena = { 0 };

	assert_string_equal(text_of(&arena, tape, sizeof(tape)),
			    "{\"ab\": [1, -2, ...], \"cd\": \"\xf0\x9f\xa5\x9d\"}");
	for (size_t size = sizeof(*tape); size < sizeof(tape); size++) {
		const char *text = text_of(&arena, tape, size);

		assert_string_equal(text + strlen(text) - strlen("...}"), "...}");
	}
}

static void a_broken_container_shows_none_of_its_elements(void **state)
{
	static const uint16_t tape[] = { LIST,	  NUMBER,	    1,		 LIST, NUMBER, 2, LP_TOKEN_BROKEN,
					 FAILURE, LP_TOKEN_NOTHING, LP_TOKEN_CUT };
	LP_SCOPED(lp_arena) arena = { 0 };

	assert_string_equal(text_of(&arena, tape, sizeof(tape)), "[1, <bad>, null, ...]");
}

static void any_tape_gives_a_value(void **state)
{
	uint64_t seed = 1;
	uint16_t tape[600];

	for (int round = 0; round < 3000; round++) {
		LP_SCOPED(lp_arena) arena = { 0 };

		for (size_t i = 0; i < LP_COUNT(tape); i++)
			tape[i] = round < LABEL_END ? (uint64_t)round : next_random(&seed) % (LABEL_END + round % 2);
		assert_true(text_of(&arena, tape, sizeof(tape) - round % 64)[0]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_tape_that_ends_early_is_cut),
		cmocka_unit_test(a_broken_container_shows_none_of_its_elements),
		cmocka_unit_test(any_tape_gives_a_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
