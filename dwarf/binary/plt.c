/* Symbols for PLT entries. Layouts differ by linker, but each jumps through a GOT slot that has a relocation. */
#include "../arch/abi.h"
#include "private.h"

#include "internal/base/string.h"

enum { USUAL_ENTRY_SIZE = 16, SHORT_ENTRY_SIZE = 8 };

struct plt {
	struct lp_binary *binary;
	const struct lp_abi *abi;
	struct lp_map ifuncs; /* names, by their resolvers' addresses */
	struct lp_map slots;  /* names, by address */
};

static void set_name(struct lp_map *names, uint64_t link_address, const char *name)
{
	const char **known = lp_map_insert(names, &link_address, sizeof(link_address), NULL);

	if (!*known || lp_compare_aliases(name, *known) < 0)
		*known = name;
}

static const char *get_name(const struct lp_map *names, uint64_t link_address)
{
	const char **known = lp_map_find(names, &link_address, sizeof(link_address));

	return known ? *known : NULL;
}

static void name_slots(struct plt *plt)
{
	for (struct lp_relocation relocation = { 0 }; lp_binary_next_relocation(plt->binary, &relocation);) {
		bool is_ifunc = relocation.type == plt->abi->ifunc_relocation;
		const char *name = is_ifunc ? get_name(&plt->ifuncs, relocation.addend) : relocation.name;

		if (name && *name)
			set_name(&plt->slots, relocation.slot, name);
	}
}

static void add_entries(struct plt *plt, uint64_t start)
{
	struct lp_bytes code = lp_binary_bytes_at(plt->binary, start);
	/* Without a landing pad for indirect branches, an entry that is bound at load time is the jump alone. */
	bool is_short = plt->abi->plt_slot((struct lp_cursor){ .rest = code }, start) &&
			code.size >= SHORT_ENTRY_SIZE && memcmp(code.data + 6, "\x66\x90", 2) == 0;
	uint64_t entry_size = is_short ? SHORT_ENTRY_SIZE : USUAL_ENTRY_SIZE;

	for (size_t at = 0; at < code.size; at++) {
		uint64_t slot = plt->abi->plt_slot((struct lp_cursor){ .rest = { code.data + at, code.size - at } },
						   start + at);
		const char *name = slot ? get_name(&plt->slots, slot) : NULL;

		if (name)
			LP_PUSH(&plt->binary->symbols.all, { .name = name,
							     .link_address = start + at - at % entry_size,
							     .size = entry_size,
							     .kind = LP_SYMBOL_PLT });
	}
}

void lp_binary_add_plt_symbols(struct lp_binary *binary)
{
	struct plt plt = { .binary = binary, .ifuncs = LP_MAP_OF(const char *), .slots = LP_MAP_OF(const char *) };

	if (!lp_binary_arch(binary) || binary->kind == LP_BINARY_KERNEL || binary->kind == LP_BINARY_MODULE)
		return;
	plt.abi = lp_binary_arch(binary)->abi;
	LP_EACH(symbol, &binary->symbols.all)
		if (symbol->kind == LP_SYMBOL_IFUNC)
			set_name(&plt.ifuncs, symbol->link_address, symbol->name);
	name_slots(&plt);
	LP_EACH(section, &binary->sections)
		if (section->is_code && (lp_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0))
			add_entries(&plt, section->link_address);
	lp_map_release(&plt.ifuncs);
	lp_map_release(&plt.slots);
}
