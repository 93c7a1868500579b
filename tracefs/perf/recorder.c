/* Opens events on threads and CPUs, and moves their records from the rings to a sink. */
#include "open.h"
#include "ring.h"

#include "internal/base/map.h"
#include "internal/base/string.h"
#include "internal/base/system.h"
#include "internal/tracefs/features.h"
#include "internal/tracefs/records.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { SMALLEST_RING = 128 << 10, LARGEST_SHARED_RING = 32 << 20 };
enum { MAX_PASSES = 4 }; /* a process that makes threads all the time never gives an empty one */

#define FIRST_MADE_UP_ID (UINT64_C(1) << 62) /* the kernel counts up from 1 */

/* One event on one CPU. */
struct lp_channel {
	struct lp_recorded_event *event;
	uint32_t last_tid;
	uint64_t kept_id, dropped_id; /* of that thread's latest samples */
};

/* What the ids in records stand for. */
struct id_table {
	struct lp_map channels; /* of struct lp_channel *, by id */
	struct lp_arena arena;
};

/* A LOST record of ours. Only a mark of a turn has the observation, and only one for the BPF ring has hits. */
struct gap_mark {
	uint16_t misc;
	int cpu;
	uint64_t time;
	struct lp_observation so_far;
	uint64_t id, lost;
};

struct lp_recorder {
	struct lp_cpus cpus;
	struct lp_ring *rings; /* one for each CPU, or NULL */
	struct lp_bpf_ring *bpf_ring;
	int epoll_fd, idle_tid;
	bool expects_doubles;
	LP_VECTOR(struct lp_recorded_event *) events;
	struct lp_map tried_threads; /* a set, since the last end of threads */
	struct lp_pids new_threads;  /* those of them that took the events */
	size_t passes, tried_before_pass;
	uint64_t lost_by_closed, id_for_marks;
	uint64_t reported_losses;	  /* in LOST records, which do not say whose they were */
	LP_VECTOR(struct gap_mark) turns; /* not yet written */

	/* An event that is reopened gets new ids, which no header has. They are kept until their records are read. */
	struct id_table first_ids, new_ids, older_ids;
	unsigned int drains_since_turnover;
	struct lp_text relabelled; /* a record on its way to the sink */
	struct lp_arena arena;
};

static void id_table_empty(struct id_table *table)
{
	lp_map_release(&table->channels);
	lp_arena_release(&table->arena);
	*table = (struct id_table){ .channels = LP_MAP_OF(struct lp_channel *) };
}

static void close_rings(struct lp_recorder *recorder)
{
	for (size_t i = 0; recorder->rings && i < recorder->cpus.count; i++)
		lp_ring_close(&recorder->rings[i]);
}

static struct lp_error *open_rings(struct lp_recorder *recorder, struct lp_ring_size size)
{
	for (size_t i = 0; i < recorder->cpus.count; i++) {
		struct epoll_event wanted = { .events = EPOLLIN };

		LP_TRY(lp_ring_open(&recorder->rings[i], recorder->cpus.items[i], size));
		if (epoll_ctl(recorder->epoll_fd, EPOLL_CTL_ADD, recorder->rings[i].fd, &wanted) < 0)
			return lp_error_system(errno, "cannot wait on a ring");
	}
	return NULL;
}

static struct lp_error *open_largest_rings(struct lp_recorder *recorder, struct lp_ring_size size)
{
	recorder->rings = LP_ARENA_ARRAY(&recorder->arena, struct lp_ring, recorder->cpus.count);
	for (;; size.bytes /= 2) {
		struct lp_error *err = open_rings(recorder, size);
		bool is_too_large = err && (err->system_errno == EPERM || err->system_errno == ENOMEM);

		if (!is_too_large || !size.may_shrink || size.bytes <= SMALLEST_RING)
			return err;
		lp_error_free(err);
		close_rings(recorder);
	}
}

struct lp_error *lp_recorder_new(const struct lp_cpus *cpus, struct lp_ring_size size, int idle_tid,
				 struct lp_recorder **ret)
{
	LP_SCOPED(lp_recorder) *recorder = LP_NEW(struct lp_recorder);

