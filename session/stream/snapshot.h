/* Records for what is already there when recording starts, and for modules, of which the kernel says nothing. */
#pragma once

#include "internal/base/map.h"
#include "internal/tracefs/capture.h"
#include "internal/tracefs/kernel.h"
#include "internal/tracefs/process.h"

/* Set sink and records.id. */
struct lp_snapshot {
	struct lp_sink *sink;
	struct lp_made_records records;
	bool with_data;			  /* mappings that are not code too */
	struct lp_map build_ids;	  /* by device and inode */
	struct lp_loaded_modules modules; /* at the last look */
};

struct lp_error *lp_snapshot_process(struct lp_snapshot *snapshot, int pid);
struct lp_error *lp_snapshot_kernel(struct lp_snapshot *snapshot);

/* Describes the modules that were loaded since the last look, as of that look. */
struct lp_error *lp_snapshot_modules(struct lp_snapshot *snapshot, uint64_t now);

void lp_snapshot_release(struct lp_snapshot *snapshot);
