/* Going through a container's elements, with the checks that every kind of container shares. */
#include "walk.h"

void lp_walk_begin_visit(struct lp_walk *walk, struct lp_visit *visit)
{
	const struct lp_contents *contents = visit->contents;

	visit->outer = walk->visit;
	walk->visit = visit;
	visit->count = contents->count ? lp_walk_variable(walk, contents->count) : NULL;
	visit->storage = contents->storage ? lp_walk_variable(walk, contents->storage) : NULL;
	visit->seen = lp_walk_variable(walk, lp_term_constant(walk->arena, 0));
	walk->attempt->reason = LP_UNSOUND; /* its own members could be read */
	lp_walk_check(walk, contents->is_sound);
}

void lp_walk_yield(struct lp_walk *walk, const struct lp_object *key, const struct lp_object *element)
{
	const struct lp_visit *visit = walk->visit;

	if (visit->count && visit->contents->iterate)
		lp_walk_check(walk, lp_below(walk->arena, visit->seen, visit->count));
	visit->take(walk, key, element);
	lp_walk_add(walk, visit->seen, 1);
}

static void each_by_index(struct lp_walk *walk)
{
	const struct lp_visit *visit = walk->visit;
	struct lp_contents contents = *visit->contents;

	if (contents.first.type && contents.first.type->kind == LP_TYPE_POINTER && visit->storage)
		contents.first = lp_object_of_word(walk->arena, contents.first.type, visit->storage);
	LP_WALK_WHILE(walk, lp_below(walk->arena, visit->seen, visit->count)) {
		struct lp_object element = lp_contents_element(walk->arena, &contents, visit->seen);

		lp_walk_yield(walk, NULL, &element);
	}
}

void lp_walk_each(struct lp_walk *walk)
{
	const struct lp_visit *visit = walk->visit;

	if (!visit->contents->iterate) {
		each_by_index(walk);
		return;
	}
	LP_WALK_IF(walk, visit->count ?: lp_term_constant(walk->arena, true)) {
		visit->contents->iterate(walk, visit->contents);
		if (visit->count)
			lp_walk_check(walk, lp_same(walk->arena, visit->seen, visit->count));
	}
}

void lp_walk_end_visit(struct lp_walk *walk)
{
	const struct lp_visit *visit = walk->visit;
	const struct lp_contents *contents = visit->contents;

	if (visit->count)
		lp_walk_check(walk, lp_same(walk->arena, visit->count, contents->count));
	if (visit->storage)
		lp_walk_check(walk, lp_same(walk->arena, visit->storage, contents->storage));
	lp_walk_check(walk, contents->is_sound);
	walk->visit = visit->outer;
}
