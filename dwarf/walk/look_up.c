/* One element of a container, or its length, as a term. */
#include "walk.h"

enum { MOST_STEPS = 1 << 18 };

/* What a search leaves as its result, unless that is an address. */
enum { ABSENT, UNDECIDED };

static const char undecided[] = "the container is unreadable, corrupt, or too large to search";

struct key_search {
	struct lp_visit visit; /* first, so that the rest can be found */
	const char *literal;
	const struct lp_term *number;	     /* a position or a key */
	const struct lp_term *text, *length; /* or a key that is text */
	struct lp_walk_label done;
};

static struct key_search *search_of(struct lp_walk *walk)
{
	return (struct key_search *)walk->visit;
}

static const struct lp_term *byte_at(struct lp_arena *arena, const struct lp_term *text, const struct lp_term *index)
{
	return lp_term_load(arena, lp_sum(arena, text, index), 1);
}

static const struct lp_term *literal_byte(struct lp_walk *walk, const char *literal, const struct lp_term *index,
					  size_t first, size_t count)
{
	if (count < 2)
		return lp_term_constant(walk->arena, (uint8_t)literal[first]);
	return lp_term_select(walk->arena,
			      lp_below(walk->arena, index, lp_term_constant(walk->arena, first + count / 2)),
			      literal_byte(walk, literal, index, first, count / 2),
			      literal_byte(walk, literal, index, first + count / 2, count - count / 2));
}

/* Sets the two variables to the first bytes that differ, or else to the two lengths. */
static void find_difference(struct lp_walk *walk, const struct lp_string_place *key, const struct lp_term *wanted,
			    const struct lp_term *own)
{
	struct lp_arena *arena = walk->arena;
	const struct key_search *search = search_of(walk);
	const struct lp_term *text = lp_walk_variable(walk, key->address);
	const struct lp_term *length = lp_walk_variable(walk, key->length);
	const struct lp_term *i = lp_walk_variable(walk, lp_term_constant(arena, 0));
	struct lp_walk_label done = lp_walk_label(walk);

	LP_WALK_WHILE(walk, lp_both(arena, lp_below(arena, i, length), lp_below(arena, i, search->length))) {
		lp_walk_set(walk, own, byte_at(arena, text, i));
		lp_walk_set(walk, wanted,
			    search->literal ? literal_byte(walk, search->literal, i, 0, strlen(search->literal))
					    : byte_at(arena, search->text, i));
		lp_walk_jump_if(walk, lp_differ(arena, wanted, own), done);
		lp_walk_add(walk, i, 1);
	}
	lp_walk_set(walk, wanted, search->length);
	lp_walk_set(walk, own, length);
	lp_walk_here(walk, done);
}

static void end_at(struct lp_walk *walk, const struct lp_term *test, const struct lp_object *element)
{
	LP_WALK_IF(walk, test) {
		const struct lp_term *address = lp_walk_variable(walk, lp_object_address(walk->arena, element));

		lp_walk_check(walk, walk->visit->contents->is_sound);
		lp_walk_set(walk, lp_walk_register(walk, LP_WALK_RESULT), address);
		lp_walk_jump(walk, search_of(walk)->done);
	}
}

static const struct lp_term *compare(struct lp_walk *walk, const struct lp_object *key, const struct lp_object *element)
{
	struct lp_arena *arena = walk->arena;
	const struct lp_term *wanted = search_of(walk)->number;
	const struct lp_term *own =
		lp_walk_variable(walk, wanted ? lp_object_word(arena, key) : lp_term_constant(arena, 0));
	struct lp_object text = lp_object_referent(arena, key);
	struct lp_string_place place;

	if (!wanted && lp_object_string(arena, &text, &place)) {
		wanted = lp_walk_variable(walk, own);
		find_difference(walk, &place, wanted, own);
	}
	end_at(walk, lp_same(arena, wanted, own), element);
	return lp_term_binary(arena, key->type->is_signed ? LP_TERM_LESS_SIGNED : LP_TERM_LESS_UNSIGNED, wanted, own);
}

