/* Opening a target, and naming places in a program or a library to tracefs. */
#include "kernel.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/code.h"
#include "internal/dwarf/hazards.h"
#include "internal/tracefs/features.h"
#include "internal/tracefs/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/personality.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A longer path would take too much of the 4094 bytes that a definition has. */
enum { MAX_SPELLED_PATH = 512 };

/* The kernel's isspace() takes Latin-1's no-break space for a blank, and that byte occurs in UTF-8. */
static bool can_be_spelled(const char *path)
{
	for (const unsigned char *at = (const unsigned char *)path; *at; at++)
		if (*at <= ' ' || *at == '#' || *at == 0xa0)
			return false;
	return path[0] == '/' && strlen(path) <= MAX_SPELLED_PATH;
}

/* Under /proc/PID/root an absolute link would lead back to our own files, so the kernel is asked to keep it inside. */
static struct lp_error *find_under_root(const char *root, const char *path, int *fd)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT };
	LP_SCOPED_FD int root_fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root_fd < 0)
		return lp_error_system(errno, "cannot enter %s", root);
	*fd = syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	return *fd < 0 ? lp_error_system(errno, "cannot open %s under %s", path, root) : NULL;
}

/* The real path of an open file, as a process with that root would spell it; NULL if it cannot be told. */
static const char *path_under_root(const char *root, const char *fd_path, struct lp_arena *arena)
{
	char prefix[PATH_MAX] = "", whole[PATH_MAX] = "";

	if (readlink(root, prefix, sizeof(prefix) - 1) < 0 || readlink(fd_path, whole, sizeof(whole) - 1) < 0)
		return NULL;
	size_t length = strcmp(prefix, "/") == 0 ? 0 : strlen(prefix);

	return strncmp(whole, prefix, length) == 0 ? lp_arena_strdup(arena, whole + length) : NULL;
}

static struct lp_error *open_binary(const struct lp_target_request *request, struct lp_target *target)
{
	struct lp_binary_options options = { .name = request->name, .notices = request->notices };
	const char *path = request->path;
	LP_SCOPED_FD int found = -1;

	if (request->namespace_pid)
		options.root = lp_arena_format(&target->arena, "/proc/%d/root", request->namespace_pid);
	if (options.root && !lp_starts_with(path, "/proc/")) {
		LP_TRY(find_under_root(options.root, path, &found));
		path = lp_arena_format(&target->arena, "/proc/self/fd/%d", found);
		if (!options.name)
			options.name = path_under_root(options.root, path, &target->arena) ?: request->path;
	}
	LP_TRY(lp_binary_open(path, &options, &target->binary));
	target->name = lp_binary_name(target->binary);
	target->local_path = options.root ? lp_arena_format(&target->arena, "%s%s%s", options.root,
							    target->name[0] == '/' ? "" : "/", target->name)
					  : target->name;
	return NULL;
}

static struct timespec modified_now(const struct lp_target *target)
{
	struct stat status = { 0 };

	fstat(lp_binary_fd(target->binary), &status);
	return status.st_mtim;
}

static struct lp_error *open_file(const struct lp_target_request *request, struct lp_target *target)
{
	LP_TRY(open_binary(request, target));
	enum lp_binary_kind kind = lp_binary_kind(target->binary);

	if (kind == LP_BINARY_KERNEL || kind == LP_BINARY_MODULE)
		return lp_error_hint(lp_error_new(LP_USAGE, "%s is not a program or a library", target->name),
				     "give a %s", kind == LP_BINARY_KERNEL ? "kernel with -k" : "module with --module");
	target->modified = modified_now(target);
	if (can_be_spelled(target->local_path) && lp_path_leads_to(target->local_path, lp_binary_fd(target->binary)))
		target->tracefs_path = target->local_path;
	else
		target->tracefs_path =
			lp_arena_format(&target->arena, "/proc/self/fd/%d", lp_binary_fd(target->binary));
	return NULL;
}

/* The kernel steps instructions in the last page of a 32-bit process, and finds no other if the stack is there. */
static bool has_stack_in_last_page(int pid)
{
	enum { MAX_SETTING_SIZE = 64, ASK = -1 };
	static const uint64_t end_of_memory = 0xffffe000;
	LP_SCOPED(lp_mappings) mappings = { 0 };
	LP_SCOPED(lp_text) randomises = { 0 };

	if (pid) {
		lp_error_free(lp_mappings_read(pid, &mappings));
		LP_EACH(mapping, &mappings)
			if (mapping->runtime_end == end_of_memory)
				return strcmp(mapping->path, "[uprobes]") != 0;
		return false;
	}
	lp_error_free(lp_file_read("/proc/sys/kernel/randomize_va_space", MAX_SETTING_SIZE, &randomises));
	return *lp_text_string(&randomises) == '0' || personality(ASK) & ADDR_NO_RANDOMIZE;
}

bool lp_target_may_spin(const struct lp_target *target)
{
	return target->arch->is_32_bit && lp_hazard_is_in_kernel(LP_HAZARD_STACK_AT_4_GB);
}

struct lp_error *lp_target_check_no_spin(const struct lp_target *target, int pid)
{
	if (!has_stack_in_last_page(pid))
		return NULL;
	return lp_error_hint(lp_error_new(LP_REFUSED, "cannot probe %s in %s", target->name,
					  lp_hazard_reason(LP_HAZARD_STACK_AT_4_GB)),
			     "start it again with address randomisation on; without that, probes need Linux 7.1");
}

