/*
 * kprobe_profile has a line "NAME HITS SKIPS" for each site, and uprobe_profile "FILE NAME HITS". Both leave out the
 * group. The definitions have that, and list the sites in the same order.
 */
#include "internal/tracefs/events.h"

enum { ATTEMPTS = 3 };

/* False if the two lines are not about one site. */
static bool add_site(struct lp_map *counts, enum lp_probe_kind kind, char *definition, char *profile)
{
	char *full_name = strchr(definition, ':'), *name = strtok_r(profile, " ", &profile);

	if (kind == LP_UPROBE && name)
		name = strtok_r(NULL, " ", &profile);
	full_name = full_name ? strtok_r(full_name + 1, " ", &definition) : NULL;
	if (!full_name || !name || !strchr(full_name, '/') || strcmp(strchr(full_name, '/') + 1, name) != 0)
		return false;
	struct lp_probe_counts *event = lp_map_insert(counts, full_name, strlen(full_name), NULL);

	event->traps += strtoull(profile, &profile, 10);
	event->skips += strtoull(profile, NULL, 10);
	return true;
}

/* False too if somebody changed the probes between the two reads. */
static bool read_once(struct lp_tracefs *tracefs, enum lp_probe_kind kind, struct lp_map *counts)
{
	LP_SCOPED(lp_text) definitions = { 0 }, profiles = { 0 };
	LP_SCOPED(lp_error) *err =
		lp_tracefs_read(tracefs, kind == LP_KPROBE ? "kprobe_events" : "uprobe_events", &definitions)
			?: lp_tracefs_read(tracefs, kind == LP_KPROBE ? "kprobe_profile" : "uprobe_profile", &profiles);

	if (err)
		return false;
	lp_text_char(&definitions, '\0');
	lp_text_char(&profiles, '\0');
	for (char *definitions_left = definitions.data, *profiles_left = profiles.data;;) {
		char *definition = strtok_r(definitions_left, "\n", &definitions_left);
		char *profile = strtok_r(profiles_left, "\n", &profiles_left);

		if (!definition || !profile)
			return definition == profile;
		if (!add_site(counts, kind, definition, profile))
			return false;
	}
}

bool lp_probe_profile_read(struct lp_tracefs *tracefs, enum lp_probe_kind kind, struct lp_map *profile)
{
	*profile = LP_MAP_OF(struct lp_probe_counts);
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		lp_map_release(profile);
		if (read_once(tracefs, kind, profile))
			return true;
	}
	return false;
}

struct lp_probe_counts lp_probe_profile_of(const struct lp_map *profile, struct lp_event_name event)
{
	LP_SCOPED_FREE char *key = lp_format("%s/%s", event.group, event.name);
	const struct lp_probe_counts *counts = lp_map_find(profile, key, strlen(key));

	return counts ? *counts : (struct lp_probe_counts){ 0 };
}
