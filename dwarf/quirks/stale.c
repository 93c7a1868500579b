/*
 * Values that are not where DWARF says, as the function's own instructions show. Documentation/internals/values.md has
 * the rules side by side.
 */
#include "inquiry.h"

#include "internal/base/string.h"

/* How far within its block an assignment is looked for, in instructions. */
enum { REACH = 40 };

static struct lp_inquiry *inquiry_of(struct lp_instruction_walk *walk)
{
	return (struct lp_inquiry *)walk;
}

static bool is_parameter(const struct lp_inquiry *inquiry)
{
	return dwarf_tag(inquiry->variable) == DW_TAG_formal_parameter;
}

static bool is_aggregate(const struct lp_inquiry *inquiry)
{
	return inquiry->type->kind == LP_TYPE_STRUCT || inquiry->type->kind == LP_TYPE_ARRAY;
}

static bool has_qualifier(const struct lp_inquiry *inquiry, int tag)
{
	enum { MAX_QUALIFIERS = 16 };
	Dwarf_Die type = *inquiry->variable;

	for (int i = 0; i < MAX_QUALIFIERS && lp_die_type(&type, &type); i++) {
		int own = dwarf_tag(&type);

		if (own == tag || (own != DW_TAG_typedef && own != DW_TAG_const_type && own != DW_TAG_volatile_type))
			return own == tag;
	}
	return false;
}

/* gcc marks statements when it optimises, and LLVM lists calls. */
static bool is_plain_c(const struct lp_inquiry *inquiry)
{
	const struct lp_site *site = inquiry->scope->site;
	Dwarf_Die *function = lp_site_outer_function(site);

	if (!function || !lp_is_c_or_cxx(site->habits.language))
		return false;
	if (site->habits.can_mark_statements)
		return !lp_unit_marks_statements(inquiry->body->unit);
	if (inquiry->body->routine && lp_routine_is_unoptimised(inquiry->body->routine))
		return true;
	return inquiry->holder.base == inquiry->scope->variables->arch->frame_pointer && !lp_die_lists_calls(function);
}

static bool may_write(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	struct lp_access access = lp_inquiry_access(inquiry, node);

	return access.writes || access.takes_address;
}

static enum lp_walk_step find_write(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	return may_write(inquiry_of(walk), node) ? LP_WALK_FOUND : LP_WALK_ON;
}

/* Each round of a loop has new variables. */
static enum lp_walk_step find_write_in_scope(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = inquiry_of(walk);

	if (may_write(inquiry, node))
		return LP_WALK_FOUND;
	return dwarf_haspc(inquiry->block, node->instruction.address) ? LP_WALK_ON : LP_WALK_END_PATH;
}

static enum lp_walk_step find_entry_without_write(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = inquiry_of(walk);

	if (may_write(inquiry, node))
		return LP_WALK_END_PATH;
	return node == inquiry->blocks->entry->first ? LP_WALK_FOUND : LP_WALK_ON;
}

static bool is_unassigned(struct lp_inquiry *inquiry)
{
	bool is_plain = is_plain_c(inquiry);

	/* An entry of a list may be in another variable's slot, and optimised code indexes from outside an array. */
	if ((inquiry->has_list && !is_parameter(inquiry)) ||
	    (is_aggregate(inquiry) && (!is_plain || inquiry->type->size <= 1)))
		return false;

	bool has_own_block = is_plain && !is_parameter(inquiry) && dwarf_tag(inquiry->block) == DW_TAG_lexical_block &&
			     dwarf_haspc(inquiry->block, inquiry->node->instruction.address) > 0;

	return !lp_inquiry_walk(inquiry, LP_BACKWARD, has_own_block ? find_write_in_scope : find_write) &&
	       !inquiry->walk.met_unknown_path;
}

/* Each poll of a future is a call with a frame of its own, and what no later line needs is not carried over. */
static bool is_left_in_earlier_poll(struct lp_inquiry *inquiry)
{
	Dwarf_Die *function = lp_site_function(inquiry->scope->site);

	return inquiry->scope->site->habits.language == LP_LANGUAGE_RUST && !inquiry->has_list && inquiry->type->size &&
	       lp_starts_with(dwarf_diename(function) ?: "", "{async") &&
	       lp_inquiry_walk(inquiry, LP_BACKWARD, find_entry_without_write);
}

/* Of what is outside its unit, the compiler must assume that it keeps and reads any address that it was given. */
static bool is_opaque_call(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	if (node->instruction.flow != LP_FLOW_CALL)
		return false;

	const struct lp_body *callee = lp_index_body_at(inquiry->scope->variables->index, node->instruction.target);

	return !callee || callee->unit != inquiry->body->unit;
}

