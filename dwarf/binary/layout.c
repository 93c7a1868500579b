/* A binary's sections and segments: between link addresses, file offsets and bytes. */
#include "private.h"

static void add_section(struct lp_binary *binary, const struct lp_elf_section *found)
{
	const GElf_Shdr *header = &found->header;
	bool has_bytes = header->sh_type != SHT_NOBITS;

	/* .tbss takes no room: its addresses are those of the section after it. */
	if (has_bytes || !(header->sh_flags & SHF_TLS))
		LP_PUSH(&binary->section_ranges,
			{ header->sh_addr, header->sh_addr + header->sh_size, .item = binary->sections.count });
	LP_PUSH(&binary->sections, { .name = found->name,
				     .link_address = header->sh_addr,
				     .size = header->sh_size,
				     .alignment = header->sh_addralign,
				     .is_code = header->sh_flags & SHF_EXECINSTR,
				     .contents = has_bytes ? found->contents : NULL });
}

void lp_binary_read_layout(struct lp_binary *binary)
{
	Elf *elf = binary->file->elf;
	GElf_Phdr segment;

	LP_EACH_SECTION(section, elf)
		if (section.header.sh_flags & SHF_ALLOC)
			add_section(binary, &section);
	lp_address_ranges_index(&binary->section_ranges);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			LP_PUSH(&binary->segments, segment);
		else if (segment.p_type == PT_GNU_RELRO)
			binary->relro = segment;
}

bool lp_binary_is_writable(const struct lp_binary *binary, uint64_t link_address)
{
	LP_EACH(segment, &binary->segments)
		if (link_address - segment->p_vaddr < segment->p_memsz)
			return segment->p_flags & PF_W && link_address - binary->relro.p_vaddr >= binary->relro.p_memsz;
	return false;
}

bool lp_binary_file_offset(struct lp_binary *binary, uint64_t link_address, uint64_t *file_offset)
{
	LP_EACH(segment, &binary->segments) {
		if (link_address - segment->p_vaddr < segment->p_filesz) {
			*file_offset = link_address - segment->p_vaddr + segment->p_offset;
			return true;
		}
	}
	return false;
}

bool lp_binary_link_address(struct lp_binary *binary, uint64_t file_offset, uint64_t *link_address)
{
	const GElf_Phdr *found = NULL;

	/* The start of .bss shares a page with the end of the file's data, so it has an offset of sorts. */
	LP_EACH(segment, &binary->segments)
		if (file_offset - segment->p_offset < (found ? segment->p_filesz : segment->p_memsz))
			found = segment;
	if (found)
		*link_address = file_offset - found->p_offset + found->p_vaddr;
	return found;
}

const struct lp_section *lp_binary_section_at(const struct lp_binary *binary, uint64_t link_address)
{
	const struct lp_address_range *range = lp_address_ranges_find(&binary->section_ranges, link_address);

	return range ? &binary->sections.items[range->item] : NULL;
}

bool lp_binary_has_code_at(const struct lp_binary *binary, uint64_t link_address)
{
	const struct lp_section *section = lp_binary_section_at(binary, link_address);

	return section && section->is_code;
}

bool lp_binary_section(struct lp_binary *binary, size_t index, struct lp_section *ret)
{
	if (index < binary->sections.count)
		*ret = binary->sections.items[index];
	return index < binary->sections.count;
}

const struct lp_section *lp_binary_section_named(const struct lp_binary *binary, const char *name)
{
	return LP_FIND(section, &binary->sections, strcmp(section->name, name) == 0);
}

struct lp_bytes lp_section_bytes(const struct lp_section *section)
{
	const Elf_Data *data = section ? elf_getdata(section->contents, NULL) : NULL;

	return data && data->d_buf ? (struct lp_bytes){ data->d_buf, data->d_size } : (struct lp_bytes){ 0 };
}

struct lp_bytes lp_binary_bytes_at(struct lp_binary *binary, uint64_t link_address)
{
	const struct lp_section *section = lp_binary_section_at(binary, link_address);

	return lp_cursor_at(lp_section_bytes(section), section ? link_address - section->link_address : 0, false).rest;
}

static bool next_relocation_table(Elf *elf, struct lp_relocation *relocation)
{
	GElf_Shdr header, symbols_header = { 0 };

	do {
		relocation->walk.section = elf_nextscn(elf, relocation->walk.section);
		if (!relocation->walk.section)
			return false;
	} while (!gelf_getshdr(relocation->walk.section, &header) || header.sh_type != SHT_RELA ||
		 !(header.sh_flags & SHF_ALLOC));

	Elf_Scn *symbols = elf_getscn(elf, header.sh_link);

	gelf_getshdr(symbols, &symbols_header);
	relocation->walk.entries = elf_getdata(relocation->walk.section, NULL);
	relocation->walk.symbols = elf_getdata(symbols, NULL);
	relocation->walk.names = symbols_header.sh_link;
	relocation->walk.next = 0;
	return true;
}

bool lp_binary_next_relocation(struct lp_binary *binary, struct lp_relocation *relocation)
{
	Elf *elf = binary->file->elf;
	GElf_Rela entry;

	while (!gelf_getrela(relocation->walk.entries, relocation->walk.next++, &entry))
		if (!next_relocation_table(elf, relocation))
			return false;

	int index = (int)GELF_R_SYM(entry.r_info);

	relocation->type = GELF_R_TYPE(entry.r_info);
	relocation->slot = entry.r_offset;
	relocation->addend = entry.r_addend;
	relocation->symbol = (GElf_Sym){ 0 };
	relocation->name = "";
	if (index && gelf_getsym(relocation->walk.symbols, index, &relocation->symbol))
		relocation->name = elf_strptr(elf, relocation->walk.names, relocation->symbol.st_name) ?: "";
	return true;
}

uint64_t lp_binary_pointer_at(struct lp_binary *binary, uint64_t link_address)
{
	struct lp_cursor stored = { .rest = lp_binary_bytes_at(binary, link_address) };
	uint64_t pointer = lp_read_u64(&stored);

	for (struct lp_relocation relocation = { 0 }; !pointer && lp_binary_next_relocation(binary, &relocation);)
		if (relocation.slot == link_address)
			return relocation.symbol.st_value + relocation.addend;
	return pointer;
}
