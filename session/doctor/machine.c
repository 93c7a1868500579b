/* Checks of the kernel and of our privileges, each by trying what a session would do. */
#include "checks.h"

#include "internal/base/string.h"
#include "internal/dwarf/binary.h"
#include "internal/dwarf/hazards.h"
#include "internal/session/session.h"
#include "internal/tracefs/features.h"
#include "internal/tracefs/kernel.h"
#include "internal/tracefs/recorder.h"

#include <fcntl.h>
#include <gelf.h>
#include <sys/utsname.h>
#include <unistd.h>

static bool check_privileges(struct lp_checks *checks)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true };
	LP_SCOPED(lp_text) paranoid = { 0 };
	LP_SCOPED_FD int fd = -1;
	LP_SCOPED(lp_error) *err = lp_open_idle_event(attr, 0, &fd);
	const char *level = lp_kernel_file(&paranoid, "/proc/sys/kernel/perf_event_paranoid");

	lp_check_add(checks, "privileges", err ? LP_CHECK_FAILED : LP_CHECK_OK,
		     "user %u may%s open perf events; kernel.perf_event_paranoid is %.*s", geteuid(), err ? " not" : "",
		     (int)strcspn(level, "\n"), level)
		->advice = err ? lp_arena_strdup(&checks->arena, err->hint ?: err->message) : NULL;
	return !err;
}

static void check_lockdown(struct lp_checks *checks)
{
	if (lp_kernel_is_locked_down())
		lp_check_add(checks, "lockdown", LP_CHECK_FAILED, "confidentiality mode forbids probes, even to root")
			->advice = "boot with lockdown=integrity, or without Secure Boot";
	else
		lp_check_add(checks, "lockdown", LP_CHECK_OK, "it does not forbid probes");
}

static void check_probes(struct lp_checks *checks, struct lp_tracefs *tracefs, enum lp_probe_kind kind)
{
	const char *name = kind == LP_UPROBE ? "uprobes" : "kprobes";
	struct lp_error *err = lp_tracefs_define(tracefs, kind, "# defines nothing");

	if (err)
		lp_check_add_error(checks, name, kind == LP_UPROBE ? LP_CHECK_FAILED : LP_CHECK_LIMITED, err);
	else
		lp_check_add(checks, name, LP_CHECK_OK, "%s can be probed",
			     kind == LP_UPROBE ? "programs and libraries" : "the kernel and its modules");
}

static bool check_tracefs(struct lp_checks *checks)
{
	LP_SCOPED(lp_tracefs) *tracefs = NULL;
	struct lp_error *err = lp_tracefs_open(&tracefs);

	if (err) {
		lp_check_add_error(checks, "tracefs", LP_CHECK_FAILED, err);
		return false;
	}
	lp_check_add(checks, "tracefs", LP_CHECK_OK, "it is mounted");
	check_probes(checks, tracefs, LP_UPROBE);
	check_probes(checks, tracefs, LP_KPROBE);
	return true;
}

static void check_proc(struct lp_checks *checks)
{
	struct lp_error *err = lp_proc_check();

	if (err)
		lp_check_add_error(checks, "proc", LP_CHECK_LIMITED, lp_error_prefix(err, "-p and -a are refused"));
}

static void check_features(struct lp_checks *checks, bool may_trace)
{
	for (enum lp_kernel_feature feature = 0; feature < LP_KERNEL_FEATURE_COUNT; feature++) {
		const struct lp_kernel_feature_info *info = lp_kernel_feature_info(feature);

		/* These cannot be asked. */
		if ((feature < LP_KERNEL_BTF && !may_trace) ||
		    (feature > LP_KERNEL_BPF && !lp_kernel_has(LP_KERNEL_BPF)))
			continue;
		LP_SCOPED(lp_error) *lack = lp_kernel_require(lp_host_processor(), feature);

		if (!lack)
			lp_check_add(checks, info->name, LP_CHECK_OK, "%s", info->description);
		else
			lp_check_add(checks, info->name, info->is_dispensable ? LP_CHECK_NOTE : LP_CHECK_LIMITED, "%s",
				     lack->message)
				->advice = lp_arena_format(&checks->arena, "without them, %s", info->without);
	}
}

static void check_vmlinux(struct lp_checks *checks, const char *release)
{
	struct lp_binary_options running = { .build_id = lp_kernel_build_id(NULL) };
	LP_SCOPED(lp_binary) *vmlinux = NULL;
	struct lp_error *err = lp_binary_find_kernel(release, &running, &vmlinux);

	if (err)
		lp_check_add_error(checks, "vmlinux", LP_CHECK_LIMITED,
				   lp_error_prefix(err, "the kernel's lines and locals cannot be traced"));
	else
		lp_check_add(checks, "vmlinux", LP_CHECK_OK, "%s", lp_binary_name(vmlinux));
}

static void check_hazards(struct lp_checks *checks)
{
	LP_SCOPED_FREE struct lp_strings reasons = { 0 };

	lp_hazards_of_kernel(&reasons);
	LP_EACH(reason, &reasons)
		lp_check_add(checks, "kernel-faults", LP_CHECK_NOTE, "lineprobe steers around %s", *reason);
	if (!reasons.count)
		lp_check_add(checks, "kernel-faults", LP_CHECK_OK, "none is known in this version");
}

/* A program's entry point runs once, and can be found even in a stripped file. */
static struct lp_error *trace_entry_point(char *const *command)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	LP_SCOPED(lp_session) *session = NULL;
	LP_SCOPED_FD int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	GElf_Ehdr header = { 0 };

	LP_TRY(lp_binary_open(command[0], NULL, &binary));
	gelf_getehdr(lp_binary_elf(binary), &header);
	LP_SCOPED_FREE char *spec = lp_format("entry=0x%jx", (uintmax_t)header.e_entry);

	LP_TRY(lp_session_new(&(struct lp_session_options){ .scope.command = command }, &session));
	LP_TRY(lp_session_add_spec(session, &(struct lp_spec_request){ .text = spec }, NULL));
	LP_TRY(lp_session_open(session, NULL, nowhere));
	while (lp_session_poll(session, -1))
		continue;
	LP_TRY(lp_session_close(session));
	uint64_t kept = lp_session_summary(session)->kept;

	return kept == 1 ? NULL : lp_error_new(LP_SYSTEM, "a probe that ran once gave %ju hits", (uintmax_t)kept);
}

void lp_check_machine(struct lp_checks *checks, char *const *idle_command)
{
	struct utsname system;

	uname(&system);
	if (lp_arch_host())
		lp_check_add(checks, "kernel", LP_CHECK_OK, "Linux %s on %s", system.release, system.machine);
	else
		lp_check_add(checks, "kernel", LP_CHECK_FAILED, "tracing needs x86-64 or arm64, not %s",
			     system.machine);
	bool may_open_events = check_privileges(checks);

	check_lockdown(checks);
	bool has_tracefs = check_tracefs(checks);

	check_proc(checks);
	check_features(checks, may_open_events && has_tracefs);
	check_vmlinux(checks, system.release);
	check_hazards(checks);

	struct lp_error *err = trace_entry_point(idle_command);

	checks->can_trace = !err;
	if (err)
		lp_check_add_error(checks, "tracing", LP_CHECK_FAILED, err);
	else
		lp_check_add(checks, "tracing", LP_CHECK_OK, "a probe in a test process was placed, hit and removed");
}
