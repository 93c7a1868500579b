/* The $ words that say in which process, thread and call a hit is. */

#include "../locate/variables.h"
#include "apply.h"

#include "internal/dwarf/value.h"

static struct lp_error *evaluate_duration(const struct lp_scope *scope, size_t column, struct lp_object *ret)
{
	struct lp_arena *arena = scope->arena;
	struct lp_term on_entry = { .kind = LP_TERM_CONTEXT, .moment = LP_ENTRY_VALUE, .number = LP_CONTEXT_CLOCK };
	const struct lp_term *word = lp_term_binary(arena, LP_TERM_SUBTRACT, lp_term_context(arena, LP_CONTEXT_CLOCK),
						    lp_term_new(arena, on_entry));

	if (!lp_site_kind_is_return(scope->site->kind))
		return lp_error_hint(lp_error_at(LP_SYNTAX, column, "$duration is known only at a return"),
				     "probe FUNCTION%%return, or use `lineprobe steps`");
	if (scope->site->kind == LP_SITE_TAIL_CALL)
		word = lp_term_unknown(arena, "the function goes on in a tail call");
	else if (!scope->entry)
		word = lp_term_unknown(arena, "the call has no entry that can be probed");
	*ret = lp_object_of_word(arena, lp_type_integer(sizeof(int64_t), true), word);
	return NULL;
}

static struct lp_error *evaluate_goroutine(const struct lp_scope *scope, size_t column, struct lp_object *ret)
{
	const struct lp_term *goroutine = lp_scope_goroutine(scope);
	const struct lp_type *type;

	if (!goroutine)
		return lp_error_hint(lp_error_at(LP_NOT_FOUND, column, "$goid is known only in Go code"),
				     "$tid is the thread");
	LP_TRY(lp_scope_find_type(scope, "runtime.g", column, &type));

	struct lp_object whole = lp_object_at(scope->arena, type, goroutine);

	if (!lp_object_find_member(scope->arena, &whole, "goid", ret))
		*ret = lp_object_unavailable(scope->arena, lp_type_word(),
					     "this Go release's goroutines are not known");
	return NULL;
}

static const struct lp_term *without_signature(const struct lp_scope *scope, const struct lp_term *address)
{
	uint64_t bits = scope->variables->arch->signature_bits;

	return lp_scope_is_kernel(scope) ? lp_term_with(scope->arena, LP_TERM_BIT_OR, address, bits)
					 : lp_term_with(scope->arena, LP_TERM_BIT_AND, address, ~bits);
}

static struct lp_cfi_rule return_address_rule(const struct lp_scope *scope)
{
	const struct lp_cfi_row *row = lp_scope_cfi(scope);

	return row ? row->registers[scope->variables->arch->return_address_register]
		   : (struct lp_cfi_rule){ .kind = LP_CFI_UNDEFINED };
}

const struct lp_term *lp_scope_unsaved_return(const struct lp_scope *scope)
{
	const struct lp_arch *arch = scope->variables->arch;

	if (arch->call_push_size || lp_site_kind_is_in_caller(scope->site->kind))
		return NULL;

	struct lp_cfi_rule rule = return_address_rule(scope);

	return rule.kind == LP_CFI_SAME || (scope->site->is_at_entry && rule.kind != LP_CFI_AT_CFA)
		       ? without_signature(scope, lp_scope_register(scope, arch->return_address_register))
		       : NULL;
}

const struct lp_term *lp_scope_return_address(const struct lp_scope *scope)
{
	const struct lp_arch *arch = scope->variables->arch;
	struct lp_cfi_rule rule = return_address_rule(scope);

	if (lp_site_kind_is_in_caller(scope->site->kind))
		return lp_scope_register(scope, arch->program_counter);
	if (!arch->call_push_size && rule.kind != LP_CFI_AT_CFA)
		return lp_scope_unsaved_return(scope)
			       ?: lp_term_unknown(scope->arena, "the return address is not known here");

	const struct lp_term *slot = lp_scope_mapped(
		scope, lp_scope_cfa(scope), arch->call_push_size ? -(int64_t)arch->call_push_size : rule.offset);

	return without_signature(scope, lp_term_load(scope->arena, slot, arch->call_push_size ?: sizeof(uint64_t)));
}

struct lp_object lp_object_of_texts(struct lp_arena *arena, const struct lp_strings *texts,
				    const struct lp_term *number)
{
	struct lp_enumerator *names = LP_ARENA_ARRAY(arena, struct lp_enumerator, texts->count);
	struct lp_type type = { LP_TYPE_ENUM, "a string", sizeof(uint64_t), .count = texts->count,
				.enumerators = names };

	LP_EACH(text, texts)
		*names++ = (struct lp_enumerator){ lp_arena_strdup(arena, *text), lp_number_of_text(*text) };
	return lp_object_of_word(arena, lp_arena_copy(arena, &type, sizeof(type)), number);
}

struct lp_object lp_object_of_text(struct lp_arena *arena, const char *text)
{
	return lp_object_of_texts(arena, &(struct lp_strings){ &text, .count = 1 },
				  lp_term_constant(arena, lp_number_of_text(text)));
}

/* The function that the site's was inlined into, or NULL. */
static const char *inlining_caller(const struct lp_site *site)
{
	return site->frames.count > 1 && !lp_site_kind_is_in_caller(site->kind) ? site->frames.items[1].function : NULL;
}

static struct lp_object caller_of(const struct lp_scope *scope)
{
	const char *name = inlining_caller(scope->site);

	if (name)
		return lp_object_of_text(scope->arena, name);

	struct lp_type *code = lp_arena_copy(scope->arena, lp_type_void(), sizeof(*code));

	code->is_function = code->follows_call = true;
	return lp_object_of_word(scope->arena, lp_type_pointer_to(scope->arena, code), lp_scope_return_address(scope));
}

static struct lp_error *needs_probe(size_t column, const char *what)
{
	return lp_error_at(LP_UNSUPPORTED, column, "%s can be used only in a probe's spec", what);
}

struct lp_error *lp_match_caller(const struct lp_scope *scope, const struct lp_expression *string, bool is_glob,
				 const struct lp_term **ret)
{
	if (!scope->surroundings)
		return needs_probe(string->column, "$caller");
	return scope->surroundings->is_called_by(scope, inlining_caller(scope->site), string, is_glob, ret);
}

struct lp_error *lp_evaluate_context(const struct lp_scope *scope, const struct lp_expression *expression,
				     struct lp_object *ret)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_term *term;

	switch (expression->kind) {
	case LP_EXPRESSION_DURATION:
		return evaluate_duration(scope, expression->column, ret);
	case LP_EXPRESSION_GOID:
		return evaluate_goroutine(scope, expression->column, ret);
	case LP_EXPRESSION_CALLER:
		*ret = caller_of(scope);
		return NULL;
	case LP_EXPRESSION_WITHIN:
		LP_TRY(scope->surroundings ? scope->surroundings->is_within(scope, expression, &term)
					   : needs_probe(expression->column, "$within()"));
		*ret = lp_object_of_word(arena, lp_type_bool(), term);
		return NULL;
	default:
		term = lp_term_context(arena, expression->kind == LP_EXPRESSION_PID ? LP_CONTEXT_PID : LP_CONTEXT_TID);
		*ret = lp_object_of_word(arena, lp_type_integer(sizeof(int32_t), true), term);
		return NULL;
	}
}
