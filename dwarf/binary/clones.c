/* Which function a compiler's clone or cold part belongs to, by symbols alone. */
#include "private.h"

#include "internal/base/text.h"

static bool is_clone(const struct lp_symbol *symbol)
{
	return symbol->name[lp_clone_stem_length(symbol->name)];
}

static void write_key(struct lp_text *key, unsigned int object, const char *name)
{
	key->size = 0;
	lp_text_bytes(key, &object, sizeof(object));
	lp_text_bytes(key, name, lp_clone_stem_length(name));
}

/* For each object file and stem: the function itself, or else its first clone. */
static void index_stems(struct lp_binary *binary)
{
	LP_SCOPED(lp_text) key = { 0 };

	binary->symbols.by_stem = LP_MAP_OF(const struct lp_symbol *);
	LP_EACH(symbol, lp_binary_symbols(binary)) {
		if (symbol->kind != LP_SYMBOL_FUNCTION)
			continue;
		write_key(&key, symbol->object, symbol->name);
		const struct lp_symbol **best = lp_map_insert(&binary->symbols.by_stem, key.data, key.size, NULL);

		if (!*best || (is_clone(*best) && !is_clone(symbol)))
			*best = symbol;
	}
}

static const struct lp_symbol *with_stem_of(struct lp_binary *binary, unsigned int object, const char *name)
{
	LP_SCOPED(lp_text) key = { 0 };

	if (!binary->symbols.by_stem.value_size)
		index_stems(binary);
	write_key(&key, object, name);
	const struct lp_symbol **found = lp_map_find(&binary->symbols.by_stem, key.data, key.size);

	return found ? *found : NULL;
}

const struct lp_symbol *lp_binary_clone_origin(struct lp_binary *binary, const struct lp_symbol *symbol)
{
	if (symbol->is_global || !is_clone(symbol))
		return symbol;
	const struct lp_symbol *local = with_stem_of(binary, symbol->object, symbol->name) ?: symbol;
	const struct lp_symbol *global = is_clone(local) ? with_stem_of(binary, 0, symbol->name) : NULL;

	return global && global->is_global && !is_clone(global) ? global : local;
}
