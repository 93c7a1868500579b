/* The ABI of x86-64: how values are passed, thread-local storage, relocations and the PLT. */
#include "../abi.h"
#include "x86_64.h"

#include <elf.h>

static bool parse_register(const char *name, size_t length, unsigned int *number, unsigned int *shift)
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
			if (lp_is_register_name(name, length, names[*number][part]))
				return true;
		}
	}
	*shift = 0;
	return name[0] == 'r' && lp_parse_numbered_register(name, length, "dwb", number) && *number >= 8 &&
	       *number <= 15;
}

/* %REGISTER, $NUMBER, or DISPLACEMENT(%BASE,%INDEX,SCALE), where any part may be missing. */
bool lp_take_x86_operand(const char **text, lp_parse_register_fn *parse, struct lp_operand *operand)
{
	bool is_vector = lp_take_word(text, "%xmm");

	if (lp_take_word(text, "%"))
		return lp_take_register(text, parse, &operand->base, &operand->shift);
	operand->kind = is_vector ? LP_OPERAND_VECTOR : lp_take_word(text, "$") ? LP_OPERAND_VALUE : LP_OPERAND_MEMORY;
	lp_take_displacement(text, operand);
	if (lp_take_word(text, "(%rip)") || !lp_take_word(text, "("))
		return true;
	if ((lp_take_word(text, "%") && !lp_take_register(text, parse, &operand->base, &operand->shift)) ||
	    (lp_take_word(text, ",%") && !lp_take_register(text, parse, &operand->index, &operand->shift)))
		return false;
	if (lp_take_word(text, ","))
		operand->scale = lp_take_number(text);
	return lp_take_word(text, ")");
}

static bool take_operand(const char **text, struct lp_operand *operand)
{
	return lp_take_x86_operand(text, parse_register, operand);
}

static uint64_t plt_slot(struct lp_cursor code, uint64_t link_address)
{
	if (lp_read_u16(&code) != 0x25ff) /* jmp *OFFSET(%rip) */
		return 0;
	return link_address + 6 + (int32_t)lp_read_u32(&code);
}

static bool take_bytes(struct lp_cursor *code, const char *bytes, size_t size)
{
	if (code->rest.size < size || memcmp(code->rest.data, bytes, size) != 0)
		return false;
	lp_read_bytes(code, size);
	return true;
}

#define TAKE(code, bytes) take_bytes(code, bytes, sizeof(bytes) - 1)

static bool find_errno(struct lp_bytes function, uint64_t link_address, struct lp_errno_place *ret)
{
	struct lp_cursor code = { .rest = function };

	*ret = (struct lp_errno_place){ 0 };
	TAKE(&code, "\xf3\x0f\x1e\xfa");			       /* endbr64 */
	if (TAKE(&code, "\x64\x48\x8b\x04\x25\0\0\0\0\x48\x83\xc0")) { /* mov %fs:0,%rax; add $N,%rax */
		ret->offset = lp_read_u8(&code);
		return TAKE(&code, "\xc3");
	}

	bool has_slot = TAKE(&code, "\x48\x8b\x05"); /* mov SLOT(%rip),%rax */

	if (!has_slot && !TAKE(&code, "\x48\xc7\xc0")) /* mov $N,%rax */
		return false;
	ret->offset = (int32_t)lp_read_u32(&code);
	if (has_slot)
		*ret = (struct lp_errno_place){ .slot = link_address + (code.rest.data - function.data) + ret->offset };
	return TAKE(&code, "\x64\x48\x03\x04\x25\0\0\0\0\xc3"); /* add %fs:0,%rax; ret */
}

const struct lp_abi lp_abi_x86_64 = {
	.splits_structs = true,
	.returns_result_address = true,
	.has_x87_long_double = true,
	.goroutine_register = 14,
	.go_registers = { 0, 3, 2, 5, 4, 8, 9, 10, 11 },
	.go_register_count = 9,
	.go_float_register_count = 15,
	.glibc_vector_offset = 8,
	.musl_vector_offset = 8,
	.got_relocation = R_X86_64_GLOB_DAT,
	.plt_relocation = R_X86_64_JUMP_SLOT,
	.thread_offset_relocation = R_X86_64_TPOFF64,
	.thread_module_relocation = R_X86_64_DTPMOD64,
	.thread_descriptor_relocation = R_X86_64_TLSDESC,
	.fixed_resolver = { 0xc308408b48, 40 },				       /* mov 8(%rax),%rax; ret */
	.landing_pad = { 0xfa1e0ff3, 32 },				       /* endbr64 */
	.generation_load = { { 0x00000825148b4864, 64 }, { 0x058b4800, 32 } }, /* mov %fs:8,%rdx; mov N(%rip),%rax */
	.other_registers = { "flags", "cs", "ss", "orig_ax" },
	.parse_register = parse_register,
	.take_operand = take_operand,
	.ifunc_relocation = R_X86_64_IRELATIVE,
	.plt_slot = plt_slot,
	.find_errno = find_errno,
	.jump_buffer = { .stack_pointer_offset = 48, .secret_offset = 48, .rotation = 17 },
};
