/* The framing of records, and the header's lifetime. */
#include "format.h"

void lp_capture_header_release(struct lp_capture_header *header)
{
	LP_RELEASE(&header->events);
	LP_RELEASE(&header->sections);
	LP_RELEASE(&header->build_ids);
	LP_RELEASE(&header->command_line);
	lp_arena_release(&header->arena);
}

size_t lp_record_open(struct lp_text *out, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	lp_text_bytes(out, &header, sizeof(header));
	return out->size - sizeof(header);
}

void lp_record_close(struct lp_text *out, size_t start)
{
	lp_write_padding(out);
	uint16_t size = out->size - start;

	if (size == out->size - start)
		memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
	else
		out->size = start;
}

bool lp_record_next_with_tail(struct lp_cursor *records, struct lp_record *record, struct lp_bytes *tail)
{
	*tail = (struct lp_bytes){ 0 };
	if (!lp_record_next(records, record))
		return false;
	if (record->type != LP_RECORD_TRACING_DATA && record->type != LP_RECORD_AUXTRACE)
		return true;
	struct lp_cursor body = lp_record_body(record, records->swap);
	uint64_t size = record->type == LP_RECORD_AUXTRACE ? lp_read_u64(&body) : lp_read_u32(&body);

	if (size > records->rest.size) {
		records->rest = (struct lp_bytes){ record->bytes.data, record->bytes.size + records->rest.size };
		return false;
	}
	*tail = lp_read_bytes(records, size);
	return true;
}
