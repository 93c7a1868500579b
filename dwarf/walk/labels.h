/* The labels of one tape, and the instructions that write their tokens. */
#pragma once

#include "walk.h"

#include "internal/base/map.h"
#include "internal/dwarf/recipe.h"

struct lp_tape_writer {
	struct lp_walk walk; /* first, so that a failure's handler can find the rest */
	LP_VECTOR(struct lp_recipe) labels;
	struct lp_map tokens; /* by what their labels say */
};

/* Of a label that says what the recipe does, less its terms. Its item, if it has one, is kept. */
uint16_t lp_tape_token(struct lp_tape_writer *writer, struct lp_recipe label);

void lp_tape_put(struct lp_tape_writer *writer, uint16_t token);
void lp_tape_put_label(struct lp_tape_writer *writer, struct lp_recipe label);
void lp_tape_put_number(struct lp_tape_writer *writer, const struct lp_recipe *number);

/* Failure handlers: for a value of which nothing was written, and for one that is open. */
void lp_tape_put_unavailable(struct lp_walk *walk, const char *reason);
void lp_tape_put_broken(struct lp_walk *walk, const char *reason);

/* show.c: a walked recipe. Its tape is empty at a hit where it is not wanted. */
struct lp_recipe lp_recipe_of_walk(struct lp_arena *arena, const struct lp_object *object,
				   const struct lp_term *is_wanted, struct lp_limits limits);
