const assert = require("node:assert/strict");
const { test } = require("node:test");
const { claims } = require("../src/claims.js");

test("a file that starts like ours is claimed anywhere", () => {
  for (const text of ['use "a.rules"', "\ufeff// Sums.\r\n/* and\nmore */ pub tree Expr {", "rule größe {"]) {
    assert.ok(claims(text, false), text);
  }
});

test("an empty or broken file is claimed only within a Cargo project", () => {
  for (const text of ["", "// To do.", "rul x {"]) {
    assert.deepEqual([claims(text, true), claims(text, false)], [true, false], text);
  }
});

test("the files of udev, Snort and Firebase are left alone", () => {
  for (const text of ['ACTION=="add"', "# USB\n", "alert tcp any any", "// Ours.\nrules_version = '2';"]) {
    assert.ok(!claims(text, true), text);
  }
});
