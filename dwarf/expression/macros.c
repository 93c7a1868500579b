/* Macros are expanded as text, as the preprocessor does it, so that `#define N 1 + 2` means what it meant there. */
#include "apply.h"

#include "literal.h"

#include "internal/base/file.h"
#include "internal/base/map.h"
#include "internal/base/string.h"
#include "internal/dwarf/die.h"

enum { MAX_NESTING = 32, MAX_PARAMETERS = 16, MAX_STEPS = 1 << 20 };

struct macros {
	struct lp_arena *arena;
	struct lp_map definitions; /* by name: what follows it, or NULL once it is undefined */
	size_t steps;

	/* While they are read. */
	Dwarf *dwarf;
	Dwarf_Files *files;
	const struct lp_source_frame *place;
	unsigned int include_depth, place_depth, import_depth; /* place_depth is 0 until its file starts */
	bool is_past_place;

	const char *expanding[MAX_NESTING]; /* a macro is not expanded within itself */
	size_t nesting;
	bool has_expanded;
};

static size_t word_length(const char *text)
{
	return strspn(text, LP_NAME_CHARACTERS);
}

static bool is_file_of_place(const struct macros *macros, Dwarf_Word number)
{
	const char *path = macros->files ? dwarf_filesrc(macros->files, number, NULL, NULL) : NULL;

	return path && macros->place->file && strcmp(lp_basename(path), lp_basename(macros->place->file)) == 0;
}

static void define(struct macros *macros, const char *text, bool is_defined)
{
	const char **definition = lp_map_insert(&macros->definitions, text, word_length(text), NULL);

	*definition = is_defined ? text + word_length(text) : NULL;
}

/* The entries come in the order in which the preprocessor met them, so they count up to the site's line. */
static int read_entry(Dwarf_Macro *entry, void *context)
{
	struct macros *macros = context;
	Dwarf_Word first = 0, file = 0;
	unsigned int opcode = 0;
	const char *text = NULL;
	bool is_in_file = macros->place_depth && macros->include_depth == macros->place_depth;

	dwarf_macro_opcode(entry, &opcode);
	if (opcode != DW_MACRO_end_file)
		dwarf_macro_param1(entry, &first);
	if (opcode != DW_MACRO_end_file && opcode != DW_MACRO_import)
		dwarf_macro_param2(entry, &file, &text);
	macros->is_past_place |= ++macros->steps > MAX_STEPS ||
				 (is_in_file && (opcode == DW_MACRO_end_file ||
						 (opcode != DW_MACRO_import && first > macros->place->line)));
	if (macros->is_past_place)
		return DWARF_CB_ABORT;
	if (opcode == DW_MACRO_start_file) {
		macros->include_depth++;
		if (!macros->place_depth && is_file_of_place(macros, file))
			macros->place_depth = macros->include_depth;
	} else if (opcode == DW_MACRO_end_file) {
		macros->include_depth--;
	} else if (opcode == DW_MACRO_import && macros->import_depth < MAX_NESTING) {
		macros->import_depth++;
		dwarf_getmacros_off(macros->dwarf, first, read_entry, macros, DWARF_GETMACROS_START);
		macros->import_depth--;
	} else if (text) {
		define(macros, text,
		       opcode == DW_MACRO_define || opcode == DW_MACRO_define_strp || opcode == DW_MACRO_define_strx ||
			       opcode == DW_MACRO_define_sup);
	}
	return DWARF_CB_OK;
}

/* Of a word, a number or a quoted text; otherwise 1. */
static size_t token_length(const char *text)
{
	size_t length = 1;

	if (*text != '"' && *text != '\'')
		return *text == '$' ? 1 + word_length(text + 1) : word_length(text) ?: 1;
	while (text[length] && text[length] != *text)
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + (text[length] != 0);
}

struct list {
	const char *items[MAX_PARAMETERS];
	size_t count;
};

/* From an opening parenthesis. Gives where its partner ends, or NULL. */
static const char *split_list(struct lp_arena *arena, const char *text, struct list *list)
{
	const char *start = ++text;

	for (size_t open = 0; *text && list->count < MAX_PARAMETERS; text += token_length(text)) {
		if (open || (*text != ',' && *text != ')')) {
			open += (*text == '(') - (*text == ')');
			continue;
		}
		start += strspn(start, " ");

		size_t length = text - start;

		while (length && start[length - 1] == ' ')
			length--;
		list->items[list->count++] = lp_arena_strndup(arena, start, length);
		start = text + 1;
		if (*text == ')')
			return start;
	}
	return NULL;
}

