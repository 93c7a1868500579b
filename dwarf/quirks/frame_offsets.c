/*
 * Where the distance from the frame's registers to its top varies, as on arm64, gcc may get it wrong when it tracks
 * variables. It then describes every slot that it spills to, and every pointer into the frame, too high by one amount:
 *
 * - It follows the stack pointer only through steps by a constant, and a large frame is made with a register.
 * - Before gcc 14, with alloca() or a VLA, it measures the frame before the spills and saved registers are added.
 */
#include "../locate/variables.h"

#include "internal/dwarf/numbering.h"

enum { FRAME_ALIGNMENT = 16, SHIFT_CHOICES = 256, ENOUGH_WITNESSES = 32, MAX_BLOCK_DEPTH = 64 };

/* Where the parameters end that the caller has put above the frame. */
static int64_t end_of_passed(const struct lp_scope *scope, const struct lp_blocks *blocks)
{
	int64_t end = 0;

	LP_EACH_CHILD(child, lp_site_outer_function(scope->site)) {
		Dwarf_Attribute location;
		Dwarf_Op *operations;
		size_t count;

		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    dwarf_getlocation_addr(dwarf_attr(&child, DW_AT_location, &location),
					   blocks->entry->first->instruction.address, &operations, &count, 1) != 1)
			continue;
		for (size_t i = 0; i < count; i++)
			if (operations[i].atom == DW_OP_fbreg && operations[i].number < INT32_MAX)
				end = LP_MAX(end, (int64_t)(operations[i].number +
							    LP_MIN(lp_scope_type_of(scope, &child)->size, INT32_MAX)));
	}
	return end;
}

/* From the register up to the CFA, where the call frame information counts from it; otherwise 0. */
static int64_t height_above(const struct lp_variables *variables, unsigned int base, uint64_t link_address)
{
	const struct lp_cfi_row *row = lp_binary_cfi_at(variables->binary, link_address);

	return row && row->cfa.kind == LP_CFI_REGISTER && row->cfa.base_register == base
		       ? LP_MAX(0, LP_MIN(row->cfa.offset, INT32_MAX))
		       : 0;
}

struct shift_poll {
	const struct lp_variables *variables;
	const struct lp_blocks *blocks;
	const struct lp_numbering *numbering;
	unsigned int votes[SHIFT_CHOICES], witness_count;
};

/* A variable goes from a register to a slot when the register is used again. Its slot is one that has the same value.
 */
static void vote(struct shift_poll *poll, uint64_t end_of_register, unsigned int number, int64_t offset)
{
	const struct lp_node *node = lp_graph_around(poll->blocks->graph, end_of_register - 1);
	unsigned int base = poll->variables->arch->frame_pointer;
	int64_t height = node ? height_above(poll->variables, base, node->instruction.address) : 0;

	if (!height)
		return;

	struct lp_value_number value = lp_numbering_value(poll->numbering, node, number);

	for (int64_t i = 0; value.origin && i < SHIFT_CHOICES; i++) {
		lp_place_number slot =
			lp_numbering_slot(poll->numbering, node, base, offset + height - i * FRAME_ALIGNMENT);

		if (lp_is_same_value(value, lp_numbering_value(poll->numbering, node, slot))) {
			poll->votes[i]++;
			poll->witness_count++;
		}
	}
}

static void poll_variable(struct shift_poll *poll, Dwarf_Attribute *list)
{
	Dwarf_Addr base, from, to, end_of_register = 0;
	unsigned int number = 0;
	Dwarf_Op *op;
	size_t count;

	for (ptrdiff_t next = 0; poll->witness_count < ENOUGH_WITNESSES &&
				 (next = dwarf_getlocations(list, next, &base, &from, &to, &op, &count)) > 0;) {
		if (count == 1 && op->atom == DW_OP_fbreg && from == end_of_register)
			vote(poll, from, number, (int32_t)op->number);
		number = count == 1 ? op->atom - (unsigned int)DW_OP_reg0 : UINT32_MAX;
		end_of_register = number < LP_FIRST_VECTOR_PLACE ? to : 0;
	}
}

static void poll_block(struct shift_poll *poll, Dwarf_Die *block, unsigned int depth)
{
	LP_EACH_CHILD(child, block) {
		Dwarf_Attribute location;

		if (dwarf_attr(&child, DW_AT_location, &location) && lp_location_is_list(&location))
			poll_variable(poll, &location);
		else if (depth < MAX_BLOCK_DEPTH && dwarf_tag(&child) != DW_TAG_subprogram)
			poll_block(poll, &child, depth + 1);
	}
}

/* False unless one amount has more witnesses than any other. */
static bool find_shift_by_spills(const struct lp_scope *scope, const struct lp_blocks *blocks, int64_t *shift)
{
	struct shift_poll poll = { scope->variables, blocks,
				   .numbering = lp_code_numbering(scope->variables->code, blocks->body) };
	unsigned int most = 0, tied = 0;

	if (poll.numbering)
		poll_block(&poll, lp_site_outer_function(scope->site), 0);
	for (int64_t i = 0; i < SHIFT_CHOICES; i++) {
		tied = poll.votes[i] > most ? 0 : tied + (poll.votes[i] == most);
		*shift = poll.votes[i] > most ? i * FRAME_ALIGNMENT : *shift;
		most = LP_MAX(most, poll.votes[i]);
	}
	return !tied;
}