static enum lp_walk_step find_publication(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = inquiry_of(walk);

	if (!lp_inquiry_access(inquiry, node).takes_address)
		return LP_WALK_ON;
	for (const struct lp_node *last = lp_block_of(inquiry->blocks, node)->last;
	     node < last && node->instruction.flow != LP_FLOW_CALL;)
		node++;
	return is_opaque_call(inquiry, node) ? LP_WALK_FOUND : LP_WALK_ON;
}

static enum lp_walk_step find_read_before_write(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = inquiry_of(walk);
	struct lp_access access = lp_inquiry_access(inquiry, node);

	if (access.reads || (inquiry->is_published && is_opaque_call(inquiry, node)))
		return LP_WALK_FOUND;
	return access.writes || (access.takes_address && !inquiry->is_published) ? LP_WALK_END_PATH : LP_WALK_ON;
}

static enum lp_walk_step find_store(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	return lp_inquiry_access(inquiry_of(walk), node).writes ? LP_WALK_FOUND : LP_WALK_ON;
}

static enum lp_walk_step find_escape(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	return lp_inquiry_access(inquiry_of(walk), node).takes_address ? LP_WALK_FOUND : LP_WALK_ON;
}

static uint32_t kept_by_calls(const struct lp_inquiry *inquiry)
{
	const struct lp_arch *arch = inquiry->scope->variables->arch;
	uint32_t kept = 0;

	for (unsigned int i = 0; i < LP_MIN(arch->register_count, 32); i++)
		kept |= (uint32_t)arch->registers[i].callee_saved << i;
	return kept;
}

/* Forward from `met`, which loads the slot: something is computed from that, and might be its next value. */
static enum lp_walk_step find_update(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = inquiry_of(walk);
	struct lp_register_use use = lp_inquiry_use(inquiry, node);
	bool uses_copy = (use.read & inquiry->copies) && !(use.is_copy && use.access.reads);

	if ((uses_copy || node == inquiry->met) && use.changed && !use.is_copy)
		return LP_WALK_FOUND;
	if (uses_copy || node == inquiry->met)
		inquiry->copies |= use.changed;
	if (is_opaque_call(inquiry, node) && !(inquiry->copies & kept_by_calls(inquiry)))
		return LP_WALK_END_PATH;
	if (node != inquiry->met && (may_write(inquiry, node) || (!uses_copy && !(inquiry->copies & ~use.overwritten))))
		return LP_WALK_END_PATH;
	return inquiry->copies && node->instruction.flow != LP_FLOW_RETURN ? LP_WALK_ON : LP_WALK_END_PATH;
}

static enum lp_walk_step find_updated_copy(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry ahead = *inquiry_of(walk);

	if (may_write(&ahead, node))
		return LP_WALK_END_PATH;
	if (!lp_inquiry_access(&ahead, node).reads)
		return LP_WALK_ON;
	ahead.walk.visit = find_update;
	ahead.met = node;
	ahead.copies = 0;
	if (lp_blocks_walk(ahead.blocks, node, LP_FORWARD, &ahead.walk))
		return LP_WALK_FOUND;
	return ahead.copies ? LP_WALK_END_PATH : LP_WALK_ON;
}

/* Whether the slot is written, or lent to a call, by the very statement before the site's. */
static bool is_just_written(const struct lp_inquiry *inquiry)
{
	const struct lp_site *site = inquiry->scope->site;
	const struct lp_node *first = lp_block_of(inquiry->blocks, inquiry->node)->first, *node = inquiry->node;

	while (node > first && !may_write(inquiry, node - 1))
		node--;
	if (node == first)
		return false;

	struct lp_rows rows = lp_unit_rows_in(inquiry->body->unit,
					      (struct lp_extent){ node->instruction.address, site->value_address + 1 });
	unsigned int writer = lp_inquiry_line(inquiry, node - 1), own = site->frames.items[0].line;

	return !LP_ANY(row, &rows,
		       row->is_statement && row->line != writer && row->line != own &&
			       (row->address < site->value_address || row->view < site->view));
}

/*
 * gcc does not track a variable whose address the source takes, and gives its slot for the whole scope. Yet it stores
 * there only what may be read from there. Where nothing will read the slot, an assignment may have been dropped or put
 * off. A local function that is lent it further on may only fill it, so that counts only without other signs.
 */
static bool is_abandoned(struct lp_inquiry *inquiry)
{
	if (inquiry->has_list || is_aggregate(inquiry) || !inquiry->scope->site->habits.overstates_locations ||
	    inquiry->scope->site->kind == LP_SITE_ENTRY || !lp_unit_marks_statements(inquiry->body->unit) ||
	    has_qualifier(inquiry, DW_TAG_volatile_type) || has_qualifier(inquiry, DW_TAG_const_type) ||
	    is_just_written(inquiry))
		return false;
	inquiry->is_published = lp_inquiry_walk(inquiry, LP_BACKWARD, find_publication);
	if (lp_inquiry_walk(inquiry, LP_FORWARD, find_read_before_write))
		return false;
	if (inquiry->assignments && lp_are_all_stored(inquiry))
		return false;
	return !lp_inquiry_walk(inquiry, LP_FORWARD, find_escape) || lp_inquiry_walk(inquiry, LP_FORWARD, find_store) ||
	       lp_inquiry_walk(inquiry, LP_BACKWARD, find_updated_copy);
}

