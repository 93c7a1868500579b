/* Where LLVM binds a variable to a value sooner or later than the source assigns it. */
#include "reaching.h"

/* The assignments on the site's line or after it that the rest of its block has begun or will begin. */
static lp_assignment_set coming(const struct lp_inquiry *inquiry)
{
	const struct lp_block *block = lp_block_of(inquiry->blocks, inquiry->node);
	unsigned int own = inquiry->scope->site->frames.items[0].line, last = own;
	lp_assignment_set set = 0;

	for (const struct lp_node *node = block->first; node <= block->last; node++)
		if (node->instruction.address >= inquiry->range.from && node->instruction.address < inquiry->range.to)
			last = LP_MAX(last, lp_inquiry_line(inquiry, node));
	LP_EACH(assignment, inquiry->assignments)
		if (!assignment->loop_end && assignment->last_line >= own && assignment->first_line <= last + 1)
			set |= 1ULL << (assignment - inquiry->assignments->items);
	return set & ~DECLARATION;
}

/* Whether the one assignment that reaches the line has run in the site's block since the value arose. */
static bool is_older_than_assignment(const struct lp_inquiry *inquiry, const struct lp_origins *comparison)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	const struct lp_node *first = lp_block_of(inquiry->blocks, inquiry->node)->first;
	const struct lp_node *origin = &inquiry->blocks->graph->items[comparison->value.node];
	lp_assignment_set last = reaching(assignments);

	if (has_several(last) ||
	    !(last & comparison->unmatched & of_kind(assignments, LP_ASSIGNMENT_COMPUTES) & ~DECLARATION) ||
	    (comparison->value.origin == LP_ORIGIN_COMPUTED && origin >= first && origin < inquiry->node) ||
	    comparison->value.origin == LP_ORIGIN_MERGED)
		return false;
	for (const struct lp_node *node = first; node < inquiry->node; node++)
		if (on_line(assignments, lp_inquiry_line(inquiry, node)) & last &&
		    !lp_inquiry_use(inquiry, node).is_copy)
			return true;
	return false;
}

/* Whether the one assignment that reaches the line is computed after the site, in a block that has not bound it yet. */
static bool is_still_to_come(const struct lp_inquiry *inquiry)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	const struct lp_block *block = lp_block_of(inquiry->blocks, inquiry->node);
	lp_assignment_set last = reaching(assignments);
	uint64_t end = block->last->instruction.address + block->last->instruction.size;
	struct lp_origins comparison;

	if (has_several(last) || !(last & of_kind(assignments, LP_ASSIGNMENT_COMPUTES)) || inquiry->range.to > end)
		return false;

	bool is_traced = lp_compare_origins(inquiry, &comparison);

	if (is_traced ? !(last & comparison.unmatched) && comparison.value.origin != LP_ORIGIN_MERGED
		      : inquiry->range.from > block->first->instruction.address)
		return false;
	for (const struct lp_node *node = inquiry->node;
	     node <= block->last && node->instruction.address < inquiry->range.to; node++)
		if (on_line(assignments, lp_inquiry_line(inquiry, node)) & last &&
		    !lp_inquiry_use(inquiry, node).is_copy &&
		    lp_inquiry_line(inquiry, node) < inquiry->scope->site->frames.items[0].line)
			return true;
	return false;
}

/* Whether its description changes at the node, though the instruction before has left its registers alone. */
static bool is_bound_anew(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	Dwarf_Attribute list;
	Dwarf_Op *operations;
	size_t count;

	dwarf_attr(inquiry->variable, DW_AT_location, &list);
	return inquiry->holder.kind == LP_HELD_IN_REGISTERS && node > lp_block_of(inquiry->blocks, node)->first &&
	       node[-1].instruction.flow == LP_FLOW_NEXT &&
	       !(lp_places_changed(lp_inquiry_use(inquiry, node - 1)) & inquiry->holder.registers) &&
	       dwarf_getlocation_addr(&list, node[-1].instruction.address, &operations, &count, 1) == 1 &&
	       dwarf_getlocation_addr(&list, node->instruction.address, &operations, &count, 1) == 1;
}

/*
 * A step that is described from the counter's register needs no instruction, and may be bound anywhere in the round.
 * After an earlier run of the line, it is the start of the next round of an unrolled loop.
 */
