/* Which types hold text, and where in them it is. */
#include "internal/dwarf/object.h"

/* clang leaves these two classes to their libraries' own debug information, but their ABIs fix the layouts. */
static const char gnu_string[] = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
static const char llvm_string[] = "basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >";

enum { GNU_STRING_SIZE = 32, LLVM_STRING_SIZE = 24 };

static const char *const text_sequences[] = {
	"basic_string_view<char,*", "&str", "&mut str", "alloc::boxed::Box<str,*", "String", "string",
};

static bool is_llvm_string(const char *name)
{
	const char *own_name = strstr(name, "basic_string<");

	return own_name && (own_name == name || own_name == name + strlen("std::__1::")) &&
	       strcmp(own_name, llvm_string) == 0;
}

uint64_t lp_string_class_size(const char *name)
{
	if (is_llvm_string(name))
		return LLVM_STRING_SIZE;
	return strcmp(name, gnu_string) == 0 ? GNU_STRING_SIZE : 0;
}

static const struct lp_term *first_character(struct lp_arena *arena, const struct lp_object *pointer_or_array)
{
	struct lp_object first = lp_object_element(arena, pointer_or_array, lp_term_constant(arena, 0));

	return lp_object_address(arena, &first);
}

static const struct lp_term *word_at(struct lp_arena *arena, const struct lp_object *object, unsigned int index)
{
	struct lp_object word = lp_object_part(object, lp_type_word(), index * 64);

	return lp_object_word(arena, &word);
}

static bool is_gnu_string(struct lp_arena *arena, const struct lp_object *object)
{
	struct lp_object length;

	return lp_object_is_named(object, gnu_string) ||
	       (lp_object_is_named(object, "basic_string<char,*") &&
		lp_object_find_member(arena, object, "_M_string_length", &length) &&
		length.bit_offset == object->bit_offset + 64);
}

/* A long one is its capacity with the low bit set, its length and a pointer. A short one is twice its length, a byte.
 */
static struct lp_string_place in_llvm_string(struct lp_arena *arena, const struct lp_object *object)
{
	const struct lp_term *first_byte = lp_term_extend(arena, word_at(arena, object, 0), 8, false);
	const struct lp_term *is_long = lp_term_with(arena, LP_TERM_BIT_AND, first_byte, 1);

	return (struct lp_string_place){
		.address = lp_term_select(arena, is_long, word_at(arena, object, 2),
					  lp_term_with(arena, LP_TERM_ADD, lp_object_address(arena, object), 1)),
		.length = lp_term_select(arena, is_long, word_at(arena, object, 1),
					 lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, first_byte, 1)),
	};
}

static bool string_in_struct(struct lp_arena *arena, const struct lp_object *object, struct lp_string_place *ret)
{
	struct lp_sequence sequence;

	if (is_gnu_string(arena, object)) {
		*ret = (struct lp_string_place){ word_at(arena, object, 0), word_at(arena, object, 1), 0 };
		return true;
	}
	if (is_llvm_string(lp_type_members(object->type)->struct_name ?: "")) {
		*ret = in_llvm_string(arena, object);
		return true;
	}
	for (size_t i = 0; i < LP_COUNT(text_sequences); i++) {
		if (lp_object_is_named(object, text_sequences[i]) && lp_object_sequence(arena, object, &sequence)) {
			*ret = (struct lp_string_place){ first_character(arena, &sequence.elements), sequence.count,
							 0 };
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
