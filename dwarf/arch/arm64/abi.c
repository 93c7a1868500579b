/* The ABI of arm64: how values are passed, thread-local storage, relocations, the PLT and the assembler's operands. */
#include "../abi.h"
#include "encoding.h"

#include <elf.h>

static bool parse_register(const char *name, size_t length, unsigned int *number, unsigned int *shift)
{
	*shift = 0;
	*number = STACK_POINTER;
	return lp_is_register_name(name, length, "sp") ||
	       ((name[0] == 'x' || name[0] == 'w') && lp_parse_numbered_register(name, length, "", number) &&
		*number <= LINK_REGISTER);
}

/* After the bracket of [BASE], [BASE, OFFSET], [BASE, INDEX, lsl SHIFT] or [PAGE, #:lo12:SYMBOL]. */
static bool take_address(const char **text, struct lp_operand *operand)
{
	operand->kind = LP_OPERAND_MEMORY;
	if (!lp_take_register(text, parse_register, &operand->base, &operand->shift))
		return false;
	if (lp_take_word(text, ", ") && **text == 'x') {
		lp_take_register(text, parse_register, &operand->index, &operand->shift);
		if (lp_take_word(text, ", lsl #") || lp_take_word(text, ", lsl "))
			operand->scale = 1U << lp_take_number(text) % 32;
	} else {
		lp_take_word(text, "#");
		operand->base = lp_take_word(text, ":lo12:") ? LP_NO_REGISTER : operand->base;
		lp_take_displacement(text, operand);
	}
	return lp_take_word(text, "]");
}

static bool take_operand(const char **text, struct lp_operand *operand)
{
	if (lp_take_word(text, "["))
		return take_address(text, operand);
	if (lp_take_word(text, "xzr") || lp_take_word(text, "wzr") ||
	    lp_take_register(text, parse_register, &operand->base, &operand->shift))
		return true;
	if (**text && strchr("vqds", **text) && isdigit((unsigned char)(*text)[1])) {
		operand->kind = LP_OPERAND_VECTOR;
		++*text;
	}
	lp_take_word(text, "#");
	lp_take_displacement(text, operand);
	return true;
}

static uint64_t plt_slot(struct lp_cursor code, uint64_t link_address)
{
	uint32_t page = lp_read_u32(&code), load = lp_read_u32(&code);

	/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
	if (!matches(page, 0x9f00001f, 0x90000010) || !matches(load, 0xffc003ff, 0xf9400211))
		return 0;
	return relative_address(page, link_address) + field(load, 10, 12) * sizeof(uint64_t);
}

/* It adds to the thread pointer a constant, or what it loads from a slot; in whatever order the compiler chose. */
static bool find_errno(struct lp_bytes function, uint64_t link_address, struct lp_errno_place *ret)
{
	enum { LONGEST = 8 };
	struct lp_known_registers known = { 0 };
	int thread = LP_NO_REGISTER;

	*ret = (struct lp_errno_place){ 0 };
	for (size_t at = 0; at < LONGEST * SIZE && at + SIZE <= function.size; at += SIZE) {
		struct lp_bytes code = { function.data + at, SIZE };
		struct lp_instruction instruction = { .address = link_address + at };
		struct lp_followed followed = { .instruction = &instruction };
		uint32_t word = word_at(code);
		int first = (int)register_at(word, RN), second = (int)register_at(word, RM);
		struct lp_known other = known.registers[first == thread ? second : first];

		if (word == 0xd65f03c0) /* ret */
			return thread == 0;
		lp_arm64_follow(code, &known, &followed);
		if (followed.use.sum.bits == 64 && followed.use.sum.source == thread) {
			ret->offset += followed.use.sum.addend;
		} else if (matches(word, 0xffe0fc00, 0x8b000000) && (first == thread || second == thread)) { /* add */
			if (other.kind != LP_KNOWN_LOADED && other.kind != LP_KNOWN_NUMBER)
				return false;
			ret->slot = other.kind == LP_KNOWN_LOADED ? other.number : 0;
			ret->offset += other.kind == LP_KNOWN_NUMBER ? (int64_t)other.number : 0;
		} else if (!matches(word, 0xffffffe0, 0xd53bd040)) { /* mrs of tpidr_el0 */
			continue;
		}
		thread = (int)register_at(word, RD);
	}
	return false;
}

const struct lp_abi lp_abi_arm64 = {
	.result_address_register = 8,
	.goroutine_register = 28,
	.go_registers = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 },
	.go_register_count = 16,
	.go_float_register_count = 16,
	.omits_thread_locations = true,
	.thread_block_gap = 16,
	.musl_vector_offset = -8,
	.got_relocation = R_AARCH64_GLOB_DAT,
	.plt_relocation = R_AARCH64_JUMP_SLOT,
	.thread_offset_relocation = R_AARCH64_TLS_TPREL,
	.thread_module_relocation = R_AARCH64_TLS_DTPMOD,
	.thread_descriptor_relocation = R_AARCH64_TLSDESC,
	.fixed_resolver = { 0xd65f03c0f9400400, 64 }, /* ldr x0, [x0, #8]; ret */
	.other_registers = { "pstate" },
	.parse_register = parse_register,
	.take_operand = take_operand,
	.ifunc_relocation = R_AARCH64_IRELATIVE,
	.plt_slot = plt_slot,
	.find_errno = find_errno,
	.jump_buffer = { .stack_pointer_offset = 104, .secret_symbol = "__pointer_chk_guard" },
};
