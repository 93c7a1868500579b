/*
 * Whole hits written by BPF, byte for byte as tracefs would lay them out. It takes two programs: one that may wait for
 * a page is not allowed to write to a ring. The builder leaves the payload in a draft of the task's own, since it may
 * be preempted, and the sender, which runs next on the same hit, passes that on.
 */
#include "generator.h"

#include "internal/probe/bpf.h"

#include <event-parse.h>

#define DRAFT R7
#define SIZE R8 /* of the payload so far */
#define SOURCE R9

enum {
	PAGE = 4096,
	LONGEST_STRING = 4096 + 2,	  /* with its NUL, and one more byte that shows it to go on */
	STRING_ROOM = 3 * LONGEST_STRING, /* which the strings of a hit share, first come first served */
	SHORTEST_STRING = 128,		  /* the room of each once that is gone */
	COMM_SIZE = 16,
	PAYLOAD_START = 8, /* a draft starts with its payload's size */
	MAX_DRAFTS = 512,  /* tasks that may be between the two programs at once */
};

struct lp_bpf_output {
	struct lp_bpf_map drafts, blank_draft, rings, omitted;
};

struct builder {
	struct lp_generator generator; /* first, so that a site writer can find the rest */
	const struct lp_planned_event *event;
	const struct lp_bpf_output *output;
	struct tep_handle *tep;
	struct tep_event *format;
	unsigned int fixed_size;
	unsigned int most_size; /* of the payload so far, in the code that is being written */
};

static void builder_release(struct builder *builder)
{
	lp_generator_release(&builder->generator);
	tep_free(builder->tep);
}
LP_DEFINE_SCOPED_VALUE(builder)

static const struct lp_bpf_place draft_size = { DRAFT, 0, sizeof(uint64_t) };

/* Of size 0 if the event has no such field. */
static struct lp_bpf_place field(const struct builder *builder, const char *name)
{
	const struct tep_format_field *found = tep_find_any_field(builder->format, name);

	return (struct lp_bpf_place){ DRAFT, found ? PAYLOAD_START + found->offset : 0, found ? found->size : 0 };
}

static struct lp_bpf_place task_key(struct lp_bpf_code *code)
{
	struct lp_bpf_place task = lp_bpf_slot(code, sizeof(uint64_t));

	lp_bpf_call(code, BPF_FUNC_get_current_task);
	lp_bpf_store(code, task, R0);
	return task;
}

static void emit_omission(struct builder *builder, enum lp_bpf_omission why)
{
	struct lp_bpf_code *code = &builder->generator.code;
	struct lp_bpf_place key = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_store_number(code, key, why);
	lp_bpf_count(code, &builder->output->omitted, key);
	lp_bpf_return(code, 0);
}

static struct lp_error *emit_condition(struct builder *builder, const struct lp_term *condition)
{
	struct lp_bpf_code *code = &builder->generator.code;
	struct lp_bpf_label holds = lp_bpf_label(code), failed = lp_bpf_label(code);

	LP_TRY(lp_emit_term(&builder->generator, condition, failed));
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, holds);
	emit_omission(builder, LP_BPF_REJECTED);
	lp_bpf_here(code, failed);
	emit_omission(builder, LP_BPF_UNDECIDED);
	lp_bpf_here(code, holds);
	return NULL;
}

static void emit_new_draft(struct builder *builder)
{
	struct lp_bpf_code *code = &builder->generator.code;
	struct lp_bpf_label no_room = lp_bpf_label(code), done = lp_bpf_label(code);
	struct lp_bpf_place task = task_key(code), zero = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_store_number(code, zero, 0);
	lp_bpf_look_up(code, &builder->output->blank_draft, zero, no_room);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, R0);
	lp_bpf_set(code, R4, BPF_ANY);
	lp_bpf_call_on_map(code, BPF_FUNC_map_update_elem, &builder->output->drafts, task);
	lp_bpf_look_up(code, &builder->output->drafts, task, no_room);
	lp_bpf_apply(code, LP_BPF_MOVE, DRAFT, R0);
	lp_bpf_store_number(code, draft_size, builder->fixed_size);
	lp_bpf_jump(code, done);
	lp_bpf_here(code, no_room);
	emit_omission(builder, LP_BPF_MISSED);
	lp_bpf_here(code, done);
}

static struct lp_error *emit_common_fields(struct builder *builder)
{
	struct lp_generator *generator = &builder->generator;
	struct lp_bpf_code *code = &generator->code;
	const struct lp_target *target = generator->target;

