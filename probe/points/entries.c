/* A bare FUNC: once for each call of each copy, where the parameters are valid. */
#include "resolver.h"

/*
 * gcc may split a function into a head, which it inlines, and the rest. The call was counted at the head. When the
 * rest is inlined too, it seems to be called from the function's own definition.
 */
bool lp_copy_starts_call(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	if (lp_copy_is_extra_variant(resolver, copy))
		return false;
	if (!lp_copy_is_inlined(copy))
		return copy->is_named_exactly || lp_body_role(resolver, copy->body) != LP_ROLE_PART;

	struct lp_routine *parent = lp_routine_parent(copy->routine);
	struct lp_position definition = lp_routine_definition(copy->routine), call = lp_routine_call(copy->routine);

	return lp_routine_root(parent) != lp_routine_root(copy->routine) ||
	       (call.line && (call.line != definition.line || call.column != definition.column));
}

static void add_out_of_line_entry(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	struct lp_place place = copy->entry == copy->body->entry
					? lp_body_entry(resolver, copy->body, !resolver->options->reads_nothing)
					: lp_place_at(LP_SITE_ENTRY, copy->body, copy->entry);

	lp_add_site(resolver, &place);
}

static void add_inlined_entries(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	LP_SCOPED_FREE struct lp_starts starts = { 0 };

	lp_find_inlined_entries(resolver, copy, &starts);
	LP_EACH(start, &starts)
		if (lp_extents_contain(copy->body->extents, start->place.address)) {
			resolver->doubt = resolver->doubt ?: start->doubt;
			lp_add_start(resolver, start);
		}
}

void lp_add_entries(struct lp_resolver *resolver, const struct lp_named_function *function)
{
	LP_SCOPED_FREE struct lp_units units = { 0 };
	LP_SCOPED_FREE struct lp_routines routines = { 0 };

	LP_EACH(copy, &function->copies) {
		if (copy->body->unit)
			lp_units_add(&units, copy->body->unit);
		if (copy->routine)
			LP_PUSH(&routines, copy->routine);
	}
	lp_units_prepare(&units);
	LP_EACH(copy, &function->copies) {
		if (!lp_copy_starts_call(resolver, copy))
			continue;
		if (!lp_copy_is_inlined(copy))
			add_out_of_line_entry(resolver, copy);
		else if (!resolver->options->no_inlines)
			add_inlined_entries(resolver, copy);
	}
	if (!resolver->doubt && !resolver->options->no_inlines)
		resolver->doubt = lp_doubt_lost_copies(resolver, &routines);
}
