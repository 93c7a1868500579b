/* Follows processes through fork and exec inside the kernel, so that a child belongs from its first instruction. */
#include "internal/tracefs/audience.h"

#include "internal/base/system.h"

#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>

enum { MAX_TASKS = 32768, SPARE_FOUNDERS = 1024 };

/* A process that was there at the start. BPF knows it only by the number that it has in its own pid namespace. */
struct founder {
	uint32_t namespace_index;
	int32_t pid; /* where struct bpf_pidns_info has it */
};

struct lp_audience {
	LP_VECTOR(struct lp_pid_namespace) namespaces;
	struct lp_bpf_map founders; /* a set */
	bool from_exec, no_children;
	struct lp_bpf_map gates; /* for each CPU, a byte: whether it is open */
	struct lp_bpf_map tasks; /* by the address of a task, a byte: whether it belongs, whatever its process */
	int links[4];		 /* one for each tracepoint, and then -1 */
	size_t link_count;
};

static uint32_t index_of_namespace(struct lp_audience *audience, struct lp_pid_namespace namespace)
{
	LP_EACH(known, &audience->namespaces)
		if (known->device == namespace.device && known->inode == namespace.inode)
			return known - audience->namespaces.items;
	LP_PUSH(&audience->namespaces, namespace);
	return audience->namespaces.count - 1;
}

static struct lp_error *add_founders(struct lp_audience *audience, const struct lp_pids *named)
{
	LP_SCOPED_FREE struct lp_pids pids = { 0 };

	LP_APPEND(&pids, named);
	if (!audience->no_children && !audience->from_exec)
		lp_descendants_add(&pids);
	if (!audience->founders.fd) {
		LP_TRY(lp_bpf_map_create(&audience->founders, BPF_MAP_TYPE_HASH, sizeof(struct founder), 1,
					 pids.count + SPARE_FOUNDERS));
	}
	LP_EACH(pid, &pids) {
		struct lp_pid_namespace namespace;
		struct founder founder;
		LP_SCOPED(lp_error) *err = lp_namespace_pid_of(*pid, &namespace, &founder.pid);

		/* It has ended, or is a child that we may not trace. */
		if (err && (err->cause == LP_NOT_FOUND || err->cause == LP_PRIVILEGE || err->system_errno == ESRCH))
			continue;
		LP_TRY(LP_TAKE(err));
		founder.namespace_index = index_of_namespace(audience, namespace);
		LP_TRY(lp_bpf_map_set(&audience->founders, &founder, &(bool){ true }));
	}
	return NULL;
}

static void jump_if_founder(const struct lp_audience *audience, struct lp_bpf_code *code, struct lp_bpf_label label)
{
	struct lp_bpf_place founder = lp_bpf_slot(code, sizeof(struct bpf_pidns_info));

	LP_EACH(namespace, &audience->namespaces) {
		lp_bpf_set(code, R1, namespace->device);
		lp_bpf_set(code, R2, namespace->inode);
		lp_bpf_set_address(code, R3, founder);
		lp_bpf_set(code, R4, founder.size);
		lp_bpf_call(code, BPF_FUNC_get_ns_current_pid_tgid); /* zeros, in another namespace */
		lp_bpf_store_number(code, (struct lp_bpf_place){ FRAME, founder.offset, sizeof(uint32_t) },
				    (int32_t)(namespace - audience->namespaces.items));
		lp_bpf_call_on_map(code, BPF_FUNC_map_lookup_elem, &audience->founders, founder);
		lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, label);
	}
}

static void jump_if_member(const struct lp_audience *audience, struct lp_bpf_code *code, struct lp_bpf_label member)
{
	struct lp_bpf_label unlisted = lp_bpf_label(code), stranger = lp_bpf_label(code);
	struct lp_bpf_place task = lp_bpf_slot(code, sizeof(uint64_t));

	lp_bpf_call(code, BPF_FUNC_get_current_task);
	lp_bpf_store(code, task, R0);
	lp_bpf_look_up(code, &audience->tasks, task, unlisted);
	lp_bpf_load(code, R0, (struct lp_bpf_place){ R0, 0, 1 });
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, member);
	lp_bpf_jump(code, stranger);
	lp_bpf_here(code, unlisted);
	if (!audience->from_exec)
		jump_if_founder(audience, code, member);
	lp_bpf_here(code, stranger);
}

/* A stack slot with one of a raw tracepoint's arguments. It must come first in the program. */
static struct lp_bpf_place task_argument(struct lp_bpf_code *code, unsigned int index)
{
	struct lp_bpf_place task = lp_bpf_slot(code, sizeof(uint64_t));

	lp_bpf_copy(code, task, (struct lp_bpf_place){ R1, index * sizeof(uint64_t), sizeof(uint64_t) });
	return task;
}

