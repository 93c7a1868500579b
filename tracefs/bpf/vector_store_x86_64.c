/* The XMM registers, in the area that FXSAVE or XSAVE writes. */
#include "vector_store.h"

#ifdef __x86_64__

#include <bpf/btf.h>
#include <cpuid.h>
#include <sys/syscall.h>

/* The processor's own layout. XSAVE does not write registers that are all zeros: it clears their bit. */
enum { XMM_OFFSET = 160, XSAVE_FEATURES_OFFSET = 512, XSAVE_HAS_XMM = 1 << 1 };

static struct {
	uint32_t state_pointer; /* in a task */
	uint32_t registers;	/* in that state */
	bool uses_xsave;
} layout;

bool lp_vector_store_find(const struct btf *btf)
{
	unsigned int unused, features = 0;

	__get_cpuid(1, &unused, &unused, &features, &unused);
	layout.uses_xsave = features & bit_OSXSAVE;
	if (!FIND(btf, &layout.registers, "fpstate", "regs"))
		return false;
	if (FIND(btf, &layout.state_pointer, "task_struct", "thread", "fpu", "fpstate"))
		return true;

	/* From Linux 6.16, the struct fpu follows the task. */
	if (!FIND(btf, &layout.state_pointer, "fpu", "fpstate"))
		return false;
	layout.state_pointer += btf__resolve_size(btf, btf__find_by_name_kind(btf, "task_struct", BTF_KIND_STRUCT));
	return true;
}

void lp_emit_vector_store(struct lp_bpf_code *code, struct lp_bpf_place first, struct lp_bpf_place second,
			  struct lp_bpf_label failed)
{
	struct lp_bpf_label written = lp_bpf_label(code), done = lp_bpf_label(code);

	read_task(code, layout.state_pointer, first, failed);
	if (layout.uses_xsave) {
		read_kernel(code, layout.registers + XSAVE_FEATURES_OFFSET, second, failed);
		lp_bpf_apply_number(code, LP_BPF_AND, R0, XSAVE_HAS_XMM);
		lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, written);
		lp_bpf_set(code, R0, ALL_ZEROS);
		lp_bpf_jump(code, done);
	}
	lp_bpf_here(code, written);
	lp_bpf_load(code, R0, first);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, (int32_t)layout.registers + XMM_OFFSET);
	lp_bpf_here(code, done);
}

long lp_test_run_with_vectors(union bpf_attr *request, const uint64_t *words)
{
	long result = SYS_bpf;

	__asm__ volatile(".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
			 "movups 16*\\n(%[words]), %%xmm\\n\n"
			 ".endr\n"
			 "syscall"
			 : "+a"(result)
			 : "D"((long)BPF_PROG_TEST_RUN), "S"(request), "d"(sizeof(*request)), [words] "r"(words)
			 : "rcx", "r11", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
			   "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
	return result;
}

#endif
