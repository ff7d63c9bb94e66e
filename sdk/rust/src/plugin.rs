//! The macros that make a plugin of a backend, a compiler, or both.

/// Defines `pub unsafe extern "C" fn entry`, an [`EntryFn`](crate::abi::EntryFn) over a [`Backend`](crate::Backend),
/// a [`Compiler`](crate::Compiler), or both. A host can link that in, and [`export!`](crate::export) exports it.
///
/// ```
/// use kernmux_sdk::json::{CompileRequest, CompilerInfo};
/// use kernmux_sdk::{Compiled, Compiler, Result};
///
/// struct Verbatim;
///
/// impl Compiler for Verbatim {
///     fn compilers() -> Result<Vec<CompilerInfo>> {
///         Ok(vec![CompilerInfo { target: "verbatim".into(), ..CompilerInfo::default() }])
///     }
///
///     fn compile(_request: &CompileRequest, inputs: &[&[u8]]) -> Result<Compiled> {
///         Ok(Compiled { output: inputs.concat(), ..Compiled::default() })
///     }
/// }
///
/// kernmux_sdk::plugin!(name = "verbatim", compiler = Verbatim); // or `name = .., backend = .., compiler = ..`
/// kernmux_sdk::export!(entry);
/// ```
#[macro_export]
macro_rules! plugin {
    (name = $name:expr $(, backend = $backend:ty)? $(, compiler = $compiler:ty)? $(,)?) => {
        /// Opens this plugin.
        ///
        /// # Safety
        /// `host` must point at a table that lasts as long as the process.
        pub unsafe extern "C" fn entry(host: *const $crate::abi::HostV1) -> *const $crate::abi::PluginV1 {
            extern "C" fn get_interface(id: $crate::abi::InterfaceId) -> *const ::std::ffi::c_void {
                let table = None;
                $(let table = table.or($crate::shim::backend_table::<$backend>(id));)?
                $(let table = table.or($crate::shim::compiler_table::<$compiler>(id));)?
                table.unwrap_or(::std::ptr::null())
            }
            // SAFETY: the caller's duty.
            unsafe { $crate::shim::meet_host(host) };
            const {
                &$crate::abi::PluginV1 {
                    abi_version: $crate::abi::ABI_VERSION,
                    name: $crate::abi::Bytes::new($name.as_bytes()),
                    version: $crate::abi::Bytes::new(env!("CARGO_PKG_VERSION").as_bytes()),
                    get_interface: Some(get_interface),
                    claims: $crate::plugin!(@claims $($backend)?),
                }
            }
        }
    };
    (@claims) => { None };
    (@claims $backend:ty) => { Some($crate::shim::claims::<$backend>) };
}

/// Exports the `entry` that [`plugin!`](crate::plugin) defined, with the layouts that let the host check it, and sends
/// the `log` crate's lines to the host.
///
/// Use it once, in a `cdylib`. Two libraries that both use it link without complaint, and every call then reaches
/// one of them.
#[macro_export]
macro_rules! export {
    ($entry:path) => {
        const _: () = {
            #[unsafe(no_mangle)]
            unsafe extern "C" fn kernmux_plugin_entry(
                host: *const $crate::abi::HostV1,
            ) -> *const $crate::abi::PluginV1 {
                // SAFETY: the host's table lasts as long as the process.
                unsafe {
                    $crate::shim::log_to_host(host);
                    $entry(host)
                }
            }

            #[unsafe(no_mangle)]
            extern "C" fn kernmux_plugin_layout_0_11(id: $crate::abi::InterfaceId) -> *const ::std::ffi::c_void {
                id.layout().map_or(::std::ptr::null(), |layout| ::std::ptr::from_ref(layout).cast())
            }
        };
    };
}
