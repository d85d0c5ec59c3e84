//! Messages on standard input. `lsp-server`'s own reader stops at the first malformed one, and this goes on.

use std::io::{self, BufRead, Read};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value as Json, json};

const LENGTH: &str = "content-length:";

/// Enough for the largest rule file, with every character escaped.
const MAX_MESSAGE: u64 = 128 << 20;
const MAX_HEADER: u64 = 4096;

/// The next message, or the response that refuses it. `None` at the end of the input.
pub(super) fn read(input: &mut impl BufRead) -> Option<Result<Message, Json>> {
    let length = match headers(input)? {
        Some(length) if length <= MAX_MESSAGE => length,
        _ => {
            let reason = format!("a message needs a `Content-Length` of at most {} MiB", MAX_MESSAGE >> 20);
            return Some(Err(refusal(&Json::Null, ErrorCode::ParseError, &reason)));
        }
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok().filter(|read| *read as u64 == length)?;
    Some(match serde_json::from_slice::<Json>(&body).or_else(|_| serde_json::from_str(&as_unicode(&body))) {
        Err(error) => Err(refusal(&Json::Null, ErrorCode::ParseError, &format!("this is no JSON: {error}"))),
        Ok(json) => {
            let (id, is_request) = (json["id"].clone(), json.get("id").and(json.get("method")).is_some());
            let message = serde_json::from_value(json).ok();
            // With an id of the wrong type, a request would pass for a notification.
            message.filter(|message| !is_request || matches!(message, Message::Request(_))).ok_or_else(|| {
                refusal(&id, ErrorCode::InvalidRequest, "this is no request, response or notification")
            })
        }
    })
}

/// A buffer may hold stray bytes, or half a surrogate pair. To refuse that change would put every later one in the wrong
/// place, so each gives way to a character of as many columns.
fn as_unicode(body: &[u8]) -> String {
    let chunks =
        body.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len()));
    let (mut text, mut at) = (chunks.collect::<String>(), 0);
    let unit =
        |text: &str, at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix(r"\u")?, 16).ok();
    while let Some(distance) = text.bytes().skip(at).position(|byte| byte == b'\\') {
        at += distance;
        match (unit(&text, at), unit(&text, at + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at += 6,
            (Some(0xd800..0xe000), _) => text.replace_range(at..at + 6, r"\ufffd"),
            _ => {}
        }
        at += 2;
    }
    text
}

/// The length that the next headers give. It may stand behind the rest of a message whose own was wrong.
fn headers(input: &mut impl BufRead) -> Option<Option<u64>> {
    let (mut length, mut line, mut has_begun) = (None, Vec::new(), false);
    loop {
        line.clear();
        input.take(MAX_HEADER).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
        let text = String::from_utf8_lossy(&line).to_ascii_lowercase();
        match text.rsplit_once(LENGTH) {
            Some((_, number)) => length = number.trim().parse().ok(),
            None if text.trim().is_empty() && has_begun => return Some(length),
            None => {}
        }
        has_begun |= !text.trim().is_empty();
    }
}

/// `lsp-server` has no response without an id.
fn refusal(id: &Json, code: ErrorCode, message: &str) -> Json {
    let id = if id.is_string() || id.is_number() { id } else { &Json::Null };
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code as i32, "message": message } })
}

pub(super) fn write_refusal(output: &mut impl io::Write, refusal: &Json) -> io::Result<()> {
    let text = refusal.to_string();
    write!(output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
    output.flush()
}
