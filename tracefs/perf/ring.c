/* Maps a ring and reads its records, across the wrap too. */
#include "ring.h"

#include "open.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	BATCH_SIZE = 256 << 10, /* room goes back to the kernel in steps of this size */
	WAKE_AT_PART = 8,	/* we are woken early, so that most of the ring is left for our delays */
	WAKE_AT_MOST = 4 << 20,
	LARGEST_WRITE = 65 << 10, /* a record, and a LOST record before it */
};

struct lp_error *lp_ring_open(struct lp_ring *ring, int cpu, struct lp_ring_size size)
{
	/* The owner is an idle event of our own thread: one on a traced thread would hang up when that ends. */
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = true,
		.watermark = true,
		.wakeup_watermark = size.wakes_at_once ? 1 : LP_MIN(size.bytes / WAKE_AT_PART, (size_t)WAKE_AT_MOST)
	};
	LP_SCOPED_FD int fd = -1;

	lp_perf_complete_attr(&attr);
	LP_TRY(lp_perf_open(&attr, "that owns a ring", 0, cpu, &fd));
	void *memory = mmap(NULL, getpagesize() + size.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return lp_error_hint(lp_error_system(errno, "cannot map a ring of %zu KiB", size.bytes >> 10),
				     "ask for less with -m, raise ulimit -l, or grant CAP_IPC_LOCK");
	*ring = (struct lp_ring){ .cpu = cpu, .fd = lp_take_fd(&fd), .page = memory };
	return NULL;
}

void lp_ring_close(struct lp_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, ring->page->data_offset + ring->page->data_size);
	close(ring->fd);
	lp_text_release(&ring->joined);
	ring->page = NULL;
}

/* Sizes are multiples of eight, so no header and no time wraps around the end. */
static const void *at(const struct lp_ring *ring, uint64_t position)
{
	return (const uint8_t *)ring->page + ring->page->data_offset + (position & (ring->page->data_size - 1));
}

static uint64_t time_at(const struct lp_ring *ring, uint64_t position)
{
	const struct perf_event_header *header = at(ring, position);
	size_t from_end = 3 * sizeof(uint64_t); /* other records end with their time, CPU and id */

	if (position == ring->head)
		return UINT64_MAX;
	position +=
		header->type == PERF_RECORD_SAMPLE ? offsetof(struct lp_sample_start, time) : header->size - from_end;
	return *(const uint64_t *)at(ring, position);
}

static size_t size_at(const struct lp_ring *ring, uint64_t position)
{
	return ((const struct perf_event_header *)at(ring, position))->size;
}

uint64_t lp_ring_refresh(struct lp_ring *ring)
{
	uint64_t position = ring->head;

	ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	for (; position != ring->head; position += size_at(ring, position)) {
		const struct perf_event_header *header = at(ring, position);

		if (header->type == PERF_RECORD_LOST && !ring->gap_start && ring->newest > ring->gap_end)
			ring->gap_start = ring->newest;
		ring->newest = LP_MAX(ring->newest, time_at(ring, position));
	}
	return ring->head == ring->page->data_tail ? 0 : ring->newest;
}

bool lp_ring_is_behind(const struct lp_ring *ring)
{
	uint64_t unread = __atomic_load_n(&ring->page->data_head, __ATOMIC_RELAXED) - ring->page->data_tail;

	return unread > 2 * LP_MIN(ring->page->data_size / WAKE_AT_PART, (uint64_t)WAKE_AT_MOST);
}

uint64_t lp_ring_next_time(const struct lp_ring *ring)
{
	return time_at(ring, ring->page->data_tail);
}

static struct lp_bytes join_wrapped(struct lp_ring *ring, size_t before_end, size_t size)
{
	ring->joined.size = 0;
	lp_text_bytes(&ring->joined, at(ring, ring->page->data_tail), before_end);
	lp_text_bytes(&ring->joined, at(ring, 0), size - before_end);
	return (struct lp_bytes){ (const uint8_t *)ring->joined.data, size };
}

struct lp_bytes lp_ring_peek(struct lp_ring *ring, uint64_t until)
{
	uint64_t tail = ring->page->data_tail;
	size_t before_end = ring->page->data_size - (tail & (ring->page->data_size - 1)), size = 0;

	while (size < BATCH_SIZE && time_at(ring, tail + size) <= until) {
		size_t next = size_at(ring, tail + size);

		if (next > before_end && !size)
			return join_wrapped(ring, before_end, next);
		if (size + next > before_end)
			break;
		size += next;
	}
	return (struct lp_bytes){ at(ring, tail), size };
}

bool lp_ring_consume(struct lp_ring *ring, size_t size)
{
	uint64_t tail = ring->page->data_tail;

	__atomic_store_n(&ring->page->data_tail, tail + size, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_SEQ_CST) - tail + LARGEST_WRITE > ring->page->data_size;
}
