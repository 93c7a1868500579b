/*
 * A copy that was inlined and then folded away leaves nothing in the DWARF. But the source still has the call, on a
 * line that has neither a copy of the function nor an instruction that calls it.
 */
#include "../sites/landmarks.h"
#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "texts.h"
#include "tokens.h"

#include <ctype.h>

enum { MAX_UNITS = 8, MAX_FILES = 256, LARGEST_FOLDED = 256, MAX_MACRO_DEPTH = 2, NEAR = 3 };

struct named_call {
	unsigned int line;
	const char *macro; /* the one whose definition it is in, or NULL */
	const struct named_call *next;
};

struct call_search {
	struct lp_resolver *resolver;
	const struct lp_routines *copies;
	const char *name;
	struct lp_unit *unit;
	struct lp_strings files;
};

static void add_mention(struct lp_coded_file *file, const char *name, size_t length, unsigned int line,
			const char *macro)
{
	const struct named_call **first = lp_map_insert(&file->mentions, name, length, NULL);

	*first = lp_arena_copy(&file->mentions.arena, &(struct named_call){ line, macro, *first }, sizeof(**first));
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

static void read_macros(struct lp_coded_file *file)
{
	const char *macro = NULL;

	LP_EACH(line, &file->source->lines) {
		const char *at = macro ? *line : *line + strspn(*line, " \t#");

		if (!macro && lp_starts_with(at, "define")) {
			at += strlen("define") + strspn(at + strlen("define"), " \t");
			macro = lp_arena_strndup(&file->mentions.arena, at, word_length(at));
			at += word_length(at);
		}
		for (; macro && *at; at += word_length(at) ?: 1)
			if (word_length(at) && at[word_length(at)] == '(')
				add_mention(file, at, word_length(at), 0, macro);
		macro = lp_ends_with(*line, "\\") ? macro : NULL;
	}
}

/* Calls stand in braces, and not behind a type. Those in assertions are seldom compiled. */
static void read_mentions(struct lp_coded_file *file, enum lp_language language)
{
	LP_SCOPED_FREE struct lp_source_tokens tokens = { 0 };

	file->mentions.value_size = sizeof(struct named_call *);
	read_macros(file);
	lp_read_tokens(
		&(struct lp_function_text){ file->source, language, 1, file->source->lines.count, file->has_code + 1 },
		&tokens);
	for (size_t i = 1; i + 1 < tokens.count; i++) {
		const struct lp_source_token *token = &tokens.items[i];

		if (*token[1].text == '(' && lp_token_is_word(token) &&
		    (!lp_token_is_word(token - 1) || lp_token_is(token - 1, "return else case do if for in match")) &&
		    !strcasestr(lp_source_line(file->source, token->line), "assert") &&
		    !lp_starts_with(lp_source_line(file->source, token->line), "func "))
			add_mention(file, token->text, token->length, token->line, NULL);
	}
}

static bool has_text(const struct lp_source *source, const char *name)
{
	LP_EACH(line, &source->lines)
		if (strstr(*line, name))
			return true;
	return false;
}

static bool calls_function(const struct call_search *search, struct lp_extent extent)
{
	struct lp_instruction instruction;

	for (uint64_t at = extent.from; at < LP_MIN(extent.to, extent.from + LARGEST_FOLDED) &&
					lp_code_decode(search->resolver->code, at, &instruction);
	     at += instruction.size) {
		const struct lp_symbol *callee =
			instruction.target ? lp_binary_symbol_at(search->resolver->binary, instruction.target) : NULL;

		if (instruction.flow == LP_FLOW_INDIRECT_JUMP ||
		    (instruction.flow == LP_FLOW_CALL && !instruction.target) ||
		    (callee && callee->link_address == instruction.target && strstr(callee->name, search->name)))
			return true;
	}
	return false;
}

/* The statement that has the call may start above it, and end below. */
static bool is_lost_at(const struct call_search *search, const char *path, const struct lp_coded_file *file,
		       unsigned int line)
{
	unsigned int first = LP_MAX(line, NEAR + 1u) - NEAR, last = LP_MIN(line + NEAR, file->source->lines.count);
	bool is_marked = lp_unit_marks_statements(search->unit);

	if (is_marked ? !file->has_code[line] : !memchr(file->has_code + first, true, last - first + 1))
		return false;
	LP_EACH(copy, search->copies) {
		struct lp_position position = (*copy)->is_inlined ? lp_routine_call(*copy) : (struct lp_position){ 0 };
		struct lp_position definition = lp_routine_definition(*copy);

		if ((position.file == path && position.line == line) ||
		    (definition.file == path && definition.line == line))
			return false;
	}
	for (unsigned int near = first; near <= last; near++)
		for (const struct lp_row_link *link = file->rows[near]; link; link = link->next)
			if (calls_function(search, link->extent))
				return false;
	return true;
}

static bool is_lost_by_name(const struct call_search *search, const char *name, unsigned int depth)
{
	LP_EACH(path, &search->files) {
		struct lp_coded_file *file = lp_coded_file(search->resolver, search->unit, *path);

		if (file && !file->mentions.value_size && has_text(file->source, name))
			read_mentions(file, lp_unit_habits(search->unit)->language);

		const struct named_call *const *first = file ? lp_map_find(&file->mentions, name, strlen(name)) : NULL;

		for (const struct named_call *it = first ? *first : NULL; it; it = it->next)
			if (it->macro ? depth < MAX_MACRO_DEPTH && is_lost_by_name(search, it->macro, depth + 1)
				      : is_lost_at(search, *path, file, it->line))
				return true;
	}
	return false;
}

/* Those beside the function's own, and the unit's main file. */
static void find_files(struct call_search *search, const char *own)
{
	size_t folder_length = lp_basename(own) - own;

	search->files.count = 0;
	for (unsigned int number = 0; number < MAX_FILES; number++) {
		const char *path = lp_unit_file(search->unit, number);

		if (path &&
		    (number <= 1 || (!strncmp(path, own, folder_length) && lp_basename(path) == path + folder_length)))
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

static bool is_c(const struct lp_routines *copies)
{
	return copies->count && lp_unit_habits(copies->items[0]->unit)->language == LP_LANGUAGE_C;
}

bool lp_may_vanish(struct lp_resolver *resolver, const struct lp_source_range *range, const struct lp_routines *copies,
		   bool are_callers_known)
{
	if (!may_be_folded(resolver, copies, LP_FOOTING_STORE))
		return false;

	const struct lp_coded_file *file = lp_coded_file(resolver, copies->items[0]->unit, range->file);
	const char *head = file ? lp_source_line(file->source, lp_routine_definition(copies->items[0]).line) : NULL;
	LP_SCOPED_FREE char *name = lp_bare_name(copies->items[0]);
	const char *named = head ? strstr(head, name) : NULL;

	LP_EACH(copy, copies)
		if ((*copy)->is_inlined && !are_callers_known)
			return true;
	return !is_c(copies) || range->units.count > MAX_UNITS || !named || named[strlen(name)] == ')';
}

/* Where names are overloaded, only a function without effects is worth the false alarms. */
bool lp_has_lost_call(struct lp_resolver *resolver, const struct lp_source_range *range,
		      const struct lp_routines *copies)
{
	const struct lp_units *units = &range->units;
	struct call_search search = { resolver, .copies = copies };
	bool is_new, *is_lost;

	resolver->lost_calls.value_size = sizeof(bool);
	is_lost = lp_map_insert(&resolver->lost_calls, &copies, sizeof(copies), &is_new);
	if (!is_new || units->count > MAX_UNITS || !lp_resolver_source(resolver, range->file) ||
	    !may_be_folded(resolver, copies, is_c(copies) ? LP_FOOTING_CALL : LP_FOOTING_RESULT))
		return *is_lost;

	LP_SCOPED_FREE char *bare = lp_bare_name(copies->items[0]);

	search.name = bare;
	for (size_t i = 0; *bare && i < units->count && !*is_lost; i++) {
		search.unit = units->items[i];
		find_files(&search, range->file);
		*is_lost = is_lost_by_name(&search, bare, 0);
	}
	LP_RELEASE(&search.files);
	return *is_lost;
}
