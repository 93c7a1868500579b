/* Reads events' formats into the layouts of their payloads. */
#include "print_format.h"

#include <event-parse.h>
#include <regex.h>

enum { MAX_FORMAT_SIZE = 1 << 17, MAX_LINE_LENGTH = 512 };

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static enum lp_field_shape shape_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC && field->size == sizeof(uint32_t))
		return field->flags & TEP_FIELD_IS_RELATIVE ? LP_FIELD_RELATIVE_ARRAY : LP_FIELD_DYNAMIC_ARRAY;
	return field->flags & TEP_FIELD_IS_ARRAY || !is_number_size(field->size) ? LP_FIELD_FIXED_ARRAY
										 : LP_FIELD_NUMBER;
}

static struct lp_payload_field describe(const struct tep_format_field *field)
{
	/* libtraceevent takes an array of u8 or s8 for a string too. */
	bool is_string = field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char");

	return (struct lp_payload_field){
		.name = field->name,
		.shape = shape_of(field),
		.offset = (unsigned int)field->offset,
		.size = (unsigned int)field->size,
		.element_size = field->flags & TEP_FIELD_IS_ARRAY && is_number_size(field->elementsize) && !is_string
					? field->elementsize
					: 1,
		.is_signed = field->flags & TEP_FIELD_IS_SIGNED,
		.is_string = is_string,
		.is_pointer = field->flags & TEP_FIELD_IS_POINTER,
	};
}

static void list_fields(struct lp_payload_layout *layout, struct lp_arena *arena)
{
	size_t count = 0;

	for (const struct tep_format_field *field = layout->format->format.fields; field; field = field->next)
		count++;
	struct lp_payload_field *fields = LP_ARENA_ARRAY(arena, struct lp_payload_field, count);
	const char **names = LP_ARENA_ARRAY(arena, const char *, count);

	layout->fields = fields;
	layout->field_names = names;
	for (const struct tep_format_field *field = layout->format->format.fields; field; field = field->next) {
		struct lp_payload_field described = describe(field);

		if (strcmp(field->name, "__probe_ip") == 0) {
			layout->probe_ip = lp_arena_copy(arena, &described, sizeof(described));
		} else if (strcmp(field->name, "__probe_func") == 0) {
			layout->probe_function = lp_arena_copy(arena, &described, sizeof(described));
		} else if (strcmp(field->name, "__probe_ret_ip") == 0) {
			layout->probe_return_ip = lp_arena_copy(arena, &described, sizeof(described));
		} else {
			names[layout->field_count] = field->name;
			fields[layout->field_count++] = described;
		}
	}
}

static const char fields_label[] = "\nformat:\n", print_label[] = "\nprint fmt:";

/* libtraceevent takes a damaged list of fields for a shorter one, or leaves fields half made. So it gets none. */
#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define TYPE "[A-Za-z_][A-Za-z0-9_ *]*"
static const char sound_field_pattern[] =
	"^\tfield: ?(" WORD " " TYPE "\\[\\] " WORD "|" TYPE "[ *]" WORD "(\\[[A-Za-z0-9_ ()+*]*\\])?);"
	"\toffset:[0-9]{1,5};\tsize:[0-9]{1,5};\tsigned:[01];$";

static bool is_sound(const regex_t *sound_field, const char *line)
{
	/* It also expands these macros of mac80211 wherever it meets them. */
	static const char *const macros[] = { "LOCAL_PR_FMT", "STA_PR_FMT", "VIF_PR_FMT" };

	for (size_t i = 0; i < LP_COUNT(macros); i++)
		if (strstr(line, macros[i]))
			return false;
	return strlen(line) <= MAX_LINE_LENGTH && regexec(sound_field, line, 0, NULL, 0) == 0;
}

/* The fields alone: print_format.h says why the rest is left out. */
static struct tep_event *parse_fields(struct lp_payloads *payloads, const regex_t *sound_field, const char *format)
{
	const char *start = strstr(format, fields_label), *end = start ? strstr(start, print_label) : NULL;
	LP_SCOPED(lp_text) text = { 0 };
	struct tep_event *event = NULL;
	unsigned int blank_lines = 0;

