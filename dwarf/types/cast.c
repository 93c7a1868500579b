/* The :TYPE of an argument, in the kernel's type names. */
#include "internal/dwarf/contents.h"

#include "../arch/operand.h"

#include <ctype.h>

enum { MAX_ELEMENTS = 64 };

static unsigned long take_number(const char **text)
{
	return isdigit((unsigned char)**text) ? strtoul(*text, (char **)text, 10) : 0;
}

static bool is_word_width(unsigned long bits)
{
	return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

static struct lp_type *copy_of(struct lp_arena *arena, const struct lp_type *type)
{
	return lp_arena_copy(arena, type, sizeof(*type));
}

/* A bare u, s or x keeps the size that the value has. */
static const struct lp_type *take_type(struct lp_arena *arena, const char **text, uint64_t own_size)
{
	bool is_user = lp_take_word(text, "ustring");

	if (is_user || lp_take_word(text, "string")) {
		struct lp_type *pointer = copy_of(arena, lp_type_pointer_to(arena, lp_type_char()));

		pointer->is_user = is_user;
		return pointer;
	}
	if (lp_take_word(text, "char"))
		return lp_type_char();
	if (lp_take_word(text, "symbol"))
		return lp_type_pointer_to(arena, lp_type_void());
	if (!**text || !strchr("usxf", **text))
		return NULL;

	char letter = *(*text)++;
	unsigned long bits = isdigit((unsigned char)**text) ? take_number(text) : (LP_MIN(own_size, 8) ?: 8) * 8;

	if (!is_word_width(bits) || (letter == 'f' && bits < 32))
		return NULL;
	if (letter == 'f')
		return lp_type_float(bits / 8);

	struct lp_type *integer = copy_of(arena, lp_type_integer(bits / 8, letter == 's'));

	integer->is_hex = letter == 'x';
	return integer;
}

static bool is_scalar(const struct lp_type *type)
{
	return type->kind != LP_TYPE_OPAQUE && type->kind != LP_TYPE_ARRAY && type->kind != LP_TYPE_STRUCT;
}

/* A number is converted, as a cast in C would; anything else is read afresh from its first byte. */
static void convert(struct lp_arena *arena, struct lp_object *object, const struct lp_type *type)
{
	if (is_scalar(object->type) && object->type->size <= sizeof(uint64_t))
		*object = lp_object_of_word(arena, type, lp_object_word(arena, object));
	else
		object->type = type;
}

static const struct lp_term *start_of(struct lp_arena *arena, const struct lp_object *object)
{
	return is_scalar(object->type) ? lp_object_word(arena, object) : lp_object_address(arena, object);
}

static bool cast_to_bitfield(struct lp_arena *arena, struct lp_object *object, const char *text)
{
	unsigned long width = take_number(&text);
	bool is_well_formed = lp_take_word(&text, "@");
	unsigned long shift = take_number(&text);
	unsigned long container = lp_take_word(&text, "/") ? take_number(&text) : 0;

	if (!is_well_formed || *text || !is_word_width(container) || !width || width > container ||
	    shift > container - width)
		return false;
	convert(arena, object, lp_type_integer(container / 8, false));
	*object = lp_object_of_word(arena, object->type, lp_object_word(arena, object));
	object->bit_offset = shift;
	object->bit_size = width;
	return true;
}

static bool cast(struct lp_arena *arena, struct lp_object *object, const char *text)
{
	if (lp_take_word(&text, "b"))
		return cast_to_bitfield(arena, object, text);

	const struct lp_type *type = take_type(arena, &text, object->type->size);
	struct lp_string_place place;

	if (!type)
		return false;
	if (lp_take_word(&text, "[")) {
		unsigned long count = take_number(&text);

		if (type->kind == LP_TYPE_CHAR && count == 1) /* char[1] would be taken for a flexible array */
			type = lp_type_integer(1, true);
		*object = lp_object_at(arena, lp_type_array_of(arena, type, count), start_of(arena, object));
		return count && count <= MAX_ELEMENTS && strcmp(text, "]") == 0;
	}
	if (type->kind != LP_TYPE_POINTER || type->target->kind != LP_TYPE_CHAR)
		convert(arena, object, type);
	else if (type->is_user || !(lp_object_string(arena, object, &place) || lp_object_make_text(arena, object)))
		*object = lp_object_of_word(arena, type, start_of(arena, object));
	return !*text;
}

struct lp_error *lp_object_cast(struct lp_arena *arena, struct lp_object *object, const char *type, size_t column)
{
	if (strcmp(type, "symstr") == 0)
		return lp_error_hint(lp_error_at(LP_UNSUPPORTED, column, "the type symstr is not supported"),
				     "x64 gives the address");
	if (cast(arena, object, type))
		return NULL;
	return lp_error_hint(lp_error_at(LP_SYNTAX, column, "'%s' is not a type", type),
			     "use u8 to u64, s8 to s64, x8 to x64, f32, f64, char, string, ustring, "
			     "bWIDTH@SHIFT/CONTAINER, or TYPE[N] with N up to %d",
			     MAX_ELEMENTS);
}
