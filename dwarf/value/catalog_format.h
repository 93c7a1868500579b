/*
 * An encoded catalog is a version, then entries of a tag, a size and a body; every number is a ULEB. An entry refers
 * to earlier ones by their rank among those of the same tag, from 1, with 0 for none. Equal entries are written once.
 *
 * A reader skips tags that it does not know and ignores the end of a body, so a later release can add both without
 * changing the version. Documentation/internals/formats.md lists the bodies.
 */
#pragma once

enum { LP_CATALOG_VERSION = 1 };

enum lp_catalog_tag {
	LP_TAG_STRING,
	LP_TAG_TERM,
	LP_TAG_ENUMERATORS,
	LP_TAG_RECIPE,
	LP_TAG_PROBE,
	LP_TAG_EVENT,
	LP_TAG_COUNT
};

enum {
	LP_RECIPE_SIGNED = 1,
	LP_RECIPE_HEX = 2,
	LP_RECIPE_CUT = 4,
	LP_RECIPE_FUNCTION = 8,
	LP_RECIPE_WALKED = 16,
	LP_RECIPE_MAP = 32,
	LP_RECIPE_BYTES = 64,
	LP_RECIPE_TERMINATED = 128,
	LP_RECIPE_RETURN_ADDRESS = 256,
};
enum { LP_PROBE_NEEDS_PAIRING = 1, LP_PROBE_HAS_CONDITION = 2, LP_PROBE_TELLS_CALLS = 4 };
enum {
	LP_SITE_PAIRS_ACROSS_THREADS = 1,
	LP_SITE_GUARD_ROLE = 2 /* times the role */,
	LP_SITE_TAIL_CHAIN = 32 /* likewise */
};
