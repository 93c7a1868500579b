/* What a function's instructions do to the place that DWARF gives for a variable. */
#pragma once

#include "../locate/variables.h"

#include "internal/dwarf/assignments.h"
#include "internal/dwarf/numbering.h"

/* Where one piece of a variable is, before the instruction at an address. */
struct lp_holder {
	enum { LP_HELD_ELSEWHERE, LP_HELD_AS_CONSTANT, LP_HELD_IN_REGISTERS, LP_HELD_IN_SLOT } kind;
	uint64_t link_address;
	uint64_t registers; /* that hold it, or that it is computed from, as bits of places */
	uint64_t pointers;  /* the registers that lead to it, if it is in memory outside the frame */
	uint64_t constant;
	const struct lp_term *copy; /* the register, of now or of the entry, that has just its value; or NULL */
	bool is_low_bit;	    /* of something, as the result of a test is */
	bool is_invariant;	    /* it is made of constants and entry values */
	unsigned int base;	    /* of a slot in the frame */
	int64_t offset, size;
};

struct lp_inquiry {
	struct lp_instruction_walk walk;
	const struct lp_scope *scope;
	const struct lp_body *body;
	const struct lp_blocks *blocks;
	const struct lp_node *node; /* at the site */

	Dwarf_Die *variable, *block; /* and the block or function that declares it */
	const struct lp_type *type;
	bool has_list;		/* rather than one location for its whole scope */
	struct lp_extent range; /* of the list's entry that holds at the site */

	const struct lp_assignments *assignments; /* NULL where the source does not tell */

	uint64_t bit_offset; /* of the piece that is asked about */
	struct lp_holder holder;

	/* What the walks keep. */
	const struct lp_node *met;
	uint32_t copies; /* the registers that hold what was loaded from the slot */
	lp_assignment_set unstored;
	bool is_published; /* its address was given to a function of another unit */
};

/* False where the function's code is not known. */
bool lp_inquiry_start(const struct lp_scope *scope, Dwarf_Die *variable, const struct lp_type *type,
		      struct lp_inquiry *ret);
void lp_inquiry_turn_to(struct lp_inquiry *inquiry, const struct lp_piece *piece, uint64_t bit_offset);

/* What the piece's place holds before the node; of no origin if it is a constant, or computed. */
struct lp_value_number lp_inquiry_value(const struct lp_inquiry *inquiry, const struct lp_numbering *numbering,
					const struct lp_node *node);

/* The visit gets the inquiry's `walk`. */
typedef enum lp_walk_step lp_visit_fn(struct lp_instruction_walk *walk, const struct lp_node *node);
const struct lp_node *lp_inquiry_walk(struct lp_inquiry *inquiry, enum lp_direction direction, lp_visit_fn *visit);

struct lp_register_use lp_inquiry_use(const struct lp_inquiry *inquiry, const struct lp_node *node);

/* What the instruction does to the slot. One that cannot be decoded may do anything. */
struct lp_access lp_inquiry_access(const struct lp_inquiry *inquiry, const struct lp_node *node);

/* Whether the piece is said to be in its slot before that instruction too. */
bool lp_inquiry_is_in_slot(const struct lp_inquiry *inquiry, const struct lp_node *node);

/* Whether the slot is in the caller's frame, where arguments are passed. */
bool lp_inquiry_is_passed(const struct lp_inquiry *inquiry);

/* Whether the instruction gives the piece a new value, rather than a new place. */
bool lp_inquiry_is_assignment(const struct lp_inquiry *inquiry, const struct lp_node *node);

/* The line of that copy of a function that the instruction was made for, or that called it inline; or 0. */
unsigned int lp_line_within(const struct lp_body *body, const Dwarf_Die *function, const struct lp_node *node);

static inline unsigned int lp_inquiry_line(const struct lp_inquiry *inquiry, const struct lp_node *node)
{
	return lp_line_within(inquiry->body, lp_site_function(inquiry->scope->site), node);
}

/* reaching.c, bindings.c and constants.c. These give why the piece may not have what the source assigned last, or NULL.
 */
#define LP_LOST_TRACK "the compiler may have lost track of it"
const char *lp_check_loose_name(const struct lp_inquiry *inquiry);
const char *lp_check_constant(const struct lp_inquiry *inquiry);
const char *lp_check_copy(const struct lp_inquiry *inquiry);
const char *lp_check_counter(const struct lp_inquiry *inquiry);
const char *lp_check_unread(const struct lp_inquiry *inquiry);
const char *lp_check_slot(struct lp_inquiry *inquiry);
const char *lp_check_binding(const struct lp_inquiry *inquiry);

bool lp_has_one_assignment(const struct lp_assignments *assignments); /* that reaches the line */

/* Whether each assignment that reaches the line has stored to the slot, or made the call that it is lent to. */
bool lp_are_all_stored(struct lp_inquiry *inquiry);
