// Assignments that Go folds into later lines, drops or makes early, while it goes on describing the variable.
package main

var sink uint32

//go:noinline
func emit(n uint32) { sink = n }

//go:noinline
func folded(a, kept uint32) uint32 {
	emit(a)
	a += 14
	emit(kept)
	emit(kept + 1) // folded
	return a + 3 + kept
}

//go:noinline
func dropped(a, kept uint32) uint32 {
	emit(kept)
	emit(a)
	a = a*a + 1
	emit(kept) // dropped
	return kept
}

//go:noinline
func aliased(count, kept uint32) uint32 {
	a := uint32(0)
	for i := uint32(0); i < count; i++ {
		emit(a + kept) // aliased
		if i%2 == 1 {
			a = i
		}
	}
	return a
}

//go:noinline
func summed(count, kept uint32) uint32 {
	a := kept + 1
	for i := uint32(0); i < count; i++ {
		if a := i * 2; a > 100 {
			continue
		}
		a += i * kept
	}
	emit(kept) // summed
	return a + kept
}

func main() {
	println(folded(5, 9), dropped(5, 9), aliased(4, 9), summed(4, 9))
}
