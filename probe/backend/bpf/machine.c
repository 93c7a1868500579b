/* The machine that runs walks. A loop calls it once for each instruction, and its state is in a map. */
#include "payload.h"

enum { MAX_MACHINES = 512 }; /* tasks that may be inside a walk at once */
enum { NOT_SEARCHED = -1 };

struct machine {
	uint64_t next, frame;	/* the numbers of an instruction and of a register */
	uint64_t cursor, limit; /* in the payload */
	uint64_t registers[LP_WALK_REGISTERS];
};

/* The loop's context. Where that cannot hold pointers, it is the machine's key, from which each step finds them. */
struct pointers {
	uint64_t machine, program, payload;
};

#define MACHINE R6
#define INSTRUCTION R7
#define X R8
#define Y R9

#define AT(base_register, type, member) LP_BPF_MEMBER(((struct lp_bpf_place){ .base = (base_register) }), type, member)
#define STATE(member) AT(MACHINE, struct machine, member)
#define FIELD(member) AT(INSTRUCTION, struct lp_walk_instruction, member)

struct machine_step {
	struct lp_generator *generator;
	struct lp_bpf_code *code;
	struct lp_bpf_place payload; /* holds its address */
	struct lp_bpf_label set, jump, go_on, stop;
};

static const enum lp_bpf_operation operations[] = {
	[LP_WALK_ADD] = LP_BPF_ADD,
	[LP_WALK_SUBTRACT] = LP_BPF_SUBTRACT,
	[LP_WALK_MULTIPLY] = LP_BPF_MULTIPLY,
	[LP_WALK_DIVIDE] = LP_BPF_DIVIDE,
	[LP_WALK_REMAINDER] = LP_BPF_REMAINDER,
	[LP_WALK_AND] = LP_BPF_AND,
	[LP_WALK_OR] = LP_BPF_OR,
	[LP_WALK_XOR] = LP_BPF_XOR,
	[LP_WALK_SHIFT_LEFT] = LP_BPF_SHIFT_LEFT,
	[LP_WALK_SHIFT_RIGHT] = LP_BPF_SHIFT_RIGHT,
	[LP_WALK_SHIFT_RIGHT_SIGNED] = LP_BPF_SHIFT_RIGHT_SIGNED,
};

static const enum lp_bpf_test tests[] = {
	[LP_WALK_IF_EQUAL] = LP_BPF_EQUAL, [LP_WALK_IF_NOT_EQUAL] = LP_BPF_NOT_EQUAL,
	[LP_WALK_IF_BELOW] = LP_BPF_BELOW, [LP_WALK_IF_NOT_ABOVE] = LP_BPF_NOT_ABOVE,
	[LP_WALK_IF_LESS] = LP_BPF_LESS,   [LP_WALK_IF_NOT_GREATER] = LP_BPF_NOT_GREATER,
};

static struct lp_bpf_place register_at(enum lp_bpf_register machine, unsigned int number)
{
	return (struct lp_bpf_place){ machine,
				      (int16_t)(offsetof(struct machine, registers) + number * sizeof(uint64_t)),
				      sizeof(uint64_t) };
}

/* The register whose number among all is in R1, which it changes. */
static struct lp_bpf_place numbered_register(struct lp_bpf_code *code)
{
	lp_bpf_apply_number(code, LP_BPF_AND, R1, LP_WALK_REGISTERS - 1);
	lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R1, sizeof(uint64_t));
	lp_bpf_apply(code, LP_BPF_ADD, R1, MACHINE);
	return register_at(R1, 0);
}

/* The register that a field of the instruction names. A branch here would multiply the verifier's work. */
static struct lp_bpf_place named_register(struct lp_bpf_code *code, struct lp_bpf_place field)
{
	lp_bpf_load(code, R2, field);
	lp_bpf_load(code, R1, STATE(frame));
	lp_bpf_apply(code, LP_BPF_MOVE, R3, R2);
	lp_bpf_apply_number(code, LP_BPF_SHIFT_RIGHT, R3, __builtin_ctz(LP_WALK_LOCAL));
	lp_bpf_apply(code, LP_BPF_MULTIPLY, R1, R3);
	lp_bpf_apply_number(code, LP_BPF_AND, R2, LP_WALK_LOCAL - 1);
	lp_bpf_apply(code, LP_BPF_ADD, R1, R2);
	return numbered_register(code);
}

