/* Each thread sleeps on a BPF ring of its own: writing to one is how a sleepable program can wake a thread. */
#include "preemptors.h"

#include "internal/base/system.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { STACK_SIZE = 256 << 10, LOWEST_REAL_TIME_PRIORITY = 1 };
enum wakening { BY_RING, BY_END };

struct preemptor {
	struct lp_bpf_map ring;
	struct ring_buffer *reader;
	pthread_t thread;
	bool is_running;
};

struct lp_preemptors {
	struct preemptor *items;
	size_t count;
	struct lp_bpf_map rings; /* by CPU */
	int end_fd;
};

static int ignore_record(void *context, void *data, size_t size)
{
	(void)context, (void)data, (void)size;
	return 0;
}

static void *sleep_until_end(void *argument)
{
	struct preemptor *self = argument;

	for (;;) {
		struct epoll_event event = { .data.u32 = BY_RING };
		int count = epoll_wait(ring_buffer__epoll_fd(self->reader), &event, 1, -1);

		if ((count < 0 && errno != EINTR) || event.data.u32 == BY_END)
			return NULL;
		ring_buffer__consume(self->reader);
	}
}

/* Edge-triggered, or the thread would spin on a record whose writer it has preempted, and never let that finish. */
static struct lp_error *open_ring(struct preemptor *preemptor, int end_fd)
{
	struct epoll_event on_record = { EPOLLIN | EPOLLET, { .u32 = BY_RING } },
			   on_end = { EPOLLIN, { .u32 = BY_END } };

	LP_TRY(lp_bpf_map_create(&preemptor->ring, BPF_MAP_TYPE_RINGBUF, 0, 0, getpagesize()));
	preemptor->reader = ring_buffer__new(preemptor->ring.fd, ignore_record, NULL, NULL);
	if (!preemptor->reader ||
	    epoll_ctl(ring_buffer__epoll_fd(preemptor->reader), EPOLL_CTL_MOD, preemptor->ring.fd, &on_record) < 0 ||
	    epoll_ctl(ring_buffer__epoll_fd(preemptor->reader), EPOLL_CTL_ADD, end_fd, &on_end) < 0)
		return lp_error_system(errno, "cannot wait on a BPF ring");
	return NULL;
}

/* Gives 0 or an errno, which is EINVAL for a CPU that is closed to this process. */
static int start_thread(struct preemptor *preemptor, int cpu)
{
	size_t set_size = CPU_ALLOC_SIZE(cpu + 1);
	LP_SCOPED_FREE cpu_set_t *only = lp_alloc(1, set_size);
	pthread_attr_t attributes;
	sigset_t all, before;

	CPU_SET_S(cpu, set_size, only);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setaffinity_np(&attributes, set_size, only);
	pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
	pthread_attr_setschedparam(&attributes, &(struct sched_param){ LOWEST_REAL_TIME_PRIORITY });
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	int failure = pthread_create(&preemptor->thread, &attributes, sleep_until_end, preemptor);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attributes);
	preemptor->is_running = !failure;
	return failure;
}

static struct lp_error *create_ring_table(struct lp_bpf_map *rings, const struct lp_bpf_map *example)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .inner_map_fd = example->fd);
	int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY_OF_MAPS, "lineprobe", sizeof(uint32_t), sizeof(int),
				LP_MAX(libbpf_num_possible_cpus(), 1), &options);

	if (fd < 0)
		return lp_error_system(-fd, "cannot make a BPF map");
	rings->fd = fd;
	return NULL;
}

struct lp_error *lp_preemptors_new(const int *cpus, size_t cpu_count, struct lp_preemptors **ret)
{
	LP_SCOPED(lp_preemptors) *preemptors = LP_NEW(struct lp_preemptors);
	LP_SCOPED_FREE int *keys = lp_alloc(cpu_count, sizeof(*keys));
	LP_SCOPED_FREE int *fds = lp_alloc(cpu_count, sizeof(*fds));
	uint32_t running = 0;

	preemptors->items = lp_alloc(cpu_count, sizeof(*preemptors->items));
	preemptors->count = cpu_count;
	preemptors->end_fd = eventfd(0, EFD_CLOEXEC);
	if (preemptors->end_fd < 0)
		return lp_error_system(errno, "cannot make an eventfd");
	for (size_t i = 0; i < cpu_count; i++) {
		LP_TRY(open_ring(&preemptors->items[i], preemptors->end_fd));

		int failure = start_thread(&preemptors->items[i], cpus[i]);

		if (failure && failure != EINVAL)
			return lp_error_system(failure, "cannot start a real-time thread");
		keys[running] = cpus[i];
		fds[running] = preemptors->items[i].ring.fd;
		running += !failure;
	}
	LP_TRY(create_ring_table(&preemptors->rings, &preemptors->items->ring));

	/* In one call, since the kernel waits for a grace period after each. */
	if (running && bpf_map_update_batch(preemptors->rings.fd, keys, fds, &running, NULL) < 0)
		return lp_error_system(errno, "cannot fill a BPF map");
	*ret = LP_TAKE(preemptors);
	return NULL;
}

void lp_preemptors_free(struct lp_preemptors *preemptors)
{
	if (!preemptors)
		return;
	eventfd_write(preemptors->end_fd, 1);
	LP_EACH(preemptor, preemptors) {
		if (preemptor->is_running)
			pthread_join(preemptor->thread, NULL);
		ring_buffer__free(preemptor->reader);
		lp_bpf_map_release(&preemptor->ring);
	}
	lp_bpf_map_release(&preemptors->rings);
	lp_close_if_open(preemptors->end_fd);
	free(preemptors->items);
	free(preemptors);
}

void lp_preemptors_emit_wake(const struct lp_preemptors *preemptors, struct lp_bpf_code *code,
			     struct lp_bpf_label failed)
{
	struct lp_bpf_place cpu = lp_bpf_slot(code, sizeof(uint32_t));

	lp_bpf_call(code, BPF_FUNC_get_smp_processor_id);
	lp_bpf_store(code, cpu, R0);
	lp_bpf_look_up(code, &preemptors->rings, cpu, failed);
	lp_bpf_apply(code, LP_BPF_MOVE, R1, R0);
	lp_bpf_set_address(code, R2, cpu);
	lp_bpf_set(code, R3, cpu.size);
	lp_bpf_set(code, R4, BPF_RB_FORCE_WAKEUP);
	lp_bpf_call(code, BPF_FUNC_ringbuf_output);
	lp_bpf_jump_if_number(code, R0, LP_BPF_NOT_EQUAL, 0, failed);
}
