/* Finishes a file whose writer could not. */
#include "format.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The size of the whole records among the first bytes of the data. */
static uint64_t size_of_records(const uint8_t *data, uint64_t size)
{
	struct lp_cursor records = { .rest = { data, size } };
	struct lp_record record;

	/* The writer may have died after the table of features, whose first entry is no record: its size reads as 0. */
	while (lp_record_next(&records, &record))
		;
	return size - records.rest.size;
}

static bool is_unfinished(struct lp_bytes whole, const struct lp_file_header *file)
{
	return file->magic == LP_PERF_MAGIC && file->size == sizeof(*file) && !file->data.size &&
	       lp_early_feature_table(whole, file).size;
}

static struct lp_error *cut_and_finish(int fd, struct lp_bytes whole, struct lp_file_header *file, uint64_t room)
{
	uint64_t size = whole.size - file->data.offset;

	file->data.size = size_of_records(whole.data + file->data.offset, size - LP_MIN(room, size));
	LP_TRY(lp_file_finish(fd, file, lp_early_feature_table(whole, file).data));
	if (ftruncate(fd, (off_t)(file->data.offset + file->data.size + lp_feature_table_size(file))) < 0)
		return lp_error_system(errno, "cannot finish the capture");
	return NULL;
}

struct lp_error *lp_capture_salvage(int fd)
{
	struct lp_file_header file;
	struct stat status;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || pread(fd, &file, sizeof(file), 0) != sizeof(file))
		return NULL;
	void *mapped = mmap(NULL, status.st_size, PROT_READ, MAP_SHARED, fd, 0);
	struct lp_bytes whole = { mapped, status.st_size };
	struct lp_error *err = NULL;

	if (mapped == MAP_FAILED)
		return lp_error_system(errno, "cannot read the capture back");
	if (is_unfinished(whole, &file)) {
		/* On a full disk, the last few records give way to the table. */
		bool can_grow = pwrite(fd, lp_early_feature_table(whole, &file).data, lp_feature_table_size(&file),
				       status.st_size) == (ssize_t)lp_feature_table_size(&file);

		err = cut_and_finish(fd, whole, &file, can_grow ? 0 : lp_feature_table_size(&file));
	}
	munmap(mapped, status.st_size);
	return err;
}
