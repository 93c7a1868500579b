/* A bare FUNC: once for each call of each copy, where the parameters are valid. */
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

static bool calls_morestack(struct lp_resolver *resolver, const struct lp_graph *graph, uint64_t address)
{
	const struct lp_node *node = lp_graph_at(graph, address);

	while (node && node->instruction.flow == LP_FLOW_NEXT && node->successors.count)
		node++;

	const struct lp_symbol *callee = node && node->instruction.flow == LP_FLOW_CALL
						 ? lp_binary_symbol_at(resolver->binary, node->instruction.target)
						 : NULL;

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

	lp_pass_prologue(resolver, start, wants_parameters, &place);
	return place;
}

/*
 * gcc may split a function into a head, which it inlines, and the rest. The call was counted at the head. When the
 * rest is inlined too, it seems to be called from the function's own definition.
 */
bool lp_copy_starts_call(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	if (lp_copy_is_extra_variant(resolver, copy))
		return false;
	if (!lp_copy_is_inlined(copy))
		return copy->is_named_exactly || lp_body_role(resolver, copy->body) != LP_ROLE_PART;

	struct lp_routine *parent = lp_routine_parent(copy->routine);
	struct lp_position definition = lp_routine_definition(copy->routine), call = lp_routine_call(copy->routine);

	return lp_routine_root(parent) != lp_routine_root(copy->routine) ||
	       (call.line && (call.line != definition.line || call.column != definition.column));
}

static void add_out_of_line_entry(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	struct lp_place place = copy->entry == copy->body->entry
					? lp_body_entry(resolver, copy->body, !resolver->options->reads_nothing)
					: lp_place_at(LP_SITE_ENTRY, copy->body, copy->entry);

	lp_add_site(resolver, &place);
}

static struct lp_place inlined_entry(const struct lp_copy *copy, uint64_t address, uint32_t view)
{
	return (struct lp_place){ .kind = LP_SITE_ENTRY,
				  .body = copy->body,
				  .owner = copy->routine,
				  .position = lp_routine_definition(copy->routine),
				  .address = address,
				  .view = view };
}

/*
 * An inlined copy has one DW_AT_entry_pc, though unrolling or threading may have duplicated it. gcc marks each
 * duplicate with a row for the function's definition.
 */
static bool add_marked_entries(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	struct lp_position definition = lp_routine_definition(copy->routine);
	struct lp_unit *unit = copy->body->unit;
	bool found = false;

	LP_EACH(extent, &copy->body->extents) {
		struct lp_rows rows = lp_unit_rows_in(unit, *extent);

		LP_EACH(row, &rows) {
			if (row->line != definition.line || row->column != definition.column || !row->is_statement ||
			    lp_unit_file(unit, row->file_number) != definition.file ||
			    lp_body_copy_for(copy->body, row, definition) != copy->routine)
				continue;

			struct lp_place place = inlined_entry(copy, row->address, row->view);

			lp_add_row_site(resolver, &place, row);
			found = true;
		}
	}
	return found;
}

static bool has_row(const struct lp_statements *statements, const struct lp_row *row)
{
	LP_EACH(statement, statements)
		if (statement->row == row)
			return true;
	return false;
}

/* clang does not say where a copy is entered, and its lowest address may be the end of a rotated loop. */
static bool add_first_pieces(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	LP_SCOPED_FREE struct lp_statements pieces = { 0 };
	LP_SCOPED_FREE struct lp_statements starts = { 0 };

	lp_routine_find_pieces(copy->routine, &pieces);
	if (pieces.count)
		lp_find_first_reached(resolver, &pieces, &starts);
	lp_add_repeated_rows(resolver->code, &starts, 0);

	/* Only the rounds of the caller's loop have some of its code between them. */
	size_t kept = 0;

	LP_EACH(start, &starts)
		if (has_row(&pieces, start->row))
			starts.items[kept++] = *start;
	starts.count = kept;
	if (starts.count > 1)
		lp_add_strides(resolver, &starts, 0);
	LP_EACH(start, &starts) {
		struct lp_place place = inlined_entry(copy, start->row->address, LP_LAST_VIEW);

		lp_add_site(resolver, &place);
	}
	return starts.count;
}

static void add_inlined_entries(struct lp_resolver *resolver, const struct lp_copy *copy)
{
	struct lp_place place = inlined_entry(copy, copy->entry, lp_routine_entry_view(copy->routine));
	bool found = lp_unit_marks_statements(copy->body->unit) ? add_marked_entries(resolver, copy)
								: add_first_pieces(resolver, copy);

	if (!found && lp_extents_contain(copy->body->extents, place.address))
		lp_add_site(resolver, &place);
}

void lp_add_entries(struct lp_resolver *resolver, const struct lp_named_function *function)
{
	LP_SCOPED_FREE struct lp_units units = { 0 };

	LP_EACH(copy, &function->copies)
		if (copy->body->unit)
			lp_units_add(&units, copy->body->unit);
	lp_units_prepare(&units);
	LP_EACH(copy, &function->copies) {
		if (!lp_copy_starts_call(resolver, copy))
			continue;
		if (!lp_copy_is_inlined(copy))
			add_out_of_line_entry(resolver, copy);
		else if (!resolver->options->no_inlines)
			add_inlined_entries(resolver, copy);
	}
}
