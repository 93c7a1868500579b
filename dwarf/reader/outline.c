/* A unit's outline is the list of its routines. */
#include "walker.h"

#include "internal/dwarf/die.h"

#include <dwarf.h>

struct open_routine {
	size_t number, depth;
};

static bool may_hold_routines(const struct lp_unit *unit, unsigned int tag)
{
	if (lp_is_tagged_type(tag))
		return unit->root.habits.language != LP_LANGUAGE_C;
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
	       tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void add_routine(struct lp_outline *outline, const struct lp_walker *walker, uint32_t parent_distance)
{
	const struct lp_shape *shape = walker->shape;
	const uint8_t *origin = lp_walker_origin(walker);
	bool is_inlined = shape->tag == DW_TAG_inlined_subroutine;
	const char *name = is_inlined ? NULL : lp_walker_value(walker, DW_AT_name).string;
	struct lp_bytes unit = walker->unit->bytes;

	if (origin && (uintptr_t)origin - (uintptr_t)unit.data >= unit.size)
		outline->has_foreign_origins = true;
	if (name)
		LP_PUSH(&outline->names, { lp_name_hash(name), outline->routines.count });
	LP_PUSH(&outline->routines, { .unit = walker->unit,
				      .entry = walker->entry,
				      .origin = origin,
				      .name = name,
				      .parent_distance = parent_distance,
				      .has_code = shape->has_code,
				      .is_inlined = is_inlined,
				      .is_declaration = shape->is_declaration,
				      .is_abstract = shape->is_abstract });
}

static void count_descendants(struct lp_outline *outline)
{
	for (size_t i = outline->routines.count; i--;) {
		struct lp_routine *routine = &outline->routines.items[i], *parent = lp_routine_parent(routine);

		if (parent)
			parent->descendant_count += routine->descendant_count + 1;
	}
}

struct lp_outline *lp_unit_outline(struct lp_unit *unit)
{
	struct lp_outline *outline = &unit->outline;

	if (outline->is_read)
		return outline;

	LP_SCOPED(lp_walker) walker = lp_walker_start(unit);
	LP_SCOPED_FREE LP_VECTOR(struct open_routine) open = { 0 };

	while (lp_walker_next(&walker)) {
		unsigned int tag = walker.shape->tag;
		size_t number = outline->routines.count;

		while (open.count && open.items[open.count - 1].depth >= walker.depth)
			open.count--;
		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
			add_routine(outline, &walker, open.count ? number - open.items[open.count - 1].number : 0);
			LP_PUSH(&open, { number, walker.depth });
		} else if (walker.shape->has_children && !may_hold_routines(unit, tag)) {
			lp_walker_skip_children(&walker);
		}
	}
	count_descendants(outline);
	outline->is_read = true;
	return outline;
}
