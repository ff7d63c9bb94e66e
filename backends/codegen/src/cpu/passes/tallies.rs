//! Gives each thread its own copy of a small buffer that the kernel only ever adds to, such as a histogram or a
//! counter. The atomics become plain, and the copies are added to the buffer once for each range of units.

use kernmux_abi::json::{ArgumentFact, Shape};

use crate::cpu::frame::{Fields, Frame, Reach, Role};
use crate::llvm::{AtomicOp, Builder, Function, IntPredicate, Opcode, Type, Value};

const MOST_BYTES: u64 = 64 << 10;
/// With fewer work-items for each element, adding up the copies could cost more than it saves.
const LEAST_ITEMS_PER_ELEMENT: u64 = 64;

/// One buffer's copy, in [`Role::Tallies`].
pub struct Tally {
    pub argument: usize,
    offset: u64,
    element: Type,
    count: u64,
}

#[derive(Default)]
pub struct Tallies {
    pub all: Vec<Tally>,
    pub fields: Fields,
}

pub fn privatise(function: Function, frame: &Frame, shape: &Shape) -> Tallies {
    let items = shape.global.map_or(0, |sizes| sizes.into_iter().fold(1, u64::saturating_mul));
    let mut tallies = Tallies::default();
    for parameter in frame.parameters.iter().filter(|parameter| parameter.reach == Reach::Exclusive) {
        let Role::Argument(argument) = parameter.role else { continue };
        let &ArgumentFact::Buffer { max_bytes: bytes @ ..=MOST_BYTES, .. } = shape.argument(argument) else { continue };
        let buffer = frame.get(function, parameter.role);
        let Some(updates) = updates(buffer).filter(|updates| !updates.is_empty()) else { continue };
        let element = updates[0].ty();
        let size = function.layout().size(element);
        let count = bytes / size;
        if updates.iter().any(|update| update.ty() != element)
            || !(1..=items / LEAST_ITEMS_PER_ELEMENT).contains(&count)
        {
            continue;
        }
        let offset = tallies.fields.add(count * size, size);
        for update in updates {
            let (build, address) = (Builder::before(update), update.operand(0));
            let number = |pointer| build.cast(Opcode::LLVMPtrToInt, pointer, Type::int(64));
            let place = build.sub(number(address), number(buffer));
            let own = build.offset(build.offset(frame.get(function, Role::Tallies), Value::u64(offset)), place);
            // An overrun still goes where it would have, and is caught there.
            let is_inside = build.compare(IntPredicate::LLVMIntULT, place, Value::u64(count * size));
            update.set_address(build.select(is_inside, own, build.cast_pointer(address, own.ty())));
            update.set_single_thread();
        }
        tallies.all.push(Tally { argument, offset, element, count });
    }
    tallies
}

/// All uses of `pointer`, if each is an atomic sum whose result nobody looks at.
fn updates(pointer: Value) -> Option<Vec<Value>> {
    let through = |(user, index): (Value, usize)| match (user.opcode()?, index) {
        (Opcode::LLVMGetElementPtr, 0) => updates(user),
        (Opcode::LLVMAtomicRMW, 0) => {
            let sums = matches!(user.atomic_op(), AtomicOp::LLVMAtomicRMWBinOpAdd | AtomicOp::LLVMAtomicRMWBinOpSub);
            (sums && user.is_blind_update()).then(|| vec![user])
        }
        _ => None,
    };
    Some(pointer.uses().into_iter().map(through).collect::<Option<Vec<_>>>()?.concat())
}

impl Tally {
    fn for_each(&self, build: &Builder, tallies: Value, body: impl FnOnce(Value, Value)) {
        let copy = build.offset(tallies, Value::u64(self.offset));
        let element = |index| body(index, build.element_address(self.element, copy, &[index]));
        build.repeat(Value::u64(0), Value::u64(self.count), element);
    }

    pub fn clear(&self, build: &Builder, tallies: Value) {
        self.for_each(build, tallies, |_, own| _ = build.store(self.element.zero(), own));
    }

    /// Only elements that changed are touched, since the buffer may be smaller than its copy.
    pub fn add_to(&self, build: &Builder, tallies: Value, buffer: Value) {
        self.for_each(build, tallies, |index, own| {
            let (sum, [changed, next]) =
                (build.load(self.element, own), ["changed", "next"].map(|name| build.new_block(name)));
            build.branch(build.compare(IntPredicate::LLVMIntNE, sum, self.element.zero()), changed, next);
            build.move_to(changed);
            let shared = build.element_address(self.element, buffer, &[index]);
            build.add_relaxed(shared, sum);
            build.jump(next);
            build.move_to(next);
        });
    }
}
