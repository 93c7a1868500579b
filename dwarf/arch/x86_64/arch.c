/* The registers, calls and kernel of x86-64. */
#include "../tables.h"
#include "x86_64.h"

#include <elf.h>

enum { AX, DX, CX, BX, SI, DI, BP, SP, R8, R9, R10, R11, R12, R13, R14, R15, IP, XMM0 };

enum { CALL = 0xe8, CALL_SIZE = 5 };

uint64_t lp_x86_64_find_call(struct lp_bytes code, uint64_t address, uint64_t target)
{
	const uint8_t *end = code.data + code.size;

	for (const uint8_t *at = code.data; at < end && (at = memchr(at, CALL, end - at)); at++) {
		struct lp_cursor operand = { .rest = { at + 1, end - at - 1 } };

		if (address + (at - code.data) + CALL_SIZE + (int32_t)lp_read_u32(&operand) == target)
			return address + (at - code.data);
	}
	return 0;
}

/* mov %rdi,%rax; nop; nop; ret */
static const uint8_t idle_routine[] = { 0x48, 0x89, 0xf8, 0x90, 0x90, 0xc3 };

enum { FXSAVE_SIZE = 512, XSAVE_HAS_XMM = 1 << 1 };

/* From Linux 6.16, the struct fpu follows the task. XSAVE does not write registers of zeros: it clears their bit. */
static const struct lp_vector_store vector_store = {
	.state_pointers = { { "task_struct", "thread", "fpu", "fpstate" }, { "fpu", "fpstate" } },
	.cases = {
		{ LP_VECTORS_PACKED, { "fpstate", "regs", "fxsave", "xmm_space" },
		  .test = { "fpstate", "size" }, UINT32_MAX, FXSAVE_SIZE },
		{ LP_VECTORS_ZERO, .test = { "fpstate", "regs", "xsave", "header", "xfeatures" }, XSAVE_HAS_XMM, 0 },
		{ LP_VECTORS_PACKED, .registers = { "fpstate", "regs", "fxsave", "xmm_space" } },
	},
};

const struct lp_arch lp_arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.abi = &lp_abi_x86_64,
	.instructions = &lp_instructions_x86_64,
	.flags = &lp_flags_x86_64,
	.registers = {
		[AX] = { "ax", 0, 80, false },	  [DX] = { "dx", 3, 96, false },
		[CX] = { "cx", 2, 88, false },	  [BX] = { "bx", 1, 40, true },
		[SI] = { "si", 4, 104, false },	  [DI] = { "di", 5, 112, false },
		[BP] = { "bp", 6, 32, true },	  [SP] = { "sp", 7, 152, false },
		[R8] = { "r8", 16, 72, false },	  [R9] = { "r9", 17, 64, false },
		[R10] = { "r10", 18, 56, false }, [R11] = { "r11", 19, 48, false },
		[R12] = { "r12", 20, 24, true },  [R13] = { "r13", 21, 16, true },
		[R14] = { "r14", 22, 8, true },	  [R15] = { "r15", 23, 0, true },
		[IP] = { "ip", 8, 128, false },
	},
	.register_count = IP + 1,
	.stack_pointer = SP,
	.frame_pointer = BP,
	.program_counter = IP,
	.first_vector_register = XMM0,
	.vector_register_count = 16,
	.vector_register_name = "XMM",
	.argument_registers = { DI, SI, DX, CX, R8, R9 },
	.argument_register_count = 6,
	.result_registers = { AX, DX },
	.return_address_register = IP,
	.call_push_size = 8,
	.call_size = CALL_SIZE,
	.find_call = lp_x86_64_find_call,
	.kernel_anchor = "_text",
	.thread_pointer_member = { "task_struct", "thread", "fsbase" },
	.has_version_hazards = true,
	.copies_up_to_fault = true,
	.shadow_stack_property = GNU_PROPERTY_X86_FEATURE_1_AND,
	.shadow_stack_bit = GNU_PROPERTY_X86_FEATURE_1_SHSTK,
	.return_probe_hazards = { LP_HAZARD_RETURN_UNDER_SECCOMP, LP_HAZARD_RETURN_UNDER_SECCOMP_6_13, LP_HAZARD_SHADOWED_RETURN },
	.kprobe_pc_offset = 1,
	.return_thunk = "__x86_return_thunk",
	.indirect_thunk = "__x86_indirect_thunk_",
	.vector_store = &vector_store,
	.idle_routine = { { idle_routine, sizeof(idle_routine) }, .emulated_offset = 3, .later_offset = 4 },
};
