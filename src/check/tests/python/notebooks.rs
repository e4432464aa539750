//! Jupyter notebooks and Databricks exports.

use crate::catalog::Lint;
use crate::check::tests::{check_files, report};

#[test]
fn a_value_is_followed_from_cell_to_cell_and_placed_in_the_file() {
    let notebook = r#"{"cells": [{"cell_type": "markdown", "source": "Orders"},
 {"cell_type": "code", "outputs": [], "source": [
  "%pip install pandas\n",
  "from datetime import date\n",
  "name, day = \"orders\", date.today()"
 ]},
 {"cell_type": "code", "outputs": [], "source": [
  "orders.to_csv(f\"out/{day}.csv\")"
 ]}
]}"#;
    let findings = report(&[("load.ipynb", notebook)]).findings;
    let [finding] = &findings[..] else {
        panic!("{} findings", findings.len());
    };
    assert_eq!(finding.lint, Lint::Stamp);
    assert_eq!(&notebook[finding.place.span.range()], "date.today()");
    assert_eq!(finding.place.start.line, 5);
    assert!(finding.place.label.ends_with("(cell 2, line 3)"));
    assert_eq!(finding.trace.last().unwrap().start.line, 8);
}

#[test]
fn a_databricks_notebook_gets_the_names_of_one_that_it_runs() {
    let setup = r#"# Databricks notebook source
from pyspark.sql.functions import *
since = date_sub(current_date(), 30)  #~ relative-date-filter
"#;
    let job = r#"# Databricks notebook source
# MAGIC %run ../shared/setup

# COMMAND ----------

# DBTITLE 1,Recent orders
recent = spark.table("orders").where(col("day") >= since)

# COMMAND ----------

# MAGIC %python
# MAGIC recent.withColumn("loaded", now())  #~ wall-clock-stamp warning
"#;
    check_files(&[("shared/setup.py", setup), ("jobs/load.py", job)]);
}

#[test]
fn marimo_cells_share_their_imports_and_variables() {
    let notebook = r#"
import marimo
app = marimo.App()

@app.cell(hide_code=True)
def _():
    from datetime import date
    return (date,)

@app.cell
def _(date, orders):
    orders.to_csv(f"out/{date.today()}.csv")  #~ wall-clock-stamp
    return
"#;
    check_files(&[("load.py", notebook)]);
}
