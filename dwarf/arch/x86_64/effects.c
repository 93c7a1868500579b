/* The whole effect of the plain x86-64 instructions. Any other may do anything. */
#include "../instruction_set.h"

#include "internal/base/string.h"

enum { AX = 1 << 0, DX = 1 << 1, STACK_POINTER = 7, WORD = 8 };

enum role { UNKNOWN, READS_ALL, WRITES_LAST, WRITES_ALL, WRITES_PRODUCT };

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
	static const char *const families[] = { "mov",	  "andp", "andnp", "orp",   "xorp",   "shufp", "unpck",
						"padd",	  "psub", "pmul",  "pmadd", "pand",   "por",   "pxor",
						"psll",	  "psrl", "psra",  "pshuf", "punpck", "pack",  "pcmpeq",
						"pcmpgt", "pmin", "pmax",  "pmov",  "pinsr",  "pextr", "pavg" };
	const cs_x86 *x86 = &details->detail->x86;
	bool takes_any_address = lp_starts_with(details->mnemonic, "movup") || details->id == X86_INS_MOVDQU;

	for (size_t i = 0; i < LP_COUNT(families); i++)
		if (lp_starts_with(details->mnemonic, families[i]))
			return has_operand(x86, is_vector) &&
			       (takes_any_address || !has_operand(x86, may_be_misaligned));
	return false;
}

/* None of these can trap but by its operand in memory, and only a product goes to registers that it does not name. */
static enum role role_of(const cs_insn *details)
{
	const cs_x86 *x86 = &details->detail->x86;

	switch (details->id) {
	case X86_INS_CMP:
	case X86_INS_TEST:
		return READS_ALL;
	case X86_INS_BT:
		return x86->operands[1].type == X86_OP_REG ? READS_ALL : UNKNOWN;
	case X86_INS_XCHG:
		return WRITES_ALL;
	case X86_INS_MUL:
	case X86_INS_IMUL:
		return x86->op_count > 1 ? WRITES_LAST : WRITES_PRODUCT;
	case X86_INS_MOV:
	case X86_INS_MOVABS:
	case X86_INS_MOVZX:
	case X86_INS_MOVSX:
	case X86_INS_MOVSXD:
	case X86_INS_LEA:
	case X86_INS_ADD:
	case X86_INS_ADC:
	case X86_INS_SUB:
	case X86_INS_SBB:
	case X86_INS_INC:
	case X86_INS_DEC:
	case X86_INS_NEG:
	case X86_INS_NOT:
	case X86_INS_AND:
	case X86_INS_OR:
	case X86_INS_XOR:
	case X86_INS_SHL:
	case X86_INS_SAL:
	case X86_INS_SHR:
	case X86_INS_SAR:
	case X86_INS_ROL:
	case X86_INS_ROR:
	case X86_INS_BSWAP:
	case X86_INS_BSF:
	case X86_INS_BSR:
	case X86_INS_TZCNT:
	case X86_INS_LZCNT:
	case X86_INS_POPCNT:
	case X86_INS_SHLD:
	case X86_INS_SHRD:
		return WRITES_LAST;
	default:
		return lp_starts_with(details->mnemonic, "cmov") || lp_starts_with(details->mnemonic, "set") ||
				       is_quiet_vector_operation(details)
			       ? WRITES_LAST
			       : UNKNOWN;
	}
}

/* -1 for any but a general register of 32 or 64 bits. */
static int whole_register(const cs_x86_op *operand)
{
	uint32_t bit = operand->type == X86_OP_REG && operand->size >= 4 ? lp_x86_64_register_bit(operand->reg) : 0;

	return bit ? __builtin_ctz(bit) : -1;
}

static void note_memory(const cs_x86_op *operand, bool is_written, struct lp_effect *effect)
{
	const x86_op_mem *memory = &operand->mem;
	uint32_t base = lp_x86_64_register_bit(memory->base);
	bool is_thread_local = memory->segment == X86_REG_FS && !memory->base;

	effect->memory = memory->index		       ? LP_MEMORY_COMPUTED
			 : memory->base == X86_REG_RIP ? LP_MEMORY_FIXED
			 : is_thread_local	       ? LP_MEMORY_THREAD_LOCAL
			 : base && !memory->segment    ? LP_MEMORY_BASED
						       : LP_MEMORY_COMPUTED;
	effect->access = (struct lp_access){ .writes = is_written,
					     .base = base ? __builtin_ctz(base) : 0,
					     .size = operand->size,
					     .offset = (int32_t)memory->disp };
}

static void note_sum(const cs_insn *details, struct lp_effect *effect)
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
	else if (details->id == X86_INS_LEA && !first->mem.index && lp_x86_64_register_bit(first->mem.base)) {
		source = __builtin_ctz(lp_x86_64_register_bit(first->mem.base));
		addend = first->mem.disp;
	} else {
		source = -1;
	}
	if (target >= 0 && source >= 0)
		effect->sum = (struct lp_sum){ .bits = details->id == X86_INS_MOVSXD ? 32 : last->size * 8,
					       .target = target,
					       .source = source,
					       .addend = addend };
}

static struct lp_effect of_stack(const cs_insn *details)
{
	const cs_x86_op *operand = details->detail->x86.operands;
	bool is_push = details->id == X86_INS_PUSH;
	int named = whole_register(operand);

	if (operand->size != WORD || named < 0 || named == STACK_POINTER)
		return (struct lp_effect){ 0 };
	return (struct lp_effect){
		.is_known = true,
		.written = 1 << STACK_POINTER | (is_push ? 0 : 1 << named),
		.sum = { 64, STACK_POINTER, STACK_POINTER, is_push ? -WORD : WORD },
		.memory = LP_MEMORY_BASED,
		.access = { .writes = is_push, .base = STACK_POINTER, .size = WORD, .offset = is_push ? -WORD : 0 }
	};
}

struct lp_effect lp_x86_64_effect(const cs_insn *details)
{
	const cs_x86 *x86 = &details->detail->x86;
	const cs_x86_op *first = x86->operands, *end = first + x86->op_count;
	struct lp_effect effect = { .is_known = true };
	enum role role = role_of(details);

	if (details->id == X86_INS_NOP || details->id == X86_INS_ENDBR64)
		return effect;
	if (x86->prefix[0] == X86_PREFIX_LOCK || x86->addr_size != WORD)
		return (struct lp_effect){ 0 };
	if (details->id == X86_INS_CDQE || details->id == X86_INS_CDQ || details->id == X86_INS_CQO)
		return (struct lp_effect){ .is_known = true, .written = details->id == X86_INS_CDQE ? AX : DX };
	if (details->id == X86_INS_PUSH || details->id == X86_INS_POP)
		return of_stack(details);
	if (role == UNKNOWN)
		return (struct lp_effect){ 0 };
	if (role == WRITES_PRODUCT)
		effect.written = AX | DX;
	for (const cs_x86_op *operand = first; operand < end; operand++) {
		bool is_written = role == WRITES_ALL || (role == WRITES_LAST && operand + 1 == end);

		if (operand->type == X86_OP_MEM && details->id != X86_INS_LEA)
			note_memory(operand, is_written, &effect);
		else if (operand->type == X86_OP_REG && is_written)
			effect.written |= lp_x86_64_register_bit(operand->reg);
	}
	if (has_operand(x86, is_vector)) /* capstone has some of their sizes wrong */
		effect.access.size = 2 * WORD;
	if (role == WRITES_LAST && end > first)
		note_sum(details, &effect);
	return effect;
}
