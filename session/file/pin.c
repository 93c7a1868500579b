/* Compares a pinned text with the source, and finds where it went. */
#include "checks.h"

#include "internal/base/file.h"
#include "internal/dwarf/source.h"

#include <ctype.h>

static char *without_blanks(const char *text)
{
	LP_SCOPED(lp_text) out = { 0 };

	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			lp_text_char(&out, *text);
	return lp_text_take(&out);
}

static bool line_has(const char *line, const char *pinned)
{
	LP_SCOPED_FREE char *haystack = without_blanks(line ?: ""), *needle = without_blanks(pinned);

	return strstr(haystack, needle);
}

static unsigned int distance(unsigned int a, unsigned int b)
{
	return a > b ? a - b : b - a;
}

/* The line with the text that is nearest to where it should be; 0 for none. */
static unsigned int find_text(const struct lp_source *source, const char *pinned, unsigned int near)
{
	unsigned int best = 0;

	for (unsigned int line = 1; line <= source->lines.count; line++)
		if ((!best || distance(line, near) < distance(best, near)) &&
		    line_has(lp_source_line(source, line), pinned))
			best = line;
	return best;
}

static struct lp_error *say_where_it_went(struct lp_error *err, const struct lp_file_probe *probe,
					  const struct lp_source *source, const struct lp_source_frame *frame)
{
	const struct lp_point *point = &probe->spec->point;
	unsigned int line = find_text(source, probe->pinned_text, frame->line);
	const char *name = lp_basename(frame->file);

	if (!line)
		return lp_error_hint(err, "the pinned text is no longer anywhere in %s", source->path);
	if (line == frame->line)
		return err;
	if (point->function && frame->function_line && line >= frame->function_line &&
	    point->number + frame->function_line == frame->line)
		return lp_error_hint(err, "the pinned text is now at %s:%u, which is %s:%u", name, line,
				     point->function, line - frame->function_line);
	return lp_error_hint(err, "the pinned text is now at %s:%u", name, line);
}

static struct lp_error *check_site(struct lp_sources *sources, const struct lp_file_probe *probe,
				   const struct lp_source_frame *frame)
{
	if (!frame->file)
		return lp_error_new(LP_NO_DEBUG, "the pin cannot be checked: the probe has no source line");
	const struct lp_source *source = lp_sources_find(sources, frame->file);

	if (!source)
		return lp_error_hint(
			lp_error_new(LP_NOT_FOUND, "the pin cannot be checked: %s was not found", frame->file),
			"say where the source is with a 'source DIR' line, or with --source");
	const char *text = lp_source_line(source, frame->line) ?: "";

	if (line_has(text, probe->pinned_text))
		return NULL;
	return say_where_it_went(lp_error_new(LP_MISMATCH, "the probe has drifted: %s:%u now reads '%s'",
					      lp_basename(frame->file), frame->line, text + strspn(text, " \t")),
				 probe, source, frame);
}

struct lp_error *lp_pin_check(const struct lp_session_file *file, const struct lp_file_probe *probe)
{
	LP_SCOPED(lp_sources) *sources = lp_sources_new(file->options.resolve.source_root);

	LP_EACH(site, &probe->plan->sites)
		LP_TRY(lp_error_in_file(check_site(sources, probe, &site->frames.items[0]), probe->pin_place));
	return NULL;
}

struct lp_error *lp_pin_explain(struct lp_error *err, const struct lp_session_file *file,
				const struct lp_file_probe *probe, struct lp_session *session)
{
	const struct lp_point *point = &probe->spec->point;
	LP_SCOPED(lp_listing) listing = { 0 };
	struct lp_spec_request range = { point->function ?: point->file, probe->request.has_target,
					 probe->request.target };
	struct lp_target *target;
	LP_SCOPED(lp_error) *unlisted =
		range.text ? lp_session_list_lines(session, &range, &file->options.resolve, &listing, &target) : NULL;

	if (unlisted || !listing.lines.count)
		return err;
	const struct lp_listed_line *first = &listing.lines.items[0];
	LP_SCOPED(lp_sources) *sources = lp_sources_new(file->options.resolve.source_root);
	const struct lp_source *source = lp_sources_find(sources, first->file);
	unsigned int base = first->function ? first->function_line : 0;
	struct lp_source_frame frame = { .file = first->file, .line = base + point->number, .function_line = base };

	return source ? say_where_it_went(err, probe, source, &frame) : err;
}
