/* Finding and reading source files. */
#include "internal/dwarf/source.h"

#include "internal/base/file.h"
#include "internal/base/map.h"
#include "internal/base/string.h"

#include <sys/stat.h>

enum { MAX_SOURCE_SIZE = 256 << 20 };

struct known_source {
	struct lp_source source; /* its path is NULL if it was not found */
	size_t size;
	char *text; /* NULL until it is read */
};

struct lp_sources {
	struct lp_strings search;
	struct lp_map by_path;
	struct lp_arena arena;
};

struct lp_sources *lp_sources_new(const char *search)
{
	struct lp_sources *sources = LP_NEW(struct lp_sources);
	char *rest = lp_arena_strdup(&sources->arena, search);

	sources->by_path = LP_MAP_OF(struct known_source);
	for (const char *item; (item = strsep(&rest, ":"));)
		if (*item)
			LP_PUSH(&sources->search, item);
	return sources;
}

void lp_sources_free(struct lp_sources *sources)
{
	if (!sources)
		return;
	LP_EACH_VALUE(struct known_source, known, &sources->by_path) {
		LP_RELEASE(&known->source.lines);
		free(known->text);
	}
	LP_RELEASE(&sources->search);
	lp_map_release(&sources->by_path);
	lp_arena_release(&sources->arena);
	free(sources);
}

static void split_lines(char *text, size_t size, struct lp_strings *lines)
{
	static const char bom[] = "\xef\xbb\xbf";
	char *end = text + size;

	if (lp_starts_with(text, bom))
		text += strlen(bom);
	while (text < end) {
		char *stop = memchr(text, '\n', end - text) ?: end;

		*stop = '\0';
		if (stop > text && stop[-1] == '\r')
			stop[-1] = '\0';
		LP_PUSH(lines, text);
		text = stop + 1;
	}
}

static bool look_in(struct lp_sources *sources, const char *folder, const char *rest, struct known_source *known)
{
	LP_SCOPED_FREE char *path = lp_format("%s%s%s", folder, *folder && *rest != '/' ? "/" : "", rest);
	LP_SCOPED_FD int fd = -1;
	LP_SCOPED(lp_error) *err = lp_file_open(path, &fd);
	struct stat status;

	if (err || fstat(fd, &status) != 0 || status.st_size > MAX_SOURCE_SIZE)
		return false;
	known->source.path = lp_arena_strdup(&sources->arena, path);
	known->source.modified = status.st_mtime;
	known->size = status.st_size;
	return true;
}

/* No more than its size, which a file under /proc gives as 0. */
static void read_source(struct known_source *known)
{
	LP_SCOPED(lp_text) text = { 0 };
	LP_SCOPED(lp_error) *err = lp_file_read(known->source.path, known->size, &text);
	size_t size = text.size;

	if (err) {
		known->source.path = NULL;
		return;
	}
	known->text = lp_text_take(&text);
	split_lines(known->text, size, &known->source.lines);
}

static bool search_in(struct lp_sources *sources, const char *item, const char *path, struct known_source *known)
{
	const char *equals = strchr(item, '=');

	if (equals)
		return !strncmp(path, item, equals - item) &&
		       look_in(sources, equals + 1, path + (equals - item), known);
	for (const char *rest = path; rest && *rest; rest = strchr(rest + 1, '/'))
		if (look_in(sources, item, rest, known))
			return true;
	return false;
}

static struct known_source *locate(struct lp_sources *sources, const char *recorded_path)
{
	bool is_new;
	struct known_source *known = lp_map_insert(&sources->by_path, recorded_path, strlen(recorded_path), &is_new);

	if (is_new) {
		LP_EACH(item, &sources->search)
			if (search_in(sources, *item, recorded_path, known))
				return known;
		look_in(sources, "", recorded_path, known);
	}
	return known;
}

ssize_t lp_sources_size(struct lp_sources *sources, const char *recorded_path)
{
	const struct known_source *known = locate(sources, recorded_path);

	return known->source.path ? (ssize_t)known->size : -1;
}

const struct lp_source *lp_sources_find(struct lp_sources *sources, const char *recorded_path)
{
	struct known_source *known = locate(sources, recorded_path);

	if (known->source.path && !known->text)
		read_source(known);
	return known->text ? &known->source : NULL;
}

const char *lp_source_line(const struct lp_source *source, unsigned int line)
{
	return source && line && line <= source->lines.count ? source->lines.items[line - 1] : NULL;
}

bool lp_path_matches(const char *path, const char *wanted)
{
	size_t length = strlen(path), wanted_length = strlen(wanted);

	if (wanted_length > length || strcmp(path + length - wanted_length, wanted) != 0)
		return false;
	return wanted_length == length || path[length - wanted_length - 1] == '/';
}
