/* A binary's machine code. */
#include "private.h"

#include <gelf.h>

struct lp_error *lp_code_new(struct lp_binary *binary, struct lp_code **ret)
{
	enum lp_binary_kind kind = lp_binary_kind(binary);
	struct lp_decoder *decoder;

	LP_TRY(lp_decoder_new(lp_binary_arch(binary), &decoder));
	*ret = LP_NEW(struct lp_code);
	**ret = (struct lp_code){
		.binary = binary,
		.decoder = decoder,
		.is_kernel = kind == LP_BINARY_KERNEL || kind == LP_BINARY_MODULE,
		.graphs = LP_MAP_OF(struct lp_graph),
		.blocks = LP_MAP_OF(struct lp_blocks),
		.never_returns = LP_MAP_OF(bool),
	};
	if (kind == LP_BINARY_KERNEL)
		lp_kernel_text_read(*ret);
	return NULL;
}

void lp_code_free(struct lp_code *code)
{
	if (!code)
		return;
	lp_decoder_free(code->decoder);
	lp_kernel_text_release(&code->kernel);
	lp_map_release(&code->graphs);
	lp_map_release(&code->blocks);
	lp_map_release(&code->never_returns);
	lp_arena_release(&code->arena);
	free(code);
}

bool lp_code_decode(struct lp_code *code, uint64_t link_address, struct lp_instruction *ret)
{
	if (!lp_decode(code->decoder, lp_binary_bytes_at(code->binary, link_address), link_address, ret))
		return false;
	if (code->is_kernel)
		lp_kernel_text_patch(&code->kernel, ret);
	return true;
}

static uint64_t relocated_value(Elf *elf, const GElf_Shdr *table, const GElf_Rela *relocation)
{
	GElf_Sym symbol = { 0 };

	if (GELF_R_SYM(relocation->r_info))
		gelf_getsym(elf_getdata(elf_getscn(elf, table->sh_link), NULL), (int)GELF_R_SYM(relocation->r_info),
			    &symbol);
	return symbol.st_value + relocation->r_addend;
}

uint64_t lp_code_pointer_at(struct lp_code *code, uint64_t link_address)
{
	Elf *elf = lp_binary_elf(code->binary);
	struct lp_cursor stored = { .rest = lp_binary_bytes_at(code->binary, link_address) };
	uint64_t pointer = lp_read_u64(&stored);
	GElf_Rela relocation;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; !pointer && (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA || !(header.sh_flags & SHF_ALLOC))
			continue;
		for (int i = 0; gelf_getrela(elf_getdata(section, NULL), i, &relocation); i++)
			if (relocation.r_offset == link_address)
				return relocated_value(elf, &header, &relocation);
	}
	return pointer;
}
