/* Opening an ELF file and its DWARF, with a reason when either cannot be read. */
#include "elf_file.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

enum { COMPRESSED_WITH_ZSTD = 2 };

static struct lp_error *not_elf(const struct lp_elf_file *file)
{
	char magic[SELFMAG] = { 0 };

	if (pread(file->fd, magic, sizeof(magic), 0) < 0)
		return lp_error_system(errno, "cannot read %s", file->path);
	if (memcmp(magic, ELFMAG, SELFMAG) == 0)
		return lp_error_new(LP_CORRUPT, "%s is damaged: its ELF header is corrupt or truncated", file->path);

	struct lp_error *err = lp_error_new(LP_UNSUPPORTED, "%s is not an ELF file", file->path);

	if (memcmp(magic, "#!", 2) == 0)
		return lp_error_hint(err,
				     "it is a script: name its interpreter, or the program that it starts, with -x");
	if (memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0)
		return lp_error_hint(err, "it is compressed with zstd: unpack it with `zstd -d` and name the result");
	return err;
}

static bool fits(uint64_t offset, uint64_t size, size_t file_size)
{
	return offset <= file_size && size <= file_size - offset;
}

/* libelf takes a truncated file for one without sections. */
static struct lp_error *check_extent(const struct lp_elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	size_t size = 0;

	if (!elf_rawfile(file->elf, &size) && errno == ENOMEM)
		return lp_error_system(errno, "cannot read %s", file->path);
	bool is_whole = fits(header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize, size) &&
			fits(header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize, size);

	for (Elf_Scn *section = NULL; is_whole && (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr it;

		is_whole = gelf_getshdr(section, &it) &&
			   (it.sh_type == SHT_NOBITS || fits(it.sh_offset, it.sh_size, size));
	}
	if (is_whole)
		return NULL;
	return lp_error_hint(lp_error_new(LP_CORRUPT,
					  "%s is truncated or corrupt: its sections lie beyond its %zu bytes",
					  file->path, size),
			     "build, copy or install it again");
}

static int find_no_debug_file(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
			      const char *path, const char *link, GElf_Word checksum, char **debug_path)
{
	return -1;
}

static struct lp_error *lay_out_module(struct lp_elf_file *file)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debug_file,
						  .section_address = dwfl_offline_section_address };
	LP_SCOPED_FD int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	Dwarf_Addr bias;

	elf_end(LP_TAKE(file->elf));
	lseek(file->fd, 0, SEEK_SET); /* a .gz file is unpacked from where it was last read */
	file->layout = dwfl_begin(&callbacks);
	file->module = fd < 0 ? NULL : dwfl_report_offline(file->layout, file->path, file->path, fd);
	if (file->module) {
		lp_take_fd(&fd);
		dwfl_report_end(file->layout, NULL, NULL);
		file->elf = dwfl_module_getelf(file->module, &bias);
	}
	return file->elf ? NULL : lp_error_new(LP_CORRUPT, "%s is a damaged module: %s", file->path, dwfl_errmsg(-1));
}

static void read_build_id(struct lp_elf_file *file)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);

	if (size > 0) {
		file->build_id.size = LP_MIN((size_t)size, sizeof(file->build_id.bytes));
		memcpy(file->build_id.bytes, bytes, file->build_id.size);
	}
}

struct lp_error *lp_elf_file_open(const char *path, struct lp_elf_file **ret)
{
	int fd;

	LP_TRY(lp_file_open(path, &fd));
	return lp_elf_file_adopt(fd, path, ret);
}

struct lp_error *lp_elf_file_adopt(int fd, const char *path, struct lp_elf_file **ret)
{
	LP_SCOPED(lp_elf_file) *file = LP_NEW(struct lp_elf_file);

	file->path = lp_strdup(path);
	file->fd = fd;
	errno = 0;
	file->elf = dwelf_elf_begin(fd); /* which also unpacks .xz and .gz */
	if (!file->elf && errno == ENOMEM)
		return lp_error_system(errno, "cannot read %s", path);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return not_elf(file);
	LP_TRY(check_extent(file));
	read_build_id(file);
	if (file->header.e_type == ET_REL)
		LP_TRY(lay_out_module(file));
	*ret = LP_TAKE(file);
	return NULL;
}

void lp_elf_file_free(struct lp_elf_file *file)
{
	if (!file)
		return;
	if (file->layout) {
		dwfl_end(file->layout);
	} else {
		dwarf_end(file->dwarf);
		elf_end(file->elf);
	}
	close(file->fd);
	free(file->path);
	free(file);
}

__attribute__((constructor)) static void agree_on_libelf_version(void)
{
	elf_version(EV_CURRENT);
}

bool lp_elf_next_section(Elf *elf, struct lp_elf_section *section)
{
	size_t names;

	while ((section->contents = elf_nextscn(elf, section->contents))) {
		if (!gelf_getshdr(section->contents, &section->header))
			continue;
		section->name = elf_getshdrstrndx(elf, &names) ? "" : elf_strptr(elf, names, section->header.sh_name) ?: "";
		return true;
	}
	return false;
}