static void expand(struct macros *macros, const char *text, struct lp_text *out);

static void substitute(struct macros *macros, const char *body, const struct list *parameters,
		       const struct list *arguments, struct lp_text *out)
{
	bool is_pasted = false;

	for (size_t length; *body; body += length) {
		size_t i = 0;

		if (lp_starts_with(body + strspn(body, " "), "##")) {
			body += strspn(body, " ") + 2;
			length = strspn(body, " ");
			is_pasted = true;
			continue;
		}
		length = token_length(body);
		while (i < parameters->count &&
		       (strlen(parameters->items[i]) != length || !lp_starts_with(body, parameters->items[i])))
			i++;
		if (i == parameters->count)
			lp_text_bytes(out, body, length);
		else if (is_pasted || lp_starts_with(body + length + strspn(body + length, " "), "##"))
			lp_text_add(out, arguments->items[i]);
		else
			expand(macros, arguments->items[i], out);
		is_pasted = false;
	}
}

/* Gives where the use of a macro ends, or NULL if none starts here. */
static const char *expand_use(struct macros *macros, const char *text, struct lp_text *out)
{
	size_t length = word_length(text);
	const char **definition = length ? lp_map_find(&macros->definitions, text, length) : NULL;
	const char *body = definition ? *definition : NULL, *end = text + length;
	struct list parameters = { 0 }, arguments = { 0 };
	LP_SCOPED(lp_text) replaced = { 0 };

	/* errno is a call there, and is understood as it stands. */
	if (!body || macros->nesting == MAX_NESTING || lp_starts_with(body, " (*__errno_location"))
		return NULL;
	for (size_t i = 0; i < macros->nesting; i++)
		if (macros->expanding[i] == body)
			return NULL;
	if (*body == '(') {
		end += strspn(end, " ");
		body = split_list(macros->arena, body, &parameters);
		end = *end == '(' ? split_list(macros->arena, end, &arguments) : NULL;
		if (!body || !end || arguments.count != parameters.count)
			return NULL;
	}
	macros->expanding[macros->nesting++] = ""; /* the arguments may use it */
	substitute(macros, body + strspn(body, " "), &parameters, &arguments, &replaced);
	macros->expanding[macros->nesting - 1] = *definition;
	expand(macros, lp_text_string(&replaced), out);
	macros->nesting--;
	macros->has_expanded = true;
	return end;
}

static void expand(struct macros *macros, const char *text, struct lp_text *out)
{
	while (*text && out->size <= LP_MAX_EXPRESSION_LENGTH && ++macros->steps < MAX_STEPS) {
		const char *end = expand_use(macros, text, out);

		if (!end)
			lp_text_bytes(out, text, token_length(text));
		else if (*end && strchr("+-&|", *end))
			lp_text_char(out, ' ');
		text = end ?: text + token_length(text);
		if (!end && text[-1] == '-' && is_name_character(*text))
			lp_text_char(out, ' '); /* a-N is no decrement where N is -1 */
	}
}

const char *lp_expand_macros(const struct lp_scope *scope, const char *text)
{
	const struct lp_site *site = scope->site;
	struct macros macros = { scope->arena, LP_MAP_OF(const char *), .place = site->frames.items };
	LP_SCOPED(lp_text) out = { 0 };

	if (!site->scope_count || !site->frames.count)
		return NULL;

	/* After link-time optimisation they are with the function's origin. */
	Dwarf_Die function = lp_die_origin(lp_site_outer_function(site) ?: &site->scopes[site->scope_count - 1]), unit;

	if (!dwarf_diecu(&function, &unit, NULL, NULL))
		return NULL;
	macros.dwarf = dwarf_cu_getdwarf(unit.cu);
	if (!dwarf_hasattr(&unit, DW_AT_macros) && !dwarf_hasattr(&unit, DW_AT_GNU_macros) &&
	    !dwarf_hasattr(&unit, DW_AT_macro_info))
		return NULL;
	dwarf_getsrcfiles(&unit, &macros.files, NULL);
	dwarf_getmacros(&unit, read_entry, &macros, DWARF_GETMACROS_START);
	expand(&macros, text, &out);
	lp_map_release(&macros.definitions);
	return macros.has_expanded && macros.steps < MAX_STEPS && out.size <= LP_MAX_EXPRESSION_LENGTH
		       ? lp_arena_strdup(scope->arena, lp_text_string(&out))
		       : NULL;
}
