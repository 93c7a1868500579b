/* The parser of arguments and conditions. */
#include "unit.h"

#include "internal/base/text.h"
#include "internal/dwarf/expression.h"

/* The tree with every bracket written out; an integer shows its type: 1:s4. */
static void show(struct lp_text *out, const struct lp_expression *node)
{
	static const char *const before[] = { [LP_EXPRESSION_DEREFERENCE] = "*", [LP_EXPRESSION_ADDRESS] = "&" };

	switch (node->kind) {
	case LP_EXPRESSION_NAME:
		return lp_text_add(out, node->name);
	case LP_EXPRESSION_ENTRY:
		lp_text_add(out, "ENTRY(");
		show(out, node->left);
		return lp_text_char(out, ')');
	case LP_EXPRESSION_RETVAL:
	case LP_EXPRESSION_DURATION:
		return lp_text_add(out, node->kind == LP_EXPRESSION_RETVAL ? "RETVAL" : "DURATION");
	case LP_EXPRESSION_PID:
	case LP_EXPRESSION_TID:
	case LP_EXPRESSION_GOID:
	case LP_EXPRESSION_CALLER:
	case LP_EXPRESSION_MACRO_CALL:
		return lp_text_add(out, node->text);
	case LP_EXPRESSION_WITHIN:
		return lp_text_printf(out, "WITHIN<%s>", node->name);
	case LP_EXPRESSION_CAST:
	case LP_EXPRESSION_SIZE:
	case LP_EXPRESSION_LENGTH:
		lp_text_printf(out, "%s<%s>(", node->kind == LP_EXPRESSION_SIZE ? "SIZE" : "", node->name ?: "");
		if (node->left)
			show(out, node->left);
		return lp_text_char(out, ')');
	case LP_EXPRESSION_CHOICE:
	case LP_EXPRESSION_SLICE:
	case LP_EXPRESSION_PAIR:
		show(out, node->left);
		lp_text_add(out, node->kind == LP_EXPRESSION_PAIR    ? ", "
				 : node->kind == LP_EXPRESSION_SLICE ? "["
								     : "?{");
		show(out, node->right);
		return lp_text_add(out, node->kind == LP_EXPRESSION_PAIR    ? ""
					: node->kind == LP_EXPRESSION_SLICE ? "]"
									    : "}");
	case LP_EXPRESSION_INTEGER:
		return lp_text_printf(out, "%lu:%c%d", node->integer.bits, "us"[node->integer.is_signed],
				      node -> integer.size);
	case LP_EXPRESSION_FLOAT:
		return lp_text_printf(out, "%.9g:%s", node->real, node->is_single ? "float" : "double");
	case LP_EXPRESSION_STRING:
		return lp_text_printf(out, "<%s>", node->string);
	case LP_EXPRESSION_MEMBER:
	case LP_EXPRESSION_ARROW:
		show(out, node->left);
		return lp_text_printf(out, "%s%s%s", node->kind == LP_EXPRESSION_ARROW ? "->" : ".", node->name,
				      node->is_call ? "()" : "");
	case LP_EXPRESSION_DEREFERENCE:
	case LP_EXPRESSION_ADDRESS:
	case LP_EXPRESSION_UNARY:
		lp_text_printf(out, "(%s",
			       node->kind == LP_EXPRESSION_UNARY ? lp_operator_text(node->op) : before[node->kind]);
		show(out, node->left);
		return lp_text_char(out, ')');
	case LP_EXPRESSION_INDEX:
	case LP_EXPRESSION_BINARY:
		lp_text_char(out, '(');
		show(out, node->left);
		lp_text_printf(out, " %s ", node->kind == LP_EXPRESSION_INDEX ? "at" : lp_operator_text(node->op));
		show(out, node->right);
		return lp_text_char(out, ')');
	}
}

