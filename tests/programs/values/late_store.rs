// Optimised, `post` stores the second half of `pair` after what LLVM marks as the end of its prologue.
struct Entry {
    id: u32,
    amount: i64,
    name: String,
    limit: Option<u16>,
    codes: Vec<i32>,
}

#[inline(never)]
fn post(entry: &Entry, memo: &str, n: i8, pair: (u8, u64)) -> i64 {
    let fee = entry.amount / 10 + n as i64;
    println!("{} {} {} {:?} {:?} {:?} {}", entry.id, memo, entry.name, entry.limit, entry.codes, pair, fee);
    fee
}

fn main() {
    let one = std::env::args().count();
    let entry = Entry { id: one as u32, amount: 500 * one as i64, name: "ada".to_string(), limit: Some(9), codes: vec![1] };
    for i in 0..2 * one {
        println!("{}", post(&entry, &"rent"[..1 + i], i as i8, (i as u8, 77 * one as u64)));
    }
}
