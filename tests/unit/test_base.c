#include "unit.h"

#include "internal/base/duration.h"
#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/base/map.h"

#include <math.h>

static void the_map_agrees_with_an_array(void **state)
{
	enum { KEYS = 5000 };
	LP_SCOPED(lp_map) map = LP_MAP_OF(uint64_t);
	uint64_t counts[KEYS] = { 0 }, seed = 1;

	for (int i = 0; i < 2 * KEYS; i++) {
		uint32_t key = next_random(&seed) % KEYS;
		bool added;
		uint64_t *count = lp_map_insert(&map, &key, sizeof(key), &added);

		assert_int_equal(added, counts[key] == 0);
		assert_memory_equal(lp_map_key(&map, count, NULL), &key, sizeof(key));
		++*count;
		counts[key]++;
	}
	for (uint32_t key = 0; key < KEYS; key++) {
		const uint64_t *count = lp_map_find(&map, &key, sizeof(key));

		assert_int_equal(count ? *count : 0, counts[key]);
	}
}

static void numbers_read_back_as_written(void **state)
{
	LP_SCOPED(lp_text) text = { 0 };
	uint64_t seed = 2;

	for (int i = 0; i < 1000; i++) {
		int64_t number = (int64_t)next_random(&seed) >> (i % 64);

		text.size = 0;
		lp_write_uleb(&text, number);
		lp_write_sleb(&text, number);
		struct lp_cursor cursor = { .rest = { (const uint8_t *)text.data, text.size } };

		assert_int_equal(lp_read_uleb(&cursor), number);
		assert_int_equal(lp_read_sleb(&cursor), number);
		assert_false(cursor.overrun);
		assert_int_equal(lp_read_u32(&cursor), 0);
		assert_true(cursor.overrun);
	}
}

static void digits_are_those_of_printf(void **state)
{
	for (uint64_t base = 2; base <= 10; base += 8) {
		for (uint64_t power = 1, next; power; power = __builtin_mul_overflow(power, base, &next) ? 0 : next) {
			const uint64_t numbers[] = { power - 1, power, -power };

			for (size_t i = 0; i < LP_COUNT(numbers); i++) {
				LP_SCOPED(lp_text) text = { 0 };
				LP_SCOPED_FREE char *expected = lp_format("%lu%lx", numbers[i], numbers[i]);

				lp_text_unsigned(&text, numbers[i]);
				lp_text_hex(&text, numbers[i]);
				assert_string_equal(lp_text_string(&text), expected);
			}
		}
	}
}

static void hostile_bytes_stay_text(void **state)
{
	static const struct {
		const char *bytes, *terminal, *json;
	} cases[] = {
		{ "caf\xc3\xa9", "caf\xc3\xa9", "\"caf\xc3\xa9\"" },
		{ "a\"b\\", "a\"b\\", "\"a\\\"b\\\\\"" },
		{ "\033[2J\n", "\\x1b[2J\\n", "\"\\u001b[2J\\n\"" },
		{ "\xc2\x9b", "\\xc2\\x9b", "\"\\u009b\"" },
		{ "\xff\xc3", "\\xff\\xc3", "\"\\ufffd\\ufffd\"" },
		{ "\xc0\xaf", "\\xc0\\xaf", "\"\\ufffd\\ufffd\"" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\"\\ufffd\\ufffd\\ufffd\"" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_text) terminal = { 0 }, json = { 0 };

		lp_text_safe(&terminal, cases[i].bytes);
		lp_json_string(&json, NULL, cases[i].bytes);
		assert_string_equal(lp_text_string(&terminal), cases[i].terminal);
		assert_string_equal(lp_text_string(&json), cases[i].json);
	}
}

static void json_has_its_commas_and_whole_numbers(void **state)
{
	LP_SCOPED(lp_text) out = { 0 };

	lp_json_open_object(&out, NULL);
	lp_json_signed(&out, "min", INT64_MIN);
	lp_json_open_array(&out, "list");
	lp_json_unsigned(&out, NULL, UINT64_MAX);
	lp_json_double(&out, NULL, 0.1);
	lp_json_double(&out, NULL, -INFINITY);
	lp_json_close_array(&out);
	lp_json_address(&out, "at", 0x1f);
	lp_json_close_object(&out);
	assert_string_equal(
		lp_text_string(&out),
		"{\"min\":-9223372036854775808,\"list\":[18446744073709551615,0.1,\"-inf\"],\"at\":\"0x1f\"}");
}

static void durations_have_units(void **state)
{
	static const struct {
		const char *text;
		uint64_t nanoseconds; /* 0 if it is refused */
	} cases[] = { { "7ns", 7 },	      { "1.5us", 1500 },       { "20ms", 20000000 }, { "0.1s", 100000000 },
		      { "2m", 120000000000 }, { "1h", 3600000000000 }, { "5", 0 },	     { "s", 0 },
		      { "-1s", 0 },	      { "1,5s", 0 },	       { "nans", 0 },	     { "infs", 0 },
		      { "99999999h", 0 } };

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		uint64_t nanoseconds = 0;
		LP_SCOPED(lp_error) *err = lp_parse_duration(cases[i].text, NULL, &nanoseconds);

		if (nanoseconds != cases[i].nanoseconds || !err != !!nanoseconds)
			fail_msg("'%s' gave %lu", cases[i].text, nanoseconds);
	}
	uint64_t bare = 0;

	assert_ok(lp_parse_duration("2.5", "us", &bare));
	assert_int_equal(bare, 2500);
}

static void sorting_by_keys_keeps_ties_in_order(void **state)
{
	LP_SCOPED_FREE LP_VECTOR(unsigned int) numbers = { 0 };

	LP_SORT_BY(number, &numbers, *number);
	assert_null(LP_FIND(number, &numbers, true));
	for (unsigned int i = 0; i < 12; i++)
		LP_PUSH(&numbers, i);
	LP_SORT_BY(number, &numbers, *number % 2, ~(*number % 3));
	assert_memory_equal(numbers.items, ((unsigned int[]){ 2, 8, 4, 10, 0, 6, 5, 11, 1, 7, 3, 9 }), sizeof(int[12]));
	assert_ptr_equal(LP_FIND(number, &numbers, *number > 8), &numbers.items[3]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_map_agrees_with_an_array), cmocka_unit_test(sorting_by_keys_keeps_ties_in_order),
		cmocka_unit_test(numbers_read_back_as_written), cmocka_unit_test(digits_are_those_of_printf),
		cmocka_unit_test(hostile_bytes_stay_text),	cmocka_unit_test(json_has_its_commas_and_whole_numbers),
		cmocka_unit_test(durations_have_units),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
