/* Captures, or a live stream, turned into hits for a view. */
#pragma once

#include "internal/base/notice.h"
#include "internal/report/hit.h"
#include "internal/tracefs/reader.h"

struct lp_symbol_options {
	const char *symfs, *vmlinux, *kallsyms, *guest_vmlinux, *guest_kallsyms;
	bool lines;   /* frames have files and lines; without this and inlines, no DWARF is read */
	bool inlines; /* locations expand into their inlined frames */
};

/* Each is a list with commas, as perf takes it, or NULL for all. */
struct lp_filter_options {
	const char *time, *pids, *tids, *cpus, *comms, *dsos, *symbols;
};

struct lp_analysis_options {
	struct lp_symbol_options symbols;
	struct lp_filter_options filter;
	unsigned int threads; /* 0 for one per CPU */
	const struct lp_notices *notices;
};

struct lp_analysis;

/* Reads the captures' first pass. "-" is standard input. Damage is a notice, and what precedes it is kept. */
struct lp_error *lp_analysis_open(const struct lp_strings *paths, const struct lp_analysis_options *options,
				  struct lp_analysis **ret);
void lp_analysis_free(struct lp_analysis *analysis);
LP_DEFINE_SCOPED(lp_analysis)

size_t lp_analysis_event_count(const struct lp_analysis *analysis);
const struct lp_event *lp_analysis_event(const struct lp_analysis *analysis, size_t index);
unsigned int lp_analysis_worker_count(const struct lp_analysis *analysis);

/* By NAME, GROUP:NAME, or a probe's spec or point. The error lists the events that there are. */
struct lp_error *lp_analysis_find_event(const struct lp_analysis *analysis, const char *name,
					const struct lp_event **ret);
bool lp_event_is_named(const struct lp_event *event, const char *name); /* as NAME or GROUP:NAME */
char *lp_event_point(const struct lp_event *event); /* a probe's, as its spec has it, for the caller to free; or NULL */
bool lp_event_has_condition(const struct lp_event *event); /* in its spec */
bool lp_event_has_stacks(const struct lp_event *event);
bool lp_event_has_field(const struct lp_event *event, const char *name);

/* The files as they were read, with their headers and their counts of records. A live stream has none. */
size_t lp_analysis_capture_count(const struct lp_analysis *analysis);
const struct lp_capture *lp_analysis_capture(const struct lp_analysis *analysis, size_t index);

struct lp_sections {
	LP_ITEMS(struct lp_bytes);
};

/* Those of a name, of all captures or of the live stream. The caller frees the items. */
struct lp_sections lp_analysis_sections(const struct lp_analysis *analysis, const char *name);

/* An error unless every capture says how its times relate to the time of day. */
struct lp_error *lp_analysis_check_wall_clock(const struct lp_analysis *analysis);

/* Before any filter. Losses that no one event can be blamed for are in this total only. */
uint64_t lp_analysis_lost(const struct lp_analysis *analysis);
bool lp_analysis_lost_is_bound(const struct lp_analysis *analysis); /* fewer hits may have been lost */

/* The first member of whatever consumes hits. Only visit is required. */
struct lp_visitor {
	/* Before the first hit, once the events and the number of workers are known. */
	struct lp_error *(*begin)(struct lp_visitor *visitor, const struct lp_analysis *analysis);

	/* worker is below lp_analysis_worker_count(); one worker's calls never overlap. */
	struct lp_error *(*visit)(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker);

	/*
	 * With this, each worker gets its hits in batches that are consecutive in time, and calls it after each. The
	 * calls come one at a time and in time order, so text can be formatted in parallel and written here. A live
	 * stream calls it whenever it has nothing more for now.
	 */
	struct lp_error *(*commit)(struct lp_visitor *visitor, unsigned int worker);

	/* After the last hit, unless something failed. */
	struct lp_error *(*end)(struct lp_visitor *visitor);

	bool needs_time_order; /* then worker 0 sees every hit; otherwise all workers do their share, in any order */

	/* visit only tells locations apart, so all but their dsos may be filled in after the last hit, which is faster.
	 */
	bool takes_blank_locations;
};

/* Visits every hit that passes the filter. It may be called again. */
struct lp_error *lp_analysis_walk(struct lp_analysis *analysis, struct lp_visitor *visitor);

/* A live stream's hits go to the visitor in time order, in constant memory. The sink belongs to the analysis. */
struct lp_error *lp_analysis_live(const struct lp_analysis_options *options, struct lp_visitor *visitor,
				  struct lp_analysis **ret, struct lp_sink **sink);

/* The hits of one event that were left out on purpose. */
struct lp_rejections {
	uint64_t all;
	uint64_t undecided; /* of those: their condition needed a value that was unavailable */
};

/*
 * Sinks that pass a stream on to the next, which stays the caller's. The first replaces each sample's registers
 * and stack dump by a callchain (record -g). The second drops the hits that fail a condition which the kernel did
 * not apply, and counts those of each of the header's events in rejected.
 */
struct lp_sink *lp_unwinding_sink_new(struct lp_sink *next, const struct lp_notices *notices);
struct lp_sink *lp_condition_sink_new(struct lp_sink *next, struct lp_rejections *rejected);

/* The share of a session's time for which its probes were in place: 1, unless a budget had them lifted. */

/* In a live stream, so far. Of several captures, the least. */
double lp_analysis_observed(const struct lp_analysis *analysis);

/* Puts a share in words, between these two; or adds nothing if it is 1. */
void lp_text_observed(struct lp_text *out, const char *before, double share, const char *after);

/* A capture has this section if a probed file changed while it was recorded. It says which, and when. */
#define LP_CHANGED_FILE_SECTION "changed_file"
