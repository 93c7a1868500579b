/* Finding the files of the kernel and its modules, and making sure that they are the ones that run. */
#include "kernel.h"

#include "internal/base/file.h"
#include "internal/base/string.h"

#include <unistd.h>

static struct lp_error *open_as(const char *path, enum lp_binary_kind kind, struct lp_target *target)
{
	LP_TRY(lp_binary_open(path, &(struct lp_binary_options){ .notices = target->notices }, &target->binary));
	if (lp_binary_kind(target->binary) == kind)
		return NULL;
	return lp_error_hint(
		lp_error_new(LP_USAGE, "%s is not a %s", path, kind == LP_BINARY_KERNEL ? "vmlinux" : "kernel module"),
		"give a program or a library with -x, a kernel with -k and a module with --module");
}

static struct lp_error *not_the_running_one(const char *path, const char *what, const struct lp_build_id *running)
{
	LP_SCOPED(lp_text) id = { 0 };

	lp_text_hex_bytes(&id, running->bytes, running->size);
	return lp_error_hint(
		lp_error_new(LP_MISMATCH, "%s is not the %s, whose build id is %s", path, what, lp_text_string(&id)),
		"give the file that it was built as; 'probe -D' prints definitions for any kernel");
}

static struct lp_error *open_kernel(const struct lp_target_request *request, struct lp_target *target)
{
	struct lp_binary_options running = { .build_id = lp_kernel_build_id(NULL), .notices = request->notices };

	target->name = "kernel";
	if (!request->vmlinux) {
		/* With none, kallsyms and BTF still give functions and their parameters. */
		target->kernel->no_binary =
			lp_binary_find_kernel(target->kernel->system.release, &running, &target->binary);
		return NULL;
	}
	LP_TRY(open_as(request->vmlinux, LP_BINARY_KERNEL, target));
	target->kernel->is_running = lp_build_id_matches(&running.build_id, lp_binary_build_id(target->binary));
	if (request->must_be_live && !target->kernel->is_running)
		return not_the_running_one(request->vmlinux, "running kernel", &running.build_id);
	return NULL;
}

/* The value of KEY= in a module's .modinfo, or NULL. */
static const char *module_info(struct lp_binary *binary, const char *key)
{
	struct lp_cursor entries = { .rest = lp_section_bytes(lp_binary_section_named(binary, ".modinfo")) };

	while (entries.rest.size) {
		const char *entry = lp_read_string(&entries);

		if (lp_starts_with(entry, key))
			return entry + strlen(key);
	}
	return NULL;
}

/* As the kernel spells it. The name goes into definitions and paths, so it must be a plain word. */
static struct lp_error *name_module(struct lp_target *target, const char *written)
{
	char *name = lp_arena_strndup(&target->arena, written, strcspn(written, "."));

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	target->name = name;
	if (!*name || name[strspn(name, LP_NAME_CHARACTERS)])
		return lp_error_new(LP_USAGE, "'%s' is not the name of a module", written);
	return NULL;
}

static struct lp_error *open_module_file(const struct lp_target_request *request, struct lp_target *target)
{
	LP_TRY(open_as(request->path, LP_BINARY_MODULE, target));
	LP_TRY(name_module(target, module_info(target->binary, "name=") ?: lp_basename(request->path)));
	struct lp_build_id loaded = lp_kernel_build_id(target->name);
	const char *built_for = module_info(target->binary, "vermagic=") ?: target->kernel->system.release;
	LP_SCOPED_FREE char *release = lp_strndup(built_for, strcspn(built_for, " "));
	bool is_the_loaded_one = lp_build_id_matches(&loaded, lp_binary_build_id(target->binary));

	target->kernel->is_running =
		is_the_loaded_one && (loaded.size || strcmp(release, target->kernel->system.release) == 0);
	if (!request->must_be_live || target->kernel->is_running)
		return NULL;
	if (!is_the_loaded_one)
		return not_the_running_one(request->path, "loaded module", &loaded);
	return lp_error_new(LP_MISMATCH, "%s was built for kernel %s, and %s is running", request->path, release,
			    target->kernel->system.release);
}

static struct lp_error *check_vmlinux_runs(const char *path)
{
	LP_SCOPED(lp_binary) *vmlinux = NULL;
	struct lp_error *err =
		lp_binary_open(path, &(struct lp_binary_options){ .build_id = lp_kernel_build_id(NULL) }, &vmlinux);

	return lp_error_hint(err, "a module is found by name only for the running kernel; give another's by its path");
}

static struct lp_error *find_module(const struct lp_target_request *request, struct lp_target *target)
{
	if (request->vmlinux)
		LP_TRY(check_vmlinux_runs(request->vmlinux));
	LP_TRY(name_module(target, request->path));
	struct lp_binary_options options = { .build_id = lp_kernel_build_id(target->name),
					     .notices = request->notices };
	LP_SCOPED(lp_error) *err =
		lp_binary_find_module(target->kernel->system.release, target->name, &options, &target->binary);
	Dwarf *dwarf;

	if (!lp_kernel_has_module(target->name))
		return lp_error_hint(LP_TAKE(err), "no such module is loaded; for one that is built in, use --kernel");
	/* The kernel's own symbols and BTF say more than a stripped file does. */
	target->kernel->no_binary = LP_TAKE(err) ?: lp_binary_dwarf(target->binary, &dwarf);
	if (target->kernel->no_binary)
		lp_binary_free(LP_TAKE(target->binary));
	return NULL;
}

struct lp_error *lp_kernel_target_open(const struct lp_target_request *request, struct lp_target *target)
{
	target->kernel = LP_NEW(struct lp_kernel_target);
	target->kernel->is_running = true;
	uname(&target->kernel->system);
	if (request->kind == LP_TARGET_KERNEL)
		return open_kernel(request, target);
	if (strchr(request->path, '/') || (strstr(request->path, ".ko") && access(request->path, F_OK) == 0))
		return open_module_file(request, target);
	return find_module(request, target);
}

void lp_kernel_target_free(struct lp_kernel_target *kernel)
{
	if (!kernel)
		return;
	lp_error_free(kernel->no_binary);
	lp_kallsyms_release(&kernel->kallsyms);
	lp_map_release(&kernel->own_names);
	lp_map_release(&kernel->live_names);
	lp_btf_free(kernel->btf);
	free(kernel);
}

const struct lp_signature *lp_target_signature(struct lp_target *target, const char *function)
{
	struct lp_kernel_target *kernel = target->kernel;

	if (!kernel || !kernel->is_running)
		return NULL;
	const char *module = NULL;
	size_t definitions = 0;

	for (const struct lp_namesakes *it = lp_kernel_symbols_named(target, function); it; it = it->next) {
		if (lp_kernel_target_has(target, it->symbol)) {
			module = it->symbol->module;
			definitions++;
		}
	}
	/* BTF describes one function of each name, and does not say which. */
	if (definitions != 1)
		return NULL;
	kernel->btf = kernel->btf ?: lp_btf_new();
	return lp_btf_signature(kernel->btf, module, function);
}

const struct lp_type *lp_target_btf_type(struct lp_target *target, const char *name, bool is_tag)
{
	struct lp_kernel_target *kernel = target->kernel;

	if (!kernel || !kernel->is_running)
		return NULL;
	kernel->btf = kernel->btf ?: lp_btf_new();
	return lp_btf_type(kernel->btf, target->kind == LP_TARGET_MODULE ? target->name : NULL, name, is_tag);
}
