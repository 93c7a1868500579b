/* The parts of the report that are easier to pin here than through a capture. */
#include "unit.h"

#include "../../report/output/views.h"
#include "internal/report/commonest.h"

static void add_number(struct lp_commonest *commonest, uint64_t number)
{
	lp_commonest_add(commonest, &(struct lp_value){ .kind = LP_VALUE_UNSIGNED, .unsigned_number = number });
}

static void commonest_counts_are_exact_or_say_that_they_are_not(void **state)
{
	enum { LIMIT = 32, RANGE = 5000, HITS = 20000, EARLY = 7, LATE = 4000 };
	struct lp_commonest commonest = { .limit = LIMIT };
	uint64_t truth[RANGE] = { 0 }, seed = 1;

	for (size_t i = 0; i < HITS; i++) {
		uint64_t number = next_random(&seed) % RANGE;

		if (i % 4 == 0)
			number = EARLY;
		else if (i % 4 == 1 && i > HITS / 2)
			number = LATE;
		truth[number]++;
		add_number(&commonest, number);
	}
	struct lp_value_counts sorted = lp_commonest_sort(&commonest);

	assert_in_range(sorted.count, 2, LIMIT);
	assert_true(sorted.items[0]->value.unsigned_number == EARLY && sorted.items[0]->is_exact);
	assert_true(sorted.items[1]->value.unsigned_number == LATE && !sorted.items[1]->is_exact);
	for (size_t i = 0; i < sorted.count; i++) {
		uint64_t real = truth[sorted.items[i]->value.unsigned_number];

		assert_in_range(sorted.items[i]->count, sorted.items[i]->is_exact ? real : 1, real);
	}
	lp_commonest_release(&commonest);
}

/* A letter is a branch, newest first; 0 is an entry that the hardware left empty. */
static void spell_history(struct lp_text *out, const char *letters)
{
	struct lp_location locations[128] = { 0 };
	struct lp_branch branches[32];
	struct lp_branch_history history = { 0 };
	size_t count = strlen(letters);

	for (size_t i = 0; i < count; i++) {
		uint64_t address = letters[i] == '0' ? 0 : letters[i];

		branches[i] = (struct lp_branch){ .from = &locations[address], .raw.runtime_from = address };
	}
	lp_branch_history_read(&history, (struct lp_branches){ branches, count }, (struct lp_stack){ 0 });
	for (size_t i = 0; i < history.branches.count; i++) {
		if (history.branches.items[i].loops)
			lp_text_unsigned(out, history.branches.items[i].iterations);
		lp_text_char(out, (char)(history.locations.items[2 * i + 1] - locations));
	}
	lp_branch_history_release(&history);
}

static void a_loop_is_shown_once_with_its_count(void **state)
{
	static const struct {
		const char *branches, *shown;
	} cases[] = {
		{ "abc", "abc" },      { "aaab", "3ab" },      { "xababab", "x3ab" }, { "abcabcab", "2abcab" },
		{ "aabbba", "2a3ba" }, { "abacab", "abacab" }, { "ab000", "ab" },     { "", "" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_text) shown = { 0 };

		spell_history(&shown, cases[i].branches);
		assert_string_equal(lp_text_string(&shown), cases[i].shown);
	}
}

static void percentages_keep_up_to_six_decimals(void **state)
{
	static const struct {
		double percent;
		const char *json;
	} cases[] = {
		{ 0, "0.0" },	  { 12.5, "12.5" },   { 100.0 / 3, "33.333333" },  { 99.9999999, "100.0" },
		{ -50, "-50.0" }, { 0.001, "0.001" }, { 1e12, "1000000000000.0" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_text) out = { 0 };

		lp_json_percent(&out, NULL, cases[i].percent);
		assert_string_equal(lp_text_string(&out), cases[i].json);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commonest_counts_are_exact_or_say_that_they_are_not),
		cmocka_unit_test(a_loop_is_shown_once_with_its_count),
		cmocka_unit_test(percentages_keep_up_to_six_decimals),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
