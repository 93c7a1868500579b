/* A capture's bytes, mapped from files, so that the heap does not grow with the hits. */
#include "storage.h"

#include "internal/base/file.h"
#include "internal/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum {
	BLOCK_SIZE = 1 << 18,
	/* Stack dumps shrink some hundredfold. Far past that, the file was made to fill the disk. */
	MAX_INFLATION = 2000,
	INFLATION_ALLOWANCE = 16 << 20,
};

static struct lp_error *map_fd(struct lp_capture *capture, int fd, struct lp_bytes *bytes)
{
	struct stat status;

	*bytes = (struct lp_bytes){ 0 };
	if (fstat(fd, &status) < 0)
		return lp_error_system(errno, "cannot read it");
	if (!status.st_size)
		return NULL;
	void *mapped = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (mapped == MAP_FAILED)
		return lp_error_system(errno, "cannot map it");
	*bytes = *LP_PUSH(&capture->mapped, { mapped, status.st_size });
	return NULL;
}

static struct lp_error *open_temporary(int *fd)
{
	const char *folder = lp_temporary_folder();

	*fd = lp_temporary_file();
	if (*fd < 0)
		return lp_error_hint(lp_error_system(errno, "cannot make a temporary file in %s", folder),
				     "set TMPDIR to a folder with room for the capture");
	return NULL;
}

static struct lp_error *spool(struct lp_capture *capture, int input, struct lp_bytes *bytes)
{
	LP_SCOPED_FREE uint8_t *block = lp_alloc(1, BLOCK_SIZE);
	LP_SCOPED_FD int copy = -1;
	size_t held = 0;
	ssize_t got;

	LP_TRY(open_temporary(&copy));
	for (bool is_checked = false; (got = TEMP_FAILURE_RETRY(read(input, block + held, BLOCK_SIZE - held))) > 0;) {
		held += got;
		if (!is_checked && held < sizeof(uint64_t))
			continue;
		if (!is_checked)
			LP_TRY(lp_capture_check_magic((struct lp_bytes){ block, held }));
		LP_TRY(lp_file_write(copy, block, held));
		is_checked = true;
		held = 0;
	}
	return got < 0 ? lp_error_system(errno, "cannot read it") : map_fd(capture, copy, bytes);
}

struct lp_error *lp_storage_map(struct lp_capture *capture, const char *path, struct lp_bytes *bytes)
{
	LP_SCOPED_FD int fd = -1;

	LP_TRY(lp_file_open(path, &fd));
	return lp_error_prefix(map_fd(capture, fd, bytes), "%s", path);
}

struct lp_error *lp_storage_map_input(struct lp_capture *capture, const char *path, struct lp_bytes *bytes)
{
	struct stat status;

	if (strcmp(path, "-") == 0) {
		if (isatty(STDIN_FILENO))
			return lp_error_new(LP_USAGE, "standard input is a terminal, not a capture");
		return lp_error_prefix(spool(capture, STDIN_FILENO, bytes), "standard input");
	}
	if (stat(path, &status) < 0 || !S_ISFIFO(status.st_mode))
		return lp_storage_map(capture, path, bytes);
	LP_SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? lp_error_system(errno, "cannot open %s", path)
		      : lp_error_prefix(spool(capture, fd, bytes), "%s", path);
}

/* The payloads of all compressed records form one stream, and the records inside may straddle them. */
struct inflater {
	ZSTD_DStream *stream;
	struct lp_text pending; /* inflated, but not yet a whole record */
	struct lp_text whole;	/* records on their way to the file */
	uint64_t allowance;
	bool swap, is_damaged;
	int fd;
};

static void inflater_release(struct inflater *inflater)
{
	ZSTD_freeDStream(inflater->stream);
	lp_text_release(&inflater->pending);
	lp_text_release(&inflater->whole);
	lp_close_if_open(inflater->fd);
}
LP_DEFINE_SCOPED_VALUE(inflater)

static struct lp_error *emit(struct inflater *inflater, const void *records, size_t size)
{
	lp_text_bytes(&inflater->whole, records, size);
	return inflater->whole.size < BLOCK_SIZE ? NULL : lp_text_flush(&inflater->whole, inflater->fd);
}

static struct lp_error *emit_whole_records(struct inflater *inflater)
{
	struct lp_text *pending = &inflater->pending;
	struct lp_cursor records = { .rest = { (uint8_t *)pending->data, pending->size }, .swap = inflater->swap };
	struct lp_record record;

	while (lp_record_next(&records, &record))
		;
	LP_TRY(emit(inflater, pending->data, pending->size - records.rest.size));
	memmove(pending->data, records.rest.data, records.rest.size);
	pending->size = records.rest.size;
	inflater->is_damaged |= pending->size > UINT16_MAX;
	return NULL;
}

static struct lp_error *inflate_record(struct inflater *inflater, const struct lp_record *record)
{
	struct lp_cursor body = lp_record_body(record, inflater->swap);
	struct lp_bytes payload =
		record->type == LP_RECORD_COMPRESSED2 ? lp_read_bytes(&body, lp_read_u64(&body)) : body.rest;
	ZSTD_inBuffer in = { payload.data, payload.size, 0 };
	ZSTD_outBuffer out;

	inflater->allowance += payload.size * MAX_INFLATION;
	inflater->is_damaged = body.overrun;
	do {
		lp_text_grow(&inflater->pending, BLOCK_SIZE);
		out = (ZSTD_outBuffer){ inflater->pending.data + inflater->pending.size, BLOCK_SIZE, 0 };
		inflater->is_damaged |= ZSTD_isError(ZSTD_decompressStream(inflater->stream, &out, &in));
		if (out.pos > inflater->allowance)
			return lp_error_new(LP_LIMIT, "its records inflate more than %d times", MAX_INFLATION);
		inflater->allowance -= out.pos;
		inflater->pending.size += out.pos;
		LP_TRY(emit_whole_records(inflater));
	} while (!inflater->is_damaged && (in.pos < in.size || out.pos == out.size));
	return NULL;
}

struct lp_error *lp_storage_inflate(struct lp_capture *capture, struct lp_cursor *records, struct lp_bytes *inflated)
{
	LP_SCOPED(inflater) inflater = {
		.stream = ZSTD_createDStream(), .allowance = INFLATION_ALLOWANCE, .swap = records->swap, .fd = -1
	};
	struct lp_cursor ahead = *records;
	struct lp_record record;
	struct lp_bytes tail;

	LP_TRY(open_temporary(&inflater.fd));
	while (lp_record_next_with_tail(&ahead, &record, &tail)) {
		if (record.type == LP_RECORD_COMPRESSED || record.type == LP_RECORD_COMPRESSED2)
			LP_TRY(inflate_record(&inflater, &record));
		else
			LP_TRY(emit(&inflater, record.bytes.data, record.bytes.size + tail.size));
		if (inflater.is_damaged)
			break;
		*records = ahead;
	}
	if (!records->rest.size) /* then only the broken record at the end tells that something is missing */
		LP_TRY(emit(&inflater, inflater.pending.data, inflater.pending.size));
	LP_TRY(lp_text_flush(&inflater.whole, inflater.fd));
	return map_fd(capture, inflater.fd, inflated);
}

void lp_capture_shed_pages(const struct lp_capture *capture)
{
	LP_EACH(mapped, &capture->mapped)
		madvise((void *)mapped->data, mapped->size, MADV_DONTNEED);
}
