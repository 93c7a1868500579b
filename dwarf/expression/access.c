/* Members, indexes, slices, len(), * and &: the expressions that look into an object. */
#include "../locate/variables.h"
#include "../walk/walk.h"
#include "apply.h"

#include "internal/base/string.h"
#include "internal/dwarf/contents.h"

#include <fnmatch.h>

static bool leads_somewhere(const struct lp_type *type)
{
	return type->kind == LP_TYPE_POINTER || type->kind == LP_TYPE_REFERENCE || type->kind == LP_TYPE_ARRAY;
}

static struct lp_error *no_such_member(struct lp_arena *arena, const struct lp_expression *expression,
				       const struct lp_object *whole)
{
	const struct lp_type *type = whole->type;
	LP_SCOPED_FREE struct lp_parts fields = { 0 };
	LP_SCOPED_FREE struct lp_strings names = { 0 };

	if (type->kind != LP_TYPE_STRUCT)
		return lp_error_at(LP_NOT_FOUND, expression->column, "'%s' has no members: it leads to %s",
				   expression->left->text, type->name);
	if (!lp_type_members(type)->count && !lp_type_size(type))
		return lp_error_at(LP_NOT_FOUND, expression->column,
				   "%s is only declared in the debug information, so its members are unknown",
				   type->name);
	lp_object_list_members(arena, whole, &fields);
	LP_EACH(field, &fields)
		LP_PUSH(&names, field->name);
	return lp_hint_names(
		lp_error_at(LP_NOT_FOUND, expression->column, "%s has no member '%s'", type->name, expression->name),
		expression->name, "members", &names);
}

struct lp_error *lp_ambiguous_member(struct lp_arena *arena, const struct lp_expression *expression,
				     const struct lp_object *whole)
{
	LP_SCOPED_FREE struct lp_parts fields = { 0 };
	const char *pattern = lp_arena_format(arena, "*::%s", expression->name);
	LP_SCOPED(lp_text) names = { 0 };

	lp_object_list_members(arena, whole, &fields);
	LP_EACH(field, &fields)
		if (fnmatch(pattern, field->name, 0) == 0)
			lp_text_printf(&names, "%s%s", names.size ? " or " : "", field->name);
	return lp_error_hint(lp_error_at(LP_NOT_FOUND, expression->column,
					 "'%s' is ambiguous: several bases of %s have it", expression->name,
					 whole->type->name),
			     "name the base too: %s", lp_text_string(&names));
}

/* What a smart pointer or an optional holds. */
static bool find_held(struct lp_arena *arena, const struct lp_object *whole, struct lp_object *ret)
{
	struct lp_part held;

	if (lp_object_optional(arena, whole, &held))
		*ret = lp_object_require(arena, held.when, &held.object, LP_EMPTY_OPTIONAL);
	else if (lp_object_smart_pointer(arena, whole, ret))
		*ret = lp_object_pointee(arena, ret);
	else
		return false;
	return true;
}

/* What a container's method of that name would return. */
static bool find_method(struct lp_arena *arena, const struct lp_object *whole, const char *name, struct lp_object *ret)
{
	struct lp_part held;

	if (lp_object_optional(arena, whole, &held)) {
		*ret = lp_object_of_word(arena, lp_type_bool(), held.when);
		return strcmp(name, "has_value") == 0 || (strcmp(name, "value") == 0 && find_held(arena, whole, ret));
	}
	if (strcmp(name, "get") == 0)
		return lp_object_smart_pointer(arena, whole, ret);

	bool is_length = strcmp(name, "size") == 0 || strcmp(name, "length") == 0 || strcmp(name, "len") == 0;
	bool is_test = strcmp(name, "empty") == 0 || strcmp(name, "is_empty") == 0;
	const struct lp_term *length = is_length || is_test ? lp_object_length(arena, whole) : NULL;

	if (length)
		*ret = is_length ? lp_object_of_word(arena, lp_type_integer(sizeof(uint64_t), false), length)
				 : lp_object_of_word(arena, lp_type_bool(),
						     lp_term_with(arena, LP_TERM_EQUAL, length, 0));
	return length;
}

/* How many the name could mean. */
static size_t find_member(struct lp_arena *arena, const struct lp_object *whole, const struct lp_expression *expression,
			  struct lp_object *ret)
{
	const char *name = expression->name;
	bool is_position = strspn(name, "0123456789");

	if (is_position)
		name = lp_arena_format(arena, "__%s", name);
	if (expression->is_call)
		return find_method(arena, whole, name, ret);

	size_t count = lp_object_find_member(arena, whole, name, ret) ?: lp_object_find_promoted(arena, whole, name, ret) ?: find_method(arena, whole, name, ret);
	struct lp_part part;

	if (count || !lp_object_narrow(arena, whole, (struct lp_aspect){ .member = name }, &part))
		return count;
	*ret = part.object;
	return 1;
}

/* As in gdb, Rust and Go, a dot and an arrow both work on a struct and on a pointer to one. */
struct lp_error *lp_apply_member(struct lp_arena *arena, const struct lp_expression *expression, struct lp_object *ret)
{
	struct lp_object whole = *ret, held;

