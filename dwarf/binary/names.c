/* The names of symbols, as people know them. */
#include "private.h"

#include "internal/base/string.h"

#include <libiberty/demangle.h>

enum { MAX_MANGLED_LENGTH = 4096 };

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
