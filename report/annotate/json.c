/* An annotation as JSON. */
#include "annotation.h"

#include "internal/base/json.h"

static void add_field(struct lp_text *out, const struct lp_field_counts *field)
{
	lp_json_open_object(out, field->name);
	lp_json_unsigned(out, "distinct", field->values.count);
	lp_json_bool(out, "partial", field->counts.has_forgotten);
	lp_json_open_array(out, "commonest");
	for (size_t i = 0; i < LP_MIN(field->values.count, LP_COMMONEST_VALUES); i++) {
		lp_json_open_object(out, NULL);
		lp_value_json(out, "value", &field->values.items[i]->value);
		lp_json_unsigned(out, "count", field->values.items[i]->count);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
}

static void add_event(struct lp_text *out, const struct lp_line_hits *entry)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "event", entry->event->name);
	lp_json_unsigned(out, "samples", entry->hits);
	lp_json_open_object(out, "fields");
	LP_EACH(field, &entry->fields)
		add_field(out, field);
	lp_json_close_object(out);
	lp_json_close_object(out);
}

static void add_line(struct lp_text *out, const struct lp_annotated_function *function,
		     const struct lp_shown_line *line)
{
	lp_json_open_object(out, NULL);
	lp_json_unsigned(out, "line", line->number);
	lp_json_unsigned(out, "samples", line->hits);
	lp_json_string(out, "text", line->text);
	lp_json_open_array(out, "events");
	for (size_t i = line->first_entry; i < line->end_entry; i++)
		add_event(out, function->lines.items[i]);
	lp_json_close_array(out);
	lp_json_close_object(out);
}

static void add_instruction(struct lp_text *out, const struct lp_annotated_instruction *instruction)
{
	lp_json_open_object(out, NULL);
	lp_json_address(out, "address", instruction->address);
	lp_json_string(out, "sym", instruction->symbol->name);
	lp_json_unsigned(out, "offset", instruction->address - instruction->symbol->link_address);
	lp_json_unsigned(out, "samples", instruction->hits);
	lp_json_string(out, "text", instruction->text);
	lp_json_string(out, "target", instruction->target);
	lp_json_string(out, "file", instruction->file);
	lp_json_unsigned(out, "line", instruction->line);
	lp_json_close_object(out);
}

static void add_function(struct lp_text *out, const struct lp_annotated_function *function)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "sym", function->frame.function->name);
	lp_json_string(out, "dso", function->frame.function->dso->path);
	lp_json_string(out, "file", function->frame.file);
	lp_json_unsigned(out, "samples", function->hits);
	lp_json_bool(out, "source_is_newer", function->is_source_newer);
	lp_json_open_array(out, "lines");
	for (struct lp_shown_line line = { 0 }; lp_next_shown_line(function, &line);)
		add_line(out, function, &line);
	lp_json_close_array(out);
	lp_json_open_array(out, "instructions");
	LP_EACH(instruction, &function->instructions)
		add_instruction(out, instruction);
	lp_json_close_array(out);
	lp_json_close_object(out);
}

void lp_annotation_json(const struct lp_annotation *annotation, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_open_array(out, "functions");
	LP_EACH(function, &annotation->functions)
		add_function(out, *function);
	lp_json_close_array(out);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}
