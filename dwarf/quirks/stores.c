/*
 * Within a block, compilers put stores in any order that the program cannot tell. So at a line's site, memory may still
 * lack what the line before it stores, or have what a later one does.
 */
#include "inquiry.h"

/* How far a store is looked for, in instructions, and how many steps an address is traced back. */
enum { REACH = 48, MAX_STEPS = 6 };

struct store_search {
	const struct lp_scope *scope;
	const struct lp_body *body;
	const struct lp_graph *graph;
	const struct lp_block *block;
	const struct lp_node *site;
	const struct lp_numbering *numbering;
};

/* Whether a statement of that line starts in the block up to the node, and on that side of the site. */
static bool starts_by(const struct store_search *search, unsigned int line, const struct lp_node *node, bool is_before)
{
	const struct lp_site *site = search->scope->site;
	struct lp_extent extent = { search->block->first->instruction.address, node->instruction.address + 1 };
	struct lp_rows rows = lp_unit_rows_in(search->body->unit, extent);

	return LP_ANY(row, &rows,
		      row->is_statement && row->line == line &&
			      is_before == (row->address == site->value_address ? row->view < site->view
										: row->address < site->value_address));
}

/* A store on the wrong side of the site may be of another round of a loop, or of its step. */
static bool is_of_other_side(const struct store_search *search, const struct lp_node *store, const Dwarf_Die *function,
			     unsigned int line, unsigned int own)
{
	const struct lp_node *last = search->block->last;

	if (lp_body_marks_statements(search->body))
		return store < search->site ? line >= own && !starts_by(search, line, search->site, true)
					    : line < own && !starts_by(search, line, store, false);
	if (store < search->site)
		return line > own && !starts_by(search, own, store, true);
	return line < own &&
	       (last->instruction.flow != LP_FLOW_BRANCH || line != lp_line_within(search->body, function, last));
}

/* The store's line, in the innermost function that it shares with the site, if it is out of turn; otherwise 0. */
static unsigned int line_out_of_turn(const struct store_search *search, const struct lp_node *store)
{
	const struct lp_site *site = search->scope->site;
	size_t depth = 0;

	for (size_t i = 0; i < site->scope_count && depth < site->frames.count; i++) {
		int tag = dwarf_tag(&site->scopes[i]);

		if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
			continue;

		unsigned int line = lp_line_within(search->body, &site->scopes[i], store);
		unsigned int own = site->frames.items[depth++].line;

		if (line)
			return is_of_other_side(search, store, &site->scopes[i], line, own) ? line : 0;
	}
	return 0;
}

/* A value plus a number, or without a value a link address. */
struct traced_address {
	struct lp_value_number root;
	uint64_t offset;
};

static struct traced_address trace(const struct store_search *search, struct lp_value_number value, uint64_t offset)
{
	for (int i = 0; i < MAX_STEPS && value.origin == LP_ORIGIN_COMPUTED; i++) {
		const struct lp_node *node = &search->graph->items[value.node];
		struct lp_sum sum = lp_code_register_use(search->scope->variables->code, node).sum;

		if (node->instruction.reference && !node->instruction.loads_reference)
			return (struct traced_address){ .offset = node->instruction.reference + offset };
		if (sum.bits != 64 || sum.target != value.place)
			break;
		value = lp_numbering_value(search->numbering, node, sum.source);
		offset += sum.addend;
	}
	return (struct traced_address){ value, offset };
}

static bool trace_access(const struct store_search *search, const struct lp_node *node, struct traced_address *ret)
{
	const struct lp_instruction *instruction = &node->instruction;
	struct lp_register_use use = lp_code_register_use(search->scope->variables->code, node);

	if (instruction->loads_reference && instruction->reference)
		*ret = (struct traced_address){ .offset = instruction->reference };
	else if (use.access.base == search->scope->variables->arch->program_counter)
		*ret = (struct traced_address){ .offset =
							instruction->address + instruction->size + use.access.offset };
	else
		*ret = trace(search, lp_numbering_value(search->numbering, node, use.access.base), use.access.offset);
	return !use.access.is_indexed && use.memory != LP_MEMORY_THREAD_LOCAL;
}

/* The register or the slot that a term just reads; of no origin for any other term. */
static struct lp_value_number value_of(const struct store_search *search, const struct lp_term *term)
{
	int64_t offset;
	const struct lp_term *base = term->kind == LP_TERM_LOAD ? lp_term_base(term->a, &offset) : NULL;

	if (term->kind == LP_TERM_REGISTER)
		return lp_numbering_value(search->numbering,
					  term->moment == LP_NOW ? search->site : search->graph->entry, term->number);
	if (!base || base->kind != LP_TERM_REGISTER || term->moment != LP_NOW)
		return (struct lp_value_number){ 0 };
	return lp_numbering_value(search->numbering, search->site,
				  lp_numbering_slot(search->numbering, search->site, base->number, offset));
}

