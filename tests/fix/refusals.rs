//! What must be left alone, and its near misses. None of this is compiled.

use crate::support::{Job, assert_has};

const WRITE_ROW: &str = "fn write_row() { println!(\"1,{}\", Utc::now()); }";

fn job(code: &str) -> Job {
    Job::with_chrono(&code.replace("WRITE_ROW", WRITE_ROW))
}

#[track_caller]
fn refuses(label: &str, code: &str) {
    job(code).refuses(label);
}

#[track_caller]
fn repairs(code: &str) {
    let ran = job(code).asof("fix --diff");
    assert!(ran.stderr.ends_with("refused 0\n"), "{}", ran.stderr);
}

#[test]
fn logic_that_needs_the_records_time() {
    refuses(
        "record-time",
        "fn f(cache: &mut Cache) { cache.retain(|_, it| it.added.elapsed() < TTL); }",
    );
    refuses(
        "record-time",
        "fn f(raw: Raw, out: Out) { out.send(raw.time.unwrap_or_else(Utc::now)); }",
    );
}

#[test]
fn values_that_must_differ() {
    let named = |pattern| {
        format!(
            "fn save(part: &str) {{ std::fs::write(format!(\"out/{{}}.csv\", Utc::now().format(\"{pattern}\")), part); }}"
        )
    };
    let in_loop = "fn main() { for part in parts() { save(part); } }";
    let once = "fn main() { save(ALL); }";
    refuses("must-differ", &(named("%H%M%S") + in_loop));
    refuses("must-differ", &(named("%H%M%S%.9f") + once));
    repairs(&(named("%H%M%S") + once));
    refuses(
        "must-differ",
        "fn main() { println!(\"n=1,id={}-{}\", HOST, Utc::now().timestamp()); }",
    );
    repairs(&(named("%Y-%m-%d") + in_loop));

    refuses(
        "must-differ",
        "fn main() { out().send(Row { id: Utc::now().timestamp_micros() }); }",
    );
    refuses(
        "must-differ",
        "fn next_id() -> i64 { Utc::now().timestamp() } fn main() { out().send(next_id()); }",
    );
    refuses(
        "must-differ",
        "fn main() { out().send(uuid::Uuid::now_v7()); }",
    );
    refuses(
        "must-differ",
        "#[derive(Serialize)] struct Row { at: DateTime<Utc> }
        fn main() {
            let mut rows: Vec<Row> = lines().map(|_| Row { at: Utc::now() }).collect();
            rows.sort_by_key(|row| row.at);
        }",
    );
}

#[test]
fn a_load_time_that_a_cursor_reads() {
    let by_field = "#[derive(Serialize)] struct Row { loaded_at: DateTime<Utc> }
        fn main() { out().send(Row { loaded_at: Utc::now() }); }";
    repairs(by_field);
    refuses(
        "cursor",
        &format!("{by_field} const NEXT: &str = \"SELECT * FROM rows r WHERE r.loaded_at >= ?1\";"),
    );
    refuses(
        "cursor",
        &format!(
            "{by_field} fn is_new(row: &Row, cursor: Time) -> bool {{ row.loaded_at > cursor }}"
        ),
    );
    for condition in ["date(r.loaded_at) >= :mark", "loaded_at::date > $1"] {
        let query = format!("const NEXT: &str = \"SELECT * FROM rows r WHERE {condition}\";");
        refuses("cursor", &format!("{by_field} {query}"));
    }
    repairs(&format!(
        "{by_field} const BIG: &str = \"SELECT loaded_at FROM rows WHERE size > 1\";"
    ));
    let by_position = job(
        "fn main() { db().execute(\"INSERT INTO rows (id, loaded_at) VALUES (?, ?)\", (1, Utc::now())); }",
    );
    by_position.write("sql/next.sql", "select max(loaded_at) from rows");
    by_position.refuses("cursor");
}

#[test]
fn ids_and_keys_that_are_not_called_so() {
    for statement in [
        r#"println!("{{\"orderId\":{}}}", Utc::now().timestamp_micros());"#,
        r#"out().send(format!("INV-{}", Utc::now().timestamp_millis()));"#,
        r#"println!("{part},{:x}", Utc::now().timestamp_micros());"#,
        r#"println!("{part},{:?}", EventId(Utc::now().timestamp_micros()));"#,
        "let mut to = std::path::PathBuf::new(); to.push(Utc::now().to_string()); out().send(to);",
        r#"let now = Utc::now(); if seen.insert(now) { println!("{part},{now}"); }"#,
        "let new = Row { updated_at: Utc::now() };
        if new.updated_at > latest(part).updated_at { out().send(new); }",
    ] {
        let items =
            "struct EventId(i64); #[derive(Serialize)] struct Row { updated_at: DateTime<Utc> }";
        let start = "let mut seen = std::collections::HashSet::new();";
        refuses(
            "must-differ",
            &format!("{items} fn main() {{ {start} for part in parts() {{ {statement} }} }}"),
        );
    }
    for statement in [
        r#"println!("{part:x},{}", Utc::now().timestamp_micros());"#,
        r#"println!("{part} - {}", Utc::now());"#,
        r#"out().send(format!("{part}-{}", Utc::now().format("%F")));"#,
    ] {
        repairs(&format!(
            "fn main() {{ for part in parts() {{ {statement} }} }}"
        ));
    }
}

