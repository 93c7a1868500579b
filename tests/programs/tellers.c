/* tellers ROUNDS: three threads that withdraw money, by two routes. Some withdrawals fail. */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>

#define OPAQUE __attribute__((noipa))

struct account {
	const char *owner;
	long balance;
};

static long rounds;

OPAQUE int withdraw(struct account *from, long amount, const char *reason)
{
	if (amount > from->balance)
		return -1;
	return 0;
}

OPAQUE int pay_rent(struct account *from, long amount)
{
	return withdraw(from, amount, "rent") + 1; /* the rent */
}

OPAQUE int shop(struct account *from, long amount)
{
	return withdraw(from, amount, "food") + 1;
}

static void *serve(void *owner)
{
	struct account account = { owner, 900 };

	pthread_setname_np(pthread_self(), owner);
	for (long i = 0; i < rounds; i++) {
		if (i % 4)
			shop(&account, i % 100);
		else
			pay_rent(&account, i);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	char *owners[] = { "north", "south", "west" };
	pthread_t threads[3];

	rounds = argc > 1 ? atol(argv[1]) : 0;
	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, serve, owners[i]);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
