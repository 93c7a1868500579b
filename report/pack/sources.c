/* Source text from a capture's own sections, or else from files. */
#include "packing.h"

#include "internal/base/map.h"

enum { MAX_LINE_SLOTS = 1 << 25, MAX_FUNCTION_LINES = 10000, LINES_WITHOUT_END = 3 };

struct lp_capture_sources {
	struct lp_map packed; /* struct lp_source, by recorded path */
	size_t line_slots;    /* in all of those */
	struct lp_sources *files;
};

static void add_section(struct lp_capture_sources *sources, struct lp_bytes untrusted)
{
	struct lp_cursor in = { .rest = untrusted };
	const char *path = lp_read_string(&in);
	struct lp_source *source = lp_map_insert(&sources->packed, path, strlen(path), NULL);

	source->path = path;
	while (in.rest.size) {
		uint64_t number = lp_read_uleb(&in);
		const char *text = lp_read_string(&in);

		for (; source->lines.count < number && sources->line_slots < MAX_LINE_SLOTS; sources->line_slots++)
			LP_PUSH(&source->lines, NULL);
		if (number && number <= source->lines.count && !in.overrun)
			source->lines.items[number - 1] = text;
	}
}

struct lp_capture_sources *lp_capture_sources_new(const struct lp_analysis *analysis, const char *source_search)
{
	struct lp_capture_sources *sources = LP_NEW(struct lp_capture_sources);
	LP_SCOPED_FREE struct lp_sections sections = lp_analysis_sections(analysis, LP_SOURCE_SECTION);

	sources->packed = LP_MAP_OF(struct lp_source);
	sources->files = lp_sources_new(source_search);
	LP_EACH(section, &sections)
		add_section(sources, *section);
	return sources;
}

void lp_capture_sources_free(struct lp_capture_sources *sources)
{
	if (!sources)
		return;
	LP_EACH_VALUE(struct lp_source, source, &sources->packed)
		LP_RELEASE(&source->lines);
	lp_map_release(&sources->packed);
	lp_sources_free(sources->files);
	free(sources);
}

const struct lp_source *lp_capture_sources_find(struct lp_capture_sources *sources, const char *recorded_path)
{
	const struct lp_source *packed = lp_map_find(&sources->packed, recorded_path, strlen(recorded_path));

	return packed ?: lp_sources_find(sources->files, recorded_path);
}

static size_t indentation(const char *line)
{
	return strspn(line, " \t");
}

unsigned int lp_source_function_end(const struct lp_source *source, unsigned int first, unsigned int known)
{
	const char *opening = lp_source_line(source, first), *line;

	if (!opening || (known == first && strchr(opening, '{') && strrchr(opening, '}') > strrchr(opening, '{')))
		return known;
	for (unsigned int number = known;
	     number - known < MAX_FUNCTION_LINES && (line = lp_source_line(source, number)); number++)
		if (indentation(line) <= indentation(opening) && line[indentation(line)] == '}')
			return number;
	for (unsigned int extra = 0; extra < LINES_WITHOUT_END && lp_source_line(source, known + 1); extra++)
		known++;
	return known;
}
