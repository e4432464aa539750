//! Which files are read, and what is said of the others.

use serde_json::json;

use crate::support::{STAMP, Scratch};

const QUERY: &str = "insert into recent select * from loans where lent_on > current_date - 30;";

#[test]
fn code_in_other_languages_is_counted_and_a_named_file_is_listed() {
    let scratch = Scratch::with(&[
        ("job.rs", STAMP),
        ("A.kt", ""),
        ("B.KT", ""),
        ("bin/report", "#!/usr/bin/env node\n"),
        ("tests/c.go", ""),
        ("notes.txt", ""),
    ]);
    assert_eq!(
        scratch.check("").json()["unread"],
        json!({"js": 1, "kt": 2})
    );
    let summary = scratch.asof("check").out;
    assert!(
        summary.contains("3 files in other languages not read (.js 1, .kt 2)"),
        "{summary}"
    );
    let skipped = scratch.check("job.rs A.kt notes.txt").json()["skipped"].clone();
    assert_eq!(
        (&skipped[0]["path"], &skipped[1]["path"]),
        (&json!("A.kt"), &json!("notes.txt"))
    );
    scratch
        .check("A.kt")
        .assert_refused(&["no supported source", "(.kt 1)"]);
}

#[test]
fn unrelated_data_is_passed_over_even_if_it_is_broken() {
    let large = format!(
        "{{\"timestamp.extractor\": \"Wallclock\"}}{}",
        " ".repeat(2 << 20)
    );
    let scratch = Scratch::with(&[
        ("job.sql", "select id from loans"),
        ("form.yaml", "select one: [\n\tsinks"),
        ("rows.json", "{\"flink\": 1}\n{\"flink\": 2}\n"),
        ("large.json", &large),
    ]);
    for arguments in ["", "--force-exclude job.sql form.yaml rows.json large.json"] {
        let report = scratch.check(arguments).json();
        assert_eq!(
            (&report["skipped"], &report["findings"]),
            (&json!([]), &json!([]))
        );
        assert_eq!(report["summary"]["files"], 1);
    }
}

#[test]
fn the_hooks_run_for_each_kind_of_file_that_is_read() {
    let script = "spark-submit tally.py $(date +%F)";
    let files = [
        ("a.SQL", QUERY),
        ("b.pkb", QUERY),
        ("c.sql.j2", QUERY),
        ("d.sqlx", QUERY),
        ("e.hql", QUERY),
        ("f.sh", script),
        ("g.d/load", &format!("#!/usr/bin/env bash\n{script}")),
        (
            "g.d/pull",
            &format!("#!/usr/bin/python3.12\nrun(\"{QUERY}\")"),
        ),
        ("h.sc", &format!("spark.sql(\"{QUERY}\")")),
        ("i.tf", &format!("query = \"{QUERY}\"")),
        ("j.properties", "timestamp.extractor=Wallclock"),
        ("k.crontab", &format!("@daily {script}")),
        ("l.d/crontab.txt.j2", &format!("@daily {script}")),
        (
            "m.d/Makefile",
            "load:\n\tspark-submit tally.py $$(date +%F)",
        ),
        ("n.mk", "load:\n\tspark-submit tally.py $$(date +%F)"),
        (
            ".github/workflows/o.yml",
            &format!(
                "on:\n  schedule: []\njobs:\n  a:\n    steps:\n      - run: {}",
                "spark-submit tally.py $(date +%F)"
            ),
        ),
    ];
    let report = Scratch::with(&files).check("").json();
    let findings = report["findings"].as_array().unwrap();
    let hooks = include_str!("../../.pre-commit-hooks.yaml");
    let patterns = hooks.lines().filter_map(|it| it.strip_prefix("  files: "));
    let patterns =
        Vec::from_iter(patterns.map(|it| regex::Regex::new(it.trim_matches('\'')).unwrap()));
    assert_eq!(patterns.len(), 3);
    let endings = include_str!("../../src/lower/languages.rs")
        .split("];")
        .next()
        .unwrap();
    let endings = endings
        .split('"')
        .skip(1)
        .step_by(2)
        .flat_map(str::split_whitespace);
    let names = endings
        .map(|it| format!("a.{it}"))
        .chain(files.map(|it| it.0.to_owned()));
    for name in names {
        assert!(patterns.iter().all(|it| it.is_match(&name)), "{name}");
    }
    for (name, _) in files {
        assert!(findings.iter().any(|it| it["path"] == name), "{name}");
    }
}

#[test]
fn sarif_doubles_a_brace_in_a_message() {
    let job = "import time\ndef keep(rows):\n    return [r for r in rows if r[f'{k}_at'] > time.time() - 9]";
    let sarif = Scratch::with(&[("job.py", job)])
        .asof("check --format sarif")
        .out;
    assert!(sarif.contains("{{k}}_at"), "{sarif}");
}
