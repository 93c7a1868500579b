/* From an object to the recipe for its value. */
#include "internal/dwarf/recipe.h"

#include "internal/dwarf/contents.h"

enum {
	MAX_COUNTED_ELEMENTS = 64, /* of an array whose length is known only at the hit: all are fetched */
	MAX_UNROLLED_ELEMENTS = 8, /* of an array in a walk */
};

struct recipe_builder {
	struct lp_arena *arena;
	const struct lp_detail *detail;
	unsigned int budget; /* of recipes */
};

static struct lp_recipe build(struct recipe_builder *builder, const struct lp_object *object, unsigned int depth);

static struct lp_recipe unavailable(struct recipe_builder *builder, const char *reason)
{
	return (struct lp_recipe){ .kind = LP_VALUE_UNSIGNED, .term = lp_term_unknown(builder->arena, reason) };
}

static struct lp_recipe number(struct recipe_builder *builder, const struct lp_object *object, enum lp_value_kind kind)
{
	return (struct lp_recipe){ .kind = kind,
				   .is_signed = object->type->is_signed,
				   .is_hex = object->type->is_hex,
				   .is_function = kind == LP_VALUE_POINTER && object->type->target->is_function,
				   .is_return_address = kind == LP_VALUE_POINTER && object->type->target->follows_call,
				   .size = LP_MIN(object->type->size, sizeof(uint64_t)),
				   .term = lp_object_word(builder->arena, object),
				   .enumerators = object->type->enumerators,
				   .enumerator_count = kind == LP_VALUE_ENUM ? object->type->count : 0 };
}

/* As the x87 would hold it, whose exponent is the same: its fraction is shorter, and has the leading 1 in it. */
static struct lp_recipe quad(struct recipe_builder *builder, const struct lp_object *object)
{
	enum { FRACTION_BITS_OF_HIGH = 48 };
	struct lp_arena *arena = builder->arena;
	struct lp_object low = lp_object_part(object, lp_type_integer(8, false), 0);
	struct lp_object high = lp_object_part(object, lp_type_integer(8, false), 64);
	struct lp_recipe recipe = number(builder, &high, LP_VALUE_FLOAT);
	const struct lp_term *fraction = lp_term_binary(
		arena, LP_TERM_BIT_OR, lp_term_with(arena, LP_TERM_SHIFT_LEFT, recipe.term, 63 - FRACTION_BITS_OF_HIGH),
		lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, lp_object_word(arena, &low),
			     FRACTION_BITS_OF_HIGH + 1));

	recipe.extra = lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, recipe.term, FRACTION_BITS_OF_HIGH);
	recipe.term = lp_term_with(arena, LP_TERM_BIT_OR, fraction, UINT64_C(1) << 63);
	return recipe;
}

static struct lp_recipe long_double(struct recipe_builder *builder, const struct lp_object *object)
{
	if (object->type->is_quad)
		return quad(builder, object);

	struct lp_object mantissa = lp_object_part(object, lp_type_integer(8, false), 0);
	struct lp_object exponent = lp_object_part(object, lp_type_integer(2, false), 64);
	struct lp_recipe recipe = number(builder, &mantissa, LP_VALUE_FLOAT);

	recipe.extra = lp_object_word(builder->arena, &exponent);
	return recipe;
}

static struct lp_recipe integer(struct recipe_builder *builder, const struct lp_object *object)
{
	enum lp_value_kind kind = object->type->is_signed ? LP_VALUE_SIGNED : LP_VALUE_UNSIGNED;

	if (object->type->size != 2 * sizeof(uint64_t) || object->bit_size)
		return number(builder, object, kind);

	const struct lp_type *half = lp_type_integer(sizeof(uint64_t), object->type->is_signed);
	struct lp_object low = lp_object_part(object, half, 0), high = lp_object_part(object, half, 64);
	struct lp_recipe recipe = number(builder, &low, kind);

	recipe.extra = lp_object_word(builder->arena, &high);
	if (recipe.extra->kind == LP_TERM_UNKNOWN)
		recipe.term = recipe.extra;
	return recipe;
}

