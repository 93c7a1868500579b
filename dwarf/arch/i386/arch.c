/* 32-bit x86 programs under an x86-64 kernel. Its instructions are x86-64's, but for two differences. */
#include "../abi.h"
#include "../tables.h"
#include "../x86_64/x86_64.h"

#include <elf.h>

enum { AX, CX, DX, BX, SP, BP, SI, DI, IP, XMM0 = 21 };

/* What is a REX prefix there is an inc or a dec here, and no address counts from the program counter. */
static void classify(struct lp_bytes code, struct lp_instruction *instruction)
{
	if (instruction->size <= 2 && (code.data[instruction->size - 1] & 0xf0) == 0x40 &&
	    (instruction->size == 1 || code.data[0] == 0x66))
		return;
	lp_instructions_x86_64.classify(code, instruction);
	instruction->reference = 0;
}

static const struct lp_instruction_set instructions = {
	.capstone_arch = CS_ARCH_X86,
	.capstone_mode = CS_MODE_32,
	.syntax = CS_OPT_SYNTAX_ATT,
	.measure = lp_x86_64_measure,
	.classify = classify,
};

static bool parse_register(const char *name, size_t length, unsigned int *number, unsigned int *shift)
{
	static const unsigned int from_x86_64[] = { AX, DX, CX, BX, SI, DI, BP, SP };

	if (!lp_abi_x86_64.parse_register(name, length, number, shift) || *number >= LP_COUNT(from_x86_64))
		return false;
	*number = from_x86_64[*number];
	return true;
}

static bool take_operand(const char **text, struct lp_operand *operand)
{
	return lp_take_x86_operand(text, parse_register, operand);
}

static uint64_t plt_slot(struct lp_cursor code, uint64_t link_address)
{
	return 0; /* it counts from a register */
}

static const struct lp_abi abi = {
	.returns_result_address = true,
	.has_x87_long_double = true,
	.other_registers = { "flags" },
	.parse_register = parse_register,
	.take_operand = take_operand,
	.plt_slot = plt_slot,
};

const struct lp_arch lp_arch_i386 = {
	.name = "i386",
	.elf_machine = EM_386,
	.is_32_bit = true,
	.kernel = &lp_arch_x86_64,
	.abi = &abi,
	.instructions = &instructions,
	.flags = &lp_flags_x86_64,
	.registers = {
		[AX] = { "ax", 0, 80, false },	[CX] = { "cx", 2, 88, false }, [DX] = { "dx", 3, 96, false },
		[BX] = { "bx", 1, 40, true },	[SP] = { "sp", 7, 152, false }, [BP] = { "bp", 6, 32, true },
		[SI] = { "si", 4, 104, true },	[DI] = { "di", 5, 112, true }, [IP] = { "ip", 8, 128, false },
	},
	.register_count = IP + 1,
	.stack_pointer = SP,
	.frame_pointer = BP,
	.program_counter = IP,
	.first_vector_register = XMM0,
	.vector_register_name = "XMM",
	.result_registers = { AX, DX },
	.return_address_register = IP,
	.call_push_size = 4,
	.call_size = 5,
	.find_call = lp_x86_64_find_call,
};
