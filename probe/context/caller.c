/* $caller in a condition: the name becomes the ranges of return addresses that have it. */
#include "context.h"

#include "internal/dwarf/routines.h"

#include <gelf.h>

struct terms {
	LP_ITEMS(const struct lp_term *);
};

static const struct lp_term *any_of(struct lp_arena *arena, const struct lp_term **terms, size_t count)
{
	if (count < 2)
		return count ? terms[0] : lp_term_constant(arena, false);
	return lp_term_binary(arena, LP_TERM_OR, any_of(arena, terms, count / 2),
			      any_of(arena, terms + count / 2, count - count / 2));
}

/* The link addresses of what the kernel takes for a program's code. */
static struct lp_extent code_of(struct lp_binary *program)
{
	struct lp_extent code = { UINT64_MAX, 0 };
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(lp_binary_elf(program), i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
			code.from = LP_MIN(code.from, segment.p_vaddr);
			code.to = LP_MAX(code.to, segment.p_vaddr + segment.p_filesz);
		}
	}
	return code;
}

/* The site tells where its own file was loaded, and the kernel where the program was. */
static const struct lp_term *runtime_address(const struct lp_scope *scope, const struct lp_target *file,
					     uint64_t link_address)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_binary *own = scope->site->other_file ?: lp_context_of(scope)->target->binary;

	if (file->binary == own)
		return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_ADDRESS, .number = link_address });
	return lp_term_with(arena, LP_TERM_ADD, lp_term_context(arena, LP_CONTEXT_CODE_START),
			    link_address - code_of(file->binary).from);
}

static const struct lp_term *returns_into(const struct lp_scope *scope, const struct lp_other_function *function)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_made_call *end = function->calls.items + function->calls.count;
	const struct lp_term *address = lp_scope_return_address(scope);
	LP_SCOPED_FREE struct terms tests = { 0 };

	for (const struct lp_made_call *first = function->calls.items, *last; first < end; first = last + 1) {
		for (last = first; last + 1 < end && last[1].is_own && last[1].follows_own;)
			last++;
		if (!first->is_own)
			continue;

		const struct lp_term *start = runtime_address(scope, function->target, first->return_address);

		LP_PUSH(&tests, lp_term_with(arena, LP_TERM_LESS_EQUAL_UNSIGNED,
					     lp_term_binary(arena, LP_TERM_SUBTRACT, address, start),
					     last->return_address - first->return_address));
	}
	return any_of(arena, tests.items, tests.count);
}

/* A child may run another program with the same library. */
static const struct lp_term *runs_program(struct lp_arena *arena, struct lp_binary *program)
{
	struct lp_extent code = code_of(program);
	const struct lp_term *size =
		lp_term_binary(arena, LP_TERM_SUBTRACT, lp_term_context(arena, LP_CONTEXT_CODE_END),
			       lp_term_context(arena, LP_CONTEXT_CODE_START));

	return lp_term_with(arena, LP_TERM_EQUAL, size, code.to - code.from);
}

struct lp_error *lp_context_is_called_by(const struct lp_scope *scope, const char *caller,
					 const struct lp_expression *string, bool is_glob, const struct lp_term **ret)
{
	struct lp_context *context = lp_context_of(scope);
	struct lp_arena *arena = scope->arena;
	const struct lp_binary *own = scope->site->other_file ?: context->target->binary;
	struct lp_named_other *other;

	LP_TRY(lp_context_find(context, string->string, string->column, &other));
	if (!is_glob && other->spec->point.function_glob)
		return lp_error_at(LP_SYNTAX, string->column, "a pattern is matched with ~, and not with == or !=");
	*ret = lp_term_constant(arena, lp_other_is_named(other, caller));
	for (size_t i = 0; !caller && i < other->files.count; i++) {
		struct lp_target *file = other->files.items[i].target;

		if (!file->binary)
			return lp_target_needs_debug(file, "comparing $caller");
		if (file->binary != own && lp_binary_kind(file->binary) != LP_BINARY_PROGRAM)
			return lp_error_hint(
				lp_error_at(LP_UNSUPPORTED, string->column,
					    "'%s' is in %s, which is neither the probed file nor the program",
					    string->string, file->name),
				"$within(%s) works across any files", string->string);

		const struct lp_term *test = returns_into(scope, &other->files.items[i]);

		if (file->binary != own)
			test = lp_term_binary(arena, LP_TERM_AND, test, runs_program(arena, file->binary));
		*ret = lp_term_binary(arena, LP_TERM_OR, *ret, test);
	}
	return NULL;
}
