"""Repairs faulty jobs with the forms that `asof check` quotes in its help, and runs them.

Each form is cut out of the printed help, so a change of wording is tested as it is printed.
`.ci/advice` installs the engines. The servers listen only on socket files of their own.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ENGINES = Path(os.environ["ENGINES"])
# One order is too old for the week before 10 March, and one lies in its future.
ORDERS = (
    "select date '2024-02-01' as day, 1 as cents"
    " union all select date '2024-03-09', 20"
    " union all select date '2024-03-20', 300"
)
MEMBERS = "create table members (id int primary key, plan text, changed_at int not null)"
# The older change arrives last, after a correction with the same time as the newest.
CHANGES = ["(1, 'free', 1)", "(1, 'paid', 3)", "(1, 'gold', 3)", "(1, 'trial', 2)"]


class Job(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = dict(os.environ, TZ="UTC")

    def write(self, path: str, text: str) -> None:
        file = self.folder / "job" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def call(self, *command: str | Path, allowed: tuple[int, ...] = (0,)) -> str:
        (self.folder / "job").mkdir(exist_ok=True)
        ran = subprocess.run(
            command,
            cwd=self.folder / "job",
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        self.assertIn(ran.returncode, allowed, ran.stdout + ran.stderr)
        return ran.stdout.strip()

    def helps(self, path: str) -> list[str]:
        printed = self.call(os.environ["ASOF"], "check", "--format", "json", path, allowed=(0, 1))
        return [it["help"] for it in json.loads(printed)["findings"]]

    def advice(self, path: str, faulty: str, *parts: str) -> list[str]:
        """For each part, the first quoted form with it in the help for a faulty file."""
        self.write(path, faulty)
        helps = self.helps(path)
        forms = [form for it in helps for form in re.findall("`([^`]+)`", it)]
        found = [next((it for it in forms if part in it), "") for part in parts]
        self.assertTrue(all(found), f"{parts} are not all in {helps}")
        return found

    def repair(self, path: str, repaired: str) -> None:
        self.write(path, repaired)
        self.assertEqual(self.helps(path), [], repaired)


class Dbt(Job):
    def test_a_variable_and_a_microbatch_give_the_right_days(self) -> None:
        self.write("dbt_project.yml", "name: shop\nprofile: shop\n")
        target = {"type": "duckdb", "path": "shop.duckdb", "settings": {"TimeZone": "UTC"}}
        profile = {"shop": {"target": "local", "outputs": {"local": target}}}
        self.write("profiles.yml", json.dumps(profile))
        self.write("models/orders.sql", "{{ config(event_time='day') }}" + ORDERS)

        week = (
            "select sum(cents) as cents, NOW as day from {{ ref('orders') }} where day >= NOW - 7"
        )
        faulty = week.replace("NOW", "current_date")
        as_of, option = self.advice("models/week.sql", faulty, "var(", "--vars")
        self.repair("models/week.sql", (week + " and day < NOW").replace("NOW", as_of))

        # dbt-date's macros take their date as this one does.
        faulty = "select * from {{ ref('orders') }} where day = {{ dbt_date.n_weeks_ago(1) }}"
        [date] = self.advice("models/before.sql", faulty, "var(")
        self.repair("models/before.sql", f"select {{{{ dbt.dateadd('day', -7, {date}) }}}} as day")

        batches = (
            "{{ config(materialized='incremental', incremental_strategy='microbatch',"
            " event_time='day', batch_size='day', begin='2024-03-08') }}"
            " select day, NOW as report_day from {{ ref('orders') }}"
        )
        faulty = batches.replace("NOW", "current_date")
        [start] = self.advice("models/batches.sql", faulty, "model.batch")
        self.repair("models/batches.sql", batches.replace("NOW", start))

        hook = (
            '{{ config(materialized="table", post_hook="update {{ this }} set day = NOW") }}'
            " select * from {{ ref('orders') }}"
        )
        [joined] = self.advice("models/kept.sql", hook.replace("NOW", "current_date"), "var(")
        self.repair("models/kept.sql", hook.replace("NOW", joined))

        # DuckDB's adapter can build only the first batch.
        period = ["--event-time-start", "2024-03-09", "--event-time-end", "2024-03-10"]
        self.call(ENGINES / "dbt/bin/dbt", "run", *shlex.split(option), *period)
        query = (
            "select cents, week.day, before.day::date, report_day::date from week, before, batches"
        )
        show = f"import duckdb; print(*duckdb.connect('shop.duckdb').sql({query!r}).fetchall()[0])"
        shown = self.call(ENGINES / "dbt/bin/python", "-c", show)
        self.assertEqual(shown, "20 2024-03-10 2024-03-03 2024-03-09")
        kept = "select max(day) from kept"
        shown = self.call(ENGINES / "dbt/bin/python", "-c", show.replace(repr(query), repr(kept)))
        self.assertEqual(shown, "2024-03-10")


DAG = """
import csv
from datetime import UTC, datetime, timedelta
from airflow.sdk import DAG, get_current_context, task
from airflow.providers.standard.operators.bash import BashOperator
from airflow.timetables.interval import CronDataIntervalTimetable

