/* What an editor lets its user write on a point: a message with {expressions}, and a condition on the number of hits.
 */
#pragma once

#include "internal/base/vector.h"
#include "internal/dwarf/value.h"

/* Some text, and then perhaps a value. */
struct dap_message_part {
	const char *text, *expression;
};

struct dap_message {
	LP_ITEMS(struct dap_message_part);
};

/* {{ and \{ are a brace, and likewise a closing one. The caller releases the vector; the strings are the arena's. */
struct lp_error *dap_message_parse(const char *text, struct lp_arena *arena, struct dap_message *message);

/* Appends an argument for each expression to a spec. */
void dap_message_add_arguments(const struct dap_message *message, struct lp_text *spec);

/* Fills it in from a hit of that spec. fields get the names of their expressions. */
void dap_message_fill(const struct dap_message *message, struct lp_value *fields, size_t count, struct lp_text *out);

/* A zeroed one lets every hit pass. */
struct dap_hit_condition {
	bool passes_below, passes_at, passes_above;
	bool is_modulo, is_given;
	uint64_t number;
};

/* N, or N after one of == != < <= > >= %. */
struct lp_error *dap_hit_condition_parse(const char *text, struct dap_hit_condition *condition);
bool dap_hit_condition_holds(const struct dap_hit_condition *condition, uint64_t hit_number); /* from 1 */
