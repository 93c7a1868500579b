/* Each library has a table of shapes. A row says by which names a type is known, and its function opens it. */
#pragma once

#include "../value/arithmetic.h"
#include "../walk/walk.h"

/* The nodes of a C++ container, in words. Its row's parts are the first node and, if it has one, the count. */
struct lp_cxx_nodes {
	void (*iterate)(struct lp_walk *walk, const struct lp_contents *contents);
	unsigned int header, flag_bytes; /* what comes before the content */
	unsigned int left, right, parent;
};

/* Names and paths may have alternatives, with a | between them. */
struct lp_shape_row {
	const char *name; /* a glob on the struct's own name */
	enum lp_shape_kind kind;
	bool (*open)(struct lp_arena *arena, struct lp_contents *contents); /* false if it is not that after all */
	const char *parts[LP_MAX_SHAPE_PARTS]; /* member names with dots; after a ?, the part may be missing */
	const struct lp_cxx_nodes *nodes;
	enum lp_go_kind go_kind; /* that the struct must have */
	bool is_pointer;	 /* the type points to that struct, and is nil if it does not */
};

/* Each ends with a row that has no name. */
extern const struct lp_shape_row lp_libstdcxx_shapes[], lp_libcxx_shapes[], lp_cxx_shapes[], lp_rust_shapes[],
	lp_go_shapes[];

/* parts.c */
bool lp_object_follow(struct lp_arena *arena, const struct lp_object *object, const char *path, struct lp_object *ret);
bool lp_type_offset(struct lp_arena *arena, const struct lp_type *type, const char *path, uint64_t *ret);
const struct lp_type *lp_contents_parameter(const struct lp_contents *contents,
					    unsigned int index); /* NULL if unsized */

/* The number or the pointer that a part is, or that it wraps in however many structs. */
struct lp_object lp_part_scalar(struct lp_arena *arena, const struct lp_contents *contents, unsigned int index);
const struct lp_term *lp_part_word(struct lp_arena *arena, const struct lp_contents *contents, unsigned int index);

/* These open the commonest rows, whose parts are as their names say. */
bool lp_open_array(struct lp_arena *arena, struct lp_contents *contents);
bool lp_open_pointer_and_count(struct lp_arena *arena, struct lp_contents *contents);
bool lp_open_pointer(struct lp_arena *arena, struct lp_contents *contents);

bool lp_contents_take_parameters(struct lp_contents *contents); /* as its key, if it is a map, and its element */
void lp_contents_set_first(struct lp_arena *arena, struct lp_contents *contents, const struct lp_type *element,
			   const struct lp_term *address);
const struct lp_term *lp_link_address_of(struct lp_arena *arena, const struct lp_term *runtime_address);
bool lp_has_natural_order(struct lp_arena *arena, const struct lp_type *key); /* an integer, or a library's string */

/* Of the eight control bytes of a Swiss table's group: those of the slots in use are not 0. */
static inline const struct lp_term *lp_full_slots(struct lp_arena *arena, const struct lp_term *control)
{
	return lp_term_with(arena, LP_TERM_BIT_AND, lp_term_with(arena, LP_TERM_BIT_XOR, control, UINT64_MAX),
			    UINT64_C(0x8080808080808080));
}

/* nodes.c, by the contents' links. */
void lp_iterate_chain(struct lp_walk *walk, const struct lp_contents *contents);
void lp_iterate_list(struct lp_walk *walk, const struct lp_contents *contents);
void lp_iterate_tree(struct lp_walk *walk, const struct lp_contents *contents);
void lp_descend_tree(struct lp_walk *walk, const struct lp_contents *contents);

/* Steps along a chain that has no links back. The scout starts where the node does. It fails at a cycle. */
void lp_walk_along(struct lp_walk *walk, const struct lp_links *links, const struct lp_term *node,
		   const struct lp_term *scout);

/* cxx.c: what libstdc++ and libc++ have in common. */
bool lp_cxx_open_vector(struct lp_arena *arena, struct lp_contents *contents);	    /* begin, end, end of storage */
bool lp_cxx_open_optional(struct lp_arena *arena, struct lp_contents *contents);    /* flag, value */
bool lp_cxx_open_nodes(struct lp_arena *arena, struct lp_contents *contents);	    /* as the row's nodes say */
bool lp_cxx_open_variant(struct lp_arena *arena, struct lp_contents *contents);	    /* index, union */
bool lp_cxx_open_string_view(struct lp_arena *arena, struct lp_contents *contents); /* pointer, length */
struct lp_object lp_cxx_deque_element(struct lp_arena *arena, const struct lp_object *blocks, uint64_t per_block,
				      const struct lp_term *place);
struct lp_object lp_cxx_bit_at(struct lp_arena *arena, const struct lp_contents *contents, const struct lp_term *index);
const struct lp_type *lp_cxx_character_type(const struct lp_contents *contents);
const struct lp_term *lp_cxx_word(struct lp_arena *arena, const struct lp_contents *contents, unsigned int index);
