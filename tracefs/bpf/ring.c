/* Writing hits to a BPF ring, and reading them as samples. */
#include "internal/tracefs/bpf_ring.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/stat.h>

enum { BATCH_SIZE = 256 << 10, WAKE_AT_PART = 8 };

/* The entries of the map that tells of losses. */
enum { GAP_START, GAP_ID, GAP_TOTAL, GAP_ENTRIES };

struct lp_bpf_ring {
	struct lp_bpf_map hits, gap;
	struct ring_buffer *reader;
	struct lp_text samples;
	uint64_t newest, lost;
	size_t size, taken; /* the second in this pass */
	bool has_more;
};

bool lp_bpf_ring_is_usable(bool with_stacks)
{
	static const ino_t first_pid_namespace = 0xeffffffc;
	struct stat namespace;

	return !with_stacks && stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino == first_pid_namespace;
}

/* A hit that is older than the one before it was still inside its probe at that time, so it may have that time. */
static int add_sample(void *context, void *data, size_t size)
{
	struct lp_bpf_ring *ring = context;
	const struct lp_bpf_hit *hit = data;
	uint64_t registers[] = { PERF_SAMPLE_REGS_ABI_64, hit->stack_pointer };
	size_t payload_size = size - sizeof(*hit), padding = -(sizeof(uint32_t) + payload_size) % sizeof(uint64_t);
	struct __attribute__((packed)) {
		struct perf_event_header header;
		uint64_t id, runtime_ip;
		uint32_t pid, tid;
		uint64_t time, cpu;
		uint32_t raw_size;
	} start = { { PERF_RECORD_SAMPLE, hit->cpu_mode,
		      sizeof(start) + payload_size + padding + hit->has_stack_pointer * sizeof(registers) },
		    hit->id,
		    hit->runtime_ip,
		    hit->task >> 32,
		    (uint32_t)hit->task,
		    ring->newest = LP_MAX(ring->newest, hit->time),
		    hit->cpu,
		    payload_size + padding };

	ring->taken += size + BPF_RINGBUF_HDR_SZ;
	lp_text_bytes(&ring->samples, &start, sizeof(start));
	lp_text_bytes(&ring->samples, hit + 1, payload_size);
	lp_text_repeat(&ring->samples, '\0', padding);
	if (hit->has_stack_pointer)
		lp_text_bytes(&ring->samples, registers, sizeof(registers));
	return ring->samples.size < BATCH_SIZE ? 0 : -EAGAIN;
}

struct lp_error *lp_bpf_ring_new(size_t size, struct lp_bpf_ring **ret)
{
	LP_SCOPED(lp_bpf_ring) *ring = LP_NEW(struct lp_bpf_ring);

	ring->size = size;
	LP_TRY(lp_error_hint(lp_bpf_map_create(&ring->hits, BPF_MAP_TYPE_RINGBUF, 0, 0, size),
			     "ask for a smaller ring with -m"));
	LP_TRY(lp_bpf_map_create(&ring->gap, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), sizeof(uint64_t), GAP_ENTRIES));
	ring->reader = ring_buffer__new(ring->hits.fd, add_sample, ring, NULL);
	if (!ring->reader)
		return lp_error_system(errno, "cannot map the BPF ring");
	*ret = LP_TAKE(ring);
	return NULL;
}

void lp_bpf_ring_free(struct lp_bpf_ring *ring)
{
	if (!ring)
		return;
	ring_buffer__free(ring->reader);
	lp_bpf_map_release(&ring->hits);
	lp_bpf_map_release(&ring->gap);
	lp_text_release(&ring->samples);
	free(ring);
}

/* Unless the entry has a value already. */
static void emit_note(const struct lp_bpf_ring *ring, struct lp_bpf_code *code, struct lp_bpf_place key, int entry,
		      struct lp_bpf_place value)
{
	struct lp_bpf_label done = lp_bpf_label(code);
	struct lp_bpf_place noted = { R0, 0, sizeof(uint64_t) };

