#include "unit.h"

#include "internal/base/text.h"
#include "internal/probe/spec.h"

static void add_part(struct lp_text *out, const char *label, const char *text)
{
	if (text)
		lp_text_printf(out, " %s[%s]", label, text);
}

static char *describe(const struct lp_spec *spec)
{
	static const char *const points[] = { "entry", "offset",  "return",  "relative",
					      "line",  "pattern", "address", "mark" };
	static const char *const arguments[] = { "value", "params", "vars", "raw" };
	const struct lp_point *point = &spec->point;
	struct lp_text out = { 0 };

	lp_text_add(&out, points[point->kind]);
	add_part(&out, "group", spec->group);
	add_part(&out, "name", spec->name);
	add_part(&out, "f", point->function);
	add_part(&out, "glob", point->function_glob);
	add_part(&out, "file", point->file);
	add_part(&out, "pattern", point->pattern);
	add_part(&out, "provider", point->provider);
	add_part(&out, "mark", point->mark);
	if (point->number)
		lp_text_printf(&out, " %llu", (unsigned long long)point->number);
	if (point->source_column)
		lp_text_printf(&out, ":%u", point->source_column);
	LP_EACH(argument, &spec->arguments) {
		add_part(&out, "as", argument->name);
		add_part(&out, arguments[argument->kind], argument->text);
		add_part(&out, "type", argument->type);
	}
	add_part(&out, "if", spec->condition ? spec->condition->text : NULL);
	return lp_text_take(&out);
}

static void specs_are_taken_apart(void **state)
{
	static const struct {
		const char *text, *parts;
	} cases[] = {
		{ " main\t\r\n", "entry f[main]" },
		{ "g:n=main+0x10", "offset group[g] name[n] f[main] 16" },
		{ "g/n= main+010", "offset group[g] name[n] f[main] 10" },
		{ "f@a/b.c%return", "return f[f] file[a/b.c]" },
		{ "f@b.c:3", "relative f[f] file[b.c] 3" },
		{ "f:3@b.c", "relative f[f] file[b.c] 3" },
		{ "t.rs:4", "relative f[t.rs] 4" },
		{ "@t.c:4", "line file[t.c] 4" },
		{ "t.c:4:9", "line file[t.c] 4:9" },
		{ "c++/12/vector:7:1", "line file[c++/12/vector] 7:1" },
		{ "my\\ file.c:4", "relative f[my file.c] 4" },
		{ "main.dive", "entry f[main.dive]" },
		{ "main\\.c", "entry f[main.c]" },
		{ "net/http.(*Server).Serve:2",
		  "relative f[net/http.(*Server).Serve] glob[net/http.(*Server).Serve] 2" },
		{ "n=shop::Cart::add:2", "relative name[n] f[shop::Cart::add] 2" },
		{ "pick<int, std::pair<a, b> >(int) x", "entry f[pick<int, std::pair<a, b> >(int)] value[x]" },
		{ "<a::B as c::D>::fmt:1", "relative f[<a::B as c::D>::fmt] 1" },
		{ "V::operator\\+", "entry f[V::operator+]" },
		{ "V::operator+=:2", "relative f[V::operator+=] 2" },
		{ "V::operator+4", "offset f[V::operator] 4" },
		{ "V::operator< a->b", "entry f[V::operator<] value[a->b]" },
		{ "eq=operator==%return", "return name[eq] f[operator==]" },
		{ "operator=", "entry f[operator=]" },
		{ "my_operator=f", "entry name[my_operator] f[f]" },
		{ "dial\\@V1", "entry f[dial@V1]" },
		{ "list_*", "entry f[list_*] glob[list_*]" },
		{ "operator\\*", "entry f[operator*]" },
		{ "f;x=* y", "pattern f[f] pattern[x=*] value[y]" },
		{ "t.c;\"x = 1*\" y", "pattern file[t.c] pattern[x = 1*] value[y]" },
		{ "f;*'a b'*@t.c", "pattern f[f] file[t.c] pattern[*a b*]" },
		{ "f;puts(\"a b\");", "pattern f[f] pattern[puts(\"a b\");]" },
		{ "f;a\\[i\\]%2*", "pattern f[f] pattern[a\\[i\\]%2*]" },
		{ "0x401000", "address 4198400" },
		{ "%libc:setjmp arg1", "mark provider[libc] mark[setjmp] value[arg1]" },
		{ "f $params $vars", "entry f[f] params[$params] vars[$vars]" },
		{ "f%return r=$retval->a:x", "return f[f] as[r] value[$retval->a] type[x]" },
		{ "f *p &s.m ns::v:u8[4]", "entry f[f] value[*p] value[&s.m] value[ns::v] type[u8[4]]" },
		{ "f v=+8(-u0x10(%si)):b4@2/32", "entry f[f] as[v] raw[+8(-u0x10(%si))] type[b4@2/32]" },
		{ "f @sym+4 @+16 $stack2 \\-1 \\\"x\"",
		  "entry f[f] raw[@sym+4] raw[@+16] raw[$stack2] raw[\\-1] raw[\\\"x\"]" },
		{ "f iffy if a == 1 && b", "entry f[f] value[iffy] if[a == 1 && b]" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_spec) *spec = NULL;
		LP_SCOPED(lp_error) *err = lp_spec_parse(cases[i].text, &spec);
		LP_SCOPED_FREE char *parts = err ? lp_strdup(err->message) : describe(spec);

		if (strcmp(parts, cases[i].parts) != 0)
			fail_msg("'%s': %s", cases[i].text, parts);
	}
}

