/* The parts of perf.data around the records, which the reader and the writer share. */
#pragma once

#include "internal/base/notice.h"
#include "internal/tracefs/records.h"

#define LP_PERF_MAGIC 0x32454c4946524550ULL /* "PERFILE2" from a little-endian writer */

/* Ends what precedes the records in a file of ours, right after an early copy of the table of features. */
#define LP_EARLY_TABLE_MARK "lpearly1"

enum {
	LP_MARK_SIZE = 8,
	LP_PIPE_HEADER_SIZE = 16,
	LP_WRITTEN_ATTR_SIZE = 128, /* perf 6.1 refuses any larger */
	LP_FEATURE_BITS = 256,
	LP_MAX_CAPTURE_EVENTS = 1 << 16,
	LP_FIRST_IMPOSSIBLE_RECORD = 1 << 16, /* simpleperf numbers its own types from 32768 */
};

struct lp_file_extent {
	uint64_t offset, size;
};

struct lp_file_header {
	uint64_t magic, size, attr_entry_size;
	struct lp_file_extent attrs, data, event_types;
	uint64_t features[LP_FEATURE_BITS / 64];
};

enum lp_feature {
	LP_FEATURE_TRACING_DATA = 1,
	LP_FEATURE_BUILD_IDS = 2,
	LP_FEATURE_HOST = 3,
	LP_FEATURE_RELEASE = 4,
	LP_FEATURE_ARCH = 6,
	LP_FEATURE_CPU_COUNT = 7,
	LP_FEATURE_COMMAND_LINE = 11,
	LP_FEATURE_EVENTS = 12,
	LP_FEATURE_BRANCH_STACK = 15,
	LP_FEATURE_DIRECTORY = 24,
	LP_FEATURE_CLOCK = 29,
};

static inline size_t lp_feature_table_size(const struct lp_file_header *file)
{
	size_t count = 0;

	for (size_t i = 0; i < LP_COUNT(file->features); i++)
		count += __builtin_popcountll(file->features[i]);
	return count * sizeof(struct lp_file_extent);
}

static inline void lp_write_u32(struct lp_text *out, uint32_t number)
{
	lp_text_bytes(out, &number, sizeof(number));
}

static inline void lp_write_u64(struct lp_text *out, uint64_t number)
{
	lp_text_bytes(out, &number, sizeof(number));
}

static inline void lp_write_padding(struct lp_text *out)
{
	lp_text_repeat(out, 0, -out->size % 8);
}

/* Begins a record at a multiple of 8 bytes. Closing it pads it and sets its size; one that is too long is removed. */
size_t lp_record_open(struct lp_text *out, uint32_t type, uint16_t misc);
void lp_record_close(struct lp_text *out, size_t start);

/* Takes a record like lp_record_next(), and the bytes that follow some kinds of record without being counted in it. */
bool lp_record_next_with_tail(struct lp_cursor *records, struct lp_record *record, struct lp_bytes *tail);

/* attr.c */
void lp_attr_write(struct lp_text *out, const struct perf_event_attr *attr);
struct lp_error *lp_header_add_event(struct lp_capture_header *header, struct lp_bytes attr, struct lp_bytes ids);
const char *lp_attr_name(const struct perf_event_attr *attr, struct lp_arena *arena);

/* features.c. Writing is false, and adds nothing, where the header has nothing to say; reading, on damage. */
bool lp_feature_write(struct lp_text *out, enum lp_feature feature, const struct lp_capture_header *header);
bool lp_feature_read(struct lp_bytes body, uint64_t feature, struct lp_capture_header *header);
void lp_build_id_write(struct lp_text *out, const struct lp_capture_file_id *file);

/* tracing_data.c */
bool lp_tracing_data_write(struct lp_text *out, const struct lp_capture_header *header);
void lp_tracing_data_read(struct lp_cursor *body, struct lp_capture_header *header);

/* sections.c */
void lp_sections_write(struct lp_text *out, const struct lp_capture_header *header);

/* Adds an EVENT_TYPE record to the section that is being gathered, and a finished section to the header. */
struct lp_error *lp_section_read(struct lp_cursor body, struct lp_text *gathered, struct lp_capture_header *header);

/* file_header.c. Reads a file's events and features, and finds its records. */
struct lp_file_contents {
	struct lp_bytes records;
	bool is_directory, is_unfinished, is_cut;
	uint64_t damaged_feature_offset; /* 0 if they are all sound */
};

struct lp_error *lp_capture_check_magic(struct lp_bytes start);
struct lp_error *lp_file_header_read(struct lp_bytes whole, struct lp_capture_header *header,
				     struct lp_file_contents *contents);

/* The early copy of the table of features; empty if the file is not ours. */
struct lp_bytes lp_early_feature_table(struct lp_bytes whole, const struct lp_file_header *file);

/* writer.c. Puts the table of features after the data, then the header, which gives the data's size. */
struct lp_error *lp_file_finish(int fd, const struct lp_file_header *file, const void *table);