#[test]
fn a_time_that_tells_records_in_a_set_apart() {
    let program = |body: &str| {
        format!(
            "use std::collections::{{BTreeSet, HashMap, HashSet}};
            #[derive(Clone, Serialize)] struct Visit {{ page: u32, at: DateTime<Utc> }}
            fn visit(page: u32) -> Visit {{ Visit {{ page, at: Utc::now() }} }}
            fn main() {{ {body} out().send(all); }}"
        )
    };
    for body in [
        "let mut all = HashSet::new(); for page in pages() { all.insert(visit(page)); }",
        "let mut all = HashMap::new(); for page in pages() { let new = visit(page); all.insert(new.clone(), 1); }",
        "let all: BTreeSet<Visit> = pages().map(|page| visit(page)).collect();",
        "let all = pages().map(|page| visit(page)).collect::<HashSet<_>>();",
        "let mut all = Vec::new(); for page in pages() { all.push(visit(page)); } all.dedup();",
    ] {
        refuses("must-differ", &program(body));
    }
    for body in [
        "let mut all = HashMap::new(); for page in pages() { let new = visit(page); all.insert(new.page, new); }",
        "let all: Vec<Visit> = pages().map(|page| visit(page)).collect();",
    ] {
        repairs(&program(body));
    }
}

#[test]
fn a_time_that_becomes_a_name_after_a_tuple_a_list_or_a_channel() {
    let program = |way: &str, cut: &str| {
        let way = way.replace("NOW", &format!("Utc::now().{cut}"));
        format!(
            "fn main() {{ for part in parts() {{
                {way}
                println!(\"{{part}},{{at}}\");
                std::fs::write(format!(\"{{at}}.csv\"), part);
            }} }}"
        )
    };
    for way in [
        "let (at, size) = (NOW, 1);",
        "let mut all = Vec::new(); all.push(NOW); let at = all[0];",
        "let (to, from) = std::sync::mpsc::channel(); to.send(NOW); let at = from.try_recv().unwrap();",
    ] {
        refuses("must-differ", &program(way, "timestamp()"));
        repairs(&program(way, "date_naive()"));
    }
}

#[test]
fn a_closure_is_followed_to_whatever_keeps_it() {
    let make = "WRITE_ROW fn make() -> impl Fn() { || write_row() }";
    for (label, body) in [
        ("handler", "library::register(make());"),
        (
            "handler",
            "let work = || write_row(); library::register(work.clone());",
        ),
        (
            "handler",
            "let hooks = Hooks { done: Box::new(|| write_row()) };",
        ),
        ("service", "let work = make(); loop { work(); }"),
    ] {
        refuses(label, &format!("{make} fn main() {{ {body} }}"));
    }
    repairs(&format!(
        "{make} fn main() {{ let work = make(); work(); }}"
    ));
}

#[test]
fn services() {
    let helpers = "fn pause() { std::thread::sleep(PAUSE); }
        fn reconnect() { while !connect() { pause(); } }";
    for body in [
        "loop { write_row(); }",
        "loop { write_row(); if done() { break; } std::thread::sleep(PAUSE); }",
        "while running.load(Relaxed) { write_row(); }",
        "for stream in listener.incoming() { std::thread::spawn(move || write_row()); }",
        "while let Ok(stream) = listener.accept().await { write_row(); }",
        "loop { print!(\"> \"); if stdin().read_line(&mut line)? == 0 { break; } write_row(); }",
        "fn every(work: impl Fn()) { loop { work(); } } every(|| write_row());",
        "loop { write_row(); if done() { break; } pause(); }",
        "fn next(from: &Socket) -> Option<Client> { from.accept().ok() }
        while let Some(client) = next(&socket) { write_row(); }",
        "for _ in 0..1440 { write_row(); pause(); }",
        "for hour in 0..24 { hourly.tick().await; write_row(); }",
        "for host in HOSTS.iter().cycle() { write_row(); }",
        "let peer = std::net::TcpStream::connect(PEER)?; for line in BufReader::new(peer).lines() { write_row(); }",
        "fn again() { write_row(); pause(); again() } again();",
        "fn heads() -> Heads { let (tx, rx) = unbounded(); spawn(async move { loop { tx.send(fetch()); } }); rx }
        let mut all = heads(); while let Some(head) = all.next().await { write_row(); }",
    ] {
        refuses(
            "service",
            &format!("WRITE_ROW {helpers} fn main() {{ {body} }}"),
        );
    }
    for body in [
        "loop { let Some(line) = next() else { break }; write_row(); }",
        "for line in stdin().lines() { write_row(); std::thread::sleep(PAUSE); }",
        "while let Ok(line) = rx.recv() { write_row(); }",
        "loop { let Some(line) = next() else { break }; reconnect(); write_row(); }",
        "for page in 0..pages { write_row(); pause(); }",
        "for host in HOSTS.iter().cycle().take(9) { write_row(); }",
    ] {
        repairs(&format!("WRITE_ROW {helpers} fn main() {{ {body} }}"));
    }
}