static Elf_Scn *find_section(const struct lp_elf_file *file, const char *name, uint32_t type, GElf_Shdr *ret)
{
	LP_EACH_SECTION(section, file->elf) {
		if (section.header.sh_type == SHT_NOBITS || !section.header.sh_size ||
		    (name ? strcmp(section.name, name) != 0 : section.header.sh_type != type))
			continue;
		if (ret)
			*ret = section.header;
		return section.contents;
	}
	return NULL;
}

Elf_Scn *lp_elf_section_named(const struct lp_elf_file *file, const char *name, GElf_Shdr *header)
{
	return find_section(file, name, SHT_NULL, header);
}

Elf_Scn *lp_elf_section_of_type(const struct lp_elf_file *file, uint32_t type, GElf_Shdr *header)
{
	return find_section(file, NULL, type, header);
}

bool lp_elf_file_has_dwarf(const struct lp_elf_file *file)
{
	return lp_elf_section_named(file, ".debug_info", NULL) || lp_elf_section_named(file, ".zdebug_info", NULL);
}

/* What libdw leaves compressed it could not unpack, and it then goes on as if the section were absent. */
static struct lp_error *check_unpacked(const struct lp_elf_file *file)
{
	static const char *const needed[] = { ".debug_info", ".debug_abbrev",	".debug_line",	   ".debug_str",
					      ".debug_loc",  ".debug_loclists", ".debug_rnglists", ".debug_line_str" };

	for (size_t i = 0; i < LP_COUNT(needed); i++) {
		GElf_Shdr header;
		GElf_Chdr packing;
		Elf_Scn *section = lp_elf_section_named(file, needed[i], &header);

		if (!section || !(header.sh_flags & SHF_COMPRESSED))
			continue;
		if (_ELFUTILS_PREREQ(0, 189) || !gelf_getchdr(section, &packing) ||
		    packing.ch_type != COMPRESSED_WITH_ZSTD)
			return lp_error_new(LP_NO_DEBUG, "%s is damaged: its %s does not unpack", file->path,
					    needed[i]);
		return lp_error_hint(
			lp_error_new(LP_NO_DEBUG,
				     "the debug sections of %s are compressed with zstd, which takes libdw 0.189",
				     file->path),
			"unpack them with `objcopy --decompress-debug-sections %s`, or build with -gz=zlib",
			file->path);
	}
	return NULL;
}

static struct lp_error *damaged_dwarf(const struct lp_elf_file *file, const char *reason)
{
	return lp_error_hint(
		lp_error_new(LP_NO_DEBUG, "the debug information in %s is damaged: %s", file->path, reason),
		"build, copy or install it again");
}

/* libdw has already decompressed it in place. */
struct lp_bytes lp_dwarf_section(Dwarf *dwarf, const char *name)
{
	LP_EACH_SECTION(section, dwarf_getelf(dwarf)) {
		bool is_debug = lp_starts_with(section.name, ".debug_") || lp_starts_with(section.name, ".zdebug_");
		const char *own = is_debug ? strchr(section.name, '_') + 1 : "";
		const char *ending = lp_starts_with(own, name) ? own + strlen(name) : NULL;
		const Elf_Data *data = ending && (!*ending || strcmp(ending, ".dwo") == 0)
					       ? elf_getdata(section.contents, NULL)
					       : NULL;

		if (data && data->d_buf && data->d_size && !(section.header.sh_flags & (SHF_GROUP | SHF_COMPRESSED)))
			return (struct lp_bytes){ data->d_buf, data->d_size };
	}
	return (struct lp_bytes){ 0 };
}

bool lp_dwarf_has_whole_strings(Dwarf *dwarf)
{
	LP_EACH_SECTION(section, dwarf_getelf(dwarf)) {
		bool has_strings = fnmatch("*debug_*str?(.dwo)", section.name, FNM_EXTMATCH) == 0;
		const Elf_Data *data = has_strings ? elf_getdata(section.contents, NULL) : NULL;

		if (data && data->d_buf && data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
			return false;
	}
	return true;
}

struct lp_error *lp_elf_file_read_dwarf(struct lp_elf_file *file)
{
	Dwarf_Addr bias;
	Dwarf_CU *unit;
	Dwarf_Die die;

	file->dwarf = file->module ? dwfl_module_getdwarf(file->module, &bias)
				   : dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	LP_TRY(check_unpacked(file));
	if (!file->dwarf)
		return damaged_dwarf(file, file->module ? dwfl_errmsg(-1) : dwarf_errmsg(-1));
	if (!lp_dwarf_has_whole_strings(file->dwarf))
		return damaged_dwarf(file, "its last string has no end");
	if (dwarf_get_units(file->dwarf, NULL, &unit, NULL, NULL, &die, NULL) < 0)
		return damaged_dwarf(file, dwarf_errmsg(-1));
	return NULL;
}
