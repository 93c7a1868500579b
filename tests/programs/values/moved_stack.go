// A function whose stack is moved while a parameter points into it.
package main

//go:noinline
func burrow(depth int) int {
	var room [512]int
	room[depth%512] = depth
	if depth == 0 {
		return 0
	}
	return burrow(depth-1) + room[depth%512]
}

//go:noinline
func total(depth int, out *int) {
	*out = burrow(depth)
}

func main() {
	for _, depth := range []int{1, 100} {
		sum := -1
		total(depth, &sum)
	}
}
