/* Formats hits on all workers, and writes their text in time order. */
#include "styles.h"

#include "internal/base/duration.h"
#include "internal/base/file.h"

const char *const lp_print_format_names[] = { "text", "json", "csv", "perfetto", NULL };

static const struct lp_print_style *const styles[] = {
	[LP_PRINT_TEXT] = &lp_perf_style,
	[LP_PRINT_JSON] = &lp_json_style,
	[LP_PRINT_CSV] = &lp_csv_style,
	[LP_PRINT_PERFETTO] = &lp_perfetto_style,
};

static struct lp_error *commit(struct lp_visitor *visitor, unsigned int worker)
{
	struct lp_printer *printer = (struct lp_printer *)visitor;

	return lp_text_flush(&printer->sheets.items[worker].out, printer->options->fd);
}

static struct lp_error *begin(struct lp_visitor *visitor, const struct lp_analysis *analysis)
{
	struct lp_printer *printer = (struct lp_printer *)visitor;

	printer->analysis = analysis;
	if (printer->options->wall_clock)
		LP_TRY(lp_analysis_check_wall_clock(analysis));
	while (printer->sheets.count < analysis->workers.count)
		LP_PUSH(&printer->sheets, { .location_texts = LP_MAP_OF(struct lp_bytes) });
	for (size_t i = 0; printer->has_relative_times && i < analysis->captures.count; i++) {
		uint64_t first_time = analysis->captures.items[i]->first_time;

		printer->time_base = printer->has_time_base ? LP_MIN(printer->time_base, first_time) : first_time;
		printer->has_time_base = true;
	}
	if (printer->style->begin)
		LP_TRY(printer->style->begin(printer, &printer->sheets.items[0].out));
	return commit(visitor, 0);
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct lp_printer *printer = (struct lp_printer *)visitor;

	if (printer->options->limit && printer->printed++ >= printer->options->limit)
		return NULL;
	if (printer->options->wall_clock)
		hit->time = lp_hit_wall_time(hit);
	/* Only in a live stream, which has one worker. */
	if (printer->has_relative_times && !printer->has_time_base) {
		printer->time_base = hit->time;
		printer->has_time_base = true;
	}
	printer->style->print(printer, &printer->sheets.items[worker], hit);
	return NULL;
}

static struct lp_error *end(struct lp_visitor *visitor)
{
	struct lp_printer *printer = (struct lp_printer *)visitor;

	if (printer->style->end)
		printer->style->end(printer, &printer->sheets.items[0].out);
	return commit(visitor, 0);
}

struct lp_error *lp_printer_new(const struct lp_printer_options *options, struct lp_printer **ret)
{
	LP_SCOPED(lp_printer) *printer = LP_NEW(struct lp_printer);
	bool is_brief = options->format == LP_PRINT_TEXT && options->is_brief && !options->fields;

	printer->options = options;
	printer->has_relative_times = (options->relative_times || is_brief) && !options->wall_clock;
	printer->style = is_brief ? &lp_brief_style : styles[options->format];
	printer->visitor =
		(struct lp_visitor){ begin, visit, commit, end,
				     .needs_time_order = printer->style->needs_time_order || options->limit };
	if (options->fields && options->format != LP_PRINT_TEXT)
		return lp_error_new(LP_USAGE, "-F chooses the fields of text, not of %s",
				    lp_print_format_names[options->format]);
	if (options->fields)
		LP_TRY(lp_columns_parse(options->fields, &printer->choices));
	*ret = LP_TAKE(printer);
	return NULL;
}

void lp_printer_free(struct lp_printer *printer)
{
	if (!printer)
		return;
	if (printer->style->release)
		printer->style->release(printer);
	LP_EACH(sheet, &printer->sheets) {
		lp_text_release(&sheet->out);
		lp_text_release(&sheet->scratch);
		lp_map_release(&sheet->location_texts);
	}
	LP_RELEASE(&printer->sheets);
	LP_RELEASE(&printer->csv_fields);
	lp_arena_release(&printer->arena);
	free(printer);
}

struct lp_visitor *lp_printer_visitor(struct lp_printer *printer)
{
	return &printer->visitor;
}

bool lp_printer_needs_lines(const struct lp_printer *printer)
{
	return printer->style != &lp_perf_style ||
	       (printer->choices.sampled.added | printer->choices.traced.added) & LP_COLUMN_SRCLINE;
}
