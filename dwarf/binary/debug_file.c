/* Finding separate debug files: by build id, by debuglink, and from debuginfod. */
#include "private.h"

#include "internal/base/file.h"
#include "internal/base/string.h"

#include <elfutils/libdwelf.h>
#include <zlib.h>

#define DEBUG_FOLDER "/usr/lib/debug"

struct debug_file_search {
	struct lp_binary *binary;
	const struct lp_build_id *build_id;
	bool has_checksum; /* from the debuglink: all there is to go by without a build id */
	GElf_Word checksum;
	struct lp_elf_file *found;
};

char *lp_build_id_path(const char *folder, const struct lp_build_id *build_id, const char *suffix)
{
	struct lp_text path = { 0 };

	lp_text_printf(&path, "%s/.build-id/%02x/", folder, build_id->bytes[0]);
	lp_text_hex_bytes(&path, build_id->bytes + 1, build_id->size ? build_id->size - 1 : 0);
	lp_text_add(&path, suffix);
	return lp_text_take(&path);
}

static bool is_same_build(const struct debug_file_search *search, const struct lp_elf_file *file)
{
	if (search->build_id->size)
		return lp_build_id_equal(search->build_id, &file->build_id);

	size_t size;
	const char *bytes = elf_rawfile(file->elf, &size);

	return search->has_checksum && bytes && crc32_z(0, (const Bytef *)bytes, size) == search->checksum;
}

static void try_file(struct debug_file_search *search, const char *path)
{
	LP_SCOPED(lp_elf_file) *file = NULL;
	LP_SCOPED(lp_error) *err = lp_elf_file_open(path, &file);

	if (!err && !is_same_build(search, file))
		err = lp_error_new(LP_MISMATCH, "%s belongs to another build", path);
	if (err && err->cause != LP_NOT_FOUND && !search->binary->debug.rejected)
		search->binary->debug.rejected = LP_TAKE(err);
	/* A debuglink may have the binary's own name. A dwz file may hold strings alone. */
	else if (!err && (lp_elf_file_has_dwarf(file) || lp_elf_section_named(file, ".debug_str", NULL) ||
			  (!lp_elf_section_of_type(search->binary->file, SHT_SYMTAB, NULL) &&
			   lp_elf_section_of_type(file, SHT_SYMTAB, NULL))))
		search->found = LP_TAKE(file);
}

/* Under the root first. The host's file of that name is safe too, because the build is checked. */
LP_PRINTF(2, 3) static void try_path(struct debug_file_search *search, const char *format, ...)
{
	LP_SCOPED_FREE char *path = LP_FORMAT_ARGUMENTS(format);
	LP_SCOPED_FREE char *rooted = lp_format("%s/%s", search->binary->root, path);

	if (!search->found && search->binary->root[0])
		try_file(search, rooted);
	if (!search->found)
		try_file(search, path);
}

static void try_build_id(struct debug_file_search *search)
{
	LP_SCOPED_FREE char *path = lp_build_id_path(DEBUG_FOLDER, search->build_id, ".debug");

	if (search->build_id->size)
		try_path(search, "%s", path);
}

static void try_debuginfod(struct debug_file_search *search)
{
	if (search->found || !search->build_id->size)
		return;
	LP_SCOPED_FREE char *path =
		lp_debuginfod_fetch(search->build_id, search->binary->name, search->binary->notices);

	if (path)
		try_file(search, path);
}

static int folder_length(const char *path)
{
	return lp_basename(path) - path;
}

static void try_debuglink(struct debug_file_search *search)
{
	const char *name = search->binary->name;
	const char *link = dwelf_elf_gnu_debuglink(search->binary->file->elf, &search->checksum);

	if (!link)
		return;
	search->has_checksum = true;
	try_path(search, "%.*s%s", folder_length(name), name, link);
	try_path(search, "%.*s.debug/%s", folder_length(name), name, link);
	try_path(search, DEBUG_FOLDER "%.*s%s", folder_length(name), name, link);
}

/* Kernel modules are found this way: /lib/modules/R/x.ko.xz has its DWARF in /usr/lib/debug/lib/modules/R/x.ko. */
static void try_mirrored_path(struct debug_file_search *search)
{
	const char *name = search->binary->name;
	const char *module_suffix = search->binary->kind == LP_BINARY_MODULE ? strstr(lp_basename(name), ".ko") : NULL;
	int length = module_suffix ? module_suffix + strlen(".ko") - name : (int)strlen(name);
	int merged = lp_starts_with(name, "/usr/") ? strlen("/usr") : 0;

	if (!search->build_id->size)
		return;
	try_path(search, DEBUG_FOLDER "%.*s", length, name);
	try_path(search, DEBUG_FOLDER "%.*s.debug", length, name);
	try_path(search, DEBUG_FOLDER "%.*s", length - merged, name + merged);
	try_path(search, "%.*s.debug", length, name);
}

/* What stripping leaves in the file: Go's own tables, or the symbols of a MiniDebugInfo. */
static void try_remains(struct debug_file_search *search)
{
	struct lp_binary *binary = search->binary;
	LP_SCOPED(lp_error) *err = search->found ? NULL : lp_binary_make_go_debug_file(binary, &search->found);

	if (!err && !search->found && !lp_elf_section_of_type(binary->file, SHT_SYMTAB, NULL))
		err = lp_elf_file_open_embedded(binary->file, ".gnu_debugdata", &search->found);
	if (!binary->debug.rejected)
		binary->debug.rejected = LP_TAKE(err);
}

struct lp_elf_file *lp_binary_debug_file(struct lp_binary *binary)
{
	if (binary->debug.was_sought)
		return binary->debug.separate ?: lp_elf_file_has_dwarf(binary->file) ? binary->file : NULL;
	binary->debug.was_sought = true;
	if (lp_elf_file_has_dwarf(binary->file))
		return binary->file;

	struct debug_file_search search = { .binary = binary, .build_id = &binary->file->build_id };

	try_build_id(&search);
	try_debuglink(&search);
	try_mirrored_path(&search);
	try_debuginfod(&search);
	try_remains(&search);
	if (search.found)
		lp_notice(binary->notices, LP_DETAIL, "%s has its debug file in %s", binary->name, search.found->path);
	return binary->debug.separate = search.found;
}

struct lp_elf_file *lp_binary_find_shared_debug_file(struct lp_binary *binary, const char *name,
						     const struct lp_build_id *build_id)
{
	struct debug_file_search search = { .binary = binary, .build_id = build_id };
	const char *opened = lp_binary_debug_file(binary)->path;
	LP_SCOPED_FREE char *real = realpath(opened, NULL);

	if (name[0] == '/') {
		try_path(&search, "%s", name);
	} else {
		try_path(&search, "%.*s%s", folder_length(real ?: opened), real ?: opened, name);
		try_path(&search, "%.*s%s", folder_length(binary->name), binary->name, name);
	}
	try_build_id(&search);
	try_debuginfod(&search);
	return search.found;
}
