//! After a move of a file, a folder or a declaration, the compiler and the tests find nothing new.

use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use crate::{
    random, samples,
    subjects::{Checkout, Subject},
};

crate::for_each_subject!(audit:
    python_click CLICK, python_marshmallow MARSHMALLOW, typescript_mobx MOBX,
    typescript_query_core QUERY_CORE,
    #[ignore = "only in the whole audit"] python_cachetools CACHETOOLS,
    #[ignore = "only in the whole audit"] typescript_immer IMMER
);

/// How many moves are made between two runs of the compiler.
const BATCH: usize = 5;

type Draw = fn(&Checkout, &mut fastrand::Rng, usize) -> Value;

fn audit(subject: &'static Subject) {
    let (checkout, mut random) = (subject.check_out(), random());
    let (before, project) = (checkout.errors(), &subject.project);
    let (mut broken, mut moves, mut refusals) = (Vec::new(), 0, 0);
    for (kind, draw) in [("file", file as Draw), ("folder", folder), ("symbol", symbol)] {
        let (total, mut refused) = (samples(25, 2), 0);
        for batch in Vec::from_iter(0..total).chunks(BATCH) {
            let mut done = Vec::new();
            for number in batch {
                let request = draw(&checkout, &mut random, *number);
                match checkout.call("refactor", request.clone()) {
                    Ok(_) => done.push(request),
                    Err(reason) => {
                        refused += 1;
                        println!("{project}: {reason}");
                    }
                }
            }
            let mut errors = checkout.errors();
            while let Some(request) = done.pop() {
                checkout.sandbox.run(&["undo", "--check", "off"]).ok();
                if !errors.more_than(&before).is_empty() {
                    let earlier = checkout.errors();
                    let lines = errors.more_than(&earlier);
                    broken.extend((!lines.is_empty()).then(|| format!("{request}{lines}")));
                    errors = earlier;
                }
            }
            checkout.sandbox.git(&["clean", "--force", "-d"]);
        }
        println!("{project}: {} of {total} {kind} moves went through", total - refused);
        (moves, refusals) = (moves + total, refusals + refused);
    }
    assert!(broken.is_empty(), "{project} was broken by:\n{}", broken.join("\n"));
    assert!(moves < 30 || refusals * 10 <= moves, "{refusals} of {moves} were refused");

    // The oracle notices a move that nothing follows.
    let files = modules(&checkout);
    let largest = files.iter().max_by_key(|file| checkout.text(file).len()).unwrap();
    let largest = checkout.root.join(largest);
    let moved = largest.with_file_name("moved").with_extension(subject.extensions[0]);
    std::fs::rename(largest, moved).unwrap();
    assert!(!checkout.errors().more_than(&before).is_empty());
}

/// The sources that are not the entry of their folder.
fn modules(checkout: &Checkout) -> Vec<String> {
    let mut files = checkout.sources();
    files.retain(|file| !["__init__", "/index.", ".d.ts"].iter().any(|entry| file.contains(entry)));
    files
}

fn folder_of(file: &str) -> &str {
    Path::new(file).parent().unwrap().to_str().unwrap()
}

fn request(operation: &str, from: &str, to: String) -> Value {
    json!({ "operation": operation, "filePath": from, "newName": to, "check": "off" })
}

/// A new file in the folder of some module, or in a new one below it.
fn new_file(checkout: &Checkout, random: &mut fastrand::Rng, number: usize) -> String {
    let (near, extension) =
        (random.choice(modules(checkout)).unwrap(), checkout.subject.extensions[0]);
    let below = if random.u8(..4) == 0 { "/below" } else { "" };
    format!("{}{below}/moved{number}.{extension}", folder_of(&near))
}

fn file(checkout: &Checkout, random: &mut fastrand::Rng, number: usize) -> Value {
    request(
        "moveFile",
        &random.choice(modules(checkout)).unwrap(),
        new_file(checkout, random, number),
    )
}

/// Moves the folder of some module, after making one if the project has a single folder.
fn folder(checkout: &Checkout, random: &mut fastrand::Rng, number: usize) -> Value {
    let files = modules(checkout);
    let top = files.iter().map(|file| folder_of(file)).min_by_key(|folder| folder.len()).unwrap();
    let inner: Vec<_> = files.iter().map(|file| folder_of(file)).filter(|it| *it != top).collect();
    let Some(from) = random.choice(inner) else {
        let file = random.choice(&files).unwrap();
        let name = Path::new(file).file_name().unwrap().to_str().unwrap();
        return request("moveFile", file, format!("{top}/part{number}/{name}"));
    };
    let below = if random.bool() { format!("/below{number}") } else { String::new() };
    request("moveFile", from, format!("{top}{below}/moved{number}"))
}

fn symbol(checkout: &Checkout, random: &mut fastrand::Rng, number: usize) -> Value {
    let declaration =
        r"(?m)^(?:export )?(?:async )?(?:def|class|function|const|interface|type|enum) (\w+)";
    let (declaration, files) = (Regex::new(declaration).unwrap(), modules(checkout));
    let names = |file: &String| {
        let text = checkout.text(file);
        Vec::from_iter(
            declaration.captures_iter(&text).map(|found| (file.clone(), found[1].to_owned())),
        )
    };
    let (file, name) = random.choice(Vec::from_iter(files.iter().flat_map(names))).unwrap();
    let existing = random.choice(&files).filter(|other| **other != file && random.u8(..4) == 0);
    let mut request = request(
        "moveSymbol",
        &file,
        existing.cloned().unwrap_or_else(|| new_file(checkout, random, number)),
    );
    request["symbol"] = name.into();
    request
}
