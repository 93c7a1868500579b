/* The text of perf script, blank for blank, since scripts read it. */
#include "../styles.h"
#include "data_source.h"

#include "internal/base/escape.h"

enum {
	ADDRESS_WIDTH = 16,
	MAX_NAME_WIDTH = 48,
	PLACE = LP_COLUMN_IP | LP_COLUMN_SYM | LP_COLUMN_DSO | LP_COLUMN_SRCLINE,
	IN_STACK = 1 << 30, /* with the columns, in a location's variant */
};

struct lp_event_style {
	unsigned int columns;
	const char *label;
};

static size_t name_length(const struct lp_event *event)
{
	return (event->group ? strlen(event->group) + 1 : 0) + strlen(event->name);
}

static struct lp_error *begin(struct lp_printer *printer, struct lp_text *out)
{
	size_t count = printer->analysis->events.count, width = 0;

	printer->event_styles = LP_ARENA_ARRAY(&printer->arena, struct lp_event_style, count);
	for (size_t i = 0; i < count; i++)
		width = LP_MAX(width, name_length(printer->analysis->events.items[i]));
	for (size_t i = 0; i < count; i++) {
		const struct lp_event *event = printer->analysis->events.items[i];
		LP_SCOPED(lp_text) label = { 0 };

		if (event->group)
			lp_text_safef(&label, "%s:", event->group);
		lp_text_safe(&label, event->name);
		lp_align_right(&label, 0, LP_MIN(width, (size_t)MAX_NAME_WIDTH));
		printer->event_styles[i] =
			(struct lp_event_style){ lp_columns_for(printer, event),
						 lp_arena_format(&printer->arena, "%s: ", lp_text_string(&label)) };
	}
	return NULL;
}

static void add_signed(struct lp_text *out, int64_t number, size_t width)
{
	size_t start = out->size;

	lp_text_signed(out, number);
	lp_align_right(out, start, width);
}

static void add_unsigned(struct lp_text *out, uint64_t number, size_t width)
{
	size_t start = out->size;

	lp_text_unsigned(out, number);
	lp_align_right(out, start, width);
}

static void add_address(struct lp_text *out, uint64_t address)
{
	size_t start = out->size;

	lp_text_hex(out, address);
	lp_align_right(out, start, ADDRESS_WIDTH);
}

static void add_thread(struct lp_text *out, const struct lp_hit *hit, unsigned int columns)
{
	if (columns & LP_COLUMN_PID && columns & LP_COLUMN_TID) {
		add_signed(out, hit->pid, 5);
		size_t end = out->size + strlen("/12345");

		lp_text_char(out, '/');
		lp_text_signed(out, hit->tid);
		lp_text_repeat(out, ' ', end - LP_MIN(end, out->size));
	} else {
		add_signed(out, columns & LP_COLUMN_PID ? hit->pid : hit->tid, 5);
	}
	lp_text_char(out, ' ');
}

static void add_origin(const struct lp_printer *printer, struct lp_text *out, const struct lp_hit *hit,
		       unsigned int columns)
{
	if (columns & LP_COLUMN_HOST)
		lp_text_safef(out, "%s ", hit->host);
	if (columns & LP_COLUMN_COMM) {
		size_t start = out->size;

		/* Stack collapsers take a line that starts with a blank for a frame. */
		lp_text_safe(out, hit->comm);
		lp_align_right(out, start, columns & IN_STACK ? 0 : 16);
		lp_text_char(out, ' ');
	}
	if (columns & (LP_COLUMN_PID | LP_COLUMN_TID))
		add_thread(out, hit, columns);
	if (columns & LP_COLUMN_CPU) {
		lp_text_add(out, hit->cpu < 0 ? "[" : hit->cpu < 10 ? "[00" : hit->cpu < 100 ? "[0" : "[");
		lp_text_signed(out, hit->cpu);
		lp_text_add(out, "] ");
	}
	if (columns & LP_COLUMN_TIME) {
		lp_print_time(printer, out, hit->time, 5);
		lp_text_add(out, ": ");
	}
	if (columns & LP_COLUMN_PERIOD) {
		add_unsigned(out, hit->period, 10);
		lp_text_char(out, ' ');
	}
}

static void add_symbol(struct lp_text *out, const struct lp_function *function, const struct lp_location *location,
		       unsigned int columns)
{
	lp_text_safe(out, lp_function_name(function));
	if (function && location->symbol && columns & LP_COLUMN_SYMOFF) {
		lp_text_add(out, "+0x");
		lp_text_hex(out, location->symbol_offset);
	}
}

static void add_dso(struct lp_text *out, const struct lp_dso *dso, unsigned int columns)
{
	bool is_short = dso && (dso->path[0] == '[' || (dso->is_kernel && columns & IN_STACK));

	lp_text_safef(out, "(%s)", !dso ? "[unknown]" : is_short ? dso->name : dso->path);
}

