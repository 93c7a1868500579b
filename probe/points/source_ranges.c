/* The stretches of source that a function's or a file's name stands for, and their rows. */
#include "internal/base/file.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

#include <limits.h>

void lp_source_ranges_release(struct lp_source_ranges *ranges)
{
	LP_EACH(range, ranges)
		LP_RELEASE(&range->units);
	LP_RELEASE(ranges);
	lp_named_function_release(&ranges->function);
}

/* The body of an async fn is defined at its brace, which may be some lines below its name. */
static bool is_defined_in(const struct lp_source_range *range, struct lp_routine *routine)
{
	struct lp_position definition = lp_routine_definition(routine);

	if (definition.line <= range->first_line || !lp_routine_is_async(routine))
		return definition.line == range->first_line;
	return lp_unit_next_definition(routine->unit, (struct lp_position){ range->file, range->first_line,
									    UINT32_MAX }) >= definition.line;
}

static struct lp_source_range *range_of(struct lp_source_ranges *ranges, struct lp_routine *routine)
{
	struct lp_position definition = lp_routine_definition(routine);

	for (size_t i = ranges->count; i--;)
		if (ranges->items[i].file == definition.file && is_defined_in(&ranges->items[i], routine))
			return &ranges->items[i];
	return NULL;
}

static int by_position(const void *a, const void *b)
{
	const struct lp_source_range *first = a, *second = b;

	return strcmp(first->file, second->file) ?: LP_COMPARE(first->first_line, second->first_line);
}

static struct lp_error *find_function_ranges(struct lp_resolver *resolver, struct lp_source_ranges *ranges)
{
	struct lp_named_function *function = &ranges->function;
	const struct lp_point *point = resolver->point;
	struct lp_source_range *range;

	LP_TRY(lp_find_function(resolver, function));
	LP_EACH(copy, &function->copies) {
		struct lp_routine *routine = copy->routine;
		struct lp_position definition = routine ? lp_routine_definition(routine) : (struct lp_position){ 0 };

		if (!definition.file || !definition.line)
			continue;
		range = range_of(ranges, routine)
				?: LP_PUSH(ranges, { .file = definition.file,
						     .function_name = lp_routine_name(routine) ?: point->function,
						     .function = function,
						     .first_line = definition.line });
		lp_units_add(&range->units, routine->unit);
	}
	/* A unit may have statements of the function and no copy of it, if they needed no instructions. */
	LP_EACH(root, &function->roots)
		if ((*root)->is_abstract && !point->file && (range = range_of(ranges, *root)))
			lp_units_add(&range->units, (*root)->unit);
	if (ranges->count)
		return NULL;

	struct lp_error *err = lp_missing_debug(resolver);

	if (!err)
		err = lp_error_hint(lp_error_new(LP_NO_DEBUG,
						 "'%s' has no source lines: it is assembly, or was compiled without -g",
						 point->function),
				    "probe its entry, or an offset into it");
	err->column = point->number_column ?: point->column;
	return err;
}

static struct lp_error *no_such_file(struct lp_resolver *resolver, const char *name)
{
	struct lp_error *err =
		lp_error_new(LP_NOT_FOUND, "%s has no code from a file '%s'", resolver->target->name, name);
	LP_SCOPED_FREE struct lp_strings files = { 0 };
	LP_SCOPED_FREE struct lp_units units = { 0 };

	lp_index_find_files(resolver->index, lp_basename(name), &units, &files);
	if (files.count)
		return lp_error_hint(err, "it has %s", files.items[0]);
	lp_index_file_names(resolver->index, &files);
	return lp_hint_similar(err, lp_basename(name), &files);
}

static struct lp_error *find_file_ranges(struct lp_resolver *resolver, const char *name,
					 struct lp_source_ranges *ranges)
{
	LP_SCOPED_FREE struct lp_strings files = { 0 };
	LP_SCOPED_FREE struct lp_units units = { 0 };

	lp_index_find_files(resolver->index, name, &units, &files);
	LP_EACH(file, &files) {
		struct lp_source_range *range = LP_PUSH(ranges, { .file = *file, .first_line = 1 });

		LP_APPEND(&range->units, &units);
	}
	if (files.count)
		return NULL;

	struct lp_error *err = lp_missing_debug(resolver) ?: no_such_file(resolver, name);

	err->column = resolver->point->file_column ?: resolver->point->column;
	return err;
}

static bool has_symbol(struct lp_binary *binary, const char *name)
{
	return LP_ANY(symbol, lp_binary_symbols(binary),
		      symbol->kind == LP_SYMBOL_FUNCTION && !strcmp(symbol->name, name));
}

