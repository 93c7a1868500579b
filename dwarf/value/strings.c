/* Which types hold text, and where in them it is. */
#include "internal/dwarf/object.h"

enum { MAX_WRAPPERS = 8 };

/* A path is member names with dots. One that ends at a struct means the first pointer in it. */
static const struct string_type {
	const char *name; /* the struct's own; with a final * for any ending */
	const char *characters, *length;
} string_types[] = {
	{ "basic_string_view<char,*", "_M_str", "_M_len" },
	{ "basic_string_view<char,*", "__data_", "__size_" },
	{ "basic_string_view<char,*", "__data", "__size" },
	{ "&str", "data_ptr", "length" },
	{ "&mut str", "data_ptr", "length" },
	{ "alloc::boxed::Box<str,*", "data_ptr", "length" },
	{ "String", "vec.buf", "vec.len" },
	{ "string", "str", "len" },
};

static bool name_matches(const char *pattern, const char *name)
{
	size_t stem = strcspn(pattern, "*");

	return strncmp(pattern, name, pattern[stem] ? stem : stem + 1) == 0;
}

static bool follow(struct lp_arena *arena, struct lp_object *object, const char *path)
{
	for (size_t length; *path; path += length + (path[length] == '.')) {
		struct lp_object whole = *object;

		length = strcspn(path, ".");
		if (!lp_object_find_member(&whole, lp_arena_strndup(arena, path, length), object))
			return false;
	}
	return true;
}

/* Rust wraps a vector's pointer in several structs, which differ from release to release. */
static bool unwrap_pointer(struct lp_object *object)
{
	for (int i = 0; i < MAX_WRAPPERS && object->type->kind == LP_TYPE_STRUCT; i++) {
		struct lp_object whole = *object;

		if (!lp_object_find_member(&whole, "inner", object) && !lp_object_find_member(&whole, "ptr", object) &&
		    !lp_object_find_member(&whole, "pointer", object))
			return false;
	}
	return object->type->kind == LP_TYPE_POINTER;
}

static const struct lp_term *first_character(struct lp_arena *arena, const struct lp_object *pointer_or_array)
{
	struct lp_object first = lp_object_element(arena, pointer_or_array, lp_term_constant(arena, 0));

	return lp_object_address(arena, &first);
}

static const struct lp_term *word_at(struct lp_arena *arena, const struct lp_object *object, unsigned int index)
{
	struct lp_member member = { .type = lp_type_integer(8, false), .bit_offset = index * 64 };
	struct lp_object word = lp_object_member(object, &member);

	return lp_object_word(arena, &word);
}

/* clang leaves some or all of its definition to libstdc++'s own debug information, but its ABI fixes the layout. */
static bool is_gnu_string(const struct lp_object *object, const char *name)
{
	struct lp_object length;

	if (name_matches("std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >", name))
		return true;
	return name_matches("basic_string<char,*", name) &&
	       lp_object_find_member(object, "_M_string_length", &length) &&
	       length.bit_offset == object->bit_offset + 64;
}

static bool string_in_struct(struct lp_arena *arena, const struct lp_object *object, struct lp_string_place *ret)
{
	const char *name = lp_type_members(object->type)->struct_name ?: "";

	if (is_gnu_string(object, name)) {
		*ret = (struct lp_string_place){ word_at(arena, object, 0), word_at(arena, object, 1), 0 };
		return true;
	}
	for (const struct string_type *type = string_types; type < string_types + LP_COUNT(string_types); type++) {
		struct lp_object characters = *object, length = *object;

		if (name_matches(type->name, name) && follow(arena, &characters, type->characters) &&
		    unwrap_pointer(&characters) && follow(arena, &length, type->length) &&
		    lp_type_is_integer(length.type)) {
			*ret = (struct lp_string_place){ first_character(arena, &characters),
							 lp_object_word(arena, &length), 0 };
			return true;
		}
	}
	return false;
}

bool lp_object_string(struct lp_arena *arena, const struct lp_object *object, struct lp_string_place *ret)
{
	const struct lp_type *type = object->type;

	if (type->kind == LP_TYPE_STRUCT)
		return string_in_struct(arena, object, ret);
	if ((type->kind != LP_TYPE_POINTER && type->kind != LP_TYPE_ARRAY) || type->target->kind != LP_TYPE_CHAR)
		return false;

	/* A member of one character is the old way to write a flexible array. */
	uint32_t capacity = type->kind == LP_TYPE_ARRAY && type->count > 1 ? type->count : 0;

	*ret = (struct lp_string_place){ first_character(arena, object), NULL, capacity };
	return true;
}