	if (expression->is_call && whole.type->kind == LP_TYPE_POINTER &&
	    find_method(arena, &whole, expression->name, ret))
		return NULL; /* a Go map is a pointer */
	if (leads_somewhere(whole.type))
		whole = lp_object_pointee(arena, &whole);

	if (!find_held(arena, &whole, &held))
		held = whole;

	size_t count = find_member(arena, &held, expression, ret) ?: find_member(arena, &whole, expression, ret);

	if (count)
		return count > 1 ? lp_ambiguous_member(arena, expression, &held) : NULL;
	if (expression->is_call)
		return lp_error_hint(lp_error_at(LP_NOT_FOUND, expression->column, "a probe cannot call %s() of %s",
						 expression->name, held.type->name),
				     "name a member instead; only the standard containers' size(), length(), len(), "
				     "empty(), is_empty(), get(), has_value() and value() are known");
	return no_such_member(arena, expression, &held);
}

static struct lp_error *check_element(const struct lp_expression *expression, const struct lp_type *type)
{
	if (!leads_somewhere(type))
		return lp_error_at(LP_NOT_FOUND, expression->column, "'%s' is %s, which is not a pointer or an array",
				   expression->left->text, type->name);
	if (lp_starts_with(type->name, "map[") && expression->kind == LP_EXPRESSION_INDEX)
		return lp_error_at(LP_UNSUPPORTED, expression->column,
				   "the layout of this Go release's maps is not known");
	if (type->target->kind == LP_TYPE_OPAQUE && expression->kind == LP_EXPRESSION_INDEX)
		return lp_error_hint(lp_error_at(LP_NOT_FOUND, expression->column,
						 "'%s' is %s, whose elements have no size", expression->left->text,
						 type->name),
				     "give them a type: %s:u8[16]", expression->left->text);
	return NULL;
}

static struct lp_error *not_an_index(const struct lp_expression *index, const struct lp_object *position)
{
	return lp_error_at(LP_NOT_FOUND, index->column, "an index must be an integer, and '%s' is %s", index->text,
			   position ? position->type->name : "a string");
}

static struct lp_error *look_up(struct lp_arena *arena, const struct lp_expression *expression,
				const struct lp_contents *contents, const struct lp_object *position,
				struct lp_object *ret)
{
	struct lp_wanted wanted = { .literal = position ? NULL : expression->right->string };

	if (position)
		wanted.object = *position;
	if (lp_contents_look_up(arena, contents, &wanted, ret))
		return NULL;
	if (!contents->key)
		return not_an_index(expression->right, position);
	return lp_error_hint(lp_error_at(LP_NOT_FOUND, expression->right->column,
					 "'%s' cannot be looked up in '%s', whose keys are %s", expression->right->text,
					 expression->left->text, contents->key->name),
			     "a key must be an integer, an enum, a pointer or a string, like those of the map");
}

struct lp_error *lp_apply_index(struct lp_arena *arena, const struct lp_expression *expression, struct lp_object *ret,
				const struct lp_object *position)
{
	struct lp_object whole = *ret;
	struct lp_contents contents;
	bool has_contents = lp_contents_of(arena, &whole, &contents);

	if (has_contents && contents.kind <= LP_SHAPE_TEXT)
		return look_up(arena, expression, &contents, position, ret);
	if (!position)
		return lp_error_at(LP_NOT_FOUND, expression->right->column, "'%s' is %s, which has no strings for keys",
				   expression->left->text, whole.type->name);

	const struct lp_term *index = lp_object_word(arena, position);

	if (has_contents && contents.kind == LP_SHAPE_TUPLE) {
		if (index->kind != LP_TERM_CONSTANT || index->number >= contents.item_count)
			return lp_error_at(LP_NOT_FOUND, expression->right->column,
					   "the index of '%s' must be a constant below %zu", expression->left->text,
					   contents.item_count);
		*ret = contents.items[index->number];
		return NULL;
	}
	if (has_contents && contents.kind == LP_SHAPE_POINTER)
		whole = contents.first;

	const struct lp_type *type = whole.type;

	LP_TRY(check_element(expression, type));
	if (!lp_type_is_integer(position->type))
		return not_an_index(expression->right, position);
	index = lp_term_binary(arena, LP_TERM_SUBTRACT, index,
			       whole.axes ? whole.axes->lower_bound : lp_term_constant(arena, type->lower_bound));
	if (type->kind == LP_TYPE_ARRAY && type->count > 1 && index->kind == LP_TERM_CONSTANT &&
	    index->number >= type->count && (type->lower_bound || expression->right->kind == LP_EXPRESSION_INTEGER))
		return lp_error_at(LP_NOT_FOUND, expression->right->column,
				   "'%s' has only %llu elements, from index %lld", expression->left->text,
				   (unsigned long long)type->count, (long long)type->lower_bound);
	*ret = lp_object_element(arena, &whole, index);
	if (whole.axes && whole.axes->count->kind != LP_TERM_UNKNOWN)
		*ret = lp_object_require(arena, lp_below(arena, index, whole.axes->count), ret, "past the end");
	return NULL;
}

