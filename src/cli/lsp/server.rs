//! The loop: takes events, answers requests, and checks the packs whenever there is nothing else to do.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::Duration;
use std::{io, mem};

use gen_lsp_types as lsp;
use lsp_server::{ErrorCode, Message, Notification, Request, RequestId, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};
use treewright_dsl::Unit;

use super::answers::Answer;
use super::capabilities::{self, Client};
use super::commands::{self, Product};
use super::documents::Document;
use super::examples::{Job, Progress};
use super::packs::Packs;
use super::positions::{BYTE_ORDER_MARK, uri_of};
use super::runs::Runs;
use super::workspace::Workspace;
use super::{Event, actions, diagnostics, spawn, transport};
use crate::Loader;

/// A request for completions often follows a change at once, and need not wait for the check.
const GRACE: Duration = Duration::from_millis(2);

/// How many commands may be under way.
const MAX_COMMANDS: usize = 4;

type Refusal = (ErrorCode, String);

#[derive(PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

pub(super) struct Server {
    phase: Phase,
    client: Client,
    workspace: Workspace,
    runs: Runs,
    events: Sender<Event>,
    /// The requests whose commands are under way.
    commands: usize,
    awaited: Vec<RequestId>,
    /// Whether a text may have changed since the last check.
    needs_check: bool,
    /// Whether the diagnostics may have changed since they were sent.
    needs_publishing: bool,
    published: diagnostics::ByFile,
    requests_sent: i32,
}

impl Server {
    pub(super) fn new(loader: Loader, events: Sender<Event>) -> Self {
        Self {
            phase: Phase::Starting,
            client: Client::default(),
            workspace: Workspace::new(Packs::new(loader)),
            runs: Runs::default(),
            events,
            commands: 0,
            awaited: Vec::new(),
            needs_check: false,
            needs_publishing: false,
            published: diagnostics::ByFile::new(),
            requests_sent: 0,
        }
    }

    /// Until the editor says so, or goes away. False if it did not ask for a shutdown first.
    pub(super) fn serve(mut self, events: &Receiver<Event>) -> io::Result<bool> {
        loop {
            let event = match (self.needs_check, self.needs_publishing) {
                (true, _) => events.recv_timeout(GRACE).ok(),
                (_, true) => events.try_recv().ok(),
                _ => events.recv().ok(),
            };
            match event {
                None => self.check(true)?,
                Some(Event::EndOfInput) => break,
                Some(Event::Message(Ok(Message::Notification(last)))) if last.method == "exit" => break,
                Some(Event::Message(Ok(Message::Notification(notification)))) => self.take(notification)?,
                Some(Event::Message(Ok(Message::Request(request)))) => self.respond(request)?,
                Some(Event::Message(Ok(Message::Response(_)))) => {}
                Some(Event::Message(Err(refusal))) => {
                    transport::write_refusal(&mut io::stdout().lock(), &refusal)?
                }
                Some(Event::Examples(run, progress)) => self.note(&run, progress)?,
                Some(Event::RunEnded) => self.runs.thread_ended(&self.events),
                Some(Event::Product(id, unit, product)) => self.deliver(id, &unit, product)?,
            }
        }
        self.runs.retain(|_| false);
        Ok(self.phase == Phase::ShutDown)
    }

    fn note(&mut self, run: &Arc<std::sync::atomic::AtomicBool>, progress: Progress) -> io::Result<()> {
        let is_last = matches!(progress, Progress::Done(_));
        self.runs.note(run, progress);
        self.needs_publishing = true;
        if is_last && self.client.refreshes_lenses {
            self.ask("workspace/codeLens/refresh", ())?;
        }
        Ok(())
    }

    fn catch_up(&mut self) -> io::Result<()> {
        self.check(false)
    }

