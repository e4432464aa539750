//! Python as people write it.

mod decisions;
mod frames;
mod imports;
mod language;
mod notebooks;
mod pipelines;
mod schedulers;
mod sibling_names;

#[track_caller]
fn check(text: &str) {
    super::check_files(&[("job.py", text)]);
}
