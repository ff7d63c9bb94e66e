//! The vectoriser against the scalar path, and the scalar path against Oclgrind, on random race-free kernels.
//!
//! `KERNMUX_FUZZ_SEEDS=FIRST..END` opts in to a long run, in which each batch takes its turn of the variants.

mod flat;
mod generate;
mod grammar;
mod reduce;
mod variant;

use std::ops::Range;

use generate::Kernel;
use kernmux_e2e::{Sandbox, Trial, needs, trial, trials};
use variant::{Route, Variant};

use crate::cuda::EXACT_ARITHMETIC;

const SEEDS_VARIABLE: &str = "KERNMUX_FUZZ_SEEDS";
const BATCH: usize = 20;
/// Reducing is slow, and one fault tends to fail many kernels.
const MOST_REDUCTIONS: usize = 4;

pub fn trials() -> Vec<Trial> {
    let oclgrind = needs::path(crate::opencl::OCLGRIND);
    let mut all = trials![
        every_width_agrees_with_the_scalar_path,
        folded_ids_agree_with_flat_ones,
        spirv_agrees_with_source,
        marker_counts_do_not_depend_on_the_width,
        the_reducer_keeps_only_what_fails
    ];
    all.extend(oclgrind.gate(trials![the_scalar_path_agrees_with_oclgrind]));
    all.extend(needs::nvidia_gpu().gate(vec![trial("cuda::random_kernels_agree_with_the_cpu", the_gpu_agrees)]));
    all.extend(needs::variable(SEEDS_VARIABLE).and(oclgrind).gate(trials![long_run]));
    all.extend(needs::variable(SEEDS_VARIABLE).gate(trials![long_run_of_flat_ids]));
    all
}

fn scalar() -> Variant {
    Variant::new(Route::Specialised, "-cl-wfv=never")
}

fn oclgrind() -> Variant {
    Variant::new(Route::Oclgrind, "-cl-opt-disable")
}

/// The compiler's own choice and each width, specialised and general.
fn vector_variants() -> Vec<Variant> {
    let forced = [4, 8, 16, 32, 64].map(|width| format!("-fvector-width={width}"));
    let options = [""].into_iter().chain(forced.iter().map(String::as_str));
    options.flat_map(|options| [Route::Specialised, Route::General].map(|route| Variant::new(route, options))).collect()
}

fn kernels(seeds: Range<u64>) -> Vec<Kernel> {
    seeds.map(Kernel::new).collect()
}

fn every_width_agrees_with_the_scalar_path(sandbox: &Sandbox) {
    let mut search = Search::new(sandbox);
    // Wide code takes long to compile, so it gets fewer kernels.
    for (seeds, variants) in [0..14, 14..22, 22..25].into_iter().zip(vector_variants().chunks(4)) {
        search.compare(&kernels(seeds), variants);
    }
    search.finish();
}

/// The scalar path folds too, but no build does without optimisation.
fn compare_flat_ids(sandbox: &Sandbox, seeds: Range<u64>) {
    let mut search = Search::new(sandbox);
    for batch in Vec::from_iter(seeds.map(flat::kernel)).chunks(BATCH) {
        let forced = format!("-fvector-width={}", 4 << (batch[0].seed as usize / BATCH % 4));
        search
            .compare(batch, &["-cl-opt-disable", "", &forced].map(|options| Variant::new(Route::Specialised, options)));
    }
    search.finish();
}

fn folded_ids_agree_with_flat_ones(sandbox: &Sandbox) {
    compare_flat_ids(sandbox, 0..40);
    let remarks = sandbox.line("compile recipe.json --target cpu:native -o k.kmx").succeeds().stdout;
    assert!(remarks.matches("folded").count() >= 5, "{remarks}");
}

fn the_scalar_path_agrees_with_oclgrind(sandbox: &Sandbox) {
    let mut search = Search::new(sandbox);
    search.compare(&kernels(0..36), &[oclgrind()]);
    search.finish();
}

fn the_gpu_agrees(sandbox: &Sandbox) {
    let variants = ["", "-fno-specialize"].map(|more| Variant::new(Route::Gpu, &format!("{EXACT_ARITHMETIC} {more}")));
    let mut search = Search::new(sandbox);
    kernels(0..60).chunks(BATCH).for_each(|batch| search.compare(batch, &variants));
    search.finish();
}

fn spirv_agrees_with_source(sandbox: &Sandbox) {
    let mut search = Search::new(sandbox);
    search.compare(&kernels(36..56), &[Variant::new(Route::Spirv, "")]);
    search.finish();
}

