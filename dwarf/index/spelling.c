/* Matching the C, C++, Rust and Go names that users write with those in DWARF and in symbol tables. */
#include "internal/dwarf/spelling.h"

#include "internal/base/string.h"
#include "internal/base/text.h"
#include "internal/dwarf/symbols.h"

#include <ctype.h>
#include <fnmatch.h>

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_';
}

/* The length of "operator<<" or "operator()" at the start of the text, whose signs are no brackets; or 0. */
static size_t operator_length(const char *text)
{
	const size_t word = strlen("operator");

	if (text[0] != 'o' || !lp_starts_with(text, "operator") || is_word_character(text[word]))
		return 0;
	if (lp_starts_with(text + word, "()") || lp_starts_with(text + word, "[]"))
		return word + 2;
	return word + strspn(text + word, "+-*/%^&|~!=<>,");
}

/* Past the bracket that closes the one at the start of the text. */
static const char *skip_brackets(const char *text)
{
	size_t depth = 0;

	do {
		if (strchr("<([", *text))
			depth++;
		else if (strchr(">)]", *text) && text[-1] != '-')
			depth--;
	} while (*++text && depth);
	return text;
}

size_t lp_bare_name_length(const char *name)
{
	size_t length = operator_length(name);

	/* Go's main.(*Stack[int]).Push has its type arguments inside the receiver. */
	length += strcspn(name + length, "<[)");
	return length && name[length - 1] == ' ' ? length - 1 : length;
}

char *lp_without_blanks(const char *text)
{
	char *copy = lp_strdup(text), *end = copy;

	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			*end++ = *text;
	*end = '\0';
	return copy;
}

struct name_parts {
	const char *last;	/* component */
	const char *parameters; /* the end of the name if it has none */
};

static struct name_parts split_name(const char *name)
{
	struct name_parts parts = { .last = name };
	const char *at = name;

	while (*at) {
		if (at == parts.last && operator_length(at)) {
			at += operator_length(at);
		} else if (at[0] == ':' && at[1] == ':') {
			parts = (struct name_parts){ .last = at += 2 };
		} else if (strchr("<([", *at)) {
			/* Neither (anonymous namespace) nor the receiver in main.(*Cart).Add is a parameter list. */
			if (*at == '(' && at != parts.last && at[-1] != '.' && !parts.parameters)
				parts.parameters = at;
			at = skip_brackets(at);
		} else {
			at++;
		}
	}
	parts.parameters = parts.parameters ?: at;
	return parts;
}

static bool has_wildcard(const char *name)
{
	for (const char *at = name; *at;) {
		if (operator_length(at))
			at += operator_length(at);
		else if (*at == '<' || *at == '(' || lp_starts_with(at, "[]"))
			at = skip_brackets(at);
		else if (strchr("*?[", *at++))
			return true;
	}
	return false;
}

struct lp_spelling lp_spelling_of(const char *name, const char *glob)
{
	bool is_glob = glob && has_wildcard(name);

	name = is_glob ? glob : name;

	bool is_whole = lp_starts_with(name, "::");

	name += is_whole ? strlen("::") : lp_starts_with(name, "crate::") ? strlen("crate::") : 0;

	const char *version = strchr(name, '@');
	LP_SCOPED_FREE char *plain = lp_strndup(name, version ? (size_t)(version - name) : strlen(name));
	LP_SCOPED_FREE char *demangled = lp_demangle(plain, false);
	struct name_parts parts = split_name(plain);
	struct lp_spelling spelling = {
		.text = lp_strndup(plain, parts.parameters - plain),
		.parameters = *parts.parameters ? lp_without_blanks(parts.parameters) : NULL,
		.version = version ? lp_strdup(version + strspn(version, "@")) : NULL,
		.is_glob = is_glob,
		.is_mangled = demangled,
		.is_whole = is_whole,
	};
	const char *last = split_name(demangled ?: spelling.text).last;

	spelling.bare = lp_strndup(last, spelling.is_glob ? strlen(last) : lp_bare_name_length(last));
	if (spelling.parameters && !strcmp(spelling.parameters, "(void)"))
		memcpy(spelling.parameters, "()", sizeof("()"));
	return spelling;
}

void lp_spelling_release(struct lp_spelling *spelling)
{
	free(spelling->text);
	free(spelling->bare);
	free(spelling->parameters);
	free(spelling->version);
}

bool lp_spelling_may_match(const struct lp_spelling *spelling, const char *bare_name)
{
	if (!spelling->is_glob) {
		size_t length = strlen(spelling->bare);

		return !strncmp(bare_name, spelling->bare, length) && lp_bare_name_length(bare_name) == length;
	}
	/* A star in the last component can also stand for scopes, as in shop::*. */
	return strcmp(spelling->bare, spelling->text) != 0 || fnmatch(spelling->bare, bare_name, 0) == 0;
}

