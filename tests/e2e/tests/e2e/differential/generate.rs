//! Makes a kernel and its launch from a seed.

use fastrand::Rng;

use super::grammar::{self, Need, Rule, Target};
use super::reduce::removable;

/// The elements of `out` that the rules reach, and of `in`.
pub const OUT_LENGTH: usize = 10_400;
pub const IN_LENGTH: usize = 4400;
const MOST_ITEMS: u64 = 400;
/// Where `out` has room for a `tile` in global memory, and for the variables' last values.
const TILE_REGION: usize = 8944;
const RESULT_REGION: usize = 9344;

/// A kernel, and how to launch it.
#[derive(Clone)]
pub struct Kernel {
    pub seed: u64,
    /// The source, with the parts that the reducer may remove marked.
    pub marked: String,
    pub global: Vec<u64>,
    pub local: Option<Vec<u64>>,
    pub offset: Vec<u64>,
    /// The argument `n`.
    pub bound: u64,
    /// Whether `twin` is the same buffer as `out`.
    pub aliased: bool,
    /// Whether it takes local memory. That alone keeps the compiler from ignoring work-groups.
    pub groups: bool,
}

impl Kernel {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let (groups, barriers) =
            *pick(&mut random, &[(false, false), (false, false), (true, false), (true, true), (true, true)]);
        let (local, global) = range(&mut random);
        let far = random.u8(..8) == 0;
        let offset = (0..global.len()).map(|dimension| match dimension {
            0 if far => *pick(&mut random, &[(1 << 31) - 5, (1 << 32) - 9, 1 << 33]),
            _ => *pick(&mut random, &[0, 0, 0, 1, 13]),
        });
        let offset: Vec<u64> = offset.collect();
        let (bound, aliased) = (random.u64(1..=(global[0] + 2).min(MOST_ITEMS - 1)), random.bool());
        let local = (groups || random.bool()).then_some(local);
        let budget = random.u32(2..12);
        let mut generator = Generator { random, groups, barriers, budget, uses: 0 };
        let marked = generator.kernel(seed, global.iter().product(), far);
        Self { seed, marked, global, local, offset, bound, aliased, groups }
    }

    pub fn name(&self) -> String {
        format!("k{}", self.seed)
    }
}

pub fn define(seed: u64, groups: bool, body: &str) -> String {
    let lent = if groups { ", local uint *lent" } else { "" };
    format!(
        "kernel void k{seed}(global const uint *in, global uint *out, global uint *twin, int n, uint far{lent}) {{\n{body}}}\n"
    )
}

pub fn pick<'a, T>(random: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[random.usize(..choices.len())]
}

/// A local and a global size.
fn range(random: &mut Rng) -> (Vec<u64>, Vec<u64>) {
    loop {
        let mut local = vec![*pick(random, &[1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 31, 32, 33, 48, 64, 65, 100, 128])];
        local.extend((0..*pick(random, &[0, 0, 0, 1, 1, 2])).map(|_| *pick(random, &[1, 1, 2, 3, 4, 8])));
        let groups = |dimension| if dimension == 0 { 1..5 } else { 1..3 };
        let global: Vec<u64> = local.iter().enumerate().map(|(at, size)| size * random.u64(groups(at))).collect();
        if local.iter().product::<u64>() <= 128 && global.iter().product::<u64>() <= MOST_ITEMS {
            return (local, global);
        }
    }
}

/// Who may take a jump.
#[derive(Clone, Copy, PartialEq)]
enum Takers {
    Nobody,
    AllOrNone,
    Anybody,
}

/// What is allowed at one place in a kernel.
#[derive(Clone)]
struct Place {
    /// How much deeper statements, and expressions, may nest.
    statement_depth: u32,
    expression_depth: u32,
    in_expression: bool,
    together: bool,
    writing: bool,
    /// By [`Target`].
    jumps: [Takers; 3],
    label: u32,
    /// The enclosing loops' numbers, each with whether the work-group agrees on its counter.
    loops: Vec<(u32, bool)>,
    only_uniform: bool,
}

