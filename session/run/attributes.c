/* The perf attributes of each kind of event, and the size of the rings. */
#include "attach.h"

#include "internal/dwarf/arch.h"

#include <unistd.h>

enum {
	DEFAULT_FREQUENCY = 4000,
	SMALLEST_DEFAULT_RING = 512 << 10,
	MEMORY_PART_FOR_RINGS = 32,
};

/* A ring holds some tens of milliseconds of a thread that does nothing but hit. */
static const struct {
	unsigned int dump_size;
	size_t ring_size;
} stack_modes[] = {
	[LP_STACKS_NONE] = { 0, 8 << 20 },
	/* The dump is only on its way to the unwinder, so it can be deep. */
	[LP_STACKS_UNWOUND] = { 32 << 10, 128 << 20 },
	/* A little of the stack gives the direct caller, which frame pointers miss at an entry and in a leaf. */
	[LP_STACKS_FRAME_POINTER] = { 512, 16 << 20 },
	[LP_STACKS_DUMP] = { 8 << 10, 64 << 20 },
};

bool lp_session_follows_command(const struct lp_session *session)
{
	return !session->pids.count && !session->options.scope.system_wide;
}

static void add_scope(const struct lp_session *session, struct perf_event_attr *attr)
{
	attr->inherit = !session->options.scope.system_wide && !session->options.scope.no_children;
	attr->enable_on_exec = lp_session_follows_command(session);
}

/* A hit that is larger than its ring is always lost. */
static unsigned int dump_size(const struct lp_session_options *options)
{
	size_t wanted = options->stack_dump_size ?: stack_modes[options->stacks].dump_size;

	return options->ring_size ? LP_MIN(wanted, options->ring_size / 2) : wanted;
}

static void add_stacks(const struct lp_session_options *options, struct perf_event_attr *attr)
{
	const struct lp_arch *arch = lp_arch_host();

	if (options->stacks == LP_STACKS_NONE)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = options->stacks != LP_STACKS_FRAME_POINTER;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->sample_stack_user = dump_size(options);
	for (unsigned int i = 0; i < arch->register_count; i++)
		attr->sample_regs_user |= 1ULL << arch->registers[i].perf_bit;
}

static bool records_returns(const struct lp_session *session)
{
	return session->writes_capture &&
	       LP_ANY(event, &session->events,
		      lp_event_is_of_return(event) || (!event->plan && strstr(event->name, "__return")));
}

static bool may_bound_user_call(const struct lp_session_event *event)
{
	if (!event->plan)
		return event->is_of_probe;
	return event->plan->target->kind == LP_TARGET_FILE && event->plan->spec &&
	       (lp_event_is_of_return(event) || event->plan->spec->point.kind == LP_POINT_ENTRY);
}

/* With it, whoever reads the capture can tell which call a return belongs to. */
static void add_stack_pointer(struct perf_event_attr *attr)
{
	const struct lp_arch *arch = lp_arch_host();

	attr->sample_type |= PERF_SAMPLE_REGS_USER;
	attr->sample_regs_user |= 1ULL << arch->registers[arch->stack_pointer].perf_bit;
}

static void add_sampling(const struct lp_session_options *options, struct perf_event_attr *attr)
{
	attr->freq = !options->period;
	attr->sample_period = options->period ?: options->frequency ?: DEFAULT_FREQUENCY;
	/* A software event that records its period takes every occurrence, whatever period was asked for. */
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (options->data_addresses)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	if (options->weights)
		attr->sample_type |= PERF_SAMPLE_WEIGHT;
	if (options->branch_types)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = options->branch_types;
}

struct perf_event_attr lp_event_attributes(const struct lp_session *session, const struct lp_session_event *event)
{
	struct perf_event_attr attr = event->attr;

	add_scope(session, &attr);
	add_stacks(&session->options, &attr);
	if (!event->traced.name) {
		add_sampling(&session->options, &attr);
		return attr;
	}
	if (!event->is_helper && may_bound_user_call(event) && records_returns(session))
		add_stack_pointer(&attr);
	/* A probe's hits may depend on one another, so -c thins only other tracepoints. */
	attr.sample_period = event->is_of_probe ? 1 : session->options.period ?: 1;
	attr.sample_type |= PERF_SAMPLE_RAW | (attr.sample_period == 1 ? PERF_SAMPLE_PERIOD : 0);
	return attr;
}

struct perf_event_attr lp_side_band_attributes(const struct lp_session *session)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.exclude_kernel = true,
		.exclude_hv = true,
		.mmap = true,
		.mmap2 = true,
		.mmap_data = session->options.data_addresses,
		.build_id = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
	};

	add_scope(session, &attr);
	return attr;
}

struct lp_ring_size lp_session_ring_size(const struct lp_session *session)
{
	size_t budget = (size_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / MEMORY_PART_FOR_RINGS;
	size_t bytes = stack_modes[session->options.stacks].ring_size;

	if (session->options.ring_size)
		return (struct lp_ring_size){ .bytes = session->options.ring_size };
	while (bytes > SMALLEST_DEFAULT_RING && bytes * session->cpus.count > budget)
		bytes /= 2;
	return (struct lp_ring_size){ .bytes = bytes, .may_shrink = true };
}
