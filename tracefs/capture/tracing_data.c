/* The tracing data: tracefs' format files, in the container that perf shares with trace-cmd. */
#include "format.h"

#include "internal/base/map.h"
#include "internal/base/string.h"

#include <unistd.h>

static const char signature[] = "\027\010\104tracing";
static const bool host_is_big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

static bool is_tracepoint(const struct lp_capture_event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && event->format;
}

static void write_file(struct lp_text *out, const char *text)
{
	lp_write_u64(out, strlen(text));
	lp_text_add(out, text);
}

bool lp_tracing_data_write(struct lp_text *out, const struct lp_capture_header *header)
{
	uint32_t count = 0;

	LP_EACH(event, &header->events)
		count += is_tracepoint(event);
	if (!count)
		return false;
	lp_text_add(out, signature);
	lp_write_string(out, "0.6");
	lp_text_char(out, host_is_big_endian);
	lp_text_char(out, sizeof(long));
	lp_write_u32(out, getpagesize());
	lp_write_string(out, "header_page");
	write_file(out, header->header_page ?: "");
	lp_write_string(out, "header_event");
	write_file(out, header->header_event ?: "");
	lp_write_u32(out, 0); /* ftrace's own formats */

	/* A group may be named again and again, so each event gets an entry to itself. */
	lp_write_u32(out, count);
	LP_EACH(event, &header->events) {
		if (!is_tracepoint(event))
			continue;
		lp_text_bytes(out, event->name, strcspn(event->name, ":"));
		lp_text_char(out, '\0');
		lp_write_u32(out, 1);
		write_file(out, event->format);
	}
	lp_write_u32(out, 0); /* kallsyms */
	lp_write_u32(out, 0); /* printk formats */
	lp_write_u64(out, 0); /* process names */
	return true;
}

static const char *read_file(struct lp_cursor *body, struct lp_arena *arena)
{
	struct lp_bytes bytes = lp_read_bytes(body, lp_read_u64(body));

	return bytes.size ? lp_arena_strndup(arena, (const char *)bytes.data, bytes.size) : "";
}

struct named_format {
	const char *group, *text;
};

static void read_formats(struct lp_cursor *body, const char *group, struct lp_arena *arena, struct lp_map *formats)
{
	for (uint32_t left = lp_read_u32(body); left && !body->overrun; left--) {
		const char *text = read_file(body, arena), *id_line = strstr(text, "\nID: ");

		if (!id_line || !lp_starts_with(text, "name: "))
			continue;
		uint64_t id = strtoull(id_line + strlen("\nID: "), NULL, 10);

		*(struct named_format *)lp_map_insert(formats, &id, sizeof(id), NULL) =
			(struct named_format){ group, text };
	}
}

static void attach_format(struct lp_capture_event *event, const struct lp_map *formats, struct lp_arena *arena)
{
	const struct named_format *found = lp_map_find(formats, &event->attr.config, sizeof(event->attr.config));

	if (event->attr.type != PERF_TYPE_TRACEPOINT || !found)
		return;
	const char *name = found->text + strlen("name: ");

	event->format = found->text;
	if (!event->name)
		event->name = lp_arena_format(arena, "%.255s:%.*s", found->group, (int)LP_MIN(strcspn(name, "\n"), 255),
					      name);
}

void lp_tracing_data_read(struct lp_cursor *body, struct lp_capture_header *header)
{
	LP_SCOPED(lp_map) formats = LP_MAP_OF(struct named_format);
	struct lp_bytes found = lp_read_bytes(body, strlen(signature));

	/* A capture needs only one, and each costs a pass over all the events. */
	if (header->header_page)
		return;
	if (!found.size || memcmp(found.data, signature, found.size) != 0) {
		body->overrun = true;
		return;
	}
	lp_read_string(body); /* the version */
	body->swap = lp_read_u8(body) != host_is_big_endian;
	lp_read_bytes(body, 1 + sizeof(uint32_t)); /* the sizes of a long and of a page */
	lp_read_string(body);
	header->header_page = read_file(body, &header->arena);
	lp_read_string(body);
	header->header_event = read_file(body, &header->arena);
	read_formats(body, "ftrace", &header->arena, &formats);
	for (uint32_t left = lp_read_u32(body); left && !body->overrun; left--)
		read_formats(body, lp_read_string(body), &header->arena, &formats);
	LP_EACH(event, &header->events)
		attach_format(event, &formats, &header->arena);
}
