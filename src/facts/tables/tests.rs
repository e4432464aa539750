mod standing;

use super::ColumnUse::*;
use super::*;
use crate::catalog::Catalog;
use crate::ir::Kind;
use crate::project::Project;

fn with<T>(files: &[(&str, &str)], ask: impl for<'a> FnOnce(&Tables<'a>, &'a [File]) -> T) -> T {
    let (project, catalog) = (Project::in_memory(files), Catalog::built_in().unwrap());
    let program = Program::new(&project.files, &catalog);
    ask(&Tables::new(&program), &project.files)
}

fn clocks(files: &[File]) -> impl Iterator<Item = Node<'_>> {
    let nodes = files.iter().flat_map(File::nodes);
    nodes.filter(|it| it.kind() == Kind::Call && it.name().ends_with("now"))
}

/// Each statement as `verb target <- sources : columns`.
fn outline(path: &str, text: &str) -> Vec<String> {
    with(&[(path, text)], |_, files| {
        let describe = |it: StatementRef| {
            let sources = it.sources().collect::<Vec<_>>().join(" ");
            let (target, columns) = (it.target.unwrap_or("-"), it.columns().join(" "));
            let words = format!("{:?} {target} <- {sources} : {columns}", it.verb);
            words.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        StatementRef::all(&files[0]).map(describe).collect()
    })
}

fn describe(column: Column) -> String {
    format!("{}.{}", column.table.unwrap_or("-"), column.name)
}

/// The uses of the column that the first `now()` fills.
fn uses(files: &[(&str, &str)]) -> Vec<ColumnUse> {
    with(files, |tables, files| {
        let column = tables.column_of(clocks(files).next().unwrap()).unwrap();
        tables.readers(column).iter().map(|it| it.1).collect()
    })
}

#[test]
fn statements_have_a_verb_a_target_sources_and_columns() {
    let script = "
        insert into sales.orders (id, day) with fresh as (select * from raw) select f.id, d.day from fresh f join days d using (id);
        update orders o set paid = p.paid from payments p where p.id = o.id;
        delete from orders where id in (select id from refunds);
        merge into orders t using changes s on t.id = s.id when matched then update set paid = s.paid when not matched then insert (id) values (s.id);
        create table if not exists \"days\" (day date primary key, name varchar(9), unique (name));
        create or replace materialized view recent as with a as (select id from orders), b as (select 1 from a) select id from b;
        create table copied as (select id from `shop.sales.orders`);
        alter table orders alter column day set default 1;
        drop view if exists recent;
        copy into orders (id) from @stage;
        create task nightly schedule = '1 minute' as insert into totals select count(*) as n from orders;
        select 1 as one";
    assert_eq!(
        outline("job.hql", script),
        [
            "Insert orders <- days raw : id day",
            "Update orders <- payments : paid",
            "Delete orders <- refunds :",
            "Merge orders <- changes : paid id",
            "CreateTable days <- : day name",
            "CreateView recent <- orders : id",
            "CreateView copied <- orders : id",
            "Alter orders <- : day",
            "Drop recent <- :",
            "Insert orders <- @stage : id",
            "CreateOther nightly <- :",
            "Insert totals <- orders : n",
            "Select - <- : one",
        ]
    );
}

#[test]
fn a_models_query_writes_the_model() {
    let dbt = "{{ config(materialized='table') }} with a as (select * from {{ ref('orders') }})
        select id from a join {{ source('shop', 'carts') }} c on c.id = a.id";
    assert_eq!(
        outline("models/sales.sql", dbt),
        ["Select sales <- carts orders : id"]
    );
    let sqlmesh = "MODEL (name shop.totals, kind FULL); select id from shop.orders";
    assert_eq!(outline("a.sql", sqlmesh)[1], "Select totals <- orders : id");
}

#[test]
fn a_string_holds_a_statement_without_any_clock() {
    let text = r#"
def load(db, table):
    db.execute("INSERT INTO runs (id) " + "SELECT id FROM " + table)
    print("Select the rows that you want from the list")
"#;
    assert_eq!(outline("job.py", text), ["Insert runs <- {} : id"]);
    with(&[("job.py", text)], |tables, files| {
        let part = files[0]
            .nodes()
            .find(|it| it.name().starts_with("SELECT"))
            .unwrap();
        let statement = tables.statement_of(part).unwrap();
        assert!(statement.node.name().starts_with("INSERT"));
        assert!(tables.statement_of(statement.string().unwrap()) == Some(statement));
        let call = statement.string().unwrap().parent().unwrap();
        assert!(call.name() == "execute" && tables.statement_of(call).is_none());
    });
}

#[test]
fn a_value_has_a_column() {
    let script = "
        create table t (id int, made timestamp default now(), touched timestamp on update now());
        insert into t (id, made) values (1, now());
        insert into t values (1, 2, now());
        update t set made = date(now());
        create view v as select 1 as a union all select now();
        create function touch() returns trigger as $$ begin new.touched = now(); end $$;
        create trigger touching before insert or update on t for each row execute function touch();
        select id from t where made < now();";
    let columns = with(&[("job.hql", script)], |tables, files| {
        let column = |it| {
            tables
                .column_of(it)
                .map(|it| format!("{} {:?}", describe(it), it.filled))
        };
        clocks(files)
            .map(|it| column(it).unwrap_or_default())
            .collect::<Vec<_>>()
    });
    assert_eq!(
        columns,
        [
            "t.made Default",
            "t.touched OnUpdate",
            "t.made Statement",
            "t.touched Statement",
            "t.made Statement",
            "v.a Statement",
            "t.touched Trigger",
            ""
        ]
    );
}

#[test]
fn a_parameter_fills_a_column_or_bounds_it() {
    let ask = |string: &str, parameter: Option<Parameter>| {
        let text = format!("def f(db, day):\n    db.run({string})");
        with(&[("job.py", &text)], |tables, files| {
            let statement = StatementRef::all(&files[0]).next().unwrap();
            let joined = files[0].nodes().filter(|it| it.name() == "day").last();
            match tables.column_of_parameter(
                statement,
                parameter.or(joined.map(Parameter::Joined)).unwrap(),
            ) {
                Some(ParameterUse::Fills(column)) => describe(column),
                Some(ParameterUse::Compared(column, bound)) => {
                    format!("{} {bound:?}", describe(column))
                }
                None => String::new(),
            }
        })
    };
    let (second, named) = (Some(Parameter::Position(1)), Some(Parameter::Name("at")));
    assert_eq!(
        ask("'insert into t (a, b, c) values (?, 1, ?)'", second),
        "t.c"
    );
    assert_eq!(ask("'insert into t (a, b) values ($2, $1)'", second), "t.a");
    assert_eq!(
        ask("'update t set a = %s where b <= %s'", second),
        "t.b Upper"
    );
    assert_eq!(
        ask("'select * from t where a between :at and :to'", named),
        "t.a Lower"
    );
    assert_eq!(
        ask("'delete from t where date(a) = %(at)s'", named),
        "t.a Equal"
    );
    assert_eq!(
        ask("f\"select a from {db} where b > '{day}'\"", second),
        "-.b Lower"
    );
    assert_eq!(
        ask("f\"insert into t (a, b) values (?, '{day}')\"", None),
        "t.b"
    );
    assert_eq!(ask("'update t set a = ?'", second), "");
}

#[test]
fn each_clause_is_a_use_of_its_own() {
    let stamp = ("staged.sql", "select id, now() as seen from raw");
    for (reader, expected) in [
        (
            "select seen, id from {{ ref('staged') }} where seen is not null order by seen",
            vec![],
        ),
        (
            "select date(seen) as day, count(*) from {{ ref('staged') }} group by 1",
            vec![Group],
        ),
        (
            "select date(seen) as day, count(*) from {{ ref('staged') }} group by day",
            vec![Group],
        ),
        (
            "select 1 from {{ ref('staged') }} s join days d on d.day = s.seen",
            vec![Join],
        ),
        (
            "select 1 from {{ ref('staged') }} s join days d on d.seen = s.id",
            vec![],
        ),
        (
            "select 1 from {{ ref('staged') }} where seen >= '2024-01-01'",
            vec![Filter],
        ),
        (
            "select 1 from {{ ref('staged') }} where seen > (select max(x) from {{ this }})",
            vec![Cursor],
        ),
        (
            "select 1 from {{ ref('staged') }} {% if is_incremental() %} where seen > current_date - 3 {% endif %}",
            vec![Cursor],
        ),
        (
            "select row_number() over (partition by id order by seen desc) as n from {{ ref('staged') }} qualify n = 1",
            vec![Version],
        ),
        (
            "{{ config(partition_by={'field': 'seen'}, cluster_by='seen') }} select * from {{ ref('staged') }}",
            vec![Partition],
        ),
        (
            "{{ config(unique_key=['id', 'at']) }} select id, seen as at from {{ ref('staged') }}",
            vec![Key],
        ),
        ("select 1 from {{ ref('other') }} group by seen", vec![]),
        (
            "select 1 from {{ source('shop', 'staged') }} group by seen",
            vec![],
        ),
    ] {
        assert_eq!(uses(&[stamp, ("mart.sql", reader)]), expected, "{reader}");
    }
}

#[test]
fn a_column_is_followed_through_queries_views_and_inserts() {
    let own =
        "with a as (select now() as seen from raw), b as (select x.* from (select * from a) x)
        select cast(seen as date) as day from b group by cast(seen as date)";
    assert_eq!(uses(&[("model.sql", own)]), [Group]);
    let schema = "create table raw (id int, seen timestamp default now());
        create view renamed (id, at) as select id, seen from raw;
        create table facts (id int, day date) partition by day;";
    let program = "def f(db):\n    db.run('insert into facts select id, date(at) from renamed')";
    assert_eq!(
        uses(&[("schema.ddl", schema), ("job.py", program)]),
        [Partition]
    );
    let stamps = (
        "stamps.sql",
        "{% macro stamps() %} now() as seen {% endmacro %}",
    );
    let model = "with a as (select id, {{ stamps() }} from raw) select 1 from a group by seen";
    assert_eq!(uses(&[stamps, ("model.sql", model)]), [Group]);
}

#[test]
fn a_tables_definition_has_keys_and_a_version() {
    let table = |rest: &str| {
        uses(&[(
            "t.ddl",
            &format!("create table t (id int, seen DateTime default now(){rest}"),
        )])
    };
    assert_eq!(table(", primary key (id, seen))"), [Key]);
    assert_eq!(
        table(") engine = ReplacingMergeTree(seen) order by id"),
        [Version]
    );
    assert_eq!(
        table(") engine = MergeTree partition by toDate(seen) order by seen"),
        [Partition]
    );
    assert_eq!(
        table("); create unique index i on t (seen); create index j on t (seen)"),
        [Key]
    );
}

#[test]
fn scripts_that_each_create_a_table_do_not_share_it() {
    let first = (
        "a.ddl",
        "create table source (seen timestamp default now())",
    );
    let reader = "select 1 from source group by seen";
    assert_eq!(uses(&[first, ("b.ddl", reader)]), [Group]);
    assert_eq!(
        uses(&[
            first,
            (
                "b.ddl",
                &format!("create table source (seen int); {reader}")
            )
        ]),
        []
    );
}

#[test]
fn a_program_names_a_column_and_writers_omit_one() {
    let schema = "create table t (id int, seen timestamp default now());
        insert into t (id) values (1); insert into t (id, seen) values (1, 2);
        insert into t values (1); insert into t values (1, 2); update t set id = 1;
        merge into t using s on t.id = s.id when not matched then insert (id) values (s.id);
        insert into other (id) values (1); select 1 from t group by seen";
    with(&[("schema.ddl", schema)], |tables, files| {
        let clock = clocks(files).next().unwrap();
        let omitting = tables.writers_omitting(tables.column_of(clock).unwrap());
        let texts = omitting
            .iter()
            .map(|it| &schema[it.outline.span.range()][..19]);
        assert!(texts.eq([
            "insert into t (id) ",
            "insert into t value",
            "merge into t using "
        ]));
        assert_eq!(tables.writers("public.T").len(), 6);
    });
}

#[test]
fn a_query_may_only_check_data() {
    for (query, expected) in [
        ("select now() - max(placed_at) as behind from orders", true),
        (
            "select datediff(hour, max(placed_at), now()) > 2, count(*) from orders",
            true,
        ),
        (
            "select if(count(*) = 0, error('none'), null) from orders where day = current_date",
            true,
        ),
        (
            "assert (select count(*) from orders where day = current_date) > 0",
            true,
        ),
        (
            "{% test fresh(model) %} select * from {{ model }} where day < now() {% endtest %}",
            true,
        ),
        (
            "select id, now() - max(placed_at) as idle from orders group by id",
            false,
        ),
        (
            "select now() - max(placed_at) as behind, now() as day from orders",
            false,
        ),
        (
            "select coalesce(max(placed_at), now() - interval '1 day') from orders",
            false,
        ),
        (
            "insert into lags select now() - max(placed_at) from orders",
            false,
        ),
    ] {
        let only_checks = with(&[("job.sql", query)], |tables, files| {
            tables.only_checks(StatementRef::all(&files[0]).next().unwrap())
        });
        assert_eq!(only_checks, expected, "{query}");
    }
}

#[test]
fn a_statement_ends_where_the_next_must_start() {
    let script = "
        insert into [mart].[runs] (id) values (1)
        select @last = max(id) from [mart].[runs]
        drop table #recent
        select id as n into #recent from sales union all select id from refunds
        exec notify 1, 2
        update totals set n = 0;
        insert all into copies values (id) select id from sales";
    assert_eq!(
        outline("job.hql", script),
        [
            "Insert runs <- : id",
            "Select - <- runs : last",
            "Drop recent <- :",
            "CreateView recent <- sales refunds : n",
            "Fragment - <- :",
            "Update totals <- : n",
            "Insert copies <- sales :",
        ]
    );
}

#[test]
fn a_position_is_named_by_the_nearest_list_of_columns() {
    let filled = |files: &[(&str, &str)]| {
        with(files, |tables, files| {
            describe(tables.column_of(clocks(files).next().unwrap()).unwrap())
        })
    };
    let values = "insert into t select * from (values (1, now())) as v (id, seen)";
    assert_eq!(filled(&[("a.sql", values)]), "t.seen");
    let own =
        "create table if not exists t (id int, seen date); insert into t select id, now() from s";
    let other = "create table if not exists t (seen date, id int)";
    assert_eq!(filled(&[("a.sql", own), ("b.sql", other)]), "t.seen");
    let (table, load) = own.split_once(';').unwrap();
    let load = load.replace("now()", "now() as seen");
    assert_eq!(
        filled(&[("a.sql", table), ("b.sql", other), ("c.sql", &load)]),
        "t.seen"
    );
}

#[test]
fn picking_the_newest_row_and_deleting_old_ones_decide_nothing() {
    let uses_in = |reader: &str| {
        let load = "insert into log (id, at) select id, now() from s";
        uses(&[("a.sql", load), ("b.sql", reader)])
    };
    let join = |picked: &str| {
        format!(
            "with b as (select {picked} as mark from log) select id from log join b on at = b.mark"
        )
    };
    assert_eq!(uses_in(&join("max(at)")), [Version]);
    assert_eq!(uses_in(&join("max(day)")), [Join]);
    assert_eq!(
        uses_in("delete from log where at < now() - interval '9 days'"),
        []
    );
    assert_eq!(
        uses_in("delete from log where at > now() - interval '9 days'"),
        [Filter]
    );
    assert_eq!(
        uses_in("select id from log where at < now() - interval '9 days'"),
        [Filter]
    );
}

#[test]
fn a_star_in_exists_reads_no_column() {
    let uses_in = |inner: &str| {
        let load = "insert into log (id, at) select id, now() from s";
        let reader = format!("select id from s where not exists (select * from log {inner})");
        uses(&[("a.sql", load), ("b.sql", &reader)])
    };
    assert_eq!(uses_in("where log.id = s.id"), []);
    assert_eq!(uses_in("where log.at = s.day"), [Filter]);
    assert_eq!(uses_in("except select * from copies"), [Filter]);
}
