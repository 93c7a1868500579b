/* Follows the forks in a session's scope, and anchors uprobes in the children where the kernel needs it. */
#include "descendants.h"

#include "attach.h"

#include "internal/base/system.h"
#include "internal/tracefs/features.h"

#include <poll.h>
#include <sys/pidfd.h>
#include <unistd.h>

enum { NEWS_RING_SIZE = 64 << 10 };

struct descendant {
	int pid, exit_fd;
	bool is_founder;
	LP_VECTOR(int) anchors; /* for each of the session's triggers, a descriptor or -1 */
};

struct lp_descendants {
	struct lp_sink sink; /* takes the news */
	const struct lp_session *session;
	struct lp_recorder *recorder;
	const struct lp_recorded_event *listener; /* it also counts CPU time */
	bool needs_anchors, has_exits;
	LP_VECTOR(struct descendant) processes;
	struct lp_map first_threads;
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT */
struct task_record {
	struct perf_event_header header;
	int32_t pid, parent_pid, tid, parent_tid;
};

static void renew_anchors(const struct lp_descendants *descendants, struct descendant *process)
{
	const struct lp_session *session = descendants->session;

	for (size_t i = 0; descendants->needs_anchors && !process->is_founder && i < session->triggers.count; i++) {
		const struct lp_trigger *trigger = session->triggers.items[i];
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = trigger->id };
		int *fd = i < process->anchors.count ? &process->anchors.items[i] : LP_PUSH(&process->anchors, -1);
		bool is_wanted = !trigger->is_kprobe && !trigger->is_lifted;

		if (is_wanted && *fd < 0)
			lp_error_free(lp_open_idle_event(attr, process->pid, fd)); /* it may be gone already */
		else if (!is_wanted && *fd >= 0)
			close(lp_take_fd(fd));
	}
}

void lp_descendants_renew_anchors(struct lp_descendants *descendants)
{
	for (size_t i = 0; descendants && i < descendants->processes.count; i++)
		renew_anchors(descendants, &descendants->processes.items[i]);
}

static void process_release(struct descendant *process)
{
	LP_EACH(fd, &process->anchors)
		lp_close_if_open(*fd);
	LP_RELEASE(&process->anchors);
	close(process->exit_fd);
}

static void add_process(struct lp_descendants *descendants, int pid, bool is_founder)
{
	int exit_fd = pidfd_open(pid, 0);

	if (exit_fd >= 0)
		renew_anchors(descendants,
			      LP_PUSH(&descendants->processes, { pid, exit_fd, .is_founder = is_founder }));
}

/* The end of its first thread is not the end of a process, so the records are only a reason to look. */
static void forget_the_dead(struct lp_descendants *descendants)
{
	LP_SCOPED_FREE LP_VECTOR(struct pollfd) exits = { 0 };
	size_t kept = 0;

	LP_EACH(process, &descendants->processes)
		LP_PUSH(&exits, { process->exit_fd, POLLIN, 0 });
	poll(exits.items, exits.count, 0);
	for (size_t i = 0; i < exits.count; i++) {
		if (exits.items[i].revents)
			process_release(&descendants->processes.items[i]);
		else
			descendants->processes.items[kept++] = descendants->processes.items[i];
	}
	descendants->processes.count = kept;
	descendants->has_exits = false;
}

static struct lp_error *take_news(struct lp_sink *sink, struct lp_bytes records)
{
	struct lp_descendants *descendants = (struct lp_descendants *)sink;

	for (size_t at = 0; at < records.size;) {
		const struct task_record *record = (const struct task_record *)(records.data + at);

		if (record->header.type == PERF_RECORD_FORK && record->pid == record->tid)
			add_process(descendants, record->pid, false);
		descendants->has_exits |= record->header.type == PERF_RECORD_EXIT;
		at += record->header.size;
	}
	return NULL;
}

static void add_founders(struct lp_descendants *descendants, const struct lp_pids *tids)
{
	LP_SCOPED(lp_map) leaders = { 0 };

	LP_EACH(tid, tids) {
		int pid = lp_thread_leader(*tid);

		lp_map_add(&descendants->first_threads, tid, sizeof(*tid));
		if (pid && lp_map_add(&leaders, &pid, sizeof(pid)))
			add_process(descendants, pid, true);
	}
}

