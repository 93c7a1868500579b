/* Choices, slices, casts, sizes and lengths. */

#include "../walk/walk.h"
#include "apply.h"

#include "internal/dwarf/value.h"

static const struct lp_type *enum_of(struct lp_arena *arena, const struct lp_enumerator *names, size_t count)
{
	struct lp_type type = { .kind = LP_TYPE_ENUM, .name = "a string", .size = sizeof(uint64_t), .count = count };

	type.enumerators = lp_arena_copy(arena, names, count * sizeof(*names));
	return lp_arena_copy(arena, &type, sizeof(type));
}

struct lp_object lp_object_of_text(struct lp_arena *arena, const char *text)
{
	struct lp_enumerator name = { lp_arena_strdup(arena, text), lp_number_of_text(text) };

	return lp_object_of_word(arena, enum_of(arena, &name, 1), lp_term_constant(arena, name.number));
}

static struct lp_error *evaluate_test(const struct lp_scope *scope, lp_evaluator *evaluate,
				      const struct lp_expression *test, const struct lp_term **ret)
{
	struct lp_object object;

	return evaluate(scope, test, &object) ?: lp_apply_truth(scope->arena, test, &object, ret);
}

static bool is_all_strings(const struct lp_expression *side)
{
	if (side->kind != LP_EXPRESSION_CHOICE)
		return side->kind == LP_EXPRESSION_STRING;
	return is_all_strings(side->right->left) && is_all_strings(side->right->right);
}

struct names {
	LP_ITEMS(struct lp_enumerator);
};

/* Gives the number of the chosen one among the names. */
static struct lp_error *choose_string(const struct lp_scope *scope, lp_evaluator *evaluate,
				      const struct lp_expression *side, struct names *names, const struct lp_term **ret)
{
	const struct lp_term *test, *then, *otherwise;

	if (side->kind == LP_EXPRESSION_STRING) {
		struct lp_enumerator name = { side->string, lp_number_of_text(side->string) };

		LP_PUSH(names, name);
		*ret = lp_term_constant(scope->arena, name.number);
		return NULL;
	}
	LP_TRY(evaluate_test(scope, evaluate, side->left, &test));
	LP_TRY(choose_string(scope, evaluate, side->right->left, names, &then));
	LP_TRY(choose_string(scope, evaluate, side->right->right, names, &otherwise));
	*ret = lp_term_select(scope->arena, test, then, otherwise);
	return NULL;
}

static struct lp_error *evaluate_choice(const struct lp_scope *scope, lp_evaluator *evaluate,
					const struct lp_expression *choice, struct lp_object *ret)
{
	LP_SCOPED_FREE struct names names = { 0 };
	const struct lp_term *test;
	struct lp_object otherwise;

	if (is_all_strings(choice)) {
		LP_TRY(choose_string(scope, evaluate, choice, &names, &test));
		*ret = lp_object_of_word(scope->arena, enum_of(scope->arena, names.items, names.count), test);
		return NULL;
	}
	LP_TRY(evaluate_test(scope, evaluate, choice->left, &test));
	LP_TRY(evaluate(scope, choice->right->left, ret));
	LP_TRY(evaluate(scope, choice->right->right, &otherwise));
	return lp_apply_choice(scope->arena, choice, test, ret, &otherwise);
}

static struct lp_error *evaluate_bound(const struct lp_scope *scope, lp_evaluator *evaluate,
				       const struct lp_expression *bound, const struct lp_term **ret)
{
	struct lp_object object;

	LP_TRY(evaluate(scope, bound, &object));
	if (!lp_type_is_integer(object.type))
		return lp_error_at(LP_NOT_FOUND, bound->column, "a bound must be an integer, and '%s' is %s",
				   bound->text, object.type->name);
	*ret = lp_object_word(scope->arena, &object);
	return NULL;
}

