/* From an expression to the object that it denotes at a site. */
#include "../locate/variables.h"
#include "../quirks/instances.h"
#include "../value/arithmetic.h"
#include "apply.h"

#include "internal/dwarf/value.h"

#include "internal/dwarf/contents.h"

static struct lp_error *evaluate_result(const struct lp_scope *scope, size_t column, struct lp_object *ret)
{
	LP_TRY(lp_scope_result(scope, column, ret));
	*ret = lp_withhold_merged(scope, lp_site_function(scope->site), *ret);
	return NULL;
}

/* In clang's lambdas `this` is the closure, which keeps the source's `this`, or a copy of *this, under that name. */
static bool find_captured_this(struct lp_arena *arena, const struct lp_object *closure, struct lp_object *ret)
{
	if (!lp_object_find_member(arena, closure, "this", ret) &&
	    !lp_object_find_member(arena, closure, "__this", ret))
		return false;
	if (ret->type->kind == LP_TYPE_STRUCT)
		*ret = lp_object_of_word(arena, lp_type_pointer_to(arena, ret->type), lp_object_address(arena, ret));
	return ret->type->kind == LP_TYPE_POINTER;
}

/* At a return, Go's named results are where $retval is. */
static bool find_go_result(const struct lp_scope *scope, const char *name, struct lp_object *ret)
{
	Dwarf_Die *function = lp_site_outer_function(scope->site);
	size_t count = 0;
	bool is_result = false;

	if (!function || !lp_site_is_go(scope->site) || !lp_site_kind_is_return(scope->site->kind))
		return false;
	LP_EACH_CHILD(child, function) {
		const char *own = dwarf_diename(&child) ?: "";

		if (!lp_die_flag(&child, DW_AT_variable_parameter))
			continue;
		if (strcmp(own + (own[0] == '&'), name) == 0)
			is_result = true;
		else
			count++;
	}

	struct lp_object all;
	LP_SCOPED(lp_error) *err = is_result ? evaluate_result(scope, 0, &all) : NULL;

	if (!is_result || err)
		return false;
	*ret = all;
	return !count || lp_object_find_member(scope->arena, &all, name, ret);
}

static bool find_local(const struct lp_scope *scope, const char *name, struct lp_object *ret)
{
	if (find_go_result(scope, name, ret))
		return true;
	if (!lp_scope_find_local(scope, name, ret))
		return false;
	if (strcmp(name, "this") == 0 && ret->type->kind == LP_TYPE_POINTER) {
		struct lp_object closure = lp_object_pointee(scope->arena, ret), captured;

		if (find_captured_this(scope->arena, &closure, &captured))
			*ret = captured;
	}
	return true;
}

/* How many members of the method's object have the name, or of what a lambda captured, which gcc calls __name. */
static size_t find_implicit_member(const struct lp_scope *scope, const char *name, struct lp_object *self,
				   struct lp_object *ret)
{
	if (lp_scope_find_local(scope, "__closure", self) && self->type->kind == LP_TYPE_POINTER) {
		*self = lp_object_pointee(scope->arena, self);
		if (lp_object_find_member(scope->arena, self, lp_arena_format(scope->arena, "__%s", name), ret))
			return 1;
	}
	if (!lp_scope_find_local(scope, "this", self) || self->type->kind != LP_TYPE_POINTER)
		return 0;
	*self = lp_object_pointee(scope->arena, self);

	size_t count = lp_object_find_member(scope->arena, self, name, ret);
	struct lp_object captured;

	if (count || !find_captured_this(scope->arena, self, &captured))
		return count;
	*self = lp_object_pointee(scope->arena, &captured);
	return lp_object_find_member(scope->arena, self, name, ret);
}

static struct lp_error *no_such_variable(const struct lp_scope *scope, const struct lp_expression *expression)
{
	LP_SCOPED_FREE struct lp_variable_list variables = { 0 };
	LP_SCOPED_FREE struct lp_strings names = { 0 };
	const char *function = scope->site->frames.count ? scope->site->frames.items[0].function : NULL;