static void emit_load(const struct machine_step *step)
{
	struct lp_bpf_code *code = step->code;
	struct lp_bpf_place word = lp_bpf_slot(code, sizeof(uint64_t));

	lp_bpf_store_number(code, word, 0);
	lp_bpf_load(code, R2, FIELD(size));
	lp_bpf_jump_if_number(code, R2, LP_BPF_ABOVE, word.size, step->stop);
	lp_bpf_set_address(code, R1, word);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, Y);
	lp_emit_read(step->generator);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, step->jump);
	lp_bpf_load(code, X, word);
	lp_bpf_jump(code, step->set);
}

/* A frame's first register holds the caller's frame above the instruction to return to. */
static void emit_call(const struct machine_step *step)
{
	struct lp_bpf_code *code = step->code;

	lp_bpf_load(code, R0, STATE(frame));
	lp_bpf_load(code, R1, FIELD(size));
	lp_bpf_apply(code, LP_BPF_ADD, R1, R0);
	lp_bpf_jump_if_number(code, R1, LP_BPF_ABOVE, LP_WALK_REGISTERS - LP_WALK_FRAME_SIZE, step->stop);
	lp_bpf_store(code, STATE(frame), R1);
	lp_bpf_apply_number(code, LP_BPF_SHIFT_LEFT, R0, 32);
	lp_bpf_load(code, R2, STATE(next));
	lp_bpf_apply(code, LP_BPF_OR, R0, R2);
	lp_bpf_store(code, numbered_register(code), R0);
	lp_bpf_jump(code, step->jump);
}

static void emit_return(const struct machine_step *step)
{
	struct lp_bpf_code *code = step->code;

	lp_bpf_load(code, R1, STATE(frame));

	struct lp_bpf_place half = numbered_register(code);

	half.size = sizeof(uint32_t);
	lp_bpf_copy(code, STATE(next), half);
	half.offset += sizeof(uint32_t);
	lp_bpf_copy(code, STATE(frame), half);
	lp_bpf_jump(code, step->go_on);
}

/* Leaves in R1 where the token goes, and writes it. The walk stops unless there is room for X bytes more. */
static void emit_token(const struct machine_step *step, unsigned int header)
{
	struct lp_bpf_code *code = step->code;

	lp_bpf_load(code, R2, STATE(cursor));
	lp_bpf_jump_if_number(code, R2, LP_BPF_ABOVE, (int32_t)step->generator->machine.most_cursor, step->stop);
	lp_bpf_load(code, R1, step->payload);
	lp_bpf_apply(code, LP_BPF_ADD, R1, R2);
	lp_bpf_apply(code, LP_BPF_ADD, R2, X);
	lp_bpf_apply_number(code, LP_BPF_ADD, R2, (int32_t)header);
	lp_bpf_load(code, R3, STATE(limit));
	lp_bpf_jump_if(code, R2, LP_BPF_ABOVE, R3, step->stop);
	lp_bpf_copy(code, (struct lp_bpf_place){ R1, 0, sizeof(uint16_t) }, FIELD(token));
}

static void emit_advance(const struct machine_step *step, unsigned int header)
{
	struct lp_bpf_code *code = step->code;

	lp_bpf_load(code, R0, STATE(cursor));
	lp_bpf_apply(code, LP_BPF_ADD, R0, X);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, (int32_t)header);
	lp_bpf_store(code, STATE(cursor), R0);
	lp_bpf_jump(code, step->go_on);
}

static void emit_put(const struct machine_step *step)
{
	lp_bpf_load(step->code, X, FIELD(size));
	emit_token(step, sizeof(uint16_t));
	lp_bpf_store(step->code, (struct lp_bpf_place){ R1, sizeof(uint16_t), sizeof(uint64_t) }, Y);
	emit_advance(step, sizeof(uint16_t));
}

