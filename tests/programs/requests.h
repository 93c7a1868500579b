/* Requests with members of every kind, the same on each run. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { REQUEST_COUNT = 120 };

enum method { GET, PUT, DELETE = -7 };

struct request {
	int id, size, limit;
	unsigned int flags;
	signed char tiny;
	unsigned short port;
	long offset;
	unsigned long serial;
	int nice : 5;
	unsigned int level : 3;
	bool urgent;
	enum method method;
	float share;
	double cost;
	const char *path; /* NULL in some */
	char tag[8];
	struct request *parent; /* NULL in some */
};

static struct request requests[REQUEST_COUNT];

static uint64_t draw(void)
{
	static uint64_t state = 88172645463325252;

	state ^= state << 13;
	state ^= state >> 7;
	return state ^= state << 17;
}

/* Small numbers of either sign, with some extremes. */
static long draw_number(void)
{
	return draw() % 8 ? (long)(draw() % 41) - 20 : (long)draw();
}

static void make_requests(void)
{
	static const char *const paths[] = { "/even", "/odd", "/evening", "", "/a/b.c", "7 \"up\"", NULL };
	static const double reals[] = { 0.0, -0.0, 0.1, 0.5, -2.5, 1e-42, 7, INFINITY, NAN };
	static const enum method methods[] = { GET, PUT, DELETE };

	for (int i = 0; paths[i]; i++)
		(void)*(const volatile char *)paths[i]; /* before Linux 6.0 a probe cannot wait for an untouched page */
	for (int i = 0; i < REQUEST_COUNT; i++) {
		struct request *r = &requests[i];

		r->id = i;
		r->size = draw_number();
		r->limit = draw_number();
		r->flags = draw_number();
		r->tiny = draw_number();
		r->port = draw_number();
		r->offset = draw_number();
		r->serial = draw_number();
		r->nice = draw_number();
		r->level = draw_number();
		r->urgent = draw() % 2;
		r->method = methods[draw() % 3];
		r->share = reals[draw() % 9];
		r->cost = reals[draw() % 9];
		r->path = paths[draw() % 7];
		strcpy(r->tag, i % 3 ? "cold" : "hot");
		r->parent = i % 4 ? r - 1 : NULL;
	}
}
