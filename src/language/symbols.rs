//! The declarations in one file.

use std::{ops::Range, path::Path};

use bifrost_actors::{
    backend::View,
    protocol::{document, items},
    text::{Text, Units},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Fault, Feature,
    target::{occurrences, words},
};

const DOCUMENT_SYMBOL: Feature = Feature {
    name: "documentSymbol",
    method: "textDocument/documentSymbol",
    capability: "/documentSymbolProvider",
};

const KINDS: [&str; 26] = [
    "file",
    "module",
    "namespace",
    "package",
    "class",
    "method",
    "property",
    "field",
    "constructor",
    "enum",
    "interface",
    "function",
    "variable",
    "constant",
    "string",
    "number",
    "boolean",
    "array",
    "object",
    "key",
    "null",
    "variant",
    "struct",
    "event",
    "operator",
    "type parameter",
];

/// One declaration. Positions are byte offsets into the file's text.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// As the server spells it, as in `total`, `(*Cart).Total` or `impl Cart`.
    pub name: String,
    pub kind: &'static str,
    pub name_at: usize,
    pub span: Range<usize>,
    /// The names of the declarations around it, outermost first.
    pub containers: Vec<String>,
    /// It is a variable inside a function.
    pub is_local: bool,
}

impl Symbol {
    pub fn is_callable(&self) -> bool {
        matches!(self.kind, "function" | "method" | "constructor")
    }

    /// The name without its receiver, qualifiers or parameters.
    pub fn short_name(&self) -> &str {
        short_name(&self.name)
    }

    /// As in `Cart.total`.
    pub fn qualified_name(&self) -> String {
        self.containers.iter().chain([&self.name]).map(String::as_str).collect::<Vec<_>>().join(".")
    }

    /// Whether `qualifiers`, such as `Cart`, lead to it in that order.
    pub fn is_within(&self, qualifiers: &[&str]) -> bool {
        let own_qualifiers = self.name.rfind(self.short_name()).map_or("", |at| &self.name[..at]);
        let mut around =
            self.containers.iter().flat_map(|name| words(name)).chain(words(own_qualifiers));
        qualifiers.iter().all(|qualifier| around.any(|word| word == *qualifier))
    }
}

pub fn kind_name(kind: &Value) -> &'static str {
    kind.as_u64().and_then(|kind| KINDS.get((kind as usize).checked_sub(1)?)).unwrap_or(&"symbol")
}

pub fn short_name(name: &str) -> &str {
    let name = name.rsplit_once(").").map_or(name, |(_, method)| method);
    let name = name.split(['(', '<']).next().filter(|start| !start.is_empty()).unwrap_or(name);
    if name.starts_with("impl") && name.contains(' ') {
        name
    } else {
        name.rsplit(['.', ':']).next().unwrap_or(name)
    }
}

/// The declarations of `file`, in the order of the text.
pub async fn of(view: &View, file: &Path) -> Result<Vec<Symbol>, Fault> {
    let text = view.open(file)?;
    let answer = DOCUMENT_SYMBOL.ask(view, json!({ "textDocument": document(file) })).await?;
    let mut symbols = Vec::new();
    collect(&answer, &text, view.units(), None, &mut symbols);
    symbols.sort_by_key(|symbol| (symbol.span.start, std::cmp::Reverse(symbol.span.end)));
    Ok(symbols)
}

fn collect(
    list: &Value,
    text: &Text,
    units: Units,
    parent: Option<&Symbol>,
    symbols: &mut Vec<Symbol>,
) {
    let span_of = |range: &Value| {
        lsp_types::Range::deserialize(range).ok().map(|range| text.span_of_range(range, units))
    };
    for item in items(list) {
        let (Some(name), Some(span)) = (
            item["name"].as_str(),
            span_of(&item["range"]).or_else(|| span_of(&item["location"]["range"])),
        ) else {
            continue;
        };
        // Some servers select the whole declaration, and the flat form has no selection.
        let selection = span_of(&item["selectionRange"]).unwrap_or(span.clone());
        let name_at = selection.start
            + occurrences(&text.as_str()[selection], short_name(name).trim_start_matches('#'))
                .next()
                .unwrap_or(0);
        let containers = match parent {
            Some(parent) => parent.containers.iter().chain([&parent.name]).cloned().collect(),
            None => item["containerName"]
                .as_str()
                .filter(|name| !name.is_empty())
                .map(str::to_owned)
                .into_iter()
                .collect(),
        };
        let kind = kind_name(&item["kind"]);
        let is_value = matches!(kind, "variable" | "constant" | "property");
        let is_local =
            is_value && parent.is_some_and(|parent| parent.is_callable() || parent.is_local);
        let symbol = Symbol { name: name.to_owned(), kind, name_at, span, containers, is_local };
        collect(&item["children"], text, units, Some(&symbol), symbols);
        symbols.push(symbol);
    }
}
