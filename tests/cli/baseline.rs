use crate::support::*;

const GATE: &str = "--baseline known.json";

fn adopted() -> Scratch {
    let scratch = Scratch::with(&[("a.rs", STAMP), ("lib.rs", CALLER), ("util.rs", HELPER)]);
    assert_eq!(
        scratch
            .check("--write-baseline known.json --deny-warnings")
            .code,
        0
    );
    scratch
}

#[test]
fn old_findings_pass_wherever_they_move() {
    let scratch = adopted();
    let before = scratch.read("known.json");
    scratch.write(
        "a.rs",
        format!("{CLEAN}\n// Words.\n{}", STAMP.replace('(', " (\n")),
    );
    let answer = scratch.check(GATE);
    assert_eq!((answer.code, answer.places().len()), (0, 0));
    assert_eq!(answer.json()["summary"]["baselined"], 2);
    scratch.check("--write-baseline known.json");
    assert_eq!(scratch.read("known.json"), before);
    assert!(before.lines().nth(3).unwrap().contains(r#""path":"a.rs""#));
}

#[test]
fn a_second_copy_and_a_new_caller_are_new() {
    let scratch = adopted();
    scratch.write(
        "a.rs",
        STAMP.replace('}', "    out.send(chrono::Utc::now(), id);\n}"),
    );
    scratch.write("lib.rs", CALLER.replace("export", "upload") + CALLER);
    let answer = scratch.check(GATE);
    assert_eq!(answer.code, 1);
    assert_eq!(answer.places(), ["a.rs:3", "lib.rs:2"]);
}

#[test]
fn entries_that_no_longer_match_are_counted_but_not_those_out_of_view() {
    let scratch = adopted();
    let stale = |arguments: &str| {
        scratch.check(arguments).json()["summary"]["stale_baseline_entries"].clone()
    };
    assert_eq!(stale(&format!("{GATE} a.rs --ignore wall-clock-stamp")), 0);
    scratch.write("a.rs", CLEAN);
    assert_eq!(stale(GATE), 1);
    assert!(
        scratch
            .asof(GATE)
            .out
            .contains("1 baseline line no longer matched")
    );
}

#[test]
fn writing_for_one_path_keeps_the_other_entries_and_accepts_no_more() {
    let scratch = adopted();
    scratch.write("b.rs", STAMP);
    scratch.write("c.rs", STAMP);
    scratch.check("--write-baseline known.json b.rs");
    assert_eq!(scratch.check(GATE).places(), ["c.rs:2"]);
}

#[test]
fn a_baseline_saved_on_windows_is_read() {
    let scratch = adopted();
    let text = format!(
        "\u{feff}{}",
        scratch.read("known.json").replace('\n', "\r\n")
    );
    let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("known.json", bytes);
    assert_eq!(scratch.check(GATE).code, 0);
}

#[test]
fn a_baseline_that_cannot_be_used_is_refused() {
    let scratch = adopted();
    scratch
        .check("--baseline lost.json")
        .assert_refused(&["lost.json"]);
    scratch
        .check("--write-baseline a.rs")
        .assert_refused(&["source file"]);
    scratch
        .check("--write-baseline .")
        .assert_refused(&["not a regular file"]);
    for (text, why) in [
        ("<<<<<<< HEAD", "line 1"),
        ("[]", "no `version`"),
        (r#"{"version": 2, "findings": []}"#, "version 2"),
        (r#"{"version": 1}"#, "`findings`"),
    ] {
        scratch.write("known.json", text);
        scratch.check(GATE).assert_refused(&["known.json", why]);
    }
}

/// `tests/baselines/first-release` holds a project with the baseline that the first release wrote
/// for it. Several of its findings have since got another lint, level or place.
#[test]
fn a_baseline_of_the_first_release_accepts_the_same_faults_and_no_others() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/baselines/first-release");
    let scratch = Scratch::with(&[]);
    for entry in std::fs::read_dir(folder).unwrap().flatten() {
        scratch.write(
            entry.file_name().to_str().unwrap(),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    let all = scratch.check("").places();
    let answer = scratch.check("--baseline baseline.json --deny-warnings");
    assert_eq!((answer.code, answer.places()), (0, vec![]));
    assert_eq!(answer.json()["summary"]["baselined"], all.len());
    assert_eq!(answer.json()["summary"]["stale_baseline_entries"], 0);
    scratch.write("new.rs", STAMP);
    assert_eq!(
        scratch.check("--baseline baseline.json").places(),
        ["new.rs:2"]
    );
}

#[test]
fn a_baseline_of_the_first_release_accepts_a_column_in_brackets() {
    let entry = r#"{"path":"a.sql","lint":"wall-clock-stamp","fingerprint":"e94cec8b1a5180c5"}"#;
    let scratch = Scratch::with(&[
        (
            "a.sql",
            "update o set o.[SaleDay] = getdate() from [dbo].[orders] o",
        ),
        (
            "old.json",
            &format!(r#"{{"version": 1, "findings": [{entry}]}}"#),
        ),
    ]);
    let answer = scratch.check("--baseline old.json");
    assert_eq!(answer.json()["summary"]["baselined"], 1);
}

#[test]
fn a_read_stays_accepted_when_another_of_its_ends_is_reported() {
    let job = r#"
from datetime import date
def sales(out, row, day):
    out.send({"id": row.id, "sale_day": day})
def visits(out, row, day):
    out.send({"id": row.id, "visit_day": day})
def export(out, rows):
    for row in rows:
        day = date.today()
        sales(out, row, day)
        visits(out, row, day)
"#;
    let scratch = Scratch::with(&[("job.py", job)]);
    assert_eq!(scratch.asof("check --write-baseline old.json").code, 0);
    scratch.write("asof.toml", "audit-columns = ['sale_day']");
    assert_eq!(scratch.check("").code, 1);
    assert_eq!(scratch.check("--baseline old.json").code, 0);
}
