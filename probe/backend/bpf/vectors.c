/* The registers that a program gets only by having the thread switched out: the vectors, and arm64's thread pointer. */
#include "programs.h"

#include "internal/dwarf/code.h"
#include "internal/probe/target.h"
#include "internal/tracefs/features.h"

static enum lp_vector_need need_of(const struct lp_planned_event *event, const struct lp_planned_site *site,
				   enum lp_term_kind kind)
{
	for (size_t i = 0; i < site->carry_count; i++)
		if (lp_term_has(site->carries[i].value, kind))
			return LP_VECTORS_FOR_CONDITION;
	if (lp_term_has(site->condition, kind))
		return LP_VECTORS_FOR_CONDITION;
	for (size_t i = 0; i < event->argument_names.count; i++)
		if (lp_term_has(site->fetches[i].term, kind))
			return LP_VECTORS_FOR_FETCHES;
	return LP_VECTORS_UNUSED;
}

enum lp_vector_need lp_site_vector_need(const struct lp_planned_event *event, const struct lp_planned_site *site)
{
	return need_of(event, site, LP_TERM_VECTOR);
}

bool lp_site_may_switch_for_thread(const struct lp_target *target, const struct lp_planned_event *event,
				   const struct lp_planned_site *site)
{
	return target->arch->copies_thread_pointer_late && target->kind == LP_TARGET_FILE &&
	       need_of(event, site, LP_TERM_THREAD_POINTER) &&
	       lp_kernel_has_on(lp_host_processor(), LP_KERNEL_VECTOR_REGISTERS);
}

struct lp_error *lp_emit_thread_pointer_refresh(struct lp_generator *generator)
{
	const struct lp_target *target = generator->target;
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label stale = lp_bpf_label(code), done = lp_bpf_label(code);
	unsigned int stack_size = code->stack_size;

	LP_TRY(lp_emit_term(generator, &(struct lp_term){ .kind = LP_TERM_THREAD_POINTER }, stale));
	lp_bpf_jump(code, done);
	lp_bpf_here(code, stale);
	lp_emit_switch(generator->programs->vectors, code, lp_saved_register(target, target->arch->program_counter),
		       done);
	lp_bpf_here(code, done);
	code->stack_size = stack_size;
	return NULL;
}

void lp_emit_vectors(struct lp_generator *generator)
{
	const struct lp_target *target = generator->target;

	generator->vectors = lp_bpf_slot(&generator->code, sizeof(uint64_t));
	lp_emit_vector_saving(generator->programs->vectors, &generator->code,
			      lp_saved_register(target, target->arch->program_counter), generator->vectors);
}
