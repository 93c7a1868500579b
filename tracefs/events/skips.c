/*
 * kprobe_profile has a line "NAME HITS SKIPS" for each site, and leaves out the group. kprobe_events has that, and
 * lists the sites in the same order.
 */
#include "internal/tracefs/events.h"

enum { ATTEMPTS = 3 };

/* False if the two lines are not about one site. */
static bool add_site(struct lp_map *counts, char *definition, char *profile)
{
	char *full_name = strchr(definition, ':'), *name = strtok_r(profile, " ", &profile);

	full_name = full_name ? strtok_r(full_name + 1, " ", &definition) : NULL;
	if (!full_name || !name || !strchr(full_name, '/') || strcmp(strchr(full_name, '/') + 1, name) != 0)
		return false;
	strtoull(profile, &profile, 10);
	*(uint64_t *)lp_map_insert(counts, full_name, strlen(full_name), NULL) += strtoull(profile, NULL, 10);
	return true;
}

/* False too if somebody changed the kprobes between the two reads. */
static bool read_once(struct lp_tracefs *tracefs, struct lp_map *counts)
{
	LP_SCOPED(lp_text) definitions = { 0 }, profiles = { 0 };
	LP_SCOPED(lp_error) *err = lp_tracefs_read(tracefs, "kprobe_events", &definitions)
					   ?: lp_tracefs_read(tracefs, "kprobe_profile", &profiles);

	if (err)
		return false;
	lp_text_char(&definitions, '\0');
	lp_text_char(&profiles, '\0');
	for (char *definitions_left = definitions.data, *profiles_left = profiles.data;;) {
		char *definition = strtok_r(definitions_left, "\n", &definitions_left);
		char *profile = strtok_r(profiles_left, "\n", &profiles_left);

		if (!definition || !profile)
			return definition == profile;
		if (!add_site(counts, definition, profile))
			return false;
	}
}

bool lp_kprobe_skips_read(struct lp_tracefs *tracefs, struct lp_kprobe_skips *skips)
{
	skips->counts = LP_MAP_OF(uint64_t);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (read_once(tracefs, &skips->counts))
			return true;
		lp_map_release(&skips->counts);
	}
	return false;
}

uint64_t lp_kprobe_skips_of(const struct lp_kprobe_skips *skips, struct lp_event_name event)
{
	LP_SCOPED_FREE char *key = lp_format("%s/%s", event.group, event.name);
	const uint64_t *count = lp_map_find(&skips->counts, key, strlen(key));

	return count ? *count : 0;
}

void lp_kprobe_skips_release(struct lp_kprobe_skips *skips)
{
	lp_map_release(&skips->counts);
}
