/* Members, indexes, * and &: the expressions that denote an object without computing one. */
#include "../locate/variables.h"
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

static bool find_dynamic_member(struct lp_arena *arena, const struct lp_object *whole, const char *name,
				struct lp_object *ret)
{
	struct lp_part part;

	if (!lp_object_narrow(arena, whole, (struct lp_aspect){ .member = name }, &part))
		return false;
	*ret = part.object;
	return true;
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
	return lp_object_find_member(arena, whole, name, ret) ?: lp_object_find_promoted(arena, whole, name, ret) ?:
		(find_method(arena, whole, name, ret) || find_dynamic_member(arena, whole, name, ret));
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
		return lp_error_at(LP_NOT_FOUND, expression->right->column,
				   "an index must be an integer, and '%s' is %s", expression->right->text,
				   position ? position->type->name : "a string");
	return lp_error_hint(lp_error_at(LP_NOT_FOUND, expression->right->column,
					 "'%s' cannot be looked up in '%s', whose keys are %s", expression->right->text,
					 expression->left->text, contents->key->name),
			     "a key must be an integer, an enum, a pointer or a string, like those of the map");
}

struct lp_error *lp_apply_index(struct lp_arena *arena, const struct lp_expression *expression, struct lp_object *ret,
				const struct lp_object *position)
{
	LP_SCOPED_FREE struct lp_parts tuple = { 0 };
	struct lp_object whole = *ret;
	struct lp_sequence sequence = { .elements = whole };
	struct lp_contents contents;

	if (lp_contents_of(arena, &whole, &contents) && contents.kind <= LP_SHAPE_TEXT)
		return look_up(arena, expression, &contents, position, ret);
	if (!position)
		return lp_error_at(LP_NOT_FOUND, expression->right->column, "'%s' is %s, which has no strings for keys",
				   expression->left->text, whole.type->name);

	const struct lp_term *index = lp_object_word(arena, position);

	if (lp_object_tuple(arena, &whole, &tuple)) {
		if (index->kind != LP_TERM_CONSTANT || index->number >= tuple.count)
			return lp_error_at(LP_NOT_FOUND, expression->right->column,
					   "the index of '%s' must be a constant below %zu", expression->left->text,
					   tuple.count);
		*ret = tuple.items[index->number].object;
		return NULL;
	}
	lp_object_smart_pointer(arena, &whole, &sequence.elements);

	const struct lp_type *type = sequence.elements.type;

	LP_TRY(check_element(expression, type));
	if (!lp_type_is_integer(position->type))
		return lp_error_at(LP_NOT_FOUND, expression->right->column,
				   "an index must be an integer, and '%s' is %s", expression->right->text,
				   position->type->name);
	index = lp_term_binary(arena, LP_TERM_SUBTRACT, index,
			       whole.axes ? whole.axes->lower_bound : lp_term_constant(arena, type->lower_bound));
	if (whole.axes && whole.axes->count->kind != LP_TERM_UNKNOWN)
		sequence.count = whole.axes->count;
	if (type->kind == LP_TYPE_ARRAY && type->count > 1 && index->kind == LP_TERM_CONSTANT &&
	    index->number >= type->count && (type->lower_bound || expression->right->kind == LP_EXPRESSION_INTEGER))
		return lp_error_at(LP_NOT_FOUND, expression->right->column,
				   "'%s' has only %llu elements, from index %lld", expression->left->text,
				   (unsigned long long)type->count, (long long)type->lower_bound);
	*ret = lp_object_element(arena, &sequence.elements, index);
	if (sequence.count)
		*ret = lp_object_require(arena, lp_term_binary(arena, LP_TERM_LESS_UNSIGNED, index, sequence.count),
					 ret, "past the end");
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
