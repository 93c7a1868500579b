/* The subset construction: each state stands for the places in the pattern that a string so far may have reached. */
#include "pattern.h"

#include "internal/base/map.h"

#include <fnmatch.h>
#include <string.h>

enum { MAX_STATES = 8192 };

/* One place in a pattern: a star, or something that takes one byte. */
struct item {
	bool is_star;
	bool takes[256];
};

struct construction {
	LP_VECTOR(struct item) items;
	LP_VECTOR(uint16_t) places; /* of the state being made, ascending */
	struct lp_map states;	    /* from places to the state's number, in the order of the numbers */
	struct lp_automaton *automaton;
};

static void construction_release(struct construction *it)
{
	LP_RELEASE(&it->items);
	LP_RELEASE(&it->places);
	lp_map_release(&it->states);
}
LP_DEFINE_SCOPED_VALUE(construction)

/* Of the glob's first item. A bracket that is never closed stands for itself. */
static size_t item_length(const char *glob)
{
	if (*glob != '[')
		return *glob == '\\' && glob[1] ? 2 : 1;

	const char *next = glob + 1 + (glob[1] == '!' || glob[1] == '^');
	for (next += *next == ']'; *next && *next != ']'; next++) {
		const char *class_end = next[0] == '[' && next[1] == ':' ? strstr(next + 2, ":]") : NULL;

		if (class_end)
			next = class_end + 1;
		else if (*next == '\\' && next[1])
			next++;
	}
	return *next ? next + 1 - glob : 1;
}

static void read_items(struct construction *it, const char *pattern, bool is_glob)
{
	for (size_t length; *pattern; pattern += length) {
		length = is_glob ? item_length(pattern) : 1;

		LP_SCOPED_FREE char *text = lp_strndup(pattern, length);
		struct item *item = LP_PUSH(&it->items, { .is_star = is_glob && *pattern == '*' });
		for (int byte = 1; byte < 256; byte++)
			item->takes[byte] =
				is_glob ? fnmatch(text, (char[]){ (char)byte, 0 }, 0) == 0 : (char)byte == *pattern;
	}
}

static void reach(struct construction *it, uint16_t place)
{
	if (it->places.count && it->places.items[it->places.count - 1] >= place)
		return;
	/* A star can take whatever the places before it could, so they no longer matter. */
	for (; place < it->items.count && it->items.items[place].is_star; place++) {
		it->places.count = 0;
		LP_PUSH(&it->places, place);
	}
	LP_PUSH(&it->places, place);
}

static uint16_t state_of_places(struct construction *it)
{
	bool is_new;

	if (!it->places.count)
		return LP_STATE_MISMATCH;

	uint16_t *number = lp_map_insert(&it->states, it->places.items, it->places.count * sizeof(uint16_t), &is_new);
	if (is_new) {
		*number = it->automaton->count;
		LP_PUSH(it->automaton, { 0 });
	}
	return *number;
}

static uint16_t successor(struct construction *it, const uint16_t *places, size_t count, int byte)
{
	bool may_end = places[count - 1] == it->items.count;
	bool ends_in_star = it->items.count && it->items.items[it->items.count - 1].is_star;

	if (!byte || (may_end && ends_in_star))
		return may_end ? LP_STATE_MATCH : LP_STATE_MISMATCH;
	it->places.count = 0;
	for (size_t i = 0; i < count - may_end; i++) {
		const struct item *item = &it->items.items[places[i]];

		if (item->takes[byte])
			reach(it, places[i] + !item->is_star);
	}
	return state_of_places(it);
}

struct lp_error *lp_automaton_add(struct lp_automaton *automaton, const char *pattern, bool is_glob, uint32_t *start)
{
	LP_SCOPED(construction) it = { .states = LP_MAP_OF(uint16_t), .automaton = automaton };

	while (automaton->count < LP_FIRST_LIVE_STATE)
		LP_PUSH(automaton, { 0 });
	read_items(&it, pattern, is_glob);
	reach(&it, 0);
	*start = state_of_places(&it);
	for (size_t i = 0; i < it.states.values.count; i++) {
		size_t size;
		const uint16_t *places = lp_map_key(&it.states, it.states.values.items[i], &size);

		if (automaton->count > MAX_STATES)
			return lp_error_new(LP_LIMIT, "the pattern is too intricate for BPF");
		for (int byte = 0; byte < 256; byte++) {
			uint16_t next = successor(&it, places, size / sizeof(*places), byte);

			automaton->items[*start + i].next[byte] = next;
		}
	}
	return NULL;
}
