/*
 * A recipe has the shape of a value, with a term wherever the value has a number. It is made from an object, over
 * registers and memory; planning then rewrites its terms to use the event's arguments, and so it enters the catalog.
 */
#pragma once

#include "internal/dwarf/object.h"
#include "internal/dwarf/value.h"
#include "internal/dwarf/walk.h"

enum { LP_MAX_RECIPE_DEPTH = 16, LP_MAX_RECIPE_ITEMS = 4096, LP_MAX_RECIPE_WEIGHT = 1 << 22 };

struct lp_recipe {
	enum lp_value_kind kind; /* never LP_VALUE_UNAVAILABLE: an unknown term says that */
	const char *name;
	bool is_signed, is_hex, is_cut;
	bool is_function;		      /* a pointer that is shown as the name of what it points to */
	bool is_return_address;		      /* likewise, of the function that made the call */
	bool is_walked;			      /* its term gives a tape, and its items are the tape's labels */
	bool is_map, is_bytes, is_terminated; /* of a label. For a copy, size is that of a unit and extra the limit. */
	uint32_t size;			      /* of a number in the source; of the array that holds a string, or 0 */

	const struct lp_term *term; /* the number, or where the string is; NULL for what has items instead */
	const struct lp_term
		*extra; /* a string's or an array's length; the sign and exponent of an x87 long double; or NULL */
	const struct lp_term *when; /* a member that exists only while this is not 0; or NULL */

	const struct lp_enumerator *enumerators;
	size_t enumerator_count;
	struct lp_recipe *items; /* members, elements, or the characters of a string that is not in memory */
	size_t count;

	const struct lp_object *object; /* that a walk would show better than this does; or NULL */
};

/* A site's part in a guard, which tells the hits that are due from those of other paths. */
enum lp_guard_role {
	LP_GUARD_NONE,
	LP_GUARD_CHECK, /* the guarded site: a hit is spurious while its frame's guard is raised */
	LP_GUARD_RAISE,
	LP_GUARD_LIFT,

	/* The steps of enum lp_tail_step, and then the exit at which only the call that they followed is a hit. */
	LP_GUARD_LEAVE,
	LP_GUARD_STAY,
	LP_GUARD_ARRIVE,
	LP_GUARD_PASS_ON,
	LP_GUARD_TAIL_EXIT,
};

/* Everything that one site's hits need. */
struct lp_recipes {
	struct lp_recipe fields;	      /* a struct */
	const struct lp_term *condition;      /* or NULL */
	const struct lp_term *unsaved_return; /* the address that a kprobe's callchain skips, or NULL */

	/* A hit pairs with the last helper hit that had the same pair and frame. */
	uint32_t pair; /* 0 for a site that needs no helper */
	const struct lp_term *frame;
	const struct lp_term *goroutine; /* NULL outside Go code */
	bool pairs_across_threads;	 /* a goroutine may go on in another thread */
	enum lp_guard_role guard_role;
	uint32_t tail_chain; /* tells apart the functions of one probe whose tail calls are followed */
};

#define LP_NEEDS_BPF "only BPF can fetch it"

enum lp_walking {
	LP_WITHOUT_WALKS,
	LP_FOR_WALKS, /* what needs one is left as its object, and nothing else */
	LP_IN_WALK,   /* the same, for the recipes that a walk is compiled from */
};

/* How much of a large value to take. */
struct lp_detail {
	unsigned int elements;	   /* of one array */
	unsigned int numbers;	   /* in the whole value */
	unsigned int string_bytes; /* of a string that has a length and no NUL */
	bool inner_strings;	   /* whether char pointers in structs and arrays are followed */
	struct lp_limits limits;
	enum lp_walking walking;
	bool is_plain; /* the object itself is taken as its type says: a pointer as an address, a struct as members */
};

struct lp_recipe lp_recipe_of(struct lp_arena *arena, const struct lp_object *object, const struct lp_detail *detail);

/* Whether it would be better with walks. */
bool lp_recipe_wants_walk(const struct lp_recipe *recipe);

/* For one that was made for walks, from that object. */
void lp_recipe_add_walks(struct lp_arena *arena, struct lp_recipe *recipe, const struct lp_object *object,
			 struct lp_limits limits);

/* Why no part of the value can be had, or NULL if some part can. */
const char *lp_recipe_unavailable(const struct lp_recipe *recipe);
