/* Probes that would harm their target, or that the kernel refuses or miscounts. dwarf/code/hazards.c has the table. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct lp_binary;
struct lp_strings;

enum lp_hazard {
	LP_HAZARD_NONE,
	LP_HAZARD_UNKNOWN,
	LP_HAZARD_COPIED_BY_V8,

	/* x86-64 */
	LP_HAZARD_FIVE_BYTE_NOP,
	LP_HAZARD_SHADOWED_CALL,
	LP_HAZARD_AVX,
	LP_HAZARD_LOCK_PREFIX,
	LP_HAZARD_SEGMENT_PREFIX,
	LP_HAZARD_SIZE_PREFIX,
	LP_HAZARD_PRIVILEGED,
	LP_HAZARD_EXCHANGE,
	LP_HAZARD_REPEATED,
	LP_HAZARD_SYSTEM_CALL,
	LP_HAZARD_SEES_STEP,
	LP_HAZARD_KERNEL_TRAP,

	/* arm64 */
	LP_HAZARD_LITERAL_LOAD,
	LP_HAZARD_EXCLUSIVE,
	LP_HAZARD_AUTHENTICATED,
	LP_HAZARD_SYSTEM,
	LP_HAZARD_BLOCK_MOVE,

	/* Of the kernel's return probe, wherever it goes. */
	LP_HAZARD_RETURN_UNDER_SECCOMP,
	LP_HAZARD_RETURN_UNDER_SECCOMP_6_13,
	LP_HAZARD_SHADOWED_RETURN,

	/* Of a process. */
	LP_HAZARD_STACK_AT_4_GB,
};

/* What the place is, to follow "it is": "a repeated string instruction, which...". NULL for LP_HAZARD_NONE. */
const char *lp_hazard_reason(enum lp_hazard hazard);

/* Whether the running kernel is one of those that have it. */
bool lp_hazard_is_in_kernel(enum lp_hazard hazard);

/* Appends the reasons of those that only some kernels have, if the running one is among them. */
void lp_hazards_of_kernel(struct lp_strings *reasons);

/* Whether to keep the binary's probes away from it. Most are avoided on any kernel, as distributions backport. */
bool lp_hazard_is_avoided(enum lp_hazard hazard, struct lp_binary *binary);

/* That of code which the DWARF does not describe, by its symbol. */
enum lp_hazard lp_hazard_of_assembly(struct lp_binary *binary, uint64_t link_address);

enum lp_hazard lp_hazard_of_return_probes(struct lp_binary *binary);
