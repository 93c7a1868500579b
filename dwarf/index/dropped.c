/*
 * mold leaves a function that it folds neither a symbol nor an address in its definition. Only its rows of the line
 * table are moved to its twin's code, so that two sequences start there.
 */
#include "../reader/unit.h"
#include "internal/dwarf/die.h"
#include "internal/dwarf/symbols.h"

/* Looking for the opcode is far quicker than running the programs. */
static void find_sequence_starts(struct lp_unit *unit, struct lp_sequence_starts *starts)
{
	const uint8_t set_address[] = { 0, 1 + unit->address_size, DW_LNE_set_address };
	struct lp_cursor program = lp_unit_line_program(unit);

	for (const uint8_t *at; program.rest.size && (at = memmem(program.rest.data, program.rest.size, set_address,
								  sizeof(set_address)));) {
		lp_read_bytes(&program, at + sizeof(set_address) - program.rest.data);

		struct lp_cursor operand = program;
		uint64_t address =
			unit->address_size == sizeof(uint64_t) ? lp_read_u64(&operand) : lp_read_u32(&operand);

		if (address)
			LP_PUSH(starts, { address, unit });
	}
}

const struct lp_sequence_starts *lp_index_sequence_starts(struct lp_index *index)
{
	if (!index->has_sequence_starts) {
		LP_EACH(unit, lp_index_units(index))
			find_sequence_starts(*unit, &index->sequence_starts);
		LP_SORT_BY(start, &index->sequence_starts, start->link_address);
	}
	index->has_sequence_starts = true;
	return &index->sequence_starts;
}

/* The linker also drops what nothing calls, and all but one copy of a header's function. */
static bool may_be_folded(struct lp_routine *routine, const struct lp_body *body)
{
	if (!routine->has_code || routine->is_inlined || lp_routine_entry(routine))
		return false;

	Dwarf_Die die = lp_routine_die(routine);
	const char *symbol = lp_die_linkage_name(&die);
	Dwarf_Addr from, to;

	if (dwarf_lowpc(&die, &from) == 0 && dwarf_highpc(&die, &to) == 0 &&
	    to - from != body->extents.items->to - body->extents.items->from)
		return false;
	return !symbol || !lp_binary_symbol_named(routine->unit->index->binary, symbol, NULL);
}

static bool holds_row(struct lp_routine *routine, const struct lp_row *row)
{
	struct lp_position definition = lp_routine_definition(routine);

	return definition.file == lp_unit_file(routine->unit, row->file_number) && row->line >= definition.line &&
	       (row->line == definition.line || row->line < lp_unit_next_definition(routine->unit, definition));
}

void lp_index_find_dropped_twins(struct lp_index *index, const struct lp_body *body, struct lp_routines *twins)
{
	const struct lp_sequence_starts *starts = lp_index_sequence_starts(index);
	size_t first = LP_COUNT_BEGUN(starts, body->entry - 1), end = LP_COUNT_BEGUN(starts, body->entry);

	for (size_t i = first; end - first > 1 && i < end; i++) {
		struct lp_unit *unit = starts->items[i].unit;

		if (i > first && unit == starts->items[i - 1].unit)
			continue;
		/* Sequences that overlap leave the rows out of order, so they cannot be bisected. */
		LP_EACH(row, &lp_unit_rows(unit)->rows) {
			if (row->address != body->entry || row->view)
				continue;
			LP_EACH(routine, &lp_unit_outline(unit)->routines)
				if (may_be_folded(routine, body) && holds_row(routine, row))
					LP_PUSH(twins, routine);
		}
	}
}
