package main

//go:noinline
func divide(whole float64, parts int, least float32) (share float64, count int, rest float32) {
	return whole / float64(parts), parts + 1, least * 2
}

func main() {
	println(divide(9, 4, 0.75))
}
