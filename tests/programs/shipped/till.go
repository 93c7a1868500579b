// Methods, a generic type and an inlined call, whose runs can be counted from main.
package main

type Till struct{ sum int }

type Reader interface{ Read() int }

type Stack[T any] struct{ items []T }

//go:noinline
func (s *Stack[T]) Push(item T) { s.items = append(s.items, item) }

//go:noinline
func (t Till) Read() int { return t.sum }

//go:noinline
func (t *Till) ring(cents int) {
	t.sum += cents
}

func (t *Till) sell(cents int) {
	t.ring(cents + 1) // in sell
}

//go:noinline
func serve(t *Till, cents int) {
	if cents > 10 {
		t.sell(cents) // dear
	}
}

var reader Reader

func main() {
	till := &Till{}
	for _, cents := range []int{5, 20, 30} {
		serve(till, cents)
	}
	new(Stack[int]).Push(1)
	new(Stack[string]).Push("a")
	new(Stack[string]).Push("b")
	reader = till
	println(reader.Read())
}
