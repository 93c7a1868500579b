/*
 * Skimming a unit's DIEs. libdw takes over a second to walk a vmlinux, and on one thread only; this reads just what
 * is needed to find a DIE, which libdw then reads properly, or to tell an address's inline stack.
 */
#pragma once

#include "unit.h"

/* An attribute's value. Whatever its form does not give is zero. */
struct lp_raw_value {
	uint64_t number;
	const char *string;
	const uint8_t *target;
	uint16_t form; /* 0 if the DIE has no such attribute */
};

struct lp_raw_value lp_read_form(struct lp_cursor *cursor, uint64_t form, const struct lp_unit *unit);

enum { LP_VARIABLE_SIZE = UINT16_MAX };

struct lp_shape_attribute {
	uint16_t name, form;
	uint16_t size;	   /* or LP_VARIABLE_SIZE */
	uint32_t constant; /* of DW_FORM_implicit_const */
};

/* An abbreviation. */
struct lp_shape {
	uint32_t first_attribute;
	uint16_t tag, attribute_count;
	uint16_t size;		 /* of all its attributes, or LP_VARIABLE_SIZE */
	uint16_t sibling_offset; /* of a four-byte DW_AT_sibling, or LP_VARIABLE_SIZE */
	bool has_children, has_code, has_value, has_origin, is_declaration, is_abstract;
};

struct lp_walker {
	struct lp_unit *unit;
	LP_VECTOR(struct lp_shape) shapes; /* by code */
	LP_VECTOR(struct lp_shape_attribute) attributes;
	struct lp_cursor cursor;
	unsigned int next_depth;

	/* The DIE that it is at. */
	const uint8_t *entry;
	const struct lp_shape *shape;
	struct lp_bytes values;
	unsigned int depth;
};

struct lp_walker lp_walker_start(struct lp_unit *unit); /* at the unit's own DIE */
bool lp_walker_next(struct lp_walker *walker);
bool lp_walker_seek(struct lp_walker *walker, const uint8_t *entry); /* to a DIE of the unit; depths are then unknown */

/* Makes the next step pass over the children, if the DIE says where they end. */
void lp_walker_skip_children(struct lp_walker *walker);

struct lp_raw_value lp_walker_value(const struct lp_walker *walker, unsigned int attribute);
const uint8_t *lp_walker_origin(const struct lp_walker *walker); /* the DIE that it completes or copies, or NULL */

static inline Dwarf_Die lp_walker_die(const struct lp_walker *walker)
{
	return (Dwarf_Die){ .addr = (void *)walker->entry, .cu = walker->unit->die.cu };
}

void lp_walker_release(struct lp_walker *walker);
LP_DEFINE_SCOPED_VALUE(lp_walker)

uint16_t lp_form_size(uint64_t form, const struct lp_unit *unit);
uint64_t lp_read_sized(struct lp_cursor *cursor, size_t size);
