"""Writes random programs in C, Go and Rust that are all branches, loops and small statements."""
import random
from dataclasses import dataclass

VARIABLES = "abc"


@dataclass(frozen=True)
class Dialect:
    prelude: str
    functions: tuple[str, str]  # the heads of one that may be inlined, and of one that may not
    locals: str
    test: str
    loop: str
    cell: str
    call: str
    main: str
    end: str = ";"


DIALECTS = {
    "c": Dialect(
        "#include <stdio.h>\ntypedef unsigned int u32;\nstatic volatile u32 sink;\n"
        "__attribute__((noinline)) void emit(u32 n) { sink = n; }",
        ("static u32 {}(u32 a, u32 b, u32 *t)\n{{", "__attribute__((noinline)) u32 {}(u32 a, u32 b, u32 *t)\n{{"),
        "u32 c = a ^ b;", "if ({})", "for (u32 {0} = 0; {0} < {1}; {0}++)", "t[{}]", "{}({}, {}, t)",
        "int main(void) {{ static u32 t[32]; for (u32 n = 0; n < 40; n++) {{ {} }} printf(\"%u\\n\", t[1]); }}"),
    "go": Dialect(
        "package main\nvar sink uint32\n//go:noinline\nfunc emit(n uint32) { sink = n }",
        ("func {}(a, b uint32, t []uint32) uint32 {{", "//go:noinline\nfunc {}(a, b uint32, t []uint32) uint32 {{"),
        "c := a ^ b", "if {}", "for {0} := uint32(0); {0} < {1}; {0}++", "t[{}]", "{}({}, {}, t)",
        "func main() {{ t := make([]uint32, 32); for n := uint32(0); n < 40; n++ {{ {} }}; println(t[1]) }}", ""),
    "rs": Dialect(
        "#![allow(warnings)]\n#[inline(never)]\nfn emit(n: u32) { unsafe { std::ptr::read_volatile(&n); } }",
        ("fn {}(mut a: u32, mut b: u32, t: &mut [u32]) -> u32 {{",
         "#[inline(never)]\nfn {}(mut a: u32, mut b: u32, t: &mut [u32]) -> u32 {{"),
        "let mut c = a ^ b;", "if {}", "for {0} in 0..{1}", "t[({}) as usize]", "{}({}, {}, t)",
        "fn main() {{ let t = &mut vec![0u32; 32][..]; for n in 0..40u32 {{ {} }} println!(\"{{}}\", t[1]); }}"),
}


class Writer:
    def __init__(self, language: str, seed: int) -> None:
        self.dialect, self.chance = DIALECTS[language], random.Random(seed)
        self.lines: list[str] = [self.dialect.prelude]
        self.callable: list[str] = []

    def variable(self, counters: str) -> str:
        return self.chance.choice(VARIABLES + counters)

    def cell(self, counters: str) -> str:
        return self.dialect.cell.format(counters[-1] if counters else f"{self.variable('')} & 31")

    def value(self, counters: str) -> str:
        left, right, number = self.variable(counters), self.variable(counters), self.chance.randrange(2, 30)
        return self.chance.choice([f"{left} + {number}", f"{left} * {number} + {right}", f"({left} >> 2) ^ {number}",
                                   f"{left} / {number}", f"{self.cell(counters)} + {right}", f"{number}"])

    def condition(self, counters: str) -> str:
        left, modulus = self.variable(counters), self.chance.randrange(2, 6)
        right = self.chance.choice([name for name in VARIABLES if name != left])
        return self.chance.choice([f"{left} % {modulus} == 1", f"({left} & 7) < {modulus}", f"{left} > {right}",
                                   f"({left} & 2) != 0 && {right} % 3 != 0", f"{left} < 9 || ({right} & 4) == 0"])

    def simple(self, counters: str) -> str:
        target, value = self.chance.choice(VARIABLES), self.value(counters)
        choices = [f"{target} = {value}", f"{target} += {value}", f"{target} ^= {value}",
                   f"{self.cell(counters)} += {value}", f"emit({value})"]
        if self.callable and not counters:
            choices.append(f"{target} += " + self.dialect.call.format(self.chance.choice(self.callable), value, "c"))
        return self.chance.choice(choices) + self.dialect.end

    def block(self, depth: int, counters: str, may_leave: bool) -> None:
        indent = "\t" * depth
        for _ in range(self.chance.randint(2, 5) if depth == 1 else self.chance.randint(1, 3)):
            kind = self.chance.random() if depth < 4 else 1
            if kind < 0.28:
                self.lines.append(f"{indent}{self.dialect.test.format(self.condition(counters))} {{")
                self.block(depth + 1, counters, True)
                if self.chance.random() < 0.4:
                    self.lines.append(f"{indent}}} else {{")
                    self.block(depth + 1, counters, False)
                self.lines.append(f"{indent}}}")
            elif kind < 0.38 and len(counters) < 2:
                counter = "ij"[len(counters)]
                limit = self.chance.choice(["3", "8", f"({self.variable('')} & 15)"])
                self.lines.append(f"{indent}{self.dialect.loop.format(counter, limit)} {{")
                self.block(depth + 1, counters + counter, False)
                self.lines.append(f"{indent}}}")
            else:
                self.lines.append(indent + self.simple(counters))
        if may_leave and self.chance.random() < 0.3:
            ways = [f"return {self.value(counters)}"] + ["break", "continue"] * bool(counters)
            self.lines.append(indent + self.chance.choice(ways) + self.dialect.end)

    def program(self, function_count: int) -> str:
        calls = []
        for number in range(function_count):
            name, is_kept = f"f{number}", number % 3 > 0
            self.lines += [self.dialect.functions[is_kept].format(name), f"\t{self.dialect.locals}"]
            self.block(1, "", False)
            self.lines += [f"\treturn a + b * 3 + c{self.dialect.end}", "}"]
            self.callable = [name] if not is_kept and number % 2 else [] if number % 6 == 5 else self.callable
            calls.append(f"emit({self.dialect.call.format(name, 'n * 7 + 1', '(n * 40503) >> 5')});")
        return "\n".join([*self.lines, self.dialect.main.format(" ".join(calls))]) + "\n"


def branchy_program(language: str, seed: int, function_count: int) -> str:
    return Writer(language, seed).program(function_count)
