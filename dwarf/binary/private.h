/* The inside of a binary. Each part is filled on first use, by the file of its name. */
#pragma once

#include "elf_file.h"

#include "internal/base/map.h"
#include "internal/dwarf/ranges.h"
#include "internal/dwarf/symbols.h"

struct lp_binary {
	struct lp_elf_file *file;
	const char *name;
	const char *root; /* "" for none */
	enum lp_binary_kind kind;
	const struct lp_notices *notices;
	struct lp_arena arena;

	LP_VECTOR(struct lp_section) sections;
	struct lp_address_ranges section_ranges;
	LP_VECTOR(GElf_Phdr) segments;
	GElf_Phdr relro; /* what the loader makes read-only once it has relocated it */

	struct {
		bool was_sought, was_read;
		struct lp_elf_file *separate, *shared;
		struct lp_error *rejected; /* why a file that was found in the right place is not used */
		struct lp_error *failure;
		Dwarf *dwarf;
	} debug;

	struct {
		bool were_read, were_indexed;
		struct lp_symbols all;
		struct lp_strings sources; /* by object, from 1 */
		struct lp_address_ranges by_address;
		unsigned int name_searches;
		uint32_t *buckets, *next_in_bucket; /* numbers in `all`, from 1; NULL until many names were sought */
		struct lp_map by_stem;		    /* see clones.c */
	} symbols;

	struct {
		bool were_indexed;
		LP_VECTOR(Dwarf_Off) offsets;
		struct lp_address_ranges by_address;
	} units;

	struct {
		bool was_opened;
		Dwarf_CFI *eh_frame;
		struct lp_map by_address, distinct_rows;
	} cfi;
};

void lp_binary_read_layout(struct lp_binary *binary);

/* The file that has the DWARF: the binary itself, a separate one, or NULL. */
struct lp_elf_file *lp_binary_debug_file(struct lp_binary *binary);

/* A debug file made from a Go program's own tables. NULL if it has none. */
struct lp_error *lp_binary_make_go_debug_file(struct lp_binary *binary, struct lp_elf_file **ret);

/* The file that dwz moved common DIEs to, which the debug file names. */
struct lp_elf_file *lp_binary_find_shared_debug_file(struct lp_binary *binary, const char *name,
						     const struct lp_build_id *build_id);

/* The path of a debug file fetched from $DEBUGINFOD_URLS, for the caller to free; NULL if none was. */
char *lp_debuginfod_fetch(const struct lp_build_id *build_id, const char *name, const struct lp_notices *notices);

void lp_binary_add_plt_symbols(struct lp_binary *binary);
