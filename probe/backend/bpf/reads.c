/* What a program can read, and by which helper. */
#include "programs.h"

#include "internal/dwarf/code.h"
#include "internal/probe/target.h"
#include "internal/tracefs/features.h"

enum { MAX_MOVE_BYTES = 256 };

/* A site may stand in for an instruction that takes no probe, on the other side of some that change these registers. */
static bool sees_other_vectors(struct lp_target *target, const struct lp_site *site)
{
	uint64_t address = LP_MIN(site->link_address, site->value_address);
	uint64_t end = LP_MAX(site->link_address, site->value_address);
	struct lp_instruction instruction;

	if (lp_site_kind_is_in_caller(site->kind))
		return false;
	for (; address < end; address += instruction.size)
		if (end - address > MAX_MOVE_BYTES || !target->code ||
		    !lp_code_decode(target->code, address, &instruction) || !instruction.is_inert)
			return true;
	return false;
}

const char *lp_bpf_why_no_vectors(struct lp_target *target, const struct lp_site *site)
{
	const char *why = !lp_kernel_has_on(lp_host_processor(), LP_KERNEL_VECTOR_REGISTERS)
				  ? "which cannot be read here: see lineprobe doctor"
			  : sees_other_vectors(target, site) ? "at an instruction that takes no probe"
							     : NULL;

	return why ? lp_arena_format(&target->arena, "in an %s register, %s", target->arch->vector_register_name, why)
		   : NULL;
}

bool lp_bpf_waits_for_pages(const struct lp_target *target)
{
	return target->kind == LP_TARGET_FILE && lp_kernel_has(LP_KERNEL_SLEEPABLE_BPF);
}

/* Calls one helper or the other, by whether the address in R3 is a process's or, for a kprobe, the kernel's. */
static void call_by_address_space(struct lp_generator *generator, enum bpf_func_id of_user, enum bpf_func_id of_kernel)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label in_kernel = lp_bpf_label(code), done = lp_bpf_label(code);

	if (generator->target->kind == LP_TARGET_FILE) {
		lp_bpf_call(code, of_user);
		return;
	}
	lp_bpf_jump_if_number(code, R3, LP_BPF_LESS, 0, in_kernel);
	lp_bpf_call(code, of_user);
	lp_bpf_jump(code, done);
	lp_bpf_here(code, in_kernel);
	lp_bpf_call(code, of_kernel);
	lp_bpf_here(code, done);
}

void lp_emit_read(struct lp_generator *generator)
{
	call_by_address_space(generator,
			      lp_bpf_waits_for_pages(generator->target) ? BPF_FUNC_copy_from_user
									: BPF_FUNC_probe_read_user,
			      BPF_FUNC_probe_read_kernel);
}

void lp_emit_string_read(struct lp_generator *generator)
{
	struct lp_bpf_label done = lp_bpf_label(&generator->code);

	call_by_address_space(generator, BPF_FUNC_probe_read_user_str, BPF_FUNC_probe_read_kernel_str);
	/* Older kernels do not count the NUL of a process's empty string. */
	lp_bpf_jump_if_number(&generator->code, R0, LP_BPF_NOT_EQUAL, 0, done);
	lp_bpf_set(&generator->code, R0, 1);
	lp_bpf_here(&generator->code, done);
}
