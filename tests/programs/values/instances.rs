// With -O, rustc merges the instances of `show` and `sum` whose types have one size, and not those of `largest`.
use std::ops::Add;

struct Span {
    from: i32,
    to: i32,
}

fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn show<T>(value: &T, round: usize) {
    black_box((value, round));
}

#[inline(never)]
fn sum<T: Add<Output = T>>(a: T, b: T) -> T {
    a + b
}

#[inline(never)]
fn largest<T: PartialOrd + Copy>(items: &[T]) -> T {
    items.iter().fold(items[0], |best, &item| if item > best { item } else { best })
}

#[inline(never)]
fn keep<T>(only: &T) {
    black_box((only, only));
}

#[inline(never)]
fn compare() {
    let (low, high) = (black_box([-3, -1]), black_box([-7, 4]));
    let reals = black_box([0.5, -2.0]);

    println!("{} {} {}", largest(black_box(&low[..])), largest(black_box(&high[..])), largest(black_box(&reals[..])));
}

fn main() {
    let (span, pair) = (Span { from: black_box(-1), to: 2 }, black_box([1.5f32, 2.5]));
    let (debt, wealth) = (black_box(-5i32), black_box(4_000_000_000u32));

    show(&span, black_box(1));
    show(&pair, black_box(2));
    keep(&span);
    println!("{} {} {}", sum(debt, black_box(1)), sum(wealth, black_box(2)), span.from + span.to);
    compare();
}
