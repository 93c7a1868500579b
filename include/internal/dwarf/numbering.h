/* Value numbering: which registers and slots of a function hold the same value, where it came from and who uses it. */
#pragma once

#include "internal/dwarf/blocks.h"

/* A general register by its DWARF number, or else a vector register, or else a slot. */
typedef uint16_t lp_place_number;

enum { LP_FIRST_VECTOR_PLACE = 32, LP_FIRST_SLOT_PLACE = 64, LP_NO_PLACE = UINT16_MAX };

/* Sets of general and vector registers have a bit for each place. This is that of a DWARF number. */
static inline uint64_t lp_place_bit(const struct lp_arch *arch, uint64_t number)
{
	uint64_t first_vector = arch->first_vector_register;

	return 1ULL << (number < first_vector ? number : LP_FIRST_VECTOR_PLACE + number - first_vector) % 64;
}

static inline uint64_t lp_places_read(struct lp_register_use use)
{
	return use.read | (uint64_t)use.vectors_read << LP_FIRST_VECTOR_PLACE;
}

static inline uint64_t lp_places_changed(struct lp_register_use use)
{
	return use.changed | (uint64_t)use.vectors_changed << LP_FIRST_VECTOR_PLACE;
}

enum lp_value_origin {
	LP_ORIGIN_UNKNOWN,
	LP_ORIGIN_PASSED,   /* it was there when the function was entered */
	LP_ORIGIN_COMPUTED, /* by the node */
	LP_ORIGIN_MERGED,   /* from several paths, at the block that the node starts */
};

/* Copies keep their number. */
struct lp_value_number {
	uint32_t node; /* its index in the graph */
	lp_place_number place;
	uint16_t origin;
};

static inline bool lp_is_same_value(struct lp_value_number a, struct lp_value_number b)
{
	return a.node == b.node && a.place == b.place && a.origin == b.origin;
}

struct lp_numbering;

/* NULL for a function that is too large or too tangled. What calls write through a pointer is not seen. */
const struct lp_numbering *lp_code_numbering(struct lp_code *code, const struct lp_body *body);

/* The place of the slot at that offset from a register, before the node runs; LP_NO_PLACE if no code names it. */
lp_place_number lp_numbering_slot(const struct lp_numbering *numbering, const struct lp_node *node, unsigned int base,
				  int64_t offset);

/* Before the node runs. */
struct lp_value_number lp_numbering_value(const struct lp_numbering *numbering, const struct lp_node *node,
					  lp_place_number place);

struct lp_value_numbers {
	LP_ITEMS(struct lp_value_number);
};

/* Appends the value and, once each, all that are merged into it. */
void lp_numbering_trace(const struct lp_numbering *numbering, struct lp_value_number value,
			struct lp_value_numbers *values);

/* Whether any instruction reads it. */
bool lp_numbering_is_used(const struct lp_numbering *numbering, struct lp_value_number value);

/* Whether an instruction from the node on reads it, or a value that it is merged into. */
bool lp_numbering_is_live(const struct lp_numbering *numbering, const struct lp_node *node,
			  struct lp_value_number value);

/* Makes an offset count from the CFA, where that is at a known distance from the base. The stack pointer moves. */
bool lp_code_rebase_on_cfa(const struct lp_code *code, const struct lp_node *node, unsigned int base, int64_t *offset);
