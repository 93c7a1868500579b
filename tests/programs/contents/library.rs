// Passes each kind of container to show(), and prints it as JSON by the library's own iterators.
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{CString, OsString};
use std::path::{Path, PathBuf};

trait Json {
    const IS_TEXT: bool = false;
    fn json(&self) -> String;
}

macro_rules! plain {
    ($is_text:expr, $($t:ty),*) => { $(impl Json for $t {
        const IS_TEXT: bool = $is_text;
        fn json(&self) -> String { format!("{:?}", self) }
    })* };
}
plain!(false, u8, i16, i32, u64, f64);
plain!(true, String, &str, PathBuf, &Path, OsString, CString, Cow<'_, str>);

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",")
}

macro_rules! sequences {
    ($($t:ident),*) => { $(impl<T: Json> Json for $t<T> {
        fn json(&self) -> String { format!("[{}]", joined(self.iter().map(Json::json))) }
    })* };
}
sequences!(Vec, VecDeque, HashSet, BTreeSet, BinaryHeap, LinkedList);

macro_rules! maps {
    ($($t:ident),*) => { $(impl<K: Json, V: Json> Json for $t<K, V> {
        fn json(&self) -> String {
            if K::IS_TEXT {
                format!("{{{}}}", joined(self.iter().map(|(k, v)| format!("{}:{}", k.json(), v.json()))))
            } else {
                format!("[{}]", joined(self.iter().map(|(k, v)| format!("[{},{}]", k.json(), v.json()))))
            }
        }
    })* };
}
maps!(HashMap, BTreeMap);

enum Value {
    Number(i32),
    List(Vec<Value>),
    Table(BTreeMap<String, Value>),
}

impl Json for Value {
    fn json(&self) -> String {
        let (variant, held) = match self {
            Value::Number(n) => ("Number", n.json()),
            Value::List(list) => ("List", list.json()),
            Value::Table(table) => ("Table", table.json()),
        };
        format!("{{\"{variant}\":{{\"__0\":{held}}}}}")
    }
}

trait Shape {
    fn area(&self) -> i32;
}
struct Square {
    side: i32,
}
struct Plot {
    width: i32,
    depth: i32,
}
impl Shape for Square {
    fn area(&self) -> i32 {
        self.side * self.side
    }
}
impl Shape for Plot {
    fn area(&self) -> i32 {
        self.width * self.depth
    }
}

// Debian's Rust has no std::hint::black_box yet.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn show<T>(value: &T) {
    black_box(value);
}

fn check<T: Json>(value: T) {
    show(&value);
    println!("{}", value.json());
}

#[inline(never)]
fn measure(shape: &dyn Shape, all: &Vec<Box<dyn Shape>>) -> i32 {
    black_box(shape).area() + black_box(all)[0].area()
}

struct Stock {
    hashed: HashMap<String, i32>,
    ordered: BTreeMap<i32, u64>,
    ring: VecDeque<i32>,
    bytes: Vec<u8>,
    note: Cow<'static, str>,
}

#[inline(never)]
fn ask(stock: &Stock, number: i32, word: &str) {
    black_box((&stock.hashed, &stock.ordered, &stock.ring, &stock.bytes, &stock.note, number, word));
}

fn main() {
    for count in [0, 1, 12, 200] {
        let numbers = || (0..count).map(|i: i32| i * 37 % 211 - 100);

        check(numbers().collect::<Vec<_>>());
        check(numbers().collect::<HashSet<_>>());
        check(numbers().collect::<BTreeSet<_>>());
        check(numbers().collect::<LinkedList<_>>());
        check(numbers().map(|n| (n as i16, (n * n) as u64)).collect::<HashMap<_, _>>());
        check(numbers().map(|n| (n as u8, f64::from(n) / 4.0)).collect::<BTreeMap<_, _>>());
    }

    let mut ring: VecDeque<i32> = (0..8).collect();
    let mut thinned: HashMap<i32, i32> = (0..3000).map(|n| (n, -n)).collect();
    let mut pruned: BTreeSet<i32> = (0..3000).collect();

    ring.drain(..5);
    ring.extend(8..12);
    thinned.retain(|key, _| key % 500 == 0);
    pruned.retain(|key| key % 20 == 0);
    show(&ring);
    println!("{}", ring.json());
    check(thinned);
    check(pruned);
    check(BinaryHeap::from([1, 5, 3]));
    check(HashMap::from([("odd".to_string(), vec![1, 3]), ("none".to_string(), vec![])]));
    check(vec![PathBuf::from("/etc/hosts")]);
    check(Path::new("notes.txt"));
    check(OsString::from("os"));
    check(CString::new("c").unwrap());
    check(vec![Cow::Borrowed("lent"), Cow::Owned("kept".to_string())]);
    check(Value::Table(BTreeMap::from([("a".to_string(), Value::List(vec![Value::Number(1), Value::List(vec![])]))])));

    let all: Vec<Box<dyn Shape>> = vec![Box::new(Plot { width: 2, depth: 5 }), Box::new(Square { side: 4 })];
    let stock = Stock {
        hashed: HashMap::from([("nuts".to_string(), 75), ("bolts".to_string(), 40)]),
        ordered: (0..300).map(|n| (n * 2 - 100, n as u64)).collect(),
        ring,
        bytes: b"GET /".to_vec(),
        note: Cow::Borrowed("fragile"),
    };

    measure(&Square { side: 3 }, &all);
    measure(all[0].as_ref(), &all);
    ask(&stock, 400, "nuts");
    ask(&stock, 3, "nut");
}