/* One change of the register is the variable's own definition. */
static enum lp_walk_step find_second_change(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = inquiry_of(walk);

	if (!(lp_places_changed(lp_inquiry_use(inquiry, node)) & inquiry->holder.registers))
		return LP_WALK_ON;
	if (inquiry->met && inquiry->met != node)
		return LP_WALK_FOUND;
	inquiry->met = node;
	return LP_WALK_ON;
}

static bool is_overwritten(struct lp_inquiry *inquiry)
{
	/* gcc gives one location where it saw one binding, even if the register has been used again by then. */
	return !inquiry->has_list && inquiry->scope->site->habits.overstates_locations &&
	       lp_unit_marks_statements(inquiry->body->unit) &&
	       lp_inquiry_walk(inquiry, LP_BACKWARD, find_second_change);
}

static enum lp_walk_step find_change(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = inquiry_of(walk);
	struct lp_register_use use = lp_inquiry_use(inquiry, node);

	return !use.is_access_known || use.changed & (inquiry->holder.registers | inquiry->holder.pointers)
		       ? LP_WALK_FOUND
		       : LP_WALK_ON;
}

/* gcc gives a parameter, for the whole function, the register that it or its address is moved to. */
static bool is_in_unset_register(struct lp_inquiry *inquiry)
{
	return !inquiry->has_list && inquiry->scope->site->habits.overstates_locations && is_parameter(inquiry) &&
	       (inquiry->holder.registers | inquiry->holder.pointers) & kept_by_calls(inquiry) &&
	       !lp_inquiry_walk(inquiry, LP_BACKWARD, find_change) && !inquiry->walk.met_unknown_path;
}

static enum lp_walk_step find_join(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	struct lp_inquiry *inquiry = inquiry_of(walk);
	const struct lp_block *block = lp_block_of(inquiry->blocks, node);

	if (node->instruction.address <= inquiry->range.from || node->instruction.address >= inquiry->range.to)
		return LP_WALK_END_PATH;
	return node == block->first && block->predecessors.count > 1 ? LP_WALK_FOUND : LP_WALK_ON;
}

/* Where LLVM folds away the choice between a variable's values at a join, it may go on describing the first. */
static bool is_outdated_constant(struct lp_inquiry *inquiry)
{
	return inquiry->has_list && inquiry->scope->site->habits.binds_out_of_turn && !is_parameter(inquiry) &&
	       !has_qualifier(inquiry, DW_TAG_const_type) && !lp_has_one_assignment(inquiry->assignments) &&
	       (find_join(&inquiry->walk, inquiry->node) == LP_WALK_FOUND ||
		lp_inquiry_walk(inquiry, LP_BACKWARD, find_join));
}

/* A later line's assignment has run before the site, or an earlier line has started and has yet to make its own. */
static bool is_assigned_out_of_turn(const struct lp_inquiry *inquiry)
{
	const struct lp_site *site = inquiry->scope->site;
	const struct lp_block *block = lp_block_of(inquiry->blocks, inquiry->node);
	const struct lp_node *here = inquiry->node, *first = here - LP_MIN(here - block->first, REACH),
			     *last = here + LP_MIN(block->last - here, REACH);
	bool is_marked = lp_unit_marks_statements(inquiry->body->unit);
	unsigned int own = site->frames.items[0].line, lines[REACH];

	/* gcc's lists follow the statements, not the instructions. Without optimisation the two agree. */
	if (site->kind != LP_SITE_LINE ||
	    (is_marked && (inquiry->has_list || inquiry->holder.kind != LP_HELD_IN_SLOT)) ||
	    (!is_marked && !inquiry->has_list))
		return false;
	for (const struct lp_node *node = first; node < here; node++)
		lines[node - first] = lp_inquiry_line(inquiry, node);

	/* A loop's step stands above its body but comes after it, unless the site is in a further round. */
	unsigned int step = block->loop && block->last->instruction.flow == LP_FLOW_BRANCH && !is_marked
				    ? lp_inquiry_line(inquiry, block->last)
				    : 0;

	for (const struct lp_node *node = first; node < here; node++) {
		unsigned int line = lines[node - first];

		step = line == own ? 0 : step;
		if ((line + is_marked > own || (line && line == step)) && lp_inquiry_is_assignment(inquiry, node))
			return true;
	}
	for (const struct lp_node *node = here; node <= last; node++) {
		unsigned int line = lp_inquiry_line(inquiry, node);
		bool has_started = false;

		for (ptrdiff_t i = 0; line && line < own && i < here - first; i++)
			has_started |= lines[i] == line;
		if (has_started && lp_inquiry_is_assignment(inquiry, node))
			return true;
	}
	return false;
}