static struct lp_error *listen_for_forks(struct lp_descendants *descendants, int command_pid)
{
	const struct lp_session *session = descendants->session;
	struct perf_event_attr idle = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true };
	struct perf_event_attr news = idle;
	LP_SCOPED_FREE struct lp_pids tids = { 0 };

	news.config = PERF_COUNT_SW_TASK_CLOCK;
	news.inherit = news.task = !session->options.scope.no_children;
	descendants->needs_anchors = news.inherit && !lp_kernel_has(LP_KERNEL_INHERITED_READS);
	news.sample_type = descendants->needs_anchors ? 0 : PERF_SAMPLE_READ;

	struct lp_ring_size size = { NEWS_RING_SIZE, .wakes_at_once = descendants->needs_anchors };

	LP_TRY(lp_recorder_new(&session->cpus, size, 0, &descendants->recorder));
	descendants->listener =
		lp_recorder_add_event(descendants->recorder, &(struct lp_recorded_event){ news, .name = "task-clock" });

	/* With one event that they do not inherit, the first generation of children is safe from its birth. */
	if (descendants->needs_anchors)
		lp_recorder_add_event(descendants->recorder, &(struct lp_recorded_event){ idle, .name = "dummy" });
	LP_TRY(lp_attach_to_scope(session, descendants->recorder, command_pid));
	lp_recorded_event_enable(descendants->listener);
	lp_recorder_end_threads(descendants->recorder, &tids);
	add_founders(descendants, &tids);
	return NULL;
}

struct lp_error *lp_descendants_new(const struct lp_session *session, int command_pid, struct lp_descendants **ret)
{
	LP_SCOPED(lp_descendants) *descendants = LP_NEW(struct lp_descendants);

	*descendants = (struct lp_descendants){ .sink.write = take_news, .session = session };
	LP_TRY(listen_for_forks(descendants, command_pid));
	*ret = LP_TAKE(descendants);
	return NULL;
}

void lp_descendants_free(struct lp_descendants *descendants)
{
	if (!descendants)
		return;
	LP_EACH(process, &descendants->processes)
		process_release(process);
	LP_RELEASE(&descendants->processes);
	lp_map_release(&descendants->first_threads);
	lp_recorder_free(descendants->recorder);
	free(descendants);
}

int lp_descendants_fd(const struct lp_descendants *descendants)
{
	return lp_recorder_fd(descendants->recorder);
}

struct lp_error *lp_descendants_update(struct lp_descendants *descendants)
{
	bool was_empty;

	LP_TRY(lp_recorder_drain(descendants->recorder, &descendants->sink, LP_DRAIN_BY_TIME, &was_empty));
	if (descendants->has_exits)
		forget_the_dead(descendants);
	return NULL;
}

uint64_t lp_descendants_cpu_ns(const struct lp_descendants *descendants)
{
	return lp_recorded_event_count(descendants->listener);
}

void lp_descendants_list(const struct lp_descendants *descendants, struct lp_pids *pids)
{
	LP_EACH(process, &descendants->processes)
		LP_PUSH(pids, process->pid);
}

static struct lp_error *attach_once(struct lp_descendants *descendants, struct lp_recorder *recorder)
{
	LP_SCOPED_FREE struct lp_pids tids = { 0 };

	descendants->has_exits = true;
	LP_TRY(lp_descendants_update(descendants));
	LP_EACH(process, &descendants->processes)
		lp_threads_list(process->pid, &tids);
	LP_EACH(tid, &tids) {
		if (descendants->session->options.scope.no_children &&
		    !lp_map_find(&descendants->first_threads, tid, sizeof(*tid)))
			continue;
		LP_SCOPED(lp_error) *err = lp_recorder_add_thread(recorder, *tid);

		/* A child that has become another user was out of reach before, too. */
		if (err && err->cause != LP_PRIVILEGE)
			return lp_error_prefix(LP_TAKE(err), "thread %d", *tid);
	}
	return NULL;
}

struct lp_error *lp_descendants_attach(struct lp_descendants *descendants, struct lp_recorder *recorder)
{
	do
		LP_TRY(attach_once(descendants, recorder));
	while (lp_recorder_needs_another_pass(recorder));
	lp_descendants_renew_anchors(descendants);
	return NULL;
}
