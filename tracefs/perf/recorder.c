/* Opens events on threads and CPUs, and moves their records from the rings to a sink. */
#include "open.h"
#include "ring.h"

#include "internal/base/map.h"
#include "internal/base/system.h"
#include "internal/tracefs/records.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { SMALLEST_RING = 128 << 10 };

/* One event on one CPU. */
struct channel {
	struct lp_recorded_event *event;
	uint32_t last_tid;
	uint64_t kept_id, dropped_id; /* of that thread's latest samples */
};

struct event_entry {
	struct lp_recorded_event event;
	struct channel *channels;
};

struct lp_recorder {
	struct lp_cpus cpus;
	struct lp_ring *rings; /* one for each CPU, or NULL */
	int epoll_fd;
	bool expects_doubles;
	LP_VECTOR(struct event_entry *) entries;
	struct lp_map channel_by_id;
	struct lp_arena arena;
};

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

struct lp_error *lp_recorder_new(const struct lp_cpus *cpus, struct lp_ring_size size, struct lp_recorder **ret)
{
	LP_SCOPED(lp_recorder) *recorder = LP_NEW(struct lp_recorder);

	recorder->channel_by_id = LP_MAP_OF(struct channel *);
	LP_EACH(cpu, cpus)
		LP_PUSH(&recorder->cpus, *cpu);
	recorder->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (recorder->epoll_fd < 0)
		return lp_error_system(errno, "cannot wait on the rings");
	if (size.bytes)
		LP_TRY(open_largest_rings(recorder, size));
	*ret = LP_TAKE(recorder);
	return NULL;
}

void lp_recorder_close(struct lp_recorder *recorder)
{
	LP_EACH(entry, &recorder->entries) {
		LP_EACH(fd, &(*entry)->event.fds)
			close(*fd);
		LP_RELEASE(&(*entry)->event.fds);
		LP_RELEASE(&(*entry)->event.ids);
	}
	close_rings(recorder);
}

void lp_recorder_free(struct lp_recorder *recorder)
{
	if (!recorder)
		return;
	lp_recorder_close(recorder);
	lp_close_if_open(recorder->epoll_fd);
	LP_RELEASE(&recorder->entries);
	LP_RELEASE(&recorder->cpus);
	lp_map_release(&recorder->channel_by_id);
	lp_arena_release(&recorder->arena);
	free(recorder);
}

struct lp_recorded_event *lp_recorder_add_event(struct lp_recorder *recorder, const struct lp_recorded_event *event)
{
	struct event_entry *entry = LP_ARENA_NEW(&recorder->arena, struct event_entry);

	entry->event = *event;
	lp_perf_complete_attr(&entry->event.attr);
	entry->channels = LP_ARENA_ARRAY(&recorder->arena, struct channel, recorder->cpus.count);
	for (size_t i = 0; i < recorder->cpus.count; i++)
		entry->channels[i].event = &entry->event;
	LP_PUSH(&recorder->entries, entry);
	return &entry->event;
}

static struct lp_error *open_channel(struct lp_recorder *recorder, struct event_entry *entry, int tid, size_t cpu_index)
{
	struct lp_recorded_event *event = &entry->event;
	uint64_t id;
	int fd;

	LP_TRY(lp_perf_open(&event->attr, event->name, tid, recorder->cpus.items[cpu_index], &fd));
	LP_PUSH(&event->fds, fd);
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id) < 0 ||
	    (recorder->rings && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, recorder->rings[cpu_index].fd) < 0))
		return lp_error_system(errno, "cannot join the event %s to its ring", event->name);
	LP_PUSH(&event->ids, id);
	*(struct channel **)lp_map_insert(&recorder->channel_by_id, &id, sizeof(id), NULL) =
		&entry->channels[cpu_index];
	if (event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter) < 0)
		return lp_error_hint(
			lp_error_system(errno, "the kernel refuses the filter '%s' on %s", event->filter, event->name),
			"a filter compares the event's fields with constants");
	return NULL;
}

struct lp_error *lp_recorder_add_thread(struct lp_recorder *recorder, int tid)
{
	LP_EACH(entry, &recorder->entries) {
		const struct lp_recorded_event *event = &(*entry)->event;

		if ((event->is_cpu_wide || event->is_opened_once) && event->fds.count)
			continue;
		for (size_t i = 0; i < (event->is_opened_once ? 1 : recorder->cpus.count); i++)
			LP_TRY(open_channel(recorder, *entry, event->is_cpu_wide ? LP_ALL_THREADS : tid, i));
	}
	return NULL;
}

void lp_recorded_event_enable(const struct lp_recorded_event *event)
{
	LP_EACH(fd, &event->fds)
		ioctl(*fd, PERF_EVENT_IOC_ENABLE, 0);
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
	return false;
}

