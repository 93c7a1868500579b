/* Adds up the hits kept and lost, and warns of other losses. */
#include "stream.h"

#include "internal/base/string.h"
#include "internal/tracefs/features.h"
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

static bool has_condition_in_recorder(const struct lp_stream *stream, const struct lp_session_event *event)
{
	if (!event->probe || !event->probe->has_condition)
		return false;
	/* A filter may let through more than the condition does. */
	return !event->planned || !event->planned->filter || event->probe->needs_pairing ||
	       stream->rejected[event->header_index].all;
}

bool lp_loss_is_bound(const struct lp_stream *stream, const struct lp_session_event *event)
{
	return event->recorded->lost && !event->is_helper &&
	       (event->may_have_others_skips || has_condition_in_recorder(stream, event));
}

static void count_hits(const struct lp_stream *stream)
{
	struct lp_session *session = stream->session;
	struct lp_summary *summary = &session->summary;
	bool may_miss_pages = session->plan_options.may_use_bpf && !lp_kernel_has(LP_KERNEL_SLEEPABLE_BPF);

	for (size_t first = 0, next; first < session->events.count; first = next) {
		const struct lp_session_event *events = session->events.items;
		struct lp_probe_summary *probe = &summary->probes.items[events[first].probe_index];
		uint64_t rejected = 0, undecided = 0;

		for (next = first;
		     next < session->events.count && events[next].probe_index == events[first].probe_index; next++) {
			if (events[next].is_helper)
				continue;
			struct lp_rejections here = stream->rejected[events[next].header_index];

			const struct lp_installed_event *installed = events[next].installed;

			rejected += here.all + (installed ? installed->rejected + installed->undecided : 0);
			undecided += here.undecided + (installed ? installed->undecided : 0);
			probe->kept += events[next].recorded->samples - here.all;
			probe->lost += events[next].recorded->lost;
			probe->lost_is_bound |= lp_loss_is_bound(stream, &events[next]);
		}
		if (undecided)
			lp_notice(
				session->options.notices, LP_WARNING,
				"%s: the condition could not be decided for %" PRIu64 " hit%s, which %s left out\n"
				"it needed a value that was unavailable, as behind a NULL pointer, or it divided by zero%s",
				probe->name, undecided, lp_plural(undecided), undecided == 1 ? "was" : "were",
				may_miss_pages ? "\na value may also have been " LP_NOT_IN_MEMORY : "");
		if (!probe->kept && !probe->lost)
			probe->why_no_hits =
				lp_explain_no_hits(stream, &events[first], rejected - undecided, undecided);
		summary->kept += probe->kept;
		summary->lost += probe->lost;
		summary->lost_is_bound |= probe->lost_is_bound;
	}
}

/* Where the kernel does the counting, only its skips can be lost. */
static void count_skips(struct lp_session *session)
{
	session->summary.lost = session->summary.skipped;
	session->summary.lost_is_bound = session->summary.skipped;
	if (session->summary.skipped)
		lp_notice(session->options.notices, LP_WARNING,
			  "the kernel skipped up to %" PRIu64 " hits, inside other kprobes", session->summary.skipped);
}

void lp_summarize(const struct lp_stream *stream)
{
	if (!stream->first) {
		count_skips(stream->session);
		return;
	}
	count_hits(stream);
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
		struct lp_probe_summary *probe = &summary->probes.items[event->probe_index];
		uint64_t sent = event->recorded->samples - stream->rejected[i].all;
		uint64_t missing = event->is_helper ? 0 : sent - LP_MIN(sent, capture->sample_counts[i]);

		probe->kept -= missing;
		probe->lost += missing;
		summary->unwritten += missing;
	}
	summary->kept -= summary->unwritten;
	summary->lost += summary->unwritten;
}
