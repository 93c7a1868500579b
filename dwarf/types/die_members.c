/* The members of structs, classes, unions and Rust enums, from DWARF. */
#include "die_types.h"

#include "internal/base/string.h"
#include "internal/dwarf/object.h"

struct die_members {
	struct lp_members members;
	struct lp_type_reader *reader;
	lp_type_of_fn *type_of;
	Dwarf_Die die;
};

struct member_list {
	LP_ITEMS(struct lp_member);
};

/* The C++ ABI has one expression for a virtual base: dup, deref, DISTANCE, minus, deref, plus. */
static uint64_t vtable_distance(const Dwarf_Op *operations, size_t count)
{
	if (count != 6 || operations[0].atom != DW_OP_dup || operations[3].atom != DW_OP_minus)
		return 0;

	uint8_t atom = operations[2].atom;

	return atom >= DW_OP_lit0 && atom <= DW_OP_lit31 ? (uint64_t)atom - DW_OP_lit0 : operations[2].number;
}

static bool read_place(Dwarf_Die *die, struct lp_member *member)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;
	uint64_t offset = 0;

	if (dwarf_attr(die, DW_AT_data_member_location, &attribute) && !lp_attribute_constant(&attribute, &offset)) {
		if (dwarf_getlocation(&attribute, &operations, &count))
			return false;
		member->vtable_distance = vtable_distance(operations, count);
		if (count != 1 || operations->atom != DW_OP_plus_uconst)
			return member->vtable_distance;
		offset = operations->number;
	}
	member->bit_offset = lp_die_number(die, DW_AT_data_bit_offset, offset * 8);
	return true;
}

