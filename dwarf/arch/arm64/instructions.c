/* arm64 instructions, as uprobes and kprobes see them. What has no row here is unsafe. */
#include "../instruction_set.h"
#include "arm64.h"

enum { SIZE = 4, FRAME_POINTER = 29, LINK_REGISTER, STACK_POINTER };

/* Which fields name registers that the instruction reads. */
enum operands { NO_OPERANDS, ONE_SOURCE, THREE_SOURCES, MEMORY, LINK };

struct kind {
	uint32_t mask, value;
	enum lp_flow flow;
	enum lp_hazard hazard;
	enum operands operands;
	uint8_t offset_shift, offset_bits; /* where the target is, in instructions */
	bool is_inert;
};

/* The first row that matches counts. */
static const struct kind kinds[] = {
	{ 0xfc000000, 0x14000000, .flow = LP_FLOW_JUMP, .offset_bits = 26 },			  /* b */
	{ 0xfc000000, 0x94000000, .flow = LP_FLOW_CALL, .offset_bits = 26 },			  /* bl */
	{ 0xff000010, 0x54000000, .flow = LP_FLOW_BRANCH, .offset_shift = 5, .offset_bits = 19 }, /* b.cond */
	{ 0xff000010, 0x54000010, LP_FLOW_BRANCH, LP_HAZARD_UNKNOWN, .offset_shift = 5, .offset_bits = 19 },
	{ 0x7e000000, 0x34000000, .flow = LP_FLOW_BRANCH, .offset_shift = 5, .offset_bits = 19 }, /* cbz */
	{ 0x7e000000, 0x36000000, .flow = LP_FLOW_BRANCH, .offset_shift = 5, .offset_bits = 14 }, /* tbz */
	{ 0xfffffc1f, 0xd61f0000, .flow = LP_FLOW_INDIRECT_JUMP },				  /* br */
	{ 0xfffffc1f, 0xd63f0000, .flow = LP_FLOW_CALL },					  /* blr */
	{ 0xfffffc1f, 0xd65f0000, .flow = LP_FLOW_RETURN },
	{ 0xfefff800, 0xd61f0800, LP_FLOW_INDIRECT_JUMP, .hazard = LP_HAZARD_AUTHENTICATED }, /* braa */
	{ 0xfefff800, 0xd63f0800, LP_FLOW_CALL, .hazard = LP_HAZARD_AUTHENTICATED },	      /* blraa */
	{ 0xfffffbff, 0xd65f0bff, LP_FLOW_RETURN, .hazard = LP_HAZARD_AUTHENTICATED },	      /* retaa */

	{ 0xffff0000, 0x00000000, .flow = LP_FLOW_TRAP },		      /* udf */
	{ 0xffe0001f, 0xd4200000, LP_FLOW_TRAP, .hazard = LP_HAZARD_SYSTEM }, /* brk */
	{ 0xff000000, 0xd4000000, .hazard = LP_HAZARD_SYSTEM },		      /* svc */
	{ 0xffffffff, 0xd503201f, .is_inert = true },			      /* nop */
	{ 0xffffff3f, 0xd503241f, .is_inert = true },			      /* bti */
	{ 0xffffff9f, 0xd503231f, .flow = LP_FLOW_NEXT },		      /* paciasp */
	{ 0xffffffff, 0xd50320ff, .operands = LINK },			      /* xpaclri */
	{ 0xfffff01f, 0xd503201f, .hazard = LP_HAZARD_SYSTEM },		      /* autiasp, yield, wfe, csdb */
	{ 0xfffff01f, 0xd503301f, .flow = LP_FLOW_NEXT },		      /* dmb, isb, clrex */
	{ 0xfff80000, 0xd5080000, .flow = LP_FLOW_NEXT },		      /* dc */
	{ 0xffffffe0, 0xd53b4220, .hazard = LP_HAZARD_SYSTEM },		      /* mrs of daif */
	{ 0xfff00000, 0xd5300000, .flow = LP_FLOW_NEXT },		      /* mrs */
	{ 0xffc00000, 0xd5000000, .hazard = LP_HAZARD_SYSTEM },		      /* msr */

	{ 0x3b000000, 0x18000000, .hazard = LP_HAZARD_LITERAL_LOAD },	   /* ldr, ldrsw, prfm */
	{ 0x3f800000, 0x08000000, .hazard = LP_HAZARD_EXCLUSIVE, MEMORY }, /* ldxr, stxr, casp */
	{ 0x3b200c00, 0x19000400, .hazard = LP_HAZARD_BLOCK_MOVE },	   /* cpyp, setp */
	{ 0x0a000000, 0x08000000, .operands = MEMORY },			   /* other loads and stores */

	{ 0x1f000000, 0x10000000, .flow = LP_FLOW_NEXT },      /* adr, adrp */
	{ 0x1f800000, 0x12800000, .flow = LP_FLOW_NEXT },      /* movz */
	{ 0x1c000000, 0x10000000, .operands = ONE_SOURCE },    /* arithmetic with a constant */
	{ 0x0e000000, 0x0a000000, .operands = THREE_SOURCES }, /* and with registers */
	{ 0x0e000000, 0x0e000000, .operands = ONE_SOURCE },    /* floating point, NEON */
	{ 0x1e000000, 0x04000000, .operands = ONE_SOURCE },    /* SVE */
	{ 0, 0, .hazard = LP_HAZARD_UNKNOWN },
};

