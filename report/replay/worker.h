/* One thread's part of a walk: the hit that it is at, and its caches. */
#pragma once

#include "../unwind/unwinder.h"
#include "core.h"

enum { LP_CACHED_ADDRESSES = 1 << 14, LP_CACHED_THREADS = 64, LP_CPU_MODES = PERF_RECORD_MISC_CPUMODE_MASK + 1 };

struct lp_cached_address {
	uint64_t runtime_address;
	uint64_t tag;	/* the version of the address space, and the kind of address */
	uint64_t since; /* the mapping was there by then */
	const struct lp_location *location;
};

/* What the timeline said of a thread, which holds until anything in the timeline next changes. */
struct lp_cached_thread {
	const struct lp_input *input;
	int32_t pid, tid;
	struct lp_interval calm;
	const char *comm;
	struct lp_space spaces[LP_CPU_MODES];
	unsigned int known_spaces; /* a bit for each mode */
};

struct lp_worker {
	struct lp_hit hit; /* first, so that the accessors can find the rest */
	const struct lp_delivery *delivery;
	struct lp_sample sample;
	uint64_t moment, runtime_probed_address;
	const struct lp_payload_layout *layout;
	struct lp_raw_hit raw_hit; /* if the layout has a catalog event */

	/* Worked out on first use. */
	const struct lp_location *location;
	struct lp_stack stack;
	struct lp_value fields;
	struct lp_arena arena;

	struct lp_analysis *analysis;
	unsigned int index;
	struct lp_location_cache *resolver;
	LP_VECTOR(struct lp_stack_entry) stack_entries;
	struct lp_callchain unwound;
	struct lp_map stacks;	   /* a cache, by raw callchain */
	LP_VECTOR(char) stack_key; /* room for one */
	size_t cached_entry_count;
	struct lp_cached_thread threads[LP_CACHED_THREADS], *thread;
	struct lp_map unnamed_threads; /* their made-up comms, by tid */
	struct lp_cached_address addresses[LP_CACHED_ADDRESSES];
};

struct lp_worker *lp_worker_new(struct lp_analysis *analysis, unsigned int index);
void lp_worker_free(struct lp_worker *worker);

/* Makes a hit of a sample and, if the filter lets it through, shows it to the visitor. */
struct lp_error *lp_worker_deliver(struct lp_worker *worker, const struct lp_delivery *delivery,
				   struct lp_visitor *visitor);

static inline struct lp_worker *lp_worker_of(struct lp_hit *hit)
{
	return (struct lp_worker *)hit;
}

/* Empties the cache of stacks, whose memos are another visitor's. */
void lp_worker_forget_stacks(struct lp_worker *worker);

/* The address space of the hit's process, or of the kernel, at the hit's time. */
const struct lp_space *lp_worker_space(struct lp_worker *worker, uint8_t cpu_mode);

const struct lp_location *lp_worker_resolve_slowly(struct lp_worker *worker, const struct lp_space *space,
						   uint64_t runtime_address, enum lp_address_kind kind,
						   struct lp_cached_address *cached);

static inline uint64_t lp_address_tag(const struct lp_space *space, enum lp_address_kind kind)
{
	return space->version << 2 | kind;
}

static inline const struct lp_location *lp_worker_resolve(struct lp_worker *worker, const struct lp_space *space,
							  uint64_t runtime_address, enum lp_address_kind kind)
{
	uint64_t tag = lp_address_tag(space, kind), hash = (runtime_address + (tag << 20)) * 0x9e3779b97f4a7c15ULL;
	struct lp_cached_address *cached = &worker->addresses[hash >> (64 - __builtin_ctz(LP_CACHED_ADDRESSES))];

	if (cached->runtime_address == runtime_address && cached->tag == tag && cached->since <= space->time &&
	    cached->location)
		return cached->location;
	return lp_worker_resolve_slowly(worker, space, runtime_address, kind, cached);
}

/* For an address that carries no mode: in the process, in the kernel, or else in a guest. */
const struct lp_location *lp_worker_resolve_anywhere(struct lp_worker *worker, uint64_t runtime_address,
						     enum lp_address_kind kind);

struct lp_stack_dump lp_sample_stack_dump(const struct lp_input *input, const struct lp_sample *sample);