void lp_recorder_expect_doubles(struct lp_recorder *recorder)
{
	recorder->expects_doubles = true;
}

/* Both copies of a hit come back to back, under two ids. An id that comes again with no other between is no copy. */
static bool is_double(struct channel *channel, const struct lp_sample_start *sample)
{
	if (channel->last_tid == sample->tid && channel->kept_id != sample->id && channel->dropped_id != sample->id) {
		channel->dropped_id = sample->id;
		return true;
	}
	*channel = (struct channel){ channel->event, .last_tid = sample->tid, .kept_id = sample->id };
	return false;
}

static bool take_sample(struct lp_recorder *recorder, const struct lp_sample_start *sample)
{
	struct channel **channel = lp_map_find(&recorder->channel_by_id, &sample->id, sizeof(sample->id));

	if (!channel || (recorder->expects_doubles && is_double(*channel, sample)))
		return false;
	(*channel)->event->samples++;
	return true;
}

static struct lp_error *write_range(struct lp_sink *sink, const uint8_t *from, const uint8_t *to)
{
	return from < to ? sink->write(sink, (struct lp_bytes){ from, to - from }) : NULL;
}

static struct lp_error *pass_on(struct lp_recorder *recorder, struct lp_bytes records, struct lp_sink *sink)
{
	const uint8_t *unwritten = records.data, *end = records.data + records.size;

	for (const uint8_t *next, *record = records.data; record < end; record = next) {
		const struct perf_event_header *header = (const struct perf_event_header *)record;

		next = record + header->size;
		if (header->type == PERF_RECORD_SAMPLE &&
		    !take_sample(recorder, (const struct lp_sample_start *)record)) {
			LP_TRY(write_range(sink, unwritten, record));
			unwritten = next;
		}
	}
	return write_range(sink, unwritten, end);
}

static uint64_t lost_by(int fd)
{
	struct {
		uint64_t count, id, lost;
	} totals;

	return read(fd, &totals, sizeof(totals)) == sizeof(totals) ? totals.lost : 0;
}

static struct lp_error *write_gap_mark(struct lp_sink *sink, uint16_t misc, int cpu, uint64_t id, uint64_t time)
{
	struct {
		struct perf_event_header header;
		uint64_t id, lost;
		uint64_t task, time, cpu, identifier;
	} mark = { { PERF_RECORD_LOST, misc, sizeof(mark) }, id, .time = time, .cpu = cpu, .identifier = id };

	return sink->write(sink, (struct lp_bytes){ (const uint8_t *)&mark, sizeof(mark) });
}

/*
 * The kernel tells of a loss only with the next record that the same CPU has room for. Meanwhile the threads go on,
 * on other CPUs too, so the stream says from when to when the ring was full.
 */
static struct lp_error *mark_gap(struct lp_recorder *recorder, struct lp_ring *ring, struct lp_sink *sink)
{
	uint64_t lost = 0, id = 0;

	LP_EACH(entry, &recorder->entries) {
		LP_EACH(fd, &(*entry)->event.fds)
			lost += lost_by(*fd);
		if ((*entry)->event.ids.count)
			id = (*entry)->event.ids.items[0];
	}
	if (lost == ring->lost_at_gap_end)
		return NULL;
	lp_ring_refresh(ring);

	uint64_t start = ring->gap_start ?: ring->newest;

	ring->gap_start = 0;
	ring->gap_end = lp_monotonic_ns();
	ring->lost_at_gap_end = lost;
	LP_TRY(write_gap_mark(sink, LP_MISC_GAP_OPENS, ring->cpu, id, start));
	return write_gap_mark(sink, LP_MISC_GAP_CLOSES, ring->cpu, id, ring->gap_end);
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

struct lp_error *lp_recorder_drain(struct lp_recorder *recorder, struct lp_sink *sink, enum lp_drain_order order,
				   bool *was_empty)
{
	uint64_t newest = refresh_rings(recorder);

	*was_empty = !newest;
	if (order == LP_DRAIN_BY_TIME) {
		/* Whatever led up to the records that we have just seen is sure to be there when we look again. */
		refresh_rings(recorder);
		return merge_rings(recorder, newest, sink);
	}
	for (size_t i = 0; i < recorder->cpus.count; i++)
		LP_TRY(drain_ring(recorder, &recorder->rings[i], newest, sink));
	return NULL;
}

void lp_recorder_stop(struct lp_recorder *recorder)
{
	LP_EACH(entry, &recorder->entries) {
		struct lp_recorded_event *event = &(*entry)->event;

		LP_EACH(fd, &event->fds) {
			ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
			event->lost += lost_by(*fd);
		}
	}
}
