//! dbt projects and plain SQL.

use crate::support::{Job, assert_has};

const TABLES: &str = "name: shop\nmodels:\n  shop:\n    +materialized: table\n";
const RECENT: &str = "select * from {{ ref('orders') }} where placed_on > current_date - 30\n";

fn project(files: &[(&str, &str)]) -> Job {
    Job::of(&[&[("dbt_project.yml", TABLES)], files].concat())
}

#[track_caller]
fn becomes(before: &str, after: &str) {
    let model = |it| format!("select * from {{{{ ref('orders') }}}} where placed_at > {it}\r\n");
    let job = project(&[("models/recent.sql", &model(before))]);
    job.fix_all("");
    assert_eq!(job.read("models/recent.sql"), model(after));
    assert_has(
        &job.read("macros/as_of_or.sql"),
        "{% macro as_of_or(present) %}",
    );
    job.asof("check --select relative-date-filter,wall-clock-stamp,arrival-as-event-time,unused-suppression --deny-warnings").ok();
}

#[test]
fn a_read_is_handed_to_the_macro_in_each_layer() {
    becomes("CURRENT_DATE() - 3", "{{ as_of_or('CURRENT_DATE()') }} - 3");
    becomes(
        "current_date('Asia/Tokyo') - 3",
        "{{ as_of_or(\"current_date('Asia/Tokyo')\") }} - 3",
    );
    becomes(
        "{{ dbt.dateadd('day', -3, 'now()') }}",
        "{{ dbt.dateadd('day', -3, as_of_or('now()')) }}",
    );
    becomes(
        "{{ dbt.dateadd('day', -3, \"date(now())\") }}",
        "{{ dbt.dateadd('day', -3, \"date(\" ~ as_of_or('now()') ~ \")\") }}",
    );
    becomes(
        "{{ dbt_date.n_days_ago(3) }}",
        "{{ as_of_or(dbt_date.n_days_ago(3)) }}",
    );
    becomes(
        "'{{ run_started_at.date() }}'",
        "'{{ as_of_or(run_started_at).date() }}'",
    );
}

#[test]
fn a_macro_calls_it_by_the_projects_name() {
    let job = project(&[
        (
            "macros/recent.sql",
            "{% macro recent(day) %}{{ day }} > current_date - 3{% endmacro %}",
        ),
        (
            "models/a.sql",
            "select * from {{ ref('orders') }} where {{ recent('placed_on') }}",
        ),
    ]);
    job.fix_all("");
    assert_has(
        &job.read("macros/recent.sql"),
        "> {{ shop.as_of_or('current_date') }} - 3",
    );
}

#[test]
fn the_patch_makes_the_macros_file() {
    let job = project(&[("models/a.sql", RECENT)]);
    job.write("fix.patch", &job.asof("fix --diff").ok());
    assert!(!job.path("macros").exists());
    job.git("apply fix.patch");
    assert_has(&job.read("macros/as_of_or.sql"), "{% endmacro %}");
    assert_has(&job.asof("fix --diff").stderr, "nothing to fix\n");
}

#[test]
fn a_variable_or_macro_of_the_project_is_used() {
    let day = "select * from {{ ref('orders') }} where day = '{{ var(\"run_date\") }}'";
    let job = project(&[("models/a.sql", RECENT), ("models/b.sql", day)]);
    job.fix_all("");
    assert_has(&job.read("macros/as_of_or.sql"), "var('run_date', none)");

    let own = "{% macro as_of_date() %}{{ var('day', 'current_date') }}{% endmacro %}";
    let job = project(&[("models/a.sql", RECENT), ("macros/own.sql", own)]);
    job.fix_all("");
    assert_has(&job.read("models/a.sql"), "> {{ as_of_date() }} - 30");
    assert!(!job.path("macros/as_of_or.sql").exists());

    let job = project(&[("models/a.sql", RECENT)]);
    job.write(
        "dbt_project.yml",
        &format!("{TABLES}vars:\n  as_of: 2020-01-01\n"),
    );
    job.refuses("other-as-of");
}

