/* The rules of a CFI row, with the DWARF operations that signal frames, PLTs and realigned stacks use. */
#include "frame_rules.h"

#include <dwarf.h>

enum { MAX_VALUES = 16 };

bool lp_frame_from_dump(const struct lp_stack_dump *dump, struct lp_frame_state *state)
{
	const struct lp_arch *arch = dump->arch;

	state->known = 0;
	for (unsigned int number = 0; arch && number < arch->register_count; number++) {
		uint64_t bit = 1ULL << arch->registers[number].perf_bit;
		size_t at = __builtin_popcountll(dump->register_mask & (bit - 1)) * sizeof(uint64_t);

		if ((dump->register_mask & bit) && at + sizeof(uint64_t) <= dump->registers.size) {
			memcpy(&state->registers[number], dump->registers.data + at, sizeof(uint64_t));
			state->known |= 1ULL << number;
		}
	}
	if (!arch || !lp_frame_knows(state, arch->program_counter) || !lp_frame_knows(state, arch->stack_pointer))
		return false;
	state->arch = arch;
	state->stack = dump->stack;
	state->stack_address = state->registers[arch->stack_pointer];
	return true;
}

static bool read_stack(const struct lp_frame_state *state, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - state->stack_address;

	if (offset > state->stack.size || state->stack.size - offset < sizeof(*value))
		return false;
	memcpy(value, state->stack.data + offset, sizeof(*value));
	return true;
}

static bool read_register(const struct lp_frame_state *state, uint64_t number, uint64_t offset, uint64_t *value)
{
	if (!lp_frame_knows(state, number))
		return false;
	*value = state->registers[number] + offset;
	return true;
}

/* For an operation that takes nothing from the stack of values. */
static bool operand(const struct lp_frame_state *state, const Dwarf_Op *operation, uint64_t cfa, uint64_t *value)
{
	switch (operation->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		*value = operation->atom - DW_OP_lit0;
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		*value = operation->number;
		return true;
	case DW_OP_call_frame_cfa:
		*value = cfa;
		return true;
	case DW_OP_breg0 ... DW_OP_breg31:
		return read_register(state, operation->atom - DW_OP_breg0, operation->number, value);
	case DW_OP_bregx:
		return read_register(state, operation->number, operation->number2, value);
	default:
		return false;
	}
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

static bool evaluate(const struct lp_frame_state *state, const struct lp_cfi_rule *rule, uint64_t cfa, uint64_t *value)
{
	uint64_t values[MAX_VALUES];
	size_t count = 0;

	for (const Dwarf_Op *it = rule->operations; it && it < rule->operations + rule->operation_count; it++) {
		if (count < MAX_VALUES && operand(state, it, cfa, &values[count]))
			count++;
		else if (count && it->atom == DW_OP_plus_uconst)
			values[count - 1] += it->number;
		else if (count && (it->atom == DW_OP_drop ||
				   (count > 1 && combine(it->atom, &values[count - 2], values[count - 1]))))
			count--;
		else if (!count || it->atom != DW_OP_deref || !read_stack(state, values[count - 1], &values[count - 1]))
			return false;
	}
	if (count)
		*value = values[count - 1];
	return count;
}

static inline bool apply(const struct lp_frame_state *state, const struct lp_cfi_rule *rule, uint64_t cfa,
			 uint64_t *value)
{
	switch (rule->kind) {
	case LP_CFI_AT_CFA:
		return read_stack(state, cfa + rule->offset, value);
	case LP_CFI_CFA:
		*value = cfa + rule->offset;
		return true;
	case LP_CFI_REGISTER:
		return read_register(state, rule->base_register, rule->offset, value);
	case LP_CFI_EXPRESSION:
		return evaluate(state, rule, cfa, value);
	case LP_CFI_AT_EXPRESSION:
		return evaluate(state, rule, cfa, value) && read_stack(state, *value, value);
	default:
		return false;
	}
}

/* An epilogue's rules still name the slots of registers that it has popped, which lie below the dump. */
static bool was_popped(const struct lp_frame_state *state, const struct lp_cfi_rule *rule, uint64_t cfa)
{
	return rule->kind == LP_CFI_AT_CFA && cfa + rule->offset < state->stack_address;
}

static void restore_registers(struct lp_frame_state *state, const struct lp_cfi_row *row, uint64_t cfa)
{
	uint64_t values[LP_MAX_REGISTERS], restored = 0, lost = 0;

	for (uint64_t rest = row->changed; rest; rest &= rest - 1) {
		unsigned int number = __builtin_ctzll(rest);

		if (apply(state, &row->registers[number], cfa, &values[number]))
			restored |= 1ULL << number;
		else if (!was_popped(state, &row->registers[number], cfa))
			lost |= 1ULL << number;
	}
	state->known = (state->known & ~lost) | restored;
	for (; restored; restored &= restored - 1)
		state->registers[__builtin_ctzll(restored)] = values[__builtin_ctzll(restored)];
}

enum lp_unwind_step lp_frame_step(struct lp_frame_state *state, const struct lp_cfi_row *row)
{
	const struct lp_arch *arch = state->arch;
	uint64_t *registers = state->registers, cfa;
	uint64_t old_stack_pointer = registers[arch->stack_pointer], old_address = registers[arch->program_counter];

	if (row->registers[arch->return_address_register].kind == LP_CFI_UNDEFINED)
		return LP_STEP_OUTERMOST;
	if (!apply(state, &row->cfa, 0, &cfa))
		return LP_STEP_FAILED;
	restore_registers(state, row, cfa);
	if (!(row->changed >> arch->stack_pointer & 1))
		registers[arch->stack_pointer] = cfa;

	/* A signal's frame has both the program counter and the link register. */
	unsigned int column =
		row->changed >> arch->program_counter & 1 ? arch->program_counter : arch->return_address_register;

	if (!lp_frame_knows(state, column))
		return LP_STEP_FAILED;

	uint64_t address = registers[column];

	registers[arch->program_counter] = address & ~arch->signature_bits;
	if (!address)
		return LP_STEP_OUTERMOST;
	if (row->is_signal_frame || registers[arch->stack_pointer] > old_stack_pointer)
		return LP_STEP_TAKEN;
	return registers[arch->stack_pointer] == old_stack_pointer && address != old_address ? LP_STEP_TAKEN
											     : LP_STEP_FAILED;
}
