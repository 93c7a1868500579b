/* The standard libraries' sequences, smart pointers, optionals and tuples, seen as what they stand for. */
#include "internal/dwarf/object.h"

#include <fnmatch.h>

enum { MAX_WRAPPERS = 8, MAX_TUPLE_BASES = 256 };

/* A name is a glob on the struct's own. A path is member names with dots. */
static const struct sequence_type {
	const char *name, *first;
	const char *count, *end; /* one of them, or neither where the first is an array */
	bool is_untyped;	 /* its pointer is to bytes, and only its name has the elements' type */
} sequence_types[] = {
	/* libstdc++ */
	{ "vector<*", "_M_impl._M_start", .end = "_M_impl._M_finish" },
	{ "array<*", .first = "_M_elems" },
	{ "span<*", "_M_ptr", .count = "_M_extent._M_extent_value" },
	{ "initializer_list<*", "_M_array", .count = "_M_len" },
	{ "basic_string_view<*", "_M_str", .count = "_M_len" },
	/* libc++ */
	{ "vector<*", "__begin_", .end = "__end_" },
	{ "array<*", .first = "__elems_" },
	{ "*<*", "__data_", .count = "__size_" },
	{ "*<*", "__data", .count = "__size" },
	/* Rust */
	{ "*", "data_ptr", .count = "length" },
	{ "Vec<*", "buf", .count = "len", .is_untyped = true },
	{ "String", "vec.buf", .count = "vec.len" },
	/* Go */
	{ "*", "array", .count = "len" },
	{ "*", "str", .count = "len" },
};

static const struct pointer_type {
	const char *name, *pointer;
	const char *content; /* where it points to a struct that holds the counts too */
} pointer_types[] = {
	{ "unique_ptr<*", .pointer = "_M_t._M_t._M_head_impl" },
	{ "shared_ptr<*", .pointer = "_M_ptr" },
	{ "__normal_iterator<*", .pointer = "_M_current" },
	{ "unique_ptr<*", .pointer = "__ptr_.__value_" },
	{ "unique_ptr<*", .pointer = "__ptr_" },
	{ "shared_ptr<*", .pointer = "__ptr_" },
	{ "Rc<*", "ptr", "value" },
	{ "Arc<*", "ptr", "data" },
};

bool lp_object_is_named(const struct lp_object *object, const char *glob)
{
	const char *name = lp_type_members(object->type)->struct_name;

	return name && fnmatch(glob, name, 0) == 0;
}

static bool follow(struct lp_arena *arena, struct lp_object object, const char *path, struct lp_object *ret)
{
	for (size_t length; *path; path += length + (path[length] == '.'), object = *ret) {
		length = strcspn(path, ".");
		if (!lp_object_find_member(arena, &object, lp_arena_strndup(arena, path, length), ret))
			return false;
	}
	return true;
}

/* Rust wraps a pointer in several structs, which differ from release to release. */
static bool follow_to_pointer(struct lp_arena *arena, struct lp_object object, const char *path, struct lp_object *ret)
{
	if (!follow(arena, object, path, ret))
		return false;
	for (int i = 0; i < MAX_WRAPPERS && ret->type->kind == LP_TYPE_STRUCT; i++)
		if (!follow(arena, *ret, "inner", ret) && !follow(arena, *ret, "ptr", ret) &&
		    !follow(arena, *ret, "pointer", ret))
			return false;
	return ret->type->kind == LP_TYPE_POINTER;
}

static const struct lp_term *count_between(struct lp_arena *arena, const struct lp_object *first,
					   const struct lp_object *end)
{
	uint64_t size = lp_type_size(first->type->target);
	const struct lp_term *bytes =
		lp_term_binary(arena, LP_TERM_SUBTRACT, lp_object_word(arena, end), lp_object_word(arena, first));

	return size ? lp_term_with(arena, LP_TERM_DIVIDE_UNSIGNED, bytes, size)
		    : lp_term_unknown(arena, "its elements' type is only declared");
}

static bool open_as(struct lp_arena *arena, const struct lp_object *object, const struct sequence_type *type,
		    struct lp_sequence *ret)
{
	const struct lp_type *element = lp_type_members(object->type)->first_parameter;
	struct lp_object bound;

