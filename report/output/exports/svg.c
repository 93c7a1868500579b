/* A flame graph as plain SVG. It has no script; each frame's title is its tooltip. */
#include "../text/grid.h"
#include "../views.h"

enum { WIDTH = 1200, MARGIN = 10, FRAME_HEIGHT = 17, HEADING_HEIGHT = 50, TEXT_INSET = 3, MIN_CHARACTERS = 3 };

static const double narrowest_frame = 0.1, character_width = 6.7; /* pixels */

struct canvas {
	struct lp_text *out;
	struct lp_text label;
	const struct lp_layout *layout;
	uint64_t whole;
};

static double width_of(const struct canvas *canvas, const struct lp_call_node *node)
{
	return lp_percent(lp_amount(canvas->layout, node->count), canvas->whole) / 100 * (WIDTH - 2 * MARGIN);
}

/* The bytes of the first so many characters. */
static size_t prefix_size(const struct lp_text *text, size_t characters)
{
	for (size_t size = 0; size < text->size; size++)
		if ((text->data[size] & 0xc0) != 0x80 && characters-- == 0)
			return size;
	return text->size;
}

/* Warm for user code, blue for the kernel, green for inlined code, grey for sort keys; the shade follows the name. */
static void add_fill(struct canvas *canvas, const struct lp_cell *step)
{
	static const struct palette {
		uint8_t light[3], dark[3];
	} palettes[] = {
		[LP_STEP_KEY] = { { 222, 224, 230 }, { 205, 208, 216 } },
		[LP_STEP_USER] = { { 253, 208, 120 }, { 240, 130, 80 } },
		[LP_STEP_KERNEL] = { { 176, 208, 245 }, { 125, 165, 230 } },
		[LP_STEP_INLINE] = { { 180, 226, 180 }, { 125, 200, 160 } },
	};
	const struct palette *palette = &palettes[lp_step_kind(step)];
	int shade = (int)(lp_hash(canvas->label.data, canvas->label.size) % 256);

	lp_text_add(canvas->out, " fill=\"#");
	for (size_t i = 0; i < 3; i++)
		lp_text_printf(canvas->out, "%02x",
			       palette->light[i] + (palette->dark[i] - palette->light[i]) * shade / 255);
	lp_text_char(canvas->out, '"');
}

static void add_caption(struct canvas *canvas, double x, size_t y, double width)
{
	size_t room = (size_t)(LP_MAX(width - 2 * TEXT_INSET, 0) / character_width);

	if (room < MIN_CHARACTERS)
		return;
	bool fits = prefix_size(&canvas->label, room) == canvas->label.size;

	lp_text_printf(canvas->out, "<text x=\"%.1f\" y=\"%zu\">", x + TEXT_INSET, y + FRAME_HEIGHT - 5);
	lp_escape_xml(canvas->out, canvas->label.data, prefix_size(&canvas->label, fits ? room : room - 2));
	lp_text_add(canvas->out, fits ? "</text>" : "..</text>");
}

static void add_frame(struct canvas *canvas, const struct lp_call_node *node, double x, size_t y)
{
	struct lp_text *out = canvas->out;
	double width = width_of(canvas, node);

	canvas->label.size = 0;
	if (node->step)
		lp_step_text(&canvas->label, node->step);
	else
		lp_text_add(&canvas->label, "all");
	lp_text_add(out, "<g><title>");
	lp_escape_xml(out, canvas->label.data, canvas->label.size);
	lp_text_printf(out, "%s (%lu %s, %.2f%%)</title>", node->step && node->step->is_inline ? " (inline)" : "",
		       node->count.samples, node->count.samples == 1 ? "hit" : "hits",
		       lp_percent(lp_amount(canvas->layout, node->count), canvas->whole));
	lp_text_printf(out, "<rect x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\" rx=\"2\"", x, y, width,
		       FRAME_HEIGHT - 1);
	add_fill(canvas, node->step);
	lp_text_add(out, "/>");
	add_caption(canvas, x, y, width);
	lp_text_add(out, "</g>\n");
}

static void add_frames(struct canvas *canvas, const struct lp_call_node *node, double x, size_t y)
{
	add_frame(canvas, node, x, y);
	for (size_t i = 0; i < node->child_count; i++) {
		add_frames(canvas, &node->children[i], x, y - FRAME_HEIGHT);
		x += width_of(canvas, &node->children[i]);
	}
}

static size_t height_of(const struct lp_call_node *node)
{
	size_t height = 0;

	for (size_t i = 0; i < node->child_count; i++) {
		size_t child_height = height_of(&node->children[i]);

		height = LP_MAX(height, child_height);
	}
	return height + FRAME_HEIGHT;
}

struct lp_error *lp_view_svg(const struct lp_table *table, struct lp_text *out)
{
	LP_SCOPED(lp_grower) grower = { .table = table };
	struct canvas canvas = { .out = out, .layout = &table->layout };

	lp_prune_below(&grower, narrowest_frame / WIDTH);
	const struct lp_call_node *root = lp_table_tree(&grower);
	size_t height = HEADING_HEIGHT + height_of(root) + MARGIN;

	canvas.whole = lp_amount(canvas.layout, root->count);
	lp_text_printf(out,
		       "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		       "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" viewBox=\"0 0 %d %zu\" "
		       "font-family=\"monospace\" font-size=\"11\" fill=\"#1c2026\">\n"
		       "<style>g:hover rect { stroke: #1c2026 }</style>\n"
		       "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		       "<text x=\"%d\" y=\"28\" font-family=\"sans-serif\" font-size=\"16\">Flame graph: ",
		       WIDTH, height, WIDTH, height, MARGIN);
	lp_text_totals(out, table, NULL);
	lp_text_add(out, "</text>\n");
	add_frames(&canvas, root, MARGIN, height - MARGIN - FRAME_HEIGHT);
	lp_text_add(out, "</svg>\n");
	lp_text_release(&canvas.label);
	return NULL;
}
