/* The types of the standard libraries, seen as what they stand for. A layout that is not known has no contents. */
#pragma once

#include "internal/dwarf/object.h"

enum lp_shape_kind {
	LP_SHAPE_SEQUENCE, /* sets too */
	LP_SHAPE_MAP,
	LP_SHAPE_TEXT,
	LP_SHAPE_TUPLE,
	LP_SHAPE_POINTER,
	LP_SHAPE_CHOICE,  /* an optional or a variant: it holds one of its items, or nothing */
	LP_SHAPE_DYNAMIC, /* it holds a value of one of the program's types */
	LP_SHAPE_WRAPPER, /* only in the tables: it is what its first part is */
};

/* Of a list or a tree: where a node keeps its pointers and its content. In a list, left is the node before. */
struct lp_links {
	const struct lp_term *first, *end; /* node addresses; a tree has only the first, its root */
	unsigned int pointer_size;
	uint64_t left, right, parent, key, element;
};

enum { LP_MAX_SHAPE_PARTS = 8 };

struct lp_walk;

struct lp_contents {
	enum lp_shape_kind kind;
	const struct lp_shape_row *row;
	struct lp_object object;
	struct lp_object parts[LP_MAX_SHAPE_PARTS]; /* the members that the row names */

	/* Each of these may be NULL. */
	const struct lp_term *is_present; /* 0 for a nil or an empty optional, of which nothing else can be read */
	const struct lp_term *is_sound;	  /* 0 if its members contradict each other, or say that it is being changed */
	const struct lp_term *count;
	const struct lp_term *storage; /* a word that changes when the elements move */

	const struct lp_type *key, *element;
	bool has_repeated_keys;
	struct lp_object first; /* an array, or a pointer to elements that follow each other; or of no type */
	struct lp_links links;

	/* Other elements are had in one of these ways. The last needs keys that are in their natural order. */
	struct lp_object (*at)(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_term *index);
	void (*iterate)(struct lp_walk *walk, const struct lp_contents *contents);
	void (*descend)(struct lp_walk *walk, const struct lp_contents *contents);

	const struct lp_object *items; /* of a tuple or a choice */
	size_t item_count;
	const struct lp_term *selector; /* a choice's item, from 1; the link address that tells a dynamic type */
	struct lp_object (*held)(struct lp_arena *arena, const struct lp_contents *contents,
				 const struct lp_dynamic_type *dynamic);
};

#define LP_UNSOUND "the container is corrupt or being changed"

bool lp_contents_of(struct lp_arena *arena, const struct lp_object *object, struct lp_contents *ret);

/* The same, but an array and a plain pointer have contents too. */
struct lp_contents lp_contents_to_walk(struct lp_arena *arena, const struct lp_object *object);

/* Whether the selector of dynamic contents says that they are of this type. */
const struct lp_term *lp_dynamic_type_test(struct lp_arena *arena, const struct lp_dynamic_type *dynamic,
					   const struct lp_term *selector);

/* Of a sequence or a text that has `first` or `at`. The index is not checked. */
struct lp_object lp_contents_element(struct lp_arena *arena, const struct lp_contents *contents,
				     const struct lp_term *index);

/* What a walk or the members say. NULL for an object that is neither a container nor a text with a length. */
const struct lp_term *lp_object_length(struct lp_arena *arena, const struct lp_object *object);

/* Of a text that a NUL or its capacity ends. */
const struct lp_term *lp_text_length(struct lp_arena *arena, const struct lp_string_place *place);

/* What to look for in a container: a position in a sequence, or a map's key. */
struct lp_wanted {
	const char *literal; /* a string, or NULL for the object */
	struct lp_object object;
};

/* False if such a thing cannot be one of its keys or positions. What is not there is unavailable. */
bool lp_contents_look_up(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_wanted *wanted,
			 struct lp_object *ret);

/* What is wanted of a value whose type is known only at the hit: a member, else a text, else a number. */
struct lp_aspect {
	const char *member;
	bool is_text;
};

/* Of a variant, an interface, a trait object or a base class. The part's `when` is 0 while it holds no such thing. */
bool lp_object_narrow(struct lp_arena *arena, const struct lp_object *object, struct lp_aspect aspect,
		      struct lp_part *ret);

/* A field that a Go struct has from those that it embeds. Gives how many the name could mean. */
size_t lp_object_find_promoted(struct lp_arena *arena, const struct lp_object *object, const char *name,
			       struct lp_object *ret);

/* Makes text of a sequence of bytes in one run of memory. False for anything else. */
bool lp_object_make_text(struct lp_arena *arena, struct lp_object *object);
