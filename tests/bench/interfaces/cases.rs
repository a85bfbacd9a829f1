//! A call to every tool and operation, on a small and on a large project.

use std::path::Path;

use serde_json::{Value, json};

use crate::{
    lsp::{
        projects::{DJANGO, FLASK, GO_X, TEMPLATES},
        servers::{GOPLS, TY},
        subjects::Subject,
    },
    support::Sandbox,
};

pub struct Case {
    pub name: &'static str,
    pub tool: &'static str,
    pub arguments: Value,
    /// What the answer must hold.
    pub expected: &'static str,
    /// A file and the text that the call puts in it. The call is then undone.
    pub writes: Option<(String, &'static str)>,
    /// Whether the undo is timed, in place of the call.
    pub times_undo: bool,
}

/// A project, and what writes the files that its cases need and gives those cases.
pub type Suite = (Subject, fn(&Sandbox) -> Vec<Case>);

pub const SMALL: [Suite; 2] = [
    (Subject::of(&TY, &FLASK), |sandbox| python(sandbox, &IN_FLASK)),
    (Subject::of(&GOPLS, &TEMPLATES), |sandbox| go(sandbox, "untidy.go", "parse")),
];
pub const LARGE: [Suite; 2] = [
    (Subject::of(&TY, &DJANGO), |sandbox| python(sandbox, &IN_DJANGO)),
    (Subject::of(&GOPLS, &GO_X), |sandbox| go(sandbox, "mod/modfile/untidy.go", "modfile")),
];

/// A file, a symbol that it declares, and what an answer about that symbol holds.
type Spot = (&'static str, &'static str, &'static str);

struct Spots {
    /// A function, and a file that imports and calls it.
    function: (&'static str, &'static str),
    caller: &'static str,
    variable: Spot,
    base_class: Spot,
    calling: Spot,
}

const IN_FLASK: Spots = Spots {
    function: ("src/flask/helpers.py", "get_debug_flag"),
    caller: "src/flask/app.py",
    variable: ("src/flask/sessions.py", "session_json_serializer", "class TaggedJSONSerializer"),
    base_class: ("src/flask/sessions.py", "SessionInterface", "SecureCookieSessionInterface"),
    calling: ("src/flask/helpers.py", "send_from_directory", "_prepare_send_file_kwargs"),
};

const IN_DJANGO: Spots = Spots {
    function: ("django/utils/crypto.py", "get_random_string"),
    caller: "django/contrib/auth/hashers.py",
    variable: ("django/db/__init__.py", "connections", "class ConnectionHandler"),
    base_class: ("django/contrib/auth/hashers.py", "BasePasswordHasher", "PBKDF2PasswordHasher"),
    calling: ("django/contrib/auth/hashers.py", "make_password", "def get_hasher"),
};

fn case(name: &'static str, tool: &'static str, arguments: Value, expected: &'static str) -> Case {
    Case { name, tool, arguments, expected, writes: None, times_undo: false }
}

impl Case {
    fn writing(self, file: &str, text: &'static str) -> Self {
        Self { writes: Some((file.to_owned(), text)), ..self }
    }
}

fn python(sandbox: &Sandbox, spots: &Spots) -> Vec<Case> {
    let Spots { function: (file, symbol), caller, .. } = *spots;
    let clean = String::from_utf8(sandbox.read(file)).unwrap();
    sandbox.write(file, format!("{clean}\nprint(token_on_disk)\n"));
    sandbox.write("notes.txt", "first\n");
    let unsaved = format!("{clean}\nprint(token_unsaved)\n");
    let line = clean.lines().position(|line| line.starts_with(&format!("def {symbol}("))).unwrap();
    let (folder, caller_name) =
        (Path::new(file).parent().unwrap(), caller.rsplit('/').next().unwrap());
    let beside = |name: &str| folder.join(name).to_str().unwrap().to_owned();

    let about = |operation, (file, symbol, expected): Spot| {
        let arguments = json!({ "operation": operation, "filePath": file, "symbol": symbol });
        case(operation, "lsp", arguments, expected)
    };
    let refactor = |name, operation: &str, new_name: &str, dry_run: bool, expected| {
        let mut arguments = json!({ "operation": operation, "filePath": file, "symbol": symbol, "newName": new_name, "check": "off" });
        if dry_run {
            arguments["dry_run"] = true.into();
        }
        case(name, "refactor", arguments, expected)
    };
    let text_edit = |name| {
        let patch = json!({ "patch": "[notes.txt]\nFIND \"first\"\n+second\n" });
        case(name, "edit", patch, "1 hunk").writing("notes.txt", "second")
    };
    let breaking = format!("[{file}]\nFIND \"def {symbol}(\"\n+def {symbol}(added, also, \n");
    vec![
        about("hover", (file, symbol, "```")),
        about("definition", (file, symbol, " def ")),
        about("typeDefinition", spots.variable),
        about("implementation", spots.base_class),
        about("references", (file, symbol, caller_name)),
        about("incomingCalls", (file, symbol, caller_name)),
        about("outgoingCalls", spots.calling),
        case(
            "documentSymbol",
            "lsp",
            json!({ "operation": "documentSymbol", "filePath": file }),
            symbol,
        ),
        case(
            "workspaceSymbol",
            "lsp",
            json!({ "operation": "workspaceSymbol", "filePath": file, "query": symbol }),
            " def ",
        ),
        case(
            "diagnostics of a file",
            "lsp",
            json!({ "operation": "diagnostics", "filePath": file }),
            "token_on_disk",
        ),
        case(
            "diagnostics of a folder",
            "lsp",
            json!({ "operation": "diagnostics", "filePath": folder }),
            "token_on_disk",
        ),
        case(
            "diagnostics of `content`",
            "lsp",
            json!({ "operation": "diagnostics", "filePath": file, "content": unsaved }),
            "token_unsaved",
        ),
        case("lsp_servers", "lsp_servers", json!({}), "state="),
        case("read", "read", json!({ "filePath": file }), "token_on_disk"),
        case("read a symbol", "read", json!({ "filePath": file, "symbol": symbol }), symbol),
        case("grep", "grep", json!({ "pattern": symbol, "output_mode": "content" }), caller_name),
        case("glob", "glob", json!({ "pattern": caller_name }), caller_name),
        text_edit("edit"),
        case(
            "edit, with a check",
            "edit",
            json!({ "patch": breaking, "check": "full" }),
            "missing-argument",
        )
        .writing(file, "added, also"),
        case("write", "write", json!({ "filePath": "new.txt", "content": "third\n" }), "new.txt#")
            .writing("new.txt", "third"),
        Case { times_undo: true, ..text_edit("undo") },
        case("history", "history", json!({}), "notes.txt"),
        refactor("rename, dry run", "rename", "renamed", true, "renamed("),
        refactor("rename", "rename", "renamed", false, caller).writing(caller, "renamed("),
        refactor("moveFile, dry run", "moveFile", &beside("moved.py"), true, "moved import"),
        refactor("moveFile", "moveFile", &beside("moved.py"), false, caller)
            .writing(caller, "moved import"),
        case(
            "bridge: hover",
            "hover",
            json!({ "file": file, "line": line, "character": 4 }),
            symbol,
        ),
        case(
            "bridge: edit_file",
            "edit_file",
            json!({ "file": file, "content": unsaved }),
            "overlay",
        ),
        case("bridge: check_file", "check_file", json!({ "file": file }), "token_unsaved"),
        case("bridge: lsp_status", "lsp_status", json!({}), "state=ready"),
    ]
}

/// The operations that ty lacks.
fn go(sandbox: &Sandbox, file: &str, package: &str) -> Vec<Case> {
    sandbox.write(
        file,
        format!(
            "package {package}\n\nfunc untidy()   string {{ return strings.ToUpper(\"a\") }}\n"
        ),
    );
    let refactor = |name, operation: &str, expected| {
        let arguments = json!({ "operation": operation, "filePath": file, "check": "off" });
        case(name, "refactor", arguments, expected)
    };
    let mut apply = refactor("codeAction, applied (gopls)", "codeAction", "1 hunk");
    apply.arguments["action"] = "Organize Imports".into();
    vec![
        refactor("codeAction, listed (gopls)", "codeAction", "Organize Imports"),
        apply.writing(file, "import \"strings\""),
        refactor("format (gopls)", "format", "1 hunk").writing(file, "untidy() string"),
    ]
}
