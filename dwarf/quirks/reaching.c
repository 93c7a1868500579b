/*
 * A variable holds what was assigned to it last. So the instructions that its value comes from should be those of the
 * assignments that reach the line in the source, and a compiler that loses track of a variable gets the two to differ.
 */
#include "reaching.h"

const char *lp_blame_assignment(const struct lp_inquiry *inquiry, lp_assignment_set set)
{
	const struct lp_assignment *latest = &inquiry->assignments->items[__builtin_ctzll(last_of(set))];

	return lp_arena_format(inquiry->scope->arena, "the compiler does not keep up with its assignment on line %u",
			       latest->first_line);
}

static bool is_constant(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	struct lp_register_use use = lp_inquiry_use(inquiry, node);

	if (use.access.writes)
		return !use.access.reads && !use.vectors_read && !(use.read & ~(1U << use.access.base));
	return use.sets_constant || (use.vectors_changed && !use.vectors_read && !use.read);
}

/* Go spills a parameter to a slot of the caller's, so only a read shows that something was passed there. */
static bool is_unwritten(const struct lp_inquiry *inquiry, const struct lp_numbering *numbering,
			 struct lp_value_number origin)
{
	return origin.origin == LP_ORIGIN_PASSED && origin.place >= LP_FIRST_SLOT_PLACE &&
	       !lp_numbering_is_used(numbering, origin) &&
	       !lp_is_same_value(origin, lp_inquiry_value(inquiry, numbering, inquiry->blocks->entry->first));
}

static void match(const struct lp_inquiry *inquiry, struct lp_value_number origin, struct lp_origins *comparison)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	const struct lp_node *node = &inquiry->blocks->graph->items[origin.node];
	bool is_passed = origin.origin == LP_ORIGIN_PASSED, is_literal = !is_passed && is_constant(inquiry, node);
	unsigned int line = is_passed ? 0 : lp_inquiry_line(inquiry, node);
	lp_assignment_set own = on_line(assignments, line) & ~of_kind(assignments, LP_ASSIGNMENT_PASSES);

	/* Constants are loaded under any line. */
	own &= is_literal ? assignments->reach.last : of_kind(assignments, LP_ASSIGNMENT_COMPUTES);
	if (is_passed && inquiry->scope->site->frames.count == 1)
		own = of_kind(assignments, LP_ASSIGNMENT_PASSES);
	if (!(own & assignments->reach.kept))
		comparison->outdated |= own;

	/* An origin is of one assignment. On the line of `for i := 0; i < n; i++`, a constant is of the first. */
	lp_assignment_set open = own & comparison->unmatched;

	if (open)
		comparison->unmatched &= ~(is_literal ? first_of(open) : last_of(open));
	if (!own && is_literal)
		comparison->constant_count++;
	else if (!own && (is_passed || (line && line <= assignments->items->last_line)))
		comparison->has_earlier = true;
	else if (!own)
		comparison->has_other = true;
}

bool lp_compare_origins(const struct lp_inquiry *inquiry, struct lp_origins *ret)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	LP_SCOPED_FREE struct lp_value_numbers origins = { 0 };

	*ret = (struct lp_origins){ lp_code_numbering(inquiry->scope->variables->code, inquiry->body),
				    .unmatched = assignments ? reaching(assignments) : 0 };
	if (ret->numbering)
		ret->value = lp_inquiry_value(inquiry, ret->numbering, inquiry->node);
	if (!ret->value.origin)
		return false;
	lp_numbering_trace(ret->numbering, ret->value, &origins);
	LP_EACH(origin, &origins) {
		ret->has_unwritten |= is_unwritten(inquiry, ret->numbering, *origin);
		if (assignments && origin->origin != LP_ORIGIN_MERGED)
			match(inquiry, *origin, ret);
	}
	return true;
}

/* Whether every entry of its list starts with the same value. */
static bool has_one_value(const struct lp_inquiry *inquiry, const struct lp_origins *comparison)
{
	Dwarf_Attribute list;
	Dwarf_Addr base, from, to;
	Dwarf_Op *operations;
	size_t count;

	dwarf_attr(inquiry->variable, DW_AT_location, &list);
	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(&list, next, &base, &from, &to, &operations, &count)) > 0;) {
		const struct lp_node *node = lp_graph_at(inquiry->blocks->graph, from);
		struct lp_value_number value =
			node ? lp_inquiry_value(inquiry, comparison->numbering, node) : comparison->value;

		if (value.origin && !lp_is_same_value(value, comparison->value))
			return false;
	}
	return true;
}

