use super::check;
use crate::check::tests::{check_files, report};

const RECENT: &str = "{% macro recent(column) %}{{ column }} >= now() - interval '{{ var('days') }}' day{% endmacro %}";

#[test]
fn a_macro_is_judged_where_it_is_used() {
    check_files(&[
        ("macros/recent.sql", RECENT),
        (
            "macros/clock.sql",
            "
            {% macro clock() %}{{ return(adapter.dispatch('clock', 'job')()) }}{% endmacro %}
            {% macro snowflake__clock() %} sysdate() {% endmacro %}
        ",
        ),
        (
            "models/orders.sql",
            "
            {{ config(incremental_predicates=[recent('dest.day')]) }} --~ relative-date-filter
            {{ log(clock()) }} --~ cleared telemetry
            select {{ job.clock() }} as built_at from {{ ref('raw') }} --~ wall-clock-stamp warning
            -- {{ recent('day') }}
            {% if is_incremental() %} where {{ recent('day') }} {% endif %} --~ relative-date-filter
        ",
        ),
    ]);
}

#[test]
fn many_uses_of_a_macro_are_one_finding() {
    let paths: Vec<String> = (0..20).map(|it| format!("models/m{it}.sql")).collect();
    let mut files = vec![("macros/recent.sql", RECENT)];
    files.extend(
        paths
            .iter()
            .map(|it| (&**it, "select 1 from t where {{ recent('day') }}")),
    );
    let mut report = report(&files);
    report.fold();
    assert_eq!(report.findings.len(), 1);
    assert_eq!(report.findings[0].also.len(), 19);
}

#[test]
fn clocks_pass_through_jinja_strings_and_variables() {
    check(
        r#"
        {% set dt = modules.datetime.datetime %}
        {% set day = dt.now().strftime('%F') %} --~ wall-clock-stamp warning
        {% set cutoff %} current_date - 3 {% endset %} --~ relative-date-filter
        {{ config(post_hook="delete from {{ this }} where day < current_date - 90") }} --~ wall-clock-expiry
        select '{{ day }}' as built_on from t
        where day > {{ cutoff }}
          and day > {{ other_package.shift("current_date", "}}") }} --~ relative-date-filter
    "#,
    );
}

#[test]
fn the_clock_is_an_entry_only_in_place_of_a_time_that_can_be_set() {
    check("
        {% set name = var('column') %}
        select coalesce(t.{{ name | lower }}, now()) as seen from t where true --~ wall-clock-stamp warning
        {% if var('start', none) %} and day >= '{{ var('start') }}'
        {% else %} and day >= current_date - 3 {% endif %} --~ cleared entry
        {% if is_incremental() %} and day >= current_date - 3 --~ relative-date-filter
        {% else %} and day >= '{{ var('start_date') }}' {% endif %}
        {% if var('start') %} and day >= '{{ var('start') }}'
        {% elif target.name == 'ci' %} and day >= current_date - 3 --~ cleared scratch
        {% else %} {% endif %}
        and day >= current_date - {{ var('days', 3) }} --~ relative-date-filter
        {% if var('days') %} and day > now() - interval '{{ var('days') }}' day --~ relative-date-filter
        {% else %} and day > now() - interval '3' day {% endif %} --~ relative-date-filter
    ");
}

#[test]
fn tests_write_nothing() {
    check(
        "
        {% test is_past(model, column_name) %}
        select * from {{ model }} where {{ column_name }} > current_date --~ cleared telemetry
        {% endtest %}
    ",
    );
}

#[test]
fn a_snapshot_may_name_its_time_in_another_call() {
    check(
        "{% snapshot s %}{{ config(updated_at='exported') }}{{ config(strategy='check') }}{% endsnapshot %}",
    );
}

#[test]
fn the_project_file_has_defaults_and_hooks() {
    check_files(&[(
        "dbt_project.yml",
        r#"
name: shop # now()
vars:
  as_of: '{{ run_started_at }}' #~ cleared entry
models:
  shop:
    +post-hook:
      - "update {{ this }} set built_at = now()" #~ wall-clock-stamp warning
"#,
    )]);
}

#[test]
fn a_macro_that_must_be_given_its_end_date_closes_an_open_interval() {
    crate::check::tests::check_files(&[
        (
            "macros/days.sql",
            "{% macro days(end_date) %} coalesce({{ end_date }}, current_date) {% endmacro %}",
        ),
        (
            "models/stays.sql",
            "select {{ days('left_on') }} as stayed_until from stays --~ wall-clock-stamp",
        ),
    ]);
}

#[test]
fn only_what_dbt_builds_is_an_error() {
    let settings = "name: shop
model-paths: ['transform']
models:
  shop:
    spare:
      +enabled: false
      kept:
        +enabled: true";
    let model = |config: &str, level: &str| {
        format!(
            "{config} select * from {{{{ ref('orders') }}}} where day > current_date - 3 --~ relative-date-filter {level}"
        )
    };
    let ephemeral = "{{ config(materialized='ephemeral') }}";
    check_files(&[
        ("dbt_project.yml", settings),
        ("transform/live.sql", &model("", "")),
        ("drafts/next.sql", &model("", "note")),
        ("transform/spare/off.sql", &model("", "warning")),
        ("transform/spare/kept.sql", &model("", "")),
        (
            "transform/spare/own.sql",
            &model("{{ config(enabled=true) }}", ""),
        ),
        (
            "transform/trial.sql",
            &model(
                "{% if target.name == 'ci' %}{{ config(enabled=false) }}{% endif %}",
                "",
            ),
        ),
        ("transform/lonely.sql", &model(ephemeral, "warning")),
        ("transform/pasted.sql", &model(ephemeral, "")),
        ("transform/user.sql", "select * from {{ ref('pasted') }}"),
        (
            "scripts/load.sql",
            "insert into recent select * from orders where day > current_date - 3 --~ relative-date-filter",
        ),
    ]);
}

#[test]
fn what_is_appended_to_a_list_is_no_setting_for_its_first_day() {
    check_files(&[(
        "pages.sql",
        "{% set days = ['current_date'] %} --~ relative-date-filter
        {% for day in var('more_days') %}{% set days = days.append(day) %}{% endfor %}
        select * from {{ ref('views') }} where day in ({{ days | join(',') }})",
    )]);
}

#[test]
fn a_joined_string_may_hold_the_default_of_a_variable() {
    check(
        r#"
        {% set chosen = "day = coalesce(cast(nullif('" ~ var("as_of", "") ~ "', '') as date), current_date)" %}
        {% set both = "day <= COALESCE(" ~ var("until") ~ ", current_date) and day > current_date - 3" %} --~ relative-date-filter
        {% set other = "day > greatest(" ~ var("since") ~ ", current_date - 3)" %} --~ relative-date-filter
        select * from {{ ref('orders') }} where {{ chosen }} and {{ both }} and {{ other }}
        "#,
    );
}

#[test]
fn a_joined_string_goes_on_after_a_quoted_value() {
    check(
        r#"
        {% set recent = "region = '" ~ var('region') ~ "' and day > current_date - 3 and kind = '" ~ var('kind') ~ "'" %} --~ relative-date-filter
        {% set quoted = "note = '" ~ var('note') ~ " current_date'" %}
        select * from {{ ref('orders') }} where {{ recent }} and {{ quoted }}
        "#,
    );
}
