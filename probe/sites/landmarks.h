/*
 * What keeps its place in the source when a function is optimised, and the order in which control passes it. The
 * rules that find a line's sites, and those that judge them, ask this.
 */
#pragma once

#include "../points/resolver.h"

#include "internal/dwarf/ranges.h"

/* An instruction or one of gcc's statement marks, where one function's source has it: an inlined call is one place. */
struct lp_landmark {
	const struct lp_node *node;
	const struct lp_block *block;
	const struct lp_row *row; /* the mark, or the row in force */
	unsigned int line, column;
	const struct lp_row *hoisted; /* of a mark that was put back in its block, the line table's own; or NULL */
};

struct lp_landmark_list {
	LP_ITEMS(struct lp_landmark);
};

/* Control can go from one landmark to another without passing a third. NULL stands for outside the function. */
struct lp_arc {
	const struct lp_landmark *to, *from;
	const struct lp_block *via; /* the last block before that of `to`; NULL if the arc does not leave a block */
	bool is_guessed; /* it ends among several marks at a join, and the source's shape does not say at which */
};

struct lp_arcs {
	LP_ITEMS(struct lp_arc);
};

/* A line with marks, and where its first statement stands among the others. */
struct lp_nested_line {
	unsigned int line, column;
	unsigned int depth;			 /* the column, but for an `else if` */
	const struct lp_nested_line *above;	 /* the nearest that is no deeper */
	const struct lp_nested_line *parent;	 /* the nearest above that is less deep */
	const struct lp_nested_line *last_below; /* of the block that it is in, with what is nested there */
	bool is_loop, starts_with_test;		 /* gcc often keeps no mark for the start of a loop */
	bool is_in_folded_loop;
	bool follows_above; /* in one block: no `else` or `case` parts them */
};

/*
 * Where gcc marks statements, those marks, for all copies of a function in a body. Otherwise the calls, stores and
 * branches of one copy: unlike other instructions, they are neither run on speculation nor put off until needed.
 */
struct lp_landmarks {
	struct lp_landmark *items; /* by address and view */
	size_t count;
	struct lp_arcs arcs; /* by where they end */
	const struct lp_blocks *blocks;
	const struct lp_body *body;
	struct lp_routine *function;
	LP_VECTOR(struct lp_nested_line) lines; /* only for marks */
	struct lp_line_numbers labels;		/* likewise */
	struct lp_map successions;		/* likewise: the pairs of lines that surely run one after the other */
	struct lp_tracing *tracing;		/* likewise, where the source is at hand */
	struct lp_landmark_list instructions;	/* only without marks: all that have a line, by line and address */
};

/* landmarks.c. Of the statement's function; the resolver keeps them. */
const struct lp_landmarks *lp_landmarks_of(struct lp_resolver *resolver, const struct lp_statement *statement,
					   bool are_marks);
const struct lp_row *lp_last_mark_in(const struct lp_body *body, const struct lp_block *block); /* of any function */
const struct lp_row *lp_row_in_force(const struct lp_body *body, uint64_t address);		/* or NULL */

static inline struct lp_start lp_start_at(const struct lp_statement *statement)
{
	const struct lp_row *row = statement->row;

	return (struct lp_start){ .place = { .kind = LP_SITE_LINE,
					     .body = statement->body,
					     .owner = statement->owner,
					     .position = { statement->file, row->line, row->column },
					     .address = row->address,
					     .view = row->view } };
}

static inline bool lp_is_same_place(const struct lp_landmark *a, const struct lp_landmark *b)
{
	return a && b && a->line == b->line && a->column == b->column;
}

/* nesting.c. Fills in the lines, from arcs that take each jump to pass all the marks at its target. */
void lp_find_nesting(struct lp_landmarks *marks);
const struct lp_nested_line *lp_nested_line(const struct lp_landmarks *marks, unsigned int line);
bool lp_has_label(const struct lp_landmarks *marks, unsigned int first_line, unsigned int last_line);

enum lp_succession { LP_CANNOT_FOLLOW, LP_MAY_FOLLOW, LP_FOLLOWS };

/* Whether the source can have the mark's statement run right after that of `before`. */
enum lp_succession lp_succession(const struct lp_landmarks *marks, const struct lp_landmark *before,
				 const struct lp_landmark *mark);

