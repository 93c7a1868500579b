/* Where the kernel stores a thread's vector registers. Each processor has a file, which is empty on the others. */
#pragma once

#include "internal/tracefs/bpf.h"

#ifdef __aarch64__
enum { VECTOR_WORD_COUNT = 64, LONGER_REGISTERS = 15 };
#else
enum { VECTOR_WORD_COUNT = 32, LONGER_REGISTERS = 0 };
#endif

/*
 * What a slot holds in place of the registers' address. An address has under LONGER_REGISTERS how many times 16 bytes
 * lie between the end of one register and the next.
 */
enum { NOT_SAVED, ALL_ZEROS };

/* Once, for as long as the kernel runs. False if its BTF does not tell. */
bool lp_vector_store_find(const struct btf *btf);

/* Leaves that address in R0, or jumps. It may use both slots. */
void lp_emit_vector_store(struct lp_bpf_code *code, struct lp_bpf_place first, struct lp_bpf_place second,
			  struct lp_bpf_label failed);

/* Makes the system call bpf(BPF_PROG_TEST_RUN) while the registers hold these words. */
long lp_test_run_with_vectors(union bpf_attr *request, const uint64_t *words);

static inline bool find_member(const struct btf *btf, const char *const *path, uint32_t *ret)
{
	LP_SCOPED(lp_error) *err = lp_btf_member_offset(btf, path, ret);

	return !err;
}

#define FIND(btf, ret, ...) find_member(btf, (const char *const[]){ __VA_ARGS__, NULL }, ret)

/* Fills a slot from the kernel's memory, so far past R0, and leaves the same in R0. */
static inline void read_kernel(struct lp_bpf_code *code, uint32_t offset, struct lp_bpf_place to,
			       struct lp_bpf_label failed)
{
	lp_bpf_apply(code, LP_BPF_MOVE, R3, R0);
	lp_bpf_apply_number(code, LP_BPF_ADD, R3, (int32_t)offset);
	lp_bpf_set(code, R2, to.size);
	lp_bpf_set_address(code, R1, to);
	lp_bpf_call(code, BPF_FUNC_probe_read_kernel);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
	lp_bpf_load(code, R0, to);
}

static inline void read_task(struct lp_bpf_code *code, uint32_t offset, struct lp_bpf_place to,
			     struct lp_bpf_label failed)
{
	lp_bpf_call(code, BPF_FUNC_get_current_task);
	read_kernel(code, offset, to, failed);
}

static inline struct lp_bpf_place lower_half(struct lp_bpf_place slot)
{
	slot.size = sizeof(uint32_t);
	return slot;
}
