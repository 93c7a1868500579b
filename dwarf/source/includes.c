/* Finds the headers that a file includes. DWARF names only those that have code or types, and no search path. */
#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/routines.h"
#include "internal/dwarf/texts.h"

enum { MAX_UNIT_FILES = 256, MAX_HEADER_LINES = 100000, LEAST_LINES = 100, LEVELS_UP = 3 };
enum { MAX_HEADER_BYTES = 16 << 20, MAX_TRIES = 50000 };

struct header_search {
	struct lp_index *index;
	struct lp_map folders; /* a set of them, each with its last slash */
	struct lp_map names;   /* a set of those that were looked for in the folders */
	struct lp_map found;   /* a set of texts */
	struct lp_strings paths;
	size_t byte_count, try_count;
	struct lp_arena arena;
};

static void add_folder(struct header_search *search, const char *path, int length, const char *below)
{
	lp_map_intern(&search->folders, lp_arena_format(&search->arena, "%.*s%s", length, path, below));
}

/* Those of the unit's files, and the usual places above its main file. */
static void find_folders(struct header_search *search, struct lp_unit *unit, const char *main_path)
{
	for (unsigned int number = 0; number < MAX_UNIT_FILES; number++) {
		const char *path = lp_unit_file(unit, number);

		if (path)
			add_folder(search, path, lp_basename(path) - path, "");
	}
	for (int length = strlen(main_path), level = 0; length && level < LEVELS_UP; length--)
		if (main_path[length - 1] == '/') {
			add_folder(search, main_path, length, "");
			add_folder(search, main_path, length, "include/");
			level++;
		}
	add_folder(search, "", 0, "/usr/include/");
}

static const struct lp_source_text *add_file(struct header_search *search, const char *path)
{
	const struct lp_source_text *text = lp_index_text(search->index, path);

	if (text && lp_map_add(&search->found, &text, sizeof(text)))
		LP_PUSH(&search->paths, lp_arena_strdup(&search->arena, path));
	return text;
}

static bool is_spent(const struct header_search *search)
{
	return search->byte_count > MAX_HEADER_BYTES || search->try_count > MAX_TRIES;
}

/* By its real path, since headers that include each other through ".." have ever longer ones. */
static bool try_path(struct header_search *search, const char *folder, int folder_length, const char *name)
{
	if (is_spent(search))
		return false;

	LP_SCOPED_FREE char *path = lp_format("%.*s%s", *name == '/' ? 0 : folder_length, folder, name);
	LP_SCOPED_FREE char *real_path = realpath(path, NULL);
	size_t count = search->paths.count;
	const struct lp_source_text *text = add_file(search, real_path ?: path);

	search->try_count++;
	if (search->paths.count > count)
		LP_EACH(line, &text->source->lines)
			search->byte_count += strlen(*line) + 1;
	return text;
}

/* False if a header of the program's own is missing. What a system header has in <> is left out. */
static bool follow_include(struct header_search *search, const char *includer, const struct lp_source_token *token)
{
	bool is_quoted = *token->text == '"', is_system = lp_starts_with(includer, "/usr/include/");
	const char *name = lp_arena_strndup(&search->arena, token->text + 1, strcspn(token->text + 1, "\">"));

	if (!is_quoted && (is_system || *token->text != '<'))
		return is_system;
	if ((is_quoted && try_path(search, includer, lp_basename(includer) - includer, name)) ||
	    !lp_map_add(&search->names, name, strlen(name)))
		return true;
	LP_EACH(value, &search->folders.values) {
		const char *folder = lp_map_key(&search->folders, *value, NULL);

		if (try_path(search, folder, strlen(folder), name))
			return true;
	}
	return !is_quoted || is_system;
}

struct lp_macros *lp_index_macros(struct lp_index *index, struct lp_unit *unit, const char *recorded_path)
{
	struct lp_macros *macros = &lp_index_text(index, recorded_path)->macros;
	enum lp_language language = lp_unit_habits(unit)->language;
	const char *main_path = lp_unit_file(unit, 0) ?: lp_unit_file(unit, 1) ?: recorded_path;
	struct header_search search = { .index = index };
	size_t line_count = 0;

	if (macros->language || !lp_is_c_or_cxx(language))
		return macros;
	macros->language = language;
	find_folders(&search, unit, main_path);
	add_file(&search, recorded_path);
	add_file(&search, main_path);
	for (size_t i = 0, own_count = search.paths.count; i < search.paths.count; i++) {
		const char *path = search.paths.items[i];
		struct lp_source_text *text = lp_index_text(index, path);

		line_count += i < own_count ? 0 : LP_MAX(text->source->lines.count, LEAST_LINES);
		if (line_count > MAX_HEADER_LINES || (i >= own_count && is_spent(&search))) {
			macros->is_incomplete = true;
			break;
		}

		const struct lp_lexed_file *file = lp_text_tokens(text, language);

		lp_macros_add(macros, file);
		LP_EACH(token, &file->directives)
			if (lp_token_is(token, "include") && !token[-1].length && token[1].length)
				macros->is_incomplete |= !follow_include(&search, path, token + 1);
	}
	lp_map_release(&search.folders);
	lp_map_release(&search.names);
	lp_map_release(&search.found);
	LP_RELEASE(&search.paths);
	lp_arena_release(&search.arena);
	return macros;
}
