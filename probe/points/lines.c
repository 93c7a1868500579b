/* The points that name source lines: FUNC:RLN, SRC:ALN and patterns. */
#include "internal/base/file.h"
#include "internal/base/map.h"
#include "internal/dwarf/source.h"
#include "resolver.h"

#include <fnmatch.h>
#include <limits.h>

static enum lp_doubt doubt_line(struct lp_resolver *resolver, const struct lp_source_range *range,
				const struct lp_statements *rows, const struct lp_starts *starts,
				struct lp_routine *function)
{
	const struct lp_start *doubted = LP_FIND(start, starts, start->doubt);
	enum lp_doubt doubt = doubted ? doubted->doubt : LP_NO_DOUBT;

	if (!starts->count || !starts->items->place.owner)
		return doubt;
	if (function && !doubt)
		doubt = lp_doubt_line_copies(resolver, range, rows, function);
	return lp_judge_line(resolver, range, function ?: starts->items->place.owner, starts, doubt);
}

static struct lp_routine *add_starts(struct lp_resolver *resolver, const struct lp_source_range *range,
				     const struct lp_statements *rows)
{
	LP_SCOPED_FREE struct lp_starts starts = { 0 };
	struct lp_routine *function = lp_find_line_starts(resolver, rows, &starts);

	if (!resolver->doubt)
		resolver->doubt = doubt_line(resolver, range, rows, &starts, function);
	if (resolver->total && resolver->total->terms.count)
		lp_add_terms(resolver, &resolver->total->terms);
	else
		LP_EACH(start, &starts)
			lp_add_start(resolver, start);
	return function;
}

/* The line with a function's name has no row if the brace is on the next. It stands for the entry. */
static void add_openings(struct lp_resolver *resolver, const struct lp_source_range *range, unsigned int line)
{
	LP_SCOPED_FREE struct lp_routines hosts = { 0 };

	LP_EACH(unit, &range->units)
		lp_unit_find_defined_at(*unit, range->file, line, &hosts);
	LP_EACH(host, &hosts) {
		struct lp_copy copy = lp_copy_of(*host);

		if (!lp_source_range_has(range, *host) || !lp_copy_starts_call(resolver, &copy))
			continue;

		struct lp_place place = lp_body_entry(resolver, copy.body, !resolver->options->reads_nothing);

		lp_add_site(resolver, &place);
	}
}

void lp_add_line(struct lp_resolver *resolver, const struct lp_source_range *range, unsigned int line,
		 const struct lp_statements *rows)
{
	struct lp_routine *function = add_starts(resolver, range, rows);

	/* A closure that is defined in a statement is no part of that. */
	if (!resolver->point->source_column && (!function || lp_routine_definition(function).line == line))
		add_openings(resolver, range, line);
}

static unsigned int wanted_line(const struct lp_point *point, const struct lp_source_range *range)
{
	return LP_MIN(point->number + (range->function ? range->first_line : 0), UINT_MAX);
}

/* Gives how many of them come before the line. */
static size_t find_lines_near(const struct lp_source_range *range, unsigned int line, unsigned int reach,
			      struct lp_line_numbers *lines)
{
	LP_SCOPED_FREE struct lp_statements statements = { 0 };
	size_t before = 0;

	lp_source_range_statements(range, line - LP_MIN(line, reach), line + LP_MIN(UINT_MAX - line, reach),
				   &statements);
	for (struct lp_statements rest = statements, rows; lp_take_line(&rest, &rows);)
		before += *LP_PUSH(lines, rows.items->row->line) < line;
	return before;
}

static struct lp_error *hint_nearest_lines(struct lp_resolver *resolver, struct lp_error *err,
					   const struct lp_source_range *range, unsigned int line)
{
	enum { LINES_EACH_WAY = 2, FIRST_REACH = 32 };
	LP_SCOPED_FREE struct lp_line_numbers lines = { 0 };
	LP_SCOPED(lp_text) text = { 0 };
	size_t before = 0;

	/* The rows of a whole file can be millions. */
	for (uint64_t reach = FIRST_REACH; !lines.count && reach <= UINT_MAX; reach *= 4)
		before = find_lines_near(range, LP_MIN(line, lp_source_range_last_line(range) + 1ull), reach, &lines);
	for (size_t i = before - LP_MIN(before, (size_t)LINES_EACH_WAY);
	     i < LP_MIN(lines.count, before + LINES_EACH_WAY); i++)
		lp_name_line(resolver->point, range, lines.items[i], &text);
	if (!text.size)
		return lp_error_hint(err, "no line of %s has code", range->function_name ?: range->file);
	return lp_error_hint(err, "the nearest lines with code: %s", lp_text_string(&text));
}

