/* A call as text: its source lines in the order in which they ran, with the rounds of loops folded. */
#include "steps.h"

#include "../output/styles.h"
#include "internal/base/duration.h"
#include "internal/base/escape.h"
#include "internal/base/map.h"
#include "internal/report/distribution.h"

#include <stdio.h>

enum {
	FIRST_ROUNDS = 2,
	FEWEST_FOLDED = 3,
	TIME_WIDTH = 9,
	MAX_VALUE_COLUMN = 84,
	TAB_WIDTH = 4,
};

#define NONE SIZE_MAX

/* Where else a step's line ran. */
struct recurrence {
	size_t next;	 /* in the same visit */
	size_t previous; /* in any */
};

/* What a row has before its values, and those. */
struct row {
	struct lp_text left, right;
};

struct call_page {
	const struct lp_stepped_call *call;
	struct lp_capture_sources *sources;
	struct recurrence *recurrences;
	int line_width;
	LP_VECTOR(struct row) rows;
	struct lp_map shown; /* each variable's last value on the page, by visit and name */
};

static void find_recurrences(struct call_page *page)
{
	LP_SCOPED(lp_map) latest = LP_MAP_OF(size_t);

	page->recurrences = lp_alloc(page->call->steps.count + 1, sizeof(*page->recurrences));
	for (size_t i = 0; i < page->call->steps.count; i++) {
		const struct lp_step *step = &page->call->steps.items[i];
		const uint64_t key[] = { (uintptr_t)step->frame->file, step->frame->line, step->visit };
		size_t *in_visit = lp_map_insert(&latest, key, sizeof(key), NULL);
		size_t *in_any = lp_map_insert(&latest, key, sizeof(key) - sizeof(*key), NULL);

		page->recurrences[i] = (struct recurrence){ NONE, *in_any - 1 };
		if (*in_visit)
			page->recurrences[*in_visit - 1].next = i;
		*in_visit = *in_any = i + 1;
		page->line_width = LP_MAX(page->line_width, snprintf(NULL, 0, "%u", step->frame->line));
	}
}

static size_t indentation(const char *line)
{
	size_t width = 0;

	for (; *line == ' ' || *line == '\t'; line++)
		width += *line == ' ' ? 1 : TAB_WIDTH - width % TAB_WIDTH;
	return width;
}

/* The function's body starts at the margin. */
static void add_source(struct lp_text *out, const struct call_page *page, const struct lp_frame *frame)
{
	const struct lp_source *source = frame->file ? lp_capture_sources_find(page->sources, frame->file) : NULL;
	const char *text = lp_source_line(source, frame->line),
		   *head = lp_source_line(source, lp_frame_first_line(frame));

	if (!text) {
		lp_text_safe(out, lp_frame_short_file(frame) ?: "");
		return;
	}
	size_t margin = SIZE_MAX;

	for (unsigned int number = lp_frame_first_line(frame) + 1; head && number <= frame->line; number++) {
		const char *line = lp_source_line(source, number) ?: "";

		if (line[strspn(line, " \t")] && indentation(line) > indentation(head))
			margin = LP_MIN(margin, indentation(line));
	}
	lp_text_repeat(out, ' ', indentation(text) - LP_MIN(indentation(text), margin));
	for (text += strspn(text, " \t"); *text; text += strspn(text, "\t")) {
		lp_escape_terminal(out, text, strcspn(text, "\t"));
		text += strcspn(text, "\t");
		lp_text_repeat(out, ' ', *text == '\t');
	}
}

/* A row that is no step has no time and no line. */
static struct row *start_row(struct call_page *page, const struct lp_step *step, bool is_step)
{
	struct row *row = LP_PUSH(&page->rows, { 0 });

	if (is_step)
		lp_text_printf(&row->left, "%*ju us  %*u  ", TIME_WIDTH - 3, (uintmax_t)step->time / 1000,
			       page->line_width, step->frame->line);
	else
		lp_text_repeat(&row->left, ' ', TIME_WIDTH + page->line_width + strlen("    "));
	lp_text_repeat(&row->left, ' ', (size_t)TAB_WIDTH * step->depth);
	return row;
}