/* As in Go and Rust, the second bound is the first element that is left out. */
static struct lp_error *evaluate_slice(const struct lp_scope *scope, lp_evaluator *evaluate,
				       const struct lp_expression *slice, struct lp_object *ret)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_term *from, *to, *length = NULL;
	struct lp_contents contents;
	struct lp_object whole;
	bool is_text = false;

	LP_TRY(evaluate(scope, slice->left, &whole));
	LP_TRY(evaluate_bound(scope, evaluate, slice->right->left, &from)
		       ?: evaluate_bound(scope, evaluate, slice->right->right, &to));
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
	*ret = lp_object_element(arena, &whole, from);

	struct lp_type *array = lp_arena_copy(arena, lp_type_array_of(arena, ret->type, 0), sizeof(*array));

	array->is_text = ret->type->size == 1 && (is_text || ret->type->kind == LP_TYPE_CHAR);
	ret->type = array;
	ret->count = lp_term_require(arena, is_sound, count, "the range is out of bounds");
	return NULL;
}

static struct lp_error *evaluate_size(const struct lp_scope *scope, lp_evaluator *evaluate,
				      const struct lp_expression *size, struct lp_object *ret)
{
	const struct lp_expression *subject = size->left;
	struct lp_object object = { 0 };
	LP_SCOPED(lp_error) *err = subject ? evaluate(scope, subject, &object)
					   : lp_scope_find_type(scope, size->name, size->column, &object.type);

	if (err) {
		LP_SCOPED(lp_error) *no_type =
			subject ? lp_scope_find_type(scope, subject->text, size->column, &object.type) : NULL;

		if (!subject || no_type)
			return LP_TAKE(err);
		object.count = NULL;
	}

	const struct lp_type *type = object.type;
	const struct lp_term *bytes = lp_term_constant(scope->arena, lp_type_size(type));

	if (!lp_type_size(type) && object.count)
		bytes = lp_term_with(scope->arena, LP_TERM_MULTIPLY, object.count, lp_type_size(type->target));
	else if (!lp_type_size(type))
		bytes = lp_term_unknown(scope->arena, "its size is not known");
	*ret = lp_object_of_word(scope->arena, lp_type_integer(sizeof(uint64_t), false), bytes);
	return NULL;
}

static struct lp_error *evaluate_length(const struct lp_scope *scope, lp_evaluator *evaluate,
					const struct lp_expression *call, struct lp_object *ret)
{
	struct lp_arena *arena = scope->arena;
	struct lp_string_place text;
	struct lp_object whole;

	LP_TRY(evaluate(scope, call->left, &whole));

	const struct lp_term *length = lp_object_length(arena, &whole);

	if (!length && lp_object_string(arena, &whole, &text))
		length = text.length ?: lp_text_length(arena, &text);
	if (!length && whole.type->kind == LP_TYPE_ARRAY)
		length = whole.type->size ? lp_term_constant(arena, whole.type->count) : whole.count;
	if (!length && whole.type->kind == LP_TYPE_POINTER) {
		struct lp_object pointee = lp_object_pointee(arena, &whole);

		length = lp_object_length(arena, &pointee);
	}
	if (!length)
		return lp_error_at(LP_NOT_FOUND, call->left->column, "'%s' is %s, which has no length",
				   call->left->text, whole.type->name);
	*ret = lp_object_of_word(arena, lp_type_integer(sizeof(int64_t), true), length);
	return NULL;
}

struct lp_error *lp_evaluate_computed(const struct lp_scope *scope, lp_evaluator *evaluate,
				      const struct lp_expression *expression, struct lp_object *ret)
{
	const struct lp_type *type;

	switch (expression->kind) {
	case LP_EXPRESSION_CHOICE:
		return evaluate_choice(scope, evaluate, expression, ret);
	case LP_EXPRESSION_SLICE:
		return evaluate_slice(scope, evaluate, expression, ret);
	case LP_EXPRESSION_SIZE:
		return evaluate_size(scope, evaluate, expression, ret);
	case LP_EXPRESSION_LENGTH:
		return evaluate_length(scope, evaluate, expression, ret);
	default:
		LP_TRY(lp_scope_find_type(scope, expression->name, expression->column, &type));
		LP_TRY(evaluate(scope, expression->left, ret));
		return lp_apply_cast(scope->arena, expression, type, ret);
	}
}