static void try_key(struct lp_walk *walk, const struct lp_object *key, const struct lp_object *element)
{
	const struct key_search *search = search_of(walk);
	struct lp_object text = lp_object_referent(walk->arena, key);
	struct lp_string_place place;

	if (search->number || !lp_object_string(walk->arena, &text, &place)) {
		compare(walk, key, element);
		return;
	}
	LP_WALK_IF(walk, lp_same(walk->arena, place.length, search->length))
		compare(walk, key, element);
}

static void try_position(struct lp_walk *walk, const struct lp_object *key, const struct lp_object *element)
{
	end_at(walk, lp_same(walk->arena, walk->visit->seen, search_of(walk)->number), element);
}

static void pass_over(struct lp_walk *walk, const struct lp_object *key, const struct lp_object *element)
{
}

static void stay_undecided(struct lp_walk *walk, const char *reason)
{
}

/* A variable with the length of a text that a NUL or its capacity ends. */
static const struct lp_term *measure_text(struct lp_walk *walk, const struct lp_term *text, uint32_t capacity)
{
	struct lp_arena *arena = walk->arena;
	const struct lp_term *length = lp_walk_variable(walk, lp_term_constant(arena, 0));

	LP_WALK_WHILE(walk, lp_both(arena, lp_below(arena, length, lp_term_constant(arena, capacity ?: UINT32_MAX)),
				    byte_at(arena, text, length)))
		lp_walk_add(walk, length, 1);
	return length;
}

static void hold_text(struct lp_walk *walk, struct key_search *search, const struct lp_wanted *wanted)
{
	struct lp_arena *arena = walk->arena;
	struct lp_string_place place;

	if (wanted->literal) {
		search->literal = wanted->literal;
		search->length = lp_term_constant(arena, strlen(wanted->literal));
		return;
	}
	lp_object_string(arena, &wanted->object, &place);
	search->text = lp_walk_variable(walk, place.address);
	search->length =
		place.length ? lp_walk_variable(walk, place.length) : measure_text(walk, search->text, place.capacity);
}

static bool is_text(struct lp_arena *arena, const struct lp_type *type)
{
	struct lp_string_place place;

	return lp_type_string(arena, type, &place) && place.length;
}

/* With nothing wanted, the result is the number of elements plus 2. */
static const struct lp_term *search_for(struct lp_arena *arena, const struct lp_contents *contents,
					const struct lp_wanted *wanted)
{
	struct lp_walk walk = { .arena = arena };
	struct key_search search = { .visit = { !wanted		? pass_over
						: contents->key ? try_key
								: try_position,
						contents, .compare = compare },
				     .done = lp_walk_label(&walk) };
	const struct lp_term *result = lp_walk_register(&walk, LP_WALK_RESULT);
	struct lp_attempt attempt;

	lp_walk_begin_attempt(&walk, &attempt, undecided);
	lp_walk_set(&walk, result, lp_term_constant(arena, UNDECIDED));
	if (wanted && contents->key && is_text(arena, contents->key))
		hold_text(&walk, &search, wanted);
	else if (wanted)
		search.number = lp_walk_variable(&walk, lp_object_word(arena, &wanted->object));
	LP_WALK_IF(&walk, contents->is_present ?: lp_term_constant(arena, true)) {
		lp_walk_begin_visit(&walk, &search.visit);
		if (wanted && contents->key && contents->descend)
			contents->descend(&walk, contents);
		else
			lp_walk_each(&walk);
		lp_walk_end_visit(&walk);
	}
	lp_walk_set(&walk, result,
		    wanted ? lp_term_constant(arena, ABSENT) : lp_offset(arena, search.visit.seen, UNDECIDED + 1));
	lp_walk_end_attempt(&walk, stay_undecided);
	lp_walk_here(&walk, search.done);
	return lp_walk_finish(&walk, MOST_STEPS, 0);
}

static const struct lp_term *if_decided(struct lp_arena *arena, const struct lp_term *result,
					const struct lp_term *value)
{
	return lp_term_require(arena, lp_term_with(arena, LP_TERM_NOT_EQUAL, result, UNDECIDED), value, undecided);
}

