// A coroutine that is called once and resumed five times.
#include <coroutine>

struct Counter {
	struct promise_type {
		Counter get_return_object()
		{
			return { std::coroutine_handle<promise_type>::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		std::suspend_always yield_value(int)
		{
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
		}
	};
	std::coroutine_handle<promise_type> handle;
};

static volatile int sink;

__attribute__((noinline)) Counter count_from(int first)
{
	for (int n = first; n < first + 4; n++) {
		sink = n;   /* stored */
		co_yield n; /* yielded */
	}
}

int main(int argc, char **)
{
	Counter counter = count_from(10 * argc);

	while (!counter.handle.done())
		counter.handle.resume();
	counter.handle.destroy();
}
