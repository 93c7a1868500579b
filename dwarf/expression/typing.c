/* Operators applied to objects, with the types that C gives them. */
#include "apply.h"

#include "internal/dwarf/contents.h"

/* A scalar after C's promotions: an int or a long, signed or not, a pointer, a float or a double. */
struct operand {
	const struct lp_type *type;
	const struct lp_term *word; /* extended by the type's sign; a float's own bits */
	const struct lp_expression *source;
};

/* The term for each operator. UNKNOWN where C has none for floats; > and >= swap their operands. */
static const struct {
	enum lp_term_kind of_signed, of_unsigned, of_reals;
} terms[] = {
	[LP_OP_MULTIPLY] = { LP_TERM_MULTIPLY, LP_TERM_MULTIPLY, LP_TERM_REAL_MULTIPLY },
	[LP_OP_DIVIDE] = { LP_TERM_DIVIDE_SIGNED, LP_TERM_DIVIDE_UNSIGNED, LP_TERM_REAL_DIVIDE },
	[LP_OP_REMAINDER] = { LP_TERM_REMAINDER_SIGNED, LP_TERM_REMAINDER_UNSIGNED, LP_TERM_UNKNOWN },
	[LP_OP_ADD] = { LP_TERM_ADD, LP_TERM_ADD, LP_TERM_REAL_ADD },
	[LP_OP_SUBTRACT] = { LP_TERM_SUBTRACT, LP_TERM_SUBTRACT, LP_TERM_REAL_SUBTRACT },
	[LP_OP_SHIFT_LEFT] = { LP_TERM_SHIFT_LEFT, LP_TERM_SHIFT_LEFT, LP_TERM_UNKNOWN },
	[LP_OP_SHIFT_RIGHT] = { LP_TERM_SHIFT_RIGHT_SIGNED, LP_TERM_SHIFT_RIGHT_UNSIGNED, LP_TERM_UNKNOWN },
	[LP_OP_LESS] = { LP_TERM_LESS_SIGNED, LP_TERM_LESS_UNSIGNED, LP_TERM_REAL_LESS },
	[LP_OP_LESS_EQUAL] = { LP_TERM_LESS_EQUAL_SIGNED, LP_TERM_LESS_EQUAL_UNSIGNED, LP_TERM_REAL_LESS_EQUAL },
	[LP_OP_GREATER] = { LP_TERM_LESS_SIGNED, LP_TERM_LESS_UNSIGNED, LP_TERM_REAL_LESS },
	[LP_OP_GREATER_EQUAL] = { LP_TERM_LESS_EQUAL_SIGNED, LP_TERM_LESS_EQUAL_UNSIGNED, LP_TERM_REAL_LESS_EQUAL },
	[LP_OP_EQUAL] = { LP_TERM_EQUAL, LP_TERM_EQUAL, LP_TERM_REAL_EQUAL },
	[LP_OP_BIT_AND] = { LP_TERM_BIT_AND, LP_TERM_BIT_AND, LP_TERM_UNKNOWN },
	[LP_OP_BIT_XOR] = { LP_TERM_BIT_XOR, LP_TERM_BIT_XOR, LP_TERM_UNKNOWN },
	[LP_OP_BIT_OR] = { LP_TERM_BIT_OR, LP_TERM_BIT_OR, LP_TERM_UNKNOWN },
};

static bool is_float(const struct operand *operand)
{
	return operand->type->kind == LP_TYPE_FLOAT;
}

static bool is_pointer(const struct operand *operand)
{
	return operand->type->kind == LP_TYPE_POINTER;
}

