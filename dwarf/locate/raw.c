/*
 * Fetch arguments in the kernel's own syntax. They become terms like any other, so that a bad pointer gives null,
 * $retval works at an exit, and @symbol and $argN work in programs too.
 */
#include "variables.h"

#include "internal/base/string.h"

#include <ctype.h>

enum { MAX_RAW_DEPTH = 32 };

struct raw_reader {
	const struct lp_scope *scope;
	struct lp_arena *arena;
	size_t column;
};

static struct lp_error *read_fetch(const struct raw_reader *reader, const char *text, unsigned int depth,
				   struct lp_object *ret);

static bool is_number(const char *text, uint64_t *ret)
{
	char *end;

	*ret = strtoull(text, &end, 0);
	return end > text && !*end;
}

static struct lp_object word(const struct raw_reader *reader, const struct lp_term *term)
{
	return lp_object_of_word(reader->arena, lp_type_word(), term);
}

static struct lp_object memory(const struct raw_reader *reader, const struct lp_term *address, uint64_t offset)
{
	return lp_object_at(reader->arena, lp_type_void(), lp_term_with(reader->arena, LP_TERM_ADD, address, offset));
}

/* With is_mapped, the text names memory, as @symbol and $comm do, and the term stands for its address. */
static const struct lp_term *verbatim(const struct raw_reader *reader, const char *text, bool is_mapped)
{
	return lp_term_new(reader->arena,
			   (struct lp_term){ .kind = LP_TERM_RAW, .text = text, .is_mapped = is_mapped });
}

static struct lp_error *not_a_fetch(const struct raw_reader *reader, const char *text)
{
	return lp_error_hint(lp_error_at(LP_SYNTAX, reader->column, "'%s' is not a fetch argument", text),
			     "the forms are %%REG, +OFFSET(FETCH), @SYMBOL, @ADDRESS, $stack, $stackN, $argN, $comm "
			     "and \\NUMBER");
}

static struct lp_error *read_register(const struct raw_reader *reader, const char *name, struct lp_object *ret)
{
	const struct lp_variables *variables = reader->scope->variables;
	LP_SCOPED_FREE struct lp_strings names = { 0 };
	unsigned int number, shift;

	for (number = 0; number < variables->arch->register_count; number++) {
		if (strcmp(*LP_PUSH(&names, variables->arch->registers[number].fetch_name), name) == 0) {
			*ret = word(reader, lp_scope_register(reader->scope, number));
			return NULL;
		}
	}
	for (const char *const *other = variables->abi->other_registers; *other; other++) {
		if (strcmp(*other, name) == 0) {
			*ret = word(reader, verbatim(reader, name - 1, false));
			return NULL;
		}
	}

	struct lp_error *err = lp_error_at(LP_NOT_FOUND, reader->column, "a probe cannot read a register %%%s", name);

	if (variables->abi->parse_register(name, strlen(name), &number, &shift))
		return lp_error_hint(err, "the kernel calls it %%%s; add a type such as :s32 for its low part",
				     variables->arch->registers[number].fetch_name);
	return lp_hint_names(err, name, "registers", &names);
}

static struct lp_error *read_dereference(const struct raw_reader *reader, const char *text, unsigned int depth,
					 struct lp_object *ret)
{
	bool is_user = text[1] == 'u';
	char *inner;
	uint64_t offset = strtoull(text + 1 + is_user, &inner, 0);
	size_t length = strlen(inner);

	if (inner[0] != '(' || inner[length - 1] != ')')
		return not_a_fetch(reader, text);
	LP_TRY(read_fetch(reader, lp_arena_strndup(reader->arena, inner + 1, length - 2), depth + 1, ret));
	ret->type = lp_type_word();

	struct lp_term base = *lp_object_word(reader->arena, ret);

	base.is_user = is_user;
	base.is_mapped &= offset < 4096;
	*ret = memory(reader, lp_arena_copy(reader->arena, &base, sizeof(base)), text[0] == '-' ? -offset : offset);
	return NULL;
}

/* As the kernel means it: so far from where the file would start, if all of it were mapped as the site is. */
static struct lp_error *read_file_offset(const struct raw_reader *reader, const char *text, uint64_t offset,
					 struct lp_object *ret)
{
	uint64_t site_address = reader->scope->site->link_address, site_offset;

	if (text[1] != '+' || !lp_binary_file_offset(reader->scope->variables->binary, site_address, &site_offset))
		return not_a_fetch(reader, text);

	struct lp_term start = { .kind = LP_TERM_ADDRESS, .number = site_address - site_offset };

	*ret = memory(reader, lp_term_new(reader->arena, start), offset);
	return NULL;
}

static struct lp_error *read_symbol(const struct raw_reader *reader, const char *text, struct lp_object *ret)
{
	size_t length = strcspn(text + 1, "+-");
	const char *name = lp_arena_strndup(reader->arena, text + 1, length), *rest = text + 1 + length;
	uint64_t number = 0;

	if (is_number(name, &number) && !*rest) {
		*ret = memory(reader, lp_term_constant(reader->arena, number), 0);
		return NULL;
	}
	if (*rest ? !is_number(rest, &number) : !length)
		return not_a_fetch(reader, text);
	if (!length && !lp_scope_is_kernel(reader->scope))
		return read_file_offset(reader, text, number, ret);
	if (lp_scope_is_kernel(reader->scope)) {
		*ret = memory(reader, verbatim(reader, text, true), 0);
		return NULL;
	}
	if (!lp_scope_symbol(reader->scope, name, NULL, ret))
		return lp_error_at(LP_NOT_FOUND, reader->column, "there is no data symbol '%s'", name);
	*ret = memory(reader, lp_object_address(reader->arena, ret), number);
	return NULL;
}

