//! Scripts, crontabs and command lines.

use super::check_files;

#[track_caller]
fn check(script: &str) {
    check_files(&[("job.sh", script)]);
}

#[test]
fn a_date_reaches_a_job_through_variables_functions_and_arithmetic() {
    check(
        r#"
today=`date +%F` #~ relative-date-filter
start=$(date -d "$today -7 days" +%F)
sudo -u etl $SPARK_HOME/bin/spark-submit tally.py --from "$start"

yesterday() { date -v-1d +%Y%m%d; }
load() { local day=$1; hdfs dfs -put rows.csv "/rows/$day"; }
load "$(yesterday)" #~ relative-date-filter

now=$(date +%s) #~ relative-date-filter warning
python pull.py $((now - 3600))

month=$(date +%F | cut -c1-7) #~ wall-clock-stamp warning
run() { aws s3 cp rows.csv "s3://rows/$month/"; }
run

export RUN_DATE=$(date -d "$1 days ago" +%F) #~ relative-date-filter warning
dbt run
"#,
    );
}

#[test]
fn a_date_or_a_clock_in_sql_is_judged_by_its_statement() {
    check(
        r#"
day=$(date +%F) #~ relative-date-filter
psql <<SQL
insert into totals select count(*) from orders where placed_on = '$day'
SQL
hive -e "insert into recent select * from orders where day > current_date - 7" #~ relative-date-filter
"#,
    );
}

#[test]
fn a_default_that_the_caller_can_set_is_quiet() {
    let ways = [
        "day=${1:-$(date +%F)}",
        ": ${day:=$(date +%F)}",
        "today=$(date +%F); day=${AS_OF:-$today}",
        "if [ -n \"$1\" ]; then day=$1; else day=$(date +%F); fi",
        "if [ $# -eq 0 ]; then day=$(date +%F); else day=$(date -d \"$1\" +%F); fi",
        "[ -z \"$day\" ] && day=$(date +%F)",
        "day=$(date +%F)\nwhile getopts d: it; do case $it in d) day=$OPTARG;; esac; done",
        "day=$(date -d \"$1 -1 day\" +%F)",
        "day=$(date -d 2024-03-10 +%F)",
        "day=$(date -r rows.csv +%F)",
    ];
    for way in ways {
        check(&format!("{way}\nspark-submit tally.py --day \"$day\""));
    }
    check("day=$1\nday=$(date +%F) #~ relative-date-filter\nspark-submit tally.py $day");
}

#[test]
fn logs_labels_backups_and_stopwatches_are_quiet() {
    check(
        r#"
log() { echo "$(date +%F) $*"; }
began=$(date +%s)
file=/var/log/tally-$(date +%F).log
log "starting on $(date +%F)"
spark-submit --name "tally-$(date +%F)" tally.py > "$file" 2>&1
echo "took $(( $(date +%s) - began )) seconds" | tee -a "$file"
cp /etc/tally.conf "/etc/tally.conf.bak.$(date +%F)"
pg_dump shop > "/srv/shop-$(date +%F).sql"
./deploy.sh "v$(date +%Y%m%d)"
curl -XPOST "$SEARCH/orders-$(date +%F)/_forcemerge"
git log --since "$(date -d yesterday +%F)"
"#,
    );
}

#[test]
fn whatever_a_scheduler_starts_is_a_job() {
    let crontab = r"
MAILTO=ops
0 2 * * * tally $(date -d yesterday +\%F) #~ relative-date-filter note
@daily root hive -f tally.hql --hivevar day=`date +\%F` #~ relative-date-filter note
@daily psql -c 'delete from totals where day = current_date' #~ relative-date-filter
*/5 * * * * tally >> /var/log/tally-$(date +\%F).log 2>&1
";
    check_files(&[("deploy/crontab", crontab)]);
    let dag = r#"
from airflow import DAG
from airflow.operators.bash import BashOperator
with DAG("ferries"):
    BashOperator(task_id="a", bash_command=f"{HOME}/load --day $(date +%F)") #~ relative-date-filter
    BashOperator(task_id="b", bash_command="load --day $(date -d '{{ ds }} -1 day' +%F)")
    BashOperator(task_id="c", bash_command="echo $(date); load")
    BashOperator(task_id="d", bash_command="load --day {{ ti.start_date | ds }}") #~ relative-date-filter
    BashOperator(task_id="e", bash_command="echo {{ macros.datetime.now() }}; load {{ ds }}")
    BashOperator(task_id="f", bash_command="psql -c 'delete from a where day = current_date'") #~ relative-date-filter
    run("select `date` from a")
"#;
    check_files(&[("dag.py", dag)]);
    check("spark-submit tally.py {{ ds }} {{ macros.datetime.now() }} #~ relative-date-filter");
}

