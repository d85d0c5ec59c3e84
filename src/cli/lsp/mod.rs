//! `treewright lsp`: the protocol around the answers of `treewright_dsl::ide`.
//!
//! One thread owns all state, and answers in the order of the requests. It never runs a rule: examples and commands
//! have threads of their own, whose results come back as events and are dropped if the text has changed since.

mod actions;
mod answers;
mod capabilities;
mod commands;
mod diagnostics;
mod documents;
mod examples;
mod names;
mod packs;
mod positions;
mod runs;
mod rust_code;
mod scratch;
mod server;
mod transport;
mod workspace;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, mpsc};
use std::{io, thread};

use lsp_server::{Message, RequestId};
use treewright_dsl::Unit;

use super::inputs::Packs;
use super::{Console, Report, Tool};

/// Serve an editor, on standard input and output
#[derive(clap::Args)]
pub(super) struct Args {
    /// Some editors pass this. It changes nothing
    #[arg(long, hide = true)]
    stdio: bool,

    #[command(flatten)]
    packs: Packs,
}

enum Event {
    /// Or the response that refuses one.
    Message(Result<Message, serde_json::Value>),
    EndOfInput,
    /// From the run with this flag.
    Examples(Arc<AtomicBool>, examples::Progress),
    RunEnded,
    /// Of a command on this pack.
    Product(RequestId, Arc<Unit>, answers::Answer<commands::Product>),
}

pub(super) fn run(args: &Args, tool: &Tool, console: &mut Console) -> io::Result<()> {
    let (sender, events) = mpsc::channel();
    let messages = sender.clone();
    spawn(move || {
        let mut input = io::stdin().lock();
        let all = std::iter::from_fn(|| transport::read(&mut input)).map(Event::Message);
        // It fails once the server has ended.
        let _ = all.chain([Event::EndOfInput]).try_for_each(|event| messages.send(event).ok());
    })?;
    let mut report = Report::default();
    if !server::Server::new(args.packs.loader(tool), sender).serve(&events)? {
        report.fail();
    }
    console.print(report)
}

fn spawn(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    thread::Builder::new().spawn(work).map(drop)
}
