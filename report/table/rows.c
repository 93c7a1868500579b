/* Each group's share of the rows: its own row, and with children the row of every frame on its stack. */
#include "table.h"

/* Trees recurse once for each frame. */
enum { MAX_FRAMES = 8192 };

/* What has been worked out about one frame. The cells are made on first use, so that unused ones qualify nothing. */
struct place {
	const struct lp_frame *frame;
	const struct lp_cell *step;
	struct lp_cell **cells; /* by column */
	enum { PARENT_UNTRIED, IS_PARENT, IS_NOT_PARENT } match;
};

struct stack_frame {
	struct place *place;
	const struct lp_branch_totals *branch;
};

struct row_builder {
	struct lp_table *table;
	const struct lp_layout *layout;
	struct lp_map places; /* by location: one for each of its frames */

	/* Of the group in hand. */
	const struct lp_group *group;
	struct lp_event_table *event;
	LP_VECTOR(struct stack_frame) frames; /* innermost first */
	bool is_cut;
	const struct lp_cell *cells[LP_MAX_COLUMNS];
};

static struct place *places_at(struct row_builder *builder, const struct lp_location *location)
{
	struct place **places = lp_map_insert(&builder->places, &location, sizeof(struct lp_location *), NULL);

	if (!*places) {
		*places = LP_ARENA_ARRAY(&builder->places.arena, struct place, location->frame_count);
		for (size_t i = 0; i < location->frame_count; i++)
			(*places)[i].frame = &location->frames[i];
	}
	return *places;
}

static struct lp_cell *cell_of(struct row_builder *builder, struct place *place, size_t column)
{
	if (!place->cells)
		place->cells = LP_ARENA_ARRAY(&builder->places.arena, struct lp_cell *, builder->layout->column_count);
	if (!place->cells[column])
		place->cells[column] =
			lp_cell_of_frame(&builder->table->cells, &builder->layout->columns[column], place->frame);
	return place->cells[column];
}

static const struct lp_cell *step_of(struct row_builder *builder, struct place *place)
{
	struct lp_cells *cells = &builder->table->cells;

	if (!place->step)
		place->step = lp_cell_of_frame(cells, &cells->steps, place->frame);
	return place->step;
}

static const struct lp_cell *label(struct row_builder *builder, const struct lp_column *column, const char *text)
{
	struct lp_value value = lp_string_value(text);

	return lp_cell_of_value(&builder->table->cells, column, &value);
}

static void expand_stack(struct row_builder *builder)
{
	const struct lp_group_key *key = builder->group->key;

	builder->frames.count = 0;
	for (size_t i = 0; i < key->depth && builder->frames.count < MAX_FRAMES; i++) {
		struct place *places = places_at(builder, key->stack[i]);
		bool is_source = i % 2 && i / 2 < key->branch_count;

		for (size_t inner = 0; inner < key->stack[i]->frame_count; inner++)
			LP_PUSH(&builder->frames,
				{ &places[inner], is_source && !inner ? &builder->group->branches[i / 2] : NULL });
	}
	builder->is_cut = key->is_cut || builder->frames.count >= MAX_FRAMES;
	builder->frames.count = LP_MIN(builder->frames.count, (size_t)MAX_FRAMES);
}

static struct place *find_parent(const struct row_builder *builder)
{
	LP_EACH(frame, &builder->frames) {
		struct place *place = frame->place;
		const struct lp_function *function = place->frame->function;

		if (place->match == PARENT_UNTRIED)
			place->match = function && regexec(builder->layout->parent, function->name, 0, NULL, 0) == 0
					       ? IS_PARENT
					       : IS_NOT_PARENT;
		if (place->match == IS_PARENT)
			return place;
	}
	return NULL;
}

/* A sample belongs to the out-of-line function, as in perf; a probe's hit to the function that was probed. */
static const struct lp_cell *cell_at(struct row_builder *builder, const struct lp_location *location, size_t column)
{
	bool is_outermost =
		builder->layout->columns[column].key->reads == LP_READS_FUNCTION && !builder->group->key->event->probe;
	struct place *places = places_at(builder, location);
	struct lp_cell *cell = cell_of(builder, &places[is_outermost ? location->frame_count - 1 : 0], column);

	cell->is_inline = false;
	return cell;
}

static const struct lp_cell *own_frame_cell(struct row_builder *builder, size_t column)
{
	const struct lp_group_key *key = builder->group->key;
	const struct lp_column *described = &builder->layout->columns[column];

	if (described->key->subject == LP_OF_BRANCH_SOURCE)
		return cell_at(builder, key->source, column);
	if (described->key->subject == LP_OF_DATA)
		return key->data ? cell_at(builder, key->data, column) : label(builder, described, "[unknown]");
	if (described->key->subject == LP_OF_CALLER) {
		size_t at = key->event->probe || !key->depth ? 1 : key->stack[0]->frame_count;

		return at < builder->frames.count ? cell_of(builder, builder->frames.items[at].place, column)
						  : label(builder, described, "[unknown]");
	}
	if (described->key->subject != LP_OF_PARENT)
		return cell_at(builder, key->code, column);

	struct place *parent = find_parent(builder);

	return parent ? cell_of(builder, parent, column) : label(builder, described, "[other]");
}