static struct lp_error *explain_no_code(struct lp_resolver *resolver, const struct lp_source_range *range)
{
	const struct lp_point *point = resolver->point;
	unsigned int line = wanted_line(point, range), last = lp_source_range_last_line(range);
	const char *file = lp_basename(range->file);
	LP_SCOPED_FREE struct lp_statements rows = { 0 };
	unsigned int last_column = 0;
	struct lp_error *err;

	lp_source_range_statements(range, line, line, &rows);
	LP_EACH(statement, &rows)
		last_column = LP_MAX(last_column, statement->row->column + 1u);
	if (last_column && point->source_column)
		return lp_error_hint(lp_error_at(LP_NO_CODE, point->number_column,
						 "%s:%u has no code at column %u or later", file, line,
						 point->source_column),
				     "its last code is at column %u", last_column - 1);
	if (last_column)
		return NULL;
	if (line > last)
		err = lp_error_at(LP_NO_CODE, point->number_column,
				  "%s:%u is past the end of %s, whose last line with code is %s:%u", file, line,
				  range->function_name, point->function, last - range->first_line);
	else
		err = lp_error_at(LP_NO_CODE, point->number_column, "%s:%u has no code", file, line);
	if (range->function && point->number >= range->first_line && point->number <= last)
		lp_error_hint(
			err,
			"the number counts from the function's first line; for line %u of the file, write %s:%u or %s:%u",
			(unsigned int)point->number, file, (unsigned int)point->number, point->function,
			(unsigned int)point->number - range->first_line);
	return hint_nearest_lines(resolver, err, range, line);
}

/* A head and its .part share the lines of a function, so the lack of one says nothing there. */
static size_t count_bodies_without(struct lp_resolver *resolver, const struct lp_source_range *range,
				   const struct lp_statements *rows)
{
	LP_SCOPED(lp_map) bodies = { 0 };

	LP_EACH(statement, rows)
		lp_map_insert(&bodies, &statement->body, sizeof(statement->body), NULL);

	size_t served_count = bodies.values.count;

	LP_EACH(copy, &range->function->copies) {
		if (!lp_source_range_has(range, copy->routine) ||
		    (lp_copy_is_inlined(copy) && resolver->options->no_inlines))
			continue;
		if (!lp_copy_starts_call(resolver, copy))
			return 0;
		lp_map_insert(&bodies, &copy->body, sizeof(copy->body), NULL);
	}
	return bodies.values.count - served_count;
}

static bool is_exact(struct lp_resolver *resolver, const struct lp_source_range *range,
		     const struct lp_statements *rows)
{
	struct lp_trial trial = lp_begin_trial(resolver);
	size_t known = resolver->sites->count;

	lp_add_line(resolver, range, rows->items->row->line, rows);

	bool is_exact = resolver->sites->count > known && !resolver->doubt && !resolver->refusal;

	resolver->sites->count = known;
	lp_end_trial(resolver, &trial);
	return is_exact;
}

/* The nearest in the same function. Of two as near, the one above. */
static void find_exact_line(struct lp_resolver *resolver, const struct lp_source_range *range,
			    const struct lp_statement *own)
{
	enum { REACH = 16, MAX_ROWS = 2000 };
	LP_SCOPED_FREE struct lp_statements near = { 0 };
	unsigned int line = own->row->line;

	lp_source_range_statements(range, line - LP_MIN(line, (unsigned int)REACH), line + REACH, &near);
	for (unsigned int distance = 1; distance <= REACH && near.count <= MAX_ROWS; distance++) {
		for (struct lp_statements rest = near, rows; lp_take_line(&rest, &rows);) {
			unsigned int other = rows.items->row->line;

			if ((other + distance != line && other != line + distance) ||
			    !lp_is_same_function(rows.items->owner, own->owner) || !is_exact(resolver, range, &rows))
				continue;

			LP_SCOPED(lp_text) name = { 0 };

			lp_name_line(resolver->point, range, other, &name);
			resolver->exact_line = lp_arena_strdup(&resolver->sites->arena, lp_text_string(&name));
			return;
		}
	}
}

