/* From the name of a type, as a cast has it, to the type. */
#include "type_names.h"

#include "../locate/variables.h"
#include "literal.h"

#include "internal/base/string.h"

#include <stdio.h>

enum word {
	CHAR = 1 << 0,
	SHORT = 1 << 1,
	INT = 1 << 2,
	LONG = 1 << 3,
	SIGNED = 1 << 4,
	UNSIGNED = 1 << 5,
	FLOAT = 1 << 6,
	DOUBLE = 1 << 7,
	VOID = 1 << 8,
	BOOL = 1 << 9,
	QUALIFIER = 1 << 10,
	TAG = 1 << 11,
};

static const struct {
	const char *text;
	enum word word;
} keywords[] = {
	{ "char", CHAR },	   { "short", SHORT },	     { "int", INT },	 { "long", LONG },
	{ "signed", SIGNED },	   { "unsigned", UNSIGNED }, { "float", FLOAT }, { "double", DOUBLE },
	{ "void", VOID },	   { "bool", BOOL },	     { "_Bool", BOOL },	 { "const", QUALIFIER },
	{ "volatile", QUALIFIER }, { "struct", TAG },	     { "union", TAG },	 { "enum", TAG },
	{ "class", TAG },
};

struct parsed_type {
	struct lp_type_spelling spelling;
	enum word words;
	const char *name; /* not terminated; NULL if it has only keywords */
	size_t name_length;
	unsigned int stars;
};

/* Of a name with its scopes and arguments: std::map<int, char *>::node, main.Job. */
static size_t name_length(const char *text)
{
	size_t length = 0;

	for (size_t open = 0; text[length] && length < LP_MAX_EXPRESSION_LENGTH; length++) {
		char character = text[length];

		if (character == '<' || (character == '>' && open))
			open += character == '<' ? 1 : -1;
		else if (!is_name_character(character) && !strchr(open ? ":., *&" : ":.", character))
			return open ? 0 : length;
	}
	return length;
}

static enum word keyword_of(const char *text, size_t length)
{
	for (size_t i = 0; i < LP_COUNT(keywords); i++)
		if (strlen(keywords[i].text) == length && lp_starts_with(text, keywords[i].text))
			return keywords[i].word;
	return 0;
}

/* Go and Rust put their stars first. */
static struct parsed_type parse_type(const char *text)
{
	struct parsed_type type = { 0 };
	const char *at = text;

	for (size_t length;; at += length) {
		at += strspn(at, " ");
		length = *at == '*' ? 1 : isdigit((unsigned char)*at) ? 0 : name_length(at);

		enum word word = keyword_of(at, length);

		if (!length || (*at != '*' && !word && (type.name || type.words & ~(QUALIFIER | TAG))))
			break;
		type.words |= word;
		type.stars += *at == '*';
		type.spelling.is_certain |= word || (*at == '*' && type.name);
		if (*at != '*' && !word) {
			type.name = at;
			type.name_length = length;
			type.spelling.is_certain |= !type.stars && length > 2 && lp_starts_with(at + length - 2, "_t");
		}
	}
	type.spelling.length = type.name || type.words & ~(QUALIFIER | TAG) ? at - text : 0;
	return type;
}

struct lp_type_spelling lp_type_spelling_at(const char *text)
{
	return parse_type(text).spelling;
}

static const struct lp_type *type_of_words(enum word words)
{
	if (words & (VOID | BOOL))
		return words & VOID ? lp_type_void() : lp_type_bool();
	if (words & (FLOAT | DOUBLE))
		return words & LONG ? NULL : lp_type_float(words & FLOAT ? 4 : 8);
	if (words & CHAR && !(words & (SIGNED | UNSIGNED)))
		return lp_type_char();
	return lp_type_integer(words & CHAR ? 1 : words & SHORT ? 2 : words & LONG ? 8 : 4, !(words & UNSIGNED));
}

/* A compiler describes only the types that the program uses. */
static const struct lp_type *standard_integer(const char *name)
{
	static const char *const forms[][2] = {
		{ "int", "_t" }, { "uint", "_t" }, { "i", "" }, { "u", "" }, { "s", "" }
	};
	char wanted[16];

	if (strcmp(name, "size_t") == 0 || strcmp(name, "uintptr_t") == 0)
		return lp_type_integer(8, false);
	if (strcmp(name, "ssize_t") == 0 || strcmp(name, "intptr_t") == 0)
		return lp_type_integer(8, true);
	for (unsigned int size = 1; size <= 8; size *= 2) {
		for (size_t i = 0; i < LP_COUNT(forms); i++) {
			snprintf(wanted, sizeof(wanted), "%s%u%s", forms[i][0], size * 8, forms[i][1]);
			if (strcmp(name, wanted) == 0)
				return lp_type_integer(size, name[0] != 'u');
		}
	}
	return NULL;
}