	id_table_empty(&recorder->first_ids);
	id_table_empty(&recorder->new_ids);
	id_table_empty(&recorder->older_ids);
	LP_APPEND(&recorder->cpus, cpus);
	recorder->idle_tid = idle_tid;
	recorder->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (recorder->epoll_fd < 0)
		return lp_error_system(errno, "cannot wait on the rings");
	if (size.bytes)
		LP_TRY(open_largest_rings(recorder, size));
	*ret = LP_TAKE(recorder);
	return NULL;
}

void lp_recorder_free(struct lp_recorder *recorder)
{
	if (!recorder)
		return;
	LP_EACH(event, &recorder->events) {
		lp_recorder_close_event(recorder, *event);
		LP_RELEASE(&(*event)->ids);
	}
	close_rings(recorder);
	lp_bpf_ring_free(recorder->bpf_ring);
	lp_close_if_open(recorder->epoll_fd);
	LP_RELEASE(&recorder->events);
	lp_map_release(&recorder->tried_threads);
	LP_RELEASE(&recorder->new_threads);
	LP_RELEASE(&recorder->turns);
	LP_RELEASE(&recorder->cpus);
	id_table_empty(&recorder->first_ids);
	id_table_empty(&recorder->new_ids);
	id_table_empty(&recorder->older_ids);
	lp_text_release(&recorder->relabelled);
	lp_arena_release(&recorder->arena);
	free(recorder);
}

struct lp_error *lp_recorder_bpf_ring(struct lp_recorder *recorder, const struct lp_bpf_ring **ret)
{
	size_t size = recorder->rings ? recorder->rings->page->data_size : SMALLEST_RING;

	for (size_t cpus = 2; cpus <= recorder->cpus.count && size < LARGEST_SHARED_RING; cpus *= 2)
		size *= 2;
	if (!recorder->bpf_ring) {
		LP_TRY(lp_bpf_ring_new(size, &recorder->bpf_ring));
		if (epoll_ctl(recorder->epoll_fd, EPOLL_CTL_ADD, lp_bpf_ring_fd(recorder->bpf_ring),
			      &(struct epoll_event){ .events = EPOLLIN | EPOLLET }) < 0)
			return lp_error_system(errno, "cannot wait on a ring");
	}
	*ret = recorder->bpf_ring;
	return NULL;
}

static void await_threads(const struct lp_recorder *recorder, struct lp_recorded_event *event, struct id_table *table)
{
	event->state = LP_AWAITS_THREADS;
	event->channels = LP_ARENA_ARRAY(&table->arena, struct lp_channel, recorder->cpus.count);
	for (size_t i = 0; i < recorder->cpus.count; i++)
		event->channels[i].event = event;
}

struct lp_recorded_event *lp_recorder_add_event(struct lp_recorder *recorder, const struct lp_recorded_event *wanted)
{
	struct lp_recorded_event *event = lp_arena_copy(&recorder->arena, wanted, sizeof(*wanted));

	lp_perf_complete_attr(&event->attr);
	await_threads(recorder, event, &recorder->first_ids);
	LP_PUSH(&recorder->events, event);
	if (event->source == LP_FROM_BPF_RING) {
		uint64_t *id = LP_PUSH(&event->ids, FIRST_MADE_UP_ID + recorder->events.count);

		*(struct lp_channel **)lp_map_insert(&recorder->first_ids.channels, id, sizeof(*id), NULL) =
			event->channels;
		event->state = LP_IS_OPEN;
	}
	return event;
}

static struct lp_error *open_channel(struct lp_recorder *recorder, struct lp_recorded_event *event, int tid,
				     size_t cpu_index)
{
	struct id_table *table = event->is_reopened ? &recorder->new_ids : &recorder->first_ids;
	struct perf_event_attr stand_in = event->attr;
	uint64_t id;
	int fd;

	stand_in.type = PERF_TYPE_SOFTWARE;
	stand_in.config = PERF_COUNT_SW_BPF_OUTPUT;
	stand_in.inherit = false;
	LP_TRY(lp_perf_open(event->source == LP_FROM_BPF_OUTPUT ? &stand_in : &event->attr, event->name, tid,
			    recorder->cpus.items[cpu_index], &fd));
	LP_PUSH(&event->fds, fd);
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0 ||
	    (recorder->rings && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, recorder->rings[cpu_index].fd) < 0))
		return lp_error_system(errno, "cannot join the event %s to its ring", event->name);
	if (!event->is_reopened)
		LP_PUSH(&event->ids, id);
	*(struct lp_channel **)lp_map_insert(&table->channels, &id, sizeof(id), NULL) = &event->channels[cpu_index];
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0)
		return lp_error_hint(
			lp_error_system(errno, "the kernel refuses the filter '%s' on %s", event->filter, event->name),
			"a filter compares the event's fields with constants");
	return NULL;
}

