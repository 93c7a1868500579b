/* Contents in the plain forms that expressions and recipes ask for. */
#include "shapes.h"

static bool is_shape(struct lp_arena *arena, const struct lp_object *object, enum lp_shape_kind kind,
		     struct lp_contents *ret)
{
	return lp_contents_of(arena, object, ret) && ret->kind == kind;
}

bool lp_object_smart_pointer(struct lp_arena *arena, const struct lp_object *object, struct lp_object *ret)
{
	struct lp_contents contents;

	if (!is_shape(arena, object, LP_SHAPE_POINTER, &contents))
		return false;
	*ret = contents.first;
	return true;
}

bool lp_object_optional(struct lp_arena *arena, const struct lp_object *object, struct lp_part *ret)
{
	struct lp_contents contents;

	if (object->type->kind != LP_TYPE_STRUCT || !is_shape(arena, object, LP_SHAPE_CHOICE, &contents) ||
	    !contents.is_present)
		return false;
	*ret = (struct lp_part){ .object = contents.items[0], .when = contents.is_present };
	return true;
}

static const struct lp_term *first_character(struct lp_arena *arena, const struct lp_object *pointer_or_array)
{
	bool is_array = pointer_or_array->type->kind == LP_TYPE_ARRAY && pointer_or_array->type->size;
	struct lp_object all = is_array ? *pointer_or_array : lp_object_pointee(arena, pointer_or_array);

	return lp_object_address(arena, &all);
}

/* A Cow is one of two texts. */
static bool string_in(struct lp_arena *arena, const struct lp_contents *contents, struct lp_string_place *ret)
{
	struct lp_string_place other;

	if (contents->kind == LP_SHAPE_TEXT && contents->element->size == 1) {
		*ret = (struct lp_string_place){ first_character(arena, &contents->first), contents->count, 0 };
		return true;
	}
	if (!lp_object_is_named(&contents->object, "Cow<*") || contents->item_count != 2 ||
	    lp_object_is_named(&contents->items[0], "Cow<*") || lp_object_is_named(&contents->items[1], "Cow<*") ||
	    !lp_object_string(arena, &contents->items[0], ret) ||
	    !lp_object_string(arena, &contents->items[1], &other) || !ret->length || !other.length)
		return false;

	const struct lp_term *is_first = lp_term_with(arena, LP_TERM_EQUAL, contents->selector, 1);

	ret->address = lp_term_select(arena, is_first, ret->address, other.address);
	ret->length = lp_term_select(arena, is_first, ret->length, other.length);
	return true;
}

bool lp_object_string(struct lp_arena *arena, const struct lp_object *object, struct lp_string_place *ret)
{
	const struct lp_type *type = object->type;
	struct lp_contents contents;

	if (type->kind == LP_TYPE_STRUCT)
		return lp_contents_of(arena, object, &contents) && string_in(arena, &contents, ret);
	if (type->kind == LP_TYPE_ARRAY && type->is_text && object->count) {
		*ret = (struct lp_string_place){ first_character(arena, object), object->count, 0 };
		return true;
	}
	if ((type->kind != LP_TYPE_POINTER && type->kind != LP_TYPE_ARRAY) || type->target->kind != LP_TYPE_CHAR)
		return false;

	/* A member of one character is the old way to write a flexible array. */
	uint32_t capacity = type->kind == LP_TYPE_ARRAY && type->count > 1 ? type->count : 0;

	*ret = (struct lp_string_place){ first_character(arena, object), NULL, capacity };
	return true;
}

bool lp_type_string(struct lp_arena *arena, const struct lp_type *type, struct lp_string_place *ret)
{
	struct lp_object sample = lp_object_at(arena, type, lp_term_unknown(arena, ""));

	sample = lp_object_referent(arena, &sample);
	return lp_object_string(arena, &sample, ret);
}

bool lp_object_make_text(struct lp_arena *arena, struct lp_object *object)
{
	struct lp_contents contents;

	if (object->type->kind == LP_TYPE_ARRAY && object->count && !object->type->has_descriptor &&
	    object->type->target->kind != LP_TYPE_CHAR)
		contents.element = object->type->target;
	else if (!is_shape(arena, object, LP_SHAPE_SEQUENCE, &contents) || !contents.first.type)
		return false;
	if (!lp_type_is_integer(contents.element) || contents.element->size != 1)
		return false;

	struct lp_type *text = lp_arena_copy(arena, object->type, sizeof(*text));

	text->is_text = true;
	object->type = text;
	return true;
}
