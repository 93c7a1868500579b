/* A session's records on their way from the rings to the caller's sink. */
#pragma once

#include "../state.h"

#include "internal/report/analysis.h"
#include "internal/tracefs/kernel.h"

#include <pthread.h>

enum { LP_MAX_STREAM_EVENTS = 1 << 16 }; /* where probes are added late; those that were removed still count */

/* Set the first six. */
struct lp_stream {
	struct lp_session *session;
	pthread_mutex_t *lock; /* held by whoever calls a function below, and let go of inside the sinks */
	struct lp_sink *sink;  /* the caller's, or NULL */
	int capture_fd;	       /* if the session writes a capture */
	struct lp_recorder *recorder;
	struct lp_recorded_event *side_band;

	struct lp_sink *first; /* of the chain that ends in the caller's sink; NULL until the stream has begun */
	struct lp_sink *unwinder, *load_watch, *writer; /* the first and the last may be NULL */
	LP_VECTOR(struct lp_sink *) sinks;		/* all but the caller's */
	struct lp_parser *parser;			/* for the sinks of this folder */
	struct lp_rejections *rejected;			/* by conditions, for each of the header's events */
	size_t described_events;			/* so many of the session's are in the header */
	struct lp_made_records made;	  /* on their way; they bear the time of the last look at the modules */
	struct lp_loaded_modules modules; /* as of then */
	bool sees_kernel;		  /* some event can hit there, so readers need to know where it is */
	unsigned int empty_rounds;
};

/* If not, the events only count. */
static inline bool lp_stream_is_wanted(const struct lp_stream *stream)
{
	return stream->sink || stream->session->writes_capture;
}

/* Sends the header, and what is in the scope already. */
struct lp_error *lp_stream_begin(struct lp_stream *stream);

/* One pass over the rings. */
struct lp_error *lp_stream_round(struct lp_stream *stream);

/* Once the events are stopped: sends the rest, and the losses. */
struct lp_error *lp_stream_last_round(struct lp_stream *stream);

/* Ends the sink and fills the summary. A stream that never began has no sink to end. */
struct lp_error *lp_stream_end(struct lp_stream *stream);

void lp_stream_release(struct lp_stream *stream);

/* header.c: the header of a session's stream. */

/* Fills session->header once the events are open. They come in the session's order, and then side_band. */
struct lp_error *lp_stream_fill_header(const struct lp_stream *stream);

/* Adds the session's events from this one on, which came later. */
void lp_session_extend_header(struct lp_session *session, size_t first_event);

/* snapshot.c: the threads, mappings and modules that are there at the start; the modules loaded since the last look. */
struct lp_error *lp_describe_scope(struct lp_stream *stream);
struct lp_error *lp_describe_new_modules(struct lp_stream *stream);

/* summary.c: the count of a run's hits. */

/* Whether some of the event's lost records may not have been hits, had they been read. */
bool lp_loss_is_bound(const struct lp_stream *stream, const struct lp_session_event *event);

/* Fills the session's summary once the stream has ended, and warns of the losses that it cannot count. */
void lp_summarize(const struct lp_stream *stream);

/* After a capture ran out of room and was salvaged: the hits that are not in it become lost. */
void lp_summarize_unwritten(const struct lp_stream *stream);

/* no_hits.c: why a probe had no hit. A sink that passes the stream on, and notes which of the targets were ever loaded.
 */

struct lp_sink *lp_load_watch_new(const struct lp_stream *stream, struct lp_sink *next);

/* For the probe of this event, after the run. The text is in the session's arena. */
const char *lp_explain_no_hits(const struct lp_stream *stream, const struct lp_session_event *event, uint64_t rejected,
			       uint64_t undecided);

/* Once the command's status is known: a death that our breakpoints may have caused is said, and explains the rest. */
void lp_explain_command_death(struct lp_session *session);
