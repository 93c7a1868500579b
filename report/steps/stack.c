/*
 * Follows one task from stop to stop. Each stop says which frame it is in, so a frame that is lower than a later stop's
 * has been left, however that came about, and no return is needed to keep calls apart.
 */
#include "stop.h"

#include "internal/dwarf/recipe.h"

enum { MAX_LEFT = 64 };

/* Negative where the visit lies deeper than the stop. */
static int compare(const struct lp_function_visit *visit, const struct lp_stop *stop)
{
	return LP_COMPARE(visit->frame, stop->call.frame) ?: LP_COMPARE(stop->site->frames.count, visit->inline_depth);
}

static bool is_at(const struct lp_function_visit *visit, const struct lp_stop *stop)
{
	return compare(visit, stop) == 0 && visit->function == stop->frame->function;
}

/* Once a call is left, what runs below it may be anybody's: only the first callee after its last line is surely its
 * own. */
static void drop_doubtful_steps(struct lp_stepped_call *call)
{
	const struct lp_step *steps = call->steps.items;
	size_t end = call->steps.count;

	while (end && steps[end - 1].depth)
		end--;
	for (size_t first = end; end < call->steps.count; end++)
		if (steps[end].depth == 1 && steps[end].visit != steps[first].visit)
			break;
	call->steps.count = end;
}

static void end_visit(struct lp_step_stack *stack, struct lp_stack_owner *owner, struct lp_function_visit *visit,
		      enum lp_call_end reason, const struct lp_stop *end)
{
	struct lp_stepped_call *call = visit->call;

	LP_RELEASE(&visit->listed);
	if (!call)
		return;
	stack->call_count--;
	owner->open_calls--;
	owner->open_size -= call->size;
	call->end = reason == LP_CALL_NO_RETURN && visit->inline_depth > 1 ? LP_CALL_INLINED : reason;
	if (reason == LP_CALL_NO_RETURN)
		drop_doubtful_steps(call);
	if (end)
		call->duration = end->time - LP_MIN(end->time, call->start);
	else if (call->steps.count)
		call->duration = call->steps.items[call->steps.count - 1].time;
	owner->finish(owner, call, end);
}

static struct lp_function_visit take_out(struct lp_visits *visits, size_t index)
{
	struct lp_function_visit visit = visits->items[index];

	memmove(visits->items + index, visits->items + index + 1, (--visits->count - index) * sizeof(visit));
	return visit;
}

static void give_up_left(struct lp_step_stack *stack, struct lp_stack_owner *owner, size_t index)
{
	struct lp_function_visit visit = take_out(&stack->left, index);

	end_visit(stack, owner, &visit, LP_CALL_NO_RETURN, NULL);
}

/* Control comes back to a call that it has left when that is inlined among other code, or runs on another stack. */
static void leave_top(struct lp_step_stack *stack, struct lp_stack_owner *owner)
{
	struct lp_function_visit *visit = &stack->visits.items[--stack->visits.count];

	if (!visit->call) {
		LP_RELEASE(&visit->listed);
		return;
	}
	if (stack->left.count == MAX_LEFT)
		give_up_left(stack, owner, 0);
	LP_PUSH(&stack->left, *visit);
}

static struct lp_function_visit *top_of(struct lp_step_stack *stack)
{
	return stack->visits.count ? &stack->visits.items[stack->visits.count - 1] : NULL;
}

/* Another function in the same frame came after a return; or by a tail call, where a return is still to come. */
static bool is_replaced(const struct lp_function_visit *visit, const struct lp_stop *stop)
{
	if (compare(visit, stop) != 0)
		return compare(visit, stop) < 0;
	if (visit->function == stop->frame->function)
		return stop->role == LP_STOP_ENTRY || stop->role == LP_STOP_CALLEE;
	return !visit->call || visit->inline_depth > 1;
}

/* The visit that a stop goes on with, or NULL. */
static struct lp_function_visit *unwind_to(struct lp_step_stack *stack, struct lp_stack_owner *owner,
					   const struct lp_stop *stop)
{
	while (top_of(stack) && is_replaced(top_of(stack), stop))
		leave_top(stack, owner);
	if (top_of(stack) && is_at(top_of(stack), stop))
		return top_of(stack);
	for (size_t i = 0; i < stack->left.count; i++) {
		if (!is_at(&stack->left.items[i], stop))
			continue;
		if (stop->role != LP_STOP_ENTRY)
			return LP_PUSH(&stack->visits, take_out(&stack->left, i));
		give_up_left(stack, owner, i);
		break;
	}
	return NULL;
}

/* What a pointer leads to stands for it, where that was fetched and could be read. NULL for a field that is not shown.
 */
static const struct lp_value *shown_as(const struct lp_value *fields, const struct lp_value *field)
{
	if (field->name[0] == '*' || strcmp(field->name, LP_VERDICT_FIELD) == 0)
		return NULL;
	for (size_t i = 0; field->kind <= LP_VALUE_POINTER && i < fields->length; i++) {
		const struct lp_value *other = &fields->items[i];

		if (other->name[0] == '*' && strcmp(other->name + 1, field->name) == 0 &&
		    other->kind != LP_VALUE_UNAVAILABLE)
			return other;
	}
	return field;
}

/* True if that is news. */
static bool list_value(struct lp_function_visit *visit, const char *name, const struct lp_value *value,
		       struct lp_text *key)
{
	key->size = 0;
	lp_value_key(key, value);
	uint64_t hash = lp_hash(key->data, key->size), name_hash = lp_hash(name, strlen(name));

