// An async method whose `self` is not needed after it waits, polled from two depths of the stack.
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

struct Idle;

impl Wake for Idle {
    fn wake(self: Arc<Self>) {}
}

struct Pause(bool);

impl Future for Pause {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

struct Shop {
    stock: u64,
}

impl Shop {
    async fn take(&self, count: u64) -> u64 {
        let left = self.stock - count; // before the wait
        Pause(false).await;
        let twice = left * 2;
        twice + count // after the wait
    }
}

fn poll_deeper(job: Pin<&mut impl Future<Output = u64>>, context: &mut Context<'_>) {
    let filler = [7u8; 512];
    println!("{:?} {}", job.poll(context), filler.len());
}

fn main() {
    let waker = Waker::from(Arc::new(Idle));
    let shop = Shop { stock: 50 };
    let mut job = Box::pin(shop.take(3));
    assert!(job.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
    poll_deeper(job.as_mut(), &mut Context::from_waker(&waker));
}
