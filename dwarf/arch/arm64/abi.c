/* The ABI of arm64: how values are passed, thread-local storage, relocations and the PLT. */
#include "../abi.h"
#include "arm64.h"

#include <elf.h>

static bool parse_register(const char *name, size_t length, unsigned int *number, unsigned int *shift)
{
	*shift = 0;
	*number = 31;
	return lp_is_register_name(name, length, "sp") ||
	       ((name[0] == 'x' || name[0] == 'w') && lp_parse_numbered_register(name, length, "", number) &&
		*number <= 30);
}

static uint64_t plt_slot(struct lp_cursor code, uint64_t link_address)
{
	uint32_t page = lp_read_u32(&code), load = lp_read_u32(&code);

	/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	uint32_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);

	return (link_address & ~0xfffULL) + (int64_t)(int32_t)(pages << 11) * 2 + (load >> 10 & 0xfff) * 8;
}

const struct lp_abi lp_abi_arm64 = {
	.result_address_register = 8,
	.goroutine_register = 28,
	.go_registers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	.go_register_count = 16,
	.thread_block_gap = 16,
	.got_relocation = R_AARCH64_GLOB_DAT,
	.thread_offset_relocation = R_AARCH64_TLS_TPREL,
	.thread_module_relocation = R_AARCH64_TLS_DTPMOD,
	.other_registers = { "pstate" },
	.parse_register = parse_register,
	.ifunc_relocation = R_AARCH64_IRELATIVE,
	.plt_slot = plt_slot,
};
