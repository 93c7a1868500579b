/* Call frame information, from .eh_frame and .debug_frame, as flat rows. Registers go by their DWARF numbers. */
#pragma once

#include "internal/dwarf/binary.h"

/* How to get a value that the caller had. The CFA is the stack pointer before the call. */
enum lp_cfi_rule_kind {
	LP_CFI_UNDEFINED,     /* it is lost; for the return address, this is the outermost frame */
	LP_CFI_SAME,	      /* the register still holds it */
	LP_CFI_REGISTER,      /* base_register + offset */
	LP_CFI_CFA,	      /* CFA + offset */
	LP_CFI_AT_CFA,	      /* in memory at CFA + offset */
	LP_CFI_EXPRESSION,    /* what the operations compute; they may use DW_OP_call_frame_cfa */
	LP_CFI_AT_EXPRESSION, /* in memory at the address that they compute */
};

struct lp_cfi_rule {
	enum lp_cfi_rule_kind kind;
	unsigned int base_register;
	int64_t offset;
	const Dwarf_Op *operations;
	size_t operation_count;
};

struct lp_cfi_row {
	struct lp_cfi_rule cfa; /* LP_CFI_REGISTER or LP_CFI_EXPRESSION */
	struct lp_cfi_rule registers[LP_MAX_REGISTERS];
	uint64_t changed;     /* a bit for each register whose rule is neither undefined nor same */
	bool is_signal_frame; /* the caller was interrupted: its address is not a return address */
};

/* The rules before the instruction at that address runs, or NULL. Rows never change and live as long as the binary. */
const struct lp_cfi_row *lp_binary_cfi_at(struct lp_binary *binary, uint64_t link_address);

/* What a processor needs to check a row against the code. */
struct lp_cfi_source {
	struct lp_binary *binary;
	struct lp_bytes (*bytes_at)(struct lp_binary *binary, uint64_t link_address);

	/* Whether the compiler's own row there has nothing on the stack, as at a function's entry; or there is no row.
	 */
	bool (*has_no_frame)(struct lp_binary *binary, uint64_t link_address);
};
