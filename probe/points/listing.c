/* Every line of a function or of part of a file, with its sites: what -L and `lines` show. */
#include "internal/dwarf/source.h"
#include "resolver.h"

#include <ctype.h>
#include <limits.h>

enum { MAX_LINES_WITHOUT_SOURCE = 1 << 20 };

struct request {
	struct lp_point point;
	unsigned long first, last;
};

static const char *unescaped(struct lp_arena *arena, const char *text, size_t length)
{
	char *plain = lp_arena_alloc(arena, length + 1, 1);

	for (size_t i = 0, size = 0; i < length; i++)
		plain[size++] = text[i] == '\\' && i + 1 < length ? text[++i] : text[i];
	return plain;
}

/* The length of a name or a path: up to an @, or to a colon that is not part of a ::. */
static size_t name_length(const char *text)
{
	const char *at = text;

	while (*at && *at != '@' && (*at != ':' || at[1] == ':'))
		at += (*at == '\\' || *at == ':') && at[1] ? 2 : 1;
	return at - text;
}

static bool take_number(const char **at, unsigned long *number)
{
	if (!isdigit((unsigned char)**at))
		return false;
	*number = strtoul(*at, (char **)at, 10);
	return *number <= INT_MAX;
}

static bool take_lines(const char **at, struct request *request)
{
	if (!take_number(at, &request->first))
		return false;

	char sign = **at;

	if (sign != '-' && sign != '+')
		return true;
	++*at;
	if (!take_number(at, &request->last) || (sign == '+' && !request->last))
		return false;
	request->last += sign == '+' ? request->first - 1 : 0;
	return request->last >= request->first;
}

static struct lp_error *parse_range(const char *text, struct lp_arena *arena, struct request *request)
{
	const char *at = text + name_length(text);
	struct lp_point *point = &request->point;
	bool is_valid = at > text;

	*request = (struct request){ .point = { .kind = LP_POINT_RELATIVE_LINE, .column = 1 }, .last = INT_MAX };
	point->function = unescaped(arena, text, at - text);
	point->function_glob = lp_arena_strndup(arena, text, at - text);
	while (is_valid && *at) {
		if (*at == '@' && !point->file) {
			point->file_column = ++at - text + 1;
			point->file = unescaped(arena, at, name_length(at));
			at += name_length(at);
		} else if (*at == ':' && !point->number_column) {
			point->number_column = ++at - text + 1;
			is_valid = take_lines(&at, request);
		} else {
			is_valid = false;
		}
	}
	if (!is_valid)
		return lp_error_hint(lp_error_at(LP_SYNTAX, at - text + 1, "this is not a range of lines"),
				     "write FUNC[@SRC] or SRC, then perhaps :FROM, :FROM-TO or :FROM+COUNT");
	return NULL;
}

static struct lp_site_check find_check(struct lp_resolver *resolver, const struct lp_count_terms *terms)
{
	struct lp_sites *sites = resolver->sites;
	struct lp_trial trial = lp_begin_trial(resolver);

	sites->count = 0;
	lp_add_terms(resolver, terms);
	lp_count_by_edges(resolver);
	if (resolver->refusal || resolver->doubt)
		sites->count = 0;
	lp_end_trial(resolver, &trial);
	return (struct lp_site_check){ LP_ARENA_ITEMS(&sites->arena, sites), sites->count };
}

static void find_sites(struct lp_resolver *resolver, const struct lp_source_range *range,
		       const struct lp_statements *rows, struct lp_listed_line *line)
{
	struct lp_sites *sites = resolver->sites;
	struct lp_total total = { 0 };

	sites->count = 0;
	resolver->doubt = LP_NO_DOUBT;
	resolver->total = resolver->options->is_for_totals ? &total : NULL;
	if (range->function && line->line == range->first_line) {
		struct lp_named_function own = { 0 };

		LP_EACH(copy, &range->function->copies)
			if (copy->routine && lp_routine_definition(copy->routine).line == line->line &&
			    lp_routine_definition(copy->routine).file == line->file)
				LP_PUSH(&own.copies, *copy);
		lp_add_entries(resolver, &own);
		lp_judge_entries(resolver, &own);
		lp_named_function_release(&own);
	} else {
		lp_add_line(resolver, range, line->line, rows);
	}

	enum lp_doubt judged = resolver->doubt;

	if (!total.terms.count)
		lp_tidy_sites(sites);
	if (resolver->options->is_for_totals)
		lp_count_by_edges(resolver);
	if (resolver->options->is_for_totals && resolver->refusal)
		sites->count = 0; /* the count of some copies is not the line's */
	line->sites = LP_ARENA_ITEMS(&sites->arena, sites);
	line->site_count = sites->count;
	if (sites->count)
		line->doubt = lp_doubt_text(resolver->refusal ? LP_DOUBT_REFUSED : resolver->doubt);
	if (resolver->refusal)
		line->refusal = lp_arena_strdup(&sites->arena, resolver->refusal->message);
	lp_error_free(LP_TAKE(resolver->refusal));
	line->is_zero_weak = total.is_zero_weak;
	if (line->site_count && resolver->doubt == judged) {
		line->check = find_check(resolver, &total.check);
		line->zero_check = find_check(resolver, &total.zero_check);
	}
	LP_RELEASE(&total.terms);
	LP_RELEASE(&total.check);
	LP_RELEASE(&total.zero_check);
	resolver->total = NULL;
}

