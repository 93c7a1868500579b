/* The types that need no debug information, and those made from others. */
#include "internal/dwarf/type.h"

#include <string.h>

const struct lp_members *lp_type_members(const struct lp_type *type)
{
	static const struct lp_members none;
	struct lp_members *members = type->members;

	if (type->kind != LP_TYPE_STRUCT || !members)
		return &none;
	if (members->fill) {
		void (*fill)(struct lp_members *) = LP_TAKE(members->fill);

		fill(members);
	}
	return members;
}

uint64_t lp_type_size(const struct lp_type *type)
{
	return type->size ?: lp_type_members(type)->size;
}

/* A packed struct shows itself by a member or a size that does not fit. */
static uint64_t alignment_within(const struct lp_type *type, unsigned int *budget)
{
	const struct lp_members *members = lp_type_members(type);
	uint64_t size = lp_type_size(type), fit = size & -size;
	uint64_t alignment = members->is_polymorphic || !members->count ? sizeof(uint64_t) : 1;

	if (type->alignment || !*budget)
		return type->alignment ?: 1;
	--*budget;
	if (type->kind == LP_TYPE_ARRAY && !type->is_vector)
		return alignment_within(type->target, budget);
	if (type->kind != LP_TYPE_STRUCT)
		return fit ?: 1;
	LP_EACH(member, members) {
		uint64_t own = alignment_within(member->type, budget);

		if (!member->bit_size && member->bit_offset / 8 % own)
			return 1;
		alignment = LP_MAX(alignment, own);
	}
	return LP_MIN(alignment, fit ?: 1);
}

uint64_t lp_type_alignment(const struct lp_type *type)
{
	enum { MAX_PARTS = 4096 };

	return alignment_within(type, &(unsigned int){ MAX_PARTS });
}

const struct lp_dynamic_types *lp_type_dynamic_types(const struct lp_type *type)
{
	static const struct lp_dynamic_types none;

	return lp_type_members(type)->find_dynamic_types
		       ? type->members->find_dynamic_types(type->members, type->interface_name)
		       : &none;
}

const struct lp_type *lp_type_integer(unsigned int size, bool is_signed)
{
	static const struct lp_type integers[][2] = {
		{ { LP_TYPE_INTEGER, "unsigned char", .size = 1 },
		  { LP_TYPE_INTEGER, "signed char", 1, .is_signed = true } },
		{ { LP_TYPE_INTEGER, "unsigned short", .size = 2 },
		  { LP_TYPE_INTEGER, "short", 2, .is_signed = true } },
		{ { LP_TYPE_INTEGER, "unsigned int", .size = 4 }, { LP_TYPE_INTEGER, "int", 4, .is_signed = true } },
		{ { LP_TYPE_INTEGER, "unsigned long", .size = 8 }, { LP_TYPE_INTEGER, "long", 8, .is_signed = true } },
	};

	return &integers[(size > 1) + (size > 2) + (size > 4)][is_signed];
}

const struct lp_type *lp_type_float(unsigned int size)
{
	static const struct lp_type floats[] = {
		{ .kind = LP_TYPE_FLOAT, .name = "float", .size = 4 },
		{ .kind = LP_TYPE_FLOAT, .name = "double", .size = 8 },
	};

	return &floats[size > 4];
}

const struct lp_type *lp_type_word(void)
{
	static const struct lp_type type = { .kind = LP_TYPE_INTEGER, .name = "x64", .size = 8, .is_hex = true };

	return &type;
}

const struct lp_type *lp_type_bool(void)
{
	static const struct lp_type type = { .kind = LP_TYPE_BOOL, .name = "bool", .size = 1 };

	return &type;
}

const struct lp_type *lp_type_char(void)
{
	static const struct lp_type type = { .kind = LP_TYPE_CHAR, .name = "char", .size = 1, .is_signed = true };

	return &type;
}

const struct lp_type *lp_type_void(void)
{
	static const struct lp_type type = { .kind = LP_TYPE_OPAQUE, .name = "void" };

	return &type;
}

const struct lp_type *lp_type_pointer_to(struct lp_arena *arena, const struct lp_type *target)
{
	struct lp_type *type = LP_ARENA_NEW(arena, struct lp_type);
	size_t length = strlen(target->name);
	bool ends_in_star = length && target->name[length - 1] == '*';

	type->kind = LP_TYPE_POINTER;
	type->name = lp_arena_format(arena, "%s%s", target->name, ends_in_star ? "*" : " *");
	type->size = sizeof(uint64_t);
	type->target = target;
	return type;
}

const struct lp_type *lp_type_array_of(struct lp_arena *arena, const struct lp_type *element, uint64_t count)
{
	struct lp_type *type = LP_ARENA_NEW(arena, struct lp_type);

	/* The outer dimension is written first: int[2][3] is two of int[3]. */
	int stem = (int)(element->kind == LP_TYPE_ARRAY ? strcspn(element->name, "[") : strlen(element->name));

	type->kind = LP_TYPE_ARRAY;
	type->name = lp_arena_format(arena, "%.*s[%.0llu]%s", stem, element->name, (unsigned long long)count,
				     element->name + stem);
	type->size = lp_type_size(element) * count;
	type->target = element;
	type->count = count;
	return type;
}