	lp_bpf_store_number(code, field(builder, "common_type"), builder->format->id);
	lp_bpf_call(code, BPF_FUNC_get_current_pid_tgid);
	lp_bpf_store(code, field(builder, "common_pid"), R0);
	LP_TRY(lp_emit_site_address(generator));
	lp_bpf_store(code, field(builder, generator->site->kind == LP_SITE_RETURN ? "__probe_func" : "__probe_ip"), R0);
	if (generator->site->kind == LP_SITE_RETURN) {
		lp_bpf_load(code, R0, lp_saved_register(target, CONTEXT, target->arch->program_counter));
		lp_bpf_store(code, field(builder, "__probe_ret_ip"), R0);
	}
	return NULL;
}

/* The bytes from SOURCE to the end of its page. */
static void set_rest_of_page(struct lp_bpf_code *code, enum lp_bpf_register to)
{
	lp_bpf_apply(code, LP_BPF_MOVE, to, SOURCE);
	lp_bpf_apply_number(code, LP_BPF_XOR, to, -1);
	lp_bpf_apply_number(code, LP_BPF_AND, to, PAGE - 1);
	lp_bpf_apply_number(code, LP_BPF_ADD, to, 1);
}

/* A block may run on into a page that is not there. What comes before that page is kept. R0 is its size. */
static void emit_block(struct lp_generator *generator, struct lp_bpf_place place, struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_label in_part = lp_bpf_label(code), done = lp_bpf_label(code);

	lp_bpf_set_address(code, R1, place);
	lp_bpf_set(code, R2, place.size);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	lp_emit_read(generator);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, in_part);
	lp_bpf_set(code, R0, place.size);
	lp_bpf_jump(code, done);
	lp_bpf_here(code, in_part);
	set_rest_of_page(code, R2);
	lp_bpf_jump_if_number(code, R2, LP_BPF_ABOVE, place.size, failed);
	lp_bpf_set_address(code, R1, place);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	lp_emit_read(generator);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
	set_rest_of_page(code, R0);
	lp_bpf_here(code, done);
}

/* Sets SIZE, and R2 to the room that the next string has. */
static void measure_room(struct builder *builder, struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &builder->generator.code;
	struct lp_bpf_label known = lp_bpf_label(code);

	lp_bpf_load(code, SIZE, draft_size);
	lp_bpf_jump_if_number(code, SIZE, LP_BPF_ABOVE, builder->most_size, failed); /* for the verifier */
	lp_bpf_set(code, R2, LONGEST_STRING);
	if (builder->most_size + LONGEST_STRING <= builder->fixed_size + STRING_ROOM)
		return;
	lp_bpf_jump_if_number(code, SIZE, LP_BPF_NOT_ABOVE, builder->fixed_size + STRING_ROOM - LONGEST_STRING, known);
	lp_bpf_set(code, R2, SHORTEST_STRING);
	lp_bpf_here(code, known);
}

/* The most that a payload holds after one more string. */
static unsigned int size_with_string(const struct builder *builder, unsigned int most_size)
{
	return LP_MAX(LP_MIN(most_size + LONGEST_STRING, builder->fixed_size + STRING_ROOM),
		      most_size + SHORTEST_STRING);
}

/* Leaves the string's size or an error in R0, and the room that it had in `room`. */
static void copy_string(struct builder *builder, const struct lp_term *address, struct lp_bpf_place room,
			struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &builder->generator.code;

	measure_room(builder, failed);
	lp_bpf_store(code, room, R2);
	lp_bpf_set_address(code, R1, (struct lp_bpf_place){ DRAFT, .offset = PAYLOAD_START });
	lp_bpf_apply(code, LP_BPF_ADD, R1, SIZE);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	if (lp_term_is_comm(address)) {
		lp_bpf_set(code, R2, COMM_SIZE);
		lp_bpf_call(code, BPF_FUNC_get_current_comm);
		lp_bpf_set(code, R0, COMM_SIZE);
	} else if (builder->generator.target->kind == LP_TARGET_FILE) {
		lp_bpf_call(code, BPF_FUNC_probe_read_user_str);
	} else {
		lp_emit_by_address_space(code, BPF_FUNC_probe_read_user_str, BPF_FUNC_probe_read_kernel_str);
	}
}

/* No helper both copies a string and waits for its pages. So after a failure, those that it may need are touched. */
static void touch_pages(struct lp_generator *generator)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_place byte = lp_bpf_slot(code, 1);

	for (int page = 0; page < 2; page++) {
		lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
		lp_bpf_apply_number(code, LP_BPF_ADD, R3, page * PAGE);
		lp_bpf_set(code, R2, 1);
		lp_bpf_set_address(code, R1, byte);
		lp_emit_read(generator);
	}
}

