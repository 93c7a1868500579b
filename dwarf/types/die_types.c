/* Types from DWARF. */
#include "die_types.h"
#include "../value/arithmetic.h"

enum { MAX_TYPE_DEPTH = 64, MAX_NAME_LENGTH = 2000 };

const struct lp_type *lp_type_of_die(struct lp_type_reader *reader, Dwarf_Die *die)
{
	Dwarf_Die inner;

	return lp_die_type(die, &inner) ? lp_type_from_die(reader, &inner) : lp_type_void();
}

static const char *tagged_name(struct lp_type_reader *reader, Dwarf_Die *die, const char *keyword)
{
	const char *name = dwarf_diename(die);

	if (name && lp_die_language(die) != LP_LANGUAGE_C)
		return name;
	return lp_arena_format(reader->arena, "%s %s", keyword, name ?: "{...}");
}

/* C has them as typedefs. */
static bool names_wide_character(const struct lp_type *type)
{
	return type->kind == LP_TYPE_INTEGER && (type->size == 2 || type->size == 4) &&
	       (!strcmp(type->name, "wchar_t") || !strcmp(type->name, "char16_t") || !strcmp(type->name, "char32_t"));
}

static struct lp_type base_type(struct lp_type_reader *reader, Dwarf_Die *die)
{
	struct lp_type type = { .name = dwarf_diename(die) ?: "?", .size = lp_die_number(die, DW_AT_byte_size, 0) };
	uint64_t encoding = lp_die_number(die, DW_AT_encoding, 0);
	bool is_x87 = reader->has_x87_long_double && strstr(type.name, "long double");

	type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type.is_quad = encoding == DW_ATE_float && type.size == 16 && !is_x87;
	type.is_big_endian = lp_die_number(die, DW_AT_endianity, DW_END_default) == DW_END_big;
	if (!type.size || type.size > (type.is_big_endian ? sizeof(uint64_t) : 32))
		return type;
	if (encoding == DW_ATE_boolean)
		type.kind = LP_TYPE_BOOL;
	else if (type.size == 1 && (!strcmp(type.name, "char") || !strcmp(type.name, "char8_t")))
		type.kind = LP_TYPE_CHAR;
	else if ((encoding >= DW_ATE_signed && encoding <= DW_ATE_unsigned_char) || encoding == DW_ATE_UTF)
		type.kind = LP_TYPE_INTEGER;
	else if (encoding == DW_ATE_float && (type.size == 4 || type.size == 8 || type.size == 16))
		type.kind = LP_TYPE_FLOAT;
	else if (encoding == DW_ATE_complex_float && !type.is_big_endian && (type.size == 8 || type.size == 16))
		type = (struct lp_type){ LP_TYPE_ARRAY, type.name, type.size, .target = lp_type_float(type.size / 2),
					 .count = 2 };
	type.is_wide_character = names_wide_character(&type);
	return type;
}

static struct lp_type enum_type(struct lp_type_reader *reader, Dwarf_Die *die)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_enumerator) list = { 0 };
	const struct lp_type *underlying = lp_type_of_die(reader, die);
	struct lp_type type = { .kind = LP_TYPE_ENUM,
				.name = tagged_name(reader, die, "enum"),
				.size = lp_die_number(die, DW_AT_byte_size, underlying->size),
				.is_signed = underlying->is_signed,
				.is_big_endian = lp_die_number(die, DW_AT_endianity, DW_END_default) == DW_END_big };

	LP_EACH_CHILD(child, die) {
		if (dwarf_tag(&child) != DW_TAG_enumerator || !dwarf_diename(&child))
			continue;

		uint64_t number = lp_die_number(&child, DW_AT_const_value, 0);

		LP_PUSH(&list, { lp_arena_strdup(reader->arena, dwarf_diename(&child)), number });
		type.is_signed |= underlying->kind == LP_TYPE_OPAQUE && (int64_t)number < 0;
	}
	LP_EACH(enumerator, &list) {
		enumerator->number &= lp_low_bits(LP_MIN(type.size, 8) * 8);
		if (type.is_signed)
			lp_term_compute(LP_TERM_SIGN_EXTEND, enumerator->number, type.size * 8, &enumerator->number);
	}
	type.enumerators = LP_ARENA_ITEMS(reader->arena, &list);
	type.count = list.count;
	return type;
}

