/* What a hit works out on first use: where it is, and its values. */
#include "worker.h"

#include "internal/report/spans.h"

const struct lp_space *lp_worker_space(struct lp_worker *worker, uint8_t cpu_mode)
{
	const struct lp_input *input = worker->delivery->input;
	struct lp_cached_thread *thread = worker->thread;
	struct lp_space *space = &thread->spaces[cpu_mode];

	if (!(thread->known_spaces >> cpu_mode & 1)) {
		*space = lp_timeline_space(input->timeline, worker->hit.pid, cpu_mode, worker->moment);
		space->version |= (uint64_t)input->index << 48; /* each timeline numbers its own */
		thread->known_spaces |= 1U << cpu_mode;
	}
	space->time = worker->moment;
	return space;
}

const struct lp_location *lp_worker_resolve_slowly(struct lp_worker *worker, const struct lp_space *space,
						   uint64_t runtime_address, enum lp_address_kind kind,
						   struct lp_cached_address *cached)
{
	const struct lp_mapping *mapping = lp_space_find(space, runtime_address);
	const struct lp_location *location = lp_resolve_address(worker->resolver, mapping, runtime_address, kind);

	if (mapping)
		*cached = (struct lp_cached_address){ runtime_address, lp_address_tag(space, kind), space->time,
						      location };
	return location;
}

const struct lp_location *lp_hit_location(struct lp_hit *hit)
{
	struct lp_worker *worker = lp_worker_of(hit);

	if (worker->location)
		return worker->location;
	const struct lp_space *space = lp_worker_space(worker, hit->cpu_mode);
	uint64_t runtime_address = worker->runtime_probed_address;

	if (worker->hit.site)
		worker->location = lp_resolve_site(worker->resolver, lp_space_find(space, runtime_address),
						   runtime_address, worker->raw_hit.event->probe, worker->hit.site);
	else
		worker->location = lp_worker_resolve(worker, space, runtime_address, LP_ADDRESS_CODE);
	return worker->location;
}

const struct lp_location *lp_worker_resolve_anywhere(struct lp_worker *worker, uint64_t runtime_address,
						     enum lp_address_kind kind)
{
	static const uint8_t modes[] = { PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_GUEST_USER,
					 PERF_RECORD_MISC_GUEST_KERNEL };
	/* A guest's kernel is likely to lie at the very addresses of the host's. */
	size_t first = worker->hit.cpu_mode >= PERF_RECORD_MISC_GUEST_KERNEL ? 2 : 0;

	for (size_t i = 0; i < LP_COUNT(modes); i++) {
		const struct lp_space *space = lp_worker_space(worker, modes[(first + i) % LP_COUNT(modes)]);

		if (lp_space_find(space, runtime_address))
			return lp_worker_resolve(worker, space, runtime_address, kind);
	}
	return lp_resolve_address(worker->resolver, NULL, runtime_address, kind);
}

uint64_t lp_hit_wall_time(struct lp_hit *hit)
{
	const struct lp_capture_header *header = lp_worker_of(hit)->delivery->input->header;

	return hit->time - header->own_time + header->wall_time;
}

const struct lp_location *lp_hit_data_location(struct lp_hit *hit)
{
	return lp_worker_resolve_anywhere(lp_worker_of(hit), hit->runtime_data_address, LP_ADDRESS_DATA);
}

struct lp_branches lp_hit_branches(struct lp_hit *hit)
{
	struct lp_worker *worker = lp_worker_of(hit);
	size_t count = lp_sample_branch_count(&worker->sample);
	struct lp_branch *items = LP_ARENA_ARRAY(&worker->arena, struct lp_branch, count);

	for (size_t i = 0; i < count; i++) {
		struct lp_raw_branch raw = lp_sample_branch(&worker->sample, i);

		items[i] = (struct lp_branch){
			.from = lp_worker_resolve_anywhere(worker, raw.runtime_from, LP_ADDRESS_CODE),
			.to = lp_worker_resolve_anywhere(worker, raw.runtime_to, LP_ADDRESS_CODE),
			.raw = raw,
		};
	}
	return (struct lp_branches){ items, count };
}

static const struct lp_value *all_fields(struct lp_hit *hit)
{
	struct lp_worker *worker = lp_worker_of(hit);

	if (worker->fields.kind != LP_VALUE_STRUCT)
		worker->fields = worker->layout->catalog_event
					 ? lp_raw_hit_fields(&worker->raw_hit, &worker->arena)
					 : lp_payload_fields(worker->layout, worker->sample.raw, &worker->arena);
	return &worker->fields;
}

/* What spans pair by is no value of the program's, so it is had only by name. */
const struct lp_value *lp_hit_fields(struct lp_hit *hit)
{
	const struct lp_value *all = all_fields(hit);
	const char *last = all->length ? all->items[all->length - 1].name : "";

	if (strcmp(last, LP_SPAN_FRAME_FIELD) != 0 && strcmp(last, LP_CHOSEN_FIELD) != 0)
		return all;
	struct lp_value *shown = lp_arena_copy(&lp_worker_of(hit)->arena, all, sizeof(*all));

	shown->length--;
	return shown;
}

const struct lp_value *lp_hit_field(struct lp_hit *hit, const char *name)
{
	return lp_value_member(all_fields(hit), name);
}
