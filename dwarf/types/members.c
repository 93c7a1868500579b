/* The members of objects: their own, those of their bases, and the variants of Rust's enums. */
#include "../value/arithmetic.h"

#include "internal/base/map.h"
#include "internal/base/string.h"
#include "internal/dwarf/object.h"

enum { MAX_BASE_DEPTH = 16, MAX_MEMBERS_SEARCHED = 100000, MAX_FOUND = 1024 };

static struct lp_object virtual_base(struct lp_arena *arena, const struct lp_object *object,
				     const struct lp_member *base)
{
	const struct lp_term *address = lp_object_address(arena, object);
	const struct lp_term *vtable = lp_term_load(arena, address, sizeof(uint64_t));
	const struct lp_term *offset = lp_term_word_at(arena, vtable, -(int64_t)base->vtable_distance);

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

/* For a variant of a Rust enum, a term that is 0 while it holds another. NULL for any other member. */
static const struct lp_term *has_variant(struct lp_arena *arena, const struct lp_object *object,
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

/* The whole object, or one of its bases or anonymous members. */
struct subobject {
	const struct lp_members *members;
	const struct subobject *outer;
	const struct lp_members *virtual_base; /* the innermost one that it is, or is in; or NULL */
	unsigned int depth;
};

struct found {
	struct lp_part field;
	const struct subobject *owner;
	bool is_hidden;
};

struct member_search {
	struct lp_arena *arena;
	const char *name; /* NULL for all */
	size_t budget;
	bool has_bases;
	LP_VECTOR(struct found) found;
	struct lp_map virtual_bases; /* an object has each of them once */
};

/* What is left of Base::name once the classes on the way to a subobject have taken their qualifiers. */
static const char *unqualified(const char *name, const struct subobject *inner)
{
	const char *own = inner->members->struct_name;

	if (inner->outer)
		name = unqualified(name, inner->outer);
	return own && lp_starts_with(name, own) && lp_starts_with(name + strlen(own), "::") ? name + strlen(own) + 2
											    : name;
}

static void collect(struct member_search *search, const struct lp_object *object, const struct subobject *here)
{
	const char *wanted = search->name ? unqualified(search->name, here) : NULL;

	LP_EACH(member, here->members) {
		if (!search->budget || search->found.count == MAX_FOUND)
			return;
		search->budget--;
		if (member->name) {
			if (!wanted || strcmp(member->name, wanted) == 0)
				LP_PUSH(&search->found,
					{ { member->name, lp_object_member(search->arena, object, member),
					    has_variant(search->arena, object, member) },
					  .owner = here });
			continue;
		}

		const struct lp_members *members = lp_type_members(member->type);
		struct subobject inner = { members, here, member->vtable_distance ? members : here->virtual_base,
					   here->depth + 1 };

		if (inner.depth > MAX_BASE_DEPTH ||
		    (member->vtable_distance && !lp_map_add(&search->virtual_bases, &members, sizeof(members))))
			continue;

		struct lp_object part = lp_object_member(search->arena, object, member);

		search->has_bases = true;
		collect(search, &part, lp_arena_copy(search->arena, &inner, sizeof(inner)));
	}
}

static bool has_virtual_base(struct member_search *search, const struct lp_members *class,
			     const struct lp_members *base, unsigned int depth)
{
	LP_EACH(member, class) {
		if (member->name || !search->budget || depth > MAX_BASE_DEPTH)
			continue;
		search->budget--;
		if ((member->vtable_distance && lp_type_members(member->type) == base) ||
		    has_virtual_base(search, lp_type_members(member->type), base, depth + 1))
			return true;
	}
	return false;
}

static bool is_part_of(struct member_search *search, const struct subobject *part, const struct subobject *whole)
{
	for (const struct subobject *outer = part->outer; outer; outer = outer->outer)
		if (outer == whole)
			return true;
	return part->virtual_base && has_virtual_base(search, whole->members, part->virtual_base, 0);
}

static bool are_namesakes(const struct found *a, const struct found *b)
{
	return a->owner != b->owner && strcmp(a->field.name, b->field.name) == 0;
}

/* As in C++, a member hides those of its name in its own class's bases, and no others. */
static void run_search(struct member_search *search, const struct lp_object *object)
{
	struct subobject whole = { .members = lp_type_members(object->type) };

	collect(search, object, lp_arena_copy(search->arena, &whole, sizeof(whole)));
	lp_map_release(&search->virtual_bases);
	if (!search->has_bases)
		return;
	LP_EACH(found, &search->found)
		LP_EACH(other, &search->found)
			found->is_hidden |=
				are_namesakes(found, other) && is_part_of(search, found->owner, other->owner);
}

size_t lp_object_find_member(struct lp_arena *arena, const struct lp_object *object, const char *name,
			     struct lp_object *ret)
{
	struct member_search search = { arena, name, .budget = MAX_MEMBERS_SEARCHED };
	size_t count = 0;

	run_search(&search, object);
	LP_EACH(found, &search.found) {
		const struct lp_part *field = &found->field;

		if (found->is_hidden)
			continue;
		*ret = field->when
			       ? lp_object_require(arena, field->when, &field->object, "the enum holds another variant")
			       : field->object;
		count++;
	}
	LP_RELEASE(&search.found);
	return count;
}

static const char *qualified(struct lp_arena *arena, const char *name, const struct subobject *owner)
{
	for (; owner->outer; owner = owner->outer)
		if (owner->members->struct_name)
			name = lp_arena_format(arena, "%s::%s", owner->members->struct_name, name);
	return name;
}

bool lp_object_list_members(struct lp_arena *arena, const struct lp_object *object, struct lp_parts *fields)
{
	struct member_search search = { arena, .budget = MAX_MEMBERS_SEARCHED };

	run_search(&search, object);
	LP_EACH(found, &search.found) {
		if (found->is_hidden)
			continue;

		bool is_ambiguous = search.has_bases &&
				    LP_ANY(other, &search.found, !other->is_hidden && are_namesakes(found, other));

		LP_PUSH(fields, found->field)->name =
			is_ambiguous ? qualified(arena, found->field.name, found->owner) : found->field.name;
	}

	bool is_whole = search.budget && search.found.count < MAX_FOUND;

	LP_RELEASE(&search.found);
	return is_whole;
}
