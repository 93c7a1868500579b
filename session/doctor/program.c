/* Checks of a program's debug information, and of its libraries'. */
#include "../scope/files.h"
#include "checks.h"

#include "internal/base/file.h"
#include "internal/dwarf/binary.h"
#include "internal/dwarf/die.h"

#include <dwarf.h>
#include <sys/stat.h>
#include <unistd.h>

static struct lp_error *open_file(const struct lp_scope_files *files, const struct lp_scope_file *file,
				  struct lp_binary **ret)
{
	struct lp_binary_options options = { .root = files->root, .name = file->pid ? file->name : NULL };

	return lp_binary_open(file->path, &options, ret);
}

static bool describes_types(Dwarf_Die *unit)
{
	LP_EACH_CHILD(child, unit)
		if (dwarf_tag(&child) == DW_TAG_base_type || dwarf_tag(&child) == DW_TAG_imported_unit ||
		    (dwarf_tag(&child) == DW_TAG_variable && dwarf_hasattr(&child, DW_AT_type)))
			return true;
	return false;
}

static struct lp_error *find_types(struct lp_binary *binary, Dwarf *dwarf)
{
	Dwarf_Die unit;

	for (Dwarf_CU *cursor = NULL; dwarf_get_units(dwarf, cursor, &cursor, NULL, NULL, &unit, NULL) == 0;) {
		LP_TRY(lp_binary_split_unit(binary, &unit));
		if (describes_types(&unit))
			return NULL;
	}
	return lp_error_hint(
		lp_error_new(LP_NO_DEBUG, "%s has lines, but no variables or types", lp_binary_name(binary)),
		"build it with -g, not -g1 or -gline-tables-only");
}

static void check_debug_information(struct lp_checks *checks, struct lp_binary *binary)
{
	Dwarf *dwarf;
	struct lp_error *err = lp_binary_hint_debug_package(binary, lp_binary_dwarf(binary, &dwarf));

	err = err ?: find_types(binary, dwarf);
	if (err)
		lp_check_add_error(checks, "debug-info", LP_CHECK_LIMITED, err);
	else
		lp_check_add(checks, "debug-info", LP_CHECK_OK, "%s has lines, variables and types",
			     lp_binary_name(binary));
}

static void check_program(struct lp_checks *checks, struct lp_binary *binary, bool is_running)
{
	struct stat status;

	if (!lp_arch_runs_here(lp_binary_arch(binary)))
		lp_check_add(checks, "program", LP_CHECK_LIMITED,
			     "%s is for another processor, and cannot be traced here", lp_binary_name(binary));
	else if (!is_running && fstat(lp_binary_fd(binary), &status) == 0 && status.st_mode & (S_ISUID | S_ISGID))
		lp_check_add(checks, "program", LP_CHECK_LIMITED,
			     "%s may change its user or group as it starts, and the kernel then drops a tracer",
			     lp_binary_name(binary))
			->advice = "trace it with -a or -p";
	check_debug_information(checks, binary);
}

static struct lp_error *check_libraries(struct lp_checks *checks, struct lp_scope_files *files)
{
	LP_SCOPED(lp_text) with = { 0 }, without = { 0 };
	const struct lp_scope_file *file;

	for (size_t i = 1;; i++) {
		LP_SCOPED(lp_binary) *binary = NULL;

		LP_TRY(lp_scope_file_at(files, i, &file));
		if (!file)
			break;
		LP_SCOPED(lp_error) *err = open_file(files, file, &binary);
		struct lp_text *list = !err && lp_binary_has_debug_file(binary) ? &with : &without;

		lp_text_printf(list, "%s%s", list->size ? ", " : "", lp_basename(file->name));
	}
	if (with.size)
		lp_check_add(checks, "libraries", LP_CHECK_OK, "with debug information: %s", lp_text_string(&with));
	if (without.size)
		lp_check_add(checks, "libraries", LP_CHECK_LIMITED, "without debug information: %s",
			     lp_text_string(&without))
			->advice =
			"their functions can be probed by name; 'lineprobe doctor LIBRARY' says what to install";
	return NULL;
}

static struct lp_error *check_files(struct lp_checks *checks, struct lp_scope_files *files)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	const struct lp_scope_file *program;

	LP_TRY(lp_scope_file_at(files, 0, &program));
	if (!program)
		return lp_error_hint(lp_error_new(LP_NOT_FOUND, "it runs no program"),
				     "a kernel thread is traced with --kernel");
	LP_TRY(open_file(files, program, &binary));
	check_program(checks, binary, program->pid);
	return check_libraries(checks, files);
}

struct lp_error *lp_check_program(struct lp_checks *checks, const char *word)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	LP_SCOPED_FREE char *here = lp_format("./%s", word);
	const char *path = strchr(word, '/') || access(word, F_OK) < 0 ? word : here;

	if (access(path, F_OK) == 0 && access(path, X_OK) < 0) { /* a library */
		LP_TRY(lp_binary_open(path, NULL, &binary));
		check_program(checks, binary, false);
		return NULL;
	}
	LP_SCOPED(lp_scope_files) files = { .command = (char *[]){ (char *)path, NULL },
					    .pids = &(struct lp_pids){ 0 } };

	return check_files(checks, &files);
}

struct lp_error *lp_check_process(struct lp_checks *checks, int pid)
{
	LP_TRY(lp_proc_check());
	int leader = lp_thread_leader(pid);

	if (!leader)
		return lp_error_new(LP_NOT_FOUND, "there is no process %d", pid);
	LP_SCOPED(lp_scope_files) files = { .pids = &(struct lp_pids){ &leader, .count = 1 } };

	return lp_error_prefix(check_files(checks, &files), "process %d", pid);
}
