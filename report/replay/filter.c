/* Which hits an analysis looks at: perf's lists of times, numbers and names. */
#include "filter.h"

#include "internal/base/map.h"

#include <ctype.h>

enum { NANOSECONDS = 1000000000 };

struct number_range {
	uint64_t first, last;
};

struct ranges {
	LP_ITEMS(struct number_range);
};

struct share {
	double from, to; /* in percent */
};

/* An empty list lets everything through. */
struct lp_filter {
	struct ranges times, pids, tids, cpus;
	LP_VECTOR(struct share) shares;
	struct lp_map comms, dsos, symbols;
};

static bool take(const char **text, char character)
{
	if (**text != character)
		return false;
	++*text;
	return true;
}

static bool take_number(const char **text, uint64_t *number)
{
	const char *start = *text;

	for (*number = 0; isdigit((unsigned char)**text); ++*text)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, **text - '0', number))
			return false;
	return *text != start;
}

/* In billionths: a double would lose the last digits of a long uptime. */
static bool take_decimal(const char **text, uint64_t *billionths)
{
	uint64_t whole, fraction = 0;

	if (!take_number(text, &whole))
		return false;
	if (take(text, '.'))
		for (uint64_t unit = NANOSECONDS / 10; unit && isdigit((unsigned char)**text); unit /= 10)
			fraction += unit * (*(*text)++ - '0');
	return !__builtin_mul_overflow(whole, NANOSECONDS, billionths) &&
	       !__builtin_add_overflow(*billionths, fraction, billionths);
}

static bool take_percent(const char **text, double *percent)
{
	uint64_t billionths = 0;
	bool is_taken = take_decimal(text, &billionths) && take(text, '%');

	*percent = (double)billionths / NANOSECONDS;
	return is_taken;
}

/* 10%/2 is the second tenth; 0%-10% and 10% are the first. */
static bool take_share(const char **text, struct lp_filter *filter)
{
	struct share share = { 0 };
	uint64_t slice;

	if (!take_percent(text, &share.to))
		return false;
	if (take(text, '/')) {
		if (!take_number(text, &slice) || !slice)
			return false;
		share = (struct share){ share.to * (double)(slice - 1), share.to * (double)slice };
	} else if (take(text, '-')) {
		share.from = share.to;
		if (!take_percent(text, &share.to))
			return false;
	}
	LP_PUSH(&filter->shares, share);
	return share.from < share.to && share.to <= 100;
}

/* START,STOP, where either may be left out. */
static bool take_times(const char **text, struct lp_filter *filter)
{
	struct number_range range = { 0, UINT64_MAX };

	if (**text != ',' && !take_decimal(text, &range.first))
		return false;
	if (take(text, ',') && **text && **text != ' ' && !take_decimal(text, &range.last))
		return false;
	LP_PUSH(&filter->times, range);
	return range.first <= range.last;
}

static struct lp_error *parse_times(const char *list, struct lp_filter *filter)
{
	const char *text = list;
	bool is_relative = list && strchr(list, '%'), is_sound;

	if (!list)
		return NULL;
	do
		is_sound = is_relative ? take_share(&text, filter) : take_times(&text, filter);
	while (is_sound && take(&text, is_relative ? ',' : ' '));
	if (is_sound && !*text)
		return NULL;
	return lp_error_hint(
		lp_error_new(LP_USAGE, "--time does not take '%s'", list),
		"give START,STOP in seconds as 'script' prints them, or a part such as 10%%/2 or 0%%-10%%");
}

static struct lp_error *parse_numbers(const char *flag, const char *list, struct ranges *ranges)
{
	const char *text = list;
	bool is_sound;

	if (!list)
		return NULL;
	do {
		struct number_range *range = LP_PUSH(ranges, { 0 });

		is_sound = take_number(&text, &range->first);
		range->last = range->first;
		if (is_sound && take(&text, '-'))
			is_sound = take_number(&text, &range->last) && range->first <= range->last;
	} while (is_sound && take(&text, ','));
	if (is_sound && !*text)
		return NULL;
	return lp_error_new(LP_USAGE, "%s takes numbers and ranges with commas between them, not '%s'", flag, list);
}

