//! Flattens small programs, and looks at what is left.

use super::*;
use crate::input::from_source;

fn flattened(source: &str) -> Result<String, Refusal> {
    let module = from_source(source);
    keep_kernels(&module, &["k"])?;
    let module =
        flatten(module, builtins::Target { overrides: "", max_work_group_size: 64 }, &mut Snapshots::new(&[]))?;
    module.verify()?;
    Ok(module.text())
}

#[test]
fn only_intrinsics_and_primitives_are_left() {
    let text = flattened(
        "__attribute__((noinline)) float helper(float x) { return erf(x) + __builtin_sinf(x); }
         kernel void other(global float *out) { out[1] = helper(out[0]); }
         kernel void unused(global float *out) { *out = tgamma(*out); }
         kernel void k(global float *out, read_only image2d_t image, sampler_t sampler, local float *shared) {
             event_t copied = async_work_group_copy(shared, out, 8, 0);
             wait_group_events(1, &copied);
             other(out);
             out[get_global_id(0)] = read_imagef(image, sampler, (float2)shared[1]).x + work_group_reduce_add(*out);
         }",
    )
    .unwrap();
    assert_eq!(text.matches("\ndefine ").count(), 1, "{text}");
    let foreign = |line: &&str| line.starts_with("declare") && !line.contains("@llvm.") && !line.contains("@__kmx_");
    assert_eq!(text.lines().find(foreign), None);
    assert!(!text.contains("llvm.sin") && !text.contains("target(") && !text.contains("spir_func"), "{text}");
    assert!(!text.contains("@__kmx_global_id(i32 1)"), "{text}");
}

#[test]
fn printf_becomes_plain_c() {
    let text = flattened(r#"kernel void k(char2 c) { printf("%3v2hhx %% %s %.1f\n", c, "text", 1.5f); }"#).unwrap();
    assert!(text.contains(r#"c"%3llx,%3llx %% %s %.1f\0A\00""#) && text.contains("@__kmx_print("), "{text}");
}

#[test]
fn generic_pointers_get_their_address_space_back() {
    let text = flattened(
        "void count(atomic_int *counter) { atomic_fetch_add_explicit(counter + 1, 1, memory_order_relaxed); }
         kernel void k(local atomic_int *counter, global int *out) {
             count(counter);
             *out = to_global((int *)counter) == NULL;
         }",
    )
    .unwrap();
    assert!(text.contains("atomicrmw add ptr addrspace(3)") && !text.contains("seq_cst"), "{text}");
    assert!(!text.contains("addrspacecast (") && !text.contains("@__to_global"), "{text}");
}

#[test]
fn what_cannot_run_is_named_with_its_line() {
    for (before, statement, expected) in [
        ("int missing(int);", "*out = missing(1);", "missing is not defined"),
        ("int down(int n) { return n ? down(n - 1) + 1 : 0; }", "*out = down(*out);", "down is recursive"),
        ("", r#"__asm__ volatile("nop");"#, "inline assembly"),
        ("", r#"printf("%d %d", 1);"#, "no argument for %d"),
        ("", r#"printf("%s", 1);"#, "does not suit %s"),
        ("", "if (get_local_id(0)) *out = sub_group_shuffle(1, 2); barrier(0);", "shuffle must be reached"),
        (
            "",
            "for (int n = 0; n < 9; n++) if (get_local_id(0) > n) *out += sub_group_shuffle_up(n, 1);",
            "shuffle must",
        ),
        ("", "for (int n = get_local_id(0); n < 9; n++) *out = sub_group_shuffle(n, 1); barrier(0);", "shuffle must"),
        ("", "int *both[2] = {out, 0}; *out = to_global(both[*out]) != 0;", "to_global is not supported"),
    ] {
        let refusal = flattened(&format!("{before}\nkernel void k(global int *out) {{ {statement} }}")).unwrap_err();
        assert!(refusal.message.contains(expected), "{refusal:?}");
        assert_eq!(refusal.place.as_deref(), Some("k.cl:2"), "{refusal:?}");
    }
}
