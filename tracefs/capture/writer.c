/*
 * Writes perf.data. Everything but the records is written first, the features included, so that a file is readable
 * from its first moment, and finishing it takes only a copy of the table of features and the size of the data.
 */
#include "format.h"

#include "internal/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_SIZE = 1 << 16 };

struct capture_writer {
	struct lp_sink sink;
	int fd;
	bool is_pipe, has_begun, has_failed, round_has_records;
	struct lp_file_header file;
	struct lp_text table;  /* of features */
	struct lp_text buffer; /* gathers small writes until the end of the round */
};

static void write_attrs(struct lp_text *out, const struct lp_capture_header *header, struct lp_file_header *file)
{
	uint64_t ids_offset = out->size;

	LP_EACH(event, &header->events)
		lp_text_bytes(out, event->ids, event->id_count * sizeof(*event->ids));
	file->attr_entry_size = LP_WRITTEN_ATTR_SIZE + sizeof(struct lp_file_extent);
	file->attrs = (struct lp_file_extent){ out->size, header->events.count * file->attr_entry_size };
	LP_EACH(event, &header->events) {
		struct lp_file_extent ids = { ids_offset, event->id_count * sizeof(*event->ids) };

		lp_attr_write(out, &event->attr);
		lp_text_bytes(out, &ids, sizeof(ids));
		ids_offset += ids.size;
	}
}

static void write_file_start(struct capture_writer *writer, struct lp_text *out, const struct lp_capture_header *header)
{
	struct lp_file_header *file = &writer->file;

	*file = (struct lp_file_header){ .magic = LP_PERF_MAGIC, .size = sizeof(*file) };
	lp_text_repeat(out, 0, sizeof(*file));
	write_attrs(out, header, file);
	for (enum lp_feature feature = LP_FEATURE_TRACING_DATA; feature <= LP_FEATURE_CLOCK; feature++) {
		size_t start = out->size;

		if (!lp_feature_write(out, feature, header))
			continue;
		file->features[0] |= 1ULL << feature;
		lp_text_bytes(&writer->table, &(struct lp_file_extent){ start, out->size - start },
			      sizeof(struct lp_file_extent));
		lp_write_padding(out);
	}
	lp_text_bytes(out, writer->table.data, writer->table.size);
	lp_text_add(out, LP_EARLY_TABLE_MARK);
	file->data.offset = out->size;
	memcpy(out->data, file, sizeof(*file));
}

static void write_piped_tracing_data(struct lp_text *out, const struct lp_capture_header *header)
{
	LP_SCOPED(lp_text) data = { 0 };

	if (!lp_tracing_data_write(&data, header))
		return;
	size_t start = lp_record_open(out, LP_RECORD_TRACING_DATA, 0);

	lp_write_padding(&data);
	lp_write_u32(out, data.size);
	lp_record_close(out, start);
	lp_text_bytes(out, data.data, data.size);
}

/* A feature that is too long for a record is left out: tracepoints, which come in numbers, have their formats. */
static void write_pipe_start(struct lp_text *out, const struct lp_capture_header *header)
{
	lp_write_u64(out, LP_PERF_MAGIC);
	lp_write_u64(out, LP_PIPE_HEADER_SIZE);
	LP_EACH(event, &header->events) {
		size_t start = lp_record_open(out, LP_RECORD_ATTR, 0);

		lp_attr_write(out, &event->attr);
		lp_text_bytes(out, event->ids, event->id_count * sizeof(*event->ids));
		lp_record_close(out, start);
	}
	for (enum lp_feature feature = LP_FEATURE_HOST; feature <= LP_FEATURE_CLOCK; feature++) {
		size_t start = lp_record_open(out, LP_RECORD_FEATURE, 0);

		lp_write_u64(out, feature);
		if (lp_feature_write(out, feature, header))
			lp_record_close(out, start);
		else
			out->size = start;
	}
	write_piped_tracing_data(out, header);
	LP_EACH(file, &header->build_ids)
		lp_build_id_write(out, file);
}

