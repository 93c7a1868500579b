/* One ABI table for each architecture. */
#include "abi.h"

#include <elf.h>
#include <string.h>

static bool is_word(const char *name, size_t length, const char *word)
{
	return strlen(word) == length && memcmp(name, word, length) == 0;
}

static bool parse_numbered(const char *name, size_t length, const char *suffixes, unsigned int *number)
{
	char *end;

	*number = strtoul(name + 1, &end, 10);
	return end > name + 1 && (end == name + length || (end + 1 == name + length && strchr(suffixes, *end)));
}

static bool parse_x86_64_register(const char *name, size_t length, unsigned int *number, unsigned int *shift)
{
	enum { HIGH_BYTE = 4 };
	static const char *const names[][5] = {
		{ "rax", "eax", "ax", "al", "ah" }, { "rdx", "edx", "dx", "dl", "dh" },
		{ "rcx", "ecx", "cx", "cl", "ch" }, { "rbx", "ebx", "bx", "bl", "bh" },
		{ "rsi", "esi", "si", "sil", "" },  { "rdi", "edi", "di", "dil", "" },
		{ "rbp", "ebp", "bp", "bpl", "" },  { "rsp", "esp", "sp", "spl", "" },
	};

	for (*number = 0; length && *number < LP_COUNT(names); ++*number) {
		for (size_t part = 0; part < LP_COUNT(names[0]); part++) {
			*shift = part == HIGH_BYTE ? 8 : 0;
			if (is_word(name, length, names[*number][part]))
				return true;
		}
	}
	*shift = 0;
	return name[0] == 'r' && parse_numbered(name, length, "dwb", number) && *number >= 8 && *number <= 15;
}

static bool parse_arm64_register(const char *name, size_t length, unsigned int *number, unsigned int *shift)
{
	*shift = 0;
	*number = 31;
	return is_word(name, length, "sp") ||
	       ((name[0] == 'x' || name[0] == 'w') && parse_numbered(name, length, "", number) && *number <= 30);
}

static const struct lp_abi abis[] = {
	{
		.elf_machine = EM_X86_64,
		.splits_structs = true,
		.returns_result_address = true,
		.has_x87_long_double = true,
		.goroutine_register = 14,
		.go_registers = { 0, 3, 2, 5, 4, 8, 9, 10, 11 },
		.go_register_count = 9,
		.thread_vector_offset = 8,
		.got_relocation = R_X86_64_GLOB_DAT,
		.thread_offset_relocation = R_X86_64_TPOFF64,
		.thread_module_relocation = R_X86_64_DTPMOD64,
		.other_registers = { "flags", "cs", "ss", "orig_ax" },
		.has_att_syntax = true,
		.parse_register = parse_x86_64_register,
	},
	{
		.elf_machine = EM_AARCH64,
		.goroutine_register = 28,
		.go_registers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
		.go_register_count = 16,
		.thread_block_gap = 16,
		.got_relocation = R_AARCH64_GLOB_DAT,
		.thread_offset_relocation = R_AARCH64_TLS_TPREL,
		.thread_module_relocation = R_AARCH64_TLS_DTPMOD,
		.other_registers = { "pstate" },
		.parse_register = parse_arm64_register,
	},
};

const struct lp_abi *lp_abi_of(const struct lp_arch *arch)
{
	for (size_t i = 0; i < LP_COUNT(abis); i++)
		if (abis[i].elf_machine == arch->elf_machine)
			return &abis[i];
	abort(); /* an architecture was added without a row here */
}
