/* Terms as BPF instructions, with the same results as the recorder's evaluator. */
#include "programs.h"

#include "internal/tracefs/features.h"
#include "internal/tracefs/process.h"
#include "internal/tracefs/vectors.h"

#include <bpf/btf.h>
#include <errno.h>
#include <unistd.h>

static const enum lp_bpf_test comparisons[LP_TERM_KIND_COUNT] = {
	[LP_TERM_EQUAL] = LP_BPF_EQUAL,
	[LP_TERM_NOT_EQUAL] = LP_BPF_NOT_EQUAL,
	[LP_TERM_LESS_SIGNED] = LP_BPF_LESS,
	[LP_TERM_LESS_UNSIGNED] = LP_BPF_BELOW,
	[LP_TERM_LESS_EQUAL_SIGNED] = LP_BPF_NOT_GREATER,
	[LP_TERM_LESS_EQUAL_UNSIGNED] = LP_BPF_NOT_ABOVE,
};

static const enum lp_bpf_operation operations[LP_TERM_KIND_COUNT] = {
	[LP_TERM_ADD] = LP_BPF_ADD,
	[LP_TERM_SUBTRACT] = LP_BPF_SUBTRACT,
	[LP_TERM_MULTIPLY] = LP_BPF_MULTIPLY,
	[LP_TERM_DIVIDE_SIGNED] = LP_BPF_DIVIDE,
	[LP_TERM_DIVIDE_UNSIGNED] = LP_BPF_DIVIDE,
	[LP_TERM_REMAINDER_SIGNED] = LP_BPF_REMAINDER,
	[LP_TERM_REMAINDER_UNSIGNED] = LP_BPF_REMAINDER,
	[LP_TERM_BIT_AND] = LP_BPF_AND,
	[LP_TERM_BIT_OR] = LP_BPF_OR,
	[LP_TERM_BIT_XOR] = LP_BPF_XOR,
	[LP_TERM_SHIFT_LEFT] = LP_BPF_SHIFT_LEFT,
	[LP_TERM_SHIFT_RIGHT_SIGNED] = LP_BPF_SHIFT_RIGHT_SIGNED,
	[LP_TERM_SHIFT_RIGHT_UNSIGNED] = LP_BPF_SHIFT_RIGHT,
};

static struct lp_error *beyond_bpf(const char *what)
{
	return lp_error_new(LP_UNSUPPORTED, "BPF cannot %s", what);
}

/* Prepares a read from the address in R0 into a new slot. */
static struct lp_bpf_place aim_read(struct lp_bpf_code *code, unsigned int size)
{
	struct lp_bpf_place slot = lp_bpf_slot(code, size);

	lp_bpf_apply(code, LP_BPF_MOVE, R3, R0);
	lp_bpf_set(code, R2, size);
	lp_bpf_set_address(code, R1, slot);
	return slot;
}

/* Replaces the address in R0 with what is there. */
static void read_number(struct lp_generator *generator, unsigned int size, struct lp_bpf_label failed)
{
	struct lp_bpf_place slot = aim_read(&generator->code, size);

	lp_emit_read(generator);
	lp_bpf_jump_if_number(&generator->code, R0, LP_BPF_NOT_EQUAL, 0, failed);
	lp_bpf_load(&generator->code, R0, slot);
}

static struct lp_error *emit_load(struct lp_generator *generator, const struct lp_term *load,
				  struct lp_bpf_label failed)
{
	LP_TRY(lp_emit_term(generator, load->a, failed));
	read_number(generator, load->size, failed);
	return NULL;
}

/* Replaces R0 with the kernel's word so far past it, or with 0. */
static void read_kernel_word(struct lp_bpf_code *code, uint32_t offset)
{
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, (int32_t)offset);

	struct lp_bpf_place slot = aim_read(code, sizeof(uint64_t));
	lp_bpf_call(code, BPF_FUNC_probe_read_kernel);
	lp_bpf_load(code, R0, slot);
}

/* Replaces R0, which leads to a struct of the kernel's, with a member. The path is as for lp_btf_member_offset(). */
static struct lp_error *read_member(struct lp_generator *generator, const char *const *path)
{
	struct lp_programs *programs = generator->programs;
	uint32_t offset = 0;