/* From the address to where the node loads or stores. False unless the two surely count from the same place. */
static bool find_distance(const struct store_search *search, const struct lp_term *address, const struct lp_node *node,
			  int64_t *distance)
{
	int64_t offset, inner;
	const struct lp_term *base = lp_term_base(address, &offset);
	struct lp_value_number value = value_of(search, base);
	struct traced_address own = { .offset = base->number + offset }, other;

	if (!trace_access(search, node, &other))
		return false;
	if (value.origin) {
		own = trace(search, value, offset);
	} else if (base->kind == LP_TERM_LOAD && other.root.origin == LP_ORIGIN_COMPUTED) {
		const struct lp_node *load = &search->graph->items[other.root.node];
		struct lp_register_use use = lp_code_register_use(search->scope->variables->code, load);

		/* Of a pair of words, it may be either. */
		if (!use.access.reads || !find_distance(search, base->a, load, &inner) || inner > 0 ||
		    inner <= -use.access.size)
			return false;
		own = (struct traced_address){ other.root, offset };
	} else if (base->kind != LP_TERM_ADDRESS) {
		return false;
	}
	*distance = (int64_t)(other.offset - own.offset);
	return lp_is_same_value(own.root, other.root);
}

/* Makes some bytes of an object unknown, which count from the address of its first piece. */
static void withhold_bytes(struct lp_arena *arena, struct lp_object *object, const struct lp_term *address,
			   struct lp_extent bytes, const char *reason)
{
	LP_SCOPED_FREE struct lp_piece_list list = { 0 };
	uint64_t start = 0;

	for (size_t i = 0; i < object->piece_count; start += object->pieces[i++].bit_size) {
		struct lp_piece piece = object->pieces[i];
		uint64_t end = start + piece.bit_size, from = LP_MAX(start, bytes.from * 8),
			 to = LP_MIN(end, bytes.to * 8);

		if (piece.kind != LP_PIECE_MEMORY || from >= to) {
			LP_PUSH(&list, piece);
			continue;
		}
		if (start < from)
			LP_PUSH(&list, { LP_PIECE_MEMORY, from - start, piece.term, NULL });
		LP_PUSH(&list, { LP_PIECE_WORD, to - from, lp_term_unknown(arena, reason), NULL });
		if (to < end)
			LP_PUSH(&list,
				{ LP_PIECE_MEMORY, end - to, lp_term_with(arena, LP_TERM_ADD, address, to / 8), NULL });
	}
	object->pieces = LP_ARENA_ITEMS(arena, &list);
	object->piece_count = list.count;
}

static bool start_search(const struct lp_scope *scope, struct store_search *search)
{
	struct lp_variables *variables = scope->variables;
	const struct lp_body *body = variables->code && scope->site->kind == LP_SITE_LINE && scope->moment == LP_NOW
					     ? lp_index_body_at(variables->index, scope->site->value_address)
					     : NULL;

	if (!body || !body->routine || lp_routine_is_unoptimised(body->routine))
		return false;

	const struct lp_blocks *blocks = lp_code_blocks(variables->code, body);
	const struct lp_node *site = lp_graph_at(blocks->graph, scope->site->value_address);

	*search = (struct store_search){
		scope, body, blocks->graph, site ? lp_block_of(blocks, site) : NULL, site, NULL
	};
	return site && blocks->entry;
}

static uint64_t most_bytes(const struct lp_object *object)
{
	if (!object->count)
		return lp_type_size(object->type);
	if (object->count->kind != LP_TERM_CONSTANT || object->axes)
		return UINT64_MAX;
	return LP_MIN(object->count->number, INT32_MAX) * LP_MIN(lp_type_size(object->type->target), INT32_MAX);
}

/* In the frame, a whole variable is a matter for stale.c, since spills have any line. */
void lp_withhold_misplaced(const struct lp_scope *scope, bool is_variable, struct lp_object *object)
{
	const struct lp_term *address = object->pieces->term;
	struct store_search search;

	if (object->piece_count != 1 || object->pieces->kind != LP_PIECE_MEMORY ||
	    (is_variable && lp_term_has(address, LP_TERM_REGISTER)) || !start_search(scope, &search))
		return;

	int64_t start = (int64_t)(object->bit_offset / 8), distance;
	int64_t end = start + (int64_t)LP_MIN(most_bytes(object), INT32_MAX);
	const struct lp_node *first = search.site;

	while (first > search.block->first && search.site - first < REACH && first[-1].instruction.flow == LP_FLOW_NEXT)
		first--;
	for (const struct lp_node *node = first;
	     node <= search.block->last && node - search.site < REACH && node->instruction.flow == LP_FLOW_NEXT;
	     node++) {
		struct lp_access access = lp_code_register_use(scope->variables->code, node).access;
		unsigned int line = access.writes ? line_out_of_turn(&search, node) : 0;

		search.numbering = line ? lp_code_numbering(scope->variables->code, search.body) : NULL;
		if (!search.numbering || !find_distance(&search, address, node, &distance) || distance >= end ||
		    distance <= start - access.size)
			continue;

		/* An array without a fixed length is fetched from one address. */
		struct lp_extent bytes = { object->count ? 0 : LP_MAX(distance, 0),
					   object->count ? end : distance + access.size };

		withhold_bytes(scope->arena, object, address, bytes,
			       lp_arena_format(scope->arena, "the store of line %u was moved across this line", line));
	}
}
