/* Folded stacks: a line for each distinct stack, its frames joined by semicolons, then its count. */
#include "../views.h"

struct folder {
	struct lp_text *out;
	struct lp_text stack;
	const struct lp_layout *layout;
};

static void fold(struct folder *folder, const struct lp_call_node *parent)
{
	size_t parent_size = folder->stack.size;

	for (const struct lp_call_node *node = parent->children; node != parent->children + parent->child_count;
	     node++) {
		if (parent->step)
			lp_text_char(&folder->stack, ';');
		lp_step_folded(&folder->stack, node->step);
		if (node->own.samples) {
			lp_text_bytes(folder->out, folder->stack.data, folder->stack.size);
			lp_text_char(folder->out, ' ');
			lp_text_unsigned(folder->out, lp_amount(folder->layout, node->own));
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
	struct folder folder = { .out = out, .layout = &table->layout };
	const struct lp_call_node *root = lp_table_tree(&grower);

	if (root->child_count)
		fold(&folder, root);
	lp_text_release(&folder.stack);
	return NULL;
}
