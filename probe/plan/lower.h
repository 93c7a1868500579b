/* Lowering splits terms into what the kernel fetches and what a recipe then computes from the fetches. */
#pragma once

#include "planner.h"

#define LP_FORGETS_ENTRY "tracefs cannot follow a pointer from the function's entry"
#define LP_BAD_POINTER "NULL or unreadable pointer"

/* What a hit tells of one read. The terms are over fetches. */
struct lp_read_check {
	const struct lp_term *is_reached; /* 0 if a pointer on the way was bad */
	const struct lp_term *size;	  /* the bytes known to be read, from its start; of a number, 0 or not */
	const char *reason;		  /* why the others are not */
};

/* Neighbouring loads from one base, fetched together as a block. */
struct lp_window {
	const struct lp_term *address; /* of its first byte */
	uint32_t size;
	bool has_several_loads;
	const struct lp_recipe *element; /* if the block is an array of such numbers, and the whole of its field */
	const struct lp_term *block;	 /* once it is fetched */
	struct lp_read_check check;
};

struct lp_lowering {
	struct lp_planner *planner;
	struct lp_arena *arena;
	struct lp_draft *draft;
	const char *field; /* what new fetches are named after */
	const struct lp_detail *detail;
	bool may_use_reserve; /* fields leave a few arguments for the condition and the frame */
	LP_VECTOR(struct lp_window) windows;
	bool wants_bpf, is_full; /* why something came out unknown */
};

/* lower.c. What cannot be fetched becomes unknown. */
const struct lp_term *lp_lower_term(struct lp_lowering *lowering, const struct lp_term *term);
void lp_lower_field(struct lp_lowering *lowering, struct lp_recipe *recipe);

/* reads.c. Each gives the LP_TERM_FETCHED that will hold it, inside a check that the read did not fail. */
const struct lp_term *lp_fetch_number(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role);
const struct lp_term *lp_fetch_string(struct lp_lowering *lowering, const struct lp_string_place *place,
				      enum lp_fetch_role role);
const struct lp_term *lp_fetch_unchecked(struct lp_lowering *lowering, struct lp_fetch fetch, enum lp_fetch_role role);
bool lp_may_fetch_string(const struct lp_lowering *lowering, const struct lp_term *address, enum lp_fetch_role role);
const char *lp_number_type(unsigned int size, bool is_signed, bool is_hex);

/* False for a load that DWARF asks for at the function's entry, from an address that would be read through now. */
static inline bool lp_load_is_made_with_address(const struct lp_term *load)
{
	return (load->moment == LP_NOW) == (load->a->moment < LP_ON_ENTRY);
}

/* witness.c. The check for a number or a block where the back end does not mark a read that failed. */
struct lp_read_check lp_witness_read(struct lp_lowering *lowering, const struct lp_fetch *fetch,
				     const struct lp_term *address, const struct lp_term *value);

/* Not 0 if the pointers on the way to a string were read. The string itself tells the rest. */
const struct lp_term *lp_witness_string(struct lp_lowering *lowering, const struct lp_term *address);

/* carry.c. Each gives the same over words that a program can have, where memory is read now by entry values. */
const struct lp_term *lp_carry_term(struct lp_lowering *lowering, const struct lp_term *term);
void lp_carry_recipe(struct lp_lowering *lowering, struct lp_recipe *recipe);

/* What a program can test of a condition that is left to the recorder: 0 only where that is sure to fail. Or NULL. */
const struct lp_term *lp_screen_of(struct lp_lowering *lowering, const struct lp_term *condition);

/* windows.c */
void lp_windows_plan(struct lp_lowering *lowering, const struct lp_recipe *recipe);
struct lp_window *lp_window_holding(const struct lp_lowering *lowering, const struct lp_term *address, uint32_t size,
				    uint32_t *offset);

static inline struct lp_fetch lp_string_at(const struct lp_term *address)
{
	return (struct lp_fetch){ .kind = LP_FETCH_STRING,
				  .term = address,
				  .type = address->is_user ? "ustring" : "string" };
}