/*
 * The length of a scope that source code leaves out, with its colons; or 0. A mangled name does not say which
 * namespaces are inline, but their names do: __cxx11, __1, _V2, v8, v1_2, lts_20230125.
 */
static size_t unspoken_scope_length(const char *name)
{
	static const char *const anonymous = "(anonymous namespace)::";
	static const char *const versions[] = { "__cxx", "__ndk", "__", "_V", "v", "lts_" };

	for (size_t i = 0; i < LP_COUNT(versions); i++) {
		const char *number = lp_starts_with(name, versions[i]) ? name + strlen(versions[i]) : "";
		const char *end = number + strspn(number, "0123456789_");

		if (isdigit((unsigned char)*number) && lp_starts_with(end, "::"))
			return end + strlen("::") - name;
	}
	return lp_starts_with(name, anonymous) ? strlen(anonymous) : 0;
}

/* Whether they are the same but for blanks, and for template arguments and ABI tags that `wanted` leaves out. */
static bool equal_enough(const char *wanted, const char *name)
{
	for (const char *start = name;;) {
		size_t scope = name > start && name[-1] == ':' ? unspoken_scope_length(name) : 0;

		if (scope && strncmp(wanted, name, scope) != 0) {
			name += scope;
			continue;
		}

		size_t sign = operator_length(name);

		wanted += strspn(wanted, " ");
		if (sign && (strncmp(wanted, name, sign) != 0 || operator_length(wanted) != sign))
			return false;
		wanted += sign;
		name += sign;
		wanted += strspn(wanted, " ");
		name += strspn(name, " ");
		if (!*wanted && !*name)
			return true;
		if (*wanted == *name)
			wanted++, name++;
		else if (*name == '<' || *name == '[')
			name = skip_brackets(name);
		else if (lp_starts_with(name, "(anonymous namespace)::"))
			name = skip_brackets(name) + 2;
		else
			return false;
	}
}

static bool matches_tail(const struct lp_spelling *spelling, const char *name)
{
	if (spelling->is_whole && !spelling->is_glob)
		return equal_enough(spelling->text, name);
	for (const char *at = name; *at;) {
		if (spelling->is_glob ? fnmatch(spelling->text, at, 0) == 0 : equal_enough(spelling->text, at))
			return true;
		while (*at && !lp_starts_with(at, "::"))
			at = *at == '<' ? skip_brackets(at) : at + 1;
		at += strspn(at, ":");
	}
	return false;
}

/* Rust's <ledger::Book as fmt::Debug>::fmt is also ledger::Book::fmt, and one of fmt::Debug::fmt. */
static bool matches_trait_method(const struct lp_spelling *spelling, const char *name)
{
	if (*name != '<')
		return false;

	const char *method = skip_brackets(name), *as = strstr(name, " as ");
	const char *type_end = as && as < method ? as : method - 1;
	const char *trait = type_end == as ? as + strlen(" as ") : method - 1;
	LP_SCOPED_FREE char *of_type = lp_format("%.*s%s", (int)LP_MAX(type_end - name - 1, 0), name + 1, method);
	LP_SCOPED_FREE char *of_trait = lp_format("%.*s%s", (int)LP_MAX(method - 1 - trait, 0), trait, method);

	return matches_tail(spelling, of_type) || (type_end == as && matches_tail(spelling, of_trait));
}

/* Takes one type from a parameter list without blanks. Where its const stands is a matter of style. */
static unsigned int take_parameter(const char **list, struct lp_text *type)
{
	unsigned int const_count = 0;

	for (const char *at = *list + 1, *end; *(*list = at) && !strchr(",)", *at); at = end) {
		bool is_const = lp_starts_with(at, "const");

		end = is_const ? at + strlen("const") : strchr("<([", *at) ? skip_brackets(at) : at + 1;
		const_count += is_const;
		if (!is_const)
			lp_text_bytes(type, at, end - at);
	}
	return const_count;
}

