//! Configuration files, Dataform, and valid code that a parser needs help with.

use super::{check_files, mismatches, report};
use crate::catalog::systems::SYSTEMS;

#[test]
fn each_key_has_an_example_that_uses_it_and_gives_the_marked_result() {
    let mut problems = Vec::new();
    for rule in SYSTEMS.iter().flat_map(|it| &it.rules) {
        let files = [(&*rule.example.0, &*rule.example.1)];
        let is_reported = report(&files)
            .findings
            .iter()
            .any(|it| it.message == rule.message);
        let own = mismatches(&files)
            .into_iter()
            .chain((!is_reported).then(|| "unused".into()));
        problems.extend(own.map(|it| format!("{}: {it}", rule.key[0])));
    }
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

#[test]
fn a_system_is_known_wherever_its_settings_are_kept() {
    let manifest = r#"
kind: ConfigMap
data:
  flink-conf.yaml: |
    parallelism.default: {{ .Values.parallelism }}
    table.exec.state.ttl: 1 h #~ wall-clock-expiry
  vector.toml: |
    [sinks.logs]
    out_of_order_action = "drop" #~ dropped-late-data note
---
args: [run, -Dtable.exec.state.ttl=1h] #~ wall-clock-expiry
environment:
  - |
    FLINK_PROPERTIES=
    table.exec.state.ttl: 2 h #~ wall-clock-expiry
"#;
    check_files(&[("chart/settings.yaml", manifest)]);
    let connector = r#"{"config": {
        "timestamp.extractor": "Wallclock" //~ arrival-as-event-time
    }}"#;
    check_files(&[("anything.JSON", connector)]);
}

#[test]
fn a_setting_can_be_allowed() {
    let text =
        "# asof: allow(wall-clock-expiry) the state is only a cache\ntable.exec.state.ttl: 1 h\n";
    let report = report(&[("config.yaml", text)]);
    assert_eq!((report.findings.len(), report.suppressed.len()), (0, 1));
}

#[test]
fn sql_and_commands_among_the_values_are_read_unless_nothing_runs_them() {
    let job = r#"
description: select * from orders where day > current_date - 1
steps:
  - query: |
      insert into recent
      select * from orders where day > current_date - 7 --~ relative-date-filter
  - command: [sh, -c, "load --day $(date +%F)"] #~ relative-date-filter
"#;
    check_files(&[("job.yml", job)]);
    let dashboard = r#"{"targets": [{"refId": "A", "query": "select * from t where at > now()"}]}"#;
    check_files(&[("orders.json", dashboard)]);
}

#[test]
fn dataform_is_sql_around_its_javascript() {
    let model = r#"config {
  type: "incremental", // it's a } in a comment
  description: "select current_date",
  bigquery: { partitionExpirationDays: 30 } //~ wall-clock-expiry warning
}
js { const label = "current_date()"; }
pre_operations {
  delete from ${self()} where day >= current_date() - 3 --~ relative-date-filter
}
select id from ${ref("orders")}
${when(incremental(), `where day >= current_date() - ${days}`)} --~ relative-date-filter
"#;
    check_files(&[("definitions/recent.sqlx", model)]);
    let findings = report(&[("definitions/recent.sqlx", model)]).findings;
    assert_eq!(findings[0].jobs, ["recent"]);
    let assertion = "config { schema: vars.raw, type: \"assertion\", tags: [tag(1, 2)] }\nselect id from t where day > current_date()";
    check_files(&[("fresh.sqlx", assertion)]);
}

#[test]
fn valid_code_that_a_parser_refuses_is_read_whole() {
    let java = "import module java.base;
        class Job extends Base {
            Job(int n) { check(n); super(n); }
            java.util.@Nullable List<int @A []> sizes;
            void log(String @Nullable ... names) {}
            void run(Object it) {
                switch (it) { case A _, B _ -> {} case p.Outer.C(var x) -> {} default -> {} }
                if (it instanceof final A a) {}
            }
        }";
    let scala = "import scala.{PartialFunction => ?=>}
        object Job {
          def f(it: Any): Int = {
            val update = fetch()

            update onComplete { case _ => () }
            it match
            {
              case _ => 2
            }
          }
        }";
    let python = "# Databricks notebook source\npip install requests\n# COMMAND ----------\n  \
        from datetime import date\n  spark.table('t').withColumn('day', lit(date.today())).write.save('u')\n";
    // A file that is not read whole fails `report`.
    let found = report(&[("Job.java", java), ("Job.scala", scala), ("job.py", python)]);
    let place = &found.findings[0].place;
    assert!(python[place.span.range()].starts_with("date.today()"));
}

#[test]
fn a_package_named_like_a_library_hides_it_only_if_it_has_what_is_used() {
    let job = "import pandas as pd\ndef load(frame):\n    frame['day'] = pd.Timestamp.now()\n    frame.to_csv('a')";
    let count = |own| {
        report(&[
            ("plugins/jobs/load.py", job),
            ("plugins/pandas/__init__.py", own),
        ])
        .findings
        .len()
    };
    assert_eq!(count("from .helpers import *"), 1);
    assert_eq!(count("class Timestamp:\n    def now(): return 0"), 0);
}
