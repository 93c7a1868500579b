/* Holds an idle event on each child, or one that stops the kernel from exchanging contexts. */
#include "anchors.h"

#include "attach.h"

#include <unistd.h>

enum { NEWS_RING_SIZE = 64 << 10 };

struct anchor {
	int pid, fd;
};

struct lp_anchors {
	struct lp_sink sink; /* takes the news */
	const struct lp_session *session;
	struct lp_recorder *recorder;
	bool is_listening;
	LP_VECTOR(struct anchor) held;
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct task_record {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

static bool is_at_risk(const struct lp_session_event *event)
{
	if (!event->format)
		return false;
	return event->plan ? event->plan->target->kind == LP_TARGET_FILE : strstr(event->format, "__probe_") != NULL;
}

static bool has_event_at_risk(const struct lp_session *session)
{
	if (session->options.scope.system_wide || session->options.scope.no_children)
		return false;
	LP_EACH(event, &session->events)
		if (is_at_risk(event))
			return true;
	return false;
}

static void anchor_process(struct lp_anchors *anchors, int pid)
{
	LP_EACH(event, &anchors->session->events) {
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = event->attr.config };
		int fd = -1;

		if (is_at_risk(event))
			lp_error_free(lp_open_idle_event(attr, pid, &fd)); /* it may be gone already */
		if (fd >= 0)
			LP_PUSH(&anchors->held, { pid, fd });
	}
}

static void forget_process(struct lp_anchors *anchors, int pid)
{
	for (size_t i = anchors->held.count; i-- > 0;) {
		if (anchors->held.items[i].pid == pid) {
			close(anchors->held.items[i].fd);
			anchors->held.items[i] = anchors->held.items[--anchors->held.count];
		}
	}
}

static struct lp_error *take_news(struct lp_sink *sink, struct lp_bytes records)
{
	struct lp_anchors *anchors = (struct lp_anchors *)sink;

	for (size_t at = 0; at < records.size;) {
		const struct task_record *record = (const struct task_record *)(records.data + at);

		if (record->header.type == PERF_RECORD_FORK && record->pid == record->tid)
			anchor_process(anchors, record->pid);
		else if (record->header.type == PERF_RECORD_EXIT && record->pid == record->tid)
			forget_process(anchors, record->pid);
		at += record->header.size;
	}
	return NULL;
}

static struct lp_error *open_events(struct lp_anchors *anchors, int command_pid)
{
	const struct lp_session *session = anchors->session;
	struct perf_event_attr idle = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true };
	struct perf_event_attr stops_exchange = idle, news = idle;
	LP_SCOPED_FD int trial = -1;

	stops_exchange.inherit = true;
	stops_exchange.sample_type = PERF_SAMPLE_READ;
	lp_error_free(lp_open_idle_event(stops_exchange, 0, &trial));
	anchors->is_listening = trial < 0;

	struct lp_ring_size size = { anchors->is_listening ? NEWS_RING_SIZE : 0, .wakes_at_once = true };

	LP_TRY(lp_recorder_new(&session->cpus, size, &anchors->recorder));
	if (!anchors->is_listening) {
		lp_recorder_add_event(anchors->recorder,
				      &(struct lp_recorded_event){ stops_exchange, .name = "dummy" });
		return lp_attach_to_scope(session, anchors->recorder, command_pid);
	}
	news.inherit = news.task = true;
	const struct lp_recorded_event *listener =
		lp_recorder_add_event(anchors->recorder, &(struct lp_recorded_event){ news, .name = "dummy" });

	/* With one event that they do not inherit, the first generation of children is safe from its birth. */
	lp_recorder_add_event(anchors->recorder, &(struct lp_recorded_event){ idle, .name = "dummy" });
	LP_TRY(lp_attach_to_scope(session, anchors->recorder, command_pid));
	lp_recorded_event_enable(listener);
	return NULL;
}

struct lp_error *lp_anchors_new(const struct lp_session *session, int command_pid, struct lp_anchors **ret)
{
	if (!has_event_at_risk(session))
		return NULL;
	LP_SCOPED(lp_anchors) *anchors = LP_NEW(struct lp_anchors);

	*anchors = (struct lp_anchors){ .sink.write = take_news, .session = session };
	LP_TRY(open_events(anchors, command_pid));
	*ret = LP_TAKE(anchors);
	return NULL;
}

void lp_anchors_free(struct lp_anchors *anchors)
{
	if (!anchors)
		return;
	LP_EACH(anchor, &anchors->held)
		close(anchor->fd);
	LP_RELEASE(&anchors->held);
	lp_recorder_free(anchors->recorder);
	free(anchors);
}

int lp_anchors_fd(const struct lp_anchors *anchors)
{
	return anchors && anchors->is_listening ? lp_recorder_fd(anchors->recorder) : -1;
}

struct lp_error *lp_anchors_update(struct lp_anchors *anchors)
{
	bool was_empty;

	return lp_recorder_drain(anchors->recorder, &anchors->sink, LP_DRAIN_BY_TIME, &was_empty);
}
