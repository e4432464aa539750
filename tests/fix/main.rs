//! `asof fix` on small projects. Crates are then compiled and run; `tests/engines` runs the others.

mod compiler;
mod dbt;
mod examples;
mod files;
mod libraries;
mod polling;
mod python;
mod python_refusals;
mod queries;
mod refusals;
mod selection;
mod sharing;
mod support;
mod threading;
mod unsafe_fixes;