	lp_scope_list(scope, LP_VARIABLE_LOCAL, &variables);
	if (!scope->site->scope_count && !scope->signature && !variables.count)
		return lp_error_at(LP_NO_DEBUG, expression->column, "finding '%s' needs debug information for %s",
				   expression->name, function ?: "this address");
	if (!variables.count)
		LP_TRY(lp_site_check_has_variables(scope->site, expression->column));
	LP_EACH(variable, &variables)
		LP_PUSH(&names, variable->name);
	return lp_hint_names(lp_error_at(LP_NOT_FOUND, expression->column,
					 "no variable '%s' is in scope at this point of %s", expression->name,
					 function ?: "the code"),
			     expression->name, "variables here", &names);
}

static bool find_argument(const struct lp_scope *scope, const char *name, struct lp_object *ret)
{
	const struct lp_variable *argument =
		scope->arguments ? LP_FIND(it, scope->arguments, strcmp(it->name, name) == 0) : NULL;

	if (argument)
		*ret = argument->object;
	return argument;
}

static struct lp_error *evaluate_name(const struct lp_scope *scope, const struct lp_expression *expression,
				      struct lp_object *ret)
{
	const char *name = expression->name;
	struct lp_object self;
	size_t count = find_local(scope, name, ret) ? 1 : find_implicit_member(scope, name, &self, ret);

	if (count > 1)
		return lp_ambiguous_member(scope->arena, expression, &self);
	if (count || (strcmp(name, "errno") == 0 && lp_scope_find_errno(scope, ret)) ||
	    find_argument(scope, name, ret) || lp_scope_find_global(scope, name, ret))
		return NULL;
	if (strcmp(name, "nil") != 0)
		return no_such_variable(scope, expression);
	*ret = lp_object_of_word(scope->arena, lp_type_word(), lp_term_constant(scope->arena, 0));
	return NULL;
}

static struct lp_error *evaluate_member(const struct lp_scope *scope, const struct lp_expression *expression,
					struct lp_object *ret)
{
	struct lp_error *err = lp_scope_evaluate(scope, expression->left, ret);

	if (err && lp_site_is_go(scope->site) && lp_scope_find_global(scope, expression->text, ret)) {
		lp_error_free(err); /* it was PACKAGE.NAME */
		return NULL;
	}
	return err ?: lp_apply_member(scope->arena, expression, ret);
}

static struct lp_error *evaluate_logic(const struct lp_scope *scope, const struct lp_expression *operation,
				       struct lp_object *ret)
{
	enum lp_term_kind kind = operation->op == LP_OP_AND ? LP_TERM_AND : LP_TERM_OR;
	const struct lp_term *a, *b;

	LP_TRY(lp_scope_evaluate_condition(scope, operation->left, &a));
	LP_TRY(lp_scope_evaluate_condition(scope, operation->right, &b));

	/* What is optimised out goes last, so that the other side may still decide. */
	bool swap = a->kind == LP_TERM_UNKNOWN;
	*ret = lp_object_of_word(scope->arena, lp_type_bool(),
				 lp_term_binary(scope->arena, kind, swap ? b : a, swap ? a : b));
	return NULL;
}

static struct lp_error *misplaced_string(const struct lp_expression *string)
{
	return lp_error_at(LP_SYNTAX, string->column, "a string can only be compared with a variable, by ==, != or ~");
}

/* Replaces an optional, a variant or an interface by the text or the number that it holds, and gives the term that says
 * whether it does. NULL for anything else. */
static const struct lp_term *open_optional(struct lp_arena *arena, struct lp_object *object, bool is_text)
{
	struct lp_part held;

	if (!lp_object_optional(arena, object, &held) &&
	    !lp_object_narrow(arena, object, (struct lp_aspect){ .is_text = is_text }, &held))
		return NULL;
	*object = held.object;
	return held.when;
}

