/* The text of `trace`: when, who, where in the source, and the values. */
#include "../styles.h"

#include "internal/base/escape.h"
#include "internal/base/string.h"
#include "internal/report/hit.h"

enum brief_variant { COLOURED = 1, AS_CALLER = 2, NAMES_FUNCTION = 4 };

static const char dim[] = "\033[2m", bold[] = "\033[1m", cyan[] = "\033[36m", plain[] = "\033[m";

static void paint(struct lp_text *out, bool is_coloured, const char *colour)
{
	if (is_coloured)
		lp_text_add(out, colour);
}

static void add_frame(struct lp_text *out, const struct lp_frame *frame, bool names_function, bool is_coloured)
{
	/* With no line, what stands for it has the function's name already. */
	if (names_function && frame->function && frame->file)
		lp_text_safef(out, "%s ", frame->function->name);
	paint(out, is_coloured, cyan);
	lp_text_srcline(out, frame);
	paint(out, is_coloured, plain);
}

static void write_location(struct lp_text *out, const struct lp_location_form *form)
{
	const struct lp_location *location = form->location;

	if (!(form->variant & AS_CALLER)) {
		add_frame(out, &location->frames[0], form->variant & NAMES_FUNCTION, form->variant & COLOURED);
		return;
	}
	for (size_t i = 0; i < location->frame_count; i++) {
		lp_text_add(out, "        ");
		add_frame(out, &location->frames[i], true, form->variant & COLOURED);
		lp_text_add(out, location->frames[i].is_inline ? " (inline)\n" : "\n");
	}
}

void lp_print_stack_text(struct lp_text *out, struct lp_stack stack)
{
	for (size_t i = 0; i < stack.count; i++)
		write_location(out, &(struct lp_location_form){ stack.entries[i].location, 0, AS_CALLER });
	if (stack.is_cut)
		lp_text_add(out, "        [truncated]\n");
}

static void add_entry(struct lp_sheet *sheet, const struct lp_stack_entry *entry, unsigned int variant)
{
	lp_sheet_location(sheet, (struct lp_location_form){ entry->location, 0, variant }, write_location);
}

static void print(struct lp_printer *printer, struct lp_sheet *sheet, struct lp_hit *hit)
{
	bool is_coloured = printer->options->colour;
	const char *function = lp_hit_function_name(hit);
	bool is_in_name = function && lp_starts_with(hit->event->name, function);
	struct lp_stack stack = lp_printer_stack(printer, hit);
	struct lp_text *out = &sheet->out;

	paint(out, is_coloured, dim);
	lp_print_time(printer, out, hit->time, 4);
	lp_text_safef(out, " %s[%d] ", hit->comm, hit->tid);
	paint(out, is_coloured, plain);
	paint(out, is_coloured, bold);
	lp_text_safe(out, hit->event->name);
	paint(out, is_coloured, plain);
	lp_text_char(out, ' ');
	lp_sheet_location(sheet,
			  (struct lp_location_form){ lp_hit_location(hit), 0,
						     (is_coloured ? COLOURED : 0) | (is_in_name ? 0 : NAMES_FUNCTION) },
			  write_location);
	lp_hit_values_text(out, hit);
	lp_text_char(out, '\n');
	if (stack.was_recorded)
		lp_sheet_stack(sheet, &stack, add_entry, (is_coloured ? COLOURED : 0) | AS_CALLER);
	if (stack.is_cut)
		lp_text_add(out, "        [truncated]\n");
}

const struct lp_print_style lp_brief_style = { .print = print };
