/* A report is a table and one of its views; a comparison is two tables and a view of both. */
#include "views.h"

const char *const lp_report_format_names[] = { "text", "json", "folded", "svg", "pprof", "html", NULL };

static struct lp_error *(*const views[])(const struct lp_table *, struct lp_text *) = {
	[LP_REPORT_TEXT] = lp_view_text, [LP_REPORT_JSON] = lp_view_json,   [LP_REPORT_FOLDED] = lp_view_folded,
	[LP_REPORT_SVG] = lp_view_svg,	 [LP_REPORT_PPROF] = lp_view_pprof, [LP_REPORT_HTML] = lp_view_html,
};

static bool is_text_or_json(const struct lp_report_options *options)
{
	return options->format == LP_REPORT_TEXT || options->format == LP_REPORT_JSON;
}

static struct lp_error *parse(struct lp_layout *layout, const struct lp_report_options *options)
{
	if (options->stats && !is_text_or_json(options))
		return lp_error_new(LP_USAGE, "--stats prints text or JSON");
	return lp_layout_parse(layout, options);
}

struct lp_error *lp_report_check(const struct lp_report_options *options, const struct lp_events *events)
{
	LP_SCOPED(lp_layout) layout = { 0 };

	LP_TRY(parse(&layout, options));
	for (size_t i = 0; events && i < layout.column_count; i++)
		LP_TRY(lp_column_check(&layout.columns[i], events));
	return NULL;
}

struct lp_error *lp_report(const struct lp_strings *paths, const struct lp_report_options *options, struct lp_text *out)
{
	LP_SCOPED(lp_table) table = { 0 };

	LP_TRY(parse(&table.layout, options));
	LP_TRY(lp_table_read(&table, paths));

	/* Folded stacks have no place to say it. */
	if (table.analysis->lost && options->format == LP_REPORT_FOLDED)
		lp_notice(options->analysis.notices, LP_WARNING, "%lu hits kept, %s%lu lost", table.analysis->kept,
			  table.analysis->lost_is_bound ? "up to " : "", table.analysis->lost);
	if (options->stats && options->format == LP_REPORT_TEXT)
		return lp_view_stats(&table, out);
	return views[options->format](&table, out);
}

struct lp_error *lp_diff(const char *old_path, const char *new_path, const struct lp_report_options *options,
			 struct lp_text *out)
{
	struct lp_report_options without_graphs = *options;
	LP_SCOPED(lp_comparison) comparison = { .paths = { old_path, new_path } };

	if (!is_text_or_json(options))
		return lp_error_new(LP_USAGE, "a comparison is printed as text or JSON");
	without_graphs.call_graph = "none";
	LP_TRY(lp_compare(&comparison, &without_graphs));
	if (options->format == LP_REPORT_JSON)
		lp_view_diff_json(&comparison, out);
	else
		lp_view_diff_text(&comparison, out);
	return NULL;
}
