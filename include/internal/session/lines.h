/* How often each line of some functions or files runs in a session. */
#pragma once

#include "internal/session/session.h"

struct lp_counted_listing {
	struct lp_listing listing;
	const struct lp_plan *plan;
	uint64_t *counts; /* for each of its lines */
};

struct lp_line_counts {
	struct lp_sink sink; /* counts records, where the back end cannot count */
	struct lp_parser *parser;
	LP_VECTOR(struct lp_counted_listing) listings; /* one for each range that was added */
};

/* Before the run; the counts start zeroed. A request's text is a range, as lp_resolve_listing() takes it. */
struct lp_error *lp_line_counts_add(struct lp_line_counts *counts, struct lp_session *session,
				    const struct lp_spec_request *request);

/* What to run the session with: NULL where BPF counts in the kernel, else a sink that counts a record for each hit. */
struct lp_sink *lp_line_counts_sink(struct lp_line_counts *counts);

/* After the run: fills in the listings' counts. */
void lp_line_counts_collect(struct lp_line_counts *counts);

/* Source with counts and heat bars, or JSON. Where the summary tells of missing hits, each count is only a lower bound.
 */
void lp_line_counts_text(const struct lp_line_counts *counts, const struct lp_summary *summary, bool colour,
			 struct lp_text *out);
void lp_line_counts_json(const struct lp_line_counts *counts, const struct lp_summary *summary, struct lp_text *out);

void lp_line_counts_release(struct lp_line_counts *counts);
LP_DEFINE_SCOPED_VALUE(lp_line_counts)
