/*
 * $within(FUNC). Helpers keep one word in the kernel for each thread or goroutine, its mark: the frame of its outermost
 * call of FUNC, over the low bits of that call's return address. They send nothing.
 *
 * A hit is within the call if its own frame is no higher. Recursion needs no count, since only an exit at or above the
 * mark clears it. So do the functions by which exceptions, panics and longjmp() arrive, and a call that ended in some
 * other way shows when its return address is overwritten. An inlined copy has no frame, so each call that it makes
 * stands for it.
 */
#include "context.h"

#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

enum { TAG_BITS = 16, TAG_MASK = (1 << TAG_BITS) - 1, LARGEST_KERNEL_STACK = 1 << 16 };

static const struct lp_term *mark_of(const struct lp_scope *scope, const struct lp_named_other *function)
{
	/* The words that entries carry have the low numbers. */
	struct lp_term mark = { .kind = LP_TERM_CARRIED, .number = -function->number };

	mark.a = lp_scope_goroutine(scope) ?: lp_term_context(scope->arena, LP_CONTEXT_TASK);
	return lp_term_new(scope->arena, mark);
}

static const struct lp_term *raised(struct lp_arena *arena, const struct lp_term *frame)
{
	return lp_term_with(arena, LP_TERM_SHIFT_LEFT, frame, TAG_BITS);
}

static const struct lp_term *register_now(const struct lp_scope *scope, unsigned int number)
{
	return lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_REGISTER, .number = number });
}

/* The frame that a function would have if it were called from the site. */
static const struct lp_term *callee_frame(const struct lp_scope *scope)
{
	const struct lp_term *stack = register_now(scope, lp_context_of(scope)->target->arch->stack_pointer);
	const struct lp_term *top = lp_scope_stack_top(scope);

	return top ? lp_term_binary(scope->arena, LP_TERM_SUBTRACT, stack, top) : stack;
}

/* The kernel's return probes put their own address there, which is at the start of a page. */
static const struct lp_term *has_return_address(const struct lp_scope *scope, const struct lp_term *mark,
						unsigned int size)
{
	enum { PAGE_OFFSET_MASK = 0xfff };
	struct lp_arena *arena = scope->arena;
	const struct lp_term *frame = lp_term_with(arena, LP_TERM_SHIFT_RIGHT_SIGNED, mark, TAG_BITS);

	if (lp_scope_stack_top(scope))
		frame = lp_term_binary(arena, LP_TERM_ADD, frame, lp_scope_stack_top(scope));

	const struct lp_term *slot =
		lp_term_load(arena, lp_term_with(arena, LP_TERM_ADD, frame, -(uint64_t)size), size);
	const struct lp_term *change = lp_term_binary(arena, LP_TERM_BIT_XOR, slot, mark);
	const struct lp_term *is_same =
		lp_term_with(arena, LP_TERM_EQUAL, lp_term_with(arena, LP_TERM_BIT_AND, change, TAG_MASK), 0);
	const struct lp_term *is_probe = lp_term_binary(
		arena, LP_TERM_AND,
		lp_term_with(arena, LP_TERM_EQUAL, lp_term_with(arena, LP_TERM_BIT_AND, slot, PAGE_OFFSET_MASK), 0),
		lp_term_binary(arena, LP_TERM_LESS_UNSIGNED, lp_term_constant(arena, 0x7fULL << 40), slot));

	return lp_term_binary(arena, LP_TERM_OR, is_same, is_probe);
}

/* Whether the marked call is still under way, at that frame or above. It cannot fail. */
static const struct lp_term *is_open(const struct lp_scope *scope, const struct lp_named_other *function,
				     const struct lp_term *frame)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_target *target = lp_context_of(scope)->target;
	const struct lp_term *mark = mark_of(scope, function);
	const struct lp_term *test = lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, raised(arena, frame), mark);

	if (lp_target_is_in_kernel(target)) /* an interrupt has a stack of its own */
		test = lp_term_with(arena, LP_TERM_LESS_UNSIGNED,
				    lp_term_binary(arena, LP_TERM_SUBTRACT, mark, raised(arena, frame)),
				    (uint64_t)LARGEST_KERNEL_STACK << TAG_BITS);
	else if (target->arch->call_push_size)
		test = lp_term_binary(arena, LP_TERM_AND, test,
				      has_return_address(scope, mark, target->arch->call_push_size));
	return lp_term_with(arena, LP_TERM_OTHERWISE, test, false);
}

struct lp_error *lp_context_is_within(const struct lp_scope *scope, const struct lp_expression *within,
				      const struct lp_term **ret)
{
	const struct lp_term *frame = lp_scope_frame(scope);
	struct lp_named_other *function;
	bool has_watches = false;

	LP_TRY(lp_context_find(lp_context_of(scope), within->name, within->column, &function));
	*ret = lp_term_constant(scope->arena, true);
	for (size_t i = 0; i < scope->site->frames.count; i++)
		if (lp_other_is_named(function, scope->site->frames.items[i].function))
			return NULL;
	LP_EACH(file, &function->files)
		has_watches |= file->calls.has_own_frame || file->calls.count;
	function->is_watched |= has_watches;
	if (frame->kind == LP_TERM_UNKNOWN)
		frame = lp_term_with(scope->arena, LP_TERM_ADD, callee_frame(scope), 1);
	*ret = has_watches ? is_open(scope, function, frame) : lp_term_constant(scope->arena, false);
	return NULL;
}

/* The new mark. It fails where the old one is to stay. */
static const struct lp_term *new_mark(const struct lp_scope *scope, const struct lp_named_other *function,
				      enum lp_watch_role role, uint64_t call_size)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_term *frame = role == LP_WATCH_JUMPS  ? lp_scope_jump_target(scope)
				      : role < LP_WATCH_CALLS ? lp_scope_frame(scope)
							      : callee_frame(scope);

	if (role != LP_WATCH_ENTERS && role != LP_WATCH_CALLS) {
		const struct lp_term *limit = lp_term_with(arena, LP_TERM_BIT_OR, raised(arena, frame), TAG_MASK);

		return lp_term_require(
			arena, lp_term_binary(arena, LP_TERM_LESS_EQUAL_UNSIGNED, mark_of(scope, function), limit),
			lp_term_constant(arena, 0), "");
	}

	const struct lp_term *here = register_now(scope, lp_context_of(scope)->target->arch->program_counter);
	const struct lp_term *tag = role == LP_WATCH_CALLS ? lp_term_with(arena, LP_TERM_ADD, here, call_size)
							   : lp_scope_return_address(scope);
	const struct lp_term *is_nested = is_open(scope, function, lp_term_with(arena, LP_TERM_ADD, frame, 1));

	return lp_term_require(arena, lp_term_with(arena, LP_TERM_EQUAL, is_nested, 0),
			       lp_term_binary(arena, LP_TERM_BIT_OR, raised(arena, frame),
					      lp_term_with(arena, LP_TERM_BIT_AND, tag, TAG_MASK)),
			       "");
}

struct lp_carry lp_watch_carry(const struct lp_scope *scope, const struct lp_named_other *function,
			       enum lp_watch_role role, uint64_t call_size)
{
	return (struct lp_carry){ mark_of(scope, function), new_mark(scope, function, role, call_size) };
}
