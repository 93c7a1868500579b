/* Runs a script with the Duktape interpreter: real code for measuring hit counts. */
#define _GNU_SOURCE
#include <sys/mman.h>
#include <sys/time.h>

/* The random numbers of sort() start from the time. */
#define gettimeofday(now, zone) (memset(now, 0, sizeof(*(now))), 0)
#include "duktape.c"

static const char script[] =
	"function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
	"var words = 'the quick brown fox jumps over the lazy dog'.split(' '), seen = {}, out = [];\n"
	"for (var i = 0; i < 60; i++) { var w = words[i % words.length]; seen[w] = (seen[w] || 0) + i * 1.5; }\n"
	"for (var key in seen) out.push(key.toUpperCase() + ':' + seen[key].toFixed(2));\n"
	"out.sort().reverse(); out.splice(2, 1, 'x', 'y'); out = out.concat(out.slice(1, 4));\n"
	"var text = JSON.stringify({ list: out, nested: { a: [1, 2.5e10, null, true], s: 'q\\u00e9\\n' } }, null, 2);\n"
	"var back = JSON.parse(text), total = 0;\n"
	"text.replace(/([A-Z]+):(\\d+)\\.?/g, function (all, name, n) { total += name.length * n; return all; });\n"
	"try { null.x; } catch (e) { total += e.stack.length > 0; } finally { total++; }\n"
	"switch (typeof back) { case 'object': total += fib(12); break; default: total = 0; }\n"
	"var bytes = new Uint8Array(32); for (i = 0; i < 32; i++) bytes[i] = i * i >>> 1 ^ 5;\n"
	"total += Duktape.enc('base64', bytes).length + encodeURIComponent(text).length + parseInt('7f', 16);\n"
	"function Point(x) { this.x = x; } Object.defineProperty(Point.prototype, 'y', { get: function () { return 2; } });\n"
	"total += [3, 1, 2].map(function (x) { return new Point(x); }).reduce(function (s, p) { return s + p.x * p.y; }, 0);\n"
	"total += new Date(86400000 * 365).toISOString().indexOf('T') + Math.max(1, Math.floor(7.5)); Duktape.gc();\n"
	"total;";

/* Hashes depend on the heap's address, so every build must get the same one. */
static char *heap = (char *)0x20000000;

static void *allocate(void *context, duk_size_t size)
{
	char *block = heap + 16;

	heap = block + (size + 15) / 16 * 16;
	((duk_size_t *)block)[-1] = size;
	return block;
}

static void *reallocate(void *context, void *old, duk_size_t size)
{
	duk_size_t old_size = old ? ((duk_size_t *)old)[-1] : 0;

	return memcpy(allocate(context, size), old ? old : heap, size < old_size ? size : old_size);
}

static void release(void *context, void *block)
{
}

int main(void)
{
	if (mmap(heap, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return 1;

	duk_context *context = duk_create_heap(allocate, reallocate, release, NULL, NULL);
	int failed = duk_peval_string(context, script);

	printf("%s\n", duk_safe_to_string(context, -1));
	duk_destroy_heap(context);
	return failed;
}