static bool is_tagged(Dwarf_Die *die)
{
	return lp_is_tagged_type(dwarf_tag(die));
}

/* In C a tag and a typedef may share a name and mean two things. */
static bool find_among(Dwarf_Die *parent, const char *name, bool wants_tag, Dwarf_Die *ret)
{
	bool is_found = false;

	LP_EACH_CHILD(child, parent) {
		bool is_plain = dwarf_tag(&child) == DW_TAG_typedef || dwarf_tag(&child) == DW_TAG_base_type;

		if ((is_tagged(&child) || (is_plain && !wants_tag)) && !dwarf_hasattr(&child, DW_AT_declaration) &&
		    strcmp(dwarf_diename(&child) ?: "", name) == 0 && (!is_found || is_plain)) {
			*ret = child;
			is_found = true;
		}
	}
	return is_found;
}

/* Two files may each have their own `struct node`, so the nearest goes first. */
static bool find_die(const struct lp_scope *scope, const char *name, bool wants_tag, Dwarf_Die *ret)
{
	const struct lp_site *site = scope->site;
	struct lp_index *index = scope->variables->index;
	size_t length = SIZE_MAX;
	Dwarf_Die unit;

	for (const char *qualified; index && site && (qualified = lp_scope_next_qualified(scope, name, &length));)
		if (lp_index_find(index, LP_NAME_TYPE, qualified, ret))
			return true;
	for (size_t i = 0; site && i < site->scope_count; i++) {
		Dwarf_Die origin = lp_die_origin(&site->scopes[i]);

		if (find_among(&origin, name, wants_tag, ret) ||
		    (dwarf_tag(&origin) == DW_TAG_subprogram && dwarf_diecu(&origin, &unit, NULL, NULL) &&
		     find_among(&unit, name, wants_tag, ret)))
			return true;
	}
	if (!index || !lp_index_find(index, LP_NAME_TYPE, name, ret))
		return false;
	if (!wants_tag || is_tagged(ret) || (dwarf_diecu(ret, &unit, NULL, NULL) && find_among(&unit, name, true, ret)))
		return true;

	/* The typedef of a struct that its unit only declares leads to the definition. */
	return lp_die_type(ret, ret) && is_tagged(ret) && strcmp(dwarf_diename(ret) ?: "", name) == 0;
}

/* The program has its own idea of two keywords: Go's int is a word, and whether a char has a sign is up to the build.
 */
static const struct lp_type *find_keyword_type(const struct lp_scope *scope, enum word words)
{
	bool is_go_int = scope->site && lp_site_is_go(scope->site) && words == INT;
	Dwarf_Die die;

	if ((is_go_int || (words & ~QUALIFIER) == CHAR) && find_die(scope, is_go_int ? "int" : "char", false, &die)) {
		const struct lp_type *type = lp_type_from_die(&scope->variables->types, &die);

		if (is_go_int || type->kind == LP_TYPE_CHAR) /* which Rust's is not */
			return type;
	}
	return type_of_words(words);
}

struct lp_error *lp_scope_find_type(const struct lp_scope *scope, const char *name, size_t column,
				    const struct lp_type **ret)
{
	struct parsed_type parsed = parse_type(name);
	Dwarf_Die die;

	if (scope->variables->arch->is_32_bit)
		return lp_error_at(LP_UNSUPPORTED, column, "a type cannot be named in a 32-bit program");
	if (!parsed.spelling.length || name[parsed.spelling.length]) /* Go has names such as map[string]int */
		parsed = (struct parsed_type){ .name = name, .name_length = strlen(name) };

	const char *own = parsed.name ? lp_arena_strndup(scope->arena, parsed.name, parsed.name_length) : NULL;

	if (own && find_die(scope, own, parsed.words & TAG, &die))
		*ret = lp_type_from_die(&scope->variables->types, &die);
	else
		*ret = own ? standard_integer(own) : find_keyword_type(scope, parsed.words);
	if (!*ret && own && scope->surroundings)
		*ret = scope->surroundings->find_type(scope, own, parsed.words & TAG);
	if (!*ret && !scope->variables->index)
		return lp_error_at(LP_NO_DEBUG, column, "finding the type '%s' needs debug information", name);
	if (!*ret)
		return lp_error_hint(
			lp_error_at(LP_NOT_FOUND, column, "there is no type '%s'", own ?: name),
			"give its namespace or package too; a compiler describes only the types that are used");
	while (parsed.stars--)
		*ret = lp_type_pointer_to(scope->arena, *ret);
	return NULL;
}