    /// If no request waits, the errors of the file that was changed go out before the rest is checked.
    fn check(&mut self, is_idle: bool) -> io::Result<()> {
        if mem::take(&mut self.needs_check) {
            let Self { workspace, runs, events, .. } = self;
            let (loader, cargo) = (workspace.packs.loader.clone(), workspace.packs.cargo.clone());
            let focus = workspace.documents.focus.clone();
            let edited = focus.as_ref().filter(|_| is_idle).and_then(|(path, _)| {
                let open = workspace.documents.get(path)?;
                Some((path.clone(), open.uri.clone(), open.version, open.text.starts_with(BYTE_ORDER_MARK)))
            });
            let (mut sent, encoding) = (Ok(()), workspace.documents.encoding);
            workspace.refresh(&mut |root, whole| {
                let (unit, loader, cargo, focus) =
                    (whole.clone(), loader.clone(), cargo.clone(), focus.clone());
                runs.start(root, Job { unit, loader, cargo, focus, stale: Arc::default() }, events);
                if let Some((path, uri, version, has_mark)) = &edited
                    && let Some(errors) = diagnostics::first_errors(whole, path, encoding, *has_mark)
                {
                    let params = lsp::PublishDiagnosticsParams::new(uri.clone(), Some(*version), errors);
                    sent = tell("textDocument/publishDiagnostics", params);
                }
            });
            sent?;
            runs.retain(|root| workspace.checked.contains_key(root));
            // The file that was changed always gets an answer.
            self.publish(focus.map(|(path, _)| path))
        } else if self.needs_publishing {
            self.publish(None)
        } else {
            Ok(())
        }
    }

    fn publish(&mut self, in_any_case: Option<std::path::PathBuf>) -> io::Result<()> {
        self.needs_publishing = false;
        let now = diagnostics::all(&self.workspace, &self.runs);
        let changed = now
            .keys()
            .chain(self.published.keys())
            .filter(|path| now.get(*path) != self.published.get(*path));
        for path in changed.chain(&in_any_case).collect::<std::collections::BTreeSet<_>>() {
            let documents = &self.workspace.documents;
            let (version, all) = (documents.get(path).map(|open| open.version), now.get(path).cloned());
            let params =
                lsp::PublishDiagnosticsParams::new(documents.uri(path), version, all.unwrap_or_default());
            tell("textDocument/publishDiagnostics", params)?;
        }
        self.published = now;
        Ok(())
    }

