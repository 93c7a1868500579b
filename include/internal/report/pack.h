/* Captures that carry their own symbols and source. */
#pragma once

#include "internal/dwarf/source.h"
#include "internal/report/analysis.h"

struct lp_pack_summary {
	size_t address_count, binary_count, line_count, source_count;
	size_t added_size;
};

/*
 * Writes the analysis's one capture to fd, with the symbols, lines, inline frames, call frame rules and source lines
 * that its hits need. The analysis must have lines and inlines on. source_search is as for lp_sources_new().
 */
struct lp_error *lp_pack(struct lp_analysis *analysis, const char *source_search, int fd,
			 struct lp_pack_summary *summary);

/*
 * Passes a stream on to the next sink, which stays the caller's, and at its end adds what the hits need to know of the
 * files that have a `reach`: those of a container, and deleted ones.
 */
struct lp_sink *lp_symbol_keeping_sink_new(struct lp_sink *next, const struct lp_notices *notices);

/* Source text for views: what the captures carry, which is what ran, or else the files. */
struct lp_capture_sources;

struct lp_capture_sources *lp_capture_sources_new(const struct lp_analysis *analysis, const char *source_search);
void lp_capture_sources_free(struct lp_capture_sources *sources);
LP_DEFINE_SCOPED(lp_capture_sources)

/* NULL if the file is nowhere. A packed one has NULL for the lines that were left out, and no time. */
const struct lp_source *lp_capture_sources_find(struct lp_capture_sources *sources, const char *recorded_path);

/* The last line of the function that starts at `first` and reaches at least to `known`, going by its braces. */
unsigned int lp_source_function_end(const struct lp_source *source, unsigned int first, unsigned int known);

/* The web page shows these lines around any line of a stack, so pack keeps them. */
enum { LP_EXCERPT_CONTEXT = 5, LP_EXCERPT_NEARBY_DEFINITION = 20 };

static inline uint64_t lp_excerpt_first_line(uint64_t line, uint64_t definition)
{
	uint64_t first = line - LP_MIN(line, (uint64_t)LP_EXCERPT_CONTEXT);

	return line - definition <= LP_EXCERPT_NEARBY_DEFINITION ? LP_MIN(first, definition) : first;
}