/* As in C++, an empty optional on the left is less than any value. */
static void compare_if_held(struct lp_arena *arena, const struct lp_term *is_held, enum lp_operator op,
			    struct lp_object *result)
{
	bool if_empty = op == LP_OP_NOT_EQUAL || op == LP_OP_LESS || op == LP_OP_LESS_EQUAL;

	if (is_held)
		*result = lp_object_of_word(arena, lp_type_bool(),
					    lp_term_select(arena, is_held, lp_object_word(arena, result),
							   lp_term_constant(arena, if_empty)));
}

static struct lp_error *evaluate_match(const struct lp_scope *scope, const struct lp_expression *operation,
				       struct lp_object *ret)
{
	bool is_on_the_right = operation->right->kind == LP_EXPRESSION_STRING;
	const struct lp_expression *string = is_on_the_right ? operation->right : operation->left;
	const struct lp_expression *subject = is_on_the_right ? operation->left : operation->right;
	const struct lp_term *matches, *is_held = NULL;

	if (operation->op != LP_OP_EQUAL && operation->op != LP_OP_NOT_EQUAL && operation->op != LP_OP_GLOB)
		return misplaced_string(string);
	if (subject->kind == LP_EXPRESSION_CALLER) {
		LP_TRY(lp_match_caller(scope, string, operation->op == LP_OP_GLOB, &matches));
	} else {
		LP_TRY(lp_scope_evaluate(scope, subject, ret));
		is_held = open_optional(scope->arena, ret, true);
		LP_TRY(lp_apply_match(scope->arena, subject, ret, string, operation->op == LP_OP_GLOB, &matches));
	}
	matches = lp_term_with(scope->arena, LP_TERM_NOT_EQUAL, matches, 0);
	*ret = lp_object_of_word(
		scope->arena, lp_type_bool(),
		operation->op == LP_OP_NOT_EQUAL ? lp_term_with(scope->arena, LP_TERM_EQUAL, matches, 0) : matches);
	compare_if_held(scope->arena, is_held, operation->op, ret);
	return NULL;
}

/* Beside a value of an enum, its enumerators need no qualifier, and need not be in scope. */
static bool find_enumerator(struct lp_arena *arena, const struct lp_expression *name, const struct lp_type *type,
			    struct lp_object *ret)
{
	return name->kind == LP_EXPRESSION_NAME && lp_object_of_enumerator(arena, type, lp_expression_name(name), ret);
}

static struct lp_error *offer_enumerators(struct lp_error *err, const struct lp_type *type)
{
	enum { MAX_OFFERED = 12 };
	LP_SCOPED(lp_text) names = { 0 };

	if (err->cause != LP_NOT_FOUND || type->kind != LP_TYPE_ENUM)
		return err;
	for (size_t i = 0; i < type->count && i <= MAX_OFFERED; i++)
		lp_text_printf(&names, "%s%s", i ? ", " : "", i < MAX_OFFERED ? type->enumerators[i].name : "...");
	return lp_error_hint(err, "%s has %s", type->name, lp_text_string(&names));
}

static bool is_null(const struct lp_expression *expression)
{
	return strcmp(expression->text, "nil") == 0 || strcmp(expression->text, "NULL") == 0 ||
	       strcmp(expression->text, "nullptr") == 0;
}

static struct lp_error *evaluate_binary(const struct lp_scope *scope, const struct lp_expression *operation,
					struct lp_object *ret)
{
	if (operation->op == LP_OP_AND || operation->op == LP_OP_OR)
		return evaluate_logic(scope, operation, ret);
	if (operation->left->kind == LP_EXPRESSION_STRING || operation->right->kind == LP_EXPRESSION_STRING)
		return evaluate_match(scope, operation, ret);

	struct lp_object right;
	LP_SCOPED(lp_error) *left_err = lp_scope_evaluate(scope, operation->left, ret);
	LP_SCOPED(lp_error) *right_err = lp_scope_evaluate(scope, operation->right, &right);

