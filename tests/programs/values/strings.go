// Go's strings and slices, and a recursion deep enough to move the stack.
package main

var total = 8

//go:noinline
func split(word string, sizes []int32) (string, int) {
	return word[:2], len(sizes) + total
}

//go:noinline
func dive(depth int) int {
	var pad [256]int
	pad[depth] = depth
	if depth == 0 {
		return 0
	}
	return dive(depth-1) + pad[depth]
}

func main() {
	head, size := split("gopher and more"[:6], []int32{4, 5, 6})
	total++
	println(head, size, dive(20))
}
