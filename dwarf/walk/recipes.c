/* Which parts of a recipe become walks. */
#include "labels.h"

enum { MAX_WALKS = 4 }; /* in one value; with more, it is walked as a whole */

static size_t count_walks(const struct lp_recipe *recipe)
{
	size_t count = recipe->object != NULL;

	for (size_t i = 0; i < recipe->count; i++)
		count += count_walks(&recipe->items[i]);
	return count;
}

bool lp_recipe_wants_walk(const struct lp_recipe *recipe)
{
	return count_walks(recipe);
}

/* A variant that is not there holds another's bytes, and must not spend the hit's room on them. */
static void make_walks(struct lp_arena *arena, struct lp_recipe *recipe, const struct lp_term *is_wanted,
		       struct lp_limits limits)
{
	if (recipe->when)
		is_wanted = lp_term_binary(arena, LP_TERM_AND, is_wanted, recipe->when);
	if (recipe->object) {
		struct lp_recipe walked = lp_recipe_of_walk(arena, recipe->object, is_wanted, limits);

		walked.name = recipe->name;
		walked.when = recipe->when;
		*recipe = walked;
		return;
	}
	for (size_t i = 0; i < recipe->count; i++) {
		const struct lp_term *is_chosen = is_wanted;

		if (recipe->kind == LP_VALUE_NOTHING)
			is_chosen = lp_term_binary(arena, LP_TERM_AND, is_wanted,
						   recipe->count == 1
							   ? recipe->term
							   : lp_term_with(arena, LP_TERM_EQUAL, recipe->term, i + 1));
		make_walks(arena, &recipe->items[i], is_chosen, limits);
	}
}

void lp_recipe_add_walks(struct lp_arena *arena, struct lp_recipe *recipe, const struct lp_object *object,
			 struct lp_limits limits)
{
	const struct lp_term *address = lp_object_address(arena, object);

	if (count_walks(recipe) > (limits.pointers ? 0 : MAX_WALKS) && address->kind != LP_TERM_UNKNOWN &&
	    address->moment != LP_PARAMETER)
		recipe->object = object;
	make_walks(arena, recipe, lp_term_constant(arena, true), limits);
}
