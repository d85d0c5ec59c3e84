//! What the server and the editor tell each other at the start.

use std::path::PathBuf;

use serde_json::{Value as Json, json};

use super::answers::{TOKEN_MODIFIERS, TOKEN_TYPES};
use super::commands::{EXPAND, PROVE, TRACE, VERIFY};
use super::positions::{Encoding, path_of};

/// What matters of the editor. It is read field by field, so that a part which we do not need cannot be malformed.
#[derive(Default)]
pub(super) struct Client {
    pub(super) encoding: Encoding,
    pub(super) folders: Vec<PathBuf>,
    pub(super) shows_documents: bool,
    pub(super) watches_files: bool,
    pub(super) refreshes_lenses: bool,
}

impl Client {
    pub(super) fn of(params: &Json) -> Self {
        let can = |path: &str| params["capabilities"].pointer(path) == Some(&Json::Bool(true));
        let encodings = params["capabilities"]["general"]["positionEncodings"].as_array();
        let folders =
            params["workspaceFolders"].as_array().into_iter().flatten().map(|folder| &folder["uri"]);
        let mut folders: Vec<PathBuf> = folders
            .chain([&params["rootUri"]])
            .filter_map(|uri| Some(path_of(&uri.as_str()?.into())))
            .collect();
        folders.dedup();
        Self {
            encoding: if encodings.is_some_and(|all| all.contains(&json!("utf-8"))) {
                Encoding::Utf8
            } else {
                Encoding::Utf16
            },
            folders,
            shows_documents: can("/window/showDocument/support"),
            watches_files: can("/workspace/didChangeWatchedFiles/dynamicRegistration"),
            refreshes_lenses: can("/workspace/codeLens/refreshSupport"),
        }
    }
}

pub(super) fn of_server(encoding: Encoding) -> Json {
    const INCREMENTAL: u8 = 2;
    json!({
        "serverInfo": { "name": "treewright", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "positionEncoding": match encoding { Encoding::Utf8 => "utf-8", Encoding::Utf16 => "utf-16" },
            "textDocumentSync": { "openClose": true, "change": INCREMENTAL, "save": true },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentHighlightProvider": true,
            "renameProvider": { "prepareProvider": true },
            "completionProvider": { "triggerCharacters": ["."] },
            "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "inlayHintProvider": true,
            "semanticTokensProvider": {
                "full": true,
                "legend": { "tokenTypes": TOKEN_TYPES, "tokenModifiers": TOKEN_MODIFIERS },
            },
            "documentFormattingProvider": true,
            "codeActionProvider": true,
            "codeLensProvider": {},
            "executeCommandProvider": { "commands": [VERIFY, PROVE, TRACE, EXPAND] },
        },
    })
}

/// Asks to hear of the files that change behind the editor's back.
pub(super) fn file_watchers() -> Json {
    let watchers = ["**/*.rules", "**/Cargo.toml"].map(|pattern| json!({ "globPattern": pattern }));
    let method = "workspace/didChangeWatchedFiles";
    json!({ "registrations": [{ "id": "files", "method": method, "registerOptions": { "watchers": watchers } }] })
}
