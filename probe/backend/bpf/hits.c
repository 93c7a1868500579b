/*
 * The program that records hits: it finds the site, decides its condition, writes a draft and sends that.
 *
 * The way out is the BPF ring. But only perf can add a stack to a sample, and a program that may wait for a page is not
 * allowed to call it. Then a second program, which runs next on the same hit, sends the draft.
 */
#include "programs.h"

#include "internal/tracefs/features.h"

#include <errno.h>

enum { MAX_CARRIED = 1 << 16 }; /* words, of which the oldest make way */

/* Where the code of a site goes on. */
struct ending {
	struct lp_bpf_label omit[LP_OMISSION_COUNT], send, done;
};

struct hit_writer {
	struct lp_generator generator;
	const struct lp_installation *installation;
	const struct lp_programs *programs;
	struct lp_bpf_place event; /* the index of the hit's event */
	struct ending last;	   /* which all share that are the last on their instruction */
};

static void hit_writer_release(struct hit_writer *writer)
{
	lp_generator_release(&writer->generator);
}
LP_DEFINE_SCOPED_VALUE(hit_writer)

static unsigned int draft_size(const struct lp_payload *payload)
{
	return (sizeof(struct lp_bpf_hit) + lp_payload_most_size(payload) + 7) & ~7U;
}

static void emit_event(struct hit_writer *writer, size_t event_index)
{
	struct lp_bpf_code *code = &writer->generator.code;
	const struct lp_recorded_event *recorded = writer->installation->events.items[event_index].recorded;

	lp_bpf_set(code, R0,
		   writer->programs->ring ? recorded->ids.items[0] : event_index * writer->programs->cpu_limit);
	lp_bpf_store(code, HIT(id), R0);
	lp_bpf_store_number(code, HIT(has_stack_pointer), recorded->attr.sample_regs_user != 0);
}

static uint32_t plan_number(const struct lp_installation *installation, size_t event_index)
{
	const struct lp_installed_event *events = installation->events.items;

	while (event_index && events[event_index - 1].plan == events[event_index].plan)
		event_index--;
	return event_index;
}

static struct lp_error *emit_site(struct hit_writer *writer, const struct lp_keyed_site *site,
				  const struct ending *ending)
{
	struct lp_generator *generator = &writer->generator;
	struct lp_bpf_code *code = &generator->code;
	const struct lp_planned_site *planned = site->planned;
	const struct lp_payload *payload = &writer->programs->payloads[site->event_index];
	const struct lp_planned_event *event = writer->installation->events.items[site->event_index].planned;
	enum lp_vector_need need = lp_site_vector_need(event, planned);
	unsigned int stack_size = code->stack_size;

	generator->site = planned->site;
	generator->plan_number = plan_number(writer->installation, site->event_index);
	if (planned->site->flags) {
		lp_bpf_set(code, R0, planned->site->flags);
		lp_emit_flags_test(generator);
		lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, ending->done);
	}
	lp_bpf_store_number(code, writer->event, (int32_t)site->event_index);
	generator->machine.kept_count = 0;
	if (lp_site_may_switch_for_thread(generator->target, event, planned))
		LP_TRY(lp_emit_thread_pointer_refresh(generator));
	if (planned->gate.role)
		LP_TRY(lp_emit_gate(generator, &planned->gate, ending->omit[LP_OMITTED_REJECTED],
				    ending->omit[LP_OMITTED_LOST]));
	lp_keep_searches(generator, planned->condition);
	for (size_t i = 0; i < payload->count; i++)
		lp_keep_searches(generator, planned->fetches[i].term);
	if (need == LP_VECTORS_FOR_CONDITION)
		lp_emit_vectors(generator);
	for (size_t i = 0; i < planned->carry_count; i++)
		LP_TRY(lp_emit_carry(generator, &planned->carries[i]));
	if (planned->condition) {
		LP_TRY(lp_emit_term(generator, planned->condition, ending->omit[LP_OMITTED_UNDECIDED]));
		lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, ending->omit[LP_OMITTED_REJECTED]);
	}
	if (need == LP_VECTORS_FOR_FETCHES)
		lp_emit_vectors(generator);
	emit_event(writer, site->event_index);
	LP_TRY(lp_emit_payload(generator, payload, planned));
	lp_bpf_jump(code, ending->send);
	code->stack_size = stack_size;
	return NULL;
}