static struct lp_recipe elements(struct recipe_builder *builder, const struct lp_object *object, uint64_t count,
				 unsigned int depth)
{
	struct lp_recipe recipe = { .kind = LP_VALUE_ARRAY };
	size_t most = LP_MIN(count, LP_MIN(builder->detail->elements, builder->budget));

	recipe.items = LP_ARENA_ARRAY(builder->arena, struct lp_recipe, most);
	for (; recipe.count < most && builder->budget; recipe.count++) {
		struct lp_object element =
			lp_object_element(builder->arena, object, lp_term_constant(builder->arena, recipe.count));

		recipe.items[recipe.count] = build(builder, &element, depth + 1);
	}
	recipe.is_cut = recipe.count < count;
	return recipe;
}

static struct lp_recipe array(struct recipe_builder *builder, const struct lp_object *object, unsigned int depth)
{
	if (object->type->size)
		return elements(builder, object, object->type->count, depth);
	if (object->count && object->count->kind == LP_TERM_CONSTANT)
		return elements(builder, object, object->count->number, depth);
	if (object->count) {
		struct lp_recipe recipe = elements(builder, object, MAX_COUNTED_ELEMENTS, depth);

		recipe.extra = object->count;
		return recipe;
	}

	/* Its length is not in its type, so it shows as what it decays to. */
	return (struct lp_recipe){ .kind = LP_VALUE_POINTER,
				   .size = sizeof(uint64_t),
				   .term = lp_object_address(builder->arena, object) };
}

static struct lp_recipe string(struct recipe_builder *builder, const struct lp_object *object,
			       const struct lp_string_place *place, unsigned int depth)
{
	struct lp_recipe recipe = {
		.kind = LP_VALUE_STRING, .size = place->capacity, .term = place->address, .extra = place->length
	};

	if (place->address->kind != LP_TERM_UNKNOWN || place->length)
		return recipe;

	/* Its characters may be in registers, or be constants. */
	const struct lp_piece *piece = object->pieces;
	uint64_t count = piece->kind == LP_PIECE_POINTER ? piece->pointee->type->size : place->capacity;

	if (!count || piece->kind == LP_PIECE_MEMORY)
		return recipe;
	recipe = elements(builder, object, count, depth);
	recipe.kind = LP_VALUE_STRING;
	return recipe;
}

static struct lp_recipe of_fields(struct recipe_builder *builder, enum lp_value_kind kind,
				  const struct lp_parts *fields, unsigned int depth)
{
	struct lp_recipe recipe = { .kind = kind,
				    .items = LP_ARENA_ARRAY(builder->arena, struct lp_recipe,
							    LP_MIN(fields->count, builder->budget)) };

	for (; recipe.count < fields->count && builder->budget; recipe.count++) {
		const struct lp_part *field = &fields->items[recipe.count];
		struct lp_recipe *item = &recipe.items[recipe.count];

		*item = build(builder, &field->object, depth + 1);
		item->name = field->name;
		item->when = field->when;
	}
	recipe.is_cut = recipe.count < fields->count;
	return recipe;
}

static struct lp_recipe structure(struct recipe_builder *builder, const struct lp_object *object, unsigned int depth)
{
	LP_SCOPED_FREE struct lp_parts fields = { 0 };
	const struct lp_members *members = lp_type_members(object->type);

	if (!members->count && !lp_type_size(object->type) && members->is_passed_in_memory)
		return unavailable(builder, "its type is only declared");

	bool is_whole = lp_object_list_members(builder->arena, object, &fields);
	struct lp_recipe recipe = of_fields(builder, LP_VALUE_STRUCT, &fields, depth);

	recipe.is_cut |= !is_whole;
	return recipe;
}

static struct lp_recipe choice(struct recipe_builder *builder, const struct lp_term *selector,
			       const struct lp_object *items, size_t count, unsigned int depth)
{
	struct lp_recipe recipe = { .kind = LP_VALUE_NOTHING,
				    .term = selector,
				    .items = LP_ARENA_ARRAY(builder->arena, struct lp_recipe, count),
				    .count = count };

	for (size_t i = 0; i < count; i++)
		recipe.items[i] = build(builder, &items[i], depth + 1);
	return recipe;
}

