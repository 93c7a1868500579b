/* The values of an answer: in all, since it was last printed, and for each caller, thread, function or field value. */
#pragma once

#include "internal/report/analysis.h"
#include "internal/report/summary.h"

struct lp_breakdown_group;

/* Start it with the style of both summaries, and the rest zeroed. */
struct lp_breakdown {
	bool keeps_recent;
	struct lp_value_summary all, recent;

	const char *by; /* NULL for no groups */
	const struct lp_grouping *grouping;
	struct lp_map groups;
	uint64_t ungrouped;	/* past the limit on groups */
	size_t grouped_numbers; /* the distinct ones of each group, added up */
	struct lp_text key;
};

/* by is "caller", "thread", "function" or a field of the event, and is borrowed. */
struct lp_error *lp_breakdown_group_by(struct lp_breakdown *breakdown, const struct lp_event *event, const char *by);

/* It lasts as long as the breakdown. NULL without groups, and past the limit on them. */
struct lp_breakdown_group *lp_breakdown_group_of(struct lp_breakdown *breakdown, struct lp_hit *hit);

void lp_breakdown_add(struct lp_breakdown *breakdown, struct lp_breakdown_group *group, const struct lp_value *value);

/* A chart for each group; or, where sums are shown, a table with a row for each. */
void lp_breakdown_groups_text(struct lp_text *out, struct lp_breakdown *breakdown);
void lp_breakdown_groups_json(struct lp_text *out, struct lp_breakdown *breakdown); /* as members */

/* A line, or the member "interval", on the values since the last call of either. */
void lp_breakdown_recent_text(struct lp_text *out, struct lp_breakdown *breakdown);
void lp_breakdown_recent_json(struct lp_text *out, struct lp_breakdown *breakdown);

void lp_breakdown_release(struct lp_breakdown *breakdown);

/* The error for a field that the event lacks, which lists those that it has. */
struct lp_error *lp_event_lacks_field(const struct lp_event *event, const char *name);
