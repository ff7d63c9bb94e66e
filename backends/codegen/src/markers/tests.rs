//! The spec's two tables, and the passes on IR text.

use kernmux_abi::json::{CompileReport, Signature};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::options::When::{BackEnd, MidEnd, Never};
use super::options::{Choice, Flags};
use super::overrides::{Overrides, locate};
use super::{Plan, insert_back_end};
use crate::llvm::Module;

fn flags(line: &str) -> Flags {
    let mut flags = Flags::default();
    line.split_whitespace().for_each(|word| assert_eq!(flags.read(word), Ok(true), "{word}"));
    flags
}

#[test]
fn the_table_of_flags() {
    for (line, function, loops) in [
        ("-fmarker-count=me", MidEnd, MidEnd),
        ("-ffunction-marker-count=me", MidEnd, Never),
        ("-floop-marker-count=me", Never, MidEnd),
        ("-ffunction-marker-count=be -floop-marker-count=me", BackEnd, MidEnd),
        ("-ffunction-marker-count=me -fmarker-count=be", MidEnd, BackEnd),
        ("-fmarker-count=be -floop-marker-count=me", BackEnd, MidEnd),
    ] {
        assert_eq!(flags(line).choice(), Choice { function, loops }, "{line}");
        assert_eq!(flags(line).ambiguity().is_some(), line.ends_with("=me -fmarker-count=be"), "{line}");
    }
}

#[test]
fn the_table_of_overrides() {
    let file = r#"[{"name":"f1","function":"never","loop":"never","comment":"called a varying number of times"},
        {"name":"f2","loop":"never"}, {"name":"f3","loop":"me"}, {"name":"f4","function":"me"}, // a comment
        {"name":"f5","function":"never"},]"#;
    let overrides = Overrides::parse(file.as_bytes()).unwrap();
    let general = flags("-ffunction-marker-count=be -floop-marker-count=be").choice();
    for (name, function, loops) in [
        ("f1", Never, Never),
        ("f2", BackEnd, Never),
        ("f3", BackEnd, MidEnd),
        ("f4", MidEnd, BackEnd),
        ("f5", Never, BackEnd),
        ("_Z2f5i", Never, BackEnd),
        ("f6", BackEnd, BackEnd),
    ] {
        assert_eq!(overrides.choice(name, general), Choice { function, loops }, "{name}");
    }
}

#[test]
fn the_spellings_of_llvms_tools_are_taken() {
    let read = flags("-function-marker-count=be --loop-marker-count=me -override-marker-count-file=a.json");
    assert_eq!((read.choice(), read.overrides), (Choice { function: BackEnd, loops: MidEnd }, Some("a.json".into())));
    assert_eq!(Flags::default().read("-fmarker-count=often"), Err("never, me or be".into()));
    assert_eq!(Flags::default().read("-fmarker-counts=me"), Ok(false));
}

