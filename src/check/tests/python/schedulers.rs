//! What a scheduler gives to its tasks, and what it takes from them.

use crate::check::tests::check_files;

#[test]
fn the_calendar_may_decide_which_tasks_run() {
    check_files(&[(
        "dag.py",
        r#"
from datetime import date
from airflow import DAG
from airflow.decorators import task
from airflow.exceptions import AirflowSkipException
from airflow.operators.python import ShortCircuitOperator
def on_weekdays():
    return date.today().weekday() < 5  #~ relative-date-filter warning
with DAG("orders"):
    @task.branch
    def pick():
        if date.today().day == 1:  #~ relative-date-filter warning
            return "monthly"
        return "daily"
    @task
    def daily():
        if date.today().weekday() >= 5:  #~ relative-date-filter warning
            raise AirflowSkipException("weekend")
    ShortCircuitOperator(task_id="gate", python_callable=on_weekdays) >> pick() >> daily()
"#,
    )]);
}

#[test]
fn a_task_s_period_is_a_setting_for_its_helpers() {
    for (parameter, given) in [("ds=None", "ds"), ("**context", "context['ds']")] {
        let code = format!(
            r#"
import datetime, pandas
from airflow.decorators import task
def copy(day=None):
    day = day or datetime.date.today()  #~ cleared entry
    pandas.read_csv(f"orders/{{day}}.csv").to_csv("out.csv")
@task
def load({parameter}):
    copy({given})
load()
"#
        );
        check_files(&[("dag.py", &code)]);
    }
}
