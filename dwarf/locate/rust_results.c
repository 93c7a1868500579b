/*
 * Where rustc returns a value of up to two words. It promises nothing, and DWARF does not say whether a function is
 * extern "C". But there are only two ways: a pair of numbers has a register for each, and anything else is its own
 * bytes. Where a type could go either way, the function's instructions have to show which.
 */
#include "../value/arithmetic.h"
#include "variables.h"

enum { WORD = 8, MAX_SLOTS = 3, MAX_PARTS = 256 };

/* A number that some variant of the type has. */
struct result_slot {
	uint64_t offset, size;
	bool is_float;
	bool is_flag; /* 0 or 1, for which only one bit of the register is set */
};

struct layout {
	struct result_slot slots[MAX_SLOTS];
	unsigned int slot_count, parts;
	bool is_irregular; /* it has an array, more slots, or something unknown */
	bool has_integer;
};

static void add_slot(struct layout *layout, struct result_slot new)
{
	layout->has_integer |= !new.is_float;
	for (struct result_slot *old = layout->slots; old < layout->slots + layout->slot_count; old++) {
		if (old->offset == new.offset && old->size == new.size && old->is_float == new.is_float) {
			old->is_flag &= new.is_flag;
			return;
		}
	}
	if (layout->slot_count == MAX_SLOTS)
		layout->is_irregular = true;
	else
		layout->slots[layout->slot_count++] = new;
}

static bool is_flag(const struct lp_type *type)
{
	for (size_t i = 0; type->kind == LP_TYPE_ENUM && i < type->count; i++)
		if (type->enumerators[i].number > 1)
			return false;
	return type->kind == LP_TYPE_BOOL || type->kind == LP_TYPE_ENUM;
}

static void add_slots(struct layout *layout, const struct lp_type *type, uint64_t offset)
{
	const struct lp_members *members = lp_type_members(type);

	if (!type->size)
		return;
	layout->is_irregular |= type->kind == LP_TYPE_ARRAY || type->kind == LP_TYPE_OPAQUE;
	if (++layout->parts > MAX_PARTS) {
		layout->is_irregular = true;
	} else if (type->kind == LP_TYPE_ARRAY) {
		add_slots(layout, type->target, offset);
	} else if (type->kind != LP_TYPE_STRUCT) {
		add_slot(layout,
			 (struct result_slot){ offset, type->size, type->kind == LP_TYPE_FLOAT, is_flag(type) });
	} else {
		if (members->tag)
			add_slot(layout, (struct result_slot){
						 offset + members->tag->bit_offset / 8, members->tag->type->size,
						 .is_flag = LP_ALL(it, members,
								   it->presence == LP_MEMBER_TAGGED && it->tag <= 1) });
		LP_EACH(member, members)
			add_slots(layout, member->type, offset + member->bit_offset / 8);
	}
}

static int by_offset(const void *a, const void *b)
{
	return LP_COMPARE(((const struct result_slot *)a)->offset, ((const struct result_slot *)b)->offset);
}

static bool is_pair(const struct layout *layout, uint64_t size)
{
	const struct result_slot *first = layout->slots, *second = first + 1;

	return !layout->is_irregular && layout->slot_count == 2 && !first->offset && first->size && second->size &&
	       second->offset == lp_round_up(first->size, second->size) && size == 2 * second->offset;
}

static bool is_plain(const struct lp_type *type)
{
	return type->kind != LP_TYPE_STRUCT || !type->size || type->name[0] == '&';
}

/* Whether the type alone shows that a pair is returned as one. */
static bool is_surely_split(const struct lp_type *type)
{
	const struct lp_members *members = lp_type_members(type);
	const struct lp_type *payload = NULL;

	LP_EACH(member, members) {
		const struct lp_members *fields = lp_type_members(member->type);

		if (!members->tag && !is_plain(member->type))
			return false;
		if (!members->tag || !fields->count || (fields->count == 1 && !fields->items->type->size))
			continue;
		if (fields->count > 1 || !is_plain(fields->items->type) ||
		    (payload && strcmp(payload->name, fields->items->type->name) != 0))
			return false;
		payload = fields->items->type;
	}

	/* C has no enums or tuples, and packs only a struct that fits one word. */
	return members->tag || type->name[0] == '(' || type->size > WORD;
}

static struct lp_piece in_register(const struct lp_scope *scope, unsigned int number, uint64_t size)
{
	return (struct lp_piece){ LP_PIECE_WORD, size * 8, lp_scope_register(scope, number), NULL };
}

/* LLVM takes from a local function's pair the half that no caller uses, and the other then moves up. */
static bool find_pair(const struct lp_scope *scope, const struct lp_type *type, const struct result_slot *slots,
		      struct lp_object *ret)
{
	const struct lp_arch *arch = scope->variables->arch;
	bool is_alike = slots[0].is_float == slots[1].is_float;
	/* arm64's C has both halves of a mixed pair in general registers. */
	bool needs_proof = !is_surely_split(type) || lp_site_may_hide_changes(scope->site) ||
			   (!is_alike && !scope->variables->abi->splits_structs);
	struct lp_piece pieces[2];

	for (unsigned int i = 0; i < LP_COUNT(pieces); i++) {
		unsigned int index = is_alike ? i : 0;
		unsigned int number =
			slots[i].is_float ? arch->first_vector_register + index : arch->result_registers[index];

		if (needs_proof && (i || !is_alike) && !lp_scope_sets_result(scope, number))
			return false;
		pieces[i] = in_register(scope, number, slots[1].offset);
		if (slots[i].is_flag && slots[i].size == 1)
			pieces[i].term = lp_term_with(scope->arena, LP_TERM_BIT_AND, pieces[i].term, 1);
	}
	*ret = lp_object_of_pieces(scope->arena, type, pieces, LP_COUNT(pieces));
	return true;
}

bool lp_rust_small_result(const struct lp_scope *scope, const struct lp_type *type, struct lp_object *ret)
{
	const struct lp_arch *arch = scope->variables->arch;
	struct layout layout = { 0 };

	add_slots(&layout, type, 0);
	lp_sort(layout.slots, layout.slot_count, sizeof(*layout.slots), by_offset);
	if (is_pair(&layout, type->size))
		return find_pair(scope, type, layout.slots, ret);

	struct lp_piece words[] = { in_register(scope, arch->result_registers[0], WORD),
				    in_register(scope, arch->result_registers[1], WORD) };

	/* Some versions return two words in memory. */
	if (lp_scope_sets_result(scope, arch->result_registers[1]) != (type->size > WORD))
		return false;
	if (type->size <= WORD && layout.slot_count && !layout.has_integer) {
		if (layout.is_irregular || layout.slot_count > 1 ||
		    !lp_scope_sets_result(scope, arch->first_vector_register))
			return false;
		words[0] = in_register(scope, arch->first_vector_register, WORD);
	}
	*ret = lp_object_of_pieces(scope->arena, type, words, LP_COUNT(words));
	return true;
}
