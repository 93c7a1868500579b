/* The walk that writes a whole value on a tape. Each type has one routine, so recursive types need nothing special. */
#include "labels.h"

enum {
	STEPS_PER_BYTE = 16,
	ENOUGH_INSTRUCTIONS = 150000,
	TEXTS_PER_TAPE = 16,  /* of the longest that is not cut */
	MAX_CASES = 4096,     /* of the types that a value may hold */
	MAX_INNER_CASES = 512 /* the same, inside such a value */
};

static const char bad_pointer[] = "NULL or unreadable pointer";

/* What a routine depends on, besides its type. */
struct circumstances {
	unsigned int pointers; /* that may still be followed */
	bool is_in_dynamic;
};

struct routine {
	struct lp_walk_label label;
	struct lp_object object;
	struct circumstances circumstances;
};

struct showing {
	struct lp_tape_writer writer; /* first, so that the rest can be found */
	struct lp_limits limits;
	struct lp_map routines;
	struct circumstances circumstances;
	const struct lp_term *depth;
};

struct listing {
	struct lp_visit visit; /* first, likewise */
	struct lp_walk_label cut;
};

static void show(struct showing *showing, const struct lp_object *object);
static void show_recipe(struct showing *showing, const struct lp_recipe *recipe);

static struct lp_recipe recipe_of(struct showing *showing, const struct lp_object *object, bool is_plain)
{
	struct lp_detail detail = { .elements = LP_DEFAULT_ELEMENTS,
				    .numbers = LP_MAX_RECIPE_ITEMS / 2,
				    .inner_strings = true,
				    .limits = showing->limits,
				    .walking = LP_IN_WALK,
				    .is_plain = is_plain };

	detail.limits.pointers = showing->circumstances.pointers;
	return lp_recipe_of(showing->writer.walk.arena, object, &detail);
}

static const struct lp_term *at_most(struct lp_arena *arena, const struct lp_term *count, uint64_t most)
{
	const struct lp_term *limit = lp_term_constant(arena, most);

	return lp_term_select(arena, lp_below(arena, count, limit), count, limit);
}

/* One unit more than the label's limit is copied, if it is there: that shows the reader that there is more. */
static void copy_units(struct showing *showing, struct lp_recipe label, const struct lp_term *address,
		       const struct lp_term *count)
{
	struct lp_walk *walk = &showing->writer.walk;
	struct lp_walk_instruction copy = { .operation = LP_WALK_COPY,
					    .token = lp_tape_token(&showing->writer, label) };

	lp_walk_emit(walk, copy,
		     lp_term_with(walk->arena, LP_TERM_MULTIPLY, at_most(walk->arena, count, label.extra->number + 1),
				  label.size),
		     address);
}

static void show_text(struct showing *showing, const struct lp_string_place *place, unsigned int unit)
{
	struct lp_walk *walk = &showing->writer.walk;
	struct lp_arena *arena = walk->arena;
	uint64_t most = LP_MIN(LP_MAX(showing->limits.bytes / TEXTS_PER_TAPE, 1), LP_WALK_MAX_COPY / unit - 2);
	struct lp_recipe label = { .kind = LP_VALUE_STRING,
				   .size = unit,
				   .extra = lp_term_constant(arena, most),
				   .is_terminated = !place->length };
	const struct lp_term *address = lp_walk_variable(walk, place->address), *count = place->length;

	if (!count && place->capacity)
		count = lp_term_constant(arena, place->capacity);
	if (count) {
		copy_units(showing, label, address, lp_walk_variable(walk, count));
	} else if (unit > 1) {
		count = lp_walk_variable(walk, lp_term_constant(arena, 0));
		LP_WALK_WHILE(walk, lp_both(arena, lp_at_most(arena, count, label.extra),
					    lp_term_load(arena, lp_indexed(arena, address, count, unit), unit)))
			lp_walk_add(walk, count, 1);
		copy_units(showing, label, address, count);
	} else {
		struct lp_walk_instruction copy = { .operation = LP_WALK_COPY_STRING,
						    .token = lp_tape_token(&showing->writer, label) };

		lp_walk_variable(walk,
				 lp_term_load(arena, address, 1)); /* a load waits for the page, unlike this copy */
		lp_walk_emit(walk, copy, lp_term_constant(arena, most + 2), address);
	}
}

