/*
 * Loops that are too long for the verifier to go round. bpf_loop() runs them, or else two global functions do, each of
 * which calls the next up to ROUNDS times. Those take only numbers, so the context waits in the hit's draft.
 */
#include "programs.h"

#include "internal/tracefs/features.h"

enum { ROUNDS = 1024 }; /* their square is more than any loop asks for */

bool lp_loop_context_holds_pointers(void)
{
	return lp_kernel_has(LP_KERNEL_BPF_LOOP);
}

static void copy_words(struct lp_bpf_code *code, struct lp_bpf_place to, struct lp_bpf_place from, unsigned int size)
{
	for (unsigned int done = 0; done < size; done += sizeof(uint64_t)) {
		lp_bpf_copy(code, (struct lp_bpf_place){ to.base, to.offset + done, sizeof(uint64_t) },
			    (struct lp_bpf_place){ from.base, from.offset + done, sizeof(uint64_t) });
	}
}

void lp_emit_loop(struct lp_generator *generator, struct lp_loop *loop, uint32_t most_steps,
		  struct lp_bpf_place context, struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;

	if (!loop->is_used)
		*loop = (struct lp_loop){ true, lp_bpf_label(code), lp_bpf_label(code) };
	if (lp_kernel_has(LP_KERNEL_BPF_LOOP)) {
		lp_bpf_set(code, R1, most_steps);
		lp_bpf_set_callback(code, R2, loop->step);
		lp_bpf_set_address(code, R3, context);
		lp_bpf_set(code, R4, 0);
		lp_bpf_call(code, BPF_FUNC_loop);
		return;
	}
	lp_emit_jump_if_scrap(code, failed);
	copy_words(code, lp_draft_loop_context(), context, context.size);
	lp_bpf_set(code, R1, 0);
	lp_bpf_load(code, R2, lp_draft_index());
	lp_bpf_set(code, R3, most_steps);
	lp_bpf_call_function(code, loop->rounds);
	copy_words(code, context, lp_draft_loop_context(), context.size);
}

/* It takes the number of its first step, the draft's index and the most steps, as the function that it calls does. */
static void emit_rounds(struct lp_bpf_code *code, struct lp_bpf_label next, int32_t steps_per_call)
{
	const enum lp_bpf_register number = R6, draft = R7, most_steps = R8, round = R9;
	struct lp_bpf_label again = lp_bpf_label(code), is_within = lp_bpf_label(code), goes_on = lp_bpf_label(code);

	lp_bpf_apply(code, LP_BPF_MOVE, number, R1);
	lp_bpf_apply(code, LP_BPF_MOVE, draft, R2);
	lp_bpf_apply(code, LP_BPF_MOVE, most_steps, R3);
	lp_bpf_set(code, round, 0);
	lp_bpf_here(code, again);
	/* The verifier keeps a state for each jump that it puts off, so the ways out are those that do not jump. */
	lp_bpf_jump_if(code, number, LP_BPF_BELOW, most_steps, is_within);
	lp_bpf_return(code, 1);
	lp_bpf_here(code, is_within);
	lp_bpf_apply(code, LP_BPF_MOVE, R1, number);
	lp_bpf_apply(code, LP_BPF_MOVE, R2, draft);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, most_steps);
	lp_bpf_call_function(code, next);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, goes_on);
	lp_bpf_return(code, 1);
	lp_bpf_here(code, goes_on);
	lp_bpf_apply_number(code, LP_BPF_ADD, number, steps_per_call);
	lp_bpf_apply_number(code, LP_BPF_ADD, round, 1);
	lp_bpf_jump_if_number(code, round, LP_BPF_BELOW, ROUNDS, again);
	lp_bpf_return(code, 0);
}

bool lp_begin_step(struct lp_generator *generator, const struct lp_loop *loop)
{
	struct lp_bpf_code *code = &generator->code;

	if (!loop->is_used)
		return false;
	if (!lp_bpf_begin_callback(code, loop->rounds))
		return lp_bpf_begin_callback(code, loop->step);

	struct lp_bpf_label inner = lp_bpf_label(code), impossible = lp_bpf_label(code), found = lp_bpf_label(code);

	emit_rounds(code, inner, ROUNDS);
	lp_bpf_begin_callback(code, inner);
	emit_rounds(code, loop->step, 1);
	lp_bpf_begin_callback(code, loop->step);

	struct lp_bpf_place index = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_apply(code, LP_BPF_MOVE, R6, R1);
	lp_bpf_store(code, index, R2);
	lp_emit_draft_finding(generator->programs, code, index, impossible);
	lp_bpf_jump(code, found);
	lp_bpf_here(code, impossible);
	lp_bpf_return(code, 1);
	lp_bpf_here(code, found);
	lp_bpf_apply(code, LP_BPF_MOVE, R1, R6);
	lp_bpf_set_address(code, R2, lp_draft_loop_context());
	code->stack_size = 0;
	return true;
}
