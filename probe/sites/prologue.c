/* Where a function's parameters are in their places, if DWARF puts them in the frame. */
#include "../points/resolver.h"
#include "internal/base/string.h"
#include "internal/dwarf/cfi.h"
#include "internal/dwarf/die.h"
#include "internal/dwarf/symbols.h"

#include <dwarf.h>

/* The one place in the frame that a parameter has for the whole function, and that the function has to fill. */
struct home_slot {
	int64_t offset; /* from the frame base */
	uint64_t size;
	uint64_t stored; /* a bit for each of its first bytes */
};

struct slots {
	LP_ITEMS(struct home_slot);
};

static void find_slots(struct lp_routine *routine, struct slots *slots)
{
	Dwarf_Die function = lp_routine_die(routine), type;
	Dwarf_Attribute attribute;
	Dwarf_Block block;

	LP_EACH_CHILD(child, &function) {
		if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
		    dwarf_formblock(dwarf_attr(&child, DW_AT_location, &attribute), &block) || !block.length ||
		    (block.data[0] != DW_OP_fbreg && (block.data[0] < DW_OP_breg0 || block.data[0] > DW_OP_breg31)))
			continue;

		struct lp_cursor operand = { .rest = { block.data + 1, block.length - 1 } };
		struct home_slot *slot = LP_PUSH(slots, { .offset = lp_read_sleb(&operand) });

		if (block.data[0] == DW_OP_fbreg && !operand.rest.size && lp_die_type(&child, &type))
			dwarf_aggregate_size(&type, &slot->size);
	}
}

/* Whether the instruction is the first to store some byte of a slot. Those from `limit` on are the caller's to fill. */
static bool fills_slot(const struct lp_instruction *instruction, struct slots *slots, int64_t limit)
{
	LP_EACH(slot, slots) {
		uint64_t at = (uint64_t)instruction->frame_offset - (uint64_t)slot->offset;

		if (slot->offset >= limit || at >= LP_MIN(slot->size, 64))
			continue;

		uint64_t bytes = ((UINT64_C(1) << instruction->stored_size) - 1) << at, known = slot->stored;

		slot->stored |= bytes;
		return bytes && !(bytes & known);
	}
	return false;
}

/* Optimising LLVM may store a parameter only after what it marks as the prologue's end. */
static const struct lp_node *past_late_stores(struct lp_resolver *resolver, const struct lp_node *start,
					      const struct lp_node *marked, struct slots *slots)
{
	const struct lp_cfi_row *row = lp_binary_cfi_at(resolver->binary, marked->instruction.address);
	const struct lp_node *node = start, *past = marked;

	if (!row || row->cfa.kind != LP_CFI_REGISTER)
		return marked;
	for (; node < marked ||
	       (node->instruction.flow == LP_FLOW_NEXT && node->successors.count && !node[1].is_jumped_to);
	     node++)
		if (fills_slot(&node->instruction, slots, row->cfa.offset) && node >= marked)
			past = node + 1;
	return past;
}

static bool has_register_as_frame_base(struct lp_routine *routine)
{
	Dwarf_Die function = lp_routine_die(routine);
	Dwarf_Attribute attribute;
	Dwarf_Block block;

	return !dwarf_formblock(dwarf_attr(&function, DW_AT_frame_base, &attribute), &block) && block.length &&
	       block.data[0] >= DW_OP_reg0 && block.data[0] <= DW_OP_reg31;
}

/* The row that the compiler marks, or else the function's second statement. */
static const struct lp_row *prologue_end(const struct lp_body *body)
{
	struct lp_rows rows =
		lp_unit_rows_in(body->unit, (struct lp_extent){ body->entry, lp_extent_around(body, body->entry)->to });
	const struct lp_row *second = NULL;
	size_t statements = 0;

	LP_EACH(row, &rows) {
		if (row->is_prologue_end)
			return row;
		/* A statement mark that was left over from the function before may come first. */
		if (row->address == body->entry && !row->view) {
			statements = 0;
			second = NULL;
		}
		if (row->is_statement && ++statements == 2)
			second = row;
	}
	return second;
}

