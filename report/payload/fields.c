/* Samples' raw payloads, decoded by their events' formats. */
#include "print_format.h"

#include <event-parse.h>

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
	struct lp_cursor cursor = lp_cursor_at(raw, field->offset, layout->swap);
	size_t size = field->size;

	if (field->shape == LP_FIELD_DYNAMIC_ARRAY || field->shape == LP_FIELD_RELATIVE_ARRAY) {
		uint32_t place = lp_read_u32(&cursor);

		if (field->shape == LP_FIELD_DYNAMIC_ARRAY)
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
	struct lp_cursor cursor = lp_cursor_at(raw, field->offset, layout->swap);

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

		if (field->shape != LP_FIELD_NUMBER)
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
	if (field->shape == LP_FIELD_NUMBER)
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
