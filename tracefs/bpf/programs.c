/* Loading assembled code into the kernel, and attaching it. */
#include "assembler.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LOG_SIZE = 16 << 20 };

static void btf_at_scope_end(struct btf **btf)
{
	btf__free(*btf);
}

/* The verifier takes a callback only from a program whose BTF lists its functions. */
static struct lp_error *describe_functions(const struct lp_bpf_code *code, struct btf *btf,
					   struct bpf_func_info *functions)
{
	int number = btf__add_int(btf, "long", sizeof(int64_t), BTF_INT_SIGNED);
	int type = btf__add_func(btf, "lineprobe", BTF_FUNC_STATIC, btf__add_func_proto(btf, number));

	functions[0] = (struct bpf_func_info){ 0, type };
	if (code->calls_functions) {
		int prototype = btf__add_func_proto(btf, number);

		for (enum lp_bpf_register argument = R1; argument <= R3; argument++)
			btf__add_func_param(btf, "number", number);
		type = btf__add_func(btf, "lineprobe", BTF_FUNC_GLOBAL, prototype);
	}
	for (size_t i = 0; i < code->callbacks.count; i++)
		functions[i + 1] = (struct bpf_func_info){ code->callbacks.items[i], type };
	return btf__load_into_kernel(btf) ? lp_error_system(errno, "cannot load a BPF program's types") : NULL;
}

static int try_load(const struct lp_bpf_code *code, enum lp_bpf_program_kind kind, struct bpf_prog_load_opts *options)
{
	static const enum bpf_prog_type types[] = {
		[LP_BPF_ON_PROBE] = BPF_PROG_TYPE_KPROBE,
		[LP_BPF_ON_UPROBE_SLEEPING] = BPF_PROG_TYPE_KPROBE,
		[LP_BPF_ON_RAW_TRACEPOINT] = BPF_PROG_TYPE_RAW_TRACEPOINT,
		[LP_BPF_IN_SYSTEM_CALL] = BPF_PROG_TYPE_SYSCALL,
	};

	options->prog_flags = kind == LP_BPF_ON_UPROBE_SLEEPING || kind == LP_BPF_IN_SYSTEM_CALL ? BPF_F_SLEEPABLE : 0;
	return bpf_prog_load(types[kind], "lineprobe", "Dual MIT/GPL", code->instructions.items,
			     code->instructions.count, options);
}

/* The verifier's complaint is the line before its statistics. */
static const char *complaint_in(char *log)
{
	char *statistics = strstr(log, "\nprocessed ");

	if (!statistics)
		return NULL;
	*statistics = '\0';
	return strrchr(log, '\n') ? strrchr(log, '\n') + 1 : log;
}

/* A log slows the verifier down, so only a second try asks for one. */
static struct lp_error *refusal(const struct lp_bpf_code *code, enum lp_bpf_program_kind kind,
				struct bpf_prog_load_opts *options, int number)
{
	LP_SCOPED_FREE char *log = lp_alloc(LOG_SIZE, 1);

	options->log_buf = log;
	options->log_size = LOG_SIZE;
	options->log_level = 1;

	LP_SCOPED_FD int fd = try_load(code, kind, options);
	const char *complaint = fd < 0 ? complaint_in(log) : NULL;
	if (complaint)
		return lp_error_new(LP_REFUSED, "the kernel refuses the BPF program: %s", complaint);
	return lp_error_system(number, "cannot load a BPF program");
}

struct lp_error *lp_bpf_load_program(struct lp_bpf_code *code, enum lp_bpf_program_kind kind, int *fd)
{
	LP_SCOPED(btf) *btf = code->callbacks.count ? btf__new_empty() : NULL;
	LP_SCOPED_FREE struct bpf_func_info *functions = lp_alloc(code->callbacks.count + 1, sizeof(*functions));
	LIBBPF_OPTS(bpf_prog_load_opts, options,
		    .expected_attach_type = code->is_for_links ? LP_ATTACH_UPROBE_MULTI : 0);

