/* Terms, recipes, the catalog's encoding, pairing, and the printed forms of values. */
#include "unit.h"

#include "internal/dwarf/catalog.h"
#include "internal/dwarf/recipe.h"
#include "internal/report/calls.h"

#include <math.h>

/* One probe with one site, whose fields are given. */
struct fixture {
	struct lp_recipes recipes;
	struct lp_catalog_site site;
	struct lp_catalog_event event;
};

static const struct lp_catalog_probe probe = { .name = "p", .spec = "f x", .path = "/bin/f" };

static void set_up(struct fixture *fixture, struct lp_recipe *field)
{
	fixture->recipes = (struct lp_recipes){ .fields = { .kind = LP_VALUE_STRUCT, .items = field, .count = 1 } };
	fixture->site = (struct lp_catalog_site){ .kind = LP_SITE_LINE, .recipes = &fixture->recipes };
	fixture->event = (struct lp_catalog_event){
		.group = "g", .name = "e", .probe = &probe, .sites = &fixture->site, .site_count = 1
	};
}

static const struct lp_term *argument(struct lp_arena *arena, size_t index, enum lp_moment moment)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_FETCHED, .number = index, .moment = moment });
}

/* A random term, and beside it the number that C's own operators give. */
static const struct lp_term *random_term(struct lp_arena *arena, uint64_t *seed, const struct lp_fetched *arguments,
					 unsigned int depth, uint64_t *ret)
{
	static const uint64_t constants[] = { 0, 1, 7, 8, 0xff, 0xffff, 0xffffffff, 1ULL << 63, -8, -1 };
	uint64_t choice = next_random(seed), a, b;
	unsigned int bits = 1 + (choice >> 8) % 64;

	if (!depth && choice % 3) {
		*ret = arguments[bits % 2].number;
		return argument(arena, bits % 2, LP_NOW);
	}
	if (!depth)
		return lp_term_constant(arena, *ret = constants[bits % LP_COUNT(constants)]);

	const struct lp_term *x = random_term(arena, seed, arguments, depth - 1, &a);
	const struct lp_term *y = random_term(arena, seed, arguments, (choice >> 16) % depth, &b);
	const struct {
		enum lp_term_kind kind;
		uint64_t result;
	} operators[] = {
		{ LP_TERM_ADD, a + b },	     { LP_TERM_SUBTRACT, a - b },
		{ LP_TERM_MULTIPLY, a * b }, { LP_TERM_BIT_AND, a & b },
		{ LP_TERM_BIT_XOR, a ^ b },  { LP_TERM_LESS_SIGNED, (int64_t)a < (int64_t)b },
		{ LP_TERM_AND, a && b },     { LP_TERM_OR, a || b },
		{ LP_TERM_EQUAL, a == b },   { LP_TERM_SHIFT_RIGHT_UNSIGNED, b < 64 ? a >> b : 0 },
	};
	size_t which = choice % (LP_COUNT(operators) + 4);

	if (which < LP_COUNT(operators)) {
		*ret = operators[which].result;
		return lp_term_binary(arena, operators[which].kind, x, y);
	}
	*ret = which % 2 ? (uint64_t)((int64_t)(a << (64 - bits)) >> (64 - bits)) : a << (64 - bits) >> (64 - bits);
	return lp_term_extend(arena, x, bits, which % 2);
}

static void folding_and_encoding_keep_a_terms_value(void **state)
{
	for (uint64_t seed = 1, round = 0; round < 5000; round++) {
		LP_SCOPED(lp_arena) arena = { 0 };
		LP_SCOPED(lp_catalog) written = { 0 };
		LP_SCOPED(lp_catalog) read = { 0 };
		LP_SCOPED(lp_text) bytes = { 0 };
		struct lp_fetched arguments[] = { { .number = next_random(&seed) }, { .number = round % 70 } };
		uint64_t expected;
		struct lp_recipe field = { .kind = LP_VALUE_UNSIGNED,
					   .name = "x",
					   .term = random_term(&arena, &seed, arguments, 5, &expected) };
		struct fixture fixture;

		set_up(&fixture, &field);
		LP_PUSH(&written.events, &fixture.event);
		lp_catalog_encode(&written, &bytes);
		assert_ok(lp_catalog_decode((struct lp_bytes){ (uint8_t *)bytes.data, bytes.size }, &read));

		struct lp_raw_hit hit = { lp_catalog_find(&read, "g", "e"), .arguments = arguments,
					  .argument_count = 2 };
		struct lp_value value = lp_raw_hit_fields(&hit, &arena).items[0];

		if (value.kind != LP_VALUE_UNSIGNED || value.unsigned_number != expected)
			fail_msg("round %d", (int)round);
	}
}

