/* The lines of a function at which something has a value. */
#include "planner.h"

#include "internal/base/file.h"

#include <ctype.h>

static void write_literally(struct lp_text *out, const char *name)
{
	for (; *name; name++) {
		if (!isalnum((unsigned char)*name) && *name != '_')
			lp_text_char(out, '\\');
		lp_text_char(out, *name);
	}
}

bool lp_planner_list_function(struct lp_planner *planner, const struct lp_site *site, struct lp_listing *listing)
{
	LP_SCOPED(lp_text) range = { 0 };
	const struct lp_source_frame *frame = site->frames.items;
	struct lp_resolve_options options = planner->options->resolve;

	if (!site->scope_count || !frame->function || !frame->file)
		return false;
	write_literally(&range, frame->function);
	lp_text_char(&range, '@');
	write_literally(&range, lp_basename(frame->file));
	options.max_sites = 0;

	LP_SCOPED(lp_error) *err = lp_resolve_listing(planner->target, lp_text_string(&range), &options, listing);

	return !err;
}

void lp_lines_text(const struct lp_listing *listing, const bool *is_live, const char *prefix, unsigned int origin,
		   struct lp_text *out)
{
	const struct lp_listed_line *lines = listing->lines.items;
	const char *separator = "";

	for (size_t first = 0, next; first < listing->lines.count; first = next) {
		size_t last = first;

		next = first + 1;
		if (!is_live[first])
			continue;
		for (; next < listing->lines.count && (is_live[next] || !lines[next].site_count); next++)
			last = is_live[next] ? next : last;
		lp_text_printf(out, "%s%s%u", separator, prefix, lines[first].line - origin);
		if (last > first)
			lp_text_printf(out, "-%u", lines[last].line - origin);
		separator = ", ";
	}
}
