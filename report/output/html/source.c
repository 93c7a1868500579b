/* The data of the HTML view's source: the files of its frames, and the code around their hottest lines. */
#include "html.h"

#include "../../symbols/code.h"
#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/report/pack.h"

enum { HOTTEST_LINES = 3000, LONGEST_LINE = 300 };

struct line_key {
	const char *file; /* the symbolizer has one copy of each path */
	uint64_t line;
};

struct hot_line {
	struct line_key at;
	const struct lp_frame *frame;
	unsigned int definition; /* the line where its function starts, or 0 */
	uint64_t own, through;	 /* the hits on it, and those with it anywhere on their stack */
	const struct lp_group *last_counted;
};

static void count_frame(struct lp_map *lines, const struct lp_frame *frame, const struct lp_group *group, bool is_own)
{
	struct line_key key = { frame->file, frame->line };

	if (!frame->file)
		return;
	struct hot_line *line = lp_map_insert(lines, &key, sizeof(key), NULL);

	if (line->last_counted == group)
		return;
	line->at = key;
	line->frame = frame;
	line->last_counted = group;
	if (frame->function && frame->function->line <= frame->line)
		line->definition = LP_MAX(line->definition, frame->function->line);
	line->own += is_own ? group->count.samples : 0;
	line->through += group->count.samples;
}

static void count_lines(struct lp_map *lines, const struct lp_table *table)
{
	LP_EACH(group, &table->groups) {
		const struct lp_group_key *key = (*group)->key;

		count_frame(lines, &key->code->frames[0], *group, true);
		for (size_t i = 0; i < key->depth; i++)
			for (size_t inner = 0; inner < key->stack[i]->frame_count; inner++)
				count_frame(lines, &key->stack[i]->frames[inner], *group, false);
	}
}

static int in_source_order(const void *first, const void *second)
{
	const struct hot_line *a = *(void *const *)first, *b = *(void *const *)second;

	return strcmp(a->at.file, b->at.file) ?: LP_COMPARE(a->at.line, b->at.line);
}

static int hottest_first(const void *first, const void *second)
{
	const struct hot_line *a = *(void *const *)first, *b = *(void *const *)second;

	return LP_COMPARE(b->own, a->own) ?: LP_COMPARE(b->through, a->through) ?: in_source_order(first, second);
}

static void add_line(struct lp_text *out, uint64_t number, const char *code)
{
	LP_SCOPED(lp_text) text = { 0 };

	lp_text_safe_source(&text, code);
	lp_text_shorten(&text, LONGEST_LINE);
	lp_json_open_array(out, NULL);
	lp_json_unsigned(out, NULL, number);
	lp_json_string(out, NULL, lp_text_string(&text));
	lp_json_close_array(out);
}

static bool is_newer_than_its_code(const struct lp_source *source, struct hot_line *const *chosen, size_t count)
{
	for (size_t i = 0; source && i < count; i++) {
		const struct lp_dso *dso = chosen[i]->frame->location->dso;
		int64_t built = dso ? lp_dso_modified(dso) : 0;

		if (built && source->modified > built)
			return true;
	}
	return false;
}

/* The chosen lines are those of the frame's file, in order. */
static void add_file(struct lp_text *out, const struct lp_frame *frame, const struct lp_source *source,
		     struct hot_line *const *chosen, size_t count)
{
	uint64_t next = 1;

	lp_json_open_object(out, NULL);
	lp_html_string(out, "name", lp_frame_short_file(frame));
	lp_html_string(out, "path", frame->file);
	lp_json_bool(out, "found", source);
	lp_json_bool(out, "newer", is_newer_than_its_code(source, chosen, count));
	lp_json_open_array(out, "lines");
	for (size_t i = 0; i < count; i++) {
		uint64_t line = chosen[i]->at.line, first = lp_excerpt_first_line(line, chosen[i]->definition);

		for (next = LP_MAX(next, first); next <= line + LP_EXCERPT_CONTEXT; next++) {
			const char *code = lp_source_line(source, next);

			if (code)
				add_line(out, next, code);
		}
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
}

void lp_html_write_files(struct lp_text *out, const struct lp_table *table, const struct lp_map *files)
{
	LP_SCOPED(lp_capture_sources) *sources =
		lp_capture_sources_new(table->analysis, table->layout.options->source_folder);
	LP_SCOPED(lp_map) lines = LP_MAP_OF(struct hot_line);

	count_lines(&lines, table);
	struct hot_line **chosen = (struct hot_line **)lines.values.items;
	size_t count = LP_MIN(lines.values.count, (size_t)HOTTEST_LINES);

	LP_SORT(&lines.values, hottest_first);
	lp_sort(chosen, count, sizeof(struct hot_line *), in_source_order);
	lp_json_open_array(out, "files");
	LP_EACH(file, &files->values) {
		const struct lp_frame *frame = ((const struct lp_html_file *)*file)->frame;
		size_t first = 0, end;

		while (first < count && chosen[first]->at.file != frame->file)
			first++;
		for (end = first; end < count && chosen[end]->at.file == frame->file;)
			end++;
		add_file(out, frame, lp_capture_sources_find(sources, frame->file), chosen + first, end - first);
	}
	lp_json_close_array(out);
}
