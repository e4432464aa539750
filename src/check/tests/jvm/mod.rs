//! Java and Scala.

mod calendars;
mod fixtures;
mod java;
mod scala;

use super::check_files;

#[track_caller]
fn java(text: &str) {
    check_files(&[("Job.java", text)]);
}

#[track_caller]
fn scala(text: &str) {
    check_files(&[("Job.scala", text)]);
}