@task
def select():
    context = get_current_context()
    rows = csv.DictReader(open("orders.csv"))
    kept = [row["cents"] for row in rows if PERIOD]
    open("kept.txt", "w").write(",".join(kept))

with DAG("orders", start_date=datetime(2024, 1, 1, tzinfo=UTC), SCHEDULE) as orders:
    select()

with DAG("days", schedule=None) as days:
    BashOperator(task_id="day", cwd=".", bash_command=DAY)
"""
RUN_DAGS = """
from datetime import UTC, datetime
from dags.orders import days, orders
as_of = datetime(2024, 3, 10, tzinfo=UTC)
assert orders.test(logical_date=as_of).state == "success"
assert days.test(run_after=as_of, logical_date=None).state == "success"
"""


class Airflow(Job):
    def test_the_interval_is_a_day_long_and_a_run_without_one_has_a_date(self) -> None:
        def dag(period: str, schedule: str, day: str) -> str:
            return DAG.replace("PERIOD", period).replace("SCHEDULE", schedule).replace("DAY", day)

        placed = 'datetime.fromisoformat(row["placed_at"])'
        faulty = dag(
            f"{placed} > datetime.now(UTC) - timedelta(days=1)",
            'schedule="@daily"',
            'f"mkdir -p out/{datetime.now(UTC).date()}"',
        )
        parts = ("interval_start", "interval_end", "schedule=", "run_after |")
        start, end, schedule, day = self.advice("dags/orders.py", faulty, *parts)
        period = f'context["{start}"] <= {placed} < context["{end}"]'
        self.repair("dags/orders.py", dag(period, schedule, f'"mkdir -p out/{day}"'))

        rows = ["placed_at,cents", "2024-03-08T12:00Z,1", "2024-03-09T12:00Z,20"]
        self.write("orders.csv", "\n".join([*rows, "2024-03-10T12:00Z,300"]))
        self.environment.update(
            AIRFLOW_HOME=str(self.folder / "job"),
            AIRFLOW__CORE__LOAD_EXAMPLES="false",
        )
        self.call(ENGINES / "airflow/bin/airflow", "db", "migrate")
        self.call(ENGINES / "airflow/bin/python", "-c", RUN_DAGS)
        self.assertEqual((self.folder / "job/kept.txt").read_text(), "20")
        self.assertEqual(os.listdir(self.folder / "job/out"), ["2024-03-10"])


class Server(Job):
    def start(self, server: list[str | Path], probe: list[str | Path], user: str | None) -> None:
        log = self.folder / "server.log"
        with log.open("w") as file:
            process = subprocess.Popen(server, cwd="/", stdout=file, stderr=file, user=user)
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        for _ in range(1200):
            self.assertIsNone(process.poll(), log.read_text())
            if subprocess.run(probe, capture_output=True, check=False).returncode == 0:
                return
            time.sleep(0.1)
        self.fail(log.read_text())


class Postgres(Server):
    def test_a_parameter_and_both_guards_work(self) -> None:
        programs = max(
            Path("/usr/lib/postgresql").glob("*/bin"), key=lambda it: float(it.parts[-2])
        )
        data = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # PostgreSQL refuses to run as root.
        user = "postgres" if os.getuid() == 0 else None
        if user:
            shutil.chown(data, user)
        create = [f"{programs}/initdb", "--no-sync", "--auth=trust", "--username=job", f"{data}"]
        subprocess.run(create, cwd="/", user=user, stdout=subprocess.DEVNULL, check=True)
        place = ["-h", str(data), "-p", "5432"]
        psql: list[str | Path] = [programs / "psql", "-XAtq", *place, "-U", "job", "-d", "postgres"]
        psql += ["-v", "ON_ERROR_STOP=1"]
        server: list[str | Path] = [programs / "postgres", "-D", data, "-k", data, "-p", "5432"]
        self.start([*server, "-c", "listen_addresses="], [*psql, "-c", "select"], user)
        self.call(*psql, "-c", f"create table orders as {ORDERS}; {MEMBERS}")

        week = "select sum(cents) from orders where day >= NOW - 7"
        faulty = week.replace("NOW", "current_date")
        as_of, command = self.advice("week.sql", faulty, ":'as_of'", "psql")
        self.repair("week.sql", (week + " and day < NOW").replace("NOW", as_of))
        self.assertEqual(self.call(*psql, *shlex.split(command)[1:], "-f", "week.sql"), "20")

        upsert = (
            "insert into members as stored values ROW on conflict (id) do update"
            " set plan = excluded.plan, changed_at = excluded.changed_at "
        )
        [guard] = self.advice("save.sql", upsert.replace("ROW", "($1, $2, $3)"), "WHERE")
        merge = (
            "merge into members target using (values ROW) source (id, plan, changed_at)"
            " on target.id = source.id WHEN MATCHED"
            " then update set plan = source.plan, changed_at = source.changed_at"
            " when not matched then insert values (source.id, source.plan, source.changed_at)"
        )
        [clause] = self.advice("save.sql", merge.replace("ROW", "($1, $2, $3)"), "WHEN MATCHED")
        for repaired in (upsert + guard, merge.replace("WHEN MATCHED", clause)):
            statement = repaired.replace(".time", ".changed_at")
            self.repair("save.sql", ";\n".join(statement.replace("ROW", it) for it in CHANGES))
            self.call(*psql, "-c", "truncate members", "-f", "save.sql")
            self.assertEqual(self.call(*psql, "-c", "table members"), "1|gold|3")


class MariaDb(Server):
    def test_a_variable_and_the_guard_work(self) -> None:
        data, socket = self.folder / "data", f"--socket={self.folder / 'socket'}"
        data.mkdir()
        server: list[str | Path] = ["/usr/sbin/mariadbd", "--no-defaults", f"--datadir={data}"]
        # A new server has no accounts, and only this test can enter the socket's folder.
        server += [socket, "--skip-networking", "--skip-grant-tables", "--innodb-log-file-size=4M"]
        server += ["--user=root"] if os.getuid() == 0 else []
        client: list[str | Path] = ["mariadb", "--no-defaults", socket, "--batch", "-N"]
        self.start(server, [*client, "-e", "select 1"], None)
        tables = f"create database shop; use shop; create table orders as {ORDERS}; {MEMBERS}"
        self.call(*client, "-e", tables)

        week = "select sum(cents) from orders where day >= NOW - interval 7 day"
        [as_of] = self.advice("week.sql", week.replace("NOW", "current_date"), "@as_of")
        self.repair("week.sql", (week + " and day < NOW;").replace("NOW", as_of))
        run = "set @as_of = '2024-03-10';\nsource week.sql"
        self.assertEqual(self.call(*client, "shop", "-e", run), "20")

        upsert = "insert into members values ROW on duplicate key update "
        faulty = upsert + "plan = values(plan), changed_at = values(changed_at)"
        [form] = self.advice("save.sql", faulty.replace("ROW", "(?, ?, ?)"), "IF(")
        guarded = form.replace("time", "changed_at")
        upsert += ", ".join(guarded.replace("column", it) for it in ("plan", "changed_at"))
        self.repair("save.sql", "".join(upsert.replace("ROW", it) + ";\n" for it in CHANGES))
        self.call(*client, "shop", "-e", "source save.sql")
        stored = self.call(*client, "shop", "-e", "select * from members")
        self.assertEqual(stored.split(), ["1", "gold", "3"])


if __name__ == "__main__":
    unittest.main(verbosity=2)
