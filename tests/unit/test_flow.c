/* Flow networks against their definition, and the flow that the statements of a function's source allow. */
#include "unit.h"

#include "../../probe/flow/network.h"

#include <string.h>

enum { ROUNDS = 300, MAX_JUNCTIONS = 12, MAX_LINES = 64 };

static void each_junction_balances_and_shares_add_up(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		LP_SCOPED(lp_network) network = { .junction_count = 1 + next_random(&seed) % MAX_JUNCTIONS };
		uint64_t surplus[MAX_JUNCTIONS] = { 0 };

		for (size_t count = next_random(&seed) % (2 * (size_t)MAX_JUNCTIONS); count--;) {
			uint32_t from = next_random(&seed) % network.junction_count;
			uint32_t to = next_random(&seed) % network.junction_count;

			LP_PUSH(&network, { from, to, next_random(&seed), false });
		}
		lp_network_balance(&network);
		LP_EACH(edge, &network) {
			uint64_t sum = 0;

			surplus[edge->from] -= edge->amount;
			surplus[edge->to] += edge->amount;
			for (const struct lp_flow_edge *later = edge + 1; later < network.items + network.count;
			     later++)
				sum += lp_network_share(&network, edge, later) * later->amount;
			assert_true(!edge->is_derived || sum == edge->amount);
		}
		for (size_t i = 0; i < MAX_JUNCTIONS; i++)
			assert_int_equal(surplus[i], 0);
	}
}

/* A line has no code if it starts with a blank. The syntax borrows the text. */
static bool parse(char *text, enum lp_language language, struct lp_syntax *syntax)
{
	const char *lines[MAX_LINES];
	bool has_code[MAX_LINES + 1];
	struct lp_source source = { .lines.items = lines };
	struct lp_macros macros = { .language = language };
	struct lp_lexed_file file;

	for (char *line; source.lines.count < MAX_LINES && (line = strsep(&text, "\n"));) {
		has_code[source.lines.count + 1] = !strchr(" #", *line);
		lines[source.lines.count++] = line;
	}
	lp_lex_file(&source, language, &file);

	struct lp_excerpt all = { &file, lp_token_from_line(&file, 1), lp_token_from_line(&file, UINT32_MAX),
				  has_code };

	lp_macros_add(&macros, &file);

	bool is_parsed = lp_parse_function(&all, &macros, syntax);

	lp_map_release(&macros.names);
	lp_lexed_file_release(&file);
	return is_parsed;
}

/* Whether the statements A and B get the same amount of a random flow; -1 if one is missing. */
static int must_run_alike(const struct lp_syntax *syntax)
{
	LP_SCOPED(lp_network) network = { .junction_count = syntax->junction_count };
	uint64_t seed = 1, difference = 0;
	size_t found = 0;

	LP_EACH(statement, syntax)
		LP_PUSH(&network, { .from = statement->from, .to = statement->to });
	LP_EACH(statement, syntax)
		if (statement->hides_jump)
			LP_PUSH(&network, { .from = statement->to, .to = LP_OUTSIDE });
	LP_EACH(step, &syntax->steps)
		if (!step->statement)
			LP_PUSH(&network, { .from = step->from, .to = step->to });
	LP_EACH(edge, &network)
		edge->amount = next_random(&seed);
	lp_network_balance(&network);
	LP_EACH(statement, syntax)
		if (lp_token_is(statement->first, "A B"))
			difference = network.items[statement - syntax->items].amount - difference, found++;
	return found == 2 ? !difference : -1;
}