	if (!left_err && is_null(operation->right))
		lp_object_open_nullable(scope->arena, ret);
	if (!right_err && is_null(operation->left))
		lp_object_open_nullable(scope->arena, &right);

	const struct lp_term *is_held =
		!left_err && lp_operator_is_comparison(operation->op) ? open_optional(scope->arena, ret, false) : NULL;

	if (left_err && (right_err || !find_enumerator(scope->arena, operation->left, right.type, ret)))
		return LP_TAKE(left_err);
	if (right_err && !find_enumerator(scope->arena, operation->right, ret->type, &right))
		return offer_enumerators(LP_TAKE(right_err), ret->type);
	LP_TRY(lp_apply_binary(scope->arena, operation, ret, &right));
	compare_if_held(scope->arena, is_held, operation->op, ret);
	return NULL;
}

static struct lp_object float_constant(struct lp_arena *arena, const struct lp_expression *constant)
{
	const struct lp_term *word = lp_term_constant(arena, (union lp_real_bits){ .real = constant->real }.bits);

	if (constant->is_single)
		return lp_object_of_word(arena, lp_type_float(4), lp_term_unary(arena, LP_TERM_REAL_TO_SINGLE, word));
	return lp_object_of_word(arena, lp_type_float(8), word);
}

/* What a pointer from the entry leads to is read now, as for a parameter. Text is part of the value. */
static struct lp_error *evaluate_entry(const struct lp_scope *scope, const struct lp_expression *expression,
				       struct lp_object *ret)
{
	struct lp_string_place text;

	if (!lp_site_kind_is_return(scope->site->kind))
		return lp_error_hint(lp_error_at(LP_SYNTAX, expression->column, "$entry() is known only at a return"),
				     "probe FUNCTION%%return");
	LP_TRY(lp_scope_evaluate(scope, expression->left, ret));
	if (scope->entry && lp_scope_on_entry(scope).moment == LP_NOW)
		return NULL;
	*ret = scope->entry
		       ? lp_object_on_entry(scope->arena, ret)
		       : lp_object_unavailable(scope->arena, ret->type, "the call has no entry that can be probed");
	if (ret->type->kind == LP_TYPE_POINTER && !lp_object_string(scope->arena, ret, &text))
		*ret = lp_object_as_entry_value(scope->arena, ret);
	return NULL;
}

static bool is_all_strings(const struct lp_expression *side)
{
	if (side->kind != LP_EXPRESSION_CHOICE)
		return side->kind == LP_EXPRESSION_STRING;
	return is_all_strings(side->right->left) && is_all_strings(side->right->right);
}

/* Gives the number of the chosen one among the texts. */
static struct lp_error *choose_string(const struct lp_scope *scope, const struct lp_expression *side,
				      struct lp_strings *texts, const struct lp_term **ret)
{
	const struct lp_term *test, *then, *otherwise;

	if (side->kind == LP_EXPRESSION_STRING) {
		*ret = lp_term_constant(scope->arena, lp_number_of_text(*LP_PUSH(texts, side->string)));
		return NULL;
	}
	LP_TRY(lp_scope_evaluate_condition(scope, side->left, &test));
	LP_TRY(choose_string(scope, side->right->left, texts, &then));
	LP_TRY(choose_string(scope, side->right->right, texts, &otherwise));
	*ret = lp_term_select(scope->arena, test, then, otherwise);
	return NULL;
}

static struct lp_error *evaluate_choice(const struct lp_scope *scope, const struct lp_expression *choice,
					struct lp_object *ret)
{
	LP_SCOPED_FREE struct lp_strings texts = { 0 };
	const struct lp_term *test;
	struct lp_object otherwise;

