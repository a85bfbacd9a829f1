//! The classes of a name's mentions add up to grep's count, and a rename breaks nothing.

use std::collections::HashSet;

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    oracles::Errors,
    random, samples,
    subjects::{Checkout, Subject},
    support::Ran,
};

/// How many renames are made between two runs of the compiler.
const BATCH: usize = 10;

/// Words that a server may give a definition for, and that nobody would rename.
const NO_SYMBOLS: &str = "_ Self async await break constructor continue default else enum fn for if loop main match return self struct this union while";

crate::for_each_subject!(audit:
    python_click CLICK, python_marshmallow MARSHMALLOW, typescript_mobx MOBX,
    typescript_query_core QUERY_CORE, rust_walkdir WALKDIR, rust_textwrap TEXTWRAP, go_chi CHI,
    go_pflag PFLAG, c_bzip2 BZIP2, java_slf4j SLF4J,
    #[ignore = "only in the whole audit"] vue_theme VUE_THEME,
    #[ignore = "only in the whole audit"] svelte_dataframe DATAFRAME,
    #[ignore = "only in the whole audit"] python_cachetools CACHETOOLS,
    #[ignore = "only in the whole audit"] typescript_immer IMMER,
    #[ignore = "only in the whole audit"] rust_demangle DEMANGLE,
    #[ignore = "only in the whole audit"] go_mux MUX,
    #[ignore = "only in the whole audit"] c_lz4 LZ4,
    #[ignore = "only in the whole audit"] java_commons_cli COMMONS_CLI
);

/// A declaration, by the line that holds its name.
#[derive(Clone, Debug)]
struct Symbol {
    file: String,
    line: u64,
    name: String,
}

impl Symbol {
    fn request(&self, operation: &str, mut more: Value) -> Value {
        (more["operation"], more["filePath"]) = (operation.into(), self.file.as_str().into());
        (more["line"], more["symbol"]) = (self.line.into(), self.name.as_str().into());
        more
    }
}

fn audit(subject: &'static Subject) {
    let checkout = subject.check_out();
    let symbols = sample(&checkout, samples(100, 6));
    let whole = symbols.iter().filter(|symbol| check_counts(&checkout, symbol)).count();
    println!(
        "{}: {} symbols add up, {whole} with nothing unresolved",
        subject.project,
        symbols.len()
    );
    check_renames(&checkout, &symbols[..samples(50, 6)]);
}

/// Every other one is from an outline. The rest are what a random word leads to, as locals are.
fn sample(checkout: &Checkout, count: usize) -> Vec<Symbol> {
    let (mut random, files, word) =
        (random(), checkout.sources(), Regex::new(r"\b[A-Za-z_]\w*").unwrap());
    let (mut symbols, mut seen) = (Vec::new(), HashSet::new());
    for _ in 0..count * 200 {
        let file = &files[random.usize(..files.len())];
        let mut request = json!({ "operation": "documentSymbol", "filePath": file });
        if symbols.len() % 2 == 1 {
            let text = checkout.text(file);
            let words: Vec<_> = word.find_iter(&text).collect();
            let Some(found) = random.choice(words) else { continue };
            let line = text[..found.start()].matches('\n').count() + 1;
            request = json!({ "operation": "definition", "filePath": file, "line": line, "symbol": found.as_str() });
        }
        let Ok(answer) = checkout.call("lsp", request.clone()) else { continue };
        let places = answer["answers"][0]["places"]["items"].as_array().unwrap();
        let Some(place) = random.choice(places) else { continue };
        let (file, line) =
            (place["path"].as_str().unwrap().to_owned(), place["line"].as_u64().unwrap());
        if !files.contains(&file) {
            continue;
        }
        let text = checkout.text(&file);
        let source = text.lines().nth(line as usize - 1).unwrap_or_default();
        let rest: String =
            source.chars().skip(place["column"].as_u64().unwrap() as usize - 1).collect();
        let name =
            word.find(&rest).filter(|found| found.start() == 0).map(|it| it.as_str().to_owned());
        // With its name twice on the line, a symbol would need a column, and renames move those.
        let is_plain = |name: &String| {
            word.find_iter(source).filter(|it| it.as_str() == name).count() == 1
                && request.get("symbol").is_none_or(|asked| asked == name)
                && !place["label"].as_str().is_some_and(|label| label.starts_with("object"))
                && !place["text"].as_str().unwrap().contains("=> {")
                    | request.get("symbol").is_some()
                && !NO_SYMBOLS.split(' ').any(|word| word == name)
                && !name.ends_with("__")
        };
        // gopls outlines a file that a build constraint leaves out, and answers nothing else there.
        let is_served = |name: &String| {
            let symbol = Symbol { file: file.clone(), line, name: name.clone() };
            checkout.call("lsp", symbol.request("definition", json!({}))).is_ok()
        };
        if let Some(name) = name.filter(is_plain).filter(is_served)
            && seen.insert((file.clone(), line, name.clone()))
        {
            symbols.push(Symbol { file, line, name });
        }
        if symbols.len() == count {
            return symbols;
        }
    }
    panic!("only {} symbols were found", symbols.len());
}

