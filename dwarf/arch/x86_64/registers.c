/* Which general registers an x86-64 instruction reads, which it overwrites, and what it does with memory. */
#include "../instruction_set.h"

#include "internal/base/string.h"

enum { AX = 1 << 0, DX = 1 << 1, ARGUMENTS = 0x336, STACK_POINTER = 7 };

/* The widths of each, by DWARF number. */
static const x86_reg registers[][5] = {
	{ X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH },
	{ X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH },
	{ X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH },
	{ X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH },
	{ X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL },
	{ X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL },
	{ X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL },
	{ X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL },
	{ X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B },
	{ X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B },
	{ X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B },
	{ X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B },
	{ X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B },
	{ X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B },
	{ X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B },
	{ X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B },
};

uint32_t lp_x86_64_register_bit(unsigned int name)
{
	for (size_t i = 0; name != X86_REG_INVALID && i < LP_COUNT(registers); i++)
		for (size_t width = 0; width < LP_COUNT(registers[i]); width++)
			if (registers[i][width] == name)
				return 1u << i;
	return 0;
}

static uint32_t bits_of(const cs_x86_op *operand)
{
	if (operand->type == X86_OP_MEM)
		return lp_x86_64_register_bit(operand->mem.base) | lp_x86_64_register_bit(operand->mem.index);
	return operand->type == X86_OP_REG ? lp_x86_64_register_bit(operand->reg) : 0;
}

/* capstone's own account of what is only written has errors, as for cmov. */
static bool only_writes_last_operand(const cs_insn *details)
{
	const cs_x86 *x86 = &details->detail->x86;

	switch (details->id) {
	case X86_INS_MOV:
	case X86_INS_MOVABS:
	case X86_INS_MOVZX:
	case X86_INS_MOVSX:
	case X86_INS_MOVSXD:
	case X86_INS_LEA:
	case X86_INS_POP:
		return true;
	case X86_INS_IMUL:
		return x86->op_count == 3;
	default:
		return false;
	}
}

/* The short ways to load 0 and -1. */
static bool ignores_old_value(const cs_insn *details, const cs_x86_op *source, const cs_x86_op *target)
{
	if (details->id == X86_INS_XOR)
		return source->type == X86_OP_REG && source->reg == target->reg;
	return details->id == X86_INS_OR && source->type == X86_OP_IMM &&
	       (source->imm == -1 || (target->size == sizeof(uint32_t) && source->imm == UINT32_MAX));
}

static bool is_constant(const cs_insn *details, const cs_x86_op *source)
{
	return source->type == X86_OP_IMM || (details->id == X86_INS_LEA && source->mem.base == X86_REG_RIP);
}

static bool is_copy(const cs_insn *details)
{
	return details->id == X86_INS_MOV || details->id == X86_INS_MOVZX || details->id == X86_INS_MOVSX ||
	       details->id == X86_INS_MOVSXD;
}

static bool is_named(const cs_insn *details, const char *const *prefixes)
{
	while (*prefixes && !lp_starts_with(details->mnemonic, *prefixes))
		prefixes++;
	return *prefixes;
}

/* Whether the last operand is a destination. These are the ones whose last may be memory or a general register. */
static bool changes_last_operand(const cs_insn *details, enum lp_flow flow)
{
	static const char *const readers[] = { "cmpb", "cmpw", "cmpl",	   "cmpq", "test", "btw", "btl",
					       "btq",  "push", "prefetch", "fld",  "fild", NULL };
	static const char *const of_accumulator[] = { "mul", "imul", "div", "idiv", NULL };

	return flow == LP_FLOW_NEXT && details->detail->x86.op_count && !is_named(details, readers) &&
	       (details->detail->x86.op_count > 1 || !is_named(details, of_accumulator));
}

static struct lp_access access_of(const cs_insn *details, bool changes_last)
{
	static const char *const stores[] = { "mov", "vmov", "set", "fst", "fist", NULL };
	const cs_x86_op *first = details->detail->x86.operands, *end = first + details->detail->x86.op_count;