	if (is_all_strings(choice)) {
		LP_TRY(choose_string(scope, choice, &texts, &test));
		*ret = lp_object_of_texts(scope->arena, &texts, test);
		return NULL;
	}
	LP_TRY(lp_scope_evaluate_condition(scope, choice->left, &test));
	LP_TRY(lp_scope_evaluate(scope, choice->right->left, ret));
	LP_TRY(lp_scope_evaluate(scope, choice->right->right, &otherwise));
	return lp_apply_choice(scope->arena, choice, test, ret, &otherwise);
}

static struct lp_error *evaluate_bound(const struct lp_scope *scope, const struct lp_expression *bound,
				       const struct lp_term **ret)
{
	struct lp_object object;

	LP_TRY(lp_scope_evaluate(scope, bound, &object));
	if (!lp_type_is_integer(object.type))
		return lp_error_at(LP_NOT_FOUND, bound->column, "a bound must be an integer, and '%s' is %s",
				   bound->text, object.type->name);
	*ret = lp_object_word(scope->arena, &object);
	return NULL;
}

/* What is no expression may still be a type. */
static struct lp_error *evaluate_size(const struct lp_scope *scope, const struct lp_expression *size,
				      struct lp_object *ret)
{
	struct lp_object object = { 0 };
	LP_SCOPED(lp_error) *err = size->left ? lp_scope_evaluate(scope, size->left, &object) : NULL;

