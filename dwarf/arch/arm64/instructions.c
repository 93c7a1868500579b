/* arm64 instructions, as uprobes and kprobes see them. What has no row here is unsafe. */
#include "encoding.h"

struct kind {
	uint32_t mask, value;
	enum lp_flow flow;
	enum lp_hazard hazard;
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
	{ 0xffffffff, 0xd50320ff, .flow = LP_FLOW_NEXT },		      /* xpaclri */
	{ 0xfffff01f, 0xd503201f, .hazard = LP_HAZARD_SYSTEM },		      /* autiasp, yield, wfe, csdb */
	{ 0xfffff01f, 0xd503301f, .flow = LP_FLOW_NEXT },		      /* dmb, isb, clrex */
	{ 0xfff80000, 0xd5080000, .flow = LP_FLOW_NEXT },		      /* dc */
	{ 0xffffffe0, 0xd53b4220, .hazard = LP_HAZARD_SYSTEM },		      /* mrs of daif */
	{ 0xfff00000, 0xd5300000, .flow = LP_FLOW_NEXT },		      /* mrs */
	{ 0xffc00000, 0xd5000000, .hazard = LP_HAZARD_SYSTEM },		      /* msr */

	{ 0x3b000000, 0x18000000, .hazard = LP_HAZARD_LITERAL_LOAD }, /* ldr, ldrsw, prfm */
	{ 0x3f800000, 0x08000000, .hazard = LP_HAZARD_EXCLUSIVE },    /* ldxr, stxr, casp */
	{ 0x3b200c00, 0x19000400, .hazard = LP_HAZARD_BLOCK_MOVE },   /* cpyp, setp */
	{ 0x0a000000, 0x08000000, .flow = LP_FLOW_NEXT },	      /* other loads and stores */

	{ 0x1c000000, 0x10000000, .flow = LP_FLOW_NEXT }, /* arithmetic with a constant */
	{ 0x0e000000, 0x0a000000, .flow = LP_FLOW_NEXT }, /* and with registers */
	{ 0x0e000000, 0x0e000000, .flow = LP_FLOW_NEXT }, /* floating point, NEON */
	{ 0x1e000000, 0x04000000, .flow = LP_FLOW_NEXT }, /* SVE */
	{ 0, 0, .hazard = LP_HAZARD_UNKNOWN },
};

static const struct kind *kind_of(uint32_t word)
{
	const struct kind *kind = kinds;

	while ((word & kind->mask) != kind->value)
		kind++;
	return kind;
}

enum exclusive { NOT_EXCLUSIVE, EXCLUSIVE_LOAD, EXCLUSIVE_STORE, END_OF_SEQUENCE };

static enum exclusive exclusive_role(uint32_t word)
{
	enum lp_flow flow = kind_of(word)->flow;

	if (matches(word, 0x3fa00000, 0x08000000) || matches(word, 0xbfa00000, 0x88200000))
		return field(word, 22, 1) ? EXCLUSIVE_LOAD : EXCLUSIVE_STORE;
	return (flow != LP_FLOW_NEXT && flow != LP_FLOW_BRANCH) || matches(word, 0xfffff0ff, 0xd503305f) /* clrex */
		       ? END_OF_SEQUENCE
		       : NOT_EXCLUSIVE;
}

/* A trap clears the reservation, so the store would fail and its loop would never end. */
static bool leads_to_exclusive_store(struct lp_bytes code)
{
	enum exclusive role = NOT_EXCLUSIVE;

	for (size_t at = 0; !role && at + SIZE <= LP_MIN(code.size, LP_LONGEST_EXCLUSIVE_SEQUENCE); at += SIZE)
		role = exclusive_role(word_at((struct lp_bytes){ code.data + at, SIZE }));
	return role == EXCLUSIVE_STORE;
}