	if (programs && !programs->btf)
		programs->btf = btf__parse_raw(LP_KERNEL_BTF_PATH);
	if (programs ? !programs->btf : access(LP_KERNEL_BTF_PATH, R_OK) < 0)
		return lp_error_system(errno, "cannot read the kernel's BTF");
	if (programs)
		LP_TRY(lp_btf_member_offset(programs->btf, path, &offset));
	read_kernel_word(&generator->code, offset);
	return NULL;
}

/* While a uprobe event runs a program, this leaves in R0 where two words are: the probe, and its address. */
static struct lp_error *find_dispatch(struct lp_generator *generator)
{
	lp_bpf_call(&generator->code, BPF_FUNC_get_current_task);
	LP_TRY(read_member(generator, (const char *[]){ "task_struct", "utask", NULL }));
	return read_member(generator, (const char *[]){ "uprobe_task", "vaddr", NULL });
}

/*
 * After an exec, a copy that the kernel makes late may still be the last program's. glibc's true pointer leads to a
 * vector, whose first block lies right behind it. musl's follows a struct that starts with its own address.
 */
static void check_saved_thread_pointer(struct lp_generator *generator, struct lp_bpf_label failed)
{
	enum { FIRST_BLOCK_ENTRY = 16, LEAST_GAP = 16, LARGEST_GAP = 4096, MUSL_THREAD_SIZE = 200 };
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_place thread = lp_bpf_slot(code, sizeof(uint64_t));
	struct lp_bpf_label not_glibc = lp_bpf_label(code), sound = lp_bpf_label(code);

	lp_bpf_store(code, thread, R0);
	read_number(generator, sizeof(uint64_t), not_glibc);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, FIRST_BLOCK_ENTRY);
	read_number(generator, sizeof(uint64_t), not_glibc);
	lp_bpf_load(code, R1, thread);
	lp_bpf_apply(code, LP_BPF_SUBTRACT, R0, R1);
	lp_bpf_apply_number(code, LP_BPF_SUBTRACT, R0, LEAST_GAP);
	lp_bpf_jump_if_number(code, R0, LP_BPF_BELOW, LARGEST_GAP, sound);

	lp_bpf_here(code, not_glibc);
	lp_bpf_load(code, R0, thread);
	lp_bpf_apply_number(code, LP_BPF_SUBTRACT, R0, MUSL_THREAD_SIZE);
	read_number(generator, sizeof(uint64_t), failed);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, MUSL_THREAD_SIZE);
	lp_bpf_load(code, R1, thread);
	lp_bpf_jump_if(code, R0, LP_BPF_NOT_EQUAL, R1, failed);
	lp_bpf_here(code, sound);
	lp_bpf_load(code, R0, thread);
}

static struct lp_error *emit_thread_pointer(struct lp_generator *generator, struct lp_bpf_label failed)
{
	const struct lp_arch *arch = generator->target->arch;

	lp_bpf_call(&generator->code, BPF_FUNC_get_current_task);
	LP_TRY(lp_error_prefix(read_member(generator, arch->thread_pointer_member),
			       "cannot find thread-local variables"));
	lp_bpf_jump_if_number(&generator->code, R0, LP_BPF_EQUAL, 0, failed);
	if (arch->copies_thread_pointer_late)
		check_saved_thread_pointer(generator, failed);
	return NULL;
}

/* Outside the first namespace, it fails for a task that is in a deeper one than ours. */
static struct lp_error *emit_ids(struct lp_bpf_code *code, enum lp_context_word word, struct lp_bpf_label failed)
{
	struct lp_pid_namespace namespace;

	if (lp_bpf_ring_is_usable(false)) {
		lp_bpf_call(code, BPF_FUNC_get_current_pid_tgid);
	} else {
		struct lp_bpf_place ids = lp_bpf_slot(code, sizeof(struct bpf_pidns_info));

		LP_TRY(lp_namespace_pid_of(getpid(), &namespace, &(int){ 0 }));
		lp_bpf_set(code, R1, namespace.device);
		lp_bpf_set(code, R2, namespace.inode);
		lp_bpf_set_address(code, R3, ids);
		lp_bpf_set(code, R4, ids.size);
		lp_bpf_call(code, BPF_FUNC_get_ns_current_pid_tgid);
		lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
		lp_bpf_load(code, R0, ids);
	}
	if (word == LP_CONTEXT_TID)
		lp_bpf_apply_number(code, LP_BPF_SHIFT_LEFT, R0, 32);
	lp_bpf_apply_number(code, LP_BPF_SHIFT_RIGHT, R0, 32);
	return NULL;
}

