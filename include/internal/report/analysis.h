/* Captures, or a live stream, turned into hits for a view. */
#pragma once

#include "internal/base/notice.h"
#include "internal/report/hit.h"
#include "internal/tracefs/reader.h"

#include <pthread.h>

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

struct lp_events {
	LP_ITEMS(struct lp_event *);
};

/* In a live stream, the figures are those so far. */
struct lp_analysis {
	struct lp_events events;
	LP_VECTOR(struct lp_capture *) captures; /* none for a live stream */
	LP_VECTOR(struct lp_worker *) workers;
	uint64_t kept;	    /* the hits of the captures, before any filter */
	uint64_t lost;	    /* with the losses that no one event can be blamed for */
	bool lost_is_bound; /* fewer hits may have been lost */
	double observed;    /* the share of the time that a budget left the probes in place; of captures, the least */
	struct lp_analysis_options options;
	struct lp_symbolizer *symbolizer;

	/* The rest is for report/replay/ alone. */
	struct lp_filter *filter;
	LP_VECTOR(struct lp_input *) inputs;
	struct lp_map events_by_name;
	struct lp_map names; /* of hosts, and made up for threads */
	pthread_mutex_t names_lock;
	struct lp_sink *live_sinks[2]; /* the one that orders the stream, and the one behind it */
	struct lp_arena arena;
};

/* Reads the captures' first pass. "-" is standard input. Damage is a notice, and what precedes it is kept. */
struct lp_error *lp_analysis_open(const struct lp_strings *paths, const struct lp_analysis_options *options,
				  struct lp_analysis **ret);
void lp_analysis_free(struct lp_analysis *analysis);
LP_DEFINE_SCOPED(lp_analysis)

/* By NAME, GROUP:NAME, or a probe's spec or point. The error lists the events that there are. */
struct lp_error *lp_analysis_find_event(const struct lp_analysis *analysis, const char *name,
					const struct lp_event **ret);
bool lp_event_is_named(const struct lp_event *event, const char *name); /* as NAME or GROUP:NAME */
bool lp_event_has_stacks(const struct lp_event *event);
bool lp_event_has_field(const struct lp_event *event, const char *name);

struct lp_sections {
	LP_ITEMS(struct lp_bytes);
};

/* Those of a name, of all captures or of the live stream. The caller frees the items. */
struct lp_sections lp_analysis_sections(const struct lp_analysis *analysis, const char *name);

/* An error unless every capture says how its times relate to the time of day. */
struct lp_error *lp_analysis_check_wall_clock(const struct lp_analysis *analysis);

/* The first member of whatever consumes hits. Only visit is required. */
struct lp_visitor {
	/* Before the first hit, once the events and the number of workers are known. */
	struct lp_error *(*begin)(struct lp_visitor *visitor, const struct lp_analysis *analysis);

	/* worker is an index among the analysis's; one worker's calls never overlap. */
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

/* Puts an observed share of the time in words, between these two; or adds nothing if it is 1. */
void lp_text_observed(struct lp_text *out, const char *before, double share, const char *after);

/* A capture has this section if a probed file changed while it was recorded. It says which, and when. */
#define LP_CHANGED_FILE_SECTION "changed_file"
