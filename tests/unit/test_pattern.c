/* The automata that BPF matches strings with, against fnmatch() and strcmp(). */
#include "unit.h"

#include "../../probe/backend/bpf/pattern.h"
#include "internal/base/text.h"

#include <fnmatch.h>

static bool accepts(const struct lp_automaton *automaton, uint32_t state, const char *string)
{
	while (state >= LP_FIRST_LIVE_STATE)
		state = automaton->items[state].next[(unsigned char)*string++];
	return state == LP_STATE_MATCH;
}

static const char *random_text(struct lp_text *text, uint64_t *seed, const char *const *parts, size_t count)
{
	text->size = 0;
	for (uint64_t length = next_random(seed) % 6; length; length--)
		lp_text_add(text, parts[next_random(seed) % count]);
	return lp_text_string(text);
}

static void random_patterns_match_as_in_libc(void **state)
{
	static const char *const items[] = { "a", "b", "*", "*", "?", "[ab]", "[!a]", "[]a]", "\\*", "[[:digit:]b]" };
	static const char *const bytes[] = { "a", "a", "b", "b", "*", "]", "7", "\xe9" };
	LP_SCOPED(lp_text) pattern_text = { 0 }, string_text = { 0 };
	uint64_t seed = 1, matches = 0;

	for (int round = 0; round < 500; round++) {
		LP_SCOPED_FREE struct lp_automaton automaton = { 0 };
		const char *pattern = random_text(&pattern_text, &seed, items, LP_COUNT(items));
		uint32_t glob, literal;

		assert_ok(lp_automaton_add(&automaton, pattern, true, &glob));
		assert_ok(lp_automaton_add(&automaton, pattern, false, &literal));
		assert_true(accepts(&automaton, literal, pattern));
		for (int i = 0; i < 100; i++) {
			const char *string = random_text(&string_text, &seed, bytes, LP_COUNT(bytes));
			bool expected = fnmatch(pattern, string, 0) == 0;

			matches += expected;
			if (accepts(&automaton, glob, string) != expected ||
			    accepts(&automaton, literal, string) != (strcmp(pattern, string) == 0))
				fail_msg("'%s' on '%s'", pattern, string);
		}
	}
	assert_true(matches > 1000);
}

static void a_pattern_with_too_many_states_is_refused(void **state)
{
	LP_SCOPED_FREE struct lp_automaton automaton = { 0 };
	uint32_t start;
	LP_SCOPED(lp_error) *err = lp_automaton_add(&automaton, "*a????????????????????", true, &start);

	assert_true(err && err->cause == LP_LIMIT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_patterns_match_as_in_libc),
		cmocka_unit_test(a_pattern_with_too_many_states_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
