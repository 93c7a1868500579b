/*
 * Reading memory now through what a call had on entry, as `*out` does at a return.
 *
 * The helper at the entry leaves such words in the kernel, under the call's frame, and the site takes them from there.
 * The kernel knows nothing of lost hits or of guards, so a recipe accepts the result only if each word equals the one
 * that the reader has paired with the hit.
 */
#include "lower.h"

enum { WORDS_OF_A_HELPER = 1 << 16 };

/* A word that tells the site's call from every other that is under way in the process. */
static const struct lp_term *call_of(const struct lp_scope *scope)
{
	enum { FRAME_SHIFT = 36 };
	const struct lp_term *frame = lp_scope_frame(scope), *goroutine = lp_scope_goroutine(scope);

	if (!goroutine)
		return frame;
	return lp_term_binary(scope->arena, LP_TERM_BIT_XOR, goroutine,
			      lp_term_with(scope->arena, LP_TERM_SHIFT_LEFT, frame, FRAME_SHIFT));
}

/* What the helper computed as `value`, seen from the site. Unknown if there can be no helper. */
static const struct lp_term *carried(struct lp_lowering *lowering, const struct lp_term *value)
{
	struct lp_scope scope = lp_planner_scope(lowering->planner, lowering->draft->site);
	struct lp_draft *helper = lp_planner_helper(lowering->planner, &scope);
	size_t index = 0;

	if (!helper)
		return lp_term_unknown(lowering->arena, LP_NO_HELPER);
	while (index < helper->carries.count && !lp_term_equal(helper->carries.items[index].value, value))
		index++;

	struct lp_scope on_entry = lp_planner_scope(lowering->planner, helper->site);
	struct lp_term place = { .kind = LP_TERM_CARRIED,
				 .a = call_of(&on_entry),
				 .number = (uint64_t)helper->recipes.pair * WORDS_OF_A_HELPER + index };

	if (index == helper->carries.count)
		LP_PUSH(&helper->carries, { lp_term_new(lowering->arena, place), value });
	place.a = call_of(&scope);
	return lp_term_new(lowering->arena, place);
}

/* Go moves a stack when it grows, and with it every pointer into the stack but our copy. */
static const struct lp_term *follow_stack(struct lp_lowering *lowering, const struct lp_term *word)
{
	struct lp_arena *arena = lowering->arena;
	struct lp_scope scope = lp_planner_scope(lowering->planner, lowering->draft->site);
	const struct lp_term *top = lp_scope_stack_top(&scope);

	if (!top)
		return word;

	struct lp_term stack = { .kind = LP_TERM_REGISTER, .number = lowering->planner->target->arch->stack_pointer };
	const struct lp_term *in_use = lp_term_binary(arena, LP_TERM_SUBTRACT, top, lp_term_new(arena, stack));
	const struct lp_term *depth = lp_term_binary(arena, LP_TERM_SUBTRACT, carried(lowering, top), word);

	return lp_term_select(
		arena,
		lp_term_binary(arena, LP_TERM_LESS_UNSIGNED, lp_term_with(arena, LP_TERM_SUBTRACT, depth, 1), in_use),
		lp_term_binary(arena, LP_TERM_SUBTRACT, top, depth), word);
}

static bool is_entry_value(const struct lp_term *term)
{
	return lp_term_is_read(term) && term->moment != LP_NOW;
}

struct carrier {
	struct lp_lowering *lowering;
	const struct lp_term *agreement; /* the test that each carried word is the entry value */
};

static const struct lp_term *carry_entry_value(void *carrier, const struct lp_term *term, bool is_address)
{
	struct carrier *it = carrier;
	struct lp_arena *arena = it->lowering->arena;

	if (!term->needs_entry)
		return term;
	if (!is_entry_value(term)) {
		struct lp_term now = *term;

		now.moment = LP_NOW;
		return term->a ? NULL : lp_term_new(arena, now);
	}

	const struct lp_term *word = carried(it->lowering, term);

	it->agreement =
		lp_term_binary(arena, LP_TERM_AND, it->agreement, lp_term_binary(arena, LP_TERM_EQUAL, word, term));
	return follow_stack(it->lowering, word);
}

static const struct lp_term *carry_address(struct lp_lowering *lowering, const struct lp_term *address)
{
	struct carrier carrier = { lowering, lp_term_constant(lowering->arena, true) };

	if (!address->needs_entry || address->moment >= LP_ON_ENTRY)
		return address;
	if (lowering->draft->site->kind == LP_SITE_TAIL_CALL)
		return lp_term_unknown(lowering->arena, "the function goes on in a tail call");
	address = lp_term_replace(lowering->arena, address, carry_entry_value, &carrier);
	return lp_term_require(lowering->arena, carrier.agreement, address, "the call's entry was not recorded");
}

/* A walk reads through its inputs. */
static const struct lp_term *carry_if_address(void *lowering, const struct lp_term *term, bool is_address)
{
	if (is_address || term->kind == LP_TERM_WALK)
		return carry_address(lowering, term);
	return !term->needs_entry || !term->a || is_entry_value(term) ? term : NULL;
}

const struct lp_term *lp_carry_term(struct lp_lowering *lowering, const struct lp_term *term)
{
	return lp_term_replace(lowering->arena, term, carry_if_address, lowering);
}

void lp_carry_recipe(struct lp_lowering *lowering, struct lp_recipe *recipe)
{
	bool is_address = recipe->kind == LP_VALUE_STRING && recipe->term;

	recipe->term = (is_address ? carry_address : lp_carry_term)(lowering, recipe->term);
	recipe->extra = lp_carry_term(lowering, recipe->extra);
	recipe->when = lp_carry_term(lowering, recipe->when);
	for (size_t i = 0; i < recipe->count; i++)
		lp_carry_recipe(lowering, &recipe->items[i]);
}

/* A spurious hit of the helper would set the clock anew. */
static bool can_carry_clock(const struct lp_lowering *lowering)
{
	const struct lp_draft *helper = lowering->draft->helper;
	LP_SCOPED(lp_guard) guard = { 0 };
	LP_SCOPED(lp_error) *err = helper ? lp_resolve_guard(lowering->planner->target, helper->site, &guard) : NULL;

	return helper && !err && !guard.raises.count;
}

/* Any other entry value is unknown. */
static const struct lp_term *carry_clock(void *context, const struct lp_term *term, bool is_address)
{
	struct lp_lowering *lowering = context;

	if (!term->needs_entry)
		return term;
	if (term->kind == LP_TERM_CONTEXT && term->number == LP_CONTEXT_CLOCK && can_carry_clock(lowering))
		return carried(lowering, lp_term_context(lowering->arena, LP_CONTEXT_CLOCK));
	if (!term->a || is_entry_value(term) || term->kind == LP_TERM_WALK || term->kind == LP_TERM_OTHERWISE)
		return lp_term_unknown(lowering->arena, LP_NO_HELPER);
	return NULL;
}

const struct lp_term *lp_screen_of(struct lp_lowering *lowering, const struct lp_term *condition)
{
	if (condition->kind == LP_TERM_AND) {
		const struct lp_term *a = lp_screen_of(lowering, condition->a),
				     *b = lp_screen_of(lowering, condition->b);

		return a && b ? lp_term_binary(lowering->arena, LP_TERM_AND, a, b) : a ?: b;
	}

	const struct lp_term *test = lp_term_replace(lowering->arena, condition, carry_clock, lowering);

	if (!lp_planner_can_compute(lowering->planner, lowering->draft->site, test))
		return NULL;
	return lp_term_with(lowering->arena, LP_TERM_OTHERWISE, test, true);
}