	LP_EACH(listed, &visit->listed) {
		if (listed->name_hash != name_hash)
			continue;
		bool is_news = listed->hash != hash;

		listed->hash = hash;
		return is_news;
	}
	LP_PUSH(&visit->listed, { name_hash, hash });
	return true;
}

struct values {
	LP_ITEMS(struct lp_value);
};

/* Those of a stop's values that the visit has not listed yet; and perhaps those that are unavailable. */
static struct values list_news(struct lp_function_visit *visit, const struct lp_value *fields, bool with_unavailable)
{
	LP_SCOPED(lp_text) key = { 0 };
	struct values news = { 0 };

	for (size_t i = 0; i < fields->length; i++) {
		const struct lp_value *value = shown_as(fields, &fields->items[i]);

		if (value &&
		    (value->kind == LP_VALUE_UNAVAILABLE ? with_unavailable
							 : list_value(visit, fields->items[i].name, value, &key)))
			LP_PUSH(&news, *value)->name = fields->items[i].name;
	}
	return news;
}

static void open_call(struct lp_step_stack *stack, struct lp_stack_owner *owner, const struct lp_stop *stop)
{
	struct lp_function_visit *visit = top_of(stack);
	LP_SCOPED_FREE struct values parameters = list_news(visit, &stop->fields, true);
	struct lp_stepped_call *call = visit->call = LP_NEW(struct lp_stepped_call);

	*call = (struct lp_stepped_call){ stop->frame, .pid = stop->pid, .tid = stop->tid,
					  .goroutine = stop->call.goroutine, .start = stop->time };
	call->comm = lp_arena_strdup(&call->head, stop->comm);
	call->parameters = lp_value_copy(&call->head, &(struct lp_value){ LP_VALUE_STRUCT, .length = parameters.count,
									  .items = parameters.items });
	call->size = sizeof(*call) + lp_value_size(&call->parameters);
	for (size_t depth = 1; depth <= owner->depth && depth < stack->visits.count; depth++)
		if ((visit - depth)->call)
			call->nesting = LP_MAX(call->nesting, (visit - depth)->call->nesting + 1);
	stack->call_count++;
	owner->open_calls++;
	owner->open_size += call->size;
}

/* It is a step of its own call, and of those that lie near enough above. */
static void add_step(struct lp_step_stack *stack, struct lp_stack_owner *owner, const struct lp_stop *stop)
{
	struct lp_function_visit *visit = top_of(stack);
	LP_SCOPED_FREE struct values changed = list_news(visit, &stop->fields, false);

	for (size_t depth = 0; depth <= owner->depth && depth < stack->visits.count; depth++) {
		struct lp_stepped_call *call = (visit - depth)->call;

		if (!call)
			continue;
		owner->open_size -= call->size;
		lp_stepped_call_add(call, (struct lp_step){ stop->frame, stop->time - LP_MIN(stop->time, call->start),
							    0, depth, visit->number, changed.items, changed.count });
		owner->open_size += call->size;
	}
}

/* gcc splits functions. A part has a frame of its own but no entry, and goes on with the call that is open. */
static bool is_in_part(struct lp_step_stack *stack, const struct lp_stop *stop)
{
	const struct lp_function_visit *top = top_of(stack);

	return top && top->call && top->function == stop->frame->function;
}

static void end_call(struct lp_step_stack *stack, struct lp_stack_owner *owner, const struct lp_stop *stop)
{
	struct lp_function_visit visit = stack->visits.items[--stack->visits.count];

	/* Those that began within it, and were left, will not come back. */
	for (size_t i = stack->left.count; visit.call && i--;)
		if (stack->left.items[i].frame < visit.frame && stack->left.items[i].number > visit.number)
			give_up_left(stack, owner, i);
	end_visit(stack, owner, &visit, stop->site->kind == LP_SITE_TAIL_CALL ? LP_CALL_TAIL_CALLED : LP_CALL_RETURNED,
		  stop);
}

void lp_step_stack_take(struct lp_step_stack *stack, struct lp_stack_owner *owner, const struct lp_stop *stop,
			bool is_wanted)
{
	if (!stack->call_count && !is_wanted)
		return;
	struct lp_function_visit *visit = unwind_to(stack, owner, stop);

	if (stop->role == LP_STOP_END) {
		if (visit)
			end_call(stack, owner, stop);
	} else {
		if (!visit && !(stop->role == LP_STOP_LINE && is_in_part(stack, stop)))
			LP_PUSH(&stack->visits, { stop->call.frame, stop->site->frames.count, stop->frame->function,
						  .number = ++stack->last_visit });
		if (is_wanted)
			open_call(stack, owner, stop);
		else if (stop->role == LP_STOP_LINE)
			add_step(stack, owner, stop);
	}
	if (!stack->call_count)
		lp_step_stack_abandon(stack, owner, LP_CALL_NO_RETURN);
}

void lp_step_stack_abandon(struct lp_step_stack *stack, struct lp_stack_owner *owner, enum lp_call_end reason)
{
	while (stack->left.count)
		give_up_left(stack, owner, 0);
	while (stack->visits.count)
		end_visit(stack, owner, &stack->visits.items[--stack->visits.count], reason, NULL);
	LP_RELEASE(&stack->visits);
	LP_RELEASE(&stack->left);
}