/* Written from Documentation/internals/formats.md. Every later release must read it. */
/* clang-format off */
static const uint8_t version_1[] = {
	1,
	0, 1, 'x',				/* string 1 */
	0, 2, 'O', 'N',				/* string 2 */
	1, 9, 7, 0, 0, 0, 0, 0, 0, 0, 0,	/* term 1: argument 0 */
	1, 9, 1, 0, 0, 0, 5, 0, 0, 0, 0,	/* term 2: the constant 5 */
	1, 9, 9, 0, 0, 0, 0, 0, 1, 2, 0,	/* term 3: their sum */
	2, 3, 1, 2, 7,				/* enumerators: ON is 7 */
	99, 2, 0xff, 0xff,			/* an entry from the future */
	3, 10, 6, 1, 0, 4, 3, 0, 0, 1, 0, 42,	/* recipe 1: the enum x, and a byte from the future */
	3, 10, 10, 0, 0, 0, 0, 0, 0, 0, 1, 1,	/* recipe 2: a struct of that */
	4, 7, 1, 1, 1, 0, 0, 1, 1,		/* the probe */
	5, 15, 1, 2, 1, 0, 0, 1,		/* the event x/ON, with one site */
		1, 16, 0, 2, 0, 0, 0, 0, 0,
};
/* clang-format on */

static void the_first_version_stays_readable(void **state)
{
	LP_SCOPED(lp_catalog) catalog = { 0 };
	LP_SCOPED(lp_arena) arena = { 0 };
	LP_SCOPED(lp_text) json = { 0 };

	assert_ok(lp_catalog_decode((struct lp_bytes){ version_1, sizeof(version_1) }, &catalog));
	for (uint64_t number = 2; number <= 3; number++) {
		struct lp_raw_hit hit = { lp_catalog_find(&catalog, "x", "ON"),
					  .arguments = &(struct lp_fetched){ .number = number }, .argument_count = 1 };
		struct lp_value fields = lp_raw_hit_fields(&hit, &arena);

		lp_value_json(&json, NULL, &fields);
	}
	assert_string_equal(lp_text_string(&json), "{\"x\":\"ON\"},{\"x\":8}");
}

static void a_catalog_cut_short_has_no_event(void **state)
{
	for (size_t size = 0; size < sizeof(version_1); size++) {
		LP_SCOPED(lp_catalog) catalog = { 0 };
		LP_SCOPED(lp_error) *err = lp_catalog_decode((struct lp_bytes){ version_1, size }, &catalog);

		assert_true(!err || err->cause == LP_CORRUPT);
		assert_int_equal(catalog.events.count, 0);
	}
}

static void a_catalog_with_too_many_parts_is_refused(void **state)
{
	enum { ITEMS = 4096, STRUCTS = 1100 };
	static const uint8_t head[] = { LP_VALUE_STRUCT, 0, 0, 0, 0, 0, 0, 0, 0x80, ITEMS >> 7 };
	LP_SCOPED(lp_catalog) catalog = { 0 };
	LP_SCOPED(lp_text) bytes = { 0 };

	lp_text_bytes(&bytes, version_1, sizeof(version_1));
	for (int i = 0; i < STRUCTS; i++) {
		lp_write_uleb(&bytes, 3); /* a recipe, whose items are all recipe 1 */
		lp_write_uleb(&bytes, sizeof(head) + ITEMS);
		lp_text_bytes(&bytes, head, sizeof(head));
		lp_text_repeat(&bytes, 1, ITEMS);
	}

	LP_SCOPED(lp_error) *err = lp_catalog_decode((struct lp_bytes){ (uint8_t *)bytes.data, bytes.size }, &catalog);

	assert_true(err && err->cause == LP_LIMIT);
}