static bool is_stepped_early(const struct lp_inquiry *inquiry)
{
	const struct lp_node *start = lp_graph_at(inquiry->blocks->graph, inquiry->range.from);
	const struct lp_block *loop = lp_block_of(inquiry->blocks, inquiry->node)->loop;

	if (!start || !loop || inquiry->holder.copy || !steps_around(inquiry) || !is_bound_anew(inquiry, start))
		return false;
	for (const struct lp_node *node = loop->first; node < start; node++)
		if (lp_inquiry_line(inquiry, node) == inquiry->scope->site->frames.items[0].line)
			return false;
	return true;
}

/*
 * Nothing holds a binding in place when a block's code is put in another order. If the variable gets another value
 * further on in the block, where the source assigns it nothing, that is the one that it should have had.
 */
static bool is_bound_late(const struct lp_inquiry *inquiry)
{
	const struct lp_block *block = lp_block_of(inquiry->blocks, inquiry->node);
	const struct lp_node *change = lp_graph_at(inquiry->blocks->graph, inquiry->range.to);
	struct lp_origins comparison;

	if (!change || change <= inquiry->node || change > block->last || coming(inquiry) || steps_around(inquiry) ||
	    !lp_compare_origins(inquiry, &comparison))
		return false;

	struct lp_value_number next = lp_inquiry_value(inquiry, comparison.numbering, change);

	return next.origin ? !lp_is_same_value(next, comparison.value) : is_bound_anew(inquiry, change);
}

/* LLVM may miss that an instruction of another line uses the variable's register for its result. */
static bool is_clobbered(const struct lp_inquiry *inquiry)
{
	struct lp_origins comparison;

	if (inquiry->holder.kind != LP_HELD_IN_REGISTERS || !lp_compare_origins(inquiry, &comparison) ||
	    comparison.value.origin != LP_ORIGIN_COMPUTED)
		return false;

	const struct lp_node *origin = &inquiry->blocks->graph->items[comparison.value.node];
	unsigned int line = lp_inquiry_line(inquiry, origin);

	return origin < inquiry->node && origin >= lp_block_of(inquiry->blocks, inquiry->node)->first &&
	       origin->instruction.address >= inquiry->range.from && origin->instruction.flow == LP_FLOW_NEXT && line &&
	       !on_line(inquiry->assignments, line);
}

/* A store into the slot while the variable is said to be there, of a value that no assignment has made. */
static enum lp_walk_step find_displacement(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	const struct lp_inquiry *inquiry = (struct lp_inquiry *)walk;

	if (!lp_inquiry_access(inquiry, node).writes)
		return LP_WALK_ON;

	const struct lp_numbering *numbering = lp_code_numbering(inquiry->scope->variables->code, inquiry->body);
	const struct lp_node *next =
		lp_graph_at(inquiry->blocks->graph, node->instruction.address + node->instruction.size);

	if (!numbering || !next || !lp_inquiry_is_in_slot(inquiry, node))
		return LP_WALK_END_PATH;

	struct lp_value_number before = lp_inquiry_value(inquiry, numbering, node);
	struct lp_value_number after = lp_numbering_value(
		numbering, next,
		lp_numbering_slot(numbering, inquiry->node, inquiry->holder.base, inquiry->holder.offset));
	const struct lp_node *origin =
		after.origin == LP_ORIGIN_COMPUTED ? &inquiry->blocks->graph->items[after.node] : node;
	bool is_assignment = inquiry->assignments && (on_line(inquiry->assignments, lp_inquiry_line(inquiry, node)) |
						      on_line(inquiry->assignments, lp_inquiry_line(inquiry, origin))) &
							     ~of_kind(inquiry->assignments, LP_ASSIGNMENT_PASSES);

	return is_assignment || lp_is_same_value(before, after) ? LP_WALK_END_PATH : LP_WALK_FOUND;
}

/* LLVM gives the slot of a dead variable to another, and may not notice if that has another size. */
const char *lp_check_slot(struct lp_inquiry *inquiry)
{
	return !is_lent_slot(inquiry) && lp_inquiry_walk(inquiry, LP_BACKWARD, find_displacement)
		       ? "its stack slot has been used again"
		       : NULL;
}

/* Whether some other entry of its list describes it differently. */
static bool has_other_description(const struct lp_inquiry *inquiry)
{
	Dwarf_Attribute list;
	Dwarf_Addr base, from, to;
	Dwarf_Op *op;
	size_t count;

	dwarf_attr(inquiry->variable, DW_AT_location, &list);
	for (ptrdiff_t next = 0; (next = dwarf_getlocations(&list, next, &base, &from, &to, &op, &count)) > 0;) {
		bool is_literal = count == 2 && op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;
		bool is_constant = count == 2 && (op->atom == DW_OP_consts || op->atom == DW_OP_constu);

		if (!(is_literal || is_constant) ||
		    (is_literal ? op->atom - (uint64_t)DW_OP_lit0 : op->number) != inquiry->holder.constant)
			return true;
	}
	return false;
}