/* NAME:N is a function if there is one. A name like read.c hardly is, and ruling it out takes time. */
static struct lp_error *find_either(struct lp_resolver *resolver, struct lp_source_ranges *ranges)
{
	const char *name = resolver->point->function, *dot = strrchr(name, '.');
	bool looks_like_file = dot && strlen(dot) <= strlen(".cpp") && !has_symbol(resolver->binary, name);
	LP_SCOPED(lp_error) *as_file = looks_like_file ? find_file_ranges(resolver, name, ranges) : NULL;

	if (ranges->count)
		return NULL;

	LP_SCOPED(lp_error) *as_function = find_function_ranges(resolver, ranges);

	if (!as_function || as_function->cause != LP_NOT_FOUND)
		return LP_TAKE(as_function);
	if (as_file)
		return LP_TAKE(as_file);
	as_file = find_file_ranges(resolver, name, ranges);
	return as_file ? LP_TAKE(as_function) : NULL;
}

struct lp_error *lp_find_source_ranges(struct lp_resolver *resolver, struct lp_source_ranges *ranges)
{
	const struct lp_point *point = resolver->point;

	if (!point->function)
		LP_TRY(find_file_ranges(resolver, point->file, ranges));
	else
		LP_TRY(point->file ? find_function_ranges(resolver, ranges) : find_either(resolver, ranges));
	LP_SORT(ranges, by_position);
	LP_EACH(range, ranges)
		lp_units_prepare(&range->units);
	return NULL;
}

bool lp_source_range_has(const struct lp_source_range *range, struct lp_routine *owner)
{
	const struct lp_named_function *function = range->function;

	if (!function || !owner)
		return !function;
	return is_defined_in(range, owner) &&
	       lp_routines_contain(owner->has_code ? &function->routines : &function->roots, owner);
}

static int by_line(const void *a, const void *b)
{
	const struct lp_statement *first = a, *second = b;

	return LP_COMPARE(first->row->line, second->row->line) ?: LP_COMPARE(first->body->entry, second->body->entry) ?:
	       LP_COMPARE((uintptr_t)first->body->routine, (uintptr_t)second->body->routine) ?: LP_COMPARE(first->row->address, second->row->address) ?: LP_COMPARE((uintptr_t)first->row, (uintptr_t)second->row);
}

void lp_source_range_statements(const struct lp_source_range *range, unsigned int first, unsigned int last,
				struct lp_statements *statements)
{
	struct lp_line_range lines = { range->file, LP_MAX(first, 1u), last }; /* 0 is for code of no line */

	LP_EACH(unit, &range->units) {
		lp_unit_find_statements(*unit, lines, statements);
		lp_unit_find_inlined_calls(*unit, lines, statements);
	}
	LP_KEEP(statement, statements, lp_source_range_has(range, statement->owner));
	LP_SORT(statements, by_line);
}

void lp_resolver_statements(struct lp_resolver *resolver, const struct lp_source_range *range, unsigned int first,
			    unsigned int last, struct lp_statements *statements)
{
	if (range->file != resolver->known_lines.file || range->function != resolver->known_function ||
	    first < resolver->known_lines.first || last > resolver->known_lines.last) {
		if (resolver->known_lines.file) {
			lp_source_range_statements(range, first, last, statements);
			return;
		}
		resolver->known_function = range->function;
		resolver->known_lines = (struct lp_line_range){ range->file, first, last };
		lp_source_range_statements(range, first, last, &resolver->known_rows);
	}

	const struct lp_statements *known = &resolver->known_rows;

	for (size_t i = LP_COUNT_LEADING(it, known, it->row->line < first);
	     i < known->count && known->items[i].row->line <= last; i++)
		LP_PUSH(statements, known->items[i]);
}

unsigned int lp_source_range_last_line(const struct lp_source_range *range)
{
	LP_SCOPED_FREE struct lp_statements calls = { 0 };
	unsigned int last = range->first_line;

	if (!range->function)
		return UINT_MAX;
	LP_EACH(unit, &range->units)
		lp_unit_find_inlined_calls(*unit, (struct lp_line_range){ range->file, last, UINT_MAX }, &calls);
	LP_EACH(call, &calls)
		if (lp_source_range_has(range, call->owner))
			last = LP_MAX(last, call->row->line);
	LP_EACH(copy, &range->function->copies) {
		if (!lp_source_range_has(range, copy->routine))
			continue;
		LP_EACH(extent, &copy->body->extents) {
			struct lp_rows rows = lp_unit_rows_in(copy->body->unit, *extent);

			LP_EACH(row, &rows) {
				struct lp_statement statement = { .row = row, .file = range->file, .body = copy->body };

				if (row->line > last &&
				    lp_unit_file(copy->body->unit, row->file_number) == range->file &&
				    lp_statement_find_owner(&statement) && lp_source_range_has(range, statement.owner))
					last = row->line;
			}
		}
	}
	return last;
}
