//! Runs two builds of a job on the same data: do they agree, which is faster, and where?
//!
//! Each question has its own runs, so that no instrument disturbs another's answer. The overall times come from builds
//! with no markers and no layer timing; the counts from a build with markers, which is never timed.

mod alignment;
mod pair;
mod result;
mod rounds;
mod scale;
mod spans;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use kernmux_runner::{Artifacts, Documents, Level, Observer, Options, Quiet, Result};

pub use alignment::Divergence;
use pair::Pair;
pub use result::{Comparison, LayerComparison, Side, SpanComparison};

/// Compares B with A.
///
/// ```no_run
/// use kernmux_analysis::compare::{Build, Settings, compare};
/// use kernmux_runner::{Artifacts, Dialect, Documents};
///
/// let documents = Documents::load("recipe.json".as_ref(), Some("profile.json".as_ref()), Dialect::Kernmux)?;
/// let [a, mut b] = ["A", "B"].map(|title| Build::new(title, &documents, &Artifacts::folder(".")));
/// b.options.compile_options = "-cl-fast-relaxed-math".into();
/// // SAFETY: the recipe's kernels stay inside their buffers.
/// let comparison = unsafe { compare(&a, &b, &Settings::default()) }?;
/// assert!(comparison.outputs_match && !comparison.overall.exceeds(5.0), "{comparison}");
/// # Ok::<(), kernmux_runner::Error>(())
/// ```
///
/// # Safety
/// Both builds' kernels run as native code in this process, as for [`Job::prepare`](kernmux_runner::Job::prepare).
pub unsafe fn compare(a: &Build, b: &Build, settings: &Settings) -> Result<Comparison> {
    // SAFETY: the caller's duty.
    unsafe { Pair::new([a, b]) }.compare(settings)
}

/// One side of a comparison.
#[derive(Clone)]
#[non_exhaustive]
pub struct Build {
    /// What messages call it.
    pub title: String,
    /// Its recipe and profile.
    pub documents: Documents,
    /// Its programs and data.
    pub artifacts: Artifacts,
    /// Its device and compile options.
    pub options: Options,
    /// Follows each of the many jobs that are made from it.
    pub observer: Arc<dyn Observer>,
}

impl Build {
    /// A build with the default options, and the [`Quiet`] observer.
    pub fn new(title: impl Into<String>, documents: &Documents, artifacts: &Artifacts) -> Self {
        Self {
            title: title.into(),
            documents: documents.clone(),
            artifacts: artifacts.clone(),
            options: Options::default(),
            observer: Arc::new(Quiet),
        }
    }
}

impl fmt::Debug for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Build").field("title", &self.title).field("options", &self.options).finish_non_exhaustive()
    }
}

/// How deep and how long to look.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// `Graph` times whole iterations, `Layer` each run too, and `Event` also spans of work within the runs.
    pub level: Level,
    /// Whether to count markers, and so check that both builds do the same work.
    pub count_markers: bool,
    /// The marker counts that the spans cover; by default, all.
    pub marker_span: Option<Range<u64>>,
    /// Whether to record [`Side::timeline`].
    pub timelines: bool,
    /// When to stop timing even if an interval is still wide. The fewest rounds that give an interval always run.
    pub time_limit: Duration,
    /// The fewest iterations of each build to time.
    pub least_iterations: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            level: Level::Graph,
            count_markers: false,
            marker_span: None,
            timelines: false,
            time_limit: Duration::from_secs(10),
            least_iterations: 0,
        }
    }
}