/* What the hits of all sites have is written here, once: the verifier's time grows with the program. */
static struct lp_error *emit_origin(struct lp_generator *generator)
{
	struct lp_bpf_code *code = &generator->code;
	const struct lp_target *target = generator->target;

	lp_bpf_call(code, BPF_FUNC_get_current_pid_tgid);
	lp_bpf_store(code, HIT(task), R0);
	lp_bpf_copy(code, HIT(runtime_ip), lp_saved_register(target, target->arch->program_counter));
	lp_bpf_copy(code, HIT(stack_pointer), lp_saved_register(target, target->arch->stack_pointer));
	lp_bpf_store_number(code, HIT(cpu_mode),
			    target->kind == LP_TARGET_FILE ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL);
	lp_bpf_call(code, BPF_FUNC_get_smp_processor_id);
	lp_bpf_store(code, HIT(cpu), R0);
	lp_bpf_call(code, BPF_FUNC_ktime_get_ns);
	lp_bpf_store(code, HIT(time), R0);
	return lp_emit_common_fields(generator);
}

static void load_payload_size(const struct lp_programs *programs, struct lp_bpf_code *code, enum lp_bpf_register to,
			      struct lp_bpf_label impossible)
{
	lp_bpf_load(code, to, HIT(payload_size));
	lp_bpf_jump_if_number(code, to, LP_BPF_ABOVE, (int32_t)(programs->hit_size - sizeof(struct lp_bpf_hit)),
			      impossible);
}

/* A walk through a container, or a wait for a page, can take a hundred times as long as the trap. */
static void start_clock(const struct lp_programs *programs, struct lp_bpf_code *code)
{
	if (!programs->spent.fd)
		return;
	lp_bpf_call(code, BPF_FUNC_ktime_get_ns);
	lp_bpf_store(code, lp_draft_start_time(), R0);
}

static void stop_clock(const struct lp_programs *programs, struct lp_bpf_code *code)
{
	if (!programs->spent.fd)
		return;
	struct lp_bpf_label done = lp_bpf_label(code);
	struct lp_bpf_place key = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_load(code, R8, lp_draft_start_time());
	lp_bpf_call(code, BPF_FUNC_ktime_get_ns);
	lp_bpf_apply(code, LP_BPF_SUBTRACT, R0, R8);
	lp_bpf_apply(code, LP_BPF_MOVE, R8, R0);
	lp_bpf_store_number(code, key, 0);
	lp_bpf_look_up(code, &programs->spent, key, done);
	lp_bpf_add_register_atomically(code, (struct lp_bpf_place){ R0, 0, sizeof(uint64_t) }, R8);
	lp_bpf_here(code, done);
}

static struct lp_error *emit_sending(struct hit_writer *writer, const struct ending *ending)
{
	const struct lp_programs *programs = writer->programs;
	struct lp_bpf_code *code = &writer->generator.code;
	struct lp_bpf_label lost = ending->omit[LP_OMITTED_LOST];

	lp_bpf_here(code, ending->send);
	lp_emit_jump_if_scrap(code, lost);
	LP_TRY(emit_origin(&writer->generator));
	if (programs->ring) {
		load_payload_size(programs, code, R8, lost);
		lp_bpf_ring_emit_output(programs->ring, code, DRAFT, R8);
		lp_bpf_jump_if_number(code, R8, LP_BPF_NOT_EQUAL, 0, lost);
		lp_bpf_jump(code, ending->done);
	} else {
		stop_clock(programs, code);
		lp_emit_draft_handover(programs, code, lost);
		lp_bpf_return(code, 0);
	}
	return NULL;
}

static struct ending new_ending(struct lp_bpf_code *code)
{
	struct ending ending = { .send = lp_bpf_label(code) };

	ending.done = lp_bpf_label(code);
	for (enum lp_omission why = 0; why < LP_OMISSION_COUNT; why++)
		ending.omit[why] = lp_bpf_label(code);
	return ending;
}

