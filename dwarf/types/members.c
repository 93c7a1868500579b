/* The members of objects: their own, those of their bases, and the variants of Rust's enums. */
#include "../value/arithmetic.h"

#include "internal/dwarf/object.h"

enum { MAX_BASE_DEPTH = 16, MAX_MEMBERS_SEARCHED = 100000 };

static struct lp_object virtual_base(struct lp_arena *arena, const struct lp_object *object,
				     const struct lp_member *base)
{
	const struct lp_term *address = lp_object_address(arena, object);
	const struct lp_term *vtable = lp_term_load(arena, address, sizeof(uint64_t));
	const struct lp_term *offset = lp_term_load(
		arena, lp_term_with(arena, LP_TERM_SUBTRACT, vtable, base->vtable_distance), sizeof(uint64_t));

	return lp_object_at(arena, base->type, lp_term_binary(arena, LP_TERM_ADD, address, offset));
}

struct lp_object lp_object_member(struct lp_arena *arena, const struct lp_object *object,
				  const struct lp_member *member)
{
	if (member->vtable_distance)
		return virtual_base(arena, object, member);

	struct lp_object part = lp_object_part(object, member->type, member->bit_offset);

	part.bit_size = member->bit_size;
	return part;
}

static const struct lp_term *has_tag(struct lp_arena *arena, const struct lp_object *tag, uint64_t wanted)
{
	struct lp_object bits = *tag;

	bits.type = lp_type_integer(tag->type->size, false);
	return lp_term_with(arena, LP_TERM_EQUAL, lp_object_word(arena, &bits),
			    wanted & lp_low_bits(bits.type->size * 8));
}

const struct lp_term *lp_object_has_variant(struct lp_arena *arena, const struct lp_object *object,
					    const struct lp_member *member)
{
	const struct lp_members *members = lp_type_members(object->type);

	if (member->presence == LP_MEMBER_ALWAYS)
		return NULL;

	struct lp_object tag = lp_object_member(arena, object, members->tag);
	const struct lp_term *claimed = lp_term_constant(arena, 0);

	if (member->presence == LP_MEMBER_TAGGED)
		return has_tag(arena, &tag, member->tag);
	for (size_t i = 0; i < members->count; i++)
		if (members->items[i].presence == LP_MEMBER_TAGGED)
			claimed = lp_term_binary(arena, LP_TERM_BIT_OR, claimed,
						 has_tag(arena, &tag, members->items[i].tag));
	return lp_term_with(arena, LP_TERM_EQUAL, claimed, 0);
}

struct search {
	struct lp_arena *arena;
	const char *name;
	bool enters_virtual_bases;
	size_t budget;
};

/* The last base goes first, as in a whole value, where a later member hides an earlier one of its name. */
static bool find(struct search *search, const struct lp_object *object, unsigned int depth, struct lp_object *ret)
{
	const struct lp_members *members = lp_type_members(object->type);

	if (depth > MAX_BASE_DEPTH || members->count > search->budget)
		return false;
	search->budget -= members->count;
	for (size_t i = 0; i < members->count; i++) {
		const struct lp_member *member = &members->items[i];

		if (!member->name || strcmp(member->name, search->name) != 0)
			continue;

		const struct lp_term *is_held = lp_object_has_variant(search->arena, object, member);

		*ret = lp_object_member(search->arena, object, member);
		if (is_held)
			*ret = lp_object_require(search->arena, is_held, ret, "the enum holds another variant");
		return true;
	}
	for (size_t i = members->count; i--;) {
		const struct lp_member *member = &members->items[i];

		if (member->name || (member->vtable_distance && !search->enters_virtual_bases))
			continue;

		struct lp_object inner = lp_object_member(search->arena, object, member);

		if (find(search, &inner, depth + 1, ret))
			return true;
	}
	return false;
}

/* A member of a virtual base is hidden by one of its name in any other base. */
bool lp_object_find_member(struct lp_arena *arena, const struct lp_object *object, const char *name,
			   struct lp_object *ret)
{
	return find(&(struct search){ arena, name, false, MAX_MEMBERS_SEARCHED }, object, 0, ret) ||
	       find(&(struct search){ arena, name, true, MAX_MEMBERS_SEARCHED }, object, 0, ret);
}
