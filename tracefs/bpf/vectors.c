/* The code that reads vector registers from where the kernel stores them, and the proof that it does. */
#include "internal/tracefs/vectors.h"

#include "preemptors.h"

#include <bpf/btf.h>
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_YIELDS = 16 }; /* the first is nearly always enough */

/*
 * What a slot holds in place of the registers' address. The address of longer registers has under GAP_MASK how many
 * times REGISTER_SIZE lies between the end of one and the next.
 */
enum { NOT_SAVED, ALL_ZEROS, GAP_MASK = 15, REGISTER_SIZE = 16 };

struct lp_vector_reader {
	struct lp_preemptors *preemptors;
};

/* A case of the store, with offsets for its members. */
struct located_case {
	enum lp_vector_form form;
	uint32_t registers, length, test, mask, value;
};

/* For as long as the kernel runs. */
static struct {
	bool is_sought, is_found, has_gaps;
	uint32_t preemptions, real_time_priority, state_pointer; /* in a task */
	struct located_case cases[LP_COUNT((struct lp_vector_store){ 0 }.cases)];
} layout;

/* An empty path is always found. */
static bool find_member(const struct btf *btf, const char *const *path, uint32_t *ret)
{
	LP_SCOPED(lp_error) *err = *path ? lp_btf_member_offset(btf, path, ret) : NULL;

	return !err;
}

static bool find_enumerator(const struct btf *btf, const char *enumeration, const char *name, uint32_t *ret)
{
	int id = btf__find_by_name_kind(btf, enumeration, BTF_KIND_ENUM);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (unsigned int i = 0; type && i < btf_vlen(type); i++) {
		*ret = btf_enum(type)[i].val;
		if (strcmp(btf__name_by_offset(btf, btf_enum(type)[i].name_off), name) == 0)
			return true;
	}
	return false;
}

static bool find_state(const struct btf *btf, const struct lp_vector_store *store)
{
	if (find_member(btf, store->state_pointers[0], &layout.state_pointer))
		return true;
	if (!*store->state_pointers[1] || !find_member(btf, store->state_pointers[1], &layout.state_pointer))
		return false;
	layout.state_pointer += btf__resolve_size(btf, btf__find_by_name_kind(btf, "task_struct", BTF_KIND_STRUCT));
	return true;
}

static bool find_cases(const struct btf *btf, const struct lp_vector_store *store)
{
	struct located_case *located = layout.cases;

	for (const struct lp_vector_case *it = store->cases; it < store->cases + LP_COUNT(store->cases); it++) {
		*located = (struct located_case){ it->form, .mask = it->mask, .value = it->value };

		bool has_test = find_member(btf, it->test, &located->test);

		if (!has_test && it->is_optional)
			continue;
		if (!has_test || !find_member(btf, it->registers, &located->registers) ||
		    !find_member(btf, it->length, &located->length) ||
		    (it->enumerator && !find_enumerator(btf, it->enumeration, it->enumerator, &located->value)))
			return false;
		layout.has_gaps |= it->form == LP_VECTORS_LONGER;
		if (!located++->mask)
			return true;
	}
	return false;
}

static bool find_layout(const struct lp_vector_store *store)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (!layout.is_sought) {
		struct btf *btf = btf__parse_raw(LP_KERNEL_BTF_PATH);

		layout.is_sought = true;
		layout.is_found = btf &&
				  find_member(btf, (lp_member_path){ "task_struct", "nivcsw" }, &layout.preemptions) &&
				  find_member(btf, (lp_member_path){ "task_struct", "rt_priority" },
					      &layout.real_time_priority) &&
				  find_state(btf, store) && find_cases(btf, store);
		btf__free(btf);
	}
	pthread_mutex_unlock(&lock);
	return layout.is_found;
}

struct lp_error *lp_vector_reader_new(const struct lp_vector_store *store, const int *cpus, size_t cpu_count,
				      struct lp_vector_reader **ret)
{
	LP_SCOPED(lp_vector_reader) *reader = LP_NEW(struct lp_vector_reader);

