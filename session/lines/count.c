/* One probe for each distinct address of some lines. A line's count is the total of its sites. */
#include "internal/session/lines.h"

#include "../state.h"

#include "internal/probe/condition.h"
#include "internal/tracefs/records.h"

/* A probe's payload has 8 common bytes and its address, and then the one argument that it has without BPF. */
enum { PROBE_NUMBER_OFFSET = 16 };

struct probe {
	const struct lp_plan *plan;
	size_t event, site; /* indexes in the plan */
	uint64_t recorded_hits;
};

struct event_counter {
	const struct lp_planned_event *event;
	struct lp_bpf_counter *counter;
};

struct lp_site_counts {
	struct lp_attacher attacher;
	struct lp_sink sink;
	struct lp_session *session;
	bool uses_bpf;
	LP_VECTOR(struct probe) probes;
	struct lp_map probe_of_site; /* from the address of a struct lp_site to an index in probes */
	LP_VECTOR(struct event_counter) counters;
	struct lp_parser *parser;
};

static struct lp_error *attach(struct lp_attacher *attacher, const struct lp_plan *plan,
			       const struct lp_planned_event *event, int perf_fd)
{
	struct lp_site_counts *sites = (struct lp_site_counts *)attacher;
	const struct lp_audience *audience = NULL;
	struct lp_error *err = lp_in_kernel_audience(sites->session, &audience)
				       ?: lp_bpf_counter_new(plan->target, event, audience, perf_fd,
							     &LP_PUSH(&sites->counters, { .event = event })->counter);

	return lp_error_hint(err, "--no-bpf counts with a record for each hit");
}

static struct lp_site_counts *of_sink(struct lp_sink *sink)
{
	return (struct lp_site_counts *)((char *)sink - offsetof(struct lp_site_counts, sink));
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	of_sink(sink)->parser = lp_parser_new(header);
	return NULL;
}

static struct lp_error *count_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct lp_site_counts *sites = of_sink(sink);
	struct lp_cursor cursor = { .rest = records };
	struct lp_sample sample;

	for (struct lp_record record; lp_record_next(&cursor, &record);) {
		if (!lp_parse_sample(sites->parser, &record, &sample))
			continue;

		struct lp_cursor payload = { .rest = sample.raw };
		lp_read_bytes(&payload, PROBE_NUMBER_OFFSET);

		uint32_t number = lp_read_u32(&payload);
		if (!payload.overrun && number < sites->probes.count)
			sites->probes.items[number].recorded_hits++;
	}
	return NULL;
}

static struct lp_error *nothing_to_do(struct lp_sink *sink)
{
	return NULL;
}

static struct lp_site_counts *site_counts_new(struct lp_session *session)
{
	struct lp_site_counts *sites = LP_NEW(struct lp_site_counts);

	sites->attacher.attach = attach;
	sites->sink = (struct lp_sink){ begin, count_records, nothing_to_do, nothing_to_do, NULL };
	sites->session = session;
	sites->uses_bpf = lp_session_plan_options(session)->may_use_bpf;
	sites->probe_of_site = LP_MAP_OF(size_t);
	if (sites->uses_bpf)
		lp_session_set_attacher(session, &sites->attacher);
	return sites;
}

static bool fits(const struct lp_plan *plan, const struct lp_planned_event *event, const struct lp_site *site)
{
	LP_EACH(other, &event->sites)
		if (!lp_bpf_tells_apart(plan->target, site, other->site))
			return false;
	return true;
}

/* Closing an event is slow, so there are as few as BPF allows. */
static struct lp_planned_event *event_for(struct lp_site_counts *sites, struct lp_plan *plan,
					  const struct lp_site *site)
{
	LP_EACH(event, &plan->events)
		if (!sites->uses_bpf || fits(plan, event, site))
			return event;
	return LP_PUSH(&plan->events, { .group = lp_session_plan_options(sites->session)->session_group,
					.name = lp_arena_format(&plan->arena, "lines_%zu", sites->probes.count) });
}

static struct lp_error *add_probe(struct lp_site_counts *sites, struct lp_plan *plan, const struct lp_site *site)
{
	struct lp_planned_event *event = event_for(sites, plan, site);
	LP_SCOPED(lp_text) definition = { 0 };

	lp_text_printf(&definition, "p:%s/%s ", event->group, event->name);
	LP_TRY(lp_target_place(plan->target, site, &definition));
	if (!sites->uses_bpf)
		lp_text_printf(&definition, " number=\\%zu:u32", sites->probes.count);
	LP_PUSH(&sites->probes, { plan, event - plan->events.items, event->sites.count, 0 });
	LP_PUSH(&event->sites,
		{ .site = site, .definition = lp_arena_strdup(&plan->arena, lp_text_string(&definition)) });
	return NULL;
}