/* Adds the line's sites, and says what is in doubt about them. */
static void add_line_of(struct lp_resolver *resolver, const struct lp_source_range *range, unsigned int line)
{
	LP_SCOPED_FREE struct lp_statements rows = { 0 };

	lp_source_range_statements(range, line, line, &rows);
	lp_add_line(resolver, range, line, &rows);

	size_t bare_count = rows.count && range->function ? count_bodies_without(resolver, range, &rows) : 0;

	if (bare_count)
		lp_notice(resolver->notices, LP_NOTE,
			  "%s:%u has no code in %zu of the functions that hold a copy of %s, and is never hit there",
			  lp_basename(range->file), line, bare_count, range->function_name);
	if (resolver->doubt && !resolver->exact_line && rows.count)
		find_exact_line(resolver, range, rows.items);
}

struct lp_error *lp_add_lines(struct lp_resolver *resolver)
{
	const struct lp_point *point = resolver->point;
	LP_SCOPED(lp_source_ranges) ranges = { 0 };
	LP_SCOPED(lp_error) *err = lp_find_source_ranges(resolver, &ranges);

	if (point->number == 0 && ranges.function.copies.count) {
		lp_add_entries(resolver, &ranges.function);
		lp_judge_entries(resolver, &ranges.function);
		return NULL;
	}
	if (err)
		return LP_TAKE(err);
	LP_EACH(range, &ranges)
		add_line_of(resolver, range, wanted_line(point, range));
	return resolver->sites->count || resolver->refusal ? NULL : explain_no_code(resolver, &ranges.items[0]);
}

/* The pattern is matched against the whole line, and blanks count in neither. */
static bool line_matches(const char *pattern, const char *text)
{
	LP_SCOPED_FREE char *bare_pattern = lp_without_blanks(pattern);
	LP_SCOPED_FREE char *bare_text = text ? lp_without_blanks(text) : NULL;

	return bare_text && fnmatch(bare_pattern, bare_text, 0) == 0;
}

/* Gives the first line that matches, whether or not it has code; 0 for none. */
static unsigned int add_matching_lines(struct lp_resolver *resolver, const struct lp_source_range *range,
				       const struct lp_source *source)
{
	unsigned int last = LP_MIN(lp_source_range_last_line(range), source->lines.count), first_match = 0;

	for (unsigned int number = range->first_line; number <= last; number++) {
		if (!line_matches(resolver->point->pattern, lp_source_line(source, number)))
			continue;
		first_match = first_match ?: number;
		add_line_of(resolver, range, number);
	}
	return first_match;
}

struct lp_error *lp_add_pattern(struct lp_resolver *resolver)
{
	LP_SCOPED(lp_source_ranges) ranges = { 0 };
	const struct lp_point *point = resolver->point;
	const struct lp_source_range *matched = NULL;
	unsigned int matched_line = 0;

	LP_TRY(lp_find_source_ranges(resolver, &ranges));
	LP_EACH(range, &ranges) {
		const struct lp_source *source = lp_resolver_source(resolver, range->file);

		if (!source)
			return lp_error_hint(lp_error_at(LP_NO_DEBUG, point->number_column,
							 "a pattern needs the source, and %s is not there",
							 range->file),
					     "name the folder of the source with -s");

		unsigned int line = add_matching_lines(resolver, range, source);

		if (line && !matched) {
			matched = range;
			matched_line = line;
		}
	}
	if (resolver->sites->count || resolver->refusal)
		return NULL;
	if (!matched)
		return lp_error_hint(lp_error_at(LP_NO_CODE, point->number_column, "no line of %s matches '%s'",
						 point->function ?: point->file, point->pattern),
				     "a pattern must match the whole line: put * around it to match a part");
	return hint_nearest_lines(resolver,
				  lp_error_at(LP_NO_CODE, point->number_column,
					      "the pattern matches %s:%u, which has no code",
					      lp_basename(matched->file), matched_line),
				  matched, matched_line);
}