struct Generator {
    random: Rng,
    groups: bool,
    barriers: bool,
    /// How many more statements may open blocks.
    budget: u32,
    uses: u32,
}

impl Generator {
    fn kernel(&mut self, seed: u64, total: u64, far: bool) -> String {
        let returns = if self.barriers { Takers::AllOrNone } else { Takers::Anybody };
        let mut place = Place {
            statement_depth: 3,
            expression_depth: 2,
            in_expression: false,
            together: true,
            writing: false,
            jumps: [Takers::Nobody, Takers::Nobody, returns],
            label: 0,
            loops: Vec::new(),
            only_uniform: false,
        };
        let (declarations, count) = (self.declarations(total, far), self.random.u32(1..4));
        let body = self.statements(count, &place);
        (place.together, place.jumps[Target::Return as usize]) = (false, Takers::Anybody);
        let tail = self.statements(1, &place);
        let mut results = vec!["v0", "v1 * 3", "v2 * 5", "u0 * 7 + u1"];
        let extras =
            [("w", "w.x + w.y * 3 + w.z * 5 + w.w"), ("a", "a[0] + a[3] * 3 + a[x & 7]"), ("narrow", "narrow")];
        let more = [("records", "records[1].a + records[0].b[1] + records[1].d.x"), ("real", "(int)real"), ("p", "*p")];
        let words: Vec<&str> =
            [&body, &tail].iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric())).collect();
        results.extend(extras.iter().chain(&more).filter(|(name, _)| words.contains(name)).map(|(_, text)| text));
        let results: String = results.iter().map(|text| removable("", &format!(" ^ ({text})"))).collect();
        define(seed, self.groups, &format!("{declarations}{body}{tail}out[{RESULT_REGION} + g] = 1{results};\n"))
    }

    fn declarations(&mut self, total: u64, far: bool) -> String {
        let id = *pick(&mut self.random, &["int", "int", "uint", "size_t", "long"]);
        let relative = |dimension| format!("(get_global_id({dimension}) - get_global_offset({dimension}))");
        let x = if far { relative(0) } else { "get_global_id(0)".into() };
        let totals = [total.to_string(), "get_global_size(0) * get_global_size(1) * get_global_size(2)".into()];
        let mut text = format!(
            "const {id} x = {x}, y = get_global_id(1), z = get_global_id(2), total = {};\n\
             const {id} g = ({id})({} * get_global_size(1) + {}) * ({id})get_global_size(0) + ({id}){};\n\
             uint v0 = {}, v1 = {}, v2 = in[g + 7], u0 = n, u1 = in[5];\n\
             uint a[8] = {{1, 2, 3, 4, 5, 6, 7, 8}}; uint4 w = (uint4)(g, 1, n, 3); Record records[2] = {{{{1}}, {{2}}}};\n\
             uchar narrow = g; ulong wide = g; float real = x; global const uint *p = in;\n",
            pick(&mut self.random, &totals),
            relative(2),
            relative(1),
            relative(0),
            pick(&mut self.random, &["in[g]", "g", "0"]),
            pick(&mut self.random, &["in[x + 1]", "n", "x"]),
        );
        if self.groups {
            text += &format!(
                "const {id} size = get_local_size(0) * get_local_size(1) * get_local_size(2);\n\
                 const {id} l = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);\n"
            );
        }
        if self.barriers {
            let group = "(get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0)";
            let in_global = format!("global uint *tile = out + {TILE_REGION} + ({group}) * size;");
            let tile = *pick(&mut self.random, &["local uint tile[128];", "local uint *tile = lent;", &in_global]);
            text += &format!(
                "{tile} local uint bins[4];\n\
                 tile[l] = v2; if (l == 0) bins[0] = bins[1] = bins[2] = bins[3] = 0; barrier(FENCE);\n"
            );
        }
        text
    }

    fn statements(&mut self, count: u32, place: &Place) -> String {
        (0..count).map(|_| removable("", &format!("{}\n", self.choose(grammar::STATEMENTS, place)))).collect()
    }

    fn allows(&self, need: Need, place: &Place) -> bool {
        match need {
            Need::Nothing => true,
            Need::Depth if place.in_expression => place.expression_depth > 0,
            Need::Depth => place.statement_depth > 0 && self.budget > 0,
            Need::Groups => self.groups,
            Need::Together => place.together,
            Need::Barrier => self.barriers && place.together && !place.writing,
            Need::Reading => self.barriers && !place.writing,
            Need::Writing => place.writing,
            Need::Jump(target) => place.jumps[target as usize] == Takers::Anybody,
            Need::JointJump(target) => place.together && place.jumps[target as usize] != Takers::Nobody,
        }
    }

    fn choose(&mut self, rules: &[Rule], place: &Place) -> String {
        let allowed: Vec<&Rule> = rules.iter().filter(|rule| self.allows(rule.1, place)).collect();
        let mut ticket = self.random.u32(..allowed.iter().map(|rule| rule.0).sum::<u32>());
        let won = |rule: &&Rule| ticket.checked_sub(rule.0).map(|left| ticket = left).is_none();
        let &(_, need, text) = allowed.into_iter().find(won).expect("the ticket is below the sum");
        let mut place = place.clone();
        if need == Need::Depth && place.in_expression {
            place.expression_depth -= 1;
        }
        self.uses += 1;
        let number = self.uses;
        let text = text.replace('@', &number.to_string());
        let mut pieces = text.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |done, piece| done + &self.fill(piece.as_bytes()[0], number, &place) + &piece[1..])
    }

    fn fill(&mut self, hole: u8, number: u32, place: &Place) -> String {
        let inner = |only_uniform| Place { in_expression: true, only_uniform, ..place.clone() };
        let shallower = Place { expression_depth: place.expression_depth.saturating_sub(1), ..inner(false) };
        match hole {
            b'e' => removable("1u", &self.choose(grammar::VALUES, &inner(false))),
            b'u' => removable("1u", &self.choose(grammar::UNIFORM_VALUES, &inner(true))),
            b'c' => removable("1", &self.choose(grammar::CONDITIONS, &shallower)),
            b'q' => removable("1", &self.choose(grammar::UNIFORM_CONDITIONS, &shallower)),
            b'i' => removable("0", &self.choose(grammar::INDICES, &inner(false))),
            b's' => self.choose(grammar::SLOTS, &inner(false)),
            b'v' => format!("v{}", self.random.u8(..3)),
            b'k' => self.random.u32(1..10).to_string(),
            b'K' => self.random.u32(..300).to_string(),
            b'l' => format!("end{}", place.label),
            b'n' => {
                let usable: Vec<_> =
                    place.loops.iter().filter(|(_, uniform)| *uniform || !place.only_uniform).collect();
                self.random.choice(usable).map_or("2".into(), |(number, _)| format!("i{number}"))
            }
            _ => self.block(hole, number, place.clone()),
        }
    }

    fn block(&mut self, hole: u8, number: u32, mut place: Place) -> String {
        place.statement_depth = place.statement_depth.saturating_sub(1);
        place.together &= b"BUFW".contains(&hole);
        let takers = if place.together && self.barriers { Takers::AllOrNone } else { Takers::Anybody };
        match hole {
            b'U' | b'L' => {
                place.jumps[Target::Loop as usize] = takers;
                place.loops.push((number, place.together));
            }
            b'F' | b'G' => (place.jumps[Target::Label as usize], place.label) = (takers, number),
            b'W' => (place.writing, place.jumps) = (true, [Takers::Nobody; 3]),
            _ => {}
        }
        let count = self.random.u32(1..4);
        self.budget = self.budget.saturating_sub(count);
        format!("{{\n{}}}", self.statements(count, &place))
    }
}