/* Whether every call gets to the node, and only once. Variadic functions and large frames branch on the way. */
static bool runs_once_per_call(const struct lp_blocks *blocks, const struct lp_node *start, const struct lp_node *node)
{
	const struct lp_block *first = lp_block_of(blocks, start), *last = lp_block_of(blocks, node);

	for (const struct lp_block *block = first; block < last; block++)
		if (!block->last->successors.count || LP_ANY(after, &block->successors, *after > last) ||
		    LP_ANY(before, &block[1].predecessors, *before < first || *before >= last))
			return false;
	return node >= start;
}

/* Moves an entry that is at `start` on to where its parameters can be read. */
static void pass_prologue(struct lp_resolver *resolver, const struct lp_node *start, bool wants_parameters,
			  struct lp_place *entry)
{
	const struct lp_body *body = entry->body;
	const struct lp_graph *graph = lp_code_graph(resolver->code, body);
	const struct lp_row *row = prologue_end(body);
	const struct lp_node *marked = row ? lp_graph_at(graph, row->address) : NULL;
	LP_SCOPED_FREE struct slots slots = { 0 };

	if (marked == start)
		entry->view = row->view;

	/* Optimising gcc describes parameters from the first instruction, and may drop them by the second line. */
	if (!wants_parameters || lp_unit_marks_statements(body->unit))
		return;
	find_slots(body->routine, &slots);
	if (!slots.count || !marked || !runs_once_per_call(lp_code_blocks(resolver->code, body), start, marked))
		return;

	const struct lp_node *past =
		has_register_as_frame_base(body->routine) ? past_late_stores(resolver, start, marked, &slots) : marked;

	entry->address = past->instruction.address;
	entry->view = past == marked ? row->view : LP_LAST_VIEW;
	entry->is_at_entry = past == start;
}

static bool calls_morestack(struct lp_resolver *resolver, const struct lp_graph *graph, uint64_t address)
{
	const struct lp_node *node = lp_graph_at(graph, address);

	while (node && node->instruction.flow == LP_FLOW_NEXT && node->successors.count)
		node++;

	const struct lp_symbol *callee = node ? lp_code_callee(resolver->code, &node->instruction) : NULL;

	return callee && lp_starts_with(callee->name, "runtime.morestack");
}

/* A Go function first checks its stack. If that has to grow, the function starts again. */
static const struct lp_node *past_stack_check(struct lp_resolver *resolver, const struct lp_graph *graph)
{
	enum { MAX_CHECK_LENGTH = 8 };
	const struct lp_node *start = graph->entry;

	for (const struct lp_node *node = start; graph->entry->is_jumped_to && node - graph->entry < MAX_CHECK_LENGTH;
	     node++) {
		enum lp_flow flow = node->instruction.flow;

		if (flow == LP_FLOW_BRANCH && node->successors.count == 2 &&
		    calls_morestack(resolver, graph, node->instruction.target))
			start = node + 1;
		else if (flow != LP_FLOW_NEXT || !node->successors.count)
			break;
	}
	return start;
}

struct lp_place lp_body_entry(struct lp_resolver *resolver, const struct lp_body *body, bool wants_parameters)
{
	const struct lp_graph *graph = lp_code_graph(resolver->code, body);
	const struct lp_node *start = graph->entry ? past_stack_check(resolver, graph) : NULL;
	struct lp_place place = lp_place_at(LP_SITE_ENTRY, body, start ? start->instruction.address : body->entry);

	place.is_at_entry = true;
	if (!body->routine || !start)
		return place;
	place.owner = body->routine;
	if (lp_routine_definition(body->routine).file)
		place.position = lp_routine_definition(body->routine);
	pass_prologue(resolver, start, wants_parameters, &place);
	return place;
}
