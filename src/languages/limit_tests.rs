//! No text makes a parser crash, give spans that cannot be used, or take memory without a bound.

use std::{
    collections::BTreeMap,
    path::Path,
    process::Command,
    sync::Arc,
    time::{Duration, Instant},
};

use bifrost_actors::text::Text;
use regex::Regex;

use super::ALL;
use crate::syntax::{Facts, Input, Item, Role};

const LEVELS: usize = 100_000;
const MAX_MEGABYTES: usize = 600;
const PATIENCE: Duration = Duration::from_secs(60);
/// What a mutation inserts.
const PIECES: [&str; 24] = [
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "\"",
    "'",
    "`",
    "${",
    "/*",
    "/** @type {",
    "*/",
    "//",
    "#",
    "\\",
    "\n",
    "\r",
    "\0",
    "é",
    "😀",
    "\u{2028}",
];

/// The files in the fixtures of every language's tests, by extension.
fn samples() -> BTreeMap<String, Vec<String>> {
    let file = Regex::new(r#"(?m)^( +)//- .*\.(\w+)\n((?: *(?:[^"/ \n].*|/[^/].*|//[^-].*)?\n)+)"#);
    let (file, marks) = (file.unwrap(), Regex::new(r"«[^:]*:|»|\$0").unwrap());
    let mut samples = BTreeMap::<_, Vec<_>>::new();
    let mut walk = ignore::WalkBuilder::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/languages"));
    for entry in
        walk.sort_by_file_path(Path::cmp).build().flatten().filter(|it| it.path().is_file())
    {
        for found in file.captures_iter(&std::fs::read_to_string(entry.path()).unwrap()) {
            let lines = found[3].split_inclusive('\n');
            let text: String = lines.map(|it| it.strip_prefix(&found[1]).unwrap_or(it)).collect();
            samples.entry(found[2].into()).or_default().push(marks.replace_all(&text, "").into());
        }
    }
    samples
}

fn mutated(source: &str, random: &mut fastrand::Rng) -> String {
    let mut text = source.to_owned();
    for _ in 0..random.usize(1..4) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let end = text.floor_char_boundary(start + random.usize(..12));
        match random.u8(..4) {
            0 => text.truncate(start),
            1 => text.replace_range(start..end, ""),
            2 => text.insert_str(start, &text[start..end].repeat(2)),
            _ => text.insert_str(start, PIECES[random.usize(..PIECES.len())]),
        }
    }
    text
}

/// What makes `facts` unfit for their readers, if anything does.
fn fault(facts: &Facts, text: &str) -> Option<String> {
    let mut spans = Vec::new();
    let mut items = Vec::new();
    for it in &facts.identifiers {
        spans.push(&it.span);
        match &it.role {
            Role::Member { owner } => spans.push(owner),
            Role::Argument { callee } => spans.extend(callee),
            _ => {}
        }
    }
    for it in &facts.declarations {
        spans.extend([&it.name, &it.span].into_iter().chain(&it.body).chain(&it.owner));
        spans.extend(it.bases.iter().chain(&it.attributes));
    }
    items.extend(facts.imports.iter().map(|it| (&it.span, &it.item, &it.local)));
    items.extend(facts.exports.iter().map(|it| (&it.span, &it.item, &it.local)));
    for (span, item, local) in items {
        spans.extend(local.iter().chain([span]));
        spans.extend(if let Item::Name(name) = item { Some(name) } else { None });
    }
    spans.extend(facts.bindings.iter().map(|it| &it.name));
    spans.extend(facts.scopes.iter().map(|it| &it.span));
    spans.extend(facts.texts.iter().map(|it| &it.span));
    spans.extend(facts.unparsed.iter().chain(&facts.deferred).chain(&facts.conditionals));
    if let Some(span) = spans.into_iter().find(|span| text.get((*span).clone()).is_none()) {
        return Some(format!("{span:?} is no part of the text"));
    }
    if let Some(pair) = facts.texts.windows(2).find(|it| it[0].span.end > it[1].span.start) {
        return Some(format!("{pair:?} overlap"));
    }
    let scopes = facts.identifiers.iter().map(|it| it.scope);
    let mut scopes = scopes.chain(facts.bindings.iter().map(|it| it.scope));
    let is_later = |(index, parent): (usize, Option<usize>)| parent >= Some(index);
    let is_broken = scopes.any(|scope| scope >= facts.scopes.len())
        || facts.scopes.iter().map(|it| it.parent).enumerate().any(is_later)
        || facts.declarations.iter().map(|it| it.parent).enumerate().any(is_later);
    is_broken.then(|| "a scope or a parent is out of order".into())
}