static void show_items(struct showing *showing, const struct lp_recipe *recipe)
{
	struct lp_tape_writer *writer = &showing->writer;
	struct lp_attempt attempt;

	lp_tape_put_label(writer, (struct lp_recipe){ .kind = recipe->kind });
	lp_walk_begin_attempt(&writer->walk, &attempt, bad_pointer);
	LP_EACH(item, recipe) {
		LP_WALK_IF(&writer->walk, item->when ?: lp_term_constant(writer->walk.arena, true)) {
			if (item->name)
				lp_tape_put_label(writer, (struct lp_recipe){ LP_VALUE_UNSIGNED, .name = item->name });
			show_recipe(showing, item);
		}
	}
	lp_tape_put(writer, recipe->is_cut ? LP_TOKEN_CUT : LP_TOKEN_END);
	lp_walk_end_attempt(&writer->walk, lp_tape_put_broken);
}

static void show_choice(struct showing *showing, const struct lp_recipe *recipe)
{
	struct lp_walk *walk = &showing->writer.walk;
	const struct lp_term *choice = lp_walk_variable(walk, recipe->term);

	walk->attempt->reason = LP_UNSOUND;
	if (recipe->count > 1)
		lp_walk_check(walk, lp_at_most(walk->arena, choice, lp_term_constant(walk->arena, recipe->count)));
	LP_WALK_IF(walk, lp_is_zero(walk->arena, choice))
		lp_tape_put(&showing->writer, LP_TOKEN_NOTHING);
	for (size_t i = 0; i < recipe->count; i++)
		LP_WALK_IF(walk, recipe->count > 1 ? lp_term_with(walk->arena, LP_TERM_EQUAL, choice, i + 1) : choice)
			show_recipe(showing, &recipe->items[i]);
}

static void show_recipe(struct showing *showing, const struct lp_recipe *recipe)
{
	struct lp_walk *walk = &showing->writer.walk;
	struct lp_attempt attempt;

	if (recipe->object) {
		show(showing, recipe->object);
		return;
	}
	lp_walk_begin_attempt(walk, &attempt, bad_pointer);
	if (recipe->kind == LP_VALUE_ARRAY || recipe->kind == LP_VALUE_STRUCT)
		show_items(showing, recipe);
	else if (recipe->kind == LP_VALUE_NOTHING)
		show_choice(showing, recipe);
	else if (recipe->kind != LP_VALUE_STRING)
		lp_tape_put_number(&showing->writer, recipe);
	else if (recipe->term)
		show_text(showing, &(struct lp_string_place){ recipe->term, recipe->extra, recipe->size }, 1);
	else
		lp_tape_put_unavailable(walk, "not in memory");
	lp_walk_end_attempt(walk, lp_tape_put_unavailable);
}

static void show_entry(struct lp_walk *walk, const struct lp_object *key, const struct lp_object *element)
{
	struct showing *showing = (struct showing *)walk;
	const struct lp_term *depth = showing->depth;

	lp_walk_jump_if(walk, lp_term_with(walk->arena, LP_TERM_EQUAL, walk->visit->seen, showing->limits.elements),
			((struct listing *)walk->visit)->cut);
	showing->depth = lp_offset(walk->arena, depth, 1);
	if (key)
		show(showing, key);
	show(showing, element);
	showing->depth = depth;
}

static bool is_byte(const struct lp_type *type)
{
	return (type->kind == LP_TYPE_INTEGER || type->kind == LP_TYPE_CHAR) && type->size == 1;
}

/* Numbers that follow each other are copied at once. False for other elements. */
static bool show_run(struct showing *showing, const struct lp_contents *contents)
{
	struct lp_walk *walk = &showing->writer.walk;
	const struct lp_type *type = contents->element;

	if (!contents->first.type || contents->first.type->stride || contents->first.type->has_descriptor ||
	    (!lp_type_is_integer(type) && type->kind != LP_TYPE_FLOAT) || type->is_big_endian ||
	    type->size > sizeof(uint64_t) || (showing->limits.elements + 1) * type->size > LP_WALK_MAX_COPY)
		return false;

	struct lp_object first = lp_contents_element(walk->arena, contents, lp_term_constant(walk->arena, 0));
	struct lp_recipe number = recipe_of(showing, &first, true);

	number.term = lp_term_constant(walk->arena, 0);
	copy_units(showing,
		   (struct lp_recipe){ .kind = LP_VALUE_ARRAY,
				       .size = type->size,
				       .extra = lp_term_constant(walk->arena, showing->limits.elements),
				       .items = lp_arena_copy(walk->arena, &number, sizeof(number)),
				       .count = 1 },
		   lp_object_address(walk->arena, &first), walk->visit->count);
	return true;
}

static const struct lp_term *is_too_deep(struct showing *showing)
{
	struct lp_arena *arena = showing->writer.walk.arena;

	return lp_at_most(arena, lp_term_constant(arena, showing->limits.depth), showing->depth);
}

