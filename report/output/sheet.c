/* What the styles share: stacks, times and locations, each formatted once. */
#include "styles.h"

#include "internal/base/duration.h"
#include "internal/base/json.h"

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
	size_t limit = printer->options->hide_stacks ? 1 : printer->options->max_stack ?: SIZE_MAX;

	stack.was_recorded &= !printer->options->hide_stacks;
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

	if (printer->options->wall_clock) {
		lp_text_wall_clock(out, time, printer->options->nanoseconds);
		return;
	}
	lp_text_unsigned(out, shown / second);
	lp_align_right(out, start, width);

	/* A leading 1 keeps the fraction's zeros, and then becomes the point. */
	start = out->size;
	lp_text_unsigned(out, (second + shown % second) / (printer->options->nanoseconds ? 1 : 1000));
	out->data[start] = '.';
}

const char *lp_hit_function_name(struct lp_hit *hit)
{
	const struct lp_location *location = lp_hit_location(hit);
	const struct lp_function *function = hit->site ? location->frames[0].function : lp_location_function(location);

	return function ? function->name : NULL;
}

void lp_text_srcline(struct lp_text *out, const struct lp_frame *frame)
{
	LP_SCOPED(lp_text) line = { 0 };

	lp_frame_srcline(&line, frame);
	lp_escape_terminal(out, line.data, line.size);
}

void lp_json_srcline(struct lp_text *out, const struct lp_frame *frame)
{
	LP_SCOPED(lp_text) line = { 0 };

	lp_frame_srcline(&line, frame);
	lp_json_string(out, "srcline", lp_text_string(&line));
}
