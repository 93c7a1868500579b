/* The call graph under a row of the text view: a tree, or a list of whole chains. */
#include "../views.h"
#include "grid.h"

enum { INDENT = 12, FORK_WIDTH = 10 };

struct drawing {
	struct lp_text *out;
	const struct lp_layout *layout;
	uint64_t event_period;
	struct lp_text margin;
};

static void add_branch_note(struct lp_text *out, const struct lp_branch_totals *branch)
{
	LP_SCOPED(lp_text) note = { 0 };

	if (branch->cycles >= branch->taken)
		lp_text_printf(out, " (cycles:%lu)", branch->cycles / branch->taken);
	if (branch->mispredicted)
		lp_text_printf(&note, " predicted:%.1f%%", 100 - lp_percent(branch->mispredicted, branch->taken));
	if (branch->loops)
		lp_text_printf(&note, " iter:%lu", branch->iterations / branch->loops);
	if (branch->loop_cycles)
		lp_text_printf(&note, " avg_cycles:%lu", branch->loop_cycles / branch->iterations);
	if (note.size)
		lp_text_printf(out, " (%s)", lp_text_string(&note) + 1);
}

static void add_label(const struct drawing *drawing, const struct lp_call_node *node)
{
	if (drawing->layout->graph.style == LP_GRAPH_FOLDED)
		lp_step_folded(drawing->out, node->step);
	else
		lp_step_text(drawing->out, node->step);
	if (node->step->is_inline)
		lp_text_add(drawing->out, " (inline)");
	if (node->branch)
		add_branch_note(drawing->out, node->branch);
}

static void add_amount(const struct drawing *drawing, struct lp_count count, uint64_t whole_period)
{
	enum lp_graph_unit unit = drawing->layout->graph.unit;

	if (unit == LP_UNIT_PERCENT)
		lp_text_share(drawing->out, lp_percent(count.period, whole_period), 0, drawing->layout->options);
	else
		lp_text_unsigned(drawing->out, unit == LP_UNIT_PERIOD ? count.period : count.samples);
}

static void start_line(const struct drawing *drawing, const char *text)
{
	lp_text_bytes(drawing->out, drawing->margin.data, drawing->margin.size);
	lp_text_add(drawing->out, text);
}

static size_t limited(const struct drawing *drawing, size_t count)
{
	return LP_MIN(count, drawing->layout->graph.print_limit ?: SIZE_MAX);
}

static bool only_leads_on(const struct lp_call_node *node)
{
	return node->child_count == 1 && node->children[0].count.samples == node->count.samples;
}

static void start_prong(const struct drawing *drawing, bool is_last, struct lp_count count, uint64_t whole_period)
{
	start_line(drawing, "|\n");
	start_line(drawing, is_last ? " --" : "|--");
	add_amount(drawing, count, whole_period);
	lp_text_add(drawing->out, "--");
}

static void draw_from(struct drawing *drawing, const struct lp_call_node *node);

/* A fractal graph has shares of the fork, and so accounts for what its threshold hides. */
static void draw_fork(struct drawing *drawing, const struct lp_call_node *fork)
{
	bool is_fractal = drawing->layout->graph.style == LP_GRAPH_FRACTAL;
	struct lp_count hidden = lp_node_onward(fork);
	uint64_t whole_period = is_fractal ? hidden.period : drawing->event_period;
	size_t count = limited(drawing, fork->child_count), margin_size = drawing->margin.size;

	for (size_t i = 0; i < count; i++) {
		const struct lp_call_node *child = &fork->children[i];

		hidden =
			(struct lp_count){ hidden.samples - child->count.samples, hidden.period - child->count.period };
		bool is_last = i + 1 == count && !(is_fractal && hidden.samples);

		start_prong(drawing, is_last, child->count, whole_period);
		lp_text_char(&drawing->margin, is_last ? ' ' : '|');
		lp_text_repeat(&drawing->margin, ' ', FORK_WIDTH);
		draw_from(drawing, child);
		drawing->margin.size = margin_size;
	}
	if (is_fractal && count && hidden.samples) {
		start_prong(drawing, true, hidden, whole_period);
		lp_text_add(drawing->out, "[...]\n");
	}
}

/* The node's line has been started. */
static void draw_from(struct drawing *drawing, const struct lp_call_node *node)
{
	for (;; node = node->children) {
		add_label(drawing, node);
		lp_text_char(drawing->out, '\n');
		if (!only_leads_on(node))
			break;
		start_line(drawing, "");
	}
	draw_fork(drawing, node);
}

static void draw_tree(struct drawing *drawing, const struct lp_call_node *root)
{
	if (only_leads_on(root)) {
		start_line(drawing, "|\n");
		start_line(drawing, "---");
		lp_text_add(&drawing->margin, "   ");
		draw_from(drawing, root->children);
	} else {
		draw_fork(drawing, root);
	}
	lp_text_char(drawing->out, '\n');
}

struct chain_ends {
	LP_ITEMS(const struct lp_call_node *);
};

static void find_ends(struct chain_ends *ends, const struct lp_call_node *node, double least_period)
{
	if (node->own.samples && (double)node->own.period >= least_period)
		LP_PUSH(ends, node);
	for (size_t i = 0; i < node->child_count; i++)
		find_ends(ends, &node->children[i], least_period);
}

static void add_chain(const struct drawing *drawing, const struct lp_call_node *node)
{
	bool is_first = !node->parent->step;

	if (!is_first)
		add_chain(drawing, node->parent);
	if (drawing->layout->graph.style == LP_GRAPH_FOLDED) {
		lp_text_char(drawing->out, is_first ? ' ' : ';');
	} else {
		lp_text_char(drawing->out, '\n');
		start_line(drawing, "    ");
	}
	add_label(drawing, node);
}

static void list_chains(const struct drawing *drawing, const struct lp_call_node *root, double least_period)
{
	bool is_flat = drawing->layout->graph.style == LP_GRAPH_FLAT;
	LP_SCOPED_FREE struct chain_ends ends = { 0 };

	find_ends(&ends, root, least_period);
	LP_SORT_BY(end, &ends, UINT64_MAX - (*end)->own.period); /* the heaviest first */
	ends.count = limited(drawing, ends.count);
	LP_EACH(end, &ends) {
		if (is_flat)
			start_line(drawing, "");
		add_amount(drawing, (*end)->own, drawing->event_period);
		add_chain(drawing, *end);
		lp_text_add(drawing->out, is_flat ? "\n\n" : "\n");
	}
}

void lp_graph_text(struct lp_text *out, struct lp_grower *grower, const struct lp_event_table *event,
		   const struct lp_table_row *row)
{
	const struct lp_graph_layout *graph = &grower->table->layout.graph;
	struct drawing drawing = { .out = out, .layout = &grower->table->layout, .event_period = event->count.period };

	if (graph->style == LP_GRAPH_FRACTAL)
		grower->pruning.least_percent_of_fork = graph->threshold;
	else
		grower->pruning.least_period = graph->threshold * (double)event->count.period / 100;

	const struct lp_call_node *root = lp_row_tree(grower, row);

	if (!root->child_count)
		return;
	lp_text_repeat(&drawing.margin, ' ', INDENT);
	if (graph->style == LP_GRAPH_FLAT || graph->style == LP_GRAPH_FOLDED)
		list_chains(&drawing, root, grower->pruning.least_period);
	else
		draw_tree(&drawing, root);
	lp_text_release(&drawing.margin);
}