/// Says whether nothing is unresolved.
fn check_counts(checkout: &Checkout, symbol: &Symbol) -> bool {
    let answer = checkout.call("lsp", symbol.request("references", json!({})));
    let counts =
        &answer.unwrap_or_else(|error| panic!("{symbol:?}: {error}"))["answers"][0]["mentions"];
    let place = if counts["local"] == true { &symbol.file } else { "." };
    let mut grep = checkout.sandbox.program("rg");
    grep.args([
        "--hidden",
        "--glob=!.git",
        "--only-matching",
        "--word-regexp",
        &symbol.name,
        place,
    ]);
    let classes =
        ["uses", "other", "unresolved", "text"].map(|class| counts[class].as_u64().unwrap());
    let found = Ran::of(&mut grep).ok().lines().count() as u64;
    assert_eq!(classes.iter().sum::<u64>(), found, "{symbol:?}: {counts}");
    counts["unresolved"] == 0
}

fn new_name(symbol: &Symbol) -> String {
    let name = &symbol.name;
    let suffix = match (name.contains(char::is_lowercase), name.contains(char::is_uppercase)) {
        (true, true) => "Anew",
        (true, false) => "_anew",
        (false, _) => "_ANEW",
    };
    format!("{name}{suffix}")
}

fn check_renames(checkout: &Checkout, symbols: &[Symbol]) {
    let (before, project) = (checkout.errors(), &checkout.subject.project);
    let (mut refused, mut broken) = (0, Vec::new());
    let is_noticed = symbols.iter().any(|symbol| notices_a_break(checkout, symbol, &before));
    assert!(is_noticed, "the oracle noticed no planted break");
    for batch in symbols.chunks(BATCH) {
        let mut done = Vec::new();
        for symbol in batch {
            let request =
                symbol.request("rename", json!({ "newName": new_name(symbol), "check": "off" }));
            match checkout.call("refactor", request) {
                Ok(_) => done.push(symbol),
                // An earlier rename has taken it along.
                Err(_) if !checkout.root.join(&symbol.file).exists() => {}
                Err(_)
                    if !checkout
                        .text(&symbol.file)
                        .split(|it: char| !it.is_alphanumeric() && it != '_')
                        .any(|it| it == symbol.name) => {}
                Err(reason) => {
                    refused += 1;
                    println!(
                        "{project}: refused {symbol:?}\n{}",
                        reason.chars().take(700).collect::<String>()
                    );
                }
            }
        }
        // Renames are taken back one by one, until the project is sound.
        let mut errors = checkout.errors();
        while let Some(symbol) = done.pop() {
            checkout.sandbox.run(&["undo", "--check", "off"]).ok();
            if !errors.newly_broken(&before).is_empty() {
                let earlier = checkout.errors();
                if !errors.newly_broken(&earlier).is_empty() {
                    broken.push(format!("{symbol:?}{}", errors.shown_since(&earlier)));
                }
                errors = earlier;
            }
        }
        assert_eq!(checkout.sandbox.git(&["status", "--porcelain", "--untracked-files=no"]), "");
    }
    let (total, lost) = (symbols.len(), broken.len());
    println!(
        "{project}: {} of {total} renames at the first call, {lost} broke it",
        total - refused
    );
    assert!(broken.is_empty(), "{project} was broken by:\n{}", broken.join("\n"));
    assert!(total < 50 || refused * 4 <= total, "{refused} of {total} were refused");
}

/// Whether the oracle notices when only the declaration of `symbol` is renamed.
fn notices_a_break(checkout: &Checkout, symbol: &Symbol, before: &Errors) -> bool {
    let (text, word) =
        (checkout.text(&symbol.file), Regex::new(&format!(r"\b{}\b", symbol.name)).unwrap());
    let mut lines: Vec<_> = text.split_inclusive('\n').map(str::to_owned).collect();
    let line = &mut lines[symbol.line as usize - 1];
    *line = word.replace(line, new_name(symbol)).into_owned();
    checkout.sandbox.write(&symbol.file, lines.concat());
    let is_noticed = !checkout.errors().newly_broken(before).is_empty();
    checkout.sandbox.write(&symbol.file, text);
    is_noticed
}