/* The code after it still has the draft. */
static struct lp_error *emit_ending(struct hit_writer *writer, const struct ending *ending)
{
	struct lp_bpf_code *code = &writer->generator.code;
	unsigned int stack_size = code->stack_size;

	LP_TRY(emit_sending(writer, ending));
	for (enum lp_omission why = 0; why < LP_OMISSION_COUNT; why++) {
		lp_bpf_here(code, ending->omit[why]);
		lp_bpf_load(code, R0, writer->event);
		lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R0, LP_OMISSION_COUNT);
		lp_bpf_apply_number(code, LP_BPF_ADD, R0, why);
		lp_bpf_store(code, writer->event, R0);
		lp_bpf_count(code, &writer->programs->omitted, writer->event);
		lp_bpf_jump(code, ending->done);
	}
	lp_bpf_here(code, ending->done);
	code->stack_size = stack_size;
	return NULL;
}

static struct lp_error *emit_instruction(struct hit_writer *writer, const struct lp_keyed_site *sites, size_t count)
{
	for (; count > 1; sites++, count--) {
		struct ending ending = new_ending(&writer->generator.code);

		LP_TRY(emit_site(writer, sites, &ending) ?: emit_ending(writer, &ending));
	}
	return emit_site(writer, sites, &writer->last);
}

/* A hit goes to the highest key that is not above its own, in R0, which allows for a kprobe that the kernel moved. */
static struct lp_error *emit_search(struct hit_writer *writer, const struct lp_keyed_site *sites, size_t count)
{
	struct lp_bpf_code *code = &writer->generator.code;
	struct lp_bpf_label lower = lp_bpf_label(code);
	size_t half = count / 2;

	if (sites[0].key == sites[count - 1].key)
		return emit_instruction(writer, sites, count);
	while (sites[half].key == sites[0].key)
		half++;
	while (sites[half].key == sites[half - 1].key)
		half--;
	lp_bpf_set(code, R1, sites[half].key);
	lp_bpf_jump_if(code, R0, LP_BPF_BELOW, R1, lower);
	LP_TRY(emit_search(writer, sites + half, count - half));
	lp_bpf_here(code, lower);
	return emit_search(writer, sites, half);
}

/* After perf_event_output(), on a kernel that does not count what found no room. */
static void count_loss(const struct lp_programs *programs, struct lp_bpf_code *code)
{
	struct lp_bpf_label done = lp_bpf_label(code);
	struct lp_bpf_place key = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, -ENOSPC, done);
	lp_bpf_load(code, R0, HIT(id));
	lp_bpf_apply_number(code, LP_BPF_DIVIDE, R0, (int32_t)programs->cpu_limit);
	lp_bpf_apply_number(code, LP_BPF_MULTIPLY, R0, LP_OMISSION_COUNT);
	lp_bpf_apply_number(code, LP_BPF_ADD, R0, LP_OMITTED_LOST);
	lp_bpf_store(code, key, R0);
	lp_bpf_count(code, &programs->omitted, key);
	lp_bpf_here(code, done);
}

static struct lp_error *load_sender(const struct lp_programs *programs, int *fd)
{
	LP_SCOPED(lp_bpf_code) code = { 0 };
	struct lp_bpf_label done = lp_bpf_label(&code);

	lp_emit_start(&code);
	lp_emit_draft_receipt(programs, &code, done);
	lp_bpf_call(&code, BPF_FUNC_get_smp_processor_id);
	lp_bpf_load(&code, R3, HIT(id));
	lp_bpf_apply(&code, LP_BPF_ADD, R3, R0);
	load_payload_size(programs, &code, R5, done);
	lp_bpf_apply(&code, LP_BPF_MOVE, R1, CONTEXT);
	lp_bpf_set_map(&code, R2, &programs->outputs);
	lp_bpf_set_address(&code, R4, (struct lp_bpf_place){ DRAFT, .offset = sizeof(struct lp_bpf_hit) });
	lp_bpf_call(&code, BPF_FUNC_perf_event_output);
	if (!lp_kernel_has(LP_KERNEL_LOST_COUNTS))
		count_loss(programs, &code);
	lp_emit_draft_return(&code);
	lp_bpf_here(&code, done);
	lp_bpf_return(&code, 0);
	return lp_bpf_load_program(&code, LP_BPF_ON_PROBE, fd);
}

