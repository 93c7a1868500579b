/* Reading the symbol tables, and finding the symbol at an address. */
#include "private.h"

#include "internal/base/string.h"

enum { VERSION_IS_HIDDEN = 0x8000 };

struct table {
	struct lp_binary *binary;
	const struct lp_elf_file *file;
	LP_VECTOR(GElf_Shdr) sections;
	Elf_Data *names;
	Elf_Data *versions;		 /* of the dynamic table, an index for each symbol */
	struct lp_strings version_names; /* by that index */
	struct lp_map *dynamic;		 /* the names and addresses that the dynamic table gave */
};

static const char *name_at(const Elf_Data *names, size_t offset)
{
	return offset < names->d_size ? (const char *)names->d_buf + offset : "";
}

static void read_versions(struct table *table)
{
	Elf_Data *definitions = elf_getdata(lp_elf_section_of_type(table->file, SHT_GNU_verdef, NULL), NULL);
	GElf_Verdef definition = { .vd_next = 1 };
	GElf_Verdaux name;

	table->versions = elf_getdata(lp_elf_section_of_type(table->file, SHT_GNU_versym, NULL), NULL);
	for (size_t at = 0; definition.vd_next && at < INT32_MAX && gelf_getverdef(definitions, at, &definition);
	     at += definition.vd_next) {
		if ((definition.vd_flags & VER_FLG_BASE) ||
		    !gelf_getverdaux(definitions, at + definition.vd_aux, &name))
			continue;
		while (table->version_names.count <= definition.vd_ndx)
			LP_PUSH(&table->version_names, NULL);
		table->version_names.items[definition.vd_ndx] = name_at(table->names, name.vda_name);
	}
}

static void set_version(struct table *table, int index, struct lp_symbol *symbol)
{
	const char *mark = strchr(symbol->name, '@');
	GElf_Versym version;

	if (mark && mark != symbol->name) {
		symbol->is_default_version = mark[1] == '@';
		symbol->version = mark + 1 + symbol->is_default_version;
		symbol->name = lp_arena_strndup(&table->binary->arena, symbol->name, mark - symbol->name);
	} else if (gelf_getversym(table->versions, index, &version)) {
		symbol->is_default_version = !(version & VERSION_IS_HIDDEN);
		version &= ~VERSION_IS_HIDDEN;
		symbol->version = version < table->version_names.count ? table->version_names.items[version] : NULL;
	}
}

static bool set_kind(const GElf_Sym *entry, struct lp_symbol *symbol)
{
	switch (GELF_ST_TYPE(entry->st_info)) {
	case STT_FUNC:
		symbol->kind = LP_SYMBOL_FUNCTION;
		/* mold's stubs, whose names would demangle to those of the functions that they lead to */
		return entry->st_size || !lp_is_listed(symbol->name, "*$thunk *$plt *$pltgot");
	case STT_GNU_IFUNC:
		symbol->kind = LP_SYMBOL_IFUNC;
		return true;
	case STT_OBJECT:
		symbol->kind = LP_SYMBOL_DATA;
		return true;
	case STT_TLS:
		symbol->kind = LP_SYMBOL_TLS;
		return true;
	case STT_NOTYPE:
		symbol->kind = LP_SYMBOL_LABEL;
		return symbol->name[0] != '$' && symbol->name[0] != '.'; /* ARM's $x and $d, and .L labels */
	default:
		return false;
	}
}

/* The full table repeats the dynamic one, mostly without versions. */
static bool is_repeat(struct table *table, const struct lp_symbol *symbol, bool is_dynamic)
{
	if (!is_dynamic && !table->dynamic->values.count)
		return false;
	uint64_t key[] = { symbol->link_address, lp_hash(symbol->name, strlen(symbol->name)) };

	if (is_dynamic)
		lp_map_insert(table->dynamic, key, sizeof(key), NULL);
	return !is_dynamic && lp_map_find(table->dynamic, key, sizeof(key));
}

