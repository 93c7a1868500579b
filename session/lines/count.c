/* One plan for each listing. A line's count is the total of its sites. */
#include "internal/session/lines.h"

#include "internal/probe/backend.h"
#include "internal/tracefs/records.h"

/* A payload has 8 common bytes and the site's address before its arguments. */
enum { SITE_NUMBER_OFFSET = 16 };

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	((struct lp_line_counts *)sink)->parser = lp_parser_new(header);
	return NULL;
}

/* The session has one event for each plan, and no others before them. */
static struct lp_error *count_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct lp_line_counts *counts = (struct lp_line_counts *)sink;
	struct lp_cursor cursor = { .rest = records };
	struct lp_sample sample;

	for (struct lp_record record; lp_record_next(&cursor, &record);) {
		if (!lp_parse_sample(counts->parser, &record, &sample) || sample.origin.event >= counts->listings.count)
			continue;

		const struct lp_plan *plan = counts->listings.items[sample.origin.event].plan;
		struct lp_cursor payload = { .rest = sample.raw };

		lp_read_bytes(&payload, SITE_NUMBER_OFFSET);

		uint32_t number = plan->sites.count > 1 ? lp_read_u32(&payload) : 0;

		if (!payload.overrun && number < plan->sites.count)
			plan->counters[lp_counter_number(number, false)]++;
	}
	return NULL;
}

struct lp_error *lp_line_counts_add(struct lp_line_counts *counts, struct lp_session *session,
				    const struct lp_spec_request *request)
{
	struct lp_counted_listing *counted = LP_PUSH(&counts->listings, { 0 });
	struct lp_resolve_options options = lp_session_plan_options(session)->resolve;
	struct lp_target *target;
	struct lp_plan *plan;

	options.reads_nothing = options.is_for_totals = true;
	LP_TRY(lp_session_list_lines(session, request, &options, &counted->listing, &target));
	LP_TRY(lp_plan_counts(target, &counted->listing, request->text, lp_session_plan_options(session), &plan));
	counted->plan = plan;
	lp_session_add_plan(session, plan);
	return NULL;
}

struct lp_sink *lp_line_counts_sink(struct lp_line_counts *counts)
{
	counts->sink = (struct lp_sink){ begin, .write = count_records };
	LP_EACH(counted, &counts->listings)
		if (!counted->plan->backend->runs_programs)
			return &counts->sink;
	return NULL;
}

static int64_t sum_of(const struct lp_plan *plan, const struct lp_site *sites, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += sites[i].is_subtracted ? -lp_plan_hits_of(plan, &sites[i]) : lp_plan_hits_of(plan, &sites[i]);
	return sum;
}

static bool passes(const struct lp_plan *plan, struct lp_site_check check)
{
	return check.count && !sum_of(plan, check.sites, check.count);
}

static uint64_t settle(const struct lp_plan *plan, struct lp_listed_line *line)
{
	int64_t total = sum_of(plan, line->sites, line->site_count);

	if (passes(plan, line->check))
		line->doubt = NULL;
	if (total <= 0 && line->is_zero_weak && !passes(plan, line->zero_check))
		line->doubt = line->doubt ?: "it has no effect that would show that it ran";
	return LP_MAX(total, 0); /* counting may have begun or ended between two of the sites */
}

void lp_line_counts_collect(struct lp_line_counts *counts)
{
	LP_EACH(it, &counts->listings) {
		it->counts = LP_ARENA_ARRAY(&it->listing.arena, uint64_t, it->listing.lines.count);
		LP_EACH(line, &it->listing.lines)
			it->counts[line - it->listing.lines.items] = settle(it->plan, line);
	}
}

void lp_line_counts_release(struct lp_line_counts *counts)
{
	LP_EACH(it, &counts->listings)
		lp_listing_release(&it->listing);
	LP_RELEASE(&counts->listings);
	lp_parser_free(counts->parser);
}
