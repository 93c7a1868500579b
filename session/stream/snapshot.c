/* Makes records from /proc for the threads, maps and modules that already exist. */
#include "snapshot.h"

#include "internal/dwarf/binary.h"
#include "internal/tracefs/kernel.h"

#include <sys/mman.h>

static struct lp_error *read_build_id(const struct lp_mappings *mappings, const struct lp_process_mapping *mapping,
				      struct lp_build_id *ret)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	LP_SCOPED_FD int fd = -1;

	LP_TRY(lp_mapping_open(mappings, mapping, &fd));
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", fd);

	LP_TRY(lp_binary_open(path, &(struct lp_binary_options){ .name = mapping->path }, &binary));
	*ret = *lp_binary_build_id(binary);
	return NULL;
}

static struct lp_build_id build_id_of(struct lp_snapshot *snapshot, const struct lp_mappings *mappings,
				      const struct lp_process_mapping *mapping)
{
	uint64_t identity[] = { mapping->major, mapping->minor, mapping->inode };
	bool is_new;

	snapshot->build_ids.value_size = sizeof(struct lp_build_id);
	struct lp_build_id *build_id = lp_map_insert(&snapshot->build_ids, identity, sizeof(identity), &is_new);

	if (is_new)
		lp_error_free(read_build_id(mappings, mapping, build_id));
	return *build_id;
}

struct lp_error *lp_snapshot_process(struct lp_snapshot *snapshot, int pid)
{
	LP_SCOPED(lp_mappings) mappings = { 0 };

	lp_make_thread_records(&snapshot->records, pid);
	lp_error_free(lp_mappings_read(pid, &mappings)); /* it may have ended just now */
	LP_EACH(mapping, &mappings) {
		bool is_code = mapping->protection & PROT_EXEC;

		if (is_code && mapping->inode)
			mapping->build_id = build_id_of(snapshot, &mappings, mapping);
		if (is_code || snapshot->with_data)
			lp_make_mapping_record(&snapshot->records, pid, mapping);
	}
	return lp_sink_flush(snapshot->sink, &snapshot->records.bytes);
}

struct lp_error *lp_snapshot_kernel(struct lp_snapshot *snapshot)
{
	lp_make_kernel_record(&snapshot->records);
	return lp_sink_flush(snapshot->sink, &snapshot->records.bytes);
}

static bool was_loaded(const struct lp_loaded_modules *before, const struct lp_loaded_module *module)
{
	LP_EACH(old, before)
		if (old->runtime_address == module->runtime_address && strcmp(old->name, module->name) == 0)
			return true;
	return false;
}

struct lp_error *lp_snapshot_modules(struct lp_snapshot *snapshot, uint64_t now)
{
	struct lp_loaded_modules modules = { 0 };

	lp_error_free(lp_loaded_modules_read(&modules)); /* a kernel may have no modules at all */
	LP_EACH(module, &modules)
		if (!was_loaded(&snapshot->modules, module))
			lp_make_module_record(&snapshot->records, module->name, module->runtime_address, module->size);
	lp_loaded_modules_release(&snapshot->modules);
	snapshot->modules = modules;
	snapshot->records.time = now;
	return lp_sink_flush(snapshot->sink, &snapshot->records.bytes);
}

void lp_snapshot_release(struct lp_snapshot *snapshot)
{
	lp_made_records_release(&snapshot->records);
	lp_map_release(&snapshot->build_ids);
	lp_loaded_modules_release(&snapshot->modules);
}
