/* Descriptions that need no register, and so outlive the value that they describe. */
#include "reaching.h"

/* Whether one of them is the step of a loop that the site is not in. */
static bool has_outer_step(const struct lp_inquiry *inquiry, lp_assignment_set set)
{
	unsigned int line = inquiry->scope->site->frames.items[0].line;

	for (; set; set &= set - 1) {
		const struct lp_assignment *other = &inquiry->assignments->items[__builtin_ctzll(set)];

		if (other->loop_end && (line < other->first_line || line > other->loop_end))
			return true;
	}
	return false;
}

struct mark_search {
	struct lp_instruction_walk walk;
	const struct lp_inquiry *inquiry;
	const char *file;
	lp_assignment_set sought, barriers;
};

static enum lp_walk_step search_marks(const struct mark_search *search, const struct lp_node *node, uint32_t end_view)
{
	struct lp_unit *unit = search->inquiry->body->unit;
	uint64_t address = node->instruction.address;
	struct lp_rows rows = lp_unit_rows_in(unit, (struct lp_extent){ address, address + 1 });

	for (size_t i = rows.count; i--;) {
		const struct lp_row *row = &rows.items[i];
		lp_assignment_set own = on_line(search->inquiry->assignments, row->line);

		if (row->is_statement && row->view < end_view && own & (search->sought | search->barriers) &&
		    !strcmp(lp_unit_file(unit, row->file_number) ?: "", search->file))
			return own & search->barriers ? LP_WALK_END_PATH : LP_WALK_FOUND;
	}
	return LP_WALK_ON;
}

static enum lp_walk_step find_mark(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	return search_marks((struct mark_search *)walk, node, LP_LAST_VIEW);
}

/* Whether some path to the site passes gcc's mark of one of those assignments, and then that of none of the barriers.
 */
static bool is_marked_last(const struct lp_inquiry *inquiry, lp_assignment_set sought, lp_assignment_set barriers)
{
	const struct lp_site *site = inquiry->scope->site;
	struct mark_search search = { { .visit = find_mark }, inquiry, site->frames.items[0].file, sought, barriers };

	if (!search.file || !lp_body_marks_statements(inquiry->body))
		return false;

	enum lp_walk_step step = search_marks(&search, inquiry->node, site->view);

	return step == LP_WALK_FOUND ||
	       (step == LP_WALK_ON && lp_blocks_walk(inquiry->blocks, inquiry->node, LP_BACKWARD, &search.walk));
}

/* A constant costs no register, so compilers leave it standing for as long as no other value takes its place. */
const char *lp_check_constant(const struct lp_inquiry *inquiry)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	lp_assignment_set last = reaching(assignments), all = ~of_kind(assignments, LP_ASSIGNMENT_RESERVES), alike = 0;
	uint64_t size = inquiry->type->size, mask = size < sizeof(uint64_t) ? (1ULL << size * 8) - 1 : UINT64_MAX;

	if (assignments->unknown_macro_line && inquiry->scope->site->habits.binds_out_of_turn)
		return lp_arena_format(inquiry->scope->arena,
				       "the macro on line %u may assign it, and its header was not found",
				       assignments->unknown_macro_line);
	all &= UINT64_MAX >> (LP_MAX_ASSIGNMENTS - assignments->count);
	if (!last || !has_several(all) || !lp_type_is_integer(inquiry->type) || size > sizeof(uint64_t))
		return NULL;
	LP_EACH(assignment, assignments)
		if (assignment->has_number && !((assignment->number ^ inquiry->holder.constant) & mask))
			alike |= 1ULL << (assignment - assignments->items);
	if (!(last & ~alike))
		return NULL;

	/* The site may be in a copy of the code for one assignment. But for the rounds of a loop, only marks show that.
	 */
	bool may_be_of_another = inquiry->scope->site->habits.binds_out_of_turn
					 ? has_several(last & ~steps_around(inquiry)) || (alike && !(last & alike))
					 : last & alike && (has_outer_step(inquiry, last & ~alike) ||
							    is_marked_last(inquiry, last & ~alike, alike));

	return !inquiry->has_list || may_be_of_another ? lp_blame_assignment(inquiry, last & ~alike) : NULL;
}

/* The assignments that the loop around the site computes, if the variable has one description in all of that loop. */
static lp_assignment_set computed_in_loop(const struct lp_inquiry *inquiry)
{
	const struct lp_block *loop = lp_block_of(inquiry->blocks, inquiry->node)->loop;
	lp_assignment_set set = 0;

	LP_EACH(block, inquiry->blocks) {
		struct lp_extent extent = { block->first->instruction.address, block->last->instruction.address + 1 };

		if (!loop || !lp_block_is_in_loop(block, loop))
			continue;
		if (extent.from < inquiry->range.from || extent.to > inquiry->range.to)
			return 0;

		struct lp_rows rows = lp_unit_rows_in(inquiry->body->unit, extent);

		LP_EACH(row, &rows)
			set |= row->is_statement ? on_line(inquiry->assignments, row->line) : 0;
	}
	return set & of_kind(inquiry->assignments, LP_ASSIGNMENT_COMPUTES);
}

/* Where gcc replaces a loop's counter by a pointer, it may go on describing the first round. */
const char *lp_check_counter(const struct lp_inquiry *inquiry)
{
	lp_assignment_set last = reaching(inquiry->assignments);
	lp_assignment_set steps = inquiry->holder.is_invariant && has_several(last)
					  ? computed_in_loop(inquiry) & last & ~first_of(last)
					  : 0;

	return steps ? lp_blame_assignment(inquiry, steps) : NULL;
}
