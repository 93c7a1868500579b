// A calculator that compiles to a stack machine, and a few classic algorithms.
use std::collections::{BTreeMap, VecDeque};

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Number(i64),
    Name(u8),
    Sign(u8),
}

#[derive(Clone, Copy)]
enum Step {
    Push(i64),
    Load(u8),
    Negate,
    Apply(u8),
}

fn split(text: &[u8]) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut at = 0;
    while at < text.len() {
        let byte = text[at];
        at += 1;
        if byte == b' ' {
            continue;
        }
        if byte.is_ascii_digit() {
            let mut number = (byte - b'0') as i64;
            while at < text.len() && text[at].is_ascii_digit() {
                number = number * 10 + (text[at] - b'0') as i64;
                at += 1;
            }
            tokens.push(Token::Number(number));
        } else if byte.is_ascii_lowercase() {
            tokens.push(Token::Name(byte));
        } else {
            tokens.push(Token::Sign(byte));
        }
    }
    tokens
}

struct Compiler {
    tokens: Vec<Token>,
    at: usize,
    steps: Vec<Step>,
}

impl Compiler {
    fn operand(&mut self) -> Option<()> {
        let token = *self.tokens.get(self.at)?;
        self.at += 1;
        match token {
            Token::Number(number) => {
                self.steps.push(Step::Push(number));
            }
            Token::Name(name) => {
                self.steps.push(Step::Load(name));
            }
            Token::Sign(b'-') => {
                self.operand()?;
                self.steps.push(Step::Negate);
            }
            Token::Sign(b'(') => {
                self.expression(0)?;
                self.at += 1;
            }
            Token::Sign(_) => {
                return None;
            }
        }
        Some(())
    }

    fn expression(&mut self, floor: u8) -> Option<()> {
        self.operand()?;
        while let Some(&Token::Sign(sign)) = self.tokens.get(self.at) {
            let strength = b")+-*/".iter().position(|&other| other == sign)? as u8;
            if (strength + 1) / 2 <= floor {
                break;
            }
            self.at += 1;
            self.expression((strength + 1) / 2)?;
            self.steps.push(Step::Apply(sign));
        }
        Some(())
    }
}

fn execute(steps: &[Step], names: &BTreeMap<u8, i64>) -> Option<i64> {
    let mut stack = Vec::new();
    for step in steps {
        match *step {
            Step::Push(number) => {
                stack.push(number);
            }
            Step::Load(name) => {
                let value = *names.get(&name)?;
                stack.push(value);
            }
            Step::Negate => {
                let top = stack.last_mut()?;
                *top = -*top;
            }
            Step::Apply(sign) => {
                let right = stack.pop()?;
                let mut left: i64 = stack.pop()?;
                if sign == b'+' {
                    left += right;
                } else if sign == b'-' {
                    left -= right;
                } else if sign == b'*' {
                    left = left.wrapping_mul(right);
                } else {
                    left = left.checked_div(right)?;
                }
                stack.push(left);
            }
        }
    }
    stack.pop()
}

fn distance(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (i, left) in from.iter().enumerate() {
        let mut diagonal = row[0];
        row[0] = i + 1;
        for (j, right) in to.iter().enumerate() {
            let cost = diagonal + (left != right) as usize;
            diagonal = row[j + 1];
            row[j + 1] = cost.min(diagonal + 1).min(row[j] + 1);
        }
    }
    row[to.len()]
}

fn sift(heap: &mut [i64], mut at: usize) {
    loop {
        let mut child = 2 * at + 1;
        if child >= heap.len() {
            return;
        }
        if child + 1 < heap.len() && heap[child + 1] > heap[child] {
            child += 1;
        }
        if heap[at] >= heap[child] {
            return;
        }
        heap.swap(at, child);
        at = child;
    }
}

fn sort(numbers: &mut [i64]) {
    for at in (0..numbers.len() / 2).rev() {
        sift(numbers, at);
    }
    for end in (1..numbers.len()).rev() {
        numbers.swap(0, end);
        sift(&mut numbers[..end], 0);
    }
}

fn flood(walls: &[i64], width: usize) -> usize {
    let mut seen = vec![false; walls.len()];
    let mut queue = VecDeque::from([0]);
    let mut area = 0;
    while let Some(at) = queue.pop_front() {
        if at >= walls.len() || seen[at] || walls[at] % 7 == 3 {
            continue;
        }
        seen[at] = true;
        area += 1;
        if at % width > 0 {
            queue.push_back(at - 1);
        }
        queue.push_back(at + 1);
        queue.push_back(at + width);
    }
    area
}

fn main() {
    let texts = ["1 + 20 * x", "-(x - 300) / (y - 4) * y", "x * x - y / 2 + z", "7 + * 2", "((y))*41-x-1"];
    let mut names = BTreeMap::new();
    let mut results = Vec::new();
    let mut sum = 0;
    for round in 0..20 + std::env::args().count() {
        names.insert(b'x', round as i64 * 3);
        names.insert(b'y', round as i64 % 6);
        for text in texts {
            let tokens = split(text.as_bytes());
            let mut compiler = Compiler { tokens, at: 0, steps: Vec::new() };
            sum += distance(text.as_bytes(), texts[round % 5].as_bytes());
            if compiler.expression(0).is_some() {
                results.extend(execute(&compiler.steps, &names));
            }
        }
    }
    sum += flood(&results, 6);
    sort(&mut results);
    println!("{} {}", sum, results[9]);
}
