//! tree-sitter is the reference: both parsers must lead to the same IR.

use super::super::{lower_tree, recovering_tree};
use crate::lower::Origin;
use crate::lower::jvm::Tree;

fn described(tree: Tree) -> Vec<String> {
    let lowered = lower_tree(tree, &Origin::default());
    let file = &lowered.file;
    let mut lines = Vec::from_iter(lowered.problem);
    lines.extend(file.nodes().map(|it| {
        let parent = it.parent().map(|it| it.id);
        format!("{:?} {} {:?} {parent:?}", it.kind(), it.name(), it.span())
    }));
    lines.extend(
        file.imports()
            .map(|it| format!("{:?} {}", it.name, it.path)),
    );
    lines.extend(file.variables.iter().map(|it| format!("{:?}", it.declared)));
    lines.extend(file.functions.iter().map(|it| {
        let traits = (it.role, it.has_receiver, it.is_public);
        format!("{} {traits:?} {:?}", it.name, it.returns)
    }));
    lines.extend(file.types.iter().map(|it| {
        let fields = Vec::from_iter(it.fields.iter().map(|it| (&it.name, &it.declared)));
        format!("{} {fields:?} {:?} {:?}", it.name, it.supertypes, it.marks)
    }));
    lines
}

const SAMPLE: &str = r#"
/* a; b */ package a.b; // c
import static c.D.*;
import e . F;

@Data @Table(name = "t", keys = {@Key("a"), @Key(b = 1 + 2),})
public sealed class A<T extends B & C> extends B<T>.Inner implements C, D<? super T> permits E {
    private static final long N = 0x1FL + 0b1 + 017 + 1_000L + .5e-3f + 1., M[] = {-1, -017};
    @JsonProperty Map<String, List<int[]>> rows = new HashMap<>(), more;
    static { N >>>= 1; }
    { rows.clear(); }
    A(int a, final String... b) throws E, F { this(a); }
    <U> A(U a) { super(a, A.this.rows, A.super.f()); }
    non-sealed interface I extends J, K { int C = 1; default void f() {} void g(); }
    @interface Note { String value() default "a"; int N = 1; }
    enum Kind implements I { @Old A(1) { void g() {} }, B,; Kind() {} }
    record R<T>(int a, T... b) implements I { R { assert a > 0 : "a"; } }

    <U> int[] f(List<? extends U> all) {
        final var text = """
            a "b" \""" """ + 'c' + '\'' + String.format("%d", (int) -N) + (a) + (B & C) () -> 1;
        outer: for (int i = 0, j; i < N && j >> 1 >= 2; i++, --j) continue outer;
        for (;;) ;
        for (final U it : all) if (it instanceof R(int a, var b)) break; else if (!b) return null;
        do { all[0] += a < b ? c : d ? e : f; } while (a instanceof final B b || a << 1 > b);
        try (var in = open(); this.out) { throw new E(); }
        catch (final E | F e) { synchronized (this) { g(e); } } finally { record.g(); }
        switch (a) { case 1: case 2, 3: int b = 1; break; default: g(); }
        g(switch (a) { case B b when b.ok() -> 1; case R(_, B c) -> { yield 2; } default -> throw e; });
        g(int[].class, a.B.class, List<B>::new, a.b::c, B::c, super::f, this.<U>f(), (a, b) -> {});
        g((B b) -> b, b -> b, new int[1][], new B[] {b}, a.new B(), new B() { int c; void g() {} });
        class Local {}
    }
}
"#;

#[test]
fn both_parsers_give_the_same_ir() {
    let fixtures = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures"));
    let paths = fixtures.into_iter().flatten().map(|it| it.into_path());
    let java = paths.filter(|it| it.extension().is_some_and(|it| it == "java"));
    let texts = java.map(|it| std::fs::read_to_string(it).unwrap());
    for text in texts.chain([SAMPLE.to_owned()]) {
        let own = described(super::file(&text).expect(&text));
        let reference = described(recovering_tree(&text));
        let difference = own.iter().zip(&reference).find(|it| it.0 != it.1);
        assert_eq!((difference, own.len()), (None, reference.len()), "{text}");
    }
}

#[test]
fn broken_code_is_left_to_tree_sitter() {
    let faults = "g(1;|g(1));|g(1 2);|g(1,);|int a = ;|a = 1|1 = a;|a.;|if (a) {|else g();|try {}|\
        g(\"open);|g('a);|/* open|g(1x);|g(“a”);|int class;|final g();|case 1:|new B;|a ? b;";
    for fault in faults.split('|') {
        let text = format!("class A {{ void f() {{\n{fault}\n}} }}");
        assert!(super::file(&text).is_none(), "{fault}");
    }
    let body = SAMPLE.find("public sealed").unwrap() + 1..SAMPLE.trim_end().len();
    for end in body {
        assert!(super::file(&SAMPLE[..end]).is_none(), "{end}");
    }
}
