/* An address space as a treap that copies a shared node before changing it, so a fork or a new version costs little. */
#include "space.h"

#include "internal/base/map.h"

struct lp_piece {
	struct lp_mapping mapping;
	uint64_t since;
	struct lp_piece *below, *above;
	struct lp_piece *covered; /* the tree of those that were there before it */
	uint32_t references, priority, layers;
};

struct lp_piece *lp_pieces_share(struct lp_piece *pieces)
{
	if (pieces)
		pieces->references++;
	return pieces;
}

void lp_pieces_drop(struct lp_piece *pieces)
{
	if (!pieces || --pieces->references)
		return;
	lp_pieces_drop(pieces->below);
	lp_pieces_drop(pieces->above);
	lp_pieces_drop(pieces->covered);
	free(pieces);
}

static struct lp_piece *new_piece(const struct lp_mapping *mapping, uint64_t since, struct lp_piece *covered,
				  unsigned int layers)
{
	struct lp_piece *piece = LP_NEW(struct lp_piece);

	/* Where the node lies is something that a capture cannot choose, so it cannot make the tree deep. */
	uint64_t seed[] = { (uintptr_t)piece, mapping->runtime_start };

	*piece = (struct lp_piece){ *mapping,	      since,	       .covered = covered,
				    .layers = layers, .references = 1, .priority = lp_hash(seed, sizeof(seed)) };
	return piece;
}

/* Trades a reference for a node that may be changed. */
static struct lp_piece *own(struct lp_piece *piece)
{
	if (piece->references == 1)
		return piece;
	struct lp_piece *copy = LP_NEW(struct lp_piece);

	*copy = *piece;
	copy->references = 1;
	lp_pieces_share(copy->below);
	lp_pieces_share(copy->above);
	lp_pieces_share(copy->covered);
	piece->references--;
	return copy;
}

/* Into the pieces that start below an address, and the others. */
static void split(struct lp_piece *tree, uint64_t runtime_address, struct lp_piece **below, struct lp_piece **above)
{
	while (tree) {
		struct lp_piece *piece = own(tree);

		if (piece->mapping.runtime_start < runtime_address) {
			*below = piece;
			below = &piece->above;
			tree = piece->above;
		} else {
			*above = piece;
			above = &piece->below;
			tree = piece->below;
		}
	}
	*below = *above = NULL;
}

static struct lp_piece *join(struct lp_piece *below, struct lp_piece *above)
{
	if (!below || !above)
		return below ?: above;
	if (below->priority > above->priority) {
		below = own(below);
		below->above = join(below->above, above);
		return below;
	}
	above = own(above);
	above->below = join(below, above->below);
	return above;
}

/* Any piece with a byte between the two addresses, both included. */
static const struct lp_piece *find(const struct lp_piece *piece, uint64_t first, uint64_t last)
{
	while (piece && (last < piece->mapping.runtime_start || first >= piece->mapping.runtime_end))
		piece = last < piece->mapping.runtime_start ? piece->below : piece->above;
	return piece;
}

unsigned int lp_pieces_layers(const struct lp_piece *pieces, uint64_t runtime_start, uint64_t runtime_end)
{
	const struct lp_piece *piece = find(pieces, runtime_start, runtime_end - 1);

	if (!piece)
		return 0;
	unsigned int below = lp_pieces_layers(piece->below, runtime_start, runtime_end);
	unsigned int above = lp_pieces_layers(piece->above, runtime_start, runtime_end);

	return LP_MAX(piece->layers, LP_MAX(below, above));
}

/* The part of a piece within a range, as a new piece; NULL if there is none. */
static struct lp_piece *part_of(const struct lp_piece *piece, uint64_t runtime_start, uint64_t runtime_end)
{
	if (!piece)
		return NULL;
	struct lp_mapping part = piece->mapping;

	part.runtime_start = LP_MAX(part.runtime_start, runtime_start);
	part.runtime_end = LP_MIN(part.runtime_end, runtime_end);
	part.offset += part.runtime_start - piece->mapping.runtime_start;
	return part.runtime_start < part.runtime_end
		       ? new_piece(&part, piece->since, lp_pieces_share(piece->covered), piece->layers)
		       : NULL;
}

struct lp_piece *lp_pieces_map(struct lp_piece *pieces, const struct lp_mapping *mapping, uint64_t since,
			       enum lp_covered fate)
{
	uint64_t start = mapping->runtime_start, end = mapping->runtime_end;
	struct lp_piece *head = part_of(find(pieces, start, start), 0, start);
	struct lp_piece *tail = part_of(find(pieces, end - 1, end - 1), end, UINT64_MAX);
	struct lp_piece *below, *rest, *covered, *above;

	split(pieces, head ? head->mapping.runtime_start : start, &below, &rest);
	split(rest, end, &covered, &above);
	if (fate == LP_COVERED_FORGET)
		lp_pieces_drop(LP_TAKE(covered));
	struct lp_piece *piece = mapping->dso || covered
					 ? new_piece(mapping, since, covered, 1 + lp_pieces_layers(covered, start, end))
					 : NULL;

	return join(join(below, join(head, piece)), join(tail, above));
}

const struct lp_mapping *lp_space_find(const struct lp_space *space, uint64_t runtime_address)
{
	const struct lp_piece *piece = find(space->pieces, runtime_address, runtime_address);

	while (piece && piece->since > space->time)
		piece = find(piece->covered, runtime_address, runtime_address);
	return piece && piece->mapping.dso ? &piece->mapping : NULL;
}
