/* The symbols that JIT compilers list in /tmp/perf-PID.map: "START SIZE NAME", with the numbers in hex. */
#include "dso.h"

#include "internal/base/file.h"

enum { MAX_MAP_SIZE = 1 << 30 };

static void add_line(struct lp_dso_state *dso, const char *line)
{
	char *after_start, *name;
	uint64_t start = strtoull(line, &after_start, 16), size = strtoull(after_start, &name, 16);

	if (after_start == line || name == after_start)
		return;
	name += strspn(name, " \t");
	LP_PUSH(&dso->jit_ranges, { start, start + size, .item = dso->jit_names.count });
	LP_PUSH(&dso->jit_names, lp_arena_strdup(&dso->arena, name));
}

struct lp_error *lp_dso_open_jit(struct lp_dso_state *dso)
{
	LP_SCOPED_FREE char *path = lp_format("%s%s", dso->symbolizer->options.symfs ?: "", dso->dso.path);
	LP_SCOPED(lp_text) text = { 0 };
	char *rest;

	LP_TRY(lp_error_hint(lp_file_read(path, MAX_MAP_SIZE, &text),
			     "a JIT compiler writes it when asked to: node --perf-basic-prof, python -X perf"));
	lp_text_string(&text);
	for (char *line = strtok_r(text.data, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
		add_line(dso, line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0));
	lp_address_ranges_index(&dso->jit_ranges);
	return NULL;
}

struct lp_linked_symbol lp_jit_symbol(const struct lp_dso_state *dso, uint64_t offset)
{
	const struct lp_address_range *range = lp_address_ranges_find(&dso->jit_ranges, offset);

	if (!range)
		return (struct lp_linked_symbol){ 0 };
	return (struct lp_linked_symbol){ dso->jit_names.items[range->item], range->start, range->end - range->start };
}
