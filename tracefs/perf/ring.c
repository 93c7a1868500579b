#include "ring.h"

#include "open.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	BATCH_SIZE = 256 << 10, /* room goes back to the kernel in steps of this size */
	WAKE_AT_PART = 8,	/* we are woken early, so that most of the ring is left for our delays */
};

struct lp_error *lp_ring_open(struct lp_ring *ring, int cpu, struct lp_ring_size size)
{
	/* The owner is an idle event of our own thread: one on a traced thread would hang up when that ends. */
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true,
					.watermark = true,
					.wakeup_watermark = size.wakes_at_once ? 1 : size.bytes / WAKE_AT_PART };
	LP_SCOPED_FD int fd = -1;

	lp_perf_complete_attr(&attr);
	LP_TRY(lp_perf_open(&attr, "that owns a ring", 0, cpu, &fd));
	void *memory = mmap(NULL, getpagesize() + size.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return lp_error_hint(lp_error_system(errno, "cannot map a ring of %zu KiB", size.bytes >> 10),
				     "ask for less with -m, or raise ulimit -l");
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

uint64_t lp_ring_head(const struct lp_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static size_t record_size(const uint8_t *record)
{
	return ((const struct perf_event_header *)record)->size;
}

struct lp_bytes lp_ring_peek(struct lp_ring *ring, uint64_t head)
{
	const uint8_t *data = (const uint8_t *)ring->page + ring->page->data_offset;
	size_t pending = head - ring->page->data_tail, start = ring->page->data_tail & (ring->page->data_size - 1);
	size_t contiguous = LP_MIN(pending, ring->page->data_size - start), size = 0;

	/* Sizes are multiples of eight, so a record's header never wraps. */
	while (size < LP_MIN(contiguous, (size_t)BATCH_SIZE) && size + record_size(data + start + size) <= contiguous)
		size += record_size(data + start + size);
	if (size || !pending)
		return (struct lp_bytes){ data + start, size };

	ring->joined.size = 0;
	lp_text_bytes(&ring->joined, data + start, contiguous);
	lp_text_bytes(&ring->joined, data, record_size(data + start) - contiguous);
	return (struct lp_bytes){ (const uint8_t *)ring->joined.data, ring->joined.size };
}

void lp_ring_consume(struct lp_ring *ring, size_t size)
{
	__atomic_store_n(&ring->page->data_tail, ring->page->data_tail + size, __ATOMIC_RELEASE);
}