static void add_symbol(struct table *table, int index, const GElf_Sym *entry, bool is_dynamic)
{
	const GElf_Ehdr *header = &table->file->header;
	struct lp_symbol symbol = { .name = name_at(table->names, entry->st_name),
				    .link_address = entry->st_value,
				    .size = entry->st_size,
				    .is_global = GELF_ST_BIND(entry->st_info) != STB_LOCAL,
				    .is_default_version = true };

	if (GELF_ST_TYPE(entry->st_info) == STT_FILE)
		LP_PUSH(&table->binary->symbols.sources, symbol.name);
	symbol.object = symbol.is_global ? 0 : table->binary->symbols.sources.count;
	if (entry->st_shndx >= table->sections.count ||
	    !(table->sections.items[entry->st_shndx].sh_flags & SHF_ALLOC) || !entry->st_name ||
	    !set_kind(entry, &symbol))
		return;
	if (header->e_type == ET_REL)
		symbol.link_address += table->sections.items[entry->st_shndx].sh_addr;
	if (header->e_machine == EM_ARM && symbol.kind == LP_SYMBOL_FUNCTION)
		symbol.link_address &= ~1ULL; /* the mark of Thumb code */
	if (table->binary->kind != LP_BINARY_KERNEL)
		set_version(table, index, &symbol);
	if (!is_repeat(table, &symbol, is_dynamic))
		LP_PUSH(&table->binary->symbols.all, symbol);
}

static bool read_table(struct lp_binary *binary, const struct lp_elf_file *file, uint32_t type, struct lp_map *dynamic)
{
	struct table table = { .binary = binary, .file = file, .dynamic = dynamic };
	GElf_Shdr header;
	Elf_Data *entries = file ? elf_getdata(lp_elf_section_of_type(file, type, &header), NULL) : NULL;
	GElf_Sym entry;

	table.names = entries ? elf_getdata(elf_getscn(file->elf, header.sh_link), NULL) : NULL;
	if (!table.names || !table.names->d_buf || !table.names->d_size ||
	    *name_at(table.names, table.names->d_size - 1))
		return false;
	for (size_t i = 0; i < SHN_LORESERVE && gelf_getshdr(elf_getscn(file->elf, i), &header); i++)
		LP_PUSH(&table.sections, header);
	if (type == SHT_DYNSYM)
		read_versions(&table);
	LP_RESERVE(&binary->symbols.all, binary->symbols.all.count + entries->d_size / sizeof(entry));
	for (int i = 1; gelf_getsym(entries, i, &entry); i++)
		add_symbol(&table, i, &entry, type == SHT_DYNSYM);
	LP_RELEASE(&table.sections);
	LP_RELEASE(&table.version_names);
	return true;
}

const struct lp_symbols *lp_binary_symbols(struct lp_binary *binary)
{
	if (binary->symbols.were_read)
		return &binary->symbols.all;
	LP_SCOPED(lp_map) dynamic = { 0 };

	binary->symbols.were_read = true;
	read_table(binary, binary->file, SHT_DYNSYM, &dynamic);
	/* A debug file's table is the complete one: stripping may have left some symbols in the binary. */
	if (!read_table(binary, lp_binary_debug_file(binary), SHT_SYMTAB, &dynamic))
		read_table(binary, binary->file, SHT_SYMTAB, &dynamic);
	lp_binary_add_plt_symbols(binary);
	return &binary->symbols.all;
}

const char *lp_symbol_source(const struct lp_binary *binary, const struct lp_symbol *symbol)
{
	return symbol->object ? binary->symbols.sources.items[symbol->object - 1] : "";
}

static uint32_t *bucket_of(struct lp_binary *binary, const char *name)
{
	return &binary->symbols.buckets[(uint32_t)lp_hash(name, strlen(name)) * (binary->symbols.all.count + 1) >> 32];
}

static void hash_names(struct lp_binary *binary)
{
	const struct lp_symbols *symbols = &binary->symbols.all;

	binary->symbols.buckets = lp_alloc(symbols->count + 1, sizeof(uint32_t));
	binary->symbols.next_in_bucket = lp_alloc(symbols->count + 1, sizeof(uint32_t));
	for (size_t number = symbols->count; number; number--) {
		uint32_t *first = bucket_of(binary, symbols->items[number - 1].name);

		binary->symbols.next_in_bucket[number] = *first;
		*first = number;
	}
}

