//! The run-time half of `printf`.
//!
//! The compiler checks each call and rewrites it to plain C: vectors are spelled out, and every conversion takes one
//! 8-byte word (a `long long`, a `double` or a pointer), except that `%c` takes an `int`. The arguments are packed as
//! the fields of a C struct, which is also what CUDA's `vprintf` reads.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io::Write;

/// The letters that end a conversion.
const CONVERSIONS: &[u8] = b"diouxXfFeEgGaAcsp%";

/// Prints one call of a kernel's `printf` to stdout, in one piece. Returns 0, or -1 if that fails.
///
/// # Safety
/// `format` and `arguments` come from a kernel compiled by `kernmux-codegen`.
pub unsafe extern "C" fn print(format: *const c_char, arguments: *const c_void) -> i32 {
    // SAFETY: the compiler passes a C string, and arguments that match it.
    let text = unsafe { render(CStr::from_ptr(format), arguments) };
    let mut stdout = std::io::stdout().lock();
    if stdout.write_all(&text).and_then(|()| stdout.flush()).is_ok() { 0 } else { -1 }
}

/// The text of one call.
///
/// # Safety
/// `arguments` holds a value for each conversion of `format`, laid out as this module describes.
unsafe fn render(format: &CStr, arguments: *const c_void) -> Vec<u8> {
    let mut arguments = Arguments { base: arguments.cast(), offset: 0 };
    let mut text = Vec::new();
    let mut rest = format.to_bytes();
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        let Some(length) = rest[start + 1..].iter().position(|byte| CONVERSIONS.contains(byte)) else { break };
        let (conversion, after) = rest[start..].split_at(length + 2);
        text.extend(&rest[..start]);
        // SAFETY: the caller supplies a value for this conversion.
        text.extend(unsafe { arguments.convert(conversion) });
        rest = after;
    }
    text.extend(rest);
    text
}

struct Arguments {
    base: *const u8,
    offset: usize,
}

impl Arguments {
    /// # Safety
    /// The next argument is a `T`.
    unsafe fn next<T>(&mut self) -> T {
        let at = self.offset.next_multiple_of(size_of::<T>());
        self.offset = at + size_of::<T>();
        // SAFETY: the caller says that there is one.
        unsafe { self.base.add(at).cast::<T>().read_unaligned() }
    }

    /// # Safety
    /// The next argument suits `conversion`, which is one whole conversion.
    unsafe fn convert(&mut self, conversion: &[u8]) -> Vec<u8> {
        let format = CString::new(conversion).unwrap_or_default();
        macro_rules! formatted {
            ($type:ty) => {{
                // SAFETY: the caller matches the argument to the conversion, and the size given is the buffer's.
                unsafe {
                    let value = self.next::<$type>();
                    let length = libc::snprintf(std::ptr::null_mut(), 0, format.as_ptr(), value).max(0) as usize;
                    let mut text = vec![0u8; length + 1];
                    libc::snprintf(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), value);
                    text.truncate(length);
                    text
                }
            }};
        }
        match conversion.last() {
            Some(b'c') => formatted!(c_int),
            Some(b'd' | b'i' | b'o' | b'u' | b'x' | b'X') => formatted!(i64),
            Some(b's' | b'p') => formatted!(*const c_char),
            Some(b'%') => b"%".to_vec(),
            _ => formatted!(f64),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_read_the_fields_of_a_struct() {
        #[repr(C)]
        struct Packed(i64, c_int, c_int, f64, c_int, *const c_char);
        let packed = Packed(-7, 'a' as c_int, 'b' as c_int, 2.5, 'c' as c_int, c"text".as_ptr());
        // SAFETY: the fields match the conversions.
        let text = unsafe { render(c"%4lld %c%c 100%% %.2f %c %-5s|\n", (&raw const packed).cast()) };
        assert_eq!(String::from_utf8(text).unwrap(), "  -7 ab 100% 2.50 c text |\n");
    }
}