static void show_elements(struct showing *showing, const struct lp_contents *contents)
{
	struct lp_tape_writer *writer = &showing->writer;
	struct lp_walk *walk = &writer->walk;
	struct listing listing = { .visit = { show_entry, .contents = contents }, .cut = lp_walk_label(walk) };
	struct lp_walk_label done = lp_walk_label(walk);
	bool is_object = contents->key && !contents->has_repeated_keys &&
			 lp_type_string(walk->arena, contents->key, &(struct lp_string_place){ 0 });
	struct lp_attempt attempt;

	lp_tape_put_label(writer, (struct lp_recipe){ .kind = is_object ? LP_VALUE_STRUCT : LP_VALUE_ARRAY,
						      .is_map = contents->key,
						      .is_bytes = !contents->key && is_byte(contents->element) &&
								  contents->row });
	lp_walk_begin_attempt(walk, &attempt, bad_pointer);
	lp_walk_begin_visit(walk, &listing.visit);

	const struct lp_term *is_cut = lp_walk_variable(walk, lp_term_constant(walk->arena, false));

	lp_walk_jump_if(walk, lp_both(walk->arena, is_too_deep(showing), listing.visit.count ?: contents->links.first),
			listing.cut);
	if (!show_run(showing, contents))
		lp_walk_each(walk);
	lp_walk_jump(walk, done);
	lp_walk_here(walk, listing.cut);
	lp_walk_set(walk, is_cut, lp_term_constant(walk->arena, true));
	lp_walk_here(walk, done);
	lp_walk_end_visit(walk);
	LP_WALK_IF(walk, is_cut)
		lp_tape_put(writer, LP_TOKEN_CUT);
	LP_WALK_IF(walk, lp_is_zero(walk->arena, is_cut))
		lp_tape_put(writer, LP_TOKEN_END);
	lp_walk_end_attempt(walk, lp_tape_put_broken);
}

/* A pointer to something that is being shown stays an address, so a cycle ends. */
static void show_pointee(struct showing *showing, const struct lp_object *pointer)
{
	struct lp_walk *walk = &showing->writer.walk;
	struct lp_arena *arena = walk->arena;
	struct lp_object held =
		lp_object_of_word(arena, pointer->type, lp_walk_variable(walk, lp_object_word(arena, pointer)));
	const struct lp_term *address = held.pieces->term;
	struct lp_object pointee = lp_object_pointee(arena, &held);
	struct lp_recipe plain = recipe_of(showing, &held, true);
	struct lp_walk_label stays = lp_walk_label(walk), done = lp_walk_label(walk);
	unsigned int level = showing->circumstances.pointers--;

	LP_WALK_IF(walk, lp_is_zero(arena, address)) {
		lp_tape_put(&showing->writer, LP_TOKEN_NOTHING);
		lp_walk_jump(walk, done);
	}
	for (unsigned int i = level; i <= showing->limits.pointers; i++)
		lp_walk_jump_if(walk, lp_same(arena, address, lp_walk_register(walk, LP_WALK_FIRST_ANCESTOR + i)),
				stays);
	lp_walk_set(walk, lp_walk_register(walk, LP_WALK_FIRST_ANCESTOR + level - 1), address);
	show(showing, &pointee);
	lp_walk_jump(walk, done);
	lp_walk_here(walk, stays);
	show_recipe(showing, &plain);
	lp_walk_here(walk, done);
	showing->circumstances.pointers = level;
}

static void show_nothing_of_it(struct showing *showing)
{
	lp_tape_put_label(&showing->writer, (struct lp_recipe){ .kind = LP_VALUE_STRUCT });
	lp_tape_put(&showing->writer, LP_TOKEN_CUT);
}

struct dispatch {
	const struct lp_contents *contents;
	const struct lp_term *selector;
	struct lp_walk_label unknown, done;
	bool is_inner;
};

/* A pointer in one interface is followed as a matter of course. In the next, it is a pointer like any other. */
static struct lp_object held_by(struct lp_arena *arena, const struct dispatch *dispatch,
				const struct lp_dynamic_type *dynamic)
{
	struct lp_object held = dispatch->contents->held(arena, dispatch->contents, dynamic);
	struct lp_string_place message;

	if (dispatch->is_inner && held.type != dynamic->type && !lp_object_string(arena, &held, &message))
		return lp_object_of_word(arena, dynamic->type, lp_object_address(arena, &held));
	return held;
}