static void emit_string(struct builder *builder, const struct lp_term *address, struct lp_bpf_place place,
			struct lp_bpf_label failed)
{
	struct lp_bpf_code *code = &builder->generator.code;
	struct lp_bpf_label copied = lp_bpf_label(code), measured = lp_bpf_label(code);
	struct lp_bpf_place room = lp_bpf_slot(code, sizeof(uint32_t));

	copy_string(builder, address, room, failed);
	if (builder->generator.target->kind == LP_TARGET_FILE && !lp_term_is_comm(address)) {
		lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_ABOVE, LONGEST_STRING, copied);
		lp_bpf_jump_if_number(code, SOURCE, LP_BPF_BELOW, PAGE, failed);
		touch_pages(&builder->generator);
		copy_string(builder, address, room, failed);
	}
	lp_bpf_jump_if_number(code, R0, LP_BPF_ABOVE, LONGEST_STRING, failed);
	lp_bpf_here(code, copied);
	lp_bpf_apply(code, LP_BPF_MOVE, R1, R0);
	lp_bpf_apply(code, LP_BPF_ADD, R1, SIZE);
	lp_bpf_store(code, draft_size, R1);

	/* One that fills its room is cut: its field leaves out the NUL, and the byte that shows it to go on. */
	lp_bpf_load(code, R1, room);
	lp_bpf_jump_if(code, R0, LP_BPF_BELOW, R1, measured);
	lp_bpf_apply_number(code, LP_BPF_SUBTRACT, R0, 2);
	lp_bpf_here(code, measured);

	/* The field holds the string's size above its offset. */
	lp_bpf_apply_number(code, LP_BPF_SHIFT_LEFT, R0, 16);
	lp_bpf_apply(code, LP_BPF_OR, R0, SIZE);
	lp_bpf_store(code, place, R0);
	builder->most_size = size_with_string(builder, builder->most_size);
}

/* Gives R0 to the argument that checks the fetch, if there is one. */
static void emit_check(struct builder *builder, const struct lp_planned_site *site, const struct lp_fetch *fetch)
{
	const struct lp_strings *names = &builder->event->argument_names;

	for (size_t i = 0; i < names->count; i++) {
		const struct lp_fetch *check = &site->fetches[i];

		if (check->kind == LP_FETCH_CHECK && check->count == fetch->size * fetch->count &&
		    lp_term_equal(check->term, fetch->term))
			lp_bpf_store(&builder->generator.code, field(builder, names->items[i]), R0);
	}
}

/* A fetch that fails leaves the draft's zeros. */
static struct lp_error *emit_fetch(struct builder *builder, const struct lp_planned_site *site,
				   const struct lp_fetch *fetch, struct lp_bpf_place place)
{
	struct lp_bpf_code *code = &builder->generator.code;
	struct lp_bpf_label done = lp_bpf_label(code);
	unsigned int stack_size = code->stack_size;

	if (lp_term_is_comm(fetch->term))
		lp_bpf_set(code, R0, 0);
	else
		LP_TRY(lp_emit_term(&builder->generator, fetch->term, done));
	lp_bpf_apply(code, LP_BPF_MOVE, SOURCE, R0);
	if (fetch->kind == LP_FETCH_STRING) {
		emit_string(builder, fetch->term, place, done);
	} else if (fetch->kind == LP_FETCH_BLOCK) {
		emit_block(&builder->generator, place, done);
		emit_check(builder, site, fetch);
	} else {
		lp_bpf_store(code, place, R0);
		lp_bpf_set(code, R0, fetch->size);
		emit_check(builder, site, fetch);
	}
	lp_bpf_here(code, done);
	code->stack_size = stack_size;
	return NULL;
}

static struct lp_error *write_site(struct lp_generator *generator, const struct lp_planned_site *site)
{
	struct builder *builder = (struct builder *)generator;
	const struct lp_strings *names = &builder->event->argument_names;

	if (site->condition)
		LP_TRY(emit_condition(builder, site->condition));
	emit_new_draft(builder);
	LP_TRY(emit_common_fields(builder));
	builder->most_size = builder->fixed_size;
	for (size_t i = 0; i < names->count; i++)
		if (site->fetches[i].term && site->fetches[i].kind != LP_FETCH_CHECK)
			LP_TRY(emit_fetch(builder, site, &site->fetches[i], field(builder, names->items[i])));
	lp_bpf_return(&generator->code, 0);
	return NULL;
}

static struct lp_error *attach_sender(const struct lp_bpf_output *output, int perf_fd)
{
	LP_SCOPED(lp_bpf_code) code = { 0 };
	struct lp_bpf_label done = lp_bpf_label(&code);

	lp_bpf_apply(&code, LP_BPF_MOVE, CONTEXT, R1);

