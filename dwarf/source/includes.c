/* Finds the headers that a file includes. DWARF names only those that have code or types, and no search path. */
#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/routines.h"
#include "internal/dwarf/texts.h"

enum { MAX_UNIT_FILES = 256, MAX_HEADER_LINES = 100000, LEAST_LINES = 100, LEVELS_UP = 3 };
enum { MAX_HEADER_BYTES = 16 << 20, MAX_TRIES = 50000 };

struct header_search {
	struct lp_index *index;
	struct lp_map folders;	 /* a set of them, each with its last slash */
	struct lp_map names;	 /* a set of those that were looked for in the folders */
	struct lp_map found;	 /* a set of headers */
	struct lp_strings paths; /* of those, to be read in turn */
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

/* False if it was there already. */
static bool add_file(struct header_search *search, const struct lp_header *header, const char *path)
{
	if (!lp_map_add(&search->found, &header, sizeof(header)))
		return false;
	LP_PUSH(&search->paths, path);
	return true;
}

static bool is_spent(const struct header_search *search)
{
	return search->byte_count > MAX_HEADER_BYTES || search->try_count > MAX_TRIES;
}

static bool try_path(struct header_search *search, const char *folder, int folder_length, const char *name)
{
	if (is_spent(search))
		return false;

	LP_SCOPED_FREE char *path = lp_format("%.*s%s", *name == '/' ? 0 : folder_length, folder, name);
	const struct lp_header *header = lp_index_header(search->index, path);

	search->try_count++;
	if (header->size >= 0 && add_file(search, header, header->path))
		search->byte_count += header->size;
	return header->size >= 0;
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

/* False if a limit cut it short. The files that it starts with are read whatever their size. */
static bool read_files(struct header_search *search, struct lp_macros *macros)
{
	size_t line_count = 0;

	for (size_t i = 0, own_count = search->paths.count; i < search->paths.count; i++) {
		if (i >= own_count && is_spent(search))
			return false;

		const char *path = search->paths.items[i];
		struct lp_source_text *text = lp_index_text(search->index, path);

		macros->is_incomplete |= !text;
		if (!text)
			continue;
		line_count += i < own_count ? 0 : LP_MAX(text->source->lines.count, LEAST_LINES);
		if (line_count > MAX_HEADER_LINES)
			return false;

		const struct lp_lexed_file *file = lp_text_tokens(text, macros->language);

		lp_macros_add(macros, file);
		LP_EACH(token, &file->directives)
			if (lp_token_is(token, "include") && !token[-1].length && token[1].length)
				macros->is_incomplete |= !follow_include(search, path, token + 1);
	}
	return !is_spent(search);
}

static void search_headers(struct lp_index *index, struct lp_unit *unit, const char *recorded_path,
			   struct lp_macros *macros)
{
	const char *main_path = lp_unit_main_file(unit) ?: recorded_path;
	struct header_search search = { .index = index };

	find_folders(&search, unit, main_path);
	add_file(&search, lp_index_header(index, recorded_path), recorded_path);
	if (lp_index_text(index, main_path))
		add_file(&search, lp_index_header(index, main_path), main_path);
	if (read_files(&search, macros)) {
		LP_EACH(path, &search.paths) {
			struct lp_header *header = lp_index_header(index, *path);

			header->unit = unit;
			header->macros = macros;
		}
	} else {
		macros->is_incomplete = true;
	}
	lp_map_release(&search.folders);
	lp_map_release(&search.names);
	lp_map_release(&search.found);
	LP_RELEASE(&search.paths);
	lp_arena_release(&search.arena);
}

/* One search serves all the files that it read, unless it was cut short: then each needs its own headers first. */
struct lp_macros *lp_index_macros(struct lp_index *index, struct lp_unit *unit, const char *recorded_path)
{
	struct lp_source_text *text = lp_index_text(index, recorded_path);
	enum lp_language language = lp_unit_habits(unit)->language;

	if (text->macros || !lp_is_c_or_cxx(language))
		return text->macros ?: &text->own_macros;

	const struct lp_header *header = lp_index_header(index, recorded_path);

	if (header->unit == unit)
		return text->macros = header->macros;
	text->own_macros.language = language;
	search_headers(index, unit, recorded_path, &text->own_macros);
	return text->macros = &text->own_macros;
}
