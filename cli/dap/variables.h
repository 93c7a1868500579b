/* The values of recent hits, kept so that the editor can expand them. */
#pragma once

#include "wire.h"

#include "internal/base/vector.h"
#include "internal/dwarf/value.h"

enum { DAP_KEPT_HITS = 4096 };

struct dap_kept_hit {
	int first_reference;
	LP_VECTOR(const struct lp_value *) parents; /* the values that have items, in the order of their references */
	struct lp_arena arena;
};

/* A zeroed one is empty. */
struct dap_variables {
	LP_VECTOR(struct dap_kept_hit) hits;
	size_t oldest;
	int last_reference;
};

/* Copies a struct in place of the oldest, and gives its reference; 0 if it is empty. */
int dap_variables_keep(struct dap_variables *variables, const struct lp_value *value);

/* Adds "variables": count items of a value from start on, or all the rest for 0. */
struct lp_error *dap_variables_list(const struct dap_variables *variables, int reference, int start, int count,
				    struct lp_text *body);

void dap_variables_release(struct dap_variables *variables);
