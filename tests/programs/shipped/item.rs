// One generic method, called once for u8 and twice for u32.
struct Item<T> {
    value: T,
}

impl<T: Copy> Item<T> {
    #[inline(never)]
    fn get(&self) -> T {
        self.value
    }
}

fn main() {
    let (small, large) = (Item { value: 1u8 }, Item { value: 2u32 });
    println!("{} {} {}", small.get(), large.get(), large.get());
}