/* Up to the next call, which may take it as it is. */
static bool stays_in_register(const struct lp_inquiry *inquiry)
{
	const struct lp_node *node = inquiry->node, *last = lp_block_of(inquiry->blocks, node)->last;

	while (node < last && node->instruction.flow != LP_FLOW_CALL &&
	       !(lp_places_changed(lp_inquiry_use(inquiry, node)) & inquiry->holder.registers))
		node++;
	return inquiry->holder.copy &&
	       (node->instruction.flow == LP_FLOW_CALL || node->instruction.flow == LP_FLOW_RETURN);
}

/* An assignment that nothing reads leaves no trace, so a value that is not needed any more may have had one. */
static bool is_confirmed_by_code(const struct lp_inquiry *inquiry, const struct lp_origins *comparison)
{
	uint64_t declared = lp_die_number(inquiry->variable, DW_AT_decl_line, 0);

	if (is_live(inquiry, comparison))
		return true;
	return (inquiry->scope->site->frames.items[0].line <= declared + 1 || stays_in_register(inquiry)) &&
	       has_one_value(inquiry, comparison);
}

/* The declaration may copy anything, and a literal is loaded under any line. */
lp_assignment_set lp_unexplained(const struct lp_assignments *assignments, const struct lp_origins *comparison)
{
	lp_assignment_set set = comparison->unmatched;

	if (comparison->constant_count)
		set &= ~(DECLARATION | of_kind(assignments, LP_ASSIGNMENT_LITERAL) |
			 of_kind(assignments, LP_ASSIGNMENT_NAME));
	if ((comparison->has_earlier || comparison->has_other) && assignments->items->kind != LP_ASSIGNMENT_LITERAL)
		set &= ~DECLARATION;
	return set;
}

/* Whether some origin is of no assignment that reaches the line. */
static bool has_foreign_origin(const struct lp_assignments *assignments, const struct lp_origins *comparison)
{
	lp_assignment_set last = reaching(assignments), unmatched = comparison->unmatched;
	bool may_be_copied = unmatched & DECLARATION && assignments->items->kind != LP_ASSIGNMENT_LITERAL;
	bool is_merged = comparison->value.origin == LP_ORIGIN_MERGED;

	if (comparison->has_earlier || comparison->has_other)
		return !may_be_copied || last & of_kind(assignments, LP_ASSIGNMENT_NAME) & ~DECLARATION;
	return comparison->constant_count && (!unmatched || (is_merged && !has_several(last) && !may_be_copied));
}

/*
 * Go gives names to values, and loses them as it rewrites its code. It then goes on with the last place that had the
 * name. After `a = b`, all of b's value has both names, from where it is computed.
 */
const char *lp_check_loose_name(const struct lp_inquiry *inquiry)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	static const char unspilled[] = "its stack slot is not kept up to date";
	struct lp_origins comparison;

	if (!lp_compare_origins(inquiry, &comparison) || is_lent_slot(inquiry))
		return NULL;
	if (comparison.has_unwritten)
		return unspilled;
	if (inquiry->scope->site->kind != LP_SITE_LINE)
		return NULL;
	if (!assignments)
		return is_confirmed_by_code(inquiry, &comparison)
			       ? NULL
			       : "it may have been assigned since; only the source can tell";
	if (assignments->count == 1)
		return NULL;

	lp_assignment_set last = reaching(assignments),
			  suspects = lp_unexplained(assignments, &comparison) ?: comparison.outdated;

	if (suspects || has_foreign_origin(assignments, &comparison))
		return lp_blame_assignment(inquiry, suspects ?: last);

	/* Nothing makes the paths to a join agree on a slot that is not read after it. */
	if (comparison.value.origin == LP_ORIGIN_MERGED && has_several(last) && !is_live(inquiry, &comparison) &&
	    (!lp_numbering_is_used(comparison.numbering, comparison.value) ||
	     comparison.constant_count < (unsigned int)__builtin_popcountll(comparison.unmatched & ~DECLARATION)))
		return LP_LOST_TRACK;
	return NULL;
}

