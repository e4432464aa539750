use super::check;
use crate::check::tests::{check_files, report};
use crate::ir::Language;
use crate::lower::{Origin, lower};

#[test]
fn the_clause_gives_the_lint() {
    check(
        "
        insert into totals (day, built_at, recent)
        select day,
            now(), --~ wall-clock-stamp warning
            count(*) filter (where placed > now() - interval '1 day') --~ relative-date-filter
        from orders o
        join prices p on p.day = current_date --~ relative-date-filter
        where o.day <= current_date --~ relative-date-filter
          and o.placed <= now() --~ relative-date-filter warning
          and o.due >= current_date --~ relative-date-filter
          and o.paid between current_date - 7 and current_date --~ relative-date-filter
        having sum(case when day = current_date then 1 end) > 5; --~ relative-date-filter
        update totals set built_at = sysdate; --~ wall-clock-stamp warning
        delete from totals where day = current_date; --~ relative-date-filter
        alter table t add constraint past check (day > now()); --~ relative-date-filter
    ",
    );
}

#[test]
fn comments_strings_and_names_are_no_reads() {
    check(
        r#"
        -- now()
        # don't use now()
        /* current_date
           now() */
        {# {{ run_started_at }} #}
        select 'now()', 'it\'s now()', '\', "current_date", t.current_date, 1 as current_date,
            now, today, my.now(), age(a, b), date(day), '{{1,2},{3,4}}'
        from t where status = 'today' and date_type = 'TODAY' and name like '{%';
        create table t (current_time text);
        insert into t (current_time) values ('x');
    "#,
    );
}

#[test]
fn names_in_a_query_are_those_of_the_data_and_excuse_nothing() {
    check("
        select lag(day, 1, now()) over (order by day) as previous, --~ wall-clock-stamp warning
            case when datediff(day, seen, getdate()) > 30 then 'gone' end as status, --~ wall-clock-stamp
        datediff(day, current_date, last_day(current_date)) as health_score --~ wall-clock-stamp
        from sign_ins where log_date > current_date - 7 --~ relative-date-filter
    ");
}

#[test]
fn a_time_is_followed_through_variables_and_subqueries() {
    check("
        declare cutoff date default current_date - 30; --~ relative-date-filter
        with spans as (
            select lead(day, 1, now()) over (order by day) as next_day from t --~ relative-date-filter warning
        )
        select * from spans join days on days.day < spans.next_day
        where day > cutoff and day = (select current_date); --~ relative-date-filter
    ");
}

#[test]
fn a_trigger_stamps_its_row() {
    check(
        "
        create function touch() returns trigger as $$
        begin
            raise notice 'at %', now(); --~ cleared telemetry
            new.touched = now(); --~ wall-clock-stamp warning
            return new;
        end; $$ language plpgsql;
        create trigger touches before update on u for each row execute function touch();
        create table t (touched timestamp on update current_timestamp); --~ wall-clock-stamp warning
    ",
    );
}

#[test]
fn a_parameter_with_the_clock_as_its_default_is_an_entry() {
    check(
        "
        select * from t
        where day = if(@day is null, current_date, @day) --~ cleared entry
          and if(@day is null, day < current_date, day = @day) --~ relative-date-filter warning
    ",
    );
}

#[test]
fn processing_time_matters_only_where_it_is_used() {
    check(
        "
        create table a (x int, unused as proctime()); --~ cleared unused
        create table b (x int, arrived as proctime()); --~ processing-time-timer
        select row_number() over (partition by x order by arrived) as place from b;
    ",
    );
}

#[test]
fn a_computed_column_is_reached_only_through_its_table() {
    let window =
        |table: &str| format!("select 1 from {table} group by tumble(arrived, interval '1' hour);");
    let own = format!(
        "create table clicks (arrived timestamp); {}",
        window("clicks")
    );
    for (reader, expected) in [
        (window("clicks"), "processing-time-timer"),
        (window("orders"), "cleared unused"),
        (own, "cleared unused"),
    ] {
        let table = format!("create table clicks (arrived as proctime()); --~ {expected}");
        crate::check::tests::check_files(&[("a.sql", &table), ("b.sql", &reader)]);
    }
}

#[test]
fn a_long_list_of_rows_is_one_finding() {
    let rows: String = (0..500).map(|it| format!("({it}, now()),\n")).collect();
    let mut report = report(&[(
        "job.sql",
        &format!("select * from (values {rows} (0, null))"),
    )]);
    report.fold();
    assert_eq!(report.findings.len(), 1);
    assert_eq!(report.findings[0].also.len(), 499);
}

#[test]
fn broken_text_is_named_and_the_rest_is_still_read() {
    let lowered = |text: &str| lower(Language::Sql, text, &Origin::default());
    let unclosed = lowered("select 1;\nselect 'a;\nselect now()");
    assert_eq!(
        unclosed.problem.unwrap(),
        "a quote or comment is never closed (line 2)"
    );
    assert!(unclosed.file.nodes().any(|it| it.name() == "SQL.now"));
    let problem = |text: &str| lowered(text).problem.unwrap();
    assert!(problem("{% macro a() %} now()").contains("block is never closed"));
    assert!(problem(&"(".repeat(5000)).contains("nested too deeply"));
    super::super::check(r#"fn f(db: Db) { db.run("last_run="); db.run("using ttl "); }"#);
}

#[test]
fn a_literal_may_be_cast_to_text_before_it_becomes_a_date() {
    crate::check::tests::check_files(&[("view.sql", "
        select id from a where seen > 'now'::text::date - '1 day'::interval; --~ relative-date-filter
        select id from b where day = ('now'::text)::date; --~ relative-date-filter
        select 'now'::text as label from c;
        optimize events where day >= current_date - 2; --~ cleared telemetry
    ")]);
}

#[test]
fn the_age_of_a_transaction_id_is_no_time() {
    check("select datname, age(datfrozenxid) from pg_database");
}

#[test]
fn a_time_to_live_is_set_by_a_write_and_not_by_reading_it() {
    crate::check::tests::check_files(&[(
        "keep.sql",
        "
        insert into seen (id) values (?) using ttl 600; --~ wall-clock-expiry
        insert into seen (id) values (?) using timestamp ? and ttl 600; --~ wall-clock-expiry
        select ttl(name) from seen where id = ? and ttl > 0;
    ",
    )]);
}

#[test]
fn a_minimum_age_only_postpones_rows() {
    check(
        "
        insert into settled select * from orders
        where placed < now() - interval '10 minutes'; --~ relative-date-filter warning
        insert into lapsed select * from orders
        where placed < now() - interval '90 days'; --~ relative-date-filter
        insert into fresh select * from orders
        where placed > now() - interval '10 minutes'; --~ relative-date-filter
    ",
    );
}

#[test]
fn an_open_interval_ends_no_period() {
    check(
        "
        insert into priced select o.id, p.amount from orders o join prices p
        on o.day between p.valid_from and coalesce(p.valid_to, current_date); --~ relative-date-filter warning
    ",
    );
}

#[test]
fn a_column_that_no_query_takes_reaches_no_output() {
    let text = "
        insert into ages
        with dated as (
            select id, current_date - born as age from people --~ wall-clock-stamp LEVEL
        )
        select TAKEN from dated;
    ";
    let with = |level, taken| check(&text.replace(" LEVEL", level).replace("TAKEN", taken));
    with(" warning", "id");
    with("", "id, age");
    with("", "*");
}

#[test]
fn a_grafana_panel_is_no_job() {
    check(
        "
        select day, count(*) from orders
        where $__timeFilter(placed) and day > current_date - 7 --~ relative-date-filter note
        group by day
    ",
    );
}

#[test]
fn a_lag_is_a_load_time_and_another_age_is_not() {
    check(
        "
        insert into blocks select id,
            now() - mined_at as sync_lag_seconds, --~ wall-clock-stamp warning
            now() - mined_at as time_open --~ wall-clock-stamp
        from raw;
    ",
    );
}

#[test]
fn a_policy_only_says_who_may_see_a_row() {
    check_files(&[(
        "policies.sql",
        "create row access policy free on sales grant to ('all') filter using (day < current_date - 180); --~ cleared auth
        create policy live on offers for select using (ends_at > now()); --~ cleared auth",
    )]);
}

#[test]
fn a_load_time_may_be_moved_into_another_zone() {
    check_files(&[(
        "load.sql",
        "insert into customers select id,
            now() + interval 4 hour as updated_at, --~ wall-clock-stamp warning
            now() + interval 4 hour as due_at, --~ wall-clock-stamp
            current_date as snapshot_date, --~ wall-clock-stamp
            now() + interval 4 day as loaded_at --~ wall-clock-stamp
        from raw_customers",
    )]);
}

#[test]
fn a_migration_s_routine_runs_its_dynamic_sql_again_and_again() {
    check_files(&[(
        "migrations/001_summary.sql",
        "create function summarise() returns void language plpgsql as $$
        begin
            execute 'insert into recent select * from orders where day > current_date - 30'; --~ relative-date-filter
        end $$;",
    )]);
}

#[test]
fn a_number_taken_from_a_year_counts_years() {
    let query = "insert into recent select * from orders where year(day) >= year(current_date) - 2";
    let message = &report(&[("load.sql", query)]).findings[0].message;
    assert!(message.contains("2 years"), "{message}");
}

#[test]
fn a_routine_s_missing_parameter_is_a_setting_and_its_own_variable_is_not() {
    check(
        "
        create procedure load_orders @day date = null as begin
            if @day is null set @day = getdate(); --~ cleared entry
            declare @last date; select @last = max(day) from daily;
            if @last is null set @last = dateadd(day, -30, getdate()); --~ relative-date-filter
            insert into daily select * from orders where day = @day and day > @last; --~ event-time-cursor note
        end
        ",
    );
}
