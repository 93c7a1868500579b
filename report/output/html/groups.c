/* What the HTML view's hits share with the others of their group: an event, a stack, and rows of the table. */
#include "html.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"

static struct lp_html_group *held_group(const struct lp_html_sample *sample, const struct lp_group *group)
{
	struct lp_html_group *state = lp_html_sample_find(sample, group);

	return state && state->number ? state : NULL;
}

/* A row is its cells, each a text and a rank to sort by. */
static void add_row(struct lp_text *out, const struct lp_layout *layout, const struct lp_event *event,
		    const struct lp_table_row *row)
{
	LP_SCOPED(lp_text) text = { 0 };

	lp_json_open_array(out, NULL);
	for (size_t i = 0; i < layout->column_count; i++) {
		if (!lp_column_applies(&layout->columns[i], event))
			continue;
		text.size = 0;
		lp_cell_text(&text, row->cells[i]);
		lp_json_open_array(out, NULL);
		lp_json_string(out, NULL, lp_text_string(&text));
		lp_json_unsigned(out, NULL, row->cells[i]->rank);
		lp_json_close_array(out);
	}
	lp_json_close_array(out);
}

/* Even numbers are the groups' own rows, and odd ones the rows that have them among their children. */
static void count_in_row(struct lp_html_group *group, const struct lp_table_row *row, uint32_t index)
{
	LP_PUSH(&group->rows, 2 * index + (group->group->row != row));
}

void lp_html_write_rows(struct lp_text *out, struct lp_html_sample *sample, const struct lp_event_table *event)
{
	const struct lp_layout *layout = &sample->table->layout;
	LP_SCOPED(lp_map) indexes = LP_MAP_OF(uint32_t); /* of the rows written; without chains, all of them */

	lp_json_bool(out, "hasChildren", event->has_children);
	lp_json_open_array(out, "columns");
	for (const struct lp_column *column = layout->columns; column < layout->columns + layout->column_count;
	     column++)
		if (lp_column_applies(column, event->event))
			lp_html_string(out, NULL, column->key ? column->key->heading : column->name);
	lp_json_close_array(out);
	lp_json_bool(out, "isInKeyOrder", layout->ordering_columns > 0);
	lp_json_open_array(out, "rows");
	LP_EACH(row, &event->rows) {
		uint32_t index = indexes.values.count;
		bool is_needed = !layout->shows_chains;

		for (const struct lp_tail *tail = (*row)->tails; tail; tail = tail->next) {
			struct lp_html_group *group = held_group(sample, tail->chain->group);

			if (group)
				count_in_row(group, *row, index);
			is_needed |= group != NULL;
		}
		if (is_needed) {
			*(uint32_t *)lp_map_insert(&indexes, row, sizeof(struct lp_table_row *), NULL) = index;
			add_row(out, layout, event->event, *row);
		}
	}
	lp_json_close_array(out);
	for (size_t i = 0; !layout->shows_chains && i < sample->groups.count; i++) {
		const struct lp_table_row *row = sample->groups.items[i]->group->row;
		const uint32_t *index = lp_map_find(&indexes, &row, sizeof(struct lp_table_row *));

		if (index)
			count_in_row(sample->groups.items[i], row, *index);
	}
}

/* A frame as the page knows it. With neither member, it marks where a stack was cut. */
struct shown_frame {
	const struct lp_cell *step; /* NULL if the group has no chain */
	const struct lp_frame *frame;
};

/* Stacks share their outer frames: each is an inner frame on another stack. */
struct frame_on_stack {
	uint64_t outer, frame; /* numbers from 1 */
};

struct stacks {
	struct lp_map frames, stacks, files;
	LP_VECTOR(struct shown_frame) shown; /* of the group in hand, innermost first */
};

static void list_frames(struct stacks *stacks, const struct lp_location *location)
{
	for (size_t i = 0; i < location->frame_count; i++)
		LP_PUSH(&stacks->shown, { .frame = &location->frames[i] });
}

/* The chain has the frames' labels, which tell namesakes apart, and it ends where the report's stacks end. */
static bool label_frames(struct stacks *stacks, const struct lp_chain *chain, bool starts_at_caller)
{
	size_t length = chain->length - chain->first_frame, count = 0;

	for (; count < length; count++) {
		const struct lp_cell *step =
			chain->steps[chain->first_frame + (starts_at_caller ? length - 1 - count : count)];

		if (!step->frame)
			break;
		stacks->shown.items[count].step = step;
	}
	stacks->shown.count = count;
	return count < length;
}

