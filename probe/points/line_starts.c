/* Which of the places where a line starts are wanted. */
#include "resolver.h"

/* Whether the place is the function's opening, which comes before the parameters are in place. */
static bool opens_function(const struct lp_place *place)
{
	return place->address == place->body->entry && !place->view && place->owner &&
	       place->owner == place->body->routine;
}

static bool is_on_definition_line(const struct lp_place *place)
{
	struct lp_position definition = place->owner ? lp_routine_definition(place->owner) : (struct lp_position){ 0 };

	return place->position.line == definition.line && place->position.file == definition.file;
}

static bool is_wanted(struct lp_resolver *resolver, const struct lp_place *start)
{
	struct lp_copy copy = { .body = start->body, .routine = start->owner };
	bool is_inlined = start->owner != start->body->routine;

	if (is_inlined && resolver->options->no_inlines)
		return false;
	if (is_inlined)
		return !lp_copy_is_inlined(&copy) || !is_on_definition_line(start) ||
		       lp_copy_starts_call(resolver, &copy);
	/* The line of a function's name means its entry, and not some later part of the prologue. */
	if (is_on_definition_line(start) && !resolver->point->source_column && !opens_function(start))
		return false;
	return !opens_function(start) || lp_copy_starts_call(resolver, &copy);
}

struct lp_routine *lp_find_line_starts(struct lp_resolver *resolver, const struct lp_statements *rows,
				       struct lp_starts *starts)
{
	struct lp_routine *function = NULL;
	size_t kept = 0;

	lp_find_starts(resolver, rows, starts);
	LP_EACH(start, starts) {
		struct lp_place *place = &start->place;
		struct lp_position position = place->position;

		if (!is_wanted(resolver, place))
			continue;
		place->is_at_entry = place->address == place->body->entry && !start->edges.block;
		if (opens_function(place))
			*start = (struct lp_start){ .place = lp_body_entry(resolver, place->body,
									   !resolver->options->reads_nothing),
						    .footing = start->footing };
		place->position = position;
		function = place->kind == LP_SITE_LINE ? place->owner : function;
		starts->items[kept++] = *start;
	}
	starts->count = kept;
	return function;
}
