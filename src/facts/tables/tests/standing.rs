use super::{Standing, clocks, with};

fn standings(files: &[(&str, &str)]) -> Vec<Standing> {
    with(files, |tables, files| {
        clocks(files).map(|it| tables.standing(it)).collect()
    })
}

#[test]
fn a_later_migration_supersedes_what_it_replaces() {
    use Standing::*;
    let view = "create or replace view v as select * from t where day > now()";
    let default = "create table t (a timestamp default now(), b timestamp default now())";
    let task =
        "create task k as merge into t using s on a = b when matched then update set c = now()";
    let function = "create function f() returns void as $$ begin delete from s; update t set a = now(); end $$;
        update t set a = now()";
    for (earlier, later, expected) in [
        (view, view, vec![Superseded, Live]),
        (view, "drop view if exists public.v", vec![Superseded]),
        (view, "drop view other", vec![Live]),
        (
            default,
            "alter table t alter column a drop default",
            vec![Superseded, Live],
        ),
        (
            default,
            "alter table t drop column b",
            vec![Live, Superseded],
        ),
        (
            default,
            "alter table t alter column a set not null",
            vec![Live, Live],
        ),
        (
            default,
            "alter table t alter column a set default now()",
            vec![Superseded, Live, Live],
        ),
        (task, "alter task k suspend", vec![Live]),
        (task, "drop task k", vec![Superseded]),
        (function, "select 1", vec![Live, OneOff]),
        (function, "drop function f()", vec![Superseded, OneOff]),
    ] {
        for [first, second] in [
            ["db/views/V1.9__a.sql", "db/tasks/V1.10__b.sql"],
            ["migrations/0002_a.sql", "migrations/0010_b.sql"],
            ["db/2024-01-31-a/up.sql", "db/2024-02-01-b/up.sql"],
        ] {
            assert_eq!(
                standings(&[(first, earlier), (second, later)]),
                expected,
                "{first}: {later}"
            );
        }
    }
    assert_eq!(
        standings(&[("jobs/01_a.sql", view), ("jobs/02_b.sql", view)]),
        [Live, Live]
    );
    let down = [
        ("migrations/1_a.up.sql", view),
        ("migrations/2_b.down.sql", view),
    ];
    assert_eq!(standings(&down), [Live, Superseded]);
    let both = format!("-- migrate:up\n{view};\n-- migrate:down\n{view}");
    assert_eq!(
        standings(&[("migrations/1_a.sql", &both)]),
        [Live, Superseded]
    );
}

#[test]
fn a_migration_in_a_host_language_runs_once() {
    use Standing::*;
    let text = "from datetime import datetime
def upgrade():
    op.execute('update t set a = now()')
def downgrade():
    op.execute('update t set b = now()')";
    assert_eq!(
        standings(&[("alembic/versions/9f3c_fill.py", text)]),
        [OneOff, Superseded]
    );
    assert_eq!(
        standings(&[("shop/migrations/0002_fill.py", text)]),
        [OneOff, Superseded]
    );
    assert_eq!(
        standings(&[("shop/migrations/copy_orders.py", text)]),
        [Live, Live]
    );
}

#[test]
fn an_arm_for_another_target_is_outside_production() {
    use Standing::*;
    for (condition, expected) in [
        ("target.name != 'prod'", [OutsideProduction, Live]),
        ("target.name == 'prod'", [Live, OutsideProduction]),
        (
            "target.name in ['dev', 'ci'] and var('small')",
            [OutsideProduction, Live],
        ),
        ("target.name == 'dev' or var('small')", [Live, Live]),
        (
            "not (target.name | lower == 'production')",
            [OutsideProduction, Live],
        ),
        ("'prod' not in target.name", [OutsideProduction, Live]),
        ("target.name == 'snowflake'", [Live, Live]),
    ] {
        let arms = format!("{{% if {condition} %}} now() {{% else %}} now() {{% endif %}}");
        let text = format!("select 1 from t where day > {arms}");
        assert_eq!(standings(&[("model.sql", &text)]), expected, "{condition}");
    }
    let limit = (
        "limit.sql",
        "{% macro recent() %} day > now() {% endmacro %}",
    );
    let model = "select 1 from t {% if target.name == 'dev' %} where {{ recent() }} {% endif %}";
    assert_eq!(
        standings(&[limit, ("model.sql", model)]),
        [OutsideProduction]
    );
}

#[test]
fn dbt_never_runs_an_analysis() {
    let query = "select now() as day";
    let files = |settings| {
        [
            ("dbt/dbt_project.yml", settings),
            ("dbt/analyses/a.sql", query),
            ("dbt/models/b.sql", query),
        ]
    };
    assert_eq!(
        standings(&files("name: shop")),
        [Standing::Analysis, Standing::Live]
    );
    assert_eq!(
        standings(&files(
            "name: shop\nmodel-paths: ['analyses']\nanalysis-paths: ['models']"
        )),
        [Standing::Live, Standing::Analysis]
    );
}

#[test]
fn a_numbered_script_is_superseded_only_by_a_change_to_its_view() {
    use Standing::*;
    let view = "create or replace view mart.v as select * from t where day > now()";
    let step = "insert into kept select * from mart.v";
    for (later, between, expected) in [
        ("db/0045-View-V-Alter.sql", "select 1", Superseded),
        ("db/0045-View-V-Alter.sql", step, Live),
        ("db/0045-second-pass.sql", "select 1", Live),
        ("other/0045-View-V-Alter.sql", "select 1", Live),
        ("db/0005-View-V-Alter.sql", "select 1", Live),
    ] {
        let files = [
            ("db/0017-View-V-Create.sql", view),
            ("db/0020-step.sql", between),
            (later, view),
        ];
        assert_eq!(standings(&files), [expected, Live], "{later}: {between}");
    }
}

#[test]
fn a_view_keeps_its_name_after_several_placeholders() {
    let view = "create or replace view {catalog}.{schema}.v as select * from t where day > now()";
    let files = [("migrations/1_a.sql", view), ("migrations/2_b.sql", view)];
    assert_eq!(standings(&files), [Standing::Superseded, Standing::Live]);
}
