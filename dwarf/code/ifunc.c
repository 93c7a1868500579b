/* The implementations of an IFUNC are the functions whose addresses its resolver takes. */
#include "private.h"

#include "internal/dwarf/symbols.h"

enum { MAX_CALL_DEPTH = 2 };

struct variant_search {
	struct lp_code *code;
	struct lp_index *index;
	struct lp_addresses *found;
};

static void consider(struct variant_search *search, uint64_t address)
{
	const struct lp_body *body = address ? lp_index_body_at(search->index, address) : NULL;

	if (body && body->entry == address && !LP_CONTAINS(search->found, address))
		LP_PUSH(search->found, address);
}

/* A resolver may pick from a table, whose entries may hold more than a pointer. */
static void consider_data(struct variant_search *search, const struct lp_instruction *instruction)
{
	const struct lp_symbol *table = lp_binary_symbol_at(search->code->binary, instruction->reference);
	enum { MAX_TABLE_SIZE = 512 };

	if (table && table->kind == LP_SYMBOL_DATA && table->size <= MAX_TABLE_SIZE && !instruction->loads_reference)
		for (uint64_t at = 0; at < table->size; at += sizeof(uint64_t))
			consider(search, lp_binary_pointer_at(search->code->binary, table->link_address + at));
	else if (instruction->loads_reference)
		consider(search, lp_binary_pointer_at(search->code->binary, instruction->reference));
}

static void search_function(struct variant_search *search, uint64_t address, unsigned int depth)
{
	const struct lp_body *body = lp_index_body_at(search->index, address);
	size_t known = search->found->count;

	if (!body || depth > MAX_CALL_DEPTH)
		return;

	const struct lp_graph *graph = lp_code_graph(search->code, body);

	LP_EACH(node, graph)
		if (node->instruction.reference && node->instruction.flow == LP_FLOW_NEXT) {
			consider(search, node->instruction.reference);
			consider_data(search, &node->instruction);
		}
	if (search->found->count > known)
		return;
	/* It leaves the choice to another function. */
	LP_EACH(node, graph)
		if (node->leads_outside)
			search_function(search, node->instruction.target, depth + 1);
}

void lp_code_implementations(struct lp_code *code, struct lp_index *index, uint64_t resolver,
			     struct lp_addresses *implementations)
{
	search_function(&(struct variant_search){ code, index, implementations }, resolver, 0);
}
