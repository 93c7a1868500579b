/*
 * The pool in which programs write their hits. A CPU cannot simply have one draft, since a uprobe's program may be
 * preempted. Nor can a draft be on the stack: the verifier would follow every outcome of every fetch apart.
 */
#include "programs.h"

enum {
	DRAFT_COUNT = 512,
	SCRAP = DRAFT_COUNT, /* the index of one more, shared by all who find no other */
	DRAFTS_PER_CPU = 8,  /* so that each CPU starts its search elsewhere */
	MAX_TRIES = 64,
};

/* It comes before the hit. */
struct draft_head {
	uint32_t takers, index;
	uint64_t start_time;
	uint64_t loop_context[LP_LOOP_CONTEXT_SIZE / sizeof(uint64_t)];
};

static const struct lp_bpf_place own_head = { DRAFT, .offset = -(int)sizeof(struct draft_head) };

#define OWN_HEAD(member) LP_BPF_MEMBER(own_head, struct draft_head, member)

struct lp_bpf_place lp_draft_index(void)
{
	return OWN_HEAD(index);
}

struct lp_bpf_place lp_draft_start_time(void)
{
	return OWN_HEAD(start_time);
}

struct lp_bpf_place lp_draft_loop_context(void)
{
	return OWN_HEAD(loop_context);
}

struct lp_error *lp_drafts_create(struct lp_programs *programs)
{
	LP_TRY(lp_bpf_map_create(&programs->drafts, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t),
				 sizeof(struct draft_head) + programs->hit_size, DRAFT_COUNT + 1));
	if (programs->ring)
		return NULL;
	return lp_bpf_map_create(&programs->handed_over, BPF_MAP_TYPE_HASH, sizeof(uint64_t), sizeof(uint32_t),
				 DRAFT_COUNT);
}

void lp_emit_draft_finding(const struct lp_programs *programs, struct lp_bpf_code *code, struct lp_bpf_place index,
			   struct lp_bpf_label absent)
{
	lp_bpf_look_up(code, &programs->drafts, index, absent);
	lp_bpf_set_address(code, DRAFT, (struct lp_bpf_place){ R0, .offset = sizeof(struct draft_head) });
}

/* A hit has the draft of which it finds itself the only taker. That needs no atomic exchange, which Linux 5.10 lacks.
 */
void lp_emit_draft_taking(const struct lp_programs *programs, struct lp_bpf_code *code)
{
	struct lp_bpf_label again = lp_bpf_label(code), impossible = lp_bpf_label(code), taken = lp_bpf_label(code);
	struct lp_bpf_place index = lp_bpf_slot(code, sizeof(uint32_t));
	enum lp_bpf_register tries = R8;

	lp_bpf_set(code, tries, 0);
	lp_bpf_here(code, again);
	lp_bpf_call(code, BPF_FUNC_get_smp_processor_id);
	lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R0, DRAFTS_PER_CPU);
	lp_bpf_apply(code, LP_BPF_ADD, R0, tries);
	lp_bpf_apply_number(code, LP_BPF_AND, R0, DRAFT_COUNT - 1);
	lp_bpf_store(code, index, R0);
	lp_emit_draft_finding(programs, code, index, impossible);
	lp_bpf_add_atomically(code, OWN_HEAD(takers), 1);
	lp_bpf_load(code, R1, OWN_HEAD(takers));
	lp_bpf_jump_if_number(code, R1, LP_BPF_EQUAL, 1, taken);
	lp_emit_draft_return(code);
	lp_bpf_apply_number(code, LP_BPF_ADD, tries, 1);
	lp_bpf_jump_if_number(code, tries, LP_BPF_BELOW, MAX_TRIES, again);
	lp_bpf_store_number(code, index, SCRAP);
	lp_emit_draft_finding(programs, code, index, impossible);
	lp_bpf_jump(code, taken);
	lp_bpf_here(code, impossible);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, taken);
	lp_bpf_copy(code, OWN_HEAD(index), index);
}

void lp_emit_jump_if_scrap(struct lp_bpf_code *code, struct lp_bpf_label label)
{
	lp_bpf_load(code, R0, OWN_HEAD(index));
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, SCRAP, label);
}

void lp_emit_draft_return(struct lp_bpf_code *code)
{
	lp_bpf_add_atomically(code, OWN_HEAD(takers), -1);
}

static struct lp_bpf_place task_key(struct lp_bpf_code *code)
{
	struct lp_bpf_place task = lp_bpf_slot(code, sizeof(uint64_t));

	lp_bpf_call(code, BPF_FUNC_get_current_task);
	lp_bpf_store(code, task, R0);
	return task;
}

void lp_emit_draft_receipt(const struct lp_programs *programs, struct lp_bpf_code *code, struct lp_bpf_label none)
{
	struct lp_bpf_place task = task_key(code), index = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_look_up(code, &programs->handed_over, task, none);
	lp_bpf_copy(code, index, (struct lp_bpf_place){ R0, 0, sizeof(uint32_t) });
	lp_bpf_call_on_map(code, BPF_FUNC_map_delete_elem, &programs->handed_over, task);
	lp_emit_draft_finding(programs, code, index, none);
}

void lp_emit_draft_handover(const struct lp_programs *programs, struct lp_bpf_code *code, struct lp_bpf_label failed)
{
	struct lp_bpf_label none_left = lp_bpf_label(code);
	enum lp_bpf_register own = R9;

	/* A hit between the attaching of the two programs leaves its draft behind. */
	lp_bpf_apply(code, LP_BPF_MOVE, own, DRAFT);
	lp_emit_draft_receipt(programs, code, none_left);
	lp_emit_draft_return(code);
	lp_bpf_here(code, none_left);
	lp_bpf_apply(code, LP_BPF_MOVE, DRAFT, own);
	lp_bpf_update(code, &programs->handed_over, task_key(code), OWN_HEAD(index));
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
}