static void conditions_group_as_in_c(void **state)
{
	static const struct {
		const char *text, *tree;
	} cases[] = {
		{ "a || b && c | d ^ e & f == g < h << i + j * k",
		  "(a || (b && (c | (d ^ (e & (f == (g < (h << (i + (j * k))))))))))" },
		{ "v.size() < p->len() + v.size", "(v.size() < (p->len() + v.size))" },
		{ "a * b + c >> d >= e != f & g", "((((((a * b) + c) >> d) >= e) != f) & g)" },
		{ "a || b ? c : d ? e : f", "(a || b)?{c, d?{e, f}}" },
		{ "(int)a + (unsigned char)(b) * (struct s *) p",
		  "(<int>(a) + (<unsigned char>(b) * <struct s *>(p)))" },
		{ "(a)-b + (size_t)-c", "((a - b) + <size_t>((-c)))" },
		{ "(a) * b + (job *)p->q", "((a * b) + <job *>(p->q))" },
		{ "(a * b) - (a < b) - (*p) - c", "((((a * b) - (a < b)) - (*p)) - c)" },
		{ "(*main.Job)(p) == (Pool<int> *)q", "(<*main.Job>(p) == <Pool<int> *>(q))" },
		{ "p[0..n] + p[i .. s.n - 1]", "(p[0:s4, n] + p[i, (s.n - 1:s4)])" },
		{ "sizeof(struct s) + sizeof(*p) + len(v) + len",
		  "(((SIZE<struct s>() + SIZE<>((*p))) + <len>(v)) + len)" },
		{ "$within(main.(*S).Run) && MIN(a, (b)) > $tid", "(WITHIN<main.(*S).Run> && (MIN(a, (b)) > $tid))" },
		{ " a - b - c ", "((a - b) - c)" },
		{ "a-(b-c)", "(a - (b - c))" },
		{ "-a*!~b", "((-a) * (!(~b)))" },
		{ "a&&&b", "(a && (&b))" },
		{ "*p -> q . r[i + 1]", "(*(p->q.r at (i + 1:s4)))" },
		{ "(*p).x%+2", "((*p).x % 2:s4)" },
		{ "t.0.1 > .5", "(t.0.1 > 0.5:double)" },
		{ "0.1f < 1e3", "(0.100000001:float < 1000:double)" },
		{ "a<b && c>d", "((a < b) && (c > d))" },
		{ "Pool<int, 2>::size>::limit", "(Pool<int, 2>::size > ::limit)" },
		{ "$retval->n != NULL", "(RETVAL->n != 0:u8)" },
		{ "true != falsely", "(1:s4 != falsely)" },
		{ "2147483647 + 2147483648 + 0x80000000", "((2147483647:s4 + 2147483648:s8) + 2147483648:u4)" },
		{ "1u + 1L + 1ull + 010 + 0b11", "((((1:u4 + 1:s8) + 1:u8) + 8:s4) + 3:s4)" },
		{ "18446744073709551615 - 0x1e", "(18446744073709551615:u8 - 30:s4)" },
		{ "'a' + '\\'' + '\\0' + '\xc3\xa9'", "(((97:s4 + 39:s4) + 0:s4) + 233:s4)" },
		{ "s == \"a \\\"\\x41\\101\\\\\" && s ~ \"*.c\"", "((s == <a \"AA\\>) && (s ~ <*.c>))" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_arena) arena = { 0 };
		LP_SCOPED(lp_text) tree = { 0 };
		const struct lp_expression *expression;
		size_t position = 0;

		assert_ok(lp_parse_condition(cases[i].text, &position, &arena, &expression));
		show(&tree, expression);
		assert_string_equal(lp_text_string(&tree), cases[i].tree);
		assert_int_equal(position, strlen(cases[i].text));
	}
}