static struct lp_error *promote(struct lp_arena *arena, const struct lp_object *object,
				const struct lp_expression *source, struct operand *ret)
{
	const struct lp_type *type = object->type;
	struct lp_string_place string;

	*ret = (struct operand){ type, lp_object_word(arena, object), source };
	if (type->kind == LP_TYPE_STRUCT)
		return lp_error_hint(lp_error_at(LP_SYNTAX, source->column, "'%s' is not a number: its type is %s",
						 source->text, type->name),
				     lp_object_string(arena, object, &string)
					     ? "compare it with a string in double quotes"
					     : "name one of its members");
	if (type->kind == LP_TYPE_ARRAY) {
		ret->type = lp_type_pointer_to(arena, type->target);
		ret->word = lp_object_address(arena, object);
	} else if (type->kind == LP_TYPE_OPAQUE || type->size > sizeof(uint64_t)) {
		ret->type = lp_type_integer(8, true);
		if (ret->word->kind != LP_TERM_UNKNOWN)
			ret->word = lp_term_unknown(arena, "no arithmetic for its type");
	} else if (lp_type_is_integer(type)) {
		uint64_t bits = object->bit_size ?: type->size * 8;

		ret->type = lp_type_integer(bits > 32 ? 8 : 4, bits < 32 || type->is_signed);
	}
	return NULL;
}

static struct lp_error *misapplied(const struct lp_expression *operation, const struct operand *operand)
{
	return lp_error_at(LP_SYNTAX, operation->column, "'%s' does not apply to '%s', whose type is %s",
			   lp_operator_text(operation->op), operand->source->text, operand->type->name);
}

static const struct lp_term *wrap(struct lp_arena *arena, const struct lp_type *type, const struct lp_term *word)
{
	return lp_term_extend(arena, word, type->size * 8, type->is_signed);
}

/* C's usual arithmetic conversions. */
static const struct lp_type *common_type(const struct operand *a, const struct operand *b)
{
	if (is_float(a) != is_float(b))
		return is_float(a) ? a->type : b->type;
	if (is_pointer(a) || is_pointer(b))
		return lp_type_integer(8, false);
	if (a->type->size != b->type->size)
		return a->type->size > b->type->size ? a->type : b->type;
	return a->type->is_signed ? b->type : a->type;
}

/* The operand in a common type. Terms compute on doubles, so that is how a float comes back. */
static const struct lp_term *convert(struct lp_arena *arena, const struct operand *operand, const struct lp_type *type)
{
	const struct lp_term *word = operand->word;

	if (type->kind != LP_TYPE_FLOAT)
		return type == operand->type ? word : wrap(arena, type, word);
	if (is_float(operand))
		return operand->type->size == 4 ? lp_term_unary(arena, LP_TERM_REAL_FROM_SINGLE, word) : word;
	word = lp_term_unary(arena, operand->type->is_signed ? LP_TERM_REAL_FROM_SIGNED : LP_TERM_REAL_FROM_UNSIGNED,
			     word);
	if (type->size == 4)
		word = lp_term_unary(arena, LP_TERM_REAL_FROM_SINGLE,
				     lp_term_unary(arena, LP_TERM_REAL_TO_SINGLE, word));
	return word;
}

/* A term that is 0 just when the operand is. */
static const struct lp_term *truth_of(struct lp_arena *arena, const struct operand *operand)
{
	if (!is_float(operand))
		return operand->word;
	return lp_term_extend(arena, operand->word, operand->type->size * 8 - 1, false); /* -0.0 is false too */
}

static struct lp_object boolean(struct lp_arena *arena, const struct lp_term *term, bool is_negated)
{
	return lp_object_of_word(arena, lp_type_bool(),
				 is_negated ? lp_term_with(arena, LP_TERM_EQUAL, term, 0) : term);
}

struct lp_error *lp_apply_unary(struct lp_arena *arena, const struct lp_expression *operation, struct lp_object *ret)
{
	struct operand a;
	const struct lp_term *word;

