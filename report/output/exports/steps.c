/* The steps of stacks, as the exports and the flame graphs show them. */
#include "../views.h"

#include "internal/base/escape.h"

enum lp_step_kind lp_step_kind(const struct lp_cell *step)
{
	if (!step || !step->frame)
		return LP_STEP_KEY;
	if (step->is_inline)
		return LP_STEP_INLINE;
	return step->frame->location->dso && step->frame->location->dso->is_kernel ? LP_STEP_KERNEL : LP_STEP_USER;
}

void lp_step_text(struct lp_text *out, const struct lp_cell *step)
{
	/* A bare number says nothing in a stack. */
	if (step->column && !step->frame && (!step->column->key || step->value.kind != LP_VALUE_STRING))
		lp_text_safef(out, "%s=", step->column->name);
	lp_cell_text(out, step);
}

void lp_step_folded(struct lp_text *out, const struct lp_cell *step)
{
	LP_SCOPED(lp_text) text = { 0 };

	lp_step_text(&text, step);
	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] == ';')
			lp_text_add(out, "\\x3b");
		else
			lp_text_char(out, text.data[i]);
	}
}

uint64_t lp_number_of(struct lp_map *numbers, const void *key, size_t key_size, bool *is_new)
{
	uint64_t *number = lp_map_insert(numbers, key, key_size, is_new);

	if (!*number)
		*number = numbers->values.count;
	return *number;
}