/* A function's closing brace often has no code of its own. */
static unsigned int last_line_shown(const struct lp_source_range *range, const struct lp_source *source)
{
	enum { MAX_TRAILING_LINES = 8 };
	unsigned int last = lp_source_range_last_line(range);
	const char *head = lp_source_line(source, range->first_line), *text;

	if (!range->function || !head)
		return last;

	size_t indent = strspn(head, " \t");

	for (unsigned int line = last; line - last < MAX_TRAILING_LINES && (text = lp_source_line(source, line));
	     line++)
		if (*text && strspn(text, " \t") <= indent && *text != '#')
			return text[strspn(text, " \t")] == '}' ? line : last;
	return last;
}

static void list_lines(struct lp_resolver *resolver, const struct lp_source_range *range, const struct request *request,
		       const struct lp_source *source, struct lp_listing *listing)
{
	unsigned long base = range->function ? range->first_line : 0;
	unsigned int first = LP_MAX(base + request->first, 1ul),
		     last = LP_MIN(base + request->last, last_line_shown(range, source));
	LP_SCOPED_FREE struct lp_statements statements = { 0 };

	lp_resolver_statements(resolver, range, first, last, &statements);

	struct lp_statements rest = statements;
	size_t known_lines =
		LP_MAX(source ? source->lines.count : 0, rest.count ? rest.items[rest.count - 1].row->line : base);

	last = LP_MIN(last, LP_MIN(known_lines, first + (size_t)MAX_LINES_WITHOUT_SOURCE));
	for (unsigned int number = first; number <= last; number++) {
		struct lp_statements rows = { 0 };
		struct lp_listed_line line = { .file = range->file,
					       .function = range->function_name,
					       .line = number,
					       .function_line = base,
					       .text = lp_arena_strdup(&resolver->sites->arena,
								       lp_source_line(source, number)) };

		if (rest.count && rest.items->row->line == number)
			lp_take_line(&rest, &rows);
		find_sites(resolver, range, &rows, &line);
		LP_PUSH(&listing->lines, line);
	}
}

static struct lp_error *list_range(struct lp_target *target, const char *text, const struct lp_resolve_options *options,
				   struct lp_sites *sites, struct lp_listing *listing)
{
	LP_SCOPED(lp_resolver) resolver = { 0 };
	LP_SCOPED(lp_source_ranges) ranges = { 0 };
	size_t known = listing->lines.count;
	struct request request;

	LP_TRY(parse_range(text, &sites->arena, &request));
	if (!target->binary)
		return lp_target_needs_debug(target, "a listing");
	LP_TRY(lp_resolver_start(&resolver, target, &request.point, options, sites));
	LP_TRY(lp_find_source_ranges(&resolver, &ranges));
	LP_EACH(range, &ranges)
		list_lines(&resolver, range, &request, lp_resolver_source(&resolver, range->file), listing);
	if (listing->lines.count == known)
		return lp_error_at(LP_NO_CODE, request.point.number_column, "%s has no such lines",
				   request.point.function);
	return NULL;
}

struct lp_error *lp_resolve_listing(struct lp_target *target, const char *range,
				    const struct lp_resolve_options *options, struct lp_listing *listing)
{
	struct lp_sites sites = { .arena = listing->arena };
	struct lp_error *err = list_range(target, range, options, &sites, listing);

	listing->arena = sites.arena;
	LP_RELEASE(&sites);
	return lp_error_subject(err, range);
}

void lp_listing_release(struct lp_listing *listing)
{
	LP_RELEASE(&listing->lines);
	lp_arena_release(&listing->arena);
}