	if (operation->op == LP_OP_NOT) {
		LP_TRY(lp_apply_truth(arena, operation->left, ret, &word));
		*ret = boolean(arena, word, true);
		return NULL;
	}
	LP_TRY(promote(arena, ret, operation->left, &a));
	if (is_pointer(&a) || (is_float(&a) && operation->op == LP_OP_COMPLEMENT))
		return misapplied(operation, &a);
	if (is_float(&a))
		word = lp_term_with(arena, LP_TERM_BIT_XOR, a.word, 1ULL << (a.type->size * 8 - 1));
	else if (operation->op == LP_OP_NEGATE)
		word = wrap(arena, a.type, lp_term_with(arena, LP_TERM_MULTIPLY, a.word, -1));
	else
		word = wrap(arena, a.type, lp_term_with(arena, LP_TERM_BIT_XOR, a.word, -1));
	*ret = lp_object_of_word(arena, a.type, word);
	return NULL;
}

/* Beside a string, bytes of any sign are text. */
static bool find_string(struct lp_arena *arena, const struct lp_object *object, struct lp_string_place *ret)
{
	const struct lp_type *type = object->type;
	struct lp_object text = *object;

	if ((type->kind == LP_TYPE_POINTER || type->kind == LP_TYPE_ARRAY) && type->target->kind == LP_TYPE_INTEGER &&
	    type->target->size == 1) {
		struct lp_type *of_chars = lp_arena_copy(arena, type, sizeof(*type));

		of_chars->target = lp_type_char();
		text.type = of_chars;
	}
	lp_object_make_text(arena, &text);
	return lp_object_string(arena, &text, ret);
}

struct lp_error *lp_apply_match(struct lp_arena *arena, const struct lp_expression *source,
				const struct lp_object *object, const struct lp_expression *string, bool is_glob,
				const struct lp_term **ret)
{
	struct lp_string_place place;

	if (!find_string(arena, object, &place))
		return lp_error_hint(lp_error_at(LP_SYNTAX, source->column, "'%s' is not a string: its type is %s",
						 source->text, object->type->name),
				     "a character goes in single quotes, and an enumerator in none");
	*ret = lp_term_new(arena, (struct lp_term){ .kind = is_glob ? LP_TERM_STRING_GLOB : LP_TERM_STRING_EQUAL,
						    .a = place.address,
						    .b = place.length,
						    .size = place.capacity,
						    .text = string->string });
	return NULL;
}

/* A pointer plus or minus a number, or minus a pointer. */
static struct lp_error *step_pointer(struct lp_arena *arena, const struct lp_expression *operation,
				     const struct operand *a, const struct operand *b, struct lp_object *ret)
{
	const struct operand *pointer = is_pointer(a) ? a : b, *other = is_pointer(a) ? b : a;
	const struct lp_type *target = pointer->type->target;
	uint64_t stride =
		lp_type_size(target) ?: target->kind == LP_TYPE_OPAQUE; /* void counts in bytes, as in GNU C */
	const struct lp_term *word;

	if (operation->op == LP_OP_ADD ? is_pointer(other) : pointer != a)
		return misapplied(operation, b);
	if (!stride)
		return lp_error_at(LP_UNAVAILABLE, operation->column,
				   "'%s' cannot be stepped: the size of %s is not known", pointer->source->text,
				   target->name);
	if (is_pointer(other)) {
		word = lp_term_binary(arena, LP_TERM_SUBTRACT, a->word, b->word);
		word = lp_term_with(arena, LP_TERM_DIVIDE_SIGNED, word, stride);
		*ret = lp_object_of_word(arena, lp_type_integer(8, true), word);
		return NULL;
	}
	word = lp_term_with(arena, LP_TERM_MULTIPLY, other->word, operation->op == LP_OP_ADD ? stride : -stride);
	*ret = lp_object_of_word(arena, pointer->type, lp_term_binary(arena, LP_TERM_ADD, pointer->word, word));
	return NULL;
}