/* As much as can be had without a walk. */
static struct lp_recipe of_contents(struct recipe_builder *builder, const struct lp_contents *contents,
				    unsigned int depth)
{
	LP_SCOPED_FREE struct lp_parts fields = { 0 };

	if (contents->kind == LP_SHAPE_CHOICE)
		return choice(builder, contents->selector, contents->items, contents->item_count, depth);
	if (contents->kind == LP_SHAPE_POINTER)
		return number(builder, &contents->first, LP_VALUE_POINTER);
	if (contents->kind == LP_SHAPE_DYNAMIC)
		return structure(builder, &contents->object, depth);
	if (contents->kind == LP_SHAPE_TUPLE) {
		for (size_t i = 0; i < contents->item_count; i++)
			LP_PUSH(&fields, { .object = contents->items[i] });
		return of_fields(builder, LP_VALUE_ARRAY, &fields, depth);
	}
	if (contents->kind != LP_SHAPE_SEQUENCE || !contents->first.type)
		return unavailable(builder, contents->count && contents->count->kind == LP_TERM_UNKNOWN
						    ? contents->count->text
						    : LP_NEEDS_BPF);
	if (contents->first.type->kind == LP_TYPE_ARRAY)
		return build(builder, &contents->first, depth);

	struct lp_object all = lp_object_pointee(builder->arena, &contents->first);

	all.type = lp_type_array_of(builder->arena, all.type, 0);
	all.count = lp_object_length(builder->arena, &contents->object);
	return contents->is_present ? choice(builder, contents->is_present, &all, 1, depth)
				    : build(builder, &all, depth);
}

static bool is_known(const struct lp_term *term)
{
	return !term || term->kind != LP_TERM_UNKNOWN;
}

static bool is_followed(const struct recipe_builder *builder, const struct lp_object *pointer)
{
	const struct lp_type *target = pointer->type->target;

	return builder->detail->limits.pointers && target->kind != LP_TYPE_OPAQUE && target->kind != LP_TYPE_CHAR &&
	       lp_type_size(target) && is_known(lp_object_word(builder->arena, pointer));
}

static bool contents_need_walk(const struct recipe_builder *builder, const struct lp_contents *contents)
{
	switch (contents->kind) {
	case LP_SHAPE_POINTER:
		return is_followed(builder, &contents->first);
	case LP_SHAPE_DYNAMIC:
		return is_known(contents->selector) &&
		       (lp_type_dynamic_types(contents->object.type)->count || contents->is_present);
	case LP_SHAPE_TUPLE:
	case LP_SHAPE_CHOICE:
		return false;
	default:
		return is_known(contents->count) && is_known(contents->storage) && is_known(contents->links.first) &&
		       (!contents->first.type || contents->first.type->kind != LP_TYPE_ARRAY);
	}
}

static bool needs_walk(const struct recipe_builder *builder, const struct lp_object *object)
{
	const struct lp_detail *detail = builder->detail;
	const struct lp_type *type = object->type;

	if (type->kind == LP_TYPE_POINTER || type->kind == LP_TYPE_REFERENCE)
		return type->target->is_wide_character ? is_known(lp_object_word(builder->arena, object))
						       : is_followed(builder, object);
	if (type->kind != LP_TYPE_ARRAY || !is_known(lp_object_address(builder->arena, object)))
		return false;
	if (!type->size)
		return object->count && is_known(object->count) && lp_type_size(type->target) && !type->has_descriptor;
	if (type->target->is_wide_character || (detail->walking == LP_IN_WALK && type->count > MAX_UNROLLED_ELEMENTS))
		return true;
	return detail->limits.elements && type->count > LP_MIN(detail->limits.elements, detail->elements);
}

