/* A hash map whose entries live in an arena. */
#include "internal/base/map.h"

#include <string.h>

/* Open addressing. Each entry is one arena block: the value, the key's size, the key, a NUL. */
struct lp_map_slot {
	uint64_t hash;
	char *value;
};

struct stored_key {
	size_t size;
	char bytes[];
};

/* Takes sixteen bytes for one multiplication. The plain terms keep a zero factor from erasing the rest. */
static uint64_t mix(uint64_t hash, uint64_t first, uint64_t second)
{
	unsigned __int128 product = (unsigned __int128)(hash ^ first) * (second ^ 0x9e3779b97f4a7c15ULL);

	return ((uint64_t)product ^ (uint64_t)(product >> 64)) + hash + second;
}

static uint64_t word_at(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

uint64_t lp_hash(const void *bytes, size_t size)
{
	const uint8_t *next = bytes;
	uint64_t hash = 0x243f6a8885a308d3ULL * (size + 1), first = 0, second = 0;

	for (; size > 16; size -= 16, next += 16)
		hash = mix(hash, word_at(next), word_at(next + 8));
	if (size >= 8) {
		first = word_at(next);
		second = word_at(next + size - 8);
	} else {
		while (size--)
			first = first << 8 | *next++;
	}
	return mix(mix(hash, first, second), 0, 0);
}

static size_t key_offset(const struct lp_map *map)
{
	return (map->value_size + 7) & ~(size_t)7;
}

const void *lp_map_key(const struct lp_map *map, const void *value, size_t *key_size)
{
	const struct stored_key *key = (const void *)((const char *)value + key_offset(map));

	if (key_size)
		*key_size = key->size;
	return key->bytes;
}

/* The slot that holds the key, or the empty one where it belongs. */
static struct lp_map_slot *find_slot(const struct lp_map *map, uint64_t hash, const void *key, size_t key_size)
{
	for (size_t i = hash;; i++) {
		struct lp_map_slot *slot = &map->slots[i & (map->slot_count - 1)];

		if (!slot->value)
			return slot;
		if (slot->hash != hash)
			continue;
		size_t size;
		const void *stored = lp_map_key(map, slot->value, &size);

		if (size == key_size && (!size || memcmp(stored, key, size) == 0))
			return slot;
	}
}

void *lp_map_find(const struct lp_map *map, const void *key, size_t key_size)
{
	return map->slots ? find_slot(map, lp_hash(key, key_size), key, key_size)->value : NULL;
}

static void grow(struct lp_map *map)
{
	size_t count = map->slot_count ? map->slot_count * 2 : 8;
	struct lp_map_slot *slots = lp_alloc(count, sizeof(*slots));

	for (size_t from = 0; from < map->slot_count; from++) {
		if (!map->slots[from].value)
			continue;
		size_t to = map->slots[from].hash & (count - 1);

		while (slots[to].value)
			to = (to + 1) & (count - 1);
		slots[to] = map->slots[from];
	}
	free(map->slots);
	map->slots = slots;
	map->slot_count = count;
}

void *lp_map_insert(struct lp_map *map, const void *key, size_t key_size, bool *added)
{
	if (map->values.count * 2 >= map->slot_count)
		grow(map);
	uint64_t hash = lp_hash(key, key_size);
	struct lp_map_slot *slot = find_slot(map, hash, key, key_size);

	if (added)
		*added = !slot->value;
	if (slot->value)
		return slot->value;

	slot->hash = hash;
	slot->value = lp_arena_alloc(&map->arena, 1, key_offset(map) + sizeof(struct stored_key) + key_size + 1);
	struct stored_key *stored = (void *)(slot->value + key_offset(map));

	stored->size = key_size;
	if (key_size)
		memcpy(stored->bytes, key, key_size);
	LP_PUSH(&map->values, slot->value);
	return slot->value;
}

bool lp_map_add(struct lp_map *map, const void *key, size_t key_size)
{
	bool added;

	lp_map_insert(map, key, key_size, &added);
	return added;
}

const char *lp_map_intern(struct lp_map *map, const char *text)
{
	return lp_map_key(map, lp_map_insert(map, text, strlen(text), NULL), NULL);
}

void lp_map_release(struct lp_map *map)
{
	free(map->values.items);
	free(map->slots);
	lp_arena_release(&map->arena);
	*map = (struct lp_map){ .value_size = map->value_size };
}
