/* The line table's rows in force at an instruction and in a block. */
#include "landmarks.h"

#include "internal/dwarf/symbols.h"

bool lp_is_same_function(struct lp_routine *a, struct lp_routine *b)
{
	if (!a || !b)
		return true;

	struct lp_position first = lp_routine_definition(a), second = lp_routine_definition(b);

	return first.line == second.line && first.column == second.column;
}

const struct lp_row *lp_row_in_force(const struct lp_body *body, uint64_t address)
{
	const struct lp_extent *extent = body->unit ? lp_extent_around(body, address) : NULL;
	struct lp_rows rows = extent ? lp_unit_rows_in(body->unit, (struct lp_extent){ extent->from, address + 1 })
				     : (struct lp_rows){ 0 };

	return rows.count ? &rows.items[rows.count - 1] : NULL;
}

struct lp_position lp_position_at(const struct lp_body *body, uint64_t address)
{
	const struct lp_row *row = lp_row_in_force(body, address);

	return row ? (struct lp_position){ lp_unit_file(body->unit, row->file_number), row->line, row->column }
		   : (struct lp_position){ 0 };
}

const struct lp_row *lp_last_mark_in(const struct lp_body *body, const struct lp_block *block)
{
	struct lp_rows rows = lp_unit_rows_in(body->unit, (struct lp_extent){ block->first->instruction.address,
									      block->last->instruction.address + 1 });

	for (size_t i = rows.count; i--;)
		if (rows.items[i].is_statement)
			return &rows.items[i];
	return NULL;
}

bool lp_calls_own_part(struct lp_resolver *resolver, const struct lp_landmarks *marks)
{
	LP_EACH(node, marks->blocks->graph) {
		uint64_t target = node->instruction.target;
		const struct lp_symbol *symbol = target ? lp_binary_symbol_at(resolver->binary, target) : NULL;
		bool is_part = symbol && symbol->link_address == target &&
			       lp_symbol_role(symbol->name, &(size_t){ 0 }) == LP_ROLE_PART;
		const struct lp_body *callee = is_part ? lp_index_body_at(resolver->index, target) : NULL;

		if (callee && callee->routine && lp_routine_root(callee->routine) == lp_routine_root(marks->function))
			return true;
	}
	return false;
}
