/* A session's records on their way from the rings to the caller's sink. */
#pragma once

#include "../state.h"
#include "snapshot.h"

/* Set the first three. */
struct lp_stream {
	struct lp_session *session;
	struct lp_recorder *recorder;
	struct lp_recorded_event *side_band;

	struct lp_sink *first; /* of the chain that ends in the caller's sink; NULL until the stream has begun */
	struct lp_sink *unwinder, *load_watch, *conditions, *keeper;
	uint64_t *rejected; /* by conditions, for each event */
	struct lp_snapshot snapshot;
	bool sees_kernel;
	unsigned int empty_rounds;
};

/* Sends the header, and what is in the scope already. */
struct lp_error *lp_stream_begin(struct lp_stream *stream, struct lp_sink *sink);

/* One pass over the rings. */
struct lp_error *lp_stream_round(struct lp_stream *stream);

/* Once the events are stopped: sends the rest, and the losses. */
struct lp_error *lp_stream_last_round(struct lp_stream *stream);

/* Ends the sink and fills the summary. Both of these do nothing for a stream that never began. */
struct lp_error *lp_stream_end(struct lp_stream *stream);

void lp_stream_release(struct lp_stream *stream);
