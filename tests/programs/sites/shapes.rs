// An async fn that waits once, a closure in a statement, and a match whose arms become a table.
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

struct Nobody;
impl Wake for Nobody {
    fn wake(self: Arc<Self>) {}
}

struct Pause(bool);
impl Future for Pause {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

async fn weigh(
    grams: u32,
) -> u32 {
    Pause(false).await;
    let total = grams + 7; // weighed
    total
}

#[inline(never)]
fn set(levels: &mut [u32], at: usize, codes: &[u8]) {
    for code in codes {
        match code & 3 {
            0 => levels[at] = 30,
            1 => levels[at] = 7, // arm
            2 => levels[at] = 12,
            _ => levels[at] = 99,
        }
    }
}

fn main() {
    let one = std::env::args().count();
    let waker = Waker::from(Arc::new(Nobody));
    for grams in [100, 200] {
        let mut job = Box::pin(weigh(grams));
        while job.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {}
    }
    let found = [5, 6, 7, 8].iter().position(|&n| n == 7 + one); // searched
    let mut levels = vec![0; one + 1];
    set(&mut levels, one, &vec![1; 2 + one]);
    println!("{:?} {:?}", found, levels);
}
