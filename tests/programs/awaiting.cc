// Three coroutines overlap. Each is resumed twice, with a sleep before every resumption, and has a parent that then
// sleeps.
#include <coroutine>
#include <deque>
#include <unistd.h>

static std::deque<std::coroutine_handle<>> ready;
static volatile int sink;

struct Later {
	bool await_ready()
	{
		return false;
	}
	void await_suspend(std::coroutine_handle<> handle)
	{
		ready.push_back(handle);
	}
	void await_resume()
	{
	}
};

// It starts at once, and its state goes when it ends.
struct Eager {
	struct promise_type {
		Eager get_return_object()
		{
			return {};
		}
		std::suspend_never initial_suspend()
		{
			return {};
		}
		std::suspend_never final_suspend() noexcept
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
};

// It starts when it is awaited, and hands over to whoever did that.
struct Lazy {
	struct promise_type;
	using Handle = std::coroutine_handle<promise_type>;

	struct HandOver {
		bool await_ready() noexcept
		{
			return false;
		}
		std::coroutine_handle<> await_suspend(Handle own) noexcept
		{
			return own.promise().parent;
		}
		void await_resume() noexcept
		{
		}
	};

	struct promise_type {
		std::coroutine_handle<> parent;

		Lazy get_return_object()
		{
			return { Handle::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		HandOver final_suspend() noexcept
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

	Handle handle;

	bool await_ready()
	{
		return false;
	}
	Handle await_suspend(std::coroutine_handle<> parent)
	{
		return handle.promise().parent = parent, handle;
	}
	void await_resume()
	{
		handle.destroy();
	}
};

__attribute__((noinline)) Lazy fetch(int id)
{
	co_await Later{};
	co_await Later{};
	sink = id;
}

__attribute__((noinline)) Eager serve(int id)
{
	co_await fetch(id);
	usleep(id == 2 ? 200000 : 0);
}

int main()
{
	for (int id = 0; id < 3; id++)
		serve(id);
	for (; !ready.empty(); ready.pop_front()) {
		usleep(10000);
		ready.front().resume();
	}
}
