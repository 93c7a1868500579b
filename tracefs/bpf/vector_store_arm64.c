/* The SIMD registers. Once a thread has used SVE, they are stored elsewhere, as the low parts of the longer ones. */
#include "vector_store.h"

#ifdef __aarch64__

#include <bpf/btf.h>
#include <sys/syscall.h>

enum { REGISTER_SIZE = 16, TIF_SVE = 1 << 23, SVCR_STREAMING = 1 };

/* Offsets in a task; 0 for what the kernel lacks. */
static struct {
	uint32_t registers, sve_state, sve_length, streaming_control, flags, stored_type;
	int32_t stored_as_sve;
} layout;

static bool find_sve_type(const struct btf *btf)
{
	int id = btf__find_by_name_kind(btf, "fp_type", BTF_KIND_ENUM);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	for (unsigned int i = 0; type && i < btf_vlen(type); i++) {
		layout.stored_as_sve = btf_enum(type)[i].val;
		if (strcmp(btf__name_by_offset(btf, btf_enum(type)[i].name_off), "FP_STATE_SVE") == 0)
			return true;
	}
	return false;
}

bool lp_vector_store_find(const struct btf *btf)
{
	FIND(btf, &layout.streaming_control, "task_struct", "thread", "svcr");
	return FIND(btf, &layout.registers, "task_struct", "thread", "uw", "fpsimd_state", "vregs") &&
	       FIND(btf, &layout.sve_state, "task_struct", "thread", "sve_state") &&
	       FIND(btf, &layout.sve_length, "task_struct", "thread", "vl") &&
	       (FIND(btf, &layout.stored_type, "task_struct", "thread", "fp_type")
			? find_sve_type(btf)
			: FIND(btf, &layout.flags, "task_struct", "thread_info", "flags"));
}

/* Before Linux 6.2, the flag that lets the thread use SVE also says how its registers are stored. */
static void jump_if_sve(struct lp_bpf_code *code, struct lp_bpf_place scratch, struct lp_bpf_label sve,
			struct lp_bpf_label failed)
{
	read_task(code, layout.stored_type ?: layout.flags, lower_half(scratch), failed);
	if (!layout.stored_type)
		lp_bpf_apply_number(code, LP_BPF_AND, R0, TIF_SVE);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, layout.stored_type ? layout.stored_as_sve : TIF_SVE, sve);
}

void lp_emit_vector_store(struct lp_bpf_code *code, struct lp_bpf_place first, struct lp_bpf_place second,
			  struct lp_bpf_label failed)
{
	struct lp_bpf_label sve = lp_bpf_label(code), done = lp_bpf_label(code);

	if (layout.streaming_control) {
		read_task(code, layout.streaming_control, first, failed);
		lp_bpf_apply_number(code, LP_BPF_AND, R0, SVCR_STREAMING);
		lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
	}
	jump_if_sve(code, first, sve, failed);
	lp_bpf_call(code, BPF_FUNC_get_current_task);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, (int32_t)layout.registers);
	lp_bpf_jump(code, done);

	lp_bpf_here(code, sve);
	read_task(code, layout.sve_state, first, failed);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, failed);
	read_task(code, layout.sve_length, lower_half(second), failed);
	lp_bpf_apply_number(code, LP_BPF_DIVIDE, R0, REGISTER_SIZE);
	lp_bpf_apply_number(code, LP_BPF_SUBTRACT, R0, 1);
	lp_bpf_load(code, R1, first);
	lp_bpf_apply(code, LP_BPF_OR, R0, R1);
	lp_bpf_here(code, done);
}

long lp_test_run_with_vectors(union bpf_attr *request, const uint64_t *words)
{
	register long result __asm__("x0") = BPF_PROG_TEST_RUN;
	register union bpf_attr *attributes __asm__("x1") = request;
	register size_t size __asm__("x2") = sizeof(*request);
	register long number __asm__("x8") = SYS_bpf;

	__asm__ volatile(
		".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
		"ldr q\\n, [%[words], #16*\\n]\n"
		".endr\n"
		"svc #0"
		: "+r"(result)
		: "r"(attributes), "r"(size), "r"(number), [words] "r"(words)
		: "memory", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13",
		  "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27",
		  "v28", "v29", "v30", "v31");
	return result;
}

#endif
