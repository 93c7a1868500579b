/*
 * Which hits the HTML view holds. Where it cannot hold all, it draws them at random, and adds two kinds that chance
 * would miss: one of each group, so that the page can weigh them to the groups' exact totals; and those with a rare
 * value, thread or event, which are what a reader is looking for.
 */
#include "html.h"

#include "internal/base/json.h"

/* Each of the two kinds takes at most this part of the limit. */
enum { PARTS = 4 };

static uint64_t first_time_on_host(struct lp_html_sample *sample, const struct lp_hit *hit)
{
	const char *host = hit->host ?: "";
	bool is_new;
	uint64_t *first = lp_map_insert(&sample->first_times, host, strlen(host), &is_new);

	if (is_new)
		*first = hit->time;
	return *first;
}

static struct lp_html_thread *thread_of(struct lp_html_sample *sample, const struct lp_hit *hit)
{
	struct {
		const char *host;
		int32_t pid, tid;
	} key = { hit->host, hit->pid, hit->tid };
	struct lp_html_thread *thread = lp_map_insert(&sample->thread_states, &key, sizeof(key), NULL);

	if (!thread->hits++)
		thread->first_time = first_time_on_host(sample, hit);
	thread->comm = hit->comm;
	thread->host = hit->host;
	thread->tid = hit->tid;
	return thread;
}

struct lp_html_group *lp_html_sample_find(const struct lp_html_sample *sample, const struct lp_group *group)
{
	return lp_map_find(&sample->group_states, &group, sizeof(struct lp_group *));
}

static struct lp_html_group *state_of(struct lp_html_sample *sample, const struct lp_group *group)
{
	struct lp_html_group *state = lp_map_insert(&sample->group_states, &group, sizeof(struct lp_group *), NULL);

	if (!state->group) {
		state->group = group;
		state->until_due = (uint64_t)(erand48(sample->random_state) * (double)group->count.samples);
	}
	return state;
}

static bool is_drawn(struct lp_html_sample *sample, struct lp_html_group *group, bool is_due)
{
	bool is_held = erand48(sample->random_state) < sample->chance ||
		       (sample->has_every_group && is_due && !group->has_drawn_hit);

	group->has_drawn_hit |= is_held;
	return is_held;
}

static void visit(struct lp_group_visitor *visitor, struct lp_hit *hit, const struct lp_group *counted_in,
		  uint64_t period)
{
	struct lp_html_sample *sample = (struct lp_html_sample *)visitor;
	struct lp_html_fields *fields = &sample->fields.items[hit->event->index];
	struct lp_html_thread *thread = thread_of(sample, hit);
	struct lp_html_group *group = state_of(sample, counted_in);
	bool is_rare = false, is_due = !group->until_due;

	group->until_due -= !is_due;
	lp_html_fields_read(fields, hit);
	if (sample->chance < 1) {
		is_rare = (lp_html_fields_summarize(fields) || thread->hits == 1 || !fields->held) && sample->rare_room;
		sample->rare_room -= is_rare;
		if (!is_rare && !is_drawn(sample, group, is_due))
			return;
	}
	if (!thread->number) {
		LP_PUSH(&sample->threads, thread);
		thread->number = sample->threads.count;
	}
	if (!group->number) {
		LP_PUSH(&sample->groups, group);
		group->number = sample->groups.count;
	}
	lp_html_fields_hold(fields);
	LP_PUSH(&sample->hits, { .time = hit->time > thread->first_time ? hit->time - thread->first_time : 0,
				 .period = period,
				 .group = group->number - 1,
				 .thread = thread->number - 1,
				 .is_rare = is_rare });
}

struct lp_error *lp_html_sample_take(struct lp_html_sample *sample, const struct lp_table *table, size_t limit)
{
	uint64_t total = 0;

	*sample = (struct lp_html_sample){
		.visitor = { .visit = visit },
		.table = table,
		.random_state = { 0x330e, 0xabcd, 0x1234 },
		.rare_room = limit / PARTS,
		.first_times = LP_MAP_OF(uint64_t),
		.group_states = LP_MAP_OF(struct lp_html_group),
		.thread_states = LP_MAP_OF(struct lp_html_thread),
	};
	LP_EACH(event, &table->events) {
		total += event->count.samples;
		LP_PUSH(&sample->fields, { .by_name = LP_MAP_OF(struct lp_html_field) });
	}
	sample->chance = total > limit ? (double)limit / (double)total : 1;
	sample->has_every_group = total <= limit || table->groups.count <= limit / PARTS;
	return lp_groups_revisit(table->analysis, &table->layout, &table->groups, &sample->visitor);
}

static void add_threads(struct lp_text *out, const struct lp_html_sample *sample)
{
	lp_json_unsigned(out, "threadCount", sample->thread_states.values.count);
	lp_json_open_array(out, "threads");
	LP_EACH(thread, &sample->threads) {
		lp_json_open_object(out, NULL);
		lp_html_string(out, "comm", (*thread)->comm);
		lp_html_string(out, "host", (*thread)->host);
		lp_json_signed(out, "tid", (*thread)->tid);
		lp_json_unsigned(out, "hits", (*thread)->hits);
		lp_json_key(out, "firstTime");
		lp_text_printf(out, "\"%lu\"", (*thread)->first_time); /* JavaScript would round a number */
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

void lp_html_write_hits(struct lp_text *out, const struct lp_html_sample *sample)
{
	uint64_t time = 0;
	bool has_periods = false;

	add_threads(out, sample);
	lp_json_bool(out, "isSample", sample->chance < 1);
	lp_json_bool(out, "hasEveryGroup", sample->has_every_group);
	lp_json_open_object(out, "held");
	lp_json_open_array(out, "sincePrevious");
	LP_EACH(hit, &sample->hits) {
		lp_json_signed(out, NULL, (int64_t)(hit->time - time));
		time = hit->time;
		has_periods |= hit->period != 1;
	}
	lp_json_close_array(out);
	lp_json_open_array(out, "group");
	LP_EACH(hit, &sample->hits)
		lp_json_unsigned(out, NULL, hit->group);
	lp_json_close_array(out);
	lp_json_open_array(out, "thread");
	LP_EACH(hit, &sample->hits)
		lp_json_unsigned(out, NULL, hit->thread);
	lp_json_close_array(out);
	lp_json_open_array(out, "period");
	for (size_t i = 0; has_periods && i < sample->hits.count; i++)
		lp_json_unsigned(out, NULL, sample->hits.items[i].period);
	lp_json_close_array(out);
	lp_json_open_array(out, "rare");
	for (size_t i = 0; i < sample->hits.count; i++)
		if (sample->hits.items[i].is_rare)
			lp_json_unsigned(out, NULL, i);
	lp_json_close_array(out);
	lp_json_close_object(out);
}

void lp_html_sample_release(struct lp_html_sample *sample)
{
	LP_EACH(fields, &sample->fields)
		lp_html_fields_release(fields);
	LP_EACH(group, &sample->groups)
		LP_RELEASE(&(*group)->rows);
	LP_RELEASE(&sample->fields);
	LP_RELEASE(&sample->groups);
	LP_RELEASE(&sample->threads);
	LP_RELEASE(&sample->hits);
	lp_map_release(&sample->first_times);
	lp_map_release(&sample->group_states);
	lp_map_release(&sample->thread_states);
}
