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

	return lp_text_flush(&printer->sheets.items[worker].out, printer->options.fd);
}

static struct lp_error *begin(struct lp_visitor *visitor, const struct lp_analysis *analysis)
{
	struct lp_printer *printer = (struct lp_printer *)visitor;

	printer->analysis = analysis;
	if (printer->options.wall_clock)
		LP_TRY(lp_analysis_check_wall_clock(analysis));
	while (printer->sheets.count < lp_analysis_worker_count(analysis))
		LP_PUSH(&printer->sheets, { .location_texts = LP_MAP_OF(struct lp_bytes) });
	for (size_t i = 0; printer->options.relative_times && i < lp_analysis_capture_count(analysis); i++) {
		uint64_t first_time = lp_analysis_capture(analysis, i)->first_time;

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

	if (printer->options.limit && printer->printed++ >= printer->options.limit)
		return NULL;
	if (printer->options.wall_clock)
		hit->time = lp_hit_wall_time(hit);
	/* Only in a live stream, which has one worker. */
	if (printer->options.relative_times && !printer->has_time_base) {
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

	printer->options = *options;
	printer->options.relative_times = (options->relative_times || is_brief) && !options->wall_clock;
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
	lp_arena_release(&printer->arena);
	free(printer);
}

struct lp_visitor *lp_printer_visitor(struct lp_printer *printer)
{
	return &printer->visitor;
}

void lp_printer_set_output(struct lp_printer *printer, int fd, bool colour)
{
	printer->options.fd = fd;
	printer->options.colour = colour;
}

bool lp_printer_needs_lines(const struct lp_printer *printer)
{
	return printer->style != &lp_perf_style ||
	       (printer->choices.sampled.added | printer->choices.traced.added) & LP_COLUMN_SRCLINE;
}

void lp_sheet_location(struct lp_sheet *sheet, struct lp_location_form form, lp_location_writer *write)
{
	bool is_new;
	struct lp_bytes *text = lp_map_insert(&sheet->location_texts, &form, sizeof(form), &is_new);

	if (is_new) {
		LP_SCOPED(lp_text) made = { 0 };

		write(&made, &form);
		*text = (struct lp_bytes){ lp_arena_copy(&sheet->location_texts.arena, made.data, made.size),
					   made.size };
	}
	lp_text_bytes(&sheet->out, text->data, text->size);
}

void lp_sheet_stack(struct lp_sheet *sheet, const struct lp_stack *stack, lp_entry_writer *write, unsigned int variant)
{
	struct lp_stack_memo *memo = stack->memo;
	size_t start = sheet->out.size;

	if (memo && memo->data) {
		lp_text_bytes(&sheet->out, memo->data, memo->size);
		return;
	}
	for (size_t i = 0; i < stack->count; i++)
		write(sheet, &stack->entries[i], variant);
	/* Many stacks come only once, so the first meeting just leaves a mark. */
	if (memo && memo->size)
		memo->data = lp_arena_copy(memo->arena, sheet->out.data + start, sheet->out.size - start);
	if (memo)
		memo->size = sheet->out.size - start;
}

struct lp_stack lp_printer_stack(const struct lp_printer *printer, struct lp_hit *hit)
{
	struct lp_stack stack = lp_hit_stack(hit);
	size_t limit = printer->options.hide_stacks ? 1 : printer->options.max_stack ?: SIZE_MAX;

	stack.was_recorded &= !printer->options.hide_stacks;
	stack.is_cut = stack.was_recorded && (stack.is_cut || stack.count > limit);
	stack.count = LP_MIN(stack.count, limit);
	return stack;
}

void lp_align_right(struct lp_text *out, size_t start, size_t width)
{
	size_t length = out->size - start;

	if (length >= width)
		return;
	lp_text_repeat(out, ' ', width - length);
	memmove(out->data + start + width - length, out->data + start, length);
	memset(out->data + start, ' ', width - length);
}

void lp_print_time(const struct lp_printer *printer, struct lp_text *out, uint64_t time, size_t width)
{
	const uint64_t second = 1000000000;
	uint64_t shown = time - LP_MIN(time, printer->time_base);
	size_t start = out->size;

	if (printer->options.wall_clock) {
		lp_text_wall_clock(out, time, printer->options.nanoseconds);
		return;
	}
	lp_text_unsigned(out, shown / second);
	lp_align_right(out, start, width);

	/* A leading 1 keeps the fraction's zeros, and then becomes the point. */
	start = out->size;
	lp_text_unsigned(out, (second + shown % second) / (printer->options.nanoseconds ? 1 : 1000));
	out->data[start] = '.';
}

const char *lp_hit_function_name(struct lp_hit *hit)
{
	const struct lp_location *location = lp_hit_location(hit);
	const struct lp_function *function = hit->site ? location->frames[0].function : lp_location_function(location);

	return function ? function->name : NULL;
}
