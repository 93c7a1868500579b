/* From a sample's user registers and stack dump to its callchain, by call frame information. */
#pragma once

#include "../replay/space.h"

enum {
	LP_KERNEL_MAX_STACK = 127,	   /* the default of kernel.perf_event_max_stack */
	LP_UNWOUND_MAX_STACK = UINT16_MAX, /* the sample_max_stack of an event that `record -g` unwound */
};

struct lp_stack_dump {
	const struct lp_arch *arch;
	uint64_t register_mask;		 /* the event's sample_regs_user */
	struct lp_bytes registers;	 /* a u64 for each bit of the mask */
	struct lp_bytes stack;		 /* from the stack pointer up: the dyn_size bytes that were valid */
	struct lp_bytes pending_returns; /* from lp_returns_pending(), or empty */
};

/*
 * In perf's form: addresses, innermost first, and PERF_CONTEXT_ markers. An address right after a marker is that of
 * an instruction, and every other is a return address. A marker in last place says that the stack was cut short.
 * `record -g` stores callchains in this same form.
 */
struct lp_callchain {
	LP_ITEMS(uint64_t);
};

/* Appends PERF_CONTEXT_USER and the user frames; nothing for a dump without registers, as a kernel thread's. */
void lp_unwind(struct lp_location_cache *resolver, const struct lp_space *space, const struct lp_stack_dump *dump,
	       struct lp_callchain *chain);

/* The return address of a function that has no frame pointer set up where the dump was taken; otherwise 0. */
uint64_t lp_frameless_caller(struct lp_location_cache *resolver, const struct lp_space *space,
			     const struct lp_stack_dump *dump);

/*
 * For a chain of frame pointers with no dump: the return address that is missing between the innermost location and
 * runtime_return, which mapping holds. 0 if none is, or if the code leaves it in doubt.
 */
uint64_t lp_skipped_caller(const struct lp_location *callee, const struct lp_mapping *mapping, uint64_t runtime_return);

/*
 * A return probe replaces a return address on the stack by a trampoline. These are one thread's real ones, which helper
 * hits see at the function's entry.
 */
struct lp_pending_return {
	uint64_t cfa, runtime_address;
};

struct lp_pending_returns {
	LP_ITEMS(struct lp_pending_return); /* outermost first; some may have returned since */
};

void lp_returns_enter(struct lp_pending_returns *pending, const struct lp_space *space,
		      const struct lp_stack_dump *helper_hit);

/* For any other hit: before Linux 6.12, a callchain that the kernel made has the trampolines in it. */
void lp_returns_restore(struct lp_pending_returns *pending, const struct lp_space *space,
			const struct lp_stack_dump *dump, struct lp_callchain *chain);

static inline struct lp_bytes lp_returns_pending(const struct lp_pending_returns *pending)
{
	return (struct lp_bytes){ (const uint8_t *)pending->items, pending->count * sizeof(*pending->items) };
}

/* Also for NULL: a capture may have missed the trampoline's mapping. */
bool lp_is_return_trampoline(const struct lp_mapping *mapping);

/* Of the frame with that CFA; 0 if it is unknown. */
uint64_t lp_real_return_address(struct lp_bytes pending_returns, uint64_t cfa);
