//! Which language a file is in.

use super::{keys, shell, sql};
use crate::ir::Language;

/// The endings of code, in lower case. [`keys::Format`] has those of configuration.
pub const ENDINGS: [(Language, &str); 6] = [
    (Language::Rust, "rs"),
    (Language::Python, "py ipynb"),
    (Language::Java, "java"),
    (Language::Scala, "scala sc"),
    (Language::Shell, "sh bash ksh zsh"),
    (
        Language::Sql,
        "sql sqlx hql cql ksql bqsql ddl psql pgsql tsql plsql pks pkb pck pls prc fnc trg tps tpb vw",
    ),
];

/// The endings of code that is not read.
const UNREAD: &str = "c cc clj cljs cpp cs cxx dart erl ex exs fs go groovy hs jl js jsx kt lua mjs \
    ml php pig pl pm ps1 r rb sas swift ts tsx vb vrl zig";

/// What a template's name has after the ending of the file that is made from it.
const TEMPLATES: [&str; 6] = ["j2", "jinja", "jinja2", "tpl", "tmpl", "tftpl"];

/// The language of a file, going by its path.
pub fn language_of(path: &str) -> Option<Language> {
    if path.ends_with(sql::settings::FILE_NAME) {
        return Some(Language::Sql);
    }
    if shell::is_crontab(path) {
        return Some(Language::Shell);
    }
    // As with any configuration, only the content shows whether it has to do with a pipeline.
    if is_makefile(path) {
        return Some(Language::Config);
    }
    let ending = ending(path)?;
    let mut languages = ENDINGS.into_iter();
    let found = languages.find(|it| it.1.split(' ').any(|it| it == ending));
    match found.map(|it| it.0) {
        None => keys::Format::of(path).map(|_| Language::Config),
        Some(language @ (Language::Sql | Language::Shell)) => Some(language),
        // The other front ends cannot see through a template.
        language => language.filter(|_| without_template(path) == path),
    }
}

pub fn is_makefile(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    matches!(name, "Makefile" | "makefile" | "GNUmakefile") || name.ends_with(".mk")
}

/// Whether it is a workflow of GitHub Actions.
pub fn is_workflow(path: &str) -> bool {
    let mut folders = path.rsplit('/').skip(1);
    (folders.next(), folders.next()) == (Some("workflows"), Some(".github"))
        && keys::Format::of(path) == Some(keys::Format::Yaml)
}

/// The ending under which a file of code in another language is counted.
pub fn unread_ending(path: &str) -> Option<String> {
    ending(path).filter(|ending| UNREAD.split_whitespace().any(|it| it == ending))
}

/// The ending that a script would have, going by its first line.
pub fn ending_of_script(text: &str) -> Option<&'static str> {
    let line = text.strip_prefix("#!")?.lines().next()?;
    let programs = line
        .split_whitespace()
        .filter_map(|it| it.rsplit('/').next());
    let mut programs =
        programs.map(|it| it.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.'));
    programs.find_map(|program| {
        Some(match program {
            "sh" | "bash" | "dash" | "ksh" | "zsh" | "ash" => "sh",
            "python" | "pypy" | "uv" => "py",
            "scala" | "scala-cli" | "amm" => "sc",
            "node" | "deno" => "js",
            "perl" => "pl",
            "ruby" => "rb",
            "Rscript" => "r",
            "php" => "php",
            _ => return None,
        })
    })
}

/// `sql` for `Orders.SQL` and for `orders.sql.j2`.
pub fn ending(path: &str) -> Option<String> {
    let name = without_template(path).rsplit('/').next()?;
    Some(name.rsplit_once('.')?.1.to_ascii_lowercase())
}

/// The file's name without its endings.
pub fn stem(path: &str) -> &str {
    let name = without_template(path).rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |it| it.0)
}

fn without_template(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((rest, last)) if TEMPLATES.iter().any(|it| it.eq_ignore_ascii_case(last)) => rest,
        _ => path,
    }
}
