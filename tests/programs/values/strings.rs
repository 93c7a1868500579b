// Rust's strings, references, tuples and enums.
pub struct Account {
    pub name: String,
    pub limit: Option<u32>,
    pub range: (i8, u64),
}

#[inline(never)]
fn open(memo: &str, owner: &String, account: &Account, codes: &[u16]) -> usize {
    let total = memo.len() + owner.len() + account.name.len() + codes.len(); // in open
    println!("{} {:?} {:?}", total, account.limit, account.range);
    total
}

fn main() {
    let all = "rentfood";
    for limit in [Some(5), None] {
        let account = Account { name: String::from("cash"), limit, range: (-1, 2) };
        open(&all[..4], &String::from("grace"), &account, &[10, 20]);
    }
}
