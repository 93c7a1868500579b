/*
 * The parts of the HTML view. The page holds hits, not figures, so that its script can count any part of them. Each
 * file here writes members of the JSON object whose types are in script/data.js.
 */
#pragma once

#include "../views.h"
#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/report/summary.h"

/* As a terminal would show it. */
static inline void lp_html_string(struct lp_text *out, const char *key, const char *untrusted)
{
	LP_SCOPED(lp_text) safe = { 0 };

	lp_text_safe(&safe, untrusted ?: "");
	lp_json_string(out, key, lp_text_string(&safe));
}

/* values.c: a field of an event, or a member of one, with the value that it has in each held hit. */

struct lp_html_field {
	const char *name;
	bool is_member, has_members;
	bool is_quantity, has_many_values;
	uint64_t unavailable; /* of all hits, held or not; as are the next three, where some are left out */
	struct lp_value_summary quantities;
	struct lp_map counts;	  /* of its first few values */
	struct lp_map magnitudes; /* how many numbers had each sign and power of two */
	struct lp_map values;	  /* the distinct ones of the held hits, by their text */
	LP_VECTOR(const struct lp_html_value *) column;
};

struct lp_html_fields {
	struct lp_map by_name;
	size_t held; /* hits */
	LP_VECTOR(struct lp_html_reading {
		struct lp_html_field *field;
		const struct lp_value *value;
	})
	readings; /* of the hit in hand */
	struct lp_text name, scratch;
};

void lp_html_fields_read(struct lp_html_fields *fields, struct lp_hit *hit);

/* Each is about the hit that was last read. The first says whether one of its values has seldom been seen so far. */
bool lp_html_fields_summarize(struct lp_html_fields *fields);
void lp_html_fields_hold(struct lp_html_fields *fields);

void lp_html_write_fields(struct lp_text *out, struct lp_html_fields *fields);
void lp_html_fields_release(struct lp_html_fields *fields);

/* sample.c: the hits that the page holds. One pass in time order picks them, so they are the same for any -j. */

struct lp_html_thread {
	const char *comm, *host; /* at its last hit */
	int32_t tid;
	uint64_t hits;
	uint64_t first_time; /* of its host, since each has a clock of its own */
	uint32_t number;     /* from 1; 0 while none of its hits is held */
};

struct lp_html_group {
	const struct lp_group *group;
	uint64_t until_due; /* its hits to come before the one that is held whatever the draw */
	bool has_drawn_hit;
	uint32_t number; /* from 1; 0 while none of its hits is held */
	LP_VECTOR(uint32_t) rows;
};

struct lp_html_hit {
	uint64_t time; /* since the first on its host */
	uint64_t period;
	uint32_t group, thread;
	bool is_rare; /* held for its own sake, so it stands for no others */
};

struct lp_html_sample {
	struct lp_group_visitor visitor;
	const struct lp_table *table;
	double chance; /* that an ordinary hit is held */
	bool has_every_group;
	size_t rare_room;
	unsigned short random_state[3];
	struct lp_map group_states, thread_states, first_times;
	LP_VECTOR(struct lp_html_hit) hits;
	LP_VECTOR(struct lp_html_group *) groups;
	LP_VECTOR(struct lp_html_thread *) threads;
	LP_VECTOR(struct lp_html_fields) fields; /* by event index */
};

/* Holds every hit if there are no more than `limit`, and otherwise about that many. The sample starts zeroed. */
struct lp_error *lp_html_sample_take(struct lp_html_sample *sample, const struct lp_table *table, size_t limit);
struct lp_html_group *lp_html_sample_find(const struct lp_html_sample *sample, const struct lp_group *group);
void lp_html_write_hits(struct lp_text *out, const struct lp_html_sample *sample);
void lp_html_sample_release(struct lp_html_sample *sample);
LP_DEFINE_SCOPED_VALUE(lp_html_sample)

/* groups.c: the stack and the table's rows of each group that has a held hit. */
void lp_html_write_rows(struct lp_text *out, struct lp_html_sample *sample, const struct lp_event_table *event);
void lp_html_write_groups(struct lp_text *out, const struct lp_html_sample *sample); /* after every event's rows */

/* source.c. The keys of `files` are the symbolizer's pointers to paths, and its values one frame in each file. */
void lp_html_write_files(struct lp_text *out, const struct lp_table *table, const struct lp_map *files);

struct lp_html_file {
	const struct lp_frame *frame;
	size_t index;
};

/* calls.c. Members of the data, if the capture has steps. */
struct lp_error *lp_html_write_calls(struct lp_text *out, struct lp_analysis *analysis);

/* data.c */
struct lp_error *lp_html_write_data(struct lp_text *out, const struct lp_table *table);
