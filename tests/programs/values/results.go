// Results that DWARF lists twice or by address, and structs whose padding and unused members have no piece.
package main

type route struct {
	secure bool
	host   string
	port   uint16
	hops   int64
}

type span struct{ from, to, step int }

var calls int
var kept *int

//go:noinline
func count() { calls++ }

//go:noinline
func deferred(n int) (int, string) {
	defer count()
	return n + 1, "done"
}

//go:noinline
func named(n int) (zeta int, _ bool, alpha int) {
	defer func() { alpha++ }()
	kept = &zeta
	return n * 2, true, n
}

//go:noinline
func cost(r route) int64 {
	if r.secure {
		return r.hops*2 + int64(len(r.host))
	}
	return r.hops + int64(r.port)
}

//go:noinline
func walk(n int) int {
	s := span{n, n * 3, 7}
	for i := 0; i < n; i++ {
		count() // walking
		s.to += calls
	}
	return s.to
}

func main() {
	println(deferred(4))
	println(named(5))
	println(cost(route{true, "north", 443, 9}), walk(1))
}
