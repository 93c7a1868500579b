/* The code that one copy of a function has for a line without marks. */
#pragma once

#include "landmarks.h"

/* The line's instructions in one block. */
struct lp_line_piece {
	const struct lp_landmark *first, *end;
	const struct lp_landmark *effect; /* the first that is a landmark, or NULL */
	bool is_start;			  /* control can get here without passing another piece */
	bool has_first_effect;		  /* or another piece with an effect */
};

struct lp_pieces {
	LP_ITEMS(struct lp_line_piece);
	const struct lp_landmarks *landmarks;
	struct lp_landmark_list instructions;
	unsigned int line;
	bool has_hoisted; /* further pieces, which were left out */
};

static inline const struct lp_landmark *lp_as_landmark(const struct lp_pieces *pieces,
						       const struct lp_landmark *instruction)
{
	return instruction->row->is_last ? lp_landmark_at(pieces->landmarks, instruction->node) : NULL;
}

static inline bool lp_hides_unrolling(const struct lp_pieces *pieces)
{
	const struct lp_body *body = pieces->landmarks->body;
	const struct lp_habits *habits = lp_unit_habits(body->unit);

	return habits->hides_unrolling || (habits->clones_without_marks && !lp_body_marks_statements(body));
}

/* Whether two instructions may be copies of one. */
static inline bool lp_are_alike(const struct lp_landmark *a, const struct lp_landmark *b)
{
	const struct lp_instruction *first = &a->node->instruction, *second = &b->node->instruction;

	return lp_is_same_place(a, b) && a->row->line == b->row->line && a->row->column == b->row->column &&
	       first->flow == second->flow && (first->flow != LP_FLOW_CALL || first->target == second->target);
}

/* Whether the line is the head of the loop, or calls an inlined function that has it. */
bool lp_line_owns_loop(const struct lp_landmarks *landmarks, unsigned int line, const struct lp_block *header);

/* piece_doubts.c. Whether all that is left of the line is the panic of a check that the compiler added. */
bool lp_is_only_panic(struct lp_code *code, const struct lp_pieces *pieces);

/* Of a line with one start. */
enum lp_doubt lp_doubt_pieces(struct lp_resolver *resolver, const struct lp_pieces *pieces);
