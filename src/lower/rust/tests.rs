use super::*;

fn origin() -> Origin {
    Origin {
        path: "src/report.rs".into(),
        module: "job.report".into(),
        root: "job".into(),
        submodules: "job.report".into(),
        ..Origin::default()
    }
}

fn body(statements: &str) -> String {
    let file = lower(&format!("fn f(a: A, b: B) {{ {statements} }}"), &origin()).file;
    let root = file.node(file.functions.last().unwrap().root);
    format!("{:?}", root.last_child().unwrap().last_child().unwrap())
}

#[test]
fn relative_paths_are_spelled_out() {
    assert_eq!(body("crate::util::now()"), r#"(Call "job.util.now")"#);
    assert_eq!(body("super::now()"), r#"(Call "job.now")"#);
    assert_eq!(body("<Moment as Now>::now()"), r#"(Call "Moment.now")"#);
}

#[test]
fn a_format_string_names_its_captures_and_arguments() {
    assert_eq!(
        body(r#"format!("day={a:?}/{{{}", b)"#),
        r#"(Template (Template (Text "day=") a (Text "/{{") b))"#
    );
}

#[test]
fn json_keys_name_their_values() {
    assert_eq!(
        body(r#"json!({"at": a.at, "tags": [{"b": b}]})"#),
        r#"(Call "json!" (Record (Named "at" (Field "at" a)) (Named "tags" (List (Record (Named "b" b))))))"#
    );
}

#[test]
fn tracing_fields_lose_their_sigils() {
    assert_eq!(
        body(r#"info!(day = %a, ?b, "done")"#),
        r#"(Call "info!" (Named "day" a) b (Text "done"))"#
    );
}

#[test]
fn select_arms_become_a_race() {
    assert_eq!(
        body("select! { biased; _ = a.tick() => {} Some(x) = b.recv() => g(x), }"),
        r#"(Race (Arm (Opaque) (Method "tick" a) (Statements)) (Arm (Call "Some" x) (Method "recv" b) (Call "g" x)))"#
    );
    assert_eq!(
        body("select! { recv(a) -> x => g(x), }"),
        r#"(Race (Arm x (Call "recv" a) (Call "g" x)))"#
    );
}

#[test]
fn test_code_is_left_out() {
    let text = r#"
        #[cfg(test)] mod tests { fn a() {} }
        #[cfg(all(test, unix))] mod harness;
        #[tokio::test] async fn b() {}
        #[cfg(feature = "test-utils")] fn c() {}
        #[cfg(not(test))] fn kept() {}
    "#;
    let file = lower(text, &origin()).file;
    let names: Vec<&str> = file.functions.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(names, ["kept"]);
    assert_eq!(file.test_modules, ["job.report.harness"]);
}

#[test]
fn a_syntax_error_loses_only_its_item() {
    let lowered = lower("fn a() {}\nfn b() { let = ; }\nfn c() {}", &origin());
    assert_eq!(lowered.file.functions.len(), 2);
    assert!(lowered.problem.unwrap().starts_with("line 2: "));
}
