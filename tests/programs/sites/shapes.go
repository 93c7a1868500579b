// A method that is inlined into its pointer wrapper, a function without a prologue, and a slice that grows.
package main

type sized interface{ size(unit int) int }

type box struct{ side int }

var asked int

func (b box) size(unit int) int {
	asked += unit // asked
	return b.side * unit
}

//go:noinline
func ask(s sized, unit int) int { return s.size(unit) }

//go:noinline
func bump() {
	asked++ // bumped
	asked *= 3
}

//go:noinline
func grow(all []int, n int) []int {
	return append(all, n) // appended
}

func main() {
	var all []int
	for n := 1; n <= 5; n++ {
		all = grow(all, ask(&box{n}, n))
	}
	bump()
	println(len(all), asked)
}
