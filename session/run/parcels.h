/*
 * Descriptors that are slow to close, kept in flight on a socket so that whoever has its far end can close them at
 * once.
 *
 * Detaching a BPF program waits for a grace period of some 100 ms. Threads can share one, but a dying process closes
 * its descriptors one by one. With these in flight, ours are never the last references.
 */
#pragma once

/* Keeps a reference of its own. If there is no room, the descriptor is merely slow to close. */
void lp_parcels_add(int sending_fd, int fd);

/* Drops every reference, each in a thread of its own, and waits for them. */
void lp_parcels_drop(int receiving_fd);
