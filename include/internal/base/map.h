/*
 * The one hash map: keys are bytes, which it copies, and values are zeroed blocks of one size that never move.
 * Start one with LP_MAP_OF(type). Several threads may read a map that nobody writes.
 */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/vector.h"

struct lp_map {
	size_t value_size;
	LP_VECTOR(void *) values; /* in order of insertion, so walks are repeatable */
	struct lp_map_slot *slots;
	size_t slot_count;
	struct lp_arena arena;
};

#define LP_MAP_OF(type) ((struct lp_map){ .value_size = sizeof(type) })

/* A struct used as a key must have no padding, or have it zeroed. */
void *lp_map_find(const struct lp_map *map, const void *key, size_t key_size);
void *lp_map_insert(struct lp_map *map, const void *key, size_t key_size, bool *added); /* added may be NULL */

/* For a map that serves as a set, as a zeroed one can. False if the key was there already. */
bool lp_map_add(struct lp_map *map, const void *key, size_t key_size);

/* NOLINTBEGIN(bugprone-macro-parentheses): value is a name being declared, of a pointer to the type */
#define LP_EACH_VALUE(type, value, map)                                                                              \
	for (type * value, **value##_at = (type **)(map)->values.items;                                              \
	     value##_at && value##_at < (type **)(map)->values.items + (map)->values.count && (value = *value##_at); \
	     value##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The map's copy of a value's key, aligned to 8 bytes and followed by a NUL. key_size may be NULL. */
const void *lp_map_key(const struct lp_map *map, const void *value, size_t *key_size);

/* One stable copy of each distinct string, so that pointers compare as the strings do. A zeroed map will do. */
const char *lp_map_intern(struct lp_map *map, const char *text);

void lp_map_release(struct lp_map *map); /* leaves it empty and usable */
LP_DEFINE_SCOPED_VALUE(lp_map)

uint64_t lp_hash(const void *bytes, size_t size);
