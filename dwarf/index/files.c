/* The source files that units name. */
#include "../reader/parallel.h"
#include "../reader/unit.h"
#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/source.h"

/* Appends a path to another. One header is reached by many routes, so "." and ".." are worked out. */
static void join(struct lp_text *path, const char *more)
{
	if (more && *more == '/') {
		path->size = 0;
		lp_text_char(path, '/');
	}
	for (size_t length; more && *(more += strspn(more, "/")); more += length) {
		const char *last = lp_basename(lp_text_string(path));

		length = strcspn(more, "/");
		if (length == 1 && *more == '.')
			continue;
		if (length == 2 && !strncmp(more, "..", 2) && *last && strcmp(last, "..") != 0) {
			path->size = last - path->data;
			path->size -= path->size > 1;
			continue;
		}
		if (*last)
			lp_text_char(path, '/');
		lp_text_bytes(path, more, length);
	}
}

const char *lp_unit_file(struct lp_unit *unit, uint64_t file_number)
{
	struct lp_line_table *table = lp_unit_files(unit);
	struct lp_line_file *file = file_number < table->files.count ? &table->files.items[file_number] : NULL;

	if (file && file->name && !file->path) {
		LP_SCOPED(lp_text) path = { 0 };

		join(&path, lp_unit_root(unit->skeleton ?: unit)->directory);
		join(&path, file->directory);
		join(&path, file->name);
		file->path = lp_map_intern(&unit->index->paths, lp_text_string(&path));
	}
	return file ? file->path : NULL;
}

static uint32_t file_hash(const char *path)
{
	const char *name = lp_basename(path ?: "");

	return (uint32_t)lp_hash(name, strlen(name));
}

static void hash_files_job(void *units, size_t number)
{
	struct lp_unit *unit = ((struct lp_unit **)units)[number];

	/* A type unit borrows the line table of the unit that has the code. */
	if (lp_unit_root(unit)->is_of_type)
		return;

	bool was_read = unit->lines.has_files;
	struct lp_line_table *table = lp_unit_files(unit);

	LP_RESERVE(&unit->file_hashes, table->files.count);
	LP_EACH(file, &table->files)
		LP_PUSH(&unit->file_hashes, file_hash(file->name));
	/* Few of the lists will be needed again, and together they are large. */
	if (!was_read) {
		LP_RELEASE(&table->files);
		table->has_files = false;
	}
}

void lp_index_find_files(struct lp_index *index, const char *wanted, struct lp_units *units, struct lp_strings *files)
{
	const struct lp_units *all = lp_index_units(index);
	LP_SCOPED(lp_text) normal = { 0 };
	uint32_t hash = file_hash(wanted);

	if (!index->has_file_hashes)
		lp_run_jobs(all->count, hash_files_job, all->items);
	index->has_file_hashes = true;
	while (lp_starts_with(wanted, "../"))
		wanted += strlen("../");
	join(&normal, wanted);
	LP_EACH(unit, all) {
		bool names_it = false;

		for (size_t i = 0; i < (*unit)->file_hashes.count; i++) {
			const char *path = (*unit)->file_hashes.items[i] == hash ? lp_unit_file(*unit, i) : NULL;

			if (path && lp_path_matches(path, lp_text_string(&normal))) {
				if (!LP_CONTAINS(files, path))
					LP_PUSH(files, path);
				names_it = true;
			}
		}
		if (names_it)
			LP_PUSH(units, *unit);
	}
}

const uint8_t *lp_index_file_checksum(struct lp_index *index, const char *path)
{
	LP_SCOPED_FREE struct lp_strings files = { 0 };
	LP_SCOPED_FREE struct lp_units units = { 0 };

	lp_index_find_files(index, path, &units, &files);
	LP_EACH(unit, &units)
		LP_EACH(file, &lp_unit_files(*unit)->files)
			if (file->checksum && file->path && strcmp(file->path, path) == 0)
				return file->checksum;
	return NULL;
}

void lp_index_file_names(struct lp_index *index, struct lp_strings *names)
{
	LP_EACH(unit, lp_index_units(index))
		if (lp_unit_root(*unit)->name)
			LP_PUSH(names, lp_basename((*unit)->root.name));
}

void lp_units_add(struct lp_units *units, struct lp_unit *unit)
{
	for (size_t i = units->count; i--;)
		if (units->items[i] == unit)
			return;
	LP_PUSH(units, unit);
}

static void prepare_job(void *units, size_t number)
{
	struct lp_unit *unit = ((struct lp_unit **)units)[number];

	lp_unit_outline(unit);
	lp_unit_rows(unit);
}

void lp_units_prepare(const struct lp_units *units)
{
	LP_SCOPED_FREE struct lp_units unread = { 0 };

	LP_EACH(unit, units)
		if (!(*unit)->lines.has_rows || !(*unit)->outline.is_read)
			LP_PUSH(&unread, *unit);
	lp_run_jobs(unread.count, prepare_job, unread.items);
}

/* Before DWARF 5, the first of the files is just the one whose code comes first. */
const char *lp_unit_main_file(struct lp_unit *unit)
{
	const struct lp_line_table *table = lp_unit_files(unit);
	const char *name = unit->version < 5 ? dwarf_diename(&unit->die) : NULL;

	for (size_t number = 0; name && number < table->files.count; number++)
		if (table->files.items[number].name &&
		    !strcmp(lp_basename(table->files.items[number].name), lp_basename(name)))
			return lp_unit_file(unit, number);
	return lp_unit_file(unit, 0) ?: lp_unit_file(unit, 1);
}