static struct lp_error *read_argument(const struct raw_reader *reader, uint64_t number, struct lp_object *ret)
{
	enum { MAX_ARGUMENT = 32 };
	struct lp_member parameters[MAX_ARGUMENT];
	struct lp_signature signature = { NULL, parameters, number };
	struct lp_scope where = lp_scope_on_entry(reader->scope);

	if (where.site->kind == LP_SITE_MARK) {
		if (lp_scope_find_local(&where, lp_arena_format(reader->arena, "arg%u", (unsigned int)number), ret))
			return NULL;
		return lp_error_at(LP_NOT_FOUND, reader->column, "the mark has no such argument");
	}
	if (!number || number > MAX_ARGUMENT)
		return lp_error_at(LP_SYNTAX, reader->column, "arguments count from $arg1 to $arg%d", MAX_ARGUMENT);
	for (size_t i = 0; i < number; i++)
		parameters[i] = (struct lp_member){ .type = lp_type_word() };

	/* Past the first instruction, a register argument is still known: it is an entry value. */
	bool is_in_register = number <= where.variables->arch->argument_register_count;

	if (!where.site->is_at_entry && where.moment == LP_NOW && is_in_register)
		where.moment = LP_ENTRY_VALUE;
	if (where.site->is_inlined || lp_site_kind_is_return(where.site->kind) ||
	    (!where.site->is_at_entry && where.moment == LP_ON_ENTRY))
		*ret = lp_object_unavailable(reader->arena, lp_type_word(), "the call's registers are not known here");
	else
		*ret = lp_scope_passed(&where, &signature, number - 1);
	*ret = lp_object_as_entry_value(reader->arena, ret);
	return NULL;
}

static struct lp_error *read_special(const struct raw_reader *reader, const char *text, struct lp_object *ret)
{
	const struct lp_scope *scope = reader->scope;
	const struct lp_term *stack = lp_scope_register(scope, scope->variables->arch->stack_pointer);
	const struct lp_type *slot =
		scope->variables->arch->is_32_bit ? lp_type_integer(sizeof(uint32_t), false) : lp_type_word();
	uint64_t number;

	if (strcmp(text, "$stack") == 0)
		*ret = word(reader, stack);
	else if (lp_starts_with(text, "$stack") && is_number(text + 6, &number))
		*ret = lp_object_at(reader->arena, slot,
				    lp_term_with(reader->arena, LP_TERM_ADD, stack, number * slot->size));
	else if (lp_starts_with(text, "$arg") && is_number(text + 4, &number))
		return read_argument(reader, number, ret);
	else if (strcmp(text, "$retval") == 0 && lp_site_kind_is_return(scope->site->kind))
		*ret = word(reader, lp_scope_result_register(scope));
	else if (strcmp(text, "$retval") == 0)
		return lp_scope_result(scope, reader->column, ret);
	else
		return not_a_fetch(reader, text);
	return NULL;
}

static bool is_string_constant(const char *text)
{
	size_t length = strlen(text);

	for (size_t i = 0; i < length; i++)
		if (!isgraph((unsigned char)text[i]) || text[i] == '#')
			return false;
	return length >= 3 && strncmp(text, "\\\"", 2) == 0 && text[length - 1] == '"';
}

static struct lp_error *read_fetch(const struct raw_reader *reader, const char *text, unsigned int depth,
				   struct lp_object *ret)
{
	uint64_t number;

	if (depth > MAX_RAW_DEPTH)
		return lp_error_at(LP_LIMIT, reader->column, "a fetch may be nested at most %d deep", MAX_RAW_DEPTH);
	if (!depth && is_string_constant(text) && !lp_scope_is_kernel(reader->scope)) {
		size_t length =
			strlen(text) - strlen("\\\"\""); /* a uprobe would look for it in the process, and fail */
		const char *content = lp_arena_strndup(reader->arena, text + 2, length);

		*ret = lp_object_of_bytes(reader->arena, lp_type_array_of(reader->arena, lp_type_char(), length + 1),
					  (struct lp_bytes){ (const uint8_t *)content, length + 1 });
		return NULL;
	}
	if (!depth && (strcasecmp(text, "$comm") == 0 || is_string_constant(text))) {
		*ret = lp_object_at(reader->arena, lp_type_array_of(reader->arena, lp_type_char(), 0),
				    verbatim(reader, text, true));
		return NULL;
	}
	if (text[0] == '\\' && is_number(text + 1, &number)) {
		*ret = word(reader, lp_term_constant(reader->arena, number));
		return NULL;
	}
	switch (text[0]) {
	case '%':
		return read_register(reader, text + 1, ret);
	case '+':
	case '-':
		return read_dereference(reader, text, depth, ret);
	case '@':
		return read_symbol(reader, text, ret);
	default:
		return read_special(reader, text, ret);
	}
}

struct lp_error *lp_scope_evaluate_raw(const struct lp_scope *scope, const char *text, size_t column,
				       struct lp_object *ret)
{
	return read_fetch(&(struct raw_reader){ scope, scope->arena, column }, text, 0, ret);
}
