/* The cheapest way out of the kernel: programs put their hits into one BPF ring, and we make perf's samples of them. */
#pragma once

#include "internal/base/text.h"
#include "internal/tracefs/bpf.h"

#include <linux/perf_event.h>

/* A payload follows it. */
struct lp_bpf_hit {
	uint64_t id, runtime_ip;
	uint64_t task; /* the process above the thread */
	uint64_t time, stack_pointer;
	uint32_t cpu;
	uint16_t payload_size;
	uint8_t cpu_mode; /* PERF_RECORD_MISC_USER and so on */
	bool has_stack_pointer;
};

/* Whether a hit holds all that a sample must. It has no stack, and numbers tasks as the first namespace does. */
bool lp_bpf_ring_is_usable(bool with_stacks);

struct lp_bpf_ring;

/* The size is a power of two. */
struct lp_error *lp_bpf_ring_new(size_t size, struct lp_bpf_ring **ret);
void lp_bpf_ring_free(struct lp_bpf_ring *ring);
LP_DEFINE_SCOPED(lp_bpf_ring)

/* Adds code that sends a hit whose payload has `size` bytes, and leaves 0 there if it found room. Both survive calls.
 */
void lp_bpf_ring_emit_output(const struct lp_bpf_ring *ring, struct lp_bpf_code *code, enum lp_bpf_register hit,
			     enum lp_bpf_register size);

/* For an edge-triggered epoll: it wakes each time that some part of the ring has been filled. */
int lp_bpf_ring_fd(const struct lp_bpf_ring *ring);

/* A pass ends once the ring has been empty, or has given as much as it holds. */
void lp_bpf_ring_start_pass(struct lp_bpf_ring *ring);

/* The pass's next samples, in time order and valid until the next call; none at its end. */
struct lp_bytes lp_bpf_ring_take(struct lp_bpf_ring *ring);

bool lp_bpf_ring_is_behind(const struct lp_bpf_ring *ring); /* the last pass gave twice what wakes us */

struct lp_bpf_gap {
	uint64_t start; /* the time of the first hit that found no room; 0 if none did */
	uint64_t id;	/* of its event */
	uint64_t lost;
};

/* Since the last call. */
struct lp_bpf_gap lp_bpf_ring_take_gap(struct lp_bpf_ring *ring);
