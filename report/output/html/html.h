/* The parts of the HTML view. Each writes members of the JSON object that html/report.js draws. */
#pragma once

#include "../../summary/commonest.h"
#include "../views.h"
#include "internal/report/distribution.h"

enum { LP_TIME_SLICES = 160 };

struct lp_field_survey {
	const char *name;
	uint64_t hits, unavailable;
	struct lp_commonest values, reasons;
	struct lp_distribution *numbers; /* apart, since a map does not align long doubles */
};

struct lp_line_key {
	const char *file; /* the symbolizer has one copy of each path */
	uint64_t line;
};

struct lp_thread_survey {
	const char *comm, *host; /* at its last hit */
	int32_t pid, tid;
	uint64_t hits;
	uint64_t first_time; /* of its host: where the slices start */
	uint64_t slices[LP_TIME_SLICES];
};

/* What the page shows beyond the table. One pass in time order makes it, so it is the same for any -j. */
struct lp_survey {
	struct lp_visitor visitor;
	struct lp_map first_times;	 /* by host, since each has a clock of its own */
	uint64_t duration;		 /* of the host with the longest */
	LP_VECTOR(struct lp_map) events; /* by index: struct lp_field_survey, by name */
	struct lp_map lines;		 /* by struct lp_line_key: a map of struct lp_commonest, by field name */
	struct lp_map threads;		 /* of struct lp_thread_survey */
};

struct lp_error *lp_survey_take(struct lp_survey *survey, const struct lp_table *table);
void lp_survey_release(struct lp_survey *survey);
LP_DEFINE_SCOPED_VALUE(lp_survey)

/* html_charts.c */
void lp_html_fields(struct lp_text *out, struct lp_map *fields);
void lp_html_timeline(struct lp_text *out, struct lp_survey *survey);
void lp_html_commonest(struct lp_text *out, const char *key, struct lp_commonest *commonest, size_t limit);

/* html_source.c */
void lp_html_sources(struct lp_text *out, const struct lp_table *table, struct lp_survey *survey);

/* html.c. Text that is safe for a terminal, as a JSON string of bounded length. The text is left empty. */
void lp_html_take_text(struct lp_text *out, const char *key, struct lp_text *safe);
void lp_html_string(struct lp_text *out, const char *key, const char *untrusted); /* NULL is null */