static bool is_same_type(const char *wanted, const char *actual)
{
	static const struct {
		const char *alias, *type;
	} aliases[] = {
		{ "string", "basic_string" },	{ "string_view", "basic_string_view" },
		{ "ostream", "basic_ostream" }, { "istream", "basic_istream" },
		{ "size_t", "unsignedlong" },	{ "unsigned", "unsignedint" },
		{ "uint8_t", "unsignedchar" },	{ "uint16_t", "unsignedshort" },
		{ "uint32_t", "unsignedint" },	{ "uint64_t", "unsignedlong" },
		{ "int16_t", "short" },		{ "int32_t", "int" },
		{ "int64_t", "long" },
	};
	const char *name = wanted + (lp_starts_with(wanted, "std::") ? strlen("std::") : 0);
	size_t length = strcspn(name, "*&");

	for (size_t i = 0; i < LP_COUNT(aliases); i++) {
		if (strlen(aliases[i].alias) != length || strncmp(name, aliases[i].alias, length) != 0)
			continue;

		LP_SCOPED_FREE char *type = lp_format("%s%s", aliases[i].type, name + length);

		if (matches_tail(&(struct lp_spelling){ .text = type }, actual))
			return true;
	}
	return matches_tail(&(struct lp_spelling){ .text = (char *)wanted }, actual);
}

static bool parameters_match(const char *wanted, const char *linkage_name)
{
	LP_SCOPED_FREE char *signature = linkage_name ? lp_demangle(linkage_name, true) : NULL;
	LP_SCOPED_FREE char *actual = signature ? lp_without_blanks(split_name(signature).parameters) : NULL;
	const char *rest = actual;

	if (!actual || *actual != '(')
		return false;
	while (*wanted == *rest && *wanted && *wanted != ')') {
		LP_SCOPED(lp_text) wanted_type = { 0 };
		LP_SCOPED(lp_text) actual_type = { 0 };

		if (take_parameter(&wanted, &wanted_type) != take_parameter(&rest, &actual_type) ||
		    ((wanted_type.size || actual_type.size) &&
		     !is_same_type(lp_text_string(&wanted_type), lp_text_string(&actual_type))))
			return false;
	}
	return lp_starts_with(rest, wanted);
}

bool lp_spelling_matches(const struct lp_spelling *spelling, const char *source_name, const char *linkage_name)
{
	if (linkage_name && !spelling->parameters && !strcmp(linkage_name, spelling->text))
		return true;
	if (!source_name || spelling->is_mangled)
		return false;
	if (!matches_tail(spelling, source_name) && !matches_trait_method(spelling, source_name))
		return false;
	return !spelling->parameters || parameters_match(spelling->parameters, linkage_name);
}

/* main.(*S[go.shape.int_0]).Push becomes main.(*S[int]).Push, or without its star main.S[int].Push. */
static char *as_go_source(const char *name, bool keeps_star)
{
	struct lp_text text = { 0 };
	bool is_in_shape = false, is_in_receiver = false;

	for (const char *at = name; *at;) {
		size_t number = *at == '_' && is_in_shape ? strspn(at + 1, "0123456789") : 0;

		if (lp_starts_with(at, "go.shape.")) {
			is_in_shape = true;
			at += strlen("go.shape.");
		} else if (number && at[1 + number] && strchr(",]", at[1 + number])) {
			at += 1 + number;
		} else if (!keeps_star && lp_starts_with(at, is_in_receiver ? ")." : "(*")) {
			at += is_in_receiver ? 1 : 2;
			is_in_receiver = !is_in_receiver;
		} else {
			lp_text_char(&text, *at++);
		}
	}
	return lp_text_take(&text);
}

bool lp_spelling_matches_go(const struct lp_spelling *spelling, const char *name)
{
	LP_SCOPED_FREE char *plain = as_go_source(name, strstr(spelling->text, "(*"));

	for (const char *at = plain; *at; at += *at != '\0') {
		if (equal_enough(spelling->text, at))
			return true;
		while (*at && *at != '.' && *at != '/')
			at = *at == '[' ? skip_brackets(at) : at + 1;
	}
	return false;
}

bool lp_spelling_matches_symbol(const struct lp_spelling *spelling, const char *symbol)
{
	bool is_mangled = symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
	size_t stem_length;

	/* Every symbol of the binary comes by, so most must be turned away at their first byte. */
	if (!is_mangled && !spelling->is_glob && symbol[0] != spelling->bare[0] && symbol[0] != spelling->text[0])
		return false;
	if (!strcmp(symbol, spelling->text))
		return !spelling->parameters;
	if (!spelling->is_glob && !strstr(symbol, spelling->bare + (spelling->bare[0] == '~')) &&
	    !(is_mangled && operator_length(spelling->bare)))
		return false;
	if (spelling->is_glob && is_mangled && !strncmp(symbol, spelling->text, 2))
		return fnmatch(spelling->text, symbol, 0) == 0;

	lp_symbol_role(symbol, &stem_length);
	LP_SCOPED_FREE char *stem = lp_strndup(symbol, stem_length);
	LP_SCOPED_FREE char *demangled = is_mangled ? lp_demangle(stem, false) : NULL;

	return lp_spelling_matches(spelling, demangled ?: stem, stem);
}
