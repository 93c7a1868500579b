/* Counts hits by function, line, address and value. */
#include "annotation.h"

#include <fnmatch.h>

enum { MAX_VALUES_OF_A_FIELD = 1 << 16 };

static bool is_asked_for(const struct lp_function *function, const char *name)
{
	return function && (strcmp(function->name, name) == 0 || fnmatch(name, function->name, 0) == 0);
}

/* A probe is about the function that it names, even an inlined one; a sample is about the one that was running. */
static const struct lp_frame *frame_to_annotate(const struct lp_hit *hit, const struct lp_location *location,
						const char *name)
{
	const struct lp_frame *outermost = &location->frames[location->frame_count - 1];

	if (!name)
		return hit->event->probe ? location->frames : outermost;
	for (const struct lp_frame *frame = location->frames; frame <= outermost; frame++)
		if (is_asked_for(frame->function, name))
			return frame;
	return is_asked_for(location->symbol, name) ? outermost : NULL;
}

static struct lp_annotated_function *function_of(struct lp_annotation *annotation, const struct lp_frame *frame,
						 const struct lp_event *event)
{
	/* Its inlined and out-of-line copies are one function here. */
	const struct lp_function *function = frame->function;
	uint64_t identity[] = { (uintptr_t)function->dso, (uintptr_t)frame->file, (uintptr_t)event,
				function->line ?: function->link_address };
	struct lp_text *key = &annotation->key;
	bool is_new;

	key->size = 0;
	lp_text_bytes(key, identity, sizeof(identity));
	lp_text_add(key, function->name);
	struct lp_annotated_function *annotated =
		lp_map_insert(&annotation->by_function, key->data, key->size, &is_new);

	if (is_new)
		LP_PUSH(&annotation->functions, annotated);
	if (is_new || frame->line < annotated->frame.line)
		annotated->frame = *frame;
	annotated->event = event;
	return annotated;
}

static void count_value(struct lp_annotation *annotation, struct lp_line_hits *line, const struct lp_value *value)
{
	struct lp_field_counts *field = LP_FIND(known, &line->fields, strcmp(known->name, value->name) == 0);

	if (!field)
		field = LP_PUSH(&line->fields, { lp_arena_strdup(&annotation->arena, value->name),
						 .counts.limit = MAX_VALUES_OF_A_FIELD });
	lp_commonest_add(&field->counts, value);
}

static void count_line(struct lp_annotation *annotation, struct lp_annotated_function *function, unsigned int number,
		       struct lp_hit *hit)
{
	uint64_t key[] = { (uintptr_t)function, (uintptr_t)hit->event, number };
	struct lp_line_hits *line = lp_map_insert(&annotation->by_line, key, sizeof(key), NULL);
	const struct lp_value *fields = lp_hit_fields(hit);

	if (!line->hits++)
		LP_PUSH(&function->lines, line);
	line->line = number;
	line->event = hit->event;
	for (size_t i = 0; i < fields->length; i++)
		count_value(annotation, line, &fields->items[i]);
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct lp_annotation *annotation = (struct lp_annotation *)visitor;
	const struct lp_location *location = lp_hit_location(hit);
	const struct lp_frame *frame = frame_to_annotate(hit, location, annotation->options->function);

	if (!frame || !frame->function)
		return NULL;
	struct lp_annotated_function *function = function_of(annotation, frame, hit->event->probe ? NULL : hit->event);
	const void *key[] = { function, location };
	struct lp_address_counts *address = lp_map_insert(&annotation->by_address, key, sizeof(key), NULL);

	if (!address->hits++)
		LP_PUSH(&function->addresses, address);
	address->location = location;
	function->hits++;
	count_line(annotation, function, frame->line, hit);
	return NULL;
}

static int by_hits(const void *first, const void *second)
{
	const struct lp_annotated_function *a = *(void *const *)first, *b = *(void *const *)second;

	return LP_COMPARE(b->hits, a->hits) ?: strcmp(a->frame.function->name, b->frame.function->name);
}

static void sort_function(struct lp_annotated_function *function)
{
	LP_SORT_BY(line, &function->lines, (*line)->line, (*line)->event->index);
	LP_SORT_BY(counts, &function->addresses, (*counts)->location->address);
	LP_EACH(line, &function->lines) {
		LP_EACH(field, &(*line)->fields)
			field->values = lp_commonest_sort(&field->counts);
	}
}

struct lp_error *lp_annotation_gather(struct lp_annotation *annotation, struct lp_analysis *analysis)
{
	/* In order, so that the values that are forgotten past the limit are always the same ones. */
	annotation->visitor = (struct lp_visitor){ .visit = visit, .needs_time_order = true };
	LP_TRY(lp_analysis_walk(analysis, &annotation->visitor));
	LP_SORT(&annotation->functions, by_hits);
	LP_EACH(function, &annotation->functions)
		sort_function(*function);
	return NULL;
}

bool lp_next_shown_line(const struct lp_annotated_function *function, struct lp_shown_line *line)
{
	size_t entry = line->end_entry;
	uint64_t number = LP_MAX(line->has_started ? line->number + 1ULL : 0, function->first_line);

	while (number <= function->last_line && number <= (function->source ? function->source->lines.count : 0) &&
	       !lp_source_line(function->source, number))
		number++;
	if (number > function->last_line || !lp_source_line(function->source, number))
		number = UINT64_MAX;
	if (entry < function->lines.count)
		number = LP_MIN(number, function->lines.items[entry]->line);
	if (number == UINT64_MAX)
		return false;
	*line = (struct lp_shown_line){ number, lp_source_line(function->source, number), 0, entry, entry, true };
	for (; line->end_entry < function->lines.count && function->lines.items[line->end_entry]->line == number;
	     line->end_entry++)
		line->hits += function->lines.items[line->end_entry]->hits;
	return true;
}
