/* The members that a row names, and what the rows of all libraries share. */
#include "shapes.h"

#include <fnmatch.h>

enum { MAX_WRAPPERS = 16, MAX_GLOB = 128 };

/* Copies the text up to a separator, and passes that. False once there is none left. */
static bool take_until(const char **text, char separator, char piece[MAX_GLOB])
{
	size_t length = strchrnul(*text, separator) - *text;

	memcpy(piece, *text, LP_MIN(length, MAX_GLOB - 1));
	piece[LP_MIN(length, MAX_GLOB - 1)] = '\0';
	*text += length + ((*text)[length] != '\0');
	return length;
}

bool lp_object_is_named(const struct lp_object *object, const char *globs)
{
	const char *name = lp_type_members(object->type)->struct_name;
	char glob[MAX_GLOB];

	while (name && take_until(&globs, '|', glob))
		if (fnmatch(glob, name, 0) == 0)
			return true;
	return false;
}

bool lp_object_follow(struct lp_arena *arena, const struct lp_object *object, const char *paths, struct lp_object *ret)
{
	char path[MAX_GLOB], name[MAX_GLOB];

	while (take_until(&paths, '|', path)) {
		struct lp_object part = *object;
		bool is_found = true;

		for (const char *rest = path; is_found && take_until(&rest, '.', name);) {
			struct lp_object whole = part;

			is_found = lp_object_find_member(arena, &whole, name, &part);
		}
		if (is_found) {
			*ret = part;
			return true;
		}
	}
	return false;
}

bool lp_type_offset(struct lp_arena *arena, const struct lp_type *type, const char *path, uint64_t *ret)
{
	struct lp_object part = lp_object_unavailable(arena, type, "");

	if (!lp_object_follow(arena, &part, path, &part))
		return false;
	*ret = part.bit_offset / 8;
	return true;
}

const struct lp_type *lp_contents_parameter(const struct lp_contents *contents, unsigned int index)
{
	const struct lp_members *members = lp_type_members(contents->object.type);
	const struct lp_type *type = members->parameters[index];

	return type && (lp_type_size(type) || members->language == LP_LANGUAGE_RUST) ? type : NULL;
}

bool lp_contents_take_parameters(struct lp_contents *contents)
{
	bool is_map = contents->kind == LP_SHAPE_MAP;

	contents->key = is_map ? lp_contents_parameter(contents, 0) : NULL;
	contents->element = lp_contents_parameter(contents, is_map);
	return contents->element && (contents->key || !is_map);
}

static bool unwrap(struct lp_arena *arena, struct lp_object *object, unsigned int *budget)
{
	if (object->type->kind != LP_TYPE_STRUCT)
		return object->type->kind != LP_TYPE_OPAQUE && object->type->kind != LP_TYPE_ARRAY;
	LP_EACH(member, lp_type_members(object->type)) {
		struct lp_object part = lp_object_member(arena, object, member);

		if (!*budget)
			break;
		--*budget;
		if (unwrap(arena, &part, budget)) {
			*object = part;
			return true;
		}
	}
	return false;
}

struct lp_object lp_part_scalar(struct lp_arena *arena, const struct lp_contents *contents, unsigned int index)
{
	struct lp_object part = contents->parts[index];

	if (!part.type || !unwrap(arena, &part, &(unsigned int){ MAX_WRAPPERS }))
		return lp_object_unavailable(arena, lp_type_word(), "its layout is not known");
	return part;
}

const struct lp_term *lp_part_word(struct lp_arena *arena, const struct lp_contents *contents, unsigned int index)
{
	struct lp_object scalar = lp_part_scalar(arena, contents, index);

	return lp_object_word(arena, &scalar);
}

void lp_contents_set_first(struct lp_arena *arena, struct lp_contents *contents, const struct lp_type *element,
			   const struct lp_term *address)
{
	contents->element = element;
	contents->first = lp_object_of_word(arena, lp_type_pointer_to(arena, element), address);
	contents->storage = address;
}

const struct lp_term *lp_link_address_of(struct lp_arena *arena, const struct lp_term *runtime_address)
{
	return lp_difference(arena, runtime_address, lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_ADDRESS }));
}

bool lp_has_natural_order(struct lp_arena *arena, const struct lp_type *type)
{
	struct lp_object key = lp_object_unavailable(arena, type, "");

	key = lp_object_referent(arena, &key);
	return key.type->kind == LP_TYPE_INTEGER ||
	       lp_object_is_named(&key, "*basic_string<char, std::*char_traits<char>*|String|&str");
}

bool lp_open_array(struct lp_arena *arena, struct lp_contents *contents)
{
	const struct lp_type *type = contents->parts[0].type;

	contents->first = contents->parts[0];
	contents->element = type->target;
	contents->count = lp_term_constant(arena, type->count);
	return type->kind == LP_TYPE_ARRAY;
}

bool lp_open_pointer(struct lp_arena *arena, struct lp_contents *contents)
{
	contents->first = lp_part_scalar(arena, contents, 0);
	contents->element = contents->first.type->target;

	/* What looks like a pointer to a function is the deleter. */
	return contents->first.type->kind == LP_TYPE_POINTER && !contents->element->is_function;
}

bool lp_open_pointer_and_count(struct lp_arena *arena, struct lp_contents *contents)
{
	contents->count = lp_part_word(arena, contents, 1);
	contents->storage = lp_part_word(arena, contents, 0);
	return lp_open_pointer(arena, contents);
}

struct lp_object lp_contents_element(struct lp_arena *arena, const struct lp_contents *contents,
				     const struct lp_term *index)
{
	if (contents->at)
		return contents->at(arena, contents, index);

	struct lp_object element = lp_object_element(arena, &contents->first, index);

	if (!lp_type_size(element.type)) /* Rust and Go have such */
		element = lp_object_pointee(arena, &contents->first);
	element.may_be_derived = false;
	return element;
}
