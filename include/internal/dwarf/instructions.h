/* Machine instructions: their size, their text, where control goes next, and what a probe on them costs. */
#pragma once

#include "internal/base/text.h"
#include "internal/dwarf/arch.h"

enum lp_flow {
	LP_FLOW_NEXT,
	LP_FLOW_CALL,
	LP_FLOW_JUMP,
	LP_FLOW_BRANCH, /* to the target, or on to the next instruction */
	LP_FLOW_INDIRECT_JUMP,
	LP_FLOW_RETURN,
	LP_FLOW_TRAP, /* it does not go on: ud2, int3, hlt, brk */
};

struct lp_instruction {
	uint64_t address;
	uint64_t target;    /* of a direct call, jump or branch; otherwise 0 */
	uint64_t reference; /* an address that it takes or loads from, if it has one that is constant; otherwise 0 */
	enum lp_flow flow;
	int32_t frame_offset; /* where it stores or loads a register, from the stack or frame pointer */
	uint8_t stored_size;  /* 0 for any other instruction */
	uint8_t size;
	bool is_inert;	     /* it changes no register but the flags, touches no memory, and goes on to the next */
	bool is_vector_only; /* it may read memory, but changes only vector registers */
	bool is_emulated;    /* a uprobe here needs no single step, and costs half as much or less */
	bool is_store;	     /* it writes memory, and not by the stack pointer as a spill does */
	bool is_packed;	     /* it computes on, loads or stores several numbers at once */
	bool is_pair;	     /* it loads or stores two registers, other than by the stack pointer */
	bool loads_reference, loads_stack_pointer;
	bool loads_by_stack_pointer, loads_by_frame_pointer; /* a word, from frame_offset */
	bool reads_link_register;			     /* other than to save it or to return */
	enum lp_hazard uprobe_hazard, kprobe_hazard;
};

struct lp_decoder; /* use from one thread at a time */

struct lp_error *lp_decoder_new(const struct lp_arch *arch, struct lp_decoder **ret);
void lp_decoder_free(struct lp_decoder *decoder);
LP_DEFINE_SCOPED(lp_decoder)

/* Decodes the instruction that starts `code`, which is at `address`. False if the bytes are not one. */
bool lp_decode(struct lp_decoder *decoder, struct lp_bytes code, uint64_t address, struct lp_instruction *ret);

/* An operand in memory. One that counts from no general register has the program counter for its base. */
struct lp_access {
	bool reads, writes, takes_address; /* none of them, if the instruction has no such operand */
	bool is_indexed;		   /* a second register is added */
	uint8_t base, size;
	int32_t offset;
};

/* The low `bits` of the target become those of the source plus a number. With 0 bits, it is no such instruction. */
struct lp_sum {
	uint8_t bits, target, source;
	int64_t addend;
};

enum lp_memory_operand { LP_MEMORY_NONE, LP_MEMORY_FIXED, LP_MEMORY_THREAD_LOCAL, LP_MEMORY_BASED, LP_MEMORY_COMPUTED };

/* What an instruction does with the general registers, each the bit of its DWARF number, and with memory. */
struct lp_register_use {
	uint32_t read;				/* or perhaps read */
	uint32_t overwritten;			/* for certain, and as a whole */
	uint32_t changed;			/* for certain, at least in part */
	uint32_t vectors_read, vectors_changed; /* those that it names, from bit 0 */
	bool sets_constant;			/* and does nothing else */
	bool is_copy;				/* of a register or of memory, perhaps extended */
	bool is_access_known;
	struct lp_access access;

	/* It changes no other general register, and can trap only by its access. Only then is the rest known. */
	bool is_plain;
	struct lp_sum sum;
	enum lp_memory_operand memory;
};

/* Of an instruction that was decoded from `code`. What is not known of it counts as reading everything. */
struct lp_register_use lp_decode_register_use(struct lp_decoder *decoder, struct lp_bytes code,
					      const struct lp_instruction *instruction);

/* Appends the instruction that was decoded last, as objdump spells it: "movq %rdi, %rax". */
void lp_decoder_text(const struct lp_decoder *decoder, struct lp_text *out);
