/* What a register held at a function's first instruction, when its entry is probed past the prologue. */
#include "../locate/variables.h"

#include "internal/dwarf/numbering.h"

bool lp_prologue_may_change(const struct lp_scope *scope, uint64_t number)
{
	struct lp_variables *variables = scope->variables;
	const struct lp_body *body = lp_index_body_at(variables->index, scope->site->value_address);

	if (!body || !variables->code)
		return true;

	const struct lp_graph *graph = lp_code_graph(variables->code, body);
	const struct lp_node *node = graph->entry, *end = lp_graph_at(graph, scope->site->value_address);

	for (; node && end && node < end; node++) {
		struct lp_register_use use = lp_code_register_use(variables->code, node);

		if (!use.is_access_known || node->instruction.flow == LP_FLOW_CALL ||
		    lp_places_changed(use) & lp_place_bit(variables->arch, number))
			return true;
	}
	return !node || node != end;
}

/* Where the prologue has saved it, from the CFA. */
static bool find_saved(const struct lp_scope *scope, unsigned int number, int64_t *offset)
{
	struct lp_code *code = scope->variables->code;
	const struct lp_body *body = lp_index_body_at(scope->variables->index, scope->site->value_address);
	const struct lp_numbering *numbering = body && code ? lp_code_numbering(code, body) : NULL;
	const struct lp_graph *graph = numbering ? lp_code_graph(code, body) : NULL;
	const struct lp_node *end = graph && graph->entry ? lp_graph_at(graph, scope->site->value_address) : NULL;

	for (const struct lp_node *node = end ? graph->entry : NULL; node < end; node++) {
		struct lp_access access = lp_code_register_use(code, node).access;
		lp_place_number slot = lp_numbering_slot(numbering, node, access.base, access.offset);

		*offset = access.offset;
		if (access.writes && access.size == sizeof(uint64_t) &&
		    lp_is_same_value(lp_numbering_value(numbering, end, slot),
				     lp_numbering_value(numbering, graph->entry, number)) &&
		    lp_code_rebase_on_cfa(code, node, access.base, offset))
			return true;
	}
	return false;
}

const struct lp_term *lp_scope_entry_register(const struct lp_scope *scope, unsigned int number)
{
	struct lp_scope on_entry = lp_scope_on_entry(scope);
	int64_t offset;

	on_entry.moment = LP_ENTRY_VALUE;
	if (!scope->entry || scope->entry->is_at_entry || !lp_prologue_may_change(&on_entry, number))
		return lp_scope_register(&on_entry, number);
	if (!find_saved(&on_entry, number, &offset))
		return lp_term_unknown(scope->arena, "its register does not outlast the function's prologue");
	on_entry.moment = LP_PARAMETER;
	return lp_term_load(scope->arena, lp_scope_mapped(scope, lp_scope_cfa(&on_entry), offset), sizeof(uint64_t));
}