	if (!end || end - start > MAX_FORMAT_SIZE)
		return NULL;
	lp_text_add(&text, "name: event\nID: 1\nformat:\n");
	for (const char *at = start + strlen(fields_label); at < end; at += strcspn(at, "\n") + 1) {
		LP_SCOPED_FREE char *line = lp_strndup(at, strcspn(at, "\n"));

		if (line[0] ? !is_sound(sound_field, line) : blank_lines++)
			return NULL;
		lp_text_printf(&text, "%s\n", line);
	}
	lp_text_add(&text, "\nprint fmt: \"\"\n");
	if (!blank_lines ||
	    tep_parse_format(payloads->tep, &event, text.data, text.size, "lineprobe") != TEP_ERRNO__SUCCESS)
		return NULL;
	return event;
}

static const struct lp_catalog_event *find_in_catalog(const struct lp_catalog *catalog, const char *full_name)
{
	const char *colon = strchr(full_name, ':');

	if (!colon)
		return NULL;
	LP_SCOPED_FREE char *group = lp_strndup(full_name, colon - full_name);

	return lp_catalog_find(catalog, group, colon + 1);
}

static void add_layout(struct lp_payloads *payloads, const regex_t *sound_field, const struct lp_capture_event *event,
		       struct lp_payload_layout *layout, const struct lp_notices *notices)
{
	if (!event->format)
		return;
	layout->format = parse_fields(payloads, sound_field, event->format);
	if (!layout->format) {
		lp_notice(notices, LP_WARNING, "the format of %s cannot be read, so its hits have no fields",
			  event->name);
		return;
	}
	list_fields(layout, &payloads->arena);
	layout->catalog_event = find_in_catalog(&payloads->catalog, event->name);
	const char *print_format = strstr(event->format, print_label);

	if (!layout->catalog_event && strlen(print_format) < MAX_FORMAT_SIZE)
		layout->print_format =
			lp_parse_print_format(print_format + strlen(print_label), layout, &payloads->arena);
	payloads->has_helpers |= layout->catalog_event && layout->catalog_event->is_helper;
}

void lp_payloads_update(struct lp_payloads *payloads, const struct lp_capture_header *header,
			const struct lp_notices *notices)
{
	regex_t sound_field;

	if (!payloads->parser) {
		payloads->parser = lp_parser_new(header);
		payloads->tep = tep_alloc();
		tep_set_long_size(payloads->tep, sizeof(long));
	}
	lp_parser_update(payloads->parser);
	for (; payloads->section_count < header->sections.count; payloads->section_count++) {
		const struct lp_capture_section *section = &header->sections.items[payloads->section_count];

		if (strcmp(section->name, LP_CATALOG_SECTION) != 0)
			continue;
		LP_SCOPED(lp_error) *err = lp_catalog_decode(section->bytes, &payloads->catalog);

		if (err)
			lp_notice(notices, LP_WARNING, "%s; its probes show what the kernel fetched", err->message);
	}
	regcomp(&sound_field, sound_field_pattern, REG_EXTENDED | REG_NOSUB);
	payloads->layouts = lp_resize(payloads->layouts, header->events.count + 1, sizeof(*payloads->layouts));
	for (size_t i = payloads->layout_count; i < header->events.count; i++) {
		payloads->layouts[i] = (struct lp_payload_layout){ .swap = header->swap };
		add_layout(payloads, &sound_field, &header->events.items[i], &payloads->layouts[i], notices);
	}
	payloads->layout_count = header->events.count;
	regfree(&sound_field);
}

void lp_payloads_release(struct lp_payloads *payloads)
{
	lp_parser_free(payloads->parser);
	tep_free(payloads->tep);
	free(payloads->layouts);
	lp_catalog_release(&payloads->catalog);
	lp_arena_release(&payloads->arena);
}