static void list_task(const struct lp_audience *audience, struct lp_bpf_code *code, struct lp_bpf_place task,
		      bool belongs)
{
	struct lp_bpf_place value = lp_bpf_slot(code, 1);

	lp_bpf_store_number(code, value, belongs);
	lp_bpf_update(code, &audience->tasks, task, value);
}

static void on_fork(const struct lp_audience *audience, struct lp_bpf_code *code)
{
	struct lp_bpf_place child = task_argument(code, 1);
	struct lp_bpf_label member = lp_bpf_label(code);

	jump_if_member(audience, code, member);
	/* The address may be that of an earlier task, whose end was missed. */
	lp_bpf_call_on_map(code, BPF_FUNC_map_delete_elem, &audience->tasks, child);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, member);
	list_task(audience, code, child, !audience->no_children);
}

static void on_exec(const struct lp_audience *audience, struct lp_bpf_code *code)
{
	struct lp_bpf_place task = task_argument(code, 0);
	struct lp_bpf_label founder = lp_bpf_label(code);

	jump_if_founder(audience, code, founder);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, founder);
	list_task(audience, code, task, true);
}

static void on_free(const struct lp_audience *audience, struct lp_bpf_code *code)
{
	lp_bpf_call_on_map(code, BPF_FUNC_map_delete_elem, &audience->tasks, task_argument(code, 0));
}

static struct lp_error *watch(struct lp_audience *audience, const char *tracepoint,
			      void (*write)(const struct lp_audience *, struct lp_bpf_code *))
{
	LP_SCOPED(lp_bpf_code) code = { 0 };

	write(audience, &code);
	lp_bpf_return(&code, 0);
	return lp_bpf_attach_to_tracepoint(&code, tracepoint, &audience->links[audience->link_count++]);
}

static struct lp_error *follow(struct lp_audience *audience, const struct lp_pids *pids)
{
	LP_TRY(add_founders(audience, pids));
	LP_TRY(lp_bpf_map_create(&audience->tasks, BPF_MAP_TYPE_HASH, sizeof(uint64_t), 1, MAX_TASKS));
	LP_TRY(watch(audience, "sched_process_free", on_free));
	LP_TRY(watch(audience, "sched_process_fork", on_fork));
	if (audience->from_exec)
		return watch(audience, "sched_process_exec", on_exec);
	return add_founders(audience, pids); /* those forked since the first look */
}

struct lp_error *lp_audience_new(const struct lp_audience_request *request, struct lp_audience **ret)
{
	LP_SCOPED(lp_audience) *audience = LP_NEW(struct lp_audience);
	int cpu_count = libbpf_num_possible_cpus();

	memset(audience->links, -1, sizeof(audience->links));
	audience->from_exec = request->from_exec;
	audience->no_children = request->no_children;
	if (cpu_count < 0)
		return lp_error_system(-cpu_count, "cannot count the CPUs");
	LP_TRY(lp_bpf_map_create(&audience->gates, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), 1, cpu_count));
	if (request->pids.count)
		LP_TRY(follow(audience, &request->pids));
	*ret = LP_TAKE(audience);
	return NULL;
}

void lp_audience_free(struct lp_audience *audience)
{
	if (!audience)
		return;
	for (size_t i = 0; i < audience->link_count; i++)
		lp_close_if_open(audience->links[i]);
	lp_bpf_map_release(&audience->gates);
	lp_bpf_map_release(&audience->tasks);
	lp_bpf_map_release(&audience->founders);
	LP_RELEASE(&audience->namespaces);
	free(audience);
}

const int *lp_audience_links(const struct lp_audience *audience)
{
	return audience->links;
}

void lp_audience_set_open(const struct lp_audience *audience, const struct lp_cpus *cpus, bool is_open)
{
	LP_EACH(cpu, cpus)
		lp_error_free(lp_bpf_map_set(&audience->gates, cpu, &is_open)); /* an array has every key */
}

void lp_audience_admit(const struct lp_audience *audience, struct lp_bpf_code *code)
{
	struct lp_bpf_label admitted = lp_bpf_label(code), refused = lp_bpf_label(code);
	struct lp_bpf_place cpu = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_call(code, BPF_FUNC_get_smp_processor_id);
	lp_bpf_store(code, cpu, R0);
	lp_bpf_look_up(code, &audience->gates, cpu, refused);
	lp_bpf_load(code, R0, (struct lp_bpf_place){ R0, 0, 1 });
	lp_bpf_jump_if_number(code, R0, LP_BPF_EQUAL, 0, refused);
	if (audience->tasks.fd)
		jump_if_member(audience, code, admitted);
	else
		lp_bpf_jump(code, admitted);
	lp_bpf_here(code, refused);
	lp_bpf_return(code, 0);
	lp_bpf_here(code, admitted);
}
