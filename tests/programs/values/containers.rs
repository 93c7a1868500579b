// Rust's sequences, counted pointers and variants, and a result in memory.
use std::rc::Rc;
use std::sync::Arc;

pub struct Point {
    pub x: i32,
}

#[inline(never)]
fn inspect(numbers: &Vec<i64>, words: &[String], one: Rc<Point>, two: Arc<Point>, best: Option<&Point>) -> String {
    format!("{} {} {} {}", numbers.len() + words.len(), one.x, two.x, best.is_some()) // in inspect
}

fn main() {
    for best in [Some(&Point { x: 3 }), None] {
        inspect(&vec![-1, 2, 3], &["a".to_string()], Rc::new(Point { x: 1 }), Arc::new(Point { x: 2 }), best);
    }
}
