/* Writing a walk: statements over terms. Control goes to the innermost attempt's exit when a term fails. */
#pragma once

#include "internal/dwarf/contents.h"
#include "internal/dwarf/walk.h"

struct lp_walk_label {
	uint32_t index;
};

struct lp_walk_exit {
	const char *reason;
	struct lp_walk_label label;
};

struct lp_attempt {
	struct lp_attempt *outer;
	const char *reason; /* of a load or a check that fails */
	unsigned int variable_count;
	LP_VECTOR(struct lp_walk_exit) exits;
};

/* What is done with each element of a container. Embed it. */
struct lp_visit {
	void (*take)(struct lp_walk *walk, const struct lp_object *key, const struct lp_object *element);
	const struct lp_contents *contents;

	/* For descents. It ends the walk at the wanted key; otherwise it gives whether that comes before this one. */
	const struct lp_term *(*compare)(struct lp_walk *walk, const struct lp_object *key,
					 const struct lp_object *element);

	const struct lp_term *count, *storage, *seen; /* variables; the first two as they were at the start, or NULL */
	struct lp_visit *outer;
};

struct lp_walk {
	struct lp_arena *arena;
	LP_VECTOR(struct lp_walk_instruction) instructions; /* their targets are labels until the end */
	LP_VECTOR(uint32_t) positions;			    /* of the labels */
	LP_VECTOR(const struct lp_term *) inputs;
	unsigned int variable_count; /* in the routine's frame */
	struct lp_attempt *attempt;
	struct lp_visit *visit;
	bool is_too_large;
};

/* compile.c */
struct lp_walk_label lp_walk_label(struct lp_walk *walk);
void lp_walk_here(struct lp_walk *walk, struct lp_walk_label label);
void lp_walk_jump(struct lp_walk *walk, struct lp_walk_label label);
void lp_walk_jump_if(struct lp_walk *walk, const struct lp_term *test, struct lp_walk_label label);
void lp_walk_jump_unless(struct lp_walk *walk, const struct lp_term *test, struct lp_walk_label label);
void lp_walk_check(struct lp_walk *walk, const struct lp_term *test); /* NULL passes */

const struct lp_term *lp_walk_register(struct lp_walk *walk, unsigned int number);
const struct lp_term *lp_walk_variable(struct lp_walk *walk, const struct lp_term *value); /* for the attempt */
void lp_walk_set(struct lp_walk *walk, const struct lp_term *variable, const struct lp_term *value);
void lp_walk_add(struct lp_walk *walk, const struct lp_term *variable, int64_t amount);

/* Gives the instruction the operands x and y, which may be NULL, and the attempt's exit if it reads memory. */
void lp_walk_emit(struct lp_walk *walk, struct lp_walk_instruction instruction, const struct lp_term *x,
		  const struct lp_term *y);

/* A routine has two parameters. The main program is one too, and its end stops the walk. */
void lp_walk_call(struct lp_walk *walk, struct lp_walk_label routine, const struct lp_term *first,
		  const struct lp_term *second);
void lp_walk_begin_routine(struct lp_walk *walk, struct lp_walk_label routine, const struct lp_term **first,
			   const struct lp_term **second);

/* The handler writes what a failure does; the walk then goes on after the attempt. */
typedef void lp_failure_handler(struct lp_walk *walk, const char *reason);
void lp_walk_begin_attempt(struct lp_walk *walk, struct lp_attempt *attempt, const char *reason);
void lp_walk_end_attempt(struct lp_walk *walk, lp_failure_handler *handle);

/* Gives the LP_TERM_WALK, and releases the rest. */
const struct lp_term *lp_walk_finish(struct lp_walk *walk, uint32_t most_steps, uint32_t tape_size);

struct lp_walk_block {
	struct lp_walk_label start, end;
	bool is_open;
};

struct lp_walk_block lp_walk_open_block(struct lp_walk *walk, const struct lp_term *test);
void lp_walk_close_block(struct lp_walk *walk, struct lp_walk_block *block, bool repeats);

/* The C block that follows runs once, and writes the body. */
#define LP_WALK_BLOCK(walk, test, repeats, name)                                       \
	for (struct lp_walk_block name = lp_walk_open_block(walk, test); name.is_open; \
	     lp_walk_close_block(walk, &name, repeats))
#define LP_WALK_PASTE(a, b) a##b
#define LP_WALK_NAME(line) LP_WALK_PASTE(block_, line)
#define LP_WALK_IF(walk, test) LP_WALK_BLOCK(walk, test, false, LP_WALK_NAME(__LINE__))
#define LP_WALK_WHILE(walk, test) LP_WALK_BLOCK(walk, test, true, LP_WALK_NAME(__LINE__))

/* elements.c. It fails unless the container is sound, has as many elements as it says, and stays as it was. */
void lp_walk_begin_visit(struct lp_walk *walk, struct lp_visit *visit);
void lp_walk_each(struct lp_walk *walk);
void lp_walk_end_visit(struct lp_walk *walk);

/* For iterators. The key is NULL in a sequence. */
void lp_walk_yield(struct lp_walk *walk, const struct lp_object *key, const struct lp_object *element);

/* Shorthands for the terms of iterators. All numbers are unsigned. */
#define LP_WALK_OPERATOR(name, kind)                                                              \
	static inline const struct lp_term *name(struct lp_arena *arena, const struct lp_term *a, \
						 const struct lp_term *b)                         \
	{                                                                                         \
		return lp_term_binary(arena, kind, a, b);                                         \
	}
LP_WALK_OPERATOR(lp_sum, LP_TERM_ADD)
LP_WALK_OPERATOR(lp_difference, LP_TERM_SUBTRACT)
LP_WALK_OPERATOR(lp_same, LP_TERM_EQUAL)
LP_WALK_OPERATOR(lp_differ, LP_TERM_NOT_EQUAL)
LP_WALK_OPERATOR(lp_below, LP_TERM_LESS_UNSIGNED)
LP_WALK_OPERATOR(lp_at_most, LP_TERM_LESS_EQUAL_UNSIGNED)
LP_WALK_OPERATOR(lp_both, LP_TERM_AND)

static inline const struct lp_term *lp_is_zero(struct lp_arena *arena, const struct lp_term *a)
{
	return lp_term_with(arena, LP_TERM_EQUAL, a, 0);
}

static inline const struct lp_term *lp_offset(struct lp_arena *arena, const struct lp_term *a, uint64_t offset)
{
	return lp_term_with(arena, LP_TERM_ADD, a, offset);
}

static inline const struct lp_term *lp_indexed(struct lp_arena *arena, const struct lp_term *first,
					       const struct lp_term *index, uint64_t stride)
{
	return lp_sum(arena, first, lp_term_with(arena, LP_TERM_MULTIPLY, index, stride));
}