static bool read_member(struct die_members *source, Dwarf_Die *die, struct lp_member *ret)
{
	*ret = (struct lp_member){ .name = dwarf_diename(die),
				   .type = source->type_of(source->reader, die),
				   .bit_size = lp_die_number(die, DW_AT_bit_size, 0),
				   .is_embedded = lp_die_flag(die, LP_AT_GO_EMBEDDED_FIELD) };
	if (!read_place(die, ret))
		return false;
	if (ret->type->has_descriptor)
		ret->type = lp_arena_copy(source->reader->arena, &(struct lp_type){ .name = ret->type->name },
					  sizeof(*ret->type));
	if (dwarf_hasattr(die, DW_AT_alignment)) {
		struct lp_type aligned = *ret->type;

		aligned.alignment = lp_die_number(die, DW_AT_alignment, 0);
		ret->type = lp_arena_copy(source->reader->arena, &aligned, sizeof(aligned));
	}

	/* Before DWARF 4, a bitfield's place counts from the most significant bit of the word that holds it. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		ret->bit_offset += lp_die_number(die, DW_AT_byte_size, ret->type->size) * 8 -
				   lp_die_number(die, DW_AT_bit_offset, 0) - ret->bit_size;
	return true;
}

static void read_variants(struct die_members *source, Dwarf_Die *variant_part, struct member_list *list)
{
	struct lp_member member;
	Dwarf_Die tag;

	if (lp_die_follow(variant_part, DW_AT_discr, &tag) && read_member(source, &tag, &member))
		source->members.tag = lp_arena_copy(source->reader->arena, &member, sizeof(member));
	LP_EACH_CHILD(variant, variant_part) {
		Dwarf_Die content;

		if (dwarf_tag(&variant) != DW_TAG_variant || dwarf_child(&variant, &content) ||
		    !read_member(source, &content, &member))
			continue;
		if (source->members.tag)
			member.presence =
				dwarf_hasattr(&variant, DW_AT_discr_value) ? LP_MEMBER_TAGGED : LP_MEMBER_OTHERWISE;
		member.tag = lp_die_number(&variant, DW_AT_discr_value, 0);
		LP_PUSH(list, member);
	}
}

/* The tag of the reference to its own class that is a method's only parameter; 0 for any other method. */
static int reference_taken(Dwarf_Die *method, Dwarf_Die *class)
{
	Dwarf_Die parameter, next, reference, type;

	if (dwarf_child(method, &parameter) || dwarf_siblingof(&parameter, &parameter) ||
	    !lp_die_type(&parameter, &reference) ||
	    (dwarf_siblingof(&parameter, &next) == 0 && !lp_die_flag(&next, DW_AT_artificial)))
		return 0;
	dwarf_peel_type(&reference, &reference);
	if (dwarf_tag(&reference) == DW_TAG_pointer_type || !lp_die_type(&reference, &type) ||
	    dwarf_peel_type(&type, &type))
		return 0;
	lp_die_follow(&type, DW_AT_signature, &type);
	return type.addr == class->addr ? dwarf_tag(&reference) : 0;
}

/*
 * gcc does not say how a class is passed. One is never in registers if it is virtual, has its own way to be copied,
 * moved or destroyed, or can be neither copied nor moved.
 */
static void infer_passing(Dwarf_Die *class, struct lp_members *members)
{
	const char *class_name = dwarf_diename(class) ?: "";
	bool has_constructor = false, lacks_implicit_one = false;

	LP_EACH_CHILD(child, class) {
		const char *name = dwarf_tag(&child) == DW_TAG_subprogram ? dwarf_diename(&child) : NULL;

		members->is_passed_in_memory |= lp_die_number(&child, DW_AT_virtuality, 0) != 0;
		if (!name)
			continue;

		bool is_constructor = strlen(name) == strcspn(class_name, "<") && lp_starts_with(class_name, name) &&
				      reference_taken(&child, class);
		bool is_deleted = lp_die_flag(&child, DW_AT_deleted);

		has_constructor |= is_constructor && !is_deleted;
		lacks_implicit_one |=
			is_constructor || (strcmp(name, "operator=") == 0 &&
					   reference_taken(&child, class) == DW_TAG_rvalue_reference_type);
		if ((is_constructor || name[0] == '~') && !is_deleted &&
		    lp_die_number(&child, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class)
			members->declares_copying = true;
	}
	members->is_passed_in_memory |= lacks_implicit_one && !has_constructor;
}

/* Before version 14, gcc does not mark the enums of a big-endian struct. */
static void share_byte_order(struct lp_arena *arena, struct member_list *list)
{
	bool is_big_endian =
		LP_ANY(it, list,
		       it->type->is_big_endian || (it->type->kind == LP_TYPE_ARRAY && it->type->target->is_big_endian));

	LP_EACH(member, list) {
		if (is_big_endian && member->type->kind == LP_TYPE_ENUM) {
			struct lp_type *type = lp_arena_copy(arena, member->type, sizeof(*type));

			type->is_big_endian = true;
			member->type = type;
		}
	}
}

const char *lp_qualified_name(struct lp_arena *arena, Dwarf_Die *die, const char *unnamed)
{
	LP_SCOPED_FREE Dwarf_Die *scopes = NULL;
	const char *name = dwarf_diename(die);
	int count = dwarf_getscopes_die(die, &scopes);

	for (int i = 1; i < count - 1; i++)
		if (dwarf_diename(&scopes[i]) || unnamed)
			name = lp_arena_format(arena, "%s::%s", dwarf_diename(&scopes[i]) ?: unnamed, name);
	return name;
}

static bool find_definition(struct die_members *source)
{
	struct lp_type_reader *reader = source->reader;
	Dwarf_Die definition;

	if (!source->members.struct_name)
		return false;

	const char *name = lp_qualified_name(reader->arena, &source->die, NULL);

	if (!reader->index || !lp_index_find(reader->index, LP_NAME_TYPE, name, &definition) ||
	    dwarf_peel_type(&definition, &definition) || dwarf_hasattr(&definition, DW_AT_declaration)) {
		source->members.struct_name = name;
		source->members.size = lp_string_class_size(name);
		return false;
	}
	source->die = definition;
	return true;
}

static void fill(struct lp_members *members)
{
	struct die_members *source = (struct die_members *)members;
	LP_SCOPED_FREE struct member_list list = { 0 };
	struct lp_member member;
	size_t parameter_count = 0;

	if (dwarf_hasattr(&source->die, DW_AT_declaration) && !find_definition(source)) {
		members->is_passed_in_memory = true;
		return;
	}

	uint64_t convention = lp_die_number(&source->die, DW_AT_calling_convention, 0);

	members->size = lp_die_number(&source->die, DW_AT_byte_size, 0);
	members->go_kind = lp_die_number(&source->die, LP_AT_GO_KIND, 0);
	members->is_polymorphic = dwarf_hasattr(&source->die, DW_AT_containing_type);
	members->is_passed_in_memory = convention == DW_CC_pass_by_reference;
	LP_EACH_CHILD(child, &source->die) {
		int tag = dwarf_tag(&child);
		bool is_data = tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration) &&
			       !lp_starts_with(dwarf_diename(&child) ?: "", "_vptr");

		if ((is_data || tag == DW_TAG_inheritance) && read_member(source, &child, &member))
			LP_PUSH(&list, member);
		else if (tag == DW_TAG_variant_part)
			read_variants(source, &child, &list);
		else if (tag == DW_TAG_template_type_parameter && parameter_count < LP_MAX_TYPE_PARAMETERS)
			members->parameters[parameter_count++] = source->type_of(source->reader, &child);
	}
	if (!convention)
		infer_passing(&source->die, members);
	share_byte_order(source->reader->arena, &list);
	members->items = LP_ARENA_ITEMS(source->reader->arena, &list);
	members->count = list.count;
}

static const struct lp_dynamic_types *find_dynamic_types(struct lp_members *members, const char *interface_name)
{
	struct die_members *source = (struct die_members *)members;

	return source->reader->find_dynamic_types(source->reader, &source->die, interface_name);
}

struct lp_members *lp_members_of_die(struct lp_type_reader *reader, Dwarf_Die *struct_die, lp_type_of_fn *type_of)
{
	struct die_members *source = LP_ARENA_NEW(reader->arena, struct die_members);

	*source = (struct die_members){ { .struct_name = dwarf_diename(struct_die),
					  .language = lp_die_language(struct_die),
					  .fill = fill,
					  .find_dynamic_types = find_dynamic_types },
					reader,
					type_of,
					*struct_die };
	return &source->members;
}
