// Snort, udev and Firebase end their files in `.rules` too.

const fs = require("node:fs");
const path = require("node:path");

const COMMENTS = /^(?:\s+|\/\/.*|\/\*[^]*?\*\/)*/;
const OURS = /^(?:pub|use|id|extern|tree|enum|record|const|param|fn|eager|property|pattern|lowering|early|altering|rule|lint|inference|context|batch|pipeline)[ \t]+["\p{L}_]/u;
const THEIRS = /^(?:#|[A-Z]+[=!+{]|(?:rules_version|service|alert)\b)/;

/**
 * Whether a `.rules` file is ours.
 * @param {string} text
 * @param {boolean} isInProject
 */
exports.claims = (text, isInProject) => {
  const start = text.replace(COMMENTS, "");
  return OURS.test(start) || (isInProject && !THEIRS.test(start));
};

/** Whether a file, which need not exist yet, lies in a Cargo project or a pack. @param {string} file @returns {boolean} */
exports.isInProject = (file) => {
  const folder = path.dirname(file);
  const isMarked = ["Cargo.toml", "pack.rules"].some((name) => fs.existsSync(path.join(folder, name)));
  return isMarked || path.basename(file) === "pack.rules" || (folder !== file && exports.isInProject(folder));
};