static const char *why_stale(struct lp_inquiry *inquiry)
{
	const struct lp_habits *habits = &inquiry->scope->site->habits;
	const char *reason;

	if (is_in_unset_register(inquiry))
		return "its register has not been set yet";
	switch (inquiry->holder.kind) {
	case LP_HELD_ELSEWHERE:
		break;
	case LP_HELD_AS_CONSTANT:
		if (is_outdated_constant(inquiry))
			return LP_LOST_TRACK;
		if (inquiry->assignments && (reason = lp_check_constant(inquiry)))
			return reason;
		break;
	case LP_HELD_IN_REGISTERS:
		if (is_overwritten(inquiry))
			return "its register has been overwritten";
		if (inquiry->assignments && !habits->names_loosely && (reason = lp_check_copy(inquiry)))
			return reason;
		break;
	case LP_HELD_IN_SLOT:
		if (!lp_inquiry_is_passed(inquiry) && is_unassigned(inquiry))
			return "nothing has been stored in it yet";
		if (inquiry->has_list && habits->binds_out_of_turn && !is_aggregate(inquiry) &&
		    (reason = lp_check_slot(inquiry)))
			return reason;
		if (is_left_in_earlier_poll(inquiry))
			return "not kept across the await";
		if (is_abandoned(inquiry))
			return "its stack slot is not kept up to date";
	}
	if (inquiry->holder.kind != LP_HELD_ELSEWHERE && !(habits->names_loosely && inquiry->assignments) &&
	    is_assigned_out_of_turn(inquiry))
		return "its assignment was moved across this line";
	if (habits->overstates_locations && inquiry->assignments && inquiry->holder.kind != LP_HELD_IN_SLOT)
		return lp_check_unread(inquiry) ?: lp_check_counter(inquiry);
	if (inquiry->has_list && habits->names_loosely)
		return lp_check_loose_name(inquiry);
	if (inquiry->has_list && habits->binds_out_of_turn && inquiry->assignments)
		return lp_check_binding(inquiry);
	return NULL;
}

/* A source that may have been edited can raise a doubt, but not settle one. */
static const char *check(struct lp_inquiry *inquiry, const struct lp_assignments *assignments)
{
	inquiry->assignments = assignments;

	const char *reason = why_stale(inquiry);

	inquiry->assignments = NULL;
	return !reason && assignments && assignments->may_be_edited ? why_stale(inquiry) : reason;
}

/* But for constants and copies, gcc's lists follow the statements, and so does unoptimised code. */
static bool needs_source(const struct lp_inquiry *inquiry, const struct lp_object *object)
{
	const struct lp_site *site = inquiry->scope->site;

	if (site->kind != LP_SITE_LINE)
		return false;
	if (object->pieces->kind == LP_PIECE_WORD && object->pieces->term->kind == LP_TERM_CONSTANT)
		return true;
	if (site->habits.overstates_locations)
		return (object->pieces->kind == LP_PIECE_WORD || !inquiry->has_list) &&
		       lp_unit_marks_statements(inquiry->body->unit);
	return inquiry->has_list;
}

bool lp_withhold_stale(const struct lp_scope *scope, Dwarf_Die *block, Dwarf_Die *variable, struct lp_object *object)
{
	struct lp_piece *pieces = NULL;
	struct lp_assignments assignments;
	struct lp_inquiry inquiry;
	uint64_t bit_offset = 0;

	if (!scope->site->frames.count || !lp_inquiry_start(scope, variable, object->type, &inquiry))
		return false;
	inquiry.block = block;

	bool has_source =
		needs_source(&inquiry, object) &&
		lp_index_assignments(scope->variables->index, inquiry.body->unit, scope->site, variable, &assignments);

	for (size_t i = 0; i < object->piece_count; bit_offset += object->pieces[i++].bit_size) {
		lp_inquiry_turn_to(&inquiry, &object->pieces[i], bit_offset);

		const struct lp_term *term = object->pieces[i].term;
		const char *reason = term && term->kind != LP_TERM_UNKNOWN
					     ? check(&inquiry, has_source ? &assignments : NULL)
					     : NULL;

		if (!reason)
			continue;
		pieces = pieces ?: lp_arena_copy(scope->arena, object->pieces, object->piece_count * sizeof(*pieces));
		pieces[i] = (struct lp_piece){ LP_PIECE_WORD, pieces[i].bit_size, lp_term_unknown(scope->arena, reason),
					       NULL };
	}
	object->pieces = pieces ?: object->pieces;
	return pieces;
}
