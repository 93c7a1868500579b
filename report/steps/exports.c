/* A call as JSON, and as nested slices for Perfetto. */
#include "steps.h"

#include "../output/styles.h"
#include "internal/base/json.h"

static void add_members(struct lp_text *out, const struct lp_value *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		lp_value_json(out, values[i].name, &values[i]);
}

static void add_fields(struct lp_text *out, const char *key, const struct lp_stepped_call *call)
{
	lp_json_open_object(out, key);
	add_members(out, call->parameters.items, call->parameters.length);
	add_members(out, call->result, call->result != NULL);
	lp_json_close_object(out);
}

static void add_step(struct lp_text *out, const struct lp_step *step)
{
	lp_json_open_object(out, NULL);
	lp_json_string(out, "sym", lp_frame_function_name(step->frame));
	lp_json_srcline(out, step->frame);
	lp_json_unsigned(out, "depth", step->depth);
	lp_json_unsigned(out, "time", step->time);
	if (step->omitted_before)
		lp_json_unsigned(out, "omitted_before", step->omitted_before);
	lp_json_open_object(out, "changed");
	add_members(out, step->changed, step->changed_count);
	lp_json_close_object(out);
	lp_json_close_object(out);
}

void lp_stepped_call_json(struct lp_text *out, const struct lp_stepped_call *call)
{
	lp_text_char(out, '{');
	lp_json_string(out, "sym", lp_frame_function_name(call->frame));
	lp_json_signed(out, "pid", call->pid);
	lp_json_signed(out, "tid", call->tid);
	lp_json_string(out, "comm", call->comm);
	lp_json_unsigned(out, "time", call->start);
	if (call->end == LP_CALL_RETURNED)
		lp_json_unsigned(out, "duration", call->duration);
	else
		lp_json_null(out, "duration");
	lp_json_unsigned(out, "probe_cost", call->probe_cost);
	add_fields(out, "fields", call);
	lp_json_bool(out, "cut", lp_stepped_call_is_cut(call));
	lp_json_string(out, "end", lp_call_end_text(call->end));
	lp_json_unsigned(out, "omitted", call->omitted);
	lp_json_open_array(out, "steps");
	LP_EACH(step, &call->steps)
		add_step(out, step);
	lp_json_close_array(out);
	lp_json_close_object(out);
}

/* The slices of a track must nest, so a goroutine has its own, and so has a call whose steps another shows too. */
static void open_event(struct lp_text *out, const struct lp_stepped_call *call, const char *phase, const char *name)
{
	const uint64_t track[] = { call->goroutine ?: (uint64_t)call->tid, call->nesting };

	lp_text_add(out, ",\n{");
	lp_json_string(out, "name", name);
	lp_json_string(out, "ph", phase);
	lp_json_signed(out, "pid", call->pid);
	lp_json_signed(out, "tid",
		       call->goroutine || call->nesting ? (int64_t)(lp_hash(track, sizeof(track)) >> 34 | 1 << 30)
							: call->tid);
}

static void open_slice(struct lp_text *out, const struct lp_stepped_call *call, const char *category, const char *name,
		       uint64_t from, uint64_t to)
{
	open_event(out, call, "X", name);
	lp_json_string(out, "cat", category);
	lp_json_microseconds(out, "ts", call->start + from);
	lp_json_microseconds(out, "dur", to - LP_MIN(from, to));
}

/* When the visit of a step ends; or, for its line alone, when the next one of that visit starts. */
static uint64_t end_of(const struct lp_stepped_call *call, const struct lp_step *step, bool of_visit)
{
	for (const struct lp_step *next = step + 1; next < call->steps.items + call->steps.count; next++)
		if (next->depth <= step->depth && !(of_visit && next->visit == step->visit))
			return next->time;
	return call->duration;
}

void lp_stepped_call_perfetto(struct lp_text *out, const struct lp_stepped_call *call)
{
	LP_SCOPED(lp_text) line = { 0 };

	open_event(out, call, "M", "thread_name");
	lp_json_open_object(out, "args");
	lp_json_string(out, "name", call->comm);
	lp_text_add(out, "}}");
	open_slice(out, call, "call", lp_frame_function_name(call->frame), 0, call->duration);
	add_fields(out, "args", call);
	lp_json_close_object(out);
	LP_EACH(step, &call->steps) {
		if (lp_step_enters(call, step)) {
			open_slice(out, call, "call", lp_frame_function_name(step->frame), step->time,
				   end_of(call, step, true));
			lp_json_close_object(out);
		}
		line.size = 0;
		lp_frame_srcline(&line, step->frame);
		open_slice(out, call, "line", lp_text_string(&line), step->time, end_of(call, step, false));
		lp_json_open_object(out, "args");
		add_members(out, step->changed, step->changed_count);
		lp_text_add(out, "}}");
	}
}