static struct lp_error *emit_context(struct lp_generator *generator, const struct lp_term *term,
				     struct lp_bpf_label failed)
{
	static const char *const memory[] = { "task_struct", "mm", NULL };
	static const char *const ends[][3] = { { "mm_struct", "start_code" }, { "mm_struct", "end_code" } };

	switch (term->number) {
	case LP_CONTEXT_CLOCK:
		lp_bpf_call(&generator->code, BPF_FUNC_ktime_get_ns);
		return term->needs_entry ? beyond_bpf("know when the function was entered") : NULL;
	case LP_CONTEXT_TASK:
		lp_bpf_call(&generator->code, BPF_FUNC_get_current_pid_tgid);
		return NULL;
	case LP_CONTEXT_PID:
	case LP_CONTEXT_TID:
		return emit_ids(&generator->code, term->number, failed);
	default:
		lp_bpf_call(&generator->code, BPF_FUNC_get_current_task);
		LP_TRY(read_member(generator, memory));
		return read_member(generator, ends[term->number == LP_CONTEXT_CODE_END]);
	}
}

static struct lp_error *emit_kernel_address(struct lp_generator *generator, uint64_t link_address)
{
	uint64_t runtime_address = 0;

	if (generator->programs)
		LP_TRY(lp_kernel_runtime_address(&generator->placement, link_address, &runtime_address));
	lp_bpf_set(&generator->code, R0, runtime_address);
	return NULL;
}

/* A kprobe's program cannot move to another CPU while it runs. */
static struct lp_error *emit_per_cpu_offset(struct lp_generator *generator, uint64_t table_link_address)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_place table = lp_bpf_slot(code, sizeof(uint64_t));

	LP_TRY(emit_kernel_address(generator, table_link_address));
	lp_bpf_store(code, table, R0);
	lp_bpf_call(code, BPF_FUNC_get_smp_processor_id);
	lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R0, sizeof(uint64_t));
	lp_bpf_load(code, R1, table);
	lp_bpf_apply(code, LP_BPF_ADD, R0, R1);
	read_kernel_word(code, 0);
	return NULL;
}

struct lp_error *lp_emit_site_address(struct lp_generator *generator)
{
	const struct lp_arch *arch = generator->target->arch;
	struct lp_bpf_code *code = &generator->code;

	if (generator->site->kind != LP_SITE_RETURN) {
		lp_bpf_load(code, R0, lp_saved_register(generator->target, arch->program_counter));
		if (generator->target->kind != LP_TARGET_FILE)
			lp_bpf_apply_number(code, LP_BPF_SUBTRACT, R0, (int32_t)arch->kprobe_pc_offset);
	} else if (generator->target->kind != LP_TARGET_FILE || lp_kernel_has(LP_KERNEL_UPROBE_ADDRESSES)) {
		if (generator->target->kind != LP_TARGET_FILE)
			LP_TRY(lp_kernel_require(lp_host_processor(), LP_KERNEL_KRETPROBE_BPF));
		lp_bpf_apply(code, LP_BPF_MOVE, R1, CONTEXT);
		lp_bpf_call(code, BPF_FUNC_get_func_ip);
	} else {
		LP_TRY(find_dispatch(generator));
		read_kernel_word(code, sizeof(uint64_t));
	}
	return NULL;
}

struct lp_error *lp_emit_hit_key(struct lp_generator *generator)
{
	if (generator->programs->has_file_offsets) {
		LP_TRY(find_dispatch(generator));
		LP_TRY(read_member(generator, (const char *[]){ "uprobe_dispatch_data", "tu", NULL }));
		return read_member(generator, (const char *[]){ "trace_uprobe", "offset", NULL });
	}
	LP_TRY(lp_emit_site_address(generator));
	if (generator->target->kind == LP_TARGET_FILE)
		lp_bpf_apply_number(&generator->code, LP_BPF_AND, R0, LP_PAGE_OFFSET_MASK);
	return NULL;
}

static struct lp_error *emit_address(struct lp_generator *generator, uint64_t link_address)
{
	if (generator->target->kind != LP_TARGET_FILE)
		return emit_kernel_address(generator, link_address);
	LP_TRY(lp_emit_site_address(generator));
	lp_bpf_set(&generator->code, R1, link_address - generator->site->link_address);
	lp_bpf_apply(&generator->code, LP_BPF_ADD, R0, R1);
	return NULL;
}

