/* The start and the end of a generated program, and trials that throw theirs away. */
#include "programs.h"

/*
 * From Linux 6.13 the kernel gives a program one stack for each CPU, which another thread overwrites while a uprobe's
 * program sleeps or is preempted. One that has a tail call keeps its thread's stack, even if the call is never made.
 */
void lp_emit_start(struct lp_bpf_code *code)
{
	struct lp_bpf_label start = lp_bpf_label(code);

	lp_bpf_apply(code, LP_BPF_MOVE, CONTEXT, R1);
	lp_bpf_set(code, R0, 0);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, start);
	lp_bpf_call(code, BPF_FUNC_tail_call);
	lp_bpf_here(code, start);
}

void lp_generator_start(struct lp_generator *generator, struct lp_target *target)
{
	generator->target = generator->placement.target = target;
	generator->code.is_for_links = generator->programs && generator->programs->uses_links;
	lp_emit_start(&generator->code);
}

struct lp_error *lp_generator_load(struct lp_generator *generator, int *fd)
{
	bool sleeps = lp_bpf_waits_for_pages(generator->target);

	LP_TRY(lp_finish_string_matches(generator));
	LP_TRY(lp_finish_walks(generator));
	return lp_bpf_load_program(&generator->code, sleeps ? LP_BPF_ON_UPROBE_SLEEPING : LP_BPF_ON_PROBE, fd);
}

void lp_generator_release(struct lp_generator *generator)
{
	lp_bpf_code_release(&generator->code);
	lp_bpf_map_release(&generator->transitions);
	lp_walk_machine_release(&generator->machine);
	LP_RELEASE(&generator->patterns);
	LP_RELEASE(&generator->automaton);
	lp_arena_release(&generator->arena);
}

struct lp_error *lp_bpf_try_term(struct lp_target *target, const struct lp_site *site, const struct lp_term *term,
				 size_t *instruction_count)
{
	enum { SLOTS_OF_THE_REST = 96 + LP_MAX_KEPT_SEARCHES * sizeof(uint64_t) };
	enum { WALK_INSTRUCTIONS = 400 }; /* the verifier goes through the machine again for each */
	LP_SCOPED(lp_generator) generator = { .site = site, .code.stack_size = SLOTS_OF_THE_REST };

	lp_generator_start(&generator, target);
	if (!lp_term_is_comm(term))
		LP_TRY(lp_emit_term(&generator, term, lp_bpf_label(&generator.code)));
	*instruction_count = generator.code.instructions.count + generator.machine.walk_count * WALK_INSTRUCTIONS;
	if (generator.code.is_too_large || *instruction_count > LP_MAX_PROGRAM_SIZE / 2)
		return lp_error_new(LP_LIMIT, "the BPF program would be too large");
	return NULL;
}
