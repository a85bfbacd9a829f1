//! What Bifrost tells a server about itself.

use serde_json::{Value, json};

use super::uri;
use crate::backend::Launch;

pub fn initialize_params(launch: &Launch) -> Value {
    json!({
        "processId": std::process::id(),
        "clientInfo": { "name": "bifrost", "version": env!("CARGO_PKG_VERSION") },
        "rootUri": uri::from_path(&launch.key.root),
        "rootPath": launch.key.root.to_string_lossy(),
        "workspaceFolders": workspace_folders(launch),
        "initializationOptions": launch.initialization_options,
        "capabilities": {
            "general": { "positionEncodings": ["utf-8", "utf-16"] },
            "window": { "workDoneProgress": true },
            "workspace": workspace_capabilities(),
            "textDocument": document_capabilities(),
        },
    })
}

pub fn workspace_folders(launch: &Launch) -> Value {
    let root = &launch.key.root;
    json!([{ "uri": uri::from_path(root), "name": root.file_name().unwrap_or_default().to_string_lossy() }])
}

fn symbol_kinds() -> Value {
    json!({ "valueSet": (1..=26).collect::<Vec<_>>() })
}

fn workspace_capabilities() -> Value {
    json!({
        "applyEdit": true,
        "configuration": true,
        "workspaceFolders": true,
        "executeCommand": {},
        "symbol": { "symbolKind": symbol_kinds() },
        "didChangeWatchedFiles": { "dynamicRegistration": true, "relativePatternSupport": true },
        "workspaceEdit": {
            "documentChanges": true,
            "resourceOperations": ["create", "rename", "delete"],
            "failureHandling": "transactional",
        },
        "fileOperations": { "willRename": true },
    })
}

fn document_capabilities() -> Value {
    let action_kinds = [
        "",
        "quickfix",
        "refactor",
        "refactor.extract",
        "refactor.inline",
        "refactor.rewrite",
        "source",
        "source.organizeImports",
    ];
    json!({
        "synchronization": { "didSave": true },
        "hover": { "contentFormat": ["markdown", "plaintext"] },
        "definition": { "linkSupport": true },
        "typeDefinition": { "linkSupport": true },
        "implementation": { "linkSupport": true },
        "references": {},
        "callHierarchy": {},
        "documentSymbol": { "hierarchicalDocumentSymbolSupport": true, "symbolKind": symbol_kinds() },
        "rename": {},
        "formatting": {},
        "codeAction": {
            "codeActionLiteralSupport": { "codeActionKind": { "valueSet": action_kinds } },
            "dataSupport": true,
            "disabledSupport": true,
            "resolveSupport": { "properties": ["edit"] },
        },
        "publishDiagnostics": { "versionSupport": true, "dataSupport": true, "tagSupport": { "valueSet": [1, 2] } },
        "diagnostic": { "dynamicRegistration": true },
    })
}
