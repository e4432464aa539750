# Each run analyses the whole project, so one process gets all the file names.
# `files` matches every ending that `check` reads, and names without one, which may be scripts.
- id: asof
  name: asof
  description: Find clock uses that would change the output of a replay. Builds asof from source.
  language: rust
  entry: asof check --force-exclude
  files: '(?i)(\.(rs|py|ipynb|java|scala|sc|sh|bash|ksh|zsh|cron|crontab|sql|sqlx|hql|cql|ksql|bqsql|ddl|psql|pgsql|tsql|plsql|pks|pkb|pck|pls|prc|fnc|trg|tps|tpb|vw|yaml|yml|json|toml|properties|tf|tfvars|hcl|conf|hocon|logstash)(\.(j2|jinja|jinja2|tpl|tmpl|tftpl))?|(crontab|\.cron)(\.txt)?(\.j2)?|\.mk|(^|/)[^./]+)$'
  require_serial: true

- id: asof-system
  name: asof
  description: Find clock uses that would change the output of a replay. Uses the asof on PATH.
  language: system
  entry: asof check --force-exclude
  files: '(?i)(\.(rs|py|ipynb|java|scala|sc|sh|bash|ksh|zsh|cron|crontab|sql|sqlx|hql|cql|ksql|bqsql|ddl|psql|pgsql|tsql|plsql|pks|pkb|pck|pls|prc|fnc|trg|tps|tpb|vw|yaml|yml|json|toml|properties|tf|tfvars|hcl|conf|hocon|logstash)(\.(j2|jinja|jinja2|tpl|tmpl|tftpl))?|(crontab|\.cron)(\.txt)?(\.j2)?|\.mk|(^|/)[^./]+)$'
  require_serial: true

- id: asof-wheel
  name: asof
  description: Find clock uses that would change the output of a replay. Builds and installs the wheel.
  language: python
  entry: asof check --force-exclude
  files: '(?i)(\.(rs|py|ipynb|java|scala|sc|sh|bash|ksh|zsh|cron|crontab|sql|sqlx|hql|cql|ksql|bqsql|ddl|psql|pgsql|tsql|plsql|pks|pkb|pck|pls|prc|fnc|trg|tps|tpb|vw|yaml|yml|json|toml|properties|tf|tfvars|hcl|conf|hocon|logstash)(\.(j2|jinja|jinja2|tpl|tmpl|tftpl))?|(crontab|\.cron)(\.txt)?(\.j2)?|\.mk|(^|/)[^./]+)$'
  require_serial: true
