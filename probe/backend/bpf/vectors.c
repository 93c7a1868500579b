/* Which sites can read vector registers, and the step that makes them readable. */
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
	if (!lp_kernel_has(LP_KERNEL_VECTOR_REGISTERS))
		return "in an XMM register, which cannot be read here: see lineprobe doctor";
	return sees_other_vectors(target, site) ? "in an XMM register, at an AVX instruction that takes no probe"
						: NULL;
}

static bool decides_by_vectors(const struct lp_planned_site *site)
{
	for (size_t i = 0; i < site->carry_count; i++)
		if (lp_term_reads_vectors(site->carries[i].value))
			return true;
	return lp_term_reads_vectors(site->condition);
}

enum lp_vector_need lp_site_vector_need(const struct lp_planned_event *event, const struct lp_planned_site *site)
{
	if (decides_by_vectors(site))
		return LP_VECTORS_FOR_CONDITION;
	for (size_t i = 0; i < event->argument_names.count; i++)
		if (lp_term_reads_vectors(site->fetches[i].term))
			return LP_VECTORS_FOR_FETCHES;
	return LP_VECTORS_UNUSED;
}

void lp_emit_vectors(struct lp_generator *generator, const struct lp_vector_reader *reader)
{
	const struct lp_target *target = generator->target;

	generator->vectors = lp_bpf_slot(&generator->code, sizeof(uint64_t));
	lp_emit_vector_saving(reader, &generator->code,
			      lp_saved_register(target, CONTEXT, target->arch->program_counter), generator->vectors);
}
