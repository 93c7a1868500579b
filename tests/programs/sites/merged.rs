// rustc makes one function of `width` and `height`, and one of `left` and `right`. It prints the calls of the rest.
use std::ptr::read_volatile;

#[inline(never)]
fn width(n: u64) -> u64 {
    unsafe { read_volatile(&n) * 3 + 1 }
}

#[inline(never)]
fn height(n: u64) -> u64 {
    unsafe { read_volatile(&n) * 3 + 1 }
}

#[inline(never)]
fn depth(n: u64) -> u64 {
    unsafe { read_volatile(&n) * 5 + 1 }
}

use depth as deep;

// These two call `depth` under the names of other functions.
fn apply(span: fn(u64) -> u64, n: u64) -> u64 {
    span(n)
}

mod renamed {
    use super::depth as main;

    pub fn call(n: u64) -> u64 {
        main(n) + 1
    }
}

struct Span(u64, u64, u64);

impl Span {
    #[inline(never)]
    fn left(&self) -> u64 {
        unsafe { read_volatile(&self.0) * 7 }
    }

    #[inline(never)]
    fn right(&self) -> u64 {
        unsafe { read_volatile(&self.0) * 7 }
    }

    #[inline(never)]
    fn middle(&self) -> u64 {
        unsafe { read_volatile(&self.1) + self.2 }
    }
}

fn span(n: u64) -> Span {
    Span(n, n, n)
}

fn main() {
    let n = std::env::args().count() as u64;
    let by_pointer = depth;
    let sides = width(n) + height(n + 1) + span(n).middle() + depth(n) + deep(n + 1) + by_pointer(n + 2);
    let whole = span(sides + apply(depth, n + 3) + renamed::call(n + 4));
    let ends = whole.left() + whole.right();
    eprintln!("{}", ends);
    println!("depth 5\nmiddle 1");
}