static struct lp_error *add_probes(struct lp_site_counts *sites, struct lp_plan *plan, const struct lp_listing *listing)
{
	LP_SCOPED(lp_map) probe_at = LP_MAP_OF(size_t);

	LP_EACH(line, &listing->lines) {
		for (const struct lp_site *site = line->sites; site < line->sites + line->site_count; site++) {
			bool is_new;
			size_t *probe = lp_map_insert(&probe_at, &site->link_address, sizeof(uint64_t), &is_new);

			if (is_new) {
				*probe = sites->probes.count;
				LP_TRY(add_probe(sites, plan, site));
			}
			*(size_t *)lp_map_insert(&sites->probe_of_site, &site, sizeof(site), NULL) = *probe;
		}
	}
	return NULL;
}

static struct lp_error *nothing_to_count(const struct lp_listing *listing, const char *range)
{
	struct lp_error *err = lp_error_new(LP_NO_CODE, "no line of %s can be probed", range);

	LP_EACH(line, &listing->lines)
		if (line->refusal)
			return lp_error_hint(err, "line %u: %s", line->line, line->refusal);
	return err;
}

struct listing_search {
	struct lp_target_search search;
	const char *range;
	struct lp_resolve_options options;
	struct lp_listing *listing;
	struct lp_target *target;
};

static struct lp_error *try_listing(struct lp_target_search *base, struct lp_target *target)
{
	struct listing_search *search = (struct listing_search *)base;

	lp_listing_release(search->listing);
	search->target = target;
	return lp_resolve_listing(target, search->range, &search->options, search->listing);
}

struct lp_error *lp_line_counts_add(struct lp_line_counts *counts, struct lp_session *session,
				    const struct lp_spec_request *request)
{
	struct lp_listing *listing = &LP_PUSH(&counts->listings, { 0 })->listing;
	struct listing_search search = { .search.try_target = try_listing,
					 .range = request->text,
					 .options = lp_session_plan_options(session)->resolve,
					 .listing = listing };
	LP_SCOPED(lp_plan) *plan = LP_NEW(struct lp_plan);

	if (!counts->sites)
		counts->sites = site_counts_new(session);
	search.options.reads_nothing = search.options.is_for_totals = true;
	LP_TRY(lp_session_search(session, request, &search.search));
	plan->target = search.target;
	plan->name = lp_arena_strdup(&plan->arena, request->text);
	LP_TRY(add_probes(counts->sites, plan, listing));
	if (!plan->events.count)
		return nothing_to_count(listing, request->text);
	lp_session_add_plan(session, LP_TAKE(plan));
	return NULL;
}

struct lp_sink *lp_line_counts_sink(struct lp_line_counts *counts)
{
	return counts->sites->uses_bpf ? NULL : &counts->sites->sink;
}

static uint64_t hits_of(const struct lp_site_counts *sites, const struct lp_site *site)
{
	const struct probe *probe =
		&sites->probes.items[*(size_t *)lp_map_find(&sites->probe_of_site, &site, sizeof(site))];

	LP_EACH(it, &sites->counters)
		if (it->event == &probe->plan->events.items[probe->event])
			return lp_bpf_counter_read(it->counter, probe->site);
	return probe->recorded_hits;
}

static uint64_t total_of(const struct lp_site_counts *sites, const struct lp_listed_line *line)
{
	uint64_t added = 0, subtracted = 0;

	for (const struct lp_site *site = line->sites; site < line->sites + line->site_count; site++)
		*(site->is_subtracted ? &subtracted : &added) += hits_of(sites, site);
	/* Counting may have begun or ended between two of the sites. */
	return added - LP_MIN(added, subtracted);
}

void lp_line_counts_collect(struct lp_line_counts *counts)
{
	LP_EACH(it, &counts->listings) {
		it->counts = LP_ARENA_ARRAY(&it->listing.arena, uint64_t, it->listing.lines.count);
		LP_EACH(line, &it->listing.lines)
			it->counts[line - it->listing.lines.items] = total_of(counts->sites, line);
	}
}

void lp_line_counts_release(struct lp_line_counts *counts)
{
	struct lp_site_counts *sites = counts->sites;

	LP_EACH(it, &counts->listings)
		lp_listing_release(&it->listing);
	LP_RELEASE(&counts->listings);
	if (!sites)
		return;
	LP_EACH(it, &sites->counters)
		lp_bpf_counter_free(it->counter);
	LP_RELEASE(&sites->counters);
	LP_RELEASE(&sites->probes);
	lp_map_release(&sites->probe_of_site);
	lp_parser_free(sites->parser);
	free(LP_TAKE(counts->sites));
}
