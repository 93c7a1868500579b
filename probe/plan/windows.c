/* Finding the loads of a struct or an array that one block fetch can serve. */
#include "lower.h"

enum { MAX_WINDOW = LP_MAX_BLOCK_ITEMS * 8, MAX_GAP = 32, MAX_WINDOWS = 256 };

/* How far an address is past the start of a window, if they have the same base and are near. */
static bool distance(const struct lp_window *window, const struct lp_term *address, int64_t *ret)
{
	int64_t window_offset, offset;

	if (!lp_term_equal(lp_term_base(window->address, &window_offset), lp_term_base(address, &offset)))
		return false;
	return !__builtin_sub_overflow(offset, window_offset, ret) && *ret >= -MAX_WINDOW && *ret <= MAX_WINDOW;
}

static void add_load(struct lp_lowering *lowering, const struct lp_term *address, uint32_t size)
{
	int64_t from;

	if (address->needs_entry && address->moment < LP_ON_ENTRY)
		return;
	LP_EACH(window, &lowering->windows) {
		if (!distance(window, address, &from) || from > window->size + MAX_GAP || from + size < -MAX_GAP)
			continue;

		int64_t start = LP_MIN(from, 0), end = LP_MAX(from + size, window->size);

		if (end - start > MAX_WINDOW)
			continue;
		window->has_several_loads |= from != 0 || size != window->size;
		window->address = from < 0 ? address : window->address;
		window->size = end - start;
		return;
	}
	if (lowering->windows.count < MAX_WINDOWS)
		LP_PUSH(&lowering->windows, { .address = address, .size = size });
}

/* A block is read when its address says, so a load that DWARF asks for at the function's entry stays out of them. */
static void add_term(struct lp_lowering *lowering, const struct lp_term *term)
{
	if (!term || term->kind == LP_TERM_WALK)
		return;
	if (term->kind == LP_TERM_LOAD) {
		if (lp_load_is_made_with_address(term))
			add_load(lowering, term->a, term->size);
		return;
	}
	add_term(lowering, term->a);
	add_term(lowering, term->b);
	add_term(lowering, term->c);
}

static void add_recipe(struct lp_lowering *lowering, const struct lp_recipe *recipe)
{
	if (recipe->kind == LP_VALUE_STRING && recipe->term && recipe->size && recipe->size <= MAX_WINDOW)
		add_load(lowering, recipe->term, recipe->size);
	else
		add_term(lowering, recipe->term);
	add_term(lowering, recipe->extra);
	add_term(lowering, recipe->when);
	for (size_t i = 0; i < recipe->count; i++)
		add_recipe(lowering, &recipe->items[i]);
}

static bool is_array_of_numbers(const struct lp_recipe *recipe, const struct lp_window *window)
{
	if (recipe->kind != LP_VALUE_ARRAY || recipe->is_walked || recipe->is_cut || recipe->extra || !recipe->count ||
	    recipe->count > LP_MAX_BLOCK_ITEMS || recipe->items->kind >= LP_VALUE_FLOAT || recipe->items->extra ||
	    recipe->items->size * recipe->count != window->size)
		return false;
	for (size_t i = 0; i < recipe->count; i++) {
		const struct lp_term *term = recipe->items[i].term;
		int64_t offset;

		if (term->kind == LP_TERM_SIGN_EXTEND)
			term = term->a;
		if (term->kind != LP_TERM_LOAD || !distance(window, term->a, &offset) ||
		    offset != (int64_t)(i * recipe->items->size))
			return false;
	}
	return true;
}

void lp_windows_plan(struct lp_lowering *lowering, const struct lp_recipe *recipe)
{
	lowering->windows.count = 0;
	add_recipe(lowering, recipe);
	if (lowering->windows.count == 1 && is_array_of_numbers(recipe, lowering->windows.items))
		lowering->windows.items->element = recipe->items;
}

struct lp_window *lp_window_holding(const struct lp_lowering *lowering, const struct lp_term *address, uint32_t size,
				    uint32_t *offset)
{
	int64_t from;

	LP_EACH(window, &lowering->windows) {
		if (window->has_several_loads && distance(window, address, &from) && from >= 0 &&
		    from + size <= window->size) {
			*offset = from;
			return window;
		}
	}
	return NULL;
}
