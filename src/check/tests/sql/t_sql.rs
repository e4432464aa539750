//! SQL Server: names in square brackets, statements without semicolons, and declared variables.

use super::check;
use crate::check::tests::{check_files, report};

#[test]
fn a_name_may_stand_in_square_brackets() {
    let load = |reader: &str, mark: &str| {
        check(&format!(
            "INSERT INTO [mart].[sales] ([id], [Seen At]) SELECT s.[id], GETDATE() FROM [raw].[sales] s; --~ {mark}
INSERT INTO [mart].[totals] SELECT COUNT(*) FROM {reader} AS [t] GROUP BY [t].[Seen At];"
        ));
    };
    load("[mart].[refunds]", "wall-clock-stamp warning");
    load("[shop].[mart].[sales]", "wall-clock-stamp");
    let query = "INSERT INTO a SELECT id FROM [raw].[sales] WHERE [day] > GETDATE() - 1";
    let message = &report(&[("job.sql", query)]).findings[0].message;
    assert!(message.starts_with("rows of `sales`"), "{message}");
}

#[test]
fn square_brackets_also_hold_arrays_and_subscripts() {
    check(
        "insert into a select * from t where day in unnest([current_date]); --~ relative-date-filter
insert into b select * from t where day in unnest([current_date - 1]); --~ relative-date-filter
insert into c select * from t where day = any(array[current_date]); --~ relative-date-filter
insert into d select * from t where day = t.[current_date];",
    );
}

#[test]
fn a_statement_needs_no_semicolon() {
    check(
        "CREATE PROCEDURE load_sales AS BEGIN TRY
DECLARE @day DATE
UPDATE sales SET state = 1 WHERE id = 2
SET @day = GETDATE() - 1 --~ relative-date-filter
TRUNCATE TABLE recent
INSERT INTO recent (id, loaded_at) SELECT id, GETDATE() FROM sales WHERE day = @day --~ wall-clock-stamp warning
SELECT id, GETDATE() - born AS age FROM people --~ wall-clock-stamp
PRINT 'done at ' + CONVERT(CHAR(8), GETDATE()) --~ cleared telemetry
END TRY",
    );
}

#[test]
fn queries_that_fill_tables_or_variables_are_no_worksheet() {
    let script = |selected: &str, level: &str| {
        let query = format!(
            "SELECT {selected} FROM sales WHERE day > GETDATE() - 7 --~ relative-date-filter {level}\n"
        );
        // In these tests a `.sql` file is a model, whose last query is not bare.
        check_files(&[("job.hql", &query.repeat(3))]);
    };
    script("id INTO #recent", "");
    script("id INTO mart.recent", "");
    script("* INTO recent", "");
    script("@id = id", "");
    script("id, day INTO @id, @day", "");
    script("id INTO OUTFILE 'ids.csv'", "");
    script("id", "note");
}

#[test]
fn a_variable_that_nothing_reads_is_unused() {
    let procedure = |last: &str, mark: &str| {
        check(&format!(
            "CREATE PROCEDURE load_sales AS BEGIN
DECLARE @since DATETIME = DATEADD(dd, -1, GETDATE()) --~ {mark}
INSERT INTO mart.sales SELECT * FROM raw.sales
{last}
END"
        ));
    };
    procedure("", "cleared unused");
    procedure("SET @since = NULL", "cleared unused");
    procedure("WHERE day > @Since", "relative-date-filter");
    procedure("EXEC('copy_sales @since')", "relative-date-filter");
    procedure(":r more.sql", "relative-date-filter");
    // Another file may read MySQL's variables, and those of a file of settings.
    check("SET @since = now() - INTERVAL 1 DAY; DELETE FROM a; --~ relative-date-filter");
    check("DECLARE @since DATETIME = DATEADD(dd, -1, GETDATE()) --~ relative-date-filter");
}