static const struct lp_bpf_map *carried_words(const struct lp_generator *generator)
{
	return generator->programs ? &generator->programs->carried : NULL;
}

static struct lp_error *emit_carried_key(struct lp_generator *generator, const struct lp_term *carried,
					 struct lp_bpf_label failed, struct lp_bpf_place *ret)
{
	struct lp_bpf_code *code = &generator->code;

	LP_TRY(lp_emit_term(generator, carried->a, failed));
	*ret = lp_bpf_slot(code, sizeof(struct lp_carried_key));
	lp_bpf_store(code, LP_BPF_MEMBER(*ret, struct lp_carried_key, frame), R0);
	lp_bpf_call(code, BPF_FUNC_get_current_pid_tgid);
	lp_bpf_apply_number(code, LP_BPF_SHIFT_RIGHT, R0, 32);
	lp_bpf_store(code, LP_BPF_MEMBER(*ret, struct lp_carried_key, pid), R0);
	lp_bpf_store_number(code, LP_BPF_MEMBER(*ret, struct lp_carried_key, plan_number),
			    (int32_t)generator->plan_number);
	lp_bpf_set(code, R0, carried->number);
	lp_bpf_store(code, LP_BPF_MEMBER(*ret, struct lp_carried_key, number), R0);
	return NULL;
}

static struct lp_error *emit_carried(struct lp_generator *generator, const struct lp_term *carried,
				     struct lp_bpf_label failed)
{
	struct lp_bpf_place key;

	LP_TRY(emit_carried_key(generator, carried, failed, &key));
	lp_bpf_look_up(&generator->code, carried_words(generator), key, failed);
	lp_bpf_load(&generator->code, R0, (struct lp_bpf_place){ R0, 0, sizeof(uint64_t) });
	return NULL;
}

struct lp_error *lp_emit_carry(struct lp_generator *generator, const struct lp_carry *carry)
{
	struct lp_bpf_code *code = &generator->code;
	unsigned int stack_size = code->stack_size;
	struct lp_bpf_label done = lp_bpf_label(code);
	struct lp_bpf_place value = lp_bpf_slot(code, sizeof(uint64_t)), key;

	LP_TRY(lp_emit_term(generator, carry->value, done));
	lp_bpf_store(code, value, R0);
	LP_TRY(emit_carried_key(generator, carry->place, done, &key));
	lp_bpf_update(code, carried_words(generator), key, value);
	lp_bpf_here(code, done);
	code->stack_size = stack_size;
	return NULL;
}

/* Leaves a in R0 and b in R1. */
static struct lp_error *emit_operands(struct lp_generator *generator, const struct lp_term *term,
				      struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;

	LP_TRY(lp_emit_term(generator, term->a, failed));
	if (term->b->kind == LP_TERM_CONSTANT) {
		lp_bpf_set(code, R1, term->b->number);
		return NULL;
	}

	struct lp_bpf_place saved = lp_bpf_slot(code, sizeof(uint64_t));
	lp_bpf_store(code, saved, R0);
	LP_TRY(lp_emit_term(generator, term->b, failed));
	lp_bpf_apply(code, LP_BPF_MOVE, R1, R0);
	lp_bpf_load(code, R0, saved);
	return NULL;
}

static void emit_comparison(struct lp_bpf_code *code, enum lp_bpf_test test)
{
	struct lp_bpf_label done = lp_bpf_label(code);

	lp_bpf_apply(code, LP_BPF_MOVE, R2, R0);
	lp_bpf_set(code, R0, 1);
	lp_bpf_jump_if(code, R2, test, R1, done);
	lp_bpf_set(code, R0, 0);
	lp_bpf_here(code, done);
}

/* Negates the value if the sign is all ones, and leaves it if the sign is 0. */
static void apply_sign(struct lp_bpf_code *code, enum lp_bpf_register value, enum lp_bpf_register sign)
{
	lp_bpf_apply(code, LP_BPF_XOR, value, sign);
	lp_bpf_apply(code, LP_BPF_SUBTRACT, value, sign);
}

static void take_sign(struct lp_bpf_code *code, enum lp_bpf_register value, enum lp_bpf_register sign)
{
	lp_bpf_apply(code, LP_BPF_MOVE, sign, value);
	lp_bpf_apply_number(code, LP_BPF_SHIFT_RIGHT_SIGNED, sign, 63);
	apply_sign(code, value, sign);
}

