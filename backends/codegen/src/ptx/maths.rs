//! The maths that the GPU does better than the builtin library. `maths.ll` has the functions.

use crate::options::Options;

/// IR that replaces some of the builtin library's maths.
pub fn maths_overrides(options: &Options) -> String {
    let asks = |flag: &str| options.for_clang.iter().any(|option| option == flag);
    let mut text = include_str!("maths.ll").to_owned();
    let mut alias = |name: &str| {
        text += &format!(
            "define linkonce_odr float @__kmx_{name}_float(float %x) {{
               %y = call float @__kmx_native_{name}_float(float %x)
               ret float %y
             }}\n"
        );
    };
    // The hardware's own are within the full profile's limits.
    ["exp2", "rsqrt"].into_iter().for_each(&mut alias);
    if !asks("-cl-fp32-correctly-rounded-divide-sqrt") {
        alias("sqrt");
    }
    if asks("-cl-fast-relaxed-math") || asks("-cl-unsafe-math-optimizations") {
        ["sin", "cos", "log", "log2"].into_iter().for_each(alias);
    }
    text
}
