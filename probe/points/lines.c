/* The points that name source lines: FUNC:RLN, SRC:ALN and patterns. */
#include "internal/base/file.h"
#include "internal/base/map.h"
#include "internal/dwarf/source.h"
#include "resolver.h"

#include <fnmatch.h>
#include <limits.h>

/* Whether the row is that of the function's opening, which comes before the parameters are in place. */
static bool opens_function(const struct lp_statement *statement)
{
	const struct lp_body *body = statement->body;

	return statement->row->address == body->entry && !statement->row->view && statement->owner &&
	       statement->owner == body->routine;
}

static bool is_on_definition_line(const struct lp_statement *statement)
{
	struct lp_position definition =
		statement->owner ? lp_routine_definition(statement->owner) : (struct lp_position){ 0 };

	return statement->row->line == definition.line && statement->file == definition.file;
}

static bool is_wanted(struct lp_resolver *resolver, const struct lp_statement *start)
{
	struct lp_copy copy = { .body = start->body, .routine = start->owner };
	bool is_inlined = start->owner != start->body->routine;

	if (is_inlined && resolver->options->no_inlines)
		return false;
	if (is_inlined)
		return !lp_copy_is_inlined(&copy) || !is_on_definition_line(start) ||
		       lp_copy_starts_call(resolver, &copy);
	/* The line of a function's name means its entry, and not some later part of the prologue. */
	if (is_on_definition_line(start) && !resolver->point->source_column && !opens_function(start))
		return false;
	return !opens_function(start) || lp_copy_starts_call(resolver, &copy);
}

static void add_starts(struct lp_resolver *resolver, const struct lp_statements *line)
{
	LP_SCOPED_FREE struct lp_statements starts = { 0 };

	lp_find_starts(resolver, line, &starts);
	LP_EACH(start, &starts) {
		const struct lp_row *row = start->row;
		struct lp_place place = { .kind = LP_SITE_LINE,
					  .body = start->body,
					  .owner = start->owner,
					  .address = row->address,
					  .view = row->view,
					  .is_at_entry = row->address == start->body->entry };

		if (!is_wanted(resolver, start))
			continue;
		if (opens_function(start))
			place = lp_body_entry(resolver, start->body, !resolver->options->reads_nothing);
		place.position = (struct lp_position){ start->file, row->line, row->column };
		if (lp_add_join_site(resolver, &place, start) || lp_add_hoisted_sites(resolver, &place, start))
			continue;
		lp_add_row_site(resolver, &place, row);
		resolver->unmarked_count += lp_may_be_misplaced(resolver->code, start);
	}
}

/* The line with a function's name has no row if the brace is on the next. It stands for the entry. */
static void add_openings(struct lp_resolver *resolver, const struct lp_passage *passage, unsigned int line)
{
	LP_SCOPED_FREE struct lp_routines hosts = { 0 };

	LP_EACH(unit, &passage->units)
		lp_unit_find_defined_at(*unit, passage->file, line, &hosts);
	LP_EACH(host, &hosts) {
		struct lp_copy copy = { .body = lp_routine_body(*host), .routine = *host };

		if (!lp_passage_has(passage, *host) || !lp_copy_starts_call(resolver, &copy))
			continue;

		struct lp_place place = lp_body_entry(resolver, copy.body, !resolver->options->reads_nothing);

		lp_add_site(resolver, &place);
	}
}

void lp_add_line(struct lp_resolver *resolver, const struct lp_passage *passage, unsigned int line,
		 const struct lp_statements *rows)
{
	add_starts(resolver, rows);
	if (!resolver->point->source_column)
		add_openings(resolver, passage, line);
}

static unsigned int wanted_line(const struct lp_point *point, const struct lp_passage *passage)
{
	return LP_MIN(point->number + (passage->function ? passage->first_line : 0), UINT_MAX);
}

static struct lp_error *explain_no_code(struct lp_resolver *resolver, const struct lp_passage *passage)
{
	const struct lp_point *point = resolver->point;
	unsigned int line = wanted_line(point, passage), last = lp_passage_last_line(passage);
	const char *file = lp_basename(passage->file);
	LP_SCOPED_FREE struct lp_statements rows = { 0 };
	unsigned int last_column = 0;
	struct lp_error *err;

	lp_passage_statements(passage, line, line, &rows);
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
				  passage->function_name, point->function, last - passage->first_line);
	else
		err = lp_error_at(LP_NO_CODE, point->number_column, "%s:%u has no code", file, line);
	return lp_hint_nearest_lines(resolver, err, passage, line);
}