/* Linux 6.1 divides only unsigned numbers. */
static void emit_division(struct lp_bpf_code *code, enum lp_term_kind kind, struct lp_bpf_label failed)
{
	bool is_signed = kind == LP_TERM_DIVIDE_SIGNED || kind == LP_TERM_REMAINDER_SIGNED;

	lp_bpf_jump_if_number(code, R1, LP_BPF_EQUAL, 0, failed);
	if (is_signed) {
		take_sign(code, R0, R2);
		take_sign(code, R1, R3);
	}
	lp_bpf_apply(code, operations[kind], R0, R1);
	if (kind == LP_TERM_DIVIDE_SIGNED)
		lp_bpf_apply(code, LP_BPF_XOR, R2, R3);
	if (is_signed)
		apply_sign(code, R0, R2);
}

/* BPF takes a count modulo 64, while a term shifts everything out. */
static void emit_shift(struct lp_bpf_code *code, enum lp_term_kind kind)
{
	struct lp_bpf_label in_range = lp_bpf_label(code);

	lp_bpf_jump_if_number(code, R1, LP_BPF_BELOW, 64, in_range);
	lp_bpf_set(code, R1, 63);
	if (kind != LP_TERM_SHIFT_RIGHT_SIGNED)
		lp_bpf_set(code, R0, 0);
	lp_bpf_here(code, in_range);
	lp_bpf_apply(code, operations[kind], R0, R1);
}

static struct lp_error *emit_arithmetic(struct lp_generator *generator, const struct lp_term *term,
					struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;

	LP_TRY(emit_operands(generator, term, failed));
	if (term->kind == LP_TERM_SIGN_EXTEND) {
		lp_bpf_apply_number(code, LP_BPF_SHIFT_LEFT, R0, 64 - term->b->number);
		lp_bpf_apply_number(code, LP_BPF_SHIFT_RIGHT_SIGNED, R0, 64 - term->b->number);
	} else if (term->kind >= LP_TERM_EQUAL) {
		emit_comparison(code, comparisons[term->kind]);
	} else if (term->kind >= LP_TERM_SHIFT_LEFT) {
		emit_shift(code, term->kind);
	} else if (term->kind >= LP_TERM_DIVIDE_SIGNED && term->kind <= LP_TERM_REMAINDER_UNSIGNED) {
		emit_division(code, term->kind, failed);
	} else {
		lp_bpf_apply(code, operations[term->kind], R0, R1);
	}
	return NULL;
}

static struct lp_error *emit_choice(struct lp_generator *generator, const struct lp_term *test,
				    const struct lp_term *then, const struct lp_term *otherwise,
				    struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label is_false = lp_bpf_label(code), done = lp_bpf_label(code);

	LP_TRY(lp_emit_term(generator, test, failed));
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, is_false);
	LP_TRY(lp_emit_term(generator, then, failed));
	lp_bpf_jump(code, done);
	lp_bpf_here(code, is_false);
	LP_TRY(lp_emit_term(generator, otherwise, failed));
	lp_bpf_here(code, done);
	return NULL;
}

static struct lp_error *emit_logic(struct lp_generator *generator, const struct lp_term *term,
				   struct lp_bpf_label failed)
{
	const struct lp_term *b = lp_term_with(&generator->arena, LP_TERM_NOT_EQUAL, term->b, 0);
	const struct lp_term *decided = lp_term_constant(&generator->arena, term->kind == LP_TERM_OR);

	if (term->kind == LP_TERM_OR)
		return emit_choice(generator, term->a, decided, b, failed);
	return emit_choice(generator, term->a, b, decided, failed);
}

static struct lp_error *emit_otherwise(struct lp_generator *generator, const struct lp_term *term,
				       struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label first_failed = lp_bpf_label(code), done = lp_bpf_label(code);

	LP_TRY(lp_emit_term(generator, term->a, first_failed));
	lp_bpf_jump(code, done);
	lp_bpf_here(code, first_failed);
	LP_TRY(lp_emit_term(generator, term->b, failed));
	lp_bpf_here(code, done);
	return NULL;
}

static struct lp_error *emit_real(struct lp_generator *generator, const struct lp_term *term,
				  struct lp_bpf_label failed)
{
	const struct lp_term *integers = lp_compare_floats_as_integers(&generator->arena, term);

	return integers ? lp_emit_term(generator, integers, failed) : beyond_bpf("compute with floats");
}