static void assert_refused(const char *text, size_t column, const char *words)
{
	LP_SCOPED(lp_spec) *spec = NULL;
	LP_SCOPED(lp_error) *err = lp_spec_parse(text, &spec);

	if (!err || err->cause != LP_SYNTAX || err->column != column || !strstr(err->message, words) ||
	    strcmp(err->subject, text) != 0)
		fail_msg("'%.80s': %s, at %zu", text, err ? err->message : "was accepted", err ? err->column : 0);
}

static void mistakes_are_named_and_pointed_at(void **state)
{
	static const struct {
		const char *text;
		size_t column;
		const char *words;
	} cases[] = {
		{ "f:3+4", 4, "a line cannot have an offset" },
		{ "t.c", 4, "a file needs a function, a line or a pattern" },
		{ "@t.c x", 5, "a file needs" },
		{ "+4", 1, "an offset needs a function" },
		{ "t.c+4", 4, "an offset needs a function" },
		{ "%return", 1, "%return needs a function" },
		{ "t.c%return", 4, "%return needs a function" },
		{ "f+4%return", 4, "%return cannot have an offset or a line" },
		{ "f%return:3", 2, "%return cannot have" },
		{ "f;x%return", 4, "%return cannot have" },
		{ "f:3;x", 4, "a line cannot have a pattern" },
		{ "f@t.c:3:4", 6, "a column needs a line of a file" },
		{ ":3", 1, "expected a function or a file" },
		{ "", 1, "the spec is empty" },
		{ "n=", 3, "after the event's name" },
		{ "=f", 1, "the event name is empty" },
		{ ":n=f", 1, "the group name is empty" },
		{ "1n=f", 1, "cannot start with a digit" },
		{ "g:a-b=f", 4, "only letters" },
		{ "f:", 3, "expected a line number" },
		{ "f:3x", 3, "expected a line number" },
		{ "f:-1", 3, "expected a line number" },
		{ "f:99999999999", 3, "too large" },
		{ "t.c:3:0", 7, "columns count from 1" },
		{ "f+", 3, "expected an offset" },
		{ "f@", 3, "expected a source file" },
		{ "f@a.c@b.c", 6, "only one source file" },
		{ "f%ret", 3, "expected 'return'" },
		{ "f:3,x", 4, "unexpected text after the point" },
		{ "f;", 3, "expected a pattern" },
		{ "f;\"a b", 3, "never closed" },
		{ "f\\", 2, "a backslash" },
		{ "0xg", 1, "expected a hexadecimal address" },
		{ "0x10000000000000000", 1, "too large" },
		{ "%libc", 6, "expected %PROVIDER:MARK" },
		{ "%libc:", 7, "the name of a mark" },
		{ "f =x", 3, "the field name is empty" },
		{ "f n=", 5, "expected a variable" },
		{ "f n=a n=b", 7, "two fields are named 'n'" },
		{ "f a->", 6, "member" },
		{ "f a,b", 4, "unexpected text after the argument" },
		{ "f a:", 5, "expected a type" },
		{ "f a:u7", 5, "there is no type 'u7'" },
		{ "f a:u8[65]", 8, "1 to 64 elements" },
		{ "f a:b9@0/8", 5, "a bitfield must lie" },
		{ "f n=$params", 3, "takes no name" },
		{ "f +8(%si", 9, "expected ')'" },
		{ "f +8(x)", 6, "expected a register" },
		{ "f \\\"a#b\"", 6, "closing quote" },
		{ "f a if", 7, "expected a condition" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++)
		assert_refused(cases[i].text, cases[i].column, cases[i].words);
}

static void limits_are_stated(void **state)
{
	LP_SCOPED(lp_text) text = { 0 };

	lp_text_add(&text, "f");
	for (int i = 0; i <= LP_MAX_SPEC_ARGUMENTS; i++)
		lp_text_add(&text, " x");
	assert_refused(lp_text_string(&text), text.size, "at most 128 arguments");
	lp_text_repeat(&text, '(', LP_MAX_SPEC_LENGTH);
	assert_refused(lp_text_string(&text), LP_MAX_SPEC_LENGTH + 1, "limit of 8192 bytes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(specs_are_taken_apart),
		cmocka_unit_test(mistakes_are_named_and_pointed_at),
		cmocka_unit_test(limits_are_stated),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
