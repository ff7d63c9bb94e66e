//! Removes what `__builtin_assume` and its like have said, once LLVM has made use of it. The vectoriser would say it
//! again for one lane after another.

use crate::llvm::{Function, Value};

pub fn remove(function: Function) {
    let is_assumption = |call: &Value| call.intrinsic().as_deref() == Some("assume");
    function.instructions().into_iter().filter(is_assumption).for_each(Value::erase);
}
