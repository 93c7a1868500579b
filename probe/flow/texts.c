/* Finds the source of a function, and makes sure that it is what was compiled. */
#include "texts.h"

#include "internal/base/string.h"
#include "internal/dwarf/syntax.h"

#include <ctype.h>

/* In a file that was edited since, rows soon point at blanks. Compilers only agree on the columns of ASCII. */
static bool fits(unsigned int column, const char *text)
{
	size_t length = 0;

	for (; text[length]; length++)
		if (text[length] & 0x80)
			return true;
	return !column || (column <= length + 1 && !isblank((unsigned char)text[column - 1]));
}

char *lp_bare_name(struct lp_routine *function)
{
	const char *name = lp_routine_name(function) ?: "", *last = name;
	int depth = 0;

	for (const char *at = name; *at && !lp_starts_with(last, "operator"); at++) {
		depth += !!strchr("<([", *at) - !!strchr(">)]", *at);
		last = !depth && strchr(":.", *at) ? at + 1 : last;
	}
	return lp_strndup(last, lp_starts_with(last, "operator") ? 0 : lp_word_length(last));
}

struct lp_coded_file *lp_coded_file(struct lp_resolver *resolver, struct lp_unit *unit, const char *file)
{
	struct lp_source_text *text = lp_index_text(resolver->index, file);
	const struct lp_source *source = text && !text->may_be_edited ? text->source : NULL;
	const void *key[] = { unit, file };
	LP_SCOPED_FREE struct lp_statements calls = { 0 };
	struct lp_arena *arena = &resolver->coded_files.arena;
	struct lp_coded_file *coded;
	bool is_new;

	resolver->coded_files.value_size = sizeof(*coded);
	coded = source ? lp_map_insert(&resolver->coded_files, key, sizeof(key), &is_new) : NULL;
	if (!coded || !is_new)
		return coded;
	coded->text = text;
	coded->has_code = LP_ARENA_ARRAY(arena, bool, source->lines.count + 1);
	coded->misfits = LP_ARENA_ARRAY(arena, bool, source->lines.count + 1);
	coded->rows = LP_ARENA_ARRAY(arena, struct lp_row_link *, source->lines.count + 1);

	struct lp_rows rows = lp_unit_rows_in(unit, (struct lp_extent){ 0, UINT64_MAX });

	LP_EACH(row, &rows) {
		if (!lp_source_line(source, row->line) || lp_unit_file(unit, row->file_number) != file)
			continue;

		struct lp_row_link link = { { row->address,
					      row + 1 < rows.items + rows.count ? row[1].address : UINT64_MAX },
					    coded->rows[row->line] };

		coded->has_code[row->line] = true;
		coded->misfits[row->line] |= !fits(row->column, lp_source_line(source, row->line));
		if (row->is_last)
			coded->rows[row->line] = lp_arena_copy(arena, &link, sizeof(link));
	}
	lp_unit_find_inlined_calls(unit, (struct lp_line_range){ file, 1, source->lines.count }, &calls);
	LP_EACH(call, &calls)
		coded->has_code[call->row->line] = true;
	return coded;
}

static void parse(struct lp_resolver *resolver, struct lp_routine *function, struct lp_syntax *syntax)
{
	struct lp_position definition = lp_routine_definition(function);
	enum lp_language language = lp_unit_habits(function->unit)->language;
	const struct lp_coded_file *lines =
		lp_can_parse(language) ? lp_coded_file(resolver, function->unit, definition.file) : NULL;
	const struct lp_source *source = lines ? lines->text->source : NULL;

	if (!lp_source_line(source, definition.line) || lp_coroutine_part(resolver, function))
		return;

	unsigned int last_line = LP_MIN(lp_unit_next_definition(function->unit, definition), source->lines.count);
	const struct lp_lexed_file *file = lp_text_tokens(lines->text, language);
	struct lp_excerpt excerpt = { file, lp_token_from_line(file, definition.line),
				      lp_token_from_line(file, last_line + 1), lines->has_code };

	if (!memchr(lines->misfits + definition.line, true, last_line - definition.line + 1))
		lp_parse_function(&excerpt, lp_index_macros(resolver->index, function->unit, definition.file), syntax);
}

const struct lp_syntax *lp_syntax_of(struct lp_resolver *resolver, struct lp_routine *function)
{
	struct lp_position definition = lp_routine_definition(function);
	const uintptr_t key[] = { (uintptr_t)definition.file, definition.line, definition.column };
	struct lp_syntax *syntax;
	bool is_new;

	resolver->syntaxes.value_size = sizeof(*syntax);
	syntax = lp_map_insert(&resolver->syntaxes, key, sizeof(key), &is_new);
	if (is_new)
		parse(resolver, function, syntax);
	return syntax->count ? syntax : NULL;
}