fn marker_counts_do_not_depend_on_the_width(sandbox: &Sandbox) {
    variant::write_job(sandbox, &kernels(56..62), "k.cl");
    let counts = |options| sandbox.report(&["--options", &format!("-w -fmarker-count=me {options}")])["markers"].take();
    let expected = counts("-cl-wfv=never");
    assert!(expected["total"].as_u64().unwrap() > 1000);
    for options in ["-fvector-width=4", "-fvector-width=32"] {
        assert_eq!(counts(options), expected, "with {options}");
    }
}

fn the_reducer_keeps_only_what_fails(_: &Sandbox) {
    let has_atomic = |kernel: &Kernel| reduce::unmarked(&kernel.marked).contains("atomic_xor");
    let whole = (0..).map(Kernel::new).find(has_atomic).unwrap();
    let reduced = reduce::reduce(whole.clone(), has_atomic);
    assert!(reduce::unmarked(&reduced.marked).contains("atomic_xor(&out[6 + (x & 1)], 1u);"));
    assert!(reduced.marked.len() < whole.marked.len());
}

fn chosen_seeds() -> Range<u64> {
    let seeds = std::env::var(SEEDS_VARIABLE).unwrap();
    let (first, end) = seeds.split_once("..").expect("seeds as FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn long_run_of_flat_ids(sandbox: &Sandbox) {
    compare_flat_ids(sandbox, chosen_seeds());
}

/// Each batch runs on the scalar path, on one vector variant, and on Oclgrind or through SPIR-V.
fn long_run(sandbox: &Sandbox) {
    // The widest variants take eight times as long to compile as the narrow ones, which get more turns.
    let all = vector_variants();
    let (turns, mut search) = ([&all[..], &all[..6], &all[..1]].concat(), Search::new(sandbox));
    for batch in kernels(chosen_seeds()).chunks(BATCH) {
        let turn = batch[0].seed as usize / BATCH;
        let second = if turn % 5 == 4 { Variant::new(Route::Spirv, "-cl-wfv=never") } else { oclgrind() };
        let variants = [turns[turn % turns.len()].clone(), second];
        search.compare(batch, &variants);
        eprintln!("up to seed {}: {} failures", batch[batch.len() - 1].seed, search.failures.len());
    }
    search.finish();
}

struct Search<'a> {
    sandbox: &'a Sandbox,
    /// The kernels that failed, and how they were built.
    failures: Vec<String>,
}

impl<'a> Search<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        Self { sandbox, failures: Vec::new() }
    }

    fn compare(&mut self, batch: &[Kernel], variants: &[Variant]) {
        let expected = scalar().run(self.sandbox, batch);
        for variant in variants {
            match (&expected, variant.run(self.sandbox, batch)) {
                (Ok(expected), Ok(got)) => {
                    let wrong = batch.iter().zip(expected.iter().zip(got)).filter(|(_, (want, got))| *want != got);
                    wrong.for_each(|(kernel, _)| self.report(kernel, variant));
                }
                _ if batch.len() == 1 => self.report(&batch[0], variant),
                _ => batch
                    .chunks(batch.len().div_ceil(4))
                    .for_each(|part| self.compare(part, std::slice::from_ref(variant))),
            }
        }
    }

    /// How the variant and the scalar path disagree on one kernel, if they do.
    fn disagreement(&self, kernel: &Kernel, variant: &Variant) -> Option<String> {
        let alone = std::slice::from_ref(kernel);
        match (scalar().run(self.sandbox, alone), variant.run(self.sandbox, alone)) {
            (Err(error), _) => Some(format!("scalar path: {error}")),
            (_, Err(error)) => Some(format!("failure: {error}")),
            (Ok(want), Ok(got)) => {
                let (at, (want, got)) = want[0].iter().zip(&got[0]).enumerate().find(|(_, (want, got))| want != got)?;
                Some(format!("mismatch: element {at} is {got}, and {want} on the scalar path"))
            }
        }
    }

    fn report(&mut self, kernel: &Kernel, variant: &Variant) {
        let title = format!("seed {} {variant}", kernel.seed);
        let mut how = self.disagreement(kernel, variant).unwrap_or_else(|| "it fails only in its batch".into());
        let mut shown = String::new();
        if self.failures.len() < MOST_REDUCTIONS {
            let same_kind = |other: String| other.split(':').next() == how.split(':').next();
            let small =
                reduce::reduce(kernel.clone(), |smaller| self.disagreement(smaller, variant).is_some_and(same_kind));
            how = self.disagreement(&small, variant).unwrap_or(how);
            shown = reduce::unmarked(&small.marked);
        }
        let Kernel { global, local, offset, bound, aliased, .. } = kernel;
        eprintln!(
            "{title}: {how}\nglobal {global:?}, local {local:?}, offset {offset:?}, n {bound}, aliased {aliased}\n{shown}"
        );
        self.failures.push(title);
    }

    fn finish(self) {
        assert!(self.failures.is_empty(), "these kernels fail: {:#?}", self.failures);
    }
}