static struct lp_error *emit_vector(struct lp_generator *generator, const struct lp_term *term,
				    struct lp_bpf_label failed)
{
	if (lp_bpf_why_no_vectors(generator->target, generator->site))
		return beyond_bpf("read vector registers here");
	if (!generator->programs)
		generator->vectors = lp_bpf_slot(&generator->code, sizeof(uint64_t));
	lp_emit_vector_word(&generator->code, generator->vectors, term->number, failed);
	return NULL;
}

struct lp_error *lp_emit_walk(struct lp_generator *generator, const struct lp_term *walk,
			      const struct lp_tape_place *tape, struct lp_bpf_label failed)
{
	struct lp_walk_run run = lp_begin_walk(generator, walk, failed);
	unsigned int index = 0;

	for (const struct lp_term *inputs = walk->a; inputs->kind == LP_TERM_LIST; inputs = inputs->b) {
		LP_TRY(lp_emit_term(generator, inputs->a, run.no_input));
		lp_set_walk_input(generator, &run, index++);
	}
	lp_run_walk(generator, &run, walk, tape, failed);
	return NULL;
}

static struct lp_error *emit_string_match(struct lp_generator *generator, const struct lp_term *match,
					  struct lp_bpf_label failed)
{
	struct lp_bpf_place state = lp_bpf_slot(&generator->code, sizeof(struct lp_match_state));

	LP_TRY(lp_emit_term(generator, match->b ?: lp_term_constant(&generator->arena, match->size ?: UINT64_MAX),
			    failed));
	lp_bpf_store(&generator->code, LP_BPF_MEMBER(state, struct lp_match_state, length), R0);
	LP_TRY(lp_emit_term(generator, match->a, failed));
	lp_bpf_store(&generator->code, LP_BPF_MEMBER(state, struct lp_match_state, address), R0);
	return lp_emit_string_match(generator, match, state, failed);
}

static struct lp_error *emit_by_kind(struct lp_generator *generator, const struct lp_term *term,
				     struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;

	switch (term->kind) {
	case LP_TERM_UNKNOWN:
		lp_bpf_jump(code, failed);
		return NULL;
	case LP_TERM_CONSTANT:
		lp_bpf_set(code, R0, term->number);
		return NULL;
	case LP_TERM_REGISTER:
		lp_bpf_load(code, R0, lp_saved_register(generator->target, term->number));
		return NULL;
	case LP_TERM_VECTOR:
		return emit_vector(generator, term, failed);
	case LP_TERM_ADDRESS:
		return emit_address(generator, term->number);
	case LP_TERM_THREAD_POINTER:
		if (generator->target->kind != LP_TARGET_FILE)
			return emit_per_cpu_offset(generator, term->number);
		return emit_thread_pointer(generator, failed);
	case LP_TERM_RAW:
	case LP_TERM_FETCHED:
	case LP_TERM_LENGTH:
	case LP_TERM_PREFIX:
	case LP_TERM_SHOWS_PAGE:
		return beyond_bpf("make a raw fetch");
	case LP_TERM_WALK:
		return lp_emit_walk(generator, term, NULL, failed);
	case LP_TERM_LOAD:
		return emit_load(generator, term, failed);
	case LP_TERM_CONTEXT:
		return emit_context(generator, term, failed);
	case LP_TERM_OTHERWISE:
		return emit_otherwise(generator, term, failed);
	case LP_TERM_CARRIED:
		return emit_carried(generator, term, failed);
	case LP_TERM_AND:
	case LP_TERM_OR:
		return emit_logic(generator, term, failed);
	case LP_TERM_SELECT:
		return emit_choice(generator, term->a, term->b, term->c, failed);
	case LP_TERM_REQUIRE:
		return emit_choice(generator, term->a, term->b, lp_term_unknown(&generator->arena, term->text), failed);
	case LP_TERM_STRING_EQUAL:
	case LP_TERM_STRING_GLOB:
		return emit_string_match(generator, term, failed);
	default:
		return (term->kind >= LP_TERM_REAL_ADD ? emit_real : emit_arithmetic)(generator, term, failed);
	}
}

struct lp_error *lp_emit_term(struct lp_generator *generator, const struct lp_term *term, struct lp_bpf_label failed)
{
	unsigned int stack_size = generator->code.stack_size;

	LP_TRY(emit_by_kind(generator, term, failed));
	generator->code.stack_size = stack_size;
	return NULL;
}
