/* One capture's part in an analysis: its events as users know them, its timeline and its losses. */
#include "core.h"

#include "internal/dwarf/ranges.h"

static bool is_dummy(const struct lp_capture_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static void add_field_names(struct lp_analysis *analysis, struct lp_event *event, const char *const *names,
			    size_t count)
{
	LP_SCOPED(lp_map) seen = { 0 };
	const char **all = LP_ARENA_ARRAY(&analysis->arena, const char *, event->field_count + count);
	size_t total = 0;

	for (size_t i = 0; i < event->field_count + count; i++) {
		const char *name = i < event->field_count ? event->field_names[i] : names[i - event->field_count];

		if (lp_map_add(&seen, name, strlen(name)) && strcmp(name, LP_CHOSEN_FIELD) != 0)
			all[total++] = name;
	}
	event->field_names = all;
	event->field_count = total;
}

/* A spec's first word is [NAME=]POINT. An = after a ; belongs to a pattern. */
static const char *point_of(const char *spec, struct lp_arena *arena)
{
	if (!spec)
		return NULL;
	spec += strspn(spec, " \t");
	size_t name_length = strcspn(spec, "=;\\ \t");

	spec += spec[name_length] == '=' ? name_length + 1 : 0;
	return lp_arena_strndup(arena, spec, strcspn(spec, " \t"));
}

static struct lp_event describe(struct lp_analysis *analysis, const struct lp_capture_event *recorded,
				const struct lp_payload_layout *layout)
{
	const struct lp_catalog_event *known = layout->catalog_event;
	const char *colon = strchr(recorded->name, ':');

	if (known)
		return (struct lp_event){ .group = known->group,
					  .name = known->probe->name,
					  .probe = known->probe,
					  .point = point_of(known->probe->spec, &analysis->arena) };
	if (!colon || (recorded->attr.type != PERF_TYPE_TRACEPOINT && !recorded->format))
		return (struct lp_event){ .name = recorded->name };
	return (struct lp_event){ .group = lp_arena_strndup(&analysis->arena, recorded->name, colon - recorded->name),
				  .name = colon + 1 };
}

/*
 * Events of one name are one event in all captures. Each session has a group of its own, so a probe goes without; and
 * the second probe of some name in one capture goes with the second in another.
 */
static char *key_of_probe(const struct lp_catalog *catalog, const struct lp_catalog_probe *probe)
{
	size_t earlier = 0;

	LP_EACH(other, &catalog->probes) {
		if (*other == probe)
			break;
		earlier += strcmp((*other)->name, probe->name) == 0;
	}
	return lp_format("%zu %s", earlier, probe->name);
}

static struct lp_event *need_event(struct lp_analysis *analysis, const struct lp_input *input, size_t index)
{
	const struct lp_capture_event *recorded = &input->header->events.items[index];
	const struct lp_payload_layout *layout = &input->payloads.layouts[index];
	const struct lp_catalog_probe *probe = layout->catalog_event ? layout->catalog_event->probe : NULL;
	LP_SCOPED_FREE char *key =
		probe ? key_of_probe(&input->payloads.catalog, probe) : lp_format("- %s", recorded->name);
	bool is_new;
	struct lp_event *event = lp_map_insert(&analysis->events_by_name, key, strlen(key), &is_new);

	if (is_new) {
		*event = describe(analysis, recorded, layout);
		event->index = analysis->events.count;
		LP_PUSH(&analysis->events, event);
	}
	event->sample_type |= recorded->attr.sample_type;
	if (probe)
		add_field_names(analysis, event, probe->field_names, probe->field_count);
	else
		add_field_names(analysis, event, layout->field_names, layout->field_count);
	return event;
}

static struct lp_input *find_or_add(struct lp_analysis *analysis, const struct lp_capture_header *header)
{
	LP_EACH(known, &analysis->inputs)
		if ((*known)->header == header)
			return *known;
	struct lp_input *input = LP_NEW(struct lp_input);

	input->index = analysis->inputs.count;
	input->has_times = true;
	input->header = header;
	input->timeline = lp_timeline_new(header, analysis->symbolizer);
	input->arch = header->arch ? lp_arch_named(header->arch) : lp_arch_host();
	input->host = lp_map_intern(&analysis->names, header->host ?: "[unknown]");
	return *LP_PUSH(&analysis->inputs, input);
}

struct lp_input *lp_input_for(struct lp_analysis *analysis, const struct lp_capture_header *header)
{
	struct lp_input *input = find_or_add(analysis, header);
	size_t first = input->payloads.layout_count;

	lp_payloads_update(&input->payloads, header, analysis->options.notices);
	lp_symbolizer_add_catalog(analysis->symbolizer, &input->payloads.catalog);
	input->events = lp_resize(input->events, header->events.count + 1, sizeof(*input->events));
	memset(input->events + first, 0, (header->events.count + 1 - first) * sizeof(*input->events));
	for (size_t i = first; i < header->events.count; i++) {
		const struct lp_catalog_event *known = input->payloads.layouts[i].catalog_event;

		if (!is_dummy(&header->events.items[i]) && !(known && known->is_helper))
			input->events[i].event = need_event(analysis, input, i);
	}
	return input;
}

void lp_input_apply(struct lp_input *input, const struct lp_record *side_band, uint64_t moment)
{
	struct lp_change change;
	struct lp_loss loss;

	if (lp_parse_change(input->payloads.parser, side_band, &change)) {
		change.time = moment;
		lp_timeline_apply(input->timeline, &change);
	} else if (lp_parse_loss(input->payloads.parser, side_band, &loss)) {
		struct lp_input_event *event = &input->events[loss.event];

		*(loss.is_exact ? &event->exact_losses : &event->reported_losses) += loss.count;
		input->lost_is_bound |= loss.is_bound;
		if (loss.observed)
			input->observed = loss.observed;
		input->has_exact_losses |=
			loss.is_exact && input->header->events.items[loss.event].attr.read_format & PERF_FORMAT_LOST;
	}
}

/*
 * A recorder that can read each event's losses ends with LOST_SAMPLES records, which include what LOST ones reported on
 * the way. A LOST record names whichever event wrote next, so its count may be of hits whatever it names.
 */
void lp_inputs_count_losses(struct lp_analysis *analysis)
{
	analysis->lost = 0;
	analysis->observed = 1;
	LP_EACH(event, &analysis->events)
		(*event)->lost = 0;
	LP_EACH(input, &analysis->inputs) {
		analysis->lost_is_bound |= (*input)->lost_is_bound;
		analysis->observed = LP_MIN(analysis->observed, (*input)->observed ?: 1);
		for (size_t i = 0; i < (*input)->header->events.count; i++) {
			const struct lp_input_event *recorded = &(*input)->events[i];
			uint64_t lost = (*input)->has_exact_losses ? 0 : recorded->reported_losses;

			if (recorded->event) {
				lost += recorded->exact_losses;
				recorded->event->lost += lost;
			}
			analysis->lost += lost;
		}
	}
}

void lp_input_free(struct lp_input *input)
{
	lp_timeline_free(input->timeline);
	lp_payloads_release(&input->payloads);
	free(input->events);
	free(input);
}

struct lp_interval lp_input_calm_around(const struct lp_input *input, uint64_t moment)
{
	if (!input->capture)
		return (struct lp_interval){ 0 };
	const struct lp_timed_record *records = input->capture->side_band.items;
	size_t past = LP_COUNT_BEGUN(&input->capture->side_band, moment);

	return (struct lp_interval){ past ? records[past - 1].moment : 0,
				     past < input->capture->side_band.count ? records[past].moment : UINT64_MAX };
}