static void show_cases(struct showing *showing, const struct dispatch *dispatch,
		       const struct lp_dynamic_type *const *cases, size_t count)
{
	struct lp_walk *walk = &showing->writer.walk;
	struct lp_arena *arena = walk->arena;
	const struct lp_dynamic_type *middle = cases[count / 2];

	if (count > 1) {
		LP_WALK_IF(walk, lp_term_with(arena, LP_TERM_LESS_UNSIGNED, dispatch->selector, middle->link_address))
			show_cases(showing, dispatch, cases, count / 2);
		show_cases(showing, dispatch, cases + count / 2, count - count / 2);
		return;
	}

	struct lp_object held = held_by(arena, dispatch, middle);

	lp_walk_jump_unless(walk, lp_dynamic_type_test(arena, middle, dispatch->selector), dispatch->unknown);
	if (held.type->kind == LP_TYPE_STRUCT ||
	    (held.type->kind == LP_TYPE_POINTER && showing->circumstances.pointers))
		lp_tape_put_label(&showing->writer, (struct lp_recipe){ LP_VALUE_STRING, .name = middle->type->name });
	show(showing, &held);
	lp_walk_jump(walk, dispatch->done);
}

/* One that holds a type that is not among the cases shows its own members. */
static void show_dynamic(struct showing *showing, const struct lp_contents *contents)
{
	struct lp_walk *walk = &showing->writer.walk;
	LP_SCOPED_FREE LP_VECTOR(const struct lp_dynamic_type *) cases = { 0 };
	struct dispatch dispatch = { contents, lp_walk_variable(walk, contents->selector), lp_walk_label(walk),
				     lp_walk_label(walk), showing->circumstances.is_in_dynamic };
	struct lp_recipe plain = recipe_of(showing, &contents->object, true);
	struct circumstances outer = showing->circumstances;
	const struct lp_term *depth = showing->depth;

	LP_EACH(dynamic, lp_type_dynamic_types(contents->object.type))
		if (outer.is_in_dynamic ? dynamic->is_likely && cases.count < MAX_INNER_CASES : cases.count < MAX_CASES)
			LP_PUSH(&cases, dynamic);
	LP_SORT_BY(it, &cases, (*it)->link_address);
	LP_WALK_IF(walk, is_too_deep(showing)) {
		show_nothing_of_it(showing);
		lp_walk_jump(walk, dispatch.done);
	}
	showing->circumstances.is_in_dynamic = true;
	showing->depth = lp_offset(walk->arena, depth, 1);
	if (cases.count)
		show_cases(showing, &dispatch, cases.items, cases.count);
	showing->circumstances = outer;
	showing->depth = depth;
	lp_walk_here(walk, dispatch.unknown);
	show_recipe(showing, &plain);
	lp_walk_here(walk, dispatch.done);
}

static void show_contents(struct showing *showing, const struct lp_contents *contents)
{
	struct lp_walk *walk = &showing->writer.walk;
	struct lp_walk_label done = lp_walk_label(walk);

	if (contents->is_present) {
		LP_WALK_IF(walk, lp_is_zero(walk->arena, contents->is_present)) {
			lp_tape_put(&showing->writer, LP_TOKEN_NOTHING);
			lp_walk_jump(walk, done);
		}
	}
	if (contents->kind == LP_SHAPE_POINTER) {
		show_pointee(showing, &contents->first);
	} else if (contents->kind == LP_SHAPE_DYNAMIC) {
		show_dynamic(showing, contents);
	} else if (contents->kind == LP_SHAPE_TEXT) {
		struct lp_object first = lp_contents_element(walk->arena, contents, lp_term_constant(walk->arena, 0));
		const struct lp_type *type = contents->first.type;

		show_text(showing,
			  &(struct lp_string_place){ lp_object_address(walk->arena, &first), contents->count,
						     type->kind == LP_TYPE_ARRAY ? type->count : 0 },
			  contents->element->size);
	} else {
		show_elements(showing, contents);
	}
	lp_walk_here(walk, done);
}

static void show_in_place(struct showing *showing, const struct lp_object *object)
{
	struct lp_walk *walk = &showing->writer.walk;
	struct lp_recipe recipe = recipe_of(showing, object, false);
	struct lp_attempt attempt;

	if (!recipe.object) {
		show_recipe(showing, &recipe);
		return;
	}

	struct lp_contents contents = lp_contents_to_walk(walk->arena, recipe.object);

	lp_walk_begin_attempt(walk, &attempt, bad_pointer);
	show_contents(showing, &contents);
	lp_walk_end_attempt(walk, lp_tape_put_unavailable);
}

