//! The lists of LLVM's passes that run between ours. They are short, because a cold start waits for them.

/// What our passes need even when optimisation is off.
pub const ESSENTIAL: &str = "sroa,simplifycfg";

/// Folds the constants of a launch, and leaves the rest as it was written.
pub const CONSTANTS: &str = "sroa,early-cse";

/// On one work-item's program, once it is specialised. Nothing here may duplicate a barrier under a condition, widen
/// a counter, or merge into a phi what the vectoriser could see the stride of.
pub const ITEM: &str = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-rotate,licm<allowspeculation>),instcombine<no-verify-fixpoint>,loop(loop-deletion),\
    loop-unroll<O3;no-partial;no-peeling;no-runtime;no-upperbound>,sroa,gvn<no-pre;no-load-pre>,correlated-propagation,\
    instcombine<no-verify-fixpoint>,dse,adce,simplifycfg";

/// After our passes have changed the loops of that program.
pub const RESHAPED: &str = "simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),adce";

/// Removes the tests of indices that cannot leave their tally.
pub const TALLIES: &str = "instcombine<no-verify-fixpoint>,correlated-propagation,instcombine<no-verify-fixpoint>";

/// On each barrier region.
pub const REGION: &str = "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(licm<allowspeculation>),dse,adce";

/// Unrolls the loops that are marked for it.
pub const UNROLL: &str = "loop-unroll<O1;no-partial;no-peeling;no-runtime;no-upperbound>,early-cse,simplifycfg";

/// On what the vectoriser has just emitted: most of it is dead.
pub const VECTOR: &str = "mem2reg,instsimplify,simplifycfg,adce,early-cse,correlated-propagation,simplifycfg,\
    instcombine<no-verify-fixpoint>,simplifycfg";

/// On a function whose interior has just been copied.
pub const INTERIOR: &str = "simplifycfg,adce";

/// On the whole module, with the work-item loops in place.
pub fn join(optimise: bool) -> String {
    const SIMPLIFY: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,jump-threading,\
        correlated-propagation,loop-mssa(loop-rotate,licm<allowspeculation>,simple-loop-unswitch),\
        loop(indvars,loop-deletion,loop-unroll-full),gvn,instcombine<no-verify-fixpoint>,dse,\
        loop-mssa(licm<allowspeculation>),adce,simplifycfg";
    format!("always-inline,globaldce,function({})", if optimise { SIMPLIFY } else { ESSENTIAL })
}

/// After that, if a region has stayed scalar.
pub const LOOPS_ON_LANES: &str = "function(loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer)";

/// Last of all.
pub const TIDY: &str =
    "function(vector-combine,loop-unroll<O2>,instcombine<no-verify-fixpoint>,sink,div-rem-pairs,simplifycfg)";
