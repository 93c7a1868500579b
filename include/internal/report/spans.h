/* Spans: the time from a hit of one event to the matching hit of another. */
#pragma once

#include "internal/report/analysis.h"

struct lp_span_rule {
	const char *name;
	const char *from, *to; /* events, as NAME or GROUP:NAME; with the same one twice, from each hit to the next */
	const char *key;       /* a field of both that pairs hits across threads; NULL to pair within each task */
};

struct lp_span_rules {
	LP_ITEMS(struct lp_span_rule);
};

/* Entry and return probes that do not tell calls, as lasting ones, may fetch the stack pointer under this name. */
#define LP_SPAN_FRAME_FIELD "frame__raw"

/* A capture with a section of this name, holding encoded rules, shows those spans in its exports. */
#define LP_SPANS_SECTION "spans"
void lp_span_rules_encode(const struct lp_span_rules *rules, struct lp_text *out);

/* Probes at FUNC and FUNC%return, or events named NAME and NAME__return. */
bool lp_events_are_one_call(const struct lp_event *entry, const struct lp_event *exit);
const struct lp_event *lp_return_event_of(const struct lp_analysis *analysis,
					  const struct lp_event *entry); /* or NULL */

/* Adds the captures' own rules, and one for each function that has an entry and a return event. They borrow. */
void lp_span_rules_implied(const struct lp_analysis *analysis, struct lp_span_rules *rules);

struct lp_span {
	uint64_t start, duration;
	int32_t pid, tid; /* of the hit that opened it */
	bool may_overlap; /* with others of that thread, without nesting */
	const void *note; /* the data of its note; valid until the next hit */
};

enum lp_span_step { LP_SPAN_NONE = 0, LP_SPAN_OPENED = 1, LP_SPAN_CLOSED = 2 }; /* a hit may do both */

struct lp_spans;

/* From a visitor's begin() on. LP_NOT_FOUND for a key that either event lacks. */
struct lp_error *lp_spans_new(const struct lp_analysis *analysis, const struct lp_event *from,
			      const struct lp_event *to, const char *key, struct lp_spans **ret);
void lp_spans_free(struct lp_spans *spans);
LP_DEFINE_SCOPED(lp_spans)

/*
 * Takes every hit, in time order. A closing hit pairs with the newest open one, so recursion nests. No span outlasts
 * its epoch.
 */
enum lp_span_step lp_spans_feed(struct lp_spans *spans, struct lp_hit *hit, struct lp_span *closed);

/* What the caller wants to keep with an open span, allocated in the arena. */
struct lp_span_note {
	const void *data;
	struct lp_arena arena;
};

struct lp_span_note *lp_spans_note(struct lp_spans *spans); /* of the span that the last hit opened */

struct lp_span_counts {
	uint64_t unpaired; /* hits with no partner, those still open included; not ends whose start a condition left out
			    */
	uint64_t doubtful; /* spans that were given up because their end could be another's */
	uint64_t cut_short; /* spans that a tail call closed; they lack the time of the function that it jumps to */
};

struct lp_span_counts lp_spans_counts(const struct lp_spans *spans);
