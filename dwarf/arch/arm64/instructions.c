/* arm64 instructions, as uprobes and kprobes see them. */
#include "../instruction_set.h"

#include <elf.h>

enum { SIZE = 4 };

static const char exclusive[] = "an exclusive load or store, which cannot be stepped";
static const char system_instruction[] = "an exception or system instruction, which the kernel cannot step";

/* The first row that matches counts. */
static const struct {
	uint32_t mask, value;
	enum lp_flow flow;
	uint8_t offset_shift, offset_bits; /* where the target is, in instructions */
	bool is_inert;
	const char *refusal;
} kinds[] = {
	{ 0xfc000000, 0x14000000, .flow = LP_FLOW_JUMP, .offset_bits = 26 },			  /* b */
	{ 0xfc000000, 0x94000000, .flow = LP_FLOW_CALL, .offset_bits = 26 },			  /* bl */
	{ 0xff000000, 0x54000000, .flow = LP_FLOW_BRANCH, .offset_shift = 5, .offset_bits = 19 }, /* b.cond */
	{ 0x7e000000, 0x34000000, .flow = LP_FLOW_BRANCH, .offset_shift = 5, .offset_bits = 19 }, /* cbz */
	{ 0x7e000000, 0x36000000, .flow = LP_FLOW_BRANCH, .offset_shift = 5, .offset_bits = 14 }, /* tbz */
	{ 0xfffffc1f, 0xd61f0000, .flow = LP_FLOW_INDIRECT_JUMP },				  /* br */
	{ 0xfffffc1f, 0xd63f0000, .flow = LP_FLOW_CALL },					  /* blr */
	{ 0xfffffc1f, 0xd65f0000, .flow = LP_FLOW_RETURN },
	{ 0xfffffbff, 0xd65f0bff, .flow = LP_FLOW_RETURN, .refusal = system_instruction }, /* retaa */
	{ 0xffe0001f, 0xd4200000, .flow = LP_FLOW_TRAP, .refusal = system_instruction },   /* brk */
	{ 0xff000000, 0xd4000000, .refusal = system_instruction },			   /* svc */
	{ 0xffffffff, 0xd503201f, .is_inert = true },					   /* nop */
	{ 0xffffff3f, 0xd503241f, .is_inert = true },					   /* bti */
	{ 0xfff8f01f, 0xd500401f, .refusal = system_instruction },			   /* msr */
	{ 0xfff00000, 0xd5100000, .refusal = system_instruction },
	{ 0x3f800000, 0x08000000, .refusal = exclusive },
};

static size_t measure(struct lp_bytes code)
{
	return code.size >= SIZE ? SIZE : 0;
}

static void classify(const uint8_t *bytes, struct lp_instruction *instruction)
{
	uint32_t word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;

	for (size_t i = 0; i < LP_COUNT(kinds); i++) {
		if ((word & kinds[i].mask) != kinds[i].value)
			continue;
		if (kinds[i].offset_bits) {
			unsigned int unused = 32 - kinds[i].offset_bits;
			int64_t offset = (int32_t)(word >> kinds[i].offset_shift << unused) >> unused;

			instruction->target = instruction->address + offset * SIZE;
		}
		instruction->flow = kinds[i].flow;
		instruction->is_inert = kinds[i].is_inert;
		instruction->is_emulated = kinds[i].flow != LP_FLOW_NEXT && !kinds[i].refusal;
		instruction->uprobe_refusal = instruction->kprobe_refusal = kinds[i].refusal;
		return;
	}
}

const struct lp_instruction_set lp_instructions_arm64 = {
	.elf_machine = EM_AARCH64,
	.capstone_arch = CS_ARCH_ARM64,
	.capstone_mode = CS_MODE_ARM,
	.syntax = CS_OPT_SYNTAX_DEFAULT,
	.measure = measure,
	.classify = classify,
};
