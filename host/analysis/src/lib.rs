//! Statistics, comparisons, traces and HTML pages for kernmux reports.
