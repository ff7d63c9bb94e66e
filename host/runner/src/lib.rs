//! Turns a recipe and a profile into a plan, runs it and reports on it.