/* Those of its steps that reach the line from a loop that is over. */
static lp_assignment_set finished_steps(const struct lp_inquiry *inquiry)
{
	lp_assignment_set set = 0;

	LP_EACH(it, inquiry->assignments)
		if (it->loop_end && it->loop_end < inquiry->scope->site->frames.items[0].line)
			set |= 1ULL << (it - inquiry->assignments->items);
	return set & reaching(inquiry->assignments);
}

/* Whether it is the low bit of a register that was set from the flags alone. */
static bool is_outcome_of_test(const struct lp_inquiry *inquiry)
{
	struct lp_code *code = inquiry->scope->variables->code;
	const struct lp_numbering *numbering =
		inquiry->holder.is_low_bit && inquiry->holder.registers ? lp_code_numbering(code, inquiry->body) : NULL;

	if (!numbering)
		return false;

	struct lp_value_number value =
		lp_numbering_value(numbering, inquiry->node, __builtin_ctzll(inquiry->holder.registers));
	const struct lp_node *origin = &inquiry->blocks->graph->items[value.node];
	struct lp_register_use use = lp_code_register_use(code, origin);

	return value.origin == LP_ORIGIN_COMPUTED && origin->instruction.flow == LP_FLOW_NEXT &&
	       !(use.read & ~use.changed) && !use.access.reads && !use.sum.bits;
}

/*
 * LLVM rewrites what it does not need without mending the description. A counter is left a step short or long after its
 * loop, a test is turned round, and a choice among constants keeps one of them.
 */
static lp_assignment_set rewritten(const struct lp_inquiry *inquiry)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	lp_assignment_set computed = reaching(assignments) & of_kind(assignments, LP_ASSIGNMENT_COMPUTES);
	lp_assignment_set finished = finished_steps(inquiry);
	struct lp_origins comparison;

	if (finished && !(lp_compare_origins(inquiry, &comparison) && is_live(inquiry, &comparison)))
		return finished;
	if (inquiry->type->kind != LP_TYPE_BOOL && is_outcome_of_test(inquiry))
		return computed;
	LP_EACH(it, assignments)
		computed &= ~((lp_assignment_set) !!it->loop_end << (it - assignments->items));
	return inquiry->holder.kind == LP_HELD_AS_CONSTANT && lp_type_is_integer(inquiry->type) &&
			       has_other_description(inquiry)
		       ? computed
		       : 0;
}

/*
 * LLVM binds a variable to each value that it is assigned. A value that it does not compute yet, or at all, is
 * described from others, and from as early as those exist. The binding at a join is lost with a value that is not
 * needed.
 */
const char *lp_check_binding(const struct lp_inquiry *inquiry)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	lp_assignment_set last = reaching(assignments), suspects = rewritten(inquiry);
	struct lp_origins comparison;

	if (suspects)
		return lp_blame_assignment(inquiry, suspects);
	if (is_clobbered(inquiry))
		return "its register has been overwritten";
	if (assignments->count == 1 || !last || is_lent_slot(inquiry))
		return NULL;
	if (is_bound_late(inquiry) || is_stepped_early(inquiry) || is_still_to_come(inquiry))
		return lp_blame_assignment(inquiry, last);
	if (!lp_compare_origins(inquiry, &comparison)) {
		bool is_new =
			inquiry->range.from >= lp_block_of(inquiry->blocks, inquiry->node)->first->instruction.address;
		bool is_literal = inquiry->holder.kind == LP_HELD_AS_CONSTANT &&
				  !(last & ~of_kind(assignments, LP_ASSIGNMENT_LITERAL));
		lp_assignment_set early =
			is_new && !is_literal && inquiry->holder.kind != LP_HELD_IN_SLOT ? coming(inquiry) : 0;

		return early ? lp_blame_assignment(inquiry, first_of(early)) : NULL;
	}
	if (is_older_than_assignment(inquiry, &comparison))
		return lp_blame_assignment(inquiry, last);
	if (comparison.has_other || comparison.has_unwritten)
		return NULL;
	if (comparison.outdated)
		return lp_blame_assignment(inquiry, comparison.unmatched ?: comparison.outdated);
	suspects = lp_unexplained(assignments, &comparison) & of_kind(assignments, LP_ASSIGNMENT_COMPUTES);
	return suspects && !is_live(inquiry, &comparison) ? lp_blame_assignment(inquiry, suspects) : NULL;
}