static struct lp_error *apply(struct lp_arena *arena, const struct lp_expression *operation, const struct operand *a,
			      const struct operand *b, struct lp_object *ret)
{
	enum lp_operator op = operation->op == LP_OP_NOT_EQUAL ? LP_OP_EQUAL : operation->op;
	bool is_shift = op == LP_OP_SHIFT_LEFT || op == LP_OP_SHIFT_RIGHT;
	const struct lp_type *type = common_type(a, is_shift && !is_float(b) ? a : b);
	enum lp_term_kind kind = type->kind == LP_TYPE_FLOAT ? terms[op].of_reals
				 : type->is_signed	     ? terms[op].of_signed
							     : terms[op].of_unsigned;

	if (kind == LP_TERM_UNKNOWN)
		return misapplied(operation, is_float(a) ? a : b);

	const struct lp_term *x = convert(arena, a, type), *y = is_shift ? b->word : convert(arena, b, type);
	bool swap = op == LP_OP_GREATER || op == LP_OP_GREATER_EQUAL;
	const struct lp_term *word = lp_term_binary(arena, kind, swap ? y : x, swap ? x : y);

	if (lp_operator_is_comparison(op))
		*ret = boolean(arena, word, operation->op == LP_OP_NOT_EQUAL);
	else if (type->kind != LP_TYPE_FLOAT)
		*ret = lp_object_of_word(arena, type, wrap(arena, type, word));
	else
		*ret = lp_object_of_word(arena, type,
					 type->size == 4 ? lp_term_unary(arena, LP_TERM_REAL_TO_SINGLE, word) : word);
	return NULL;
}

struct lp_error *lp_apply_binary(struct lp_arena *arena, const struct lp_expression *operation, struct lp_object *ret,
				 const struct lp_object *right)
{
	struct operand a, b;

	if (ret->type->kind == LP_TYPE_ARRAY && right->type->kind == LP_TYPE_ARRAY)
		return lp_error_hint(lp_error_at(LP_SYNTAX, operation->column, "this would only compare two addresses"),
				     "compare elements, or compare a string with one in double quotes");
	LP_TRY(promote(arena, ret, operation->left, &a));
	LP_TRY(promote(arena, right, operation->right, &b));
	if (is_pointer(&a) || is_pointer(&b)) {
		if (is_float(&a) || is_float(&b))
			return misapplied(operation, is_pointer(&a) ? &a : &b);
		if (operation->op == LP_OP_ADD || operation->op == LP_OP_SUBTRACT)
			return step_pointer(arena, operation, &a, &b, ret);
	}
	return apply(arena, operation, &a, &b, ret);
}

/* The operand in that type, as its own bits. */
static const struct lp_term *stored_as(struct lp_arena *arena, const struct operand *operand,
				       const struct lp_type *type)
{
	const struct lp_term *word = operand->word;

	if (type->kind == LP_TYPE_BOOL)
		return lp_term_with(arena, LP_TERM_NOT_EQUAL, truth_of(arena, operand), 0);
	if (type->kind == LP_TYPE_FLOAT) {
		word = convert(arena, operand, type);
		return type->size == 4 ? lp_term_unary(arena, LP_TERM_REAL_TO_SINGLE, word) : word;
	}
	if (is_float(operand))
		word = lp_term_unary(arena, LP_TERM_REAL_TO_SIGNED, convert(arena, operand, lp_type_float(8)));
	return wrap(arena, type, word);
}

/* Adds where a base lies in a class. A virtual one has no fixed place. */
static bool find_base(const struct lp_type *derived, const struct lp_type *base, unsigned int depth, uint64_t *offset)
{
	enum { MAX_DEPTH = 8 };
	const struct lp_members *members = lp_type_members(derived);
	const char *name = lp_type_members(base)->struct_name;

	for (size_t i = 0; name && depth < MAX_DEPTH && i < members->count; i++) {
		const struct lp_member *member = &members->items[i];

		if (!member->name && !member->vtable_distance &&
		    (strcmp(lp_type_members(member->type)->struct_name ?: "", name) == 0 ||
		     find_base(member->type, base, depth + 1, offset))) {
			*offset += member->bit_offset / 8;
			return true;
		}
	}
	return false;
}

