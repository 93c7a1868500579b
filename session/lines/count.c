/* One plan for the distinct addresses of some lines. A line's count is the total of its sites. */
#include "internal/session/lines.h"

#include "../state.h"

#include "internal/tracefs/records.h"

/* A payload has 8 common bytes and the site's address before its arguments. */
enum { SITE_NUMBER_OFFSET = 16 };

/* The plan for one listing. */
struct counted_plan {
	const struct lp_plan *plan;
	struct lp_map site_numbers; /* by link address */
	uint64_t *recorded_hits;    /* of each counter, where the back end cannot count */
};

struct lp_site_counts {
	struct lp_sink sink;
	struct lp_session *session;
	LP_VECTOR(struct counted_plan) plans;
	struct lp_parser *parser;
};

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	((struct lp_site_counts *)sink)->parser = lp_parser_new(header);
	return NULL;
}

/* The session has one event for each plan, and no others before them. */
static struct lp_error *count_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct lp_site_counts *sites = (struct lp_site_counts *)sink;
	struct lp_cursor cursor = { .rest = records };
	struct lp_sample sample;

	for (struct lp_record record; lp_record_next(&cursor, &record);) {
		if (!lp_parse_sample(sites->parser, &record, &sample) || sample.origin.event >= sites->plans.count)
			continue;

		const struct counted_plan *counted = &sites->plans.items[sample.origin.event];
		struct lp_cursor payload = { .rest = sample.raw };

		lp_read_bytes(&payload, SITE_NUMBER_OFFSET);

		uint32_t number = counted->plan->sites.count > 1 ? lp_read_u32(&payload) : 0;

		if (!payload.overrun && number < counted->plan->sites.count)
			counted->recorded_hits[lp_counter_number(number, false)]++;
	}
	return NULL;
}

static void add_distinct_sites(const struct lp_site *first, size_t count, struct lp_map *numbers,
			       struct lp_sites *sites)
{
	for (size_t i = 0; i < count; i++) {
		bool is_new;
		size_t *number = lp_map_insert(numbers, &first[i].link_address, sizeof(first[i].link_address), &is_new);

		if (is_new) {
			*number = sites->count;
			LP_PUSH(sites, first[i]);
		}
	}
}

static struct lp_error *nothing_to_count(const struct lp_listing *listing, const char *range)
{
	struct lp_error *err = lp_error_new(LP_NO_CODE, "no line of %s can be probed", range);

	LP_EACH(line, &listing->lines)
		if (line->refusal)
			return lp_error_hint(err, "line %u: %s", line->line, line->refusal);
	return err;
}

struct lp_error *lp_line_counts_add(struct lp_line_counts *counts, struct lp_session *session,
				    const struct lp_spec_request *request)
{
	struct lp_listing *listing = &LP_PUSH(&counts->listings, { 0 })->listing;
	struct lp_resolve_options options = lp_session_plan_options(session)->resolve;
	struct lp_target *target;
	LP_SCOPED(lp_sites) sites = { 0 };
	struct lp_plan *plan;

	if (!counts->sites) {
		counts->sites = LP_NEW(struct lp_site_counts);
		*counts->sites = (struct lp_site_counts){ { begin, .write = count_records }, .session = session };
	}
	options.reads_nothing = options.is_for_totals = true;
	LP_TRY(lp_session_list_lines(session, request, &options, listing, &target));

	struct counted_plan *counted = LP_PUSH(&counts->sites->plans, { .site_numbers = LP_MAP_OF(size_t) });

	LP_EACH(line, &listing->lines) {
		add_distinct_sites(line->sites, line->site_count, &counted->site_numbers, &sites);
		add_distinct_sites(line->check.sites, line->check.count, &counted->site_numbers, &sites);
		add_distinct_sites(line->zero_check.sites, line->zero_check.count, &counted->site_numbers, &sites);
	}
	if (!sites.count)
		return nothing_to_count(listing, request->text);
	LP_TRY(lp_plan_counts(target, &sites, request->text, lp_session_plan_options(session), &plan));
	counted->plan = plan;
	counted->recorded_hits = LP_ARENA_ARRAY(&plan->arena, uint64_t, lp_counter_number(plan->sites.count, false));
	lp_session_add_plan(session, plan);
	return NULL;
}

struct lp_sink *lp_line_counts_sink(struct lp_line_counts *counts)
{
	LP_EACH(counted, &counts->sites->plans)
		if (!counted->plan->backend->runs_programs)
			return &counts->sites->sink;
	return NULL;
}

static uint64_t hits_of(const struct lp_site_counts *sites, size_t index, const struct lp_site *site)
{
	const struct counted_plan *counted = &sites->plans.items[index];
	const struct lp_installed_event *installed = sites->session->events.items[index].installed;
	size_t number = *(size_t *)lp_map_find(&counted->site_numbers, &site->link_address, sizeof(site->link_address));
	const uint64_t *hits = installed && installed->site_counts ? installed->site_counts : counted->recorded_hits;
	const struct lp_counted_site *sum = &counted->plan->counted.items[number];
	uint64_t total = 0;

	for (size_t i = 0; i < sum->count; i++)
		total += hits[sum->counters[i]];
	return total;
}

static int64_t sum_of(const struct lp_site_counts *sites, size_t index, const struct lp_site *first, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += first[i].is_subtracted ? -hits_of(sites, index, &first[i]) : hits_of(sites, index, &first[i]);
	return sum;
}

static bool passes(const struct lp_site_counts *sites, size_t index, struct lp_site_check check)
{
	return check.count && !sum_of(sites, index, check.sites, check.count);
}

static uint64_t settle(const struct lp_site_counts *sites, size_t index, struct lp_listed_line *line)
{
	int64_t total = sum_of(sites, index, line->sites, line->site_count);

	if (passes(sites, index, line->check))
		line->doubt = NULL;
	if (total <= 0 && line->is_zero_weak && !passes(sites, index, line->zero_check))
		line->doubt = line->doubt ?: "it has no effect that would show that it ran";
	return LP_MAX(total, 0); /* counting may have begun or ended between two of the sites */
}

void lp_line_counts_collect(struct lp_line_counts *counts)
{
	LP_EACH(it, &counts->listings) {
		it->counts = LP_ARENA_ARRAY(&it->listing.arena, uint64_t, it->listing.lines.count);
		LP_EACH(line, &it->listing.lines)
			it->counts[line - it->listing.lines.items] =
				settle(counts->sites, it - counts->listings.items, line);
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
	LP_EACH(counted, &sites->plans)
		lp_map_release(&counted->site_numbers);
	LP_RELEASE(&sites->plans);
	lp_parser_free(sites->parser);
	free(LP_TAKE(counts->sites));
}
