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
	MAX_STRING_SIZE = 4096,
	STRING_ROOM = 4096, /* no further string starts once so many bytes are taken */
	PAYLOAD_START = 8,  /* a draft starts with its payload's size */
	MAX_DRAFTS = 512,   /* tasks that may be between the two programs at once */
};

struct lp_bpf_output {
	struct lp_bpf_map drafts, blank_draft, rings, missed;
};

struct builder {
	struct lp_generator generator; /* first, so that a site writer can find the rest */
	const struct lp_planned_event *event;
	const struct lp_bpf_output *output;
	struct tep_handle *tep;
	struct tep_event *format;
	unsigned int fixed_size;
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
	lp_bpf_count(code, &builder->output->missed, zero);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, done);
}

static void emit_common_fields(struct builder *builder)
{
	struct lp_generator *generator = &builder->generator;
	struct lp_bpf_code *code = &generator->code;
	const struct lp_target *target = generator->target;

	lp_bpf_store_number(code, field(builder, "common_type"), builder->format->id);
	lp_bpf_call(code, BPF_FUNC_get_current_pid_tgid);
	lp_bpf_store(code, field(builder, "common_pid"), R0);
	if (generator->site->kind != LP_SITE_RETURN) {
		lp_emit_probed_address(target, code, CONTEXT);
		lp_bpf_store(code, field(builder, "__probe_ip"), R0);
		return;
	}
	lp_bpf_apply(code, LP_BPF_MOVE, R1, CONTEXT);
	lp_bpf_call(code, BPF_FUNC_get_func_ip);
	lp_bpf_store(code, field(builder, "__probe_func"), R0);
	lp_bpf_load(code, R0, lp_saved_register(target, CONTEXT, target->arch->program_counter));
	lp_bpf_store(code, field(builder, "__probe_ret_ip"), R0);
}

/* The bytes from SOURCE to the end of its page. */
static void set_rest_of_page(struct lp_bpf_code *code, enum lp_bpf_register to)
{
	lp_bpf_apply(code, LP_BPF_MOVE, to, SOURCE);
	lp_bpf_apply_number(code, LP_BPF_XOR, to, -1);
	lp_bpf_apply_number(code, LP_BPF_AND, to, PAGE - 1);
	lp_bpf_apply_number(code, LP_BPF_ADD, to, 1);
}

/* A block may run on into a page that is not there. What comes before that page is kept. */
static void emit_block(struct lp_generator *generator, struct lp_bpf_place place, bool is_user,
		       struct lp_bpf_label done)
{
	struct lp_bpf_code *code = &generator->code;

	lp_bpf_set_address(code, R1, place);
	lp_bpf_set(code, R2, place.size);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	lp_emit_read(generator, is_user);
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, done);
	set_rest_of_page(code, R2);
	lp_bpf_jump_if_number(code, R2, LP_BPF_ABOVE, place.size, done);
	lp_bpf_set_address(code, R1, place);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	lp_emit_read(generator, is_user);
}

static void copy_string(struct lp_bpf_code *code, bool is_user)
{
	lp_bpf_set_address(code, R1, (struct lp_bpf_place){ DRAFT, .offset = PAYLOAD_START });
	lp_bpf_apply(code, LP_BPF_ADD, R1, SIZE);
	lp_bpf_set(code, R2, MAX_STRING_SIZE);
	lp_bpf_apply(code, LP_BPF_MOVE, R3, SOURCE);
	lp_bpf_call(code, is_user ? BPF_FUNC_probe_read_user_str : BPF_FUNC_probe_read_kernel_str);
}

/* No helper both copies a string and waits for its pages. So each of the two that it may need is touched in turn. */
static void copy_user_string_patiently(struct lp_generator *generator)
{
	struct lp_bpf_code *code = &generator->code;
	struct lp_bpf_place byte = lp_bpf_slot(code, 1);
	struct lp_bpf_label copied = lp_bpf_label(code);

	for (int page = 0; page < 2; page++) {
		if (page)
			set_rest_of_page(code, R3);
		lp_bpf_apply(code, page ? LP_BPF_ADD : LP_BPF_MOVE, R3, SOURCE);
		lp_bpf_set(code, R2, 1);
		lp_bpf_set_address(code, R1, byte);
		lp_emit_read(generator, true);
		copy_string(code, true);
		if (!page)
			lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_ABOVE, MAX_STRING_SIZE, copied);
	}
	lp_bpf_here(code, copied);
}

