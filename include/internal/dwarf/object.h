/* An object is a source-level value at a site: its type, and where its bytes are. All of it lives in an arena. */
#pragma once

#include "internal/base/error.h"
#include "internal/base/vector.h"
#include "internal/dwarf/term.h"
#include "internal/dwarf/type.h"

#define LP_OPTIMISED_OUT "optimised out"

enum lp_piece_kind {
	LP_PIECE_WORD,	 /* the low bits of term; an unknown term for what is unavailable */
	LP_PIECE_MEMORY, /* at the address in term */
	LP_PIECE_POINTER /* a pointer that was optimised out, to an object that was not */
};

struct lp_piece {
	enum lp_piece_kind kind;
	uint64_t bit_size;
	const struct lp_term *term;
	const struct lp_object *pointee;
};

/* One dimension of an array, as it is at the hit. */
struct lp_axis {
	const struct lp_term *lower_bound, *count, *stride;
};

struct lp_object {
	const struct lp_type *type;
	const struct lp_piece *pieces; /* from the lowest bit up */
	size_t piece_count;
	uint64_t bit_offset;	     /* where the object starts in them */
	unsigned int bit_size;	     /* 0 unless it is a bitfield */
	const struct lp_term *count; /* of the elements of an array whose type does not say; or NULL */
	const struct lp_axis *axes;  /* of an array that has a descriptor, from its first index on; or NULL */
	bool may_be_derived;	     /* a pointer or a reference led to it */
};

struct lp_object lp_object_of_pieces(struct lp_arena *arena, const struct lp_type *type, const struct lp_piece *pieces,
				     size_t count);
struct lp_object lp_object_of_word(struct lp_arena *arena, const struct lp_type *type, const struct lp_term *word);
struct lp_object lp_object_at(struct lp_arena *arena, const struct lp_type *type, const struct lp_term *address);
struct lp_object lp_object_unavailable(struct lp_arena *arena, const struct lp_type *type, const char *reason);

/*
 * A number, an enum or a pointer, extended to a word by its type's sign. A float is its own 32 or 64 bits.
 * The term is unknown for what is unavailable, and for anything that does not fit a word.
 */
const struct lp_term *lp_object_word(struct lp_arena *arena, const struct lp_object *object);
const struct lp_term *lp_object_address(struct lp_arena *arena, const struct lp_object *object);

/* The same object, but nothing of it can be read where the test is 0. */
struct lp_object lp_object_require(struct lp_arena *arena, const struct lp_term *test, const struct lp_object *object,
				   const char *reason);

/* The same object, with it and all that it leads to read at the function's entry. */
struct lp_object lp_object_on_entry(struct lp_arena *arena, const struct lp_object *object);

/* For one that is read at the entry: the same, but what it points to is read at the hit. */
struct lp_object lp_object_as_entry_value(struct lp_arena *arena, const struct lp_object *object);

/* The part at a fixed distance from its start. */
struct lp_object lp_object_part(const struct lp_object *object, const struct lp_type *type, uint64_t bit_offset);

struct lp_object lp_object_member(struct lp_arena *arena, const struct lp_object *object,
				  const struct lp_member *member);

/*
 * Also looks in base classes and anonymous members, and takes Base::name. Gives how many the name could mean, and
 * the last of them.
 */
size_t lp_object_find_member(struct lp_arena *arena, const struct lp_object *object, const char *name,
			     struct lp_object *ret);

struct lp_part {
	const char *name; /* with its base's, where several bases have it */
	struct lp_object object;
	const struct lp_term *when; /* for a variant of a Rust enum, 0 while it holds another; otherwise NULL */
};

struct lp_parts {
	LP_ITEMS(struct lp_part);
};

/* Appends all that lp_object_find_member() can find. False if there were too many. */
bool lp_object_list_members(struct lp_arena *arena, const struct lp_object *object, struct lp_parts *fields);

/* Of an array, or of what a pointer or a reference points to. The index counts from 0, whatever the lower bound. */
struct lp_object lp_object_element(struct lp_arena *arena, const struct lp_object *object, const struct lp_term *index);
struct lp_object lp_object_pointee(struct lp_arena *arena, const struct lp_object *pointer); /* the first of those */

/* False unless the type is an enum that has the name. */
bool lp_object_of_enumerator(struct lp_arena *arena, const struct lp_type *type, const char *name,
			     struct lp_object *ret);

/* What a reference refers to; any other object is itself. */
struct lp_object lp_object_referent(struct lp_arena *arena, const struct lp_object *object);

/* The object as a :TYPE shows it: u32, x8, string, ustring, char, s16[4], b3@2/32. Errors get that column. */
struct lp_error *lp_object_cast(struct lp_arena *arena, struct lp_object *object, const char *type, size_t column);

/* Whether it is a struct whose own name, under any typedef, matches one of the globs, which a | separates. */
bool lp_object_is_named(const struct lp_object *object, const char *globs);

/* The plain pointer that a std::unique_ptr, a std::shared_ptr, an Rc or an Arc stands for. */
bool lp_object_smart_pointer(struct lp_arena *arena, const struct lp_object *object, struct lp_object *ret);

/* False unless it is a std::optional. The part's `when` is 0 while it is empty. */
bool lp_object_optional(struct lp_arena *arena, const struct lp_object *object, struct lp_part *ret);

/* Where the characters are, in the form that LP_TERM_STRING_EQUAL takes. */
struct lp_string_place {
	const struct lp_term *address;
	const struct lp_term *length; /* NULL if a NUL ends it */
	uint32_t capacity;	      /* of an array; otherwise 0 */
};

/* False unless it is text: char *, char[N], std::string, std::string_view, Rust's &str and String, Go's string. */
bool lp_object_string(struct lp_arena *arena, const struct lp_object *object, struct lp_string_place *ret);

/* The same for any object of the type, or for what it refers to. Only the form of the place means something. */
bool lp_type_string(struct lp_arena *arena, const struct lp_type *type, struct lp_string_place *ret);

/* The size of a std::string, by the qualified name of its class; 0 for any other class. */
uint64_t lp_string_class_size(const char *name);