    fn take(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        if self.phase != Phase::Serving {
            return Ok(());
        }
        let Workspace { documents, packs, .. } = &mut self.workspace;
        let taken = match &*method {
            "initialized" if self.client.watches_files => {
                return self.ask("client/registerCapability", capabilities::file_watchers());
            }
            "$/cancelRequest" => {
                let id = serde_json::from_value::<RequestId>(params["id"].clone()).ok();
                let Some(at) = self.awaited.iter().position(|awaited| Some(awaited) == id.as_ref()) else {
                    return Ok(());
                };
                return send_result(
                    self.awaited.remove(at),
                    Err((ErrorCode::RequestCanceled, "cancelled".to_owned())),
                );
            }
            "textDocument/didOpen" => call(params, |params: lsp::DidOpenTextDocumentParams| {
                let lsp::TextDocumentItem { uri, version, text, .. } = params.text_document;
                documents.add(Document { uri, version, text });
                Ok(())
            }),
            "textDocument/didChange" => call(params, |params: lsp::DidChangeTextDocumentParams| {
                let document = params.text_document;
                documents.change(
                    &document.text_document_identifier.uri,
                    document.version,
                    params.content_changes,
                )
            }),
            "textDocument/didClose" => call(params, |params: lsp::DidCloseTextDocumentParams| {
                let path = documents.path(&params.text_document.uri);
                documents.focus.take_if(|(focused, _)| *focused == path);
                documents.open.remove(&path);
                Ok(())
            }),
            "textDocument/didSave" => call(params, |params: lsp::DidSaveTextDocumentParams| {
                packs.forget(&documents.path(&params.text_document.uri));
                Ok(())
            }),
            "workspace/didChangeWatchedFiles" => call(params, |params: lsp::DidChangeWatchedFilesParams| {
                params.changes.iter().for_each(|change| packs.forget(&documents.path(&change.uri)));
                Ok(())
            }),
            _ => return Ok(()),
        };
        self.needs_check = true;
        match taken {
            Ok(_) => Ok(()),
            Err((_, reason)) => {
                tell("window/logMessage", message(lsp::MessageType::Error, format!("{method}: {reason}")))
            }
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> io::Result<()> {
        let result = match (&self.phase, &*method) {
            (Phase::Starting, "initialize") => {
                (self.phase, self.client) = (Phase::Serving, Client::of(&params));
                self.workspace.documents.encoding = self.client.encoding;
                self.workspace.folders = self.client.folders.clone();
                Ok(capabilities::of_server(self.client.encoding))
            }
            (Phase::Starting, _) => {
                Err((ErrorCode::ServerNotInitialized, "`initialize` comes first".to_owned()))
            }
            (Phase::ShutDown, _) => Err((ErrorCode::InvalidRequest, "the server has shut down".to_owned())),
            (Phase::Serving, "initialize") => {
                Err((ErrorCode::InvalidRequest, "the server has started".to_owned()))
            }
            (Phase::Serving, "shutdown") => {
                self.phase = Phase::ShutDown;
                self.runs.retain(|_| false);
                Ok(Json::Null)
            }
            (Phase::Serving, "workspace/executeCommand") => {
                self.catch_up()?;
                match call(params, |params| self.start_command(&id, params)) {
                    Ok(_) => return Ok(()),
                    refused => refused,
                }
            }
            (Phase::Serving, _) => {
                // These read the item at the cursor anew, and for the rest the last check will do.
                let document = serde_json::from_value(params["textDocument"].clone());
                let is_known = document.is_ok_and(|document| self.workspace.file(&document).is_ok());
                if !(is_known && matches!(&*method, "textDocument/completion" | "textDocument/signatureHelp"))
                {
                    self.catch_up()?;
                }
                self.answer(&method, params)
            }
        };
        send_result(id, result)
    }

    fn answer(&mut self, method: &str, params: Json) -> Result<Json, Refusal> {
        let Self { workspace, runs, .. } = self;
        match method {
            "textDocument/hover" => call(params, |params| workspace.hover(params)),
            "textDocument/definition" => call(params, |params| workspace.definition(params)),
            "textDocument/references" => call(params, |params| workspace.references(params)),
            "textDocument/documentHighlight" => call(params, |params| workspace.highlights(params)),
            "textDocument/prepareRename" => call(params, |params| workspace.prepare_rename(params)),
            "textDocument/rename" => call(params, |params| workspace.rename(params)),
            "textDocument/completion" => call(params, |params| workspace.completion(params)),
            "textDocument/signatureHelp" => call(params, |params| workspace.signature_help(params)),
            "textDocument/documentSymbol" => call(params, |params| workspace.outline(params)),
            "textDocument/inlayHint" => call(params, |params| workspace.inlay_hints(params)),
            "textDocument/semanticTokens/full" => call(params, |params| workspace.semantic_tokens(params)),
            "textDocument/formatting" => call(params, |params| workspace.format(params)),
            "textDocument/codeAction" => call(params, |params| actions::actions(workspace, runs, params)),
            "textDocument/codeLens" => call(params, |params| actions::lenses(workspace, runs, params)),
            "workspace/symbol" => call(params, |params| workspace.search(params)),
            _ => Err((ErrorCode::MethodNotFound, format!("the server does not know `{method}`"))),
        }
    }

    fn start_command(&mut self, id: &RequestId, params: lsp::ExecuteCommandParams) -> Answer<()> {
        let (uri, name, example): (lsp::Uri, String, usize) = serde_json::from_value(json!(params.arguments))
            .map_err(|_| "a command takes a file's URI, an item's name and an example's position")?;
        if self.commands == MAX_COMMANDS {
            return Err(format!("{MAX_COMMANDS} commands are under way, which is the limit"));
        }
        let unit = self.workspace.file(&lsp::TextDocumentIdentifier::new(uri))?.0.snapshot.unit.clone();
        let (loader, events, asker) = (self.workspace.packs.loader.clone(), self.events.clone(), id.clone());
        let work = move || {
            let product = commands::run(&params.command, &unit, &loader, &name, example);
            drop(events.send(Event::Product(asker, unit, product)));
        };
        spawn(work).map_err(|error| format!("cannot start a thread: {error}"))?;
        self.commands += 1;
        self.awaited.push(id.clone());
        Ok(())
    }

    fn deliver(&mut self, id: RequestId, unit: &Arc<Unit>, product: Answer<Product>) -> io::Result<()> {
        self.commands -= 1;
        if self.awaited.extract_if(.., |awaited| *awaited == id).count() == 0 {
            return Ok(());
        }
        self.catch_up()?;
        let result = match product {
            Err(reason) => Err(reason),
            Ok(Product::Page { name, text }) => self.show(&name, &text, None)?,
            Ok(Product::Source { name, text, line }) => self.show(&name, &text, Some(line))?,
            Ok(Product::Verdict { summary, refutation }) => {
                let current =
                    self.workspace.checked.values().find(|one| Arc::ptr_eq(&one.snapshot.unit, unit));
                let Some(checked) = current else {
                    let reason = "the pack has changed since the search began".to_owned();
                    return send_result(id, Err((ErrorCode::ContentModified, reason)));
                };
                let level =
                    if refutation.is_some() { lsp::MessageType::Error } else { lsp::MessageType::Info };
                self.runs.latest.entry(checked.root.clone()).or_default().refutations.extend(refutation);
                self.publish(None)?;
                tell("window/showMessage", message(level, summary.clone()))?;
                Ok(json!(summary))
            }
        };
        send_result(id, result.map_err(|reason| (ErrorCode::RequestFailed, reason)))
    }

    /// Has a text shown: at a line in the editor, or else in the browser. The answer is its URI.
    fn show(&mut self, name: &std::path::Path, text: &str, line: Option<u32>) -> io::Result<Answer<Json>> {
        let path = match self.workspace.scratch.write(name.file_name().map_or(name, AsRef::as_ref), text) {
            Ok(path) => path,
            Err(error) => return Ok(Err(format!("cannot write a temporary file: {error}"))),
        };
        if self.client.shows_documents {
            let selection =
                line.map(|line| lsp::Position::new(line, 0)).map(|start| lsp::Range::new(start, start));
            self.ask(
                "window/showDocument",
                lsp::ShowDocumentParams::new(uri_of(&path), Some(line.is_none()), Some(true), selection),
            )?;
        } else {
            let place = line.map(|line| format!(":{}", line + 1)).unwrap_or_default();
            tell(
                "window/showMessage",
                message(lsp::MessageType::Info, format!("see {}{place}", path.display())),
            )?;
        }
        Ok(Ok(json!(uri_of(&path))))
    }

    /// Sends a request whose response does not matter.
    fn ask(&mut self, method: &str, params: impl Serialize) -> io::Result<()> {
        self.requests_sent = self.requests_sent.wrapping_add(1);
        send(Request::new(self.requests_sent.into(), method.to_owned(), params))
    }
}

fn call<P: DeserializeOwned, R: Serialize>(
    params: Json,
    answer: impl FnOnce(P) -> Answer<R>,
) -> Result<Json, Refusal> {
    let params =
        serde_json::from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
    let answer = answer(params).map_err(|reason| (ErrorCode::RequestFailed, reason))?;
    serde_json::to_value(answer).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}

fn message(kind: lsp::MessageType, text: String) -> lsp::ShowMessageParams {
    lsp::ShowMessageParams::new(kind, text)
}

fn tell(method: &str, params: impl Serialize) -> io::Result<()> {
    send(Notification::new(method.to_owned(), params))
}

fn send_result(id: RequestId, result: Result<Json, Refusal>) -> io::Result<()> {
    send(match result {
        Ok(result) => Response::new_ok(id, result),
        Err((code, reason)) => Response::new_err(id, code as i32, reason),
    })
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}
