/* Where arm64's call frame information is missing or out of date. */
#include "encoding.h"

#include "internal/dwarf/cfi.h"

enum { LONGEST_WAY = 48, LONGEST_EPILOGUE = 24 };

struct way_out {
	uint32_t written;
	int64_t popped;
	bool is_stack_lost; /* the stack pointer gets a value that is not its own plus a constant */
};

static bool decode(const struct lp_cfi_source *source, uint64_t address, struct lp_instruction *instruction,
		   struct lp_register_use *use)
{
	struct lp_bytes code = source->bytes_at(source->binary, address);

	if (code.size < SIZE)
		return false;
	*instruction = (struct lp_instruction){ .address = address, .size = SIZE };
	lp_instructions_arm64.classify(code, instruction);
	*use = lp_arm64_register_use(code);
	return use->is_access_known;
}

static bool moves_stack_pointer(struct lp_sum sum)
{
	return sum.bits == 64 && sum.target == STACK_POINTER && sum.source == STACK_POINTER;
}

/* That tells a tail call through a register from a switch. */
static bool follows_pop(const struct lp_cfi_source *source, uint64_t address)
{
	struct lp_instruction instruction;
	struct lp_register_use use;

	for (size_t i = 1; i < LONGEST_EPILOGUE && decode(source, address - i * SIZE, &instruction, &use) &&
			   instruction.flow == LP_FLOW_NEXT;
	     i++)
		if (use.changed >> STACK_POINTER & 1)
			return moves_stack_pointer(use.sum) && use.sum.addend > 0;
	return false;
}

/* False if a call comes first, which shows that the frame is there. */
static bool find_way_out(const struct lp_cfi_source *source, uint64_t address, struct way_out *way)
{
	struct lp_instruction instruction;
	struct lp_register_use use;

	for (size_t i = 0; i < LONGEST_WAY && decode(source, address, &instruction, &use); i++) {
		switch (instruction.flow) {
		case LP_FLOW_RETURN:
			return true;
		case LP_FLOW_CALL:
		case LP_FLOW_TRAP:
			return false;
		case LP_FLOW_INDIRECT_JUMP:
			return follows_pop(source, address);
		case LP_FLOW_JUMP:
			if (source->has_no_frame(source->binary, instruction.target))
				return true;
			address = instruction.target;
			continue;
		default:
			address += SIZE;
		}
		way->written |= use.changed;
		if (moves_stack_pointer(use.sum))
			way->popped += use.sum.addend;
		else
			way->is_stack_lost |= use.changed >> STACK_POINTER & 1;
	}
	return false;
}

/*
 * Before version 15, LLVM's call frame information for arm64 goes on describing the frame after it has been taken down.
 * The way out of the function tells the truth: there the stack pointer is the CFA, and every kept register the
 * caller's.
 */
static void correct_epilogue(const struct lp_cfi_source *source, uint64_t link_address, struct lp_cfi_row *row)
{
	struct way_out way = { 0 };
	bool is_from_stack = row->cfa.base_register == STACK_POINTER;

	if (link_address % SIZE || row->cfa.kind != LP_CFI_REGISTER || row->is_signal_frame ||
	    (is_from_stack && !row->cfa.offset) || !find_way_out(source, link_address, &way) || way.is_stack_lost ||
	    way.popped < 0)
		return;
	if (is_from_stack || !(way.written >> FRAME_POINTER & 1)) {
		row->cfa.base_register = STACK_POINTER;
		row->cfa.offset = way.popped;
	}
	for (unsigned int number = 0; number < STACK_POINTER; number++)
		if (row->registers[number].kind == LP_CFI_AT_CFA && !(way.written >> number & 1)) {
			row->registers[number].kind = LP_CFI_SAME;
			row->registers[number].offset = 0;
		}
}

/* The vdso's code to which a signal handler returns has no rows. An unwinder asks for the byte before it. */
static bool is_signal_return(const struct lp_cfi_source *source, uint64_t link_address)
{
	static const uint32_t code[] = { 0xd2801168, 0xd4000001 }; /* mov x8, #SYS_rt_sigreturn; svc #0 */
	struct lp_bytes bytes = source->bytes_at(source->binary, link_address + -link_address % SIZE);

	return bytes.size >= sizeof(code) && memcmp(bytes.data, code, sizeof(code)) == 0;
}

void lp_arm64_correct_frame(const struct lp_cfi_source *source, uint64_t link_address, struct lp_cfi_row *row)
{
	/* Past the siginfo_t, the start of the ucontext_t and the fault's address: x0 to x30, sp and pc. */
	enum { SAVED_REGISTERS = 128 + 176 + 8, PROGRAM_COUNTER = STACK_POINTER + 1 };

	if (!is_signal_return(source, link_address)) {
		correct_epilogue(source, link_address, row);
		return;
	}
	memset(row, 0, sizeof(*row));
	row->is_signal_frame = true;
	row->cfa.kind = LP_CFI_REGISTER;
	row->cfa.base_register = STACK_POINTER;
	for (unsigned int number = 0; number <= PROGRAM_COUNTER; number++) {
		row->registers[number].kind = LP_CFI_AT_CFA;
		row->registers[number].offset = SAVED_REGISTERS + number * (int64_t)sizeof(uint64_t);
	}
}