static void statements_run_alike_just_if_nothing_parts_them(void **state)
{
	static const struct {
		enum lp_language language;
		bool are_alike;
		const char *text;
	} cases[] = {
		{ LP_LANGUAGE_C, true, "f() { A; if (c) x; else { y; } B; }" },
		{ LP_LANGUAGE_C, false, "f() { A; if (c) B; }" },
		{ LP_LANGUAGE_C, false, "f() { A; if (c) return; B; }" },
		{ LP_LANGUAGE_C, true, "f() { A; for (;c;) { if (d) break; if (e) continue; } B; }" },
		{ LP_LANGUAGE_C, false, "f() { do { A; if (d) continue; B; } while (c); }" },
		{ LP_LANGUAGE_C, true, "f() { A; switch (c) { case 1: x; default: break; } B; }" },
		{ LP_LANGUAGE_C, false, "f() { switch (c) { case 1: A; case 2: B; } }" },
		{ LP_LANGUAGE_C, true, "f() { A; if (c) goto out; x; out: B; }" },
		{ LP_LANGUAGE_C, false, "f() { again: A; if (c) goto again; B; }" },
		{ LP_LANGUAGE_C, true, "f() { A = \"\\\" return; }\"; /* return; */ x = '}'; // return;\nB; }" },
		{ LP_LANGUAGE_C, false, "f() { for_each(x) { A; } B; }" },
		{ LP_LANGUAGE_C, false, "f() { A = ({ if (c) return; 1; }); B; }" },
		{ LP_LANGUAGE_C, true, "f() { A;\n#if X\n if (c) {\n#else\nif (d) {\n#endif\n} B; }" },
		{ LP_LANGUAGE_C, false, "f() { A;\n#if X\n if (c) return;\n#endif\nB; }" },
		{ LP_LANGUAGE_C, true, "f() { A;\n#if 0\n it's {\n#endif\n#define X /* }\n*/ }\nB; }" },
		{ LP_LANGUAGE_C, false,
		  "#define N M\n#define M ({ if (c) goto out; 1; })\nf() { A; while (N) x; B; }" },
		{ LP_LANGUAGE_C, true, "#define M do { if (c) break; M; } while (0)\nf() { for (;c;) { A; M; B; } }" },
		{ LP_LANGUAGE_C, false, "#define M switch (c) { case 1: continue; }\nf() { for (;c;) { A; M; B; } }" },
		{ LP_LANGUAGE_CXX, true, "T::T() : a{ 1 }, b{ 2 } { A = R\"x(\" })x\"; n = 1'000; B; }" },
		{ LP_LANGUAGE_CXX, false, "f() { try { A; } catch (...) { } B; }" },
		{ LP_LANGUAGE_GO, true, "func f() {\nA = `\n}`\nfor _, x := range []int{1} {\ny++\n}\nB++\n}" },
		{ LP_LANGUAGE_GO, true, "func f() {\nswitch c {\ncase 1:\nx++\ncase 2:\nA++\nB++\n}\n}" },
		{ LP_LANGUAGE_GO, false, "func f() {\nL:\nfor {\nA++\nfor {\nbreak L\n}\nB++\n}\n}" },
		{ LP_LANGUAGE_GO, true, "func f() {\nA++\nL:\nfor {\nfor c {\nbreak L\n}\n}\nB++\n}" },
		{ LP_LANGUAGE_C, true, "f() { for (;;) { if (c) return; A; break; } B; }" },
		{ LP_LANGUAGE_RUST, true, "fn f<'a>() { A; match c { 1 => x(), _ => { y } }\nB }" },
		{ LP_LANGUAGE_RUST, false, "fn f() { A; match c { 1 => return, _ => y, }\nB }" },
		{ LP_LANGUAGE_RUST, false, "fn f() { A = g(r#\"\"}\"#)?; B }" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED_FREE char *text = lp_format("%s", cases[i].text);
		struct lp_syntax syntax = { 0 };

		if (!parse(text, cases[i].language, &syntax) || must_run_alike(&syntax) != cases[i].are_alike)
			fail_msg("%s", cases[i].text);
		lp_syntax_release(&syntax);
	}
}

static void any_text_gives_statements_within_it_or_none(void **state)
{
	static const char *const words[] = { "if",	    "else",  "for", "do",    "while",	 "switch",     "case",
					     "default",	    "match", "=>",  "break", "goto",	 "return",     "try",
					     "catch",	    "x",     "R",   "r",     ":",	 ";",	       ";",
					     ",",	    "()",    "(x)", "{}",    "{ x; }",	 "{",	       "}",
					     "\"",	    "'",     "/*",  "\n",    "\n#if\n ", "\n#endif\n", "\\",
					     "\n#define x", "&",     "[]",  "<",     ">",	 "=" };
	static const enum lp_language languages[] = { LP_LANGUAGE_C, LP_LANGUAGE_CXX, LP_LANGUAGE_GO,
						      LP_LANGUAGE_RUST };
	uint64_t seed = 1;
	size_t parsed = 0;

	for (int round = 0; round < 40 * ROUNDS; round++) {
		char text[256] = "f() {", *end = text + strlen(text);
		struct lp_syntax syntax = { 0 };

		for (size_t count = next_random(&seed) % 16; count--;)
			end = stpcpy(stpcpy(end, words[next_random(&seed) % LP_COUNT(words)]),
				     next_random(&seed) % 8 ? " " : "");
		stpcpy(end, "}");
		parsed += parse(text, languages[round % LP_COUNT(languages)], &syntax);
		LP_EACH(statement, &syntax)
			assert_true(statement->first < statement->end &&
				    statement->end < syntax.tokens.items + syntax.tokens.count &&
				    statement + statement->nested_count < syntax.items + syntax.count);
		lp_syntax_release(&syntax);
	}
	assert_true(parsed > ROUNDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_junction_balances_and_shares_add_up),
		cmocka_unit_test(statements_run_alike_just_if_nothing_parts_them),
		cmocka_unit_test(any_text_gives_statements_within_it_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