#[test]
fn request_handlers() {
    refuses(
        "handler",
        "WRITE_ROW fn main() { Router::new().route(\"/\", get(write_row)); }",
    );
    refuses(
        "handler",
        "WRITE_ROW fn main() { rouille::start_server(ADDRESS, |request| write_row()); }",
    );
    refuses("handler", "#[get(\"/\")] WRITE_ROW");
}

#[test]
fn functions_that_cannot_take_a_parameter() {
    refuses(
        "foreign-trait",
        "WRITE_ROW impl Drop for Rows { fn drop(&mut self) { write_row() } }",
    );
    refuses(
        "used-as-value",
        "WRITE_ROW fn main() { std::thread::spawn(write_row); }",
    );
    refuses("fixed-signature", "#[no_mangle] WRITE_ROW");
    refuses(
        "macro",
        "WRITE_ROW macro_rules! row { () => { write_row() }; } fn main() { row!(); }",
    );
    refuses(
        "initialiser",
        "WRITE_ROW static ONCE: LazyLock<()> = LazyLock::new(|| write_row());",
    );
    refuses(
        "other-as-of",
        "WRITE_ROW fn main() { let as_of: String = argument(); write_row(); }",
    );
}

#[test]
fn a_call_through_a_librarys_wrapper_is_left_to_the_compiler() {
    refuses(
        "uncertain-call",
        "WRITE_ROW struct Rows; impl Rows { fn into(self) { write_row() } }
        fn accept(body: actix_web::web::Json<Rows>) { body.into() }",
    );
}

#[test]
fn a_librarys_exports() {
    let job = job("");
    std::fs::remove_file(job.path("src/main.rs")).unwrap();
    let library = |code: &str| {
        job.write(
            "src/lib.rs",
            &code
                .replace("WRITE_ROW", WRITE_ROW)
                .replace("Utc", "chrono::Utc"),
        )
    };
    library("WRITE_ROW pub fn run() { write_row() }");
    job.refuses("exported");
    library("mod rows { pub WRITE_ROW } pub use rows::*;");
    job.refuses("exported");
    library(
        "mod rows { #[derive(Builder)] pub struct Rows; impl RowsBuilder { pub WRITE_ROW } } pub use rows::Rows;",
    );
    job.refuses("exported");
    library(
        "mod rows { pub WRITE_ROW } pub fn run(as_of: chrono::DateTime<Utc>) { rows::write_row() }",
    );
    assert_has(&job.asof("fix --diff").ok(), "rows::write_row(as_of)");
}

#[test]
fn one_refusal_does_not_stop_another_repair() {
    let job = job("WRITE_ROW
fn header() { println!(\"0,{}\", Utc::now()); }
fn main() { header(); loop { write_row(); } }");
    let ran = job.asof("fix --diff");
    assert_has(&ran.stderr, "would fix 1 finding in 1 file; refused 1");
    assert_has(&ran.ok(), "header(as_of); loop { write_row(); }");
}

#[test]
fn a_suppressed_use_of_a_helper_keeps_the_real_clock() {
    let job = job("fn today() -> NaiveDate { Utc::now().date_naive() }
fn main() {
    println!(\"1,{}\", today());
    println!(\"2,{}\", today()); // asof: allow(wall-clock-stamp): the day of the export
}");
    let patch = job.asof("fix --diff").ok();
    assert_has(&patch, "\"1,{}\", today(as_of)");
    assert_has(&patch, "\"2,{}\", today(Utc::now())");
}

#[test]
fn other_languages_are_named_as_out_of_reach() {
    let job = job("");
    let code = "import java.time.LocalDate;
        public class Load { public void keep(java.util.List<Order> orders) {
            orders.removeIf(order -> order.day.isBefore(LocalDate.now().minusDays(3)));
        } }";
    job.write("Load.java", code);
    assert_has(
        &job.asof("fix Load.java").ok(),
        "1 finding in java files, which `asof fix` does not repair",
    );
    assert_eq!(job.read("Load.java"), code);
}

#[test]
fn allowed_findings_are_not_repaired() {
    let job = job("WRITE_ROW fn main() { write_row(); }");
    job.write("asof.toml", "[lints]\nwall-clock-stamp = 'allow'\n");
    assert_eq!(job.asof("fix --diff").stderr, "nothing to fix\n");
}