/* Only a struct, or a pointer to one, can lead back to itself. */
static void show(struct showing *showing, const struct lp_object *object)
{
	struct lp_walk *walk = &showing->writer.walk;
	const struct lp_type *type = object->type;
	const struct lp_members *members = type->members
						   ?: type->kind == LP_TYPE_POINTER ? type->target->members
										    : NULL;
	const struct lp_term *address = members ? lp_object_address(walk->arena, object) : NULL;

	/* A parameter at a return has its own bytes from the entry, and what those point to from now. */
	if (!address || address->kind == LP_TERM_UNKNOWN || address->moment == LP_PARAMETER) {
		show_in_place(showing, object);
		return;
	}

	bool added, may_be_derived = object->may_be_derived && lp_type_members(type)->is_polymorphic;
	uint64_t key[] = { (uintptr_t)members, type->members ? (uintptr_t)type->interface_name : UINT64_MAX,
			   showing->circumstances.pointers,
			   showing->circumstances.is_in_dynamic | may_be_derived << 1 | type->is_text << 2 };
	struct routine *routine = lp_map_insert(&showing->routines, key, sizeof(key), &added);
	struct lp_attempt attempt;

	if (added)
		*routine = (struct routine){ lp_walk_label(walk), *object, showing->circumstances };
	lp_walk_begin_attempt(walk, &attempt, bad_pointer);
	lp_walk_call(walk, routine->label, address, showing->depth);
	lp_walk_end_attempt(walk, lp_tape_put_unavailable);
}

/* The nearest types come first, so in a program with too many it is the farthest that are cut. */
static void write_routines(struct showing *showing)
{
	struct lp_walk *walk = &showing->writer.walk;

	for (size_t i = 0; i < showing->routines.values.count; i++) {
		const struct routine *routine = showing->routines.values.items[i];
		const struct lp_term *address;

		lp_walk_begin_routine(walk, routine->label, &address, &showing->depth);

		struct lp_object object = lp_object_at(walk->arena, routine->object.type, address);

		object.may_be_derived = routine->object.may_be_derived;
		showing->circumstances = routine->circumstances;
		if (walk->instructions.count < ENOUGH_INSTRUCTIONS)
			show_in_place(showing, &object);
		else
			show_nothing_of_it(showing);
		lp_walk_emit(walk, (struct lp_walk_instruction){ .operation = LP_WALK_RETURN }, NULL, NULL);
	}
}

struct lp_limits lp_limits_in_force(struct lp_limits limits)
{
	return (struct lp_limits){ limits.elements ?: LP_DEFAULT_ELEMENTS, limits.depth ?: LP_DEFAULT_DEPTH,
				   limits.bytes ?: LP_DEFAULT_BYTES, limits.pointers };
}

struct lp_recipe lp_recipe_of_walk(struct lp_arena *arena, const struct lp_object *object,
				   const struct lp_term *is_wanted, struct lp_limits limits)
{
	struct showing showing = { .writer = { .walk.arena = arena, .tokens = LP_MAP_OF(uint16_t) },
				   .limits = limits = lp_limits_in_force(limits),
				   .routines = LP_MAP_OF(struct routine),
				   .circumstances.pointers = limits.pointers,
				   .depth = lp_term_constant(arena, 0) };
	struct lp_tape_writer *writer = &showing.writer;
	const struct lp_term *address = lp_object_address(arena, object);
	struct lp_attempt attempt;

	lp_walk_begin_attempt(&writer->walk, &attempt, bad_pointer);
	if (limits.pointers && object->type->kind == LP_TYPE_STRUCT && address->kind != LP_TERM_UNKNOWN &&
	    address->moment != LP_PARAMETER)
		lp_walk_set(&writer->walk, lp_walk_register(&writer->walk, LP_WALK_FIRST_ANCESTOR + limits.pointers),
			    address);
	LP_WALK_IF(&writer->walk, is_wanted)
		show(&showing, object);
	lp_walk_end_attempt(&writer->walk, lp_tape_put_unavailable);
	lp_walk_emit(&writer->walk, (struct lp_walk_instruction){ .operation = LP_WALK_STOP }, NULL, NULL);
	write_routines(&showing);

	struct lp_recipe recipe = {
		.kind = LP_VALUE_ARRAY,
		.is_walked = true,
		.items = LP_ARENA_ITEMS(arena, &writer->labels),
		.count = writer->labels.count,
		.term = lp_walk_finish(&writer->walk, STEPS_PER_BYTE * LP_MAX(limits.bytes, LP_DEFAULT_BYTES),
				       limits.bytes),
	};

	LP_RELEASE(&writer->labels);
	lp_map_release(&writer->tokens);
	lp_map_release(&showing.routines);
	return recipe;
}
