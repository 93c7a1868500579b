/* The registers, calls and kernel of arm64. */
#include "../tables.h"
#include "arm64.h"

#include <elf.h>

enum { FP = 29, LR, SP, PC, V0 = 64 };

/* DWARF, perf and struct pt_regs all number the registers alike. */
#define REGISTER(name, number) [number] = { name, number, (number)*8, (number) >= 19 && (number) <= FP }
#define X(number) REGISTER("x" #number, number)

enum { CALL_SIZE = 4 };

static uint64_t find_call(struct lp_bytes code, uint64_t address, uint64_t target)
{
	struct lp_cursor cursor = { .rest = code };

	lp_read_bytes(&cursor, -address % CALL_SIZE);
	for (address += -address % CALL_SIZE; cursor.rest.size >= CALL_SIZE; address += CALL_SIZE)
		if (lp_read_u32(&cursor) == (0x94000000 | ((target - address) / CALL_SIZE & 0x3ffffff))) /* bl */
			return address;
	return 0;
}

static const uint8_t idle_routine[] = {
	0xe1, 0x03, 0x00, 0xaa, /* mov x1, x0 */
	0x01, 0x00, 0x00, 0x14, /* b .+4 */
	0x01, 0x00, 0x00, 0x14, /* b .+4 */
	0xc0, 0x03, 0x5f, 0xd6, /* ret */
};

#define THREAD "task_struct", "thread"

enum { TIF_SVE = 1 << 23, SVCR_STREAMING = 1 };

/*
 * Once a thread has used SVE, its SIMD registers are the low parts of the longer ones. Before Linux 6.2 there is no
 * fp_type, and the flag that lets the thread use SVE also says how they are stored.
 */
static const struct lp_vector_store vector_store = {
	.cases = {
		{ LP_VECTORS_UNREADABLE, .test = { THREAD, "svcr" }, SVCR_STREAMING, SVCR_STREAMING, .is_optional = true },
		{ LP_VECTORS_LONGER, { THREAD, "sve_state" }, { THREAD, "vl" }, { THREAD, "fp_type" }, UINT32_MAX,
		  .enumeration = "fp_type", "FP_STATE_SVE", .is_optional = true },
		{ LP_VECTORS_PACKED, { THREAD, "uw", "fpsimd_state", "vregs" }, .test = { THREAD, "fp_type" },
		  .is_optional = true },
		{ LP_VECTORS_LONGER, { THREAD, "sve_state" }, { THREAD, "vl" },
		  .test = { "task_struct", "thread_info", "flags" }, TIF_SVE, TIF_SVE },
		{ LP_VECTORS_PACKED, .registers = { THREAD, "uw", "fpsimd_state", "vregs" } },
	},
};

const struct lp_arch lp_arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.abi = &lp_abi_arm64,
	.instructions = &lp_instructions_arm64,
	.flags = &lp_flags_arm64,
	.is_scheduled_across_blocks = true,
	.has_pairs = true,
	.has_floating_frame = true,
	.registers = {
		X(0),  X(1),  X(2),  X(3),  X(4),  X(5),  X(6),  X(7),  X(8),  X(9),
		X(10), X(11), X(12), X(13), X(14), X(15), X(16), X(17), X(18), X(19),
		X(20), X(21), X(22), X(23), X(24), X(25), X(26), X(27), X(28), X(29),
		X(30), REGISTER("sp", SP), REGISTER("pc", PC),
	},
	.register_count = PC + 1,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.program_counter = PC,
	.first_vector_register = V0,
	.vector_register_count = 32,
	.vector_register_name = "SIMD",
	.argument_registers = { 0, 1, 2, 3, 4, 5, 6, 7 },
	.argument_register_count = 8,
	.result_registers = { 0, 1 },
	.return_address_register = LR,
	.call_push_size = 0,
	.call_size = CALL_SIZE,
	.signature_bits = UINT64_MAX << 48,
	.find_call = find_call,
	.follow = lp_arm64_follow,
	.ends_in_exclusive = lp_arm64_ends_in_exclusive,
	.correct_frame = lp_arm64_correct_frame,
	.misaligned_bits = 3,
	.kernel_anchor = "_stext", /* Linux 6.1 lists no _text */
	.thread_pointer_member = { THREAD, "uw", "tp_value" },
	.copies_thread_pointer_late = true,
	.refuses_exception_table = true,
	.vector_store = &vector_store,
	.idle_routine = { { idle_routine, sizeof(idle_routine) }, .emulated_offset = 4, .later_offset = 8 },
};
