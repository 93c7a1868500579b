/* The data of the HTML view's source: the hottest lines with some around them, their hits and their values. */
#include "html.h"

#include "../../symbols/code.h"
#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/report/pack.h"

enum { HOTTEST_LINES = 300, SHOWN_VALUES = 4, TAB_WIDTH = 8 };

struct hot_line {
	struct lp_line_key at;
	const struct lp_frame *frame;
	unsigned int definition; /* the line where its function starts, or 0 */
	uint64_t own, through;	 /* the hits on it, and those with it anywhere on their stack */
	const struct lp_group *last_counted;
};

static void count_frame(struct lp_map *lines, const struct lp_frame *frame, const struct lp_group *group, bool is_own)
{
	struct lp_line_key key = { frame->file, frame->line };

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

struct excerpt {
	struct lp_text *out;
	const struct lp_map *hot_lines, *values;
	const char *file;
	const struct lp_source *source;
};

static void add_code(struct lp_text *out, const char *code)
{
	LP_SCOPED(lp_text) text = { 0 };

	for (size_t length; *code; code += length + (code[length] == '\t')) {
		length = strcspn(code, "\t");
		lp_escape_terminal(&text, code, length);
		if (code[length] == '\t')
			lp_text_repeat(&text, ' ', TAB_WIDTH - text.size % TAB_WIDTH);
	}
	lp_html_take_text(out, "code", &text);
}

static void add_values(struct lp_text *out, struct lp_map *fields)
{
	lp_json_open_array(out, "fields");
	LP_EACH(values, &fields->values) {
		lp_json_open_object(out, NULL);
		lp_html_string(out, "name", lp_map_key(fields, *values, NULL));
		lp_html_commonest(out, "commonest", *values, SHOWN_VALUES);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

static void add_line(const struct excerpt *excerpt, uint64_t number)
{
	struct lp_line_key key = { excerpt->file, number };
	const struct hot_line *hot = lp_map_find(excerpt->hot_lines, &key, sizeof(key));
	struct lp_map *fields = lp_map_find(excerpt->values, &key, sizeof(key));
	const char *code = lp_source_line(excerpt->source, number);

	if (!code && !hot)
		return;
	lp_json_open_object(excerpt->out, NULL);
	lp_json_unsigned(excerpt->out, "line", number);
	add_code(excerpt->out, code ?: "");
	if (hot) {
		lp_json_unsigned(excerpt->out, "own", hot->own);
		lp_json_unsigned(excerpt->out, "through", hot->through);
	}
	if (fields)
		add_values(excerpt->out, fields);
	lp_json_close_object(excerpt->out);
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

/* The chosen lines are those of one file, in order. */
static void add_file(const struct excerpt *excerpt, struct hot_line *const *chosen, size_t count)
{
	uint64_t next = 1;

	lp_json_open_object(excerpt->out, NULL);
	lp_html_string(excerpt->out, "name", lp_frame_short_file(chosen[0]->frame));
	lp_json_bool(excerpt->out, "found", excerpt->source);
	lp_json_bool(excerpt->out, "newer", is_newer_than_its_code(excerpt->source, chosen, count));
	lp_json_open_array(excerpt->out, "lines");
	for (size_t i = 0; i < count; i++) {
		uint64_t line = chosen[i]->at.line, first = lp_excerpt_first_line(line, chosen[i]->definition);

		for (next = LP_MAX(next, first); next <= line + LP_EXCERPT_CONTEXT; next++)
			add_line(excerpt, next);
	}
	lp_json_close_array(excerpt->out);
	lp_json_close_object(excerpt->out);
}

void lp_html_sources(struct lp_text *out, const struct lp_table *table, struct lp_survey *survey)
{
	LP_SCOPED(lp_capture_sources) *sources =
		lp_capture_sources_new(table->analysis, table->layout.options->source_folder);
	LP_SCOPED(lp_map) lines = LP_MAP_OF(struct hot_line);

	count_lines(&lines, table);
	struct hot_line **chosen = (struct hot_line **)lines.values.items;
	size_t count = LP_MIN(lines.values.count, (size_t)HOTTEST_LINES);

	LP_SORT(&lines.values, hottest_first);
	lp_sort(chosen, count, sizeof(struct hot_line *), in_source_order);
	lp_json_open_array(out, "sources");
	for (size_t first = 0, end; first < count; first = end) {
		const char *file = chosen[first]->at.file;

		for (end = first; end < count && chosen[end]->at.file == file;)
			end++;
		add_file(&(struct excerpt){ out, &lines, &survey->lines, file, lp_capture_sources_find(sources, file) },
			 chosen + first, end - first);
	}
	lp_json_close_array(out);
}
