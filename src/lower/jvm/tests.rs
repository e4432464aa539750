//! The trees that both front ends build, and what they do with bad input.

use crate::ir::{Kind, Language};
use crate::limits;
use crate::lower::{Lowered, Origin, link, lower};

fn lowered(language: Language, text: &str) -> Lowered {
    let mut lowered = lower(language, text, &Origin::default());
    link(std::slice::from_mut(&mut lowered.file));
    lowered
}

/// The body of the method `f`.
#[track_caller]
fn body(language: Language, text: &str) -> String {
    let Lowered { file, problem } = lowered(language, text);
    assert_eq!(problem, None);
    let function = file.functions.iter().find(|it| it.name == "f").unwrap();
    format!("{:?}", file.node(function.root).last_child().unwrap())
}

#[test]
fn a_bare_name_is_a_variable_then_a_field_then_a_path() {
    let text = "class A { int a, b; static int C; void f(int a) { g(a, b, C, d); } }";
    assert_eq!(
        body(Language::Java, text),
        r#"(Statements (Call "g" a (Field "b" self) (Path "C") (Path "d")))"#
    );
}

#[test]
fn a_sum_adds_up_to_its_first_string() {
    assert_eq!(
        body(
            Language::Java,
            r#"void f(int a) { g(a + 1 + "x" + a + 2); }"#
        ),
        r#"(Statements (Call "g" (Template (Add a (Number "1")) (Text "x") a (Number "2"))))"#
    );
}

#[test]
fn the_pieces_of_a_format_string_keep_their_places() {
    let java = r#"void f(int a) { String.format("é > %05d and 9%% %s.", a, a); }"#;
    let scala = r#"def f(a: Int) = s"é > $a and 9%% ${a + 1}.""#;
    for (language, text) in [(Language::Java, java), (Language::Scala, scala)] {
        let file = lowered(language, text).file;
        let pieces = file.nodes().filter(|it| it.kind() == Kind::Text);
        let pieces: Vec<_> = pieces.map(|it| &text[it.span().range()]).collect();
        assert_eq!(pieces, ["é > ", " and 9%% ", "."]);
    }
}

#[test]
fn scala_expressions() {
    let check = |expression: &str, expected: &str| {
        let text = format!("case class R(at: Long)\ndef f(a: R) = {expression}");
        assert_eq!(body(Language::Scala, &text), expected, "{expression}");
    };
    check("a.at.abs", r#"(Method "abs" (Field "at" a))"#);
    check("DateTime.now", r#"(Call "DateTime.now")"#);
    check("a plus 1", r#"(Method "plus" a (Number "1"))"#);
    check(
        "g(a)(at = a._2)",
        r#"(Call "g" a (Named "at" (Field "1" a)))"#,
    );
    check("new B[C](a)", r#"(Call "B" a)"#);
    check(
        "g(h(_))",
        r#"(Call "g" (Closure (Parameter _) (Call "h" _)))"#,
    );
    check(
        "a.map { b => b }",
        r#"(Method "map" a (Closure (Parameter b) b))"#,
    );
    check(
        "for { b <- a; c = b; if c } yield c",
        r#"(Method "map" a (Closure (Parameter b) (Block (Assign c b) (Branch c c))))"#,
    );
    check("for (b <- a) g(b)", r#"(For b a (Call "g" b))"#);
    check(
        "a match { case Some(b) if b => b; case None => a }",
        r#"(Match a (Arm (Call "Some" b) b (Block b)) (Arm (Nothing) (Nothing) (Block a)))"#,
    );
    check(
        "try a catch { case e: E => e }",
        "(Try a (Arm e (Nothing) (Block e)))",
    );
}

#[test]
fn scala_imports_in_every_form() {
    let text = "package p\nimport a.b.{C => D, E, F => _, _}, g.H\nimport H.i\nimport J._";
    let file = lowered(Language::Scala, text).file;
    let imports = file.scopes[0].imports.iter();
    let imports = imports.map(|it| format!("{}={}", it.name.as_deref().unwrap_or("*"), it.path));
    assert_eq!(
        imports.collect::<Vec<_>>(),
        [
            "*=p", "D=a.b.C", "E=a.b.E", "*=a.b", "H=g.H", "i=g.H.i", "*=a.b.J", "*=p.J"
        ]
    );
}

#[test]
fn a_syntax_error_costs_only_the_code_around_it() {
    let java = "class A {\n void before() {}\n void broken() { int = ; }\n void after() {}\n}";
    let scala = "class A {\n def before = 1\n def broken = { val = 2 }\n def after = 3\n}";
    for (language, text) in [(Language::Java, java), (Language::Scala, scala)] {
        let Lowered { file, problem } = lowered(language, text);
        assert!(problem.unwrap().contains("line 3"));
        for name in ["before", "after"] {
            assert!(file.functions.iter().any(|it| it.name == name), "{name}");
        }
    }
}

#[test]
fn deep_nesting_is_a_problem_and_no_crash() {
    let deep = format!("{}1{}", "g(".repeat(5_000), ")".repeat(5_000));
    let work = move || {
        let java = format!("int f() {{ return {deep}; }}");
        for (language, text) in [
            (Language::Java, java),
            (Language::Scala, format!("def f = {deep}")),
        ] {
            assert!(
                lowered(language, &text)
                    .problem
                    .unwrap()
                    .contains("too deeply")
            );
        }
    };
    let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES);
    thread.spawn(work).unwrap().join().unwrap();
}

#[test]
fn every_truncation_of_a_file_lowers_to_spans_within_it() {
    let java = r#"package p; import a.*; @Data class A extends B { int a = 1; A(int... b) { super("é%s".formatted(b)); }
        enum E { X { void g() {} } } int f() { try (var r = g()) { for (;;) a += switch (r) { case R(int b) -> h(A::new); }; } } }"#;
    let scala = r#"package p; import a.{b => c}; case class A(a: Int = 1) extends B(s"é$a") { val (b, c) = new C { def g = 1 }
        def f = for { d <- a.map(_ + 1) if d > 0 } yield try d match { case e @ E(_) => "%s".format(e) } finally g() }"#;
    for (language, text) in [(Language::Java, java), (Language::Scala, scala)] {
        for (end, _) in text.char_indices() {
            let file = lowered(language, &text[..end]).file;
            assert!(
                file.nodes()
                    .all(|it| text[..end].get(it.span().range()).is_some())
            );
        }
    }
}
