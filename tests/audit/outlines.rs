//! An outline holds each top-level and member declaration that the server lists, or marks its line,
//! and what it holds is found by name.

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    random, samples,
    subjects::{Checkout, Subject},
};

/// What is declared inside these is neither top-level nor a member.
const CLOSED: [&str; 8] =
    ["constant", "constructor", "field", "function", "method", "property", "variable", "variant"];

crate::for_each_subject!(audit:
    python_click CLICK, python_marshmallow MARSHMALLOW, typescript_mobx MOBX,
    typescript_query_core QUERY_CORE, javascript_express EXPRESS, rust_walkdir WALKDIR,
    rust_textwrap TEXTWRAP, go_chi CHI, go_pflag PFLAG, c_bzip2 BZIP2, cpp_kiwisolver KIWISOLVER,
    #[ignore = "only in the whole audit"] java_commons_cli COMMONS_CLI
);

/// A declaration as the server lists it.
struct Listed {
    line: u64,
    last_line: u64,
    kind: String,
    source: String,
    /// The same line, from its name on.
    rest: String,
}

fn audit(subject: &'static Subject) {
    let checkout = subject.check_out();
    let mut files = checkout.sources();
    random().shuffle(&mut files);
    files.truncate(samples(usize::MAX, 5));
    let (mut held, mut marked, mut missing) = (0, 0, Vec::new());
    for file in &files {
        let read = checkout.call("read", json!({ "path": file, "outline": true })).unwrap();
        let entries = read["outline"]["declarations"].as_array().unwrap();
        check_found_by_name(&checkout, file, entries);
        for listed in top_level_and_members(&checkout, file) {
            if entries.iter().any(|entry| is_entry_for(entry, &listed)) {
                held += 1;
            } else if is_marked(read["note"].as_str().unwrap_or_default(), listed.line) {
                marked += 1;
            } else {
                missing.push(format!("{file}:{} {} {}", listed.line, listed.kind, listed.rest));
            }
        }
    }
    println!(
        "{}: of the server's declarations in {} files, outlines hold {held}, mark {marked} and miss {}",
        subject.project,
        files.len(),
        missing.len()
    );
    assert!(missing.is_empty() && held > marked, "{}", missing.join("\n"));
}

/// A search by name skips files without parsing them, and must skip none that declares the name.
fn check_found_by_name(checkout: &Checkout, file: &str, entries: &[Value]) {
    let is_word =
        |name: &&str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    // An embedded type is listed among the fields, and is declared elsewhere.
    let declared = entries.iter().filter(|it| {
        it["kind"] != "extension" && (it["kind"] != "field" || !file.ends_with(".go"))
    });
    let names = declared.filter_map(|entry| entry["name"].as_str()).filter(is_word);
    let folder = file.rsplit_once('/').map_or(".", |(folder, _)| folder);
    for name in random().choose_multiple(names, samples(8, 2)) {
        let text = checkout.mcp.call("read", json!({ "path": folder, "symbol": name })).text;
        let is_named =
            text.contains(&format!("[{file}#")) || text.contains(&format!("\n  {file} "));
        assert!(is_named || text.contains("\n  … and "), "`{name}` of {file}:\n{text}");
    }
}

fn top_level_and_members(checkout: &Checkout, file: &str) -> Vec<Listed> {
    let (text, mut found) = (checkout.text(file), Vec::new());
    let lines: Vec<_> = text.lines().collect();
    loop {
        let request =
            json!({ "operation": "documentSymbol", "filePath": file, "offset": found.len() });
        let page = checkout.call("lsp", request).unwrap()["answers"][0]["places"].take();
        found.extend(page["items"].as_array().unwrap().iter().map(|place| {
            let [line, column] = ["line", "column"].map(|field| place[field].as_u64().unwrap());
            let label = place["label"].as_str().unwrap();
            let (kind, last) = label.split_once(" to ").unwrap_or((label, ""));
            let source = lines[line as usize - 1].to_owned();
            let rest = source.chars().skip(column as usize - 1).collect();
            Listed {
                line,
                last_line: last.parse().unwrap_or(line),
                kind: kind.into(),
                source,
                rest,
            }
        }));
        if page["total"] == found.len() {
            break;
        }
    }
    let mut closed_until = 0;
    found.retain(|listed| {
        let is_open = listed.line > closed_until;
        if is_open && CLOSED.contains(&&*listed.kind) && listed.last_line > listed.line {
            closed_until = listed.last_line;
        }
        // A server counts what CommonJS imports among the variables.
        let is_import = listed.source.contains("= require(");
        // jdtls 1.57 lists the line that says which package the file is in.
        let is_package_line = file.ends_with(".java") && listed.kind == "package";
        is_open && !is_import && !is_package_line
    });
    found
}

fn is_entry_for(entry: &Value, listed: &Listed) -> bool {
    let [first, last] = ["first_line", "last_line"].map(|field| entry[field].as_u64().unwrap());
    let name = entry["name"].as_str().unwrap().rsplit('.').next().unwrap();
    let (kind, is_within) =
        (entry["kind"].as_str().unwrap(), (first..=last).contains(&listed.line));
    let mut words =
        listed.source.split(|letter: char| !letter.is_alphanumeric() && !"_$#~".contains(letter));
    let is_named = words.any(|word| word == name)
        || !name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && listed.source.contains(name);
    match (&*listed.kind, kind) {
        // An outline has the first assignment to a variable, and a server may have another.
        ("variable" | "constant", "variable" | "field") if !name.is_empty() => is_named,
        // Servers list the functions and properties in a value or among a call's arguments.
        ("function" | "property", "block" | "constant" | "variable") => is_within,
        (_, "block") => false,
        // The structure in `typedef struct {} name;` goes by that name.
        ("struct", "struct" | "type") if listed.rest.starts_with("struct") => is_within,
        _ if name.is_empty() || kind == "extension" => is_within && listed.last_line == last,
        _ => is_within && is_named,
    }
}

fn is_marked(note: &str, line: u64) -> bool {
    let ranges = Regex::new(r"(\d+)(?:-(\d+))?( more place)?").unwrap();
    ranges.captures_iter(note).any(|range| {
        let bound = |group| range.get(group).map(|it| it.as_str().parse::<u64>().unwrap());
        range.get(3).is_some() || (bound(1)..=bound(2).or(bound(1))).contains(&Some(line))
    })
}
