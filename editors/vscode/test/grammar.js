// The grammar against the parser, whose view of each rule file in the repository comes as the server's semantic tokens.

const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { test } = require("node:test");
const rpc = require("vscode-jsonrpc/node");
const oniguruma = require("vscode-oniguruma");
const textmate = require("vscode-textmate");

const ROOT = path.join(__dirname, "../../..");
const TREEWRIGHT = process.env.TREEWRIGHT ?? "treewright";
const SORTS = ["comment", "string", "keyword"];

async function loadGrammar() {
  await oniguruma.loadWASM(fs.readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
  const file = path.join(__dirname, "../syntaxes/treewright.tmLanguage.json");
  const registry = new textmate.Registry({
    onigLib: Promise.resolve(oniguruma),
    loadGrammar: async () => textmate.parseRawGrammar(fs.readFileSync(file, "utf8"), file),
  });
  return /** @type {textmate.IGrammar} */ (await registry.loadGrammar("source.treewright"));
}

/**
 * A line with the first letter of a sort for each character that has one, and a dot for the others.
 * @param {string} line
 * @param {[start: number, end: number, sort: string | undefined][]} tokens
 */
function marks(line, tokens) {
  const marked = line.split("").map(() => ".");
  for (const [start, end, sort] of tokens) marked.fill(sort && SORTS.includes(sort) ? sort[0] : ".", start, end);
  return marked.map((mark, at) => (/\s/.test(line[at]) ? " " : mark)).join("");
}

/** @param {textmate.IGrammar} grammar @param {string[]} lines */
function byGrammar(grammar, lines) {
  let state = textmate.INITIAL;
  /** @param {string[]} scopes */
  const sortOf = (scopes) => SORTS.find((sort) => scopes.some((scope) => scope.startsWith(sort) && !scope.startsWith("keyword.operator")));
  return lines.map((line) => {
    const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
    state = ruleStack;
    return marks(line, tokens.map((token) => [token.startIndex, token.endIndex, sortOf(token.scopes)]));
  });
}

/** @param {number[]} data @param {string[]} legend @param {string[]} lines */
function byParser(data, legend, lines) {
  /** @type {[number, number, string][][]} */
  const tokens = lines.map(() => []);
  for (let at = 0, line = 0, start = 0; at < data.length; at += 5) {
    [line, start] = [line + data[at], data[at + 1] + (data[at] ? 0 : start)];
    tokens[line].push([start, start + data[at + 2], legend[data[at + 3]]]);
  }
  return lines.map((line, at) => marks(line, tokens[at]));
}

/** Only a file that parses can be laid out. @param {string} file */
function parses(file) {
  try {
    execFileSync(TREEWRIGHT, ["fmt", "--check", file], { cwd: ROOT, stdio: "pipe" });
    return true;
  } catch (failure) {
    return String(/** @type {{ stderr: Buffer }} */ (failure).stderr) === "";
  }
}

test("the grammar agrees with the parser on each keyword, string and comment", async (context) => {
  const grammar = await loadGrammar();
  const child = spawn(TREEWRIGHT, ["lsp"], { stdio: ["pipe", "pipe", "inherit"] });
  context.after(() => child.stdin.end());
  const server = rpc.createMessageConnection(child.stdout, child.stdin);
  server.listen();
  /** @type {{ capabilities: { semanticTokensProvider: { legend: { tokenTypes: string[] } } } }} */
  const { capabilities } = await server.sendRequest("initialize", { capabilities: {} });
  const files = execFileSync("git", ["ls-files", "*.rules"], { cwd: ROOT, encoding: "utf8" }).trim().split("\n").filter(parses);
  const differences = [];
  for (const file of files) {
    const text = fs.readFileSync(path.join(ROOT, file), "utf8"), lines = text.split(/\r?\n/);
    const textDocument = { uri: "untitled:file", languageId: "treewright", version: 1, text };
    await server.sendNotification("textDocument/didOpen", { textDocument });
    /** @type {{ data: number[] }} */
    const { data } = await server.sendRequest("textDocument/semanticTokens/full", { textDocument });
    await server.sendNotification("textDocument/didClose", { textDocument });
    const expected = byParser(data, capabilities.semanticTokensProvider.legend.tokenTypes, lines);
    for (const [at, found] of byGrammar(grammar, lines).entries()) {
      if (found !== expected[at]) differences.push(`${file}:${at + 1}\n${lines[at]}\n${expected[at]} (parser)\n${found} (grammar)`);
    }
  }
  context.diagnostic(`${files.length} files`);
  assert.ok(files.length > 50);
  assert.ok(differences.length === 0, differences.join("\n\n"));
});