static void emit_copy(const struct machine_step *step, bool is_string)
{
	enum { HEADER = 2 * sizeof(uint16_t) };
	struct lp_bpf_code *code = step->code;

	lp_bpf_jump_if_number(code, X, LP_BPF_ABOVE, LP_WALK_MAX_COPY, step->stop);
	emit_token(step, HEADER);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, Y);
	lp_bpf_apply(code, LP_BPF_MOVE, Y, R1);
	lp_bpf_apply_number(code, LP_BPF_ADD, R1, HEADER);
	lp_bpf_apply(code, LP_BPF_MOVE, R2, X);
	(is_string ? lp_emit_string_read : lp_emit_read)(step->generator);
	lp_bpf_jump_if_number(code, R0, LP_BPF_ABOVE, is_string ? LP_WALK_MAX_COPY : 0, step->jump);
	if (is_string)
		lp_bpf_apply(code, LP_BPF_MOVE, X, R0);
	lp_bpf_store(code, (struct lp_bpf_place){ Y, sizeof(uint16_t), sizeof(uint16_t) }, X);
	emit_advance(step, HEADER);
}

static void emit_operation(const struct machine_step *step, enum lp_walk_operation operation)
{
	struct lp_bpf_code *code = step->code;

	if (operation == LP_WALK_STOP) {
		lp_bpf_jump(code, step->stop);
	} else if (operation < LP_WALK_IF_EQUAL) {
		lp_bpf_apply(code, operations[operation], X, Y);
		lp_bpf_jump(code, step->set);
	} else if (operation < LP_WALK_LOAD) {
		lp_bpf_jump_if(code, X, tests[operation], Y, step->jump);
		lp_bpf_jump(code, step->go_on);
	} else if (operation == LP_WALK_LOAD) {
		emit_load(step);
	} else if (operation == LP_WALK_CALL) {
		emit_call(step);
	} else if (operation == LP_WALK_RETURN) {
		emit_return(step);
	} else if (operation == LP_WALK_PUT) {
		emit_put(step);
	} else {
		emit_copy(step, operation == LP_WALK_COPY_STRING);
	}
}

/* For the operation in R0. */
static void emit_dispatch(const struct machine_step *step, unsigned int first, unsigned int count)
{
	struct lp_bpf_label lower = lp_bpf_label(step->code);

	if (count == 1) {
		emit_operation(step, first);
		return;
	}
	lp_bpf_jump_if_number(step->code, R0, LP_BPF_BELOW, (int32_t)(first + count / 2), lower);
	emit_dispatch(step, first + count / 2, count - count / 2);
	lp_bpf_here(step->code, lower);
	emit_dispatch(step, first, count / 2);
}

/* Sets MACHINE, the payload's address, and INSTRUCTION to the program's start. */
static void open_context(const struct machine_step *step, bool has_tape)
{
	struct lp_walk_machine *machine = &step->generator->machine;
	struct lp_bpf_code *code = step->code;
	struct lp_bpf_place key = lp_bpf_slot(code, sizeof(uint64_t));

	if (lp_loop_context_holds_pointers()) {
		lp_bpf_load(code, MACHINE, AT(R2, struct pointers, machine));
		lp_bpf_load(code, INSTRUCTION, AT(R2, struct pointers, program));
		if (has_tape) {
			lp_bpf_copy(code, step->payload, AT(R2, struct pointers, payload));
		}
		return;
	}
	lp_bpf_set_address(code, R0, (struct lp_bpf_place){ DRAFT, .offset = sizeof(struct lp_bpf_hit) });
	lp_bpf_store(code, step->payload, R0);
	lp_bpf_copy(code, key, (struct lp_bpf_place){ R2, 0, key.size });
	lp_bpf_look_up(code, &machine->states, key, step->stop);
	lp_bpf_apply(code, LP_BPF_MOVE, MACHINE, R0);
	lp_bpf_store_number(code, key, 0);
	lp_bpf_look_up(code, &machine->program, key, step->stop);
	lp_bpf_apply(code, LP_BPF_MOVE, INSTRUCTION, R0);
}