	lp_bpf_store_number(code, key, entry);
	lp_bpf_look_up(code, &ring->gap, key, done);
	lp_bpf_load(code, R1, noted);
	lp_bpf_jump_if_number(code, R1, LP_BPF_NOT_EQUAL, 0, done);
	lp_bpf_load(code, R1, value);
	lp_bpf_store(code, noted, R1);
	lp_bpf_here(code, done);
}

/* Waking us costs more than a hit, so only the one that crosses into the next part of the ring does it. */
void lp_bpf_ring_emit_output(const struct lp_bpf_ring *ring, struct lp_bpf_code *code, enum lp_bpf_register hit,
			     enum lp_bpf_register size)
{
	struct lp_bpf_label send = lp_bpf_label(code), done = lp_bpf_label(code);
	struct lp_bpf_place key = lp_bpf_slot(code, sizeof(uint32_t)), whole = { .base = hit };
	int32_t part = (int32_t)(ring->size / WAKE_AT_PART);

	lp_bpf_apply_number(code, LP_BPF_ADD, size, sizeof(struct lp_bpf_hit));
	lp_bpf_set_map(code, R1, &ring->hits);
	lp_bpf_set(code, R2, BPF_RB_PROD_POS);
	lp_bpf_call(code, BPF_FUNC_ringbuf_query);
	lp_bpf_apply_number(code, LP_BPF_AND, R0, part - 1);
	lp_bpf_apply(code, LP_BPF_ADD, R0, size);
	lp_bpf_set(code, R4, BPF_RB_NO_WAKEUP);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_ABOVE, part - 2 * BPF_RINGBUF_HDR_SZ, send);
	lp_bpf_set(code, R4, BPF_RB_FORCE_WAKEUP);
	lp_bpf_here(code, send);
	lp_bpf_set_map(code, R1, &ring->hits);
	lp_bpf_apply(code, LP_BPF_MOVE, R2, hit);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, size);
	lp_bpf_call(code, BPF_FUNC_ringbuf_output);
	lp_bpf_apply(code, LP_BPF_MOVE, size, R0);
	lp_bpf_jump_if_number(code, size, LP_BPF_EQUAL, 0, done);
	lp_bpf_store_number(code, key, GAP_TOTAL);
	lp_bpf_count(code, &ring->gap, key);
	emit_note(ring, code, key, GAP_ID, LP_BPF_MEMBER(whole, struct lp_bpf_hit, id));
	emit_note(ring, code, key, GAP_START, LP_BPF_MEMBER(whole, struct lp_bpf_hit, time));
	lp_bpf_here(code, done);
}

int lp_bpf_ring_fd(const struct lp_bpf_ring *ring)
{
	return ring->hits.fd;
}

void lp_bpf_ring_start_pass(struct lp_bpf_ring *ring)
{
	ring->taken = 0;
	ring->has_more = true;
}

struct lp_bytes lp_bpf_ring_take(struct lp_bpf_ring *ring)
{
	ring->samples.size = 0;
	ring->has_more = ring->has_more && ring->taken < ring->size && ring_buffer__consume(ring->reader) < 0;
	return lp_text_view(&ring->samples);
}

bool lp_bpf_ring_is_behind(const struct lp_bpf_ring *ring)
{
	return ring->taken > 2 * ring->size / WAKE_AT_PART;
}

static uint64_t gap_entry(const struct lp_bpf_ring *ring, uint32_t key)
{
	uint64_t value = 0;

	bpf_map_lookup_elem(ring->gap.fd, &key, &value);
	return value;
}

struct lp_bpf_gap lp_bpf_ring_take_gap(struct lp_bpf_ring *ring)
{
	struct lp_bpf_gap gap = { .start = gap_entry(ring, GAP_START) };

	if (!gap.start)
		return gap;
	gap.id = gap_entry(ring, GAP_ID);
	gap.lost = gap_entry(ring, GAP_TOTAL) - ring->lost;
	ring->lost += gap.lost;
	lp_error_free(
		lp_bpf_map_set(&ring->gap, &(uint32_t){ GAP_START }, &(uint64_t){ 0 })); /* an array has every key */
	return gap;
}
