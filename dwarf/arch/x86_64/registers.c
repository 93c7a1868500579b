/* Which general registers an x86-64 instruction reads, which it overwrites, and what it does with memory. */
#include "x86_64.h"

#include "internal/base/string.h"

enum { AX = 1 << 0, DX = 1 << 1, ARGUMENTS = 0x336, STACK_POINTER = 7, PROGRAM_COUNTER = 16, WORD = 8 };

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

static uint32_t register_bit(unsigned int name)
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
		return register_bit(operand->mem.base) | register_bit(operand->mem.index);
	return operand->type == X86_OP_REG ? register_bit(operand->reg) : 0;
}

static bool is_copy(const cs_insn *details)
{
	return details->id == X86_INS_MOV || details->id == X86_INS_MOVZX || details->id == X86_INS_MOVSX ||
	       details->id == X86_INS_MOVSXD;
}

/* capstone's own account of what is only written has errors, as for cmov. */
static bool only_writes_last_operand(const cs_insn *details)
{
	return is_copy(details) || details->id == X86_INS_MOVABS || details->id == X86_INS_LEA ||
	       details->id == X86_INS_POP || (details->id == X86_INS_IMUL && details->detail->x86.op_count == 3);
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

/* Whether the last operand is a destination. These are the ones whose last may be memory or a general register. */
static bool changes_last_operand(const cs_insn *details, enum lp_flow flow)
{
	return flow == LP_FLOW_NEXT && details->detail->x86.op_count &&
	       !lp_is_listed(details->mnemonic, "cmp[bwlq]* test* bt[wlq]* push* prefetch* fld* fild*") &&
	       (details->detail->x86.op_count > 1 || !lp_is_listed(details->mnemonic, "mul* imul* div* idiv*"));
}

static struct lp_access access_of(const cs_insn *details, bool changes_last)
{
	const cs_x86_op *first = details->detail->x86.operands, *end = first + details->detail->x86.op_count;
	bool reads_stack_pointer = end > first + 1 && bits_of(first) == 1 << STACK_POINTER;

	for (const cs_x86_op *operand = first; operand < end; operand++) {
		uint32_t base =
			operand->type == X86_OP_MEM && !operand->mem.segment ? register_bit(operand->mem.base) : 0;

		if (operand->type != X86_OP_MEM || (!base && (reads_stack_pointer || details->id == X86_INS_PUSH)))
			continue;

		bool is_address = details->id == X86_INS_LEA,
		     writes = (changes_last && operand + 1 == end) || details->id == X86_INS_XCHG,
		     only_writes = writes && lp_is_listed(details->mnemonic, "mov* vmov* set* fst* fist*");

		return (struct lp_access){ .reads = !is_address && !only_writes,
					   .writes = writes,
					   .takes_address = is_address,
					   .is_indexed = operand->mem.index != X86_REG_INVALID,
					   .base = base ? __builtin_ctz(base) : PROGRAM_COUNTER,
					   .size = operand->size,
					   .offset = (int32_t)operand->mem.disp };
	}
	if (details->id == X86_INS_PUSH)
		return (struct lp_access){ .writes = true, .base = STACK_POINTER, .size = WORD, .offset = -WORD };
	return (struct lp_access){ .takes_address = reads_stack_pointer, .base = STACK_POINTER };
}

static uint16_t vector_bit(const cs_x86_op *operand)
{
	enum { COUNT = 16 };
	unsigned int number = operand->reg - (operand->reg >= X86_REG_YMM0 ? X86_REG_YMM0 : X86_REG_XMM0);

	return operand->type == X86_OP_REG && number < COUNT ? 1U << number : 0;
}

static void note_vectors(const cs_insn *details, struct lp_register_use *use)
{
	const char *name = details->mnemonic;
	const cs_x86_op *first = details->detail->x86.operands, *end = first + details->detail->x86.op_count;

	if (end > first && !lp_is_listed(name, "comis* ucomis* ptest* vcomis* vucomis* vptest* vtest*")) {
		use->vectors_changed = vector_bit(end - 1);
		if (lp_is_listed(name, "xorp* pxor* vxorp* vpxor*") && vector_bit(first) == vector_bit(first + 1))
			return;
		end -= lp_is_listed(name, "mov* cvt* sqrt* v[!f]*"); /* all but a fused operation only write it */
	}
	for (; first < end; first++)
		use->vectors_read |= vector_bit(first);
}

static bool has_operand(const cs_x86 *x86, bool (*is_wanted)(const cs_x86_op *operand))
{
	for (size_t i = 0; i < x86->op_count; i++)
		if (is_wanted(&x86->operands[i]))
			return true;
	return false;
}

static bool is_vector(const cs_x86_op *operand)
{
	return operand->type == X86_OP_REG && operand->reg >= X86_REG_XMM0 && operand->reg <= X86_REG_XMM15;
}

static bool may_be_misaligned(const cs_x86_op *operand)
{
	return operand->type == X86_OP_MEM && operand->size > WORD && operand->mem.base != X86_REG_RIP;
}

/* Not arithmetic on floats, which traps in a program that asks for it. */
static bool is_quiet_vector_operation(const cs_insn *details)
{
	const cs_x86 *x86 = &details->detail->x86;

	return has_operand(x86, is_vector) &&
	       lp_is_listed(details->mnemonic,
			    "mov* andp* andnp* orp* xorp* shufp* unpck* padd* psub* pmul* pmadd* pand* "
			    "por* pxor* psll* psrl* psra* pshuf* punpck* pack* pcmpeq* pcmpgt* pmin* "
			    "pmax* pmov* pinsr* pextr* pavg*") &&
	       (lp_is_listed(details->mnemonic, "movup* movdqu") || !has_operand(x86, may_be_misaligned));
}

/* -1 for any but a general register of 32 or 64 bits. */
static int whole_register(const cs_x86_op *operand)
{
	uint32_t bit = operand->type == X86_OP_REG && operand->size >= 4 ? register_bit(operand->reg) : 0;

	return bit ? __builtin_ctz(bit) : -1;
}

/* None of these can trap but by its operand in memory. */
static bool is_plain(const cs_insn *details)
{
	static const x86_insn ordinary[] = {
		X86_INS_MOV, X86_INS_MOVABS, X86_INS_MOVZX, X86_INS_MOVSX,  X86_INS_MOVSXD, X86_INS_LEA,   X86_INS_XCHG,
		X86_INS_CMP, X86_INS_TEST,   X86_INS_ADD,   X86_INS_ADC,    X86_INS_SUB,    X86_INS_SBB,   X86_INS_INC,
		X86_INS_DEC, X86_INS_NEG,    X86_INS_MUL,   X86_INS_IMUL,   X86_INS_CDQE,   X86_INS_CDQ,   X86_INS_CQO,
		X86_INS_NOT, X86_INS_AND,    X86_INS_OR,    X86_INS_XOR,    X86_INS_SHL,    X86_INS_SAL,   X86_INS_SHR,
		X86_INS_SAR, X86_INS_ROL,    X86_INS_ROR,   X86_INS_SHLD,   X86_INS_SHRD,   X86_INS_BSWAP, X86_INS_BSF,
		X86_INS_BSR, X86_INS_TZCNT,  X86_INS_LZCNT, X86_INS_POPCNT,
	};
	const cs_x86 *x86 = &details->detail->x86;

	if (x86->prefix[0] == X86_PREFIX_LOCK || x86->addr_size != WORD)
		return false;
	if (details->id == X86_INS_PUSH || details->id == X86_INS_POP)
		return x86->operands->size == WORD && whole_register(x86->operands) >= 0 &&
		       whole_register(x86->operands) != STACK_POINTER;
	if (details->id == X86_INS_BT)
		return x86->operands[1].type == X86_OP_REG;
	for (size_t i = 0; i < LP_COUNT(ordinary); i++)
		if (details->id == ordinary[i])
			return true;
	return lp_is_listed(details->mnemonic, "cmov* set*") || is_quiet_vector_operation(details);
}

static enum lp_memory_operand kind_of(const x86_op_mem *memory, struct lp_access access)
{
	if (memory->index || access.takes_address)
		return LP_MEMORY_COMPUTED;
	if (memory->base == X86_REG_RIP)
		return LP_MEMORY_FIXED;
	if (memory->segment == X86_REG_FS && !memory->base)
		return LP_MEMORY_THREAD_LOCAL;
	return access.base == PROGRAM_COUNTER ? LP_MEMORY_COMPUTED : LP_MEMORY_BASED;
}

static struct lp_sum sum_of(const cs_insn *details, struct lp_access access)
{
	const cs_x86 *x86 = &details->detail->x86;
	const cs_x86_op *first = x86->operands, *last = first + x86->op_count - 1;
	int target = whole_register(last), source = target;
	int64_t addend = 0;

	if (details->id == X86_INS_MOV || details->id == X86_INS_MOVSXD)
		source = whole_register(first);
	else if (details->id == X86_INS_INC || details->id == X86_INS_DEC)
		addend = details->id == X86_INS_INC ? 1 : -1;
	else if ((details->id == X86_INS_ADD || details->id == X86_INS_SUB) && first->type == X86_OP_IMM)
		addend = details->id == X86_INS_ADD ? (int32_t)first->imm : -(int64_t)(int32_t)first->imm;
	else if (details->id == X86_INS_LEA && !access.is_indexed && access.base != PROGRAM_COUNTER) {
		source = access.base;
		addend = access.offset;
	} else {
		source = -1;
	}
	if (target < 0 || source < 0)
		return (struct lp_sum){ 0 };
	return (struct lp_sum){ details->id == X86_INS_MOVSXD ? 32 : last->size * 8, target, source, addend };
}

static void note_effect(const cs_insn *details, struct lp_register_use *use)
{
	const cs_x86 *x86 = &details->detail->x86;

	use->is_plain = is_plain(details);
	if (!use->is_plain || !x86->op_count)
		return;
	if (details->id == X86_INS_PUSH || details->id == X86_INS_POP) {
		use->memory = LP_MEMORY_BASED;
		use->sum = (struct lp_sum){ 64, STACK_POINTER, STACK_POINTER, use->access.writes ? -WORD : WORD };
		return;
	}
	use->sum = sum_of(details, use->access);
	for (size_t i = 0; i < x86->op_count; i++)
		if (x86->operands[i].type == X86_OP_MEM && details->id != X86_INS_LEA)
			use->memory = kind_of(&x86->operands[i].mem, use->access);
}

struct lp_register_use lp_x86_64_register_use(const cs_insn *details, enum lp_flow flow)
{
	const cs_detail *detail = details->detail;
	const cs_x86_op *first = detail->x86.operands, *end = first + detail->x86.op_count;
	bool ends_in_whole_register = end > first && end[-1].type == X86_OP_REG && end[-1].size >= sizeof(uint32_t);
	struct lp_register_use use = { 0 };

	if (details->id == X86_INS_NOP || details->id == X86_INS_ENDBR64)
		return (struct lp_register_use){ .is_plain = true };
	if (ends_in_whole_register && ignores_old_value(details, first, end - 1))
		return (struct lp_register_use){ .overwritten = bits_of(end - 1),
						 .changed = bits_of(end - 1),
						 .sets_constant = true,
						 .is_plain = true };

	bool changes_last = changes_last_operand(details, flow);

	note_vectors(details, &use);
	use.access = access_of(details, changes_last);
	use.is_copy = is_copy(details) && first->type != X86_OP_IMM;
	use.changed = changes_last && end[-1].type == X86_OP_REG ? bits_of(end - 1) : 0;
	use.changed |= details->id == X86_INS_XCHG && first->type == X86_OP_REG ? bits_of(first) : 0;
	for (size_t i = 0; i < detail->regs_write_count; i++)
		use.changed |= register_bit(detail->regs_write[i]);
	if (ends_in_whole_register && only_writes_last_operand(details)) {
		use.overwritten = bits_of(--end);
		use.sets_constant = end == first + 1 && is_constant(details, first);
	} else if (changes_last && end[-1].type == X86_OP_REG && lp_is_listed(details->mnemonic, "mov* set* cvt*")) {
		end--; /* it may keep some of the old value, but makes no use of it */
	}
	for (const cs_x86_op *operand = first; operand < end; operand++)
		use.read |= bits_of(operand);
	for (size_t i = 0; i < detail->regs_read_count; i++)
		use.read |= register_bit(detail->regs_read[i]);
	/* gcc keeps values in any other register across a call, if it knows that the callee leaves it alone. */
	if (flow == LP_FLOW_CALL)
		return (struct lp_register_use){ .read = use.read | ARGUMENTS,
						 .overwritten = AX,
						 .access = use.access };
	use.read |= flow == LP_FLOW_RETURN ? AX | DX : 0;
	note_effect(details, &use);
	return use;
}