static bool have_same_members(const struct lp_value *a, const struct lp_value *b)
{
	bool same = a && a->kind == LP_VALUE_STRUCT && b->kind == LP_VALUE_STRUCT && a->length == b->length;

	for (size_t i = 0; same && i < a->length; i++)
		same = a->items[i].name && b->items[i].name && strcmp(a->items[i].name, b->items[i].name) == 0;
	return same;
}

/* Of a struct that was shown before, only the members that have changed since. */
static void add_difference(struct lp_text *out, const char *path, const struct lp_value *old,
			   const struct lp_value *now)
{
	if (!have_same_members(old, now)) {
		lp_text_add(out, out->size ? " " : "");
		lp_text_safef(out, "%s=", path);
		lp_value_text(out, now);
		return;
	}
	for (size_t i = 0; i < now->length; i++) {
		LP_SCOPED_FREE char *member = lp_format("%s.%s", path, now->items[i].name);

		if (lp_value_compare(&old->items[i], &now->items[i]) != 0)
			add_difference(out, member, &old->items[i], &now->items[i]);
	}
}

static void add_changes(struct lp_text *out, struct call_page *page, const struct lp_step *step,
			const struct lp_value *values, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const uint64_t key[] = { step->visit, lp_hash(values[i].name, strlen(values[i].name)) };
		bool is_new;
		struct lp_value *last = lp_map_insert(&page->shown, key, sizeof(key), &is_new);
		const struct lp_value *on_entry =
			step->depth ? NULL : lp_value_member(&page->call->parameters, values[i].name);

		add_difference(out, values[i].name, is_new ? on_entry : last, &values[i]);
		*last = values[i];
	}
}

static void add_step(struct call_page *page, const struct lp_step *step)
{
	if (step->omitted_before)
		lp_text_printf(&start_row(page, step, false)->left, "... %ju steps are left out",
			       (uintmax_t)step->omitted_before);
	if (lp_step_enters(page->call, step)) {
		struct lp_text *heading = &start_row(page, step, false)->left;

		heading->size -= TAB_WIDTH / 2;
		lp_text_safef(heading, "%s (%s):", lp_frame_function_name(step->frame),
			      lp_frame_short_file(step->frame) ?: "?");
	}
	struct row *row = start_row(page, step, true);

	add_source(&row->left, page, step->frame);
	add_changes(&row->right, page, step, step->changed, step->changed_count);
}

/* It has the last value of each variable that the rounds changed, since later steps go on from those. */
static void add_fold(struct call_page *page, size_t from, size_t to, size_t rounds)
{
	const struct lp_step *first = &page->call->steps.items[from];
	LP_SCOPED_FREE LP_VECTOR(struct lp_value) latest = { 0 };
	unsigned int lowest = first->frame->line, highest = lowest;

	for (const struct lp_step *step = first; step < first + (to - from); step++) {
		if (step->visit != first->visit)
			continue;
		lowest = LP_MIN(lowest, step->frame->line);
		highest = LP_MAX(highest, step->frame->line);
		for (const struct lp_value *value = step->changed; value < step->changed + step->changed_count;
		     value++) {
			struct lp_value all = { LP_VALUE_STRUCT, .length = latest.count, .items = latest.items };

			*((struct lp_value *)lp_value_member(&all, value->name) ?: LP_PUSH(&latest, *value)) = *value;
		}
	}
	struct row *row = start_row(page, first, false);

	if (lowest == highest)
		lp_text_printf(&row->left, "... line %u, %zu more times", lowest, rounds);
	else
		lp_text_printf(&row->left, "... lines %u-%u, %zu more times", lowest, highest, rounds);
	add_changes(&row->right, page, first, latest.items, latest.count);
}

/* Whether a round does nothing that an earlier one of its loop has not done. */
static bool is_routine(const struct call_page *page, size_t loop, size_t round)
{
	for (size_t i = round; i < page->recurrences[round].next; i++)
		if (page->recurrences[i].previous == NONE || page->recurrences[i].previous < loop ||
		    page->call->steps.items[i].omitted_before)
			return false;
	return true;
}

