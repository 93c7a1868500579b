/* The inside of an analysis, which its files share. */
#pragma once

#include "../payload/payload.h"
#include "filter.h"
#include "timeline.h"

/* What one of a capture's events is to the analysis. */
struct lp_input_event {
	struct lp_event *event; /* NULL for a helper, and for the carrier of side-band records */
	uint64_t reported_losses, exact_losses;
};

/* One capture, or the live stream. */
struct lp_input {
	const struct lp_capture *capture; /* NULL for the live stream */
	const struct lp_capture_header *header;
	struct lp_payloads payloads;
	struct lp_timeline *timeline;
	struct lp_input_event *events; /* for each of the header's */
	const struct lp_arch *arch;    /* NULL if it has no table */
	const char *host;
	size_t index;
	double observed; /* 0 unless a budget lifted the probes */
	bool has_times, has_exact_losses, lost_is_bound;
};

/* analysis.c */
struct lp_error *lp_analysis_new(const struct lp_analysis_options *options, unsigned int worker_count,
				 struct lp_analysis **ret);

/* input.c. The input that borrows this header, which may be new to the analysis or have grown since it last came. */
struct lp_input *lp_input_for(struct lp_analysis *analysis, const struct lp_capture_header *header);
void lp_input_apply(struct lp_input *input, const struct lp_record *side_band, uint64_t moment);
void lp_inputs_count_losses(struct lp_analysis *analysis);
void lp_input_free(struct lp_input *input);

struct lp_interval {
	uint64_t from, until;
};

/* The moments around this one in which no side-band record falls. Empty for a live stream, whose future is open. */
struct lp_interval lp_input_calm_around(const struct lp_input *input, uint64_t moment);

/* A sample on its way to a worker, with what only the samples before it could tell. */
struct lp_delivery {
	const struct lp_input *input;
	struct lp_record record;
	uint64_t position; /* in its capture */
	struct lp_bytes entry, pending_returns;
	struct lp_call call;

	/* One sample of a group's leader stands for a hit of each member that has counted since the last. */
	size_t member;
	uint64_t member_period; /* 0 for any other sample */
};

struct lp_deliveries {
	LP_ITEMS(struct lp_delivery);
	struct lp_arena arena;
};
