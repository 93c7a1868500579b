/*
 * One map holds each wanted call that is open, by its frame, and under the frame 0 how many of them a task has. So a
 * line costs one look-up, and neither recursion nor a second stack can close the gate on a call that goes on. A call
 * that never returns stays until its frame is used again.
 */
#include "programs.h"

enum { CAPACITY = 1 << 15 };

struct gate_key {
	uint64_t family, task, pid, frame;
};

struct gate_code {
	struct lp_generator *generator;
	struct lp_bpf_code *code;
	const struct lp_bpf_map *map;
	struct lp_bpf_place key, one;
	struct lp_bpf_label passed, rejected, lost;
};

#define KEY(it, member) LP_BPF_MEMBER((it)->key, struct gate_key, member)

static const struct lp_bpf_place count = { R0, 0, sizeof(uint64_t) };

struct lp_error *lp_gates_create(struct lp_programs *programs)
{
	return lp_bpf_map_create(&programs->gates, BPF_MAP_TYPE_HASH, sizeof(struct gate_key), sizeof(uint64_t),
				 CAPACITY);
}

static struct lp_error *emit_key(struct gate_code *it, const struct lp_gate *gate)
{
	struct lp_bpf_code *code = it->code;

	lp_bpf_set(code, R0, gate->family);
	lp_bpf_store(code, KEY(it, family), R0);
	lp_bpf_store_number(code, KEY(it, pid), 0);
	if (gate->goroutine) {
		lp_bpf_call(code, BPF_FUNC_get_current_pid_tgid);
		lp_bpf_apply_number(code, LP_BPF_SHIFT_RIGHT, R0, 32);
		lp_bpf_store(code, KEY(it, pid), R0);
		LP_TRY(lp_emit_term(it->generator, gate->goroutine, it->passed));
	} else {
		lp_bpf_call(code, BPF_FUNC_get_current_task);
	}
	lp_bpf_store(code, KEY(it, task), R0);
	if (!gate->frame)
		return NULL;
	LP_TRY(lp_emit_term(it->generator, gate->frame, it->passed));
	lp_bpf_store(code, KEY(it, frame), R0);
	return NULL;
}

static void look_up_count(struct gate_code *it, struct lp_bpf_label absent)
{
	lp_bpf_store_number(it->code, KEY(it, frame), 0);
	lp_bpf_look_up(it->code, it->map, it->key, absent);
}

/* It leaves the sum in R1. */
static void add_to_count(struct gate_code *it, int32_t step)
{
	lp_bpf_load(it->code, R1, count);
	lp_bpf_apply_number(it->code, LP_BPF_ADD, R1, step);
	lp_bpf_store(it->code, count, R1);
}

static void insert(struct gate_code *it)
{
	lp_bpf_store_number(it->code, it->one, 1);
	lp_bpf_set_address(it->code, R3, it->one);
	lp_bpf_set(it->code, R4, BPF_NOEXIST);
	lp_bpf_call_on_map(it->code, BPF_FUNC_map_update_elem, it->map, it->key);
}

static void emit_opening(struct gate_code *it)
{
	struct lp_bpf_code *code = it->code;
	struct lp_bpf_label is_new = lp_bpf_label(code), is_first = lp_bpf_label(code);
	struct lp_bpf_place frame = lp_bpf_slot(code, sizeof(uint64_t));

	lp_bpf_look_up(code, it->map, it->key, is_new);
	lp_bpf_jump(code, it->passed);
	lp_bpf_here(code, is_new);
	insert(it);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, it->lost);
	lp_bpf_copy(code, frame, KEY(it, frame));
	look_up_count(it, is_first);
	add_to_count(it, 1);
	lp_bpf_jump(code, it->passed);
	lp_bpf_here(code, is_first);
	insert(it);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, it->passed);
	lp_bpf_copy(code, KEY(it, frame), frame);
	lp_bpf_call_on_map(code, BPF_FUNC_map_delete_elem, it->map, it->key);
	lp_bpf_jump(code, it->lost);
}

/* A look-up takes no lock, as a deletion does. */
static void emit_closing(struct gate_code *it, struct lp_bpf_label was_not_open)
{
	struct lp_bpf_code *code = it->code;

	lp_bpf_look_up(code, it->map, it->key, was_not_open);
	lp_bpf_call_on_map(code, BPF_FUNC_map_delete_elem, it->map, it->key);
	look_up_count(it, it->passed);
	add_to_count(it, -1);
	lp_bpf_jump_if_number(code, R1, LP_BPF_NOT_EQUAL, 0, it->passed);
	lp_bpf_call_on_map(code, BPF_FUNC_map_delete_elem, it->map, it->key);
	lp_bpf_jump(code, it->passed);
}

/* An entry that is not wanted is still sent if it ends an earlier call in its frame, or lies within one that is open.
 */
static struct lp_error *emit_entry(struct gate_code *it, const struct lp_term *wanted)
{
	struct lp_bpf_label opens = lp_bpf_label(it->code), is_plain = lp_bpf_label(it->code);

	if (wanted) {
		LP_TRY(lp_emit_term(it->generator, wanted, opens));
		lp_bpf_jump_if_number(it->code, R0, LP_BPF_NOT_EQUAL, 0, opens);
		emit_closing(it, is_plain);
		lp_bpf_here(it->code, is_plain);
		look_up_count(it, it->rejected);
		lp_bpf_jump(it->code, it->passed);
	}
	lp_bpf_here(it->code, opens);
	emit_opening(it);
	return NULL;
}

struct lp_error *lp_emit_gate(struct lp_generator *generator, const struct lp_gate *gate, struct lp_bpf_label rejected,
			      struct lp_bpf_label lost)
{
	struct lp_bpf_code *code = &generator->code;
	unsigned int stack_size = code->stack_size;
	struct gate_code it = {
		generator,   code, &generator->programs->gates, .passed = lp_bpf_label(code), .rejected = rejected,
		.lost = lost
	};

	it.key = lp_bpf_slot(code, sizeof(struct gate_key));
	it.one = lp_bpf_slot(code, sizeof(uint64_t));
	LP_TRY(emit_key(&it, gate));
	if (gate->role == LP_GATE_OPENS)
		LP_TRY(emit_entry(&it, gate->wanted));
	else if (gate->role == LP_GATE_CLOSES)
		emit_closing(&it, rejected);
	else
		look_up_count(&it, rejected);
	lp_bpf_here(code, it.passed);
	code->stack_size = stack_size;
	return NULL;
}