#[test]
fn bad_override_files_are_explained() {
    for (text, cause) in [
        (r#"{"name": "f"}"#, "expected a list"),
        (r#"[{"name": "f"}, {"name": "g", "loops": "me"}]"#, "entry 2: unknown field `loops`"),
        (r#"[{"name": "f", "loop": "ME"}]"#, "unknown variant `ME`, expected one of `never`, `me`, `be`"),
        (r#"[{"loop": "me"}]"#, "missing field `name`"),
        ("[\n{", "line 2"),
    ] {
        let message = Overrides::parse(text.as_bytes()).unwrap_err();
        assert!(message.contains(cause), "{text}: {message}");
    }
    assert!(Overrides::parse(br#"[{"name": "f", "why": "slow", "comment": 1}]"#).unwrap().ignored.iter().eq(["why"]));
    assert!(locate("a/../b.json", Some("job".as_ref())).is_ok());
    assert!(locate("a/../../b.json", Some("job".as_ref())).unwrap_err().contains("--dir"));
}

/// `second` calls `helper`, whose loop runs `%n` times. `first` has a loop that the optimiser unrolls.
const PROGRAM: &str = "
define internal void @helper(ptr %p, i32 %n) alwaysinline {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %body]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}
define spir_kernel void @first(ptr %p) {
  call void @helper(ptr %p, i32 2)
  ret void
}
define internal void @__clang_ocl_kern_imp_second(ptr %p, i32 %n) alwaysinline {
  call void @helper(ptr %p, i32 %n)
  ret void
}
define spir_kernel void @second(ptr %p, i32 %n) {
  call void @__clang_ocl_kern_imp_second(ptr %p, i32 %n)
  ret void
}";

struct Marked {
    /// The sites of `second`, as `FUNCTION KIND`.
    sites: Vec<String>,
    intrinsics: String,
    module: Module,
}

impl Marked {
    fn new(line: &str, architecture: &str) -> Self {
        let module = Module::parse("program", PROGRAM.as_bytes()).unwrap();
        let signatures = Some(vec![Signature { name: "second".into(), ..Signature::default() }]);
        let (mut report, mut intrinsics) = (CompileReport { signatures, ..CompileReport::default() }, String::new());
        let mut plan = Plan::new(&module, &flags(line), true, None, &mut report).unwrap();
        plan.insert(architecture, || intrinsics = module.text());
        module.run_passes("always-inline,globaldce", None).unwrap();
        plan.finish(&module, architecture);
        module.run_passes("function(simplifycfg,loop(loop-rotate,loop-unroll-full),simplifycfg)", None).unwrap();
        module.kernels().into_iter().for_each(insert_back_end);
        module.verify().unwrap();
        let sites = report.signatures.unwrap().remove(0).marker_sites;
        Self {
            sites: sites.iter().map(|site| format!("{} {}", site.function, site.kind)).collect(),
            intrinsics,
            module,
        }
    }

    /// The sites that a kernel's counter calls name, sorted.
    fn counters(&self, kernel: &str) -> Vec<u64> {
        let instructions = self.module.function(kernel).unwrap().instructions().into_iter();
        let calls = instructions.filter(|each| each.calls(crate::primitive::COUNT));
        let mut sites: Vec<u64> = calls.map(|call| call.operand(0).as_uint().unwrap()).collect();
        sites.sort_unstable();
        sites
    }
}

#[test]
fn mid_end_markers_survive_inlining_and_unrolling() {
    let marked = Marked::new("-fmarker-count=me", "x86_64");
    assert_eq!(marked.sites, ["helper prolog", "helper loop", "helper epilog", "second prolog", "second epilog"]);
    assert_eq!(marked.counters("first"), [0, 1, 1, 1, 2, 3, 4]);
    assert_eq!(marked.counters("second").last(), Some(&4));
    for (intrinsic, count) in [("prolog", 3), ("epilog", 3), ("loop.header", 1)] {
        assert_eq!(marked.intrinsics.matches(&format!("call void @llvm.mark.{intrinsic}()")).count(), count);
    }
}

#[test]
fn back_end_markers_follow_the_optimised_code() {
    let marked = Marked::new("-fmarker-count=be", "x86_64");
    assert_eq!(marked.sites, ["helper loop", "second prolog", "second epilog"]);
    assert_eq!((marked.counters("first"), marked.counters("second")), (vec![1, 2], vec![0, 1, 2]));
    assert!(!marked.intrinsics.contains("llvm.mark"));
}

#[test]
fn opcodes_replace_counters() {
    for when in ["me", "be"] {
        let line = format!("-fmarker-count={when} -fmarker-count-form=opcodes");
        let (x86, other) = (Marked::new(&line, "x86_64"), Marked::new(&line, "riscv64").module.text());
        assert!(x86.sites.is_empty() && x86.counters("second").is_empty());
        assert!([".byte 0x0e", ".byte 0x37"].iter().all(|text| x86.module.text().contains(text)));
        assert!(["\"# PROLOG", "\"# EPILOG", "\"# LOOP_HEADER"].iter().all(|text| other.contains(text)), "{other}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_general_flag_may_stand_anywhere(
        specific in prop::collection::vec("-f(function|loop)-marker-count=(never|me|be)", 0..4),
        general in "-fmarker-count=(never|me|be)",
        at: prop::sample::Index,
    ) {
        let first = flags(&format!("{general} {}", specific.join(" ")));
        let mut moved = specific.clone();
        moved.insert(at.index(specific.len() + 1), general);
        prop_assert_eq!(flags(&moved.join(" ")).choice(), first.choice());
        prop_assert_eq!(first.ambiguity(), None);
    }
}
