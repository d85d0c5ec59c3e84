const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { test } = require("node:test");
const { claims, isInProject } = require("../src/claims.js");

test("a file that starts like ours is claimed anywhere", () => {
  for (const text of ['use "a.rules"', "\ufeff// Sums.\r\n/* and\nmore */ pub tree Expr {", "rule größe {"]) {
    assert.ok(claims(text, false), text);
  }
});

test("an empty or broken file is claimed only within a project", () => {
  for (const text of ["", "// To do.", "rul x {"]) {
    assert.deepEqual([claims(text, true), claims(text, false)], [true, false], text);
  }
});

test("a project is marked by a manifest or by the root of a pack", (context) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "claims"));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  const part = path.join(folder, "parts", "new.rules");
  assert.deepEqual([isInProject(part), isInProject(path.join(folder, "pack.rules"))], [false, true]);
  for (const name of ["Cargo.toml", "pack.rules"]) {
    fs.writeFileSync(path.join(folder, name), "");
    assert.ok(isInProject(part), name);
    fs.rmSync(path.join(folder, name));
  }
});

test("the files of udev, Snort and Firebase are left alone", () => {
  for (const text of ['ACTION=="add"', "# USB\n", "alert tcp any any", "// Ours.\nrules_version = '2';"]) {
    assert.ok(!claims(text, true), text);
  }
});
