// Three futures of each function overlap. Each is polled three times, with a sleep before every poll.
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

struct Later(bool);

impl Future for Later {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        if std::mem::replace(&mut self.0, true) { Poll::Ready(()) } else { Poll::Pending }
    }
}

async fn fetch(id: u32) -> u32 {
    Later(false).await;
    Later(false).await;
    id * 2
}

// Its result is returned in memory.
async fn serve(id: u32) -> String {
    Later(false).await;
    Later(false).await;
    id.to_string()
}

fn waker() -> RawWaker {
    static TABLE: RawWakerVTable = RawWakerVTable::new(|_| waker(), |_| (), |_| (), |_| ());
    RawWaker::new(std::ptr::null(), &TABLE)
}

fn drive<T: std::fmt::Display>(mut futures: Vec<Pin<Box<dyn Future<Output = T>>>>) {
    let waker = unsafe { Waker::from_raw(waker()) };
    for _ in 0..3 {
        for future in &mut futures {
            std::thread::sleep(std::time::Duration::from_millis(10));
            if let Poll::Ready(result) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                println!("{}", result);
            }
        }
    }
}

fn main() {
    drive((0..3).map(|id| Box::pin(fetch(id)) as _).collect());
    drive((0..3).map(|id| Box::pin(serve(id)) as _).collect());
}
