/*
 * The report as one web page: a style sheet, a script, and the JSON that the script draws. Every part of the JSON has
 * a limit, so the page's size does not follow the number of hits.
 */
#include "../text/grid.h"
#include "html.h"

#include "internal/base/escape.h"
#include "internal/base/file.h"
#include "internal/base/json.h"
#include "internal/dwarf/catalog.h"

enum { ROWS_IN_ALL = 4000, LEAST_ROWS_OF_EVENT = 20, FLAME_NODES = 30000, LONGEST_TEXT = 300 };

#define EMBED(name, path)                                                                                \
	__asm__(".pushsection .rodata\n.global " #name "\n.hidden " #name "\n" #name ": .incbin \"" path \
		"\"\n.byte 0\n.popsection\n");                                                           \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(lp_html_style, "report/output/html/report.css");
EMBED(lp_html_script, "report/output/html/report.js");

void lp_html_take_text(struct lp_text *out, const char *key, struct lp_text *safe)
{
	if (safe->size > LONGEST_TEXT) {
		for (safe->size = LONGEST_TEXT; (safe->data[safe->size] & 0xc0) == 0x80;)
			safe->size--;
		lp_text_add(safe, "...");
	}
	lp_json_string(out, key, lp_text_string(safe));
	safe->size = 0;
}

void lp_html_string(struct lp_text *out, const char *key, const char *untrusted)
{
	LP_SCOPED(lp_text) safe = { 0 };

	if (!untrusted) {
		lp_json_null(out, key);
		return;
	}
	lp_text_safe(&safe, untrusted);
	lp_html_take_text(out, key, &safe);
}

