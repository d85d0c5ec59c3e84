//! The editor's end of the protocol. The calculator's tests and the benchmark use it too.

#![allow(dead_code, reason = "each of those uses a part")]

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

/// Only a server that hangs takes so long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Editor {
    pub folder: PathBuf,
    server: Child,
    messages: Receiver<Value>,
    last_id: i64,
    /// The version of the last change.
    pub version: i64,
    /// By URI, the parameters of the last `publishDiagnostics`.
    published: HashMap<String, Value>,
    /// All else that the server has sent of its own accord.
    pub notices: Vec<Value>,
}

impl Editor {
    pub fn start(program: &str, folder: &Path, capabilities: Value) -> Self {
        let mut command = Command::new(program);
        let mut server = command.arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, (sender, messages)) =
            (BufReader::new(server.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 {
                let length: usize = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
                let mut body = vec![0; 2 + length];
                output.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        let (folder, published) = (folder.canonicalize().unwrap(), HashMap::new());
        let mut editor =
            Self { folder, server, messages, last_id: 0, version: 0, published, notices: Vec::new() };
        editor
            .request("initialize", json!({ "rootUri": editor.uri(""), "capabilities": capabilities }))
            .unwrap();
        editor.notify("initialized", json!({}));
        editor
    }

    /// That of a file in the folder. A name with a colon is one already.
    pub fn uri(&self, name: &str) -> String {
        if name.contains(':') { name.to_owned() } else { format!("file://{}/{name}", self.folder.display()) }
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send(&mut self, body: impl ToString) {
        let body = body.to_string();
        self.write(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// The next message, if that is a response.
    fn receive(&mut self) -> Option<Value> {
        let message = self
            .messages
            .recv_timeout(PATIENCE)
            .unwrap_or_else(|error| panic!("{error}: {:#?}", self.published));
        match message["method"].as_str() {
            None => return Some(message),
            Some("textDocument/publishDiagnostics") => {
                self.published
                    .insert(message["params"]["uri"].as_str().unwrap().to_owned(), message["params"].clone());
            }
            Some(_) => self.notices.push(message),
        }
        None
    }

    pub fn response(&mut self) -> Value {
        std::iter::repeat_with(|| self.receive()).flatten().next().unwrap()
    }

    /// The result, or the error's message.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.last_id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        let mut response = self.response();
        assert_eq!(response["id"], self.last_id);
        response["error"]["message"]
            .as_str()
            .map(str::to_owned)
            .map_or_else(|| Ok(response["result"].take()), Err)
    }

    /// A request about a file, at a line and a column from 0.
    pub fn ask(
        &mut self,
        method: &str,
        name: &str,
        (line, character): (usize, usize),
        mut params: Value,
    ) -> Result<Value, String> {
        params["textDocument"] = json!({ "uri": self.uri(name) });
        params["position"] = json!({ "line": line, "character": character });
        self.request(&format!("textDocument/{method}"), params)
    }

    pub fn open(&mut self, name: &str, text: &str) {
        self.version += 1;
        let document = json!({ "uri": self.uri(name), "languageId": "treewright", "version": self.version, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, name: &str) {
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(name) } }));
    }

    /// Without a range, the text replaces all.
    pub fn change(&mut self, name: &str, range: Option<&Value>, text: &str) {
        self.version += 1;
        let change = range.map_or(json!({ "text": text }), |range| json!({ "range": range, "text": text }));
        let document = json!({ "uri": self.uri(name), "version": self.version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    /// Waits until the diagnostics of a file pass a test. If it was changed last, they must be of that version.
    pub fn diagnostics(&mut self, name: &str, are_awaited: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        loop {
            let is_current =
                |params: &&Value| params["version"].as_i64().is_none_or(|version| version == self.version);
            let all = self
                .published
                .get(&self.uri(name))
                .filter(is_current)
                .and_then(|params| params["diagnostics"].as_array());
            match all.filter(|all| are_awaited(all)) {
                Some(all) => return all.clone(),
                None => assert_eq!(self.receive(), None),
            }
        }
    }

    /// Waits for the server to send this method, and gives its parameters.
    pub fn notice(&mut self, method: &str) -> Value {
        loop {
            match self.notices.iter().position(|notice| notice["method"] == method) {
                Some(at) => return self.notices.remove(at)["params"].take(),
                None => assert_eq!(self.receive(), None),
            }
        }
    }

    /// The server's exit status.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

/// The line and the UTF-16 column of an offset.
pub fn position(text: &str, offset: usize) -> (usize, usize) {
    let before = &text[..offset];
    (before.matches('\n').count(), before.rsplit('\n').next().unwrap().encode_utf16().count())
}

/// The offset of a position with a UTF-16 column.
pub fn offset(text: &str, position: &Value) -> usize {
    let number = |name: &str| position[name].as_u64().unwrap() as usize;
    let start: usize = text.split_inclusive('\n').take(number("line")).map(str::len).sum();
    let before: Vec<u16> = text[start..].encode_utf16().take(number("character")).collect();
    start + String::from_utf16(&before).unwrap().len()
}

pub fn range(text: &str, range: &Value) -> std::ops::Range<usize> {
    offset(text, &range["start"])..offset(text, &range["end"])
}

/// A text after edits that come in order.
pub fn edited(text: &str, edits: &Value) -> String {
    let mut new = text.to_owned();
    for edit in edits.as_array().into_iter().flatten().rev() {
        new.replace_range(range(text, &edit["range"]), edit["newText"].as_str().unwrap());
    }
    new
}
