// Results that rustc returns in registers.

// Debian 12's Rust has no std::hint::black_box.
fn black_box<T>(value: T) -> T {
    let value = std::mem::ManuallyDrop::new(value);
    unsafe { std::ptr::read_volatile(&*value) }
}

pub struct Range { pub from: u16, pub to: u32 }
pub struct Point { pub x: f32, pub y: f32 }
pub struct Colour { pub red: u8, pub green: u8, pub blue: u8 }
#[repr(C)]
pub struct Packed { pub low: u32, pub high: u32 }

#[inline(never)]
fn byte(n: u32) -> Option<u8> { if n < 256 { Some(n as u8 + 1) } else { None } }
#[inline(never)]
fn ratio(n: u32) -> Option<f64> { if n < 256 { Some(n as f64 / 8.0) } else { None } }
#[inline(never)]
fn range(n: u32) -> Range { Range { from: n as u16 - 1, to: n * 1000 } }
#[inline(never)]
fn point(n: u32) -> Point { Point { x: n as f32 / 2.0, y: n as f32 + 0.25 } }
#[inline(never)]
fn colour(n: u32) -> Colour { Colour { red: n as u8, green: (n / 2) as u8, blue: (n / 4) as u8 } }
#[inline(never)]
fn checked(n: u32) -> (i64, bool) { (-(n as i64), n > 255) }
#[inline(never)]
fn wide(n: u32) -> u128 { (n as u128) << 80 | n as u128 }
#[inline(never)]
extern "C" fn packed(n: u32) -> Packed { Packed { low: n + 1, high: n + 2 } }

fn main() {
    for n in [20, 300] {
        let n = black_box(n);
        black_box((byte(n), ratio(n), range(n), point(n), colour(n), checked(n), wide(n), packed(n)));
    }
}
