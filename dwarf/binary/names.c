/* The names of symbols, as people know them. */
#include "private.h"

#include "internal/base/string.h"
#include "internal/dwarf/spelling.h"

#include <ctype.h>
#include <libiberty/demangle.h>

enum { MAX_MANGLED_LENGTH = 4096 };

/* A number follows those that end in a dot. Of several in one name, the first here gives the role. */
static const struct {
	const char *suffix;
	enum lp_symbol_role role;
} suffixes[] = {
	{ ".cold", LP_ROLE_COLD },	  { ".part.", LP_ROLE_PART },	       { ".resolver", LP_ROLE_RESOLVER },
	{ ".isra.", LP_ROLE_CLONE },	  { ".constprop.", LP_ROLE_CLONE },    { ".specialized.", LP_ROLE_CLONE },
	{ ".argprom", LP_ROLE_CLONE },	  { ".lto_priv.", LP_ROLE_FUNCTION },  { ".llvm.", LP_ROLE_FUNCTION },
	{ ".__uniq.", LP_ROLE_FUNCTION }, { ".localalias", LP_ROLE_FUNCTION }, { ".abi0", LP_ROLE_FUNCTION },
};

/* Go's main.cold_start, main.part and net.(*Dialer).resolver are functions like any other. */
static const char *find_suffix(const char *symbol, const char *suffix)
{
	for (const char *at = symbol; *at && (at = strstr(at + 1, suffix));) {
		const char *end = at + strlen(suffix);

		if (at[-1] != ')' && (end[-1] == '.' ? isdigit((unsigned char)*end) : !*end || *end == '.'))
			return at;
	}
	return NULL;
}

enum lp_symbol_role lp_symbol_role(const char *symbol, size_t *stem_length)
{
	enum lp_symbol_role role = LP_ROLE_FUNCTION;
	size_t stem = strlen(symbol);
	bool has_dot = memchr(symbol, '.', stem);

	for (size_t i = 0; has_dot && i < LP_COUNT(suffixes); i++) {
		const char *found = find_suffix(symbol, suffixes[i].suffix);

		if (!found)
			continue;
		stem = LP_MIN(stem, (size_t)(found - symbol));
		if (role == LP_ROLE_FUNCTION)
			role = suffixes[i].role;
	}
	if (stem_length)
		*stem_length = stem;
	return role;
}

size_t lp_clone_stem_length(const char *name)
{
	size_t length;

	return lp_symbol_role(name, &length) == LP_ROLE_RESOLVER ? strlen(name) : length;
}

static void drop_abi_tags(char *name)
{
	for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
		memmove(tag, end + 1, strlen(end + 1) + 1);
}

char *lp_demangle(const char *linkage_name, bool with_parameters)
{
	if (linkage_name[0] != '_' || (linkage_name[1] != 'Z' && linkage_name[1] != 'R') ||
	    strlen(linkage_name) > MAX_MANGLED_LENGTH)
		return NULL;
	/* Rust's older scheme is valid C++ mangling too, so it goes first. Its demangler knows no clone suffixes. */
	const char *suffix = strstr(linkage_name, ".llvm.");
	LP_SCOPED_FREE char *plain = lp_strndup(linkage_name, suffix ? (size_t)(suffix - linkage_name) : SIZE_MAX);
	char *name =
		rust_demangle(plain, 0) ?: cplus_demangle_v3(plain, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));

	if (name)
		drop_abi_tags(name);
	return name;
}

/* The vdso's short names are those of the libc functions that call it. */
static bool is_vdso_name(const char *name)
{
	return lp_starts_with(name, "__vdso_");
}

int lp_compare_aliases(const char *a, const char *b)
{
	return LP_COMPARE(is_vdso_name(b), is_vdso_name(a)) ?: LP_COMPARE(strspn(a, "_"), strspn(b, "_")) ?: LP_COMPARE(strlen(a), strlen(b)) ?: strcmp(a, b);
}