static struct lp_frame_shift find_shift(const struct lp_scope *scope, const struct lp_blocks *blocks)
{
	const struct lp_variables *variables = scope->variables;
	unsigned int stack = variables->arch->stack_pointer, frame = variables->arch->frame_pointer;
	struct lp_frame_shift shift = { .blocks = blocks };
	int64_t size = 0, followed = 0;

	LP_EACH(node, blocks->graph) {
		struct lp_register_use use = lp_code_register_use(variables->code, node);
		uint64_t next = node->instruction.address + node->instruction.size;

		if (!(use.changed & (1U << stack | 1U << frame)))
			continue;
		size = LP_MAX(size, height_above(variables, stack, next));
		shift.is_from_spills |= height_above(variables, frame, next) > 0;

		/* A step in a loop probes the stack, and gcc sees the whole loop as one step by a register. */
		if (use.sum.bits && use.sum.target == stack && use.sum.source == stack && use.sum.addend < 0 &&
		    !lp_block_of(blocks, node)->loop)
			followed -= use.sum.addend;
	}
	if (shift.is_from_spills)
		shift.is_unknown = !find_shift_by_spills(scope, blocks, &shift.amount);
	else
		shift.amount = LP_MAX(0, size - followed);
	shift.lowest = shift.is_from_spills ? INT64_MIN : -followed;
	shift.end_of_passed = shift.amount || shift.is_unknown ? end_of_passed(scope, blocks) : 0;
	return shift;
}

/* NULL where the offsets are right. */
static const struct lp_frame_shift *shift_at_site(const struct lp_scope *scope)
{
	struct lp_variables *variables = scope->variables;

	if (!scope->site->habits.misjudges_frames || !variables->arch->has_floating_frame || !variables->code ||
	    scope->site->is_at_entry || !lp_site_outer_function(scope->site))
		return NULL;

	const struct lp_body *body = lp_index_body_at(variables->index, scope->site->value_address);
	const struct lp_blocks *blocks = body ? lp_code_blocks(variables->code, body) : NULL;

	if (!blocks || !blocks->entry)
		return NULL;
	if (variables->frame_shift.blocks != blocks)
		variables->frame_shift = find_shift(scope, blocks);
	return variables->frame_shift.amount || variables->frame_shift.is_unknown ? &variables->frame_shift : NULL;
}

struct slot_search {
	struct lp_instruction_walk walk;
	struct lp_code *code;
	int64_t offset; /* from the CFA */
};

static enum lp_walk_step find_filling(struct lp_instruction_walk *walk, const struct lp_node *node)
{
	const struct slot_search *search = (struct slot_search *)walk;
	struct lp_access access = lp_code_register_use(search->code, node).access;
	int64_t start = access.offset;

	if (!(access.writes || access.takes_address) || !lp_code_rebase_on_cfa(search->code, node, access.base, &start))
		return LP_WALK_ON;
	return start <= search->offset && search->offset < start + LP_MAX(access.size, 1) ? LP_WALK_FOUND : LP_WALK_ON;
}

/* Whether the code before the site stores there, or takes that address. */
static bool may_be_filled(const struct lp_scope *scope, const struct lp_blocks *blocks, int64_t offset)
{
	const struct lp_node *node = lp_graph_around(blocks->graph, scope->site->value_address);
	struct slot_search search = { { .visit = find_filling }, scope->variables->code, offset };

	return node && lp_blocks_walk(blocks, node, LP_BACKWARD, &search.walk);
}

const struct lp_term *lp_frame_address(const struct lp_scope *scope, struct lp_operations operations,
				       const struct lp_term *base, int64_t offset)
{
	const struct lp_frame_shift *shift = shift_at_site(scope);
	const struct lp_term *described = lp_term_with(scope->arena, LP_TERM_ADD, base, offset);

	if (!shift || offset < shift->lowest)
		return described;

	/* What has one place for its whole scope mostly got it from the frame's layout, which is right. */
	unsigned int name = dwarf_whatattr(operations.attribute);
	bool is_tracked = name == DW_AT_call_value || name == DW_AT_GNU_call_site_value ||
			  lp_location_is_list(operations.attribute);
	const struct lp_term *lower = lp_term_with(scope->arena, LP_TERM_ADD, described, -shift->amount);

	if (shift->is_unknown)
		return is_tracked || offset >= shift->end_of_passed ? lp_term_unknown(scope->arena, LP_AMBIGUOUS)
								    : described;
	if (offset >= shift->end_of_passed || (is_tracked && shift->is_from_spills && offset < 0))
		return lower;

	/* A right description could have this offset too, so the code has to decide. */
	bool is_described_filled = offset >= 0 || may_be_filled(scope, shift->blocks, offset);
	bool is_lower_filled = may_be_filled(scope, shift->blocks, offset - shift->amount);

	if (!is_lower_filled && (is_described_filled || !is_tracked))
		return described;
	return is_lower_filled && !is_described_filled ? lower : lp_term_unknown(scope->arena, LP_AMBIGUOUS);
}