static void emit_string(struct builder *builder, struct lp_bpf_place place, bool is_user, struct lp_bpf_label done)
{
	struct lp_bpf_code *code = &builder->generator.code;

	lp_bpf_load(code, SIZE, draft_size);
	lp_bpf_jump_if_number(code, SIZE, LP_BPF_ABOVE, builder->fixed_size + STRING_ROOM, done);
	if (builder->generator.target->kind == LP_TARGET_FILE)
		copy_user_string_patiently(&builder->generator);
	else
		copy_string(code, is_user);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_BELOW, MAX_STRING_SIZE, done); /* an error, or cut short */

	/* The field holds the string's size above its offset. */
	lp_bpf_apply(code, LP_BPF_MOVE, R1, R0);
	lp_bpf_apply_number(code, LP_BPF_SHIFT_LEFT, R1, 16);
	lp_bpf_apply(code, LP_BPF_OR, R1, SIZE);
	lp_bpf_store(code, place, R1);
	lp_bpf_apply(code, LP_BPF_ADD, SIZE, R0);
	lp_bpf_store(code, draft_size, SIZE);
}

/* A fetch that fails leaves the draft's zeros. */
static struct lp_error *emit_fetch(struct builder *builder, const struct lp_fetch *fetch, struct lp_bpf_place place)
{
	struct lp_bpf_code *code = &builder->generator.code;
	struct lp_bpf_label done = lp_bpf_label(code);
	unsigned int stack_size = code->stack_size;

	LP_TRY(lp_emit_term(&builder->generator, fetch->term, done));
	lp_bpf_apply(code, LP_BPF_MOVE, SOURCE, R0);
	switch (fetch->kind) {
	case LP_FETCH_NUMBER:
		lp_bpf_store(code, place, SOURCE);
		break;
	case LP_FETCH_CHECK:
		lp_bpf_store_number(code, place, 1);
		break;
	case LP_FETCH_BLOCK:
		emit_block(&builder->generator, place, fetch->term->is_user, done);
		break;
	case LP_FETCH_STRING:
		emit_string(builder, place, fetch->term->is_user, done);
		break;
	}
	lp_bpf_here(code, done);
	code->stack_size = stack_size;
	return NULL;
}

static struct lp_error *write_site(struct lp_generator *generator, const struct lp_planned_site *site)
{
	struct builder *builder = (struct builder *)generator;
	const struct lp_strings *names = &builder->event->argument_names;

	LP_TRY(lp_emit_condition(generator, site));
	emit_new_draft(builder);
	emit_common_fields(builder);
	for (size_t i = 0; i < names->count; i++)
		if (site->fetches[i].term)
			LP_TRY(emit_fetch(builder, &site->fetches[i], field(builder, names->items[i])));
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
	bool has_strings = false;

	builder->tep = tep_alloc();
	tep_parse_format(builder->tep, &builder->format, format, strlen(format), builder->event->group);
	if (!builder->format)
		return lp_error_new(LP_CORRUPT, "cannot read the format of the event %s", builder->event->name);
	for (const struct tep_format_field *it = builder->format->format.fields; it; it = it->next) {
		builder->fixed_size = it->offset + it->size;
		has_strings |= it->flags & TEP_FIELD_IS_DYNAMIC;
	}
	*ret = PAYLOAD_START + builder->fixed_size + (has_strings ? STRING_ROOM + MAX_STRING_SIZE : 0);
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
		.missed = { BPF_MAP_TYPE_PERCPU_ARRAY, sizeof(uint32_t), sizeof(uint64_t), .capacity = 1 },
	};
	LP_TRY(lp_bpf_map_create(&output->drafts));
	LP_TRY(lp_bpf_map_create(&output->blank_draft));
	LP_TRY(lp_bpf_map_create(&output->rings));
	for (size_t i = 0; i < cpus->count; i++)
		LP_TRY(lp_bpf_map_set(&output->rings, &cpus->items[i], &request->output_fds[i]));
	return lp_bpf_map_create(&output->missed);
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

uint64_t lp_bpf_output_missed(const struct lp_bpf_output *output)
{
	return lp_bpf_map_total(&output->missed, &(uint32_t){ 0 });
}

void lp_bpf_output_free(struct lp_bpf_output *output)
{
	if (!output)
		return;
	lp_bpf_map_release(&output->drafts);
	lp_bpf_map_release(&output->blank_draft);
	lp_bpf_map_release(&output->rings);
	lp_bpf_map_release(&output->missed);
	free(output);
}
