/*
 * A variable holds what was assigned to it last. So the instructions that its value comes from should be those of the
 * assignments that reach the line in the source, and a compiler that loses track of a variable gets the two to differ.
 */
#include "inquiry.h"

static const lp_assignment_set DECLARATION = 1;

struct comparison {
	const struct lp_numbering *numbering;
	struct lp_value_number value;

	lp_assignment_set unmatched; /* they reach the line, but none of the value's origins is theirs */
	lp_assignment_set outdated;  /* the reverse */

	/* The origins that are on no assignment's line. */
	unsigned int constant_count;
	bool has_earlier, has_other; /* earlier than the declaration, as what it copies is */
	bool has_unwritten;	     /* a slot as the function found it */
};

static lp_assignment_set of_kind(const struct lp_assignments *assignments, enum lp_assignment_kind kind)
{
	lp_assignment_set set = 0;

	LP_EACH(assignment, assignments)
		set |= (lp_assignment_set)(assignment->kind == kind) << (assignment - assignments->items);
	return set;
}

static lp_assignment_set on_line(const struct lp_assignments *assignments, unsigned int line)
{
	lp_assignment_set set = 0;

	LP_EACH(assignment, assignments)
		set |= (lp_assignment_set)(assignment->first_line <= line && line <= assignment->last_line)
		       << (assignment - assignments->items);
	return set;
}

/* Those that reach the line and give a value. */
static lp_assignment_set reaching(const struct lp_assignments *assignments)
{
	return assignments->reach.last & ~of_kind(assignments, LP_ASSIGNMENT_RESERVES);
}

static bool has_several(lp_assignment_set set)
{
	return set & (set - 1);
}

static lp_assignment_set first_of(lp_assignment_set set)
{
	return set & -set;
}

static lp_assignment_set last_of(lp_assignment_set set)
{
	return 1ULL << (LP_MAX_ASSIGNMENTS - 1 - __builtin_clzll(set));
}

static const char *explain(const struct lp_inquiry *inquiry, lp_assignment_set set)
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

static void match(const struct lp_inquiry *inquiry, struct lp_value_number origin, struct comparison *comparison)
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

/* False if the piece is not in a place whose origins can be traced. */
static bool compare(const struct lp_inquiry *inquiry, struct comparison *ret)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	LP_SCOPED_FREE struct lp_value_numbers origins = { 0 };

	*ret = (struct comparison){ lp_code_numbering(inquiry->scope->variables->code, inquiry->body),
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

static bool is_live(const struct lp_inquiry *inquiry, const struct comparison *comparison)
{
	return lp_numbering_is_live(comparison->numbering, inquiry->node, comparison->value);
}

static bool is_lent_slot(const struct lp_inquiry *inquiry)
{
	return inquiry->holder.kind == LP_HELD_IN_SLOT && inquiry->assignments &&
	       of_kind(inquiry->assignments, LP_ASSIGNMENT_LENDS);
}

/* Whether every entry of its list starts with the same value. */
static bool has_one_value(const struct lp_inquiry *inquiry, const struct comparison *comparison)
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
	       !(lp_inquiry_use(inquiry, node).changed & inquiry->holder.registers))
		node++;
	return inquiry->holder.copy &&
	       (node->instruction.flow == LP_FLOW_CALL || node->instruction.flow == LP_FLOW_RETURN);
}

/* An assignment that nothing reads leaves no trace, so a value that is not needed any more may have had one. */
static bool is_confirmed_by_code(const struct lp_inquiry *inquiry, const struct comparison *comparison)
{
	uint64_t declared = lp_die_number(inquiry->variable, DW_AT_decl_line, 0);

	if (is_live(inquiry, comparison))
		return true;
	return (inquiry->scope->site->frames.items[0].line <= declared + 1 || stays_in_register(inquiry)) &&
	       has_one_value(inquiry, comparison);
}

/* The declaration may copy anything, and a literal is loaded under any line. */
static lp_assignment_set unexplained(const struct lp_assignments *assignments, const struct comparison *comparison)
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
static bool has_foreign_origin(const struct lp_assignments *assignments, const struct comparison *comparison)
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
	struct comparison comparison;

	if (!compare(inquiry, &comparison) || is_lent_slot(inquiry))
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
			  suspects = unexplained(assignments, &comparison) ?: comparison.outdated;

	if (suspects || has_foreign_origin(assignments, &comparison))
		return explain(inquiry, suspects ?: last);

	/* Nothing makes the paths to a join agree on a slot that is not read after it. */
	if (comparison.value.origin == LP_ORIGIN_MERGED && has_several(last) && !is_live(inquiry, &comparison) &&
	    (!lp_numbering_is_used(comparison.numbering, comparison.value) ||
	     comparison.constant_count < (unsigned int)__builtin_popcountll(comparison.unmatched & ~DECLARATION)))
		return LP_LOST_TRACK;
	return NULL;
}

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
static bool is_older_than_assignment(const struct lp_inquiry *inquiry, const struct comparison *comparison)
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