static void add_frame(struct lp_text *out, const struct lp_frame *frame, bool is_inline, unsigned int columns)
{
	const struct lp_location *location = frame->location;

	if (columns & LP_COLUMN_SYM) {
		lp_text_char(out, ' ');
		add_symbol(out, is_inline ? frame->function : lp_location_function(location), location, columns);
	}
	if (columns & LP_COLUMN_DSO && !is_inline) {
		lp_text_char(out, ' ');
		add_dso(out, location->dso, columns);
	}
	if (columns & LP_COLUMN_SRCLINE) {
		lp_text_add(out, "\n  ");
		lp_text_srcline(out, frame);
	}
	if (is_inline)
		lp_text_add(out, " (inlined)");
}

/* In a stack, a line for each frame. Otherwise the symbol, with the innermost source line. */
static void write_location(struct lp_text *out, const struct lp_location_form *form)
{
	const struct lp_location *location = form->location;
	unsigned int columns = form->variant;

	if (!(columns & IN_STACK)) {
		add_frame(out, &location->frames[0], false, columns);
		return;
	}
	for (size_t i = 0; i < location->frame_count; i++) {
		if (location->frames[i].is_inline && !(columns & (LP_COLUMN_SYM | LP_COLUMN_SRCLINE)))
			continue;
		lp_text_char(out, '\t');
		if (columns & LP_COLUMN_IP)
			add_address(out, form->address);
		add_frame(out, &location->frames[i], location->frames[i].is_inline, columns);
		lp_text_char(out, '\n');
	}
}

static void add_entry(struct lp_sheet *sheet, const struct lp_stack_entry *entry, unsigned int columns)
{
	const struct lp_location *location = entry->location;
	uint64_t address = location->dso && !location->dso->is_kernel ? location->address : entry->runtime_address;

	lp_sheet_location(sheet, (struct lp_location_form){ location, address, columns }, write_location);
}

static void add_stack(struct lp_sheet *sheet, struct lp_stack stack, unsigned int columns)
{
	lp_text_char(&sheet->out, '\n');
	lp_sheet_stack(sheet, &stack, add_entry, columns);
	if (stack.is_cut && columns & LP_COLUMN_SYM)
		lp_text_add(&sheet->out, "\t               0 [truncated] ([unknown])\n");
}

static void add_memory(struct lp_text *out, struct lp_hit *hit, unsigned int columns)
{
	if (columns & LP_COLUMN_ADDR)
		add_address(out, hit->runtime_data_address);
	if (columns & LP_COLUMN_DATA_SRC) {
		add_address(out, hit->data_source);
		lp_text_char(out, ' ');
		lp_data_source_text(out, hit->data_source);
	}
	if (columns & LP_COLUMN_WEIGHT)
		add_unsigned(out, hit->weight, 16);
}

static void add_branch_end(struct lp_text *out, const struct lp_location *location, uint64_t runtime_address,
			   unsigned int columns)
{
	if (columns & LP_COLUMN_BRSTACK) {
		lp_text_add(out, "0x");
		lp_text_hex(out, runtime_address);
	} else {
		add_symbol(out, lp_location_function(location), location, LP_COLUMN_SYMOFF);
	}
	if (columns & LP_COLUMN_DSO)
		add_dso(out, location->dso, columns);
	lp_text_char(out, '/');
}

static void add_branches(struct lp_text *out, struct lp_branches branches, unsigned int columns)
{
	LP_EACH(branch, &branches) {
		lp_text_char(out, ' ');
		add_branch_end(out, branch->from, branch->raw.runtime_from, columns);
		add_branch_end(out, branch->to, branch->raw.runtime_to, columns);
		lp_text_add(out, branch->raw.mispredicted ? "M/" : branch->raw.predicted ? "P/" : "-/");
		lp_text_add(out, branch->raw.in_transaction ? "X/" : "-/");
		lp_text_add(out, branch->raw.aborted ? "A/" : "-/");
		lp_text_unsigned(out, branch->raw.cycles);
		lp_text_add(out, "/ ");
	}
}

static void print(struct lp_printer *printer, struct lp_sheet *sheet, struct lp_hit *hit)
{
	const struct lp_event_style *style = &printer->event_styles[hit->event->index];
	bool may_have_stack = style->columns & PLACE && !printer->options->hide_stacks;
	struct lp_stack stack = may_have_stack ? lp_printer_stack(printer, hit) : (struct lp_stack){ 0 };
	unsigned int columns = style->columns | (stack.was_recorded ? IN_STACK : 0);
	struct lp_text *out = &sheet->out;

	add_origin(printer, out, hit, columns);
	if (columns & LP_COLUMN_EVENT)
		lp_text_add(out, style->label);
	if (columns & LP_COLUMN_TRACE)
		lp_hit_payload_text(out, hit);
	add_memory(out, hit, columns);
	if (columns & IN_STACK) {
		add_stack(sheet, stack, columns);
	} else if (columns & PLACE) {
		if (columns & LP_COLUMN_IP) {
			lp_text_char(out, ' ');
			add_address(out, hit->runtime_ip);
		}
		lp_sheet_location(sheet, (struct lp_location_form){ lp_hit_location(hit), 0, columns }, write_location);
	}
	if (columns & (LP_COLUMN_BRSTACK | LP_COLUMN_BRSTACKSYM))
		add_branches(out, lp_hit_branches(hit), columns);
	lp_text_char(out, '\n');
}

const struct lp_print_style lp_perf_style = { .begin = begin, .print = print };
