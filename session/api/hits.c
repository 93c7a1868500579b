/* The public view of a hit and its frames. */
#include "lineprobe/lineprobe.h"

#include "internal/report/hit.h"

const char *lp_hit_get_event(const struct lp_hit *hit)
{
	return hit->event->name;
}

uint64_t lp_hit_get_time(const struct lp_hit *hit)
{
	return hit->time;
}

int lp_hit_get_pid(const struct lp_hit *hit)
{
	return hit->pid;
}

int lp_hit_get_tid(const struct lp_hit *hit)
{
	return hit->tid;
}

const char *lp_hit_get_comm(const struct lp_hit *hit)
{
	return hit->comm;
}

const struct lp_value *lp_hit_get_fields(struct lp_hit *hit)
{
	return lp_hit_fields(hit);
}

size_t lp_hit_get_frame_count(struct lp_hit *hit)
{
	struct lp_stack stack = lp_hit_stack(hit);
	size_t count = 0;

	for (size_t i = 0; i < stack.count; i++)
		count += stack.entries[i].location->frame_count;
	return count;
}

static struct lp_frame frame_at(struct lp_hit *hit, size_t frame)
{
	struct lp_stack stack = lp_hit_stack(hit);

	for (size_t i = 0; i < stack.count; i++) {
		const struct lp_location *location = stack.entries[i].location;

		if (frame < location->frame_count)
			return location->frames[frame];
		frame -= location->frame_count;
	}
	return (struct lp_frame){ 0 };
}

const char *lp_hit_get_function(struct lp_hit *hit, size_t frame)
{
	const struct lp_function *function = frame_at(hit, frame).function;

	return function ? function->name : NULL;
}

const char *lp_hit_get_file(struct lp_hit *hit, size_t frame, unsigned int *line)
{
	struct lp_frame found = frame_at(hit, frame);

	if (line)
		*line = found.line;
	return found.file;
}
