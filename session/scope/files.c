/* Lists the program and libraries of a command or of running processes. */
#include "files.h"

#include "program.h"

#include "internal/base/file.h"
#include "internal/base/system.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

static void add_path(struct lp_scope_files *files, const char *path)
{
	struct lp_scope_file *file = LP_ARENA_NEW(&files->arena, struct lp_scope_file);

	*file = (struct lp_scope_file){ .path = lp_arena_strdup(&files->arena, path), .fd = -1 };
	file->name = file->path;
	LP_PUSH(&files->found, file);
}

static struct lp_error *add_program(struct lp_scope_files *files)
{
	LP_SCOPED_FREE char *program = NULL;

	LP_TRY(lp_program_of_command(files->command[0], &program));
	add_path(files, program);
	return NULL;
}

static void add_libraries(struct lp_scope_files *files)
{
	LP_SCOPED(lp_text) listing = { 0 };
	LP_SCOPED_FREE struct lp_strings libraries = { 0 };

	lp_program_libraries(files->found.items[0]->path, &listing, &libraries);
	LP_EACH(library, &libraries)
		add_path(files, *library);
	files->is_complete = true;
}

static bool is_elf(int fd)
{
	char magic[SELFMAG];

	return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static struct lp_error *add_mapped(struct lp_scope_files *files, const struct lp_mappings *mappings,
				   const struct lp_process_mapping *mapping)
{
	uint64_t identity[] = { mapping->major, mapping->minor, mapping->inode };
	LP_SCOPED_FD int fd = -1;

	if (!mapping->inode || !(mapping->protection & PROT_EXEC) ||
	    !lp_map_add(&files->identities, identity, sizeof(identity)))
		return NULL;
	LP_SCOPED(lp_error) *err = lp_mapping_open(mappings, mapping, &fd);

	if (lp_error_is_shortage(err))
		return LP_TAKE(err);
	if (fd < 0 || !is_elf(fd))
		return NULL;

	struct lp_scope_file *file = LP_ARENA_NEW(&files->arena, struct lp_scope_file);

	file->name = lp_arena_strdup(&files->arena, mapping->path);
	file->path = lp_arena_format(&files->arena, "/proc/self/fd/%d", fd);
	file->pid = mappings->tid;
	file->fd = lp_take_fd(&fd);
	LP_PUSH(&files->found, file);
	return NULL;
}

static void hold_root(struct lp_scope_files *files, int pid)
{
	LP_SCOPED_FREE char *link = lp_format("/proc/%d/root", pid);

	if (!files->root && (files->root_fd = open(link, O_PATH | O_CLOEXEC)) >= 0)
		files->root = lp_arena_format(&files->arena, "/proc/self/fd/%d", files->root_fd);
}

static struct lp_error *add_process(struct lp_scope_files *files, int pid)
{
	static const char advice[] = "tracing another user's process needs root, or CAP_SYS_PTRACE";
	LP_SCOPED(lp_mappings) mappings = { 0 };
	char program[PATH_MAX] = "";

	LP_TRY(lp_error_hint(lp_mappings_read(pid, &mappings), "%s", advice));
	LP_SCOPED_FREE char *link = lp_format("/proc/%d/exe", mappings.tid);

	if (!mappings.count)
		return NULL;				      /* a kernel thread */
	if (readlink(link, program, sizeof(program) - 1) < 0) /* newer kernels show CAP_PERFMON the mappings alone */
		return errno == EACCES ? lp_error_hint(lp_error_system(errno, "cannot read %s", link), "%s", advice)
				       : NULL;
	hold_root(files, mappings.tid);
	LP_EACH(mapping, &mappings) {
		size_t length = strlen(mapping->path);

		if (strncmp(program, mapping->path, length) == 0 &&
		    (mapping->is_deleted ? program[length] == ' ' : !program[length]))
			LP_TRY(add_mapped(files, &mappings, mapping));
	}
	/* Libraries are mapped from the top down, so this is near the order in which the loader looks for a symbol. */
	for (size_t i = mappings.count; i > 0; i--)
		LP_TRY(add_mapped(files, &mappings, &mappings.items[i - 1]));
	return NULL;
}

static struct lp_error *add_processes(struct lp_scope_files *files)
{
	LP_SCOPED_FREE struct lp_pids family = { 0 };

	LP_EACH(pid, files->pids) {
		LP_SCOPED(lp_error) *err = add_process(files, *pid);

		/* What was read of a process as it ended may be any part of its files. */
		if (!lp_error_is_shortage(err) && lp_process_is_ending(*pid))
			return lp_error_new(LP_NOT_FOUND, "process %d ended before it could be traced", *pid);
		LP_TRY(LP_TAKE(err));
		LP_PUSH(&family, *pid);
	}
	if (files->with_children)
		lp_descendants_add(&family);
	for (size_t i = files->pids->count; i < family.count; i++) {
		LP_SCOPED(lp_error) *err = add_process(files, family.items[i]);

		if (lp_error_is_shortage(err))
			return LP_TAKE(err);
	}
	return NULL;
}

static struct lp_error *find_more(struct lp_scope_files *files)
{
	if (files->command && !files->pids->count) {
		if (!files->found.count)
			return add_program(files);
		add_libraries(files);
		return NULL;
	}
	files->is_complete = true;
	return files->pids->count ? add_processes(files) : NULL;
}

struct lp_error *lp_scope_file_at(struct lp_scope_files *files, size_t index, const struct lp_scope_file **ret)
{
	while (index >= files->found.count && !files->is_complete)
		LP_TRY(find_more(files));
	*ret = index < files->found.count ? files->found.items[index] : NULL;
	return NULL;
}

bool lp_scope_files_rescan(struct lp_scope_files *files, const struct lp_pids *pids)
{
	const struct lp_scope_file *last;

	lp_error_free(lp_scope_file_at(files, SIZE_MAX, &last));
	size_t known = files->found.count;

	LP_EACH(pid, pids)
		lp_error_free(add_process(files, *pid)); /* it may have ended */
	return files->found.count > known;
}

void lp_scope_files_release(struct lp_scope_files *files)
{
	LP_EACH(file, &files->found)
		lp_close_if_open((*file)->fd);
	if (files->root)
		close(files->root_fd);
	LP_RELEASE(&files->found);
	lp_map_release(&files->identities);
	lp_arena_release(&files->arena);
}
