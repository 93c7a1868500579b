// Rust paths: a function in a module, a method, a trait's method and a generic function.
mod ledger {
    pub struct Book(pub i64);
    pub trait Audit {
        fn check(&self, n: i64) -> i64;
    }
    impl Book {
        pub fn post(&self, n: i64) -> i64 {
            let fee = n / 10;
            self.0 + n + fee // sum
        }
    }
    impl Audit for Book {
        fn check(&self, n: i64) -> i64 {
            self.0 - n
        }
    }
    pub fn keep<T>(n: T) -> T {
        n
    }
}

fn main() {
    use ledger::Audit;
    let book = ledger::Book(1);
    println!("{}", book.post(20) + book.check(3) + ledger::keep(4i64) + ledger::keep(5i32) as i64);
}