static const struct kind *kind_of(uint32_t word)
{
	const struct kind *kind = kinds;

	while ((word & kind->mask) != kind->value)
		kind++;
	return kind;
}

static unsigned int register_at(uint32_t word, unsigned int shift)
{
	return word >> shift & 31;
}

static int64_t signed_field(uint32_t word, unsigned int shift, unsigned int bits)
{
	return (int32_t)(word >> shift << (32 - bits)) >> (32 - bits);
}

/* A trap clears the reservation, so the store would fail and its loop would never end. */
static bool leads_to_exclusive_store(struct lp_cursor code)
{
	enum { MAX_SEQUENCE = 12, IS_LOAD = 1 << 22 };

	for (size_t i = 0; i < MAX_SEQUENCE && code.rest.size >= SIZE; i++) {
		uint32_t word = lp_read_u32(&code);

		if ((word & 0x3fa00000) == 0x08000000 || (word & 0xbfa00000) == 0x88200000)
			return !(word & IS_LOAD);
		if ((word & 0xfc000000) == 0x14000000 || (word & 0xfffffc1f) == 0xd65f0000) /* b, ret */
			break;
	}
	return false;
}

/* From anything but itself or the frame pointer: add, sub or and, with sp as the result. */
static bool loads_stack_pointer(uint32_t word)
{
	bool may_write = (word & 0x3f800000) == 0x11000000 || (word & 0x3fe00000) == 0x0b200000 ||
			 ((word & 0x1f800000) == 0x12000000 && (word & 0x60000000) != 0x60000000);
	unsigned int source = register_at(word, 5);

	return may_write && register_at(word, 0) == STACK_POINTER && source != STACK_POINTER && source != FRAME_POINTER;
}

static void classify_memory(uint32_t word, struct lp_instruction *instruction)
{
	unsigned int base = register_at(word, 5), data = register_at(word, 0);
	bool is_pair = (word & 0x3a000000) == 0x28000000;
	bool is_scaled_load = (word & 0xffc00000) == 0xf9400000, is_unscaled_load = (word & 0xffe00c00) == 0xf8400000;
	bool is_vector = word >> 26 & 1, is_structure = (word & 0xbf000000) == 0x0c000000;

	instruction->is_store = base != STACK_POINTER && !(word >> 22 & (is_pair || is_vector ? 1 : 3));
	instruction->is_packed = is_structure || (is_vector && (is_pair ? word >> 31 : word >> 23 & 1));
	if (base != STACK_POINTER && base != FRAME_POINTER) {
		instruction->reads_link_register = base == LINK_REGISTER || data == LINK_REGISTER ||
						   (is_pair && register_at(word, 10) == LINK_REGISTER);
	} else if ((is_scaled_load || is_unscaled_load) && data != LINK_REGISTER) {
		instruction->frame_offset =
			(int32_t)(is_scaled_load ? (word >> 10 & 0xfff) * 8 : signed_field(word, 12, 9));
		instruction->loads_by_stack_pointer = base == STACK_POINTER;
		instruction->loads_by_frame_pointer = base == FRAME_POINTER;
	}
}

static size_t measure(struct lp_bytes code)
{
	return code.size >= SIZE ? SIZE : 0;
}

static void classify(struct lp_bytes code, struct lp_instruction *instruction)
{
	struct lp_cursor cursor = { .rest = code };
	uint32_t word = lp_read_u32(&cursor);
	const struct kind *kind = kind_of(word);
	enum lp_hazard hazard = kind->hazard;

	if (!hazard && leads_to_exclusive_store((struct lp_cursor){ .rest = code }))
		hazard = LP_HAZARD_EXCLUSIVE;
	if (kind->offset_bits)
		instruction->target =
			instruction->address + signed_field(word, kind->offset_shift, kind->offset_bits) * SIZE;
	instruction->flow = kind->flow;
	instruction->is_inert = kind->is_inert;
	instruction->is_emulated = kind->flow != LP_FLOW_NEXT && kind->flow != LP_FLOW_TRAP && !hazard;
	instruction->uprobe_hazard = instruction->kprobe_hazard = hazard;
	instruction->is_packed = (word & 0x9f000000) == 0x0e000000 || (word & 0x1e000000) == 0x04000000; /* NEON, SVE */
	instruction->loads_stack_pointer = loads_stack_pointer(word);
	instruction->reads_link_register =
		kind->operands == LINK || (kind->operands != NO_OPERANDS && register_at(word, 5) == LINK_REGISTER) ||
		(kind->operands == THREE_SOURCES &&
		 (register_at(word, 16) == LINK_REGISTER || register_at(word, 10) == LINK_REGISTER));
	if (kind->operands == MEMORY)
		classify_memory(word, instruction);
}

const struct lp_instruction_set lp_instructions_arm64 = {
	.capstone_arch = CS_ARCH_ARM64,
	.capstone_mode = CS_MODE_ARM,
	.syntax = CS_OPT_SYNTAX_DEFAULT,
	.measure = measure,
	.classify = classify,
};
