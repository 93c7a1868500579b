/* A member, a text or a number of a value whose type is known only at the hit. */
#include "shapes.h"

enum { MAX_ALTERNATIVES = 32 }; /* more would make too large a term */

struct narrowing {
	struct lp_arena *arena;
	struct lp_aspect aspect;
	struct lp_part part;
	size_t count;
};

const struct lp_term *lp_dynamic_type_test(struct lp_arena *arena, const struct lp_dynamic_type *dynamic,
					   const struct lp_term *selector)
{
	if (!dynamic->size)
		return lp_term_with(arena, LP_TERM_EQUAL, selector, dynamic->link_address);
	return lp_term_with(arena, LP_TERM_LESS_UNSIGNED, lp_offset(arena, selector, -dynamic->link_address),
			    dynamic->size);
}

static bool has_aspect(struct narrowing *narrowing, struct lp_object *held)
{
	struct lp_arena *arena = narrowing->arena;
	const char *name = narrowing->aspect.member;
	struct lp_object whole = *held;
	struct lp_string_place place;
	struct lp_contents contents;

	if (name) {
		if (whole.type->kind == LP_TYPE_POINTER)
			whole = lp_object_pointee(arena, &whole);
		return (lp_object_find_member(arena, &whole, name, held)
				?: lp_object_find_promoted(arena, &whole, name, held)) == 1;
	}
	if (!narrowing->aspect.is_text)
		return lp_type_is_integer(held->type) || held->type->kind == LP_TYPE_FLOAT;
	if (lp_contents_of(arena, &whole, &contents))
		*held = contents.object; /* without its wrappers */
	return lp_object_string(arena, held, &place);
}

static bool are_alike(const struct lp_type *a, const struct lp_type *b)
{
	const struct lp_members *members = lp_type_members(a);

	if (a->kind != b->kind || a->size != b->size || a->is_signed != b->is_signed)
		return false;
	return a->kind == LP_TYPE_INTEGER || strcmp(a->name, b->name) == 0 ||
	       (members->go_kind == LP_GO_STRING && lp_type_members(b)->go_kind == LP_GO_STRING);
}

/* False if the two cannot be one object. */
static bool merge(struct lp_arena *arena, const struct lp_term *test, const struct lp_object *new,
		  struct lp_object *old)
{
	const struct lp_term *address = lp_object_address(arena, new), *old_address = lp_object_address(arena, old);

	if (are_alike(new->type, old->type) && address->kind != LP_TERM_UNKNOWN &&
	    old_address->kind != LP_TERM_UNKNOWN) {
		if (!lp_term_equal(address, old_address))
			*old = lp_object_at(arena, old->type, lp_term_select(arena, test, address, old_address));
		return true;
	}
	if (new->type->kind != LP_TYPE_INTEGER || old->type->kind != LP_TYPE_INTEGER)
		return false;

	/* Integers of any width meet in a long, if that holds them. */
	const struct lp_type *wide = lp_type_integer(sizeof(uint64_t), true);
	const struct lp_object *both[] = { new, old };
	const struct lp_term *words[LP_COUNT(both)];

	for (size_t i = 0; i < LP_COUNT(both); i++) {
		words[i] = lp_object_word(arena, both[i]);
		if (!both[i]->type->is_signed && both[i]->type->size >= wide->size)
			words[i] = lp_term_require(
				arena, lp_term_with(arena, LP_TERM_LESS_EQUAL_UNSIGNED, words[i], INT64_MAX), words[i],
				"needs more than 63 bits");
	}
	*old = lp_object_of_word(arena, wide, lp_term_select(arena, test, words[0], words[1]));
	return true;
}

/* False if it has the aspect, but in a form that cannot be told in one object with the others. */
static bool consider(struct narrowing *narrowing, const struct lp_term *test, struct lp_object held)
{
	struct lp_part *part = &narrowing->part;

	if (!has_aspect(narrowing, &held))
		return true;
	if (!narrowing->count)
		*part = (struct lp_part){ .object = held, .when = test };
	else if (narrowing->count < MAX_ALTERNATIVES && merge(narrowing->arena, test, &held, &part->object))
		part->when = lp_term_binary(narrowing->arena, LP_TERM_OR, part->when, test);
	else
		return false;
	narrowing->count++;
	return true;
}

bool lp_object_narrow(struct lp_arena *arena, const struct lp_object *object, struct lp_aspect aspect,
		      struct lp_part *ret)
{
	static const char other_type[] = "it holds another type";
	struct narrowing narrowing = { arena, .aspect = aspect };
	struct lp_contents contents;
	bool is_complete = true;

	if (object->type->kind != LP_TYPE_STRUCT || !lp_contents_of(arena, object, &contents))
		return false;
	for (size_t i = 0; contents.kind == LP_SHAPE_CHOICE && i < contents.item_count; i++)
		is_complete &= consider(&narrowing, lp_term_with(arena, LP_TERM_EQUAL, contents.selector, i + 1),
					contents.items[i]);
	if (contents.kind == LP_SHAPE_DYNAMIC) {
		is_complete = false; /* an error that is not stored as text still has a message */
		LP_EACH(dynamic, lp_type_dynamic_types(contents.object.type))
			if (narrowing.count < MAX_ALTERNATIVES)
				consider(&narrowing, lp_dynamic_type_test(arena, dynamic, contents.selector),
					 contents.held(arena, &contents, dynamic));
	}
	if (!narrowing.count)
		return false;
	*ret = narrowing.part;
	if (is_complete && !aspect.member)
		return true;
	ret->object = lp_object_require(arena, ret->when, &ret->object, other_type);
	ret->when = contents.is_present ?: lp_term_constant(arena, true);
	if (aspect.member)
		ret->object = lp_object_require(arena, ret->when, &ret->object, "it is nil");
	return true;
}