static void a_string_that_starts_past_its_fetch_is_unavailable(void **state)
{
	LP_SCOPED(lp_arena) arena = { 0 };
	struct lp_recipe field = { .kind = LP_VALUE_STRING,
				   .name = "x",
				   .term = lp_term_new(&arena,
						       (struct lp_term){ .kind = LP_TERM_FETCHED, .offset = 2 }),
				   .extra = lp_term_constant(&arena, 1) };
	struct lp_fetched two_bytes = { .bytes = { (const uint8_t *)"ab", 2 } };
	struct fixture fixture;

	set_up(&fixture, &field);

	struct lp_raw_hit hit = { &fixture.event, .arguments = &two_bytes, .argument_count = 1 };

	assert_string_equal(lp_raw_hit_fields(&hit, &arena).items[0].text, "the hit does not fit its recipe");
}

enum step_kind { ENTER, LINE, RETURN, THREAD_ENDS, LOSS };

static void hits_pair_with_the_entry_of_their_own_call(void **state)
{
	enum { NONE = -1 };
	static const struct {
		enum step_kind kind;
		uint32_t tid;
		uint64_t frame;
		int value; /* that is passed, or expected; for a loss, the gap's step */
	} steps[] = {
		{ LINE, 1, 900, NONE },				  /* it began before the probe did */
		{ ENTER, 1, 900, 10 },	  { ENTER, 1, 800, 11 },  /* recursion */
		{ ENTER, 2, 900, 20 },	  { LINE, 1, 900, 10 },	  /* another thread; a longjmp */
		{ LINE, 1, 800, 11 },				  /* or was it a coroutine */
		{ ENTER, 1, 800, 12 },	  { RETURN, 1, 800, 12 }, /* a new call in the same frame */
		{ RETURN, 1, 800, NONE }, { THREAD_ENDS, 2, 0, 0 }, { LINE, 2, 900, NONE }, { ENTER, 2, 900, 21 },
		{ LINE, 2, 900, 21 }, /* its id is used again */
		{ LOSS, 0, 0, 0 },	  { LINE, 1, 900, NONE },   { LOSS, 0, 0, 1 },	    { ENTER, 1, 900, 30 },
		{ LINE, 1, 900, NONE }, /* another CPU is losing hits */
		{ LOSS, 0, 0, -1 },	  { LINE, 1, 900, NONE },   { ENTER, 1, 900, 31 },  { LINE, 1, 900, 31 },
	};
	LP_SCOPED(lp_arena) arena = { 0 };
	LP_SCOPED(lp_calls) *calls = lp_calls_new(0);
	struct lp_recipe field = { .kind = LP_VALUE_SIGNED, .name = "x", .term = argument(&arena, 1, LP_ON_ENTRY) };
	struct fixture fixtures[RETURN + 1];

	for (size_t i = 0; i < LP_COUNT(fixtures); i++) {
		set_up(&fixtures[i], &field);
		fixtures[i].recipes.pair = 1;
		fixtures[i].recipes.frame = argument(&arena, 0, LP_NOW);
	}
	fixtures[ENTER].event.is_helper = true;
	fixtures[RETURN].site.kind = LP_SITE_RETURN;
	for (size_t i = 0; i < LP_COUNT(steps); i++) {
		if (steps[i].kind == THREAD_ENDS)
			lp_calls_end_thread(calls, steps[i].tid);
		if (steps[i].kind == LOSS)
			lp_calls_take_loss(calls, &(struct lp_loss){ .gap_step = steps[i].value });
		if (steps[i].kind > RETURN)
			continue;

		struct lp_fetched arguments[] = { { .number = steps[i].frame }, { .number = steps[i].value } };
		struct lp_raw_hit hit = { &fixtures[steps[i].kind].event, .arguments = arguments,
					  .argument_count = steps[i].kind == ENTER ? 2 : 1 };

		lp_calls_take_sample(calls, &(struct lp_origin){ .tid = steps[i].tid }, &hit);

		struct lp_value value = lp_raw_hit_fields(&hit, &arena).items[0];

		if (steps[i].kind != ENTER &&
		    (value.kind == LP_VALUE_SIGNED ? value.signed_number : NONE) != steps[i].value)
			fail_msg("step %zu", i);
	}
}

