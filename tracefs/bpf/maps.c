/* BPF maps, from user space. */
#include "internal/tracefs/bpf.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

struct lp_error *lp_bpf_map_create(struct lp_bpf_map *map, enum bpf_map_type type, uint32_t key_size,
				   uint32_t value_size, uint32_t capacity)
{
	int fd = bpf_map_create(type, "lineprobe", key_size, value_size, capacity, NULL);

	if (fd < 0)
		return lp_error_system(-fd, "cannot make a BPF map");
	map->fd = fd;
	return NULL;
}

struct lp_error *lp_bpf_map_set(const struct lp_bpf_map *map, const void *key, const void *value)
{
	int result = bpf_map_update_elem(map->fd, key, value, BPF_ANY);

	return result < 0 ? lp_error_system(-result, "cannot fill a BPF map") : NULL;
}

void lp_bpf_map_release(struct lp_bpf_map *map)
{
	if (map->fd)
		close(map->fd);
	map->fd = 0;
}

static size_t possible_cpus(void)
{
	return LP_MAX(libbpf_num_possible_cpus(), 1);
}

struct lp_error *lp_bpf_map_add_counter(const struct lp_bpf_map *map, const void *key)
{
	LP_SCOPED_FREE uint64_t *zeros = lp_alloc(possible_cpus(), sizeof(*zeros));

	return lp_bpf_map_set(map, key, zeros);
}

uint64_t lp_bpf_map_total(const struct lp_bpf_map *map, const void *key)
{
	LP_SCOPED_FREE uint64_t *counts = lp_alloc(possible_cpus(), sizeof(*counts));
	uint64_t total = 0;

	bpf_map_lookup_elem(map->fd, key, counts);
	for (size_t cpu = 0; cpu < possible_cpus(); cpu++)
		total += counts[cpu];
	return total;
}