/* A head and its .part share the lines of a function, so the lack of one says nothing there. */
static size_t count_bodies_without(struct lp_resolver *resolver, const struct lp_passage *passage,
				   const struct lp_statements *rows)
{
	LP_SCOPED(lp_map) bodies = { 0 };

	LP_EACH(statement, rows)
		lp_map_insert(&bodies, &statement->body, sizeof(statement->body), NULL);

	size_t served_count = bodies.values.count;

	LP_EACH(copy, &passage->function->copies) {
		if (!lp_passage_has(passage, copy->routine) ||
		    (lp_copy_is_inlined(copy) && resolver->options->no_inlines))
			continue;
		if (!lp_copy_starts_call(resolver, copy))
			return 0;
		lp_map_insert(&bodies, &copy->body, sizeof(copy->body), NULL);
	}
	return bodies.values.count - served_count;
}

static void note_doubts(struct lp_resolver *resolver, const struct lp_passage *passage, unsigned int line,
			const struct lp_statements *rows)
{
	size_t bare_count = rows->count && passage->function ? count_bodies_without(resolver, passage, rows) : 0;
	const char *file = lp_basename(passage->file);

	if (bare_count)
		lp_notice(resolver->notices, LP_NOTE,
			  "%s:%u has no code in %zu of the functions that hold a copy of %s, and is never hit there",
			  file, line, bare_count, passage->function_name);
	if (resolver->unmarked_count)
		lp_notice(
			resolver->notices, LP_NOTE,
			"gcc did not mark where %s:%u starts: the probe is on an instruction that other paths may run too",
			file, line);
	resolver->unmarked_count = 0;
}

struct lp_error *lp_add_lines(struct lp_resolver *resolver)
{
	const struct lp_point *point = resolver->point;
	LP_SCOPED(lp_passages) passages = { 0 };
	LP_SCOPED(lp_error) *err = lp_find_passages(resolver, &passages);

	if (point->number == 0 && passages.function.copies.count) {
		lp_add_entries(resolver, &passages.function);
		return NULL;
	}
	if (err)
		return LP_TAKE(err);
	LP_EACH(passage, &passages) {
		LP_SCOPED_FREE struct lp_statements line = { 0 };

		lp_passage_statements(passage, wanted_line(point, passage), wanted_line(point, passage), &line);
		lp_add_line(resolver, passage, wanted_line(point, passage), &line);
		note_doubts(resolver, passage, wanted_line(point, passage), &line);
	}
	return resolver->sites->count || resolver->refusal ? NULL : explain_no_code(resolver, &passages.items[0]);
}

/* The pattern is matched against the whole line, and blanks count in neither. */
static bool line_matches(const char *pattern, const char *text)
{
	LP_SCOPED_FREE char *bare_pattern = lp_without_blanks(pattern);
	LP_SCOPED_FREE char *bare_text = text ? lp_without_blanks(text) : NULL;

	return bare_text && fnmatch(bare_pattern, bare_text, 0) == 0;
}

/* Gives the first line that matches, whether or not it has code; 0 for none. */
static unsigned int add_matching_lines(struct lp_resolver *resolver, const struct lp_passage *passage,
				       const struct lp_source *source)
{
	unsigned int last = LP_MIN(lp_passage_last_line(passage), source->lines.count), first_match = 0;

	for (unsigned int number = passage->first_line; number <= last; number++) {
		LP_SCOPED_FREE struct lp_statements line = { 0 };

		if (!line_matches(resolver->point->pattern, lp_source_line(source, number)))
			continue;
		first_match = first_match ?: number;
		lp_passage_statements(passage, number, number, &line);
		lp_add_line(resolver, passage, number, &line);
		note_doubts(resolver, passage, number, &line);
	}
	return first_match;
}

struct lp_error *lp_add_pattern(struct lp_resolver *resolver)
{
	LP_SCOPED(lp_sources) *sources = lp_sources_new(resolver->options->source_root);
	LP_SCOPED(lp_passages) passages = { 0 };
	const struct lp_point *point = resolver->point;
	const struct lp_passage *matched = NULL;
	unsigned int matched_line = 0;

	LP_TRY(lp_find_passages(resolver, &passages));
	LP_EACH(passage, &passages) {
		const struct lp_source *source = lp_sources_find(sources, passage->file);

		if (!source)
			return lp_error_hint(lp_error_at(LP_NO_DEBUG, point->number_column,
							 "a pattern needs the source, and %s is not there",
							 passage->file),
					     "name the folder of the source with -s");

		unsigned int line = add_matching_lines(resolver, passage, source);

		if (line && !matched) {
			matched = passage;
			matched_line = line;
		}
	}
	if (resolver->sites->count || resolver->refusal)
		return NULL;
	if (!matched)
		return lp_error_hint(lp_error_at(LP_NO_CODE, point->number_column, "no line of %s matches '%s'",
						 point->function ?: point->file, point->pattern),
				     "a pattern must match the whole line: put * around it to match a part");
	return lp_hint_nearest_lines(resolver,
				     lp_error_at(LP_NO_CODE, point->number_column,
						 "the pattern matches %s:%u, which has no code",
						 lp_basename(matched->file), matched_line),
				     matched, matched_line);
}
