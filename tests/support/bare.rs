//! A small blocking LSP client that shares no code with Bifrost, as a baseline to compare it with.

// Each test target uses its own part of this.
#![allow(dead_code)]

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    sync::mpsc,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::support::PATIENCE;

/// The errors by which a server asks for a request to be sent again.
const RETRY_CODES: [i64; 3] = [-32800, -32801, -32802];

pub struct Bare {
    child: Child,
    incoming: mpsc::Receiver<Value>,
    /// The notifications, and the server's requests, that no wait has passed yet.
    unread: VecDeque<Value>,
    settings: Value,
    last_id: u64,
    /// The server's answer to `initialize`.
    pub handshake: Value,
}

impl Bare {
    /// Starts a server in `root` and shakes hands. `options` are its initialization options, and
    /// `settings` answer `workspace/configuration`.
    pub fn start(
        mut command: Command,
        root: &Path,
        capabilities: Value,
        options: Value,
        settings: Value,
    ) -> Self {
        command
            .current_dir(root)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut stdout = BufReader::with_capacity(1 << 16, child.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut stdout))
                .try_for_each(|message| sender.send(message))
        });
        let mut bare = Self {
            child,
            incoming,
            unread: VecDeque::new(),
            settings,
            last_id: 0,
            handshake: Value::Null,
        };
        let params = json!({
            "processId": std::process::id(),
            "rootUri": uri(root),
            "workspaceFolders": [{ "uri": uri(root), "name": "root" }],
            "capabilities": capabilities,
            "initializationOptions": options,
        });
        bare.handshake = bare.request("initialize", params);
        bare.notify("initialized", json!({}));
        bare
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            self.last_id += 1;
            self.write(json!({ "id": self.last_id, "method": method, "params": params }));
            let mut response = loop {
                if let Some(response) =
                    self.receive(deadline).filter(|response| response["id"] == self.last_id)
                {
                    break response;
                }
            };
            match response["error"]["code"].as_i64() {
                None => return response["result"].take(),
                Some(code) => assert!(RETRY_CODES.contains(&code), "{method}: {response}"),
            }
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({ "method": method, "params": params }));
    }

    /// Opens `file` with its text on disk, as version 1.
    pub fn open(&mut self, file: &Path, language: &str) {
        let text = std::fs::read_to_string(file).unwrap();
        let document =
            json!({ "uri": uri(file), "languageId": language, "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// The parameters of the next `method` from the server that is `wanted`. Whatever came before
    /// it is dropped.
    #[track_caller]
    pub fn wait_for(&mut self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.unread.pop_front() {
                Some(mut message) if message["method"] == method && wanted(&message["params"]) => {
                    return message["params"].take();
                }
                Some(_) => {}
                None => _ = self.receive(deadline),
            }
        }
    }

    /// Drops the notifications so far, so that no wait mistakes an old one for the next.
    pub fn forget_unread(&mut self) {
        self.unread.clear();
    }

    /// Takes one message, and returns it if it is a response.
    #[track_caller]
    fn receive(&mut self, deadline: Instant) -> Option<Value> {
        let left = deadline.saturating_duration_since(Instant::now());
        let message = self.incoming.recv_timeout(left).expect("the server ended or hung");
        if message["method"].is_null() {
            return Some(message);
        }
        if !message["id"].is_null() {
            let items = message["params"]["items"]
                .as_array()
                .filter(|_| message["method"] == "workspace/configuration");
            let result: Option<Vec<_>> =
                items.map(|items| items.iter().map(|item| self.setting(item)).collect());
            self.write(json!({ "id": message["id"], "result": result }));
        }
        self.unread.push_back(message);
        None
    }

    fn setting(&self, item: &Value) -> &Value {
        let keys = item["section"].as_str().unwrap_or_default().split_terminator('.');
        keys.fold(&self.settings, |value, key| &value[key])
    }

    fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.child.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }
}

impl Drop for Bare {
    /// A server stops its own children when its input ends, and then closes its output.
    fn drop(&mut self) {
        self.child.stdin.take();
        let deadline = Instant::now() + Duration::from_secs(2);
        while self.incoming.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok()
        {
        }
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The URI of an absolute Unix path.
pub fn uri(path: &Path) -> String {
    let escaped = path.to_str().unwrap().bytes().map(|byte| match byte {
        _ if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    });
    format!("file://{}", escaped.collect::<String>())
}

fn read_message(stdout: &mut BufReader<ChildStdout>) -> Option<Value> {
    let headers = stdout.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let length =
        headers.filter_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok()).last()?;
    let mut body = vec![0; length];
    stdout.read_exact(&mut body).ok()?;
    serde_json::from_slice(&body).ok()
}