	if (!store || !find_layout(store))
		return lp_error_new(LP_UNSUPPORTED, "the kernel's BTF does not say where it stores vector registers");
	LP_TRY(lp_preemptors_new(cpus, cpu_count, &reader->preemptors));
	*ret = LP_TAKE(reader);
	return NULL;
}

void lp_vector_reader_free(struct lp_vector_reader *reader)
{
	if (reader)
		lp_preemptors_free(reader->preemptors);
	free(reader);
}

/* Fills a slot from the kernel's memory, so far past R0, and leaves the same in R0. */
static void read_kernel(struct lp_bpf_code *code, uint32_t offset, struct lp_bpf_place to, struct lp_bpf_label failed)
{
	lp_bpf_apply(code, LP_BPF_MOVE, R3, R0);
	lp_bpf_apply_number(code, LP_BPF_ADD, R3, (int32_t)offset);
	lp_bpf_set(code, R2, to.size);
	lp_bpf_set_address(code, R1, to);
	lp_bpf_call(code, BPF_FUNC_probe_read_kernel);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
	lp_bpf_load(code, R0, to);
}

static void read_task(struct lp_bpf_code *code, uint32_t offset, struct lp_bpf_place to, struct lp_bpf_label failed)
{
	lp_bpf_call(code, BPF_FUNC_get_current_task);
	read_kernel(code, offset, to, failed);
}

static struct lp_bpf_place lower_half(struct lp_bpf_place slot)
{
	slot.size = sizeof(uint32_t);
	return slot;
}

/* Even a kernel that never preempts itself gives the CPU up in this helper, if another thread has a claim to it. */
static void emit_yield(struct lp_bpf_code *code, struct lp_bpf_place mapped, struct lp_bpf_place scratch)
{
	lp_bpf_call(code, BPF_FUNC_get_current_task_btf);
	lp_bpf_apply(code, LP_BPF_MOVE, R4, R0);
	lp_bpf_set_address(code, R1, scratch);
	lp_bpf_set(code, R2, 1);
	lp_bpf_load(code, R3, mapped);
	lp_bpf_set(code, R5, 0);
	lp_bpf_call(code, BPF_FUNC_copy_from_user_task);
}

void lp_emit_switch(const struct lp_vector_reader *reader, struct lp_bpf_code *code, struct lp_bpf_place mapped,
		    struct lp_bpf_label failed)
{
	struct lp_bpf_place before = lp_bpf_slot(code, sizeof(uint64_t)), now = lp_bpf_slot(code, sizeof(uint64_t));
	struct lp_bpf_label switched = lp_bpf_label(code);

	/* A real-time thread would not make way. That also keeps a preemptor that hits a probe from waking itself. */
	read_task(code, layout.real_time_priority, lower_half(now), failed);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
	read_task(code, layout.preemptions, before, failed);
	lp_preemptors_emit_wake(reader->preemptors, code, failed);

	struct lp_bpf_place yields = lp_bpf_slot(code, sizeof(uint64_t));
	struct lp_bpf_label again = lp_bpf_label(code);

	lp_bpf_set(code, R0, 0);
	lp_bpf_here(code, again);
	lp_bpf_store(code, yields, R0);
	emit_yield(code, mapped, now);
	read_task(code, layout.preemptions, now, failed);
	lp_bpf_load(code, R1, before);
	lp_bpf_jump_if(code, R0, LP_BPF_NOT_EQUAL, R1, switched);
	lp_bpf_load(code, R0, yields);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, 1);
	lp_bpf_jump_if_number(code, R0, LP_BPF_BELOW, MAX_YIELDS, again);
	lp_bpf_jump(code, failed);
	lp_bpf_here(code, switched);
}

