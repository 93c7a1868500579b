/* Samples' raw payloads, decoded by their events' formats. */
#include "print_format.h"

#include <event-parse.h>
#include <regex.h>

enum { MAX_FORMAT_SIZE = 1 << 17, MAX_LINE_LENGTH = 512 };

enum field_shape { NUMBER, FIXED_ARRAY, DYNAMIC_ARRAY, RELATIVE_ARRAY };

struct lp_payload_field {
	const char *name;
	enum field_shape shape;
	size_t offset, size, element_size;
	bool is_signed, is_string, is_pointer;
};

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static enum field_shape shape_of(const struct tep_format_field *field)
{
	if (field->flags & TEP_FIELD_IS_DYNAMIC && field->size == sizeof(uint32_t))
		return field->flags & TEP_FIELD_IS_RELATIVE ? RELATIVE_ARRAY : DYNAMIC_ARRAY;
	return field->flags & TEP_FIELD_IS_ARRAY || !is_number_size(field->size) ? FIXED_ARRAY : NUMBER;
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

const struct lp_payload_field *lp_payload_find_field(const struct lp_payload_layout *layout, const char *name)
{
	const struct lp_payload_field *of_probes[] = { layout->probe_ip, layout->probe_function,
						       layout->probe_return_ip };

	for (size_t i = 0; i < layout->field_count + LP_COUNT(of_probes); i++) {
		const struct lp_payload_field *field =
			i < layout->field_count ? &layout->fields[i] : of_probes[i - layout->field_count];

		if (field && strcmp(field->name, name) == 0)
			return field;
	}
	return NULL;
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

struct lp_payloads *lp_payloads_new(const struct lp_capture_header *header, const struct lp_notices *notices)
{
	struct lp_payloads *payloads = LP_NEW(struct lp_payloads);

	payloads->tep = tep_alloc();
	tep_set_long_size(payloads->tep, sizeof(long));
	lp_payloads_update(payloads, header, notices);
	return payloads;
}

void lp_payloads_free(struct lp_payloads *payloads)
{
	if (!payloads)
		return;
	tep_free(payloads->tep);
	free(payloads->layouts);
	lp_catalog_release(&payloads->catalog);
	lp_arena_release(&payloads->arena);
	free(payloads);
}

static inline uint64_t read_number(struct lp_cursor *cursor, size_t size)
{
	switch (size) {
	case 1:
		return lp_read_u8(cursor);
	case 2:
		return lp_read_u16(cursor);
	case 4:
		return lp_read_u32(cursor);
	default:
		return lp_read_u64(cursor);
	}
}

/* A cursor on a field's own bytes, or on those that it points to. It has overrun if the payload lacks them. */
static inline struct lp_cursor locate(const struct lp_payload_layout *layout, const struct lp_payload_field *field,
				      struct lp_bytes raw)
{
	struct lp_cursor cursor = { .rest = raw, .swap = layout->swap };
	size_t size = field->size;

	lp_read_bytes(&cursor, field->offset);
	if (field->shape == DYNAMIC_ARRAY || field->shape == RELATIVE_ARRAY) {
		uint32_t place = lp_read_u32(&cursor);

		if (field->shape == DYNAMIC_ARRAY)
			cursor.rest = raw;
		lp_read_bytes(&cursor, place & UINT16_MAX);
		size = place >> 16;
	} else if (!size) {
		size = cursor.rest.size; /* an array that takes the rest */
	}
	struct lp_bytes bytes = lp_read_bytes(&cursor, size);

	cursor.rest = bytes;
	return cursor;
}

uint64_t lp_payload_number(const struct lp_payload_layout *layout, const struct lp_payload_field *field,
			   struct lp_bytes raw)
{
	if (!field)
		return 0;
	struct lp_cursor cursor = { .rest = raw, .swap = layout->swap };

	lp_read_bytes(&cursor, field->offset);
	return read_number(&cursor, field->size);
}

struct lp_raw_hit lp_payload_raw_hit(const struct lp_payload_layout *layout, const struct lp_sample *sample,
				     struct lp_arena *arena)
{
	struct lp_fetched *arguments = LP_ARENA_ARRAY(arena, struct lp_fetched, layout->field_count);
	struct lp_raw_hit hit = { .event = layout->catalog_event,
				  .runtime_address = lp_payload_probed_address(layout, sample),
				  .arguments = arguments,
				  .context = { sample->origin.time, sample->origin.pid, sample->origin.tid } };

	/* A payload that is too short gives too few arguments, which fits no site. */
	for (; hit.argument_count < layout->field_count; hit.argument_count++) {
		const struct lp_payload_field *field = &layout->fields[hit.argument_count];
		struct lp_cursor cursor = locate(layout, field, sample->raw);

		if (field->shape != NUMBER)
			arguments[hit.argument_count].bytes = cursor.rest;
		else if (cursor.overrun)
			break;
		else
			arguments[hit.argument_count].number = read_number(&cursor, field->size);
	}
	return hit;
}

uint64_t lp_payload_probed_address(const struct lp_payload_layout *layout, const struct lp_sample *sample)
{
	return lp_payload_number(layout, layout->probe_ip ?: layout->probe_function, sample->raw) ?: sample->runtime_ip;
}

static struct lp_value number_value(const struct lp_payload_field *field, struct lp_cursor *cursor, size_t size)
{
	uint64_t number = read_number(cursor, size);
	unsigned int spare_bits = 64 - 8 * size;

	if (field->is_signed && !field->is_pointer)
		return (struct lp_value){ LP_VALUE_SIGNED,
					  .signed_number = (int64_t)(number << spare_bits) >> spare_bits };
	return (struct lp_value){ field->is_pointer ? LP_VALUE_POINTER : LP_VALUE_UNSIGNED, .unsigned_number = number };
}

static struct lp_value unavailable(const char *reason)
{
	return (struct lp_value){ LP_VALUE_UNAVAILABLE, .text = reason, .length = strlen(reason) };
}

struct lp_value lp_payload_value(const struct lp_payload_layout *layout, const struct lp_payload_field *field,
				 struct lp_bytes raw, struct lp_arena *arena)
{
	struct lp_cursor cursor = locate(layout, field, raw);
	const char *text = (const char *)cursor.rest.data;

	if (cursor.overrun)
		return unavailable("not in the payload");
	if (field->shape == NUMBER)
		return number_value(field, &cursor, field->size);
	if (field->is_string && !cursor.rest.size)
		return unavailable("unreadable");
	if (field->is_string)
		return (struct lp_value){ LP_VALUE_STRING, .text = text, .length = strnlen(text, cursor.rest.size) };
	size_t count = cursor.rest.size / field->element_size;
	struct lp_value *items = LP_ARENA_ARRAY(arena, struct lp_value, count);

	for (size_t i = 0; i < count; i++)
		items[i] = number_value(field, &cursor, field->element_size);
	return (struct lp_value){ LP_VALUE_ARRAY, .length = count, .items = items };
}

struct lp_value lp_payload_fields(const struct lp_payload_layout *layout, struct lp_bytes raw, struct lp_arena *arena)
{
	struct lp_value *items = LP_ARENA_ARRAY(arena, struct lp_value, layout->field_count);

	for (size_t i = 0; i < layout->field_count; i++) {
		items[i] = lp_payload_value(layout, &layout->fields[i], raw, arena);
		items[i].name = layout->fields[i].name;
	}
	return (struct lp_value){ LP_VALUE_STRUCT, .length = layout->field_count, .items = items };
}
