//! The project that most tests ask about.

use std::sync::{OnceLock, mpsc};

use serde_json::{Value, json};

use crate::support::{
    Answer, Mcp, PATIENCE, Sandbox, Scripted, Step, assert_has, assert_whole, operation_on,
};
pub use crate::support::{
    MAX_RESULT_BYTES,
    scripted::{CART, HOVER},
};

pub const CHECKOUT: &str = "def pay()\n    total(1)\n";
pub const REFERENCES: &str = "textDocument/references";

/// A sandbox with the scripted server. Bifrost starts on first use, so it can be configured first.
pub struct Shop {
    mcp: OnceLock<Mcp>,
    pub server: Scripted,
    pub sandbox: Sandbox,
}

/// A call that has been sent.
pub struct Pending {
    pub id: u64,
    response: mpsc::Receiver<Value>,
}

impl Shop {
    /// `cart` and `checkout` in the launch directory, once for each dialect.
    pub fn new() -> Self {
        let sandbox = Sandbox::new(&[(".git/HEAD", "")]);
        for extension in ["py", "toy"] {
            sandbox.write(format!("cart.{extension}"), CART);
            sandbox.write(format!("checkout.{extension}"), CHECKOUT);
        }
        Self { mcp: OnceLock::new(), server: Scripted::install(&sandbox), sandbox }
    }

    /// Adds a repository beside the launch directory, and gives the path of its `cart.py`.
    pub fn add_root(&self, name: &str) -> String {
        for (file, text) in [(".git/HEAD", ""), ("cart.py", CART), ("checkout.py", CHECKOUT)] {
            self.sandbox.write(format!("../{name}/{file}"), text);
        }
        format!("../{name}/cart.py")
    }

    pub fn mcp(&self) -> &Mcp {
        self.mcp.get_or_init(|| Mcp::start(self.sandbox.command(&["mcp", "--tools", "all"])))
    }

    pub fn take_mcp(&mut self) -> Mcp {
        self.mcp.take().unwrap()
    }

    pub fn send(&self, operation: &str, file: &str, arguments: Value) -> Pending {
        let arguments = operation_on(operation, file, arguments);
        let (id, response) =
            self.mcp().send("tools/call", json!({ "name": "lsp", "arguments": arguments }));
        Pending { id, response }
    }

    #[track_caller]
    pub fn lsp(&self, operation: &str, file: &str, arguments: Value) -> String {
        self.send(operation, file, arguments).ok()
    }

    #[track_caller]
    pub fn refusal(&self, operation: &str, file: &str, arguments: Value) -> String {
        self.send(operation, file, arguments).error()
    }

    #[track_caller]
    pub fn check(&self, file: &str) -> String {
        self.lsp("diagnostics", file, json!({}))
    }

    /// Asks for the references to `total`, in one request to the server.
    pub fn references(&self, cart: &str) -> Pending {
        self.send("references", cart, json!({ "line": 2, "symbol": "total" }))
    }

    pub fn status(&self) -> String {
        self.mcp().ok("lsp_servers", json!({}))
    }

    /// The process of each server that has started at the root called `root`.
    pub fn pids(&self, root: &str) -> Vec<u32> {
        let starts = self.server.received("start").into_iter();
        starts.filter(|start| start.root == root).map(|start| start.pid).collect()
    }
}

impl Pending {
    pub fn answer(self) -> Answer {
        Answer::of(self.response.recv_timeout(PATIENCE).unwrap())
    }

    pub fn is_waiting(&self) -> bool {
        self.response.try_recv() == Err(mpsc::TryRecvError::Empty)
    }

    #[track_caller]
    pub fn ok(self) -> String {
        let answer = self.answer();
        assert!(!answer.is_error, "the call failed:\n{}", answer.text);
        answer.text
    }

    #[track_caller]
    pub fn error(self) -> String {
        let answer = self.answer();
        assert!(answer.is_error, "the call should have failed:\n{}", answer.text);
        answer.text
    }

    /// Asserts the whole, right answer to [`Shop::references`].
    #[track_caller]
    pub fn assert_right(self) {
        let text = self.ok();
        assert_has(&text, &["2 results for total", "2:9 def total(count)", "2:5 total(1)"]);
        assert_whole(&text);
    }
}

/// Waits until the test releases `name`.
pub fn hold(name: &str) -> Step {
    Step::Hold(name.into())
}

pub fn begin(title: &str) -> Step {
    Step::Begin(title.into())
}

pub fn end(title: &str) -> Step {
    Step::End(title.into())
}
