//! Compiles the C++ shim, which needs neither XRT's headers nor its libraries.

fn main() {
    println!("cargo::rerun-if-changed=shim");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        // XRT's strings and maps are libstdc++'s, in its C++11 layout.
        .cpp_link_stdlib("stdc++")
        .define("_GLIBCXX_USE_CXX11_ABI", "1")
        .file("shim/shim.cpp")
        .compile("kernmux_xrt_shim");
}
