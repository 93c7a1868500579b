/* A binary's DWARF, or what is missing and how to get it. */
#include "private.h"

#include "internal/base/file.h"
#include "internal/base/string.h"

#include <elfutils/libdwelf.h>
#include <glob.h>

static bool lists_file(const char *list_path, const char *path)
{
	enum { MAX_LIST_SIZE = 16 << 20 };
	LP_SCOPED(lp_text) list = { 0 };
	LP_SCOPED(lp_error) *err = lp_file_read(list_path, MAX_LIST_SIZE, &list);
	/* A package may still know /usr/lib/x as /lib/x. */
	LP_SCOPED_FREE char *line = lp_format("\n%s\n", path);
	LP_SCOPED_FREE char *unmerged = lp_format("\n%s\n", path + strlen("/usr"));

	return !err && (strstr(lp_text_string(&list), line) || strstr(list.data, unmerged));
}

/* The Debian package that installed a file, for the caller to free; NULL if none did. */
static char *package_of(const struct lp_binary *binary)
{
	LP_SCOPED_FREE char *pattern = lp_format("%s/var/lib/dpkg/info/*.list", binary->root);
	char *package = NULL;
	glob_t lists;

	if (!lp_starts_with(binary->name, "/usr/") || glob(pattern, GLOB_NOSORT, NULL, &lists) != 0)
		return NULL;
	for (size_t i = 0; i < lists.gl_pathc && !package; i++) {
		const char *name = lp_basename(lists.gl_pathv[i]);

		if (lists_file(lists.gl_pathv[i], binary->name))
			package = lp_strndup(name, LP_MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
	}
	globfree(&lists);
	return package;
}

struct lp_error *lp_binary_hint_debug_package(struct lp_binary *binary, struct lp_error *err)
{
	LP_SCOPED_FREE char *package = package_of(binary);

	return package ? lp_error_hint(err, "it comes from %s: install %s-dbgsym or %s-dbg", package, package, package)
		       : err;
}

static struct lp_error *no_debug_file(struct lp_binary *binary)
{
	struct lp_error *err = lp_error_new(LP_NO_DEBUG, "%s has no debug information", binary->name);
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(binary->file->elf, &checksum);

	if (binary->debug.rejected)
		lp_error_hint(err, "%s", binary->debug.rejected->message);
	else if (link)
		lp_error_hint(err, "its debug file, %s, is neither beside it nor under /usr/lib/debug", link);
	if (binary->kind == LP_BINARY_KERNEL || binary->kind == LP_BINARY_MODULE)
		return lp_error_hint(err, "install the kernel's debug package (linux-image-RELEASE-dbg on Debian)");
	return lp_error_hint(err,
			     "build it with -g, install its debug package (-dbgsym or -dbg), or set DEBUGINFOD_URLS");
}

/* libdw would look for the file by itself, but it neither checks the build nor knows of roots and debuginfod. */
static struct lp_error *attach_shared_file(struct lp_binary *binary, struct lp_elf_file *file)
{
	struct lp_build_id build_id = { 0 };
	const char *name;
	const void *bytes;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &name, &bytes);

	if (lp_elf_section_named(file, ".debug_sup", NULL))
		return lp_error_hint(
			lp_error_new(LP_NO_DEBUG,
				     "%s uses a supplementary file (.debug_sup), which this libdw cannot read",
				     file->path),
			"run dwz without --dwarf-5");
	if (size <= 0)
		return NULL;
	build_id.size = LP_MIN((size_t)size, sizeof(build_id.bytes));
	memcpy(build_id.bytes, bytes, build_id.size);
	struct lp_elf_file *shared = binary->debug.shared = lp_binary_find_shared_debug_file(binary, name, &build_id);

	if (!shared)
		return lp_error_hint(lp_error_new(LP_NO_DEBUG,
						  "%s needs the dwz file %s, which is missing or of another build",
						  file->path, name),
				     "put it back, or install the debug package again");
	LP_TRY(lp_elf_file_read_dwarf(shared));
	dwarf_setalt(file->dwarf, shared->dwarf);
	return NULL;
}

bool lp_binary_has_debug_file(struct lp_binary *binary)
{
	return lp_binary_debug_file(binary) && lp_elf_file_has_dwarf(lp_binary_debug_file(binary));
}

static struct lp_error *read_dwarf(struct lp_binary *binary)
{
	struct lp_elf_file *file = lp_binary_debug_file(binary);

	if (!lp_binary_has_debug_file(binary))
		return no_debug_file(binary);
	LP_TRY(lp_elf_file_read_dwarf(file));
	LP_TRY(attach_shared_file(binary, file));
	binary->debug.dwarf = file->dwarf;
	return NULL;
}

Dwarf *lp_binary_try_dwarf(struct lp_binary *binary)
{
	if (!binary->debug.was_read)
		binary->debug.failure = read_dwarf(binary);
	binary->debug.was_read = true;
	return binary->debug.dwarf;
}

struct lp_error *lp_binary_dwarf(struct lp_binary *binary, Dwarf **ret)
{
	*ret = lp_binary_try_dwarf(binary);
	if (*ret)
		return NULL;

	const struct lp_error *failure = binary->debug.failure;
	struct lp_error *copy = lp_error_new(failure->cause, "%s", failure->message);

	return failure->hint ? lp_error_hint(copy, "%s", failure->hint) : copy;
}
