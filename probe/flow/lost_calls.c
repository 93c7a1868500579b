/*
 * A copy that was inlined and then folded away leaves nothing in the DWARF. But the source still has the call, on a
 * line that has neither a copy of the function nor an instruction that calls it.
 */
#include "../sites/landmarks.h"
#include "equations.h"
#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "texts.h"

enum { MAX_UNITS = 8, MAX_FILES = 256, LARGEST_FOLDED = 256, MAX_MACRO_DEPTH = 2, NEAR = 3 };

struct named_call {
	unsigned int line;
	const struct lp_source_token *macro; /* the one whose definition it is in, or NULL */
	const struct named_call *next;
};

struct call_search {
	struct lp_resolver *resolver;
	const struct lp_routines *copies;
	const char *name;
	struct lp_unit *unit;
	struct lp_strings files;
};

static void add_call(struct lp_coded_file *file, const struct lp_source_token *name,
		     const struct lp_source_token *macro)
{
	const struct named_call **first = lp_map_insert(&file->calls, name->text, name->length, NULL);

	*first = lp_arena_copy(&file->calls.arena, &(struct named_call){ name->line, macro, *first }, sizeof(**first));
}

/* Calls stand in braces, and not behind a type. Those in assertions are seldom compiled. */
static void read_calls(struct lp_coded_file *file, enum lp_language language)
{
	const struct lp_lexed_file *lexed = lp_text_tokens(file->text, language);
	LP_SCOPED_FREE struct lp_source_tokens tokens = { 0 };
	const struct lp_source_token *macro = NULL;

	file->calls.value_size = sizeof(struct named_call *);
	LP_EACH(token, &lexed->directives) {
		macro = !token->length ? NULL : lp_token_is(token, "define") ? token + 1 : macro;
		if (macro && token > macro && lp_token_is_word(token) && *token[1].text == '(')
			add_call(file, token, macro);
	}
	lp_select_tokens(
		&(struct lp_excerpt){ lexed, lexed->code.items, lp_token_from_line(lexed, UINT32_MAX), file->has_code },
		&tokens);
	for (const struct lp_source_token *token = tokens.items + 1; token + 1 < tokens.items + tokens.count; token++) {
		const char *line = lp_source_line(file->text->source, token->line);

		if (*token[1].text == '(' && lp_token_is_word(token) &&
		    (!lp_token_is_word(token - 1) || lp_token_is(token - 1, "return else case do if for in match")) &&
		    !strcasestr(line, "assert") && !lp_starts_with(line, "func "))
			add_call(file, token, NULL);
	}
}

/* A call through a register may be of any function. */
static bool calls_function(const struct call_search *search, struct lp_extent extent, bool if_unknown)
{
	struct lp_code *code = search->resolver->code;
	struct lp_instruction it;

	for (uint64_t at = extent.from;
	     at < LP_MIN(extent.to, extent.from + LARGEST_FOLDED) && lp_code_decode(code, at, &it); at += it.size) {
		bool is_indirect = it.flow == LP_FLOW_INDIRECT_JUMP || (it.flow == LP_FLOW_CALL && !it.target);
		const struct lp_symbol *callee =
			it.target ? lp_binary_symbol_at(search->resolver->binary, it.target) : NULL;

		if (is_indirect ? if_unknown
				: callee && callee->link_address == it.target && strstr(callee->name, search->name))
			return true;
	}
	return false;
}

/* The statement that has the call may start above it, and end below. Without code around, it may be dead. */
static enum lp_call_fate check_line(const struct call_search *search, const char *path,
				    const struct lp_coded_file *file, unsigned int line)
{
	unsigned int first = LP_MAX(line, NEAR + 1u) - NEAR,
		     last = LP_MIN(line + NEAR, file->text->source->lines.count);

	LP_EACH(copy, search->copies) {
		struct lp_position call = (*copy)->is_inlined ? lp_routine_call(*copy) : (struct lp_position){ 0 };
		struct lp_position definition = lp_routine_definition(*copy);

		if ((call.file == path && call.line == line) || (definition.file == path && definition.line == line))
			return LP_CALLS_KEPT;
	}
	for (unsigned int near = first; near <= last; near++)
		for (const struct lp_row_link *link = file->rows[near]; link; link = link->next)
			if (calls_function(search, link->extent, near == line))
				return LP_CALLS_KEPT;
	if (lp_unit_marks_statements(search->unit))
		return file->has_code[line] ? LP_CALLS_LOST : LP_CALLS_KEPT;
	return memchr(file->has_code + first, true, last - first + 1) ? LP_CALLS_LOST : LP_CALLS_UNSURE;
}

