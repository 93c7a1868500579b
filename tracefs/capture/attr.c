/* perf_event_attr as files hold it: of any size and in either byte order. */
#include "format.h"

void lp_attr_write(struct lp_text *out, const struct perf_event_attr *attr)
{
	struct perf_event_attr written = *attr;

	written.size = LP_WRITTEN_ATTR_SIZE;
	lp_text_bytes(out, &written, LP_WRITTEN_ATTR_SIZE);
}

static uint8_t reverse_bits(uint8_t byte)
{
	uint8_t reversed = 0;

	for (int bit = 0; bit < 8; bit++)
		reversed = reversed << 1 | (byte >> bit & 1);
	return reversed;
}

/* Only what says how records are laid out, or names the event. */
static void swap_attr(struct perf_event_attr *attr)
{
	__u64 *words[] = { &attr->config,      &attr->sample_period,	  &attr->sample_type,
			   &attr->read_format, &attr->branch_sample_type, &attr->sample_regs_user };
	uint8_t *flags = (uint8_t *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(attr->read_format);

	attr->type = __builtin_bswap32(attr->type);
	for (size_t i = 0; i < LP_COUNT(words); i++)
		*words[i] = __builtin_bswap64(*words[i]);
	/* Bit-fields keep their byte, but fill it from the other end. */
	for (size_t i = 0; i < sizeof(uint64_t); i++)
		flags[i] = reverse_bits(flags[i]);
}

struct lp_error *lp_header_add_event(struct lp_capture_header *header, struct lp_bytes attr, struct lp_bytes ids)
{
	struct lp_words words = { ids.data, ids.size / sizeof(uint64_t), header->swap };

	if (attr.size < PERF_ATTR_SIZE_VER0)
		return lp_error_new(LP_CORRUPT, "an event's description is too short");
	if (header->events.count == LP_MAX_CAPTURE_EVENTS)
		return lp_error_new(LP_LIMIT, "there are more than %d events", LP_MAX_CAPTURE_EVENTS);
	uint64_t *copies = LP_ARENA_ARRAY(&header->arena, uint64_t, words.count);
	struct lp_capture_event *event = LP_PUSH(&header->events, { .ids = copies, .id_count = words.count });

	for (size_t i = 0; i < words.count; i++)
		copies[i] = lp_word(words, i);
	memcpy(&event->attr, attr.data, LP_MIN(attr.size, sizeof(event->attr)));
	if (header->swap)
		swap_attr(&event->attr);
	return NULL;
}

const char *lp_attr_name(const struct perf_event_attr *attr, struct lp_arena *arena)
{
	static const char *const hardware[] = {
		"cycles",	 "instructions", "cache-references",	    "cache-misses",	      "branches",
		"branch-misses", "bus-cycles",	 "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",
	};

	if (attr->type == PERF_TYPE_HARDWARE && attr->config < LP_COUNT(hardware))
		return hardware[attr->config];
	if (attr->type == PERF_TYPE_SOFTWARE && attr->config < LP_COUNT(software))
		return software[attr->config];
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return lp_arena_format(arena, "tracepoint:%llu", attr->config);
	return lp_arena_format(arena, "type-%u/config-0x%llx", attr->type, attr->config);
}