	for (const cs_x86_op *operand = first; operand < end; operand++) {
		if (operand->type != X86_OP_MEM || operand->mem.segment || !lp_x86_64_register_bit(operand->mem.base))
			continue;

		bool is_address = details->id == X86_INS_LEA,
		     writes = (changes_last && operand + 1 == end) || details->id == X86_INS_XCHG;

		return (struct lp_access){ .reads = !is_address && !(writes && is_named(details, stores)),
					   .writes = writes,
					   .takes_address = is_address,
					   .is_indexed = operand->mem.index != X86_REG_INVALID,
					   .base = __builtin_ctz(lp_x86_64_register_bit(operand->mem.base)),
					   .size = operand->size,
					   .offset = (int32_t)operand->mem.disp };
	}
	if (details->id == X86_INS_PUSH)
		return (struct lp_access){ .writes = true,
					   .base = STACK_POINTER,
					   .size = sizeof(uint64_t),
					   .offset = -(int)sizeof(uint64_t) };
	return (struct lp_access){ .takes_address = end > first + 1 && bits_of(first) == 1 << STACK_POINTER,
				   .base = STACK_POINTER };
}

static uint16_t vector_bit(const cs_x86_op *operand)
{
	enum { COUNT = 16 };
	unsigned int number = operand->reg - (operand->reg >= X86_REG_YMM0 ? X86_REG_YMM0 : X86_REG_XMM0);

	return operand->type == X86_OP_REG && number < COUNT ? 1U << number : 0;
}

static void note_vectors(const cs_insn *details, struct lp_register_use *use)
{
	static const char *const tests[] = { "comis", "ucomis", "ptest", "vcomis", "vucomis", "vptest", "vtest", NULL };
	static const char *const writers[] = { "mov", "cvt", "sqrt", "v", NULL }, *const fused[] = { "vf", NULL };
	static const char *const clearers[] = { "xorp", "pxor", "vxorp", "vpxor", NULL };
	const cs_x86_op *first = details->detail->x86.operands, *end = first + details->detail->x86.op_count;

	if (end > first && !is_named(details, tests)) {
		use->vectors_changed = vector_bit(end - 1);
		if (is_named(details, clearers) && vector_bit(first) == vector_bit(first + 1))
			return;
		end -= is_named(details, writers) && !is_named(details, fused);
	}
	for (; first < end; first++)
		use->vectors_read |= vector_bit(first);
}

struct lp_register_use lp_x86_64_register_use(const cs_insn *details, enum lp_flow flow)
{
	static const char *const writers[] = { "mov", "set", "cvt", NULL };
	const cs_detail *detail = details->detail;
	const cs_x86_op *first = detail->x86.operands, *end = first + detail->x86.op_count;
	bool ends_in_whole_register = end > first && end[-1].type == X86_OP_REG && end[-1].size >= sizeof(uint32_t);
	struct lp_register_use use = { 0 };

	if (details->id == X86_INS_NOP)
		return use;
	if (ends_in_whole_register && ignores_old_value(details, first, end - 1))
		return (struct lp_register_use){ .overwritten = bits_of(end - 1),
						 .changed = bits_of(end - 1),
						 .sets_constant = true };

	bool changes_last = changes_last_operand(details, flow);

	note_vectors(details, &use);
	use.access = access_of(details, changes_last);
	use.is_copy = is_copy(details) && first->type != X86_OP_IMM;
	use.changed = changes_last && end[-1].type == X86_OP_REG ? bits_of(end - 1) : 0;
	for (size_t i = 0; i < detail->regs_write_count; i++)
		use.changed |= lp_x86_64_register_bit(detail->regs_write[i]);
	if (ends_in_whole_register && only_writes_last_operand(details)) {
		use.overwritten = bits_of(--end);
		use.sets_constant = end == first + 1 && is_constant(details, first);
	} else if (changes_last && end[-1].type == X86_OP_REG && is_named(details, writers)) {
		end--; /* it may keep some of the old value, but makes no use of it */
	}
	for (const cs_x86_op *operand = first; operand < end; operand++)
		use.read |= bits_of(operand);
	for (size_t i = 0; i < detail->regs_read_count; i++)
		use.read |= lp_x86_64_register_bit(detail->regs_read[i]);
	/* gcc keeps values in any other register across a call, if it knows that the callee leaves it alone. */
	if (flow == LP_FLOW_CALL)
		return (struct lp_register_use){ .read = use.read | ARGUMENTS,
						 .overwritten = AX,
						 .access = use.access };
	use.read |= flow == LP_FLOW_RETURN ? AX | DX : 0;
	return use;
}