struct lp_error *lp_hit_program_load(const struct lp_installation *installation, struct lp_program *program,
				     const struct lp_audience *audience)
{
	struct lp_programs *programs = installation->programs;
	LP_SCOPED(hit_writer) writer = { { .site = program->sites.items->planned->site, .programs = programs },
					 installation,
					 .programs = programs };
	struct lp_bpf_code *code = &writer.generator.code;

	writer.event = lp_bpf_slot(code, sizeof(uint32_t));
	writer.last = new_ending(code);
	LP_SORT_BY(site, &program->sites, site->key); /* those with one key stay in their order of firing */

	unsigned int stack_size = code->stack_size;

	lp_generator_start(&writer.generator, installation->target);
	lp_audience_admit(audience, code);
	lp_emit_draft_taking(programs, code);
	start_clock(programs, code);
	code->stack_size = stack_size;
	if (program->keys.values.count > 1)
		LP_TRY(lp_emit_hit_key(&writer.generator));
	code->stack_size = stack_size;
	LP_TRY(emit_search(&writer, program->sites.items, program->sites.count));
	LP_TRY(emit_ending(&writer, &writer.last));
	stop_clock(programs, code);
	lp_emit_draft_return(code);
	lp_bpf_return(code, 0);
	LP_TRY(lp_generator_load(&writer.generator, &program->fds[0]));
	return programs->ring ? NULL : load_sender(programs, &program->fds[1]);
}

static struct lp_error *create_outputs(struct lp_installation *installation, const struct lp_cpus *cpus)
{
	struct lp_programs *programs = installation->programs;

	LP_EACH(cpu, cpus)
		programs->cpu_limit = LP_MAX(programs->cpu_limit, (uint32_t)*cpu + 1);
	LP_TRY(lp_bpf_map_create(&programs->outputs, BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(uint32_t), sizeof(int),
				 installation->events.count * programs->cpu_limit));
	for (size_t event = 0; event < installation->events.count; event++)
		for (size_t i = 0; i < cpus->count; i++)
			LP_TRY(lp_bpf_map_set(&programs->outputs,
					      &(uint32_t){ event * programs->cpu_limit + cpus->items[i] },
					      &installation->events.items[event].recorded->fds.items[i]));
	return NULL;
}

struct lp_error *lp_hit_maps_create(struct lp_installation *installation, const struct lp_backend_host *host)
{
	struct lp_programs *programs = installation->programs;
	bool carries = false, has_gates = false;

	for (size_t i = 0; i < installation->events.count; i++) {
		programs->hit_size = LP_MAX(programs->hit_size, draft_size(&programs->payloads[i]));
		LP_EACH(site, &installation->events.items[i].planned->sites) {
			carries |= site->carry_count > 0;
			has_gates |= site->gate.role != LP_GATE_NONE;
		}
	}
	LP_TRY(lp_drafts_create(programs));
	if (has_gates)
		LP_TRY(lp_gates_create(programs));
	if (carries)
		LP_TRY(lp_bpf_map_create(&programs->carried, BPF_MAP_TYPE_LRU_HASH, sizeof(struct lp_carried_key),
					 sizeof(uint64_t), MAX_CARRIED));
	if (!programs->ring)
		LP_TRY(create_outputs(installation, host->cpus));
	if (host->times_programs)
		LP_TRY(lp_bpf_map_create(&programs->spent, BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t),
					 sizeof(uint64_t), 1));
	return lp_bpf_map_create(&programs->omitted, BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t), sizeof(uint64_t),
				 installation->events.count * LP_OMISSION_COUNT);
}

void lp_hit_omissions_read(struct lp_installation *installation)
{
	uint32_t key = 0;

	LP_EACH(event, &installation->events) {
		uint64_t counts[LP_OMISSION_COUNT];

		for (size_t why = 0; why < LP_OMISSION_COUNT; why++, key++)
			counts[why] = lp_bpf_map_total(&installation->programs->omitted, &key);
		event->recorded->lost += counts[LP_OMITTED_LOST];
		event->rejected = counts[LP_OMITTED_REJECTED];
		event->undecided = counts[LP_OMITTED_UNDECIDED];
	}
}
