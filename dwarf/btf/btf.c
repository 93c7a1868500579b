/* BTF's types as source types. The kernel has validated what it publishes, so only pointers can form cycles. */
#include "internal/dwarf/btf.h"

#include "internal/base/map.h"

#include <bpf/btf.h>
#include <unistd.h>

/* The BTF of the kernel, or of one module. */
struct unit {
	struct btf *btf;	  /* NULL if it has none */
	struct lp_map types;	  /* by id */
	struct lp_map prototypes; /* the id of each function's, by its name */
	struct lp_arena *arena;
};

struct lp_btf {
	struct lp_map units; /* by name, the kernel's first */
	struct lp_arena arena;
};

struct lazy_members {
	struct lp_members members;
	struct unit *unit;
	const struct btf_type *source;
};

static const struct lp_type *type_of(struct unit *unit, uint32_t id);

static const char *name_at(const struct unit *unit, uint32_t offset)
{
	return offset ? btf__name_by_offset(unit->btf, offset) : NULL;
}

static void fill_members(struct lp_members *members)
{
	const struct lazy_members *lazy = (const struct lazy_members *)members;
	size_t count = btf_vlen(lazy->source);
	struct lp_member *items = LP_ARENA_ARRAY(lazy->unit->arena, struct lp_member, count);

	for (size_t i = 0; i < count; i++) {
		const struct btf_member *member = &btf_members(lazy->source)[i];

		items[i] = (struct lp_member){ .name = name_at(lazy->unit, member->name_off),
					       .type = type_of(lazy->unit, member->type),
					       .bit_offset = btf_member_bit_offset(lazy->source, i),
					       .bit_size = btf_member_bitfield_size(lazy->source, i) };
	}
	members->items = items;
	members->count = count;
}

static const char *tagged_name(struct unit *unit, const char *keyword, const struct btf_type *source)
{
	return lp_arena_format(unit->arena, "%s %s", keyword, name_at(unit, source->name_off) ?: "{...}");
}

static struct lp_type struct_type(struct unit *unit, const struct btf_type *source)
{
	struct lazy_members *lazy = LP_ARENA_NEW(unit->arena, struct lazy_members);

	*lazy = (struct lazy_members){
		{ .size = source->size, .struct_name = name_at(unit, source->name_off), .fill = fill_members },
		unit,
		source
	};
	return (struct lp_type){ .kind = LP_TYPE_STRUCT,
				 .name = tagged_name(unit, btf_is_union(source) ? "union" : "struct", source),
				 .size = source->size,
				 .members = &lazy->members };
}

static struct lp_type enum_type(struct unit *unit, const struct btf_type *source)
{
	struct lp_enumerator *items = LP_ARENA_ARRAY(unit->arena, struct lp_enumerator, btf_vlen(source));
	bool is_signed = btf_kflag(source);

	for (size_t i = 0; i < btf_vlen(source); i++) {
		if (btf_is_enum64(source)) {
			const struct btf_enum64 *wide = &btf_enum64(source)[i];

			items[i] = (struct lp_enumerator){ name_at(unit, wide->name_off), btf_enum64_value(wide) };
		} else {
			const struct btf_enum *narrow = &btf_enum(source)[i];

			items[i] = (struct lp_enumerator){ name_at(unit, narrow->name_off),
							   is_signed ? (uint64_t)narrow->val : (uint32_t)narrow->val };
		}
	}
	return (struct lp_type){ .kind = LP_TYPE_ENUM,
				 .name = tagged_name(unit, "enum", source),
				 .size = source->size,
				 .is_signed = is_signed,
				 .count = btf_vlen(source),
				 .enumerators = items };
}

static struct lp_type integer_type(struct unit *unit, const struct btf_type *source)
{
	struct lp_type type = { .kind = LP_TYPE_INTEGER,
				.name = name_at(unit, source->name_off) ?: "int",
				.size = source->size,
				.is_signed = btf_int_encoding(source) & BTF_INT_SIGNED };

	if (source->size > sizeof(uint64_t))
		type.kind = LP_TYPE_OPAQUE;
	else if (btf_int_encoding(source) & BTF_INT_BOOL)
		type.kind = LP_TYPE_BOOL;
	else if (strcmp(type.name, "char") == 0)
		type.kind = LP_TYPE_CHAR;
	return type;
}

static struct lp_type pointer_type(struct unit *unit, const struct btf_type *source)
{
	struct lp_type type = *lp_type_pointer_to(unit->arena, type_of(unit, source->type));
	const struct btf_type *target = btf__type_by_id(unit->btf, source->type);

	type.is_user = btf_is_type_tag(target) && strcmp(name_at(unit, target->name_off) ?: "", "user") == 0;
	return type;
}

/* A typedef or a qualifier. */
static struct lp_type renamed_type(struct unit *unit, const struct btf_type *source)
{
	struct lp_type type = *type_of(unit, source->type);

	if (btf_is_typedef(source))
		type.name = name_at(unit, source->name_off) ?: type.name;
	else if (btf_is_const(source) && type.kind != LP_TYPE_POINTER)
		type.name = lp_arena_format(unit->arena, "const %s", type.name);
	return type;
}

