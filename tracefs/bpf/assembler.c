/* BPF instructions, labels and stack slots. */
#include "assembler.h"

/* Of the 512 bytes that the kernel allows, some are left for callbacks: three deep, each counting as 32. */
enum { MAX_STACK_SIZE = 416 };

struct lp_bpf_label_state {
	uint32_t position;
	bool is_used;
};

/* An instruction that waits for a map's descriptor, or else for a label's position. */
struct lp_bpf_reference {
	uint32_t position;
	const struct lp_bpf_map *map;
	struct lp_bpf_label label;
};

static void emit(struct lp_bpf_code *code, uint8_t opcode, uint8_t to, uint8_t from, int16_t offset, int32_t number)
{
	if (!code->is_unreachable)
		LP_PUSH(&code->instructions, { opcode, to, from, offset, number });
}

/* The one instruction that is twice as long. The kernel reads its number as the meaning says. */
static void emit_wide(struct lp_bpf_code *code, enum lp_bpf_register to, uint8_t meaning, uint64_t number)
{
	emit(code, BPF_LD | BPF_DW, to, meaning, 0, (int32_t)number);
	emit(code, 0, 0, 0, 0, (int32_t)(number >> 32));
}

static void refer_to(struct lp_bpf_code *code, struct lp_bpf_label label)
{
	if (code->is_unreachable)
		return;
	code->labels.items[label.index].is_used = true;
	LP_PUSH(&code->references, { .position = code->instructions.count, .label = label });
}

static uint8_t width_of(struct lp_bpf_place place)
{
	return place.size == 1 ? BPF_B : place.size == 2 ? BPF_H : place.size == 4 ? BPF_W : BPF_DW;
}

struct lp_bpf_label lp_bpf_label(struct lp_bpf_code *code)
{
	LP_PUSH(&code->labels, { 0 });
	return (struct lp_bpf_label){ code->labels.count - 1 };
}

void lp_bpf_here(struct lp_bpf_code *code, struct lp_bpf_label label)
{
	struct lp_bpf_label_state *state = &code->labels.items[label.index];

	state->position = code->instructions.count;
	code->is_unreachable &= !state->is_used;
}

struct lp_bpf_place lp_bpf_slot(struct lp_bpf_code *code, unsigned int size)
{
	code->stack_size += (size + 7) & ~7U;
	code->is_too_large |= code->stack_size > MAX_STACK_SIZE;
	return (struct lp_bpf_place){ FRAME, -(int16_t)code->stack_size, size };
}

void lp_bpf_set(struct lp_bpf_code *code, enum lp_bpf_register to, uint64_t number)
{
	if ((int64_t)number == (int32_t)number)
		lp_bpf_apply_number(code, LP_BPF_MOVE, to, (int32_t)number);
	else
		emit_wide(code, to, 0, number);
}

void lp_bpf_set_address(struct lp_bpf_code *code, enum lp_bpf_register to, struct lp_bpf_place place)
{
	lp_bpf_apply(code, LP_BPF_MOVE, to, place.base);
	lp_bpf_apply_number(code, LP_BPF_ADD, to, place.offset);
}

void lp_bpf_set_map(struct lp_bpf_code *code, enum lp_bpf_register to, const struct lp_bpf_map *map)
{
	if (!code->is_unreachable)
		LP_PUSH(&code->references, { .position = code->instructions.count, .map = map });
	emit_wide(code, to, BPF_PSEUDO_MAP_FD, 0);
}

void lp_bpf_apply(struct lp_bpf_code *code, enum lp_bpf_operation operation, enum lp_bpf_register to,
		  enum lp_bpf_register from)
{
	emit(code, BPF_ALU64 | operation | BPF_X, to, from, 0, 0);
}

void lp_bpf_apply_number(struct lp_bpf_code *code, enum lp_bpf_operation operation, enum lp_bpf_register to,
			 int32_t number)
{
	emit(code, BPF_ALU64 | operation | BPF_K, to, 0, 0, number);
}

void lp_bpf_load(struct lp_bpf_code *code, enum lp_bpf_register to, struct lp_bpf_place from)
{
	emit(code, BPF_LDX | BPF_MEM | width_of(from), to, from.base, from.offset, 0);
}

void lp_bpf_store(struct lp_bpf_code *code, struct lp_bpf_place to, enum lp_bpf_register from)
{
	emit(code, BPF_STX | BPF_MEM | width_of(to), to.base, from, to.offset, 0);
}

void lp_bpf_store_number(struct lp_bpf_code *code, struct lp_bpf_place to, int32_t number)
{
	emit(code, BPF_ST | BPF_MEM | width_of(to), to.base, 0, to.offset, number);
}

void lp_bpf_copy(struct lp_bpf_code *code, struct lp_bpf_place to, struct lp_bpf_place from)
{
	lp_bpf_load(code, R0, from);
	lp_bpf_store(code, to, R0);
}

