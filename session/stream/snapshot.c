/* Records for what is already there when recording starts, and for modules, of which the kernel says nothing. */
#include "../run/attach.h"
#include "sinks.h"

#include "internal/base/system.h"

#include <sys/mman.h>

/* `known` has those of the files that were met before, by device and inode. */
static struct lp_build_id build_id_of(struct lp_map *known, const struct lp_mappings *mappings,
				      const struct lp_process_mapping *mapping)
{
	uint64_t identity[] = { mapping->major, mapping->minor, mapping->inode };
	bool is_new;
	struct lp_build_id *build_id = lp_map_insert(known, identity, sizeof(identity), &is_new);
	LP_SCOPED_FD int fd = -1;

	if (is_new)
		lp_error_free(lp_mapping_open(mappings, mapping, &fd));
	if (fd >= 0) {
		LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", fd);

		*build_id = lp_build_id_of_file(path);
	}
	return *build_id;
}

static struct lp_error *describe_process(struct lp_stream *stream, int pid, struct lp_map *build_ids)
{
	LP_SCOPED(lp_mappings) mappings = { 0 };

	lp_make_thread_records(&stream->made, pid);
	lp_error_free(lp_mappings_read(pid, &mappings)); /* it may have ended just now */
	LP_EACH(mapping, &mappings) {
		bool is_code = mapping->protection & PROT_EXEC;

		if (is_code && mapping->inode)
			mapping->build_id = build_id_of(build_ids, &mappings, mapping);
		if (is_code || stream->session->options.data_addresses)
			lp_make_mapping_record(&stream->made, pid, mapping);
	}
	return lp_sink_flush(stream->first, &stream->made.bytes);
}

struct lp_error *lp_describe_scope(struct lp_stream *stream)
{
	LP_SCOPED(lp_map) build_ids = LP_MAP_OF(struct lp_build_id);
	LP_SCOPED_FREE struct lp_pids pids = { 0 };

	stream->made.id = stream->side_band->ids.items[0];
	if (stream->sees_kernel)
		lp_make_kernel_record(&stream->made);
	lp_scope_processes(stream->session, &pids);
	LP_EACH(pid, &pids)
		LP_TRY(describe_process(stream, *pid, &build_ids));
	return lp_describe_new_modules(stream);
}

struct lp_error *lp_describe_new_modules(struct lp_stream *stream)
{
	if (!stream->sees_kernel)
		return NULL;

	LP_SCOPED(lp_loaded_modules) before = stream->modules;
	uint64_t now = lp_monotonic_ns();

	stream->modules = (struct lp_loaded_modules){ 0 };
	lp_error_free(lp_loaded_modules_read(&stream->modules)); /* a kernel may have no modules at all */
	LP_EACH(module, &stream->modules)
		if (!LP_ANY(old, &before,
			    old->runtime_address == module->runtime_address && strcmp(old->name, module->name) == 0))
			lp_make_module_record(&stream->made, module->name, module->runtime_address, module->size);
	stream->made.time = now;
	return lp_sink_flush(stream->first, &stream->made.bytes);
}
