//! OpenCL 1's atomics, which are relaxed, and C11's, which are sequentially consistent unless they ask to be relaxed.

use super::Call;
use super::types::{BOOL, INT, Type, VOID};
use super::value::Value;

const MEMORY_ORDER_RELAXED: i32 = 0;
const RELAXED: &str = "monotonic";
const STRICT: &str = "seq_cst";

pub fn define<'a>(call: &Call<'a>) -> Option<Value<'a>> {
    let name = call.name.strip_prefix("atomic_").or_else(|| call.name.strip_prefix("atom_"))?;
    let body = call.body;
    if let ("work_item_fence", &[_, order, _]) = (name, call.arguments) {
        return Some(body.when(!is_relaxed(order), || body.emit(VOID, "fence seq_cst")));
    }
    let ty = call.parameters.first()?.pointee?;
    let operands = call.parameters.iter().take_while(|parameter| parameter.opaque.is_none()).count();
    let (arguments, orders) = call.arguments.split_at(operands);
    let name = name.trim_end_matches("_explicit");
    legacy(name, ty, arguments).or_else(|| {
        let operation = c11(name, ty, arguments)?;
        Some(match orders.first() {
            Some(&order) => body.either(is_relaxed(order), |relaxed| operation(if relaxed { RELAXED } else { STRICT })),
            None => operation(STRICT),
        })
    })
}

fn is_relaxed(order: Value<'_>) -> Value<'_> {
    order.equals(order.int(MEMORY_ORDER_RELAXED))
}

fn legacy<'a>(name: &str, ty: Type, arguments: &[Value<'a>]) -> Option<Value<'a>> {
    Some(match (name, arguments) {
        ("inc", &[address]) => modify("add", address, address.body.integer(ty, 1), RELAXED),
        ("dec", &[address]) => modify("sub", address, address.body.integer(ty, 1), RELAXED),
        ("xchg", &[address, value]) => modify("xchg", address, value, RELAXED),
        ("cmpxchg", &[address, expected, value]) => compare_exchange(address, expected, value, RELAXED).0,
        ("init", &[address, value]) => address.store(value),
        (_, &[address, value]) => modify(arithmetic(name, ty)?, address, value, RELAXED),
        _ => return None,
    })
}

/// Writes an operation with the ordering given.
type Ordered<'a> = Box<dyn Fn(&str) -> Value<'a> + 'a>;

fn c11<'a>(name: &str, ty: Type, arguments: &[Value<'a>]) -> Option<Ordered<'a>> {
    let body = arguments.first()?.body;
    let store = move |address: Value<'a>, value: Value<'a>| -> Ordered<'a> {
        let bytes = value.ty.bits() / 8;
        Box::new(move |order| body.emit(VOID, format_args!("store atomic {value}, {address} {order}, align {bytes}")))
    };
    Some(match (name, arguments) {
        ("load", &[address]) => Box::new(move |order| {
            body.emit(ty, format_args!("load atomic {ty}, {address} {order}, align {}", ty.bits() / 8))
        }),
        ("store", &[address, value]) => store(address, value),
        ("flag_clear", &[address]) => store(address, body.integer(INT, 0)),
        ("flag_test_and_set", &[address]) => {
            Box::new(move |order| !modify("xchg", address, body.integer(INT, 1), order).equals(body.integer(INT, 0)))
        }
        ("exchange", &[address, value]) => Box::new(move |order| modify("xchg", address, value, order)),
        ("compare_exchange_strong" | "compare_exchange_weak", &[address, expected, value]) => Box::new(move |order| {
            let (found, swapped) = compare_exchange(address, expected.load(ty), value, order);
            expected.store(found);
            swapped
        }),
        (_, &[address, value]) => {
            let operation = arithmetic(name.strip_prefix("fetch_")?, ty)?;
            Box::new(move |order| modify(operation, address, value, order))
        }
        _ => return None,
    })
}

/// LLVM's name for an operation on `ty`.
fn arithmetic(name: &str, ty: Type) -> Option<&'static str> {
    match name {
        "add" => Some(ty.spelling("add", "add", "fadd")),
        "sub" => Some(ty.spelling("sub", "sub", "fsub")),
        "min" => Some(ty.spelling("min", "umin", "fmin")),
        "max" => Some(ty.spelling("max", "umax", "fmax")),
        _ => ["and", "or", "xor"].into_iter().find(|&bitwise| bitwise == name),
    }
}

fn modify<'a>(operation: &str, address: Value<'a>, value: Value<'a>, order: &str) -> Value<'a> {
    address.body.emit(value.ty, format_args!("atomicrmw {operation} {address}, {value} {order}"))
}

/// The value found, and whether it was replaced.
fn compare_exchange<'a>(
    address: Value<'a>,
    expected: Value<'a>,
    value: Value<'a>,
    order: &str,
) -> (Value<'a>, Value<'a>) {
    let (body, old, new) = (address.body, expected.to_bits(), value.to_bits());
    let pair = body.emit(new.ty, format_args!("cmpxchg {address}, {old}, {new} {order} {order}")).bare();
    let field = |ty, index| body.emit(ty, format_args!("extractvalue {{ {}, i1 }} {pair}, {index}", new.ty));
    (field(new.ty, 0).reinterpret(value.ty), field(BOOL, 1))
}
