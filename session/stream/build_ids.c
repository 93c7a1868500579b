/* Rewrites MMAP2 records, so that a reader can still tell when a file has been rebuilt. */
#include "sinks.h"

#include "internal/base/map.h"
#include "internal/dwarf/binary.h"
#include "internal/tracefs/records.h"

#include <sys/stat.h>

struct mmap2_record {
	struct perf_event_header header;
	struct lp_mmap2_fields fields;
	char path[];
};

struct known_file {
	struct lp_build_id build_id;
	struct timespec modified;
};

struct build_id_sink {
	struct lp_sink sink;
	struct lp_map files; /* of struct known_file, by device and inode */
	struct lp_text rewritten;
};

struct lp_build_id lp_build_id_of_file(const char *path)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	LP_SCOPED(lp_error) *not_elf = lp_binary_open(path, &(struct lp_binary_options){ .name = path }, &binary);

	return not_elf ? (struct lp_build_id){ 0 } : *lp_binary_build_id(binary);
}

static const struct lp_build_id *build_id_at(struct build_id_sink *it, const char *path, uint64_t inode)
{
	struct stat status;

	if (stat(path, &status) < 0 || status.st_ino != inode)
		return NULL;
	uint64_t key[] = { status.st_dev, status.st_ino };
	struct known_file *file = lp_map_insert(&it->files, key, sizeof(key), NULL);

	if (memcmp(&file->modified, &status.st_ctim, sizeof(file->modified)) != 0)
		*file = (struct known_file){ lp_build_id_of_file(path), status.st_ctim };
	return file->build_id.size ? &file->build_id : NULL;
}

static const struct lp_build_id *missing_build_id(struct build_id_sink *it, const struct lp_record *record)
{
	if (record->type != PERF_RECORD_MMAP2 ||
	    record->misc & (PERF_RECORD_MISC_MMAP_BUILD_ID | PERF_RECORD_MISC_MMAP_DATA))
		return NULL;
	const struct mmap2_record *mapping = (const struct mmap2_record *)record->bytes.data;
	LP_SCOPED_FREE char *as_it_sees_it = lp_format("/proc/%d/root%s", mapping->fields.pid, mapping->path);

	return build_id_at(it, as_it_sees_it, mapping->fields.file.inode)
		       ?: build_id_at(it, mapping->path, mapping->fields.file.inode);
}

static struct lp_error *write_rewritten(struct build_id_sink *it, const struct lp_record *record,
					const struct lp_build_id *build_id)
{
	lp_text_bytes(&it->rewritten, record->bytes.data, record->bytes.size);
	struct mmap2_record *mapping = (struct mmap2_record *)it->rewritten.data;

	lp_mmap2_set_build_id(&mapping->fields, &mapping->header.misc, build_id);
	return lp_sink_flush(it->sink.next, &it->rewritten);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct build_id_sink *it = (struct build_id_sink *)sink;
	struct lp_cursor cursor = { .rest = records };
	const uint8_t *unwritten = records.data;

	for (struct lp_record record; lp_record_next(&cursor, &record);) {
		const struct lp_build_id *build_id = missing_build_id(it, &record);

		if (!build_id)
			continue;
		LP_TRY(lp_sink_write(sink->next, lp_bytes_between(unwritten, record.bytes.data)));
		LP_TRY(write_rewritten(it, &record, build_id));
		unwritten = cursor.rest.data;
	}
	return lp_sink_write(sink->next, lp_bytes_between(unwritten, records.data + records.size));
}

static void release(struct lp_sink *sink)
{
	struct build_id_sink *it = (struct build_id_sink *)sink;

	lp_map_release(&it->files);
	lp_text_release(&it->rewritten);
}

struct lp_sink *lp_build_id_sink_new(struct lp_sink *next)
{
	struct build_id_sink *it = LP_NEW(struct build_id_sink);

	it->sink = (struct lp_sink){ .write = write_records, .release = release, .next = next };
	it->files = LP_MAP_OF(struct known_file);
	return &it->sink;
}
