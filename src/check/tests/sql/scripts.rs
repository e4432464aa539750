//! Procedures, scripts and models, in which a clock may only seem to select or to be written.

use crate::check::tests::check_files;

#[test]
fn a_procedures_parameter_can_be_set() {
    let procedure = |preferred: &str, mark: &str| {
        let text = format!(
            "CREATE PROCEDURE load_day(p_day date) LANGUAGE plpgsql AS $$
DECLARE v_day date := coalesce({preferred}, current_date - 1); --~ {mark}
BEGIN
  INSERT INTO mart.sales SELECT * FROM raw.sales WHERE sold_on = v_day;
END $$;"
        );
        check_files(&[("load.sql", &text)]);
    };
    procedure("p_day", "cleared entry");
    procedure("v_other", "relative-date-filter");
}

#[test]
fn an_equation_in_t_sql_may_set_a_variable_or_pass_an_argument() {
    check_files(&[(
        "load.sql",
        "DECLARE @key INT;
SELECT @key = CONVERT(INT, CONVERT(CHAR(8), GETDATE() - 1, 112)); --~ relative-date-filter
INSERT INTO dw.sales SELECT * FROM stg.sales WHERE date_key = @key;
DECLARE @loaded DATETIME = GETDATE(); --~ wall-clock-stamp warning
EXEC dbo.load_sales @loaded = @loaded;",
    )]);
}

#[test]
fn an_index_drops_no_rows_and_an_age_is_no_load_time() {
    check_files(&[(
        "schema.sql",
        "CREATE INDEX recent ON sales (id) WHERE sold_at > now() - interval '7 days'; --~ cleared unused
CREATE TABLE ages AS SELECT id, date_part('year', age(born)) AS age_at_visit FROM visits; --~ wall-clock-stamp",
    )]);
}

#[test]
fn a_day_that_an_update_stores_bounds_nothing() {
    let text = "update customers c set valid_to = current_date - 1 from changes n where n.id = c.id; --~ wall-clock-stamp";
    check_files(&[("close.sql", text)]);
}

#[test]
fn any_space_separates_the_words_of_a_template() {
    let model = "select id, '{{\u{a0}run_started_at.date() }}' as day from {{ ref('orders') }} --~ wall-clock-stamp";
    check_files(&[("model.sql", model)]);
}

#[test]
fn a_model_that_is_rebuilt_has_no_incremental_run() {
    let model = |kind: &str, mark: &str| {
        let text = format!(
            "{{{{ config(materialized='{kind}') }}}}
select * from {{{{ ref('orders') }}}}
{{% if is_incremental() %}} where day > current_date - 5 {{% endif %}} --~ {mark}"
        );
        check_files(&[("model.sql", &text)]);
    };
    model("view", "cleared scratch");
    model("incremental", "relative-date-filter");
}

#[test]
fn sql_that_only_marks_progress_orders_or_leaves_room_is_no_error() {
    check_files(&[(
        "steps.hql",
        "select 'began at ' || systimestamp from dual; --~ cleared telemetry
insert into kept select * from events where day <= current_date + 1; --~ relative-date-filter warning
insert into due select * from bills where day <= current_date + 7; --~ relative-date-filter
insert into ranked select id, row_number() over (order by coalesce(day, current_date)) as place from leads; --~ wall-clock-stamp warning",
    )]);
}

#[test]
fn a_condition_without_a_column_steers_the_script() {
    let text = "CREATE PROCEDURE load_rates @last DATE AS
BEGIN
  SELECT @last = MAX(day) FROM rates;
  IF @last >= CAST(GETDATE() AS DATE) RETURN; --~ relative-date-filter warning
  INSERT INTO rates SELECT * FROM staged WHERE day >= CAST(GETDATE() AS DATE); --~ relative-date-filter
END";
    check_files(&[("load.sql", text)]);
}

#[test]
fn a_variable_may_be_named_as_a_clock() {
    let text = "CREATE PROCEDURE load_rates() AS $$
DECLARE
  total INTEGER;
  current_date TIMESTAMP;
  since DATE := current_date - 7; --~ relative-date-filter
BEGIN
  INSERT INTO rates SELECT * FROM staged WHERE day > since;
END $$";
    check_files(&[("load.sql", text)]);
}

#[test]
fn a_sentence_that_a_procedure_selects_is_a_message() {
    let procedure = |selected: &str, mark: &str| {
        let text = format!(
            "CREATE PROCEDURE load_rates() BEGIN
  SET @started = now(); --~ {mark}
  SELECT {selected};
  INSERT INTO rates SELECT * FROM staged;
END"
        );
        check_files(&[("load.sql", &text)]);
    };
    procedure("CONCAT(@started, ' : writing rows')", "cleared telemetry");
    procedure(
        "CONCAT(@started, ' : writing rows') FROM staged",
        "wall-clock-stamp warning",
    );
    procedure("CONCAT('rates_', @started)", "wall-clock-stamp warning");
}

#[test]
fn the_present_makes_one_partition_of_a_window() {
    let text = "insert into a select ntile(9) over (partition by getdate() order by id) as part from t;
insert into b select ntile(9) over (partition by getdate() - day order by id) as part from t; --~ wall-clock-stamp";
    check_files(&[("load.sql", text)]);
}

#[test]
fn a_declared_interval_is_a_length_and_no_time() {
    let text = "create function roll_up(width interval) returns void as $$ begin
insert into totals select id from log where at >= time_bucket(width, now() - width);
insert into totals select id from log where now() - at < width;
end $$";
    let report = crate::check::tests::report(&[("load.sql", text)]);
    assert_eq!(report.findings.len(), 2);
    for finding in &report.findings {
        let message = &finding.message;
        assert!(message.contains("comparing `at` with"), "{message}");
    }
}

#[test]
fn equations_between_commas_are_assignments() {
    let program = |first: &str, mark: &str| {
        let text = format!(
            "def save(db, row):
    tail = '{first} price = EXCLUDED.price' #~ {mark}
    db.execute(statement(tail), row)"
        );
        check_files(&[("job.py", &text)]);
    };
    program("updated_at = NOW(),", "wall-clock-stamp warning");
    program("updated_at > NOW() AND", "relative-date-filter");
}

#[test]
fn a_declared_variable_can_be_set_only_through_a_parameter() {
    let procedure = |initial: &str, mark: &str| {
        let text = format!(
            "CREATE PROCEDURE load_day(p_day date) AS $$
DECLARE total integer; v_day date {initial};
BEGIN
  IF v_day IS NULL THEN v_day := current_date - 1; END IF; --~ {mark}
  INSERT INTO mart.sales SELECT * FROM raw.sales WHERE sold_on = v_day;
END $$;"
        );
        check_files(&[("load.sql", &text)]);
    };
    procedure("", "relative-date-filter");
    procedure(":= p_day", "cleared entry");
}

#[test]
fn a_migrations_procedure_goes_on_after_a_handlers_block() {
    let text = "
create procedure load_recent()
begin
  declare continue handler for 1062
  begin
    select 1;
  end;
  insert into recent select * from orders where day > current_date - 7; --~ relative-date-filter
end;
insert into recent select * from orders where day > current_date - 9; --~ relative-date-filter note
";
    check_files(&[("migrations/V1__orders.sql", text)]);
}