/* As in Go and Rust, the second bound is the first element that is left out. */
struct lp_error *lp_apply_slice(struct lp_arena *arena, const struct lp_expression *slice, struct lp_object *ret,
				const struct lp_term *from, const struct lp_term *to)
{
	const struct lp_term *length = NULL;
	struct lp_contents contents;
	struct lp_object whole = *ret;
	bool is_text = false;

	if (lp_contents_of(arena, &whole, &contents) && contents.first.type) {
		length = lp_object_length(arena, &whole);
		is_text = contents.kind == LP_SHAPE_TEXT;
		whole = contents.first;
	} else if (whole.type->kind == LP_TYPE_ARRAY && whole.type->count > 1) {
		length = lp_term_constant(arena, whole.type->count);
	}
	if ((whole.type->kind != LP_TYPE_POINTER && whole.type->kind != LP_TYPE_ARRAY) || whole.type->has_descriptor)
		return lp_error_at(LP_NOT_FOUND, slice->column, "'%s' is %s, whose elements do not follow each other",
				   slice->left->text, whole.type->name);
	if (whole.type->target->kind == LP_TYPE_OPAQUE && !whole.type->target->size) /* void counts in bytes */
		whole = lp_object_of_word(arena, lp_type_pointer_to(arena, lp_type_integer(1, false)),
					  lp_object_word(arena, &whole));

	const struct lp_term *count = lp_difference(arena, to, from);
	const struct lp_term *is_sound =
		lp_term_binary(arena, LP_TERM_LESS_EQUAL_SIGNED, lp_term_constant(arena, 0), count);

	if (length)
		is_sound = lp_both(arena, lp_at_most(arena, from, to), lp_at_most(arena, to, length));

	/* The elements are read from where the first is, so no part of an array in memory may be missing. */
	if (whole.type->kind == LP_TYPE_ARRAY && whole.piece_count > 1 && whole.pieces->kind == LP_PIECE_MEMORY)
		whole = lp_object_at(arena, whole.type, lp_object_address(arena, &whole));
	*ret = lp_object_element(arena, &whole, from);

	struct lp_type *array = lp_arena_copy(arena, lp_type_array_of(arena, ret->type, 0), sizeof(*array));

	array->is_text = ret->type->size == 1 && (is_text || ret->type->kind == LP_TYPE_CHAR);
	ret->type = array;
	ret->count = lp_term_require(arena, is_sound, count, "the range is out of bounds");
	return NULL;
}

struct lp_error *lp_apply_length(struct lp_arena *arena, const struct lp_expression *call, struct lp_object *ret)
{
	const struct lp_term *length = lp_object_length(arena, ret);
	struct lp_string_place text;

	if (!length && lp_object_string(arena, ret, &text))
		length = text.length ?: lp_text_length(arena, &text);
	if (!length && ret->type->kind == LP_TYPE_ARRAY)
		length = ret->type->size ? lp_term_constant(arena, ret->type->count) : ret->count;
	if (!length && ret->type->kind == LP_TYPE_POINTER) {
		struct lp_object pointee = lp_object_pointee(arena, ret);

		length = lp_object_length(arena, &pointee);
	}
	if (!length)
		return lp_error_at(LP_NOT_FOUND, call->left->column, "'%s' is %s, which has no length",
				   call->left->text, ret->type->name);
	*ret = lp_object_of_word(arena, lp_type_integer(sizeof(int64_t), true), length);
	return NULL;
}

/* As in Rust, * takes a reference away. A container is its elements already. */
struct lp_error *lp_apply_dereference(struct lp_arena *arena, const struct lp_expression *expression,
				      struct lp_object *ret)
{
	struct lp_object named = *ret, pointer;
	struct lp_contents contents;
	struct lp_object referent = lp_object_referent(arena, &named);

	if (lp_contents_of(arena, &referent, &contents) &&
	    (contents.kind <= LP_SHAPE_TEXT || (contents.kind == LP_SHAPE_DYNAMIC && !referent.may_be_derived))) {
		*ret = referent;
	} else if (!find_held(arena, &referent, ret)) {
		pointer = referent.type->kind == LP_TYPE_POINTER ? referent : named;
		LP_TRY(check_element(expression, pointer.type));
		*ret = lp_object_pointee(arena, &pointer);
	}
	return NULL;
}

struct lp_error *lp_apply_address(struct lp_arena *arena, const struct lp_expression *expression, struct lp_object *ret)
{
	if (ret->bit_size)
		return lp_error_at(LP_NOT_FOUND, expression->column, "'%s' is a bitfield, which has no address",
				   expression->left->text);

	/* The address of a char is wanted as an address, not as the start of a string. */
	const struct lp_type *target =
		ret->type->kind == LP_TYPE_CHAR ? lp_type_integer(1, ret->type->is_signed) : ret->type;

	*ret = lp_object_of_word(arena, lp_type_pointer_to(arena, target), lp_object_address(arena, ret));
	return NULL;
}
