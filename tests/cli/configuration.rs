use crate::support::*;

#[test]
fn settings_are_read_from_each_of_their_homes() {
    for (file, text) in [
        ("asof.toml", "exclude = ['web/**']".into()),
        ("asof.toml", "\u{feff}include = ['./job.rs']\r\n".into()),
        ("pyproject.toml", "[tool.asof]\nexclude = ['web/']".into()),
        (
            "Cargo.toml",
            "[workspace.metadata.asof]\nexclude = ['a.rs']".into(),
        ),
        (
            "web/Cargo.toml",
            package("web") + "[package.metadata.asof]\nexclude = ['*']",
        ),
    ] {
        let scratch = Scratch::with(&[("job.rs", STAMP), ("web/a.rs", STAMP), (file, &text)]);
        assert_eq!(scratch.check("").places(), ["job.rs:2"], "{text}");
    }
}

#[test]
fn an_excluded_helper_still_counts_and_an_excluded_caller_does_not() {
    let files = [("lib.rs", CALLER), ("util.rs", HELPER), ("web.rs", CALLER)];
    let scratch = Scratch::with(&files);
    scratch.write("asof.toml", "exclude = ['util.rs', 'web.rs']");
    assert_eq!(scratch.check("").places(), ["lib.rs:2"]);
    scratch.write("other.toml", "exclude = ['lib.rs']");
    assert_eq!(scratch.check("--config other.toml").places(), ["web.rs:2"]);
}

#[test]
fn levels_are_set_by_lint_and_by_path() {
    let scratch = Scratch::with(&[
        ("a.rs", STAMP),
        ("legacy/b.rs", STAMP),
        ("legacy/core/c.rs", STAMP),
        ("legacy/core/asof.toml", "lints.wall-clock-stamp = 'error'"),
        (
            "asof.toml",
            "[lints]\nwall-clock-stamp = 'warning'\n\
             [[overrides]]\npaths = ['legacy']\nlints = { wall-clock-stamp = 'allow' }",
        ),
    ]);
    let levels = scratch.check("").list("findings", "path:level");
    assert_eq!(levels, ["legacy/core/c.rs:error", "a.rs:warning"]);
}

#[test]
fn an_audit_column_excuses_no_other_use_of_the_same_read() {
    let job = |fields: &str| {
        format!("fn f(out: Sink) {{ let now = chrono::Utc::now(); out.send(Row {{ {fields} }}); }}")
    };
    let scratch = Scratch::with(&[
        ("asof.toml", "audit-columns = ['LOADED_AT', '_etl_*']"),
        (
            "audited.rs",
            &job("loaded_at: now, _etl_day: now.date_naive()"),
        ),
        ("first.rs", &job("loaded_at: now, report_day: now")),
        ("last.rs", &job("report_day: now, loaded_at: now")),
    ]);
    let answer = scratch.check("");
    assert_eq!(answer.places(), ["first.rs:1", "last.rs:1"]);
    assert_eq!(answer.list("cleared", "path:reason"), ["audited.rs:audit"]);
}

/// Only a large project has scores.
fn make_large(scratch: &Scratch) {
    for number in 0..12 {
        scratch.write(&format!("module_{number}.py"), "LIMIT = 1");
    }
}

#[test]
fn the_innermost_error_score_says_which_scored_findings_block() {
    let query = "insert into recent select * from orders where day > current_date - 7";
    let scratch = Scratch::with(&[("a/orders.sql", query), ("b/orders.sql", query)]);
    scratch.write("asof.toml", "error-score = 100");
    assert_eq!(scratch.check("").list("findings", "level"), ["error"; 2]);
    make_large(&scratch);
    assert_eq!(scratch.check("").code, 0);
    let plan = scratch.asof("plan --from 2025-01-01 --to 2025-01-10 --run-on 2026-01-01");
    assert_eq!(plan.code, 1, "a score must not save a lost day");
    scratch.write("b/asof.toml", "error-score = 10");
    assert_eq!(
        scratch.check("").list("findings", "path:because"),
        ["b/orders.sql:likely-fault", "a/orders.sql:unlikely-fault"]
    );
}

#[test]
fn scores_are_shown_on_request_in_the_formats_that_have_room() {
    let scratch = Scratch::with(&[(
        "orders.sql",
        "delete from orders where day < current_date - 7",
    )]);
    make_large(&scratch);
    assert!(
        scratch.check("").json()["findings"][0]
            .get("score")
            .is_none()
    );
    let score = scratch.check("--show-scores").json()["findings"][0]["score"].take();
    assert!(score["features"]["time:cutoff"].is_i64(), "{score}");
    let line = format!("score {} of 100: ", score["percent"]);
    assert!(scratch.asof("check --show-scores").out.contains(&line));
    let short = scratch.asof("check --show-scores --format short");
    short.assert_refused(&["needs the format human or json"]);
}

#[test]
fn a_project_brings_its_own_models() {
    let scratch = Scratch::with(&[
        ("a.rs", &STAMP.replace("chrono::Utc::now", "house::present")),
        ("asof.toml", "[models]\nrust = ['models/house.toml']"),
        (
            "models/house.toml",
            "[[model]]\npath = ['house::present']\nrole = 'calendar'",
        ),
    ]);
    assert_eq!(scratch.check("").places(), ["a.rs:2"]);
    scratch.write(
        "models/house.toml",
        "[[model]]\npath = ['a']\nrole = 'calender'",
    );
    scratch
        .check("")
        .assert_refused(&["models/house.toml:3:", "nearest is `calendar`"]);
}

#[test]
fn a_mistake_is_refused_with_its_line_and_the_nearest_name() {
    for (file, text, hint) in [
        (
            "asof.toml",
            "\nexclued = []",
            "key `exclued`; the nearest is `exclude`",
        ),
        (
            "asof.toml",
            "[lints]\nwall-clock-stmp = 'note'",
            "nearest is `wall-clock-stamp`",
        ),
        (
            "asof.toml",
            "[lints]\nwall-clock-stamp = 'eror'",
            "nearest is `error`",
        ),
        (
            "asof.toml",
            "[[overrides]]\npath = []",
            "nearest is `paths`",
        ),
        ("asof.toml", "[models]\nrsut = []", "no language `rsut`"),
        (
            "asof.toml",
            "[models]\nrust = ['lost.toml']",
            "cannot read lost.toml",
        ),
        ("asof.toml", "\nexclude = ['a[']", "is not a glob"),
        ("asof.toml", "\nexclude = 'web'", "expected a sequence"),
        ("asof.toml", "\nexclude = [", ""),
        ("asof.toml", "\nerror-score = 101", "from 0 to 100"),
        (
            "pyproject.toml",
            "[tool.asof]\naudit_columns = []",
            "`audit-columns`",
        ),
        (
            "Cargo.toml",
            "[package.metadata.asof]\nincludes = []",
            "`include`",
        ),
    ] {
        let scratch = Scratch::with(&[("a.rs", CLEAN), (file, text)]);
        scratch
            .check("")
            .assert_refused(&[&format!("{file}:2:"), hint]);
    }
}

#[test]
fn a_broken_manifest_without_settings_is_not_our_concern() {
    let scratch = Scratch::with(&[("a.rs", STAMP), ("template/Cargo.toml", "name = {{name}}")]);
    assert_eq!(scratch.check("").code, 1);
}
