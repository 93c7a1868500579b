/* Finding vmlinux and modules where distributions and kernel builds put them. */
#include "private.h"

#include "internal/base/file.h"
#include "internal/base/string.h"

#include <fts.h>

struct kernel_file_search {
	const char *release, *module; /* the latter is NULL for vmlinux */
	struct lp_binary_options options;
	struct lp_binary *found;
	struct lp_error *rejected; /* the first file that was there and would not do */
};

static void try_file(struct kernel_file_search *search, const char *path)
{
	if (search->found)
		return;
	LP_SCOPED(lp_error) *err = lp_binary_open(path, &search->options, &search->found);

	if (err && err->cause != LP_NOT_FOUND && !search->rejected)
		search->rejected = LP_TAKE(err);
}

static void try_kernel_places(struct kernel_file_search *search, const char *root)
{
	static const struct {
		const char *before, *after;
	} places[] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/usr/lib/debug/boot/vmlinux-", ".debug" },
		{ "/lib/modules/", "/build/vmlinux" },
		{ "/lib/modules/", "/vmlinux" },
		{ "/boot/vmlinux-", "" },
	};

	for (size_t i = 0; i < LP_COUNT(places); i++) {
		LP_SCOPED_FREE char *path =
			lp_format("%s%s%s%s", root, places[i].before, search->release, places[i].after);

		try_file(search, path);
	}
}

/* The kernel takes - and _ in a module's name for the same. */
static bool is_file_of_module(const char *file, const char *module)
{
	for (; *module; file++, module++)
		if ((*file == '-' ? '_' : *file) != (*module == '-' ? '_' : *module))
			return false;
	return strcmp(file, ".ko") == 0 || lp_starts_with(file, ".ko.");
}

static void try_module_places(struct kernel_file_search *search, const char *root)
{
	LP_SCOPED_FREE char *debug = lp_format("%s/usr/lib/debug/lib/modules/%s/", root, search->release);
	LP_SCOPED_FREE char *installed = lp_format("%s/lib/modules/%s/", root, search->release);
	FTS *walk = fts_open((char *[]){ debug, installed, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	if (!walk)
		return;
	for (FTSENT *entry; !search->found && (entry = fts_read(walk));)
		if (is_file_of_module(entry->fts_name, search->module))
			try_file(search, entry->fts_path);
	fts_close(walk);
}

static void try_root(struct kernel_file_search *search, const char *root)
{
	LP_SCOPED_FREE char *folder = lp_format("%s/usr/lib/debug", root);
	LP_SCOPED_FREE char *by_build_id = lp_build_id_path(folder, &search->options.build_id, ".debug");

	(search->module ? try_module_places : try_kernel_places)(search, root);
	if (search->options.build_id.size)
		try_file(search, by_build_id);
}

struct lp_error *lp_binary_find_module(const char *release, const char *module, const struct lp_binary_options *options,
				       struct lp_binary **ret)
{
	struct kernel_file_search search = { release, module,
					     .options = options ? *options : (struct lp_binary_options){ 0 } };
	const struct lp_build_id *build_id = &search.options.build_id;
	LP_SCOPED_FREE char *what = module ? lp_format("%s.ko", module) : lp_strdup("vmlinux");

	if (search.options.root)
		try_root(&search, search.options.root);
	try_root(&search, "");
	/* Only its build id can tell that a file in the current folder is this kernel. */
	if (!module && build_id->size)
		try_file(&search, "vmlinux");

	LP_SCOPED_FREE char *fetched =
		!search.found && build_id->size ? lp_debuginfod_fetch(build_id, what, search.options.notices) : NULL;

	if (fetched)
		try_file(&search, fetched);

	LP_SCOPED(lp_error) *rejected = search.rejected;

	*ret = search.found;
	if (search.found)
		return NULL;
	struct lp_error *err = lp_error_new(LP_NOT_FOUND, "cannot find %s for kernel %s", what, release);

	if (rejected)
		lp_error_hint(err, "%s", rejected->message);
	return lp_error_hint(
		err, "install the kernel's debug package (linux-image-%s-dbg on Debian), or give the file's path",
		release);
}

struct lp_error *lp_binary_find_kernel(const char *release, const struct lp_binary_options *options,
				       struct lp_binary **ret)
{
	return lp_binary_find_module(release, NULL, options, ret);
}
