/* Adds up the hits kept and lost, and warns of other losses. */
#include "summary.h"

#include "silence.h"

#include "internal/base/string.h"
#include "internal/tracefs/reader.h"

#include <inttypes.h>

static void warn_of_other_losses(const struct lp_stream *stream)
{
	const struct lp_session *session = stream->session;
	uint64_t helpers = 0;

	LP_EACH(event, &session->events)
		helpers += event->is_helper ? event->recorded->lost : 0;
	if (helpers)
		lp_notice(session->options.notices, LP_WARNING,
			  "%" PRIu64 " function entries were lost, so some values from them are unavailable", helpers);
	if (stream->side_band->lost)
		lp_notice(session->options.notices, LP_WARNING,
			  "%" PRIu64 " records of mappings and threads were lost, so some names may be missing",
			  stream->side_band->lost);
}

static void fill_tallies(const struct lp_stream *stream)
{
	struct lp_session *session = stream->session;
	struct lp_summary *summary = &session->summary;

	for (size_t first = 0, next; first < session->events.count; first = next) {
		const struct lp_session_event *events = session->events.items;
		struct lp_hit_tally *tally = &summary->tallies.items[events[first].tally];
		uint64_t rejected = 0, undecided = 0;

		for (next = first; next < session->events.count && events[next].tally == events[first].tally; next++) {
			if (events[next].is_helper)
				continue;
			struct lp_rejections here = stream->rejected[events[next].header_index];

			rejected += here.all + events[next].in_kernel.rejected + events[next].in_kernel.undecided;
			undecided += here.undecided + events[next].in_kernel.undecided;
			tally->kept += events[next].recorded->samples - here.all;
			tally->lost += events[next].recorded->lost;
		}
		if (undecided)
			lp_notice(
				session->options.notices, LP_WARNING,
				"%s: the condition could not be decided for %" PRIu64 " hit%s, which %s left out\n"
				"it needed a value that was unavailable, as behind a NULL pointer, or it divided by zero",
				tally->name, undecided, lp_plural(undecided), undecided == 1 ? "was" : "were");
		if (!tally->kept && !tally->lost)
			tally->silence = lp_explain_silence(session, stream->load_watch, &events[first], rejected);
		summary->kept += tally->kept;
		summary->lost += tally->lost;
	}
}

void lp_summarize(const struct lp_stream *stream)
{
	fill_tallies(stream);
	warn_of_other_losses(stream);
}

void lp_summarize_unwritten(const struct lp_stream *stream)
{
	struct lp_session *session = stream->session;
	struct lp_summary *summary = &session->summary;
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", session->capture_fd);
	LP_SCOPED(lp_capture) *capture = NULL;
	LP_SCOPED(lp_error) *err = lp_capture_open(path, NULL, &capture);

	for (size_t i = 0; !err && i < LP_MIN(session->events.count, capture->header.events.count); i++) {
		const struct lp_session_event *event = &session->events.items[i];
		struct lp_hit_tally *tally = &summary->tallies.items[event->tally];
		uint64_t sent = event->recorded->samples - stream->rejected[i].all;
		uint64_t missing = event->is_helper ? 0 : sent - LP_MIN(sent, capture->sample_counts[i]);

		tally->kept -= missing;
		tally->lost += missing;
		summary->unwritten += missing;
	}
	summary->kept -= summary->unwritten;
	summary->lost += summary->unwritten;
}