struct lp_error *lp_target_check_none_can_spin(const struct lp_target *target, const char *how)
{
	if (!lp_target_may_spin(target))
		return NULL;
	return lp_error_hint(lp_error_new(LP_REFUSED, "cannot probe %s %s: that may reach %s", target->name, how,
					  lp_hazard_reason(LP_HAZARD_STACK_AT_4_GB)),
			     "trace a command or -p PID, whose processes are watched for that; or use Linux 7.1");
}

static struct lp_error *check_runs_here(const struct lp_target *target, int pid)
{
	if (!lp_arch_runs_here(target->arch))
		return lp_error_hint(lp_error_new(LP_UNSUPPORTED, "%s is for %s, so it does not run here", target->name,
						  target->arch->name),
				     "'probe -D' prints definitions for another machine");
	return lp_target_may_spin(target) ? lp_target_check_no_spin(target, pid) : NULL;
}

struct lp_error *lp_target_open(const struct lp_target_request *request, struct lp_target **ret)
{
	LP_SCOPED(lp_target) *target = LP_NEW(struct lp_target);

	target->kind = request->kind;
	target->notices = request->notices;
	LP_TRY(lp_target_is_in_kernel(target) ? lp_kernel_target_open(request, target) : open_file(request, target));
	target->arch = target->binary ? lp_binary_arch(target->binary) : lp_arch_host();
	if (!target->arch)
		return lp_error_new(LP_UNSUPPORTED, "%s is for a processor that lineprobe cannot probe", target->name);
	if (request->must_be_live)
		LP_TRY(check_runs_here(target, request->namespace_pid));
	if (target->binary)
		target->index = lp_index_new(target->binary);
	*ret = LP_TAKE(target);
	return NULL;
}

void lp_target_free(struct lp_target *target)
{
	if (!target)
		return;
	lp_frame_finder_free(target->frames);
	lp_code_free(target->code);
	lp_index_free(target->index);
	lp_kernel_target_free(target->kernel);
	lp_binary_free(target->binary);
	lp_arena_release(&target->arena);
	free(target);
}

bool lp_target_is_emulated(const struct lp_target *target, const struct lp_site *site)
{
	struct lp_instruction instruction;

	return target->code && !site->other_file && lp_code_decode(target->code, site->link_address, &instruction) &&
	       instruction.is_emulated;
}

struct lp_error *lp_target_check_unchanged(const struct lp_target *target)
{
	if (lp_target_is_in_kernel(target))
		return NULL;
	struct timespec modified = modified_now(target);

	if (lp_path_leads_to(target->tracefs_path, lp_binary_fd(target->binary)) &&
	    modified.tv_sec == target->modified.tv_sec && modified.tv_nsec == target->modified.tv_nsec)
		return NULL;
	return lp_error_hint(lp_error_new(LP_MISMATCH, "%s was replaced while it was being read", target->name),
			     "try again");
}

static struct lp_error *file_offset_of(struct lp_target *target, uint64_t link_address, uint64_t *file_offset)
{
	if (lp_binary_file_offset(target->binary, link_address, file_offset))
		return NULL;
	return lp_error_hint(
		lp_error_new(LP_NO_CODE, "%s does not hold the bytes at %#" PRIx64, target->name, link_address),
		"if it is a separate debug file, give the program itself");
}

struct lp_error *lp_target_place(struct lp_target *target, const struct lp_site *site, struct lp_text *out)
{
	uint64_t file_offset;

	if (lp_target_is_in_kernel(target))
		return lp_kernel_place(target, site, out);
	if (site->other_place) {
		lp_text_add(out, site->other_place);
		return NULL;
	}
	LP_TRY(file_offset_of(target, site->link_address, &file_offset));
	lp_text_printf(out, "%s:0x%" PRIx64, target->tracefs_path, file_offset);
	if (site->mark_semaphore) {
		LP_TRY(file_offset_of(target, site->mark_semaphore, &file_offset));
		lp_text_printf(out, "(0x%" PRIx64 ")", file_offset);
	}
	return NULL;
}

struct lp_error *lp_target_global(struct lp_target *target, const struct lp_site *site, uint64_t link_address,
				  struct lp_text *out)
{
	uint64_t site_file_offset;

	if (lp_target_is_in_kernel(target))
		return lp_kernel_global(target, link_address, out);

	int64_t distance = (int64_t)(link_address - site->link_address);

	if (site->kind != LP_SITE_RETURN && distance == (int32_t)distance) {
		lp_text_printf(out, "%+" PRId64 "(%%%s)", distance,
			       target->arch->registers[target->arch->program_counter].fetch_name);
		return NULL;
	}
	LP_TRY(lp_kernel_require(lp_host_processor(), LP_KERNEL_FILE_OFFSET_FETCHES));
	/* The kernel adds this to the site's run-time address less its file offset, whatever the data's segment. */
	LP_TRY(file_offset_of(target, site->link_address, &site_file_offset));
	int64_t offset = distance + (int64_t)site_file_offset;

	lp_text_printf(out, offset < 0 ? "@+%" PRId64 : "@+0x%" PRIx64, offset);
	return NULL;
}
