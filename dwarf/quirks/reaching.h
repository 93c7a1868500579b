/* Holding the origins of a variable's value against the assignments that reach a line. */
#pragma once

#include "inquiry.h"

static const lp_assignment_set DECLARATION = 1;

struct lp_origins {
	const struct lp_numbering *numbering;
	struct lp_value_number value;

	lp_assignment_set unmatched; /* they reach the line, but none of the value's origins is theirs */
	lp_assignment_set outdated;  /* the reverse */

	/* The origins that are on no assignment's line. */
	unsigned int constant_count;
	bool has_earlier, has_other; /* earlier than the declaration, as what it copies is */
	bool has_unwritten;	     /* a slot as the function found it */
};

static inline lp_assignment_set of_kind(const struct lp_assignments *assignments, enum lp_assignment_kind kind)
{
	lp_assignment_set set = 0;

	LP_EACH(assignment, assignments)
		set |= (lp_assignment_set)(assignment->kind == kind) << (assignment - assignments->items);
	return set;
}

static inline lp_assignment_set on_line(const struct lp_assignments *assignments, unsigned int line)
{
	lp_assignment_set set = 0;

	LP_EACH(assignment, assignments)
		set |= (lp_assignment_set)(assignment->first_line <= line && line <= assignment->last_line)
		       << (assignment - assignments->items);
	return set;
}

/* Those that reach the line and give a value. */
static inline lp_assignment_set reaching(const struct lp_assignments *assignments)
{
	return assignments->reach.last & ~of_kind(assignments, LP_ASSIGNMENT_RESERVES);
}

static inline bool has_several(lp_assignment_set set)
{
	return set & (set - 1);
}

static inline lp_assignment_set first_of(lp_assignment_set set)
{
	return set & -set;
}

static inline lp_assignment_set last_of(lp_assignment_set set)
{
	return 1ULL << (LP_MAX_ASSIGNMENTS - 1 - __builtin_clzll(set));
}

/* The steps of the loops that the site is in. */
static inline lp_assignment_set steps_around(const struct lp_inquiry *inquiry)
{
	unsigned int own = inquiry->scope->site->frames.items[0].line;
	lp_assignment_set set = 0;

	LP_EACH(it, inquiry->assignments)
		set |= (lp_assignment_set)(it->first_line <= own && own <= it->loop_end)
		       << (it - inquiry->assignments->items);
	return set;
}

static inline bool is_live(const struct lp_inquiry *inquiry, const struct lp_origins *comparison)
{
	return lp_numbering_is_live(comparison->numbering, inquiry->node, comparison->value);
}

static inline bool is_lent_slot(const struct lp_inquiry *inquiry)
{
	return inquiry->holder.kind == LP_HELD_IN_SLOT && inquiry->assignments &&
	       of_kind(inquiry->assignments, LP_ASSIGNMENT_LENDS);
}

/* False if the piece is not in a place whose origins can be traced. */
bool lp_compare_origins(const struct lp_inquiry *inquiry, struct lp_origins *ret);

/* The assignments that no origin accounts for. */
lp_assignment_set lp_unexplained(const struct lp_assignments *assignments, const struct lp_origins *comparison);

/* The reason that names the last of them. */
const char *lp_blame_assignment(const struct lp_inquiry *inquiry, lp_assignment_set set);
