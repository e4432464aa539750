//! The front end for SQL, for Jinja and dbt, and for the SQL in other languages' strings.
//!
//! A file is a function and so is each macro. A clause becomes a call such as `SQL.clause.where`
//! and a function a call such as `SQL.now`; `lints/models/sql` says what they mean. Only what a
//! clock or a template's value can flow through is built.

mod dataform;
mod embedded;
mod emit;
mod parse;
pub mod settings;
mod syntax;
mod words;

pub use embedded::{Joined, add_strings, whole_string};
pub use parse::layers::{Layer, layer_at};

use super::{Lowered, Origin};
use crate::ir::statement::{Build, TableKind};
use crate::ir::{Builder, Import, Language};
use emit::{Emitter, Outliner};

/// The module of a realm's macros, which dbt makes visible everywhere without an import.
const MACROS: &str = "$macros";

pub fn lower(text: &str, origin: &Origin) -> Lowered {
    if super::ending(&origin.path).is_none_or(|it| it != "sqlx") {
        return lower_sql(text, origin);
    }
    let translated = dataform::translate(text);
    let mut lowered = lower_sql(&translated.sql, origin);
    lowered.file.keys = translated.keys;
    lowered.problem = lowered.problem.or(translated.problem);
    lowered
}

/// Whether a string is a whole statement, or sets an option.
pub fn is_statement(text: &str) -> bool {
    let text = text.trim_start();
    (text.get(..5)).is_some_and(|it| it.eq_ignore_ascii_case("set '"))
        || parse::starts_like_statement(text) && parse::likeness(text) == parse::Likeness::Statement
}

/// Whether a string holds a query, after whatever other statements.
pub fn has_query(text: &str) -> bool {
    let mut words = text.split(|it: char| it.is_whitespace() || "(;".contains(it));
    words.any(|it| it.eq_ignore_ascii_case("select"))
        && words.any(|it| it.eq_ignore_ascii_case("from"))
}

fn lower_sql(text: &str, origin: &Origin) -> Lowered {
    let mut builder = Builder::new(Language::Sql, MACROS);
    builder.file.scopes[0].imports.push(Import {
        name: None,
        path: words::JINJA.into(),
    });
    let document = if origin.path.ends_with(settings::FILE_NAME) {
        builder.file.keys = super::keys::read(super::keys::Format::Yaml, text).0;
        settings::document(text)
    } else {
        builder.file.sql.undo_from = undo_from(text);
        builder.file.sql.build = origin.build;
        parse::document(text, 0..text.len())
    };
    let mut emitter = Emitter::for_file(&mut builder, text, origin);
    emitter.document(&document);
    Outliner::file(&mut emitter, &document, &origin.path);
    let problem = document.problem.map(|(at, reason)| {
        let line = super::line_at(text, at);
        format!("{reason} (line {line})")
    });
    let mut file = builder.finish();
    // What only dbt can render does not run at all outside dbt's folders, but a plain script may.
    let mut targets = file.sql.statements.iter().flat_map(|it| &it.target);
    if origin.root.is_empty() && !targets.any(|it| it.kind == TableKind::Model) {
        file.sql.build = Build::Always;
    }
    Lowered { file, problem }
}

/// The offset of the comment that starts a migration's rollback in dbmate, goose, sql-migrate, Play
/// or MyBatis.
fn undo_from(text: &str) -> Option<u32> {
    const MARKS: [&str; 5] = [
        "migrate:down",
        "+goose Down",
        "+migrate Down",
        "!Downs",
        "//@UNDO",
    ];
    let find = |mark: &&str| memchr::memmem::find(text.as_bytes(), mark.as_bytes());
    MARKS.iter().find_map(find).map(|it| it as u32)
}
