/* A table of hits as RFC 4180 has it, with a column for each field of any event. */
#include "../styles.h"

#include "internal/base/escape.h"

static const char *const fixed_columns[] = { "time", "event", "host", "comm", "pid",	 "tid",
					     "cpu",  "ip",    "dso",  "sym",  "srcline", "stack" };

/* Takes what was written since `start`, already free of control characters, and makes it one cell. */
static void close_cell(struct lp_sheet *sheet, size_t start, bool is_number)
{
	struct lp_text *out = &sheet->out, *cell = &sheet->scratch;

	cell->size = 0;
	lp_text_bytes(cell, lp_text_string(out) + start, out->size - start);
	const char *text = lp_text_string(cell), *first = text + strspn(text, " ");
	bool is_formula = !is_number && *first && strchr("=+-@", *first);

	if (is_formula || strpbrk(text, ",\"")) {
		out->size = start;
		lp_text_add(out, is_formula ? "\"'" : "\""); /* after an apostrophe, a spreadsheet takes it for text */
		for (; *text; text++)
			lp_text_repeat(out, *text, *text == '"' ? 2 : 1);
		lp_text_char(out, '"');
	}
	lp_text_char(out, ',');
}

static void add_string(struct lp_sheet *sheet, const char *string)
{
	size_t start = sheet->out.size;

	lp_text_safe(&sheet->out, string ?: "");
	close_cell(sheet, start, false);
}

static void end_row(struct lp_text *out)
{
	out->data[out->size - 1] = '\n';
}

static bool is_fixed_column(const char *name)
{
	for (size_t i = 0; i < LP_COUNT(fixed_columns); i++)
		if (strcmp(fixed_columns[i], name) == 0)
			return true;
	return false;
}

static struct lp_error *begin(struct lp_printer *printer, struct lp_text *out)
{
	struct lp_sheet *sheet = &printer->sheets.items[0];
	LP_SCOPED(lp_map) seen = { 0 };

	for (size_t i = 0; i < LP_COUNT(fixed_columns); i++)
		add_string(sheet, fixed_columns[i]);
	LP_EACH(event, &printer->analysis->events) {
		for (size_t i = 0; i < (*event)->field_count; i++) {
			const char *name = (*event)->field_names[i];

			if (!lp_map_add(&seen, name, strlen(name)))
				continue;
			LP_PUSH(&printer->csv_fields, name);
			add_string(sheet,
				   is_fixed_column(name) ? lp_arena_format(&printer->arena, "fields.%s", name) : name);
		}
	}
	end_row(out);
	return NULL;
}

static void add_id(struct lp_text *out, int32_t id)
{
	if (id >= 0)
		lp_text_signed(out, id);
	lp_text_char(out, ',');
}

static void write_srcline(struct lp_text *out, const struct lp_location_form *form)
{
	lp_text_srcline(out, form->location->frames);
}

/* The functions from the hit outwards, with semicolons between them. */
static void add_stack(struct lp_sheet *sheet, struct lp_stack stack)
{
	size_t start = sheet->out.size;

	for (size_t i = 0; stack.was_recorded && i < stack.count; i++) {
		const struct lp_location *location = stack.entries[i].location;

		for (const struct lp_frame *frame = location->frames; frame < location->frames + location->frame_count;
		     frame++) {
			lp_text_add(&sheet->out, sheet->out.size > start ? ";" : "");
			lp_text_safe(&sheet->out, lp_function_name(frame->function));
		}
	}
	lp_text_add(&sheet->out, stack.is_cut ? ";[truncated]" : "");
	close_cell(sheet, start, false);
}

static void add_value(struct lp_sheet *sheet, const struct lp_value *value)
{
	enum lp_value_kind kind = value ? value->kind : LP_VALUE_UNAVAILABLE;
	size_t start = sheet->out.size;

	if (kind == LP_VALUE_STRING)
		lp_escape_terminal(&sheet->out, value->text, value->length);
	else if (kind == LP_VALUE_CHAR)
		lp_text_signed(&sheet->out, value->signed_number);
	else if (kind != LP_VALUE_UNAVAILABLE)
		lp_value_text(&sheet->out, value);
	close_cell(sheet, start, kind != LP_VALUE_STRING && (kind != LP_VALUE_ENUM || !value->length));
}

static void print(struct lp_printer *printer, struct lp_sheet *sheet, struct lp_hit *hit)
{
	const struct lp_location *location = lp_hit_location(hit);
	struct lp_text *out = &sheet->out;

	lp_text_unsigned(out, hit->time - LP_MIN(hit->time, printer->time_base));
	lp_text_char(out, ',');
	add_string(sheet, hit->event->name);
	add_string(sheet, hit->host);
	add_string(sheet, hit->comm);
	add_id(out, hit->pid);
	add_id(out, hit->tid);
	add_id(out, hit->cpu);
	lp_text_add(out, "0x");
	lp_text_hex(out, hit->runtime_ip);
	lp_text_char(out, ',');
	add_string(sheet, location->dso ? location->dso->path : NULL);
	add_string(sheet, lp_hit_function_name(hit));
	size_t start = out->size;

	lp_sheet_location(sheet, (struct lp_location_form){ .location = location }, write_srcline);
	close_cell(sheet, start, false);
	add_stack(sheet, lp_printer_stack(printer, hit));
	LP_EACH(name, &printer->csv_fields)
		add_value(sheet, lp_hit_field(hit, *name));
	end_row(out);
}

const struct lp_print_style lp_csv_style = { .begin = begin, .print = print };
