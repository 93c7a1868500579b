/* Reads what stands around a file's records: its events and its features. */
#include "format.h"

static bool slice(struct lp_bytes whole, struct lp_file_extent extent, struct lp_bytes *part)
{
	if (extent.offset > whole.size || extent.size > whole.size - extent.offset)
		return false;
	*part = (struct lp_bytes){ whole.data + extent.offset, extent.size };
	return true;
}

static struct lp_file_extent read_extent(struct lp_cursor *cursor)
{
	uint64_t offset = lp_read_u64(cursor);

	return (struct lp_file_extent){ offset, lp_read_u64(cursor) };
}

struct lp_bytes lp_early_feature_table(struct lp_bytes whole, const struct lp_file_header *file)
{
	size_t size = lp_feature_table_size(file);
	struct lp_bytes found;

	if (!slice(whole, (struct lp_file_extent){ file->data.offset - LP_MARK_SIZE - size, size + LP_MARK_SIZE },
		   &found) ||
	    memcmp(found.data + size, LP_EARLY_TABLE_MARK, LP_MARK_SIZE) != 0)
		return (struct lp_bytes){ 0 };
	return (struct lp_bytes){ found.data, size };
}

static bool has_feature(const struct lp_file_header *file, unsigned int feature)
{
	return file->features[feature / 64] >> feature % 64 & 1;
}

static void read_feature_bits(struct lp_cursor *cursor, struct lp_file_header *file)
{
	for (size_t i = 0; i < LP_COUNT(file->features); i++)
		file->features[i] = lp_read_u64(cursor);

	/* The bits are in longs, so a 32-bit big-endian writer has their halves crossed. Some low bit is set. */
	if (cursor->swap && !(uint32_t)file->features[0])
		for (size_t i = 0; i < LP_COUNT(file->features); i++)
			file->features[i] = file->features[i] << 32 | file->features[i] >> 32;
}

static struct lp_error *read_events(struct lp_bytes whole, const struct lp_file_header *file,
				    struct lp_capture_header *header)
{
	struct lp_cursor entries = { .swap = header->swap };
	size_t id_bytes = 0;

	if (file->attr_entry_size < sizeof(struct lp_file_extent) || !slice(whole, file->attrs, &entries.rest))
		return lp_error_new(LP_CORRUPT, "its list of events, at offset %ju, is damaged or cut short",
				    (uintmax_t)file->attrs.offset);
	while (entries.rest.size >= file->attr_entry_size) {
		struct lp_bytes attr = lp_read_bytes(&entries, file->attr_entry_size - sizeof(struct lp_file_extent)),
				ids;

		if (!slice(whole, read_extent(&entries), &ids) || (id_bytes += ids.size) > whole.size)
			return lp_error_new(LP_CORRUPT, "the event at offset %td is damaged", attr.data - whole.data);
		LP_TRY(lp_header_add_event(header, attr, ids));
	}
	return NULL;
}

static void read_features(struct lp_bytes whole, const struct lp_file_header *file, struct lp_bytes table_bytes,
			  struct lp_capture_header *header, struct lp_file_contents *contents)
{
	struct lp_cursor table = { .rest = table_bytes, .swap = header->swap };

	for (unsigned int feature = 0; feature < LP_FEATURE_BITS && table.rest.size; feature++) {
		if (!has_feature(file, feature))
			continue;
		uint64_t entry_offset = table.rest.data - whole.data;
		struct lp_file_extent extent = read_extent(&table);
		struct lp_bytes body;

		if (!slice(whole, extent, &body))
			contents->damaged_feature_offset = contents->damaged_feature_offset ?: entry_offset;
		else if (!lp_feature_read(body, feature, header))
			contents->damaged_feature_offset = contents->damaged_feature_offset ?: extent.offset;
	}
}

static void find_records_and_features(struct lp_bytes whole, const struct lp_file_header *file,
				      struct lp_capture_header *header, struct lp_file_contents *contents)
{
	struct lp_file_extent late_table = { file->data.offset + file->data.size, lp_feature_table_size(file) };
	struct lp_bytes table = lp_early_feature_table(whole, file);

	contents->is_directory = has_feature(file, LP_FEATURE_DIRECTORY);
	contents->is_unfinished = !file->data.size;
	if (contents->is_unfinished || !slice(whole, file->data, &contents->records)) {
		size_t start = LP_MIN(file->data.offset, whole.size);

		contents->records = (struct lp_bytes){ whole.data + start, whole.size - start };
		contents->is_cut = !contents->is_unfinished;
	} else if (!slice(whole, late_table, &table)) {
		contents->is_cut = true;
	}
	read_features(whole, file, table, header, contents);
}

struct lp_error *lp_capture_check_magic(struct lp_bytes start)
{
	struct lp_cursor cursor = { .rest = start };
	uint64_t magic = lp_read_u64(&cursor);

	if (magic == LP_PERF_MAGIC || magic == __builtin_bswap64(LP_PERF_MAGIC))
		return NULL;
	return lp_error_hint(lp_error_new(LP_CORRUPT, start.size ? "it is not a perf.data file" : "it is empty"),
			     "'lineprobe record' and 'perf record' write captures");
}

struct lp_error *lp_file_header_read(struct lp_bytes whole, struct lp_capture_header *header,
				     struct lp_file_contents *contents)
{
	struct lp_cursor cursor = { .rest = whole };
	struct lp_file_header file = { .magic = lp_read_u64(&cursor) };

	LP_TRY(lp_capture_check_magic(whole));
	header->swap = cursor.swap = file.magic != LP_PERF_MAGIC;
	file.size = lp_read_u64(&cursor);
	if (file.size == LP_PIPE_HEADER_SIZE) {
		contents->records = cursor.rest;
		return NULL;
	}
	file.attr_entry_size = lp_read_u64(&cursor);
	file.attrs = read_extent(&cursor);
	file.data = read_extent(&cursor);
	file.event_types = read_extent(&cursor);
	if (file.size >= sizeof(file))
		read_feature_bits(&cursor, &file);
	if (cursor.overrun)
		return lp_error_new(LP_CORRUPT, "it ends at offset %zu, within its header", whole.size);
	LP_TRY(read_events(whole, &file, header));
	find_records_and_features(whole, &file, header, contents);
	return NULL;
}