static void emit_step(struct lp_generator *generator, bool has_tape)
{
	struct lp_bpf_code *code = &generator->code;
	struct machine_step step = { generator,
				     code,
				     lp_bpf_slot(code, sizeof(uint64_t)),
				     lp_bpf_label(code),
				     lp_bpf_label(code),
				     lp_bpf_label(code),
				     lp_bpf_label(code) };

	open_context(&step, has_tape);
	lp_bpf_load(code, R0, STATE(next));
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_BELOW, (int32_t)generator->machine.instructions.count, step.stop);
	lp_bpf_apply(code, LP_BPF_MOVE, R1, R0);
	lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R1, sizeof(struct lp_walk_instruction));
	lp_bpf_apply(code, LP_BPF_ADD, INSTRUCTION, R1);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, 1);
	lp_bpf_store(code, STATE(next), R0);
	lp_bpf_load(code, X, named_register(code, FIELD(a)));
	lp_bpf_load(code, Y, named_register(code, FIELD(b)));
	lp_bpf_load(code, R0, FIELD(number));
	lp_bpf_apply(code, LP_BPF_ADD, Y, R0);
	lp_bpf_load(code, R0, FIELD(operation));
	emit_dispatch(&step, 0, has_tape ? LP_WALK_COPY_STRING + 1 : LP_WALK_PUT);

	lp_bpf_here(code, step.set);
	lp_bpf_store(code, named_register(code, FIELD(to)), X);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, step.jump);
	lp_bpf_copy(code, STATE(next), FIELD(target));
	lp_bpf_here(code, step.go_on);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, step.stop);
	lp_bpf_return(code, 1);
}

/* Gives where the program starts among all of the generator's. */
static uint32_t add_program(struct lp_generator *generator, const struct lp_term *walk)
{
	struct lp_walk_machine *machine = &generator->machine;
	uint32_t start = machine->instructions.count;

	LP_EACH(known, &machine->starts)
		if (known->hash == walk->number)
			return known->start;
	LP_PUSH(&machine->starts, { walk->number, start });
	for (size_t i = 0; i < walk->program->count && generator->programs; i++)
		LP_PUSH(&machine->instructions, walk->program->instructions[i])->target += start;
	return start;
}

static void emit_new_machine(struct lp_generator *generator, struct lp_bpf_place key, struct lp_bpf_place pointers,
			     struct lp_bpf_label failed)
{
	struct lp_walk_machine *machine = &generator->machine;
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_place zero = { key.base, key.offset, sizeof(uint32_t) };
	struct lp_bpf_place own = LP_BPF_MEMBER(pointers, struct pointers, machine);

	lp_bpf_store_number(code, key, 0);
	lp_bpf_look_up(code, &machine->program, zero, failed);
	lp_bpf_store(code, LP_BPF_MEMBER(pointers, struct pointers, program), R0);
	lp_bpf_look_up(code, &machine->blank, zero, failed);
	lp_bpf_store(code, own, R0);
	lp_bpf_call(code, BPF_FUNC_get_current_task);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, (int32_t)machine->nesting); /* an input may be a walk too */
	lp_bpf_store(code, key, R0);
	lp_bpf_load(code, R3, own);
	lp_bpf_set(code, R4, BPF_ANY);
	lp_bpf_call_on_map(code, BPF_FUNC_map_update_elem, &machine->states, key);
	lp_bpf_look_up(code, &machine->states, key, failed);
	lp_bpf_store(code, own, R0);
}

static void emit_tape(struct lp_generator *generator, const struct lp_tape_place *tape, struct lp_bpf_place pointers)
{
	struct lp_bpf_code *code = &generator->code;

	generator->machine.most_cursor = LP_MAX(generator->machine.most_cursor, tape->most_cursor);
	lp_bpf_copy(code, AT(R1, struct machine, cursor), tape->cursor);
	lp_bpf_copy(code, AT(R1, struct machine, limit), tape->limit);
	lp_bpf_set_address(code, R0, tape->payload);
	lp_bpf_store(code, LP_BPF_MEMBER(pointers, struct pointers, payload), R0);
}

static const struct lp_kept_search *find_kept(const struct lp_walk_machine *machine, const struct lp_term *walk)
{
	for (size_t i = 0; i < machine->kept_count; i++)
		if (lp_term_equal(machine->kept[i].walk, walk))
			return &machine->kept[i];
	return NULL;
}

void lp_keep_searches(struct lp_generator *generator, const struct lp_term *term)
{
	struct lp_walk_machine *machine = &generator->machine;

	if (!term)
		return;
	lp_keep_searches(generator, term->a);
	lp_keep_searches(generator, term->b);
	lp_keep_searches(generator, term->c);
	if (term->kind != LP_TERM_WALK || term->program->tape_size || machine->kept_count == LP_MAX_KEPT_SEARCHES ||
	    find_kept(machine, term))
		return;

	struct lp_bpf_place result = lp_bpf_slot(&generator->code, sizeof(uint64_t));

	lp_bpf_store_number(&generator->code, result, NOT_SEARCHED);
	machine->kept[machine->kept_count++] = (struct lp_kept_search){ term, result };
}