static struct lp_type convert(struct unit *unit, const struct btf_type *source)
{
	if (btf_is_int(source))
		return integer_type(unit, source);
	if (btf_is_ptr(source))
		return pointer_type(unit, source);
	if (btf_is_array(source))
		return *lp_type_array_of(unit->arena, type_of(unit, btf_array(source)->type),
					 btf_array(source)->nelems);
	if (btf_is_composite(source))
		return struct_type(unit, source);
	if (btf_is_any_enum(source))
		return enum_type(unit, source);
	if (btf_is_typedef(source) || btf_is_mod(source))
		return renamed_type(unit, source);
	if (btf_is_fwd(source))
		return (struct lp_type){ .name = tagged_name(unit, btf_kflag(source) ? "union" : "struct", source) };
	if (btf_is_void(source))
		return *lp_type_void();
	return (struct lp_type){ .name = name_at(unit, source->name_off) ?: "function",
				 .is_function = btf_is_func_proto(source) };
}

static const struct lp_type *type_of(struct unit *unit, uint32_t id)
{
	bool is_new;
	struct lp_type *type = lp_map_insert(&unit->types, &id, sizeof(id), &is_new);

	if (is_new) {
		*type = *lp_type_void();
		*type = convert(unit, btf__type_by_id(unit->btf, id));
	}
	return type;
}

/* A module's ids follow the kernel's, whose function of the same name would be another. */
static void index_functions(struct unit *unit, const struct btf *base)
{
	for (uint32_t id = base ? btf__type_cnt(base) : 1; id < btf__type_cnt(unit->btf); id++) {
		const struct btf_type *type = btf__type_by_id(unit->btf, id);
		const char *name = btf_is_func(type) ? name_at(unit, type->name_off) : NULL;

		if (name)
			*(uint32_t *)lp_map_insert(&unit->prototypes, name, strlen(name), NULL) = type->type;
	}
}

static struct unit *unit_named(struct lp_btf *btf, const char *name, struct btf *base)
{
	LP_SCOPED_FREE char *path = lp_format("/sys/kernel/btf/%s", name);
	bool is_new;
	struct unit *unit = lp_map_insert(&btf->units, name, strlen(name), &is_new);

	if (!is_new)
		return unit;
	*unit = (struct unit){ .types = LP_MAP_OF(struct lp_type),
			       .prototypes = LP_MAP_OF(uint32_t),
			       .arena = &btf->arena };
	if (access(path, R_OK) == 0) /* or libbpf would print a complaint */
		unit->btf = btf__parse_raw_split(path, base);
	if (unit->btf)
		index_functions(unit, base);
	return unit;
}

static struct unit *unit_of(struct lp_btf *btf, const char *module)
{
	struct unit *kernel = unit_named(btf, "vmlinux", NULL);

	return module && kernel->btf ? unit_named(btf, module, kernel->btf) : kernel;
}

const struct lp_signature *lp_btf_signature(struct lp_btf *btf, const char *module, const char *function)
{
	struct unit *unit = unit_of(btf, module);
	const uint32_t *id = lp_map_find(&unit->prototypes, function, strlen(function));

	if (!id)
		return NULL;
	const struct btf_type *prototype = btf__type_by_id(unit->btf, *id);
	struct lp_signature *signature = LP_ARENA_NEW(&btf->arena, struct lp_signature);
	struct lp_member *parameters = LP_ARENA_ARRAY(&btf->arena, struct lp_member, btf_vlen(prototype));

	/* A parameter of type 0 is the "..." at the end. */
	for (size_t i = 0; i < btf_vlen(prototype) && btf_params(prototype)[i].type; i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];

		parameters[i].name =
			name_at(unit, parameter->name_off) ?: lp_arena_format(&btf->arena, "arg%zu", i + 1);
		parameters[i].type = type_of(unit, parameter->type);
		signature->parameter_count++;
	}
	signature->parameters = parameters;
	signature->result = prototype->type ? type_of(unit, prototype->type) : NULL;
	return signature;
}

const struct lp_type *lp_btf_type(struct lp_btf *btf, const char *module, const char *name, bool is_tag)
{
	static const uint32_t kinds[] = { BTF_KIND_TYPEDEF, BTF_KIND_STRUCT, BTF_KIND_UNION, BTF_KIND_ENUM };
	struct unit *unit = unit_of(btf, module);

	for (size_t i = is_tag; unit->btf && i < LP_COUNT(kinds); i++) {
		int id = btf__find_by_name_kind(unit->btf, name, kinds[i]);

		if (id > 0)
			return type_of(unit, id);
	}
	return NULL;
}

struct lp_btf *lp_btf_new(void)
{
	struct lp_btf *btf = LP_NEW(struct lp_btf);

	btf->units = LP_MAP_OF(struct unit);
	return btf;
}

void lp_btf_free(struct lp_btf *btf)
{
	if (!btf)
		return;
	LP_EACH_VALUE(struct unit, unit, &btf->units) {
		btf__free(unit->btf);
		lp_map_release(&unit->types);
		lp_map_release(&unit->prototypes);
	}
	lp_map_release(&btf->units);
	lp_arena_release(&btf->arena);
	free(btf);
}
