/* Which function a compiler's clone or cold part belongs to, by symbols alone. */
#include "private.h"

size_t lp_clone_stem_length(const char *name)
{
	static const char *const suffixes[] = { "abi0",	      "cold",	  "constprop", "isra",	"llvm",
						"localalias", "lto_priv", "part",      "__uniq" };

	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		size_t length = strcspn(dot + 1, ".");

		for (size_t i = 0; dot > name && i < LP_COUNT(suffixes); i++)
			if (length == strlen(suffixes[i]) && memcmp(dot + 1, suffixes[i], length) == 0)
				return dot - name;
	}
	return strlen(name);
}

static bool has_stem(const struct lp_symbol *symbol, const char *stem, size_t length)
{
	return symbol->kind == LP_SYMBOL_FUNCTION && symbol->name[0] == stem[0] &&
	       strncmp(symbol->name, stem, length) == 0 && lp_clone_stem_length(symbol->name) == length;
}

const struct lp_symbol *lp_binary_clone_origin(struct lp_binary *binary, const struct lp_symbol *symbol)
{
	const struct lp_symbols *all = lp_binary_symbols(binary);
	const struct lp_symbol *first = symbol, *first_clone = NULL, *end = all->items + all->count;
	size_t length = lp_clone_stem_length(symbol->name);

	if (!symbol->name[length] || symbol->is_global)
		return symbol;
	while (first > all->items && first[-1].object == symbol->object)
		first--;
	for (const struct lp_symbol *it = first; it < end && it->object == symbol->object; it++) {
		if (!has_stem(it, symbol->name, length))
			continue;
		if (!it->name[length])
			return it;
		first_clone = first_clone ?: it;
	}
	LP_EACH(it, all)
		if (it->is_global && has_stem(it, symbol->name, length) && !it->name[length])
			return it;
	return first_clone ?: symbol;
}