void lp_bpf_add_register_atomically(struct lp_bpf_code *code, struct lp_bpf_place to, enum lp_bpf_register from)
{
	emit(code, BPF_STX | BPF_ATOMIC | width_of(to), to.base, from, to.offset, BPF_ADD);
}

void lp_bpf_add_atomically(struct lp_bpf_code *code, struct lp_bpf_place to, int32_t number)
{
	lp_bpf_apply_number(code, LP_BPF_MOVE, R1, number);
	lp_bpf_add_register_atomically(code, to, R1);
}

void lp_bpf_jump(struct lp_bpf_code *code, struct lp_bpf_label label)
{
	refer_to(code, label);
	emit(code, BPF_JMP | BPF_JA, 0, 0, 0, 0);
	code->is_unreachable = true;
}

void lp_bpf_jump_if(struct lp_bpf_code *code, enum lp_bpf_register a, enum lp_bpf_test test, enum lp_bpf_register b,
		    struct lp_bpf_label label)
{
	refer_to(code, label);
	emit(code, BPF_JMP | test | BPF_X, a, b, 0, 0);
}

void lp_bpf_jump_if_number(struct lp_bpf_code *code, enum lp_bpf_register a, enum lp_bpf_test test, int32_t b,
			   struct lp_bpf_label label)
{
	refer_to(code, label);
	emit(code, BPF_JMP | test | BPF_K, a, 0, 0, b);
}

void lp_bpf_call(struct lp_bpf_code *code, enum bpf_func_id helper)
{
	emit(code, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

void lp_bpf_return(struct lp_bpf_code *code, int32_t result)
{
	lp_bpf_set(code, R0, result);
	emit(code, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
	code->is_unreachable = true;
}

void lp_bpf_call_on_map(struct lp_bpf_code *code, enum bpf_func_id helper, const struct lp_bpf_map *map,
			struct lp_bpf_place key)
{
	lp_bpf_set_map(code, R1, map);
	lp_bpf_set_address(code, R2, key);
	lp_bpf_call(code, helper);
}

void lp_bpf_update(struct lp_bpf_code *code, const struct lp_bpf_map *map, struct lp_bpf_place key,
		   struct lp_bpf_place value)
{
	lp_bpf_set_address(code, R3, value);
	lp_bpf_set(code, R4, BPF_ANY);
	lp_bpf_call_on_map(code, BPF_FUNC_map_update_elem, map, key);
}

void lp_bpf_look_up(struct lp_bpf_code *code, const struct lp_bpf_map *map, struct lp_bpf_place key,
		    struct lp_bpf_label absent)
{
	lp_bpf_call_on_map(code, BPF_FUNC_map_lookup_elem, map, key);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, absent);
}

void lp_bpf_count(struct lp_bpf_code *code, const struct lp_bpf_map *map, struct lp_bpf_place key)
{
	struct lp_bpf_label done = lp_bpf_label(code);

	lp_bpf_look_up(code, map, key, done);
	/* The counter is this CPU's own, but a uprobe's program can be preempted. */
	lp_bpf_add_atomically(code, (struct lp_bpf_place){ R0, 0, sizeof(uint64_t) }, 1);
	lp_bpf_here(code, done);
}

void lp_bpf_set_callback(struct lp_bpf_code *code, enum lp_bpf_register to, struct lp_bpf_label callback)
{
	refer_to(code, callback);
	emit_wide(code, to, BPF_PSEUDO_FUNC, 0);
}

void lp_bpf_call_function(struct lp_bpf_code *code, struct lp_bpf_label callback)
{
	code->calls_functions = true;
	refer_to(code, callback);
	emit(code, BPF_JMP | BPF_CALL, 0, BPF_PSEUDO_CALL, 0, 0);
}

bool lp_bpf_begin_callback(struct lp_bpf_code *code, struct lp_bpf_label callback)
{
	lp_bpf_here(code, callback);
	if (code->is_unreachable)
		return false;
	LP_PUSH(&code->callbacks, code->instructions.count);
	code->stack_size = 0;
	return true;
}

struct lp_error *lp_bpf_link(struct lp_bpf_code *code)
{
	LP_EACH(reference, &code->references) {
		struct bpf_insn *instruction = &code->instructions.items[reference->position];

		if (reference->map) {
			instruction->imm = reference->map->fd;
			continue;
		}
		int32_t distance = code->labels.items[reference->label.index].position - reference->position - 1;
		if (BPF_CLASS(instruction->code) == BPF_LD || BPF_OP(instruction->code) == BPF_CALL) {
			instruction->imm = distance;
		} else {
			instruction->off = (int16_t)distance;
			code->is_too_large |= distance > INT16_MAX;
		}
	}
	return code->is_too_large ? lp_error_new(LP_LIMIT, "the BPF program would be too large") : NULL;
}

void lp_bpf_code_release(struct lp_bpf_code *code)
{
	LP_RELEASE(&code->instructions);
	LP_RELEASE(&code->labels);
	LP_RELEASE(&code->references);
	LP_RELEASE(&code->callbacks);
}
