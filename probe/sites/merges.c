/* When gcc merges the like ends of two paths, it may leave the same marks both before a jump and at its target. */
#include "../points/resolver.h"

static size_t count_marks_like(struct lp_rows rows, const struct lp_row *mark)
{
	size_t count = 0;

	LP_EACH(row, &rows)
		count += row->is_statement && row->line == mark->line && row->column == mark->column &&
			 row->file_number == mark->file_number;
	return count;
}

/* Whether every mark from `first` to the jump stands at the target too. Not for a macro, whose marks all look alike. */
static bool are_repeated(const struct lp_body *body, const struct lp_row *first, const struct lp_node *jump)
{
	struct lp_rows rows =
		lp_unit_rows_in(body->unit, (struct lp_extent){ first->address, jump->instruction.address + 1 });
	struct lp_rows there = lp_rows_at(body, jump->instruction.target);

	LP_EACH(row, &rows)
		if (row >= first && row->is_statement &&
		    (count_marks_like(there, row) != 1 || count_marks_like(lp_rows_at(body, row->address), row) != 1))
			return false;
	return true;
}

const struct lp_node *lp_jump_to_same_marks(const struct lp_graph *graph, const struct lp_body *body,
					    const struct lp_row *mark)
{
	const struct lp_node *jump = lp_graph_at(graph, mark->address);
	bool changes_values = false;

	for (; jump && jump->instruction.flow == LP_FLOW_NEXT && jump->successors.count && !jump[1].is_jumped_to;
	     jump++)
		changes_values |= !jump->instruction.is_inert;
	if (!jump)
		return NULL;

	const struct lp_instruction *instruction = &jump->instruction;
	bool has_own_way_on = instruction->flow == LP_FLOW_BRANCH && jump->successors.count == 2 &&
			      !jump[1].is_jumped_to && !changes_values;

	if ((instruction->flow != LP_FLOW_JUMP && !has_own_way_on) || !lp_graph_at(graph, instruction->target) ||
	    (instruction->target >= mark->address && instruction->target <= instruction->address))
		return NULL;
	return are_repeated(body, mark, jump) ? jump : NULL;
}

/* Few marks pass this, so a function that is inlined a thousand times needs no graph for each host. */
static bool may_be_repeated(struct lp_resolver *resolver, const struct lp_body *body, const struct lp_row *mark)
{
	struct lp_instruction instruction;

	for (uint64_t address = mark->address;
	     lp_extents_contain(body->extents, address) && lp_code_decode(resolver->code, address, &instruction);
	     address += instruction.size)
		if (instruction.flow != LP_FLOW_NEXT)
			return instruction.target && count_marks_like(lp_rows_at(body, instruction.target), mark);
	return false;
}

void lp_add_row_site(struct lp_resolver *resolver, const struct lp_place *place, const struct lp_row *row)
{
	const struct lp_body *body = place->body;
	bool is_mark = row->is_statement && !place->is_at_entry && lp_unit_marks_statements(body->unit) &&
		       may_be_repeated(resolver, body, row);
	const struct lp_node *jump =
		is_mark ? lp_jump_to_same_marks(lp_code_graph(resolver->code, body), body, row) : NULL;

	if (jump && jump->instruction.flow == LP_FLOW_JUMP)
		return;

	if (jump && !lp_code_refusal(resolver->code, &jump[1].instruction))
		lp_add_site_on(resolver, place, jump[1].instruction.address);
	else
		lp_add_site(resolver, place);
}