/* The whole list counts as a name too, since a C++ name may have commas. */
static void parse_names(const char *list, struct lp_map *names)
{
	if (!list)
		return;
	lp_map_intern(names, list);
	do {
		size_t length = strcspn(list, ",");

		lp_map_insert(names, list, length, NULL);
		list += length;
	} while (take(&list, ','));
}

struct lp_error *lp_filter_new(const struct lp_filter_options *options, struct lp_filter **ret)
{
	*ret = NULL;
	if (memcmp(options, &(struct lp_filter_options){ 0 }, sizeof(*options)) == 0)
		return NULL;
	LP_SCOPED(lp_filter) *filter = LP_NEW(struct lp_filter);

	LP_TRY(parse_times(options->time, filter));
	LP_TRY(parse_numbers("--pid", options->pids, &filter->pids));
	LP_TRY(parse_numbers("--tid", options->tids, &filter->tids));
	LP_TRY(parse_numbers("--cpu", options->cpus, &filter->cpus));
	parse_names(options->comms, &filter->comms);
	parse_names(options->dsos, &filter->dsos);
	parse_names(options->symbols, &filter->symbols);
	*ret = LP_TAKE(filter);
	return NULL;
}

void lp_filter_free(struct lp_filter *filter)
{
	if (!filter)
		return;
	LP_RELEASE(&filter->times);
	LP_RELEASE(&filter->pids);
	LP_RELEASE(&filter->tids);
	LP_RELEASE(&filter->cpus);
	LP_RELEASE(&filter->shares);
	lp_map_release(&filter->comms);
	lp_map_release(&filter->dsos);
	lp_map_release(&filter->symbols);
	free(filter);
}

void lp_filter_set_duration(struct lp_filter *filter, uint64_t first_time, uint64_t last_time)
{
	long double one_percent = (long double)(last_time - first_time) / 100;

	if (!filter)
		return;
	/* A sample on the border between two shares belongs to the later one. */
	LP_EACH(share, &filter->shares)
		LP_PUSH(&filter->times,
			{ first_time + (uint64_t)(one_percent * share->from),
			  share->to == 100 ? last_time : first_time + (uint64_t)(one_percent * share->to) - 1 });
}

static bool has_number(const struct ranges *ranges, uint64_t number)
{
	return !ranges->count || LP_ANY(range, ranges, range->first <= number && number <= range->last);
}

static bool has_name(const struct lp_map *names, const char *name)
{
	return lp_map_find(names, name, strlen(name));
}

static bool has_dso(const struct lp_map *names, const struct lp_dso *dso)
{
	return dso ? has_name(names, dso->name) || has_name(names, dso->path) : has_name(names, "[unknown]");
}

/* A hit in inlined code is in each of the functions around it. */
static bool has_function(const struct lp_map *names, const struct lp_location *location)
{
	for (size_t i = 0; i < location->frame_count; i++)
		if (location->frames[i].function && has_name(names, location->frames[i].function->name))
			return true;
	return has_name(names, location->symbol ? location->symbol->name : "[unknown]");
}

bool lp_filter_passes(const struct lp_filter *filter, struct lp_hit *hit)
{
	if (!filter)
		return true;
	return has_number(&filter->times, hit->time) && has_number(&filter->pids, hit->pid) &&
	       has_number(&filter->tids, hit->tid) && has_number(&filter->cpus, hit->cpu) &&
	       (!filter->comms.values.count || has_name(&filter->comms, hit->comm)) &&
	       (!filter->dsos.values.count || has_dso(&filter->dsos, lp_hit_location(hit)->dso)) &&
	       (!filter->symbols.values.count || has_function(&filter->symbols, lp_hit_location(hit)));
}