static enum lp_call_fate check_name(const struct call_search *search, const char *name, unsigned int depth)
{
	enum lp_call_fate worst = LP_CALLS_KEPT;

	LP_EACH(path, &search->files) {
		struct lp_coded_file *file = lp_coded_file(search->resolver, search->unit, *path);

		if (file && !file->calls.value_size && LP_ANY(line, &file->text->source->lines, strstr(*line, name)))
			read_calls(file, lp_unit_habits(search->unit)->language);

		const struct named_call *const *first = file ? lp_map_find(&file->calls, name, strlen(name)) : NULL;

		for (const struct named_call *it = first ? *first : NULL; it && worst != LP_CALLS_LOST; it = it->next) {
			enum lp_call_fate own = LP_CALLS_KEPT;
			LP_SCOPED_FREE char *macro = it->macro ? lp_strndup(it->macro->text, it->macro->length) : NULL;

			if (!macro)
				own = check_line(search, *path, file, it->line);
			else if (depth < MAX_MACRO_DEPTH)
				own = check_name(search, macro, depth + 1);
			worst = LP_MAX(worst, own);
		}
	}
	return worst;
}

/* Those beside the function's own, and the unit's main file. */
static void find_files(struct call_search *search, const char *own)
{
	size_t folder_length = lp_basename(own) - own;
	const char *main_file = lp_unit_main_file(search->unit);

	search->files.count = 0;
	for (unsigned int number = 0; number < MAX_FILES; number++) {
		const char *path = lp_unit_file(search->unit, number);

		if (path && (path == main_file ||
			     (!strncmp(path, own, folder_length) && lp_basename(path) == path + folder_length)))
			LP_PUSH(&search->files, path);
	}
}

static bool may_be_folded(struct lp_resolver *resolver, const struct lp_routines *copies, enum lp_footing most)
{
	LP_EACH(copy, copies) {
		struct lp_extents extents = lp_routine_extents(*copy);
		bool is_small = (*copy)->is_inlined ||
				(extents.count && extents.items->to - extents.items->from <= LARGEST_FOLDED);

		if (is_small && !lp_routine_is_unoptimised(lp_routine_host(*copy)) &&
		    (most == LP_FOOTING_CALL || lp_strongest_effect(resolver->code, *copy) <= most))
			return true;
	}
	return false;
}

/* Whether each call that was inlined and folded away would be found by the function's name. */
static bool is_search_complete(const struct call_search *search, const struct lp_source_range *range,
			       bool are_callers_known)
{
	struct lp_routine *function = search->copies->items[0];
	const struct lp_coded_file *file = lp_coded_file(search->resolver, function->unit, range->file);
	const char *head = file ? lp_source_line(file->text->source, lp_routine_definition(function).line) : NULL;
	const char *named = head ? strstr(head, search->name) : NULL;

	return (are_callers_known || !LP_ANY(copy, search->copies, (*copy)->is_inlined)) &&
	       range->units.count <= MAX_UNITS && named && named[strlen(search->name)] != ')';
}

/* Where names are overloaded, only a function without effects is worth the false alarms. */
enum lp_call_fate lp_find_lost_calls(struct lp_resolver *resolver, const struct lp_source_range *range,
				     const struct lp_routines *copies, bool are_callers_known)
{
	if (!may_be_folded(resolver, copies, LP_FOOTING_CALL))
		return LP_CALLS_KEPT;

	LP_SCOPED_FREE char *name = lp_bare_name(copies->items[0]);
	struct call_search search = { resolver, copies, .name = name };
	bool is_c = lp_unit_habits(copies->items[0]->unit)->language == LP_LANGUAGE_C;
	bool can_search = *name && range->units.count <= MAX_UNITS && lp_resolver_source(resolver, range->file) &&
			  (is_c || may_be_folded(resolver, copies, LP_FOOTING_RESULT));
	enum lp_call_fate worst = LP_CALLS_KEPT;

	if (resolver->options->is_for_totals && !(is_c && is_search_complete(&search, range, are_callers_known)) &&
	    may_be_folded(resolver, copies, LP_FOOTING_STORE))
		worst = LP_CALLS_UNSURE;
	for (size_t i = 0; can_search && i < range->units.count; i++) {
		search.unit = range->units.items[i];
		find_files(&search, range->file);

		enum lp_call_fate own = check_name(&search, name, 0);

		worst = LP_MAX(worst, own);
	}
	LP_RELEASE(&search.files);
	return worst;
}
