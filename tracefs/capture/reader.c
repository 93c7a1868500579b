/* Opens a capture: a file, a pipe, or a directory with a file for each recording thread. */
#include "index.h"
#include "storage.h"

#include "internal/base/string.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/stat.h>

static int is_part(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen("data.");

	return lp_starts_with(entry->d_name, "data.") && number[0] && !number[strspn(number, "0123456789")];
}

static struct lp_error *add_part(struct lp_chunk_index *index, const char *folder, const char *name)
{
	LP_SCOPED_FREE char *path = lp_format("%s/%s", folder, name);
	struct lp_segment segment = { .path = path };

	LP_TRY(lp_storage_map(index->capture, path, &segment.records));
	return lp_error_prefix(lp_chunk_index_add(index, &segment), "%s", path);
}

static struct lp_error *add_parts(struct lp_chunk_index *index, const char *header_path)
{
	LP_SCOPED_FREE char *copy = lp_strdup(header_path);
	LP_SCOPED_FREE struct dirent **entries = NULL;
	const char *folder = dirname(copy);
	int count = scandir(folder, &entries, is_part, versionsort);
	struct lp_error *err = count < 0 ? lp_error_system(errno, "cannot list %s", folder) : NULL;

	for (int i = 0; i < count; i++) {
		err = err ?: add_part(index, folder, entries[i]->d_name);
		free(entries[i]);
	}
	return err;
}

static void report_state(struct lp_capture *capture, const struct lp_file_contents *contents, size_t size,
			 const struct lp_notices *notices)
{
	if (contents->is_unfinished)
		lp_notice(notices, LP_WARNING,
			  "%s is unfinished: its recorder still runs or was killed; it is read up to offset %zu",
			  capture->path, size);
	else if (contents->is_cut)
		lp_notice(notices, LP_WARNING, "%s is cut short at offset %zu; only what precedes that is read",
			  capture->path, size);
	else if (contents->damaged_feature_offset)
		lp_notice(
			notices, LP_WARNING,
			"%s: at offset %ju, the header is damaged or cut short, so names, formats or build ids may be missing",
			capture->path, (uintmax_t)contents->damaged_feature_offset);
	capture->is_damaged = contents->is_unfinished || contents->is_cut || contents->damaged_feature_offset;
}

static struct lp_error *read_file(struct lp_chunk_index *index, struct lp_bytes whole,
				  struct lp_file_contents *contents)
{
	struct lp_capture *capture = index->capture;

	LP_TRY(lp_file_header_read(whole, &capture->header, contents));
	struct lp_segment segment = { .path = capture->path,
				      .records = contents->records,
				      .offset = contents->records.data - whole.data,
				      .may_be_cut = contents->is_unfinished || contents->is_cut };

	capture->parser = lp_parser_new(&capture->header);
	report_state(capture, contents, whole.size, index->notices);
	LP_TRY(lp_chunk_index_add(index, &segment));
	return capture->header.events.count ? NULL : lp_error_new(LP_CORRUPT, "it describes no event");
}

struct lp_error *lp_capture_open(const char *path, const struct lp_notices *notices, struct lp_capture **ret)
{
	LP_SCOPED(lp_capture) *capture = LP_NEW(struct lp_capture);
	LP_SCOPED(lp_text) section = { 0 };
	struct lp_chunk_index index = { capture, notices, .section = &section };
	struct lp_arena *arena = &capture->header.arena;
	struct lp_file_contents contents = { 0 };
	struct lp_bytes whole;
	struct stat status;

	capture->path = strcmp(path, "-") == 0 ? "standard input" : lp_arena_strdup(arena, path);
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
		path = lp_arena_format(arena, "%s/data", path);
		LP_TRY(lp_storage_map(capture, path, &whole));
	} else {
		LP_TRY(lp_storage_map_input(capture, path, &whole));
	}
	LP_TRY(lp_error_prefix(read_file(&index, whole, &contents), "%s", capture->path));
	if (contents.is_directory)
		LP_TRY(add_parts(&index, path));
	lp_chunk_index_finish(&index);
	*ret = LP_TAKE(capture);
	return NULL;
}

void lp_capture_free(struct lp_capture *capture)
{
	if (!capture)
		return;
	lp_map_release(&capture->deferred_callchains);
	lp_parser_free(capture->parser);
	lp_capture_header_release(&capture->header);
	LP_EACH(mapped, &capture->mapped)
		munmap((void *)mapped->data, mapped->size);
	LP_RELEASE(&capture->mapped);
	LP_RELEASE(&capture->chunks);
	LP_RELEASE(&capture->side_band);
	free(capture->sample_counts);
	free(capture);
}

struct lp_error *lp_capture_replay(const struct lp_capture *capture, struct lp_sink *sink)
{
	LP_EACH(chunk, &capture->chunks) {
		struct lp_cursor records = { .rest = chunk->records, .swap = capture->header.swap };
		struct lp_record record;

		while (lp_record_next(&records, &record)) {
			if (record.type == LP_RECORD_FINISHED_ROUND)
				LP_TRY(lp_sink_end_round(sink));
			else
				LP_TRY(lp_sink_write(sink, record.bytes));
		}
	}
	return NULL;
}