/* Takes the thread's state from one slot, and may spoil both. */
static void emit_form(struct lp_bpf_code *code, const struct located_case *it, struct lp_bpf_place state,
		      struct lp_bpf_place scratch, struct lp_bpf_label failed)
{
	if (it->form == LP_VECTORS_UNREADABLE || it->form == LP_VECTORS_ZERO) {
		lp_bpf_set(code, R0, it->form == LP_VECTORS_ZERO ? ALL_ZEROS : NOT_SAVED);
		return;
	}
	lp_bpf_load(code, R0, state);
	if (it->form == LP_VECTORS_PACKED) {
		lp_bpf_apply_number(code, LP_BPF_ADD, R0, (int32_t)it->registers);
		return;
	}
	read_kernel(code, it->length, lower_half(scratch), failed);
	lp_bpf_load(code, R0, state);
	read_kernel(code, it->registers, state, failed);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, failed);
	lp_bpf_load(code, R1, lower_half(scratch));
	lp_bpf_apply_number(code, LP_BPF_DIVIDE, R1, REGISTER_SIZE);
	lp_bpf_apply_number(code, LP_BPF_SUBTRACT, R1, 1);
	lp_bpf_apply(code, LP_BPF_OR, R0, R1);
}

/* Leaves in R0 what the slot is to hold, and jumps. */
static void emit_cases(struct lp_bpf_code *code, struct lp_bpf_place state, struct lp_bpf_place scratch,
		       struct lp_bpf_label done, struct lp_bpf_label failed)
{
	const struct located_case *it = layout.cases;

	lp_bpf_call(code, BPF_FUNC_get_current_task);
	if (layout.state_pointer)
		read_kernel(code, layout.state_pointer, state, failed);
	lp_bpf_store(code, state, R0);
	for (; it->mask; it++) {
		struct lp_bpf_label next = lp_bpf_label(code);

		lp_bpf_load(code, R0, state);
		read_kernel(code, it->test, lower_half(scratch), failed);
		lp_bpf_apply_number(code, LP_BPF_AND, R0, (int32_t)it->mask);
		lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, (int32_t)it->value, next);
		emit_form(code, it, state, scratch, failed);
		lp_bpf_jump(code, done);
		lp_bpf_here(code, next);
	}
	emit_form(code, it, state, scratch, failed);
	lp_bpf_jump(code, done);
}

void lp_emit_vector_saving(const struct lp_vector_reader *reader, struct lp_bpf_code *code, struct lp_bpf_place mapped,
			   struct lp_bpf_place saved)
{
	unsigned int stack_size = code->stack_size;
	struct lp_bpf_place outcome = lp_bpf_slot(code, sizeof(uint64_t));
	struct lp_bpf_label failed = lp_bpf_label(code), done = lp_bpf_label(code);

	lp_emit_switch(reader, code, mapped, failed);
	emit_cases(code, outcome, saved, done, failed);
	lp_bpf_here(code, failed);
	lp_bpf_set(code, R0, NOT_SAVED);
	lp_bpf_here(code, done);

	/* A helper makes the copy, so that the verifier does not go through the rest once for each outcome. */
	lp_bpf_store(code, outcome, R0);
	lp_bpf_set_address(code, R1, saved);
	lp_bpf_set(code, R2, saved.size);
	lp_bpf_set_address(code, R3, outcome);
	lp_bpf_call(code, BPF_FUNC_probe_read_kernel);
	code->stack_size = stack_size;
}

void lp_emit_vector_word(struct lp_bpf_code *code, struct lp_bpf_place saved, unsigned int word,
			 struct lp_bpf_label failed)
{
	unsigned int stack_size = code->stack_size;
	struct lp_bpf_label done = lp_bpf_label(code);

	lp_bpf_load(code, R0, saved);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, NOT_SAVED, failed);
	lp_bpf_apply_number(code, LP_BPF_SUBTRACT, R0, ALL_ZEROS);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, done);
	if (layout.has_gaps) {
		lp_bpf_load(code, R1, saved);
		lp_bpf_apply_number(code, LP_BPF_AND, R1, GAP_MASK);
		lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R1, (int32_t)(word / 2 * REGISTER_SIZE) - 1);
		lp_bpf_apply(code, LP_BPF_ADD, R0, R1);
	}
	read_kernel(code, ALL_ZEROS + word * sizeof(uint64_t), lp_bpf_slot(code, sizeof(uint64_t)), failed);
	lp_bpf_here(code, done);
	code->stack_size = stack_size;
}