/* A library's string is walked when more room was asked for than a block gives it. */
static bool is_long_text(const struct recipe_builder *builder, const struct lp_object *object)
{
	struct lp_contents contents;

	return builder->detail->walking == LP_FOR_WALKS && builder->detail->limits.bytes > LP_DEFAULT_BYTES &&
	       lp_contents_of(builder->arena, object, &contents) && contents.kind == LP_SHAPE_TEXT &&
	       contents_need_walk(builder, &contents);
}

/* Inside a value, a reference is followed only to text: anything else might lead back to the value. */
static bool find_string(struct recipe_builder *builder, struct lp_object *object, unsigned int depth,
			struct lp_string_place *ret)
{
	struct lp_object text = *object;

	if (depth && !builder->detail->inner_strings && text.type->kind == LP_TYPE_POINTER)
		return false;
	if (text.type->kind == LP_TYPE_REFERENCE)
		text = lp_object_pointee(builder->arena, object);
	if (!lp_object_string(builder->arena, &text, ret))
		return false;
	*object = text;
	return true;
}

static struct lp_recipe of_type(struct recipe_builder *builder, const struct lp_object *object, unsigned int depth)
{
	switch (object->type->kind) {
	case LP_TYPE_INTEGER:
		return integer(builder, object);
	case LP_TYPE_CHAR:
		return number(builder, object, LP_VALUE_CHAR);
	case LP_TYPE_BOOL:
		return number(builder, object, LP_VALUE_BOOL);
	case LP_TYPE_ENUM:
		return number(builder, object, LP_VALUE_ENUM);
	case LP_TYPE_FLOAT:
		return object->type->size > sizeof(double) ? long_double(builder, object)
							   : number(builder, object, LP_VALUE_FLOAT);
	case LP_TYPE_POINTER:
	case LP_TYPE_REFERENCE:
		return number(builder, object, LP_VALUE_POINTER);
	case LP_TYPE_ARRAY:
		return array(builder, object, depth);
	case LP_TYPE_STRUCT:
		return structure(builder, object, depth);
	default:
		if (object->pieces->term && object->pieces->term->kind == LP_TERM_UNKNOWN)
			return unavailable(builder, object->pieces->term->text);
		return unavailable(builder, "of a type that cannot be shown, unless one is given, as in :u64");
	}
}

static struct lp_recipe build(struct recipe_builder *builder, const struct lp_object *object, unsigned int depth)
{
	struct lp_object text = *object;
	struct lp_string_place place;
	struct lp_contents contents;
	struct lp_recipe recipe = { 0 };

	builder->budget -= builder->budget > 0;
	if (depth >= LP_MAX_RECIPE_DEPTH - 1)
		return unavailable(builder, "nested too deeply");
	if (!depth && builder->detail->is_plain)
		return of_type(builder, object, depth);
	if (find_string(builder, &text, depth, &place) && !is_long_text(builder, object))
		return string(builder, &text, &place, depth);

	bool has_contents = lp_contents_of(builder->arena, object, &contents);
	bool is_walked = has_contents ? contents_need_walk(builder, &contents) : needs_walk(builder, object);

	if (!is_walked || builder->detail->walking == LP_WITHOUT_WALKS)
		recipe = has_contents ? of_contents(builder, &contents, depth) : of_type(builder, object, depth);
	if (is_walked)
		recipe.object = lp_arena_copy(builder->arena, object, sizeof(*object));
	return recipe;
}

struct lp_recipe lp_recipe_of(struct lp_arena *arena, const struct lp_object *object, const struct lp_detail *detail)
{
	struct recipe_builder builder = { arena, detail, detail->numbers };

	return build(&builder, object, 0);
}

static const char *reason_of(const struct lp_term *term)
{
	return term && term->kind == LP_TERM_UNKNOWN ? term->text : NULL;
}

const char *lp_recipe_unavailable(const struct lp_recipe *recipe)
{
	const char *reason = reason_of(recipe->term) ?: reason_of(recipe->extra) ?: reason_of(recipe->when);

	if (reason || recipe->is_walked)
		return reason;
	for (size_t i = recipe->count; i--;) {
		reason = lp_recipe_unavailable(&recipe->items[i]);
		if (!reason)
			break;
	}
	return reason;
}
