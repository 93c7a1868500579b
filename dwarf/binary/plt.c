/* Symbols for PLT entries. Layouts differ by linker, but each jumps through a GOT slot that has a relocation. */
#include "private.h"

#include "internal/base/string.h"

enum { USUAL_ENTRY_SIZE = 16, SHORT_ENTRY_SIZE = 8 };

/* The slot that a jump starting at these bytes reads, or 0. */
static uint64_t x86_64_slot(struct lp_cursor code, uint64_t link_address)
{
	if (lp_read_u16(&code) != 0x25ff) /* jmp *OFFSET(%rip) */
		return 0;
	return link_address + 6 + (int32_t)lp_read_u32(&code);
}

static uint64_t arm64_slot(struct lp_cursor code, uint64_t link_address)
{
	uint32_t page = lp_read_u32(&code), load = lp_read_u32(&code);

	/* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	uint32_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);

	return (link_address & ~0xfffULL) + (int64_t)(int32_t)(pages << 11) * 2 + (load >> 10 & 0xfff) * 8;
}

static const struct plt_format {
	uint16_t elf_machine;
	uint32_t ifunc_relocation;
	uint64_t (*slot)(struct lp_cursor code, uint64_t link_address);
} formats[] = {
	{ EM_X86_64, R_X86_64_IRELATIVE, x86_64_slot },
	{ EM_AARCH64, R_AARCH64_IRELATIVE, arm64_slot },
};

struct plt {
	struct lp_binary *binary;
	const struct plt_format *format;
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

static void read_relocations(struct plt *plt, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf *elf = plt->binary->file->elf;
	Elf_Scn *table = elf_getscn(elf, header->sh_link);
	Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Shdr table_header = { 0 };
	GElf_Rela relocation;
	GElf_Sym symbol;

	gelf_getshdr(table, &table_header);
	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		const char *name = NULL;

		if (GELF_R_TYPE(relocation.r_info) == plt->format->ifunc_relocation)
			name = get_name(&plt->ifuncs, relocation.r_addend);
		else if (GELF_R_SYM(relocation.r_info) && gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol))
			name = elf_strptr(elf, table_header.sh_link, symbol.st_name);
		if (name)
			set_name(&plt->slots, relocation.r_offset, name);
	}
}

static void add_entries(struct plt *plt, const struct lp_loaded_section *loaded)
{
	uint64_t start = loaded->section.link_address;
	struct lp_bytes code = lp_binary_bytes_at(plt->binary, start);
	/* Without a landing pad for indirect branches, an entry that is bound at load time is the jump alone. */
	bool is_short = plt->format->slot((struct lp_cursor){ .rest = code }, start) && code.size >= SHORT_ENTRY_SIZE &&
			memcmp(code.data + 6, "\x66\x90", 2) == 0;
	uint64_t entry_size = is_short ? SHORT_ENTRY_SIZE : USUAL_ENTRY_SIZE;

	for (size_t at = 0; at < code.size; at++) {
		uint64_t slot =
			plt->format->slot((struct lp_cursor){ .rest = { code.data + at, code.size - at } }, start + at);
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
	GElf_Shdr header;

	for (size_t i = 0; i < LP_COUNT(formats); i++)
		if (formats[i].elf_machine == binary->file->header.e_machine)
			plt.format = &formats[i];
	if (!plt.format || binary->kind == LP_BINARY_KERNEL || binary->kind == LP_BINARY_MODULE)
		return;
	LP_EACH(symbol, &binary->symbols.all)
		if (symbol->kind == LP_SYMBOL_IFUNC)
			set_name(&plt.ifuncs, symbol->link_address, symbol->name);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA && (header.sh_flags & SHF_ALLOC))
			read_relocations(&plt, section, &header);
	LP_EACH(loaded, &binary->sections)
		if (loaded->section.is_code &&
		    (lp_starts_with(loaded->section.name, ".plt") || strcmp(loaded->section.name, ".iplt") == 0))
			add_entries(&plt, loaded);
	lp_map_release(&plt.ifuncs);
	lp_map_release(&plt.slots);
}