struct lp_error *lp_apply_cast(struct lp_arena *arena, const struct lp_expression *cast, const struct lp_type *type,
			       struct lp_object *ret)
{
	struct operand operand;

	if (!lp_type_is_integer(type) && type->kind != LP_TYPE_FLOAT && type->kind != LP_TYPE_POINTER)
		return lp_error_hint(lp_error_at(LP_SYNTAX, cast->column,
						 "a cast gives a number or a pointer, and not %s", type->name),
				     "what a pointer leads to is *(%s *)POINTER", cast->name);
	if (type->size > sizeof(uint64_t))
		return lp_error_at(LP_UNSUPPORTED, cast->column, "there is no arithmetic for %s", type->name);
	lp_object_smart_pointer(arena, ret, ret);
	LP_TRY(promote(arena, ret, cast->left, &operand));
	if (type->kind == LP_TYPE_POINTER ? is_float(&operand) : type->kind == LP_TYPE_FLOAT && is_pointer(&operand))
		return lp_error_at(LP_SYNTAX, cast->column, "'%s' is %s, which cannot be cast to %s", cast->left->text,
				   ret->type->name, type->name);

	const struct lp_term *word = stored_as(arena, &operand, type);

	/* Between a C++ class and its base, the pointer moves to the other's start. */
	if (type->kind == LP_TYPE_POINTER && is_pointer(&operand)) {
		uint64_t offset = 0;

		if (find_base(type->target, operand.type->target, 0, &offset))
			offset = -offset;
		else
			find_base(operand.type->target, type->target, 0, &offset);
		if (offset)
			word = lp_term_select(arena, word, lp_term_with(arena, LP_TERM_ADD, word, offset), word);
	}
	*ret = lp_object_of_word(arena, type, word);
	return NULL;
}

struct lp_error *lp_apply_choice(struct lp_arena *arena, const struct lp_expression *choice, const struct lp_term *test,
				 struct lp_object *ret, const struct lp_object *otherwise)
{
	const struct lp_type *type = ret->type;
	bool is_one_type = strcmp(type->name, otherwise->type->name) == 0;
	struct operand a, b;

	if (is_one_type && type->kind == LP_TYPE_STRUCT) {
		*ret = lp_object_at(arena, type,
				    lp_term_select(arena, test, lp_object_address(arena, ret),
						   lp_object_address(arena, otherwise)));
		return NULL;
	}
	LP_TRY(promote(arena, ret, choice->right->left, &a));
	LP_TRY(promote(arena, otherwise, choice->right->right, &b));
	if (is_pointer(&a) || is_pointer(&b))
		type = is_pointer(&a) ? a.type : b.type;
	else if (!is_one_type || !lp_type_is_integer(type) || type->size > sizeof(uint64_t))
		type = common_type(&a, &b);
	*ret = lp_object_of_word(arena, type,
				 lp_term_select(arena, test, stored_as(arena, &a, type), stored_as(arena, &b, type)));
	return NULL;
}

void lp_object_open_nullable(struct lp_arena *arena, struct lp_object *object)
{
	struct lp_contents contents;

	if (object->type->kind != LP_TYPE_STRUCT || !lp_contents_of(arena, object, &contents))
		return;
	if (contents.is_present)
		*object = lp_object_of_word(arena, lp_type_word(), contents.is_present);
	else if (contents.kind == LP_SHAPE_POINTER)
		*object = contents.first;
}

struct lp_error *lp_apply_truth(struct lp_arena *arena, const struct lp_expression *source,
				const struct lp_object *object, const struct lp_term **ret)
{
	struct operand operand;
	struct lp_object subject = *object;

	lp_object_open_nullable(arena, &subject);
	LP_TRY(promote(arena, &subject, source, &operand));
	*ret = truth_of(arena, &operand);
	return NULL;
}