/* Whether the value arose on the line or above. gcc may keep one in a register that it knows a callee to spare. */
static bool is_from_before(const struct lp_inquiry *inquiry, const struct lp_origins *comparison, unsigned int line)
{
	struct lp_value_number value = comparison->value;
	const struct lp_node *nodes = inquiry->blocks->graph->items, *node = inquiry->node;

	while (value.origin == LP_ORIGIN_COMPUTED && &nodes[value.node] < node &&
	       nodes[value.node].instruction.flow == LP_FLOW_CALL &&
	       nodes[value.node].instruction.address >= inquiry->range.from) {
		node = &nodes[value.node];
		value = lp_inquiry_value(inquiry, comparison->numbering, node);
	}

	unsigned int own = value.origin == LP_ORIGIN_COMPUTED ? lp_inquiry_line(inquiry, &nodes[value.node]) : 0;

	return value.origin == LP_ORIGIN_PASSED || (own && own <= line);
}

/*
 * After `a = b`, the value may stay alive for the sake of b. It is then no sign that a still has it: where a path that
 * assigns one of them does nothing else, gcc and LLVM may drop that path with its bindings.
 */
const char *lp_check_copy(const struct lp_inquiry *inquiry)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	lp_assignment_set last = reaching(assignments), later = 0;
	const struct lp_assignment *copy = &assignments->items[last ? __builtin_ctzll(last) : 0];
	struct lp_origins comparison;

	if (!has_several(last) || (copy->kind != LP_ASSIGNMENT_NAME && copy->kind != LP_ASSIGNMENT_PASSES) ||
	    !lp_compare_origins(inquiry, &comparison) || !is_from_before(inquiry, &comparison, copy->last_line))
		return NULL;
	LP_EACH(other, assignments)
		if (other > copy &&
		    LP_MAX(other->last_line, other->loop_end) < inquiry->scope->site->frames.items[0].line)
			later |= 1ULL << (other - assignments->items);
	later &= comparison.unmatched;
	return later ? lp_blame_assignment(inquiry, later) : NULL;
}

/*
 * gcc drops a branch that does nothing but make an assignment which nobody reads. It then describes the variable as if
 * the branch were never taken, or from gcc 14 as if it always were. A value that paths merge into shows that it is
 * there.
 */
const char *lp_check_unread(const struct lp_inquiry *inquiry)
{
	lp_assignment_set last = reaching(inquiry->assignments);
	lp_assignment_set unread = last & ~first_of(last) & ~inquiry->assignments->read;
	struct lp_origins comparison;

	if (!unread || (lp_compare_origins(inquiry, &comparison) && comparison.value.origin == LP_ORIGIN_MERGED))
		return NULL;
	return lp_blame_assignment(inquiry, unread);
}

bool lp_has_one_assignment(const struct lp_assignments *assignments)
{
	return assignments && !has_several(reaching(assignments));
}

/* Whether a store stays in the loop where gcc marks the start of its statement, and is not put off until after that. */
static bool is_in_turn(const struct lp_inquiry *inquiry, const struct lp_node *store,
		       const struct lp_assignment *assignment)
{
	const struct lp_block *own = lp_block_of(inquiry->blocks, store);

	for (const struct lp_block *block = own; block; block = block->dominator) {
		struct lp_extent extent = { block->first->instruction.address, block->last->instruction.address + 1 };
		struct lp_rows rows = lp_unit_rows_in(inquiry->body->unit, extent);

		if (LP_ANY(row, &rows, row->is_statement && row->line == assignment->first_line))
			return block->loop == own->loop;
	}
	return false;
}

static enum lp_walk_step find_stores(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = (struct lp_inquiry *)walk;
	const struct lp_assignments *assignments = inquiry->assignments;
	bool writes = lp_inquiry_access(inquiry, node).writes, calls = node->instruction.flow == LP_FLOW_CALL;
	lp_assignment_set own = writes || calls ? on_line(assignments, lp_inquiry_line(inquiry, node)) : 0;

	LP_EACH(assignment, assignments) {
		lp_assignment_set bit = 1ULL << (assignment - assignments->items);

		if (assignment->kind == LP_ASSIGNMENT_LENDS
			    ? calls || writes
			    : writes && own & bit && is_in_turn(inquiry, node, assignment))
			inquiry->unstored &= ~(own & bit);
	}
	return inquiry->unstored ? LP_WALK_ON : LP_WALK_FOUND;
}

bool lp_are_all_stored(struct lp_inquiry *inquiry)
{
	const struct lp_assignments *assignments = inquiry->assignments;

	/* With no sign of how its address is taken, a macro does that, and may assign it too. */
	if (!of_kind(assignments, LP_ASSIGNMENT_LENDS))
		return assignments->count == 1 && lp_inquiry_is_passed(inquiry);
	inquiry->unstored = reaching(assignments) & ~of_kind(assignments, LP_ASSIGNMENT_PASSES);
	return lp_inquiry_walk(inquiry, LP_BACKWARD, find_stores);
}
