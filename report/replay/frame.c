/* Finds a hit's stack pointer, in a field or among its sample's registers. */
#include "frame.h"

#include "worker.h"

#include "internal/dwarf/arch.h"
#include "internal/dwarf/catalog.h"

enum lp_frame_source lp_frame_source_of(const struct lp_event *from, const struct lp_event *to)
{
	if (lp_event_has_field(from, LP_SPAN_FRAME_FIELD) && lp_event_has_field(to, LP_SPAN_FRAME_FIELD))
		return LP_FRAMES_IN_FIELD;
	if (from->probe && to->probe && from->sample_type & to->sample_type & PERF_SAMPLE_REGS_USER &&
	    lp_events_are_one_call(from, to))
		return LP_FRAMES_IN_REGISTERS;
	return LP_FRAMES_UNKNOWN;
}

static uint64_t from_field(struct lp_hit *hit)
{
	const struct lp_value *value = lp_hit_field(hit, LP_SPAN_FRAME_FIELD);

	return value && value->kind != LP_VALUE_UNAVAILABLE ? value->unsigned_number : 0;
}

/* In the kernel, they are those of the system call. */
static uint64_t from_registers(struct lp_hit *hit)
{
	const struct lp_worker *worker = lp_worker_of(hit);
	const struct lp_arch *arch = worker->delivery->input->arch;
	const struct lp_sample *sample = &worker->sample;

	if (!arch || !sample->registers.count || hit->cpu_mode != PERF_RECORD_MISC_USER)
		return 0;
	uint64_t bit = 1ULL << arch->registers[arch->stack_pointer].perf_bit;

	return sample->register_mask & bit
		       ? lp_word(sample->registers, __builtin_popcountll(sample->register_mask & (bit - 1)))
		       : 0;
}

/* Its stacks move. */
static bool is_go(const struct lp_catalog_site *site)
{
	const char *file = site->frames.count ? site->frames.items[0].file : NULL;

	return file && strcmp(strrchr(file, '.') ?: "", ".go") == 0;
}

uint64_t lp_hit_frame(struct lp_hit *hit, enum lp_frame_source source)
{
	if (source == LP_FRAMES_UNKNOWN || !hit->site || is_go(hit->site))
		return 0;
	uint64_t stack_pointer = source == LP_FRAMES_IN_FIELD ? from_field(hit) : from_registers(hit);

	/* A return probe fires once the return address is popped. */
	return stack_pointer ? stack_pointer - (hit->site->kind == LP_SITE_RETURN) : 0;
}