	struct lp_bpf_place task = task_key(&code);
	lp_bpf_look_up(&code, &output->drafts, task, done);
	lp_bpf_apply(&code, LP_BPF_MOVE, DRAFT, R0);
	lp_bpf_load(&code, R5, draft_size);
	lp_bpf_jump_if_number(&code, R5, LP_BPF_ABOVE, output->drafts.value_size - PAYLOAD_START, done);
	lp_bpf_apply(&code, LP_BPF_MOVE, R1, CONTEXT);
	lp_bpf_set_map(&code, R2, &output->rings);
	lp_bpf_set(&code, R3, BPF_F_CURRENT_CPU);
	lp_bpf_set_address(&code, R4, (struct lp_bpf_place){ DRAFT, .offset = PAYLOAD_START });
	lp_bpf_call(&code, BPF_FUNC_perf_event_output);
	lp_bpf_call_on_map(&code, BPF_FUNC_map_delete_elem, &output->drafts, task);
	lp_bpf_here(&code, done);
	lp_bpf_return(&code, 0);
	return lp_bpf_attach_to_event(&code, LP_BPF_ON_PROBE, perf_fd);
}

/* Gives the size that a draft needs. */
static struct lp_error *read_format(struct builder *builder, const char *format, uint32_t *ret)
{
	unsigned int strings = 0;

	builder->tep = tep_alloc();
	tep_parse_format(builder->tep, &builder->format, format, strlen(format), builder->event->group);
	if (!builder->format)
		return lp_error_new(LP_CORRUPT, "cannot read the format of the event %s", builder->event->name);
	for (const struct tep_format_field *it = builder->format->format.fields; it; it = it->next) {
		builder->fixed_size = it->offset + it->size;
		strings += !!(it->flags & TEP_FIELD_IS_DYNAMIC);
	}
	for (*ret = builder->fixed_size; strings--;)
		*ret = size_with_string(builder, *ret);
	*ret += PAYLOAD_START;
	return NULL;
}

static struct lp_error *create_maps(struct lp_bpf_output *output, const struct lp_bpf_output_request *request,
				    uint32_t size)
{
	const struct lp_cpus *cpus = request->cpus;
	uint32_t last_cpu = 0;

	LP_EACH(cpu, cpus)
		last_cpu = LP_MAX(last_cpu, (uint32_t)*cpu);
	*output = (struct lp_bpf_output){
		.drafts = { BPF_MAP_TYPE_HASH, sizeof(uint64_t), size, .capacity = MAX_DRAFTS },
		.blank_draft = { BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), size, .capacity = 1 },
		.rings = { BPF_MAP_TYPE_PERF_EVENT_ARRAY, sizeof(uint32_t), sizeof(int), .capacity = last_cpu + 1 },
		.omitted = { BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t), sizeof(uint64_t),
			     .capacity = LP_BPF_OMISSIONS },
	};
	LP_TRY(lp_bpf_map_create(&output->drafts));
	LP_TRY(lp_bpf_map_create(&output->blank_draft));
	LP_TRY(lp_bpf_map_create(&output->rings));
	for (size_t i = 0; i < cpus->count; i++)
		LP_TRY(lp_bpf_map_set(&output->rings, &cpus->items[i], &request->output_fds[i]));
	return lp_bpf_map_create(&output->omitted);
}

struct lp_error *lp_bpf_output_new(const struct lp_bpf_output_request *request, struct lp_bpf_output **ret)
{
	LP_SCOPED(lp_bpf_output) *output = LP_NEW(struct lp_bpf_output);
	LP_SCOPED(builder) builder = { .event = request->event, .output = output };
	uint32_t size = 0;

	LP_TRY(read_format(&builder, request->format, &size));
	LP_TRY(create_maps(output, request, size));
	lp_generator_start(&builder.generator, request->target);
	lp_audience_admit(request->audience, &builder.generator.code);
	LP_TRY(lp_emit_sites(&builder.generator, request->event, write_site));
	LP_TRY(lp_generator_attach(&builder.generator, request->builder_fd));
	LP_TRY(attach_sender(output, request->sender_fd));
	*ret = LP_TAKE(output);
	return NULL;
}

uint64_t lp_bpf_output_omitted(const struct lp_bpf_output *output, enum lp_bpf_omission why)
{
	return lp_bpf_map_total(&output->omitted, &(uint32_t){ why });
}

void lp_bpf_output_free(struct lp_bpf_output *output)
{
	if (!output)
		return;
	lp_bpf_map_release(&output->drafts);
	lp_bpf_map_release(&output->blank_draft);
	lp_bpf_map_release(&output->rings);
	lp_bpf_map_release(&output->omitted);
	free(output);
}
