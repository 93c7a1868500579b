/* Finding the row that fits an object. */
#include "shapes.h"

enum { MAX_WRAPPERS = 8 };

static const struct {
	enum lp_language language;
	const struct lp_shape_row *rows;
} libraries[] = {
	{ LP_LANGUAGE_CXX, lp_libstdcxx_shapes }, { LP_LANGUAGE_CXX, lp_libcxx_shapes },
	{ LP_LANGUAGE_CXX, lp_cxx_shapes },	  { LP_LANGUAGE_RUST, lp_rust_shapes },
	{ LP_LANGUAGE_GO, lp_go_shapes },
};

static bool open_as(struct lp_arena *arena, const struct lp_object *object, const struct lp_object *whole,
		    const struct lp_shape_row *row, struct lp_contents *ret)
{
	*ret = (struct lp_contents){ row->kind, row, .object = *object };
	for (size_t i = 0; i < LP_MAX_SHAPE_PARTS && row->parts[i]; i++) {
		bool is_optional = row->parts[i][0] == '?';

		if (!lp_object_follow(arena, whole, row->parts[i] + is_optional, &ret->parts[i]) && !is_optional)
			return false;
	}
	if (row->is_pointer)
		ret->is_present = lp_object_word(arena, object);
	return !row->open || row->open(arena, ret);
}

static bool find_row(struct lp_arena *arena, const struct lp_object *object, struct lp_contents *ret)
{
	bool is_pointer = object->type->kind == LP_TYPE_POINTER;
	const struct lp_members *members = lp_type_members(is_pointer ? object->type->target : object->type);

	if (is_pointer && members->language != LP_LANGUAGE_GO)
		return false;

	struct lp_object whole = is_pointer ? lp_object_pointee(arena, object) : *object;

	for (size_t i = 0; i < LP_COUNT(libraries); i++) {
		if (libraries[i].language != members->language)
			continue;
		for (const struct lp_shape_row *row = libraries[i].rows; row->name; row++)
			if (row->is_pointer == is_pointer && (!row->go_kind || row->go_kind == members->go_kind) &&
			    lp_object_is_named(&whole, row->name) && open_as(arena, object, &whole, row, ret))
				return true;
	}
	return false;
}

bool lp_contents_of(struct lp_arena *arena, const struct lp_object *object, struct lp_contents *ret)
{
	const struct lp_type *type = object->type;
	struct lp_object inner = *object;

	/* Reading a struct's members can be slow, so a pointer is looked at only if it can be a container. */
	if (type->kind != LP_TYPE_STRUCT && (type->kind != LP_TYPE_POINTER || !type->target->members ||
					     type->target->members->language != LP_LANGUAGE_GO))
		return false;
	for (int i = 0; i < MAX_WRAPPERS && find_row(arena, &inner, ret); i++) {
		if (ret->kind == LP_SHAPE_WRAPPER) {
			inner = ret->parts[0];
			continue;
		}
		if (type->is_text && ret->kind == LP_SHAPE_SEQUENCE)
			ret->kind = LP_SHAPE_TEXT;
		if (ret->is_sound && ret->is_sound->kind == LP_TERM_UNKNOWN)
			ret->is_sound = NULL; /* a capacity is often optimised out */
		return true;
	}
	return false;
}

struct lp_contents lp_contents_to_walk(struct lp_arena *arena, const struct lp_object *object)
{
	const struct lp_type *type = object->type;
	struct lp_contents contents;

	if (lp_contents_of(arena, object, &contents))
		return contents;
	contents = (struct lp_contents){ .object = *object, .first = *object, .element = type->target };
	if (type->target->is_wide_character)
		contents.kind = LP_SHAPE_TEXT;
	else if (type->kind != LP_TYPE_ARRAY)
		contents.kind = LP_SHAPE_POINTER;
	if (type->kind == LP_TYPE_ARRAY && (contents.kind == LP_SHAPE_SEQUENCE || !type->size))
		contents.count = type->size ? lp_term_constant(arena, type->count) : object->count;
	return contents;
}
