/* Opening a binary, and what its ELF header says. */
#include "private.h"

#include "internal/base/text.h"

static bool is_position_independent_program(const struct lp_elf_file *file)
{
	Elf_Data *entries = elf_getdata(lp_elf_section_of_type(file, SHT_DYNAMIC, NULL), NULL);
	bool has_soname = false;
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(entries, i, &entry); i++) {
		if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
			return true;
		has_soname |= entry.d_tag == DT_SONAME;
	}
	/* Older linkers set no flag. libc names an interpreter too, but it has a soname. */
	return !has_soname && lp_elf_section_named(file, ".interp", NULL);
}

static enum lp_binary_kind kind_of(struct lp_binary *binary)
{
	if (binary->file->header.e_type == ET_REL)
		return LP_BINARY_MODULE;
	if (lp_binary_section_named(binary, ".init.text") && lp_binary_section_named(binary, "__param"))
		return LP_BINARY_KERNEL;
	if (binary->file->header.e_type == ET_EXEC || is_position_independent_program(binary->file))
		return LP_BINARY_PROGRAM;
	return LP_BINARY_LIBRARY;
}

static struct lp_binary *binary_new(struct lp_elf_file *file, const struct lp_binary_options *options)
{
	struct lp_binary *binary = LP_NEW(struct lp_binary);
	LP_SCOPED_FREE char *real_path = options->name ? NULL : realpath(file->path, NULL);

	binary->file = file;
	binary->name = lp_arena_strdup(&binary->arena, options->name ?: real_path ?: file->path);
	binary->root = lp_arena_strdup(&binary->arena, options->root ?: "");
	binary->notices = options->notices;
	lp_binary_read_layout(binary);
	binary->kind = kind_of(binary);
	return binary;
}

bool lp_build_id_matches(const struct lp_build_id *wanted, const struct lp_build_id *found)
{
	enum { RECORDED_SIZE = 20 };

	/* A capture has room for 20 bytes, and old ones do not say how many of them count. */
	if (wanted->size == RECORDED_SIZE && found->size) {
		uint8_t padded[RECORDED_SIZE] = { 0 };

		memcpy(padded, found->bytes, LP_MIN(found->size, sizeof(padded)));
		return memcmp(wanted->bytes, padded, sizeof(padded)) == 0;
	}
	return !wanted->size || lp_build_id_equal(wanted, found);
}

static struct lp_error *other_build(const struct lp_elf_file *file, const struct lp_binary_options *options)
{
	LP_SCOPED(lp_text) found = { 0 };
	LP_SCOPED(lp_text) wanted = { 0 };

	lp_text_hex_bytes(&found, file->build_id.bytes, file->build_id.size);
	lp_text_hex_bytes(&wanted, options->build_id.bytes, options->build_id.size);
	return lp_error_new(LP_MISMATCH, "%s is another build: its build id is %s, not %s", file->path,
			    found.size ? lp_text_string(&found) : "missing", lp_text_string(&wanted));
}

struct lp_error *lp_binary_open(const char *path, const struct lp_binary_options *options, struct lp_binary **ret)
{
	static const struct lp_binary_options defaults;
	LP_SCOPED(lp_elf_file) *file = NULL;

	options = options ?: &defaults;
	LP_TRY(lp_elf_file_open(path, &file));
	if (!lp_build_id_matches(&options->build_id, &file->build_id))
		return other_build(file, options);
	if (file->header.e_type == ET_CORE)
		return lp_error_new(LP_UNSUPPORTED, "%s is a core dump, not a program", path);
	*ret = binary_new(LP_TAKE(file), options);
	return NULL;
}

void lp_binary_free(struct lp_binary *binary)
{
	if (!binary)
		return;
	dwarf_cfi_end(binary->cfi.eh_frame);
	lp_map_release(&binary->cfi.by_address);
	lp_map_release(&binary->cfi.distinct_rows);
	LP_RELEASE(&binary->units.offsets);
	LP_RELEASE(&binary->units.by_address);
	LP_RELEASE(&binary->symbols.all);
	LP_RELEASE(&binary->symbols.sources);
	LP_RELEASE(&binary->symbols.by_address);
	free(binary->symbols.buckets);
	free(binary->symbols.next_in_bucket);
	lp_map_release(&binary->symbols.by_stem);
	LP_RELEASE(&binary->sections);
	LP_RELEASE(&binary->section_ranges);
	LP_RELEASE(&binary->segments);
	lp_error_free(binary->debug.rejected);
	lp_error_free(binary->debug.failure);
	lp_elf_file_free(binary->file);
	lp_elf_file_free(binary->debug.separate);
	lp_elf_file_free(binary->debug.shared);
	lp_arena_release(&binary->arena);
	free(binary);
}

const char *lp_binary_name(const struct lp_binary *binary)
{
	return binary->name;
}

int lp_binary_fd(const struct lp_binary *binary)
{
	return binary->file->fd;
}

enum lp_binary_kind lp_binary_kind(const struct lp_binary *binary)
{
	return binary->kind;
}

const struct lp_arch *lp_binary_arch(const struct lp_binary *binary)
{
	return lp_arch_for_machine(binary->file->header.e_machine);
}

const struct lp_build_id *lp_binary_build_id(const struct lp_binary *binary)
{
	return &binary->file->build_id;
}

Elf *lp_binary_elf(const struct lp_binary *binary)
{
	return binary->file->elf;
}