static void add_captures(struct lp_text *out, const struct lp_analysis *analysis)
{
	lp_json_open_array(out, "captures");
	for (size_t i = 0; i < lp_analysis_capture_count(analysis); i++) {
		const struct lp_capture *capture = lp_analysis_capture(analysis, i);

		lp_json_open_object(out, NULL);
		lp_html_string(out, "name", lp_basename(capture->path));
		lp_html_string(out, "host", capture->header.host);
		lp_json_bool(out, "damaged", capture->is_damaged);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

/* The page sorts a column by the ranks of its cells. */
static void add_row(struct lp_text *out, const struct lp_layout *layout, const struct lp_event_table *event,
		    const struct lp_table_row *row)
{
	LP_SCOPED(lp_text) text = { 0 };

	lp_json_open_object(out, NULL);
	lp_json_unsigned(out, "hits", row->self.samples);
	lp_json_percent(out, "self", lp_percent(row->self.period, event->count.period));
	lp_json_percent(out, "children", lp_percent(row->total.period, event->count.period));
	lp_json_open_array(out, "cells");
	for (size_t i = 0; i < layout->column_count; i++) {
		if (!lp_column_applies(&layout->columns[i], event->event))
			continue;
		lp_json_open_array(out, NULL);
		lp_cell_text(&text, row->cells[i]);
		lp_html_take_text(out, NULL, &text);
		lp_json_unsigned(out, NULL, row->cells[i]->rank);
		lp_json_close_array(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
}

static void add_table(struct lp_text *out, const struct lp_table *table, const struct lp_event_table *event)
{
	const struct lp_layout *layout = &table->layout;
	size_t limit = LP_MAX(ROWS_IN_ALL / table->events.count, (size_t)LEAST_ROWS_OF_EVENT);

	lp_json_bool(out, "hasChildren", event->has_children);
	lp_json_open_array(out, "columns");
	for (const struct lp_column *column = layout->columns; column < layout->columns + layout->column_count;
	     column++)
		if (lp_column_applies(column, event->event))
			lp_html_string(out, NULL, column->key ? column->key->heading : column->name);
	lp_json_close_array(out);
	lp_json_unsigned(out, "rowCount", event->rows.count);
	lp_json_open_array(out, "rows");
	for (size_t i = 0; i < LP_MIN(event->rows.count, limit); i++)
		add_row(out, layout, event, event->rows.items[i]);
	lp_json_close_array(out);
}

static void add_events(struct lp_text *out, const struct lp_table *table, struct lp_survey *survey)
{
	lp_json_open_array(out, "events");
	LP_EACH(event, &table->events) {
		lp_json_open_object(out, NULL);
		lp_html_string(out, "name", event->event->name);
		lp_html_string(out, "spec", event->event->probe ? event->event->probe->spec : NULL);
		lp_json_unsigned(out, "hits", event->hits);
		lp_json_unsigned(out, "lost", event->event->lost);
		lp_json_unsigned(out, "cutStacks", event->cut_stacks);
		add_table(out, table, event);
		lp_html_fields(out, &survey->events.items[event->event->index]);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

static size_t count_nodes(const struct lp_call_node *node)
{
	size_t count = 1;

	for (size_t i = 0; i < node->child_count; i++)
		count += count_nodes(&node->children[i]);
	return count;
}

/* Three numbers for each node below this one, parents first: its depth, its label and its amount. */
static void add_nodes(struct lp_text *out, struct lp_map *labels, const struct lp_layout *layout,
		      const struct lp_call_node *parent, size_t depth)
{
	for (size_t i = 0; i < parent->child_count; i++) {
		const struct lp_call_node *node = &parent->children[i];

		lp_json_unsigned(out, NULL, depth);
		lp_json_unsigned(out, NULL, lp_number_of(labels, &node->step, sizeof(struct lp_cell *), NULL) - 1);
		lp_json_unsigned(out, NULL, lp_amount(layout, node->count));
		add_nodes(out, labels, layout, node, depth + 1);
	}
}

static void add_labels(struct lp_text *out, const struct lp_map *labels)
{
	static const char *const kinds[] = {
		[LP_STEP_KEY] = "key", [LP_STEP_USER] = "user", [LP_STEP_KERNEL] = "kernel", [LP_STEP_INLINE] = "inline"
	};
	LP_SCOPED(lp_text) text = { 0 };

	lp_json_open_array(out, "labels");
	LP_EACH(number, &labels->values) {
		const struct lp_cell *step = *(const struct lp_cell *const *)lp_map_key(labels, *number, NULL);

		lp_json_open_array(out, NULL);
		lp_step_text(&text, step);
		lp_html_take_text(out, NULL, &text);
		lp_json_string(out, NULL, kinds[lp_step_kind(step)]);
		lp_json_close_array(out);
	}
	lp_json_close_array(out);
}

static void add_flame_graph(struct lp_text *out, const struct lp_table *table)
{
	LP_SCOPED(lp_grower) grower = { .table = table };
	LP_SCOPED(lp_map) labels = LP_MAP_OF(uint64_t);
	const struct lp_call_node *root;
	unsigned int parts = FLAME_NODES;

	do {
		lp_prune_below(&grower, 1.0 / parts);
		root = lp_table_tree(&grower);
		parts /= 4;
	} while (parts && count_nodes(root) > FLAME_NODES);

	lp_json_open_object(out, "flame");
	lp_json_string(out, "unit", table->layout.graph.unit == LP_UNIT_PERIOD ? "events" : "hits");
	lp_json_unsigned(out, "total", lp_amount(&table->layout, root->count));
	lp_json_open_array(out, "nodes");
	add_nodes(out, &labels, &table->layout, root, 1);
	lp_json_close_array(out);
	add_labels(out, &labels);
	lp_json_close_object(out);
}

/* These occur only inside JSON's strings, where the escapes mean the same; so no string can end the element. */
static void add_inert(struct lp_text *out, const struct lp_text *json)
{
	for (size_t i = 0; i < json->size; i++) {
		if (strchr("<>&", json->data[i]))
			lp_text_printf(out, "\\u%04x", json->data[i]);
		else
			lp_text_char(out, json->data[i]);
	}
}

struct lp_error *lp_view_html(const struct lp_table *table, struct lp_text *out)
{
	LP_SCOPED(lp_survey) survey = { 0 };
	LP_SCOPED(lp_text) json = { 0 };

	LP_TRY(lp_survey_take(&survey, table));
	lp_json_open_object(&json, NULL);
	add_captures(&json, table->analysis);
	lp_json_unsigned(&json, "kept", table->kept);
	lp_json_unsigned(&json, "hits", table->hits);
	lp_json_unsigned(&json, "lost", table->lost);
	add_events(&json, table, &survey);
	add_flame_graph(&json, table);
	lp_html_sources(&json, table, &survey);
	lp_html_timeline(&json, &survey);
	lp_json_close_object(&json);

	lp_text_printf(out,
		       "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
		       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		       "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		       "<title>lineprobe report</title>\n<style>\n%s</style>\n</head>\n<body>\n<noscript>",
		       lp_html_style);
	lp_text_totals(out, table->kept, table->lost, table->hits);
	lp_text_add(out, ". The rest of this report needs JavaScript.</noscript>\n"
			 "<script type=\"application/json\" id=\"data\">");
	add_inert(out, &json);
	lp_text_printf(out, "</script>\n<script>\n%s</script>\n</body>\n</html>\n", lp_html_script);
	return NULL;
}