#[test]
fn views_are_left_however_they_are_configured() {
    Job::of(&[
        ("dbt_project.yml", "name: shop\n"),
        ("models/a.sql", RECENT),
    ])
    .refuses("view");
    let own = format!("{{{{ config(materialized='view') }}}}\n{RECENT}");
    project(&[("models/a.sql", &own)]).refuses("view");
    let properties = "models:\n  - name: a\n    config:\n      materialized: view\n";
    project(&[("models/a.sql", RECENT), ("models/schema.yml", properties)]).refuses("view");

    let job = project(&[("models/staging/a.sql", RECENT)]);
    job.write(
        "dbt_project.yml",
        &format!("{TABLES}    staging: {{+materialized: view}}\n"),
    );
    job.refuses("view");
    job.write("models/staging/a.sql", &own.replace("view", "table"));
    job.fix_all("");

    let reader = "{{ config(materialized='view') }} select * from {{ ref('a') }}";
    project(&[
        ("models/a.sql", &own.replace("view", "ephemeral")),
        ("models/b.sql", reader),
    ])
    .refuses("view");
}

#[test]
fn a_definition_that_the_database_keeps_is_left() {
    let ddl = "{% macro make() %} create table orders (id int, placed_on date default current_date) {% endmacro %}";
    project(&[("macros/make.sql", ddl)]).refuses("definition");
}

#[test]
fn load_times_and_cursors_are_left() {
    let load = "select id, current_timestamp as loaded_at from {{ ref('raw') }}";
    project(&[("models/a.sql", load)]).refuses("load-time");
    let next =
        "select * from {{ ref('a') }} where loaded_at > (select max(loaded_at) from {{ this }})";
    project(&[("models/a.sql", load), ("models/b.sql", next)]).refuses("cursor");
}

#[test]
fn a_models_filters_are_repaired_together_or_not_at_all() {
    let model = RECENT.replace('\n', " and seen > unix_timestamp() - 60");
    let job = project(&[("models/a.sql", &model)]);
    job.refuses("partial");
    assert_has(&job.asof("fix").ok(), "the read at models/a.sql:1:82 ");
}

#[test]
fn a_moment_that_is_cast_to_its_day_is_no_load_time() {
    let model = |read| format!("select id, {read} as checked_on from {{{{ ref('raw') }}}}");
    for read in ["now()::date", "CAST(current_timestamp AS DATE)"] {
        project(&[("models/a.sql", &model(read))]).fix_all("");
    }
    project(&[("models/a.sql", &model("now()::datetime"))]).refuses("load-time");
}

#[test]
fn plain_sql_uses_a_date_that_it_has() {
    let query = |day| {
        format!(
            "insert into sales select * from orders where placed_on > current_date - interval '3 days' and placed_on < {day}"
        )
    };
    for day in [":as_of", "%(run_date)s", "'{{ ds }}'"] {
        let job = Job::of(&[("sales.sql", &query(day))]);
        job.fix_all("");
        assert_has(
            &job.read("sales.sql"),
            &format!("> cast({day} as date) - interval"),
        );
    }
    let moment = query(":as_of").replace("current_date", "now()");
    Job::of(&[("sales.sql", &moment)]).refuses("not-a-day");
    Job::of(&[("sales.sql", &query(":until"))]).refuses("no-parameter");
    project(&[("sql/sales.sql", &query("due_on"))]).refuses("no-parameter");
}

#[test]
fn unsafe_fixes_end_the_period_too() {
    let job = project(&[("models/a.sql", RECENT)]);
    job.fix_all("--unsafe-fixes");
    let today = "{{ as_of_or('current_date') }}";
    assert_has(
        &job.read("models/a.sql"),
        &format!("(placed_on > {today} - 30 and placed_on <= {today})"),
    );
}

