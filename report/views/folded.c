/* Folded stacks: a line for each distinct stack, its frames joined by semicolons, then its count. */
#include "views.h"

#include "internal/base/escape.h"

void lp_step_text(struct lp_text *out, const struct lp_cell *step)
{
	/* A bare number says nothing in a stack. */
	if (step->column && !step->frame && (!step->column->key || step->value.kind != LP_VALUE_STRING)) {
		lp_text_safe(out, step->column->name);
		lp_text_char(out, '=');
	}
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

struct folder {
	struct lp_text *out;
	struct lp_text stack;
	bool by_period;
};

static void fold(struct folder *folder, const struct lp_node *parent)
{
	size_t parent_size = folder->stack.size;

	for (const struct lp_node *node = parent->children; node != parent->children + parent->child_count; node++) {
		if (parent->step)
			lp_text_char(&folder->stack, ';');
		lp_step_folded(&folder->stack, node->step);
		if (node->own.samples) {
			lp_text_bytes(folder->out, folder->stack.data, folder->stack.size);
			lp_text_char(folder->out, ' ');
			lp_text_unsigned(folder->out, folder->by_period ? node->own.period : node->own.samples);
			lp_text_char(folder->out, '\n');
		}
		if (node->child_count)
			fold(folder, node);
		folder->stack.size = parent_size;
	}
}

struct lp_error *lp_view_folded(const struct lp_table *table, struct lp_text *out)
{
	LP_SCOPED(lp_grower) grower = { .table = table };
	struct folder folder = { .out = out, .by_period = table->layout.graph.unit == LP_UNIT_PERIOD };
	const struct lp_node *root = lp_table_tree(&grower);

	if (root->child_count)
		fold(&folder, root);
	lp_text_release(&folder.stack);
	return NULL;
}