static uint64_t stack_of(struct stacks *stacks, const struct lp_layout *layout, const struct lp_group *group)
{
	struct frame_on_stack key = { 0 };

	stacks->shown.count = 0;
	for (size_t i = 0; i < group->key->depth; i++)
		list_frames(stacks, group->key->stack[i]);
	if (!group->key->depth)
		list_frames(stacks, group->key->code);
	else if (group->chain && label_frames(stacks, group->chain, layout->graph.order == LP_ORDER_CALLER))
		LP_PUSH(&stacks->shown, { 0 });
	for (size_t i = stacks->shown.count; i--;) {
		key.frame = lp_number_of(&stacks->frames, &stacks->shown.items[i], sizeof(struct shown_frame), NULL);
		key.outer = lp_number_of(&stacks->stacks, &key, sizeof(key), NULL);
	}
	return key.outer;
}

static const char *kind_of(const struct lp_frame *frame)
{
	if (frame->is_inline)
		return "inline";
	return frame->location->dso && frame->location->dso->is_kernel ? "kernel" : "user";
}

static void add_frame(struct lp_text *out, struct lp_map *files, const struct shown_frame *shown)
{
	const struct lp_frame *frame = shown->frame;
	LP_SCOPED(lp_text) label = { 0 };

	lp_json_open_object(out, NULL);
	if (shown->step)
		lp_step_text(&label, shown->step);
	else if (frame)
		lp_text_safe(&label, lp_function_name(frame->function));
	lp_json_string(out, "name", frame ? lp_text_string(&label) : "[cut short]");
	lp_json_string(out, "kind", frame ? kind_of(frame) : "key");
	if (frame && frame->file && frame->line) {
		struct lp_html_file *file = lp_map_insert(files, &frame->file, sizeof(const char *), NULL);

		if (!file->frame)
			*file = (struct lp_html_file){ frame, files->values.count - 1 };
		lp_json_unsigned(out, "file", file->index);
		lp_json_unsigned(out, "line", frame->line);
	}
	lp_json_close_object(out);
}

static void add_stacks(struct lp_text *out, struct stacks *stacks)
{
	lp_json_open_array(out, "frames");
	LP_EACH(number, &stacks->frames.values)
		add_frame(out, &stacks->files, lp_map_key(&stacks->frames, *number, NULL));
	lp_json_close_array(out);
	lp_json_open_array(out, "stacks");
	LP_EACH(number, &stacks->stacks.values) {
		const struct frame_on_stack *key = lp_map_key(&stacks->stacks, *number, NULL);

		lp_json_unsigned(out, NULL, key->frame - 1);
		lp_json_signed(out, NULL, (int64_t)key->outer - 1);
	}
	lp_json_close_array(out);
}

void lp_html_write_groups(struct lp_text *out, const struct lp_html_sample *sample)
{
	struct stacks stacks = { .frames = LP_MAP_OF(uint64_t),
				 .stacks = LP_MAP_OF(uint64_t),
				 .files = LP_MAP_OF(struct lp_html_file) };

	lp_json_open_array(out, "groups");
	LP_EACH(held, &sample->groups) {
		const struct lp_group *group = (*held)->group;

		lp_json_open_array(out, NULL);
		lp_json_unsigned(out, NULL, group->key->event->index);
		lp_json_unsigned(out, NULL, stack_of(&stacks, &sample->table->layout, group) - 1);
		lp_json_unsigned(out, NULL, group->count.samples);
		lp_json_unsigned(out, NULL, group->count.period);
		lp_json_open_array(out, NULL);
		LP_EACH(row, &(*held)->rows)
			lp_json_unsigned(out, NULL, *row);
		lp_json_close_array(out);
		lp_json_close_array(out);
	}
	lp_json_close_array(out);
	add_stacks(out, &stacks);
	lp_html_write_files(out, sample->table, &stacks.files);
	lp_map_release(&stacks.frames);
	lp_map_release(&stacks.stacks);
	lp_map_release(&stacks.files);
	LP_RELEASE(&stacks.shown);
}
