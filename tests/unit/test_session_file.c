/* The syntax of session files. */
#include "unit.h"

#include "internal/session/file.h"

static struct lp_error *parse(const char *text, const char *setting, struct lp_session_file *file)
{
	return lp_session_file_parse("a/s.probes", (struct lp_bytes){ (const uint8_t *)text, strlen(text) },
				     &(struct lp_strings){ &setting, setting != NULL, 1 }, file);
}

static void every_way_of_saving_reads_the_same(void **state)
{
	static const char *const texts[] = {
		"target /bin/x\nprobe g=f:2 n if s == \"a #b\"\nrun x 'a b' c\nexpect g.count > 0\n",
		"\xef\xbb\xbftarget /bin/x\r\nprobe g=f:2 n if s == \"a #b\"\r\nrun x 'a b' c\r\nexpect g.count > 0",
		"target\u00a0/bin/x\rprobe g=f:2\u00a0n if s == \"a #b\"\rrun x \"a b\" c\rexpect g.count > 0\r",
		"\ttarget\t/bin/x \t\n probe\tg=f:2\tn if s == \"a #b\" # why\nrun\tx\ta\\ b  c\nexpect g.count\t> 0\t#\n\n#end",
	};

	for (size_t i = 0; i < LP_COUNT(texts); i++) {
		LP_SCOPED(lp_session_file) file = { 0 };

		assert_ok(parse(texts[i], NULL, &file));
		assert_string_equal(file.probes.items[0].request.target.path, "/bin/x");
		assert_string_equal(file.probes.items[0].request.text, "g=f:2 n if s == \"a #b\"");
		assert_string_equal(file.options.scope.command[1], "a b");
		assert_null(file.options.scope.command[3]);
		assert_string_equal(file.expectations.items[0].place.at, "g.count > 0");
		assert_int_equal(file.expectations.items[0].place.statement->line, 4);
	}
}

static void the_command_line_wins_over_set(void **state)
{
	LP_SCOPED(lp_session_file) file = { 0 };

	assert_ok(parse("set a 1\nset b two ${a}\nprobe f $params\nrun ${here}/x ${b} '$${a}'", "a=9", &file));
	char *const *command = file.options.scope.command;

	assert_string_equal(command[0], "a/x");
	assert_string_equal(command[1], "two");
	assert_string_equal(command[2], "9");
	assert_string_equal(command[3], "${a}");
}

static void a_misspelt_setting_is_refused(void **state)
{
	LP_SCOPED(lp_session_file) file = { 0 };
	LP_SCOPED(lp_error) *err = parse("set limit 1\nprobe f", "limt=2", &file);

	assert_non_null(err);
	assert_non_null(strstr(err->message, "no variable 'limt'"));
}

static void errors_give_line_and_column(void **state)
{
	static const struct {
		const char *line;
		size_t column;
		const char *words;
	} cases[] = {
		{ "  prob f", 3, "not a statement" },
		{ "probe g=f", 7, "already given on line 1" },
		{ "probe ${long} a->", 18, "" },
		{ "run x ${y}", 7, "has no value" },
		{ "run x 'a", 7, "never closed" },
		{ "run x > out", 7, "no shell" },
		{ "run", 4, "expected a command" },
		{ "target a b", 10, "end of the line" },
		{ "pid 12 x", 8, "not a process id" },
		{ "for 5", 5, "not a length of time" },
		{ "span t g", 9, "the probe that ends it" },
		{ "expect g.count = 1", 16, "expected one of" },
		{ "expect g > 1", 8, "not something to measure" },
		{ "expect g.count > 1,000", 19, "not a unit" },
		{ "expect s.p99 < 2 500ms", 18, "not a unit" },
		{ "expect s.p99 < 1.5.5ms", 19, "not a unit" },
		{ "expect g.count > 5ms", 18, "one side is a time" },
		{ "expect s.p99 < 20", 16, "one side is a time" },
		{ "expect s.p101 < 2s", 8, "no such statistic" },
		{ "expect g.max < 2", 8, "needs a field" },
		{ "expect g.n + 1 < 2", 8, "expected a statistic" },
		{ "expect g.n < \"a\"", 14, "every value" },
		{ "expect baseline > 1", 8, "right side" },
		{ "expect g.count < 10%", 18, "percentage" },
		{ "expect (g.count < 1", 8, "never closed" },
		{ "expect g.count < 1e99999", 18, "too large" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED_FREE char *text =
			lp_format("probe g=f n\r\nspan s g g\nset long a_long_function_name\n%s\n", cases[i].line);
		LP_SCOPED_FREE char *start = lp_format("a/s.probes:4:%zu: ", cases[i].column);
		LP_SCOPED(lp_session_file) file = { 0 };
		LP_SCOPED(lp_error) *err = parse(text, NULL, &file);

		if (!err || strncmp(err->message, start, strlen(start)) != 0 || !strstr(err->message, cases[i].words) ||
		    strcmp(err->subject, cases[i].line) != 0)
			fail_msg("'%s': %s", cases[i].line, err ? err->message : "was accepted");
	}
}

static void input_past_a_limit_is_refused(void **state)
{
	static const struct {
		const char *start, *repeated;
		size_t times;
		const char *words;
	} cases[] = {
		{ "run ", "x", LP_MAX_SESSION_LINE, "longer than the limit" },
		{ "set a xx\n", "set a ${a}${a}\n", 60, "longer than the limit" },
		{ "set a xxxxxxxxxxxxxxxx\nset a ${a}${a}${a}${a}${a}${a}\n", "report ${a}${a}${a}${a}\n", 4000,
		  "the file is longer" },
		{ "expect ", "(", 5000, "terms" },
		{ "", "stacks\n", LP_MAX_SESSION_STATEMENTS + 1, "statements" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_text) text = { 0 };
		LP_SCOPED(lp_session_file) file = { 0 };

		lp_text_add(&text, cases[i].start);
		for (size_t n = 0; n < cases[i].times; n++)
			lp_text_add(&text, cases[i].repeated);
		LP_SCOPED(lp_error) *err = parse(lp_text_string(&text), NULL, &file);

		if (!err || !strstr(err->message, cases[i].words))
			fail_msg("'%s': %s", cases[i].repeated, err ? err->message : "was accepted");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_way_of_saving_reads_the_same), cmocka_unit_test(the_command_line_wins_over_set),
		cmocka_unit_test(a_misspelt_setting_is_refused),      cmocka_unit_test(errors_give_line_and_column),
		cmocka_unit_test(input_past_a_limit_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
