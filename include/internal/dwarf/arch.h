/* What depends on the processor: one table for each, in dwarf/arch/. Registers go by their DWARF numbers. */
#pragma once

#include "internal/base/processor.h"
#include "internal/dwarf/hazards.h"

enum { LP_MAX_REGISTERS = 33, LP_MAX_ARGUMENT_REGISTERS = 8 };

struct lp_register {
	const char *fetch_name;	 /* as tracefs spells it, without the % */
	uint8_t perf_bit;	 /* in a sample's register mask */
	uint16_t context_offset; /* in the struct pt_regs that a BPF program gets */
	bool callee_saved;
};

struct lp_abi;
struct lp_cfi_row;
struct lp_cfi_source;
struct lp_flags;
struct lp_followed;
struct lp_instruction_set;
struct lp_known_registers;

struct lp_arch {
	const char *name; /* as uname -m prints it */
	uint16_t elf_machine;
	bool is_32_bit;
	const struct lp_arch *kernel; /* that runs its programs, if it is another */
	const struct lp_abi *abi;
	const struct lp_instruction_set *instructions;
	const struct lp_flags *flags; /* NULL where they are not known */

	bool is_scheduled_across_blocks; /* by gcc, when it optimises */
	bool has_pairs;			 /* instructions that load or store two registers */
	bool has_floating_frame; /* the frame pointer is below the locals, and a large frame is made with a register */

	/* The general registers, which are all that a probe can read. */
	struct lp_register registers[LP_MAX_REGISTERS];
	unsigned int register_count;
	unsigned int stack_pointer, frame_pointer, program_counter;
	unsigned int first_vector_register, vector_register_count;
	const char *vector_register_name;

	/* The C calling convention. */
	unsigned int argument_registers[LP_MAX_ARGUMENT_REGISTERS], argument_register_count;
	unsigned int result_registers[2];
	unsigned int return_address_register; /* the CFI's column for it */
	unsigned int call_push_size;	      /* what a call leaves on the stack: 0 where it uses a link register */
	unsigned int call_size;		      /* of a direct call */
	uint64_t signature_bits;	      /* where pointer authentication may sign a return address */

	/* Where the first bytes of the code at `address` lie that read as a direct call of the target; or 0. */
	uint64_t (*find_call)(struct lp_bytes code, uint64_t address, uint64_t target);

	/* Takes `known` past the instruction that starts `code`. NULL where instructions say it all by themselves. */
	void (*follow)(struct lp_bytes code, struct lp_known_registers *known, struct lp_followed *followed);

	/* Whether the code runs on past its end with an exclusive load that still waits for its store; or NULL. */
	bool (*ends_in_exclusive)(struct lp_bytes code);

	/* Mends a row where a compiler leaves it out of date; or NULL. */
	void (*correct_frame)(const struct lp_cfi_source *source, uint64_t link_address, struct lp_cfi_row *row);

	/* Its kernel. */
	uint64_t misaligned_bits;  /* no instruction starts at an address that has one of them */
	const char *kernel_anchor; /* a symbol near the start of its text, which kallsyms always has */
	lp_member_path thread_pointer_member;
	bool copies_thread_pointer_late; /* only when it switches tasks, since a program sets the register itself */
	bool has_version_hazards;	 /* instructions that only some kernels mishandle */
	bool copies_up_to_fault;	 /* the kernel reads every byte of a word that is cut by a mapping's end */
	uint32_t shadow_stack_property, shadow_stack_bit; /* in the note of a file that is fit for one */
	enum lp_hazard return_probe_hazards[3];
	unsigned int kprobe_pc_offset;		   /* how far past the site the program counter is in a kprobe */
	bool refuses_exception_table;		   /* kprobes on the instructions that it lists */
	const char *return_thunk, *indirect_thunk; /* the prefixes of what it jumps to in place of those; or NULL */

	const struct lp_vector_store *vector_store; /* or NULL */
	struct lp_idle_routine idle_routine;	    /* empty where there is none */
};

/* NULL for a processor that has no table. */
const struct lp_arch *lp_arch_for_machine(uint16_t elf_machine);
const struct lp_arch *lp_arch_named(const char *name);
const struct lp_arch *lp_arch_host(void);
struct lp_processor lp_host_processor(void);	    /* zeroed if it has no table */
bool lp_arch_runs_here(const struct lp_arch *arch); /* which may be NULL */
