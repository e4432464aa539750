//! SQL files, dbt projects and SQL in strings.

mod dbt;
mod order;
mod queries;
mod scripts;
mod strings;
mod t_sql;

#[track_caller]
fn check(text: &str) {
    super::check_files(&[("job.sql", text)]);
}
