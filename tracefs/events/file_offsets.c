/* Many kernels add the offset of a fetch @+OFFSET twice, and read the wrong place. Only a hit can show that. */
#include "internal/base/file.h"
#include "internal/tracefs/events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The word is at its offset, and not at twice that. */
struct trial_file {
	uint8_t code[64];
	uint64_t word, zeros[8];
};

static struct lp_error *count_right_hits(struct lp_tracefs *tracefs, struct lp_event_name event, int file_fd,
					 uint64_t *count)
{
	LP_SCOPED(lp_text) format = { 0 };
	uint64_t id;

	LP_TRY(lp_tracefs_format(tracefs, event, &id, &format));
	struct perf_event_attr attr = { PERF_TYPE_TRACEPOINT, sizeof(attr), .config = id };
	LP_SCOPED_FD int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return lp_error_system(errno, "cannot open an event");
	void *code = mmap(NULL, sizeof(struct trial_file), PROT_READ | PROT_EXEC, MAP_PRIVATE, file_fd, 0);

	if (code == MAP_FAILED)
		return lp_error_system(errno, "cannot map code to probe");
	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, "word == 1") == 0)
		((void (*)(void))code)();
	munmap(code, sizeof(struct trial_file));
	return read(fd, count, sizeof(*count)) < 0 ? lp_error_system(errno, "cannot read a count") : NULL;
}

static struct lp_error *try_fetch(struct lp_bytes code, struct lp_arena *arena, uint64_t *count)
{
	LP_SCOPED(lp_tracefs) *tracefs = NULL;
	LP_SCOPED_FD int fd = memfd_create("trial", MFD_CLOEXEC);
	struct lp_event_name event = { lp_group_name(arena), "trial" };
	struct trial_file file = { .word = 1 };

	if (!code.size || code.size > sizeof(file.code))
		return lp_error_new(LP_UNSUPPORTED, "this processor has no code to probe");
	memcpy(file.code, code.data, code.size);
	if (fd < 0)
		return lp_error_system(errno, "cannot make a file in memory");
	LP_TRY(lp_file_write(fd, &file, sizeof(file)));
	LP_TRY(lp_tracefs_open(&tracefs));
	LP_TRY(lp_tracefs_define(tracefs, LP_UPROBE,
				 lp_arena_format(arena, "p:%s/%s /proc/self/fd/%d:0 word=@+%zu:u64", event.group,
						 event.name, fd, offsetof(struct trial_file, word))));
	struct lp_error *err = count_right_hits(tracefs, event, fd, count);

	lp_error_free(lp_group_remove(tracefs, event.group));
	return err;
}

int lp_file_offset_fetch_try(struct lp_bytes idle_code)
{
	struct lp_arena arena = { 0 };
	uint64_t count = 0;
	LP_SCOPED(lp_error) *err = try_fetch(idle_code, &arena, &count);

	lp_arena_release(&arena);
	if (err && err->cause == LP_PRIVILEGE && geteuid()) /* this user can print a definition, but not make one */
		return 0;
	return err ? err->system_errno ?: ENOSYS : count == 1 ? 0 : ENOSYS;
}
