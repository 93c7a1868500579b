/* Finding the file that a program or a library was, or the vdso, and making sure that it is the same build. */
#include "dso.h"

#include "internal/base/file.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/utsname.h>

struct lp_binary_options lp_dso_binary_options(const struct lp_dso_state *dso)
{
	return (struct lp_binary_options){ .root = dso->root ?: dso->symbolizer->options.symfs,
					   .build_id = dso->dso.build_id,
					   .notices = dso->symbolizer->notices };
}

static struct lp_error *open_as(struct lp_dso_state *dso, const char *path, const char *name)
{
	struct lp_binary_options options = lp_dso_binary_options(dso);

	options.name = name;
	return lp_binary_open(path, &options, &dso->binary);
}

/* perf record keeps a copy of each file that had samples. */
static void try_perf_cache(struct lp_dso_state *dso, const char *file)
{
	const char *home = getenv("HOME");

	if (dso->binary || !home || !dso->dso.build_id.size)
		return;
	LP_SCOPED_FREE char *folder = lp_format("%s/.debug", home);
	LP_SCOPED_FREE char *path = lp_build_id_path(folder, &dso->dso.build_id, file);

	lp_error_free(open_as(dso, path, dso->dso.path));
}

bool lp_dso_ran_on_this_kernel(const struct lp_dso_state *dso)
{
	struct utsname here;

	return dso->header && dso->header->release && uname(&here) == 0 &&
	       strcmp(here.release, dso->header->release) == 0;
}

static bool ran_on_another_machine(const struct lp_dso_state *dso)
{
	struct utsname here;

	return dso->header && dso->header->host && dso->header->release && !lp_dso_ran_on_this_kernel(dso) &&
	       uname(&here) == 0 && strcmp(here.nodename, dso->header->host) != 0;
}

static struct lp_error *open_by_path(struct lp_dso_state *dso)
{
	const char *symfs = dso->symbolizer->options.symfs, *path = dso->dso.path;
	bool can_be_checked = dso->dso.build_id.size;

	if (dso->reach) {
		LP_SCOPED(lp_error) *err = open_as(dso, dso->reach, path);

		if (!err)
			return NULL;
	}
	if (symfs) {
		LP_SCOPED_FREE char *rooted = lp_format("%s%s", symfs, path);
		LP_SCOPED(lp_error) *err = open_as(dso, rooted, path);

		if (err && can_be_checked)
			lp_error_free(open_as(dso, path, NULL));
		return dso->binary ? NULL : LP_TAKE(err);
	}
	if (!can_be_checked && (dso->dso.is_guest || ran_on_another_machine(dso)))
		return lp_error_new(LP_MISMATCH, "%s ran on another machine, and the capture has no build id for it",
				    path);
	return open_as(dso, path, NULL);
}

struct lp_error *lp_dso_open_file(struct lp_dso_state *dso)
{
	LP_SCOPED(lp_error) *err = open_by_path(dso);

	try_perf_cache(dso, "/elf");
	if (dso->binary)
		return NULL;
	return lp_error_hint(
		LP_TAKE(err),
		"name a copy of that machine's files with --symfs, or run `lineprobe pack` where the capture was made");
}

static struct lp_error *open_own_vdso(struct lp_dso_state *dso)
{
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	LP_SCOPED_FD int fd = memfd_create("vdso", MFD_CLOEXEC);
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", fd);

	if (!image || fd < 0)
		return lp_error_system(errno, "cannot copy the vdso");
	LP_TRY(lp_file_write(fd, image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize));
	return open_as(dso, path, dso->dso.path);
}

struct lp_error *lp_dso_open_vdso(struct lp_dso_state *dso)
{
	bool is_32_bit = dso->runtime_base <= UINT32_MAX;

	if (dso->dso.build_id.size || (lp_dso_ran_on_this_kernel(dso) && !is_32_bit))
		lp_error_free(open_own_vdso(dso));
	try_perf_cache(dso, "/vdso");
	if (dso->binary)
		return NULL;
	return lp_error_hint(lp_error_new(LP_MISMATCH, "the vdso that ran is not this kernel's"),
			     "run `lineprobe pack` where it ran");
}
