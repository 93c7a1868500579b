/* Finding vmlinux and modules where distributions and kernel builds put them. */
#include "private.h"

#include "internal/base/file.h"
#include "internal/base/string.h"

#include <fts.h>

struct kernel_file_search {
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

static void try_build_id(struct kernel_file_search *search, const char *root)
{
	LP_SCOPED_FREE char *folder = lp_format("%s/usr/lib/debug", root);
	LP_SCOPED_FREE char *path = lp_build_id_path(folder, &search->options.build_id, ".debug");

	if (search->options.build_id.size)
		try_file(search, path);
}

/* The last resorts, and the result. */
static struct lp_error *finish(struct kernel_file_search *search, const char *what, const char *release,
			       struct lp_binary **ret)
{
	LP_SCOPED(lp_error) *rejected = LP_TAKE(search->rejected);

	if (!search->found && search->options.build_id.size) {
		LP_SCOPED_FREE char *fetched =
			lp_debuginfod_fetch(&search->options.build_id, what, search->options.notices);

		if (fetched)
			try_file(search, fetched);
		lp_error_free(search->rejected);
	}
	*ret = search->found;
	if (search->found)
		return NULL;
	struct lp_error *err = lp_error_new(LP_NOT_FOUND, "cannot find %s for kernel %s", what, release);

	if (rejected)
		lp_error_hint(err, "%s", rejected->message);
	return lp_error_hint(
		err, "install the kernel's debug package (linux-image-%s-dbg on Debian), or give the file's path",
		release);
}

static void try_kernel_places(struct kernel_file_search *search, const char *root, const char *release)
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
		LP_SCOPED_FREE char *path = lp_format("%s%s%s%s", root, places[i].before, release, places[i].after);

		try_file(search, path);
	}
	try_build_id(search, root);
}

struct lp_error *lp_binary_find_kernel(const char *release, const struct lp_binary_options *options,
				       struct lp_binary **ret)
{
	struct kernel_file_search search = { .options = options ? *options : (struct lp_binary_options){ 0 } };

	if (search.options.root)
		try_kernel_places(&search, search.options.root, release);
	try_kernel_places(&search, "", release);
	/* Only its build id can tell that a file in the current folder is this kernel. */
	if (search.options.build_id.size)
		try_file(&search, "vmlinux");
	return finish(&search, "vmlinux", release, ret);
}

/* The kernel takes - and _ in a module's name for the same. */
static bool is_file_of_module(const char *file, const char *module)
{
	for (; *module; file++, module++)
		if ((*file == '-' ? '_' : *file) != (*module == '-' ? '_' : *module))
			return false;
	return strcmp(file, ".ko") == 0 || lp_starts_with(file, ".ko.");
}

static void try_module_places(struct kernel_file_search *search, const char *root, const char *release,
			      const char *module)
{
	LP_SCOPED_FREE char *debug = lp_format("%s/usr/lib/debug/lib/modules/%s/", root, release);
	LP_SCOPED_FREE char *installed = lp_format("%s/lib/modules/%s/", root, release);
	FTS *walk = fts_open((char *[]){ debug, installed, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	if (!walk)
		return;
	for (FTSENT *entry; !search->found && (entry = fts_read(walk));)
		if (is_file_of_module(entry->fts_name, module))
			try_file(search, entry->fts_path);
	fts_close(walk);
	try_build_id(search, root);
}

struct lp_error *lp_binary_find_module(const char *release, const char *module, const struct lp_binary_options *options,
				       struct lp_binary **ret)
{
	struct kernel_file_search search = { .options = options ? *options : (struct lp_binary_options){ 0 } };
	LP_SCOPED_FREE char *what = lp_format("%s.ko", module);

	if (search.options.root)
		try_module_places(&search, search.options.root, release, module);
	try_module_places(&search, "", release, module);
	return finish(&search, what, release, ret);
}