#[test]
fn one_job_is_repaired() {
    let job = project(&[("models/a.sql", RECENT), ("models/b.sql", RECENT)]);
    job.asof("fix --job b").ok();
    assert_eq!(job.read("models/a.sql"), RECENT);
    assert_has(&job.read("models/b.sql"), "as_of_or");
}

#[test]
fn reports_carry_the_repair_once_the_macro_is_there() {
    let job = project(&[("models/a.sql", RECENT)]);
    let report = |format: &str| -> serde_json::Value {
        serde_json::from_str(
            &job.asof(&format!("check models/b.sql --format {format}"))
                .stdout,
        )
        .unwrap()
    };
    job.write("models/b.sql", RECENT);
    assert!(report("json")["findings"][0]["repair"].is_null());
    job.asof("fix models/a.sql").ok();
    let edit = &report("json")["findings"][0]["repair"]["edits"][0];
    assert_eq!(edit["text"], "{{ as_of_or('current_date') }}");
    assert_eq!(
        (&edit["column"], &edit["end_column"]),
        (&53.into(), &65.into())
    );
    let change = &report("sarif")["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0];
    assert_eq!(
        change["replacements"][0]["insertedContent"]["text"],
        edit["text"]
    );
    assert_eq!(
        change["replacements"][0]["deletedRegion"]["startColumn"],
        53
    );
}

#[test]
fn a_read_whose_own_text_matters_is_left() {
    let unnamed = "select id, current_date from {{ ref('orders') }}\n";
    project(&[("models/dated.sql", unnamed)]).refuses("unnamed-column");
    // A name would not help here.
    let plain = "insert into dated select id, current_date from orders";
    Job::of(&[("dated.sql", plain)]).refuses("no-parameter");
    let since = "{% macro since(anchor) %}{% if anchor == 'current_date' %}day > {{ anchor }} - 3{% endif %}{% endmacro %}";
    let model = "select * from {{ ref('orders') }} where {{ since('current_date') }}\n";
    let job = project(&[("macros/since.sql", since), ("models/recent.sql", model)]);
    job.asof("fix").ok();
    assert_eq!(job.read("models/recent.sql"), model);
}

#[test]
fn a_variable_that_may_hold_sql_is_not_taken_for_the_as_of() {
    let bare = "select * from {{ ref('orders') }} where day = {{ var('run_date') }}";
    let job = project(&[("models/a.sql", RECENT), ("models/b.sql", bare)]);
    job.fix_all("");
    assert!(!job.read("macros/as_of_or.sql").contains("run_date"));

    let bare = bare.replace("run_date", "as_of");
    project(&[("models/a.sql", RECENT), ("models/b.sql", &bare)]).refuses("other-as-of");
}

#[test]
fn a_materialization_that_dbt_ignores_does_not_count() {
    let view = "{{ config(materialized='view') }}";
    let table = view.replace("view", "table");
    for head in [format!("{{# {view} #}}"), format!("{view}{table}")] {
        project(&[("models/a.sql", &format!("{head}\n{RECENT}"))]).fix_all("");
    }
    let job = project(&[("models/marts/a.sql", RECENT)]);
    job.write("dbt_project.yml", &TABLES.replace("  shop:", "  marts:"));
    job.refuses("view");
}

#[test]
fn a_macro_may_set_the_materialization() {
    let body = format!("{{{{ config(materialized='table') }}}}\n{RECENT}");
    let whole = format!("{{% macro recent() %}}\n{body}{{% endmacro %}}");
    Job::of(&[
        ("dbt_project.yml", "name: shop\n"),
        ("macros/recent.sql", &whole),
        ("models/a.sql", "{{ recent() }}"),
    ])
    .fix_all("");
}

#[test]
fn a_day_that_a_cursor_resumes_from_keeps_its_model_on_the_real_clock() {
    let model = "{{ config(materialized='incremental') }}
select id, current_date as snapshot_date from {{ ref('accounts') }}
{% if is_incremental() %} where current_date >= (select max(snapshot_date) from {{ this }}) {% endif %}";
    project(&[("models/a.sql", model)]).refuses("partial");
}