enum { ROUNDS_TO_PASS = 3, MAX_ROUNDS = 50, TRIED_WORDS = 16 };

/* The context of the program that the proof runs, in a system call. */
struct trial {
	uint64_t mapped;
	uint64_t words[TRIED_WORDS];
};

static struct lp_error *load_trial(const struct lp_vector_reader *reader, int *fd)
{
	LP_SCOPED(lp_bpf_code) code = { 0 };
	struct lp_bpf_place context = { R6, 0, sizeof(struct trial) }, saved = lp_bpf_slot(&code, sizeof(uint64_t));
	struct lp_bpf_label failed = lp_bpf_label(&code);

	lp_bpf_apply(&code, LP_BPF_MOVE, context.base, R1);
	lp_emit_vector_saving(reader, &code, LP_BPF_MEMBER(context, struct trial, mapped), saved);
	for (unsigned int word = 0; word < TRIED_WORDS; word++) {
		lp_emit_vector_word(&code, saved, word, failed);
		lp_bpf_store(&code, LP_BPF_MEMBER(context, struct trial, words[word]), R0);
	}
	lp_bpf_return(&code, true);
	lp_bpf_here(&code, failed);
	lp_bpf_return(&code, false);
	return lp_bpf_load_program(&code, LP_BPF_IN_SYSTEM_CALL, fd);
}

/* Runs the program while the registers hold these words. False if it did not get to read them. */
static bool run_trial(int fd, const uint64_t *words, struct trial *trial)
{
	uint64_t __attribute__((vector_size(REGISTER_SIZE))) v[TRIED_WORDS / 2];
	union bpf_attr request;

	memcpy(v, words, sizeof(v));
	memset(&request, 0, sizeof(request));
	request.test.prog_fd = fd;
	request.test.ctx_in = trial->mapped = (uintptr_t)trial;
	request.test.ctx_size_in = sizeof(*trial);
	/* The first eight vectors of a call go in the first eight registers, which syscall() leaves alone. */
	return syscall(SYS_bpf, BPF_PROG_TEST_RUN, &request, sizeof(request), v[0], v[1], v[2], v[3], v[4], v[5], v[6],
		       v[7]) == 0 &&
	       request.test.retval;
}

/* The words differ in each round, so that what an earlier one left in the store cannot pass. */
static int run_trials(int fd)
{
	unsigned int passed = 0;

	for (uint64_t round = 0; round < MAX_ROUNDS && passed < ROUNDS_TO_PASS; round++) {
		struct trial trial = { 0 };
		uint64_t words[TRIED_WORDS];

		for (size_t i = 0; i < TRIED_WORDS; i++)
			words[i] = (round * TRIED_WORDS + i + 1) * 0x9e3779b97f4a7c15;
		if (!run_trial(fd, words, &trial))
			continue;
		if (memcmp(trial.words, words, sizeof(words)) != 0)
			return ENOSYS;
		passed++;
	}
	return passed == ROUNDS_TO_PASS ? 0 : ENOSYS;
}

/* In a thread of its own, which can be tied to one CPU and is not real-time, whatever the caller is. */
static void *prove(void *store)
{
	int cpu = sched_getcpu();
	size_t set_size = CPU_ALLOC_SIZE(cpu + 1);
	LP_SCOPED_FREE cpu_set_t *only = lp_alloc(1, set_size);
	LP_SCOPED(lp_vector_reader) *reader = NULL;
	LP_SCOPED_FD int fd = -1;

	CPU_SET_S(cpu, set_size, only);
	sched_setaffinity(0, set_size, only);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });

	LP_SCOPED(lp_error) *err = lp_vector_reader_new(store, &cpu, 1, &reader) ?: load_trial(reader, &fd);

	return (void *)(intptr_t)(err ? err->system_errno ?: ENOSYS : run_trials(fd));
}

int lp_vector_reading_try(const struct lp_vector_store *store)
{
	pthread_t thread;
	void *number;

	return pthread_create(&thread, NULL, prove, (void *)store) ?: pthread_join(thread, &number) ?: (int)(intptr_t)number;
}
