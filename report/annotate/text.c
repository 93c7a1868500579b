/* An annotation as text. */
#include "annotation.h"

#include "internal/base/escape.h"
#include "internal/base/file.h"
#include "internal/base/string.h"

enum { COUNTS_WIDTH = 18, NUMBER_WIDTH = 8 };

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define CYAN "\033[36m"
#define PLAIN "\033[0m"

struct page {
	struct lp_text *out;
	const struct lp_annotation *annotation;
	const struct lp_annotated_function *function;
};

static void set_style(const struct page *page, const char *style)
{
	if (page->annotation->options->colour)
		lp_text_add(page->out, style);
}

static void end_line(const struct page *page)
{
	set_style(page, PLAIN);
	lp_text_char(page->out, '\n');
}

static void add_counts(const struct page *page, uint64_t hits)
{
	double percent = 100.0 * hits / page->function->hits;

	if (!hits) {
		lp_text_repeat(page->out, ' ', COUNTS_WIDTH);
		return;
	}
	set_style(page, percent >= 5 ? RED : GREEN);
	lp_text_printf(page->out, "%10llu %6.2f%%", (unsigned long long)hits, percent);
}

static void add_heading(const struct page *page)
{
	const struct lp_annotated_function *function = page->function;
	const struct lp_frame *frame = &function->frame;
	struct lp_text *out = page->out;

	set_style(page, BOLD);
	lp_text_safe(out, frame->function->name);
	set_style(page, PLAIN);
	lp_text_safef(out, " in %s", frame->function->dso->name);
	if (frame->file)
		lp_text_safef(out, ", %s", function->source ? function->source->path : frame->file);
	lp_text_printf(out, ": %llu hit%s", (unsigned long long)function->hits, lp_plural(function->hits));
	if (function->event)
		lp_text_safef(out, " of %s", function->event->name);
	lp_text_char(out, '\n');
	if (frame->file && !function->source)
		lp_text_add(out, "The source file was not found: name its folder, or a prefix map OLD=NEW, with -s.\n");
	if (function->is_source_newer)
		lp_text_add(out, "The source file is newer than the binary, so its lines may not be those that ran.\n");
	lp_text_char(out, '\n');
}

static void add_field(const struct page *page, const struct lp_field_counts *field)
{
	struct lp_text *out = page->out;

	lp_text_safef(out, "%s = ", field->name);
	for (size_t i = 0; i < LP_MIN(field->values.count, LP_COMMONEST_VALUES); i++) {
		lp_text_add(out, i ? ", " : "");
		lp_value_text(out, &field->values.items[i]->value);
		lp_text_printf(out, " (%s%llu)", field->values.items[i]->is_exact ? "" : "at least ",
			       (unsigned long long)field->values.items[i]->count);
	}
	if (field->values.count > LP_COMMONEST_VALUES)
		lp_text_printf(out, ", and %s%zu more", field->counts.has_forgotten ? "over " : "",
			       field->values.count - LP_COMMONEST_VALUES);
}

static void begin_note(const struct page *page)
{
	lp_text_repeat(page->out, ' ', COUNTS_WIDTH + NUMBER_WIDTH);
	set_style(page, CYAN);
	lp_text_add(page->out, "^ ");
}

static void add_notes(const struct page *page, const struct lp_shown_line *line)
{
	for (size_t i = line->first_entry; i < line->end_entry; i++) {
		const struct lp_line_hits *entry = page->function->lines.items[i];

		if (line->end_entry - line->first_entry > 1) {
			begin_note(page);
			lp_text_safef(page->out, "%s has %llu of these hits", entry->event->name,
				      (unsigned long long)entry->hits);
			end_line(page);
		}
		LP_EACH(field, &entry->fields) {
			begin_note(page);
			add_field(page, field);
			end_line(page);
		}
	}
}

static void add_lines(const struct page *page)
{
	lp_text_add(page->out, "      Hits   Share  Line  Source\n");
	for (struct lp_shown_line line = { 0 }; lp_next_shown_line(page->function, &line);) {
		add_counts(page, line.hits);
		if (line.number)
			lp_text_printf(page->out, "%6u%s", line.number, line.text && line.text[0] ? "  " : "");
		lp_text_safe_source(page->out, line.number ? line.text ?: "" : "        (no line)");
		end_line(page);
		add_notes(page, &line);
	}
}

static void add_line_of_instruction(const struct page *page, const struct lp_annotated_instruction *instruction)
{
	const char *text = lp_source_line(lp_capture_sources_find(page->annotation->sources, instruction->file),
					  instruction->line);

	lp_text_repeat(page->out, ' ', COUNTS_WIDTH + 2);
	set_style(page, DIM);
	lp_text_safef(page->out, "%s:%u%s", lp_basename(instruction->file), instruction->line, text ? "  " : "");
	lp_text_safe_source(page->out, text ? text + strspn(text, " \t") : "");
	end_line(page);
}

static void add_instruction(const struct page *page, const struct lp_annotated_instruction *instruction)
{
	struct lp_text *out = page->out;
	unsigned long long offset = instruction->address - instruction->symbol->link_address;

	add_counts(page, instruction->hits);
	lp_text_safef(out, "    %llx <%s", (unsigned long long)instruction->address, instruction->symbol->name);
	lp_text_printf(out, "+%llu>%*s", offset, 2 + (offset < 10) + (offset < 100) + (offset < 1000), "");
	lp_text_add(out, instruction->text);
	if (instruction->target)
		lp_text_safef(out, " <%s>", instruction->target);
	end_line(page);
}

static void add_instructions(const struct page *page)
{
	const struct lp_annotated_instruction *previous = NULL;

	lp_text_add(page->out, "      Hits   Share  Instructions\n");
	LP_EACH(instruction, &page->function->instructions) {
		if (previous && previous->symbol != instruction->symbol)
			lp_text_char(page->out, '\n');
		if (instruction->file &&
		    (!previous || previous->file != instruction->file || previous->line != instruction->line))
			add_line_of_instruction(page, instruction);
		add_instruction(page, instruction);
		previous = instruction;
	}
}

void lp_annotation_text(const struct lp_annotation *annotation, struct lp_text *out)
{
	LP_EACH(function, &annotation->functions) {
		struct page page = { out, annotation, *function };
		bool has_values = (*function)->lines.items[0]->fields.count;
		bool shows_lines = !(*function)->instructions.count || (!(*function)->frame.file && has_values);

		if (function > annotation->functions.items)
			lp_text_char(out, '\n');
		add_heading(&page);
		if (shows_lines)
			add_lines(&page);
		if ((*function)->instructions.count)
			add_instructions(&page);
	}
}
