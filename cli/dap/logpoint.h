/* What an editor lets its user write on a point: a message with {expressions}, and a condition on the number of hits.
 */
#pragma once

#include "internal/base/vector.h"
#include "internal/dwarf/value.h"

/* Appends it to a spec, as that spec's message. {{ and \{ are a brace, and likewise a closing one. */
struct lp_error *dap_message_quote(const char *text, struct lp_text *spec);

/* A zeroed one lets every hit pass. */
struct dap_hit_condition {
	bool passes_below, passes_at, passes_above;
	bool is_modulo, is_given;
	uint64_t number;
};

/* N, or N after one of == != < <= > >= %. */
struct lp_error *dap_hit_condition_parse(const char *text, struct dap_hit_condition *condition);
bool dap_hit_condition_holds(const struct dap_hit_condition *condition, uint64_t hit_number); /* from 1 */