/* `a = b` takes no instruction, so nothing holds its binding in place when the block's code is put in another order. */
static bool is_bound_late(const struct lp_inquiry *inquiry)
{
	const struct lp_block *block = lp_block_of(inquiry->blocks, inquiry->node);
	lp_assignment_set last = reaching(inquiry->assignments);
	const struct lp_assignment *copy = &inquiry->assignments->items[__builtin_ctzll(last)];

	if (has_several(last) || last == DECLARATION || copy->kind != LP_ASSIGNMENT_NAME ||
	    inquiry->range.from > block->first->instruction.address ||
	    inquiry->range.to > block->last->instruction.address)
		return false;
	for (const struct lp_node *node = block->first; node < inquiry->node; node++) {
		unsigned int line = lp_inquiry_line(inquiry, node);

		if (line && line < copy->first_line)
			return true;
	}
	return false;
}

/* A parameter that is never assigned does not change from round to round. What does has taken over its place. */
static bool is_displaced(const struct lp_inquiry *inquiry)
{
	struct comparison comparison;

	return inquiry->holder.kind == LP_HELD_IN_SLOT && inquiry->assignments->items->kind == LP_ASSIGNMENT_PASSES &&
	       compare(inquiry, &comparison) && comparison.value.origin == LP_ORIGIN_MERGED && comparison.has_other;
}

/*
 * LLVM binds a variable to each value that it is assigned. A value that it does not compute yet, or at all, is
 * described from others, and from as early as those exist. The binding at a join is lost with a value that is not
 * needed.
 */
const char *lp_check_binding(const struct lp_inquiry *inquiry)
{
	const struct lp_assignments *assignments = inquiry->assignments;
	lp_assignment_set last = reaching(assignments);
	struct comparison comparison;

	if (assignments->count == 1)
		return is_displaced(inquiry) ? LP_LOST_TRACK : NULL;
	if (!last || is_lent_slot(inquiry))
		return NULL;
	if (is_bound_late(inquiry))
		return explain(inquiry, last);
	if (!compare(inquiry, &comparison)) {
		bool is_new =
			inquiry->range.from >= lp_block_of(inquiry->blocks, inquiry->node)->first->instruction.address;
		bool is_literal = inquiry->holder.kind == LP_HELD_AS_CONSTANT &&
				  !(last & ~of_kind(assignments, LP_ASSIGNMENT_LITERAL));
		lp_assignment_set early =
			is_new && !is_literal && inquiry->holder.kind != LP_HELD_IN_SLOT ? coming(inquiry) : 0;

		return early ? explain(inquiry, first_of(early)) : NULL;
	}
	if (is_older_than_assignment(inquiry, &comparison))
		return explain(inquiry, last);
	if (comparison.has_other || comparison.has_unwritten)
		return NULL;
	if (comparison.outdated)
		return explain(inquiry, comparison.unmatched ?: comparison.outdated);

	lp_assignment_set suspects =
		unexplained(assignments, &comparison) & of_kind(assignments, LP_ASSIGNMENT_COMPUTES);

	return suspects && !is_live(inquiry, &comparison) ? explain(inquiry, suspects) : NULL;
}

/*
 * Whether one of them has surely had its chance to run: the step of a loop that is over, or for LLVM any on an earlier
 * line. Otherwise the site may be in a copy of the code that is made for the first round.
 */
static bool may_have_run(const struct lp_inquiry *inquiry, lp_assignment_set set)
{
	const struct lp_site *site = inquiry->scope->site;
	unsigned int line = site->frames.items[0].line;

	for (; set; set &= set - 1) {
		const struct lp_assignment *other = &inquiry->assignments->items[__builtin_ctzll(set)];

		if (other->loop_end ? line < other->first_line || line > other->loop_end
				    : site->habits.binds_out_of_turn && other->last_line < line)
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

	bool is_of_another = alike && !(last & alike) && inquiry->scope->site->habits.binds_out_of_turn;

	if (!inquiry->has_list || is_of_another ||
	    (last & alike && (may_have_run(inquiry, last & ~alike) || is_marked_last(inquiry, last & ~alike, alike))))
		return explain(inquiry, last & ~alike);
	return NULL;
}

/* Whether the value arose on the line or above. gcc may keep one in a register that it knows a callee to spare. */
static bool is_from_before(const struct lp_inquiry *inquiry, const struct comparison *comparison, unsigned int line)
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
	struct comparison comparison;

	if (!has_several(last) || (copy->kind != LP_ASSIGNMENT_NAME && copy->kind != LP_ASSIGNMENT_PASSES) ||
	    !compare(inquiry, &comparison) || !is_from_before(inquiry, &comparison, copy->last_line))
		return NULL;
	LP_EACH(other, assignments)
		if (other > copy &&
		    LP_MAX(other->last_line, other->loop_end) < inquiry->scope->site->frames.items[0].line)
			later |= 1ULL << (other - assignments->items);
	later &= comparison.unmatched;
	return later ? explain(inquiry, later) : NULL;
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

	return steps ? explain(inquiry, steps) : NULL;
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
	struct comparison comparison;

	if (!unread || (compare(inquiry, &comparison) && comparison.value.origin == LP_ORIGIN_MERGED))
		return NULL;
	return explain(inquiry, unread);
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