/* In a pipe, an event and all its ids, one for each thread on each CPU, have to fit in one record. */
static struct lp_error *check_fits_pipe(const struct lp_capture_header *header)
{
	const size_t limit = (UINT16_MAX - sizeof(struct perf_event_header) - LP_WRITTEN_ATTR_SIZE) / sizeof(uint64_t);

	LP_EACH(event, &header->events)
		if (event->id_count > limit)
			return lp_error_hint(
				lp_error_new(
					LP_LIMIT,
					"a capture in a pipe can describe %zu pairs of a thread and a CPU, not %zu",
					limit, event->id_count),
				"write it to a file, with -o FILE");
	return NULL;
}

static struct lp_error *put(struct capture_writer *writer, const void *bytes, size_t size)
{
	struct lp_error *err = lp_file_write(writer->fd, bytes, size);

	writer->has_failed |= err != NULL;
	writer->file.data.size += size;
	return err;
}

static struct lp_error *flush(struct capture_writer *writer)
{
	size_t size = writer->buffer.size;

	writer->buffer.size = 0;
	return put(writer, writer->buffer.data, size);
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct capture_writer *writer = (struct capture_writer *)sink;
	struct stat status;

	if (header->swap)
		return lp_error_new(LP_UNSUPPORTED, "cannot write a capture in the other byte order");
	writer->is_pipe = fstat(writer->fd, &status) < 0 || !S_ISREG(status.st_mode) ||
			  fcntl(writer->fd, F_GETFL) & O_APPEND || lseek(writer->fd, 0, SEEK_CUR) != 0;
	if (writer->is_pipe) {
		LP_TRY(check_fits_pipe(header));
		write_pipe_start(&writer->buffer, header);
	} else {
		write_file_start(writer, &writer->buffer, header);
	}
	LP_TRY(lp_text_flush(&writer->buffer, writer->fd));
	writer->has_begun = writer->round_has_records = true;
	lp_sections_write(&writer->buffer, header);
	return flush(writer);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct capture_writer *writer = (struct capture_writer *)sink;

	writer->round_has_records = true;
	if (writer->buffer.size + records.size > BUFFER_SIZE)
		LP_TRY(flush(writer));
	if (records.size > BUFFER_SIZE / 2 && !writer->buffer.size)
		return put(writer, records.data, records.size);
	lp_text_bytes(&writer->buffer, records.data, records.size);
	return NULL;
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct capture_writer *writer = (struct capture_writer *)sink;

	if (!writer->round_has_records)
		return NULL;
	writer->round_has_records = false;
	lp_record_close(&writer->buffer, lp_record_open(&writer->buffer, LP_RECORD_FINISHED_ROUND, 0));
	return flush(writer);
}

static struct lp_error *write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
	ssize_t written = TEMP_FAILURE_RETRY(pwrite(fd, bytes, size, (off_t)offset));

	return (size_t)written == size ? NULL
				       : lp_error_system(written < 0 ? errno : ENOSPC, "cannot finish the capture");
}

struct lp_error *lp_file_finish(int fd, const struct lp_file_header *file, const void *table)
{
	LP_TRY(write_at(fd, table, lp_feature_table_size(file), file->data.offset + file->data.size));
	return write_at(fd, file, sizeof(*file), 0);
}

/* After a failed write the file may end within a record, which is for lp_capture_salvage() to mend. */
static struct lp_error *end(struct lp_sink *sink)
{
	struct capture_writer *writer = (struct capture_writer *)sink;

	if (!writer->has_begun || writer->has_failed)
		return NULL;
	LP_TRY(end_round(sink));
	return writer->is_pipe ? NULL : lp_file_finish(writer->fd, &writer->file, writer->table.data);
}

static void release(struct lp_sink *sink)
{
	struct capture_writer *writer = (struct capture_writer *)sink;

	lp_text_release(&writer->table);
	lp_text_release(&writer->buffer);
}

struct lp_sink *lp_capture_writer_new(int fd)
{
	struct capture_writer *writer = LP_NEW(struct capture_writer);

	writer->sink = (struct lp_sink){ begin, write_records, end_round, end, release, NULL };
	writer->fd = fd;
	return &writer->sink;
}