static void add_steps(struct call_page *page, size_t from, size_t to);

/* The first rounds are shown, the last, and those that take a new path. It returns where the loop's head last ran. */
static size_t add_loop(struct call_page *page, size_t loop, size_t to)
{
	const struct recurrence *recurrences = page->recurrences;
	size_t round = loop;

	for (size_t shown = 0; recurrences[round].next < to; shown++) {
		size_t end = round, count = 0;

		while (shown >= FIRST_ROUNDS && recurrences[recurrences[end].next].next < to &&
		       is_routine(page, loop, end)) {
			end = recurrences[end].next;
			count++;
		}
		if (count >= FEWEST_FOLDED) {
			add_fold(page, round, end, count);
			round = end;
		}
		add_step(page, &page->call->steps.items[round]);
		add_steps(page, round + 1, recurrences[round].next);
		round = recurrences[round].next;
	}
	return round;
}

static void add_steps(struct call_page *page, size_t from, size_t to)
{
	for (size_t at = from; at < to; at++) {
		at = add_loop(page, at, to);
		add_step(page, &page->call->steps.items[at]);
	}
}

static void add_heading(struct lp_text *out, const struct lp_stepped_call *call, const struct lp_steps_options *options)
{
	lp_text_add(out, options->colour ? "\033[1m" : "");
	lp_text_safef(out, "%s(", lp_frame_function_name(call->frame));
	for (size_t i = 0; i < call->parameters.length; i++) {
		lp_text_add(out, i ? ", " : "");
		lp_fields_text(out,
			       &(struct lp_value){ LP_VALUE_STRUCT, .length = 1, .items = &call->parameters.items[i] });
	}
	lp_text_add(out, call->result ? ") = " : ")");
	if (call->result)
		lp_value_text(out, call->result);
	lp_text_add(out, options->colour ? "\033[m    " : "    ");
	if (options->wall_clock) {
		lp_text_wall_clock(out, call->start, false);
		lp_text_char(out, ' ');
	}
	lp_text_safef(out, "%s[%d]  %s", call->comm, call->tid, call->end == LP_CALL_RETURNED ? "" : "at least ");
	lp_text_duration(out, call->duration);
	if (call->probe_cost) {
		lp_text_add(out, " (probes: about ");
		lp_text_duration(out, call->probe_cost);
		lp_text_char(out, ')');
	}
	if (call->end != LP_CALL_RETURNED)
		lp_text_printf(out, "  [%s%s]",
			       call->end == LP_CALL_INLINED ? "" : "cut: ", lp_call_end_text(call->end));
	else if (call->omitted)
		lp_text_add(out, "  [cut: too many steps]");
	lp_text_char(out, '\n');
}

void lp_stepped_call_text(struct lp_text *out, const struct lp_stepped_call *call,
			  const struct lp_steps_options *options, struct lp_capture_sources *sources)
{
	struct call_page page = { call, sources, .shown = LP_MAP_OF(struct lp_value) };
	size_t column = 0;

	add_heading(out, call, options);
	find_recurrences(&page);
	add_steps(&page, 0, call->steps.count);
	LP_EACH(row, &page.rows)
		if (row->left.size <= MAX_VALUE_COLUMN)
			column = LP_MAX(column, row->left.size);
	LP_EACH(row, &page.rows) {
		lp_text_bytes(out, row->left.data, row->left.size);
		if (row->right.size) {
			lp_text_repeat(out, ' ', column - LP_MIN(column, row->left.size) + strlen("   "));
			lp_text_printf(out, options->colour ? "\033[36m%s\033[m" : "%s", lp_text_string(&row->right));
		}
		lp_text_char(out, '\n');
		lp_text_release(&row->left);
		lp_text_release(&row->right);
	}
	LP_RELEASE(&page.rows);
	lp_map_release(&page.shown);
	free(page.recurrences);
}