static struct lp_error *open_on_thread(struct lp_recorder *recorder, int tid)
{
	LP_EACH(it, &recorder->events) {
		struct lp_recorded_event *event = *it;
		int target = event->is_cpu_wide ? LP_ALL_THREADS : event->is_opened_once ? recorder->idle_tid : tid;

		if (event->state != LP_AWAITS_THREADS ||
		    ((event->is_cpu_wide || event->is_opened_once) && event->fds.count))
			continue;
		for (size_t i = 0; i < (event->is_opened_once ? 1 : recorder->cpus.count); i++)
			LP_TRY(open_channel(recorder, event, target, i));
	}
	LP_PUSH(&recorder->new_threads, tid);
	return NULL;
}

struct lp_error *lp_recorder_add_thread(struct lp_recorder *recorder, int tid)
{
	LP_SCOPED(lp_error) *err =
		lp_map_add(&recorder->tried_threads, &tid, sizeof(tid)) ? open_on_thread(recorder, tid) : NULL;

	return err && err->system_errno == ESRCH ? NULL : LP_TAKE(err);
}

bool lp_recorder_needs_another_pass(struct lp_recorder *recorder)
{
	bool found_some = recorder->tried_threads.values.count > recorder->tried_before_pass;

	recorder->tried_before_pass = recorder->tried_threads.values.count;
	recorder->expects_doubles |= found_some && recorder->passes;
	return ++recorder->passes < MAX_PASSES && found_some;
}

void lp_recorder_end_threads(struct lp_recorder *recorder, struct lp_pids *tids)
{
	const struct lp_recorded_event *last = recorder->events.items[recorder->events.count - 1];

	LP_EACH(event, &recorder->events)
		if ((*event)->state == LP_AWAITS_THREADS)
			(*event)->state = LP_IS_OPEN;
	if (!recorder->id_for_marks && last->ids.count)
		recorder->id_for_marks = last->ids.items[0];
	if (tids)
		LP_APPEND(tids, &recorder->new_threads);
	lp_map_release(&recorder->tried_threads);
	recorder->new_threads.count = recorder->passes = recorder->tried_before_pass = 0;
}

void lp_recorded_event_enable(const struct lp_recorded_event *event)
{
	LP_EACH(fd, &event->fds)
		ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
}