	if (err || !size->left) {
		struct lp_error *no_type =
			lp_scope_find_type(scope, err ? size->left->text : size->name, size->column, &object.type);

		if (no_type)
			return lp_error_first(LP_TAKE(err), no_type);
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

/* A reference is left as it is. */
static struct lp_error *evaluate_place(const struct lp_scope *scope, const struct lp_expression *expression,
				       struct lp_object *ret);

static struct lp_error *evaluate(const struct lp_scope *scope, const struct lp_expression *expression,
				 struct lp_object *ret)
{
	const struct lp_term *from, *to;
	const struct lp_type *type;
	struct lp_object position;

	switch (expression->kind) {
	case LP_EXPRESSION_NAME:
		return evaluate_name(scope, expression, ret);
	case LP_EXPRESSION_RETVAL:
		return evaluate_result(scope, expression->column, ret);
	case LP_EXPRESSION_DURATION:
	case LP_EXPRESSION_PID:
	case LP_EXPRESSION_TID:
	case LP_EXPRESSION_GOID:
	case LP_EXPRESSION_CALLER:
	case LP_EXPRESSION_WITHIN:
		return lp_evaluate_context(scope, expression, ret);
	case LP_EXPRESSION_CHOICE:
		return evaluate_choice(scope, expression, ret);
	case LP_EXPRESSION_SLICE:
		LP_TRY(lp_scope_evaluate(scope, expression->left, ret));
		LP_TRY(evaluate_bound(scope, expression->right->left, &from));
		LP_TRY(evaluate_bound(scope, expression->right->right, &to));
		return lp_apply_slice(scope->arena, expression, ret, from, to);
	case LP_EXPRESSION_CAST:
		LP_TRY(lp_scope_find_type(scope, expression->name, expression->column, &type));
		LP_TRY(lp_scope_evaluate(scope, expression->left, ret));
		return lp_apply_cast(scope->arena, expression, type, ret);
	case LP_EXPRESSION_SIZE:
		return evaluate_size(scope, expression, ret);
	case LP_EXPRESSION_LENGTH:
		LP_TRY(lp_scope_evaluate(scope, expression->left, ret));
		return lp_apply_length(scope->arena, expression, ret);
	case LP_EXPRESSION_MACRO_CALL:
		return lp_error_hint(
			lp_error_at(LP_NOT_FOUND, expression->column,
				    "a probe cannot call a function, and no macro '%s' takes these arguments here",
				    expression->name),
			"a program has its macros if it was built with -g3");
	case LP_EXPRESSION_ENTRY:
		return evaluate_entry(scope, expression, ret);
	case LP_EXPRESSION_INTEGER:
		*ret = lp_object_of_word(scope->arena,
					 lp_type_integer(expression->integer.size, expression->integer.is_signed),
					 lp_term_constant(scope->arena, expression->integer.bits));
		return NULL;
	case LP_EXPRESSION_MEMBER:
	case LP_EXPRESSION_ARROW:
		return evaluate_member(scope, expression, ret);
	case LP_EXPRESSION_INDEX:
		LP_TRY(lp_scope_evaluate(scope, expression->left, ret));
		if (expression->right->kind == LP_EXPRESSION_STRING)
			return lp_apply_index(scope->arena, expression, ret, NULL);
		LP_TRY(lp_scope_evaluate(scope, expression->right, &position));
		return lp_apply_index(scope->arena, expression, ret, &position);
	case LP_EXPRESSION_DEREFERENCE:
		LP_TRY(evaluate(scope, expression->left, ret));
		lp_withhold_misplaced(scope, expression->left->kind == LP_EXPRESSION_NAME, ret);
		return lp_apply_dereference(scope->arena, expression, ret);
	case LP_EXPRESSION_ADDRESS:
		return evaluate_place(scope, expression->left, ret) ?: lp_apply_address(scope->arena, expression, ret);
	case LP_EXPRESSION_UNARY:
		return lp_scope_evaluate(scope, expression->left, ret) ?: lp_apply_unary(scope->arena, expression, ret);
	case LP_EXPRESSION_BINARY:
		return evaluate_binary(scope, expression, ret);
	case LP_EXPRESSION_FLOAT:
		*ret = float_constant(scope->arena, expression);
		return NULL;
	default:
		return misplaced_string(expression);
	}
}

/* Macros are read only for an expression that means nothing without them. */
static struct lp_error *evaluate_expanded(const struct lp_scope *scope, const struct lp_expression *expression,
					  const char *text, struct lp_object *ret)
{
	const struct lp_expression *expanded;
	struct lp_error *err = lp_parse_condition(text, &(size_t){ 0 }, scope->arena, &expanded);

	if (!err && expanded->kind == LP_EXPRESSION_STRING)
		*ret = lp_object_of_text(scope->arena, expanded->string);
	else if (!err)
		err = lp_scope_evaluate(scope, expanded, ret);
	if (err)
		err->column = expression->column;
	return lp_error_hint(err, "with its macros, '%s' is '%s'", expression->text, text);
}

static struct lp_error *evaluate_place(const struct lp_scope *scope, const struct lp_expression *expression,
				       struct lp_object *ret)
{
	struct lp_scope inner = *scope;

	/* The sides of && and || expand for themselves: `steps` joins them afresh, so the whole has no text. */
	inner.is_in_expression |= expression->kind != LP_EXPRESSION_BINARY || expression->op < LP_OP_AND;

	LP_SCOPED(lp_error) *err = evaluate(&inner, expression, ret);
	bool may_expand = err && err->cause == LP_NOT_FOUND && inner.is_in_expression && !scope->is_in_expression;
	const char *expanded = may_expand ? lp_expand_macros(scope, expression->text) : NULL;

	if (err)
		return expanded ? evaluate_expanded(&inner, expression, expanded, ret) : LP_TAKE(err);
	*ret = lp_object_referent(scope->arena, ret);
	return NULL;
}

struct lp_error *lp_scope_evaluate(const struct lp_scope *scope, const struct lp_expression *expression,
				   struct lp_object *ret)
{
	LP_TRY(evaluate_place(scope, expression, ret));
	lp_withhold_misplaced(scope, expression->kind == LP_EXPRESSION_NAME, ret);
	return NULL;
}

struct lp_error *lp_scope_evaluate_condition(const struct lp_scope *scope, const struct lp_expression *condition,
					     const struct lp_term **ret)
{
	struct lp_object object;

	return lp_scope_evaluate(scope, condition, &object) ?: lp_apply_truth(scope->arena, condition, &object, ret);
}