const struct lp_symbol *lp_binary_symbol_named(struct lp_binary *binary, const char *name,
					       const struct lp_symbol *after)
{
	enum { PASSES_WORTH_A_TABLE = 4 };
	const struct lp_symbols *symbols = lp_binary_symbols(binary);
	size_t number = after ? after - symbols->items + 1 : 0;

	if (!after && !binary->symbols.buckets && binary->symbols.name_searches++ == PASSES_WORTH_A_TABLE)
		hash_names(binary);
	if (!binary->symbols.buckets) {
		for (; number < symbols->count; number++)
			if (symbols->items[number].name[0] == name[0] && strcmp(symbols->items[number].name, name) == 0)
				return &symbols->items[number];
		return NULL;
	}
	number = after ? binary->symbols.next_in_bucket[number] : *bucket_of(binary, name);
	while (number && strcmp(symbols->items[number - 1].name, name) != 0)
		number = binary->symbols.next_in_bucket[number];
	return number ? &symbols->items[number - 1] : NULL;
}

static int rank(const struct lp_symbol *symbol)
{
	return (symbol->kind == LP_SYMBOL_PLT) << 4 | (symbol->size != 0) << 3 |
	       (symbol->kind != LP_SYMBOL_LABEL) << 2 | symbol->is_global << 1 | symbol->is_default_version;
}

static bool is_better_known(const struct lp_symbol *a, const struct lp_symbol *b)
{
	return rank(a) != rank(b) ? rank(a) > rank(b) : lp_compare_aliases(a->name, b->name) < 0;
}

/* Keeps one of the symbols at each address, and drops the labels inside other symbols. */
static void choose_among_aliases(const struct lp_symbol *symbols, struct lp_address_ranges *ranges)
{
	uint64_t covered_until = 0;
	size_t kept = 0;

	for (size_t i = 0; i < ranges->count;) {
		struct lp_address_range best = ranges->items[i];

		for (i++; i < ranges->count && ranges->items[i].start == best.start; i++)
			if (is_better_known(&symbols[ranges->items[i].item], &symbols[best.item]))
				best = ranges->items[i];
		if (best.start < best.end || best.start >= covered_until)
			ranges->items[kept++] = best;
		covered_until = LP_MAX(covered_until, best.end);
	}
	ranges->count = kept;
}

/* Code written in assembly often has no size: it reaches to the next symbol. */
static void extend_sizeless(struct lp_binary *binary, struct lp_address_ranges *ranges)
{
	LP_EACH(range, ranges) {
		const struct lp_section *section =
			range->start == range->end ? lp_binary_section_at(binary, range->start) : NULL;

		if (!section || !section->is_code)
			continue;
		range->end = section->link_address + section->size;
		if (range + 1 < ranges->items + ranges->count)
			range->end = LP_MIN(range->end, range[1].start);
	}
}

static void index_symbols(struct lp_binary *binary)
{
	const struct lp_symbols *symbols = lp_binary_symbols(binary);
	struct lp_address_ranges *ranges = &binary->symbols.by_address;

	LP_RESERVE(ranges, symbols->count);
	LP_EACH(symbol, symbols)
		if (symbol->kind != LP_SYMBOL_TLS)
			LP_PUSH(ranges, { symbol->link_address, symbol->link_address + symbol->size,
					  .item = symbol - symbols->items });
	lp_address_ranges_sort(ranges);
	choose_among_aliases(symbols->items, ranges);
	extend_sizeless(binary, ranges);
	lp_address_ranges_index(ranges);
	binary->symbols.were_indexed = true;
}

const struct lp_symbol *lp_binary_symbol_at(struct lp_binary *binary, uint64_t link_address)
{
	if (!binary->symbols.were_indexed)
		index_symbols(binary);
	const struct lp_address_range *range = lp_address_ranges_find(&binary->symbols.by_address, link_address);

	return range ? &binary->symbols.all.items[range->item] : NULL;
}