struct lp_walk_run lp_begin_walk(struct lp_generator *generator, const struct lp_term *walk, struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_walk_run run = { .key = lp_bpf_slot(code, sizeof(uint64_t)), .no_input = lp_bpf_label(code) };
	const struct lp_kept_search *kept = find_kept(&generator->machine, walk);

	run.pointers = lp_bpf_slot(code, sizeof(struct pointers));
	run.done = lp_bpf_label(code);
	generator->machine.walk_count++;
	if (kept) {
		lp_bpf_load(code, R0, kept->result);
		lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, NOT_SEARCHED, run.done);
	}
	emit_new_machine(generator, run.key, run.pointers, failed);
	generator->machine.nesting++;
	return run;
}

void lp_set_walk_input(struct lp_generator *generator, const struct lp_walk_run *run, unsigned int index)
{
	lp_bpf_load(&generator->code, R1, LP_BPF_MEMBER(run->pointers, struct pointers, machine));
	lp_bpf_store(&generator->code, register_at(R1, LP_WALK_FIRST_INPUT + index), R0);
}

void lp_run_walk(struct lp_generator *generator, const struct lp_walk_run *run, const struct lp_term *walk,
		 const struct lp_tape_place *tape, struct lp_bpf_label failed)
{
	struct lp_walk_machine *machine = &generator->machine;
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_place own = LP_BPF_MEMBER(run->pointers, struct pointers, machine);
	const struct lp_kept_search *kept = find_kept(machine, walk);

	machine->nesting--;
	lp_bpf_load(code, R1, own);
	lp_bpf_store_number(code, AT(R1, struct machine, next), (int32_t)add_program(generator, walk));
	lp_bpf_store_number(code, AT(R1, struct machine, frame), LP_WALK_GLOBALS);
	if (tape)
		emit_tape(generator, tape, run->pointers);
	lp_emit_loop(generator, &machine->loops[tape != NULL], walk->program->most_steps,
		     lp_loop_context_holds_pointers() ? run->pointers : run->key, run->no_input);
	lp_bpf_load(code, R1, own);
	lp_bpf_copy(code, own, tape ? AT(R1, struct machine, cursor) : register_at(R1, LP_WALK_RESULT));
	if (kept)
		lp_bpf_store(code, kept->result, R0);
	lp_bpf_call_on_map(code, BPF_FUNC_map_delete_elem, &machine->states, run->key);
	lp_bpf_load(code, R0, own);
	lp_bpf_jump(code, run->done);
	lp_bpf_here(code, run->no_input);
	lp_bpf_call_on_map(code, BPF_FUNC_map_delete_elem, &machine->states, run->key);
	lp_bpf_jump(code, failed);
	lp_bpf_here(code, run->done);
}

struct lp_error *lp_finish_walks(struct lp_generator *generator)
{
	struct lp_walk_machine *machine = &generator->machine;
	size_t size = machine->instructions.count * sizeof(*machine->instructions.items);

	if (!machine->walk_count)
		return NULL;
	for (size_t has_tape = 0; has_tape < LP_COUNT(machine->loops); has_tape++)
		if (lp_begin_step(generator, &machine->loops[has_tape]))
			emit_step(generator, has_tape);
	LP_TRY(lp_bpf_map_create(&machine->program, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), size, 1));
	LP_TRY(lp_bpf_map_create(&machine->blank, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), sizeof(struct machine), 1));
	LP_TRY(lp_bpf_map_create(&machine->states, BPF_MAP_TYPE_HASH, sizeof(uint64_t), sizeof(struct machine),
				 MAX_MACHINES));
	return lp_bpf_map_set(&machine->program, &(uint32_t){ 0 }, machine->instructions.items);
}

void lp_walk_machine_release(struct lp_walk_machine *machine)
{
	lp_bpf_map_release(&machine->program);
	lp_bpf_map_release(&machine->blank);
	lp_bpf_map_release(&machine->states);
	LP_RELEASE(&machine->instructions);
	LP_RELEASE(&machine->starts);
}