/* LLVM may put the store elsewhere, and branch to it. */
bool lp_arm64_ends_in_exclusive(struct lp_bytes code)
{
	enum exclusive role = NOT_EXCLUSIVE;

	for (size_t at = code.size; !role && at >= SIZE; at -= SIZE)
		role = exclusive_role(word_at((struct lp_bytes){ code.data + at - SIZE, SIZE }));
	return role == EXCLUSIVE_LOAD;
}

/* Beyond a single number, or a pair of them. */
static bool is_packed(uint32_t word, struct lp_access access)
{
	bool is_vector_transfer = matches(word, 0x0e000000, 0x0c000000),
	     is_pair = matches(word, 0x3a000000, 0x28000000);
	bool is_move = matches(word, 0xbfe0fc00, 0x0ea01c00) || matches(word, 0x9ff80400, 0x0f000400); /* mov, movi */

	if (is_vector_transfer)
		return matches(word, 0xbf000000, 0x0c000000) || access.size >= 16U << is_pair;
	return (matches(word, 0x9e000000, 0x0e000000) && !is_move) ||
	       matches(word, 0x1e000000, 0x04000000); /* NEON, SVE */
}

static void classify_operands(uint32_t word, struct lp_register_use use, struct lp_instruction *instruction)
{
	const uint32_t stack = 1U << STACK_POINTER, frame = 1U << FRAME_POINTER, link = 1U << LINK_REGISTER;
	struct lp_access access = use.access;
	bool is_in_frame = (access.base == STACK_POINTER || access.base == FRAME_POINTER) && !access.is_indexed;
	bool signs_link = matches(word, 0xffffff1f, 0xd503231f); /* paciasp, autiasp */

	instruction->is_store = access.writes && access.base != STACK_POINTER;
	instruction->is_pair = matches(word, 0x3a000000, 0x28000000) && access.base != STACK_POINTER;
	instruction->is_packed = is_packed(word, access);
	instruction->loads_stack_pointer = (use.changed & stack) && !(use.read & (stack | frame));
	instruction->reads_link_register = use.is_access_known && (use.read & link) && !signs_link &&
					   instruction->flow != LP_FLOW_RETURN && !(access.writes && is_in_frame);
	if (!is_in_frame || !(access.reads || access.writes))
		return;
	instruction->frame_offset = access.offset;
	instruction->stored_size = access.writes ? LP_MIN(access.size, 32) : 0;
	if (access.reads && access.size == sizeof(uint64_t) && use.changed && !(use.changed & link)) {
		instruction->loads_by_stack_pointer = access.base == STACK_POINTER;
		instruction->loads_by_frame_pointer = access.base == FRAME_POINTER;
	}
}

static size_t measure(struct lp_bytes code)
{
	return code.size >= SIZE ? SIZE : 0;
}

static void classify(struct lp_bytes code, struct lp_instruction *instruction)
{
	uint32_t word = word_at(code);
	const struct kind *kind = kind_of(word);
	enum lp_hazard hazard = kind->hazard;

	if (!hazard && leads_to_exclusive_store(code))
		hazard = LP_HAZARD_EXCLUSIVE;
	if (kind->offset_bits)
		instruction->target =
			instruction->address + signed_field(word, kind->offset_shift, kind->offset_bits) * SIZE;
	instruction->flow = kind->flow;
	instruction->is_inert = kind->is_inert;
	instruction->is_emulated = kind->flow != LP_FLOW_NEXT && kind->flow != LP_FLOW_TRAP && !hazard;
	instruction->uprobe_hazard = instruction->kprobe_hazard = hazard;
	classify_operands(word, lp_arm64_register_use(code), instruction);
}

const struct lp_instruction_set lp_instructions_arm64 = {
	.capstone_arch = CS_ARCH_ARM64,
	.capstone_mode = CS_MODE_ARM,
	.syntax = CS_OPT_SYNTAX_DEFAULT,
	.measure = measure,
	.classify = classify,
	.register_use_of_code = lp_arm64_register_use,
};
