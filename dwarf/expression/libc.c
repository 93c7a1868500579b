/* The C library's own state: errno, and where a longjmp() goes. */
#include "apply.h"

#include "../locate/variables.h"

#include "internal/dwarf/symbols.h"

static const char elsewhere[] = "the process has another C library";

static uint64_t function_named(struct lp_binary *binary, const char *name)
{
	LP_EACH(symbol, lp_binary_symbols(binary))
		if (symbol->kind == LP_SYMBOL_FUNCTION && strcmp(symbol->name, name) == 0)
			return symbol->link_address;
	return 0;
}

/* How far the library was moved, by a function of it that the loader binds before the site's file runs. */
static const struct lp_term *load_bias(const struct lp_scope *scope, struct lp_binary *library)
{
	static const char *const bound_at_once[] = { "__libc_start_main", "__cxa_finalize", "__errno_location" };
	struct lp_object function;

	if (library == scope->variables->binary) {
		uint64_t here = scope->site->link_address;

		return lp_term_with(scope->arena, LP_TERM_ADD, lp_scope_address(scope, here), -here);
	}
	for (size_t i = 0; i < LP_COUNT(bound_at_once); i++) {
		uint64_t link_address = function_named(library, bound_at_once[i]);

		if (link_address && lp_scope_symbol(scope, bound_at_once[i], lp_type_char(), &function))
			return lp_term_with(scope->arena, LP_TERM_ADD, lp_object_address(scope->arena, &function),
					    -link_address);
	}

	/* On arm64, a program at a fixed address has none of them, but this one was its first call. */
	uint64_t start = function_named(library, "__libc_start_main");
	const struct lp_term *bound = start ? lp_scope_called_function(scope, "__libc_start_main") : NULL;

	return bound ? lp_term_with(scope->arena, LP_TERM_ADD, bound, -start)
		     : lp_term_unknown(scope->arena, "the C library cannot be found from this file");
}

/* The code of __errno_location() says where errno is. It is compared, past its first bytes, where a probe may be. */
static const struct lp_term *errno_offset(const struct lp_scope *scope, struct lp_binary *library, uint64_t getter)
{
	enum { LONGEST_BREAKPOINT = 4 };
	struct lp_arena *arena = scope->arena;
	const struct lp_abi *abi = scope->variables->abi;
	struct lp_bytes code = lp_binary_bytes_at(library, getter);
	struct lp_errno_place place;
	uint64_t expected;

	if (!abi->find_errno || !abi->find_errno(code, getter, &place) ||
	    code.size < LONGEST_BREAKPOINT + sizeof(expected))
		return lp_term_unknown(arena, "this C library's way to errno is not known");
	memcpy(&expected, code.data + LONGEST_BREAKPOINT, sizeof(expected));

	const struct lp_term *bias = load_bias(scope, library);
	const struct lp_term *offset =
		place.slot ? lp_term_word_at(arena, bias, place.slot) : lp_term_constant(arena, place.offset);

	if (library == scope->variables->binary)
		return offset;
	return lp_term_require(
		arena,
		lp_term_with(arena, LP_TERM_EQUAL, lp_term_word_at(arena, bias, getter + LONGEST_BREAKPOINT), expected),
		offset, elsewhere);
}

bool lp_scope_find_errno(const struct lp_scope *scope, struct lp_object *ret)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_type *type = lp_type_integer(sizeof(int32_t), true);
	struct lp_binary *file = scope->variables->binary;

	if (lp_scope_is_kernel(scope) || lp_site_is_go(scope->site))
		return false;
	for (size_t i = 0; file; file = scope->surroundings ? scope->surroundings->loaded_file(scope, i++) : NULL) {
		uint64_t getter = function_named(file, "__errno_location");

		if (!getter)
			continue;

		const struct lp_term *thread = lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_THREAD_POINTER });

		*ret = lp_object_at(arena, type,
				    lp_term_binary(arena, LP_TERM_ADD, thread, errno_offset(scope, file, getter)));
		if (lp_object_address(arena, ret)->kind == LP_TERM_UNKNOWN && file == scope->variables->binary)
			lp_scope_symbol(scope, "errno", type, ret);
		return true;
	}
	if (!lp_scope_find_global(scope, "errno", ret))
		*ret = lp_object_unavailable(arena, type, "only a session knows the process's C library");
	return true;
}

/* The loader's, or a static program's own. */
static const struct lp_term *global_secret(const struct lp_scope *scope, const char *name)
{
	struct lp_object secret;

	if (!lp_scope_symbol(scope, name, lp_type_word(), &secret) &&
	    !lp_scope_symbol(scope, lp_arena_format(scope->arena, "%s_local", name), lp_type_word(), &secret))
		return lp_term_unknown(scope->arena, "the secret of a jmp_buf cannot be found");
	return lp_object_word(scope->arena, &secret);
}

/* glibc hides the pointers in a jmp_buf under a secret, and musl does not. */
const struct lp_term *lp_scope_jump_target(const struct lp_scope *scope)
{
	struct lp_arena *arena = scope->arena;
	struct lp_binary *binary = scope->variables->binary;
	const struct lp_jump_buffer *layout = &scope->variables->abi->jump_buffer;

	if (!layout->stack_pointer_offset)
		return lp_term_unknown(arena, "the layout of a jmp_buf is not known");

	const struct lp_term *word =
		lp_term_word_at(arena, lp_scope_register(scope, scope->variables->arch->argument_registers[0]),
				layout->stack_pointer_offset);

	if (!function_named(binary, "__longjmp_chk") && !function_named(binary, "__libc_siglongjmp"))
		return word;
	if (layout->secret_symbol)
		return lp_term_binary(arena, LP_TERM_BIT_XOR, word, global_secret(scope, layout->secret_symbol));

	const struct lp_term *thread = lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_THREAD_POINTER });

	word = lp_term_binary(arena, LP_TERM_BIT_OR,
			      lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, word, layout->rotation),
			      lp_term_with(arena, LP_TERM_SHIFT_LEFT, word, 64 - layout->rotation));
	return lp_term_binary(arena, LP_TERM_BIT_XOR, word, lp_term_word_at(arena, thread, layout->secret_offset));
}
