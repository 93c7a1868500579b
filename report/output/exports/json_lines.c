/* One JSON object a line, for each hit. */
#include "../styles.h"

#include "internal/base/json.h"
#include "internal/report/hit.h"

enum variant { PLACE_OF_SAMPLE, PLACE_OF_PROBE, FRAMES };

static void add_place(struct lp_text *out, const struct lp_function *function, const struct lp_frame *frame)
{
	lp_json_string(out, "sym", function ? function->name : NULL);
	lp_json_srcline(out, frame);
	lp_json_string(out, "dso", frame->location->dso ? frame->location->dso->path : NULL);
}

void lp_print_json_frames(struct lp_text *out, const struct lp_location *location)
{
	for (size_t i = 0; i < location->frame_count; i++) {
		lp_json_open_object(out, NULL);
		add_place(out, location->frames[i].function, &location->frames[i]);
		lp_json_bool(out, "inline", location->frames[i].is_inline);
		lp_json_close_object(out);
	}
}

static void write_location(struct lp_text *out, const struct lp_location_form *form)
{
	const struct lp_location *location = form->location;

	if (form->variant == FRAMES)
		lp_print_json_frames(out, location);
	else
		add_place(out,
			  form->variant == PLACE_OF_PROBE ? location->frames[0].function
							  : lp_location_function(location),
			  &location->frames[0]);
}

static void add_location(struct lp_sheet *sheet, const struct lp_location *location, enum variant variant)
{
	lp_json_key(&sheet->out, NULL);
	lp_sheet_location(sheet, (struct lp_location_form){ location, 0, variant }, write_location);
}

static void add_entry(struct lp_sheet *sheet, const struct lp_stack_entry *entry, unsigned int variant)
{
	add_location(sheet, entry->location, variant);
}

static void add_id(struct lp_text *out, const char *key, int32_t id)
{
	if (id < 0)
		lp_json_null(out, key);
	else
		lp_json_signed(out, key, id);
}

/* "fields" has null for these; this says why. */
static void add_reasons(struct lp_text *out, const struct lp_value *fields)
{
	bool is_open = false;

	for (const struct lp_value *field = fields->items; field && field < fields->items + fields->length; field++) {
		if (field->kind != LP_VALUE_UNAVAILABLE)
			continue;
		if (!is_open)
			lp_json_open_object(out, "unavailable");
		is_open = true;
		lp_value_json(out, field->name,
			      &(struct lp_value){ LP_VALUE_STRING, .text = field->text, .length = field->length });
	}
	if (is_open)
		lp_json_close_object(out);
}

static bool is_cut(const struct lp_value *value)
{
	bool has_items = value->kind == LP_VALUE_ARRAY || value->kind == LP_VALUE_STRUCT;

	for (size_t i = 0; has_items && !value->is_cut && i < value->length; i++)
		if (is_cut(&value->items[i]))
			return true;
	return value->is_cut;
}

static void add_cut(struct lp_text *out, const struct lp_value *fields)
{
	if (!is_cut(fields))
		return;
	lp_json_open_array(out, "cut");
	for (size_t i = 0; i < fields->length; i++)
		if (is_cut(&fields->items[i]))
			lp_json_string(out, NULL, fields->items[i].name);
	lp_json_close_array(out);
}

static void add_message(struct lp_text *out, struct lp_hit *hit)
{
	LP_SCOPED(lp_text) text = { 0 };

	if (lp_hit_message(hit, &text))
		lp_value_json(
			out, "message",
			&(struct lp_value){ LP_VALUE_STRING, .text = lp_text_string(&text), .length = text.size });
}

static void add_end(struct lp_sheet *sheet, const char *key, const struct lp_location *location,
		    uint64_t runtime_address)
{
	lp_json_open_object(&sheet->out, key);
	lp_json_address(&sheet->out, "address", runtime_address);
	add_location(sheet, location, PLACE_OF_SAMPLE);
	lp_json_close_object(&sheet->out);
}

static void add_branches(struct lp_sheet *sheet, struct lp_branches branches)
{
	lp_json_open_array(&sheet->out, "branches");
	LP_EACH(branch, &branches) {
		lp_json_open_object(&sheet->out, NULL);
		add_end(sheet, "from", branch->from, branch->raw.runtime_from);
		add_end(sheet, "to", branch->to, branch->raw.runtime_to);
		lp_json_bool(&sheet->out, "mispredict", branch->raw.mispredicted);
		lp_json_unsigned(&sheet->out, "cycles", branch->raw.cycles);
		lp_json_close_object(&sheet->out);
	}
	lp_json_close_array(&sheet->out);
}

static void add_sampled(struct lp_sheet *sheet, struct lp_hit *hit)
{
	uint64_t type = hit->event->sample_type;

	if (!hit->event->group)
		lp_json_unsigned(&sheet->out, "period", hit->period);
	if (type & PERF_SAMPLE_ADDR)
		add_end(sheet, "data", lp_hit_data_location(hit), hit->runtime_data_address);
	if (type & PERF_SAMPLE_DATA_SRC)
		lp_json_address(&sheet->out, "data_src", hit->data_source);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		lp_json_unsigned(&sheet->out, "weight", hit->weight);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		add_branches(sheet, lp_hit_branches(hit));
}

static void print(struct lp_printer *printer, struct lp_sheet *sheet, struct lp_hit *hit)
{
	struct lp_stack stack = lp_printer_stack(printer, hit);
	struct lp_text *out = &sheet->out;

	lp_text_char(out, '{');
	lp_json_string(out, "event", hit->event->name);
	lp_json_string(out, "group", hit->event->group);
	lp_json_unsigned(out, "time", hit->time - LP_MIN(hit->time, printer->time_base));
	add_id(out, "pid", hit->pid);
	add_id(out, "tid", hit->tid);
	add_id(out, "cpu", hit->cpu);
	lp_json_string(out, "comm", hit->comm);
	lp_json_string(out, "host", hit->host);
	lp_json_address(out, "ip", hit->runtime_ip);
	add_location(sheet, lp_hit_location(hit), hit->site ? PLACE_OF_PROBE : PLACE_OF_SAMPLE);
	lp_value_json(out, "fields", lp_hit_fields(hit));
	add_message(out, hit);
	add_reasons(out, lp_hit_fields(hit));
	add_cut(out, lp_hit_fields(hit));
	if (lp_event_doubt(hit->event))
		lp_json_bool(out, "exact", false);
	lp_json_open_array(out, "stack");
	lp_sheet_stack(sheet, &stack, add_entry, FRAMES);
	lp_json_close_array(out);
	if (stack.is_cut)
		lp_json_bool(out, "truncated", true);
	add_sampled(sheet, hit);
	lp_text_add(out, "}\n");
}

const struct lp_print_style lp_json_style = { .print = print };