static void arguments_end_at_a_blank_or_a_type(void **state)
{
	static const struct {
		const char *text, *taken;
	} cases[] = {
		{ "a b", "a" },
		{ "v.size() (a)", "v.size()" },
		{ "a ->b", "a" },
		{ "a->b:u8", "a->b" },
		{ "a *b", "a" },
		{ "a*b+1 c", "a*b+1" },
		{ "a?b:c:x", "a?b:c" },
		{ "(a) b", "a" },
		{ "(char *) p q", "(char *) p" },
		{ "n::a:x64", "n::a" },
		{ "t[i + 1].x y", "t[i + 1].x" },
		{ "&a.b c", "&a.b" },
		{ "(a + b) c", "a + b" },
		{ "$retval:s32", "$retval" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_arena) arena = { 0 };
		const struct lp_expression *expression;
		size_t position = 0;

		assert_ok(lp_parse_argument(cases[i].text, &position, &arena, &expression));
		assert_string_equal(expression->text, cases[i].taken);
		assert_non_null(strchr(" :", cases[i].text[position]));
	}
}

static struct lp_error *failure_of(const char *text)
{
	LP_SCOPED(lp_arena) arena = { 0 };
	const struct lp_expression *expression;
	size_t position = 0;

	return lp_parse_condition(text, &position, &arena, &expression);
}

static void each_mistake_has_its_message_and_column(void **state)
{
	static const struct {
		const char *text;
		size_t column;
		const char *message;
	} cases[] = {
		{ " ", 2, "expected a condition" },
		{ "a >", 4, "a variable or a constant here" },
		{ "a > && b", 5, "not '&'" },
		{ "a = 1", 3, "would assign" },
		{ "a =~ b", 3, "regular expressions" },
		{ "a ? b", 6, "the ':'" },
		{ "strlen(s) > 1", 7, "call a function" },
		{ "$within(f", 8, "'(' is never closed" },
		{ "$within()", 9, "a function's name" },
		{ "a b", 3, "expected an operator" },
		{ "(a and b)", 4, "spelled as in C" },
		{ "(a > 1", 1, "'(' is never closed" },
		{ "t[1) > 1", 2, "'[' is never closed" },
		{ "a > 1)", 6, "closes nothing" },
		{ "1 < a <= 5", 7, "do not chain" },
		{ "a++ > 1", 2, "cannot change" },
		{ "p-> > 1", 5, "after '->'" },
		{ "n::1", 4, "after '::'" },
		{ "%di > 1", 1, "raw fetch" },
		{ "s ~ t", 5, "takes a pattern" },
		{ "a > 10kb", 5, "'10kb' is not a number" },
		{ "a > 089", 5, "'089' is not a number" },
		{ "a > 0x", 5, "'0x' is not a number" },
		{ "a > 1.2.3", 5, "'1.2.3' is not a number" },
		{ "18446744073709551616", 1, "64 bits" },
		{ "1e39f", 1, "too large for a float" },
		{ "s == \"a\\\"", 6, "string is never closed" },
		{ "s == \"a\\q\"", 8, "not an escape" },
		{ "s == \"a\\0\"", 8, "NUL" },
		{ "s == 'ab'", 6, "one character" },
		{ "c == ''", 6, "no character" },
		{ "c == 'a", 6, "quote is never closed" },
		{ "c == '\\xff'", 6, "sign of char" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_error) *err = failure_of(cases[i].text);

		if (!err || err->cause != LP_SYNTAX || err->column != cases[i].column ||
		    !strstr(err->message, cases[i].message))
			fail_msg("'%s': %s at %zu", cases[i].text, err ? err->message : "accepted",
				 err ? err->column : 0);
	}
}

static void input_past_the_limits_is_refused(void **state)
{
	static const char *const repeated[] = { "(", "!", "a[", "a+", "a.", "a", "+ ", "a?", "a?a:", "(int)" };

	for (size_t i = 0; i < LP_COUNT(repeated); i++) {
		LP_SCOPED(lp_text) text = { 0 };

		while (text.size < 1000000)
			lp_text_add(&text, repeated[i]);

		LP_SCOPED(lp_error) *err = failure_of(lp_text_string(&text));
		if (!err || err->cause != LP_LIMIT)
			fail_msg("'%s': %s", repeated[i], err ? err->message : "accepted");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(conditions_group_as_in_c),
		cmocka_unit_test(arguments_end_at_a_blank_or_a_type),
		cmocka_unit_test(each_mistake_has_its_message_and_column),
		cmocka_unit_test(input_past_the_limits_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
