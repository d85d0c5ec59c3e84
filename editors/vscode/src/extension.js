const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const { claims, isInProject } = require("./claims.js");

const LANGUAGE = "treewright";
const EXPAND_MACROS = "rust-analyzer.rebuildProcMacros";

/** @type {LanguageClient | undefined} */
let client;

/** @param {vscode.ExtensionContext} context */
exports.activate = (context) => {
  context.subscriptions.push(
    vscode.workspace.onDidOpenTextDocument(open),
    // A new file shows what it is only once it has text.
    vscode.workspace.onDidSaveTextDocument(open),
    vscode.workspace.onDidSaveTextDocument(expandMacros),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("treewright.server") && restart()),
    vscode.commands.registerCommand("treewright.restart", restart),
  );
  vscode.workspace.textDocuments.forEach(open);
};

exports.deactivate = stop;

/** @param {vscode.TextDocument} document */
async function open(document) {
  if (document.languageId === LANGUAGE) {
    if (!client) await start();
  } else if (document.languageId === "plaintext" && document.fileName.endsWith(".rules")) {
    // That opens it again.
    if (claims(document.getText(), isInProject(document.fileName))) await vscode.languages.setTextDocumentLanguage(document, LANGUAGE);
  }
}

async function start() {
  const [command, ...args] = vscode.workspace.getConfiguration(LANGUAGE).get("server", ["treewright", "lsp"]);
  const options = { cwd: vscode.workspace.workspaceFolders?.[0].uri.fsPath };
  client = new LanguageClient(LANGUAGE, LANGUAGE, { command, args, options }, {
    documentSelector: ["file", "untitled"].map((scheme) => ({ scheme, language: LANGUAGE })),
    middleware: {
      window: {
        showDocument: async (params, token, next) => {
          if (params.external) return showPage(vscode.Uri.parse(params.uri));
          const shown = await next(params, token);
          return shown instanceof Error ? { success: false } : shown;
        },
      },
    },
  });
  try {
    await client.start();
  } catch {
    void vscode.window.showErrorMessage(`Cannot start "${command}". Install treewright, or set "treewright.server".`);
  }
}

async function stop() {
  const old = client;
  client = undefined;
  if (old?.isRunning()) await old.stop();
}

async function restart() {
  await stop();
  await start();
}

/**
 * A trace opens beside the rule, which works over a remote connection too.
 * @param {vscode.Uri} page
 */
async function showPage(page) {
  const title = path.basename(page.fsPath, ".html");
  const panel = vscode.window.createWebviewPanel("treewright.trace", title, vscode.ViewColumn.Beside, { enableScripts: true, localResourceRoots: [] });
  panel.webview.html = await fs.promises.readFile(page.fsPath, "utf8");
  return { success: true };
}

/**
 * rust-analyzer does not know that `rules!` reads files.
 * @param {vscode.TextDocument} saved
 */
async function expandMacros(saved) {
  if (saved.languageId !== LANGUAGE || !vscode.extensions.getExtension("rust-lang.rust-analyzer")?.isActive) return;
  if ((await vscode.commands.getCommands()).includes(EXPAND_MACROS)) await vscode.commands.executeCommand(EXPAND_MACROS);
}