#[test]
fn a_query_that_stores_nothing_may_only_watch_the_database() {
    check(
        "psql -c \"select id from orders where at > now() - interval '1 day'\" #~ relative-date-filter warning",
    );
}

#[test]
fn a_connector_that_a_script_posts_is_read() {
    check(
        r#"
curl -X POST "$CONNECT/connectors" --data '{"config": {
  "connector.class": "io.confluent.connect.s3.S3SinkConnector",
  "timestamp.extractor": "Wallclock" //~ arrival-as-event-time
}}'
curl -X PUT "$CONNECT/connectors/$NAME/config" --data "{
  \"timestamp.extractor\": \"Wallclock\" //~ arrival-as-event-time
}"
"#,
    );
}

#[test]
fn other_commands_read_the_clock_as_date_does() {
    check(
        r#"
printf -v first '%(%F)T' -1 #~ relative-date-filter
printf -v given '%(%F)T' "$1"
second=$(python3 -c 'import datetime; print(datetime.date.today())') #~ relative-date-filter
read -r year month <<< "$(date -d yesterday '+%Y %m')" #~ relative-date-filter
hive -f tally.hql -d a=$first -d b=$given -d c=$second -d d=$month
for file in $(find /in -mtime -1); do #~ relative-date-filter
    hdfs dfs -put "$file" /raw
done
for file in $(find /in -mtime +30); do hdfs dfs -put "$file" /archive; done
find /in -mmin -5 | wc -l
"#,
    );
}

#[test]
fn lines_that_are_picked_by_the_date_matter_if_a_job_or_a_table_gets_them() {
    check(
        r#"
grep "$(date -d yesterday +%F)" access.log | python load.py #~ relative-date-filter warning
grep "^$(date +%F)" sales.csv > daily.csv #~ relative-date-filter warning
grep "$(date +%F)" access.log | wc -l
"#,
    );
}

#[test]
fn a_bare_moment_that_is_called_start_is_that_of_the_run() {
    check(
        r#"
START_TIME=$(date -Is) python report.py #~ relative-date-filter note
python pull.py --start "$(date -d '1 hour ago' -Is)" #~ relative-date-filter warning
python pull.py --start "$(date +%F)" #~ relative-date-filter warning
open "https://example.com/pulls/$(date +%F)"
"#,
    );
}

#[test]
fn a_variable_comes_from_a_script_that_is_sourced() {
    let settings = "
DAY=$(date +%F) #~ relative-date-filter
MONTH=${MONTH:-$(date +%Y%m)}
WEEK=$(date +%V)
";
    let job = r#"
. "$(dirname "$0")/../conf/days.sh"
WEEK=$1
spark-submit tally.py "$DAY" "$MONTH" "$WEEK"
"#;
    let other = "spark-submit tally.py \"$WEEK\" $(date -d \"$1\" +%F)";
    check_files(&[
        ("conf/days.sh", settings),
        ("bin/job.sh", job),
        ("bin/other.sh", other),
    ]);
}

#[test]
fn an_option_of_an_engine_and_a_period_without_an_end_are_read() {
    check(
        r#"
flink run -Dtable.exec.state.ttl=1h job.jar #~ wall-clock-expiry
flink run -D table.exec.state.ttl=0 job.jar
day=$1
hive -e "insert into users select count(*) from visits where dt >= date_sub('$day', 30)" #~ open-ended-window warning
"#,
    );
}

#[test]
fn a_function_comes_from_a_script_that_is_sourced() {
    let library = r#"
yesterday() { date -d yesterday +%F; }
log() { echo "$(date +%F) $*"; }
"#;
    let job =
        "source lib.sh\nlog starting\nspark-submit tally.py $(yesterday) #~ relative-date-filter";
    check_files(&[("lib.sh", library), ("job.sh", job)]);
}

#[test]
fn a_sentence_or_a_pattern_is_no_period() {
    check(
        r#"
scan "/^$(date +%F)/ { n += 1 }" totals
scan "/rows/$(date +%F)" #~ relative-date-filter warning
python post.py "Totals for $(date +%F)"
python post.py "$(date +%F)" #~ relative-date-filter warning
"#,
    );
}

#[test]
fn an_entry_point_that_only_hands_on_the_day_is_a_note() {
    let wrapper = "set -e\nday=$(date +%F) #~ relative-date-filter LEVEL\n./load.sh \"$day\"\n";
    check(&wrapper.replace("LEVEL", "note"));
    check(&(wrapper.replace("LEVEL", "warning") + "python merge.py\n"));
    let step = "command: load --day $(date +%F) #~ relative-date-filter";
    check_files(&[("job.yml", &format!("schedule: 0 2 * * *\n{step} note"))]);
    check_files(&[("job.yml", step)]);
}