	if (!type->count && !type->end) {
		if (!follow(arena, *object, type->first, &ret->elements) || ret->elements.type->kind != LP_TYPE_ARRAY)
			return false;
		ret->count = lp_term_constant(arena, ret->elements.type->count);
		return true;
	}
	if (!follow_to_pointer(arena, *object, type->first, &ret->elements) ||
	    !follow(arena, *object, type->count ?: type->end, &bound) || (type->is_untyped && !element))
		return false;
	if (type->is_untyped)
		ret->elements.type = lp_type_pointer_to(arena, element);
	ret->count = type->end ? count_between(arena, &ret->elements, &bound) : lp_object_word(arena, &bound);
	return type->end || lp_type_is_integer(bound.type);
}

bool lp_object_sequence(struct lp_arena *arena, const struct lp_object *object, struct lp_sequence *ret)
{
	for (size_t i = 0; i < LP_COUNT(sequence_types); i++)
		if (lp_object_is_named(object, sequence_types[i].name) &&
		    open_as(arena, object, &sequence_types[i], ret))
			return true;
	return false;
}

bool lp_object_smart_pointer(struct lp_arena *arena, const struct lp_object *object, struct lp_object *ret)
{
	for (const struct pointer_type *type = pointer_types; type < pointer_types + LP_COUNT(pointer_types); type++) {
		struct lp_object pointer, content;

		/* What looks like a pointer to a function is the deleter. */
		if (!lp_object_is_named(object, type->name) ||
		    !follow_to_pointer(arena, *object, type->pointer, &pointer) ||
		    pointer.type->target->kind == LP_TYPE_OPAQUE)
			continue;
		if (!type->content) {
			*ret = pointer;
			return true;
		}
		if (follow(arena, lp_object_element(arena, &pointer, lp_term_constant(arena, 0)), type->content,
			   &content)) {
			*ret = lp_object_of_word(arena, lp_type_pointer_to(arena, content.type),
						 lp_object_address(arena, &content));
			return true;
		}
	}
	return false;
}

bool lp_object_optional(struct lp_arena *arena, const struct lp_object *object, struct lp_part *ret)
{
	static const struct {
		const char *is_engaged, *value;
	} layouts[] = {
		{ "_M_payload._M_engaged", "_M_payload._M_payload._M_value" }, /* libstdc++ */
		{ "__engaged_", "__val_" },				       /* libc++ */
	};
	struct lp_object flag;

	for (size_t i = 0; i < LP_COUNT(layouts) && lp_object_is_named(object, "optional<*"); i++) {
		if (follow(arena, *object, layouts[i].is_engaged, &flag) &&
		    follow(arena, *object, layouts[i].value, &ret->object)) {
			ret->name = NULL;
			ret->when = lp_object_word(arena, &flag);
			return true;
		}
	}
	return false;
}

/* Both libraries keep element N in a base class of its own. It has one member, or an empty element as its base. */
static bool find_leaf(struct lp_arena *arena, const struct lp_object *object, size_t index, size_t *budget,
		      struct lp_object *ret)
{
	const struct lp_members *members = lp_type_members(object->type);

	if (lp_object_is_named(object, "_Head_base<*") || lp_object_is_named(object, "__tuple_leaf<*")) {
		if (strtoul(strchr(members->struct_name, '<') + 1, NULL, 10) != index)
			return false;
		*ret = members->count ? lp_object_member(arena, object, members->items) : *object;
		return true;
	}
	LP_EACH(member, members) {
		struct lp_object part = lp_object_member(arena, object, member);

		if (!*budget)
			return false;
		--*budget;
		if (find_leaf(arena, &part, index, budget, ret))
			return true;
	}
	return false;
}

bool lp_object_tuple(struct lp_arena *arena, const struct lp_object *object, struct lp_parts *elements)
{
	struct lp_part element = { 0 };

	while (lp_object_is_named(object, "tuple<*") &&
	       find_leaf(arena, object, elements->count, &(size_t){ MAX_TUPLE_BASES }, &element.object))
		LP_PUSH(elements, element);
	return elements->count;
}
