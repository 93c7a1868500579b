/* One ELF file and its debug information. Use from one thread at a time; everything it returns dies with it. */
#pragma once

#include "internal/base/bytes.h"
#include "internal/base/error.h"
#include "internal/base/notice.h"
#include "internal/dwarf/arch.h"

#include <elfutils/libdw.h>

struct lp_binary;

enum lp_binary_kind { LP_BINARY_PROGRAM, LP_BINARY_LIBRARY, LP_BINARY_KERNEL, LP_BINARY_MODULE };

struct lp_binary_options {
	const char *root;	     /* searched first for debug files: --symfs, or /proc/PID/root */
	const char *name;	     /* what the file is known as, when it is opened through another path */
	struct lp_build_id build_id; /* if given, any other gives LP_MISMATCH */
	const struct lp_notices *notices;
};

/* Whether a file's build id is the one that a capture or the kernel gave. Any matches an unknown one. */
bool lp_build_id_matches(const struct lp_build_id *wanted, const struct lp_build_id *found);

/* FOLDER/.build-id/ab/cdefSUFFIX, for the caller to free. */
char *lp_build_id_path(const char *folder, const struct lp_build_id *build_id, const char *suffix);

/* Quick: symbols and DWARF are read on first use. options may be NULL. */
struct lp_error *lp_binary_open(const char *path, const struct lp_binary_options *options, struct lp_binary **ret);

/* The vmlinux, or a module, of that release, from where distributions and kernel builds put them. */
struct lp_error *lp_binary_find_kernel(const char *release, const struct lp_binary_options *options,
				       struct lp_binary **ret);
struct lp_error *lp_binary_find_module(const char *release, const char *module, const struct lp_binary_options *options,
				       struct lp_binary **ret);

void lp_binary_free(struct lp_binary *binary);
LP_DEFINE_SCOPED(lp_binary)

const char *lp_binary_name(const struct lp_binary *binary); /* options->name, or else the real path */
int lp_binary_fd(const struct lp_binary *binary);
enum lp_binary_kind lp_binary_kind(const struct lp_binary *binary);
const struct lp_arch *lp_binary_arch(const struct lp_binary *binary); /* NULL if it has no table */
const struct lp_build_id *lp_binary_build_id(const struct lp_binary *binary);
Elf *lp_binary_elf(const struct lp_binary *binary);

/* From the file or its debug file. LP_NO_DEBUG names what is missing or unreadable, and what to install. */
struct lp_error *lp_binary_dwarf(struct lp_binary *binary, Dwarf **ret);

/* The same for a caller that can do without: NULL for none. */
Dwarf *lp_binary_try_dwarf(struct lp_binary *binary);

/* Whether there is DWARF for it, readable or not. */
bool lp_binary_has_debug_file(struct lp_binary *binary);

/* Adds the name of the package to install, where the file came from one. Slow, so for errors that will be shown. */
struct lp_error *lp_binary_hint_debug_package(struct lp_binary *binary, struct lp_error *err);

/* Replaces a skeleton unit by its split unit, and leaves any other. LP_NO_DEBUG names the missing .dwo, or the .dwp. */
struct lp_error *lp_binary_split_unit(struct lp_binary *binary, Dwarf_Die *unit);

/* Such as "str", which .debug_str, .zdebug_str and .debug_str.dwo all are. Empty if there is none. */
struct lp_bytes lp_dwarf_section(Dwarf *dwarf, const char *name);

/* In a .dwp package, a unit's offsets count from its own part of a section (DW_SECT_). Elsewhere that is the whole. */
struct lp_bytes lp_unit_contribution(Dwarf_CU *unit, unsigned int section, struct lp_bytes whole);

/* Where the DIE of the unit, or of the skeleton, that covers an address is in .debug_info. */
bool lp_binary_unit_offset_at(struct lp_binary *binary, uint64_t link_address, Dwarf_Off *offset);

/* The unit whose code covers the address: the split unit, where there is one. */
bool lp_binary_unit_at(struct lp_binary *binary, uint64_t link_address, Dwarf_Die *unit);

bool lp_binary_file_offset(struct lp_binary *binary, uint64_t link_address, uint64_t *file_offset);
bool lp_binary_link_address(struct lp_binary *binary, uint64_t file_offset, uint64_t *link_address);

/* A module has no addresses of its own: its sections are laid out on opening, and its DWARF and symbols follow. */
struct lp_section {
	const char *name;
	uint64_t link_address, size, alignment;
	bool is_code;
	Elf_Scn *contents; /* NULL for .bss */
};

bool lp_binary_section(struct lp_binary *binary, size_t index, struct lp_section *ret); /* loaded ones, in file order */
const struct lp_section *lp_binary_section_at(const struct lp_binary *binary, uint64_t link_address); /* or NULL */
const struct lp_section *lp_binary_section_named(const struct lp_binary *binary, const char *name);   /* or NULL */
struct lp_bytes lp_section_bytes(const struct lp_section *section); /* empty for NULL */

/* The file's bytes from an address to the end of its section; empty where it has none. */
struct lp_bytes lp_binary_bytes_at(struct lp_binary *binary, uint64_t link_address);

/* The search table of .eh_frame_hdr has the start of every function, even in a stripped file. */
struct lp_unwind_entry {
	uint64_t from, to;    /* the latter is the start of the next, or UINT64_MAX */
	uint64_t description; /* its link address in .eh_frame */
};

bool lp_binary_unwind_entry_at(struct lp_binary *binary, uint64_t link_address, struct lp_unwind_entry *ret);

/* Whether the running program may store there. */
bool lp_binary_is_writable(const struct lp_binary *binary, uint64_t link_address);

/* What the loader is to write into a slot. */
struct lp_relocation {
	unsigned int type;
	uint64_t slot, addend;
	GElf_Sym symbol;
	const char *name; /* the symbol's, or "" */

	struct {
		Elf_Scn *section;
		Elf_Data *entries, *symbols;
		size_t names;
		int next;
	} walk;
};

/* Steps to the next dynamic relocation; from a zeroed one, to the first. */
bool lp_binary_next_relocation(struct lp_binary *binary, struct lp_relocation *relocation);

/* The pointer that is stored at an address once the file is loaded, as a link address; 0 if unknown. */
uint64_t lp_binary_pointer_at(struct lp_binary *binary, uint64_t link_address);

/* False where the linker points the debug information of code that it discarded. */
bool lp_binary_has_code_at(const struct lp_binary *binary, uint64_t link_address);

/* One of a file's sections, in a walk over those whose headers can be read. */
struct lp_elf_section {
	Elf_Scn *contents;
	GElf_Shdr header;
	const char *name; /* "" if it has none */
};

bool lp_elf_next_section(Elf *elf, struct lp_elf_section *section);
#define LP_EACH_SECTION(section, elf) for (struct lp_elf_section section = { 0 }; lp_elf_next_section(elf, &(section));)