static bool is_computed(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	uint64_t number;

	return dwarf_attr(die, attribute, &found) && !lp_attribute_constant(&found, &number);
}

struct lp_dimensions lp_dimensions_of(Dwarf_Die *array)
{
	bool is_fortran = lp_die_language(array) == LP_LANGUAGE_FORTRAN;
	struct lp_dimensions dimensions = {
		.default_lower_bound = is_fortran,
		.is_by_column = lp_die_number(array, DW_AT_ordering,
					      is_fortran ? DW_ORD_col_major : DW_ORD_row_major) == DW_ORD_col_major
	};

	LP_EACH_CHILD(child, array) {
		if (dwarf_tag(&child) == DW_TAG_subrange_type && dimensions.rank < LP_MAX_RANK)
			dimensions.subranges[dimensions.rank++] = child;
	}
	return dimensions;
}

/* The count is 0 for a flexible array, and for one whose length is a variable. */
static struct lp_type array_type(struct lp_type_reader *reader, Dwarf_Die *die)
{
	const struct lp_type *type = lp_type_of_die(reader, die);
	struct lp_dimensions dimensions = lp_dimensions_of(die);
	struct lp_type axes[LP_MAX_RANK] = { 0 }, array;
	uint64_t stride = lp_type_size(type);
	bool has_descriptor = dwarf_hasattr(die, DW_AT_data_location);

	for (size_t i = 0; i < dimensions.rank; i++) {
		Dwarf_Die *subrange = &dimensions.subranges[i];
		uint64_t lower = lp_die_number(subrange, DW_AT_lower_bound, dimensions.default_lower_bound);
		uint64_t count = lp_die_number(subrange, DW_AT_count,
					       lp_die_number(subrange, DW_AT_upper_bound, lower - 1) + 1 - lower);

		axes[i].lower_bound = (int64_t)lower;
		axes[i].count = count <= UINT32_MAX ? count : 0;
		axes[i].stride = dimensions.is_by_column ? stride : 0;
		has_descriptor |= is_computed(subrange, DW_AT_lower_bound) ||
				  dwarf_hasattr(subrange, DW_AT_byte_stride) ||
				  (dimensions.is_by_column && !axes[i].count);
		stride *= axes[i].count;
	}
	for (size_t i = LP_MAX(dimensions.rank, 1); i--; type = lp_arena_copy(reader->arena, &array, sizeof(array))) {
		array = *lp_type_array_of(reader->arena, type, has_descriptor ? 0 : axes[i].count);
		array.lower_bound = axes[i].lower_bound;
		array.stride = axes[i].stride;
		array.has_descriptor = has_descriptor;
	}
	array.is_vector = lp_die_flag(die, DW_AT_GNU_vector);
	return array;
}

static struct lp_type pointer_type(struct lp_type_reader *reader, Dwarf_Die *die)
{
	struct lp_type type = *lp_type_pointer_to(reader->arena, lp_type_of_die(reader, die));
	const char *name = dwarf_diename(die);
	uint8_t address_size;

	if (dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, NULL, &address_size, NULL) == 0 &&
	    address_size == sizeof(uint32_t))
		type.size = address_size;
	if (dwarf_tag(die) != DW_TAG_pointer_type) {
		type.kind = LP_TYPE_REFERENCE;
		type.name = lp_arena_format(reader->arena, "%s &", type.target->name);
	} else if (name) { /* Rust and Go name their pointers */
		type.kind = name[0] == '&' ? LP_TYPE_REFERENCE : LP_TYPE_POINTER;
		type.name = name;
	}
	return type;
}

static struct lp_type qualified_type(struct lp_type_reader *reader, Dwarf_Die *die, const char *qualifier)
{
	struct lp_type type = *lp_type_of_die(reader, die);