/* Whether the source can have control go from `before` to just behind the mark's block, and not through it. */
bool lp_may_pass_by(const struct lp_landmarks *marks, const struct lp_landmark *before, const struct lp_landmark *mark);

/* folded_loops.c. Flags the lines of loops that were vectorised or done away with. */
void lp_find_folded_loops(struct lp_landmarks *marks);

/* flow/tracing.c. Starts from arcs that take each jump to pass all the marks at its target. */
struct lp_tracing *lp_tracing_new(const struct lp_landmarks *marks, const struct lp_syntax *syntax);
void lp_tracing_free(struct lp_tracing *tracing);

/* A loop's head does. Its first statement, a macro and a labelled one do if the arcs make it seem so. */
bool lp_starts_round(const struct lp_tracing *tracing, const struct lp_landmark *mark, bool seems_to);

/* Moves the end of an arc that jumps to several marks on to the first that it passes. */
void lp_trace_jump(struct lp_tracing *tracing, struct lp_arc *arc);

/* flow/hoisted_marks.c. Comes before any arcs are found. New rows go in the arena. */
void lp_return_hoisted_marks(struct lp_landmarks *marks, const struct lp_syntax *syntax, struct lp_arena *arena);

/* flow/deviations.c. Holds the final arcs against the source. */
void lp_find_deviations(struct lp_resolver *resolver, struct lp_tracing *tracing);

/* marks.c. The marks are those of one statement in one body, by address and view. */
void lp_find_marked_starts(struct lp_resolver *resolver, const struct lp_statements *marks, struct lp_starts *starts);

/* mark_doubts.c. Of those same marks. */
enum lp_doubt lp_doubt_marks(struct lp_resolver *resolver, const struct lp_landmarks *marks,
			     const struct lp_statements *own);

/* doubts.c. A call, a store, or neither. Those on the way to a panic do not count. */
enum lp_footing lp_strongest_effect(struct lp_code *code, struct lp_routine *copy);

/* Whether gcc has split the function, and this body calls the rest of it. */
bool lp_calls_own_part(struct lp_resolver *resolver, const struct lp_landmarks *marks);

/* Where such a function is inlined, the compiler may reuse another copy's result. */
static inline bool lp_copy_is_pure(struct lp_code *code, struct lp_routine *copy)
{
	return lp_strongest_effect(code, copy) == LP_FOOTING_RESULT;
}

/* unmarked.c. The rows are those of one line in one copy. With `callee`, only that inlined call counts. */
void lp_find_unmarked_starts(struct lp_resolver *resolver, const struct lp_statements *rows, struct lp_routine *callee,
			     struct lp_starts *starts);

/* hoisted.c. Whether the block ends in the test of a line above, other than that of a loop. */
bool lp_ends_in_earlier_test(const struct lp_landmarks *landmarks, const struct lp_block *block, unsigned int line);

/* Adds the starts of a line whose only instruction stands ahead of its tests. False for any other. */
bool lp_find_hoisted_starts(struct lp_resolver *resolver, const struct lp_landmarks *landmarks,
			    const struct lp_landmark *instruction, struct lp_start start, struct lp_starts *starts);

static inline const struct lp_landmark *lp_landmark_from(const struct lp_landmarks *landmarks,
							 const struct lp_node *node)
{
	return landmarks->items + (landmarks->count ? LP_COUNT_BEGUN(landmarks, (uintptr_t)node - 1) : 0);
}

static inline const struct lp_landmark *lp_landmark_at(const struct lp_landmarks *landmarks, const struct lp_node *node)
{
	const struct lp_landmark *found = lp_landmark_from(landmarks, node);

	return found < landmarks->items + landmarks->count && found->node == node ? found : NULL;
}

static inline struct lp_arcs lp_arcs_into(const struct lp_landmarks *landmarks, const struct lp_landmark *landmark)
{
	size_t first = LP_COUNT_BEGUN(&landmarks->arcs, (uintptr_t)landmark - 1);

	return (struct lp_arcs){ .items = landmarks->arcs.items + first,
				 .count = LP_COUNT_BEGUN(&landmarks->arcs, (uintptr_t)landmark) - first };
}