#[test]
fn a_date_that_only_reaches_monitoring_or_a_message_is_no_fault() {
    check(
        r#"
failed=$(psql -c "select count(*) from orders where day = current_date") #~ relative-date-filter note
if [ "$failed" -gt 0 ]; then echo failed; fi
{
    psql -c "select id from orders where day = current_date" #~ relative-date-filter note
} > summary.md
psql -c "select id from orders where day = current_date" > orders.csv #~ relative-date-filter warning
"$HOME/healthcheck.sh" "$(date +%F)"
"$HOME/tally.sh" "$(date +%F)" #~ relative-date-filter warning
python -c "import smtplib; send('$(date +%F)')"
python -c "import tally; tally.run('$(date +%F)')" #~ relative-date-filter warning
"#,
    );
}

#[test]
fn a_date_reaches_a_job_in_a_makefile() {
    let makefile = "
DAY := $(shell date +%F) #~ relative-date-filter warning
WEEK != date +%V #~ relative-date-filter warning
ARGUMENTS = --week $(WEEK)
SINCE ?= $(shell date -d yesterday +%F)
ifndef MONTH
MONTH := $(shell date +%Y%m)
endif
YEAR := $(or $(YEAR),$(shell date +%Y))
BUILT := $(shell date +%F)

load: rows.csv
\t@dbt run --vars '{day: $(DAY)}'
\t$(PYTHON) tally.py $(ARGUMENTS) --since $(SINCE) \\
\t    --month $(MONTH) --year $(YEAR)
\tuv run tally --day $$(date +%F) #~ relative-date-filter warning
\t$(eval HOUR := $(shell date +%H)) #~ relative-date-filter warning
\tspark-submit tally.py ${HOUR}
\tgo build -o bin/$(BUILT)/tally

release:
\tpython notes.py --date $(BUILT)
";
    check_files(&[("Makefile", makefile)]);
}

#[test]
fn a_date_reaches_a_job_in_a_scheduled_workflow() {
    let workflow = r#"
on:
  schedule: [{cron: "0 1 * * *"}]
jobs:
  load:
    steps:
      - run: python tally.py --day $(date -d yesterday +%F) #~ relative-date-filter warning
      - id: dates
        run: |
          echo "DAY=$(date +%F)" >> $GITHUB_ENV #~ relative-date-filter
          echo "month=$(date +%Y%m)" >> "$GITHUB_OUTPUT" #~ relative-date-filter warning
          echo "week=$(date +%V)" >> "$GITHUB_OUTPUT"
          echo "STAMP=$(date +%F)" >> $GITHUB_ENV
      - run: >
          dbt run
          --vars '{day: ${{ env.DAY }}}'
      - run: python tally.py --month "$MONTH"
        env:
          MONTH: ${{ steps.dates.outputs.month }}
      - run: python tally.py --week ${{ inputs.week || steps.dates.outputs.week }}
      - env:
          SINCE: ${{ github.event.inputs.since }}
        run: |
          python tally.py --since "${SINCE:-$(date +%F)}"
          if [ -n "$SINCE" ]; then
            python tally.py --since "$SINCE"
          else
            python tally.py --since "$(date +%F)"
          fi
      - run: git commit -m "Rows of $STAMP" && cp rows.csv "kept/$STAMP.csv"
  release:
    steps:
      - run: python notes.py --date $(date +%F)
"#;
    check_files(&[(".github/workflows/daily.yml", workflow)]);
    let chore = workflow
        .replace("#~", "#")
        .replace("dbt run", "python tally.py");
    check_files(&[(".github/workflows/smoke.yml", &chore)]);
    let unscheduled = workflow.replace("schedule", "push").replace("#~", "#");
    check_files(&[(".github/workflows/daily.yml", &unscheduled)]);
}

#[test]
fn the_moment_of_the_run_in_a_column_that_holds_no_time_only_marks_the_run() {
    check(
        r#"
marker="run_$(date +%s)" #~ wall-clock-stamp note
psql -c "insert into visits (id, tag) select id, '$marker' from raw"
psql -c "insert into visits (id, loaded_at) select id, '$(date -Is)' from raw" #~ wall-clock-stamp warning
"#,
    );
}

#[test]
fn a_default_in_a_script_is_a_load_time_only_if_a_job_fills_its_table() {
    let table = "psql -c 'create table rows (id int, loaded_at timestamp default now())' #~ wall-clock-stamp";
    check(&format!("{table} note"));
    let seed = "insert into rows (id) select 1 where not exists (select * from rows)";
    check(&format!("{table} note\npsql -c '{seed}'"));
    check(&format!(
        "{table} warning\npsql -c 'insert into rows (id) select id from raw'"
    ));
}

#[test]
fn a_word_is_judged_with_the_values_of_its_variables() {
    check(
        r#"
text="See the totals in /reports/$(date +%F).html"
chat --text "$text"
scratch=/tmp/tally
archive="$scratch/$(date +%F).tar"
description=$(date +%F)
java Upload "$archive" "$description"
"#,
    );
}
