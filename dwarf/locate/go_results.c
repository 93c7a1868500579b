/* Where Go's own calling convention puts a function's results. */
#include "variables.h"

enum { WORD = 8, MAX_PARTS = 256 };

struct go_results {
	struct lp_piece pieces[4 * LP_MAX_GO_REGISTERS + 1];
	size_t piece_count, parts;
	unsigned int used, floats_used;
	uint64_t bits;
};

/* Go gives each member its own register. False for what it passes on the stack. */
static bool assign_go_registers(const struct lp_scope *scope, const struct lp_type *type, uint64_t bit_offset,
				struct go_results *results)
{
	const struct lp_abi *abi = scope->variables->abi;
	const struct lp_members *members = lp_type_members(type);

	if (++results->parts > MAX_PARTS || type->kind == LP_TYPE_ARRAY)
		return false;
	for (size_t i = 0; i < members->count; i++)
		if (!assign_go_registers(scope, members->items[i].type, bit_offset + members->items[i].bit_offset,
					 results))
			return false;
	if (type->kind == LP_TYPE_STRUCT)
		return true;

	bool is_float = type->kind == LP_TYPE_FLOAT;

	if ((is_float ? results->floats_used == abi->go_float_register_count
		      : results->used == abi->go_register_count) ||
	    results->piece_count + 2 > LP_COUNT(results->pieces) || bit_offset < results->bits || type->size > WORD)
		return false;

	const struct lp_term *word = is_float ? lp_scope_vector(scope, results->floats_used++)
					      : lp_scope_register(scope, abi->go_registers[results->used++]);
	uint64_t bit_size = (type->size ?: WORD) * 8;

	results->pieces[results->piece_count++] =
		(struct lp_piece){ LP_PIECE_WORD, bit_offset - results->bits, lp_term_constant(scope->arena, 0), NULL };
	results->pieces[results->piece_count++] = (struct lp_piece){ LP_PIECE_WORD, bit_size, word, NULL };
	results->bits = bit_offset + bit_size;
	return true;
}

/* One result is itself; several are the members of a struct. NULL for none. */
const struct lp_type *lp_go_result_type(const struct lp_scope *scope, Dwarf_Die *function)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_member) list = { 0 };
	struct lp_members *members = LP_ARENA_NEW(scope->arena, struct lp_members);
	struct lp_type type = { .kind = LP_TYPE_STRUCT, .name = "results", .members = members };

	LP_EACH_CHILD(child, function) {
		const char *name = dwarf_diename(&child) ?: "";

		if (dwarf_tag(&child) != DW_TAG_formal_parameter || !lp_die_flag(&child, DW_AT_variable_parameter))
			continue;

		struct lp_member result = { name + strspn(name, "~&"), lp_scope_type_of(scope, &child),
					    .bit_offset = type.size * 8 };

		/* One that has moved to the heap is described by its address. With a defer, each is listed twice. */
		if (name[0] == '&' && result.type->target)
			result.type = result.type->target;
		if (!LP_ANY(earlier, &list, strcmp(earlier->name, result.name) == 0))
			type.size += LP_PUSH(&list, result)->type->size ?: WORD;
	}
	if (list.count < 2)
		return list.count ? list.items[0].type : NULL;
	members->items = LP_ARENA_ITEMS(scope->arena, &list);
	members->count = list.count;
	return lp_arena_copy(scope->arena, &type, sizeof(type));
}

struct lp_object lp_go_result(const struct lp_scope *scope, const struct lp_type *type)
{
	struct go_results results = { 0 };

	if (scope->site->habits.returns_on_stack || !assign_go_registers(scope, type, 0, &results) ||
	    !results.piece_count)
		return lp_object_unavailable(scope->arena, type, "returned on the stack");
	return lp_object_of_pieces(scope->arena, type, results.pieces, results.piece_count);
}
