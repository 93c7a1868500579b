/*
 * Compilers drop the result of a local function when no caller uses it, and DWARF does not say so. The callers' code
 * does: none of them reads the result register.
 */
#include "variables.h"

#include "internal/dwarf/numbering.h"

enum { MAX_INSTRUCTIONS = 200 };

struct result_search {
	struct lp_binary *binary;
	struct lp_decoder *decoder;
	uint64_t result; /* the bit of its register */
	bool caller_has_result;
	bool is_argument; /* a call may take it without naming it */
	bool when_unsure;
	bool reaches_call; /* as an argument that it may be */
	struct lp_map seen;
};

static uint64_t changed_by(const struct lp_register_use *use)
{
	return use->overwritten | lp_places_changed(*use);
}

static bool is_read_from(struct result_search *search, uint64_t address)
{
	struct lp_instruction instruction;

	for (;; address = instruction.flow == LP_FLOW_JUMP ? instruction.target : address + instruction.size) {
		if (!lp_map_add(&search->seen, &address, sizeof(address)))
			return false;

		struct lp_bytes code = lp_binary_bytes_at(search->binary, address);

		if (search->seen.values.count > MAX_INSTRUCTIONS ||
		    !lp_decode(search->decoder, code, address, &instruction))
			return search->when_unsure;
		if (instruction.flow == LP_FLOW_RETURN)
			return search->caller_has_result;
		if (instruction.flow == LP_FLOW_CALL && search->is_argument) {
			search->reaches_call = true;
			return false;
		}

		struct lp_register_use use = lp_decode_register_use(search->decoder, code, &instruction);

		if (lp_places_read(use) & search->result)
			return use.is_access_known || search->when_unsure;
		if ((changed_by(&use) & search->result) || instruction.flow == LP_FLOW_TRAP)
			return false;
		if (instruction.flow == LP_FLOW_INDIRECT_JUMP)
			return search->when_unsure;
		if (instruction.flow == LP_FLOW_BRANCH && is_read_from(search, instruction.target))
			return true;
	}
}

static enum lp_result_use search_from(const struct lp_variables *variables, unsigned int number, uint64_t address,
				      struct result_search search)
{
	LP_SCOPED(lp_decoder) *decoder = NULL;
	LP_SCOPED(lp_error) *err = lp_decoder_new(variables->arch, &decoder);

	search.binary = variables->binary;
	search.decoder = decoder;
	search.result = lp_place_bit(variables->arch, number);

	bool is_read = err ? search.when_unsure : is_read_from(&search, address);

	lp_map_release(&search.seen);
	return is_read ? LP_RESULT_READ : search.reaches_call ? LP_RESULT_MAY_BE_PASSED_ON : LP_RESULT_UNUSED;
}

enum lp_result_use lp_use_of_result(const struct lp_variables *variables, unsigned int number, uint64_t return_address,
				    bool caller_has_result)
{
	const struct lp_arch *arch = variables->arch;
	bool is_argument = number >= arch->first_vector_register ||
			   (arch->argument_register_count && number == arch->argument_registers[0]);

	return search_from(variables, number, return_address,
			   (struct result_search){ .caller_has_result = caller_has_result,
						   .is_argument = is_argument,
						   .when_unsure = true });
}

bool lp_scope_surely_takes(const struct lp_scope *scope, unsigned int number)
{
	return scope->variables->binary && search_from(scope->variables, number, scope->site->function_entry,
						       (struct result_search){ .is_argument = true }) == LP_RESULT_READ;
}

/* Whether the one way on from the node returns, with no further use or change of the register. */
static bool returns_untouched(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node,
			      uint64_t bit)
{
	for (size_t i = 0; i < MAX_INSTRUCTIONS && node->successors.count == 1; i++) {
		node = &graph->items[node->successors.items[0]];
		if (node->instruction.flow == LP_FLOW_RETURN)
			return true;

		struct lp_register_use use = lp_code_register_use(code, node);

		if (node->instruction.flow == LP_FLOW_CALL || ((lp_places_read(use) | changed_by(&use)) & bit))
			break;
	}
	return false;
}

bool lp_scope_sets_result(const struct lp_scope *scope, unsigned int number)
{
	struct lp_variables *variables = scope->variables;
	const struct lp_body *body = lp_index_body_at(variables->index, scope->site->function_entry);
	const struct lp_graph *graph = body && variables->code ? lp_code_graph(variables->code, body) : NULL;
	uint64_t bit = lp_place_bit(variables->arch, number);

	for (size_t i = 0; graph && i < graph->count; i++) {
		struct lp_register_use use = lp_code_register_use(variables->code, &graph->items[i]);

		if (changed_by(&use) == bit && returns_untouched(variables->code, graph, &graph->items[i], bit))
			return true;
	}
	return false;
}