/* A length that the members give stands even while a writer is at work. */
static const struct lp_term *length_of(struct lp_arena *arena, const struct lp_contents *contents)
{
	const struct lp_term *count = contents->count;

	if (!count) {
		const struct lp_term *result = search_for(arena, contents, NULL);

		return if_decided(arena, result, lp_offset(arena, result, -(UNDECIDED + 1)));
	}
	if (contents->is_sound && !contents->iterate)
		count = lp_term_require(arena, contents->is_sound, count, LP_UNSOUND);
	if (contents->is_present && contents->iterate)
		count = lp_term_select(arena, contents->is_present, count, lp_term_constant(arena, 0));
	return count;
}

const struct lp_term *lp_object_length(struct lp_arena *arena, const struct lp_object *object)
{
	struct lp_contents contents;
	struct lp_string_place text;

	if (!lp_contents_of(arena, object, &contents) || contents.kind > LP_SHAPE_TUPLE)
		return lp_object_string(arena, object, &text) ? text.length : NULL;
	return contents.kind == LP_SHAPE_TUPLE ? lp_term_constant(arena, contents.item_count)
					       : length_of(arena, &contents);
}

const struct lp_term *lp_text_length(struct lp_arena *arena, const struct lp_string_place *place)
{
	if (place->address->kind == LP_TERM_UNKNOWN)
		return place->address;

	struct lp_walk walk = { .arena = arena };
	const struct lp_term *result = lp_walk_register(&walk, LP_WALK_RESULT);
	struct lp_attempt attempt;

	lp_walk_begin_attempt(&walk, &attempt, undecided);
	lp_walk_set(&walk, result, lp_term_constant(arena, UNDECIDED));

	const struct lp_term *length = measure_text(&walk, lp_walk_variable(&walk, place->address), place->capacity);

	lp_walk_set(&walk, result, lp_offset(arena, length, UNDECIDED + 1));
	lp_walk_end_attempt(&walk, stay_undecided);
	result = lp_walk_finish(&walk, MOST_STEPS, 0);
	return lp_term_require(arena, lp_term_with(arena, LP_TERM_NOT_EQUAL, result, UNDECIDED),
			       lp_offset(arena, result, -(UNDECIDED + 1)), "NULL, unreadable or overlong string");
}

static bool is_word(const struct lp_type *type)
{
	return (lp_type_is_integer(type) || type->kind == LP_TYPE_POINTER) && type->size <= sizeof(uint64_t);
}

static bool may_be_found(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_wanted *wanted)
{
	struct lp_string_place place;

	if (!contents->key)
		return !wanted->literal && lp_type_is_integer(wanted->object.type);
	if (is_text(arena, contents->key))
		return wanted->literal || lp_object_string(arena, &wanted->object, &place);
	return !wanted->literal && is_word(contents->key) && is_word(wanted->object.type);
}

/* Why the search is lost before it starts, or NULL. */
static const char *obstacle(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_wanted *wanted)
{
	const struct lp_term *needed = contents->count ?: contents->links.first;
	struct lp_string_place place;

	if (needed->kind != LP_TERM_UNKNOWN && !wanted->literal)
		needed = lp_object_string(arena, &wanted->object, &place) ? place.address
									  : lp_object_word(arena, &wanted->object);
	return needed->kind == LP_TERM_UNKNOWN ? needed->text : NULL;
}

bool lp_contents_look_up(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_wanted *wanted,
			 struct lp_object *ret)
{
	static const char past_the_end[] = "past the end";

	if (!may_be_found(arena, contents, wanted))
		return false;
	if (!contents->iterate) {
		const struct lp_term *index = lp_object_word(arena, &wanted->object);

		*ret = lp_contents_element(arena, contents, index);
		*ret = lp_object_require(arena, lp_below(arena, index, length_of(arena, contents)), ret, past_the_end);
		return true;
	}

	const char *reason = obstacle(arena, contents, wanted);
	const struct lp_term *result = reason ? lp_term_unknown(arena, reason) : search_for(arena, contents, wanted);
	const struct lp_term *found =
		lp_term_require(arena, result, result, contents->key ? "no such key" : past_the_end);

	*ret = lp_object_at(arena, contents->element, if_decided(arena, result, found));
	return true;
}
