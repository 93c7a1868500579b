/* Adds up the hits kept and lost, and warns of other losses. */
#include "summary.h"

#include "silence.h"

#include <inttypes.h>

/* Lines of "NAME HITS MISSES", one for each site. The group is not there, and misses are those of every process. */
static uint64_t count_misses(const char *profile, const char *name)
{
	LP_SCOPED_FREE char *word = lp_format("  %s ", name);
	uint64_t misses = 0;

	for (char *at = strstr(profile, word); at; at = strstr(at, word)) {
		strtoull(at + strlen(word), &at, 10);
		misses += strtoull(at, &at, 10);
	}
	return misses;
}

static void warn_of_missed_kprobes(const struct lp_session *session)
{
	LP_SCOPED(lp_text) profile = { 0 };

	LP_EACH(event, &session->events) {
		if (!event->plan || event->plan->target->kind == LP_TARGET_FILE)
			continue;
		if (!profile.size)
			lp_error_free(lp_tracefs_read(session->tracefs, "kprobe_profile", &profile));
		uint64_t misses = count_misses(lp_text_string(&profile), event->traced.name);

		if (misses)
			lp_notice(session->options.notices, LP_WARNING,
				  "the kernel skipped %s %" PRIu64
				  " times, in any process, and those hits are neither kept nor lost\n"
				  "it does so inside another kprobe, and when too many returns are pending",
				  event->traced.name, misses);
	}
}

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
		uint64_t rejected = 0;

		for (next = first; next < session->events.count && events[next].tally == events[first].tally; next++) {
			if (events[next].is_helper)
				continue;
			rejected += stream->rejected[next];
			tally->kept += events[next].recorded->samples - stream->rejected[next];
			tally->lost += events[next].recorded->lost;
		}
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
	warn_of_missed_kprobes(stream->session);
}
