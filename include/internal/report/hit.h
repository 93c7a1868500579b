/* One sample, as the views see it. What costs time is worked out on first use. Valid during the visit only. */
#pragma once

#include "internal/base/escape.h"
#include "internal/dwarf/catalog.h"
#include "internal/dwarf/value.h"
#include "internal/report/location.h"
#include "internal/tracefs/records.h"

/* What a user calls an event: a probe with all its tracefs events, a tracepoint, or a sampling event. */
struct lp_event {
	size_t index;	   /* in the analysis */
	const char *group; /* NULL for a sampling event */
	const char *name;
	const struct lp_catalog_probe *probe; /* NULL unless it is one of lineprobe's */
	const char *point;		      /* a probe's, as its spec has it; or NULL */
	const char *const *field_names;
	size_t field_count;
	uint64_t sample_type;	/* PERF_SAMPLE_ bits */
	uint64_t samples, lost; /* before any filter; in a live stream, so far */
};

/* Why its hits may differ from the executions of its line; NULL if they do not. */
static inline const char *lp_event_doubt(const struct lp_event *event)
{
	return event->probe ? event->probe->doubt : NULL;
}

/* Appends a line that says so, if there is such a doubt. */
static inline void lp_text_doubt(struct lp_text *out, const struct lp_event *event)
{
	if (!lp_event_doubt(event))
		return;
	lp_text_safef(out, "the count of %s may be inexact: %s\n", event->name, lp_event_doubt(event));
}

/* Which call a hit belongs to: two hits are of one call only if their epochs and frames are equal. See calls.h. */
struct lp_call {
	uint64_t epoch;	    /* a stretch of one thread or goroutine in which no hit is missing */
	uint64_t frame;	    /* 0 unless the site fetches it */
	uint64_t goroutine; /* 0 outside Go code */
	unsigned int gaps;  /* it grows whenever any task may have lost hits */
};

struct lp_hit {
	const struct lp_event *event;
	uint64_t time, period, weight, data_source;
	uint64_t runtime_ip, runtime_data_address;
	int32_t pid, tid, cpu;		    /* -1 if not recorded */
	const char *comm;		    /* at that time; a capture's outlives the visit, a live stream's does not */
	const char *host;		    /* of the capture */
	const struct lp_catalog_site *site; /* NULL unless the event is one of lineprobe's */
	struct lp_call call;		    /* only for a visitor that needs time order */
	bool is_return;
	uint8_t cpu_mode; /* PERF_RECORD_MISC_USER and so on */
};

struct lp_stack_entry {
	const struct lp_location *location;
	uint64_t runtime_address;
};

/*
 * Where a visitor keeps what it has worked out from a stack, for when the same worker meets that stack again. It starts
 * empty, and may be empty again at any later hit. What is allocated in the arena lasts as long as the memo.
 */
struct lp_stack_memo {
	const void *data;
	size_t size;
	struct lp_arena *arena;
};

struct lp_stack {
	const struct lp_stack_entry *entries; /* from the hit's own location outwards; at least that one */
	size_t count;
	bool was_recorded;	    /* the sample has a callchain or a stack dump */
	bool is_cut;		    /* it ends before the outermost frame */
	struct lp_stack_memo *memo; /* NULL where the stack is not cached; equal only for one event and one location */
};

struct lp_branch {
	const struct lp_location *from, *to;
	struct lp_raw_branch raw;
};

struct lp_branches {
	const struct lp_branch *items; /* newest first */
	size_t count;
};

/* For a probe, its site's own frames: the probed line, and on a return hit the function that returned. */
const struct lp_location *lp_hit_location(struct lp_hit *hit);
const struct lp_location *lp_hit_data_location(struct lp_hit *hit);
uint64_t lp_hit_wall_time(struct lp_hit *hit); /* since 1970; see lp_analysis_check_wall_clock() */
struct lp_stack lp_hit_stack(struct lp_hit *hit);
struct lp_branches lp_hit_branches(struct lp_hit *hit);

/* The payload as perf prints it, escaped: by a tracepoint's print format, or else as "(address) name=value". */
void lp_hit_payload_text(struct lp_text *out, struct lp_hit *hit);

/* A struct of the probe's values, or of a tracepoint's fields. */
const struct lp_value *lp_hit_fields(struct lp_hit *hit);
const struct lp_value *lp_hit_field(struct lp_hit *hit, const char *name); /* NULL if it has none of that name */

/* "name=value" for each field, with blanks between. */
void lp_fields_text(struct lp_text *out, const struct lp_value *fields);

/* file:line, with as much of the path as tells files apart; else symbol+offset; else dso[address]. Not escaped. */
void lp_frame_srcline(struct lp_text *out, const struct lp_frame *frame);
void lp_text_srcline(struct lp_text *out, const struct lp_frame *frame); /* the same, for a terminal */
void lp_json_srcline(struct lp_text *out, const struct lp_frame *frame); /* and as the member "srcline" */

/* The message that a spec gives its hits. */

/* Appends it, filled in and not escaped. False if the hit has none. */
bool lp_hit_message(struct lp_hit *hit, struct lp_text *out);

/* For a terminal: the message, and "name=value" for each field that it does not show, each after a blank. */
void lp_hit_values_text(struct lp_text *out, struct lp_hit *hit);
