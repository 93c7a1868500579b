/* The feature sections that say where and how a capture was made. */
#include "format.h"

#include <time.h>

enum { BUILD_ID_ROOM = 20, MISC_BUILD_ID_HAS_SIZE = 1 << 15, CLOCK_VERSION = 1 };

static bool write_string(struct lp_text *out, const char *string)
{
	if (!string)
		return false;
	size_t length = strlen(string), padded = (length + 8) & ~(size_t)7;

	lp_write_u32(out, padded);
	lp_text_add(out, string);
	lp_text_repeat(out, 0, padded - length);
	return true;
}

static const char *read_string(struct lp_cursor *body, struct lp_capture_header *header)
{
	struct lp_bytes bytes = lp_read_bytes(body, lp_read_u32(body));
	const char *text = (const char *)bytes.data;

	return bytes.size ? lp_arena_strndup(&header->arena, text, strnlen(text, bytes.size)) : NULL;
}

void lp_build_id_write(struct lp_text *out, const struct lp_capture_file_id *file)
{
	uint8_t id[BUILD_ID_ROOM + 4] = { [BUILD_ID_ROOM] = file->build_id.size };

	if (file->build_id.size > BUILD_ID_ROOM)
		return;
	size_t start = lp_record_open(out, LP_RECORD_BUILD_ID, file->cpu_mode | MISC_BUILD_ID_HAS_SIZE);

	memcpy(id, file->build_id.bytes, file->build_id.size);
	lp_write_u32(out, -1);
	lp_text_bytes(out, id, sizeof(id));
	lp_write_string(out, file->path);
	lp_record_close(out, start);
}

/* Older perf gives no size, and pads a shorter id with zeros. */
static uint8_t unpadded_size(const uint8_t *id)
{
	uint8_t size = BUILD_ID_ROOM;

	while (size && memcmp(id + size - 4, "\0\0\0", 4) == 0)
		size -= 4;
	return size;
}

static void read_build_ids(struct lp_cursor *body, struct lp_capture_header *header)
{
	struct lp_record record;

	while (lp_record_next(body, &record)) {
		struct lp_cursor entry = { .rest = record.bytes };
		struct lp_capture_file_id file = { .cpu_mode = record.misc & PERF_RECORD_MISC_CPUMODE_MASK };

		lp_read_bytes(&entry, sizeof(struct perf_event_header) + sizeof(int32_t));
		lp_read_into(&entry, file.build_id.bytes, BUILD_ID_ROOM);
		uint8_t size = lp_read_u8(&entry);

		lp_read_bytes(&entry, 3);
		file.path = lp_arena_strdup(&header->arena, lp_read_string(&entry));
		file.build_id.size = record.misc & MISC_BUILD_ID_HAS_SIZE ? LP_MIN(size, BUILD_ID_ROOM)
									  : unpadded_size(file.build_id.bytes);
		if (!entry.overrun)
			LP_PUSH(&header->build_ids, file);
	}
}

static void write_events(struct lp_text *out, const struct lp_capture_header *header)
{
	lp_write_u32(out, header->events.count);
	lp_write_u32(out, LP_WRITTEN_ATTR_SIZE);
	LP_EACH(event, &header->events) {
		lp_attr_write(out, &event->attr);
		lp_write_u32(out, event->id_count);
		write_string(out, event->name ?: "");
		lp_text_bytes(out, event->ids, event->id_count * sizeof(*event->ids));
	}
}

/* The list is in the order of the attrs, so only its names are news. */
static void read_events(struct lp_cursor *body, struct lp_capture_header *header)
{
	uint32_t count = lp_read_u32(body), attr_size = lp_read_u32(body);

	for (size_t i = 0; i < LP_MIN(count, header->events.count) && !body->overrun; i++) {
		lp_read_bytes(body, attr_size);
		uint64_t id_count = lp_read_u32(body);
		const char *name = read_string(body, header);

		lp_read_bytes(body, id_count * sizeof(uint64_t));
		if (name && name[0] && !body->overrun)
			header->events.items[i].name = name;
	}
}

static void read_command_line(struct lp_cursor *body, struct lp_capture_header *header)
{
	header->command_line.count = 0;
	for (uint32_t left = lp_read_u32(body); left && !body->overrun; left--)
		LP_PUSH(&header->command_line, read_string(body, header) ?: "");
}

bool lp_feature_write(struct lp_text *out, enum lp_feature feature, const struct lp_capture_header *header)
{
	switch (feature) {
	case LP_FEATURE_TRACING_DATA:
		return lp_tracing_data_write(out, header);
	case LP_FEATURE_BUILD_IDS:
		LP_EACH(file, &header->build_ids)
			lp_build_id_write(out, file);
		return header->build_ids.count;
	case LP_FEATURE_HOST:
		return write_string(out, header->host);
	case LP_FEATURE_RELEASE:
		return write_string(out, header->release);
	case LP_FEATURE_ARCH:
		return write_string(out, header->arch);
	case LP_FEATURE_CPU_COUNT:
		if (!header->cpu_count)
			return false;
		lp_write_u32(out, header->cpu_count); /* those that exist, then those online */
		lp_write_u32(out, header->cpu_count);
		return true;
	case LP_FEATURE_COMMAND_LINE:
		if (header->command_line.count)
			lp_write_u32(out, header->command_line.count);
		LP_EACH(word, &header->command_line)
			write_string(out, *word);
		return header->command_line.count;
	case LP_FEATURE_EVENTS:
		write_events(out, header);
		return true;
	case LP_FEATURE_BRANCH_STACK:
		return LP_ANY(event, &header->events, event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
	case LP_FEATURE_CLOCK:
		if (!header->wall_time)
			return false;
		lp_write_u32(out, CLOCK_VERSION);
		lp_write_u32(out, CLOCK_MONOTONIC);
		lp_write_u64(out, header->wall_time);
		lp_write_u64(out, header->own_time);
		return true;
	default:
		return false;
	}
}

bool lp_feature_read(struct lp_bytes bytes, uint64_t feature, struct lp_capture_header *header)
{
	struct lp_cursor body = { .rest = bytes, .swap = header->swap };

	switch (feature) {
	case LP_FEATURE_TRACING_DATA:
		lp_tracing_data_read(&body, header);
		break;
	case LP_FEATURE_BUILD_IDS:
		read_build_ids(&body, header);
		break;
	case LP_FEATURE_HOST:
		header->host = read_string(&body, header);
		break;
	case LP_FEATURE_RELEASE:
		header->release = read_string(&body, header);
		break;
	case LP_FEATURE_ARCH:
		header->arch = read_string(&body, header);
		break;
	case LP_FEATURE_CPU_COUNT:
		header->cpu_count = lp_read_u32(&body);
		break;
	case LP_FEATURE_COMMAND_LINE:
		read_command_line(&body, header);
		break;
	case LP_FEATURE_EVENTS:
		read_events(&body, header);
		break;
	case LP_FEATURE_CLOCK:
		if (lp_read_u32(&body) != CLOCK_VERSION)
			break;
		lp_read_u32(&body); /* which clock the records have */
		header->wall_time = lp_read_u64(&body);
		header->own_time = lp_read_u64(&body);
		break;
	default:
		break;
	}
	return !body.overrun;
}
