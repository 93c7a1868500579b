/* Shows hits as output events, no faster than an editor can take them, and says how many it left out. */
#include "sources.h"

#include "internal/base/escape.h"
#include "internal/base/string.h"

#include <inttypes.h>
#include <math.h>

/* Each point has an allowance of its own, so that a flood at one hides nothing at another. */
enum { MOST_AT_ONCE = 1000, MOST_A_SECOND = 100, MAX_BACKLOG = 4 << 20 };

struct shown_values {
	LP_ITEMS(struct lp_value);
};

static struct dap_point *point_of(const struct dap_adapter *adapter, const struct lp_hit *hit)
{
	LP_EACH(point, &adapter->points)
		if ((*point)->plan && strcmp((*point)->plan->name, hit->event->name) == 0)
			return *point;
	return NULL;
}

static bool may_show(struct dap_adapter *adapter, struct dap_point *point, uint64_t time)
{
	double earned = point->last_time ? (double)(time - LP_MIN(time, point->last_time)) * 1e-9 * MOST_A_SECOND
					 : MOST_AT_ONCE;

	point->allowance = fmin(MOST_AT_ONCE, point->allowance + earned);
	point->last_time = time;
	if (point->allowance < 1 || dap_wire_backlog(&adapter->wire) > MAX_BACKLOG)
		return false;
	point->allowance--;
	return true;
}

/* An enum's text is shown as it is, where a string's would get quotes. */
static struct lp_value label(struct lp_arena *arena, const char *name, struct lp_text *text)
{
	return (struct lp_value){ LP_VALUE_ENUM, .name = name, .text = lp_arena_strdup(arena, lp_text_string(text)),
				  .length = text->size };
}

static struct lp_value stack_of(struct lp_hit *hit, struct lp_arena *arena)
{
	struct lp_stack stack = lp_hit_stack(hit);
	LP_SCOPED_FREE struct shown_values frames = { 0 };

	for (size_t i = 0; i < stack.count; i++) {
		const struct lp_location *location = stack.entries[i].location;

		for (const struct lp_frame *frame = location->frames; frame < location->frames + location->frame_count;
		     frame++) {
			LP_SCOPED(lp_text) text = { 0 };

			lp_text_printf(&text, "%s at ", lp_function_name(frame->function));
			lp_frame_srcline(&text, frame);
			LP_PUSH(&frames, label(arena, NULL, &text));
		}
	}
	return (struct lp_value){ LP_VALUE_ARRAY, .is_cut = stack.is_cut, .name = "stack", .length = frames.count,
				  .items = LP_ARENA_ITEMS(arena, &frames) };
}

static void add_plain_text(struct lp_hit *hit, struct lp_text *out)
{
	const struct lp_function *function = lp_hit_location(hit)->frames[0].function;
	const struct lp_value *fields = lp_hit_fields(hit);

	lp_text_printf(out, "%s%s", lp_function_name(function), fields->length ? ": " : "");
	lp_fields_text(out, fields);
}

static void add_place(const struct dap_adapter *adapter, const struct dap_point *point, struct lp_hit *hit,
		      struct lp_text *body)
{
	const struct lp_frame *frame = lp_hit_location(hit)->frames;

	if (!frame->file || !frame->line)
		return;
	LP_SCOPED_FREE char *path =
		*point->wish.path ? lp_strdup(point->wish.path) : dap_editors_path(adapter, frame->file);

	dap_add_source(body, path);
	lp_json_signed(body, "line", (int64_t)frame->line - 1 + adapter->first_line);
}

/* A part of a message goes by its expression. */
static const char *label_of(const struct lp_spec *spec, const char *field, struct lp_arena *arena)
{
	LP_EACH(argument, &spec->arguments)
		if (argument->is_in_message && strcmp(argument->name, field) == 0)
			return argument->type ? lp_arena_format(arena, "%s:%s", argument->text, argument->type)
					      : argument->text;
	return field;
}

static void show(struct dap_adapter *adapter, const struct dap_point *point, struct lp_hit *hit)
{
	const struct lp_value *fields = lp_hit_fields(hit);
	LP_SCOPED(lp_text) text = { 0 }, message = { 0 }, body = { 0 };
	LP_SCOPED_FREE struct shown_values items = { 0 };
	LP_SCOPED(lp_arena) arena = { 0 };

	for (size_t i = 0; i < fields->length; i++)
		LP_PUSH(&items, fields->items[i])->name = label_of(point->plan->spec, fields->items[i].name, &arena);
	if (lp_hit_message(hit, &message))
		lp_escape_terminal(&text, message.data, message.size);
	else
		add_plain_text(hit, &text);
	lp_text_char(&text, '\n');
	if (adapter->options.stacks != LP_STACKS_NONE)
		LP_PUSH(&items, stack_of(hit, &arena));

	struct lp_value all = { LP_VALUE_STRUCT, .name = "hit", .length = items.count, .items = items.items };
	struct lp_value wrapped = { LP_VALUE_STRUCT, .length = all.length > 0, .items = &all };

	lp_json_open_object(&body, NULL);
	lp_json_string(&body, "category", "console");
	lp_json_string(&body, "output", lp_text_string(&text));
	add_place(adapter, point, hit, &body);
	lp_json_signed(&body, "variablesReference",
		       dap_variables_keep(&adapter->variables, adapter->wants_one_variable ? &wrapped : &all));
	dap_send_event(&adapter->wire, "output", &body);
}

struct lp_error *dap_visit_hit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct dap_adapter *adapter = (struct dap_adapter *)((char *)visitor - offsetof(struct dap_adapter, visitor));
	struct dap_point *point = point_of(adapter, hit);

	if (!point || !dap_hit_condition_holds(&point->hit_condition, ++point->hits))
		return NULL;
	if (may_show(adapter, point, hit->time))
		show(adapter, point, hit);
	else
		point->left_out++;
	return NULL;
}

void dap_tell_of_left_out(struct dap_adapter *adapter, struct dap_point *point)
{
	if (!point->left_out)
		return;
	lp_notice(&adapter->notices, LP_WARNING, "%" PRIu64 " hit%s left out at %s, which is too busy to show in full",
		  point->left_out, lp_plural(point->left_out), point->label);
	point->left_out = 0;
}

void dap_tell_of_lost(struct dap_adapter *adapter, uint64_t lost)
{
	if (lost <= adapter->told_lost)
		return;
	lp_notice(&adapter->notices, LP_WARNING, "%" PRIu64 " hits were lost: they came faster than they could be read",
		  lost - adapter->told_lost);
	adapter->told_lost = lost;
}

/* While the editor does not read, the counts add up rather than the messages. */
void dap_tell_of_missing_hits(struct dap_adapter *adapter)
{
	if (dap_wire_backlog(&adapter->wire) > MAX_BACKLOG)
		return;
	LP_EACH(point, &adapter->points)
		dap_tell_of_left_out(adapter, *point);
	dap_tell_of_lost(adapter, adapter->analysis->lost);
}
