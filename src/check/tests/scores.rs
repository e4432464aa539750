//! The score, with the weights that are shipped.

use super::large::with_others;
use crate::catalog::{BUILT_IN, Level};
use crate::check::{Finding, check};
use crate::project::Project;

#[track_caller]
fn only_finding(files: &[(&str, &str)]) -> Finding {
    let mut findings = check(&Project::in_memory(files), &BUILT_IN).findings;
    assert_eq!(findings.len(), 1);
    findings.remove(0)
}

const FILTER: &str = r#"
import csv, sys
from datetime import date, timedelta
class TYPE:
    def FUNCTION(self, rows):
        return [row for row in rows if row["day"] > start()]
def start():
    return date.today() - timedelta(days=30)  # COMMENT
if __name__ == "__main__":
    csv.writer(sys.stdout).writerows(TYPE().FUNCTION(csv.DictReader(open("orders.csv"))))
"#;

#[test]
fn a_look_back_is_an_error_in_a_job_and_a_warning_in_a_draft_of_a_monitor() {
    assert_eq!(
        only_finding(&with_others("jobs/orders.py", FILTER)).level,
        Level::Error
    );
    let monitor = only_finding(&with_others("drafts/monitor_test_run.py", FILTER));
    assert_eq!(
        (monitor.level, monitor.because),
        (Level::Warning, "unlikely-fault")
    );
}

#[test]
fn a_timer_has_no_score() {
    let text = r#"
import csv, sys, time
if __name__ == "__main__":
    out, last = csv.writer(sys.stdout), 0
    for row in csv.reader(open("orders.csv")):
        now = time.monotonic()
        if now - last < THROTTLE:
            continue
        last = now
        out.writerow(row)
"#;
    let throttle = only_finding(&with_others("drafts/monitor_test_run.py", text));
    assert_eq!(throttle.level, Level::Error);
    assert!(throttle.score.is_none());
}

#[test]
fn a_small_project_has_no_scores() {
    let monitor = only_finding(&[("drafts/monitor_test_run.py", FILTER)]);
    assert_eq!(monitor.level, Level::Error);
    assert!(monitor.score.is_none());
}

#[test]
fn a_high_score_makes_up_for_an_unknown_link() {
    let text = "select * from orders where day > current_date - 7";
    let lone = only_finding(&with_others("orders.hql", text));
    assert_eq!((lone.level, lone.because), (Level::Error, "likely-fault"));
    assert!(lone.score.unwrap().features.contains_key("only-answers"));
}

#[test]
fn comments_and_the_names_of_functions_and_types_give_a_score_no_words() {
    let features = |word: &str| {
        let text = FILTER.replace("FUNCTION", word).replace("COMMENT", word);
        let text = text.replace("start", &format!("{word}_start"));
        let text = text.replace("TYPE", &(word[..1].to_uppercase() + &word[1..]));
        let features = only_finding(&with_others("jobs/orders.py", &text))
            .score
            .unwrap()
            .features;
        Vec::from_iter(
            features
                .into_keys()
                .filter(|it| it.starts_with("code:") || it.starts_with("place")),
        )
    };
    let plain = features("pick");
    let words = BUILT_IN
        .weights
        .keys()
        .filter_map(|it| it.strip_prefix("place:"));
    let words = Vec::from_iter(words.filter(|it| it.len() > 5));
    assert!(words.len() > 20);
    for word in words {
        assert_eq!(features(&format!("pick_{word}")), plain, "{word}");
    }
}
