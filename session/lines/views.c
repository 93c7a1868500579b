/* Source with counts and heat bars, and the same as JSON. */
#include "internal/session/lines.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/base/string.h"
#include "internal/report/analysis.h"

#include <inttypes.h>
#include <math.h>

enum { BAR_WIDTH = 10 };

/* What the lines of one function, or of one file, have in common. */
struct block {
	const struct lp_listed_line *lines;
	const uint64_t *counts;
	size_t count;
	uint64_t most;
	unsigned int with_sites, ran, inexact;
	const char *shortfall; /* NULL, or why each count is only a lower bound */
};

static bool is_same_text(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "") == 0;
}

static struct block block_at(const struct lp_counted_listing *counted, size_t first)
{
	struct block block = { .lines = &counted->listing.lines.items[first], .counts = &counted->counts[first] };

	for (; first + block.count < counted->listing.lines.count; block.count++) {
		const struct lp_listed_line *line = &block.lines[block.count];

		if (!is_same_text(line->file, block.lines->file) ||
		    !is_same_text(line->function, block.lines->function) ||
		    (line->function && line->function_line != block.lines->function_line))
			break;
		block.most = LP_MAX(block.most, block.counts[block.count]);
		block.with_sites += line->site_count > 0;
		block.inexact += line->doubt != NULL;
		block.ran += block.counts[block.count] > 0;
	}
	return block;
}

static void add_title(const struct block *block, struct lp_text *out)
{
	if (block->lines->function)
		lp_text_safef(out, "%s in ", block->lines->function);
	lp_text_safef(out, "%s: %u of %u lines ran", block->lines->file, block->ran, block->with_sites);
	if (block->shortfall)
		lp_text_safef(out, ", at least: %s, so any count may be too low", block->shortfall);
	lp_text_char(out, '\n');
}

static void add_count(const struct block *block, size_t index, int width, bool colour, struct lp_text *out)
{
	static const char *const heat[] = { "\033[32m", "\033[33m", "\033[31m" };
	const struct lp_listed_line *line = &block->lines[index];
	uint64_t count = block->counts[index];

	if (!line->site_count) {
		lp_text_printf(out, "%*s %*s", width, line->refusal ? "?" : "", BAR_WIDTH, "");
		return;
	}

	int length = count ? (int)ceil(BAR_WIDTH * (double)count / (double)block->most) : 0;
	if (colour)
		lp_text_add(out, count ? heat[(length - 1) * LP_COUNT(heat) / BAR_WIDTH] : "\033[34m");
	LP_SCOPED_FREE char *number = lp_format("%s%" PRIu64, line->doubt ? "~" : "", count);
	const char *zero = block->shortfall || line->doubt ? "unknown" : "never";

	lp_text_printf(out, "%*s %-*.*s", width, number, BAR_WIDTH, count ? length : BAR_WIDTH,
		       count ? "##########" : zero);
	if (colour)
		lp_text_add(out, "\033[m");
}

static void add_block(const struct block *block, bool colour, struct lp_text *out)
{
	int width = LP_MAX((int)log10((double)block->most + 1) + 1 + !!block->inexact, (int)strlen("count"));

	add_title(block, out);
	lp_text_printf(out, "%*s %*s %5s\n", width, "count", BAR_WIDTH, "", "line");
	for (size_t i = 0; i < block->count; i++) {
		const struct lp_listed_line *line = &block->lines[i];

		if (!line->text && !line->site_count && !line->refusal)
			continue;
		add_count(block, i, width, colour, out);
		lp_text_printf(out, " %5u%s", line->line, line->text && *line->text ? "  " : "");
		lp_text_safe_source(out, line->text ?: "");
		lp_text_char(out, '\n');
	}
	for (const struct lp_listed_line *line = block->lines; line < block->lines + block->count; line++) {
		if (line->site_count || !line->refusal)
			continue;
		lp_text_safef(out, "? line %u was not counted: %s\n", line->line, line->refusal);
	}
	if (block->inexact)
		lp_text_printf(out, "~ %u count%s may be inexact; lineprobe probe -D FILE:LINE says why\n",
			       block->inexact, lp_plural(block->inexact));
}

void lp_line_counts_text(const struct lp_line_counts *counts, const struct lp_summary *summary, bool colour,
			 struct lp_text *out)
{
	LP_SCOPED(lp_text) shortfall = { 0 };

	lp_text_add(&shortfall, summary->lost ? "hits were lost" : "");
	lp_text_observed(&shortfall, shortfall.size ? ", and " : "", summary->observed, "");
	if (summary->changed_file)
		lp_text_printf(&shortfall, "%s%s", shortfall.size ? ", and " : "", summary->changed_file);
	LP_EACH(counted, &counts->listings) {
		struct block block;

		for (size_t first = 0; first < counted->listing.lines.count; first += block.count) {
			block = block_at(counted, first);
			block.shortfall = shortfall.size ? lp_text_string(&shortfall) : NULL;
			lp_text_add(out, out->size ? "\n" : "");
			add_block(&block, colour, out);
		}
	}
}

static void open_line(const struct lp_listed_line *line, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "file", line->file);
	lp_json_unsigned(out, "line", line->line);
}

void lp_line_counts_json(const struct lp_line_counts *counts, const struct lp_summary *summary, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_open_array(out, "lines");
	LP_EACH(counted, &counts->listings) {
		LP_EACH(line, &counted->listing.lines) {
			if (!line->site_count)
				continue;
			open_line(line, out);
			lp_json_unsigned(out, "count", counted->counts[line - counted->listing.lines.items]);
			lp_json_bool(out, "exact", !line->doubt);
			lp_json_close_object(out);
		}
	}
	lp_json_close_array(out);
	lp_json_open_array(out, "refused");
	LP_EACH(counted, &counts->listings) {
		LP_EACH(line, &counted->listing.lines) {
			if (line->site_count || !line->refusal)
				continue;
			open_line(line, out);
			lp_json_string(out, "reason", line->refusal);
			lp_json_close_object(out);
		}
	}
	lp_json_close_array(out);
	lp_json_unsigned(out, "lost", summary->lost);
	lp_json_bool(out, "lost_exact", !summary->lost_is_bound);
	lp_json_double(out, "observed", summary->observed);
	if (summary->changed_file)
		lp_json_string(out, "cut_short", summary->changed_file);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}
