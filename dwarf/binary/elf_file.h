/* One open ELF file: a binary, its debug file, or a file of debug information that several share. */
#pragma once

#include "internal/base/bytes.h"
#include "internal/base/error.h"

#include <elfutils/libdwfl.h>
#include <elfutils/version.h>
#include <gelf.h>

struct lp_elf_file {
	char *path;
	int fd;
	Elf *elf;
	GElf_Ehdr header;
	struct lp_build_id build_id;
	Dwarf *dwarf; /* NULL until it is asked for */

	/* Only for a kernel module: libdwfl lays it out and relocates it, and then owns elf and dwarf. */
	Dwfl *layout;
	Dwfl_Module *module;
};

struct lp_error *lp_elf_file_open(const char *path, struct lp_elf_file **ret);
struct lp_error *lp_elf_file_adopt(int fd, const char *path, struct lp_elf_file **ret); /* takes the descriptor */
void lp_elf_file_free(struct lp_elf_file *file);
LP_DEFINE_SCOPED(lp_elf_file)

/* The ELF file that a section holds, packed or not. NULL if there is no such section. */
struct lp_error *lp_elf_file_open_embedded(const struct lp_elf_file *owner, const char *section,
					   struct lp_elf_file **ret);

struct lp_made_section {
	const char *name;
	struct lp_bytes bytes;
	Elf64_Shdr header;
};

/* A file for the owner's processor with these sections, numbered from 1. `source` is the section that they come from.
 */
struct lp_error *lp_elf_file_make(const struct lp_elf_file *owner, const char *source,
				  const struct lp_made_section *sections, size_t count, struct lp_elf_file **ret);

/* The first section of that name or type that has bytes in the file, or NULL. header may be NULL. */
Elf_Scn *lp_elf_section_named(const struct lp_elf_file *file, const char *name, GElf_Shdr *header);
Elf_Scn *lp_elf_section_of_type(const struct lp_elf_file *file, uint32_t type, GElf_Shdr *header);

bool lp_elf_file_has_dwarf(const struct lp_elf_file *file);

/* Sets file->dwarf. */
struct lp_error *lp_elf_file_read_dwarf(struct lp_elf_file *file);

/* libdw hands out any offset into a section of strings as a string, whether or not a NUL follows. */
bool lp_dwarf_has_whole_strings(Dwarf *dwarf);