#[test]
fn a_constraint_names_its_column() {
    let table = |key: &str, mark: &str| {
        let schema = format!(
            "CREATE TABLE sales (id INT, seen DATETIME NULL CONSTRAINT pk PRIMARY KEY CLUSTERED ({key} ASC));
ALTER TABLE sales ADD CONSTRAINT df DEFAULT (getdate()) FOR [seen]; --~ {mark}"
        );
        let load = "INSERT INTO sales (id) SELECT id FROM staged";
        check_files(&[("schema.sql", &schema), ("load.sql", load)]);
    };
    table("id", "wall-clock-stamp warning");
    table("seen", "wall-clock-stamp");
}

#[test]
fn a_command_ends_the_assignment_before_it() {
    let script = |command: &str, mark: &str| {
        check(&format!(
            "DELETE FROM mart.sales
DECLARE @since CHAR(8) = CONVERT(CHAR(8), GETDATE() - 1, 112) --~ {mark}
DECLARE @text VARCHAR(99)
SET @text = 'copy_sales ' + @since
{command}"
        ));
    };
    for command in [
        "EXEC(@text)",
        "EXECUTE (@text)",
        "RETURN @text",
        "PRINT 'copying' EXEC(@text)",
        "OPEN shops FETCH NEXT FROM shops EXEC(@text)",
        "IF EXISTS (SELECT 1 FROM shops) EXEC(@text)",
        "WHILE (1 = 1) EXEC(@text)",
    ] {
        script(command, "relative-date-filter");
    }
    script("PRINT UPPER(@text)", "cleared telemetry");
    script("RAISERROR(@text, 0, 1)", "cleared telemetry");
    script("THROW 50000, @text, 1", "cleared telemetry");
    script("RETURN", "cleared unused");
    script("UNKNOWN COMMAND @text", "wall-clock-stamp");
    script(
        "SET @text = @text + ';' UNKNOWN COMMAND @text",
        "wall-clock-stamp",
    );
}

#[test]
fn the_words_of_commands_may_also_go_on_with_a_statement() {
    check(
        "insert into a select open, close, if(day > current_date - 7, 1, 0) as is_new from prices --~ wall-clock-stamp",
    );
}

#[test]
fn nobody_can_set_a_local_variable() {
    for default in [
        "IF @day IS NULL SET @day = GETDATE() - 1",
        "SET @day = ISNULL(@day, GETDATE() - 1)",
        "SET @day = CASE WHEN @day IS NULL THEN GETDATE() - 1 ELSE @day END",
    ] {
        let script = |head: &str, mark: &str| {
            check(&format!(
                "{head}
{default} --~ {mark}
INSERT mart.sales SELECT * FROM raw.sales WHERE day = @day"
            ));
        };
        script("DECLARE @day DATE", "relative-date-filter");
        script(
            "CREATE PROC load AS DECLARE @day DATE",
            "relative-date-filter",
        );
        script(
            "DECLARE @a DATE DECLARE @day DATE = @a",
            "relative-date-filter",
        );
        script(
            "DECLARE @day DATE = (SELECT MIN(day) FROM gaps WHERE shop = @shop)",
            "relative-date-filter",
        );
        script("CREATE PROC load @day DATE AS BEGIN", "cleared entry");
        script(
            "CREATE PROC load @given DATE AS DECLARE @day DATE = @given",
            "cleared entry",
        );
        script("DECLARE @day DATE = '$(given)'", "cleared entry");
        script(
            "DECLARE @day DATE\nGO\nCREATE PROC load @day DATE AS BEGIN",
            "cleared entry",
        );
    }
}

#[test]
fn a_procedures_body_needs_no_begin() {
    let procedure = |body: &str, level: &str| {
        check(&format!(
            "CREATE PROCEDURE load AS {body} FROM raw.sales WHERE day > GETDATE() - 7 --~ relative-date-filter {level}"
        ));
    };
    procedure("INSERT mart.sales SELECT *", "");
    procedure("SELECT * INTO recent", "");
    procedure("TRUNCATE TABLE mart.sales SELECT *", "");
    procedure("SELECT *", "warning");
    check(
        "CREATE PROCEDURE load AS DECLARE @day DATE = GETDATE() - 7 --~ relative-date-filter
INSERT mart.sales SELECT * FROM raw.sales WHERE day = @day",
    );
}