void lp_recorded_event_disable(const struct lp_recorded_event *event)
{
	LP_EACH(fd, &event->fds)
		ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

struct event_totals {
	uint64_t count, id, lost;
};

static struct event_totals totals_of(const struct lp_recorded_event *event)
{
	struct event_totals sum = { 0 };

	LP_EACH(fd, &event->fds) {
		struct event_totals totals = { 0 };

		if (read(*fd, &totals, sizeof(totals)) < 0)
			continue;
		sum.count += totals.count;
		sum.lost += totals.lost;
	}
	return sum;
}

uint64_t lp_recorded_event_count(const struct lp_recorded_event *event)
{
	return totals_of(event).count;
}

void lp_recorder_close_event(struct lp_recorder *recorder, struct lp_recorded_event *event)
{
	lp_recorded_event_disable(event);
	struct event_totals totals = totals_of(event);
	uint64_t lost = totals.lost;

	event->occurrences += totals.count;
	event->lost += lost;
	recorder->lost_by_closed += lost;
	LP_EACH(fd, &event->fds)
		close(*fd);
	LP_RELEASE(&event->fds);
	event->state = LP_IS_CLOSED;
}

void lp_recorder_close_events(struct lp_recorder *recorder)
{
	LP_EACH(event, &recorder->events)
		lp_recorder_close_event(recorder, *event);
}

void lp_recorder_reopen_event(struct lp_recorder *recorder, struct lp_recorded_event *event)
{
	bool has_reopened = LP_ANY(other, &recorder->events, (*other)->is_reopened && (*other)->state != LP_IS_CLOSED);

	/* Of two drains that ended since the older ids were closed, one began since then too, and took their records.
	 */
	if ((!recorder->rings || recorder->drains_since_turnover >= 2) && !has_reopened) {
		struct id_table spare = recorder->older_ids;

		id_table_empty(&spare);
		recorder->older_ids = recorder->new_ids;
		recorder->new_ids = spare;
		recorder->drains_since_turnover = 0;
	}
	event->is_reopened = true;
	event->attr.enable_on_exec = false;
	await_threads(recorder, event, &recorder->new_ids);
}

int lp_recorder_fd(const struct lp_recorder *recorder)
{
	return recorder->epoll_fd;
}

bool lp_recorder_is_behind(const struct lp_recorder *recorder)
{
	for (size_t i = 0; recorder->rings && i < recorder->cpus.count; i++)
		if (lp_ring_is_behind(&recorder->rings[i]))
			return true;
	return recorder->bpf_ring && lp_bpf_ring_is_behind(recorder->bpf_ring);
}

/* Both copies of a hit come back to back, under two ids. An id that comes again with no other between is no copy. */
static bool is_double(struct lp_channel *channel, const struct lp_sample_start *sample)
{
	if (channel->last_tid == sample->tid && channel->kept_id != sample->id && channel->dropped_id != sample->id) {
		channel->dropped_id = sample->id;
		return true;
	}
	*channel = (struct lp_channel){ channel->event, .last_tid = sample->tid, .kept_id = sample->id };
	return false;
}

static struct lp_channel *find_channel(const struct id_table *table, uint64_t id)
{
	struct lp_channel **channel = lp_map_find(&table->channels, &id, sizeof(id));

	return channel ? *channel : NULL;
}

static struct lp_channel *find_reopened_channel(const struct lp_recorder *recorder, uint64_t id)
{
	return find_channel(&recorder->new_ids, id) ?: find_channel(&recorder->older_ids, id);
}

static bool take_sample(const struct lp_recorder *recorder, struct lp_channel *channel,
			const struct lp_sample_start *sample)
{
	if (!channel)
		return false;
	channel->event->arrivals++;
	if (recorder->expects_doubles && is_double(channel, sample))
		return false;
	channel->event->samples++;
	return true;
}

/* A sample and a LOST record both start with their event's id, and the latter ends with it too. A ring is read-only. */
static struct lp_error *write_relabelled(struct lp_recorder *recorder, const struct perf_event_header *record,
					 uint64_t id, struct lp_sink *sink)
{
	struct lp_text *copy = &recorder->relabelled;

	copy->size = 0;
	lp_text_bytes(copy, record, record->size);
	memcpy(copy->data + sizeof(*record), &id, sizeof(id));
	if (record->type == PERF_RECORD_LOST)
		memcpy(copy->data + record->size - sizeof(id), &id, sizeof(id));
	return sink->write(sink, lp_text_view(copy));
}

static struct lp_error *pass_on(struct lp_recorder *recorder, struct lp_bytes records, struct lp_sink *sink)
{
	const uint8_t *unwritten = records.data, *end = records.data + records.size;

	for (const uint8_t *next, *record = records.data; record < end; record = next) {
		const struct perf_event_header *header = (const struct perf_event_header *)record;

		next = record + header->size;
		if (header->type != PERF_RECORD_SAMPLE && header->type != PERF_RECORD_LOST)
			continue;
		const struct lp_sample_start *start = (const struct lp_sample_start *)record;
		struct lp_channel *first = find_channel(&recorder->first_ids, start->id);
		struct lp_channel *channel = first ?: find_reopened_channel(recorder, start->id);
		bool is_kept = header->type == PERF_RECORD_LOST || take_sample(recorder, channel, start);

		if (header->type == PERF_RECORD_LOST)
			recorder->reported_losses += ((const uint64_t *)(header + 1))[1];
		if (is_kept && channel == first)
			continue;
		uint64_t id = is_kept ? channel->event->ids.items[0] : 0;

		LP_TRY(lp_sink_write(sink, lp_bytes_between(unwritten, record)));
		if (is_kept)
			LP_TRY(write_relabelled(recorder, header, id, sink));
		unwritten = next;
	}
	return lp_sink_write(sink, lp_bytes_between(unwritten, end));
}

static struct lp_error *write_gap_mark(struct lp_recorder *recorder, struct gap_mark mark, struct lp_sink *sink)
{
	const uint64_t losses[] = { mark.id ?: recorder->id_for_marks, mark.lost };
	const uint64_t origin[] = { 0, mark.time, mark.cpu, losses[0] };
	size_t extra = mark.misc & LP_MISC_TURN ? sizeof(mark.so_far) : 0;
	struct perf_event_header header = { PERF_RECORD_LOST, mark.misc,
					    sizeof(header) + sizeof(losses) + extra + sizeof(origin) };
	LP_SCOPED(lp_text) record = { 0 };

	lp_text_bytes(&record, &header, sizeof(header));
	lp_text_bytes(&record, losses, sizeof(losses));
	lp_text_bytes(&record, &mark.so_far, extra);
	lp_text_bytes(&record, origin, sizeof(origin));
	return sink->write(sink, lp_text_view(&record));
}

void lp_recorder_mark_turn(struct lp_recorder *recorder, int gap_step, struct lp_observation so_far)
{
	uint16_t step = gap_step > 0 ? LP_MISC_GAP_OPENS : gap_step < 0 ? LP_MISC_GAP_CLOSES : 0;

	if (recorder->rings)
		LP_PUSH(&recorder->turns,
			{ LP_MISC_TURN | step, recorder->cpus.items[0], lp_monotonic_ns(), .so_far = so_far });
}

/*
 * The kernel tells of a loss only with the next record that the same CPU has room for. Meanwhile the threads go on,
 * on other CPUs too, so the stream says from when to when the ring was full.
 */
static struct lp_error *mark_gap(struct lp_recorder *recorder, struct lp_ring *ring, struct lp_sink *sink)
{
	uint64_t lost = recorder->lost_by_closed;

	LP_EACH(event, &recorder->events)
		lost += totals_of(*event).lost;
	if (lost == ring->lost_at_gap_end && lp_kernel_has(LP_KERNEL_LOST_COUNTS))
		return NULL;
	lp_ring_refresh(ring);

	uint64_t start = ring->gap_start ?: ring->newest;

	ring->gap_start = 0;
	ring->gap_end = lp_monotonic_ns();
	ring->lost_at_gap_end = lost;
	LP_TRY(write_gap_mark(recorder, (struct gap_mark){ LP_MISC_GAP_OPENS, ring->cpu, .time = start }, sink));
	return write_gap_mark(recorder, (struct gap_mark){ LP_MISC_GAP_CLOSES, ring->cpu, .time = ring->gap_end },
			      sink);
}

static struct lp_error *drain_ring(struct lp_recorder *recorder, struct lp_ring *ring, uint64_t until,
				   struct lp_sink *sink)
{
	for (struct lp_bytes records; (records = lp_ring_peek(ring, until)).size;) {
		LP_TRY(pass_on(recorder, records, sink));
		if (lp_ring_consume(ring, records.size))
			LP_TRY(mark_gap(recorder, ring, sink));
	}
	return NULL;
}

/* Always from the ring with the oldest record, for as long as no other ring has an older one. */
static struct lp_error *merge_rings(struct lp_recorder *recorder, uint64_t until, struct lp_sink *sink)
{
	for (;;) {
		struct lp_ring *oldest = NULL;
		uint64_t first = until, second = until;

		for (size_t i = 0; i < recorder->cpus.count; i++) {
			uint64_t time = lp_ring_next_time(&recorder->rings[i]);

			second = LP_MIN(second, LP_MAX(first, time));
			if (time <= first) {
				first = time;
				oldest = &recorder->rings[i];
			}
		}
		if (!oldest)
			return NULL;
		LP_TRY(drain_ring(recorder, oldest, second, sink));
	}
}

static uint64_t refresh_rings(struct lp_recorder *recorder)
{
	uint64_t newest = 0;

	for (size_t i = 0; i < recorder->cpus.count; i++) {
		uint64_t time = lp_ring_refresh(&recorder->rings[i]);

		newest = LP_MAX(newest, time);
	}
	return newest;
}

static struct lp_error *drain_until(struct lp_recorder *recorder, uint64_t until, enum lp_drain_order order,
				    struct lp_sink *sink)
{
	if (order == LP_DRAIN_BY_TIME)
		return merge_rings(recorder, until, sink);
	for (size_t i = 0; i < recorder->cpus.count; i++)
		LP_TRY(drain_ring(recorder, &recorder->rings[i], until, sink));
	return NULL;
}

/* The scheduler's statistics count nanoseconds. */
static bool samples_all_it_counts(const struct lp_recorded_event *event)
{
	return event->attr.type == PERF_TYPE_TRACEPOINT && !event->is_cpu_wide && event->attr.sample_period == 1 &&
	       !lp_starts_with(event->name, "sched:sched_stat_");
}

static void set_inferred_losses(struct lp_recorded_event *event, uint64_t losses)
{
	event->lost += losses - event->inferred_losses;
	event->inferred_losses = losses;
}

/*
 * Once a probe is closed and drained, what it counted and did not deliver was lost. Whatever else the rings reported
 * goes to the first event that cannot tell, which is the side band unless something is sampled.
 */
static void infer_losses(struct lp_recorder *recorder)
{
	struct lp_recorded_event *first_other = NULL;
	uint64_t rest = recorder->reported_losses;

	LP_EACH(it, &recorder->events) {
		struct lp_recorded_event *event = *it;

		if (event->state != LP_IS_CLOSED)
			return;
		if (event->source == LP_FROM_BPF_OUTPUT) { /* its program has counted them */
			rest -= LP_MIN(rest, event->lost);
			continue;
		}
		if (!samples_all_it_counts(event)) {
			first_other = first_other ?: event;
			continue;
		}
		set_inferred_losses(event, event->occurrences - LP_MIN(event->occurrences, event->arrivals));
		rest -= LP_MIN(rest, event->inferred_losses);
	}
	if (first_other)
		set_inferred_losses(first_other, rest);
}

static struct lp_error *mark_bpf_gap(struct lp_recorder *recorder, struct lp_sink *sink)
{
	struct lp_bpf_gap gap = lp_bpf_ring_take_gap(recorder->bpf_ring);
	struct gap_mark mark = { LP_MISC_GAP_OPENS, recorder->cpus.items[0], .time = gap.start };

	if (!gap.start)
		return NULL;
	LP_TRY(write_gap_mark(recorder, mark, sink));
	mark = (struct gap_mark){ 0, mark.cpu, lp_monotonic_ns(), .id = gap.id, .lost = gap.lost };
	LP_TRY(write_gap_mark(recorder, mark, sink));
	return write_gap_mark(recorder, (struct gap_mark){ LP_MISC_GAP_CLOSES, mark.cpu, .time = mark.time }, sink);
}

static struct lp_error *drain_bpf_ring(struct lp_recorder *recorder, struct lp_sink *sink, bool *was_empty)
{
	struct epoll_event edges[8];

	while (epoll_wait(recorder->epoll_fd, edges, LP_COUNT(edges), 0) == LP_COUNT(edges))
		continue;
	lp_bpf_ring_start_pass(recorder->bpf_ring);
	for (struct lp_bytes samples; (samples = lp_bpf_ring_take(recorder->bpf_ring)).size; *was_empty = false)
		LP_TRY(pass_on(recorder, samples, sink));
	return mark_bpf_gap(recorder, sink);
}

struct lp_error *lp_recorder_drain(struct lp_recorder *recorder, struct lp_sink *sink, enum lp_drain_order order,
				   bool *was_empty)
{
	uint64_t newest = refresh_rings(recorder);
	size_t turn_count = recorder->turns.count; /* more may come while the sink works */

	*was_empty = !newest && !turn_count;
	/* Whatever led up to the records that we have just seen is sure to be there when we look again. */
	if (order == LP_DRAIN_BY_TIME)
		refresh_rings(recorder);
	for (; turn_count; turn_count--) {
		struct gap_mark turn = recorder->turns.items[0];

		memmove(recorder->turns.items, recorder->turns.items + 1, --recorder->turns.count * sizeof(turn));
		LP_TRY(drain_until(recorder, LP_MIN(turn.time, newest), order, sink));
		LP_TRY(write_gap_mark(recorder, turn, sink));
	}
	LP_TRY(drain_until(recorder, newest, order, sink));
	if (recorder->bpf_ring)
		LP_TRY(drain_bpf_ring(recorder, sink, was_empty));
	recorder->drains_since_turnover++;
	if (!lp_kernel_has(LP_KERNEL_LOST_COUNTS))
		infer_losses(recorder);
	return NULL;
}