	if (type.kind == LP_TYPE_POINTER)
		type.name = lp_arena_format(reader->arena, "%s %s", type.name, qualifier);
	else if (!strstr(type.name, qualifier))
		type.name = lp_arena_format(reader->arena, "%s %s", qualifier, type.name);
	return type;
}

static struct lp_type struct_type(struct lp_type_reader *reader, Dwarf_Die *die, const char *keyword)
{
	return (struct lp_type){ .kind = LP_TYPE_STRUCT,
				 .name = tagged_name(reader, die, keyword),
				 .size = lp_die_number(die, DW_AT_byte_size, 0),
				 .alignment = lp_die_number(die, DW_AT_alignment, 0),
				 .members = lp_members_of_die(reader, die, lp_type_of_die) };
}

/* Go's func is a pointer to a closure, which starts with the address of the code. */
static struct lp_type function_type(struct lp_type_reader *reader, Dwarf_Die *die)
{
	static const struct lp_type function = { .name = "function", .is_function = true };
	struct lp_arena *arena = reader->arena;

	if (lp_die_language(die) != LP_LANGUAGE_GO)
		return function;

	struct lp_member code = { "fn", .type = lp_type_pointer_to(arena, &function) };
	struct lp_members members = { lp_arena_copy(arena, &code, sizeof(code)), 1, .struct_name = LP_GO_CLOSURE,
				      .language = LP_LANGUAGE_GO };
	struct lp_type closure = { LP_TYPE_STRUCT, LP_GO_CLOSURE, code.type->size,
				   .members = lp_arena_copy(arena, &members, sizeof(members)) };
	struct lp_type type = *lp_type_pointer_to(arena, lp_arena_copy(arena, &closure, sizeof(closure)));

	type.name = dwarf_diename(die) ?: "func";
	return type;
}

static struct lp_type make_type(struct lp_type_reader *reader, Dwarf_Die *die)
{
	struct lp_type type;
	Dwarf_Die definition;

	if (lp_die_follow(die, DW_AT_signature, &definition))
		return *lp_type_from_die(reader, &definition);
	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return base_type(reader, die);
	case DW_TAG_enumeration_type:
		return enum_type(reader, die);
	case DW_TAG_array_type:
		return array_type(reader, die);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return pointer_type(reader, die);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		return struct_type(reader, die, "struct");
	case DW_TAG_union_type:
		return struct_type(reader, die, "union");
	case DW_TAG_const_type:
		return qualified_type(reader, die, "const");
	case DW_TAG_volatile_type:
		return qualified_type(reader, die, "volatile");
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
	case DW_TAG_typedef:
		type = *lp_type_of_die(reader, die);
		type.name = dwarf_diename(die) ?: type.name;
		type.is_wide_character |= names_wide_character(&type);
		if (lp_die_number(die, LP_AT_GO_KIND, 0) == LP_GO_INTERFACE)
			type.interface_name = type.name;
		return type;
	case DW_TAG_subroutine_type:
		return function_type(reader, die);
	case DW_TAG_unspecified_type: /* nullptr_t, and the types of assembly */
		return (struct lp_type){ LP_TYPE_POINTER, dwarf_diename(die) ?: "?", 8, .target = lp_type_void() };
	default:
		return (struct lp_type){ .name = "?" };
	}
}

const struct lp_type *lp_type_from_die(struct lp_type_reader *reader, Dwarf_Die *die)
{
	bool added;

	if (reader->depth > MAX_TYPE_DEPTH)
		return lp_type_void();

	const struct lp_type **known = lp_map_insert(&reader->types, &die->addr, sizeof(die->addr), &added);

	if (!added)
		return *known;
	*known = lp_type_void(); /* what a type that contains itself sees */
	reader->depth++;

	struct lp_type type = make_type(reader, die);

	reader->depth--;
	if (strnlen(type.name, MAX_NAME_LENGTH) == MAX_NAME_LENGTH)
		type.name = lp_arena_strndup(reader->arena, type.name, MAX_NAME_LENGTH);
	return *known = lp_arena_copy(reader->arena, &type, sizeof(type));
}