static const struct lp_value members[] = { { LP_VALUE_BOOL, .name = "a\033", .unsigned_number = 1 },
					   { LP_VALUE_UNAVAILABLE, .name = "b", .text = "gone", .length = 4 } };

/* In ascending order. */
static const struct {
	struct lp_value value;
	const char *text, *json;
} samples[] = {
	{ { LP_VALUE_SIGNED, .signed_number = INT64_MIN }, "-9223372036854775808", "-9223372036854775808" },
	{ { LP_VALUE_ENUM, .is_signed = true, .signed_number = -2, .text = "BLUE", .length = 4 }, "BLUE", "\"BLUE\"" },
	{ { LP_VALUE_FLOAT, .is_single = true, .real = 0.1f }, "0.1", "0.1" },
	{ { LP_VALUE_CHAR, .signed_number = '\n' }, "10", "10" },
	{ { LP_VALUE_CHAR, .signed_number = 'A' }, "'A'", "65" },
	{ { LP_VALUE_UNSIGNED, .is_hex = true, .unsigned_number = 255 }, "0xff", "255" },
	{ { LP_VALUE_POINTER, .unsigned_number = UINT64_MAX - 1 }, "0xfffffffffffffffe", "\"0xfffffffffffffffe\"" },
	{ { LP_VALUE_UNSIGNED, .unsigned_number = UINT64_MAX }, "18446744073709551615", "18446744073709551615" },
	{ { LP_VALUE_FLOAT, .real = NAN }, "nan", "\"nan\"" },
	{ { LP_VALUE_STRING, .text = "ab", .length = 1 }, "\"a\"", "\"a\"" },
	{ { LP_VALUE_STRING, .is_cut = true, .text = "a", .length = 1 }, "\"a\"...", "\"a...\"" },
	{ { LP_VALUE_ARRAY, .is_cut = true, .items = members, .length = 1 }, "[true, ...]", "[true]" },
	{ { LP_VALUE_STRUCT, .items = members, .length = 2 },
	  "{a\\x1b=true, b=<gone>}",
	  "{\"a\\u001b\":true,\"b\":null}" },
	{ { LP_VALUE_UNAVAILABLE, .text = "gone", .length = 4 }, "<gone>", "null" },
};

static void copies_of_values_print_as_text_and_json(void **state)
{
	for (size_t i = 0; i < LP_COUNT(samples); i++) {
		LP_SCOPED(lp_arena) arena = { 0 };
		LP_SCOPED(lp_text) text = { 0 };
		LP_SCOPED(lp_text) json = { 0 };
		struct lp_value copy = lp_value_copy(&arena, &samples[i].value);

		lp_value_text(&text, &copy);
		lp_value_json(&json, NULL, &copy);
		assert_string_equal(lp_text_string(&text), samples[i].text);
		assert_string_equal(lp_text_string(&json), samples[i].json);
	}
}

static void order_and_keys_agree(void **state)
{
	for (size_t i = 0; i < LP_COUNT(samples); i++) {
		for (size_t j = 0; j < LP_COUNT(samples); j++) {
			LP_SCOPED(lp_text) a = { 0 };
			LP_SCOPED(lp_text) b = { 0 };

			lp_value_key(&a, &samples[i].value);
			lp_value_key(&b, &samples[j].value);
			if (LP_COMPARE(lp_value_compare(&samples[i].value, &samples[j].value), 0) != LP_COMPARE(i, j) ||
			    (a.size == b.size && memcmp(a.data, b.data, a.size) == 0) != (i == j))
				fail_msg("%s and %s", samples[i].text, samples[j].text);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(folding_and_encoding_keep_a_terms_value),
		cmocka_unit_test(the_first_version_stays_readable),
		cmocka_unit_test(a_catalog_cut_short_has_no_event),
		cmocka_unit_test(a_catalog_with_too_many_parts_is_refused),
		cmocka_unit_test(a_string_that_starts_past_its_fetch_is_unavailable),
		cmocka_unit_test(hits_pair_with_the_entry_of_their_own_call),
		cmocka_unit_test(copies_of_values_print_as_text_and_json),
		cmocka_unit_test(order_and_keys_agree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
