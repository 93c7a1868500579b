// Containers whose words are overwritten one at a time, and containers that another thread keeps changing.
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <forward_list>
#include <list>
#include <map>
#include <thread>
#include <unistd.h>
#include <unordered_map>
#include <vector>

using namespace std;

// Everything lies in one pool, so that every link can be found, and a node that was freed stays as it was.
alignas(16) static uintptr_t pool[1 << 22];
static atomic<size_t> used;

void *operator new(size_t size)
{
	return &pool[used.fetch_add((size + 15) / 16 * 2)];
}
void operator delete(void *) noexcept
{
}
void operator delete(void *, size_t) noexcept
{
}

enum { COUNT = 7, FIRST = 1000 };

struct Linked {
	list<long> ring;
	forward_list<long> chain;
	map<long, long> tree;
	unordered_map<long, long> table;

	void add(long n)
	{
		ring.push_back(n);
		chain.push_front(n);
		tree.emplace(n, -n);
		table.emplace(n, -n);
	}
	void remove(long n)
	{
		ring.remove(n);
		chain.remove(n);
		tree.erase(n);
		table.erase(n);
	}
};

#define PROBED(name, type)                                     \
	__attribute__((noinline)) void name(const type &value) \
	{                                                      \
		asm volatile("" : : "r"(&value) : "memory");   \
	}
PROBED(damaged, Linked)
PROBED(changing, Linked)
PROBED(reversed, vector<int>)

static bool is_link(uintptr_t word)
{
	return word >= (uintptr_t)pool && word < (uintptr_t)&pool[used];
}

// Each link in turn becomes null, wild, and every other link that there is in its own kind of container.
static void damage()
{
	Linked *linked = new Linked;
	size_t starts[5];

	for (int kind = 0; kind < 4; kind++) {
		starts[kind] = used;
		for (long n = FIRST; n < FIRST + COUNT; n++) {
			if (kind == 0)
				linked->ring.push_back(n);
			else if (kind == 1)
				linked->chain.push_front(n);
			else if (kind == 2)
				linked->tree.emplace(n, -n);
			else
				linked->table.emplace(n, -n);
		}
	}
	starts[4] = used;
	damaged(*linked);
	for (int kind = 0; kind < 4; kind++) {
		for (size_t i = starts[kind]; i < starts[kind + 1]; i++) {
			uintptr_t saved = pool[i];

			for (size_t other = starts[kind]; is_link(saved) && other < starts[kind + 1]; other++) {
				pool[i] = other == i ? 0 : other == i + 1 ? 24 : pool[other];
				if (pool[i] == 0 || pool[i] == 24 || pool[i] >= (uintptr_t)&pool[starts[kind]])
					if (pool[i] < (uintptr_t)&pool[used])
						damaged(*linked);
				pool[i] = saved;
			}
		}
	}

	vector<int> *numbers = new vector<int>{ 1, 2, 3 };

	swap(((uintptr_t *)numbers)[0], ((uintptr_t *)numbers)[1]);
	reversed(*numbers);
}

static void change()
{
	static Linked linked;
	atomic<bool> is_done{ false };

	for (long n = FIRST; n < FIRST + COUNT; n++)
		linked.add(n);

	thread writer([&] {
		for (long n = FIRST; !is_done && n < 100000; n++) {
			linked.add(n + COUNT);
			linked.remove(n);
		}
	});

	for (int i = 0; i < 500; i++)
		changing(linked);
	is_done = true;
	writer.join();
}

int main()
{
	damage();
	change();
	_exit(0);
}
