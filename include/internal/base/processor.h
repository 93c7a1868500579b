/* What tracefs/ must know of the processor that it runs on. dwarf/arch/ has the data, and callers hand it down. */
#pragma once

#include "internal/base/bytes.h"

/* Machine code that does nothing, on which probes are tried and their cost is measured. */
struct lp_idle_routine {
	struct lp_bytes code; /* the kernel steps its first instruction */
	unsigned int emulated_offset, later_offset;
};

/* The name of one of the kernel's structs, then those of members, then NULL. */
typedef const char *lp_member_path[6];

enum lp_vector_form {
	LP_VECTORS_UNREADABLE,
	LP_VECTORS_ZERO,
	LP_VECTORS_PACKED, /* `registers` has them, 16 bytes each */
	LP_VECTORS_LONGER, /* `registers` points to longer ones, of `length` bytes each, that start with them */
};

/* How a thread's vector registers are stored if `test & mask` has the value. The members are of the thread's state. */
struct lp_vector_case {
	enum lp_vector_form form;
	lp_member_path registers, length, test;
	uint32_t mask, value;
	const char *enumeration, *enumerator; /* that give the value instead, or NULL */
	bool is_optional;		      /* some kernels lack the tested member */
};

struct lp_vector_store {
	/* The first that the kernel has. Any other struct than the task follows it. With none, the state is the task.
	 */
	lp_member_path state_pointers[2];
	struct lp_vector_case cases[5]; /* the first that holds counts, as one without a mask always does */
};

struct lp_processor {
	struct lp_idle_routine idle_routine;
	const struct lp_vector_store *vector_store; /* or NULL */
};