#[test]
fn truncated_and_mutated_sources_give_usable_facts() {
    let samples = samples();
    for language in ALL {
        let extensions = language.ids().iter().map(|(extension, _)| &extension[1..]);
        let own = extensions.filter_map(|extension| samples.get_key_value(extension));
        let own = own.flat_map(|(extension, texts)| texts.iter().map(move |it| (extension, it)));
        let (own, parser) = (Vec::from_iter(own), language.parser());
        assert!(!own.is_empty(), "{} has no fixtures", parser.name);
        let (mut random, mut parsed) = (fastrand::Rng::with_seed(14), 0);
        for (extension, source) in own.iter().cycle().take(500) {
            let text = &mutated(source, &mut random);
            let deadline = Instant::now() + PATIENCE;
            // This goes round `Parser::facts`, which would hide a panic.
            let parse = || (parser.parse)(&Input { extension, text, deadline });
            let facts = std::panic::catch_unwind(parse).unwrap_or_else(|_| panic!("{text:?}"));
            parsed += usize::from(facts.is_some());
            assert_eq!(facts.and_then(|facts| fault(&facts, text)), None, ".{extension}: {text:?}");
        }
        assert!(parsed >= 50, "{} made sense of only {parsed} texts", parser.name);
    }
}

#[test]
fn an_error_after_a_wide_character_gives_usable_facts() {
    check_answer("cpp", ";€needle;".into());
}

/// Runs `test` in a process of its own, so that the peak of memory is its own.
fn within_memory_cap(test: fn()) {
    const IS_CHILD: &str = "BIFROST_TEST_IS_CHILD";
    if std::env::var_os(IS_CHILD).is_none() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
        let output = child.env(IS_CHILD, "1").output().unwrap();
        let log = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap()).concat();
        assert!(log.contains("ok. 1 passed") && !log.contains("panicked"), "{log}");
        return println!("{log}");
    }
    test();
    if cfg!(target_os = "linux") {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        let megabytes = peak.unwrap().parse::<usize>().unwrap() >> 10;
        assert!(megabytes < MAX_MEGABYTES, "the peak was {megabytes} MiB");
    }
}

/// Checks that the word `needle` in `text` is not lost: it is a name, or counts as unparsed.
fn check_answer(extension: &str, text: String) -> Arc<Facts> {
    println!(".{extension}: {:?}", &text[..text.len().min(60)]);
    let (file, text) = (Path::new("a").with_extension(extension), Arc::new(Text::new(text)));
    let facts = super::of(&file).facts(&file, &text);
    assert_eq!(fault(&facts, text.as_str()), None);
    let at = text.as_str().find("needle").unwrap();
    let is_unparsed = facts.unparsed.iter().any(|span| span.contains(&at));
    assert!(is_unparsed || facts.identifier_at(at).is_some());
    facts
}

/// For each grammar: an extension, what stands before an expression, and what after it.
const FRAMES: [(&str, &str, &str); 9] = [
    ("py", "x = ", "\n"),
    ("ts", "x = ", ";"),
    ("jsx", "x = ", ";"),
    ("rs", "fn f() { ", " }"),
    ("cs", "class A { int x = ", "; }"),
    ("go", "package a\nvar x = ", "\n"),
    ("c", "int x = ", ";"),
    ("cpp", "int x = ", ";"),
    ("java", "class A { int x = ", "; }"),
];

#[test]
fn every_language_has_a_frame() {
    for language in ALL {
        let is_framed = |own: &str| FRAMES.iter().any(|(extension, ..)| own[1..] == **extension);
        assert!(language.ids().iter().any(|(own, _)| is_framed(own)), "{}", language.parser().name);
    }
}

#[test]
fn deep_nesting_gives_an_answer() {
    within_memory_cap(|| {
        for (extension, before, after) in FRAMES {
            for (open, close) in [("(", ")"), ("{", "}"), ("[", ""), ("- ", ""), ("", ".a")] {
                let (open, close) = (open.repeat(LEVELS), close.repeat(LEVELS));
                check_answer(extension, [before, &open, "needle", &close, after].concat());
            }
        }
    });
}

#[test]
fn a_long_line_gives_an_answer() {
    within_memory_cap(|| {
        for (extension, before, after) in FRAMES {
            let line = [before, &"a + ".repeat((30 << 20) / 4), "needle", after].concat();
            assert!(check_answer(extension, line).identifiers.is_empty());
        }
        // Within the limit on size, tree-sitter would take more than a gigabyte for this.
        check_answer("go", ["package a\nvar x = ", &"(".repeat(4_000_000), "needle"].concat());
    });
}

#[test]
fn a_script_that_makes_the_parser_recurse_or_go_back_gives_an_answer() {
    within_memory_cap(|| {
        // A bracket in a string hides the nesting from a count of brackets.
        let hidden = ["(')',", "[']',", "{a:'}',b:", "`${'}'+", "<a b='>'>"];
        let chains = ["a=", "a=>", "a?b:", "new ", "a<", "(a=", "a<{[", "class extends "];
        for open in hidden.into_iter().chain(chains) {
            for levels in [40, LEVELS / 10, LEVELS] {
                check_answer("tsx", ["x = ", &open.repeat(levels), "needle"].concat());
            }
        }
        for open in ["if(a);else ", "a:", "do "] {
            check_answer("js", [&open.repeat(LEVELS), "needle"].concat());
        }
        check_answer("ts", ["namespace ", &"a.".repeat(LEVELS), "needle {}"].concat());
        check_answer("ts", ["type A = ", &"keyof ".repeat(LEVELS), "needle"].concat());
        let chain = ["x = ", &"a + ".repeat(1_000), "needle"].concat();
        assert!(check_answer("js", chain).unparsed.is_empty());
    });
}