static void set_own_cells(struct row_builder *builder)
{
	const struct lp_value *value = builder->group->values;

	for (size_t i = 0; i < builder->layout->column_count; i++) {
		const struct lp_column *column = &builder->layout->columns[i];

		builder->cells[i] = lp_column_is_of_frame(column)
					    ? own_frame_cell(builder, i)
					    : lp_cell_of_value(&builder->table->cells, column, value++);
	}
}

static bool starts_at_caller(const struct row_builder *builder)
{
	enum lp_graph_order order = builder->layout->graph.order;

	return order == LP_ORDER_CALLER || (order == LP_ORDER_UNSAID && builder->event->has_children);
}

/* The frame at that position of a call graph. */
static const struct stack_frame *shown_frame(const struct row_builder *builder, size_t position)
{
	return &builder->frames.items[starts_at_caller(builder) ? builder->frames.count - 1 - position : position];
}

static bool leads_chains(const struct row_builder *builder, const struct lp_column *column)
{
	if (column->key)
		return column->key->of_hit;
	return lp_column_applies(column, builder->event->event);
}

static const struct lp_chain *new_chain(struct row_builder *builder)
{
	struct lp_arena *arena = &builder->table->arena;
	struct lp_chain *chain = LP_ARENA_NEW(arena, struct lp_chain);
	size_t room = builder->layout->column_count + builder->frames.count + 2;
	const struct lp_cell *cut = builder->is_cut ? label(builder, NULL, "[cut short]") : NULL;

	chain->group = builder->group;
	chain->count = builder->group->count;
	chain->steps = LP_ARENA_ARRAY(arena, const struct lp_cell *, room);
	if (builder->group->key->branch_count)
		chain->branches = LP_ARENA_ARRAY(arena, const struct lp_branch_totals *, room);

	chain->steps[chain->length++] = label(builder, NULL, builder->event->event->name);
	for (size_t i = 0; i < builder->layout->column_count; i++)
		if (leads_chains(builder, &builder->layout->columns[i]))
			chain->steps[chain->length++] = builder->cells[i];
	chain->first_frame = chain->length;
	if (cut && starts_at_caller(builder))
		chain->steps[chain->length++] = cut;
	for (size_t i = 0; i < builder->frames.count; i++) {
		if (chain->branches)
			chain->branches[chain->length] = shown_frame(builder, i)->branch;
		chain->steps[chain->length++] = step_of(builder, shown_frame(builder, i)->place);
	}
	if (cut && !starts_at_caller(builder))
		chain->steps[chain->length++] = cut;
	LP_PUSH(&builder->table->chains, chain);
	return chain;
}

/* Counts the group under the row of the builder's cells, unless recursion has brought it there before. */
static struct lp_table_row *count_in_row(struct row_builder *builder, const struct lp_chain *chain, size_t start)
{
	struct lp_map *rows = &builder->event->row_map;
	struct lp_table_row *row =
		lp_map_insert(rows, builder->cells, builder->layout->column_count * sizeof(struct lp_cell *), NULL);

	if (row->last_counted == builder->group)
		return row;
	row->last_counted = builder->group;
	row->cells = lp_map_key(rows, row, NULL);
	lp_count_add(&row->total, builder->group->count);
	if (chain) {
		struct lp_tail *tail = LP_ARENA_NEW(&builder->table->arena, struct lp_tail);

		*tail = (struct lp_tail){ chain, row->tails, start };
		row->tails = tail;
		row->has_graph |= builder->group->key->has_stack ||
				  (builder->layout->shows_inline_alone && builder->frames.count > 1);
	}
	return row;
}

static void count_callers(struct row_builder *builder, const struct lp_chain *chain)
{
	const struct lp_layout *layout = builder->layout;
	size_t first_step = chain ? chain->first_frame + (builder->is_cut && starts_at_caller(builder)) : 0;

	for (size_t position = 0; position < builder->frames.count; position++) {
		struct place *place = shown_frame(builder, position)->place;

		for (size_t i = 0; i < layout->column_count; i++)
			if (lp_column_is_of_frame(&layout->columns[i]) && layout->columns[i].key->subject == LP_OF_CODE)
				builder->cells[i] = cell_of(builder, place, i);
		count_in_row(builder, chain, first_step + position);
	}
}

static void add_group(struct row_builder *builder, struct lp_group *group)
{
	builder->group = group;
	builder->event = &builder->table->events.items[group->key->event->index];
	lp_count_add(&builder->event->count, group->count);
	expand_stack(builder);
	if (builder->is_cut)
		builder->event->cut_stacks += group->count.samples;
	if (builder->layout->options->exclude_other && !find_parent(builder))
		return;

	set_own_cells(builder);
	const struct lp_chain *chain = builder->layout->shows_chains ? new_chain(builder) : NULL;
	struct lp_table_row *row = count_in_row(builder, chain, chain ? chain->first_frame : 0);

	lp_count_add(&row->self, group->count);
	group->row = row;
	group->chain = chain;
	if (builder->event->has_children)
		count_callers(builder, chain);
}

void lp_table_add_rows(struct lp_table *table)
{
	struct row_builder builder = { .table = table, .layout = &table->layout, .places = LP_MAP_OF(struct place *) };

	LP_EACH(group, &table->groups)
		add_group(&builder, *group);
	lp_map_release(&builder.places);
	LP_RELEASE(&builder.frames);
}
