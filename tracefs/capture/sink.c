/* Each call goes down a chain of sinks to the first that takes it. */
#include "internal/tracefs/capture.h"

struct lp_error *lp_sink_begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	return !sink ? NULL : sink->begin ? sink->begin(sink, header) : lp_sink_begin(sink->next, header);
}

struct lp_error *lp_sink_write(struct lp_sink *sink, struct lp_bytes records)
{
	return !sink || !records.size ? NULL
	       : sink->write	      ? sink->write(sink, records)
				      : lp_sink_write(sink->next, records);
}

struct lp_error *lp_sink_flush(struct lp_sink *sink, struct lp_text *records)
{
	struct lp_bytes bytes = lp_text_view(records);

	records->size = 0;
	return lp_sink_write(sink, bytes);
}

struct lp_error *lp_sink_end_round(struct lp_sink *sink)
{
	return !sink ? NULL : sink->end_round ? sink->end_round(sink) : lp_sink_end_round(sink->next);
}

struct lp_error *lp_sink_end(struct lp_sink *sink)
{
	return !sink ? NULL : sink->end ? sink->end(sink) : lp_sink_end(sink->next);
}

void lp_sink_free(struct lp_sink *sink)
{
	if (sink && sink->release)
		sink->release(sink);
	free(sink);
}
