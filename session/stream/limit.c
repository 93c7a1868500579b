/* A sink that passes on only the first hits. */
#include "sinks.h"

#include "internal/tracefs/records.h"

struct limit {
	struct lp_sink sink;
	struct lp_stream *stream;
	uint64_t left;
};

static struct lp_error *write_record(struct lp_sink *sink, struct lp_bytes bytes)
{
	struct limit *limit = (struct limit *)sink;
	struct lp_session *session = limit->stream->session;
	struct lp_record record;
	struct lp_origin origin;

	if (!lp_record_next(&(struct lp_cursor){ .rest = bytes }, &record) || record.type != PERF_RECORD_SAMPLE ||
	    !lp_parse_origin(limit->stream->parser, &record, &origin))
		return lp_sink_write(limit->sink.next, bytes);
	if (!limit->left) {
		limit->stream->rejected[origin.event].all++;
		return NULL;
	}
	if (!LP_ANY(event, &session->events, event->header_index == origin.event && event->is_helper) && !--limit->left)
		lp_session_stop(session);
	return lp_sink_write(limit->sink.next, bytes);
}

struct lp_sink *lp_limit_sink_new(struct lp_stream *stream, struct lp_sink *next)
{
	struct limit *limit = LP_NEW(struct limit);

	*limit = (struct limit){ { .write = write_record, .next = next },
				 stream,
				 .left = stream->session->options.scope.hit_limit };
	return &limit->sink;
}