	LP_TRY(lp_bpf_link(code));
	if (btf) {
		LP_TRY(describe_functions(code, btf, functions));
		options.prog_btf_fd = btf__fd(btf);
		options.func_info = functions;
		options.func_info_cnt = code->callbacks.count + 1;
		options.func_info_rec_size = sizeof(*functions);
	}
	*fd = try_load(code, kind, &options);
	return *fd < 0 ? refusal(code, kind, &options, -*fd) : NULL;
}

int lp_uprobe_link_create(int program_fd, const struct lp_uprobe_links *links, int pid)
{
	struct {
		uint32_t program_fd, target_fd, attach_type, flags;
		uint64_t path, offsets, semaphore_offsets, cookies;
		uint32_t count, is_return, pid, padding;
	} request = { program_fd,
		      .attach_type = LP_ATTACH_UPROBE_MULTI,
		      .path = (uintptr_t)links->path,
		      .offsets = (uintptr_t)links->file_offsets,
		      .semaphore_offsets = (uintptr_t)links->semaphore_offsets,
		      .count = links->count,
		      .is_return = links->is_return,
		      .pid = pid };

	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

struct lp_error *lp_bpf_attach(int program_fd, int perf_fd)
{
	return ioctl(perf_fd, PERF_EVENT_IOC_SET_BPF, program_fd) < 0
		       ? lp_error_system(errno, "cannot attach a BPF program")
		       : NULL;
}

uint64_t lp_bpf_skips_on_event(int perf_fd)
{
	LP_SCOPED_FREE struct perf_event_query_bpf *query = lp_alloc(1, sizeof(*query) + sizeof(query->ids[0]));
	struct bpf_prog_info info = { 0 };

	query->ids_len = 1;
	ioctl(perf_fd, PERF_EVENT_IOC_QUERY_BPF,
	      query); /* with more programs than that, it fails and gives the first */

	LP_SCOPED_FD int fd = query->ids[0] ? bpf_prog_get_fd_by_id(query->ids[0]) : -1;

	if (fd >= 0)
		bpf_obj_get_info_by_fd(fd, &info, &(uint32_t){ sizeof(info) });
	return info.recursion_misses;
}

struct lp_error *lp_bpf_attach_to_tracepoint(struct lp_bpf_code *code, const char *name, int *link_fd)
{
	LP_SCOPED_FD int fd = -1;

	LP_TRY(lp_bpf_load_program(code, LP_BPF_ON_RAW_TRACEPOINT, &fd));
	*link_fd = bpf_raw_tracepoint_open(name, fd);
	return *link_fd < 0 ? lp_error_system(errno, "cannot attach a BPF program to %s", name) : NULL;
}

/* Steps from a struct's type to that of its member, which may be in an anonymous one. */
static bool enter_member(const struct btf *btf, const char *name, int *type_id, uint32_t *offset)
{
	const struct btf_type *type = *type_id > 0 ? btf__type_by_id(btf, *type_id) : NULL;

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const char *own_name = btf__name_by_offset(btf, btf_members(type)[i].name_off);

		*type_id = btf__resolve_type(btf, btf_members(type)[i].type);
		if (*own_name ? strcmp(own_name, name) == 0 : enter_member(btf, name, type_id, offset)) {
			*offset += btf_member_bit_offset(type, i) / 8;
			return true;
		}
	}
	return false;
}

struct lp_error *lp_btf_member_offset(const struct btf *btf, const char *const *path, uint32_t *ret)
{
	int type_id = btf__find_by_name_kind(btf, *path, BTF_KIND_STRUCT);
	for (*ret = 0; path[1]; path++)
		if (!enter_member(btf, path[1], &type_id, ret))
			return lp_error_new(LP_UNSUPPORTED, "the kernel's %s has no member %s", path[0], path[1]);
	return NULL;
}
