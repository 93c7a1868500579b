/* The code that reads vector registers from where the kernel stores them, and the proof that it does. */
#include "internal/tracefs/vectors.h"

#include "preemptors.h"
#include "vector_store.h"

#include <bpf/btf.h>
#include <errno.h>
#include <pthread.h>

enum { MAX_YIELDS = 16 }; /* the first is nearly always enough */

struct lp_vector_reader {
	struct lp_preemptors *preemptors;
};

/* In a task, for as long as the kernel runs. */
static struct {
	uint32_t preemptions, real_time_priority;
} layout;
static bool has_layout;

static void find_layout(void)
{
	struct btf *btf = btf__parse_raw(LP_KERNEL_BTF_PATH);

	has_layout = btf && FIND(btf, &layout.preemptions, "task_struct", "nivcsw") &&
		     FIND(btf, &layout.real_time_priority, "task_struct", "rt_priority") && lp_vector_store_find(btf);
	btf__free(btf);
}

struct lp_error *lp_vector_reader_new(const int *cpus, size_t cpu_count, struct lp_vector_reader **ret)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	LP_SCOPED(lp_vector_reader) *reader = LP_NEW(struct lp_vector_reader);

	pthread_once(&once, find_layout);
	if (!has_layout)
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

void lp_emit_vector_saving(const struct lp_vector_reader *reader, struct lp_bpf_code *code, struct lp_bpf_place mapped,
			   struct lp_bpf_place saved)
{
	unsigned int stack_size = code->stack_size;
	struct lp_bpf_place outcome = lp_bpf_slot(code, sizeof(uint64_t));
	struct lp_bpf_label failed = lp_bpf_label(code), done = lp_bpf_label(code);

	lp_emit_switch(reader, code, mapped, failed);
	lp_emit_vector_store(code, outcome, saved, failed);
	lp_bpf_jump(code, done);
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
	if (LONGER_REGISTERS) {
		lp_bpf_load(code, R1, saved);
		lp_bpf_apply_number(code, LP_BPF_AND, R1, LONGER_REGISTERS);
		lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R1, (int32_t)(word / 2 * 16) - 1);
		lp_bpf_apply(code, LP_BPF_ADD, R0, R1);
	}
	read_kernel(code, ALL_ZEROS + word * sizeof(uint64_t), lp_bpf_slot(code, sizeof(uint64_t)), failed);
	lp_bpf_here(code, done);
	code->stack_size = stack_size;
}

enum { ROUNDS_TO_PASS = 3, MAX_ROUNDS = 50 };

/* The context of the program that the proof runs, in a system call. */
struct trial {
	uint64_t mapped;
	uint64_t words[VECTOR_WORD_COUNT];
};

static struct lp_error *load_trial(const struct lp_vector_reader *reader, int *fd)
{
	LP_SCOPED(lp_bpf_code) code = { 0 };
	struct lp_bpf_place context = { R6, 0, sizeof(struct trial) }, saved = lp_bpf_slot(&code, sizeof(uint64_t));
	struct lp_bpf_label failed = lp_bpf_label(&code);

	lp_bpf_apply(&code, LP_BPF_MOVE, context.base, R1);
	lp_emit_vector_saving(reader, &code, LP_BPF_MEMBER(context, struct trial, mapped), saved);
	for (unsigned int word = 0; word < VECTOR_WORD_COUNT; word++) {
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
	union bpf_attr request;

	memset(&request, 0, sizeof(request));
	request.test.prog_fd = fd;
	request.test.ctx_in = trial->mapped = (uintptr_t)trial;
	request.test.ctx_size_in = sizeof(*trial);
	return lp_test_run_with_vectors(&request, words) == 0 && request.test.retval;
}

/* The words differ in each round, so that what an earlier one left in the store cannot pass. */
static int run_trials(int fd)
{
	unsigned int passed = 0;

	for (uint64_t round = 0; round < MAX_ROUNDS && passed < ROUNDS_TO_PASS; round++) {
		struct trial trial = { 0 };
		uint64_t words[VECTOR_WORD_COUNT];

		for (size_t i = 0; i < VECTOR_WORD_COUNT; i++)
			words[i] = (round * VECTOR_WORD_COUNT + i + 1) * 0x9e3779b97f4a7c15;
		if (!run_trial(fd, words, &trial))
			continue;
		if (memcmp(trial.words, words, sizeof(words)) != 0)
			return ENOSYS;
		passed++;
	}
	return passed == ROUNDS_TO_PASS ? 0 : ENOSYS;
}

/* In a thread of its own, which can be tied to one CPU and is not real-time, whatever the caller is. */
static void *prove(void *result)
{
	int cpu = sched_getcpu(), *number = result;
	size_t set_size = CPU_ALLOC_SIZE(cpu + 1);
	LP_SCOPED_FREE cpu_set_t *only = lp_alloc(1, set_size);
	LP_SCOPED(lp_vector_reader) *reader = NULL;
	LP_SCOPED_FD int fd = -1;

	CPU_SET_S(cpu, set_size, only);
	sched_setaffinity(0, set_size, only);
	sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });

	LP_SCOPED(lp_error) *err = lp_vector_reader_new(&cpu, 1, &reader) ?: load_trial(reader, &fd);

	*number = err ? err->system_errno ?: ENOSYS : run_trials(fd);
	return NULL;
}

int lp_vector_reading_try(void)
{
	pthread_t thread;
	int number = 0;

	return pthread_create(&thread, NULL, prove, &number) ?: pthread_join(thread, NULL) ?: number;
}
