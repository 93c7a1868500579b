/*
 * lineprobe's sections. They travel among the records, so that files, pipes and unfinished files all have them, cut
 * into EVENT_TYPE records, the one type that every perf skips in silence.
 */
#include "format.h"

enum { FORMAT_VERSION = 1, PIECE_SIZE = 1 << 15 };

static const char mark[LP_MARK_SIZE + 1] = "lpsectn:";

/* The format of an event that is no tracepoint, which the tracing data cannot hold: its index, then the text. */
static const char format_section[] = "format";

static void write_section(struct lp_text *out, const struct lp_capture_section *section)
{
	LP_SCOPED(lp_text) whole = { 0 };

	lp_write_string(&whole, section->name);
	lp_text_bytes(&whole, section->bytes.data, section->bytes.size);
	for (size_t offset = 0; offset < whole.size; offset += PIECE_SIZE) {
		size_t start = lp_record_open(out, LP_RECORD_EVENT_TYPE, 0);
		size_t size = LP_MIN(whole.size - offset, (size_t)PIECE_SIZE);

		lp_text_add(out, mark);
		lp_write_u32(out, FORMAT_VERSION);
		lp_write_u32(out, size);
		lp_write_u64(out, offset);
		lp_write_u64(out, whole.size);
		lp_text_bytes(out, whole.data + offset, size);
		lp_record_close(out, start);
	}
}

void lp_sections_write(struct lp_text *out, const struct lp_capture_header *header)
{
	LP_EACH(event, &header->events) {
		LP_SCOPED(lp_text) body = { 0 };

		if (!event->format || event->attr.type == PERF_TYPE_TRACEPOINT)
			continue;
		lp_write_uleb(&body, event - header->events.items);
		lp_write_string(&body, event->format);
		write_section(out, &(struct lp_capture_section){ format_section, { (uint8_t *)body.data, body.size } });
	}
	LP_EACH(section, &header->sections)
		write_section(out, section);
}

struct lp_error *lp_sink_add_section(struct lp_sink *sink, const struct lp_capture_section *section)
{
	LP_SCOPED(lp_text) records = { 0 };

	write_section(&records, section);
	return lp_sink_write(sink, lp_text_view(&records));
}

static struct lp_error *add_section(struct lp_text *gathered, struct lp_capture_header *header)
{
	struct lp_cursor whole = { .rest = { lp_arena_copy(&header->arena, gathered->data, gathered->size),
					     gathered->size } };
	const char *name = lp_read_string(&whole);

	if (strcmp(name, format_section) == 0) {
		uint64_t event = lp_read_uleb(&whole);

		if (event < header->events.count)
			header->events.items[event].format = lp_read_string(&whole);
	} else if (!whole.overrun) {
		LP_PUSH(&header->sections, { name, whole.rest });
	}
	return whole.overrun ? lp_error_new(LP_CORRUPT, "a section is damaged") : NULL;
}

struct lp_error *lp_section_read(struct lp_cursor body, struct lp_text *gathered, struct lp_capture_header *header)
{
	struct lp_bytes found = lp_read_bytes(&body, LP_MARK_SIZE);

	if (!found.size || memcmp(found.data, mark, LP_MARK_SIZE) != 0)
		return NULL;
	uint32_t version = lp_read_u32(&body), size = lp_read_u32(&body);
	uint64_t offset = lp_read_u64(&body), total = lp_read_u64(&body);
	struct lp_bytes piece = lp_read_bytes(&body, size);

	if (version > FORMAT_VERSION)
		return lp_error_new(LP_UNSUPPORTED, "a section has format %u, which needs a newer lineprobe", version);
	if (offset == 0)
		gathered->size = 0;
	if (body.overrun || !size || offset != gathered->size || offset + size > total)
		return lp_error_new(LP_CORRUPT, "a section is damaged");
	lp_text_bytes(gathered, piece.data, piece.size);
	return gathered->size == total ? add_section(gathered, header) : NULL;
}
