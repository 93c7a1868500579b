/* Computing the terms of a recipe for one hit. */
#pragma once

#include "internal/dwarf/catalog.h"
#include "internal/dwarf/recipe.h"

#define LP_MISFIT "the hit does not fit its recipe"

struct lp_evaluation {
	const struct lp_raw_hit *hit;
	const struct lp_catalog_site *site;
	struct lp_arena *arena;
	const char *reason; /* why the last evaluation failed */
};

bool lp_evaluate(struct lp_evaluation *evaluation, const struct lp_term *term, uint64_t *ret);

/* The three parts of an lp_string_place, with a fetch for its address. Sets the text, length and is_cut of *ret. */
bool lp_evaluate_string(struct lp_evaluation *evaluation, const struct lp_string_place *place, struct lp_value *ret);

/* The bytes of a walk's fetch. */
bool lp_evaluate_tape(struct lp_evaluation *evaluation, const struct lp_term *term, struct lp_bytes *ret);

/* The value has the recipe's kind, and the bits that its term gave. */
bool lp_finish_number(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value);

struct lp_value lp_read_tape(struct lp_evaluation *evaluation, const struct lp_recipe *labels, struct lp_bytes bytes);

/* Whether the kernel ran out of room in this string of the hit. */
bool lp_raw_hit_cut(const struct lp_raw_hit *hit, struct lp_bytes string);

/* A helper hit's arguments are kept as a count, as many of these, and then their bytes. */
struct lp_kept_argument {
	uint64_t number;
	uint32_t offset, size;
};
